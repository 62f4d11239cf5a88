import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { runCrashTest } from "../../../bench/crash/run.js";
import { PostgresCluster } from "../../support/postgres.js";
import { createTemporaryDirectory } from "../bowline/support.js";

const TIMEOUT_MS = 240_000;

let cluster: PostgresCluster;
beforeAll(async () => {
  cluster = await PostgresCluster.create();
});
afterAll(() => cluster?.remove());

function runWithOptions(options) {
  const directory = join(createTemporaryDirectory(), "server");
  return runCrashTest({
    cluster,
    directory,
    node: process.execPath,
    seed: 1,
    restarts: 0,
    hasRollingDeploy: false,
    callTimeoutMs: 90_000,
    ...options,
  });
}
const summarizeViolations = ({ violations }) => [
  ...new Set(violations.map(({ rule, kind, binding }) => `${rule} ${kind}${binding === "mcp" ? " mcp" : ""}`)),
];

test("three servers violate no guarantee under kills, a database crash, a rolling deploy and a skewed clock", {
  timeout: TIMEOUT_MS,
}, async () => {
  const { violations, calls, kills, restarts } = await runWithOptions({
    calls: 300,
    kills: 6,
    restarts: 1,
    hasRollingDeploy: true,
  });
  expect(violations).toEqual([]);
  expect([kills, restarts]).toEqual([6, 1]);
  const interrupted = calls.filter(
    ({ effects, outcomes }) => effects.length > 0 && outcomes[0].end === "outcome-unknown",
  );
  for (const binding of ["bowline", "mcp"]) {
    const kinds = interrupted.filter((call) => call.binding === binding).map(({ kind }) => kind);
    expect(kinds).toEqual(expect.arrayContaining(["write", "task", "approved"]));
  }
});

test("the run fails without the at-most-once guards, or with a bug in denials or streams", {
  timeout: TIMEOUT_MS,
}, async () => {
  const patches = [
    ["server/tasks/run-task.ts", "{ set: { started: 1 } }", "{ set: { started: 0 } }"],
    ["server/dispatch/idempotency.ts", "this.started && !this.mayRunAgain", "false"],
    [
      "server/tasks/approval-service.ts",
      "this.createDecisionChange(task, decision))",
      "this.createDecisionChange(task, approveTask(task)))",
    ],
    [
      "server/tasks/approval-service.ts",
      "const RETRY_MS",
      'const approveTask = (task) => ({ verdict: "approved", digest: JSON.parse(task.notice).requestDigest }); const RETRY_MS',
    ],
    [
      "server/tasks/engine.ts",
      "Math.min(afterEventId, task.seq)",
      "afterEventId && Math.min(afterEventId + 1, task.seq - 1)",
    ],
  ];
  expect(summarizeViolations(await runWithOptions({ calls: 45, kills: 3, patches }))).toEqual(
    expect.arrayContaining([
      "twice write",
      "twice task",
      "twice approved",
      "unapproved denied",
      "gap stream",
      "twice write mcp",
      "twice task mcp",
      "twice approved mcp",
      "unapproved denied mcp",
    ]),
  );
});
