import { MAX_TIMER_MS } from "../../runtime/client/timers.js";
import type { Dispatcher } from "../dispatch/dispatcher.js";
import type { ServerOptions } from "../dispatch/options.js";
import type { Principal } from "../dispatch/principal.js";
import type { Store } from "../store/store.js";
import type { ApprovalChannel } from "./approval.js";
import type { TaskTable } from "./table.js";
import type { StoredCall, Task } from "./task.js";
import type { TaskWatcher } from "./watcher.js";

const DEFAULT_LIMITS = {
  /** How long an `async?` call may run and still get a synchronous response instead of a task. */
  quickMs: 1000,
  /** The maximum time that a task may spend queued and running before it expires. */
  lifetimeMs: 24 * 60 * 60 * 1000,
  /** How long a task is stored after it reaches a terminal state. */
  retentionMs: 24 * 60 * 60 * 1000,
  /** How long an approval may be pending, and how long the approved call then has to start. */
  approvalMs: 15 * 60 * 1000,
  /** The maximum number of pending approvals per approver. */
  maxPendingApprovals: 20,
  /** The maximum number of running tasks per instance. One caller gets at most half. Further tasks are `queued`. */
  maxRunning: 100,
  /** The lease duration. An instance that does not renew a lease within it is considered dead. */
  leaseMs: 30_000,
  /** How often an instance polls the store for due tasks and for changes made by other instances. */
  tickMs: 250,
};

export type TaskLimits = Readonly<typeof DEFAULT_LIMITS>;

/** The server options that configure tasks and approvals. */
export interface TaskOptions extends Pick<ServerOptions, "approve" | "onError"> {
  /** A custom approval channel. It excludes `approve`; with neither, calls that need step-up are rejected. */
  readonly approvals?: ApprovalChannel | undefined;
  /**
   * Returns the `sub`, at the same issuer, of the user who approves a machine client's call. If it returns undefined,
   * the call fails with `approval-required`.
   */
  readonly machineApprover?: ((machine: Principal, capability: string) => string | undefined) | undefined;
  /** Overrides of the task timeouts and limits. Each is a positive integer. */
  readonly tasks?: { readonly [Name in keyof TaskLimits]?: number | undefined } | undefined;
}

/** The options that the service adds to the operator's `TaskOptions`. */
export interface TaskEngineOptions extends TaskOptions {
  readonly store: Store;
  /** The publisher's id. Servers that share a store see only the tasks with their own id. */
  readonly server: string;
  /** How long `submit` waits for the handler of a call that is not `async`, after an immediate approval. */
  readonly timeoutMs: number;
  /** Returns the digest of the current descriptor document of the capability's group. */
  getDescriptorDigest(capability: string): string;
  /** Whether a call or an approval made under the `descriptor` digest is valid for the current capability. */
  isDescriptorCompatible(capability: string, descriptor: string): boolean | Promise<boolean>;
  /** Stores this release's descriptors, so that other instances can compare theirs with them. */
  saveReleases?(): Promise<void> | undefined;
  /** True if no other instance has this `server`, so that this one need not compute and register its digests. */
  readonly isSoleInstance?: boolean | undefined;
  /** The capabilities whose calls may become tasks. */
  readonly taskCapabilityIds: readonly string[];
  /** Sends the webhook of a finished task. If it rejects, it is retried with backoff. */
  readonly sendCallback?: ((task: Task, signal: AbortSignal) => Promise<void>) | undefined;
  /** Called after this instance has run a task and stored its outcome. */
  readonly onRun?: ((task: Task, call: StoredCall, milliseconds: number) => void) | undefined;
}

/** Applies `options.tasks` to the default limits. Throws if an option is unknown, out of range or in conflict. */
export function resolveTaskLimits({ tasks = {}, approve, approvals }: TaskOptions): TaskLimits {
  if (approve && approvals) throw new Error("The options `approve` and `approvals` are mutually exclusive.");
  const overrides = Object.entries(tasks).filter(([, value]) => value !== undefined) as [string, number][];
  for (const [name, value] of overrides) {
    if (!Object.hasOwn(DEFAULT_LIMITS, name)) {
      throw new Error(`tasks.${name} is not an option. Use ${Object.keys(DEFAULT_LIMITS).join(", ")}.`);
    }
    if (!Number.isInteger(value) || value < 1 || value > MAX_TIMER_MS) {
      throw new Error(`tasks.${name} must be an integer from 1 to ${MAX_TIMER_MS}, got ${value}.`);
    }
  }
  return { ...DEFAULT_LIMITS, ...Object.fromEntries(overrides) };
}

/** The objects that the components of one `TaskEngine` share. */
export interface EngineDependencies {
  readonly dispatcher: Dispatcher;
  readonly table: TaskTable;
  readonly watcher: TaskWatcher;
  readonly channel: ApprovalChannel | undefined;
  readonly options: TaskEngineOptions;
  readonly limits: TaskLimits;
  reportError(error: unknown): void;
}
