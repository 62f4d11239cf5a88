import type { Location, Range, TextEdit } from "vscode-languageserver";
import { TextDocument } from "vscode-languageserver-textdocument";
import type { TextEdit as OffsetEdit } from "../../compiler/diagnostics/diagnostic.js";
import { type ParsedFile, parseFile, reparseFile } from "../../compiler/source.js";
import type { Span } from "../../grammar/syntax.js";

/** One parsed version of a file or buffer. Converts between the service's offsets and LSP positions. */
export class ParsedTextDocument {
  readonly parsed: ParsedFile;
  private readonly lines: TextDocument;

  constructor(
    /** A file's real path, or the URI of any other buffer. */
    readonly path: string,
    readonly uri: string,
    /** An open buffer keeps its line offsets up to date, so it is passed instead of its text. */
    content: string | TextDocument,
    /** The version that this one replaces, which must not be used afterwards. */
    previous?: ParsedTextDocument,
  ) {
    const text = typeof content === "string" ? content : content.getText();
    this.parsed = previous === undefined ? parseFile({ path, text }) : reparseFile(previous.parsed, text);
    this.lines = typeof content === "string" ? TextDocument.create(uri, "bsig", 0, text) : content;
  }

  /** A buffer may have been edited again before it was closed, which makes its line offsets stale. */
  hasText(text: string): boolean {
    return this.parsed.text === text && this.lines.getText() === text;
  }

  toOffset(position: Range["start"]): number {
    return this.lines.offsetAt(position);
  }

  toRange({ start, end }: Span): Range {
    return { start: this.lines.positionAt(start), end: this.lines.positionAt(end) };
  }

  toLocation(span: Span): Location {
    return { uri: this.uri, range: this.toRange(span) };
  }

  toTextEdits(edits: readonly OffsetEdit[]): TextEdit[] {
    return edits.map((edit) => ({ range: this.toRange(edit), newText: edit.text }));
  }
}
