import type { ImportDeclaration, ImportSpecifier, TypeDeclaration } from "../../grammar/syntax.js";
import { getOrInsert, groupBy, memoize } from "../collections.js";
import type { ImportTarget, ParsedFile } from "../source.js";
import { getImportDeclarations, isRelativeSpecifier, resolveAmongFiles } from "./imports.js";

/** A type declaration as it is written. */
export interface SourceType {
  readonly file: ParsedFile;
  readonly syntax: TypeDeclaration;
  /** The group that declares it. */
  readonly group: string | undefined;
}

/** A name that an import adds to a file. */
export interface ImportBinding {
  readonly file: ParsedFile;
  readonly declaration: ImportDeclaration;
  readonly specifier: ImportSpecifier;
}

/** The types of files that see each other without imports: the program, a library's file or its directory. */
type Namespace = ReadonlyMap<string, readonly SourceType[]>;

const NO_TYPES: readonly SourceType[] = [];

/** Returns the types that `file` declares, in source order. */
export const getSourceTypes = memoize((file: ParsedFile): readonly SourceType[] =>
  file.tree.statements.flatMap((statement) =>
    ("body" in statement ? statement.body.items : [statement]).flatMap((syntax) =>
      syntax.kind === "type"
        ? { file, syntax, group: statement.kind === "group" ? statement.name.text : undefined }
        : [],
    ),
  ),
);

/** Returns the bindings of `file` by their local name, which is the alias if there is one. */
export const getImportBindings = memoize(
  (file: ParsedFile): ReadonlyMap<string, readonly ImportBinding[]> =>
    groupBy(
      getImportDeclarations(file).flatMap((declaration) =>
        declaration.specifiers.items.map((specifier): ImportBinding => ({ file, declaration, specifier })),
      ),
      ({ specifier }) => (specifier.alias ?? specifier.name).text,
    ),
);

/** Resolves type names in the source files of a program and its libraries. */
export class TypeScopes {
  private readonly filesByPath: ReadonlyMap<string, ParsedFile>;
  private readonly namespacesByFile = new Map<ParsedFile, Namespace>();
  private readonly targets = new Map<ImportDeclaration, ImportTarget>();
  private readonly exportsByPaths = new Map<string, Namespace>();
  private readonly importedTypes = new Map<ImportBinding, readonly SourceType[]>();

  constructor(private readonly files: readonly ParsedFile[]) {
    this.filesByPath = new Map(files.map((file) => [file.path, file]));
    const imported = files.flatMap((file) =>
      getImportDeclarations(file).map((node) => this.getImportedFiles(file, node)),
    );
    // A library file that is imported both alone and with its directory sees the whole directory.
    for (const members of [
      files.filter(({ isLibrary }) => !isLibrary),
      ...imported.sort((a, b) => b.length - a.length),
    ]) {
      const unassigned = members.filter((file) => !this.namespacesByFile.has(file));
      const namespace = createNamespace(unassigned);
      for (const file of unassigned) this.namespacesByFile.set(file, namespace);
    }
  }

  getTarget(file: ParsedFile, declaration: ImportDeclaration): ImportTarget {
    const { text } = declaration.source;
    return getOrInsert(
      this.targets,
      declaration,
      () => file.imports?.get(text) ?? resolveAmongFiles(text, file.path, this.files),
    );
  }

  getImportedFiles(file: ParsedFile, declaration: ImportDeclaration): ParsedFile[] {
    const target = this.getTarget(file, declaration);
    return "paths" in target ? target.paths.flatMap((path) => this.filesByPath.get(path) ?? []) : [];
  }

  /**
   * Returns the declarations that `name` can mean in `group` of `file`: the group's own, else the file's import, else
   * the one at the top level, else those of other groups. More than one is a duplicate or an ambiguity.
   */
  resolve(file: ParsedFile, group: string | undefined, name: string): readonly SourceType[] {
    const declared = this.getDeclared(file, name);
    const own = group === undefined ? NO_TYPES : declared.filter((type) => type.group === group);
    if (own.length > 0) return own;
    const [binding] = getImportBindings(file).get(name) ?? [];
    return binding === undefined ? preferTopLevel(declared) : this.resolveBinding(binding);
  }

  /** Returns every declaration of `name` in the namespace of `file`. */
  getDeclared(file: ParsedFile, name: string): readonly SourceType[] {
    return this.namespacesByFile.get(file)?.get(name) ?? NO_TYPES;
  }

  /** Returns the names that `file` can use without a further import. */
  listVisibleNames(file: ParsedFile): Set<string> {
    return new Set([...(this.namespacesByFile.get(file)?.keys() ?? []), ...getImportBindings(file).keys()]);
  }

  /** Returns the program's imports that have the same meaning in `file`, as files by source. */
  listImportableSources(file: ParsedFile): Map<string, readonly ParsedFile[]> {
    const getDirectory = ({ path }: ParsedFile): string => path.replace(/[^\\/]*$/, "");
    const sources = new Map<string, readonly ParsedFile[]>();
    for (const importer of file.isLibrary ? [file] : this.files.filter(({ isLibrary }) => !isLibrary))
      for (const declaration of getImportDeclarations(importer))
        if (!isRelativeSpecifier(declaration.source.text) || getDirectory(importer) === getDirectory(file))
          sources.set(declaration.source.text, this.getImportedFiles(importer, declaration));
    return sources;
  }

  resolveBinding(binding: ImportBinding): readonly SourceType[] {
    let types = this.importedTypes.get(binding);
    if (types === undefined) {
      // The placeholder ends the recursion in an import cycle.
      this.importedTypes.set(binding, NO_TYPES);
      types = this.resolveExport(this.getImportedFiles(binding.file, binding.declaration), binding.specifier.name.text);
      this.importedTypes.set(binding, types);
    }
    return types;
  }

  /** Files export the types that they declare, and those that they import. */
  resolveExport(files: readonly ParsedFile[], name: string): readonly SourceType[] {
    const key = files.map(({ path }) => path).join("\0");
    const declared = getOrInsert(this.exportsByPaths, key, () => createNamespace(files)).get(name);
    if (declared !== undefined) return preferTopLevel(declared);
    const [binding] = files.flatMap((file) => getImportBindings(file).get(name) ?? []);
    return binding === undefined ? NO_TYPES : this.resolveBinding(binding);
  }
}

export function listExportedNames(files: readonly ParsedFile[]): Set<string> {
  return new Set(files.flatMap((file) => [...createNamespace([file]).keys(), ...getImportBindings(file).keys()]));
}

function createNamespace(files: readonly ParsedFile[]): Namespace {
  return groupBy(files.flatMap(getSourceTypes), ({ syntax }) => syntax.name.text);
}

function preferTopLevel(types: readonly SourceType[]): readonly SourceType[] {
  const topLevel = types.length > 1 ? types.filter(({ group }) => group === undefined) : types;
  return topLevel.length > 0 ? topLevel : types;
}
