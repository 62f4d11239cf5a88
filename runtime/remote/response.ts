import { assertExactNumbers, createClientProblem, InvalidValueError, translateValueErrors } from "../client/errors.js";
import { BowlineError } from "../protocol/error.js";
import { buildProblem } from "../protocol/local-problems.js";
import type { Problem } from "../protocol/messages.js";
import { isTransientStatus } from "../rest/retries.js";

/** A response whose body has been read. */
export interface TextResponse {
  readonly response: Response;
  readonly text: string;
}

/** Reads the body as text, counting up to `maxBytes`, since `Content-Length` may be absent or wrong. */
export async function readTextResponse(response: Response, maxBytes: number): Promise<TextResponse> {
  const reader = response.body?.getReader();
  // Keep a byte order mark, because a document's digest covers it.
  const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
  let text = "";
  for (let size = 0; ; ) {
    const chunk = (await reader?.read())?.value;
    text += decoder.decode(chunk, { stream: chunk !== undefined });
    if (chunk === undefined) return { response, text };
    size += chunk.length;
    if (size > maxBytes) {
      await reader?.cancel();
      throw new InvalidValueError("", `The response is over ${maxBytes} bytes.`);
    }
  }
}

/** Parses `text` as a JSON object. Throws `invalid-output` if it is not one, or if a number in it would be rounded. */
export function parseResponseObject<Value>(subject: string, text: string): Value {
  return translateValueErrors(subject, "invalid-output", () => {
    let value: unknown;
    try {
      value = JSON.parse(text);
    } catch {}
    if (Object(value) !== value) throw new InvalidValueError("", "The response is not a JSON object.");
    assertExactNumbers(text);
    return value as Value;
  });
}

/** Converts an unsuccessful response to its problem, or to `http-error` if the body is not a problem. */
export function parseErrorResponse(
  subject: string,
  { response: { status, type, headers }, text }: TextResponse,
): BowlineError {
  if (type === "opaqueredirect" || (status < 400 && headers.has("location"))) {
    return new BowlineError(
      subject,
      createClientProblem("bad-redirect", { hint: "A Bowline client follows no redirect." }),
    );
  }
  try {
    const problem = parseResponseObject<Problem>(subject, text);
    return new BowlineError(subject, { ...problem, status });
  } catch {
    return new BowlineError(
      subject,
      buildProblem("http-error", { status, title: "HTTP error", retryable: isTransientStatus(status) }),
    );
  }
}

/** The problems that the client raises when it cannot verify a server, a receipt or a sign-in. */
const TRUST_PROBLEM_TITLES = {
  "untrusted-server": "Server not trusted",
  "consent-required": "Consent required",
  "invalid-receipt": "Invalid receipt",
  "sign-in-failed": "Sign-in failed",
} as const;

/** Creates a verification error. `subject` is a capability id, or the URL that failed verification. */
export function createTrustError(
  subject: string,
  code: keyof typeof TRUST_PROBLEM_TITLES,
  hint: string,
  data?: unknown,
): BowlineError {
  const problem = buildProblem(code, { status: 502, title: TRUST_PROBLEM_TITLES[code], retryable: false }, { hint });
  return new BowlineError(subject, { ...problem, data });
}
