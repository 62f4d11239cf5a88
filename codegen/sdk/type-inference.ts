import type { Model } from "../../compiler/model.js";
import { omitMalformedKeywords } from "../../compiler/schema/keywords.js";
import { resolveReference } from "../../compiler/schema/references.js";
import type { Schema, SchemaObject } from "../../compiler/schema/schema.js";

const ALTERNATIVE_KEYWORDS = ["$ref", "anyOf", "oneOf", "enum", "const"];

/** Adds the `type` that a schema's other keywords imply. A schema that needs no change is not copied. */
export class TypeInferrer {
  constructor(
    private readonly files: ReadonlySet<Schema>,
    private readonly model: Model,
  ) {}

  infer(schema: Schema): Schema {
    return this.visit(schema, false) as Schema;
  }

  /** `isTyped` is true for an `allOf` part or a union branch of a schema that declares `type`. */
  private visit(value: unknown, isTyped: boolean): unknown {
    if (typeof value !== "object" || value === null) return value;
    const schema = value as SchemaObject;
    const { type } = schema;
    // Most schemas are scalars, and have nothing inside.
    if (type === "integer" || type === "boolean" || (type === "string" && this.files.size === 0)) return schema;
    let result = schema;
    let mayLackType = false;
    let isComposed = false;
    for (const keyword in schema) {
      let changed: unknown;
      switch (keyword) {
        case "properties":
          mayLackType = true;
          changed = this.visitEach(schema[keyword], false);
          break;
        case "items":
        case "additionalProperties":
          mayLackType = true;
          changed = this.visit(schema[keyword], false);
          break;
        case "allOf":
          isComposed = true;
          changed = this.visitEach(schema[keyword], isTyped || type !== undefined || declaresNull(schema));
          break;
        case "$ref":
          isComposed ||= (type ?? schema.anyOf ?? schema.oneOf) !== undefined;
          continue;
        case "anyOf":
        case "oneOf":
          isComposed ||= type !== undefined;
          changed = this.visitEach(schema[keyword], isTyped || type !== undefined);
          break;
        case "contentMediaType":
          if (this.files.has(schema)) result = { ...result, format: "binary" };
          continue;
        default:
          continue;
      }
      if (changed !== schema[keyword]) result = { ...result, [keyword]: changed };
    }
    if (isComposed && declaresNull(schema)) return preserveNull(result, this.model);
    return mayLackType && !isTyped && type === undefined ? addImpliedType(result) : result;
  }

  private visitEach(value: unknown, isTyped: boolean): unknown {
    const schemas = value as Record<string, unknown>;
    let result = schemas;
    for (const key in schemas) {
      const changed = this.visit(schemas[key], isTyped);
      if (changed === schemas[key]) continue;
      if (result === schemas) result = Object.assign(Array.isArray(value) ? [] : {}, schemas);
      result[key] = changed;
    }
    return result;
  }
}

function addImpliedType(schema: SchemaObject): SchemaObject {
  const isObject = (schema.properties ?? schema.additionalProperties) !== undefined;
  if (isObject === (schema.items !== undefined) || ALTERNATIVE_KEYWORDS.some((keyword) => keyword in schema))
    return schema;
  return { ...schema, type: isObject ? "object" : "array" };
}

const NULL: SchemaObject = { type: "null" };

/** Returns whether `null` is in the `type` of `schema`, or of one of its branches or `allOf` parts. */
function declaresNull(schema: Schema | undefined): boolean {
  if (typeof schema !== "object" || schema === null) return false;
  const { type, anyOf, oneOf, allOf } = schema;
  if (type !== undefined) return type === "null" || (Array.isArray(type) && type.includes("null"));
  return [anyOf, oneOf, allOf].some((list) => Array.isArray(list) && list.some(declaresNull));
}

/** Adds `null` beside each reference to an untyped schema, which stops accepting `null` once its type is inferred. */
function preserveNull(schema: SchemaObject, model: Model): SchemaObject {
  const isUntyped = (subschema: Schema): boolean => {
    const reference = typeof subschema === "object" ? subschema.$ref : undefined;
    const target = typeof reference === "string" ? resolveReference(reference, model) : undefined;
    return typeof target === "object" && target.type === undefined && !declaresNull(target);
  };
  const { $ref, allOf = [], anyOf, oneOf } = omitMalformedKeywords(schema);
  let result = schema;
  if (isUntyped(schema) || allOf.some(isUntyped)) {
    result = { ...schema, allOf: allOf.map((part) => (isUntyped(part) ? { anyOf: [part, NULL] } : part)) };
    if ($ref !== undefined && isUntyped(schema)) {
      result.allOf?.push({ anyOf: [{ $ref }, NULL] });
      delete result.$ref;
    }
  }
  for (const [keyword, branches] of Object.entries({ anyOf, oneOf })) {
    if (branches?.some(isUntyped) && !branches.some(declaresNull))
      result = { ...result, [keyword]: [...branches, NULL] };
  }
  return result;
}
