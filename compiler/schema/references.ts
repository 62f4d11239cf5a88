import { escapePointerSegment, unescapePointerSegment } from "../../runtime/validation/json.js";
import { getNestedValue, type Json } from "./json.js";
import { evaluatePointer } from "./metadata.js";
import type { Schema } from "./schema.js";

const DEFS_PREFIX = "#/$defs/";
const NEEDS_NO_ESCAPE = /^[\w.$-]*$/;

/** Escapes one segment of a JSON Pointer for a URI fragment. */
export function encodePointerSegment(segment: string): string {
  return NEEDS_NO_ESCAPE.test(segment) ? segment : encodeURIComponent(escapePointerSegment(segment));
}

/** Returns the segments of a reference such as `#/$defs/A/items`, or undefined for anchors and other documents. */
export function parsePointer(reference: string): string[] | undefined {
  if (reference !== "#" && !reference.startsWith("#/")) return undefined;
  try {
    const segments = decodeURIComponent(reference).split("/").slice(1);
    return segments.map(unescapePointerSegment);
  } catch {
    return undefined;
  }
}

/** Returns the value in `document` that a reference such as `#/components/schemas/A` points to, or undefined. */
export function resolvePointer(document: Json | undefined, reference: string): Json | undefined {
  const segments = parsePointer(reference);
  return segments && getNestedValue(document, segments);
}

export function createTypeReference(typeName: string): string {
  return DEFS_PREFIX + encodePointerSegment(typeName);
}

/** The inverse of `createTypeReference`. Returns undefined for any other reference. */
export function getReferencedName(reference: string): string | undefined {
  if (!reference.startsWith(DEFS_PREFIX)) return undefined;
  const encodedName = reference.slice(DEFS_PREFIX.length);
  if (NEEDS_NO_ESCAPE.test(encodedName)) return encodedName;
  const segments = parsePointer(reference);
  return segments?.length === 2 ? segments[1] : undefined;
}

/** The targets of local references: the named types, and the `schema` root if there is one. */
export interface Definitions {
  readonly types: {
    get(name: string): { readonly schema: Schema } | undefined;
  };
  readonly root: Schema | undefined;
}

export const NO_DEFINITIONS: Definitions = { types: new Map(), root: undefined };

/** Returns the schema that a local JSON Pointer reference points to, if any. */
export function resolveReference(reference: string, { types, root }: Definitions): Schema | undefined {
  const name = getReferencedName(reference);
  const segments = name === undefined ? parsePointer(reference) : ["$defs", name];
  if (segments === undefined) return undefined;
  const namedType = segments[0] === "$defs" && segments[1] !== undefined ? types.get(segments[1]) : undefined;
  if (namedType !== undefined && segments.length === 2) return namedType.schema;
  const target =
    namedType === undefined ? evaluatePointer(root, segments) : evaluatePointer(namedType.schema, segments.slice(2));
  const isSchema = typeof target === "boolean" || (typeof target === "object" && target && !Array.isArray(target));
  return isSchema ? (target as Schema) : undefined;
}
