import type { Rest } from "../../compiler/rest-model.js";
import { getOwnProperty } from "../../compiler/schema/json.js";
import type { Definitions } from "../../compiler/schema/references.js";
import type { Schema, SchemaObject } from "../../compiler/schema/schema.js";
import { END_OF_STREAM_DATA, getStreamFormat, isJsonItemsMediaType } from "../../runtime/protocol/streams.js";
import { getBodyKind, isJsonMediaType } from "./media-types.js";
import {
  listConstants,
  listParts,
  listPropertySchemas,
  listTypes,
  listVariants,
  type Variant,
} from "./schema-parts.js";

type DataFormat = "json" | "text";

/** How a client reads a response of a sequential media type. */
export interface StreamInfo {
  /** Server-sent events whose data is text or JSON, or JSON values that are lines or the records of a text sequence. */
  readonly format: "events" | "jsonEvents" | "jsonLines";
  readonly mediaType: string;
  /** The type of a JSON value or of an event's data. With `eventFormats`, that of the whole `{ event, data }`. */
  readonly schema: Schema;
  /** Set if the type of the data depends on the event. The data of an unlisted event is JSON if it parses as that. */
  readonly eventFormats?: Readonly<Record<string, DataFormat>>;
  /** Whether the declared schema is an array of the items, and not one item. */
  readonly isList?: boolean;
  /** Whether the declared schema of an item describes the fields of an event, and not its data. */
  readonly isEnvelope?: boolean;
}

/** The boolean in an input with which a caller asks for a stream in place of one result. */
export interface StreamFlag {
  /** The name of a parameter, or that of the whole body and one of its properties. */
  readonly path: readonly [string] | readonly [string, string];
  /** Whether the API streams unless the flag is false. */
  readonly isDefault: boolean;
}

interface EventType {
  /** Empty if the event may have any name. */
  readonly names: readonly string[];
  readonly format: DataFormat;
  readonly data: Schema;
}

const STRING: Schema = { type: "string" };
const EVENT_FIELDS: readonly string[] = ["event", "data", "id", "retry", "comment"];
const FLAG_NAMES: readonly string[] = ["stream", "streaming"];

/**
 * Interprets the schema of a sequential media type. Documents declare an item or an array of items, and for an event
 * either its data or all its fields. Returns undefined for any other media type, and for lines that are declared as text.
 */
export function getStreamInfo(declared: Schema, mediaType: string, definitions: Definitions): StreamInfo | undefined {
  const framing = isJsonItemsMediaType(mediaType) ? "lines" : getStreamFormat(mediaType);
  if (framing === undefined) return undefined;
  const listItem = findListItem(declared, definitions);
  const isList = listItem !== undefined;
  const item = listItem ?? declared;
  const kind = getBodyKind(item, definitions);
  if (framing === "lines") {
    const isWholeBody = !isList && (kind === "string" || kind === "binary");
    return isWholeBody ? undefined : { format: "jsonLines", mediaType, schema: item, isList };
  }
  const variants = listVariants(item, definitions)?.filter((variant) => !isEndMarker(variant));
  const isEnvelope = variants !== undefined && isEventEnvelope(variants);
  const eventTypes = isEnvelope
    ? variants.flatMap((variant) => getEventType(variant, definitions) ?? [])
    : [{ names: [], ...getEventData([item], definitions) }];
  const common = { mediaType, isList, isEnvelope };
  const [first = { format: "text", data: STRING }, ...others] = eventTypes;
  if (others.length === 0)
    return { ...common, format: first.format === "json" ? "jsonEvents" : "events", schema: first.data };
  if (eventTypes.every(({ names, format }) => names.length === 0 && format === "json"))
    return { ...common, format: "jsonEvents", schema: { anyOf: eventTypes.map(({ data }) => data) } };
  const schema = { anyOf: eventTypes.map(toEventSchema) };
  return { ...common, format: "jsonEvents", schema, eventFormats: getEventFormats(eventTypes) };
}

/** Finds the boolean parameter or body property `stream`. */
export function findStreamFlag(input: SchemaObject, rest: Rest, definitions: Definitions): StreamFlag | undefined {
  const bodyName = rest.body?.parameter;
  const bodyParts = listParts([bodyName === undefined ? undefined : input.properties?.[bodyName]], definitions);
  const candidates = [
    ...rest.parameters
      .filter(({ wireName }) => FLAG_NAMES.includes(wireName))
      .map(({ name }) => ({ path: [name] as const, schemas: [getOwnProperty(input.properties, name)] })),
    ...FLAG_NAMES.map((name) => ({
      path: [bodyName as string, name] as const,
      schemas: listPropertySchemas(bodyParts, name),
    })),
  ];
  for (const { path, schemas } of candidates) {
    const parts = listParts(schemas, definitions);
    if (listTypes(parts).includes("boolean") || listConstants(parts).includes(true))
      return { path, isDefault: parts.some((part) => part.default === true) };
  }
  return undefined;
}

function findListItem(schema: Schema, definitions: Definitions): Schema | undefined {
  const variants = listVariants(schema, definitions);
  const [parts = []] = variants?.length === 1 ? variants : [];
  if (!listTypes(parts).includes("array") || parts.some(({ prefixItems }) => prefixItems)) return undefined;
  return parts.find(({ items }) => items !== undefined)?.items ?? true;
}

function isEndMarker(parts: Variant): boolean {
  const constants = listConstants(parts);
  return constants.length > 0 && constants.every((value) => value === END_OF_STREAM_DATA);
}

function isEventEnvelope(variants: readonly Variant[]): boolean {
  const nameLists = variants.map((parts) => parts.flatMap(({ properties = {} }) => Object.keys(properties)));
  return (
    nameLists.some((names) => names.includes("data")) &&
    nameLists.every(
      (names) => names.length > 0 && (names.includes("retry") || names.every((name) => EVENT_FIELDS.includes(name))),
    )
  );
}

/** Returns undefined for the event that only marks the end of the stream. */
function getEventType(variant: Variant, definitions: Definitions): EventType | undefined {
  const dataSchemas = listPropertySchemas(variant, "data");
  if (listVariants({ allOf: dataSchemas }, definitions)?.every(isEndMarker)) return undefined;
  // A branch narrows the names that its base allows.
  const nameLists = listPropertySchemas(variant, "event")
    .map((schema) => listConstants(listParts([schema], definitions)).filter((name) => typeof name === "string"))
    .filter((names) => names.length > 0);
  const names = nameLists[0]?.filter((name) => nameLists.every((list) => list.includes(name))) ?? [];
  return { names, ...getEventData(dataSchemas, definitions) };
}

/** Returns the type of an event's data, to which all of `schemas` apply. A string may declare that it holds JSON. */
function getEventData(schemas: readonly Schema[], definitions: Definitions): Omit<EventType, "names"> {
  const parts = listParts(schemas, definitions);
  const content = parts.find(({ contentSchema }) => contentSchema !== undefined)?.contentSchema as Schema | undefined;
  if (content !== undefined) return { format: "json", data: content };
  if (parts.some(({ contentMediaType }) => isJsonMediaType(`${contentMediaType}`)))
    return { format: "json", data: true };
  const structured = schemas.filter((schema) => isStructured(listParts([schema], definitions)));
  const [first = STRING, ...others] = structured.map((schema) => omitEndMarker(schema, definitions));
  if (structured.length > 0)
    return { format: "json", data: others.length === 0 ? first : { allOf: [first, ...others] } };
  const text = schemas.findLast((schema) => !["unknown", "binary"].includes(getBodyKind(schema, definitions)));
  return { format: "text", data: text ?? STRING };
}

function isStructured(parts: readonly SchemaObject[]): boolean {
  return (
    listTypes(parts).some((type) => type !== "string") ||
    listConstants(parts).some((value) => value !== null && typeof value !== "string") ||
    parts.some(({ properties, items }) => (properties ?? items) !== undefined)
  );
}

/** Removes the branch `"[DONE]"` from a union, since a client never yields it. */
function omitEndMarker(schema: Schema, definitions: Definitions): Schema {
  const union = listParts([schema], definitions).find((part) => part.anyOf ?? part.oneOf);
  const branches = union?.anyOf ?? union?.oneOf ?? [];
  const remaining = branches.filter((branch) => !listVariants(branch, definitions)?.every(isEndMarker));
  return remaining.length === branches.length ? schema : { anyOf: remaining };
}

function toEventSchema({ names, data }: EventType): Schema {
  const event: Schema = names.length === 0 ? STRING : { type: "string", enum: [...names] };
  return { type: "object", properties: { event, data }, required: ["event", "data"] };
}

/** Omits a name whose data may be either JSON or text. */
function getEventFormats(eventTypes: readonly EventType[]): Record<string, DataFormat> {
  const entries = eventTypes.flatMap(({ names, format }) => names.map((name) => [name, format] as const));
  const isAmbiguous = (name: string, format: DataFormat): boolean =>
    entries.some((other) => other[0] === name && other[1] !== format);
  return Object.fromEntries(entries.filter(([name, format]) => !isAmbiguous(name, format)));
}
