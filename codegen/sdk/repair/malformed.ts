// Repairs of keywords whose values JSON Schema does not allow. Left as they are, those keywords would be ignored.
import { translatePattern } from "../../../compiler/schema/foreign-patterns.js";
import { isJsonObject } from "../../../compiler/schema/json.js";
import { isSchema, isWellFormed } from "../../../compiler/schema/keywords.js";
import type { JsonType, Schema, SchemaObject } from "../../../compiler/schema/schema.js";
import type { RepairReporter } from "./notes.js";

/** The names that programming languages have for each type, in lowercase. */
const TYPE_ALIASES: readonly (readonly [names: string, type: JsonType, format?: string])[] = [
  ["string str text char uuid guid url uri email", "string"],
  ["date", "string", "date"],
  ["datetime date-time", "string", "date-time"],
  ["file binary", "string", "binary"],
  ["integer int int32 short", "integer"],
  ["long int64", "integer", "int64"],
  ["number float double decimal numeric", "number"],
  ["boolean bool", "boolean"],
  ["array list", "array"],
  ["object dict map hash", "object"],
  ["null none nil", "null"],
];

/** `String` also converts the unquoted `null` of YAML to its name. */
function findTypeAlias(name: unknown): (typeof TYPE_ALIASES)[number] | undefined {
  return TYPE_ALIASES.find(([names]) => names.split(" ").includes(String(name).toLowerCase()));
}

export function repairTypeName(schema: SchemaObject, report: RepairReporter): SchemaObject {
  const { type, ...untyped } = schema;
  const aliases = [type].flat().map(findTypeAlias);
  // Some serializers write `type: null` for an absent field, so it means null only where nothing else gives a type.
  const isAbsent =
    type === null &&
    ["$ref", "properties", "items", "enum", "allOf", "anyOf", "oneOf"].some((keyword) => keyword in schema);
  if (isAbsent) return untyped;
  if (aliases.length === 0 || !aliases.every((alias) => alias !== undefined)) {
    report("unknownType");
    return untyped;
  }
  report("typeName");
  const types = [...new Set(aliases.map(([, name]) => name))];
  const format = aliases.find((alias) => alias[2] !== undefined)?.[2];
  return { ...(format && { format }), ...untyped, type: types.length === 1 ? (types[0] as JsonType) : types };
}

/** Returns a schema for a value that stands where one belongs: a type name, or else any value. */
export function toSchema(value: unknown, report: RepairReporter): Schema {
  if (isSchema(value)) return value as Schema;
  if (typeof value === "string" && findTypeAlias(value) !== undefined)
    return repairTypeName({ type: value as JsonType }, report);
  // PHP serializes an empty object as `[]`.
  if (!Array.isArray(value) || value.length > 0) report("notSchema");
  return true;
}

export function repairEnumList(schema: SchemaObject, report: RepairReporter): SchemaObject {
  const { enum: values, ...others } = schema;
  report("invalidEnum");
  const list = isJsonObject(values) ? Object.values(values) : [];
  return list.length === 0 ? others : { ...others, enum: list };
}

/** Adds the property `name`, which has the `required: true` of JSON Schema draft 3, to the list of `schema`. */
export function repairRequiredFlag(schema: SchemaObject, name: string, report: RepairReporter): SchemaObject {
  report("requiredFlag");
  const required = isWellFormed("required", schema.required) ? (schema.required as string[]) : [];
  return { ...schema, required: [...new Set([...required, name])] };
}

export function repairPattern(schema: SchemaObject, report: RepairReporter): SchemaObject {
  const pattern = typeof schema.pattern === "string" ? translatePattern(schema.pattern) : undefined;
  if (pattern === schema.pattern) return schema;
  report(pattern === undefined ? "ignoredPattern" : "translatedPattern");
  const { pattern: _, ...others } = schema;
  return pattern === undefined ? others : { ...others, pattern };
}
