import {
  type CallToolResult,
  CLIENT_CAPABILITIES_META_KEY,
  type InputRequiredResult,
  inputRequired,
  ProtocolError,
  ProtocolErrorCode,
  type ServerContext,
} from "@modelcontextprotocol/server";
import { declaresTasksExtension, type TasksExtension } from "@modelcontextprotocol/server/ext/tasks";
import type { DryRunAnswer, Envelope } from "../../runtime/protocol/messages.js";
import { isTerminalState, type TaskStatus } from "../../runtime/protocol/tasks.js";
import { formatPropertyName } from "../../runtime/validation/messages.js";
import { createProblemError } from "../../server/dispatch/problem-error.js";
import { createPendingResult, createProgressReporter, formatApprovalNotice } from "../bridge/messages.js";
import { toTextResult } from "../bridge/tool-provider.js";
import { type CatalogCallOptions, createErrorReply } from "../catalog/results.js";
import type { CatalogEntry } from "../catalog/server.js";
import { computeJsonDigest } from "../mcp/digests.js";
import type { ServiceCaller, TaskReference } from "./service-caller.js";
import { collectTaskResult, unwrapOutcome } from "./task-store.js";
import { getTaskId } from "./tickets.js";
import type { ToolSet } from "./tool-set.js";

const APPROVAL_REQUEST_KEY = "approval";

type ToolCallResult = CallToolResult | InputRequiredResult;

/** Leaves the catalog, which formats only outcomes, with the result for a call that has none yet. */
class UnfinishedCall extends Error {
  constructor(readonly result: ToolCallResult) {
    super("The call is not finished.");
  }
}

/** One `tools/call` request. Nothing in it can approve a call: it only tells the host where the user can. */
export class ToolCall {
  private isJoined = false;

  /** Without the SDK's `tasks` and `context` there is no progress or elicitation, and a task gets a ticket. */
  constructor(
    private readonly toolSet: ToolSet,
    private readonly caller: ServiceCaller,
    private readonly tasks: TasksExtension | undefined,
    private readonly context: ServerContext | undefined,
    private readonly toolName: string,
  ) {}

  /** Rejects only for an unknown tool. Every other failure is a result with `isError`. */
  async run(toolArguments: Record<string, unknown>): Promise<ToolCallResult> {
    const { toolSet, toolName } = this;
    if (!toolSet.toolsByName.has(toolName)) {
      throw new ProtocolError(ProtocolErrorCode.InvalidParams, `There is no tool ${formatPropertyName(toolName)}.`);
    }
    try {
      const isTaskTool = toolName === toolSet.waitToolName || toolName === toolSet.cancelToolName;
      return await (isTaskTool ? this.runTaskTool(String(toolArguments.ticket)) : this.runApiTool(toolArguments));
    } catch (error) {
      if (error instanceof UnfinishedCall) return error.result;
      const { title, bowline } = this.caller.toProblem(error);
      // A store may fail after the call was accepted, so the hint of `unavailable` may not hold.
      const text = bowline.retryable ? `${title}. It is safe to repeat exactly this call.` : (bowline.hint ?? title);
      return toTextResult(createErrorReply(text));
    }
  }

  private async runTaskTool(ticket: string): Promise<CallToolResult> {
    const { toolSet, caller } = this;
    const isCancel = this.toolName === toolSet.cancelToolName;
    const taskId = getTaskId(ticket);
    const task = await this.waitForTask(await (isCancel ? caller.cancelTask(taskId) : caller.getTask(taskId)));
    if (!isTerminalState(task.status.state)) return this.createTicketResult(task, ticket);
    const { content, isError } = await collectTaskResult(toolSet, caller, task, ticket);
    return { content, isError: isError && !(isCancel && task.status.state === "cancelled") };
  }

  private async runApiTool(toolArguments: Record<string, unknown>): Promise<CallToolResult> {
    const { toolSet, toolName } = this;
    const keyArgument = toolSet.keyArguments.get(toolName);
    const apiArguments = { ...toolArguments };
    let key: unknown;
    if (keyArgument !== undefined) {
      key = apiArguments[keyArgument] ?? "";
      delete apiArguments[keyArgument];
      if (typeof key !== "string")
        throw createProblemError("invalid-input", { hint: `${keyArgument} must be a string.` });
    }
    const result = await toolSet.provider.run(toolName, apiArguments, {
      // Some models send an empty string for an optional argument.
      send: (entry, input, { dryRun, select, idempotencyKey = key as string | undefined }) =>
        this.sendCall(entry, input, { dryRun, select, idempotencyKey: idempotencyKey || undefined }),
    });
    if (!this.isJoined) return result;
    // After an approval, this may be the first outcome that the host gets, so the note must not read as "nothing ran".
    const note = result.isError
      ? "This is the outcome of your identical earlier request."
      : "The call ran once, for your identical earlier request, and this is its result.";
    const text = `${note} To make a second call on purpose, pass a new ${keyArgument ?? "idempotencyKey"}.`;
    return { ...result, content: [...result.content, { type: "text", text }] };
  }

  /** Returns the call's answer. Throws a `BowlineError` if it failed, and `UnfinishedCall` if it has not ended. */
  private async sendCall(
    entry: CatalogEntry,
    input: unknown,
    options: CatalogCallOptions,
  ): Promise<Envelope | DryRunAnswer> {
    const { caller, context, tasks } = this;
    const requestState = context?.mcpReq.requestState();
    const formatState = (taskId: string): string =>
      `${taskId}.${computeJsonDigest([entry.id, input, options.dryRun ?? false])}`;
    let task: TaskReference;
    if (requestState === undefined) {
      const result = await caller.submitCall(entry, input, { ...options, onUpdate: this.createProgressListener() });
      this.isJoined = result.isReplay === true;
      if (result.id === undefined) return unwrapOutcome<Envelope | DryRunAnswer>(entry.id, result);
      task = result;
      // An effect continues, because a host that has timed out retries, and then joins it.
      if (entry.capability.effect === "read") caller.cancelOnDisconnect(task.id);
      const request = await this.requestApproval(task, formatState(task.id), options.select);
      if (request !== undefined) throw new UnfinishedCall(request);
    } else {
      // The state needs no signature: it grants nothing, and the service checks the task's owner.
      const [taskId = ""] = String(requestState).split(".");
      if (requestState !== formatState(taskId)) {
        throw createProblemError("invalid-input", {
          hint: "The requestState belongs to another call. Nothing was done.",
        });
      }
      const isDeclined = Object(context?.mcpReq.inputResponses?.[APPROVAL_REQUEST_KEY]).action === "decline";
      task = await caller.getTask(taskId);
      if (isDeclined && task.status.state === "awaiting_approval") task = await caller.cancelTask(taskId);
    }

    if (!isTerminalState(task.status.state) && tasks && context && declaresTasksExtension(context)) {
      const ticket = await caller.createTicket(task, options.select);
      throw new UnfinishedCall(await tasks.create(context, { context: { task, ticket } }));
    }
    task = await this.waitForTask(task);
    if (!isTerminalState(task.status.state))
      throw new UnfinishedCall(this.createTicketResult(task, await caller.createTicket(task, options.select)));
    return unwrapOutcome(entry.id, await caller.collectOutcome(task));
  }

  /** Returns the result that sends the user to the approval page or shows them a code, if the task has either. */
  private async requestApproval(
    task: TaskReference,
    requestState: string,
    select: CatalogCallOptions["select"],
  ): Promise<ToolCallResult | undefined> {
    const { approval } = task.status;
    if (approval === undefined || formatApprovalNotice(approval) === undefined) return undefined;
    // A host of the older era declares its capabilities only in the handshake, which is not stored.
    const capabilities = Object(this.context?.mcpReq.envelope)[CLIENT_CAPABILITIES_META_KEY];
    if (approval.url === undefined || capabilities?.elicitation?.url === undefined)
      return this.createTicketResult(task, await this.caller.createTicket(task, select));
    const elicitation = inputRequired.elicitUrl({ url: approval.url, message: approval.bindingMessage });
    return inputRequired({ inputRequests: { [APPROVAL_REQUEST_KEY]: elicitation }, requestState });
  }

  private waitForTask(task: TaskReference): Promise<TaskReference> {
    return this.caller.waitForTask(task, this.createProgressListener());
  }

  private createProgressListener(): (update: Pick<TaskStatus, "progress">) => void {
    // A notification fails only if the host has disconnected, or the response has been sent.
    const reportProgress = this.context && createProgressReporter(this.context, () => {});
    return ({ progress }) => {
      if (progress?.percent !== undefined) reportProgress?.(progress.percent);
    };
  }

  private createTicketResult({ status }: TaskReference, ticket: string): CallToolResult {
    const { toolsByName, waitToolName } = this.toolSet;
    const notice = status.approval && formatApprovalNotice(status.approval);
    return createPendingResult(toolsByName.get(this.toolName), waitToolName, ticket, notice);
  }
}
