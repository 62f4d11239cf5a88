import type { Declaration } from "../../compiler/graph/declarations.js";
import type { Model } from "../../compiler/model.js";
import { stringifyJson } from "../../compiler/schema/json.js";
import { KEYWORDS, omitMalformedKeywords } from "../../compiler/schema/keywords.js";
import type { Schema, SchemaObject } from "../../compiler/schema/schema.js";
import { mapSubschemas } from "../../compiler/schema/walk.js";
import { collectReferencedTypes } from "../referenced-types.js";
import { formatStringLiteral } from "../text/literals.js";
import { formatGeneratedModule, formatTypeImport } from "../text/module.js";

export const VALIDATION_SCHEMAS_IMPORT = 'import * as schemas from "./schemas.js";';

/** The keywords that assert nothing, but that the validator needs. */
const STRUCTURAL_KEYWORDS = new Set(
  "$id $anchor $dynamicAnchor $recursiveAnchor $defs definitions writeOnly".split(" "),
);

/**
 * Generates the schemas that a client validates responses against. Each is a separate constant, so that a bundler can
 * drop it.
 */
export class ValidationSchemaWriter {
  private readonly constants = new Map<Declaration | string, string>();

  constructor(private readonly model: Model) {}

  get isUsed(): boolean {
    return this.constants.size > 0;
  }

  /** Returns code for a function that throws unless its argument has the type `declaration`. */
  generateValidator(declaration: Declaration | undefined): string | undefined {
    return (
      declaration && `(value: unknown) => runtime.assertValid(schemas.${this.getConstantName(declaration)}, value)`
    );
  }

  /** Generates schemas.ts. Call it after the last `generateValidator`. */
  generateModule(runtime: string): string {
    const statements: string[] = [];
    for (const [key, constant] of this.constants) {
      const schema = typeof key === "string" ? (this.model.types.get(key)?.schema as Schema) : key.schema;
      const uses = Array.from(collectReferencedTypes(schema, this.model), (name) => this.getConstantName(name));
      const fields = [`schema: ${formatStringLiteral(stringifyJson(toClientSchema(schema, true)))}`];
      if (typeof key === "string") fields.unshift(`name: ${formatStringLiteral(key)}`);
      if (uses.length > 0) fields.push(`uses: [${uses.join(", ")}]`);
      statements.push(`export const ${constant}: SchemaDefinition = () => ({ ${fields.join(", ")} });`);
    }
    return formatGeneratedModule([formatTypeImport(["SchemaDefinition"], runtime)], [statements.join("\n")]);
  }

  private getConstantName(key: Declaration | string): string {
    const stem = (typeof key === "string" ? key : key.name).replace(/\W+/g, "_");
    const constant = this.constants.get(key) ?? `$${stem}_${this.constants.size}`;
    this.constants.set(key, constant);
    return constant;
  }
}

/**
 * Removes annotations from `schema`. With `allowUnknown` it accepts properties that a newer server adds, and `oneOf`
 * becomes `anyOf`, because several branches may then match.
 */
export function toClientSchema(schema: Schema, allowUnknown: boolean): Schema {
  if (typeof schema === "boolean") return schema;
  const { not, if: condition, ...otherKeywords } = omitMalformedKeywords(schema);
  const entries = Object.entries(otherKeywords).filter(
    ([keyword]) => KEYWORDS.get(keyword)?.asserts || STRUCTURAL_KEYWORDS.has(keyword),
  );
  const copy: SchemaObject = mapSubschemas(Object.fromEntries(entries), (subschema) =>
    toClientSchema(subschema, allowUnknown),
  );
  // Relaxing a schema under `not` or `if` could reject more values.
  if (not !== undefined) copy.not = toClientSchema(not, false);
  if (condition !== undefined) copy.if = toClientSchema(condition as Schema, false);
  if (copy.$ref !== undefined) copy.$ref = copy.$ref.replace(/\/oneOf(?=\/\d)/g, "/anyOf");
  if (!allowUnknown) return copy;
  if (copy.additionalProperties === false) delete copy.additionalProperties;
  if (copy.unevaluatedProperties === false) delete copy.unevaluatedProperties;
  const { oneOf, ...withoutOneOf } = copy;
  if (oneOf === undefined) return copy;
  return copy.anyOf === undefined
    ? { ...withoutOneOf, anyOf: oneOf }
    : { ...withoutOneOf, allOf: [...(copy.allOf ?? []), { anyOf: oneOf }] };
}
