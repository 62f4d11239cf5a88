import { createChildNodeLookup, getApplicableNodes } from "./applicable.js";
import { isReceipt } from "./direction.js";
import { SchemaFeature } from "./features.js";
import { getChild, getChildKeys, hasOwn, isContainer, isObject, type Json, type JsonObject } from "./json.js";
import type { SchemaNode } from "./node.js";

export type ReceiptSlot = readonly [parent: JsonObject, name: string];

/**
 * Returns the properties of `result` that get the call's receipt: its top-level `Receipt` properties, and nested ones
 * that are required and missing. Other nested ones may hold an earlier call's receipt, and are left to the handler.
 */
export function findReceiptSlots(node: SchemaNode, result: Json): ReceiptSlot[] {
  const slots: ReceiptSlot[] = [];
  function visit(nodes: readonly SchemaNode[], value: Json): void {
    if (!isContainer(value) || nodes.length === 0) return;
    const parts = getApplicableNodes(nodes, value);
    const isRequired = (name: string): boolean => parts.some(({ source }) => [source.required].flat().includes(name));
    for (const [name, property] of parts.flatMap((part) => [...part.properties])) {
      if (!isObject(value) || !isReceipt(property)) continue;
      if (value === result || (!hasOwn(value, name) && isRequired(name))) slots.push([value, name]);
    }
    const getNodesForKey = createChildNodeLookup(parts, value);
    for (const key of getChildKeys(value)) visit(getNodesForKey(key, SchemaFeature.receipt), getChild(value, key));
  }
  visit([node], result);
  return slots;
}
