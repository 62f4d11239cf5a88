import type { TextDocuments } from "vscode-languageserver";
import type { TextDocument } from "vscode-languageserver-textdocument";
import { getOrInsert } from "../../compiler/collections.js";
import { type ImportResolver, loadImports } from "../../compiler/link/imports.js";
import { createFileResolver, listLibraryPackages } from "../../compiler/link/node/resolver.js";
import type { ParsedFile } from "../../compiler/source.js";
import { LanguageService } from "../service/index.js";
import {
  type DiskIndex,
  isSourceFileName,
  readDiskFile,
  resolveReadableSymlinks,
  uriToPath,
} from "./node/disk-index.js";
import { findPrograms, type ProgramFiles } from "./node/programs.js";
import { ParsedTextDocument } from "./parsed-text-document.js";

export interface WorkspaceProgram extends ProgramFiles {
  readonly service: LanguageService;
}

interface WorkspaceSnapshot {
  readonly sources: Map<string, ParsedTextDocument>;
  readonly programs: readonly WorkspaceProgram[];
  /** The program that owns each file. */
  readonly programsByPath: ReadonlyMap<string, WorkspaceProgram>;
  /** The version of each open buffer, by path. */
  readonly versions: ReadonlyMap<string, number>;
}

/**
 * Overlays open buffers on the disk index, and groups the files into programs. Unchanged files are not reparsed or
 * rechecked.
 */
export class Workspace {
  private snapshot: WorkspaceSnapshot = {
    sources: new Map(),
    programs: [],
    programsByPath: new Map(),
    versions: new Map(),
  };
  private isStale = false;

  constructor(
    private readonly disk: DiskIndex,
    private readonly buffers: TextDocuments<TextDocument>,
  ) {}

  invalidate(): void {
    this.isStale = true;
  }

  get programs(): readonly WorkspaceProgram[] {
    return this.getSnapshot().programs;
  }

  /** Returns the document at `uri`, and the service of the program that owns it. */
  findFile({ uri }: { uri: string }): { getSource: ParsedTextDocument; service: LanguageService } | undefined {
    const { sources, programsByPath } = this.getSnapshot();
    const path = getSourcePath(uri) ?? uri;
    const [source, program] = [sources.get(path), programsByPath.get(path)];
    return source && program && { getSource: source, service: program.service };
  }

  /** `path` must come from a language service result. */
  getSource(path: string): ParsedTextDocument {
    return this.getSnapshot().sources.get(path) as ParsedTextDocument;
  }

  /** Undefined for a file that is not open. */
  getVersion(path: string): number | undefined {
    return this.getSnapshot().versions.get(path);
  }

  /** Returns the service of every program that includes `path`, as programs can share a file of types. */
  getServicesContaining(path: string): LanguageService[] {
    return this.programs.filter(({ files }) => files.some((file) => file.path === path)).map(({ service }) => service);
  }

  private getSnapshot(): WorkspaceSnapshot {
    if (this.isStale) this.snapshot = this.buildSnapshot();
    this.isStale = false;
    return this.snapshot;
  }

  private buildSnapshot(): WorkspaceSnapshot {
    const texts = new Map<string, { uri: string; text: string; buffer?: TextDocument; isStandalone?: boolean }>();
    const versions = new Map<string, number>();
    for (const file of this.disk.files.values()) if (!texts.has(file.realPath)) texts.set(file.realPath, file);
    for (const buffer of this.buffers.all()) {
      const { uri, version } = buffer;
      const path = getSourcePath(uri);
      texts.set(path ?? uri, { uri, text: buffer.getText(), buffer, isStandalone: path === undefined });
      versions.set(path ?? uri, version);
    }

    const sources = new Map<string, ParsedTextDocument>();
    const [diskFiles, standalonePrograms]: [ParsedFile[], ProgramFiles[]] = [[], []];
    for (const [path, { uri, text, buffer, isStandalone }] of texts) {
      const previous = this.snapshot.sources.get(path);
      const source =
        previous?.uri === uri && previous.hasText(text)
          ? previous
          : new ParsedTextDocument(path, uri, buffer ?? text, previous);
      sources.set(path, source);
      if (isStandalone) standalonePrograms.push({ ownFiles: [source.parsed], files: [source.parsed] });
      else diskFiles.push(source.parsed);
    }
    const programs = [...findPrograms(diskFiles, this.disk.getProjectRoots()), ...standalonePrograms].map(
      (programFiles) => this.createProgram(programFiles, sources),
    );
    const programsByPath = new Map(
      programs.flatMap((program) => program.ownFiles.map(({ path }) => [path, program] as const)),
    );
    return { sources, programs, programsByPath, versions };
  }

  /** Adds the library files that the program imports to `sources`. */
  private createProgram(program: ProgramFiles, sources: Map<string, ParsedTextDocument>): WorkspaceProgram {
    const { ownFiles } = program;
    const files = loadImports(program.files, this.createImportResolver(program.files, sources));
    const previous = this.snapshot.programsByPath.get((ownFiles[0] as ParsedFile).path);
    const isUnchanged =
      previous?.files.length === files.length && previous.files.every((file, index) => isSameFile(file, files[index]));
    // If a program splits, only the part with its first file keeps the service.
    const isSuccessor = previous?.ownFiles[0]?.path === ownFiles[0]?.path;
    const service =
      previous !== undefined && isSuccessor
        ? previous.service
        : new LanguageService([], (path) => this.listPackages(path));
    if (!isUnchanged || !isSuccessor) service.replaceFiles(files);
    return { ownFiles, files, service };
  }

  private createImportResolver(files: readonly ParsedFile[], sources: Map<string, ParsedTextDocument>): ImportResolver {
    const readLibraryFile = (path: string): ParsedFile =>
      getOrInsert(sources, path, () => {
        const [{ uri, text }, previous] = [readDiskFile(path), this.snapshot.sources.get(path)];
        return previous?.hasText(text) ? previous : new ParsedTextDocument(path, uri, text);
      }).parsed;
    return createFileResolver(files, readLibraryFile);
  }

  private listPackages(path: string): ReturnType<typeof listLibraryPackages> {
    return listLibraryPackages(path, this.createImportResolver([], this.snapshot.sources));
  }
}

function isSameFile(a: ParsedFile, b: ParsedFile | undefined): boolean {
  const formatImports = ({ imports = new Map() }: ParsedFile): string => JSON.stringify([...imports]);
  return a === b || (a.tree === b?.tree && a.isLibrary === b.isLibrary && formatImports(a) === formatImports(b));
}

function getSourcePath(uri: string): string | undefined {
  const path = uriToPath(uri);
  return path !== undefined && isSourceFileName(path) ? resolveReadableSymlinks(path) : undefined;
}
