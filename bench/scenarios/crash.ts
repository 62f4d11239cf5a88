import { PostgresCluster } from "../../test/support/postgres.js";
import { runCrashTest } from "../crash/run.js";
import { CALL_KINDS, type CallRecord } from "../crash/violations.js";
import type { BenchmarkReport } from "../harness/report.js";
import type { BenchWorkspace } from "../harness/workspace.js";

export const title = "Crash run";

const PLAN = { calls: 10_000, kills: 100, restarts: 1, hasRollingDeploy: true, callTimeoutMs: 180_000 };

export async function run(workspace: BenchWorkspace): Promise<BenchmarkReport> {
  const seed = Number(process.env.CRASH_SEED ?? 1);
  if (!(Number.isInteger(seed) && seed > 0 && seed < 1e9)) throw new Error("CRASH_SEED must be from 1 to 999999999");
  const cluster = await PostgresCluster.create();
  const options = { ...PLAN, seed, cluster, directory: workspace.createUniquePath(), node: workspace.node };
  const { violations, calls, kills, restarts, retries, milliseconds } = await runCrashTest(options).finally(
    cluster.remove,
  );
  if (violations.length > 0) {
    const lines = violations.slice(0, 20).map(({ rule, kind = "run", detail }) => `${rule} (${kind}): ${detail}`);
    throw new Error(`the crash run with seed ${seed} has ${violations.length} violations:\n${lines.join("\n")}`);
  }

  const sum = (count: (call: CallRecord) => number, subset = calls): string =>
    subset.reduce((total, call) => total + count(call), 0).toLocaleString("en");
  function formatKindRow(kind: string): string {
    const callsOfKind = calls.filter((call) => call.kind === kind);
    const ends = [...new Set(callsOfKind.map(({ outcomes }) => outcomes[0]?.end))].sort();
    const counts = ends.map((end) => `${sum(({ outcomes }) => Number(outcomes[0]?.end === end), callsOfKind)} ${end}`);
    return `| ${kind} | ${sum(() => 1, callsOfKind)} | ${sum(({ effects }) => effects.length, callsOfKind)} | ${counts.join(", ")} |`;
  }
  return {
    rows: [
      { label: `${sum(() => 1)} calls, ${kills} SIGKILLs, ${restarts} database crash, 1 rolling deploy`, milliseconds },
    ],
    ratios: [],
    notes: [
      "| Kind | Calls | Handler runs | Ends |\n| --- | --- | --- | --- |",
      ...Object.keys(CALL_KINDS).map(formatKindRow),
      `\nSeed ${seed}. No effect ran twice or unapproved, no task was lost or stuck, and no stream had a gap.`,
      `${sum(({ binding }) => Number(binding === "mcp"))} calls were made by MCP hosts, which retry without a key.`,
      `${sum(({ outcomes }) => outcomes.length - 1)} calls were made twice under one key, and ${retries} tries came after the client's own retries.`,
      `${sum(({ stream }) => Number(stream !== undefined))} streams were resumed ${sum(({ stream }) => stream?.pieces.resumeCount ?? 0)} times; a crash broke them off ${sum(({ stream }) => stream?.pieces.disconnectCount ?? 0)} times.`,
    ],
  };
}
