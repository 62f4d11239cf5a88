import { isJsonObject, setOwnProperty } from "./json.js";
import { KEYWORDS } from "./keywords.js";
import type { Schema, SchemaObject } from "./schema.js";

type SubschemaLayout = "one" | "list" | "map";

const SUBSCHEMA_LAYOUTS = new Map<string, SubschemaLayout>([
  ["dependencies", "map"],
  ["definitions", "map"],
]);
for (const [keyword, { takes }] of KEYWORDS) {
  if (takes === "a type") SUBSCHEMA_LAYOUTS.set(keyword, "one");
  if (takes === "one or more types") SUBSCHEMA_LAYOUTS.set(keyword, "list");
  if (takes === "an object of types") SUBSCHEMA_LAYOUTS.set(keyword, "map");
}

/** Returns how the value of `keyword` holds subschemas, or undefined if it holds none. */
export function getSubschemaLayout(keyword: string): SubschemaLayout | undefined {
  return SUBSCHEMA_LAYOUTS.get(keyword);
}

/**
 * Returns a copy in which `transform` has replaced each direct subschema that is an object. `renameKeyword` gives the
 * copy's key for each keyword, or undefined to omit it. To emit a schema of the model, use `mapToStandardSchema`.
 */
export function mapSubschemas(
  schema: SchemaObject,
  transform: (subschema: SchemaObject) => Schema,
  renameKeyword?: (keyword: string) => string | undefined,
): SchemaObject {
  const copy: SchemaObject = {};
  for (const keyword in schema) {
    const key = renameKeyword === undefined ? keyword : renameKeyword(keyword);
    if (key === undefined) continue;
    const value = schema[keyword];
    const layout = typeof value === "object" ? SUBSCHEMA_LAYOUTS.get(key) : undefined;
    setOwnProperty(copy, key, layout === undefined ? value : mapKeywordValue(value, layout, transform));
  }
  return copy;
}

function mapKeywordValue(
  value: unknown,
  layout: SubschemaLayout,
  transform: (subschema: SchemaObject) => Schema,
): unknown {
  if (layout === "list")
    return Array.isArray(value) ? value.map((item) => mapKeywordValue(item, "one", transform)) : value;
  if (!isJsonObject(value)) return value;
  if (layout === "one") return transform(value as SchemaObject);
  const subschemas: Record<string, unknown> = {};
  for (const name in value) setOwnProperty(subschemas, name, mapKeywordValue(value[name], "one", transform));
  return subschemas;
}

/** Calls `visit` with each direct subschema that is an object. */
export function forEachSubschema(
  schema: SchemaObject,
  visit: (subschema: SchemaObject, keyword: string) => void,
): void {
  for (const keyword in schema) {
    const value = schema[keyword];
    const layout = typeof value === "object" && value !== null ? SUBSCHEMA_LAYOUTS.get(keyword) : undefined;
    if (layout === undefined) continue;
    const subschemas = (layout === "one" ? [value] : value) as Record<string, unknown>;
    // `Object.values` is several times as slow on an object with many properties.
    for (const key in subschemas) if (isJsonObject(subschemas[key])) visit(subschemas[key] as SchemaObject, keyword);
  }
}
