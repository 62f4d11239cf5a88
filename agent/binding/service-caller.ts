import type { CapabilityContract } from "../../runtime/contract.js";
import { type DryRunAnswer, type Envelope, PROBLEM_BASE, type Problem } from "../../runtime/protocol/messages.js";
import { isTerminalState, type TaskStatus } from "../../runtime/protocol/tasks.js";
import type { MountedServer } from "../../server/bindings/bowline/options.js";
import { waitForTaskStatus } from "../../server/bindings/task-wait.js";
import { mayBecomeTask } from "../../server/dispatch/capabilities.js";
import { convertErrorToProblem } from "../../server/dispatch/error-reporting.js";
import { getRequestFingerprint } from "../../server/dispatch/idempotency.js";
import type { CallOutcome, Invocation } from "../../server/dispatch/invocation.js";
import type { Principal } from "../../server/dispatch/principal.js";
import { throwStoreUnavailable } from "../../server/dispatch/problem-error.js";
import type { RequestContext } from "../../server/http/request-context.js";
import { runInSpan } from "../../server/http/tracing.js";
import { formatTraceparent } from "../../server/service/trace-context.js";
import type { SubmitResult } from "../../server/tasks/engine.js";
import type { CatalogEntry } from "../catalog/server.js";
import type { CallKeyRepository } from "./call-keys.js";
import { createTicket, loadSelection } from "./tickets.js";

/** How long after an outcome was delivered an identical call gets it again. */
const JOIN_WINDOW_MS = 10 * 60_000;
const MIN_POLL_INTERVAL_MS = 50;
const MAX_POLL_INTERVAL_MS = 1000;
/** Outcomes without an effect, after which the model is expected to call again. */
const REPEATABLE_PROBLEM_CODES = ["approval-outdated", "approval-expired", "approval-required"];

export interface TaskReference {
  readonly id: string;
  readonly status: TaskStatus;
}

export type ServiceResult = (CallOutcome<Envelope | DryRunAnswer> & { readonly id?: undefined }) | SubmitResult;

interface SubmitOptions {
  readonly dryRun?: boolean | undefined;
  readonly idempotencyKey?: string | undefined;
  /** Receives the progress of a call that does not become a task. */
  readonly onUpdate?: Invocation["onUpdate"];
}

/** Calls the service for one authenticated MCP request, and fills in the request's audit record. */
export class ServiceCaller {
  /** The scopes for want of which a call was rejected. */
  missingScope: string | undefined;
  private readonly deadline: number;
  private pendingWork: Promise<unknown> | undefined;

  constructor(
    private readonly server: MountedServer,
    private readonly callKeys: CallKeyRepository,
    private readonly context: RequestContext,
    readonly principal: Principal,
    waitTimeoutMs: number,
  ) {
    this.deadline = performance.now() + waitTimeoutMs;
  }

  /** Registers the request's tool call, which may outlast the start of a streamed response. */
  trackWork<Result>(work: Promise<Result>): Promise<Result> {
    this.pendingWork = work.catch(() => {});
    return work;
  }

  async waitUntilIdle(): Promise<void> {
    await this.pendingWork;
  }

  /** Runs a call, or joins an identical one. Returns its outcome or its task, and never rejects. */
  async submitCall(
    { group, capability }: CatalogEntry,
    input: unknown,
    options: SubmitOptions,
  ): Promise<ServiceResult> {
    const { context, principal } = this;
    context.capability = capability.id;
    context.effect = capability.effect;
    let result!: ServiceResult;
    await runInSpan(context, async () => {
      const invocation: Invocation = {
        group: group.name,
        name: capability.name,
        input,
        principal,
        request: context.request,
        traceparent: formatTraceparent(context.trace),
        idempotencyKey: options.idempotencyKey,
        onUpdate: options.onUpdate,
      };
      result = await (options.dryRun
        ? this.server.service.dryRun(invocation, { connection: context.request })
        : this.callWithSharedKey(invocation, capability.id).catch((error) => ({ problem: this.toProblem(error) })));
      if (result.id !== undefined) {
        this.recordTask(result);
        return { status: 202, headers: {} };
      }
      const successOutcome = options.dryRun ? "dry-run" : result.isReplay ? "replayed" : "ok";
      context.outcome = getProblemCode(result.problem) ?? successOutcome;
      // A stored problem is a handler's own, and a new token would only replay it.
      if (context.outcome === "insufficient-scope" && !result.isReplay)
        this.missingScope = result.problem?.bowline.scope;
      return { status: result.problem?.status ?? 200, headers: {} };
    });
    return result;
  }

  /** Throws `not-found` unless the caller owns the task, as does `cancelTask`. */
  async getTask(id: string): Promise<TaskReference> {
    return this.recordTask({ id, status: await this.server.service.getTaskStatus(id, this.principal) });
  }

  async cancelTask(id: string): Promise<TaskReference> {
    return this.recordTask({ id, status: await this.server.service.cancelTask(id, this.principal) });
  }

  /** Waits until the task ends, the request's time is used up, or the host disconnects. */
  async waitForTask({ id, status }: TaskReference, onStatus: (status: TaskStatus) => void): Promise<TaskReference> {
    const { context, principal } = this;
    const wait = { request: context.request, taskId: id, principal, timeoutMs: this.deadline - performance.now() };
    const latest = await waitForTaskStatus(this.server.service, wait, status, (current) => {
      onStatus(current);
      return !isTerminalState(current.state);
    });
    return this.recordTask({ id, status: latest });
  }

  /** Returns a ticket that remembers `select`. If the store fails, the ticket gives the whole result. */
  createTicket({ id, status }: TaskReference, select: readonly string[] | undefined): Promise<string> {
    return createTicket(this.server.options.store, id, status.expiresAt, select).catch((error) => {
      this.server.service.reportError(error, "mcp");
      return id;
    });
  }

  /** Returns the `select` of a ticket, whose task the caller must be known to own. */
  loadSelection(ticket: string): Promise<readonly string[]> {
    return loadSelection(this.server.options.store, ticket).catch(throwStoreUnavailable);
  }

  /** Cancels a task if the host disconnects before the response is complete. */
  cancelOnDisconnect(taskId: string): void {
    const { service } = this.server;
    this.context.request.onDisconnect(() =>
      service.cancelTask(taskId, this.principal).catch((error) => this.toProblem(error)),
    );
  }

  /** Returns the outcome of a task that has ended, and starts the window in which identical calls get it too. */
  async collectOutcome({ id, status }: TaskReference): Promise<CallOutcome<Envelope>> {
    const outcome = await this.server.service.getTaskOutcome(id, this.principal);
    this.context.outcome = getProblemCode(outcome.problem) ?? "ok";
    const windowMs = this.getJoinWindow(status.capability, outcome.problem);
    if (windowMs !== undefined) await this.callKeys.settleTask(id, windowMs);
    return outcome;
  }

  /** Returns the problem that the host may see, and records it as the outcome. Other errors go to `onError`. */
  toProblem(error: unknown): Problem {
    const problem = convertErrorToProblem(error, this.context.capability ?? "mcp", this.server.options.onError);
    this.context.outcome = getProblemCode(problem) as string;
    return problem;
  }

  private async callWithSharedKey(invocation: Invocation, capabilityId: string): Promise<SubmitResult> {
    const { callKeys } = this;
    const contract = this.findContract(capabilityId) as CapabilityContract;
    const isSafeToRepeat = contract.effect === "read" || (contract.idempotent && !mayBecomeTask(contract));
    if (isSafeToRepeat || invocation.idempotencyKey !== undefined) return this.callWhenKeyIsFree(invocation);

    const fingerprint = getRequestFingerprint(this.server.service.validateCall(invocation));
    const callOrJoin = async (): Promise<{ result: SubmitResult; isObsolete: boolean }> => {
      const callKey = await callKeys.acquireKey(this.principal, fingerprint);
      const result = await this.callWhenKeyIsFree({ ...invocation, idempotencyKey: callKey.key });
      const outcome = getStoredOutcome(result);
      const windowMs = outcome && this.getJoinWindow(capabilityId, outcome.problem);
      // A task's window starts in `collectOutcome`, when the host gets the outcome.
      if (result.id !== undefined && windowMs !== 0)
        await callKeys.attachTask(callKey, result.id, Date.parse(result.status.expiresAt));
      else if (windowMs !== undefined) await callKeys.settleKey(callKey, windowMs);
      return { result, isObsolete: windowMs === 0 && result.isReplay === true };
    };
    // If the host never collected a task's outcome, the task still holds the key, even though it must not be joined.
    const { result, isObsolete } = await callOrJoin();
    return isObsolete ? (await callOrJoin()).result : result;
  }

  /** Polls while another request, on any instance, runs the call under the same key. */
  private async callWhenKeyIsFree(invocation: Invocation): Promise<SubmitResult> {
    const { context } = this;
    const { service } = this.server;
    const onLateOutcome = ({ problem }: CallOutcome<Envelope>): void =>
      service.auditLog.write({ ...context.toAuditRecord(200), outcome: getProblemCode(problem) ?? "ok" });
    for (let intervalMs = MIN_POLL_INTERVAL_MS; ; intervalMs = Math.min(2 * intervalMs, MAX_POLL_INTERVAL_MS)) {
      const result = await service.call(invocation, { connection: context.request, onLateOutcome });
      const isKeyInUse = result.id === undefined && getProblemCode(result.problem) === "idempotency-key-in-use";
      if (!isKeyInUse || service.isClosing || performance.now() + intervalMs > this.deadline) return result;
      await new Promise((resolve) => setTimeout(resolve, intervalMs));
    }
  }

  /** Returns how long identical calls get this outcome. It is undefined while nobody knows if the effect happened. */
  private getJoinWindow(capabilityId: string, problem: Problem | undefined): number | undefined {
    const contract = this.findContract(capabilityId);
    const code = getProblemCode(problem) ?? "";
    // Joining would lose the last of the calls `set(a)`, `set(b)` and `set(a)`.
    if (contract?.idempotent && !contract.stepUp) return 0;
    // The dispatcher clears `retryable` if a second run of the handler could repeat an effect.
    if (problem?.bowline.retryable || REPEATABLE_PROBLEM_CODES.includes(code)) return 0;
    return code === "outcome-unknown" ? undefined : JOIN_WINDOW_MS;
  }

  /** Returns undefined for the capability of a task that another release has created. */
  private findContract(capabilityId: string): CapabilityContract | undefined {
    return this.server.catalog.capabilities.get(capabilityId)?.contract;
  }

  private recordTask(task: TaskReference): TaskReference {
    const { context } = this;
    context.taskId = task.id;
    context.capability = task.status.capability;
    context.approvalId ??= task.status.approval?.id;
    context.outcome = "accepted";
    return task;
  }
}

/** Returns undefined if the call has not ended, or was rejected without using its idempotency key. */
function getStoredOutcome(result: SubmitResult): { readonly problem?: Problem | undefined } | undefined {
  if (result.id !== undefined) return isTerminalState(result.status.state) ? result.status : undefined;
  return result.problem === undefined || result.isReplay || result.isStored ? result : undefined;
}

function getProblemCode(problem: Problem | undefined): string | undefined {
  return problem?.type.slice(PROBLEM_BASE.length);
}
