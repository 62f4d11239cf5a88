import { buildProblem, LOCAL_PROBLEMS } from "./local-problems.js";
import { type ClientProblem, PROBLEM_BASE, type Problem, type ProblemExtensions } from "./messages.js";

// A bundler would keep a spread, even where nothing uses the catalogue.
const CATALOGUE = /* @__PURE__ */ Object.assign({}, LOCAL_PROBLEMS, {
  "insufficient-scope": { status: 403, title: "Insufficient scope", retryable: false },
  unauthenticated: { status: 401, title: "Unauthenticated", retryable: false },
  "nonce-required": { status: 401, title: "Nonce required", retryable: true },
  forbidden: { status: 403, title: "Forbidden", retryable: false },
  "descriptor-outdated": { status: 409, title: "Descriptor outdated", retryable: true },
  "malformed-request": { status: 400, title: "Malformed request", retryable: false },
  "digest-mismatch": { status: 400, title: "Digest mismatch", retryable: false },
  "method-not-allowed": { status: 405, title: "Method not allowed", retryable: false },
  "unsupported-media-type": { status: 415, title: "Unsupported media type", retryable: false },
  "approval-expired": { status: 403, title: "Approval expired", retryable: false },
  "approval-required": { status: 403, title: "Approval required", retryable: false },
  "approval-denied": { status: 403, title: "Approval denied", retryable: false },
  "approval-outdated": { status: 409, title: "Approval outdated", retryable: false },
  "too-many-approvals": { status: 429, title: "Too many approvals pending", retryable: false },
  "task-expired": { status: 410, title: "Task expired", retryable: false },
  "idempotency-key-missing": { status: 400, title: "Idempotency key missing", retryable: false },
  "idempotency-key-reused": { status: 422, title: "Idempotency key reused", retryable: false },
  "idempotency-key-in-use": { status: 409, title: "Idempotency key in use", retryable: true },
  "rate-limited": { status: 429, title: "Rate limited", retryable: true },
  internal: { status: 500, title: "Internal error", retryable: false },
  "outcome-unknown": { status: 500, title: "Outcome unknown", retryable: false },
  timeout: { status: 504, title: "Timed out", retryable: true },
  "not-implemented": { status: 501, title: "Not implemented", retryable: false },
  unavailable: { status: 503, title: "Unavailable", retryable: true },
} as const);

/** The last path segment of a problem's `type`. An error that a capability declares has the code `declared-error`. */
export type ProblemCode = keyof typeof CATALOGUE | "declared-error";

/** Creates the problem details for a code in the catalogue. */
export function createProblem(code: keyof typeof CATALOGUE, extensions?: ProblemExtensions): Problem {
  return buildProblem(code, CATALOGUE[code], extensions);
}

/** Adds the status with which a server passes on a client's problem: that of its code, or else 503. */
export function toServerProblem(problem: ClientProblem): Problem {
  const definition = Object.entries(CATALOGUE).find(([code]) => PROBLEM_BASE + code === problem.type)?.[1];
  return { ...problem, status: problem.status ?? (definition ?? CATALOGUE.unavailable).status };
}

/** Creates the problem details for an error that a capability declares, with `data` as its payload. */
export function createDeclaredProblem(status: number, data: unknown): Problem {
  const retryable = status === 429 || status === 503;
  const problem = { type: `${PROBLEM_BASE}declared-error`, title: "Declared error", status, bowline: { retryable } };
  return data === undefined ? problem : { ...problem, data };
}

const UNCERTAIN_OUTCOME_CODES = [
  "network-error",
  "timeout",
  "http-error",
  "unavailable",
  "idempotency-key-in-use",
  "invalid-receipt",
];

/** Returns whether the effect may have run despite `code`. A retry with the same idempotency key tells. */
export function isOutcomeUncertain(code: string): boolean {
  return UNCERTAIN_OUTCOME_CODES.includes(code);
}
