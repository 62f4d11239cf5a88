import { isJsonObject, type Json, setOwnProperty } from "../../compiler/schema/json.js";
import { isWellFormed } from "../../compiler/schema/keywords.js";
import type { JsonType, Schema, SchemaObject } from "../../compiler/schema/schema.js";
import { mapSubschemas } from "../../compiler/schema/walk.js";
import { isAnnotation, isTypeSpecific } from "../keyword-roles.js";

export interface UpgradeOptions {
  /** Returns the replacement for the `$ref` of `owner`, which is a schema of the input. */
  readonly rewriteReference?: (reference: string, owner: SchemaObject) => string;
  /** Whether this schema's `definitions` must keep that name. */
  readonly keepsDefinitions?: (schema: SchemaObject) => boolean;
}

/** The keywords that references depend on. They stay on the outer schema when `nullable` becomes `anyOf`. */
const IDENTIFIER_KEYWORDS: ReadonlySet<string> = new Set([
  "$id",
  "$schema",
  "$anchor",
  "$dynamicAnchor",
  "$defs",
  "definitions",
]);
const EXCLUSIVE_BOUNDS = [
  ["exclusiveMinimum", "minimum"],
  ["exclusiveMaximum", "maximum"],
] as const;

/** Returns a copy of `schema` with the keywords of older drafts and OpenAPI 3.0 converted to 2020-12. */
export function upgradeSchema(schema: Schema, options: UpgradeOptions = {}): Schema {
  function upgrade(original: SchemaObject): SchemaObject {
    const copy = mapSubschemas(original, upgrade, (keyword) =>
      isDropped(original, keyword) ? undefined : getUpgradedKeyword(original, keyword, options),
    );
    if (hasExample(original)) copy.examples = [...(original.examples ?? []), original.example as Json];
    if (original.dependencies !== undefined) copy.dependencies = original.dependencies;
    if (typeof copy.$ref === "string" && options.rewriteReference)
      copy.$ref = options.rewriteReference(copy.$ref, original);
    return original.nullable === true ? addNull(copy, original) : copy;
  }
  return typeof schema === "boolean" ? schema : upgrade(schema);
}

function hasExample(schema: SchemaObject): boolean {
  return schema.example !== undefined && Array.isArray(schema.examples ?? []);
}

function isDropped(schema: SchemaObject, keyword: string): boolean {
  if (keyword === "$schema") return typeof schema.$schema === "string" && schema.$schema.includes("json-schema.org");
  if (keyword === "example") return hasExample(schema);
  const isFlag = keyword === "nullable" || keyword === "exclusiveMinimum" || keyword === "exclusiveMaximum";
  return isFlag && typeof schema[keyword] === "boolean";
}

function getUpgradedKeyword(schema: SchemaObject, keyword: string, { keepsDefinitions }: UpgradeOptions): string {
  switch (keyword) {
    case "definitions":
      return isJsonObject(schema.definitions) && !schema.$defs && !keepsDefinitions?.(schema) ? "$defs" : keyword;
    case "items":
    case "additionalItems":
      if (!Array.isArray(schema.items) || schema.prefixItems !== undefined) return keyword;
      return keyword === "items" ? "prefixItems" : "items";
    case "minimum":
    case "maximum":
      return (
        EXCLUSIVE_BOUNDS.find(([flag, bound]) => bound === keyword && (schema[flag] as unknown) === true)?.[0] ??
        keyword
      );
    default:
      return keyword;
  }
}

/** Returns the pointer segments that replace `keyword` after `schema` is upgraded. */
export function getUpgradedSegments(schema: SchemaObject, keyword: string, options: UpgradeOptions): string[] {
  const segment = getUpgradedKeyword(schema, keyword, options);
  const isWrapped = schema.nullable === true && !canAddNullType(schema) && !IDENTIFIER_KEYWORDS.has(segment);
  return isWrapped ? ["anyOf", "0", segment] : [segment];
}

/** Whether adding `"null"` to `type` is enough to make `schema` accept null. */
function canAddNullType(schema: SchemaObject): boolean {
  const { type } = schema;
  if (typeof type !== "string" || type === "null" || !isWellFormed("type", type)) return false;
  for (const keyword in schema) {
    if (keyword !== "type" && !isTypeSpecific(keyword) && !isAnnotation(keyword) && !IDENTIFIER_KEYWORDS.has(keyword))
      return false;
  }
  return true;
}

function addNull(schema: SchemaObject, original: SchemaObject): SchemaObject {
  if (canAddNullType(original)) {
    schema.type = [schema.type as JsonType, "null"];
    return schema;
  }
  const wrapper: SchemaObject = {};
  const branch: SchemaObject = {};
  for (const keyword in schema)
    setOwnProperty(IDENTIFIER_KEYWORDS.has(keyword) ? wrapper : branch, keyword, schema[keyword]);
  wrapper.anyOf = [branch, { type: "null" }];
  return wrapper;
}
