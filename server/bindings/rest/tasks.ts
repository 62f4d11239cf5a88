import { HEADERS } from "../../../runtime/protocol/http.js";
import type { Problem } from "../../../runtime/protocol/messages.js";
import { createProblem } from "../../../runtime/protocol/problems.js";
import { isTerminalState, type TaskStatus } from "../../../runtime/protocol/tasks.js";
import { RESPOND_ASYNC, TASKS_PATH } from "../../../runtime/rest/binding.js";
import type { Principal } from "../../dispatch/principal.js";
import { markAsNotRetryable, ProblemError } from "../../dispatch/problem-error.js";
import type { OutgoingResponse } from "../../http/messages.js";
import type { RequestContext } from "../../http/request-context.js";
import type { Service } from "../../service/service.js";
import { createTaskStatusResponse } from "../task-status.js";
import { waitForTaskStatus } from "../task-wait.js";
import { createProblemResponse, type ResponseEncoder } from "./responses.js";

const PREFERS_ASYNC = new RegExp(`(?:^|,)[ \\t]{0,9}${RESPOND_ASYNC}[ \\t]*(?:$|[,;])`, "i");
const PREFERRED_WAIT = /(?:^|,)[ \t]{0,9}wait="?(\d{1,6})/i;

const isRunning = ({ state }: TaskStatus): boolean => state === "queued" || state === "running";

/** Responds to the calls that became tasks, and serves `_tasks/<id>` and `_tasks/<id>/result`. */
export class RestTasks {
  constructor(
    private readonly service: Service,
    private readonly basePath: string,
    private readonly timeoutMs: number,
    private readonly getEncoder: (capabilityId: string) => ResponseEncoder,
  ) {}

  /** Responds with 202 only if the client expects it, so that an unfinished call is never taken for a success. */
  async respondToCall(
    context: RequestContext,
    task: { readonly id: string; readonly status: TaskStatus; readonly isReplay?: true | undefined },
    principal: Principal | undefined,
  ): Promise<OutgoingResponse> {
    const { request, responseHeaders } = context;
    const encoder = this.getEncoder(task.status.capability);
    const { status } = task;
    context.taskId = task.id;
    context.approvalId = status.approval?.id;
    if (task.isReplay) responseHeaders[HEADERS.replayed] = "true";
    const prefersAsync = PREFERS_ASYNC.test(request.header("prefer") ?? "");
    if (prefersAsync ? !isTerminalState(status.state) : encoder.declaresAccepted && isRunning(status)) {
      context.outcome = task.isReplay ? "replayed" : "accepted";
      responseHeaders.location = this.getTaskPath(task.id);
      if (prefersAsync) responseHeaders["preference-applied"] = RESPOND_ASYNC;
      return this.createStatusResponse(context, task.id, status, 202);
    }
    try {
      const latestStatus = await this.waitWhile(context, task.id, status, principal, isRunning, this.timeoutMs);
      return await this.createResultResponse(context, task.id, latestStatus, principal);
    } catch (error) {
      // The task is stored, so a store failure must not invite a retry, which without a key would create another.
      if (!(error instanceof ProblemError && error.problem.bowline.retryable)) throw error;
      this.service.reportError(error.cause ?? error, "tasks");
      return this.createPendingResponse(context, task.id, status);
    }
  }

  /** `GET` returns the status, and with `Prefer: wait=<seconds>` first waits for a change. `DELETE` cancels. */
  async handleTask(context: RequestContext, taskId: string, principal: Principal): Promise<OutgoingResponse> {
    const { request } = context;
    if (request.method === "DELETE") {
      return this.createStatusResponse(context, taskId, await this.service.cancelTask(taskId, principal), 202);
    }
    const initial = await this.service.getTaskStatus(taskId, principal);
    const waitMs = Math.min(
      1000 * Number(PREFERRED_WAIT.exec(request.header("prefer") ?? "")?.[1] ?? 0),
      this.timeoutMs,
    );
    const isUnchanged = ({ state, lastEventId }: TaskStatus): boolean =>
      !isTerminalState(state) && lastEventId === initial.lastEventId;
    const status = await this.waitWhile(context, taskId, initial, principal, isUnchanged, waitMs);
    return this.createStatusResponse(context, taskId, status, 200);
  }

  /** Responds as the call itself does without `Prefer: respond-async`. */
  async handleResult(context: RequestContext, taskId: string, principal: Principal): Promise<OutgoingResponse> {
    const initial = await this.service.getTaskStatus(taskId, principal);
    context.taskId = taskId;
    const status = await this.waitWhile(context, taskId, initial, principal, isRunning, this.timeoutMs);
    return this.createResultResponse(context, taskId, status, principal);
  }

  private async createResultResponse(
    context: RequestContext,
    taskId: string,
    status: TaskStatus,
    principal: Principal | undefined,
  ): Promise<OutgoingResponse> {
    if (!isTerminalState(status.state)) return this.createPendingResponse(context, taskId, status);
    const outcome = await this.service.getTaskOutcome(taskId, principal);
    return this.getEncoder(status.capability).createOutcomeResponse(context, outcome);
  }

  /** Responds with a problem that leads to the task, whose outcome is not available yet. */
  private createPendingResponse(
    context: RequestContext,
    taskId: string,
    { state, capability, approval }: TaskStatus,
  ): OutgoingResponse {
    const task = this.getTaskPath(taskId);
    context.responseHeaders.location = task;
    const resultHint = `Do not call again; get the outcome from ${task}/result.`;
    const pageSuffix = approval?.url === undefined ? "" : ` at ${approval.url}`;
    const problem =
      state === "awaiting_approval"
        ? createProblem("approval-required", {
            hint: `The call runs once the user approves it${pageSuffix}. ${resultHint}`,
          })
        : markAsNotRetryable(createProblem("timeout", { hint: `${capability} is still running. ${resultHint}` }));
    return createProblemResponse(context, { ...problem, task, approval } as Problem);
  }

  private waitWhile(
    { request }: RequestContext,
    taskId: string,
    initial: TaskStatus,
    principal: Principal | undefined,
    shouldWait: (status: TaskStatus) => boolean,
    timeoutMs: number,
  ): Promise<TaskStatus> {
    return waitForTaskStatus(this.service, { request, taskId, principal, timeoutMs }, initial, shouldWait);
  }

  private createStatusResponse(
    context: RequestContext,
    taskId: string,
    status: TaskStatus,
    httpStatus: number,
  ): OutgoingResponse {
    return createTaskStatusResponse(context, taskId, { task: this.getTaskPath(taskId), ...status }, httpStatus);
  }

  private getTaskPath(taskId: string): string {
    return `${this.basePath}${TASKS_PATH}/${taskId}`;
  }
}
