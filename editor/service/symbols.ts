import type { ParsedFile } from "../../compiler/source.js";
import { collapseWhitespace } from "../../compiler/text.js";
import type { Member, Name, Span, Statement } from "../../grammar/syntax.js";
import type { DocumentSymbol, SymbolKind, WorkspaceSymbol } from "./results.js";

const MAX_DETAIL_LENGTH = 80;

export function getDocumentSymbols({ tree, text }: ParsedFile): DocumentSymbol[] {
  const createSymbol = (
    kind: SymbolKind,
    node: Span & { name: Name },
    detail: string,
    children: DocumentSymbol[] = [],
  ): DocumentSymbol => ({
    // Editors reject a symbol with a blank name.
    name: node.name.text.trim() === "" ? "(unnamed)" : node.name.text,
    kind,
    detail,
    start: node.start,
    end: node.end,
    nameSpan: { start: node.name.start, end: node.name.end },
    children,
  });
  const getSourceExcerpt = ({ start, end }: Span): string =>
    collapseWhitespace(text.slice(start, Math.min(end, start + MAX_DETAIL_LENGTH)).toWellFormed());
  const toMemberSymbol = (member: Member): DocumentSymbol | [] =>
    member.kind === "property" ? createSymbol("member", member, member.type ? getSourceExcerpt(member.type) : "") : [];

  function toStatementSymbol(node: Statement): DocumentSymbol | [] {
    if (node.kind === "option" || node.kind === "schema" || node.kind === "import") return [];
    if (node.kind === "signature")
      return createSymbol("capability", node, node.modifiers.map((word) => word.text).join(" "));
    if (node.kind !== "type")
      return createSymbol(node.kind, node, node.kind, node.body.items.flatMap(toStatementSymbol));
    const { type } = node;
    return type.kind === "object"
      ? createSymbol("type", node, "", type.members.items.flatMap(toMemberSymbol))
      : createSymbol("type", node, getSourceExcerpt(type));
  }
  return tree.statements.flatMap(toStatementSymbol);
}

export function findWorkspaceSymbols(files: readonly ParsedFile[], query: string): WorkspaceSymbol[] {
  const letters = [...query.toLowerCase().replace(/\s+/g, "")];
  const matches: WorkspaceSymbol[] = [];
  function collectMatches(
    path: string,
    { name, kind, nameSpan, children }: DocumentSymbol,
    container: string | undefined,
  ): void {
    const qualifiedName =
      kind === "capability" && container !== undefined && query.includes(".") ? `${container}.${name}` : name;
    if (containsSubsequence(qualifiedName.toLowerCase(), letters))
      matches.push({ name, kind, container, path, ...nameSpan });
    if (kind !== "type") for (const child of children) collectMatches(path, child, name);
  }
  for (const file of files) for (const symbol of getDocumentSymbols(file)) collectMatches(file.path, symbol, undefined);
  return matches;
}

function containsSubsequence(text: string, letters: readonly string[]): boolean {
  let index = 0;
  return letters.every((letter) => {
    index = text.indexOf(letter, index) + 1;
    return index > 0;
  });
}
