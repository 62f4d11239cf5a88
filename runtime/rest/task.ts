import { type AbortScope, createAbortScope } from "../client/abort-scope.js";
import { getCallId } from "../client/errors.js";
import type { Call } from "../client/transport.js";
import { BowlineError } from "../protocol/error.js";
import { createProblem } from "../protocol/problems.js";
import { isTerminalState, type TaskUpdate } from "../protocol/tasks.js";
import { parseUrl } from "../protocol/url.js";
import { discardBody } from "./redirects.js";

const LONG_POLL_SECONDS = 20;
/** Keeps a task that reports progress often within the rate limit. */
const MIN_POLL_INTERVAL_MS = 250;

/** Sends a request with the call's credentials to a path on the server's origin. Throws unless it succeeds. */
export type TaskRequester = (method: string, path: string, prefer: string, abortScope: AbortScope) => Promise<Response>;

/**
 * Polls a task of the REST binding until it ends, and passes its updates to `call.onUpdate`.
 * @param location - The task's URL, which must have the origin of `base`.
 * @param accepted - The 202 response that announced the task. Undefined if the task is resumed.
 * @returns The response that the call would have had without a task.
 */
export async function followTask(
  call: Call,
  location: string,
  base: URL,
  accepted: Response | undefined,
  abortScope: AbortScope,
  send: TaskRequester,
): Promise<Response> {
  const id = getCallId(call);
  const url = parseUrl(location, base);
  if (url?.origin !== base.origin) {
    throw new BowlineError(id, createProblem("not-found", { hint: `The task's URL is not on ${base.origin}.` }));
  }
  const path = url.pathname;
  let response = accepted ?? (await send("GET", path, "wait=0", abortScope));
  const cancel = async (): Promise<void> => discardBody(await send("DELETE", path, "wait=0", createAbortScope(id)));
  const subscribed = call.onTask?.(cancel);
  let reportedEventId: number | undefined;
  try {
    for (let pollCount = 0; ; pollCount++) {
      const status = (await abortScope.raceNetwork(() => response.json())) as TaskUpdate & {
        capability: string;
        lastEventId: number;
      };
      const { state, progress, approval, stopping, capability, lastEventId } = status;
      if (capability !== id) {
        throw new BowlineError(id, createProblem("not-found", { hint: "The task belongs to another capability." }));
      }
      if (lastEventId !== reportedEventId) call.onUpdate?.({ state, progress, approval, stopping, url: url.href });
      reportedEventId = lastEventId;
      await abortScope.race(async () => subscribed);
      if (isTerminalState(state)) break;
      if (pollCount > 0) await abortScope.sleep(MIN_POLL_INTERVAL_MS);
      response = await send("GET", path, `wait=${LONG_POLL_SECONDS}`, abortScope);
    }
  } catch (error) {
    // Aborting an awaited call cancels its task. Aborting a `TaskHandle` only stops following it.
    if (abortScope.signal.aborted && !call.onTask) await cancel().catch(() => {});
    throw error;
  }
  return send("GET", `${path}/result`, "wait=0", abortScope);
}
