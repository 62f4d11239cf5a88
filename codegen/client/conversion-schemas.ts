import type { Declaration } from "../../compiler/graph/declarations.js";
import type { GraphNode } from "../../compiler/graph/node.js";
import { getPropertyTraits } from "../../compiler/graph/traits.js";
import {
  BINARY,
  DATE,
  DATE_TIME,
  DATE_TRAITS,
  FLOAT,
  INTEGER,
  READ_ONLY,
  WRITE_ONLY,
} from "../../compiler/graph/views.js";
import { KINDS } from "../../compiler/schema/kinds.js";
import { formatInlineLiteral, formatObjectKey, OBJECT_PROTOTYPE_KEYS, type RawCode } from "../text/literals.js";
import { formatGeneratedModule, formatTypeImport } from "../text/module.js";
import { getTsKinds } from "../types/convert.js";
import { acceptsUnconvertedString, flattenAlternatives, formatBranch } from "./branches.js";

export const CONVERSION_SCHEMAS_IMPORT = 'import * as guides from "./guides.js";';
export const NUMBER_TRAITS: number = INTEGER | FLOAT;

/** Returns whether any of `guides`, which are code, needs `CONVERSION_SCHEMAS_IMPORT`. */
export function referencesGuides(guides: object): boolean {
  return Object.values(guides).some(({ text }: RawCode) => text.includes("guides."));
}

const SCALAR_KIND_LITERALS = [
  [INTEGER, '"integer"'],
  [FLOAT, '"number"'],
  [DATE, '"date"'],
  [DATE_TIME, '"date-time"'],
  [BINARY, '"binary"'],
] as const;

/** Generates `ConversionSchema`s: schemas pruned to the values that have the requested traits. */
export class ConversionSchemaWriter {
  private readonly referencedTypes = new Set<Declaration>();
  /** The traits of all requests so far. A named type has one schema, which covers them all. */
  private allRequestedTraits = 0;
  private requestedTraits = 0;
  private prefix = "";
  /** The requested traits that were found in the current union. */
  private foundTraits = 0;

  /** Whether any expression generated so far references guides.ts. */
  get isUsed(): boolean {
    return this.referencedTypes.size > 0;
  }

  /** Returns the schema of `declaration` as code, or undefined if no value in the type has any of `traits`. */
  generateExpression(declaration: Declaration | undefined, traits: number): string | undefined {
    if (declaration === undefined || !(declaration.traits & traits)) return undefined;
    this.allRequestedTraits |= traits;
    this.requestedTraits = traits;
    this.prefix = "guides.";
    return this.formatSchema(declaration.node);
  }

  /** Generates guides.ts. Call it after the last `generateExpression`. */
  generateModule(runtime: string): string {
    this.requestedTraits = this.allRequestedTraits;
    this.prefix = "";
    const statements: string[] = [];
    for (const { name, node } of this.referencedTypes) {
      statements.push(`export const ${name}Guide = (): ConversionSchema => (${this.formatSchema(node) ?? "{}"});`);
    }
    return formatGeneratedModule([formatTypeImport(["ConversionSchema"], runtime)], [statements.join("\n")]);
  }

  private formatSchema(node: GraphNode): string | undefined {
    const parts: string[] = [];
    const scalar = node.scalarTraits & this.requestedTraits;
    this.foundTraits |= scalar;
    if (scalar !== 0) for (const [trait, literal] of SCALAR_KIND_LITERALS) if (scalar & trait) parts.push(literal);
    const target = node.target?.declaration;
    if (target !== undefined && target.traits & this.requestedTraits) {
      this.foundTraits |= target.traits & this.requestedTraits;
      this.referencedTypes.add(target);
      parts.push(`${this.prefix}${target.name}Guide`);
    }
    const container = node.hasStructure() ? this.formatContainer(node) : undefined;
    if (container !== undefined) parts.push(container);
    for (const part of node.allOf) this.addSchema(parts, part);
    for (const { branches } of node.unions) this.addUnion(parts, branches, node);
    return formatIntersection(parts);
  }

  private addSchema(parts: string[], node: GraphNode): void {
    const schema = this.formatSchema(node);
    if (schema !== undefined && !parts.includes(schema)) parts.push(schema);
  }

  private formatContainer(node: GraphNode): string | undefined {
    const { properties, additionalProperties, patternProperties, prefixItems, items } = node;
    const fields: string[] = [];
    const additionalParts: string[] = [];
    if (additionalProperties !== undefined)
      this.addUnion(additionalParts, [...patternProperties.map(([, child]) => child), additionalProperties], undefined);
    const others = formatIntersection(additionalParts);
    const entries: string[] = [];
    for (const [name, property] of properties ?? []) {
      const schema = this.formatSchema(property) ?? (others && "{}");
      if (schema !== undefined)
        entries.push(`${formatObjectKey(name)}: ${schema}${OBJECT_PROTOTYPE_KEYS.has(name) ? " as never" : ""}`);
    }
    if (entries.length > 0) fields.push(`members: { ${entries.join(", ")} }`);
    if (others !== undefined) fields.push(`others: ${others}`);
    this.addOmitted(fields, "readOnly", READ_ONLY, node);
    this.addOmitted(fields, "writeOnly", WRITE_ONLY, node);

    const item = items && this.formatSchema(items);
    const tuple = prefixItems.map((element) => this.formatSchema(element));
    if (tuple.some((element) => element ?? item))
      fields.push(`tuple: [${tuple.map((element) => element ?? "{}").join(", ")}]`);
    if (item !== undefined) fields.push(`items: ${item}`);
    return fields.length === 0 ? undefined : `{ ${fields.join(", ")} }`;
  }

  private addOmitted(fields: string[], field: string, trait: number, { properties }: GraphNode): void {
    if (!(this.requestedTraits & trait) || properties === undefined) return;
    const names: string[] = [];
    properties.forEach((property, name) => {
      if (getPropertyTraits(property) & trait) names.push(name);
    });
    if (names.length === 0) return;
    this.foundTraits |= trait;
    fields.push(`${field}: ${formatInlineLiteral(names)}`);
  }

  /** For number traits all branches apply, which at worst rejects a long integer. Other traits select a branch. */
  private addUnion(parts: string[], branches: readonly GraphNode[], parent: GraphNode | undefined): void {
    const outerTraits = this.foundTraits;
    this.foundTraits = 0;
    const branchSchemas = branches.map((branch) => this.formatSchema(branch));
    const needsBranchSelection = (this.foundTraits & ~NUMBER_TRAITS) !== 0 && branches.length > 1;
    const converts = (this.foundTraits & (DATE_TRAITS | BINARY)) !== 0;
    this.foundTraits |= outerTraits;
    const remainingSchemas = new Set(branchSchemas);
    if (needsBranchSelection) {
      const alternatives = branches.map((branch) => flattenAlternatives(branch, parent));
      if (converts && alternatives.flat().some(({ node }) => acceptsUnconvertedString(node, this.requestedTraits)))
        parts.push('"text"');
      const objects = alternatives.map((element) => element.filter(({ node }) => getTsKinds(node) & KINDS.object));
      if (objects.flat().length > 1) {
        const branchEntries = objects.flatMap((element, index) =>
          element.map((alternative) => formatBranch(alternative, branchSchemas[index])),
        );
        parts.push(`{ oneOf: [${branchEntries.join(", ")}] }`);
        for (const [index, element] of objects.entries())
          if (element.length > 0) remainingSchemas.delete(branchSchemas[index]);
      }
      // `A[] | B[]` is converted as `(A | B)[]`.
      const arrays = branches.filter(({ items, prefixItems }) => items !== undefined && prefixItems.length === 0);
      if (arrays.length > 1) {
        const items: string[] = [];
        this.addUnion(
          items,
          arrays.map((array) => array.items as GraphNode),
          undefined,
        );
        if (items.length > 0) parts.push(`{ items: ${formatIntersection(items)} }`);
        for (const array of arrays)
          if (array.kinds === KINDS.array) remainingSchemas.delete(branchSchemas[branches.indexOf(array)]);
      }
    }
    for (const schema of remainingSchemas) if (schema !== undefined) parts.push(schema);
  }
}

function formatIntersection(parts: readonly string[]): string | undefined {
  return parts.length < 2 ? parts[0] : `{ all: [${parts.join(", ")}] }`;
}
