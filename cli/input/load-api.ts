import { statSync } from "node:fs";
import { checkProgram } from "../../compiler/check-program.js";
import type { Model } from "../../compiler/model.js";
import type { ParsedFile } from "../../compiler/source.js";
import { importDocument, importForClient } from "../../importers/import-document.js";
import { InputError, runFileOperation } from "../errors.js";
import { toPrintable } from "../printable.js";
import { formatIndentedList } from "../terminal.js";
import { SOURCE_FILE_PATTERN } from "./find-sources.js";
import { hasHttpScheme, type ReadDocumentOptions, readDocument } from "./read-document.js";

export interface LoadedApi {
  readonly model: Model;
  /** The importer's messages about what the user should check. */
  readonly notes: readonly string[];
}

/** Loads the checked model of a .bsig file or directory, or of an importable document at a path or a URL. */
export async function loadApi(
  source: string,
  options: ReadDocumentOptions & { readonly forClient?: boolean } = {},
): Promise<LoadedApi> {
  if (!hasHttpScheme(source)) options.onRead?.(source);
  if (isBsigPath(source)) {
    const { parseSources, checkSources } = await import("./load-program.js");
    return { model: checkSources(parseSources([source], options.onRead), undefined, 0), notes: [] };
  }
  const imported = await readDocument(source, options, options.forClient ? importForClient : importDocument);
  if ("model" in imported) return imported;
  const { files, notes } = imported;
  const parsed = files.map((file): ParsedFile => ({ ...file, text: "", errors: [], aborted: false }));
  return { model: checkImportedFiles(parsed), notes };
}

/** Whether `source` is a .bsig file or a directory, as opposed to a document or a URL. */
export function isBsigPath(source: string): boolean {
  return (
    !hasHttpScheme(source) &&
    (SOURCE_FILE_PATTERN.test(source) || runFileOperation("read", source, () => statSync(source)).isDirectory())
  );
}

/**
 * Checks an importer's output, and throws on errors. Warnings concern the document's own schemas, and are not printed.
 */
export function checkImportedFiles(files: readonly ParsedFile[]): Model {
  const { model, diagnostics } = checkProgram(files);
  const errors = diagnostics.filter(({ severity }) => severity === "error");
  if (errors.length === 0) return model;
  const lines = errors.map(({ path, message }) => toPrintable(`${path}: ${message}`));
  throw new InputError(`the document does not give valid BSig:\n${formatIndentedList(lines)}`);
}
