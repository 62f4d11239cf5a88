import { canParseUrl } from "../runtime/protocol/url.js";
import type { ProbeResponse } from "./probe.js";
import { toProperties } from "./probe.js";
import type { ServerUnderTest } from "./server-under-test.js";

export interface ConformanceCheck {
  readonly id: string;
  readonly rule: string;
  /** Set if the draft or its RFC does not say MUST. A violation is then a warning. */
  readonly advisory?: true;
  /** Throws a `ViolationError`, `SkipError` or `InconclusiveError`. It may return a note on what it did not test. */
  run(server: ServerUnderTest): Promise<string | undefined> | Promise<void>;
}

/** The server violated the check's rule. */
export class ViolationError extends Error {}

/** The check does not apply, is not allowed, or depends on something that another check reports as violated. */
export class SkipError extends Error {}

/** The check could not run because of the network, the issuer or an overloaded server. The grade is `incomplete`. */
export class InconclusiveError extends Error {}

/** Throws a `ViolationError` with `message` unless `condition` is truthy. */
export function assertRule(condition: unknown, message: string): asserts condition {
  if (!condition) throw new ViolationError(message);
}

export function assertStatus({ request, status }: ProbeResponse, expected: number, scenario = ""): void {
  assertRule(status === expected, `${request}${scenario && ` ${scenario}`} returned ${status}, not ${expected}`);
}

/** Throws a `SkipError` with `message` unless `condition` is truthy. */
export function skipUnless(condition: unknown, message: string): asserts condition {
  if (!condition) throw new SkipError(message);
}

/** Awaits a prerequisite that another check verifies, and converts its `ViolationError` to a `SkipError`. */
export async function skipIfViolated<Value>(work: Promise<Value>): Promise<Value> {
  try {
    return await work;
  } catch (error) {
    throw error instanceof ViolationError ? new SkipError(error.message) : error;
  }
}

/** Awaits an optional prerequisite. Returns undefined where `skipIfViolated` would skip. */
export async function ignoreSkip<Value>(work: Promise<Value>): Promise<Value | undefined> {
  try {
    return await skipIfViolated(work);
  } catch (error) {
    if (error instanceof SkipError) return undefined;
    throw error;
  }
}

/** Memoizes `work` per server, so that every check that needs it gets the same result or error. */
export function memoizePerServer<Value>(
  work: (server: ServerUnderTest) => Promise<Value>,
): (server: ServerUnderTest) => Promise<Value> {
  const outcomes = new WeakMap<ServerUnderTest, Promise<Value>>();
  return (server) => {
    const outcome = outcomes.get(server) ?? work(server);
    outcomes.set(server, outcome);
    return outcome;
  };
}

/** Formats a value from the server as one line of JSON, truncated to 120 characters. */
export function formatServerValue(value: unknown): string {
  const text = JSON.stringify(value ?? undefined) ?? "absent";
  return text.length > 120 ? `${text.slice(0, 120)}...` : text;
}

type Predicate = (value: unknown) => boolean;

export function isNonEmptyString(value: unknown): value is string {
  return typeof value === "string" && value !== "";
}

export function isUrl(value: unknown): boolean {
  return isNonEmptyString(value) && canParseUrl(value);
}

export function isArrayOf(predicate: Predicate): Predicate {
  return (value) => Array.isArray(value) && value.every(predicate);
}

export function isOneOf(...values: readonly unknown[]): Predicate {
  return (value) => values.includes(value);
}

/** Throws a `ViolationError` for the first property of `value` that fails its predicate. `name` describes `value`. */
export function assertShape(name: string, value: unknown, predicates: Record<string, Predicate>): void {
  for (const [property, predicate] of Object.entries(predicates)) {
    const actual = toProperties(value)[property];
    assertRule(predicate(actual), `in ${name}, \`${property}\` is ${formatServerValue(actual)}`);
  }
}
