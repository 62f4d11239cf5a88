import { isRecord } from "../client/conversion-schema.js";
import { createValueError, InvalidValueError } from "../client/errors.js";
import type { ParameterInfo, PathEncoding } from "../client/rest-table.js";
import { getOwnProperty, type JsonPath } from "../validation/json.js";
import type { InputEncoder, RequestDecorator } from "./features.js";
import { addCookie } from "./headers.js";
import { matchesSegmentPattern } from "./path-segments.js";
import { isReadMethod, resolveParameter } from "./request.js";
import { toParameterText } from "./serialize.js";
import {
  encodeAllowingReserved,
  isNullish,
  leaveUnescaped,
  type Pair,
  percentEncode,
  replaceEmptyValues,
  serializeToPairs,
  serializeToString,
} from "./styles.js";

/** Adds query, cookie and header parameters of any type, in their OpenAPI styles. */
export const addParameters: InputEncoder = (request, { read, unread }, rest) => {
  const isRead = isReadMethod(request.method);
  const serializeParameters = (parameters: readonly ParameterInfo[] = []): Pair[] =>
    parameters.map(resolveParameter).flatMap((parameter) => {
      const value = read(parameter.name);
      const pairs =
        parameter.style === "cookie"
          ? serializeCookie(parameter.wireName, value, parameter, [parameter.name])
          : serializeToPairs(parameter.wireName, value, parameter, percentEncode, [parameter.name]);
      // A write without one of its filters would apply to more than the caller selected.
      if (!isRead || (parameter.required && pairs.length === 0))
        replaceEmptyValues(value, parameter, [parameter.name], rejectEmptyValue);
      return pairs;
    });

  request.query.push(...serializeParameters(rest.query));
  request.cookies = serializeParameters(rest.cookie);
  for (const parameter of (rest.header ?? []).map(resolveParameter)) {
    const { name, wireName } = parameter;
    const value = read(name);
    if (value === null && !isRead) rejectEmptyValue(value, [name]);
    if (!isNullish(value))
      request.headers.push([wireName, serializeToString(wireName, value, parameter, leaveUnescaped, [name])]);
  }
  if (rest.others === "query")
    request.query.push(...serializeParameters([...unread].filter((name) => name !== rest.body?.parameter)));
};

export function serializePathValue(value: unknown, path: JsonPath, wireName: string, encoding: PathEncoding): string {
  const { segments: pattern, allowReserved } = encoding;
  if (pattern === undefined) return serializeToString(wireName, value, encoding, percentEncode, path);
  const segments = [value].flat().flatMap((item) => toParameterText(item, path).split("/"));
  if (!matchesSegmentPattern(pattern, segments)) throw createValueError(path, `must match ${pattern}`);
  const text = segments.map(allowReserved ? encodeAllowingReserved : percentEncode).join("/");
  // Many servers merge slashes, so a value of only slashes would address the parent. The caller rejects it as empty.
  return /[^/]/.test(text) ? text.replace(/\?/g, "%3F") : "";
}

/** Serializes a parameter of the style `cookie`, which is `form` without percent-encoding. */
function serializeCookie(name: string, value: unknown, encoding: PathEncoding, path: JsonPath): Pair[] {
  const pairs = serializeToPairs(name, value, { ...encoding, style: "form" }, leaveUnescaped, path);
  if (pairs.some(([key, text]) => /[;=%]/.test(key) || text.includes(";")))
    throw createValueError(path, 'must not have ";" in a cookie, nor "=" or "%" in its name');
  return pairs;
}

/** Appends the cookie parameters to any cookies in the client's `headers`. */
export const addCookies: RequestDecorator = ({ headers }, _exchange, { cookies = [] }) => {
  for (const [name, value] of cookies) addCookie(headers, name, value);
};

/** Adds the body, which is one property of the input or all those that are not parameters. Needs `encodeBody`. */
export const addBody: InputEncoder = (request, { read, unread }, { body, others }, { encodeBody }) => {
  const { type = "application/json", parameter, wireNames } = body ?? {};
  let content: unknown = body && (parameter === undefined ? {} : read(parameter));
  if (others === "body") {
    const entries = [...unread].map((name) => [getOwnProperty(wireNames, name) ?? name, read(name)]);
    content = Object.fromEntries(entries.filter(([, value]) => value !== undefined));
  }
  if (content === undefined || encodeBody === undefined) return;
  if (isReadMethod(request.method)) {
    if (isRecord(content) && Object.keys(content).length === 0) return;
    throw new InvalidValueError("", `\`fetch\` cannot send a body with ${request.method}.`);
  }
  request.body = encodeBody(content, type, parameter === undefined ? [] : [parameter], body ?? {});
};

function rejectEmptyValue(value: unknown, path: JsonPath): never {
  const description = value === null ? "null" : Array.isArray(value) ? "an empty list" : "an empty object";
  throw createValueError(path, `must not be ${description}, since the request would be sent without it`);
}
