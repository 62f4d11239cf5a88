import { isSequentialMediaType } from "../../media-types.js";
import { getOwnProperty, isJsonObject, type Json } from "../../schema/json.js";
import { isSchema } from "../../schema/keywords.js";
import { toModelSchema } from "../../schema/metadata.js";
import type { Schema, SchemaObject } from "../../schema/schema.js";
import { mapSubschemas } from "../../schema/walk.js";

/** Whether a client may use `mediaType` although the operation prefers another: for a stream, or to send a file. */
export function isAlternateMediaType(mediaType: string): boolean {
  return isSequentialMediaType(mediaType) || /^multipart\/form-data/i.test(mediaType);
}

/**
 * Reads the `alternateSchemas` of a request body or a response from its part of the `openapi` option.
 * @param passthroughFields - The Request Body Object or Response Object in that option.
 */
export function readAlternateSchemas(
  mediaTypes: readonly string[],
  passthroughFields: Json | undefined,
): Record<string, Schema> | undefined {
  const content = isJsonObject(passthroughFields) ? passthroughFields.content : undefined;
  if (!isJsonObject(content)) return undefined;
  const entries = mediaTypes.filter(isAlternateMediaType).flatMap((type) => {
    const media = getOwnProperty(content, type);
    if (!isJsonObject(media)) return [];
    // `null` removes the generated schema.
    const schema = isSchema(media.itemSchema)
      ? { type: "array", items: media.itemSchema }
      : media.schema === null || media.itemSchema === null
        ? (media.schema ?? true)
        : media.schema;
    const isWholeSequence = type === mediaTypes[0] && !isSchema(media.itemSchema);
    return isSchema(schema) && !isWholeSequence ? [[type, toModelSchema(toTypeReferences(schema as Schema))]] : [];
  });
  return entries.length === 0 ? undefined : Object.fromEntries(entries);
}

function toTypeReferences(schema: Schema): Schema {
  if (typeof schema === "boolean") return schema;
  const copy: SchemaObject = mapSubschemas(schema, toTypeReferences);
  if (typeof copy.$ref === "string") copy.$ref = copy.$ref.replace(/^#\/components\/schemas\//, () => "#/$defs/");
  return copy;
}
