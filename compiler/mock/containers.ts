import type { Intersection } from "../graph/intersection.js";
import { ANY_NODE, DETACHED_SCOPE, type GraphNode } from "../graph/node.js";
import { type Json, type JsonObject, setOwnProperty, stringifyJson } from "../schema/json.js";
import type { Mock, MockContext, MockValueGenerator } from "./generator.js";
import { generateMatchingText } from "./pattern.js";
import { getLowerBound, getUpperBound } from "./scalars.js";

/** The most items or undeclared properties that are generated, whatever the type's minimum is. */
const MAX_SIZE = 1000;
const MAX_UNIQUE_ATTEMPTS = 8;

/** Generates an array that matches the item types, length bounds, `contains` and `uniqueItems` of `type`. */
export function mockArray(type: Intersection, context: MockContext, generator: MockValueGenerator): Mock {
  const containedNodes = type.parts.flatMap(({ contains, keywords: { minContains = 1 } }) =>
    contains === undefined ? [] : new Array<GraphNode>(Math.min(Number(minContains), MAX_SIZE)).fill(contains),
  );
  const minLength = Math.min(getLowerBound(type, "minItems", containedNodes.length), MAX_SIZE);
  const defaultLength = Math.min(
    Math.max(context.depth <= 2 ? 2 : 1, type.tupleLength),
    getUpperBound(type, "maxItems"),
  );
  const targetLength = Math.max(minLength, context.isMinimal ? 0 : defaultLength);
  const isUnique = type.getKeywordValues("uniqueItems").includes(true);

  const items: Json[] = [];
  const itemKeys = new Set<string>();
  let { variant } = context;
  while (items.length < targetLength) {
    const index = items.length;
    const isOptional = index >= minLength;
    if (isOptional && !generator.hasOptionalBudget()) break;
    const nodes = [...type.getItem(index), containedNodes[index] ?? ANY_NODE];
    // Only the first item echoes the caller's values, or all items would have the same id.
    const generateItem = (): Mock =>
      generator.generateValue(nodes, { ...context, variant: variant++, echo: index === 0 ? context.echo : {} });
    let item = generateItem();
    const isDuplicate = (): boolean => itemKeys.has(stringifyJson(item.value));
    for (let attempt = 0; isUnique && isDuplicate() && attempt < MAX_UNIQUE_ATTEMPTS; attempt++) item = generateItem();
    if (isOptional && (!item.isValid || isDuplicate())) break;
    items.push(item.value);
    if (!item.isValid) return { value: items, isValid: false };
    if (isUnique || targetLength > minLength) itemKeys.add(stringifyJson(item.value));
  }
  return { value: items, isValid: true };
}

/** Generates an object that matches `type`, without the properties that `generator` omits. */
export function mockObject(type: Intersection, context: MockContext, generator: MockValueGenerator): Mock {
  const object: JsonObject = {};
  const maxSize = getUpperBound(type, "maxProperties");
  const dependencies = type.parts.flatMap((part) => part.dependencies.filter(({ isNameList }) => isNameList));
  let size = 0;
  let isValid = true;

  const addProperty = (name: string, isRequired: boolean): void => {
    if (Object.hasOwn(object, name) || (!isRequired && size >= maxSize)) return;
    const nodes = type.getProperty(name, "skip");
    if (nodes.some((node) => generator.isOmitted(node))) return;
    const property = generator.generateValue(nodes, { ...context, name });
    if (!property.isValid && !isRequired) return;
    isValid &&= property.isValid;
    setOwnProperty(object, name, property.value);
    size++;
    for (const { trigger, node } of dependencies)
      if (trigger === name) for (const dependentName of node.required) addProperty(dependentName, true);
  };
  const isDeprecated = (name: string): boolean =>
    type.getDeclaredProperty(name).some(({ keywords }) => keywords.deprecated);

  const { names, required } = type.keys;
  for (const name of names) {
    if (required.has(name)) addProperty(name, true);
    else if (!context.isMinimal && generator.hasOptionalBudget() && !isDeprecated(name)) addProperty(name, false);
  }

  const declaredNames = type.parts.flatMap(({ properties }) => [...(properties?.keys() ?? [])]);
  const isMap = declaredNames.length === 0 && type.parts.some(hasUndeclaredPropertyType);
  const minSize = Math.min(getLowerBound(type, "minProperties", isMap && !context.isMinimal ? 1 : 0), MAX_SIZE);
  for (const name of declaredNames) if (size < minSize) addProperty(name, false);
  for (let variant = 0; size < minSize && variant < minSize + 3; variant++) {
    addProperty(generatePropertyName(type, { ...context, name: "key", variant }, generator), false);
  }
  return { value: object, isValid };
}

function hasUndeclaredPropertyType({ additionalProperties, keywords }: GraphNode): boolean {
  return typeof additionalProperties?.source === "object" || keywords.patternProperties !== undefined;
}

function generatePropertyName(type: Intersection, context: MockContext, generator: MockValueGenerator): string {
  const [pattern] = type.keys.patterns;
  const match = pattern === undefined ? undefined : generateMatchingText(pattern, 3, context.variant);
  if (match !== undefined) return match;
  const nodes = [DETACHED_SCOPE.getNode({ type: "string" }), ...type.parts.flatMap((part) => part.propertyNames ?? [])];
  return String(generator.generateValue(nodes, context).value);
}
