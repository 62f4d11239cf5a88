// The rules of the runtime's validator for read-only and write-only properties (runtime/validation/direction.ts).
import { getConjuncts } from "../../../compiler/graph/intersection.js";
import { EMPTY, type GraphNode } from "../../../compiler/graph/node.js";
import { getPropertyTraits, readOwnTraits } from "../../../compiler/graph/traits.js";
import { OMITTING_TRAITS, READ_ONLY, type View } from "../../../compiler/graph/views.js";
import type { Scope } from "./scope.js";

const omittedNamesByView = new WeakMap<View, WeakMap<GraphNode, readonly string[]>>();

/** Whether the view omits a property of type `node`. The graph has no traits for a node under `then` or `contains`. */
export function isOmitted(node: GraphNode, { view }: Scope): boolean {
  const traits = node.isRestParameter ? getPropertyTraits(node) : getPropertyTraits(node) | readOwnTraits(node);
  return (traits & view.activeTraits & OMITTING_TRAITS) !== 0;
}

/** Whether an input must not have the property. One that is read-only only in every union branch is optional. */
export function isRejected(node: GraphNode): boolean {
  return !node.isRestParameter && getConjuncts([node]).some((part) => readOwnTraits(part) & READ_ONLY);
}

/** Returns the properties that `node` omits from the view: in any of its conjuncts, or in all branches of a union. */
export function getOmittedNames(node: GraphNode, scope: Scope): readonly string[] {
  const { view, file } = scope;
  if (!(file.traits & view.activeTraits & OMITTING_TRAITS)) return EMPTY;
  const cache = omittedNamesByView.get(view) ?? new WeakMap();
  omittedNamesByView.set(view, cache);
  const cached = cache.get(node);
  if (cached !== undefined) return cached;
  // Ends the recursion if a union contains itself.
  cache.set(node, EMPTY);
  const names = new Set<string>();
  const addNames = (list: readonly string[]): void => {
    for (const name of list) names.add(name);
  };
  node.properties?.forEach((property, name) => {
    if (isOmitted(property, scope)) names.add(name);
  });
  for (const operand of node.allOf) addNames(getOmittedNames(operand, scope));
  if (node.target !== undefined) addNames(getOmittedNames(node.target, scope));
  for (const { branches } of node.unions) {
    const [first = EMPTY, ...others] = branches.map((branch) => getOmittedNames(branch, scope));
    addNames(first.filter((name) => others.every((list) => list.includes(name))));
  }
  cache.set(node, [...names]);
  return [...names];
}

/** Whether several `oneOf` branches may match once a property that distinguished them is optional. */
export function mayBecomeAmbiguous(branches: readonly GraphNode[], scope: Scope): boolean {
  const relaxedRequirements = branches.map((branch) => {
    const optionalNames = [...scope.optionalNames, ...getOmittedNames(branch, scope)];
    const required = getConjuncts([branch]).flatMap((part) => part.required);
    return JSON.stringify([...new Set(required.filter((name) => optionalNames.includes(name)))].sort());
  });
  return new Set(relaxedRequirements).size > 1;
}
