import type { ParsedFile } from "../../compiler/source.js";
import { getOccurrences, type Occurrence, type OccurrenceRole } from "../../compiler/symbols/occurrences.js";
import { flattenStatements } from "../../compiler/symbols/outline.js";
import type { Prefixed, SignatureNode, Statement, TypeNode } from "../../grammar/syntax.js";
import type { SymbolResolver } from "./resolver.js";
import type { SemanticToken } from "./results.js";

const TOKEN_TYPE_BY_ROLE: Record<OccurrenceRole, SemanticToken["type"]> = {
  server: "namespace",
  group: "namespace",
  capability: "function",
  modifier: "modifier",
  option: "property",
  restKey: "property",
  keyword: "decorator",
  type: "type",
  typeParameter: "typeParameter",
  parameter: "parameter",
  member: "property",
  key: "property",
  word: "enumMember",
};

export function getSemanticTokens(resolver: SymbolResolver, file: ParsedFile): SemanticToken[] {
  const tokens = flattenStatements(file.tree.statements).flatMap(
    (statement) => getDeclarationKeywordToken(file, statement) ?? [],
  );
  for (const occurrence of getOccurrences(file)) {
    const { role, start, end, node } = occurrence;
    if (node?.kind !== "literal")
      tokens.push({
        start,
        end,
        type: TOKEN_TYPE_BY_ROLE[role],
        modifiers: getTokenModifiers(resolver, file, occurrence),
      });
  }
  tokens.sort((a, b) => a.start - b.start);
  // Error recovery can produce overlapping or multi-line tokens, which editors reject.
  let previousEnd = 0;
  return tokens.filter(({ start, end }) => {
    if (start < previousEnd || (file.errors.length > 0 && /[\r\n]/.test(file.text.slice(start, end)))) return false;
    previousEnd = end;
    return true;
  });
}

/** Locates the `import`, `type`, `group`, `server` or `schema` keyword of a declaration, whose span is not in the AST. */
function getDeclarationKeywordToken({ text }: ParsedFile, node: Statement): SemanticToken | undefined {
  if (node.kind === "option" || node.kind === "signature") return undefined;
  const next =
    node.kind === "schema" ? node.type.start : node.kind === "import" ? node.specifiers.start : node.name.start;
  const from = node.keywords.at(-1)?.end ?? node.start;
  const word = node.kind === "type" && node.isConstant ? "const" : node.kind;
  const start = from + text.slice(from, next).lastIndexOf(word);
  return start < from ? undefined : { start, end: start + word.length, type: "keyword", modifiers: [] };
}

function getTokenModifiers(
  resolver: SymbolResolver,
  file: ParsedFile,
  occurrence: Occurrence,
): SemanticToken["modifiers"] {
  const { role, node, owner, isDeclaration } = occurrence;
  if (role === "type" && resolver.isBuiltIn(file, occurrence)) return ["defaultLibrary"];
  const declaration =
    role === "type" ? resolver.findTypes(file, occurrence)[0]?.syntax : role === "capability" ? owner : node;
  const modifiers: SemanticToken["modifiers"][number][] = isDeclaration ? ["declaration"] : [];
  if (declaration !== undefined && "doc" in declaration && "keywords" in declaration && isDeprecated(declaration))
    modifiers.push("deprecated");
  return modifiers;
}

function isDeprecated(node: Prefixed & Partial<Pick<SignatureNode, "options">>): boolean {
  const isEnabled = (value: TypeNode | undefined): boolean => value?.kind !== "literal" || value.value !== false;
  return (
    node.keywords.some(({ name, args }) => name.text === "deprecated" && isEnabled(args?.items[0])) ||
    (node.options?.items ?? []).some(
      (option) => option.kind === "option" && option.name.text === "deprecated" && isEnabled(option.value),
    )
  );
}
