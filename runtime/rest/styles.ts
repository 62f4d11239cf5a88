import { isRecord } from "../client/conversion-schema.js";
import { assertNestingLimit, createValueError } from "../client/errors.js";
import type { Encoding } from "../client/rest-table.js";
import { type Json, type JsonPath, mapChildren } from "../validation/json.js";
import { isJsonMediaType, stringifyWithBigInts, toParameterText } from "./serialize.js";

export type Escape = (text: string) => string;
export type Pair = readonly [name: string, value: string];

export const leaveUnescaped: Escape = (text) => text;

/** Percent-encodes everything except the unreserved characters of RFC 3986. */
export const percentEncode: Escape = (text) => {
  if (/\p{Surrogate}/u.test(text)) throw createValueError([], "has a lone surrogate");
  return encodeURIComponent(text).replace(/[!'()*]/g, (char) => `%${char.charCodeAt(0).toString(16).toUpperCase()}`);
};

/** For `allowReserved`. `#`, `&` and `+` stay encoded, since they would end or change the value. */
export const encodeAllowingReserved: Escape = (text) =>
  text.replace(/%(?![\da-f]{2})|[^%:/?@!$'()*,;=[\]]+/gi, (run) => percentEncode(run));

/** Serializes a path or header parameter in the OpenAPI style `simple`, `label` or `matrix`. */
export function serializeToString(
  name: string,
  value: unknown,
  encoding: Encoding,
  escapeText: Escape,
  path: JsonPath,
): string {
  const { style, explode = false } = encoding;
  const parts = splitValue(value, encoding, path).map(
    ([key, text]) => [key && escapeText(key), escapeText(text)] as const,
  );
  if (style === "matrix") {
    const formatAssignment = (key: string, text: string): string => (text === "" ? `;${key}` : `;${key}=${text}`);
    if (!explode) return formatAssignment(escapeText(name), joinParts(parts, ","));
    return parts.map(([key, text]) => formatAssignment(key ?? escapeText(name), text)).join("");
  }
  if (escapeText === leaveUnescaped) assertNoDelimiter(value, encoding, parts, ",", path);
  const items = explode
    ? parts.map(([key, text]) => (key === undefined ? text : `${key}=${text}`))
    : [joinParts(parts, ",")];
  return style === "label" ? `.${items.join(".")}` : items.join(",");
}

/** Serializes a query, cookie or form parameter to name-value pairs, in its OpenAPI style. */
export function serializeToPairs(
  name: string,
  value: unknown,
  encoding: Encoding,
  escapeText: Escape,
  path: JsonPath,
): Pair[] {
  const { style = "form", explode = style === "form", allowReserved, contentType } = encoding;
  const escapeValue = allowReserved && escapeText === percentEncode ? encodeAllowingReserved : escapeText;
  if (style === "deepObject" && contentType === undefined) {
    return serializeDeepObject(name, value, path, true).map(([key, text]) => [escapeText(key), escapeValue(text)]);
  }
  const parts = splitValue(value, encoding, path, explode).map(
    ([key, text]) => [key && escapeText(key), escapeValue(text)] as const,
  );
  if (explode) return parts.map(([key, text]) => [key ?? escapeText(name), text]);
  const separator = style === "spaceDelimited" ? escapeText(" ") : style === "pipeDelimited" ? escapeText("|") : ",";
  assertNoDelimiter(value, encoding, parts, separator, path);
  return parts.length === 0 ? [] : [[escapeText(name), joinParts(parts, separator)]];
}

/**
 * Replaces each `null`, empty array and empty object that the style of `encoding` would drop from `value`.
 * @param replace - Returns the replacement of the empty value at a path, or throws.
 */
export function replaceEmptyValues(
  value: unknown,
  encoding: Encoding,
  path: JsonPath,
  replace: (emptyValue: unknown, path: JsonPath) => string,
): unknown {
  const { style = "form", explode = style === "form" } = encoding;
  function visit(current: unknown, currentPath: JsonPath): unknown {
    if (!Array.isArray(current) && !isRecord(current)) return current === null ? replace(null, currentPath) : current;
    // Only `deepObject` nests, and a list in an exploded object. Any other nested array or object is sent as JSON.
    const isExplodedList =
      explode && isRecord(value) && Array.isArray(current) && currentPath.length === path.length + 1;
    if (current !== value && style !== "deepObject" && !isExplodedList) return current;
    assertNestingLimit(currentPath);
    if (Object.values(current).every((child) => child === undefined)) return replace(current, currentPath);
    return mapChildren(current, (child, key) => visit(child, [...currentPath, key]) as Json);
  }
  return encoding.contentType === undefined ? visit(value, path) : value;
}

export function formatQuery(pairs: readonly Pair[]): string {
  return pairs.map(([name, value]) => `${name}=${value}`).join("&");
}

export function isNullish(value: unknown): value is null | undefined {
  return value === undefined || value === null;
}

type Part = readonly [key: string | undefined, text: string];

/**
 * Splits `value` into an object's entries, an array's items, or a single text.
 * @param repeatsKeys - Whether a list in an object gives one entry per item, as in `page=1&sort=a&sort=b`.
 */
function splitValue(value: unknown, { contentType }: Encoding, path: JsonPath, repeatsKeys = false): Part[] {
  if (contentType !== undefined && value !== undefined) {
    return [
      [undefined, isJsonMediaType(contentType) ? stringifyWithBigInts(value, path) : toParameterText(value, path)],
    ];
  }
  if (!Array.isArray(value) && !isRecord(value))
    return isNullish(value) ? [] : [[undefined, toParameterText(value, path)]];
  const isList = Array.isArray(value);
  return Object.entries(value).flatMap(([key, child]): Part[] => {
    if (isNullish(child)) return [];
    if (isList || !repeatsKeys || !Array.isArray(child))
      return [[isList ? undefined : key, toParameterText(child, [...path, key])]];
    return splitValue(child, {}, [...path, key]).map(([, text]) => [key, text]);
  });
}

/** Throws if an item contains the delimiter even after escaping, since the server would read it as two items. */
function assertNoDelimiter(
  value: unknown,
  encoding: Encoding,
  parts: readonly Part[],
  delimiter: string,
  path: JsonPath,
): void {
  const isDelimited = encoding.contentType === undefined && (Array.isArray(value) || isRecord(value));
  if (isDelimited && parts.some(([key, text]) => key?.includes(delimiter) || text.includes(delimiter)))
    throw createValueError(
      path,
      `must not have an item with "${decodeURIComponent(delimiter)}", which separates its items`,
    );
}

function joinParts(parts: readonly Part[], separator: string): string {
  return parts.flatMap(([key, text]) => (key === undefined ? text : [key, text])).join(separator);
}

/** OpenAPI defines one level. Deeper ones follow Stripe, Rails and PHP: `a[b][0]=1` and `expand[]=x`. A list may be declared with its brackets, as `expand[]`. */
function serializeDeepObject(name: string, value: unknown, path: JsonPath, isTopLevel: boolean): Pair[] {
  if (isNullish(value)) return [];
  if (!Array.isArray(value) && !isRecord(value)) return [[name, toParameterText(value, path)]];
  assertNestingLimit(path);
  const isScalarList =
    isTopLevel && Array.isArray(value) && !value.some((item) => Array.isArray(item) || isRecord(item));
  const prefix = Array.isArray(value) ? name.replace(/\[\]$/, "") : name;
  return Object.entries(value).flatMap(([key, child]) => {
    if (/[[\]]/.test(key))
      throw createValueError([...path, key], "has a bracket in its name, which would be read as nesting");
    return serializeDeepObject(`${prefix}[${isScalarList ? "" : key}]`, child, [...path, key], false);
  });
}
