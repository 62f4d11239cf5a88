import type { Declaration, DeclarationGraph } from "../../compiler/graph/declarations.js";
import type { IntersectionSummary } from "../../compiler/graph/intersection-index.js";
import { EMPTY, type GraphNode } from "../../compiler/graph/node.js";
import type { View } from "../../compiler/graph/views.js";
import { ANY_KIND } from "../../compiler/schema/kinds.js";

/** The state that all types of one generated file share. */
export interface FileContext {
  readonly graph: DeclarationGraph;
  /**
   * Whether `properties` describes the whole value, as it does in API descriptions: the value is an object even without
   * `type`, and has an index signature only with a keyword for other properties.
   */
  readonly impliesObjects: boolean;
  /** The references that cannot be printed as names, because TypeScript would reject the cycle. */
  readonly cyclicReferences: ReadonlySet<GraphNode>;
  /** The generic instances that must be expanded for the same reason. */
  readonly cyclicInstances: ReadonlySet<GraphNode>;
  /** The targets that are being printed inline instead of by name. */
  readonly inlinedTargets: Set<GraphNode>;
  getTypeName(declaration: Declaration, view: View): string;
  getTypeParameterName(parameter: string): string;
  /** Returns the expression for a global such as `Date`, which a user's type may shadow. */
  getGlobalName(name: string): string;
}

/** The position at which a node is converted to a TypeScript type. */
export interface TypeContext {
  readonly file: FileContext;
  readonly view: View;
  readonly indent: string;
  /** The kinds that the enclosing intersections and unions allow for the same value. */
  readonly kinds: number;
  /** The enclosing intersections that have properties. */
  readonly enclosing: readonly IntersectionSummary[];
}

/** Returns the context of a value that no enclosing node constrains. */
export function createTypeContext(file: FileContext, view: View, indent: string): TypeContext {
  return { file, view, indent, kinds: ANY_KIND, enclosing: EMPTY };
}

/** Returns the traits that the enclosing intersections give the property `name`. */
export function getEnclosingTraits(name: string, { enclosing }: TypeContext): number {
  if (enclosing.length === 0) return 0;
  let traits = 0;
  for (const { properties } of enclosing) traits |= properties.get(name)?.traits ?? 0;
  return traits;
}
