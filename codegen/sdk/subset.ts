import { findClosestName } from "../../compiler/diagnostics/suggest.js";
import { TypeHierarchies } from "../../compiler/graph/hierarchies.js";
import type { Capability, Model } from "../../compiler/model.js";
import { collectReferencedTypes } from "../referenced-types.js";

function getSelectorNames({ id, name, rest, mcp }: Capability): unknown[] {
  return [id, name, rest?.operationId, mcp?.name];
}

/** Returns each of `names` that selects nothing, with the closest valid name. */
export function findUnknownSubsetNames(
  { groups, webhooks }: Model,
  names: readonly string[],
): [string, string | undefined][] {
  const allNames = [
    ...groups.map(({ name }) => name),
    ...groups.flatMap(({ capabilities }) => capabilities.flatMap(getSelectorNames)),
    ...webhooks.map(({ name }) => name),
  ];
  const validNames = new Set(allNames.filter((name) => typeof name === "string"));
  return names.filter((name) => !validNames.has(name)).map((name) => [name, findClosestName(name, validNames)]);
}

/** Returns a model with only the named groups, operations and webhooks, and the types that they reference. */
export function selectModelSubset(model: Model, names: readonly string[]): Model {
  const selected = new Set<unknown>(names);
  // A group's name does not also select operations of that name elsewhere.
  const selectedGroups = model.groups.filter(({ name }) => selected.delete(name));
  const groups = model.groups.flatMap((group) => {
    if (selectedGroups.includes(group)) return [group];
    const capabilities = group.capabilities.filter((capability) =>
      getSelectorNames(capability).some((name) => selected.has(name)),
    );
    return capabilities.length === 0 ? [] : [{ ...group, capabilities }];
  });
  const webhooks = model.webhooks.filter(({ name }) => names.includes(name));

  const types = new Set<string>();
  const generics = new Set<string>();
  const schemas = groups
    .flatMap(({ capabilities }) => capabilities)
    .flatMap(({ input, output, dryRun, errors, rest }) => [
      input,
      output,
      dryRun?.schema,
      ...[rest?.body, ...(rest?.responses ?? [])].flatMap((content) => Object.values(content?.alternateSchemas ?? {})),
      ...Array.from(errors.values(), ({ schema }) => schema),
    ]);
  for (const schema of [...schemas, model.root, ...webhooks.map(({ input }) => input)])
    collectReferencedTypes(schema, model, types, generics);
  // An instantiation contains every reference of its generic type, so following the named types is enough.
  const hierarchies = new TypeHierarchies(model.types);
  for (const name of types) {
    collectReferencedTypes(model.types.get(name)?.schema, model, types, generics);
    // Nothing refers to the subtypes that a discriminator selects.
    for (const subtype of hierarchies.find(name)?.members.keys() ?? []) types.add(subtype);
  }
  return {
    ...model,
    groups,
    webhooks,
    signatures: [],
    types: new Map([...model.types].filter(([name]) => types.has(name))),
    generics: new Map([...model.generics].filter(([name]) => generics.has(name))),
  };
}
