import { createMessage } from "../../diagnostics/catalogue.js";
import { createReplaceFix, createSuggestionFixes } from "../../diagnostics/fixes.js";
import { validateValue } from "../../graph/validate.js";
import { findValueNode } from "../lower/value.js";
import { reportError } from "../report.js";
import type { RuleContext } from "./rule.js";

/** Reports each `= default` that does not match its type. The default of a parameter may omit read-only properties. */
export function checkDefaults({ state, sites, graph }: RuleContext): void {
  for (const { scope, node, value, schema, isInput } of sites.defaults) {
    const type = graph.getNode(schema);
    const issue = validateValue(value, type);
    if (issue === undefined || (isInput && validateValue(value, type, "readOnly") === undefined)) continue;
    const invalidNode = findValueNode(node, issue.path);
    if (invalidNode === node && node.kind === "number" && validateValue(node.text, type) === undefined) {
      reportError(scope, node, createMessage("invalid-default", issue.reason), {
        fixes: [createReplaceFix(node, `"${node.text}"`)],
      });
      continue;
    }
    const { allowed = [] } = issue;
    const getAllowedStrings = (): string[] => allowed.filter((allowedValue) => typeof allowedValue === "string");
    const suggestion =
      invalidNode.kind === "literal" && typeof invalidNode.value === "string"
        ? state.suggestName(invalidNode.value, getAllowedStrings)
        : undefined;
    reportError(scope, invalidNode, createMessage("invalid-default", issue.reason), {
      fixes: createSuggestionFixes(invalidNode, suggestion && JSON.stringify(suggestion)),
    });
  }
}
