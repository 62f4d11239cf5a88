import { isRecord } from "../client/conversion-schema.js";
import { createValueError, InvalidValueError } from "../client/errors.js";
import type { ParameterInfo, RestInfo } from "../client/rest-table.js";
import { getOwnProperty, type JsonObject, type JsonPath } from "../validation/json.js";
import type { EncodedBody } from "./body.js";
import type { RestFeatures } from "./features.js";
import { toScalarText } from "./serialize.js";
import { type Pair, percentEncode } from "./styles.js";

/** Also matches `a%2F..` and `..;a`: a server may decode the path, or drop `;a`, before it resolves dot segments. */
const DOT_SEGMENT = /(^|\/|%2F|%5C)(\.|%2E){1,2}($|[/?;]|%2F|%5C)/i;

/** An input mapped to the parts of an HTTP request. Everything except the headers is already escaped. */
export interface PreparedRequest {
  readonly method: string;
  /** Is empty or starts with `/` or `?`. Includes the route's own query, if it has one. */
  path: string;
  readonly query: Pair[];
  readonly headers: Pair[];
  cookies?: Pair[];
  body?: EncodedBody;
}

/** Reads the properties of an input, and tracks those that nothing has read. */
export interface InputReader {
  readonly unread: ReadonlySet<string>;
  read(name: string): unknown;
}

export type ResolvedParameter = Exclude<ParameterInfo, string> & { readonly wireName: string };

/** Maps `input` to the path, query, headers, cookies and body that `rest` describes. */
export function prepareRequest(input: unknown, rest: RestInfo, features: RestFeatures): PreparedRequest {
  if (!isRecord(input)) throw new InvalidValueError("", "The input must be an object.");
  const [method, route] = rest.route.split(/ (.*)/s) as [string, string];
  const unread = new Set(Object.keys(input));
  function read(name: string): unknown {
    unread.delete(name);
    return getOwnProperty(input as JsonObject, name);
  }
  const request = { method, path: expandPath(route, rest, read, features), query: [], headers: [] };
  for (const encode of features.encoders ?? []) encode(request, { unread, read }, rest, features);
  for (const name of unread) {
    if (read(name) !== undefined) throw createValueError([name], "is not a parameter of this operation");
  }
  return request;
}

export function resolveParameter(parameter: ParameterInfo): ResolvedParameter {
  return typeof parameter === "string"
    ? { name: parameter, wireName: parameter }
    : { wireName: parameter.name, ...parameter };
}

export function isReadMethod(method: string): boolean {
  return method === "GET" || method === "HEAD";
}

const serializePathScalar = (value: unknown, path: JsonPath): string => percentEncode(toScalarText(value, path));

function expandPath(route: string, rest: RestInfo, read: InputReader["read"], features: RestFeatures): string {
  const serialize: RestFeatures["serializePathValue"] = features.serializePathValue ?? serializePathScalar;
  // A fragment only distinguishes operations that share a path, and is never sent.
  const template = route.replace(/#(?![^{]*\}).*/s, "").replace(/^[^/?]/, "/$&");
  return template.replace(/(?:\{[^{}]*\}|[^/])+/g, (segment, offset: number) => {
    let firstPath: JsonPath | undefined;
    const text = segment.replace(/\{([^{}]*)\}/g, (_match, wireName: string) => {
      const parameter = rest.path?.map(resolveParameter).find((candidate) => candidate.wireName === wireName);
      const name = parameter?.name ?? wireName;
      const value = read(name) ?? null;
      const expansion = value !== null && serialize(value, [name], wireName, parameter ?? {});
      if (!expansion) throw createValueError([name], value === null ? "is required" : "must not be empty");
      firstPath ??= [name];
      return expansion;
    });
    if (firstPath && template.lastIndexOf("?", offset) < 0 && DOT_SEGMENT.test(text))
      throw createValueError(firstPath, "must not make a path segment `.` or `..`");
    return text;
  });
}
