import { getSystemErrorMap } from "node:util";
import { ForeignPublisherError } from "../server/bindings/bowline/foreign-publisher-error.js";

/** Invalid input, or a file that cannot be read or written. The exit code is 1. */
export class InputError extends Error {}

/** Invalid arguments or flags. The exit code is 2. */
export class UsageError extends Error {}

export function getErrorCode(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code;
}

/** Runs `operation`, and converts a system error to an `InputError` of the form "cannot <verb> <path>: <cause>". */
export function runFileOperation<T>(verb: string, path: string, operation: () => T): T {
  try {
    return operation();
  } catch (error) {
    const { errno } = error as NodeJS.ErrnoException;
    if (errno === undefined) throw error;
    throw new InputError(`cannot ${verb} ${path}: ${getSystemErrorMap().get(errno)?.[1] ?? getErrorCode(error)}`);
  }
}

/** Returns the message of an expected error. Any other is reported as a bug, with its stack if BSIG_DEBUG is set. */
export function formatCliError(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  if (error instanceof InputError || error instanceof UsageError || "syscall" in error) return error.message;
  if (error instanceof RangeError && error.message === "Invalid string length")
    return "an output file would exceed Node's limit of 512 MB. Name the types that spreads or generics repeat, or split the API.";
  if (process.env.BSIG_DEBUG) return error.stack ?? error.message;
  return `${error.message}\nThis is a bug in bsig. Set BSIG_DEBUG=1 to see the stack trace.`;
}

/** Runs `operation`, and converts what it throws with `toInputError`. */
export function withInputErrors<Result>(operation: () => Result): Result {
  try {
    return operation();
  } catch (error) {
    throw toInputError(error);
  }
}

/** By the library option that an error message starts with, the flag that sets it. */
const FLAGS_BY_OPTION: ReadonlyMap<string, string> = new Map([
  ["allowedEmails", "--login-allow-email"],
  ["allowedDomains", "--login-allow-domain"],
  ["allowedSubjects", "--login-allow-subject"],
  ["rest.basePath", "--rest-base-path"],
  ["rest.firstPartyClients", "--first-party-client"],
]);

/** Converts a plain `Error`, with which the library rejects an option or a file, to the command line's wording. */
export function toInputError(error: unknown): Error {
  if (error instanceof InputError || error instanceof UsageError) return error;
  const message =
    error instanceof ForeignPublisherError ? error.format("add --allow-foreign-publisher") : (error as Error).message;
  const [prefix = "", option = ""] = /^`?([\w.]+)`?(?= must )/.exec(message) ?? [];
  const flag = FLAGS_BY_OPTION.get(option);
  if (flag !== undefined) return new UsageError(flag + message.slice(prefix.length));
  return new InputError(message.replace(/^[A-Z](?=[a-z ])/, (letter) => letter.toLowerCase()));
}
