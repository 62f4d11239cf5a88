import { groupBy } from "../collections.js";
import { toPascalCase } from "../naming.js";
import type { ParsedFile } from "../source.js";
import { capitalize } from "../text.js";
import { getImportDeclarations } from "./imports.js";
import { getImportBindings, type SourceType, type TypeScopes } from "./type-scopes.js";

export interface NamingContext {
  readonly files: readonly ParsedFile[];
  readonly scopes: TypeScopes;
  /** The types whose own name would mean something else at one of their uses, or would hide a built-in. */
  readonly capturedTypes: ReadonlySet<SourceType>;
  /** Names that no type may be given, such as those of type parameters. */
  readonly reservedNames: Iterable<string>;
}

/**
 * Returns a new name for each of `types` whose name collides. A top-level type of the program keeps its name. Any other
 * gets the alias that the program imports it by, or else its group or library as a prefix: `InvoicesFilter`.
 */
export function assignQualifiedNames(types: readonly SourceType[], context: NamingContext): Map<SourceType, string> {
  const { files, scopes, capturedTypes } = context;
  const typesByName = groupBy(types, ({ syntax }) => syntax.name.text);
  const usedNames = new Set([...typesByName.keys(), ...context.reservedNames]);
  const [aliases, libraryNames] = [findAliases(files, scopes), findLibraryNames(files, scopes)];
  const qualifiedNames = new Map<SourceType, string>();
  for (const [name, namesakes] of typesByName) {
    // Duplicates in one scope get the same name, so that the checker reports them.
    const byScope = groupBy(namesakes, ({ file, group }) =>
      scopes.getDeclared(file, name).find((type) => type.group === group),
    );
    for (const duplicates of byScope.values()) {
      const type = duplicates[0] as SourceType;
      const keepsName = byScope.size === 1 || (type.group === undefined && !type.file.isLibrary);
      if (keepsName && !capturedTypes.has(type)) continue;
      const prefix = (type.file.isLibrary ? libraryNames.get(type.file) : type.group) ?? "Api";
      const alias = aliases.get(type);
      const base = alias !== undefined && !usedNames.has(alias) ? alias : toPascalCase(prefix) + capitalize(name);
      let qualified = base;
      for (let suffix = 2; usedNames.has(qualified); suffix++) qualified = `${base}${suffix}`;
      usedNames.add(qualified);
      for (const duplicate of duplicates) qualifiedNames.set(duplicate, qualified);
    }
  }
  return qualifiedNames;
}

function findAliases(files: readonly ParsedFile[], scopes: TypeScopes): Map<SourceType, string> {
  const aliases = new Map<SourceType, string>();
  for (const file of files.filter(({ isLibrary }) => !isLibrary).toReversed())
    for (const [name, bindings] of getImportBindings(file))
      for (const binding of bindings.filter(({ specifier }) => specifier.alias !== undefined))
        for (const type of scopes.resolveBinding(binding)) aliases.set(type, name);
  return aliases;
}

/** A library is named after the last segment of its first import. The files that it imports by path share that name. */
function findLibraryNames(files: readonly ParsedFile[], scopes: TypeScopes): Map<ParsedFile, string> {
  const names = new Map<ParsedFile, string>();
  for (const file of files) {
    for (const declaration of getImportDeclarations(file)) {
      const { text } = declaration.source;
      const inherited = file.isLibrary && text.startsWith(".") ? names.get(file) : undefined;
      const segments = text.replace(/\.bsig$/i, "").split("/");
      const name = inherited ?? segments.findLast((segment) => !/^(?:\.*|index)$/.test(segment)) ?? "Library";
      for (const target of scopes.getImportedFiles(file, declaration)) if (!names.has(target)) names.set(target, name);
    }
  }
  return names;
}
