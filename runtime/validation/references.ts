import type { Contract, Schema } from "../contract.js";
import { parseUrl } from "../protocol/url.js";
import { getOwnProperty, isObject, unescapePointerSegment } from "./json.js";

/** The schemas that references can point into. A `Contract` satisfies this type. */
export type ReferenceTargets = Pick<Contract, "types" | "root">;

/** A schema with the context in which its references are resolved. */
export interface SchemaLocation {
  readonly schema: Schema;
  /** The base URI from the enclosing `$id`s. */
  readonly base: string;
  /** The initial target of `$recursiveRef`; undefined if that is this schema. */
  readonly enclosing: SchemaLocation | undefined;
}

const SCHEMA_MAP_KEYWORDS = [
  "$defs",
  "definitions",
  "properties",
  "patternProperties",
  "dependentSchemas",
  "dependencies",
];
const SUBSCHEMA_KEYWORDS = [
  ...SCHEMA_MAP_KEYWORDS,
  ...["allOf", "anyOf", "oneOf", "not", "if", "then", "else"],
  ...["prefixItems", "items", "contains", "unevaluatedItems"],
  ...["additionalProperties", "propertyNames", "unevaluatedProperties"],
];

export function isSchema(value: unknown): value is Schema {
  return typeof value === "boolean" || isObject(value);
}

/** Returns the location of `schema`, a direct subschema of `parent`. */
export function locateSubschema(parent: SchemaLocation, schema: Schema): SchemaLocation {
  const { $id, $recursiveAnchor } = typeof schema === "object" ? schema : ({} as Record<string, unknown>);
  if (typeof $id === "string" && !$id.startsWith("#")) {
    return { schema, base: resolveUri($id, parent.base), enclosing: undefined };
  }
  return { schema, base: parent.base, enclosing: $recursiveAnchor === true ? undefined : (parent.enclosing ?? parent) };
}

/** Resolves references. A JSON Pointer needs no index; the first `$id` or anchor lookup indexes every type. */
export class ReferenceResolver {
  private readonly definitions: ReferenceTargets;
  private readonly document: SchemaLocation;
  private readonly byUri = new Map<string, SchemaLocation>();
  private readonly dynamicAnchors = new Map<string, Map<string, SchemaLocation>>();
  private readonly unindexed: SchemaLocation[] = [];
  private typesIndexed = false;

  constructor(definitions: ReferenceTargets) {
    this.definitions = definitions;
    const schema = definitions.root ?? true;
    const outside: SchemaLocation = { schema, base: "https://contract.invalid/", enclosing: undefined };
    this.document = { ...locateSubschema(outside, schema), enclosing: undefined };
  }

  /** Registers a top-level schema, such as a capability's input, and returns its location. */
  enter(schema: Schema): SchemaLocation {
    const location = this.locateTopLevel(schema);
    this.unindexed.push(location);
    return location;
  }

  resolve(reference: string, from: SchemaLocation): SchemaLocation | undefined {
    const [address = "", encoded = ""] = reference.split("#");
    const uri = address === "" ? from.base : resolveUri(address, from.base);
    const fragment = decodeFragment(encoded);
    if (fragment !== "" && !fragment.startsWith("/")) return this.getUriIndex().get(`${uri}#${fragment}`);

    const segments = fragment.split("/").slice(1).map(unescapePointerSegment);
    if (uri === this.document.base) return this.resolveInDocument(segments, from);
    // A type's name means the root's `$defs` even under another `$id`.
    return (
      followPointer(this.getUriIndex().get(uri), segments) ??
      (address === "" ? this.resolveInDocument(segments, from) : undefined)
    );
  }

  /** The `$dynamicAnchor`s of the resource with this URI, by default the whole document. */
  getDynamicAnchors(base: string = this.document.base): ReadonlyMap<string, SchemaLocation> {
    this.getUriIndex();
    return this.dynamicAnchors.get(base) ?? new Map();
  }

  private locateTopLevel(schema: Schema): SchemaLocation {
    if (schema === this.definitions.root) return this.document;
    const location = locateSubschema(this.document, schema);
    return this.definitions.root === undefined ? { ...location, enclosing: undefined } : location;
  }

  private resolveInDocument(segments: readonly string[], from: SchemaLocation): SchemaLocation | undefined {
    const namedType = segments[0] === "$defs" ? getOwnProperty(this.definitions.types, segments[1] ?? "") : undefined;
    if (namedType !== undefined) return followPointer(this.locateTopLevel(namedType), segments.slice(2));
    return followPointer(this.definitions.root === undefined ? (from.enclosing ?? from) : this.document, segments);
  }

  private getUriIndex(): ReadonlyMap<string, SchemaLocation> {
    if (!this.typesIndexed) {
      for (const type of Object.values(this.definitions.types ?? {})) this.enter(type);
      this.unindexed.push(this.document);
      this.typesIndexed = true;
    }
    for (let location = this.unindexed.pop(); location !== undefined; location = this.unindexed.pop()) {
      if (typeof location.schema === "boolean") continue;
      const { $id, $anchor, $dynamicAnchor } = location.schema;
      if (typeof $id === "string") this.byUri.set(location.base + ($id.startsWith("#") ? $id : ""), location);
      if (typeof $anchor === "string") this.byUri.set(`${location.base}#${$anchor}`, location);
      if (typeof $dynamicAnchor === "string") {
        this.byUri.set(`${location.base}#${$dynamicAnchor}`, location);
        const anchors = this.dynamicAnchors.get(location.base) ?? new Map();
        this.dynamicAnchors.set(location.base, anchors.set($dynamicAnchor, location));
      }
      for (const [keyword, value] of Object.entries(location.schema)) {
        if (!SUBSCHEMA_KEYWORDS.includes(keyword)) continue;
        const subschemas =
          SCHEMA_MAP_KEYWORDS.includes(keyword) && isObject(value) ? Object.values(value) : [value].flat();
        for (const schema of subschemas) if (isObject(schema)) this.unindexed.push(locateSubschema(location, schema));
      }
    }
    return this.byUri;
  }
}

function followPointer(start: SchemaLocation | undefined, segments: readonly string[]): SchemaLocation | undefined {
  let location = start;
  let target: unknown = start?.schema;
  for (const segment of segments) {
    if (location === undefined || typeof target !== "object" || target === null) return undefined;
    target = getOwnProperty(target as Record<string, unknown>, segment);
    if (isSchema(target)) location = locateSubschema(location, target);
  }
  return isSchema(target) ? location : undefined;
}

function resolveUri(reference: string, base: string): string {
  return (parseUrl(reference, base)?.href ?? reference).replace(/#$/, "");
}

/** Percent-decodes `fragment`, tolerating the unescaped `%` that real schemas contain. */
function decodeFragment(fragment: string): string {
  try {
    return decodeURIComponent(fragment);
  } catch {
    return fragment;
  }
}
