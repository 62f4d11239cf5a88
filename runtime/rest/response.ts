import type { ConversionSchema } from "../client/conversion-schema.js";
import { InvalidValueError, translateValueErrors } from "../client/errors.js";
import type { ResponseFormat } from "../client/rest-table.js";
import type { OperationInfo } from "../client/transport.js";
import { findStatusKey } from "../protocol/declared-errors.js";
import type { Exchange } from "./features.js";
import { createHttpError } from "./http-error.js";
import { parseJsonWithBigInts } from "./parse-json.js";
import { discardBody } from "./redirects.js";
import { isJsonMediaType } from "./serialize.js";

/** Returns the body format for the response's status. An undeclared status uses the first declared format. */
function getResponseFormat({ status }: Response, { rest }: OperationInfo): ResponseFormat {
  const formats = rest?.reads ?? "json";
  if (typeof formats === "string") return formats;
  const keys = Object.keys(formats);
  return formats[findStatusKey(status, keys) ?? (keys[0] as string)] as ResponseFormat;
}

/** Reads a result of any format. An error has the raw body as `data`, so that the caller can read the outcome of its call. */
export async function readRestResult(exchange: Exchange, response: Response): Promise<unknown> {
  const { id, call, info, features } = exchange;
  const format = call.reading === "events" ? call.reading : getResponseFormat(response, info);
  const stream = features.readStream?.(exchange, response, format);
  if (stream !== undefined) return stream;
  if (format === "nothing") {
    discardBody(response);
    return null;
  }
  const body = await readResponseBody(exchange, response, format);
  function decode(): unknown {
    // The text or the file of a 204 is null where the type allows it, and otherwise empty.
    if (info.nullable && /20[45]/.test(`${response.status}`)) return null;
    const result = decodeBody(response, body, format, info.guides?.["result"]) ?? null;
    if (result !== null || info.nullable || format === "any") return result;
    throw new InvalidValueError("", "The body is empty or null.");
  }
  return translateValueErrors(id, "invalid-output", decode, response, body);
}

/** Converts an unsuccessful response to an error: `declared-error` only if the body has the declared format. */
export async function readRestError(exchange: Exchange, response: Response): Promise<Error> {
  const { id, info } = exchange;
  const { status } = response;
  const key = findStatusKey(status, info.errors ?? []);
  const format = key ? (info.rest.errorReads?.[key] ?? "json") : "any";
  const body = await readResponseBody(exchange, response, format === "binary" ? format : "text");
  const tryDecode = (attempted: ResponseFormat, schema?: ConversionSchema): unknown => {
    try {
      return decodeBody(response, body, attempted, schema);
    } catch {
      return undefined;
    }
  };
  const payload = key && tryDecode(format, info.guides?.[key]);
  if (payload !== undefined) return createHttpError(id, response, payload, key);
  return createHttpError(id, response, tryDecode("any") ?? (body || undefined), format === "any" ? key : undefined);
}

function readResponseBody(
  { scope, features }: Exchange,
  response: Response,
  format: ResponseFormat,
): Promise<string | Blob> {
  return scope.raceNetwork(() => features.readBody?.(response, format) ?? response.text());
}

function decodeBody(
  { headers }: Response,
  body: string | Blob,
  format: ResponseFormat,
  schema: ConversionSchema | undefined,
): unknown {
  if (typeof body !== "string") {
    if (format === "text" || format === "json") throw new InvalidValueError("", "The body is not text.");
    return body;
  }
  if (format.startsWith("text")) return body;
  if (!/\S/.test(body)) return undefined;
  return format === "json" || isJsonMediaType(headers.get("content-type") ?? "")
    ? parseJsonWithBigInts(body, schema)
    : body;
}
