import type { CheckResult } from "../../compiler/check-program.js";
import type { Diagnostic, TextEdit } from "../../compiler/diagnostics/diagnostic.js";
import { IncrementalChecker } from "../../compiler/incremental.js";
import { addLintWarnings, truncateLintWarnings } from "../../compiler/lint/index.js";
import type { Model } from "../../compiler/model.js";
import { type ParsedFile, parseFile, reparseFile } from "../../compiler/source.js";
import type { Span } from "../../grammar/syntax.js";
import { getCompletions } from "./completion/index.js";
import { getFoldingRanges } from "./folding.js";
import { getFormattingEdits } from "./formatting.js";
import { getHover } from "./hover.js";
import { getQuickFixes } from "./quick-fixes.js";
import { findDefinitions, findSymbolReferences } from "./references.js";
import { prepareRename, renameSymbol } from "./rename.js";
import { type PackageLister, SymbolResolver } from "./resolver.js";
import type * as R from "./results.js";
import { getSemanticTokens } from "./semantic-tokens.js";
import { findWorkspaceSymbols, getDocumentSymbols } from "./symbols.js";

export * from "./results.js";

const UNKNOWN_FILE: R.RenameRejection = { error: "This file is not part of the program." };

/**
 * Editor queries over the files of one program. It does no I/O, and lazily parses and checks again only the declarations that an edit affects. Queries
 * never throw: invalid source gives partial results, and an unknown path gives empty ones. Offsets are in UTF-16 code
 * units.
 * @example
 * const service = new LanguageService();
 * service.setFile("a.bsig", "type A = strng");
 * service.diagnostics(); // [{ code: "unknown-type", start: 9, end: 14, ... }]
 */
export class LanguageService {
  private readonly files = new Map<string, ParsedFile>();
  /** The files that `setFile` has parsed. No caller has their trees, so an edit can reuse them. */
  private readonly ownFiles = new WeakSet<ParsedFile>();
  private readonly checker = new IncrementalChecker();
  private checkResult: CheckResult | undefined;
  private diagnosticsByPath: ReadonlyMap<string, readonly Diagnostic[]> | undefined;

  /**
   * @param files - Initial files, for a caller that has already parsed them.
   * @param listPackages - Returns the installed libraries that a file could import, for completion.
   */
  constructor(
    files: readonly ParsedFile[] = [],
    private readonly listPackages?: PackageLister,
  ) {
    this.replaceFiles(files);
  }

  /**
   * Adds a file, or replaces its text.
   * @param path - The name that identifies the file in queries and results.
   * @param text - The BSig source.
   */
  setFile(path: string, text: string): void {
    const previous = this.files.get(path);
    if (previous?.text === text) return;
    const file = previous && this.ownFiles.has(previous) ? reparseFile(previous, text) : parseFile({ path, text });
    this.ownFiles.add(file);
    this.files.set(path, file);
    this.checkResult = this.diagnosticsByPath = undefined;
  }

  /**
   * Replaces all files, for a caller that parses them itself.
   * @param files - The new files. The work done for their unchanged declarations is kept.
   */
  replaceFiles(files: readonly ParsedFile[]): void {
    this.files.clear();
    for (const file of files) this.files.set(file.path, file);
    this.checkResult = this.diagnosticsByPath = undefined;
  }

  /**
   * Removes a file from the program.
   * @param path - The name passed to `setFile`.
   */
  removeFile(path: string): void {
    if (this.files.delete(path)) this.checkResult = this.diagnosticsByPath = undefined;
  }

  /**
   * Checks and lints the program.
   * @param path - Limits the result to one file.
   * @returns Errors and warnings, with at most five warnings per lint rule and file.
   */
  diagnostics(path?: string): readonly Diagnostic[] {
    this.diagnosticsByPath ??= groupDiagnosticsByFile(addLintWarnings(this.getCheckResult()));
    return path === undefined ? [...this.diagnosticsByPath.values()].flat() : (this.diagnosticsByPath.get(path) ?? []);
  }

  /**
   * Checks the program.
   * @returns The model for the emitters, or undefined if there are errors.
   */
  model(): Model | undefined {
    const { model, diagnostics } = this.getCheckResult();
    return diagnostics.some(({ severity }) => severity === "error") ? undefined : model;
  }

  /**
   * Finds fixes for diagnostics.
   * @param path - The file.
   * @param span - The selection or cursor.
   * @returns The fixes of every diagnostic that overlaps or touches `span`.
   */
  quickFixes(path: string, span: Span): R.QuickFix[] {
    return this.queryFile(path, (file) => getQuickFixes(file, this.diagnostics(path), span)) ?? [];
  }

  /**
   * Finds completions.
   * @param path - The file.
   * @param offset - The cursor offset.
   * @returns The items and the span that they replace, or undefined if there are none.
   */
  completions(path: string, offset: number): R.Completions | undefined {
    return this.queryFile(path, (file) => getCompletions(this.createResolver(), file, offset));
  }

  /**
   * Describes a name.
   * @param path - The file.
   * @param offset - An offset inside the name.
   * @returns Its declaration, docs and schema, or undefined if there is nothing to describe.
   */
  hover(path: string, offset: number): R.Hover | undefined {
    return this.queryFile(path, (file) =>
      getHover(this.createResolver(), () => this.getCheckResult().model, file, offset),
    );
  }

  /**
   * Finds where a name is declared.
   * @param path - The file.
   * @param offset - An offset inside the name.
   * @returns The span of the name in each of its declarations.
   */
  definition(path: string, offset: number): R.PathSpan[] {
    return this.queryFile(path, (file) => findDefinitions(this.createResolver(), file, offset)) ?? [];
  }

  /**
   * Finds the occurrences of a name in all files.
   * @param path - The file.
   * @param offset - An offset inside the name.
   * @returns Its declarations and uses.
   */
  references(path: string, offset: number): R.SymbolReference[] {
    return this.queryFile(path, (file) => findSymbolReferences(this.createResolver(), file, offset)) ?? [];
  }

  /**
   * Checks whether a name can be renamed.
   * @param path - The file.
   * @param offset - An offset inside the name.
   * @returns The name and its span, or `{ error }`.
   */
  prepareRename(path: string, offset: number): R.RenameTarget | R.RenameRejection {
    return this.queryFile(path, (file) => prepareRename(this.createResolver(), file, offset)) ?? UNKNOWN_FILE;
  }

  /**
   * Computes the edits that rename a symbol in all files.
   * @param path - The file.
   * @param offset - An offset inside the current name.
   * @param name - The new name, which is quoted where necessary.
   * @returns The edits by file, or `{ error }` if the name would conflict with or shadow another.
   */
  rename(path: string, offset: number, name: string): R.RenameEdits | R.RenameRejection {
    return (
      this.queryFile(path, (file) =>
        renameSymbol(this.createResolver(), file, offset, name, this.getCheckResult().diagnostics),
      ) ?? UNKNOWN_FILE
    );
  }

  /**
   * Builds a file's outline.
   * @param path - The file.
   * @returns Its declarations as a tree.
   */
  documentSymbols(path: string): R.DocumentSymbol[] {
    return this.queryFile(path, getDocumentSymbols) ?? [];
  }

  /**
   * Searches the declarations of all files.
   * @param query - Matched as a case-insensitive subsequence of each name.
   * @returns The matching declarations.
   */
  workspaceSymbols(query: string): R.WorkspaceSymbol[] {
    return findWorkspaceSymbols([...this.files.values()], query);
  }

  /**
   * Finds folding ranges.
   * @param path - The file.
   * @returns Multi-line bracket pairs and comment runs, in source order.
   */
  folds(path: string): R.Fold[] {
    return this.queryFile(path, getFoldingRanges) ?? [];
  }

  /**
   * Classifies names for highlighting.
   * @param path - The file.
   * @returns Non-overlapping tokens in source order.
   */
  semanticTokens(path: string): R.SemanticToken[] {
    return this.queryFile(path, (file) => getSemanticTokens(this.createResolver(), file)) ?? [];
  }

  /**
   * Formats a file, preserving its line endings.
   * @param path - The file.
   * @returns The edits, which are empty if the file is already formatted or has syntax errors.
   */
  format(path: string): TextEdit[] {
    return this.queryFile(path, getFormattingEdits) ?? [];
  }

  private queryFile<Result>(path: string, query: (file: ParsedFile) => Result): Result | undefined {
    const file = this.files.get(path);
    return file && query(file);
  }

  private createResolver(): SymbolResolver {
    return new SymbolResolver([...this.files.values()], this.listPackages);
  }

  private getCheckResult(): CheckResult {
    this.checkResult ??= this.checker.check([...this.files.values()]);
    return this.checkResult;
  }
}

function groupDiagnosticsByFile(diagnostics: readonly Diagnostic[]): Map<string, Diagnostic[]> {
  const byFile = new Map<string, Diagnostic[]>(diagnostics.map(({ path }) => [path, []]));
  for (const diagnostic of diagnostics) byFile.get(diagnostic.path)?.push(diagnostic);
  return new Map([...byFile].map(([path, fileDiagnostics]) => [path, truncateLintWarnings(fileDiagnostics)]));
}
