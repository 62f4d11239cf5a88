import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { createKeySet } from "../../entries/runtime.js";
import type { PostgresCluster } from "../../test/support/postgres.js";
import { Random } from "../api/random.js";
import { NEXT_SOURCE, TIMEOUTS } from "./api.js";
import { startBalancer } from "./balancer.js";
import { Callers } from "./callers.js";
import { buildProgram, type Patch } from "./program.js";
import { type InstanceObserver, ServerInstance } from "./server-instance.js";
import { createUsers } from "./users.js";
import { CALL_KINDS, type CallKind, type CallRecord, findViolations, type Violation } from "./violations.js";

const INSTANCES = 3;
const USERS = 50;
const CALLERS = 48;
/** The first instance's clock is this far ahead, which is more than a default lease. */
const CLOCK_SKEW_MS = 35_000;
/** The calls of the kind `added` after each step of the rolling deploy but the last. */
const ADDED_CALLS_PER_STEP = 4;
/** After this time a caller starts its next call, and leaves the current one running. */
const CALLER_WAIT_MS = 1000;
const KEY_LEASE_PATCH: Patch = [
  "server/dispatch/idempotency.ts",
  "LEASE_MS = 30_000",
  `LEASE_MS = ${TIMEOUTS.leaseMs}`,
];
const KIND_WEIGHTS: Record<CallKind, number> = {
  write: 5,
  added: 0,
  task: 4,
  stream: 2,
  approved: 5,
  denied: 2,
  unanswered: 1,
  contested: 1,
};
/** One in this many calls is made over MCP, if its kind is one of `MCP_KINDS`. */
const MCP_CALL_INTERVAL = 3;
const MCP_KINDS: readonly CallKind[] = ["write", "task", "approved", "denied", "unanswered", "contested"];
const WEIGHTED_KINDS = Object.entries(KIND_WEIGHTS).flatMap(([kind, weight]) =>
  Array<CallKind>(weight).fill(kind as CallKind),
);
/**
 * Kills cycle through this list: between the effect and the stored outcome of a call of that kind, or at a random time.
 */
const KILL_TARGETS = ["task", "write", "approved", undefined, "stream", undefined, undefined, undefined] as const;

export interface CrashOptions {
  readonly cluster: PostgresCluster;
  /** The directory for the server bundle. It must not exist yet. */
  readonly directory: string;
  readonly node: string;
  /** Determines the calls and the positions of the kills among them, but not the timing. */
  readonly seed: number;
  /** The number of calls. Each targeted kill adds at least one more. */
  readonly calls: number;
  readonly kills: number;
  readonly restarts: number;
  /** Whether the instances are upgraded to `NEXT_SOURCE`, one at a time. */
  readonly hasRollingDeploy: boolean;
  /** After this long, a call counts as stuck. */
  readonly callTimeoutMs: number;
  /** Bugs to inject into the servers. */
  readonly patches?: readonly Patch[];
}

export interface CrashResult {
  readonly violations: readonly Violation[];
  readonly calls: readonly CallRecord[];
  readonly kills: number;
  readonly restarts: number;
  /** The number of retries in addition to the client's own. */
  readonly retries: number;
  readonly milliseconds: number;
}

/** Makes calls while killing and upgrading servers and crashing their database, and checks the observed results. */
export async function runCrashTest(options: CrashOptions): Promise<CrashResult> {
  const patches = [KEY_LEASE_PATCH, ...(options.patches ?? [])];
  const [program, nextProgram, store] = await Promise.all([
    buildProgram(join(options.directory, "first"), patches),
    options.hasRollingDeploy ? buildProgram(join(options.directory, "next"), patches, NEXT_SOURCE) : undefined,
    options.cluster.createDatabase(),
  ]);
  const instances: ServerInstance[] = [];
  const balancer = await startBalancer(instances);
  const base = `${balancer.origin}/bowline/v1`;
  const users = await createUsers(base, USERS);
  const run = new CrashRun(options, instances, new Callers(base, users.tokens, instances, options.callTimeoutMs));
  const tasks = { ...TIMEOUTS, maxPendingApprovals: options.calls };
  const settings = { base, issuer: users.issuer, keys: await createKeySet(), store, tasks };
  try {
    while (instances.length < INSTANCES) {
      const clockSkewMs = instances.length === 0 ? CLOCK_SKEW_MS : 0;
      instances.push(new ServerInstance(options.node, program, { ...settings, clockSkewMs }, run));
    }
    await Promise.all(instances.map((instance) => instance.start()));
    await run.callers.connect();
    await run.callers.mcp.connect(new URL("/mcp", base), users.hostTokens);
    const startTime = performance.now();
    await run.execute(nextProgram);
    const unfinishedIds = await findUnfinishedTasks(options, store);
    const milliseconds = performance.now() - startTime;
    await Promise.all(instances.map((instance) => instance.kill()));
    const violations = [
      ...run.calls.flatMap(findViolations),
      ...unfinishedIds.map((id): Violation => ({ rule: "stuck", detail: `${id} has not ended` })),
      ...instances.flatMap(({ unexpectedExits }) =>
        unexpectedExits.map((detail): Violation => ({ rule: "died", detail })),
      ),
      ...findUntestedCases(run.calls, options),
    ];
    const { calls, kills, restarts, callers } = run;
    return { violations, calls, kills, restarts, retries: callers.retries + callers.mcp.retries, milliseconds };
  } finally {
    await run.callers.mcp.close();
    await Promise.all(instances.map((instance) => instance.kill()));
    balancer.close();
    users.close();
  }
}

interface KillTarget {
  readonly call: CallRecord;
  /** If set, the call is blocked only if this instance runs it. */
  readonly instance: ServerInstance | undefined;
  onEffect(instance: ServerInstance): void;
}

class CrashRun implements InstanceObserver {
  readonly calls: CallRecord[] = [];
  kills = 0;
  restarts = 0;
  private effectCount = 0;
  private readonly pendingWork: Promise<void>[] = [];
  private killTarget: KillTarget | undefined;

  constructor(
    private readonly options: CrashOptions,
    private readonly instances: readonly ServerInstance[],
    readonly callers: Callers,
  ) {}

  onEffect(number: number, instance: ServerInstance): number | undefined {
    const call = this.calls[number] as CallRecord;
    const entry = ++this.effectCount;
    call.effects.push({ entry, wasApproved: call.isApproved });
    if (this.killTarget?.call !== call || (this.killTarget.instance ?? instance) !== instance) return entry;
    this.killTarget.onEffect(instance);
    this.killTarget = undefined;
    return undefined;
  }

  onApprovalRequest: NonNullable<InstanceObserver["onApprovalRequest"]> = (approval) => {
    this.pendingWork.push(this.callers.respondToApproval(this.calls[approval.call] as CallRecord, approval));
  };

  /** Divides the calls evenly among the crashes, and triggers each crash in the second half of its calls. */
  async execute(nextProgram: string | undefined): Promise<void> {
    const { seed, calls, kills, restarts } = this.options;
    const random = new Random(seed);
    const crashes = Array.from({ length: kills }, (_, index) => {
      const [targetKind, instance] = [KILL_TARGETS[index % KILL_TARGETS.length], random.pick(this.instances)];
      return () => this.kill(targetKind, instance);
    });
    for (let index = restarts; index > 0; index--)
      crashes.splice((kills * index) / (restarts + 1), 0, () => this.restart());
    if (nextProgram !== undefined) {
      // The releases run side by side for half of the run.
      const crashCount = crashes.length;
      for (let step = INSTANCES; step > 0; step--)
        crashes.splice((crashCount * step) / (INSTANCES + 1), 0, () => this.upgrade(step - 1, nextProgram));
    }
    for (let index = 0; index < calls; index++) {
      const kind = random.pick(WEIGHTED_KINDS);
      const isMcp = index % MCP_CALL_INTERVAL === 0 && MCP_KINDS.includes(kind);
      this.add(kind, random.nextInteger(0, USERS - 1), isMcp ? "mcp" : "bowline");
    }

    const slots = new Set<Promise<unknown>>();
    let next = 0;
    for (const [index, crash] of crashes.entries()) {
      const end = Math.round((calls * (index + 1)) / crashes.length);
      const crashIndex = random.nextInteger(Math.floor((next + end) / 2), end - 1);
      let crashed: Promise<void> | undefined;
      for (; next < end; next++) {
        while (slots.size >= CALLERS) await Promise.race(slots);
        const repeat = random.pick(["twin", "again", undefined, undefined, undefined] as const);
        const completion = this.callers.makeCall(this.calls[next] as CallRecord, {
          repeat,
          pieceLength: random.nextInteger(1, 5),
        });
        this.pendingWork.push(completion);
        const slot: Promise<unknown> = Promise.race([completion, setTimeout(CALLER_WAIT_MS)]).then(() =>
          slots.delete(slot),
        );
        slots.add(slot);
        if (next !== crashIndex) continue;
        crashed = crash();
        // It is awaited below.
        crashed.catch(() => {});
      }
      await crashed;
    }
    while (this.pendingWork.length > 0) await this.pendingWork.pop();
  }

  private add(kind: CallKind, user: number, binding: CallRecord["binding"] = "bowline"): CallRecord {
    const number = this.calls.length;
    this.calls.push({
      number,
      kind,
      binding,
      user,
      effects: [],
      isApproved: false,
      appliedVerdicts: [],
      tasks: new Set(),
      outcomes: [],
    });
    return this.calls[number] as CallRecord;
  }

  private async kill(targetKind: CallKind | undefined, randomInstance: ServerInstance): Promise<void> {
    const instance = targetKind === undefined ? randomInstance : await this.blockAfterEffect(targetKind, "bowline");
    if (targetKind !== undefined && MCP_KINDS.includes(targetKind))
      await this.blockAfterEffect(targetKind, "mcp", instance);
    await instance.kill();
    this.kills++;
    await instance.start();
  }

  /** Makes a call of `kind`, and returns the instance that ran its effect and is blocked before storing the outcome. */
  private async blockAfterEffect(
    kind: CallKind,
    binding: CallRecord["binding"],
    requiredInstance?: ServerInstance,
  ): Promise<ServerInstance> {
    for (let attempt = 0; attempt < USERS; attempt++) {
      const call = this.add(kind, attempt, binding);
      const interrupted = new Promise<ServerInstance>((onEffect) => {
        this.killTarget = { call, instance: requiredInstance, onEffect };
      });
      const completion = this.callers.makeCall(call, { repeat: "again", pieceLength: Infinity });
      this.pendingWork.push(completion);
      const instance = await Promise.race([interrupted, completion]);
      if (instance) return instance;
    }
    throw new Error(`no call of the kind "${kind}" reaches its handler: ${JSON.stringify(this.calls.at(-1))}`);
  }

  /** Upgrades one instance. While others still lack the added capability, calls it and waits for the outcomes. */
  private async upgrade(instanceIndex: number, program: string): Promise<void> {
    await this.instances[instanceIndex]?.upgrade(program);
    if (instanceIndex === INSTANCES - 1) return;
    if (instanceIndex === 0) await this.callers.connectToNextRelease();
    const calls = Array.from({ length: ADDED_CALLS_PER_STEP }, (_, user) => this.add("added", user));
    await Promise.all(calls.map((call) => this.callers.makeCall(call, { repeat: undefined, pieceLength: Infinity })));
  }

  private async restart(): Promise<void> {
    await this.options.cluster.restart("immediate");
    this.restarts++;
  }
}

/** Queries the store directly, so it also finds tasks whose 202 response was lost. */
async function findUnfinishedTasks({ cluster, callTimeoutMs }: CrashOptions, store: string): Promise<string[]> {
  for (const deadline = Date.now() + callTimeoutMs / 4; ; await setTimeout(200)) {
    const rows = await cluster.query("SELECT id FROM bsig_tasks WHERE outcome IS NULL", store);
    if (rows.length === 0 || Date.now() > deadline) return rows.map(({ id }) => id);
  }
}

/**
 * Reports kinds of calls that never had their normal outcome, because a server that rejects everything violates no
 * other rule.
 */
function findUntestedCases(calls: readonly CallRecord[], { hasRollingDeploy }: CrashOptions): Violation[] {
  const missing = Object.entries({ bowline: Object.keys(CALL_KINDS) as CallKind[], mcp: MCP_KINDS }).flatMap(
    ([binding, kinds]) =>
      kinds
        .filter((kind) => kind !== "contested" && (kind !== "added" || hasRollingDeploy))
        .filter(
          (kind) =>
            !calls.some(
              (call) =>
                call.binding === binding && call.kind === kind && call.outcomes[0]?.end === CALL_KINDS[kind].ends[0],
            ),
        )
        .map((kind) => `no ${binding} call of the kind "${kind}" ended as ${CALL_KINDS[kind].ends[0]}`),
  );
  if (!calls.some(({ stream }) => stream?.pieces.resumeCount)) missing.push("no stream was resumed");
  return missing.map((detail) => ({ rule: "untested", detail }));
}
