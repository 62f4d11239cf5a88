import { isAlternateMediaType } from "../../compiler/check/rest/alternate-schemas.js";
import { isFormMediaType } from "../../compiler/check/rest/defaults.js";
import { MEDIA_TYPE_ALIASES } from "../../compiler/check/rest/settings-schema.js";
import { isSequentialMediaType } from "../../compiler/media-types.js";
import { isJsonObject, type Json, type JsonObject, stringifyJson } from "../../compiler/schema/json.js";
import { isSchema } from "../../compiler/schema/keywords.js";
import { parsePointer } from "../../compiler/schema/references.js";
import type { MediaTypeFields } from "./fields.js";
import type { ImportContext } from "./operation.js";
import { appendPointer, expectObject, getRemainingFields, mergeAtPath } from "./source.js";

/** A body's or a response's `content`, as one schema and a list of media types. */
export interface ImportedContent {
  /** Sorted by preference. A client uses the first. */
  readonly mediaTypes: readonly string[];
  /** The schema of the first media type, not yet upgraded. */
  readonly schema: Json | undefined;
  /** Whether `schema` is an array of the first media type's `itemSchema`. */
  readonly hasItemSchema: boolean;
  readonly pointer: string;
  /** The `encoding` of the first form media type. */
  readonly encoding: JsonObject;
  /** The `example` or `examples` of the first media type. */
  readonly exampleFields: JsonObject;
  /** The remaining fields, by media type. For an SDK, only the schemas of the media types that it may also use. */
  readonly passthroughFields: JsonObject | undefined;
}

const PREFERRED_MEDIA_TYPES = [
  /^application\/json\b/i,
  /[/+]json\b/i,
  /^application\/x-www-form-urlencoded/i,
  /^multipart\/form-data/i,
];
const ALIASES_BY_MEDIA_TYPE = new Map([...MEDIA_TYPE_ALIASES].map(([alias, media]) => [media, alias]));
const TEXT_MEDIA_TYPE = /^text\/(?!event-stream)|[/+]xml\b/i;
const FILE_MEDIA_TYPE = /^(image|audio|video|font)\/|^application\/(octet-stream|pdf|g?zip|x-tar)/i;

function rankMediaType(mediaType: string): number {
  const index = isSequentialMediaType(mediaType)
    ? -1
    : PREFERRED_MEDIA_TYPES.findIndex((pattern) => pattern.test(mediaType));
  return index < 0 ? PREFERRED_MEDIA_TYPES.length : index;
}

/** Reads the `content` of a request body or response. Returns undefined if it has no media type. */
export function readContent(
  input: Json | undefined,
  contentPointer: string,
  { isLossless, source }: ImportContext,
): ImportedContent | undefined {
  const content = expectObject(input, contentPointer);
  const mediaTypes = Object.keys(content);
  if (mediaTypes.length > 1) mediaTypes.sort((a, b) => rankMediaType(a) - rankMediaType(b));
  const [preferredType] = mediaTypes;
  if (preferredType === undefined) return undefined;
  const getMedia = (type: string): MediaTypeFields =>
    isJsonObject(content[type]) && content[type].$ref === undefined
      ? content[type]
      : source.dereference(content[type], appendPointer(contentPointer, type)).value;
  const media = getMedia(preferredType);
  const formType = mediaTypes.find(isFormMediaType);
  const encoding =
    formType === undefined
      ? {}
      : expectObject(getMedia(formType).encoding, appendPointer(contentPointer, formType, "encoding"));
  const hasItemSchema = isSequentialMediaType(preferredType) && isSchema(media.itemSchema);
  const schemaKey = hasItemSchema ? "itemSchema" : "schema";
  const declared = media[schemaKey] ?? inferSchema(preferredType);
  const schema = hasItemSchema ? { type: "array", items: declared as Json } : declared;
  const exampleFields = isLossless ? getExampleFields(media) : {};

  const passthroughFields: JsonObject = {};
  for (const type of isLossless ? mediaTypes : mediaTypes.slice(1).filter(isAlternateMediaType)) {
    const entry = getMedia(type);
    const consumedKeys = [
      schemaKey,
      ...(isLossless ? [] : Object.keys(entry).filter((key) => key !== "schema" && key !== "itemSchema")),
      ...(isFormMediaType(type) ? ["encoding"] : []),
      ...(type === preferredType ? Object.keys(exampleFields) : []),
    ];
    mergeAtPath(passthroughFields, [type], getRemainingFields(entry, new Set(consumedKeys)));
    if (entry[schemaKey] !== declared && stringifyJson(entry[schemaKey]) !== stringifyJson(declared))
      mergeAtPath(passthroughFields, [type, schemaKey], entry[schemaKey] ?? null);
    // An `itemSchema` alone must not get the generated `schema: {}` beside it.
    else if (declared === undefined && entry.itemSchema !== undefined)
      mergeAtPath(passthroughFields, [type, "schema"], null);
    if (isFormMediaType(type) && stringifyJson(entry.encoding ?? {}) !== stringifyJson(encoding))
      mergeAtPath(passthroughFields, [type, "encoding"], entry.encoding ?? null);
  }
  const pointer = appendPointer(contentPointer, preferredType, schemaKey);
  return {
    mediaTypes,
    schema,
    hasItemSchema,
    pointer,
    encoding,
    exampleFields,
    passthroughFields: Object.keys(passthroughFields).length > 0 ? passthroughFields : undefined,
  };
}

/** Returns the schema that a file or text media type implies, since OpenAPI 3.1 omits it. */
function inferSchema(mediaType: string): Json | undefined {
  if (FILE_MEDIA_TYPE.test(mediaType)) return { type: "string", format: "binary" };
  return TEXT_MEDIA_TYPE.test(mediaType) ? { type: "string" } : undefined;
}

function getExampleFields({ example, examples }: MediaTypeFields): JsonObject {
  const table = shortenComponentReferences(examples, "examples");
  if (table !== undefined) return { examples: table };
  return example === undefined || example === null ? {} : { example };
}

/**
 * Replaces each reference to `components[section]` with the component's name. Undefined unless `table` maps to objects.
 */
export function shortenComponentReferences(table: Json | undefined, section: string): JsonObject | undefined {
  if (!isJsonObject(table) || !Object.values(table).every(isJsonObject)) return undefined;
  const entries = Object.entries(table as Record<string, JsonObject>).map(([key, value]) => {
    const segments =
      typeof value.$ref === "string" && Object.keys(value).length === 1 ? parsePointer(value.$ref) : undefined;
    return [
      key,
      segments?.length === 3 && segments[0] === "components" && segments[1] === section ? segments[2] : value,
    ];
  });
  return Object.fromEntries(entries);
}

/** Converts media types to the value of `consumes`, `produces` or `media`, using aliases such as `json`. */
export function toMediaSetting(mediaTypes: readonly string[]): Json {
  const aliases = mediaTypes.map((type) => ALIASES_BY_MEDIA_TYPE.get(type) ?? type);
  return aliases.length === 1 ? (aliases[0] as string) : aliases;
}
