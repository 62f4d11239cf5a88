import type { TypeDeclaration, TypeNode } from "../../../grammar/syntax.js";
import { patchNodes } from "../../../grammar/walk.js";
import { groupBy } from "../../collections.js";
import type { Capability, TypeWithSyntax } from "../../model.js";
import { findPointerName, renamePointer } from "../../symbols/occurrences.js";

/** A group's capabilities and all the types that they reach. */
export interface GroupSyntax {
  readonly capabilities: readonly Capability[];
  readonly declarations: readonly TypeDeclaration[];
}

/**
 * Gives each qualified type the name that it has in the source, so that a type in another group cannot change this
 * group's documents. A name stays qualified only if this group needs it for something else too.
 */
export function restoreSourceNames(group: GroupSyntax): GroupSyntax {
  const usedNames = new Set(group.declarations.flatMap(({ parameters = [] }) => parameters.map(({ text }) => text)));
  patchGroup(group, (node) => {
    const name = getTargetName(node);
    if (name !== undefined) usedNames.add(name);
    return undefined;
  });
  const renames = new Map<string, string>();
  for (const [sourceName, [first, second]] of groupBy(group.declarations, (type) => type.sourceName))
    if (sourceName !== undefined && second === undefined && !usedNames.has(sourceName))
      renames.set((first as TypeDeclaration).name.text, sourceName);

  return patchGroup(group, (node) => {
    const name = node.kind === "type" ? node.name.text : getTargetName(node);
    const text = name === undefined ? undefined : renames.get(name);
    if (text === undefined) return undefined;
    if (node.kind === "literal") return { value: renamePointer(node.value as string, text) };
    return { name: node.kind === "type" ? { ...node.name, text } : text };
  });
}

/** Returns the type name in a reference, or in a string such as `"#/$defs/Money"`. */
function getTargetName(node: TypeNode | TypeDeclaration): string | undefined {
  if (node.kind === "reference") return node.name;
  return node.kind === "literal" && typeof node.value === "string" ? findPointerName(node.value) : undefined;
}

function patchGroup(
  { capabilities, declarations }: GroupSyntax,
  getPatch: (node: TypeNode | TypeDeclaration) => object | undefined,
): GroupSyntax {
  const patch = <Node extends object>(node: Node): Node => patchNodes(node, (child) => getPatch(child as TypeNode));
  const patchType = (type: TypeWithSyntax): TypeWithSyntax => ({ ...type, syntax: patch(type.syntax) });
  return {
    declarations: declarations.map(patch),
    capabilities: capabilities.map(({ syntax, errors, dryRun, ...rest }) => ({
      ...rest,
      syntax: patch({ ...syntax, options: undefined }),
      errors: new Map([...errors].map(([status, type]) => [status, patchType(type)])),
      dryRun: dryRun && patchType(dryRun),
    })),
  };
}
