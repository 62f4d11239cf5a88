import type { TypeGraph } from "../../graph/type-graph.js";
import type { Model } from "../../model.js";
import type { Definitions } from "../../schema/references.js";
import type { CheckedCapability } from "../api/capability.js";
import type { CheckedApi } from "../api/index.js";
import type { CheckerState, RuleSites } from "../checker-state.js";

/** The input of a rule that compares declarations with each other. The model may hold `hasError` schemas. */
export interface ProgramRuleContext {
  readonly state: CheckerState;
  readonly model: Model;
  readonly api: CheckedApi;
}

/** The input of a rule that checks each site or signature by itself, and reads named types only from `definitions`. */
export interface RuleContext {
  readonly state: CheckerState;
  readonly sites: RuleSites;
  readonly signatures: readonly CheckedCapability[];
  readonly definitions: Definitions;
  readonly graph: TypeGraph;
  /** The graph without the keywords that were set with `@`. An issue that only those cause is at most a warning. */
  readonly shortSyntaxGraph: TypeGraph;
}
