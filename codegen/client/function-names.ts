import type { Capability } from "../../compiler/model.js";
import type { NamedGroup } from "../group-names.js";
import { deduplicateIdentifiers, toValueIdentifier } from "../text/identifiers.js";

/** The other values that functions.ts declares or imports. */
const RESERVED_NAMES =
  "api bindOperation createConnection guides isError refreshOnUnauthorized runtime schemas server types withResponse";

/** Returns the name of each capability's function in functions.ts: `reposGet` for `repos.get`. */
export function nameFunctions(groups: readonly NamedGroup[]): Map<Capability, string> {
  const capabilities = groups.flatMap(({ group }) => group.capabilities);
  const names = deduplicateIdentifiers(
    groups.flatMap(({ group }) => group.capabilities.map(({ name }) => toValueIdentifier(`${group.name} ${name}`))),
    RESERVED_NAMES.split(" "),
  );
  return new Map(capabilities.map((capability, index) => [capability, names[index] as string]));
}
