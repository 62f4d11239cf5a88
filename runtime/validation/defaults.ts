import { type BranchSelector, createChildNodeLookup, getApplicableNodes } from "./applicable.js";
import { hasFeature, SchemaFeature } from "./features.js";
import { removeHiddenProperties } from "./hidden-properties.js";
import { isValid, isValidMemoized } from "./is-valid.js";
import { hasOwn, isContainer, isObject, type Json, type JsonObject, mapChildren, setOwnProperty } from "./json.js";
import { getConjunctNodes, memoizePerNode, type SchemaNode } from "./node.js";
import { compareBranches, stripUndeclared } from "./strip.js";
import { getCandidateBranches } from "./tags.js";

/** Bounds the expansion of types whose defaults refer to each other, which is otherwise factorial. */
const MAX_EXPANSIONS = 1000;

/** The state of applying nested defaults inside one default value. */
interface Expansion {
  /** The schemas whose defaults are being expanded. Reaching one again ends the recursion. */
  readonly stack: SchemaNode[];
  count: number;
}

/** Returns the defaults of a node's properties, with any hidden properties removed from them. */
const getPropertyDefaults = memoizePerNode((node): [string, Json][] =>
  [...node.properties].flatMap(([name, property]) => {
    const defaultValue = getConjunctNodes(property).find((part) => part.source.default !== undefined)?.source
      .default as Json;
    if (defaultValue === undefined) return [];
    return [
      [
        name,
        hasFeature(property, SchemaFeature.hidden)
          ? stripUndeclared(property, removeHiddenProperties(property, defaultValue)).value
          : defaultValue,
      ],
    ];
  }),
);

interface PropertyDefault {
  /** The schema that declares the property. */
  readonly part: SchemaNode;
  readonly name: string;
  readonly value: Json;
  /** `value` with its nested defaults, by `keepValid`. */
  readonly expansions: Map<boolean, Json>;
}

/** The defaults that apply to one array or object. */
interface Plan {
  readonly parts: readonly SchemaNode[];
  readonly defaults: readonly PropertyDefault[];
  /** An object with the value of each default, created on first use. */
  template?: JsonObject;
  getChildNodes(key: string | number): readonly SchemaNode[];
}

/** The most recent plan, by the last and most specific of its parts. The items of an array usually share one. */
const recentPlans = new WeakMap<SchemaNode, Plan>();

function getPlan(parts: readonly SchemaNode[], container: Json[] | JsonObject): Plan {
  const lastPart = parts[parts.length - 1] as SchemaNode;
  const recent = recentPlans.get(lastPart);
  if (recent?.parts.length === parts.length && recent.parts.every((part, index) => part === parts[index]))
    return recent;
  const dependsOnValue = parts.some((part) => part.unevaluatedProperties ?? part.unevaluatedItems);
  const getNodesForKey = createChildNodeLookup(parts, dependsOnValue ? container : {});
  const byName = new Map<string, PropertyDefault>();
  for (const part of parts) {
    for (const [name, value] of getPropertyDefaults(part))
      if (!byName.has(name)) byName.set(name, { part, name, value, expansions: new Map() });
  }
  const defaults = [...byName.values()];
  const plan: Plan = { parts, defaults, getChildNodes: (key) => getNodesForKey(key, SchemaFeature.default) };
  if (!dependsOnValue) recentPlans.set(lastPart, plan);
  return plan;
}

const selectBestMatch: BranchSelector = (union, value) => {
  const matches = getCandidateBranches(union, value).filter((branch) => isValidMemoized(branch, value));
  return matches.length < 2 ? matches : matches.sort((a, b) => compareBranches(a, b, value)).slice(0, 1);
};

/** Returns `value` with a copy of each missing default. A union uses the defaults of its best matching branch. */
export function applyDefaults(node: SchemaNode, value: Json): Json {
  return hasFeature(node, SchemaFeature.default) ? fillDefaults([node], value, false) : value;
}

/** `applyDefaults` for a valid `value`, skipping a default that would break a rule such as `maxProperties`. */
export function applyValidDefaults(node: SchemaNode, value: Json): Json {
  return fillDefaults([node], value, true);
}

function fillDefaults(nodes: readonly SchemaNode[], value: Json, keepValid: boolean, outer?: Expansion): Json {
  if (!isContainer(value) || nodes.length === 0) return value;
  const isAllowed = (changed: Json): boolean => !keepValid || nodes.every((node) => isValid(node, changed));
  const plan = getPlan(getApplicableNodes(nodes, value, selectBestMatch), value);

  let filled = mapChildren(value, (child, key) =>
    isContainer(child) ? fillDefaults(plan.getChildNodes(key), child, keepValid, outer) : child,
  );
  if (filled !== value && !isAllowed(filled)) filled = value;
  if (!isObject(filled)) return filled;
  if (!keepValid && outer === undefined && plan.defaults.length > 0 && Object.keys(filled).length === 0)
    return createDefaultObject(plan);

  for (const entry of plan.defaults) {
    if (hasOwn(filled, entry.name)) continue;
    const extended: JsonObject = filled === value || keepValid ? copyObject(filled) : filled;
    setOwnProperty(extended, entry.name, expandDefault(entry, plan, keepValid, outer));
    if (isAllowed(extended)) filled = extended;
  }
  return filled;
}

/** Returns what an empty object becomes. Copying a template is many times faster than adding each property. */
function createDefaultObject(plan: Plan): JsonObject {
  plan.template ??= Object.fromEntries(plan.defaults.map(({ name, value }) => [name, value]));
  const object = { ...plan.template };
  for (const entry of plan.defaults)
    if (isContainer(entry.value)) object[entry.name] = expandDefault(entry, plan, false, undefined);
  return object;
}

/** Returns a copy of a default value, with the defaults that are nested in it. */
function expandDefault(entry: PropertyDefault, plan: Plan, keepValid: boolean, outer: Expansion | undefined): Json {
  const { part, name, value, expansions } = entry;
  if (!isContainer(value)) return value;
  const expansion = outer ?? { stack: [], count: 0 };
  if (expansion.stack.includes(part) || expansion.count++ >= MAX_EXPANSIONS) return value;
  let expanded = outer ? undefined : expansions.get(keepValid);
  if (expanded === undefined) {
    expansion.stack.push(part);
    expanded = fillDefaults(plan.getChildNodes(name), value, keepValid, expansion);
    expansion.stack.pop();
    if (outer) return expanded;
    expansions.set(keepValid, expanded);
  }
  return copyDeeply(expanded);
}

function copyDeeply(value: Json): Json {
  if (!isContainer(value)) return value;
  return Array.isArray(value) ? value.map(copyDeeply) : copyObject(value, copyDeeply);
}

/** Avoids a spread, since V8 is slow at adding a property to its result. */
function copyObject(object: JsonObject, copyChild?: (child: Json) => Json): JsonObject {
  const copy: JsonObject = {};
  for (const name of Object.keys(object)) {
    const child = object[name] as Json;
    setOwnProperty(copy, name, copyChild ? copyChild(child) : child);
  }
  return copy;
}
