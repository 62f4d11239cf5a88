import type { Diagnostic, Fix, TextEdit } from "../../compiler/diagnostics/diagnostic.js";
import type { Span } from "../../grammar/syntax.js";

/** A span in a file. Like all service results it is plain data, with offsets in UTF-16 code units. */
export interface PathSpan extends Span {
  readonly path: string;
}

export interface QuickFix extends Fix {
  readonly diagnostic: Diagnostic;
  /** True for a diagnostic's only fix, which an editor may apply without asking. */
  readonly isPreferred: boolean;
}

export type CompletionKind = "builtIn" | "type" | "typeParameter" | "keyword" | "word" | "option" | "member" | "value";

export interface Completion {
  readonly label: string;
  readonly kind: CompletionKind;
  /** What replaces the span, with any quotes that it needs. */
  readonly text: string;
  /** One short line. */
  readonly detail?: string;
  /** Markdown. */
  readonly docs?: string;
  /** Further edits to apply with it, such as an import. */
  readonly additionalEdits?: readonly TextEdit[];
}

/** The span covers the word being typed. Items are ranked by relevance, and not filtered by that word. */
export interface Completions extends Span {
  readonly items: readonly Completion[];
}

export interface Hover extends Span {
  /** Each is a paragraph of Markdown, or code if it has a language. A user's description is passed on as written. */
  readonly parts: readonly HoverPart[];
}

export interface HoverPart {
  readonly language?: "bsig" | "json";
  readonly text: string;
}

export interface SymbolReference extends PathSpan {
  readonly isDeclaration: boolean;
}

export interface RenameRejection {
  readonly error: string;
}

/** The span includes any quotes; `name` excludes them. */
export interface RenameTarget extends Span {
  readonly name: string;
}

export interface RenameEdits {
  readonly files: readonly { readonly path: string; readonly edits: readonly TextEdit[] }[];
}

export type SymbolKind = "server" | "group" | "capability" | "type" | "member";

/** The span is the whole declaration. */
export interface DocumentSymbol extends Span {
  readonly name: string;
  readonly kind: SymbolKind;
  readonly detail: string;
  readonly nameSpan: Span;
  readonly children: readonly DocumentSymbol[];
}

/** The span is the name. */
export interface WorkspaceSymbol extends PathSpan {
  readonly name: string;
  readonly kind: SymbolKind;
  readonly container: string | undefined;
}

/** A list from its opening bracket to the end of its closing one, or a run of comments. */
export interface Fold extends Span {
  readonly kind: "block" | "comment";
}

/** Semantic token types. These and the modifiers use the names of the Language Server Protocol. */
export const TOKEN_TYPES = [
  "keyword",
  "modifier",
  "namespace",
  "function",
  "type",
  "typeParameter",
  "parameter",
  "property",
  "decorator",
  "enumMember",
] as const;

export const TOKEN_MODIFIERS = ["declaration", "defaultLibrary", "deprecated"] as const;

/** A name whose role cannot be determined lexically. Strings, numbers and comments have no semantic token. */
export interface SemanticToken extends Span {
  readonly type: (typeof TOKEN_TYPES)[number];
  readonly modifiers: readonly (typeof TOKEN_MODIFIERS)[number][];
}
