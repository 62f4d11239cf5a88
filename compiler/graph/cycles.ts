import { getOrInsert } from "../collections.js";
import { getReferencedName } from "../schema/references.js";
import type { Schema } from "../schema/schema.js";
import { findStronglyConnectedComponents } from "../strongly-connected.js";
import { EMPTY, type GraphNode } from "./node.js";
import type { TypeGraph } from "./type-graph.js";

type NamedSchemas = ReadonlyMap<string, { readonly schema: Schema }>;

function getTargetName({ reference }: GraphNode): string | undefined {
  return reference === undefined ? undefined : getReferencedName(reference);
}

/**
 * Returns the sets of types that refer to each other outside any property or item, so that validation never ends.
 * @param roots - The types from which the search starts.
 */
export function findAliasCycles(
  types: NamedSchemas,
  graph: TypeGraph,
  roots: Iterable<string> = types.keys(),
): string[][] {
  const edges = new Map<string, string[]>();
  const collectTargets = (node: GraphNode, targets: string[]): string[] => {
    const targetName = getTargetName(node);
    if (targetName !== undefined) targets.push(targetName);
    for (const operand of node.allOf) collectTargets(operand, targets);
    for (const { branches } of node.unions) for (const branch of branches) collectTargets(branch, targets);
    for (const operand of [node.not, node.condition, node.consequent, node.alternate])
      if (operand !== undefined) collectTargets(operand, targets);
    return targets;
  };
  const names = new Set(roots);
  for (const name of names) {
    const targets = collectTargets(graph.getNode(types.get(name)?.schema ?? true), []);
    if (targets.length > 0) edges.set(name, targets);
    for (const target of targets) names.add(target);
  }
  return findStronglyConnectedComponents(edges.keys(), (name) => edges.get(name) ?? []).filter(
    ([name = "", secondName]) => secondName !== undefined || edges.get(name)?.includes(name),
  );
}

/** The condition that a type has a finite value. It is satisfied once `pendingCount` more of its `inputs` are. */
interface Condition {
  pendingCount: number;
  readonly inputs: Condition[];
  readonly dependents: Condition[];
  readonly typeName: string | undefined;
}

/**
 * Returns the sets of types of which every value would have to contain another. Types that only use one are left out.
 * @param ignoredNames - Types that are assumed to have a finite value.
 * @param roots - The types from which the search starts.
 */
export function findInfiniteTypes(
  types: NamedSchemas,
  graph: TypeGraph,
  ignoredNames: ReadonlySet<string>,
  roots: Iterable<string> = types.keys(),
): string[][] {
  const conditions = new Map<string, Condition>();
  const getTypeCondition = (typeName: string): Condition | undefined =>
    ignoredNames.has(typeName) || !types.has(typeName)
      ? undefined
      : getOrInsert(conditions, typeName, () => ({ pendingCount: 1, inputs: [], dependents: [], typeName }));
  for (const typeName of roots) getTypeCondition(typeName);

  /** Returns undefined if `node` has a finite value whatever the named types are. */
  const createCondition = (node: GraphNode): Condition | undefined => {
    const targetName = getTargetName(node);
    const operands = node.allOf.map(createCondition);
    if (targetName !== undefined) operands.push(getTypeCondition(targetName));
    for (const { branches } of node.unions) operands.push(combineConditions(branches.map(createCondition), "some"));
    for (const child of getRequiredChildren(node)) operands.push(child && createCondition(child));
    return operands.length === 0 ? undefined : combineConditions(operands, "every");
  };

  const satisfied: Condition[] = [];
  for (const [name, condition] of conditions) {
    const input = createCondition(graph.getNode(types.get(name)?.schema as Schema));
    if (input === undefined) satisfied.push(condition);
    else condition.inputs.push(input);
    input?.dependents.push(condition);
  }
  satisfyConditions(satisfied);

  const filterPending = (all: Iterable<Condition>): Condition[] =>
    [...all].filter(({ pendingCount }) => pendingCount > 0);
  const cycles: string[][] = [];
  const pending = filterPending(conditions.values());
  for (const component of findStronglyConnectedComponents(pending, ({ inputs }) => filterPending(inputs))) {
    const infinite = filterPending(component).filter(({ typeName }) => typeName !== undefined);
    if (infinite.length > 0) cycles.push(infinite.map(({ typeName }) => typeName as string));
    satisfyConditions(infinite);
  }
  return cycles;
}

/** An undefined operand or result is a condition that always holds. */
function combineConditions(
  operands: readonly (Condition | undefined)[],
  mode: "every" | "some",
): Condition | undefined {
  const inputs = operands.filter((operand) => operand !== undefined);
  if (mode === "some" && inputs.length < operands.length) return undefined;
  if (inputs.length < 2) return inputs[0];
  const pendingCount = mode === "every" ? inputs.length : 1;
  const combined: Condition = { pendingCount, inputs, dependents: [], typeName: undefined };
  for (const input of inputs) input.dependents.push(combined);
  return combined;
}

/** Returns the nodes of the properties or items that every value of `node` has. */
function getRequiredChildren(node: GraphNode): readonly (GraphNode | undefined)[] {
  if (node.required.length > 0 && node.keywords.type === "object")
    return node.required.map((name) => node.getProperty(name));
  if (node.items === undefined && node.prefixItems.length === 0) return EMPTY;
  const { type, minItems = 0 } = node.keywords;
  return type === "array" ? [...node.prefixItems, node.items].slice(0, Number(minItems)) : EMPTY;
}

/** Marks `conditions` as satisfied, and then every condition that follows from them. */
function satisfyConditions(conditions: readonly Condition[]): void {
  const queue = [...conditions];
  for (const condition of queue) condition.pendingCount = 0;
  for (const condition of queue) {
    for (const dependent of condition.dependents) if (--dependent.pendingCount === 0) queue.push(dependent);
  }
}
