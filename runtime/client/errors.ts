import { BowlineError } from "../protocol/error.js";
import { findInexactNumber } from "../protocol/json-numbers.js";
import { type ClientProblem, PROBLEM_BASE, type ProblemExtensions } from "../protocol/messages.js";
import { type JsonPath, toJsonPointer } from "../validation/json.js";
import type { Call } from "./transport.js";

const MAX_VALUE_NESTING = 200;

/** The problems that a client detects itself. */
type ClientProblemCode =
  "invalid-input" | "invalid-output" | "cancelled" | "timeout" | "network-error" | "bad-redirect";

/** Creates a problem without a `status`, since no server reported it. */
export function createClientProblem(code: ClientProblemCode, extensions?: ProblemExtensions): ClientProblem {
  return {
    type: PROBLEM_BASE + code,
    title: code.replace("-", " ").replace(/./, (letter) => letter.toUpperCase()),
    bowline: { retryable: code === "timeout" || code === "network-error", ...extensions },
  };
}

/** Creates the error for `createClientProblem`. `properties`, such as `cause`, are assigned to it. */
export function createClientError(
  capability: string,
  code: ClientProblemCode,
  extensions?: ProblemExtensions,
  properties?: object,
): BowlineError {
  return Object.assign(new BowlineError(capability, createClientProblem(code, extensions)), properties);
}

/** The parts of an HTTP response that its result or its error carries. */
export interface ResponseHead {
  readonly status: number;
  readonly headers: Headers;
}

/** Creates the error for `problem`. With a `response` it has that status and those headers, and so is a `RestError`. */
export function createResponseError(capability: string, problem: ClientProblem, response?: ResponseHead): BowlineError {
  const error = new BowlineError(capability, { ...problem, ...(response && { status: response.status }) });
  return Object.assign(error, response && { headers: response.headers });
}

/** Returns the capability id, `group.name`. */
export function getCallId({ group, name }: Pick<Call, "group" | "name">): string {
  return `${group}.${name}`;
}

/** A value cannot be sent or returned. `field` is the JSON Pointer of the invalid part. */
export class InvalidValueError extends Error {
  declare readonly field: string;

  constructor(field: string, message: string) {
    super(message);
    this.field = field;
  }
}

/** Creates an error for the value at `path`. `predicate` completes the message, as in "is required". */
export function createValueError(path: JsonPath, predicate: string): InvalidValueError {
  const field = toJsonPointer(path);
  return new InvalidValueError(field, `${field || "The value"} ${predicate}.`);
}

/** Throws if `path` is `MAX_VALUE_NESTING` deep, which also stops a circular value. */
export function assertNestingLimit(path: JsonPath): void {
  if (path.length >= MAX_VALUE_NESTING)
    throw createValueError(path.slice(0, 1), `nests deeper than ${MAX_VALUE_NESTING} levels`);
}

/**
 * Runs `action`, and rethrows an `InvalidValueError` as a `BowlineError` with `code`.
 * @param response - The HTTP response that the value came from, if any.
 * @param data - Becomes the error's `data`.
 */
export function translateValueErrors<T>(
  capability: string,
  code: "invalid-input" | "invalid-output",
  action: () => T,
  response?: ResponseHead,
  data?: unknown,
): T {
  try {
    return action();
  } catch (error) {
    if (!(error instanceof InvalidValueError)) throw error;
    const problem = createClientProblem(code, { field: error.field, hint: error.message });
    throw createResponseError(capability, { ...problem, data }, response);
  }
}

/** Throws an `InvalidValueError` for the first number in `json` that `JSON.parse` would round. */
export function assertExactNumbers(json: string): void {
  const literal = findInexactNumber(json)?.[0];
  if (literal) throw new InvalidValueError("", `The number ${literal.slice(0, 40)} would be rounded.`);
}
