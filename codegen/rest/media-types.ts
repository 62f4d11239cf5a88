import { isSequentialMediaType } from "../../compiler/media-types.js";
import { type Definitions, resolveReference } from "../../compiler/schema/references.js";
import type { Schema } from "../../compiler/schema/schema.js";
import { isImplicitFileSchema, isJsonMediaType, isTextMediaType } from "../../runtime/rest/serialize.js";
import { listParts } from "./schema-parts.js";

export { isJsonMediaType, isTextMediaType };

export const JSON_MEDIA_TYPE = "application/json";
export const BINARY_SCHEMA: Schema = { type: "string", format: "binary" };

const MAX_REFERENCES = 32;
const STRUCTURAL_KEYWORDS = ["type", "properties", "items", "allOf", "anyOf", "oneOf", "enum", "const"];

export type BodyKind = "binary" | "string" | "unknown" | "structured";

/** Classifies a body's schema, following references, to select how the body is encoded. */
export function getBodyKind(schema: Schema | undefined, definitions: Definitions): BodyKind {
  let current = schema;
  for (let count = 0; count < MAX_REFERENCES && typeof current === "object"; count++) {
    const resolved = current;
    if (resolved.format === "binary" || resolved.contentEncoding === "binary") return "binary";
    if (resolved.type === "string") return "string";
    if (STRUCTURAL_KEYWORDS.some((keyword) => resolved[keyword] !== undefined)) return "structured";
    current = typeof resolved.$ref === "string" ? resolveReference(resolved.$ref, definitions) : undefined;
  }
  return "unknown";
}

/** Whether `mediaType` is a range that includes JSON: every type, `application/*`, or every JSON type. */
export function isJsonRange(mediaType: string): boolean {
  return /^(\*|application)\/\*(\+json)?\s*(;|$)/i.test(mediaType);
}

/** Whether `schema` is how Java and .NET describe a byte array, which they send as raw bytes unless it is in JSON. */
export function isByteArray(schema: Schema, definitions: Definitions): boolean {
  const parts = listParts([schema], definitions);
  const items = listParts(
    parts.map((part) => part.items),
    definitions,
  );
  return [...parts, ...items].some(({ format }) => format === "byte");
}

/** Whether a multipart body of `schema` has a field that is a file or a list of files. */
export function hasFileField(schema: Schema | undefined, definitions: Definitions): boolean {
  const fields = listParts(
    listParts([schema], definitions).flatMap(({ properties = {} }) => Object.values(properties)),
    definitions,
  );
  const items = listParts(
    fields.map((field) => field.items),
    definitions,
  );
  return [...fields, ...items].some(
    (part) => getBodyKind(part, definitions) === "binary" || isImplicitFileSchema(part),
  );
}

/**
 * Returns the first media type, but prefers JSON if the first is a text format, such as XML, that the client cannot map
 * to objects.
 */
export function selectMediaType(mediaTypes: readonly string[], kind: BodyKind): string | undefined {
  const [firstType] = mediaTypes;
  if (firstType === undefined || kind !== "structured" || !isTextMediaType(firstType)) return firstType;
  return isSequentialMediaType(firstType) || /urlencoded/i.test(firstType)
    ? firstType
    : (mediaTypes.find(isJsonMediaType) ?? mediaTypes.find(isJsonRange) ?? firstType);
}
