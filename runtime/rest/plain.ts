// The defaults of `RestFeatures`. They serve an operation that has only scalar parameters and JSON responses.
import { InvalidValueError, translateValueErrors } from "../client/errors.js";
import type { RestInfo } from "../client/rest-table.js";
import { findStatusKey } from "../protocol/declared-errors.js";
import type { Exchange } from "./features.js";
import { createHttpError } from "./http-error.js";
import { parseLosslessJson } from "./parse-json.js";
import type { PreparedRequest } from "./request.js";
import type { Pair } from "./styles.js";

/** Empty text or a dot segment, also after an encoded slash, which a server may decode before it resolves the path. */
const INVALID_SEGMENT = /^$|(^|%2F|%5C)\.\.?($|%2F|%5C)/;

/** Prepares a request whose path variables are whole segments, and whose other parameters are the query of a read. */
export function preparePlainRequest(input: unknown, rest: RestInfo): PreparedRequest {
  const [method, template] = rest.route.split(" ") as [string, string];
  const values = input as Record<string, unknown>;
  const query: Pair[] = [];
  function encode(name: string, invalidText?: RegExp): string {
    const value = values[name];
    // A `number` beyond 2^53 may have been rounded, and a lone surrogate has no UTF-8 form.
    const isValid =
      typeof value === "number"
        ? Math.abs(value) < 2 ** 53
        : /string|bigint|boolean/.test(typeof value) && !/\p{Cs}/u.test(value as string);
    const text = isValid ? encodeURIComponent(value as string) : "";
    if (!isValid || invalidText?.test(text)) throw new InvalidValueError(`/${name}`, `/${name} is missing or invalid.`);
    return text;
  }
  const path = template.replace(/{(.*?)}/g, (_match, name: string) => encode(name, INVALID_SEGMENT));
  for (const [name, value] of Object.entries(values)) {
    if (value === undefined || template.includes(`{${name}}`)) continue;
    if (!rest.query?.includes(name)) throw new InvalidValueError(`/${name}`, `/${name} is unknown.`);
    if (value !== null) query.push([name, encode(name)]);
  }
  return { method, path, query, headers: [] };
}

/** Reads a result that is JSON and never null, or that is `void`. An error has the raw body as `data`. */
export async function readPlainResult(
  { id, info, scope }: Exchange,
  response: Response,
  parseJson = parseLosslessJson,
): Promise<unknown> {
  const text = await scope.raceNetwork(() => response.text());
  const parse = (): unknown => {
    const result = parseJson(text, info.integers);
    if (result === null) throw new InvalidValueError("", "The body is null.");
    return result;
  };
  return info.void ? null : translateValueErrors(id, "invalid-output", parse, response, text);
}

/** Converts an unsuccessful response to an error: `declared-error` only if its body is JSON, or none is declared. */
export async function readPlainError(
  { id, info, scope }: Exchange,
  response: Response,
  parseJson = parseLosslessJson,
): Promise<Error> {
  const text = await scope.raceNetwork(() => response.text());
  const key = findStatusKey(response.status, info.errors ?? []);
  try {
    return createHttpError(id, response, parseJson(text, info.integers), key);
  } catch {
    return createHttpError(id, response, text || undefined, info.rest.errorReads?.[key as string] && key);
  }
}
