import type { Effect } from "../../../runtime/protocol/terms.js";
import type { ParameterStyle } from "../../rest-model.js";
import { isJsonObject } from "../../schema/json.js";
import type { Schema } from "../../schema/schema.js";

// The defaults of the `rest` option. The OpenAPI importer omits every setting that equals its default.

const JSON_MEDIA_TYPE = "application/json";

/** The methods that IANA registers as safe. */
const SAFE_METHOD = /^(?:GET|HEAD|OPTIONS|TRACE|QUERY|PROPFIND|REPORT|SEARCH)$/;

const REASON_PHRASES: Readonly<Record<string, string>> = {
  ...{ 200: "OK", 201: "Created", 202: "Accepted", 204: "No Content", 301: "Moved Permanently", 302: "Found" },
  ...{ 304: "Not Modified", 400: "Bad Request", 401: "Unauthorized", 403: "Forbidden", 404: "Not Found" },
  ...{ 409: "Conflict", 410: "Gone", 422: "Unprocessable Content", 429: "Too Many Requests" },
  ...{ 500: "Internal Server Error", 503: "Service Unavailable" },
};

export function getDefaultResponseDescription(status: string): string {
  return REASON_PHRASES[status] ?? (/^[12]/.test(status) ? "Success" : "Error");
}

export function inferEffectFromMethod(method: string): Effect {
  return method === "DELETE" ? "destructive" : SAFE_METHOD.test(method) ? "read" : "write";
}

/** Whether the parameters of `method` go in the query string by default, instead of the body. */
export function defaultsToQuery(method: string): boolean {
  return method === "GET" || method === "HEAD" || method === "DELETE";
}

export function getDefaultExplode(style: ParameterStyle): boolean {
  return style === "form" || style === "cookie" || style === "deepObject";
}

export function isFormMediaType(mediaType: string): boolean {
  return /^(application\/x-www-form-urlencoded|multipart\/)/i.test(mediaType);
}

/** Matches each Express-style `/:name` segment of a path, and captures the name. */
export const COLON_SEGMENT = /\/:([\w-]+)(?![\w-])/g;

/** Whether `path` has the segment `/:wireName`. */
export function hasColonSegment(path: string, wireName: string): boolean {
  return path.includes("/:") && Array.from(path.matchAll(COLON_SEGMENT), ([, name]) => name).includes(wireName);
}

/** Whether the schema allows an array or an object, without following references. */
export function hasNestedValues(schema: unknown): boolean {
  if (!isJsonObject(schema)) return false;
  if ([schema.type].flat().some((type) => type === "array" || type === "object")) return true;
  return [schema.anyOf, schema.oneOf, schema.allOf].some(
    (branches) => Array.isArray(branches) && branches.some(hasNestedValues),
  );
}

function isBinary(schema: Schema | undefined): boolean {
  return typeof schema === "object" && schema.format === "binary";
}

export function getDefaultMediaType(schema: Schema | undefined): string {
  return isBinary(schema) ? "application/octet-stream" : JSON_MEDIA_TYPE;
}

/** Returns `multipart/form-data` if one of the body's `properties` is a file, and otherwise JSON. */
export function getDefaultBodyMediaType(properties: readonly Schema[]): string {
  const hasFile = properties.some(
    (property) => isBinary(property) || (typeof property === "object" && isBinary(property.items)),
  );
  return hasFile ? "multipart/form-data" : JSON_MEDIA_TYPE;
}

/** Returns the security scheme that a key of a requirement names. OpenAPI 3.2 allows a reference in place of a name. */
export function getSchemeName(key: string): string {
  return key.replace(/^#\/components\/securitySchemes\//, "");
}
