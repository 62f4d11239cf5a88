import { isFormMediaType } from "../../compiler/check/rest/defaults.js";
import { ANY_SEGMENTS } from "../../compiler/check/rest/path-template.js";
import { FORM_MEDIA_TYPE, isSequentialMediaType } from "../../compiler/media-types.js";
import type { Capability, Model, Signature, Webhook } from "../../compiler/model.js";
import type { Rest, RestParameter } from "../../compiler/rest-model.js";
import { getOwnProperty, type JsonObject } from "../../compiler/schema/json.js";
import type { Schema, SchemaObject } from "../../compiler/schema/schema.js";
import { isJsonItemsMediaType } from "../../runtime/protocol/streams.js";
import {
  BINARY_SCHEMA,
  type BodyKind,
  getBodyKind,
  hasFileField,
  isJsonMediaType,
  isJsonRange,
  isTextMediaType,
  JSON_MEDIA_TYPE,
  selectMediaType,
} from "./media-types.js";
import { listParts } from "./schema-parts.js";
import { getStreamInfo, type StreamFlag } from "./streams.js";

interface RequestBodyFormat {
  readonly as: "json" | "form" | "multipart" | "raw";
  /** For a raw body, it may be a range or a comma-separated list, from which the type of the file selects. */
  readonly type: string;
  readonly kind: BodyKind;
  /** The multipart media type that is sent in place of `type` if the body has a file. */
  readonly withFiles?: string | undefined;
}

const MULTIPART_MEDIA_TYPE = "multipart/form-data";

/** Returns how the request body is encoded, or undefined if there is none. */
export function getRequestBodyFormat(input: SchemaObject, rest: Rest, model: Model): RequestBodyFormat | undefined {
  const { method, body } = rest;
  if (body === undefined) return undefined;
  const { parameter, mediaTypes, alternateSchemas } = body;
  const schema = parameter === undefined ? input : getOwnProperty(input.properties, parameter);
  const kind = parameter === undefined ? "structured" : getBodyKind(schema, model);
  if (kind === "binary") return { as: "raw", type: selectFileTypes(mediaTypes), kind };
  const declared = selectMediaType(mediaTypes, kind) ?? JSON_MEDIA_TYPE;
  // A request cannot have a range as its `Content-Type`.
  if (/^multipart\//i.test(declared))
    return { as: "multipart", type: declared.includes("*") ? MULTIPART_MEDIA_TYPE : declared, kind };
  const isRange = isJsonRange(declared) && (kind === "structured" || isJsonMediaType(declared));
  // ASP.NET lists JSON Patch first for every body. Only a PATCH or an array can be one.
  const isFalseJsonPatch =
    declared === "application/json-patch+json" &&
    method !== "PATCH" &&
    mediaTypes.includes(JSON_MEDIA_TYPE) &&
    !listParts([schema], model).some(({ items }) => items !== undefined);
  const type = isRange || isFalseJsonPatch ? JSON_MEDIA_TYPE : declared;
  const as = /urlencoded/i.test(type) ? "form" : isJsonMediaType(type) && !isSequentialMediaType(type) ? "json" : "raw";
  const offered =
    as === "raw" ? undefined : mediaTypes.find((each) => /^(multipart\/(form-data|\*)|\*\/\*)/i.test(each));
  const hasFiles = offered !== undefined && hasFileField(getOwnProperty(alternateSchemas, offered) ?? schema, model);
  return { as, type, kind, withFiles: hasFiles ? MULTIPART_MEDIA_TYPE : undefined };
}

/** Generators list JSON and forms for any body, although a file is none of them. */
function selectFileTypes(mediaTypes: readonly string[]): string {
  const fileTypes = mediaTypes.filter((type) => !isJsonMediaType(type) && !isFormMediaType(type));
  return fileTypes.join(", ") || (mediaTypes[0] ?? JSON_MEDIA_TYPE);
}

/** Whether the client cannot encode the declared type of the body, such as XML or PNG, and takes bytes or text. */
export function isOpaqueBody({ input, rest }: Signature & Partial<Capability>, model: Model): boolean {
  if (rest?.body?.parameter === undefined) return false;
  const { as, type, kind } = getRequestBodyFormat(input, rest, model) as RequestBodyFormat;
  if (as !== "raw" || kind === "binary" || (kind === "string" && isTextMediaType(type))) return false;
  if (kind === "structured" && (type.includes("*") || isJsonItemsMediaType(type))) return false;
  return kind !== "unknown" || !/^\*\/\*/.test(type);
}

/** Returns the input schema for clients, whose body follows the media types in which a client sends it. */
export function getClientInputSchema(signature: Signature & Partial<Capability>, model: Model): SchemaObject {
  const { input, rest } = signature;
  const name = rest?.body?.parameter;
  if (rest === undefined || name === undefined) return input;
  const declared = getOwnProperty(input.properties, name) ?? true;
  if (isOpaqueBody(signature, model)) return replaceParameter(input, name, BINARY_SCHEMA);
  const { type, kind, withFiles } = getRequestBodyFormat(input, rest, model) as RequestBodyFormat;
  const multipartSchema = withFiles && getOwnProperty(rest.body?.alternateSchemas, withFiles);
  if (multipartSchema) return replaceParameter(input, name, { anyOf: [declared, multipartSchema] });
  const stream = kind === "structured" && isJsonItemsMediaType(type) ? getStreamInfo(declared, type, model) : undefined;
  return stream === undefined || stream.isList
    ? input
    : replaceParameter(input, name, { type: "array", items: declared });
}

/** Returns the input of a call that expects one result, in which `flag` cannot be true. */
export function excludeStreamFlag(input: SchemaObject, { path: [name, property] }: StreamFlag): SchemaObject {
  const flag: Schema = { enum: [false, null] };
  const narrowed: Schema = property === undefined ? flag : { type: "object", properties: { [property]: flag } };
  return replaceParameter(input, name, { allOf: [getOwnProperty(input.properties, name) ?? true, narrowed] });
}

/** Returns `input` with `schema` for the parameter `name`, which keeps its description. */
export function replaceParameter(input: SchemaObject, name: string, schema: Schema): SchemaObject {
  const { description } = Object(getOwnProperty(input.properties, name));
  return { ...input, properties: { ...input.properties, [name]: { ...(schema as SchemaObject), description } } };
}

/** Returns the name of the header parameter that holds an idempotency key, if the operation declares one. */
export function findIdempotencyHeader(rest: Rest | undefined): string | undefined {
  return rest?.parameters.find(
    ({ location, wireName }) => location === "header" && /idempotency[-_]?(key|token)$/i.test(wireName),
  )?.wireName;
}

/** The schema of a webhook's body. */
export function getWebhookPayloadSchema({ input, rest }: Webhook): Schema {
  if (rest.body === undefined) return true;
  if (rest.body.parameter !== undefined) return getOwnProperty(input.properties, rest.body.parameter) ?? true;
  const bodyParameters = rest.parameters.filter(({ location }) => location === "body");
  return {
    ...input,
    properties: Object.fromEntries(
      bodyParameters.map(({ name, wireName }) => [wireName, getOwnProperty(input.properties, name) ?? true]),
    ),
    required: bodyParameters.filter(({ name }) => input.required?.includes(name)).map(({ wireName }) => wireName),
  };
}

/** Builds the part of the runtime's `RestInfo` that maps an input to a request. */
export function buildRequestInfo(input: SchemaObject, rest: Rest, model: Model): object {
  const parametersByLocation: Record<string, unknown[]> = {};
  for (const parameter of rest.parameters) {
    const { name, location } = parameter;
    const isRequired = (location === "query" || location === "cookie") && input.required?.includes(name) === true;
    const needsValue = isRequired && mayBeEmpty(getOwnProperty(input.properties, name), model);
    const entry =
      location === "body" || location === "querystring" ? undefined : buildParameterInfo(parameter, needsValue);
    if (entry === undefined || (location === "path" && typeof entry === "string")) continue;
    parametersByLocation[location] ??= [];
    parametersByLocation[location].push(entry);
  }
  const isOpen = input.additionalProperties !== false;
  const hasBodyProperties = rest.parameters.some(({ location }) => location === "body");
  const isObject = rest.body !== undefined && rest.body.parameter === undefined;
  // Stripe declares a body without properties for each GET.
  const body =
    isObject && !hasBodyProperties && /^(GET|HEAD)$/.test(rest.method) ? undefined : buildBodyInfo(input, rest, model);
  const others = body && isObject && (hasBodyProperties || isOpen) ? "body" : isOpen ? "query" : undefined;
  const querystring = rest.parameters.find(({ location }) => location === "querystring");
  return { ...parametersByLocation, querystring: querystring && buildQuerystringInfo(querystring), body, others };
}

function buildQuerystringInfo({ name, mediaType: type = FORM_MEDIA_TYPE, encoding = {} }: RestParameter): object {
  const as = isJsonMediaType(type) ? undefined : /urlencoded/i.test(type) ? "form" : "raw";
  return { as, type, parameter: name, encoding: as === "form" ? buildEncodingTable(encoding) : undefined };
}

/** Returns whether `schema` may allow null, an array or an object. */
function mayBeEmpty(schema: Schema | undefined, model: Model): boolean {
  return getBodyKind(schema, model) !== "string" && !["integer", "number", "boolean"].includes(Object(schema).type);
}

function buildParameterInfo(parameter: RestParameter, required: boolean): string | object {
  const { name, wireName, location, style, explode, allowReserved, mediaType } = parameter;
  const isDefaultStyle = style === (location === "path" || location === "header" ? "simple" : "form");
  const isDefaultExplode = style === "deepObject" || explode === (style === "form" || style === "cookie");
  // A slash is a reserved character.
  const segments = parameter.segments ?? (location === "path" && allowReserved ? ANY_SEGMENTS : undefined);
  const isDefaultEncoding =
    isDefaultStyle && isDefaultExplode && !allowReserved && (mediaType ?? segments) === undefined;
  if (name === wireName && isDefaultEncoding && !required) return name;
  return {
    name,
    wireName: name === wireName ? undefined : wireName,
    style: isDefaultStyle ? undefined : style,
    explode: isDefaultExplode ? undefined : explode,
    allowReserved: allowReserved || undefined,
    contentType: mediaType,
    required: required || undefined,
    segments,
  };
}

function buildBodyInfo(input: SchemaObject, rest: Rest, model: Model): object | undefined {
  const format = getRequestBodyFormat(input, rest, model);
  if (format === undefined || rest.body === undefined) return undefined;
  const { as, type, withFiles } = format;
  const renamed = rest.parameters.filter(({ location, name, wireName }) => location === "body" && name !== wireName);
  return {
    as: as === "json" ? undefined : as,
    type: type === JSON_MEDIA_TYPE ? undefined : type,
    parameter: rest.body.parameter,
    wireNames: renamed.length === 0 ? undefined : Object.fromEntries(renamed.map((each) => [each.name, each.wireName])),
    encoding: as === "form" || as === "multipart" || withFiles ? buildEncodingTable(rest.body.encoding) : undefined,
    withFiles,
  };
}

function buildEncodingTable(encoding: Readonly<Record<string, JsonObject>>): object | undefined {
  const entries = Object.entries(encoding).map(([name, fields]) => [name, buildEncodingInfo(fields)]);
  return entries.length === 0 ? undefined : Object.fromEntries(entries);
}

const FORM_STYLES: readonly unknown[] = ["form", "spaceDelimited", "pipeDelimited", "deepObject"];

/** In OpenAPI, `contentType` is ignored if `style`, `explode` or `allowReserved` is present. */
function buildEncodingInfo({ style, explode, allowReserved, contentType }: JsonObject): object {
  if ((style ?? explode ?? allowReserved) === undefined) return typeof contentType === "string" ? { contentType } : {};
  return {
    style: FORM_STYLES.includes(style) ? style : "form",
    explode: typeof explode === "boolean" && style !== "deepObject" ? explode : undefined,
    allowReserved: allowReserved === true || undefined,
  };
}
