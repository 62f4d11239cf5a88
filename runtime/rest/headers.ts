import { InvalidValueError } from "../client/errors.js";
import type { HeaderValues } from "./options.js";
import type { Pair } from "./styles.js";

const HEADER_NAME = /^[\w!#$%&'*+.^`|~-]+$/;
const INVALID_HEADER_CHARACTER = /[^\t -~\xa0-\xff]/;

/** Returns `value`, or throws if the header is invalid. The error from `Headers` could quote a secret. */
export function validateHeaderValue(name: string, value: string): string {
  if (!HEADER_NAME.test(name))
    throw new InvalidValueError("", `${JSON.stringify(name)} cannot be the name of a header.`);
  if (!INVALID_HEADER_CHARACTER.test(value)) return value;
  throw new InvalidValueError(
    "",
    `The header ${name} has a line end, a control character or a character outside Latin-1.`,
  );
}

/** Returns the entries of `headers`. The library `dom` alone does not declare `Headers` as iterable. */
export function getHeaderEntries(headers: HeaderValues | Headers): [string, string | undefined][] {
  return Symbol.iterator in headers ? [...(headers as unknown as [string, string][])] : Object.entries(headers);
}

/** Validates and sets each of `values`. `Headers` itself rejects an invalid name. An undefined value deletes its header. */
export function setHeaders(headers: Headers, values: HeaderValues | Headers | readonly Pair[] = []): void {
  for (const [name, value] of getHeaderEntries(values as Headers)) {
    if (value === undefined) headers.delete(name);
    else if (INVALID_HEADER_CHARACTER.test(value)) throw new InvalidValueError("", `The header ${name} is invalid.`);
    else headers.set(name, value);
  }
}

export function addCookie(headers: Headers, name: string, value: string): void {
  const existing = headers.get("cookie");
  setHeaders(headers, { cookie: `${existing === null ? "" : `${existing}; `}${name}=${value}` });
}
