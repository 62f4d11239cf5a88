import type { Declaration } from "../../compiler/graph/declarations.js";
import type { GraphNode } from "../../compiler/graph/node.js";
import { INTEGER, WIDE_INTEGER } from "../../compiler/graph/views.js";

const INTEGER_TRAITS = INTEGER | WIDE_INTEGER;
/** The position of a named type's own value, which has the name of the property that references the type. */
const ROOT = Symbol("root");
/** The position of an item, a result itself, or the value of a property that may have any name. */
const UNNAMED = Symbol("unnamed");

type Position = string | typeof ROOT | typeof UNNAMED;

/** The integers and the references in one declaration. */
interface IntegerUses {
  readonly traits: [Position, number][];
  readonly references: [Position, Declaration][];
}

const usesByDeclaration = new WeakMap<Declaration, IntegerUses>();

/**
 * Returns the names of the properties in `types` that are integers within 2^53. That list is much smaller than the
 * conversion schemas. Returns undefined if a name does not tell such an integer from one that may be a `bigint`.
 */
export function findIntegerNames(types: readonly (Declaration | undefined)[]): string[] | undefined {
  const traitsByPosition = new Map<Position, number>();
  const visited = new Map<Declaration, Set<Position>>();
  const pending = types.flatMap((type): IntegerUses["references"] => (type ? [[UNNAMED, type]] : []));
  for (const [outer, declaration] of pending) {
    const positions = visited.get(declaration) ?? new Set();
    if (!(declaration.traits & INTEGER_TRAITS) || positions.has(outer)) continue;
    const isFirstVisit = positions.size === 0;
    visited.set(declaration, positions.add(outer));
    const { traits, references } = getIntegerUses(declaration);
    for (const [inner, trait] of traits) {
      const position = inner === ROOT ? outer : inner;
      traitsByPosition.set(position, (traitsByPosition.get(position) ?? 0) | trait);
    }
    for (const [inner, target] of references)
      if (inner === ROOT || isFirstVisit) pending.push([inner === ROOT ? outer : inner, target]);
  }
  const names = [...traitsByPosition].filter(([, traits]) => traits & INTEGER);
  const isAmbiguous = traitsByPosition.has(UNNAMED) || names.some(([, traits]) => traits & WIDE_INTEGER);
  return isAmbiguous && names.length > 0 ? undefined : names.map(([name]) => name as string);
}

function getIntegerUses(declaration: Declaration): IntegerUses {
  const cached = usesByDeclaration.get(declaration);
  if (cached !== undefined) return cached;
  const uses: IntegerUses = { traits: [], references: [] };
  function visit(node: GraphNode | undefined, position: Position): void {
    if (node === undefined) return;
    if (node.scalarTraits & INTEGER_TRAITS) uses.traits.push([position, node.scalarTraits & INTEGER_TRAITS]);
    if (node.target?.declaration !== undefined) uses.references.push([position, node.target.declaration]);
    for (const operand of node.allOf) visit(operand, position);
    for (const { branches } of node.unions) for (const branch of branches) visit(branch, position);
    if (!node.hasStructure()) return;
    for (const [name, property] of node.properties ?? []) visit(property, name);
    for (const [, property] of node.patternProperties) visit(property, UNNAMED);
    for (const child of [node.additionalProperties, node.items, ...node.prefixItems]) visit(child, UNNAMED);
  }
  visit(declaration.node, ROOT);
  usesByDeclaration.set(declaration, uses);
  return uses;
}
