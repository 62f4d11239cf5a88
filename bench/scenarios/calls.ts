import { startBowline } from "../calls/bowline.js";
import { formatLoadTable, measureCases } from "../calls/cases.js";
import type { PreparedRequest } from "../calls/load.js";
import { startHandWiredMcp, startMcp } from "../calls/mcp.js";
import type { BenchmarkReport } from "../harness/report.js";
import type { BenchWorkspace } from "../harness/workspace.js";

export const title = "Calls over HTTP";

const WARM_UP_CALLS = 12_000;
const CALLS = 5000;
const CONNECTIONS = 32;

export async function run(workspace: BenchWorkspace, runs: number): Promise<BenchmarkReport> {
  const bowline = await startBowline(workspace);
  const mcp = await startMcp(workspace);
  const handWired = await startHandWiredMcp(workspace);
  const prepareReads = (count: number): Promise<PreparedRequest[]> => bowline.prepare("get", count);
  const results = await measureCases(
    {
      read: ["bsig, read", bowline, CONNECTIONS, prepareReads],
      peer: ["MCP SDK", mcp, CONNECTIONS, mcp.prepare],
      wired: ["MCP SDK, hand-wired", handWired, CONNECTIONS, handWired.prepare],
      write: ["bsig, write", bowline, CONNECTIONS, (count) => bowline.prepare("rename", count)],
      single: ["bsig, read, one connection", bowline, 1, prepareReads],
      singlePeer: ["MCP SDK, one connection", mcp, 1, mcp.prepare],
    },
    { runs, warmUpCallCount: WARM_UP_CALLS, callCount: CALLS },
  ).finally(() => {
    for (const server of [bowline, mcp, handWired]) server.stop();
  });

  const { read, peer, wired, write, single, singlePeer } = results;
  const all = Object.values(results);
  return {
    rows: all.map((item) => ({ ...item, label: `${CALLS.toLocaleString("en")} calls: ${item.label}` })),
    ratios: [
      { label: "bsig's reads a second to the MCP SDK's", ratio: peer.milliseconds / read.milliseconds, atLeast: 3 },
      { label: "The MCP SDK's CPU a call to bsig's", ratio: peer.cpuPerCall / read.cpuPerCall },
      { label: "bsig's reads a second to the hand-wired server's", ratio: wired.milliseconds / read.milliseconds },
      { label: "bsig's writes a second to the MCP SDK's reads", ratio: peer.milliseconds / write.milliseconds },
      {
        label: "On one connection, bsig's reads a second to the MCP SDK's",
        ratio: singlePeer.milliseconds / single.milliseconds,
      },
    ],
    notes: [
      ...formatLoadTable(all, CALLS),
      `\n${CONNECTIONS} connections from a second process, after ${WARM_UP_CALLS.toLocaleString("en")} warm-up calls. Memory is read after each run.`,
      "bsig checks the token, a new ES256 proof, replay and rate in SQLite, scopes, input and output, and writes its audit log.",
      "A write also reserves its idempotency key on disk and signs a receipt. The MCP servers have no authentication.",
    ],
  };
}
