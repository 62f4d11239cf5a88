import { createResponseError } from "../client/errors.js";
import { PROBLEM_BASE } from "../protocol/messages.js";
import { isTransientStatus } from "./retries.js";

/**
 * Creates the error for an unsuccessful response whose decoded body is `data`.
 * @param declaredKey - The status key of the declared error that the body matches, if any.
 */
export function createHttpError(id: string, response: Response, data: unknown, declaredKey?: string): Error {
  const maxHintLength = 300;
  const details = Object(data);
  const hint = [details.message, details.detail, details.error?.message, details.error, details.title].find(
    (text) => typeof text === "string",
  );
  const problem = {
    type: PROBLEM_BASE + (declaredKey ? "declared-error" : "http-error"),
    title: response.statusText || "HTTP error",
    bowline: { retryable: isTransientStatus(response.status), hint: hint?.slice(0, maxHintLength) as string },
    data,
  };
  // A problem of the REST binding may have a status that the operation also declares.
  return createResponseError(
    id,
    details.bowline && `${details.type}`.startsWith(PROBLEM_BASE) ? details : problem,
    response,
  );
}
