import { omitMalformedKeywords } from "../../compiler/schema/keywords.js";
import { type Definitions, resolveReference } from "../../compiler/schema/references.js";
import type { Schema, SchemaObject } from "../../compiler/schema/schema.js";

/** One alternative of a schema: the schema objects that all apply to a value that takes it. */
export type Variant = readonly SchemaObject[];

/** Intersections of unions multiply, and references may form cycles. */
const MAX_VISITS = 2000;

/** Returns the schema objects that `roots` reach through references, unions and intersections, with the roots. */
export function listParts(roots: readonly (Schema | undefined)[], definitions: Definitions): SchemaObject[] {
  const schemas = new Set(roots);
  const parts: SchemaObject[] = [];
  for (const schema of schemas) {
    if (typeof schema !== "object") continue;
    const part = omitMalformedKeywords(schema);
    const { $ref, allOf = [], anyOf = [], oneOf = [] } = part;
    parts.push(part);
    for (const inner of [$ref && resolveReference($ref, definitions), ...allOf, ...anyOf, ...oneOf])
      if (inner) schemas.add(inner);
  }
  return parts;
}

/** Distributes the unions of `root` over its intersections. Returns undefined if there are too many alternatives. */
export function listVariants(root: Schema, definitions: Definitions): Variant[] | undefined {
  let remainingVisits = MAX_VISITS;
  function expand(schema: Schema | undefined, ancestors: readonly Schema[]): Variant[] {
    if (schema === false || remainingVisits-- < 0) return [];
    if (typeof schema !== "object" || ancestors.includes(schema)) return [[]];
    const part = omitMalformedKeywords(schema);
    const { $ref, allOf = [], anyOf, oneOf } = part;
    const expandChild = (child: Schema | undefined): Variant[] => expand(child, [...ancestors, schema]);
    const factors = [
      ...[$ref === undefined ? undefined : resolveReference($ref, definitions), ...allOf].map(expandChild),
      ...[anyOf, oneOf].flatMap((branches) => (branches === undefined ? [] : [branches.flatMap(expandChild)])),
    ];
    return factors.reduce(
      (variants, factor) => {
        if (factor.length > 1) remainingVisits -= variants.length * factor.length;
        return remainingVisits < 0 ? [] : variants.flatMap((variant) => factor.map((parts) => [...variant, ...parts]));
      },
      [[part]],
    );
  }
  const variants = expand(root, []);
  return remainingVisits < 0 ? undefined : variants;
}

/** Returns every schema that one of `parts` gives the property `name`. */
export function listPropertySchemas(parts: readonly SchemaObject[], name: string): Schema[] {
  return parts.flatMap(({ properties = {} }) => (Object.hasOwn(properties, name) ? [properties[name] as Schema] : []));
}

/** Returns the values of the `const` or `enum` of each of `parts`. */
export function listConstants(parts: readonly SchemaObject[]): unknown[] {
  return parts.flatMap((part) => (part.const === undefined ? (part.enum ?? []) : [part.const]));
}

/** Returns the names in the `type` of each of `parts`, except `null`. */
export function listTypes(parts: readonly SchemaObject[]): string[] {
  return parts.flatMap(({ type = [] }) => type).filter((type) => type !== "null");
}
