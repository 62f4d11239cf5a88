import type { Statement, TypeDeclaration } from "../../grammar/syntax.js";
import { isBuiltInReference } from "../check/built-ins.js";
import type { ParsedFile } from "../source.js";
import { getStatementReferences, type Occurrence } from "../symbols/occurrences.js";
import { flattenStatements } from "../symbols/outline.js";

export interface TypeUse {
  readonly file: ParsedFile;
  readonly declaration: TypeDeclaration;
  /** The other declarations that refer to the type. */
  readonly users: Statement[];
}

/** Returns each declared type, by name, with the declarations that refer to it. */
export function collectTypeUses(files: readonly ParsedFile[]): Map<string, TypeUse> {
  const uses = new Map<string, TypeUse>();
  const statements = files.map((file) => flattenStatements(file.tree.statements));
  files.forEach((file, index) => {
    for (const node of statements[index] ?? [])
      if (node.kind === "type") uses.set(node.name.text, { file, declaration: node, users: [] });
  });
  for (const owners of statements) for (const owner of owners) if (!("body" in owner)) addUser(uses, owner);
  return uses;
}

function addUser(uses: ReadonlyMap<string, TypeUse>, owner: Statement): void {
  const { names, nodes } = getStatementReferences(owner);
  for (let index = 0; index < names.length; index++) {
    const use = uses.get(names[index] as string);
    if (use === undefined || use.declaration === owner) continue;
    if (refersToDeclaration(nodes[index] ?? [], use.declaration)) use.users.push(owner);
  }
}

function refersToDeclaration(nodes: readonly Occurrence["node"][], declaration: TypeDeclaration): boolean {
  for (const node of nodes) if (node?.kind !== "reference" || !isBuiltInReference(node, declaration)) return true;
  return false;
}
