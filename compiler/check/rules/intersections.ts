import type { CompositeNode, TypeNode } from "../../../grammar/syntax.js";
import { createMessage } from "../../diagnostics/catalogue.js";
import type { Fix } from "../../diagnostics/diagnostic.js";
import { createReplaceFix } from "../../diagnostics/fixes.js";
import { findContradiction } from "../../graph/contradiction.js";
import { reportError } from "../report.js";
import { getSourceText, type Scope } from "../scope.js";
import type { RuleContext } from "./rule.js";

/** Reports each `A & B` that no value can satisfy. */
export function checkIntersections({ sites, shortSyntaxGraph }: RuleContext): void {
  for (const { scope, node, operands } of sites.intersections) {
    const contradiction = findContradiction(operands.map((operand) => shortSyntaxGraph.getNode(operand)));
    if (contradiction === undefined) continue;
    const { isClosedObject, isInUnion } = contradiction;
    const fixes = isClosedObject && !isInUnion ? createSpreadFixes(node, scope) : createOpenEnumFixes(node, scope);
    const help =
      isClosedObject && isInUnion
        ? "Spread the common properties into each branch: `{ ...Base, a: A } | { ...Base, b: B }`."
        : undefined;
    reportError(scope, node, createMessage("unsatisfiable", contradiction.reason), { fixes, help });
  }
}

/** Returns the fix that rewrites `A & { b: B }` as `{ ...A, b: B }`. */
function createSpreadFixes(node: CompositeNode, scope: Scope): Fix[] {
  if (node.operands.some(({ kind }) => kind === "described")) return [];
  const formatMembers = (operand: TypeNode): string => {
    const text = getSourceText(scope, operand);
    const canInline = operand.kind === "object" && !operand.untyped && !text.includes("//");
    return canInline ? text.slice(1, -1).trim().replace(/[,;]$/, "") : `...${text}`;
  };
  return [
    createReplaceFix(
      node,
      `{ ${node.operands.map(formatMembers).filter(Boolean).join(", ")} }`,
      "Merge the properties with a spread",
    ),
  ];
}

/** Returns the fix for TypeScript's `"a" | (string & {})`, where plain `string` keeps the literals. */
function createOpenEnumFixes(node: CompositeNode, scope: Scope): Fix[] {
  const typeName = /^(string|number)\s*&\s*\{\s*\}$/.exec(getSourceText(scope, node))?.[1];
  return typeName === undefined ? [] : [createReplaceFix(node, typeName)];
}
