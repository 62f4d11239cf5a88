import { type Capability, TIMEOUTS } from "./api.js";
import type { StreamLog } from "./stream.js";

/** Each kind of call, with its allowed outcomes. The first is the outcome without a crash. */
export const CALL_KINDS = {
  write: { capability: "book", ends: ["succeeded", "outcome-unknown"] },
  task: { capability: "settle", ends: ["succeeded", "outcome-unknown"] },
  stream: { capability: "survey", ends: ["succeeded"] },
  approved: { capability: "pay", ends: ["succeeded", "outcome-unknown", "approval-expired"] },
  /** An approved call of a capability that only the next release has, made during the rolling deploy. */
  added: { capability: "refund", ends: ["succeeded", "outcome-unknown", "approval-expired"] },
  denied: { capability: "pay", ends: ["approval-denied", "approval-expired"] },
  /** Only a different user approves it. */
  unanswered: { capability: "pay", ends: ["approval-expired"] },
  /** It is approved, denied and cancelled concurrently. */
  contested: {
    capability: "pay",
    ends: ["approval-denied", "cancelled", "succeeded", "outcome-unknown", "approval-expired"],
  },
} as const satisfies Record<string, { capability: Capability; ends: readonly string[] }>;

export type CallKind = keyof typeof CALL_KINDS;

/** Everything observed about one call from outside the servers. */
export interface CallRecord {
  readonly number: number;
  readonly kind: CallKind;
  readonly binding: "bowline" | "mcp";
  readonly user: number;
  /** One entry per run of the handler. */
  readonly effects: { readonly entry: number; readonly wasApproved: boolean }[];
  /** Set just before the user's approval is sent. */
  isApproved: boolean;
  /** The verdicts for which `decide` returned true. */
  readonly appliedVerdicts: string[];
  /** The task URLs or MCP tickets that were returned for the call. */
  readonly tasks: Set<string>;
  /** One per attempt with the call's key. `end` is `succeeded`, a problem code or `stuck`. */
  readonly outcomes: { readonly end: string; readonly result?: unknown }[];
  /** The time from the first request to the first outcome. */
  durationMs?: number;
  /** Its events, read with reconnections while it ran, and again in one request afterwards. */
  stream?: { readonly pieces: StreamLog; readonly whole: StreamLog };
}

export interface Violation {
  readonly rule: "twice" | "unapproved" | "lost" | "stuck" | "gap" | "wrong" | "died" | "untested";
  readonly kind?: CallKind;
  readonly binding?: CallRecord["binding"];
  readonly detail: string;
}

export function findViolations(call: CallRecord): Violation[] {
  const { number, kind, binding, effects, appliedVerdicts, tasks, stream, durationMs = Infinity } = call;
  const needsApproval = ["pay", "refund"].includes(CALL_KINDS[kind].capability);
  // After its approval has expired without an effect, a repeated MCP call is a new task with a new approval.
  const mayRestart = binding === "mcp" && needsApproval;
  const outcomes = call.outcomes.filter(({ end }) => !(mayRestart && end === "approval-expired"));
  const violations: Violation[] = [];
  const report = (rule: Violation["rule"], detail: string): void =>
    void violations.push({ rule, kind, binding, detail: `${binding} call ${number}: ${detail}` });

  // A read may run again.
  if (effects.length > 1 && kind !== "stream") report("twice", `it ran ${effects.length} times`);
  if (tasks.size > 1 && !mayRestart) report("twice", `it became ${tasks.size} tasks`);
  if (appliedVerdicts.length > 1 && !mayRestart) report("twice", `its approval was decided as ${appliedVerdicts}`);
  if (needsApproval && effects.some(({ wasApproved }) => !wasApproved || appliedVerdicts.includes("denied"))) {
    report("unapproved", "it ran without its user's approval");
  }

  for (const { end, result } of outcomes) {
    if (end === "stuck") report("stuck", "it did not end");
    else if (end === "not-found") report("lost", "its task is gone");
    else if (!(CALL_KINDS[kind].ends as readonly string[]).includes(end)) report("wrong", `it ended as ${end}`);
    else if (end === "succeeded") {
      if (!effects.some(({ entry }) => entry === result)) report("lost", `no effect gave its result, ${result}`);
    } else if (end !== "outcome-unknown" && effects.length > 0) report("wrong", `it ran, but ended as ${end}`);
  }
  // An instance that judges by its own skewed clock ends calls early. The margin allows for clock synchronization.
  const firstEnd = call.outcomes[0]?.end;
  const timeoutMs =
    { "outcome-unknown": TIMEOUTS.leaseMs, "approval-expired": TIMEOUTS.approvalMs }[firstEnd ?? ""] ?? 0;
  if (durationMs < timeoutMs / 2) report("wrong", `it ended as ${firstEnd} after only ${Math.round(durationMs)} ms`);
  // A synchronous retry may get `outcome-unknown` before the first attempt returns. A task's outcome never changes.
  const comparableOutcomes = outcomes.filter(({ end }) => kind !== "write" || end !== "outcome-unknown");
  if (new Set(comparableOutcomes.map((outcome) => JSON.stringify(outcome))).size > 1) {
    report("wrong", `its key gave ${JSON.stringify(comparableOutcomes)}`);
  }

  if (stream !== undefined) {
    const [pieces, whole] = [stream.pieces.events, stream.whole.events];
    if (!stream.pieces.isComplete) report("stuck", "its stream did not end");
    else if (pieces.some(({ id }, index) => id !== `${index + 1}`))
      report("gap", `its events were ${pieces.map(getEventId)}`);
    else if (JSON.stringify(pieces) !== JSON.stringify(whole)) report("gap", "its events differ when read again");
  }
  return violations;
}

function getEventId({ id }: StreamLog["events"][number]): string | undefined {
  return id;
}
