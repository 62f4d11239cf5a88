import { type CallToolResult, ProtocolError, ProtocolErrorCode } from "@modelcontextprotocol/server";
import type { CreateTaskParams, DetailedTask, Task, TaskStore } from "@modelcontextprotocol/server/ext/tasks";
import { BowlineError } from "../../runtime/protocol/error.js";
import type { Envelope } from "../../runtime/protocol/messages.js";
import { isTerminalState } from "../../runtime/protocol/tasks.js";
import type { CallOutcome } from "../../server/dispatch/invocation.js";
import type { ServiceCaller, TaskReference } from "./service-caller.js";
import { getTaskId } from "./tickets.js";
import type { ToolSet } from "./tool-set.js";

const POLL_INTERVAL_MS = 1000;
/** The task's ticket, and the time when the host was given it. The service does not store a creation time. */
const MCP_TASK_ID = /^(\w+)-(\d{1,14})$/;

/** Presents the tasks of one caller to the MCP tasks extension. The service checks their owner. */
export class ServiceTaskStore implements TaskStore {
  constructor(
    private readonly toolSet: ToolSet,
    private readonly caller: ServiceCaller,
  ) {}

  /** `context.task` is the service's task, which is already stored, and `context.ticket` is its ticket. */
  async create({ context }: CreateTaskParams): Promise<Task> {
    return describeTask(context?.task as TaskReference, context?.ticket as string, Date.now());
  }

  get(taskId: string): Promise<DetailedTask | undefined> {
    return this.accessTask(taskId, async (id, ticket, createdAt): Promise<DetailedTask> => {
      const task = await this.caller.getTask(id);
      const { state } = task.status;
      const description = describeTask(task, ticket, createdAt);
      if (!isTerminalState(state)) return { ...description, status: "working" };
      const result = await collectTaskResult(this.toolSet, this.caller, task, ticket);
      return state === "cancelled"
        ? { ...description, status: state }
        : { ...description, status: "completed", result };
    });
  }

  /** Ignores the responses, because nothing that a host sends can approve a call. */
  async update(taskId: string): Promise<boolean> {
    return (await this.accessTask(taskId, (id) => this.caller.getTask(id))) !== undefined;
  }

  async cancel(taskId: string): Promise<boolean> {
    return (await this.accessTask(taskId, (id) => this.caller.cancelTask(id))) !== undefined;
  }

  /** Returns undefined if the caller has no such task. */
  private async accessTask<Result>(
    taskId: string,
    access: (id: string, ticket: string, createdAt: number) => Promise<Result>,
  ): Promise<Result | undefined> {
    const [, ticket = "", createdAt] = MCP_TASK_ID.exec(taskId) ?? [];
    try {
      return await access(getTaskId(ticket), ticket, Number(createdAt));
    } catch (error) {
      const { status, title } = this.caller.toProblem(error);
      if (status === 404) return undefined;
      throw new ProtocolError(ProtocolErrorCode.InternalError, title);
    }
  }
}

function describeTask({ status }: TaskReference, ticket: string, createdAt: number): Task {
  const { approval, progress, problem, state, expiresAt } = status;
  const approvalMessage = approval && `Waiting for the user's approval${approval.url ? ` at ${approval.url}` : ""}`;
  return {
    taskId: `${ticket}-${createdAt}`,
    status: "working",
    statusMessage: approvalMessage ?? progress?.note ?? problem?.bowline.hint ?? state,
    createdAt: new Date(createdAt).toISOString(),
    lastUpdatedAt: new Date().toISOString(),
    ttlMs: Math.max(Date.parse(expiresAt) - createdAt, 0),
    pollIntervalMs: POLL_INTERVAL_MS,
  };
}

/** Returns the tool result of a task that has ended, with the fields that `ticket` selects. */
export async function collectTaskResult(
  { provider }: ToolSet,
  caller: ServiceCaller,
  task: TaskReference,
  ticket: string,
): Promise<CallToolResult> {
  const { capability } = task.status;
  const select = await caller.loadSelection(ticket);
  const outcome = await caller.collectOutcome(task);
  const send = async (): Promise<Envelope> => unwrapOutcome(capability, outcome);
  const result = await provider.runCapability(capability, {}, { select, send });
  // A newer release may reject the selection, with a message that nothing was done.
  return result.isError && select.length > 0 ? provider.runCapability(capability, {}, { send }) : result;
}

/** Returns the outcome's answer, or throws its problem as the catalog expects it. */
export function unwrapOutcome<Result>(capabilityId: string, outcome: CallOutcome<Result>): Result {
  if (outcome.problem !== undefined) throw new BowlineError(capabilityId, outcome.problem);
  return outcome.answer;
}
