import type { Capability, Model } from "../../compiler/model.js";
import type { Rest, RestParameter } from "../../compiler/rest-model.js";
import type { Finding } from "../change.js";
import { compareValues } from "../format.js";
import { pairByKeys } from "../pair-by-keys.js";
import { listPlaceholders } from "./operation.js";

/**
 * Whether `capability` only describes an operation of an OpenAPI document, so that its id, its parameter names and its
 * effect are the importer's and are not sent. One that is reviewed or published also has Bowline and MCP callers.
 */
export function isRestOnly({ rest, reviewed }: Capability, { server }: Model): boolean {
  return rest !== undefined && !reviewed && server?.publisher === undefined && server?.base === undefined;
}

/**
 * Finds the parameters that are sent as before under a new name, such as `{id}` and `{bookId}` in a path.
 *
 * @returns `before` with the new names, and a finding for each.
 */
export function applyParameterRenames(before: Capability, after: Capability): [Capability, Finding[]] {
  if (before.rest === undefined || after.rest === undefined) return [before, []];
  const renames = new Map<string, string>();
  for (const [from, to] of pairByKeys(
    listWireKeys(before.rest),
    listWireKeys(after.rest),
    ({ name }) => name,
    ({ key }) => key,
  ))
    if (from !== undefined && to !== undefined && from.name !== to.name) renames.set(from.name, to.name);
  if (renames.size === 0) return [before, []];

  const rename = (name: string): string => renames.get(name) ?? name;
  const { input, rest } = before;
  const renamed: Capability = {
    ...before,
    input: {
      ...input,
      properties: Object.fromEntries(
        Object.entries(input.properties ?? {}).map(([name, type]) => [rename(name), type]),
      ),
      required: (input.required ?? []).map(rename),
    },
    rest: {
      ...rest,
      parameters: rest.parameters.map((parameter) => ({ ...parameter, name: rename(parameter.name) })),
      body: rest.body?.parameter === undefined ? rest.body : { ...rest.body, parameter: rename(rest.body.parameter) },
    },
  };
  return [renamed, [...renames].flatMap(([from, to]) => compareValues("renamed", "parameter name", from, to, "sdk"))];
}

/** Returns each parameter's name, with a key for its position in the request. */
function listWireKeys({ path, parameters, body }: Rest): { name: string; key: string }[] {
  const placeholders = listPlaceholders(path);
  const getKey = ({ location, wireName }: RestParameter): string =>
    `${location} ${location === "path" ? placeholders.indexOf(wireName) : location === "header" ? wireName.toLowerCase() : wireName}`;
  return [
    ...parameters.map((parameter) => ({ name: parameter.name, key: getKey(parameter) })),
    ...(body?.parameter === undefined ? [] : [{ name: body.parameter, key: "" }]),
  ];
}
