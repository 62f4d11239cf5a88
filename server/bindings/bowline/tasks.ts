import { HEADERS } from "../../../runtime/protocol/http.js";
import {
  isTerminalState,
  type TaskEvent,
  type TaskResponse,
  type TaskStatus,
} from "../../../runtime/protocol/tasks.js";
import type { Principal } from "../../dispatch/principal.js";
import { createProblemError } from "../../dispatch/problem-error.js";
import type { OutgoingResponse } from "../../http/messages.js";
import type { RequestContext } from "../../http/request-context.js";
import type { Service } from "../../service/service.js";
import { createTaskStatusResponse } from "../task-status.js";
import { getTaskPath } from "./paths.js";
import type { BowlineSettings } from "./settings.js";

const MAX_STREAM_DURATION_MS = 60 * 60 * 1000;
const KEEP_ALIVE_COMMENT = ":\n\n";

/** Serves `<base>/tasks/<id>` and `<base>/tasks/<id>/events`. */
export class TaskRoutes {
  constructor(
    private readonly service: Service,
    private readonly settings: BowlineSettings,
  ) {}

  /** Creates the 202 response of a call that became a task. */
  createAcceptedResponse(context: RequestContext, taskId: string, status: TaskStatus): OutgoingResponse {
    context.responseHeaders.location = getTaskPath(taskId, this.settings);
    context.approvalId = status.approval?.id;
    return this.createStatusResponse(context, taskId, status, 202);
  }

  /** `GET` returns the task's status, and `DELETE` cancels the task. */
  async handleTask(context: RequestContext, taskId: string, principal: Principal): Promise<OutgoingResponse> {
    if (context.request.method === "DELETE") {
      return this.createStatusResponse(context, taskId, await this.service.cancelTask(taskId, principal), 202);
    }
    context.assertMethod("GET", "DELETE");
    return this.createStatusResponse(context, taskId, await this.service.getTaskStatus(taskId, principal), 200);
  }

  /** Streams server-sent events. A client resumes a closed stream with `Last-Event-ID`. */
  async handleEvents(context: RequestContext, taskId: string, principal: Principal): Promise<OutgoingResponse> {
    context.assertMethod("GET");
    const lastEventId = context.request.header("last-event-id") || "0";
    if (!/^\d{1,9}$/.test(lastEventId)) {
      throw createProblemError("malformed-request", { hint: "Last-Event-ID must be the numeric id of an event." });
    }
    const controller = new AbortController();
    const batches = await this.service.streamTaskEvents(taskId, principal, Number(lastEventId), controller);
    const headers = {
      ...context.responseHeaders,
      "content-type": "text/event-stream",
      [HEADERS.provenance]: this.settings.publisher,
      // Otherwise nginx buffers the events.
      "x-accel-buffering": "no",
    };
    if (context.request.method === "HEAD") return { status: 200, headers };
    return { status: 200, headers, stream: createEventStream(context, batches, controller) };
  }

  private createStatusResponse(
    context: RequestContext,
    taskId: string,
    status: TaskStatus,
    httpStatus: number,
  ): OutgoingResponse {
    const task = getTaskPath(taskId, this.settings);
    const isTerminal = isTerminalState(status.state);
    const body: TaskResponse = { task, ...status, stream: `${task}/events`, ...(!isTerminal && { cancel: task }) };
    return createTaskStatusResponse(context, taskId, body, httpStatus);
  }
}

/** Encodes `batches` as server-sent events. The stream closes when the caller's token expires, or after an hour. */
function createEventStream(
  { request, tokenExpiresAt }: RequestContext,
  batches: AsyncIterable<TaskEvent[]>,
  controller: AbortController,
): OutgoingResponse["stream"] {
  const close = (): void => controller.abort();
  const timer = setTimeout(close, Math.min(tokenExpiresAt - Date.now(), MAX_STREAM_DURATION_MS));
  controller.signal.addEventListener("abort", () => clearTimeout(timer));
  request.onDisconnect(close);

  async function* generateChunks(): AsyncGenerator<string> {
    try {
      yield KEEP_ALIVE_COMMENT;
      for await (const events of batches) {
        if (Date.now() >= tokenExpiresAt) return;
        const text = events.map(({ id, event, data }) => `id: ${id}\nevent: ${event}\ndata: ${data}\n\n`).join("");
        yield text || KEEP_ALIVE_COMMENT;
      }
    } catch {
      // The store failed. The client's next request gets the error.
    } finally {
      close();
    }
  }
  return { chunks: generateChunks(), close };
}
