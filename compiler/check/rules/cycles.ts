import { createMessage, type DiagnosticMessage } from "../../diagnostics/catalogue.js";
import { findAliasCycles, findInfiniteTypes } from "../../graph/cycles.js";
import type { TypeGraph } from "../../graph/type-graph.js";
import { findBaseTypeCycle } from "../lower/base-types.js";
import { reportDiagnostic, type Severity } from "../report.js";
import type { ProgramRuleContext, RuleContext } from "./rule.js";

/**
 * Reports types that are defined as themselves or have no finite value. A cycle that exists only through `@keyword`s is
 * a warning.
 */
export function checkCycles({
  state,
  model,
  graph,
  shortSyntaxGraph,
}: ProgramRuleContext & Pick<RuleContext, "graph" | "shortSyntaxGraph">): void {
  const reportedNames = new Set<string>();
  const order = new Map([...model.types.keys()].map((name, index) => [name, index]));
  const reportCycle = (
    severity: Severity,
    cycle: string[],
    formatMessage: (names: string[]) => DiagnosticMessage,
    help?: string,
  ): void => {
    if (cycle.some((name) => reportedNames.has(name))) return;
    const names = cycle.toSorted((a, b) => (order.get(a) ?? 0) - (order.get(b) ?? 0));
    for (const name of names) reportedNames.add(name);
    const declared = state.declared.get(names[0] as string);
    const site = declared
      ? { scope: declared.scope, span: declared.syntax.name }
      : state.hoisted.get(names[0] as string);
    if (site !== undefined) reportDiagnostic(severity, site.scope, site.span, formatMessage(names), { help });
  };
  const reportCycles = (
    findCycles: (source: TypeGraph) => string[][],
    formatMessage: (names: string[]) => DiagnosticMessage,
    help?: string,
  ): void => {
    const cycles = findCycles(graph);
    if (cycles.length > 0)
      for (const cycle of findCycles(shortSyntaxGraph)) reportCycle("error", cycle, formatMessage, help);
    for (const cycle of cycles) reportCycle("warning", cycle, formatMessage, help);
  };

  reportCycles(
    (source) => findAliasCycles(model.types, source),
    (names) => createMessage("alias-cycle", names),
  );
  for (const declared of state.shapeCycles) {
    if (reportedNames.has(declared.syntax.name.text)) continue;
    const cycleNames = new Set([declared, ...findBaseTypeCycle(declared)].map(({ syntax }) => syntax.name.text));
    reportCycle("error", [...cycleNames], (names) => createMessage("alias-cycle", names));
  }
  reportCycles(
    (source) => findInfiniteTypes(model.types, source, reportedNames),
    ([name = ""]) => createMessage("no-finite-value", name),
    "Make a property in the cycle optional, or allow it to be `null`.",
  );
}
