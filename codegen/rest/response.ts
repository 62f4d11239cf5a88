import { isSequentialMediaType } from "../../compiler/media-types.js";
import { type Capability, getStreamItem, type Model, type Signature } from "../../compiler/model.js";
import type { RestResponse } from "../../compiler/rest-model.js";
import { getOwnProperty } from "../../compiler/schema/json.js";
import type { Schema } from "../../compiler/schema/schema.js";
import type { ResponseFormat } from "../../runtime/client/rest-table.js";
import { getStreamFormat, type StreamFormat } from "../../runtime/protocol/streams.js";
import {
  BINARY_SCHEMA,
  getBodyKind,
  isByteArray,
  isJsonMediaType,
  isJsonRange,
  isTextMediaType,
  JSON_MEDIA_TYPE,
  selectMediaType,
} from "./media-types.js";
import { findStreamFlag, getStreamInfo, type StreamFlag, type StreamInfo } from "./streams.js";

/** The responses of a call, as a client decodes them. An undefined schema means no value. */
export interface ResponseInfo {
  readonly result: Schema | undefined;
  /** The data of each server-sent event, or each item of a stream. */
  readonly event: Schema | undefined;
  readonly errors: readonly (readonly [status: string, payload: Schema | undefined])[];
  /** This and the following properties are empty unless the capability is a REST operation. */
  readonly successFormats: ReadonlyMap<string, ResponseFormat>;
  readonly errorFormats: ReadonlyMap<string, ResponseFormat>;
  readonly accept: readonly string[];
  /** How to read the result if it is a stream. Undefined for a `Stream<T>`, whose items are always plain JSON. */
  readonly stream: StreamInfo | undefined;
  /** The stream that the operation offers in place of its normal result, with the flag that asks for it. */
  readonly alternateStream: (StreamInfo & { readonly flag: StreamFlag | undefined }) | undefined;
}

interface BodyInfo {
  readonly format: ResponseFormat;
  readonly schema: Schema | undefined;
  readonly mediaType: string | undefined;
  readonly stream?: StreamInfo;
}

const STRING: Schema = { type: "string" };
const NO_FORMATS: ReadonlyMap<string, ResponseFormat> = new Map();

/** Returns how a client gets the items of a `Stream<T>` output, and undefined for any other output. */
export function getClientStreamFormat({ isStream, rest }: Signature & Partial<Capability>): StreamFormat | undefined {
  return isStream && (getStreamFormat(rest?.responses[0]?.mediaTypes[0] ?? "") ?? "events");
}

export function getResponseInfo(signature: Signature & Partial<Capability>, model: Model): ResponseInfo {
  const { output, errors, rest } = signature;
  const streamFormat = getClientStreamFormat(signature);
  if (rest === undefined) {
    const payloads = Array.from(errors ?? [], ([status, { schema }]) => [status, schema] as const);
    return {
      result: streamFormat ? undefined : output,
      event: getStreamItem(signature),
      errors: payloads,
      successFormats: NO_FORMATS,
      errorFormats: NO_FORMATS,
      accept: [],
      stream: undefined,
      alternateStream: undefined,
    };
  }
  const successes = rest.responses.filter(({ isError }) => !isError);
  // The client follows redirects and never sees a 1xx, so those responses are never results.
  const finalResponses = successes.filter(({ status }) => !/^[13]/.test(status));
  const bodiesByStatus = new Map(
    finalResponses.map((response) => [
      response.status,
      streamFormat ? getItemInfo(response, streamFormat) : getSuccessInfo(response, model),
    ]),
  );
  if (bodiesByStatus.size === 0) bodiesByStatus.set("default", { format: "any", schema: true, mediaType: undefined });
  const failures = rest.responses
    .filter(({ isError }) => isError)
    .map((response) => [response.status, getBodyInfo(response, model)] as const);

  const bodies = [...bodiesByStatus.values()];
  const bufferedBodies = bodies.filter(({ format }) => !isStream(format));
  const isAsDeclared =
    bufferedBodies.length === successes.length &&
    finalResponses.every((response) => bodiesByStatus.get(response.status)?.schema === response.schema);
  const alternate = bufferedBodies.length === bodies.length ? findAlternateStream(finalResponses, model) : undefined;
  return {
    result: isAsDeclared && finalResponses.length > 0 ? output : toUnionSchema(bufferedBodies),
    event: bodies.find(({ format }) => isStream(format))?.schema,
    errors: failures.map(([status, { format, schema }]) => [status, isStream(format) ? STRING : schema]),
    successFormats: new Map(Array.from(bodiesByStatus, ([status, { format }]) => [status, format])),
    errorFormats: new Map(failures.map(([status, { format }]) => [status, toErrorFormat(format)])),
    accept: [...new Set(bodies.flatMap(({ mediaType }) => mediaType ?? []))],
    stream: bodies.find(({ stream }) => stream)?.stream,
    alternateStream: alternate && { ...alternate, flag: findStreamFlag(signature.input, rest, model) },
  };
}

/** Prefers server-sent events to other streams. */
function findAlternateStream(responses: readonly RestResponse[], model: Model): StreamInfo | undefined {
  const streams = responses.flatMap(({ schema = true, mediaTypes, alternateSchemas }) =>
    mediaTypes.flatMap((type) => getStreamInfo(getOwnProperty(alternateSchemas, type) ?? schema, type, model) ?? []),
  );
  return streams.find(({ format }) => format !== "jsonLines") ?? streams[0];
}

function getSuccessInfo(response: RestResponse, model: Model): BodyInfo {
  const { schema, mediaTypes } = response;
  const body = getBodyInfo(response, model);
  const stream = schema === undefined ? undefined : getStreamInfo(schema, body.mediaType ?? "", model);
  if (stream !== undefined) return { ...stream, stream };
  const mayBeFile = body.format === "text" && mediaTypes.slice(1).some(isFileMediaType);
  return mayBeFile
    ? { ...body, format: "textOrBinary", schema: { anyOf: [body.schema ?? STRING, BINARY_SCHEMA] } }
    : body;
}

function isFileMediaType(type: string): boolean {
  return !isTextMediaType(type) && !isJsonMediaType(type) && !isSequentialMediaType(type) && !/^\*\//.test(type);
}

function isStream(format: ResponseFormat): boolean {
  return format === "events" || format === "jsonEvents" || format === "jsonLines";
}

/** An error's body is always read, even if none is declared. */
function toErrorFormat(format: ResponseFormat): ResponseFormat {
  return format === "nothing" ? "any" : isStream(format) ? "text" : format;
}

/** Every item of a `Stream<T>` is JSON, even a string. */
function getItemInfo({ schema, mediaTypes: [mediaType] }: RestResponse, format: StreamFormat): BodyInfo {
  return { format: format === "lines" ? "jsonLines" : "jsonEvents", schema, mediaType };
}

/** Returns how a body is read as one value. */
export function getBodyInfo({ schema, mediaTypes }: RestResponse, model: Model): BodyInfo {
  if (schema === undefined) return { format: "nothing", schema, mediaType: undefined };
  const kind = getBodyKind(schema, model);
  const mediaType = selectMediaType(mediaTypes, kind);
  const isStructured = kind === "structured";
  if (getStreamFormat(mediaType ?? "") === "events") {
    return isStructured ? { format: "jsonEvents", schema, mediaType } : { format: "events", schema: STRING, mediaType };
  }
  if (kind === "binary") return { format: "binary", schema, mediaType };
  if (mediaType === undefined || (isJsonRange(mediaType) && !isJsonMediaType(mediaType))) {
    if (isByteArray(schema, model)) return { format: "binary", schema: BINARY_SCHEMA, mediaType };
    if (isStructured) return { format: "json", schema, mediaType: `${JSON_MEDIA_TYPE}, ${mediaType ?? "*/*"};q=0.1` };
    if (kind === "unknown") return { format: "any", schema, mediaType };
    if (mediaType === undefined || mediaType.startsWith("*")) return { format: "text", schema, mediaType };
  }
  if (isJsonMediaType(mediaType) || (isStructured && mediaTypes.some(isJsonMediaType))) {
    return { format: kind === "unknown" ? "any" : "json", schema, mediaType };
  }
  if (isTextMediaType(mediaType) || isSequentialMediaType(mediaType))
    return { format: "text", schema: kind === "string" ? schema : STRING, mediaType };
  return { format: "binary", schema: BINARY_SCHEMA, mediaType };
}

function toUnionSchema(bodiesByStatus: readonly BodyInfo[]): Schema | undefined {
  const schemas = [...new Set(bodiesByStatus.map(({ schema }) => schema))];
  return schemas.length < 2 ? schemas[0] : { anyOf: schemas.map((schema) => schema ?? { type: "null" }) };
}
