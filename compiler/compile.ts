import { type CheckResult, checkProgram } from "./check-program.js";
import type { Diagnostic, SourceFile } from "./diagnostics/diagnostic.js";
import { BSigError } from "./diagnostics/render.js";
import { buildSchemaDocument } from "./emit/json-schema.js";
import { ImportResolutionError, loadImports } from "./link/imports.js";
import { addLintWarnings } from "./lint/index.js";
import type { Model } from "./model.js";
import type { Schema } from "./schema/schema.js";
import { type ParsedFile, parseFile, type Source, toSourceFiles } from "./source.js";

export { type ParsedFile, parseFile };

/** The result of `compile`. */
export interface Compiled {
  /** Undefined if any diagnostic is an error. */
  readonly model: Model | undefined;
  /** Sorted by file, then by position. */
  readonly diagnostics: readonly Diagnostic[];
}

/** The options of `compile`. */
export interface CompileOptions {
  /** Also runs the lint rules, which warn about source that would mislead a language model. Default: false. */
  readonly lint?: boolean;
  /**
   * Returns the library files that an import names, or undefined if there are none. The same file must always have the
   * same `path`. Without this option, a relative import names another file of `source`.
   */
  readonly resolveImport?: (specifier: string, importerPath: string) => readonly SourceFile[] | undefined;
}

/**
 * Parses and checks a program. Errors in the source are returned as diagnostics, never thrown.
 *
 * @param source - The text of one file, a file with its path, or all the files of a program.
 * @param options - Whether to run the lint rules too, and how to read imports.
 * @returns The model, unless there are errors, and the diagnostics.
 * @example
 * const { model, diagnostics } = compile("type Money = { amount: decimal }");
 */
export function compile(source: Source, options?: CompileOptions): Compiled {
  const files = toSourceFiles(source).map(parseFile);
  const resolveImport = options?.resolveImport;
  if (resolveImport === undefined) return compileParsedFiles(files, options);
  const loaded = loadImports(files, (specifier, importerPath) => {
    const imported = resolveImport(specifier, importerPath);
    if (imported === undefined) throw new ImportResolutionError("`resolveImport` did not find it");
    return imported.map(parseFile);
  });
  return compileParsedFiles(loaded, options);
}

/** `compile` for files that are already parsed. `check` may be that of an `IncrementalChecker`. */
export function compileParsedFiles(
  files: readonly ParsedFile[],
  { lint = false }: CompileOptions = {},
  check: (files: readonly ParsedFile[]) => CheckResult = checkProgram,
): Compiled {
  const checked = check(files);
  const { model } = checked;
  const diagnostics = lint ? addLintWarnings(checked) : checked.diagnostics;
  return { model: diagnostics.some(({ severity }) => severity === "error") ? undefined : model, diagnostics };
}

/**
 * Compiles a program to one JSON Schema 2020-12 document, with its named types in `$defs`.
 *
 * @param source - The text of one file, a file with its path, or all the files of a program.
 * @returns The document. Serialize it with `stringifyJson` to keep every digit of large numbers.
 * @throws {BSigError} If the program has errors.
 * @example
 * toJsonSchema("schema int(1..100)"); // { $schema: "...", type: "integer", minimum: 1, maximum: 100 }
 */
export function toJsonSchema(source: Source): Schema {
  const { model, diagnostics } = compile(source);
  if (model === undefined) throw new BSigError(diagnostics, toSourceFiles(source));
  return buildSchemaDocument(model);
}
