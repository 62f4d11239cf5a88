import { findPaginationIssues } from "../../compiler/check/rules/pagination.js";
import { TypeGraph } from "../../compiler/graph/type-graph.js";
import { type Capability, getAllCapabilities, type Model } from "../../compiler/model.js";
import { type Pagination, parsePagination } from "../../compiler/pagination.js";
import type { JsonObject } from "../../compiler/schema/json.js";
import type { ApiConfig } from "./config.js";
import { ConfigError, createUnknownNameError } from "./config-error.js";
import { indexOperations } from "./index-operations.js";

/** Returns `model` with the configured `pagination`. An operation's entry overrides its group's, and that overrides `*`. */
export function applyPagination(model: Model, config: NonNullable<ApiConfig["pagination"]>): Model {
  const graph = new TypeGraph(model);
  const operations = indexOperations(model);
  const groups = new Map([
    ...model.groups.map(({ name, capabilities }) => [name, capabilities] as const),
    ["*", getAllCapabilities(model)],
  ]);
  const getSpecificity = (name: string): number => (name === "*" ? 0 : groups.has(name) ? 1 : 2);
  const paginations = new Map<Capability, Pagination | undefined>();
  for (const name of Object.keys(config).sort((a, b) => getSpecificity(a) - getSpecificity(b))) {
    const key = ["pagination", name];
    const option = config[name] as JsonObject | false;
    const findIssue = (capability: Capability): string | undefined =>
      option ? findPaginationIssues(option, { ...capability, hasRoute: !!capability.rest }, graph)[0]?.[1] : undefined;
    const operation = groups.has(name) ? undefined : operations.get(name);
    const candidates = operation ? [operation] : groups.get(name)?.filter(({ effect }) => !option || effect === "read");
    if (candidates === undefined)
      throw createUnknownNameError(key, "operation or group", [...operations.keys(), ...groups.keys()]);
    const matches = candidates.filter((capability) => findIssue(capability) === undefined);
    if (matches.length === 0) {
      const [first] = candidates;
      const example = first === undefined ? "" : `. In ${first.id}, ${findIssue(first)}`;
      throw new ConfigError(key, (operation && findIssue(operation)) ?? `it matches no \`read\` operation${example}`);
    }
    for (const capability of matches) paginations.set(capability, parsePagination(option));
  }
  const applyToCapability = (capability: Capability): Capability =>
    paginations.has(capability) ? { ...capability, pagination: paginations.get(capability) } : capability;
  return {
    ...model,
    groups: model.groups.map((group) => ({ ...group, capabilities: group.capabilities.map(applyToCapability) })),
  };
}
