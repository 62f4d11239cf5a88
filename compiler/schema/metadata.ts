// A schema of the model holds its metadata under the key `$bsig`. JSON Schema allows any keyword, so schemas are
// escaped when they enter the model (`toModelSchema`) and unescaped when they leave it (`toStandardSchema`).

import { getOwnProperty, isJsonObject } from "./json.js";
import type { Schema, SchemaMetadata, SchemaObject } from "./schema.js";
import { forEachSubschema, getSubschemaLayout, mapSubschemas } from "./walk.js";

const METADATA_KEY = "$bsig";
const RESERVED_KEYWORD = /^\$+bsig$/;

function isReserved(keyword: string): boolean {
  return keyword[0] === "$" && keyword !== "$ref" && RESERVED_KEYWORD.test(keyword);
}

/** Returns the key under which the model stores `keyword`. */
export function escapeKeyword(keyword: string): string {
  return isReserved(keyword) ? `$${keyword}` : keyword;
}

/** The inverse of `escapeKeyword`. Returns undefined for the metadata key, which is not a keyword. */
function unescapeKeyword(key: string): string | undefined {
  if (!isReserved(key)) return key;
  return key === METADATA_KEY ? undefined : key.slice(1);
}

function hasReservedKeyword(schema: SchemaObject): boolean {
  let found = false;
  function visit(subschema: SchemaObject): void {
    for (const keyword in subschema) found ||= isReserved(keyword);
    forEachSubschema(subschema, visit);
  }
  visit(schema);
  return found;
}

function escapeSchema(schema: SchemaObject): SchemaObject {
  return mapSubschemas(schema, escapeSchema, escapeKeyword);
}

/** Converts standard JSON Schema to a schema of the model. Returns `schema` itself unless a keyword needs escaping. */
export function toModelSchema(schema: Schema): Schema {
  return typeof schema === "object" && hasReservedKeyword(schema) ? escapeSchema(schema) : schema;
}

/**
 * Converts a schema of the model to standard JSON Schema. References still point at `#/$defs/<name>`.
 *
 * @param schema - A schema of a `Model`, such as the `input` of a capability.
 * @returns A copy without `$bsig` metadata at any depth.
 * @example
 * const { model } = compile("type Query = { limit: int = 20 }");
 * toStandardSchema(model.types.get("Query").schema).properties; // { limit: { type: "integer", default: 20 } }
 */
export function toStandardSchema(schema: Schema): Schema {
  return typeof schema === "boolean" ? schema : mapToStandardSchema(schema, toStandardSchema);
}

/** One level of `toStandardSchema`, for emitters that also rewrite each subschema with `convert`. */
export function mapToStandardSchema(schema: SchemaObject, convert: (subschema: SchemaObject) => Schema): SchemaObject {
  return mapSubschemas(schema, convert, unescapeKeyword);
}

/** Adds `fields` to the metadata of `schema`, without mutating the metadata that it shares with its copies. */
export function addMetadata(schema: SchemaObject, fields: SchemaMetadata): void {
  schema.$bsig = schema.$bsig === undefined ? fields : { ...schema.$bsig, ...fields };
}

/** Counts the keywords of a model's schema. Use it instead of `Object.keys`, which also lists the metadata key. */
export function countKeywords(schema: SchemaObject): number {
  let count = 0;
  for (const key in schema) if (key !== METADATA_KEY) count++;
  return count;
}

/** Whether `keyword` was set with `@keyword` rather than by the short syntax. */
export function isRawKeyword(schema: SchemaObject, keyword: string): boolean {
  return getOwnProperty(schema.$bsig?.rawKeywords, keyword) !== undefined;
}

/**
 * Returns the value that the JSON Pointer `segments` identify in the standard form of `schema`. A value outside the
 * subschema keywords, such as that of an `x-` extension, was never escaped: it is not returned if it has a reserved
 * key, which would be read as metadata.
 */
export function evaluatePointer(schema: Schema | undefined, segments: readonly string[]): unknown {
  let value: unknown = schema;
  let position: "schema" | "collection" | "data" = "schema";
  for (const segment of segments) {
    if (typeof value !== "object" || value === null) return undefined;
    value = getOwnProperty(value as Record<string, unknown>, position === "schema" ? escapeKeyword(segment) : segment);
    if (position === "collection") position = "schema";
    else if (position === "schema") {
      const layout = getSubschemaLayout(segment);
      position = layout === undefined ? "data" : layout === "one" ? "schema" : "collection";
    }
  }
  return position !== "schema" && isJsonObject(value) && hasReservedKeyword(value) ? undefined : value;
}
