import { type ClientProblem, PROBLEM_BASE } from "./messages.js";
import type { ProblemCode } from "./problems.js";

const BRAND = Symbol.for("bsig.BowlineError");

/**
 * The error that every failed call rejects with. Branch on `code`, not on `status`.
 * @example
 * if (error instanceof BowlineError && error.code === "invalid-input") console.log(error.problem.bowline.field);
 */
export class BowlineError<Data = unknown> extends Error {
  override readonly name = "BowlineError";
  /** Such as `invalid-input`; the whole `type` for a problem that is not Bowline's. */
  declare readonly code: ProblemCode | (string & {});
  /** The status of the response. Undefined if there was none, as after a timeout or for input that was not sent. */
  declare readonly status: number | undefined;
  /** The id of the capability that was called. */
  declare readonly capability: string;
  declare readonly problem: ClientProblem<Data>;
  /** The payload of a declared error. An operation's `isError` narrows it. */
  declare readonly data: Data;

  /**
   * @param capability - The id of the capability that was called.
   * @param problem - The RFC 9457 problem details, from which the message is built.
   */
  constructor(capability: string, problem: ClientProblem<Data>) {
    const { type, title, status, bowline, data } = problem;
    super(`${capability}: ${title}${status ? ` (${status})` : ""}${bowline.hint ? `. ${bowline.hint}` : ""}`);
    Object.assign(this, { code: type.replace(PROBLEM_BASE, ""), status, capability, problem, data });
    Object.defineProperty(this, BRAND, { value: true });
  }

  /** Tests a brand instead of the prototype, because each entry point may bundle its own copy of this class. */
  static override [Symbol.hasInstance](value: unknown): boolean {
    return BRAND in Object(value);
  }
}
