import type { GraphNode } from "../../compiler/graph/node.js";
import { KINDS } from "../../compiler/schema/kinds.js";
import { formatBracketedList, formatObjectKey, formatStringLiteral } from "../text/literals.js";

/** The extensions in which OpenAPI Generator and NSwag list a name for each value of `enum`. */
const NAME_EXTENSIONS = ["x-enum-varnames", "x-enumNames"];

type EnumMember = readonly [name: unknown, value: unknown];

/**
 * Returns the statement that exports the values of the enum type `name` under the same name, or undefined if `node` is
 * not an enum of strings or numbers. A bundler drops the object literal if it is unused, which it cannot for `enum`.
 */
export function printEnumValues(name: string, node: GraphNode): string | undefined {
  const members = listMembers(node)?.filter(([, value]) => value !== null) ?? [];
  if (members.length === 0 || node.keywords.const !== undefined) return undefined;
  if (!members.every(([, value]) => typeof value === "string" || typeof value === "number")) return undefined;
  const names = new Set(members.map(([key]) => key).filter((key) => typeof key === "string"));
  const isNamed = names.size === members.length;
  const values = new Map(members.map(([key, value]) => [String(isNamed ? key : value), value]));
  const entries = Array.from(
    values,
    ([key, value]) => `${formatObjectKey(key)}: ${typeof value === "string" ? formatStringLiteral(value) : value}`,
  );
  const head = `export const ${name} = `;
  return `${head}${formatBracketedList("{", entries, "}", "", head.length + " as const".length)} as const;`;
}

/** Returns the values of `node` with their names, if it is an `enum` or a union of inline enums and constants. */
function listMembers({ values, keywords, unions, kinds }: GraphNode): EnumMember[] | undefined {
  if (kinds === KINDS.null) return [];
  if (values !== undefined) {
    const names = NAME_EXTENSIONS.map((keyword) => keywords[keyword]).find(Array.isArray);
    return values.map((value, index) => [names?.[index], value]);
  }
  if (unions.length !== 1) return undefined;
  const members: EnumMember[] = [];
  for (const branch of unions[0]?.branches ?? []) {
    const { title, const: constant } = branch.keywords;
    const inner = constant === undefined ? listMembers(branch) : [[title, constant] as const];
    if (inner === undefined) return undefined;
    for (const member of inner) members.push(member);
  }
  return members;
}
