import { getNestedValue, isJsonObject, type Json } from "../../compiler/schema/json.js";
import { KEYWORDS } from "../../compiler/schema/keywords.js";
import { parsePointer } from "../../compiler/schema/references.js";
import type { SchemaObject } from "../../compiler/schema/schema.js";
import { parseUrl } from "../../runtime/protocol/url.js";

/** A `$ref` that is a JSON Pointer into its own document. */
export interface LocalReference {
  readonly owner: SchemaObject;
  /** Whether it is under a keyword that is copied verbatim, such as `dependencies` or an unknown one. */
  readonly isVerbatim: boolean;
  /** The part of the reference before `#`. */
  readonly address: string;
  readonly segments: readonly string[];
  /** Whether its target exists. */
  readonly resolves: boolean;
  /** The schemas that the pointer passes through, each with the index of the segment that leaves it. */
  readonly route: readonly (readonly [schema: SchemaObject, index: number])[];
}

/** The schema against which the references inside it are resolved, and its URI. */
interface BaseResource {
  readonly schema: SchemaObject;
  readonly uri: string;
}

const ROOT_URI = "document:/root/";
const DATA_KEYWORDS: ReadonlySet<string> = new Set(["const", "enum", "default", "example", "examples"]);

/**
 * Returns the number of pointer segments from `schema` to a subschema under `keyword`, in any draft; 0 if it has none.
 */
function countSegmentsToSubschema(schema: SchemaObject, keyword: string): number {
  const value = schema[keyword];
  if (keyword === "items" && Array.isArray(value)) return 2;
  if (keyword === "additionalItems") return Array.isArray(schema.items) ? 1 : 0;
  const takes = keyword === "definitions" ? "an object of types" : KEYWORDS.get(keyword)?.takes;
  if (takes === "one or more types") return Array.isArray(value) ? 2 : 0;
  if (takes === "an object of types") return isJsonObject(value) ? 2 : 0;
  return takes === "a type" ? 1 : 0;
}

/** Whether `schema` has its own `$id`, so that pointers inside it are relative to it instead of the root. */
export function isResource(schema: SchemaObject): boolean {
  return typeof schema.$id === "string" && schema.$id !== "" && !schema.$id.startsWith("#");
}

function resolveAddress(address: string, base: string): string {
  return parseUrl(address, base)?.href.split("#")[0] ?? address;
}

export function findLocalReferences(root: SchemaObject): LocalReference[] {
  const resources = new Map<string, SchemaObject>([[ROOT_URI, root]]);
  const candidates: { owner: SchemaObject; base: BaseResource; isVerbatim: boolean }[] = [];

  function visitVerbatim(value: unknown, base: BaseResource): void {
    if (typeof value !== "object" || value === null) return;
    if (isJsonObject(value) && typeof value.$ref === "string")
      candidates.push({ owner: value, base, isVerbatim: true });
    for (const child of Object.values(value)) visitVerbatim(child, base);
  }

  function visit(value: unknown, outer: BaseResource): void {
    if (!isJsonObject(value)) return;
    const schema = value as SchemaObject;
    const base = isResource(schema) ? { schema, uri: resolveAddress(schema.$id as string, outer.uri) } : outer;
    if (!resources.has(base.uri)) resources.set(base.uri, schema);
    if (typeof schema.$ref === "string") candidates.push({ owner: schema, base, isVerbatim: false });
    for (const keyword in schema) {
      const keywordValue = schema[keyword];
      if (typeof keywordValue !== "object" || keywordValue === null || DATA_KEYWORDS.has(keyword)) continue;
      const segments = countSegmentsToSubschema(schema, keyword);
      if (segments === 0) visitVerbatim(keywordValue, base);
      else
        for (const subschema of segments === 1 ? [keywordValue] : Object.values(keywordValue)) visit(subschema, base);
    }
  }

  visit(root, { schema: root, uri: ROOT_URI });
  return candidates.flatMap(({ owner, base, isVerbatim }) => {
    const reference = owner.$ref as string;
    const [address = ""] = reference.split("#", 1);
    const segments = parsePointer(reference.slice(address.length));
    const resource = address === "" ? base.schema : segments && resources.get(resolveAddress(address, base.uri));
    if (segments === undefined || resource === undefined) return [];
    const resolves = getNestedValue(resource as Json, segments) !== undefined;
    return { owner, isVerbatim, address, segments, resolves, route: traceRoute(resource, segments) };
  });
}

function traceRoute(resource: SchemaObject, segments: readonly string[]): LocalReference["route"] {
  const route: [SchemaObject, number][] = [];
  let current: unknown = resource;
  for (let index = 0; index < segments.length && isJsonObject(current); ) {
    const schema = current as SchemaObject;
    route.push([schema, index]);
    const end = index + countSegmentsToSubschema(schema, segments[index] as string);
    if (end === index) break;
    for (; index < end; index++) current = getNestedValue(current as Json, [segments[index] ?? ""]);
  }
  return route;
}

/** Returns the schemas that must not be restructured, because a JSON Pointer passes through them. */
export function findPinnedSchemas(root: SchemaObject): Set<SchemaObject> {
  const pinned = new Set<SchemaObject>();
  for (const { route, segments } of findLocalReferences(root)) {
    // The checker resolves every pointer from the root, regardless of any enclosing `$id`.
    for (const [schema, index] of [...route, ...traceRoute(root, segments)])
      if (segments[index] !== "$defs") pinned.add(schema);
  }
  return pinned;
}
