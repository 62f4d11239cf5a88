import { relative } from "node:path";
import { type Compiled, compileParsedFiles, type ParsedFile, parseFile } from "../../compiler/compile.js";
import type { Diagnostic, SourceFile } from "../../compiler/diagnostics/diagnostic.js";
import { renderDiagnostics } from "../../compiler/diagnostics/render.js";
import type { IncrementalChecker } from "../../compiler/incremental.js";
import { loadImports } from "../../compiler/link/imports.js";
import { createFileResolver } from "../../compiler/link/node/resolver.js";
import type { Model } from "../../compiler/model.js";
import { InputError } from "../errors.js";
import { colorize, formatCount, printMessage, printNote, startLongWork } from "../terminal.js";
import { findSources } from "./find-sources.js";
import { assertFitsInHeap } from "./heap-limit.js";
import { readText } from "./read-text.js";

/**
 * Finds, reads and parses the .bsig files at `paths`, and those that they import.
 *
 * @param onLookup - Is called with each path on which an import depends.
 */
export function parseSources(paths: readonly string[], onLookup?: (path: string) => void): ParsedFile[] {
  const files = findSources(paths).map((path) => ({ path, text: readText(path) }));
  assertFitsInHeap(files);
  showSourceStatus(files);
  return loadLibraries(
    files.map((file) => parseFile(file)),
    undefined,
    onLookup,
  );
}

/** Shows a status line if `files` are large enough for a noticeable wait. */
export function showSourceStatus(files: readonly SourceFile[]): void {
  const length = files.reduce((sum, { text }) => sum + text.length, 0);
  if (length >= 2 ** 18) startLongWork(`Checking ${formatCount(files.length, "file")}`);
}

/** Returns `files` followed by the library files that they import. `readFile` gets a path to show in diagnostics. */
export function loadLibraries(
  files: readonly ParsedFile[],
  readFile = (path: string): ParsedFile => parseFile({ path, text: readText(path) }),
  onLookup?: (path: string) => void,
): ParsedFile[] {
  return loadImports(
    files,
    createFileResolver(files, (realPath) => readFile(relative("", realPath)), onLookup),
  );
}

/**
 * Checks the files as one program and prints its diagnostics. Throws if any is an error.
 *
 * @param maxWarningCount - Above it, only the number of warnings is printed, since an imported API can have hundreds.
 */
export function checkSources(files: ParsedFile[], checker?: IncrementalChecker, maxWarningCount = 10): Model {
  const compiled = compileParsedFiles(files, {}, checker && (() => checker.check(files)));
  const errors = compiled.diagnostics.filter(({ severity }) => severity === "error");
  const warningCount = compiled.diagnostics.length - errors.length;
  const omitsWarnings = warningCount > maxWarningCount;
  printDiagnostics(omitsWarnings ? errors : compiled.diagnostics, files);
  const model = requireModel(compiled);
  if (omitsWarnings) printNote(`the source has ${formatCount(warningCount, "warning")}, which \`bsig check\` shows`);
  return model;
}

/** Returns the model, or throws an `InputError` with the number of errors and warnings. */
export function requireModel({ model, diagnostics }: Compiled): Model {
  if (model !== undefined) return model;
  const errors = diagnostics.filter(({ severity }) => severity === "error").length;
  const warnings = diagnostics.length - errors;
  throw new InputError(
    `found ${formatCount(errors, "error")}${warnings > 0 ? ` and ${formatCount(warnings, "warning")}` : ""}`,
  );
}

export function printDiagnostics(diagnostics: readonly Diagnostic[], files: SourceFile[]): void {
  if (diagnostics.length > 0) printMessage(`${renderDiagnostics(diagnostics, files, colorize).trimEnd()}\n\n`);
}
