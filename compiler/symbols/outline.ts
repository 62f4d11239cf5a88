import type { Statement } from "../../grammar/syntax.js";
import type { ParsedFile } from "../source.js";
import { getTypeReferences } from "./occurrences.js";

/** The names that a file declares and uses, by which the language server groups files into programs. */
export interface FileOutline {
  /** The file's declarations of which a program has at most one. */
  readonly anchors: readonly ("server" | "schema")[];
  readonly groups: readonly string[];
  readonly types: readonly string[];
  /** Returns the names of the types that the file uses but neither declares nor imports. */
  getExternalTypeNames(): readonly string[];
}

const outlineCache = new WeakMap<ParsedFile, FileOutline>();

export function getFileOutline(file: ParsedFile): FileOutline {
  const outline = outlineCache.get(file) ?? buildOutline(file);
  outlineCache.set(file, outline);
  return outline;
}

/** Returns the statements, including those inside blocks, in source order. */
export function flattenStatements(statements: readonly Statement[], flattened: Statement[] = []): Statement[] {
  for (const statement of statements) {
    flattened.push(statement);
    if ("body" in statement) flattenStatements(statement.body.items, flattened);
  }
  return flattened;
}

function buildOutline(file: ParsedFile): FileOutline {
  const statements = flattenStatements(file.tree.statements);
  const types = statements.flatMap((statement) => (statement.kind === "type" ? statement.name.text : []));
  let externalTypeNames: string[] | undefined;
  const findExternalTypeNames = (): string[] => {
    const names = new Set(getTypeReferences(file).map(({ name }) => name));
    for (const name of types) names.delete(name);
    for (const statement of statements)
      for (const { name, alias } of statement.kind === "import" ? statement.specifiers.items : [])
        names.delete((alias ?? name).text);
    return [...names];
  };
  return {
    anchors: statements.flatMap(({ kind }) => (kind === "server" || kind === "schema" ? kind : [])),
    groups: statements.flatMap((statement) => (statement.kind === "group" ? statement.name.text : [])),
    types,
    getExternalTypeNames: () => (externalTypeNames ??= findExternalTypeNames()),
  };
}
