import { createMessage } from "../../diagnostics/catalogue.js";
import { validateValue } from "../../graph/validate.js";
import { findValueNode } from "../lower/value.js";
import { reportError } from "../report.js";
import type { RuleContext } from "./rule.js";

/** Reports each of a capability's `examples` that does not match its signature. */
export function checkExamples({ graph, signatures }: RuleContext): void {
  for (const { capability, options } of signatures) {
    const node = options.getNode("examples");
    if (node === undefined) continue;
    capability.examples.forEach(({ input, output }, index) => {
      const issues = {
        input: validateValue(input, graph.getNode(capability.input), "readOnly"),
        output:
          output === undefined
            ? undefined
            : validateValue(output, graph.getNode(capability.output ?? { type: "null" }), "writeOnly"),
      };
      for (const [direction, issue] of Object.entries(issues)) {
        if (issue)
          reportError(
            options.scope,
            findValueNode(node, [index, direction, ...issue.path]),
            createMessage("invalid-example", issue.reason),
          );
      }
    });
  }
}
