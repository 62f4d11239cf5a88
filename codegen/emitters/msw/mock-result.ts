import { TypeGraph } from "../../../compiler/graph/type-graph.js";
import { validateValue } from "../../../compiler/graph/validate.js";
import type { Pagination, PropertyPath } from "../../../compiler/pagination.js";
import { getOwnProperty, isJsonObject, type Json } from "../../../compiler/schema/json.js";
import type { Definitions } from "../../../compiler/schema/references.js";
import type { Schema } from "../../../compiler/schema/schema.js";

/** Returns a copy of `value` in which the existing property at `path` is replaced, or removed if that is undefined. */
function replaceProperty(value: Json, [name, ...rest]: PropertyPath, replacement: Json | undefined): Json | undefined {
  if (name === undefined) return replacement;
  if (!isJsonObject(value) || !Object.hasOwn(value, name)) return value;
  const child = replaceProperty(value[name] as Json, rest, replacement);
  const entries = Object.entries({ ...value, [name]: child }).filter(([, item]) => item !== undefined);
  return Object.fromEntries(entries) as Json;
}

/** Makes a mock page the last one, so that an iterator over it ends. */
export function toLastPage(page: Json, pagination: Pagination, schema: Schema, definitions: Definitions): Json {
  const { items, next, hasMore, total } = pagination;
  const list = items.reduce<Json | undefined>((parent, name) => getOwnProperty(Object(parent), name) as Json, page);
  let result = page;
  if (hasMore !== undefined) result = replaceProperty(result, hasMore, false) as Json;
  if (total !== undefined && Array.isArray(list)) result = replaceProperty(result, total, list.length) as Json;
  if (next === undefined) return result;
  const node = new TypeGraph(definitions).getNode(schema);
  const candidates = [undefined, null, ""].map((cursor) => replaceProperty(result, next, cursor) as Json);
  return (
    candidates.find((candidate) => validateValue(candidate, node, "writeOnly") === undefined) ?? (candidates[0] as Json)
  );
}
