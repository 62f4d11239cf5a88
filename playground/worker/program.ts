import type { Diagnostic, TextEdit } from "../../compiler/diagnostics/diagnostic.js";
import { isRelativeSpecifier } from "../../compiler/link/imports.js";
import type { Model } from "../../compiler/model.js";
import { type ImportTarget, type ParsedFile, parseFile } from "../../compiler/source.js";
import { LanguageService } from "../../editor/service/index.js";
import type { Span } from "../../grammar/syntax.js";
import type { ProjectFile } from "../project.js";
import { getRelativeSpecifier } from "./import-paths.js";

export interface SourceUpdate {
  /** All files. `text` is undefined if the worker already has it under that path. */
  readonly files: readonly (Omit<ProjectFile, "text"> & { readonly text: string | undefined })[];
  /** Changes when another document is opened. */
  readonly documentId: number;
}

/**
 * An output computed from the last valid model. `isStale` if the source has errors; `value` is undefined if it never
 * compiled.
 */
export interface ModelOutput<Value> {
  readonly value: Value | undefined;
  readonly isStale: boolean;
}

/** The worker's copy of the source files, and their last valid model. */
class WorkerProgram {
  service = new LanguageService();
  files: readonly ParsedFile[] = [];
  /** The paths of each package, by import source. */
  private packages = new Map<string, readonly string[]>();
  private documentId = -1;
  private lastValidModel: Model | undefined;

  update({ files, documentId }: SourceUpdate): void {
    if (documentId !== this.documentId) this.lastValidModel = undefined;
    this.documentId = documentId;
    const paths = new Set(files.map(({ path }) => path));
    const listImports = ({ imports = {} }: Pick<ProjectFile, "imports">): [string, readonly string[]][] =>
      Object.entries(imports).filter(([, targets]) => targets.some((path) => paths.has(path)));
    // Any file can import a package that one file imports. A file's own entry wins, as versions may differ.
    this.packages = new Map(
      files
        .flatMap(listImports)
        .filter(([source]) => !isRelativeSpecifier(source))
        .reverse(),
    );
    const oldFiles = new Map(this.files.map((file) => [file.path, file]));
    this.files = files.map((file) => {
      const { path, text, isLibrary = false } = file;
      const parsed = text === undefined ? (oldFiles.get(path) as ParsedFile) : parseFile({ path, text });
      const imports = new Map<string, ImportTarget>();
      for (const [source, targets] of [...this.packages, ...listImports(file)]) imports.set(source, { paths: targets });
      // The compiler memoizes by file, so an unchanged file keeps its identity.
      const isUnchanged = parsed.isLibrary === isLibrary && imports.size === 0 && parsed.imports?.size === 0;
      return isUnchanged ? parsed : { ...parsed, isLibrary, imports };
    });
    this.service = new LanguageService(this.files, (path) => this.listLibraries(path));
  }

  async computeOutput<Value>(compute: (model: Model) => Promise<Value>): Promise<ModelOutput<Value>> {
    const model = this.service.model();
    this.lastValidModel = model ?? this.lastValidModel;
    return { value: this.lastValidModel && (await compute(this.lastValidModel)), isStale: model === undefined };
  }

  /** Lists what the file `importerPath` can import, by source: each package, and each library file outside them. */
  private listLibraries(importerPath: string): [string, ParsedFile[]][] {
    const libraries = this.files.filter(({ isLibrary, path }) => isLibrary && path !== importerPath);
    const packagePaths = new Set([...this.packages.values()].flat());
    return [
      ...Array.from(this.packages, ([source, paths]): [string, ParsedFile[]] => [
        source,
        libraries.filter(({ path }) => paths.includes(path)),
      ]),
      ...libraries
        .filter(({ path }) => !packagePaths.has(path) && !path.split("/").includes("node_modules"))
        .map((file): [string, ParsedFile[]] => [getRelativeSpecifier(importerPath, file.path), [file]]),
    ];
  }
}

export const program: WorkerProgram = new WorkerProgram();

/** Rendering more would slow down typing. */
const MAX_UNDERLINED_DIAGNOSTICS = 200;
const MAX_PANEL_DIAGNOSTICS = 50;

export interface EditorDiagnostic extends Omit<Diagnostic, "fixes"> {
  /** The titles of its quick fixes. */
  readonly fixes: readonly string[];
}

export interface DiagnosticSummary {
  /** The first diagnostics of all files, errors first. */
  readonly panelDiagnostics: readonly EditorDiagnostic[];
  /** The first diagnostics of the active file, errors first. */
  readonly activeFileDiagnostics: readonly EditorDiagnostic[];
  readonly pathsWithErrors: ReadonlySet<string>;
  readonly errorCount: number;
  readonly warningCount: number;
}

export function getDiagnosticSummary(activePath: string): DiagnosticSummary {
  const all = program.service.diagnostics();
  const errors = all.filter(({ severity }) => severity === "error");
  const sorted = [...errors, ...all.filter(({ severity }) => severity !== "error")];
  const takeFirst = (diagnostics: readonly Diagnostic[], count: number): EditorDiagnostic[] =>
    diagnostics
      .slice(0, count)
      .map((diagnostic) => ({ ...diagnostic, fixes: diagnostic.fixes.map(({ title }) => title) }));
  return {
    panelDiagnostics: takeFirst(sorted, MAX_PANEL_DIAGNOSTICS),
    activeFileDiagnostics: takeFirst(
      sorted.filter(({ path }) => path === activePath),
      MAX_UNDERLINED_DIAGNOSTICS,
    ),
    pathsWithErrors: new Set(errors.map(({ path }) => path)),
    errorCount: errors.length,
    warningCount: all.length - errors.length,
  };
}

export function getQuickFixEdits(path: string, span: Span): { title: string; edits: readonly TextEdit[] }[] {
  return program.service.quickFixes(path, span).map(({ title, edits }) => ({ title, edits }));
}
