import { isTerminalState, type TaskStatus } from "../../runtime/protocol/tasks.js";
import type { OutgoingResponse } from "../http/messages.js";
import type { RequestContext } from "../http/request-context.js";

const POLL_INTERVAL_SECONDS = "1";

/** Responds with a task's status and links. While the task has not ended, `Retry-After` says when to poll. */
export function createTaskStatusResponse(
  context: RequestContext,
  taskId: string,
  body: Pick<TaskStatus, "state"> & { readonly task: string },
  httpStatus: number,
): OutgoingResponse {
  context.taskId = taskId;
  if (!isTerminalState(body.state)) context.responseHeaders["retry-after"] = POLL_INTERVAL_SECONDS;
  return context.createJsonResponse(body, httpStatus);
}
