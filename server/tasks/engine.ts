import type { Envelope } from "../../runtime/protocol/messages.js";
import { isTerminalState, type TaskEvent, type TaskStatus } from "../../runtime/protocol/tasks.js";
import type { Dispatcher } from "../dispatch/dispatcher.js";
import { convertErrorToProblem, reportServerError } from "../dispatch/error-reporting.js";
import type { CallOutcome, Invocation, StreamedEnvelope } from "../dispatch/invocation.js";
import type { Principal } from "../dispatch/principal.js";
import { createProblemError, ProblemError } from "../dispatch/problem-error.js";
import type { Approvals } from "./approval.js";
import { ApprovalService, createHookChannel } from "./approval-service.js";
import { createTask, getTaskOwner } from "./create-task.js";
import type { EngineDependencies } from "./options.js";
import { resolveTaskLimits, type TaskEngineOptions } from "./options.js";
import { TaskTable } from "./table.js";
import { type Task, type TaskHead, toTaskStatus } from "./task.js";
import { stopTask } from "./transitions.js";
import { TaskWatcher } from "./watcher.js";
import { TaskWorker } from "./worker.js";

const TASK_ID = /^tsk_[\da-f]{32}$/;
const KEEP_ALIVE_MS = 15_000;

/** The call's outcome if it finished in time, or else the id and status of its task. */
export type SubmitResult =
  | (CallOutcome<StreamedEnvelope> & { readonly id?: undefined })
  | { readonly id: string; readonly status: TaskStatus; readonly isReplay?: true | undefined };

/**
 * Runs tasks and approvals for any binding. All state is in the store, so any instance can serve any task.
 * `getStatus`, `cancel` and `streamEvents` reject with a `ProblemError`: `not-found` unless `principal` owns the task,
 * or `unavailable` if the store fails.
 */
export class TaskEngine {
  readonly approvals: Approvals;
  private readonly dependencies: EngineDependencies;
  private readonly worker: TaskWorker;
  private readonly pendingWaits = new Set<AbortController>();
  private isClosed = false;

  constructor(dispatcher: Dispatcher, options: TaskEngineOptions) {
    const { store, server, approve, approvals, onError } = options;
    const table = new TaskTable(store, server);
    const watcher = new TaskWatcher(table);
    this.dependencies = {
      dispatcher,
      table,
      watcher,
      options,
      limits: resolveTaskLimits(options),
      channel: approvals ?? (approve && createHookChannel(approve, onError)),
      reportError: (error) =>
        void reportServerError(error instanceof ProblemError ? (error.cause ?? error) : error, "tasks", onError),
    };
    const approvalService = new ApprovalService(this.dependencies);
    this.approvals = approvalService;
    this.worker = new TaskWorker(this.dependencies, approvalService);
    table.onChange = (task) => {
      watcher.publish(task);
      if (task.holder === null && task.due !== null && task.due <= table.getTime()) this.worker.wake();
    };
  }

  /** Starts the worker, which also resumes tasks of earlier runs. Its timers do not keep the process alive. */
  start(): void {
    this.worker.wake();
  }

  /**
   * Admits a call of a capability that `mayBecomeTask`, and stores it as a task. Never rejects.
   * @param callback - The webhook URL. If it is set, the result is always the task, never a synchronous outcome.
   */
  async submit(invocation: Invocation, callback?: string): Promise<SubmitResult> {
    try {
      const call = await this.dependencies.dispatcher.admitCall(invocation);
      const created = await createTask(this.dependencies, this.worker, call, callback ?? null);
      if (created.outcome !== undefined) return created.outcome;
      const replay = created.isReplay && { isReplay: created.isReplay };
      const { async } = call.capability.contract;
      const needsUserApproval =
        call.capability.contract.stepUp && JSON.parse(created.task.consent ?? "{}").rule === undefined;
      const mayRespondSynchronously =
        async !== "always" &&
        created.task.callback === null &&
        (!needsUserApproval || this.dependencies.channel?.isQuick);
      const task = mayRespondSynchronously
        ? await this.waitForQuickResult(created.task, async === "never")
        : created.task;
      if (mayRespondSynchronously && task.outcome !== null) {
        const outcome = JSON.parse(task.outcome);
        return { ...outcome, ...(outcome.problem && { isStored: true }), ...replay };
      }
      return { id: task.id, status: toTaskStatus(task), ...replay };
    } catch (error) {
      const { group, name, cancellation } = invocation;
      return {
        problem: convertErrorToProblem(error, `${group}.${name}`, this.dependencies.options.onError, cancellation),
      };
    }
  }

  async getStatus(id: string, principal: Principal | undefined): Promise<TaskStatus> {
    return toTaskStatus(await this.getOwnedTask(id, principal));
  }

  /** Returns the stored outcome of a task that has ended. */
  async getOutcome(id: string, principal: Principal | undefined): Promise<CallOutcome<Envelope>> {
    return JSON.parse((await this.getOwnedTask(id, principal)).outcome as string);
  }

  /** Requests cancellation and returns the new status. A finished task is left unchanged. */
  async cancel(id: string, principal: Principal | undefined): Promise<TaskStatus> {
    for (;;) {
      const task = await this.getOwnedTask(id, principal);
      if (isTerminalState(task.state) || task.stop !== null) return toTaskStatus(task);
      const changed = await stopTask(this.dependencies, task, "cancelled");
      if (changed !== undefined) return toTaskStatus(changed);
    }
  }

  /**
   * Streams the task's events after `afterEventId` in batches, with an empty batch after `KEEP_ALIVE_MS` without
   * events. The stream ends when the task does or when `controller` aborts. Closing the engine aborts `controller`.
   */
  async streamEvents(
    id: string,
    principal: Principal | undefined,
    afterEventId: number,
    controller: AbortController,
  ): Promise<AsyncIterable<TaskEvent[]>> {
    return this.generateEventBatches(await this.getOwnedTask(id, principal), afterEventId, controller);
  }

  /** Leaves stored tasks to other instances. Running tasks continue, and calls in flight may still start theirs. */
  stopClaiming(): void {
    this.worker.isClaiming = false;
  }

  /** Ends streams and waits, requeues tasks whose effect has not started, and waits for the other tasks. */
  async close(): Promise<void> {
    this.isClosed = true;
    for (const controller of this.pendingWaits) controller.abort();
    await this.worker.close();
  }

  private async *generateEventBatches(
    task: TaskHead,
    afterEventId: number,
    controller: AbortController,
  ): AsyncGenerator<TaskEvent[]> {
    const { table, watcher } = this.dependencies;
    let head = task;
    let lastEventId = Math.min(afterEventId, task.seq);
    const unwatch = watcher.watch(task.id, (update) => {
      if (update.seq > head.seq) head = update;
    });
    try {
      while (!controller.signal.aborted && !this.isClosed) {
        if (lastEventId < head.seq) {
          const events = await table.listEvents(task.id, lastEventId);
          if (events.length === 0) return;
          const { id, event, data } = events.at(-1) as TaskEvent;
          lastEventId = id;
          yield events;
          // `head` may lag behind these events, and no change follows the terminal event to end the wait.
          if (event === "state" && isTerminalState(JSON.parse(data).state)) return;
        } else if (isTerminalState(head.state)) return;
        else if (!(await this.waitUntil(task.id, ({ seq }) => seq > lastEventId, KEEP_ALIVE_MS, controller))) yield [];
      }
    } finally {
      unwatch();
    }
  }

  /**
   * Waits up to `quickMs` for the task to end, and returns its latest row. An approved call that is not `async`
   * (`isSynchronous`) then waits up to `timeoutMs` more.
   */
  private async waitForQuickResult(task: Task, isSynchronous: boolean): Promise<Task> {
    const { table, limits, options } = this.dependencies;
    if (isTerminalState(task.state)) return task;
    let state = task.state as Task["state"];
    const isFinished = (head: TaskHead): boolean => {
      state = head.state;
      // A closing instance does not claim a queued task, and must not wait for one.
      return isTerminalState(state) || (state === "queued" && !this.worker.isClaiming);
    };
    await this.waitUntil(task.id, isFinished, limits.quickMs);
    if (isSynchronous && (state === "queued" || state === "running"))
      await this.waitUntil(task.id, isFinished, options.timeoutMs);
    // The task is already stored, so return it to the caller even if this read fails.
    return (await table.find("id", task.id).catch(() => undefined)) ?? task;
  }

  private async waitUntil(
    id: string,
    predicate: (head: TaskHead) => boolean,
    timeoutMs: number,
    controller = new AbortController(),
  ): Promise<TaskHead | undefined> {
    if (this.isClosed) return undefined;
    this.pendingWaits.add(controller);
    const head = await this.dependencies.watcher.waitUntil(id, predicate, timeoutMs, controller.signal);
    this.pendingWaits.delete(controller);
    return head;
  }

  private async getOwnedTask(id: string, principal: Principal | undefined): Promise<Task> {
    const task = TASK_ID.test(id) ? await this.dependencies.table.find("id", id) : undefined;
    if (task?.owner === getTaskOwner(principal)) return task;
    throw createProblemError("not-found", {
      hint: "The caller has no task with this id. Finished tasks are deleted after the retention period.",
    });
  }
}
