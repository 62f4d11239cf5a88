import { type ParseResult, parse } from "../grammar/parse.js";
import { findEdit, reparse } from "../grammar/reparse.js";
import type { Diagnostic, SourceFile } from "./diagnostics/diagnostic.js";
import { createReplaceFix } from "./diagnostics/fixes.js";
import { getLineIndex, inheritLineIndex } from "./diagnostics/line-index.js";

/** The input of the compiler: one file's text, one file, or all the files of a program. */
export type Source = string | SourceFile | readonly SourceFile[];

/** A file with its syntax tree. The checker never mutates it, so it can be cached until the text changes. */
export interface ParsedFile extends SourceFile, ParseResult {
  /** Where each import leads, by its source. Without this, relative imports are resolved among the program's files. */
  readonly imports?: ReadonlyMap<string, ImportTarget>;
  /** True if it is only imported. It then contributes only the types that the program reaches. */
  readonly isLibrary?: boolean;
}

/** The paths of the imported files, or the reason why there are none. */
export type ImportTarget = { readonly paths: readonly string[] } | { readonly error: string };

export function toSourceFiles(source: Source): readonly SourceFile[] {
  return typeof source === "string" ? [{ path: "input.bsig", text: source }] : "text" in source ? [source] : source;
}

export function parseFile({ path, text }: SourceFile): ParsedFile {
  return { path, text, ...parse(text) };
}

/** Parses a new text of `previous`, and reuses its unedited declarations. `previous` must not be used afterwards. */
export function reparseFile(previous: ParsedFile, text: string): ParsedFile {
  const edit = findEdit(previous.text, text);
  const file = { path: previous.path, text, ...reparse(previous, text, edit) };
  inheritLineIndex(file, previous, edit);
  return file;
}

export function getSourceLength(files: readonly SourceFile[]): number {
  return files.reduce((length, { text }) => length + text.length, 0);
}

/** Converts a file's syntax errors to diagnostics. */
export function getSyntaxDiagnostics(file: ParsedFile): Diagnostic[] {
  return file.errors.map(({ code, message, fix, ...span }) => ({
    code,
    severity: "error",
    message,
    ...getLineIndex(file).getLocation(span),
    fixes: fix === undefined ? [] : [createReplaceFix(fix, fix.text, fix.title)],
  }));
}
