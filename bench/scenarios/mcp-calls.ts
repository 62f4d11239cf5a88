import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { exportJWK, generateKeyPair, SignJWT } from "jose";
import { formatLoadTable, measureCases } from "../calls/cases.js";
import type { PreparedRequest } from "../calls/load.js";
import { prepareStatelessCalls, startHandWiredMcp, startMcp } from "../calls/mcp.js";
import { startProcess, WORK } from "../calls/process.js";
import { buildServer, startIssuer } from "../calls/setup.js";
import { SOURCE } from "../calls/work.js";
import type { BenchmarkReport } from "../harness/report.js";
import type { BenchWorkspace } from "../harness/workspace.js";

export const title = "MCP calls with bearer tokens";

const ORIGIN = "https://billing.example.com";
const WARM_UP_CALLS = 10_000;
const CALLS = 4000;
const CONNECTIONS = 32;
const USER_COUNT = 100;

/** Every option has its default, but for a rate limit that is counted and never reached. */
function generateMainFile(issuer: string): string {
  return `
import { createMcpBinding } from "bsig/mcp";
import { listen, openState } from "bsig/runtime/node";
import { createHandler } from "./generated/server.js";
import { getCustomer, reportToParent } from ${WORK};

const limits = { rate: { requests: 1e9, windowSeconds: 60 } };
const options = { ...(await openState()), base: "${ORIGIN}/bowline/v1", issuer: "${issuer}", limits };
const handlers = { customers: { get: getCustomer, rename: getCustomer } };
const handler = createHandler(handlers, { ...options, mcp: createMcpBinding() });
reportToParent((await listen(handler, { port: 0, host: "127.0.0.1" })).port);
`;
}

export async function run(workspace: BenchWorkspace, runs: number): Promise<BenchmarkReport> {
  const { publicKey, privateKey } = await generateKeyPair("RS256");
  const issuer = await startIssuer({ ...(await exportJWK(publicKey)), kid: "1" });
  const signToken = (_: unknown, index: number): Promise<string> =>
    new SignJWT({
      iss: issuer,
      aud: `${ORIGIN}/mcp`,
      sub: `user:${index}`,
      client_id: "bench",
      scope: "customers:read",
    })
      .setProtectedHeader({ alg: "RS256", typ: "at+jwt", kid: "1" })
      .setExpirationTime("1 hour")
      .sign(privateKey);
  const tokens = await Promise.all(Array.from({ length: USER_COUNT }, signToken));
  const prepareCalls = (count: number, extraMeta: object = {}): PreparedRequest[] =>
    Array.from({ length: count }, (_, index) =>
      prepareStatelessCalls(1, { authorization: `Bearer ${tokens[index % USER_COUNT]}` }, extraMeta),
    ).flat();

  const main = join(buildServer(workspace, SOURCE), "main.ts");
  writeFileSync(main, generateMainFile(issuer));
  const bsig = await startProcess(workspace, main);
  const mcp = await startMcp(workspace);
  const handWired = await startHandWiredMcp(workspace);
  const results = await measureCases(
    {
      ours: ["bsig /mcp", bsig, CONNECTIONS, prepareCalls],
      peer: ["MCP SDK", mcp, CONNECTIONS, mcp.prepare],
      wired: ["MCP SDK, hand-wired", handWired, CONNECTIONS, handWired.prepare],
      progress: [
        "bsig /mcp, with a progress token",
        bsig,
        CONNECTIONS,
        (count) => prepareCalls(count, { progressToken: 1 }),
      ],
    },
    { runs, warmUpCallCount: WARM_UP_CALLS, callCount: CALLS },
  ).finally(() => {
    for (const server of [bsig, mcp, handWired]) server.stop();
  });

  const { ours, peer, wired, progress } = results;
  const all = Object.values(results);
  return {
    rows: all.map((item) => ({ ...item, label: `${CALLS.toLocaleString("en")} calls: ${item.label}` })),
    ratios: [
      {
        label: "bsig's MCP reads a second to the MCP SDK's",
        ratio: peer.milliseconds / ours.milliseconds,
        atLeast: 1.5,
      },
      { label: "The MCP SDK's CPU a call to bsig's", ratio: peer.cpuPerCall / ours.cpuPerCall },
      { label: "bsig's MCP reads a second to the hand-wired server's", ratio: wired.milliseconds / ours.milliseconds },
      {
        label: "With a progress token, bsig's reads a second to the MCP SDK's",
        ratio: peer.milliseconds / progress.milliseconds,
      },
    ],
    notes: [
      ...formatLoadTable(all, CALLS),
      `\n${CONNECTIONS} connections from a second process, with the RS256 tokens of ${USER_COUNT} users, after ${WARM_UP_CALLS.toLocaleString("en")} warm-up calls.`,
      "bsig checks the token (cached for a minute), rate, scopes, input and output, and writes its audit log. The MCP SDK's servers have no authentication.",
    ],
  };
}
