import { createBuiltInNode } from "../../grammar/builders.js";
import { printType } from "../../grammar/print/index.js";
import type { ObjectNode, PropertyMember, TypeNode } from "../../grammar/syntax.js";
import { mapChildTypes, stripAnnotations } from "./strip-annotations.js";

/** A union of more string literals is shown as `string`. */
const MAX_LITERAL_COUNT = 12;

/**
 * Returns `input` without constraints and long enums, and with its most deeply nested objects as `object`, until it fits
 * or only the parameters remain.
 */
export function abbreviateInput(input: TypeNode, characterBudget: number): TypeNode {
  const bare = stripConstraints(input);
  const collapsed = [bare, stripAnnotations(bare, 2)];
  return collapsed.find((node) => printType(node).length <= characterBudget) ?? stripAnnotations(bare, 1);
}

function stripConstraints(node: TypeNode): TypeNode {
  if (node.kind === "bounded" || node.kind === "pattern") return stripConstraints(node.type);
  const isString = (operand: TypeNode): boolean => operand.kind === "literal" && typeof operand.value === "string";
  if (node.kind === "union" && node.operands.length > MAX_LITERAL_COUNT && node.operands.every(isString))
    return createBuiltInNode("string");
  const copy = mapChildTypes(node, stripConstraints);
  if (copy.kind !== "object") return copy;
  return {
    ...copy,
    members: { ...copy.members, items: copy.members.items.map((item) => ({ ...item, keywords: [] })) },
  };
}

/** Returns the parameters of `input` that a call must have, without their types. */
export function getRequiredNames(input: TypeNode): TypeNode {
  const required = filterParameters(input, (parameter) => !parameter.optional && parameter.default === undefined);
  const items = required.members.items.map((item) => ({ ...item, type: undefined, keywords: [] }) as PropertyMember);
  return { ...required, members: { ...required.members, items } };
}

export function filterParameters(input: TypeNode, isKept: (parameter: PropertyMember) => boolean): ObjectNode {
  const { members } = input as ObjectNode;
  const items = members.items.filter((member) => member.kind === "property" && isKept(member));
  return { ...(input as ObjectNode), members: { ...members, items } };
}
