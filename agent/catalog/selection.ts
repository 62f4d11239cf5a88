import { getApplicableNodes } from "../../compiler/graph/intersection.js";
import type { GraphNode } from "../../compiler/graph/node.js";
import type { Pagination } from "../../compiler/pagination.js";
import { KINDS } from "../../compiler/schema/kinds.js";
import { getItemTypes } from "../../compiler/tiers/result-fields.js";
import { isObject } from "../../runtime/validation/json.js";
import { findClosestProperty, formatPropertyName } from "../../runtime/validation/messages.js";

const MAX_PATH_COUNT = 200;
const MAX_PATH_LENGTH = 500;
const MAX_HINT_FIELDS = 40;

/** Returns why `paths` cannot be selected from a result of type `output`, or undefined if they can. */
export function checkSelection(paths: readonly string[], output: GraphNode): string | undefined {
  if (paths.length > MAX_PATH_COUNT || paths.some((path) => path.length > MAX_PATH_LENGTH))
    return `select takes at most ${MAX_PATH_COUNT} paths of ${MAX_PATH_LENGTH} characters.`;
  const errors = paths.flatMap((path) => {
    const cause = checkPath(path, [output]);
    return cause === undefined ? [] : `Cannot select ${formatPropertyName(path)}: ${cause}`;
  });
  return errors.length > 0 ? errors.join("\n") : undefined;
}

/** Returns `owner` for `owner.*`, which is how search shows a field with nested fields. */
export function stripWildcard(path: string): string {
  return path.endsWith(".*") ? path.slice(0, -2) : path;
}

/** Returns the paths that the request for the next page needs, which every selection keeps. */
export function getPaginationPaths(pagination: Pagination | undefined): string[] {
  if (pagination === undefined) return [];
  const { next, hasMore, total, items, id } = pagination;
  return [next, hasMore, total, id && [...items, ...id]].flatMap((path) => path?.join(".") ?? []);
}

/** Copies the fields of `value` at `paths`. A path applies to each item of an array, and keeps a scalar that it meets. */
export function applySelection(value: unknown, paths: readonly string[]): unknown {
  if (Array.isArray(value)) return value.map((item) => applySelection(item, paths));
  if (!isObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value).flatMap(([key, field]) => {
      if (paths.includes(key)) return [[key, field]];
      const subpaths = paths.flatMap((path) => getSubpath(path, key) ?? []);
      return subpaths.length > 0 ? [[key, applySelection(field, subpaths)]] : [];
    }),
  );
}

/** Paths are matched by prefix and not split, because a key may contain dots, as `@odata.count` does. */
function getSubpath(path: string, key: string): string | undefined {
  return path[key.length] === "." && path.startsWith(key) ? path.slice(key.length + 1) : undefined;
}

function checkPath(path: string, nodes: readonly GraphNode[]): string | undefined {
  const types = getItemTypes(nodes);
  const parts = getApplicableNodes(types);
  const fields = [...new Set(parts.flatMap(({ properties }) => [...(properties?.keys() ?? [])]))];
  if (fields.includes(path)) return undefined;
  const [parent] = fields.filter((key) => getSubpath(path, key) !== undefined).sort((a, b) => b.length - a.length);
  if (parent !== undefined) {
    const parentNodes = parts.flatMap((part) => part.getProperty(parent) ?? []);
    return checkPath(path.slice(parent.length + 1), parentNodes);
  }
  const isMap = parts.some(
    ({ additionalProperties, patternProperties }) => patternProperties.length > 0 || additionalProperties?.kinds,
  );
  // The keys of a map or of an untyped value are unknown.
  if (isMap || (fields.length === 0 && types.some((type) => type.getPossibleKinds() & KINDS.object))) return undefined;
  const [name = ""] = path.split(".");
  const heading = `there is no field ${formatPropertyName(name)}.`;
  if (fields.length === 0) return heading;
  const suggestion = findClosestProperty(name, fields);
  if (suggestion !== undefined) return `${heading} Did you mean ${formatPropertyName(suggestion)}?`;
  const listed = fields.slice(0, MAX_HINT_FIELDS).map((field) => formatPropertyName(field));
  return `${heading} The fields are ${listed.join(", ")}${fields.length > listed.length ? " and more" : ""}.`;
}
