import { NamePool, toPascalCase } from "../../compiler/naming.js";
import { getNestedValue, isJsonObject, type Json, type JsonObject } from "../../compiler/schema/json.js";
import { isWellFormed } from "../../compiler/schema/keywords.js";
import { createTypeReference, getReferencedName, parsePointer } from "../../compiler/schema/references.js";
import type { Schema, SchemaObject } from "../../compiler/schema/schema.js";
import { forEachSubschema } from "../../compiler/schema/walk.js";
import { findLocalReferences, findPinnedSchemas, isResource } from "../dialect/pointers.js";
import { upgradeDocument } from "../dialect/upgrade-document.js";
import { allocateComponentName } from "../document/component-names.js";
import { SchemaDigests } from "../review/schema-digests.js";

type Types = Map<string, { schema: Schema }>;

/** The input or output schema of a tool, with its definitions extracted as named types. */
export interface DetachedSchema {
  readonly root: SchemaObject;
  /** The prefix for the type names that are generated or disambiguated. */
  readonly namePrefix: string;
  readonly types: Types;
  /** The schemas whose `$ref` is one of `types`. */
  readonly referrers: readonly SchemaObject[];
  /** The references that cannot be resolved. */
  readonly dangling: readonly string[];
  readonly pinned: ReadonlySet<SchemaObject>;
}

/** Extracts each definition and pointer target as a named type, since the schema stops being its own document. */
export function detachSchema(input: JsonObject, namePrefix: string): DetachedSchema {
  const root = upgradeDocument(input) as SchemaObject;
  const definitions = isWellFormed("$defs", root.$defs) ? root.$defs : undefined;
  const types: Types = new Map(Object.entries(definitions ?? {}).map(([name, schema]) => [name, { schema }]));
  const pool = new NamePool(types.keys());
  const namesByTarget = new Map<Json, string>();
  const [referrers, dangling]: [SchemaObject[], string[]] = [[], []];
  const embedded = findEmbeddedSchemas(root);
  const pinned = embedded.size === 0 ? embedded : findPinnedSchemas(root);
  for (const { owner: referrer, address, segments, route } of findLocalReferences(root)) {
    const targetsRoot = route.length > 0 ? route[0]?.[0] === root : address === "" || address === root.$id;
    if (!targetsRoot || embedded.has(referrer)) continue;
    const target = getNestedValue(root as JsonObject, segments);
    if (!isJsonObject(target) && typeof target !== "boolean") {
      dangling.push(referrer.$ref as string);
      continue;
    }
    let name =
      definitions !== undefined && segments.length === 2 && segments[0] === "$defs"
        ? segments[1]
        : namesByTarget.get(target);
    if (name === undefined) {
      name = pool.allocate(toPascalCase(allocateComponentName([namePrefix, ...segments], new NamePool())));
      namesByTarget.set(target, name);
      types.set(name, { schema: target as Schema });
    }
    referrer.$ref = createTypeReference(name);
    referrers.push(referrer);
  }
  if (definitions !== undefined) delete root.$defs;
  return { root, namePrefix, types, referrers, dangling, pinned };
}

/** Returns the subschemas at or below an embedded `$id`, whose pointers are not relative to `root`. */
function findEmbeddedSchemas(root: SchemaObject): Set<SchemaObject> {
  const embedded = new Set<SchemaObject>();
  function visit(schema: SchemaObject): void {
    forEachSubschema(schema, (subschema) => {
      if (embedded.has(schema) || isResource(subschema)) embedded.add(subschema);
      visit(subschema);
    });
  }
  visit(root);
  return embedded;
}

/**
 * Merges the types of all tools into one namespace. Types with one name are merged if deeply equal, otherwise renamed.
 */
export function mergeTypes(schemas: readonly DetachedSchema[]): Types {
  // The name in an unresolved reference is reserved, so that it cannot resolve to another tool's type.
  const reservedNames = new Set(
    schemas.flatMap(({ dangling }) => dangling.map((reference) => parsePointer(reference)?.[1] ?? "")),
  );
  const pool = new NamePool([...reservedNames, ...schemas.flatMap(({ types }) => [...types.keys()])]);
  const namesByDigest = new Map<string, string>();
  const merged: Types = new Map();
  for (const { namePrefix, types, referrers } of schemas) {
    const digests = new SchemaDigests(types);
    const finalNames = new Map<string, string>();
    for (const [name, type] of types) {
      const digest = digests.computeDigest({ $ref: createTypeReference(name) });
      const finalName =
        namesByDigest.get(digest) ?? (reservedNames.has(name) ? pool.allocate(namePrefix + toPascalCase(name)) : name);
      if (!namesByDigest.has(digest)) merged.set(finalName, type);
      namesByDigest.set(digest, finalName);
      reservedNames.add(finalName);
      finalNames.set(name, finalName);
    }
    for (const referrer of referrers) {
      referrer.$ref = createTypeReference(
        finalNames.get(getReferencedName(referrer.$ref as string) as string) as string,
      );
    }
  }
  return merged;
}
