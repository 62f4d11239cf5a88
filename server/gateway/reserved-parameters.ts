import { InvalidValueError } from "../../runtime/client/errors.js";
import type { RestApi, RestInfo } from "../../runtime/client/rest-table.js";
import type { PreparedRequest } from "../../runtime/rest/request.js";
import { isObject } from "../../runtime/validation/json.js";

/** Headers that control authentication, routing, the HTTP method or message framing. */
const RESERVED_HEADER =
  /^((proxy-)?authorization|cookie|dpop|host|forwarded|x-forwarded-.*|x-(original|rewrite)-url|x-(http-)?method(-override)?|connection|upgrade|content-length|transfer-encoding)$/;
const RESERVED_QUERY = ["access_token", "_method"];

/**
 * Throws an `InvalidValueError` if `input`, or the request that was prepared from it, sets a header, query key or cookie
 * that carries the operator's credentials or overrides the method.
 */
export function assertNoReservedParameters(
  input: unknown,
  { headers, query, cookies = [] }: PreparedRequest,
  rest: RestInfo,
  api: RestApi,
  operatorHeaders: Headers,
  baseUrl: URL,
): void {
  const reserved = { header: [] as string[], query: [...RESERVED_QUERY], cookie: [] as string[] };
  operatorHeaders.forEach((_value, name) => void reserved.header.push(name));
  baseUrl.searchParams.forEach((_value, name) => void reserved.query.push(name));
  for (const cookie of operatorHeaders.get("cookie")?.split(";") ?? []) reserved.cookie.push(cookie.replace(/=.*/, ""));
  for (const scheme of Object.values(api.schemes ?? {})) if ("in" in scheme) reserved[scheme.in].push(scheme.name);

  // Some frameworks also read a method override from the body.
  const body = rest.body?.parameter === undefined ? input : Object(input)[rest.body.parameter];
  const bodyProperties =
    typeof body === "string" && rest.body?.as === "form" ? Object.fromEntries(new URLSearchParams(body)) : body;
  if (
    rest.body !== undefined &&
    isObject(bodyProperties) &&
    Object.keys(bodyProperties).some((name) => normalizeName(name) === "-method")
  ) {
    throw new InvalidValueError("", 'The property "_method" could change the method of the request. Leave it out.');
  }

  for (const [location, pairs] of [
    ["header", headers],
    ["query", query],
    ["cookie", cookies],
  ] as const) {
    const reservedNames = new Set(reserved[location].map(normalizeName));
    for (const [encodedName] of pairs) {
      const name = location === "header" ? encodedName : decodeURIComponent(encodedName);
      if (
        !reservedNames.has(normalizeName(name)) &&
        !(location === "header" && RESERVED_HEADER.test(normalizeName(name)))
      )
        continue;
      const kind = location === "query" ? "query key" : location;
      throw new InvalidValueError(
        "",
        `The ${kind} ${JSON.stringify(name)} is reserved by the gateway. Remove it from the input.`,
      );
    }
  }
}

/** Normalizes as lenient servers do, which treat `Api.Key`, `api_key` and `api_key[]` as the same name. */
function normalizeName(name: string): string {
  return name.trim().toLowerCase().replace(/\[.*/s, "").replace(/[_. ]/g, "-");
}
