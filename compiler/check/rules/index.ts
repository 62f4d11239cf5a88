import { findAliasCycles, findInfiniteTypes } from "../../graph/cycles.js";
import { TypeGraph } from "../../graph/type-graph.js";
import type { Model } from "../../model.js";
import { omitRawKeywords } from "../../schema/keywords.js";
import type { Definitions } from "../../schema/references.js";
import type { CheckedCapability } from "../api/capability.js";
import type { CheckedApi } from "../api/index.js";
import type { CheckerState, RuleSites } from "../checker-state.js";
import type { UnitCache } from "../unit-cache.js";
import { checkCycles } from "./cycles.js";
import { checkDefaults } from "./defaults.js";
import { checkExamples } from "./examples.js";
import { checkIntersections } from "./intersections.js";
import { checkKeywords } from "./keywords.js";
import { checkPagination } from "./pagination.js";
import { checkRoutes } from "./routes.js";
import type { RuleContext } from "./rule.js";
import { checkScopes } from "./scopes.js";
import { checkStreams } from "./streams.js";

const PROGRAM_RULES = [checkScopes, checkRoutes];
const LOCAL_RULES = [checkIntersections, checkDefaults, checkKeywords, checkExamples, checkStreams, checkPagination];

/** The schemas of the previous run of an incremental checker, if that had no cycle. */
const acyclicTypes = new WeakMap<UnitCache, Model["types"]>();

/** Runs every rule on the lowered program. With `cache`, it skips the units whose rules have passed. */
export function runRules(state: CheckerState, model: Model, api: CheckedApi, cache: UnitCache | undefined): void {
  const graphs = createGraphs(model);
  const { reportCount } = state;
  if (mayHaveCycle(state, model, graphs.graph, cache && acyclicTypes.get(cache)))
    checkCycles({ state, model, api, ...graphs });
  if (cache !== undefined) acyclicTypes.set(cache, state.reportCount === reportCount ? model.types : new Map());
  for (const rule of PROGRAM_RULES) rule({ state, model, api });

  const runLocalRules = (
    sites: RuleSites,
    signatures: readonly CheckedCapability[],
    definitions: Definitions,
  ): void => {
    const context: RuleContext = {
      state,
      sites,
      signatures,
      definitions,
      ...(definitions === model ? graphs : createGraphs(definitions)),
    };
    for (const rule of LOCAL_RULES) rule(context);
  };
  runLocalRules(state.sites, cache === undefined ? api.allSignatures : [], model);
  cache?.runRules(model, (sites, definitions, signature) =>
    runLocalRules(sites, signature ? [signature] : [], definitions),
  );
}

/** A new cycle includes a type that is not among the `previous` ones. */
function mayHaveCycle(
  { shapeCycles }: CheckerState,
  { types }: Model,
  graph: TypeGraph,
  previous: Model["types"] | undefined,
): boolean {
  if (previous === undefined || shapeCycles.size > 0) return true;
  const roots = [...types.values()]
    .filter(({ name, schema }) => previous.get(name)?.schema !== schema)
    .map(({ name }) => name);
  return findAliasCycles(types, graph, roots).length + findInfiniteTypes(types, graph, new Set(), roots).length > 0;
}

function createGraphs(definitions: Definitions): Pick<RuleContext, "graph" | "shortSyntaxGraph"> {
  return {
    graph: new TypeGraph(definitions),
    shortSyntaxGraph: new TypeGraph(definitions, { transform: omitRawKeywords }),
  };
}
