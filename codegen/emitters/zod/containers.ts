import type { Declaration } from "../../../compiler/graph/declarations.js";
import { getConjuncts, Intersection } from "../../../compiler/graph/intersection.js";
import { ANY_NODE, type GraphNode, NEVER_NODE } from "../../../compiler/graph/node.js";
import { DEFAULTED } from "../../../compiler/graph/views.js";
import { ANY_KIND, KINDS } from "../../../compiler/schema/kinds.js";
import type { Schema } from "../../../compiler/schema/schema.js";
import { formatInlineLiteral, formatObjectKey, INDENT } from "../../text/literals.js";
import { convertAll, convertNode } from "./convert.js";
import { isOmitted, isRejected } from "./omitted-properties.js";
import { formatPattern } from "./scalars.js";
import {
  appendChecks,
  EXACT_VIEW,
  enterChild,
  formatList,
  hasLogic,
  isTolerant,
  MAX_INLINE_DEPTH,
  type Scope,
  UNKNOWN_CODE,
  type ZodCode,
} from "./scope.js";

/** Returns the `additionalProperties` that the view enforces. */
function getAdditionalProperties({ additionalProperties }: GraphNode, { view }: Scope): GraphNode | undefined {
  return additionalProperties === NEVER_NODE && isTolerant(view) ? undefined : additionalProperties;
}

/** Converts the schemas of one property. Undefined if the view leaves it out of the shape. */
function convertProperty(nodes: readonly GraphNode[], isRequired: boolean, scope: Scope): string | undefined {
  if (!nodes.some((node) => isOmitted(node, scope))) {
    const { text } = convertAll(nodes, scope);
    return isRequired ? text : `${text}.optional()`;
  }
  if (isTolerant(scope.view)) return undefined;
  if (nodes.some(isRejected)) return `${scope.file.importHelper("readOnly")}()`;
  return `${convertAll(nodes, scope).text}.optional()`;
}

/** Converts `additionalProperties` or a value of `patternProperties`. */
function convertUndeclared(node: GraphNode, scope: Scope): string {
  if (!isOmitted(node, scope)) return convertNode(node, scope).text;
  return isTolerant(scope.view) ? UNKNOWN_CODE.text : convertNode(isRejected(node) ? NEVER_NODE : node, scope).text;
}

/** A server that fills in a default always sends the property. */
function isAlwaysPresent(nodes: readonly GraphNode[], { view }: Scope): boolean {
  return nodes.some(({ ownTraits }) => ownTraits & DEFAULTED & ~view.activeTraits) && isTolerant(view);
}

function formatShape(entries: readonly string[], { indent }: Scope): string {
  if (entries.length === 0) return "{}";
  const [first = ""] = entries;
  if (entries.length === 1 && first.length < 60 && !first.includes("\n")) return `{ ${first} }`;
  return `{\n${indent}${INDENT}${entries.join(`,\n${indent}${INDENT}`)},\n${indent}}`;
}

/** Converts the object keywords of `node`. */
export function convertObject(node: GraphNode, scope: Scope): ZodCode {
  const inner = enterChild(scope, scope.indent + INDENT);
  const additional = getAdditionalProperties(node, scope);
  const hasPatterns = node.patternProperties.length > 0;
  const required = new Set(node.required);
  const entries: string[] = [];
  const addProperty = (name: string, child: GraphNode, isDeclaredRequired: boolean): void => {
    const nodes = [child];
    const isRequired = (isDeclaredRequired || isAlwaysPresent(nodes, scope)) && !scope.optionalNames.includes(name);
    // Without an entry, `additionalProperties` would apply to a write-only property.
    const isDropped = isTolerant(scope.view) && scope.optionalNames.includes(name);
    const text =
      (isDropped ? undefined : convertProperty(nodes, isRequired, inner)) ?? (additional && "z.unknown().optional()");
    if (text !== undefined) entries.push(`${formatObjectKey(name)}: ${text}`);
  };
  node.properties?.forEach((child, name) => {
    addProperty(name, child, required.delete(name));
  });
  for (const name of required) addProperty(name, hasPatterns ? ANY_NODE : (additional ?? ANY_NODE), true);

  const shape = formatShape(entries, scope);
  let text: string;
  if (hasPatterns || additional === ANY_NODE || (additional === undefined && node.properties === undefined))
    text = `z.looseObject(${shape})`;
  else if (additional === undefined) text = `${scope.file.importHelper("openObject")}(${shape})`;
  else if (additional === NEVER_NODE) text = `z.strictObject(${shape})`;
  else text = `z.object(${shape}).catchall(${convertUndeclared(additional, enterChild(scope, scope.indent))})`;
  return appendChecks({ text, kinds: KINDS.object, isObject: true }, getObjectChecks(node, additional, inner), scope);
}

function getObjectChecks(node: GraphNode, additional: GraphNode | undefined, inner: Scope): string[] {
  const { file } = inner;
  const { minProperties, maxProperties } = node.keywords;
  const checks: string[] = [];
  for (const [pattern, child] of node.patternProperties) {
    const regex = formatPattern(pattern);
    if (regex !== undefined)
      checks.push(`${file.importHelper("patternProperties")}(${regex}, ${convertUndeclared(child, inner)})`);
  }
  if (node.patternProperties.length > 0 && additional !== undefined && additional !== ANY_NODE)
    checks.push(formatOtherProperties([node], additional, inner));
  if (node.propertyNames !== undefined)
    checks.push(
      `${file.importHelper("propertyNames")}(${convertNode(node.propertyNames, { ...inner, view: EXACT_VIEW, kinds: KINDS.string }).text})`,
    );
  if ((minProperties ?? maxProperties) !== undefined) {
    const bounds = `${Number(minProperties ?? 0)}, ${Number(maxProperties ?? Number.POSITIVE_INFINITY)}`;
    checks.push(`${file.importHelper("propertyCount")}(${bounds})`);
  }
  return checks;
}

/** Formats the check that applies `node` to each property that none of `parts` declares. */
function formatOtherProperties(parts: readonly GraphNode[], node: GraphNode, inner: Scope): string {
  const names = formatInlineLiteral(parts.flatMap(({ properties }) => [...(properties?.keys() ?? [])]));
  const patterns = parts.flatMap((part) => part.patternProperties.flatMap(([key]) => formatPattern(key) ?? []));
  const schema = convertUndeclared(node, inner);
  return `${inner.file.importHelper("otherProperties")}(${names}, [${patterns.join(", ")}], ${schema})`;
}

/** Returns the check for `unevaluatedProperties`, if the evaluated properties do not depend on the value. */
export function getUnevaluatedChecks(node: GraphNode, scope: Scope): string[] {
  const { unevaluatedProperties: schema, unevaluatedItems, $dynamicRef } = node.keywords;
  if ((unevaluatedItems ?? true) !== true) scope.file.reportUnchecked("unevaluatedItems");
  if ($dynamicRef !== undefined) scope.file.reportUnchecked("$dynamicRef");
  if (schema === undefined || schema === true || (schema === false && isTolerant(scope.view))) return [];
  const parts = getConjuncts([node]);
  const evaluatesAll = (part: GraphNode): boolean =>
    part.additionalProperties !== undefined || (part !== node && part.keywords.unevaluatedProperties !== undefined);
  if (parts.some(evaluatesAll)) return [];
  if (!parts.some(hasLogic))
    return [
      formatOtherProperties(parts, node.scope.getNode(schema as Schema), enterChild(scope, scope.indent + INDENT)),
    ];
  scope.file.reportUnchecked("unevaluatedProperties");
  return [];
}

/** Whether the own keywords of `node` constrain only the properties that it declares or requires. */
function isMergeable(node: GraphNode, scope: Scope): boolean {
  const { minProperties, maxProperties, unevaluatedProperties } = node.keywords;
  return (
    !hasLogic(node) &&
    node.patternProperties.length === 0 &&
    (getAdditionalProperties(node, scope) ?? ANY_NODE) === ANY_NODE &&
    (node.propertyNames ?? minProperties ?? maxProperties ?? unevaluatedProperties) === undefined
  );
}

/**
 * Merges an intersection of objects into one `ZodObject`, which spreads the shape of each of `targets`.
 * @param parts - The inline operands.
 * @returns Undefined if only a check of each operand is exact.
 */
export function mergeObjects(
  parts: readonly GraphNode[],
  targets: readonly GraphNode[],
  scope: Scope,
): ZodCode | undefined {
  const bases = targets.map((target) => getConjuncts([target]));
  const conjuncts = [...new Set([...bases.flat(), ...parts])];
  if (scope.inlineDepth >= MAX_INLINE_DEPTH || !conjuncts.every((node) => isMergeable(node, scope))) return undefined;
  const baseNames = targets.map(({ declaration }) => scope.file.findObjectName(declaration as Declaration, scope));
  if (baseNames.includes(undefined)) return undefined;

  const ownNames = new Set(new Intersection(parts).keys.names);
  const inheritedNames = new Set<string>();
  for (const base of bases) {
    for (const name of new Intersection(base).keys.names) {
      if (inheritedNames.has(name) || scope.optionalNames.includes(name)) ownNames.add(name);
      inheritedNames.add(name);
    }
  }
  const merged = new Intersection(conjuncts);
  const inner = enterChild(scope, scope.indent + INDENT);
  const overriding = { ...inner, inlineDepth: scope.inlineDepth + 1 };
  const entries = baseNames.map((name) => `...${name}.shape`);
  for (const name of ownNames) {
    const nodes = merged.getDeclaredProperty(name);
    const isInherited = inheritedNames.has(name);
    const isRequired =
      (merged.keys.required.has(name) || isAlwaysPresent(nodes, scope)) && !scope.optionalNames.includes(name);
    const text =
      convertProperty(nodes, isRequired, isInherited ? overriding : inner) ??
      (isInherited ? "z.unknown().optional()" : undefined);
    if (text !== undefined) entries.push(`${formatObjectKey(name)}: ${text}`);
  }
  const isLoose = conjuncts.some(({ additionalProperties }) => additionalProperties === ANY_NODE);
  const create = isLoose ? "z.looseObject" : scope.file.importHelper("openObject");
  return { text: `${create}(${formatShape(entries, scope)})`, kinds: KINDS.object, isObject: true };
}

/** Converts the array keywords of `node`. */
export function convertArray(node: GraphNode, scope: Scope): ZodCode {
  const { file } = scope;
  const { prefixItems, items = ANY_NODE, contains, keywords } = node;
  const minItems = Number(keywords.minItems ?? 0);
  const maxItems = Number(keywords.maxItems ?? Number.POSITIVE_INFINITY);
  const inner = enterChild(scope, scope.indent + INDENT);
  const convertItems = (): string => convertNode(items, enterChild(scope, scope.indent)).text;
  const checks: string[] = [];
  let text: string;
  if (prefixItems.length === 0) {
    text = `z.array(${convertItems()})${minItems > 0 ? `.min(${minItems})` : ""}`;
    if (Number.isFinite(maxItems)) text += `.max(${maxItems})`;
  } else {
    const codes = prefixItems.slice(0, maxItems).map((item) => convertNode(item, inner));
    const elements = codes.map((code, index) => code.text + (index < minItems ? "" : ".optional()"));
    const hasRest = items !== NEVER_NODE && maxItems > prefixItems.length;
    text = `z.tuple(${formatList("[", elements, "]", scope)}${hasRest ? `, ${convertItems()}` : ""})`;
    // Zod fills in a missing element whose schema accepts `undefined`, before it runs the tuple's checks.
    if (
      minItems > prefixItems.length ||
      minItems > maxItems ||
      codes.slice(0, minItems).some(({ kinds }) => kinds === ANY_KIND)
    )
      text = `${file.importHelper("allOf")}(${text}, z.array(z.unknown()).min(${minItems}))`;
    if (hasRest && Number.isFinite(maxItems)) checks.push(`z.maxLength(${maxItems})`);
  }
  if (keywords.uniqueItems === true) checks.push(`${file.importHelper("uniqueItems")}()`);
  if (contains !== undefined) {
    const bounds = `${Number(keywords.minContains ?? 1)}, ${Number(keywords.maxContains ?? Number.POSITIVE_INFINITY)}`;
    checks.push(`${file.importHelper("contains")}(${convertNode(contains, inner).text}, ${bounds})`);
  }
  return appendChecks({ text, kinds: KINDS.array }, checks, scope);
}
