import type { ParsedFile } from "../../compiler/source.js";
import { findOccurrenceAt, getOccurrences, type Occurrence } from "../../compiler/symbols/occurrences.js";
import type { SymbolDeclaration, SymbolResolver } from "./resolver.js";
import type { PathSpan, SymbolReference } from "./results.js";

export interface FileOccurrence {
  readonly file: ParsedFile;
  readonly occurrence: Occurrence;
}

export function findDefinitions(resolver: SymbolResolver, file: ParsedFile, offset: number): PathSpan[] {
  const occurrence = findOccurrenceAt(file, offset);
  // The definition of an alias is that of the type that it imports.
  const declarations =
    occurrence?.role === "type" && !resolver.isBuiltIn(file, occurrence)
      ? resolver.findTypes(file, occurrence).map(({ file, syntax }) => ({ file, name: syntax.name }))
      : findDeclarationsAtOffset(resolver, file, offset);
  return declarations.map(({ file: { path }, name: { start, end } }) => ({
    path,
    start,
    end,
  }));
}

export function findSymbolReferences(resolver: SymbolResolver, file: ParsedFile, offset: number): SymbolReference[] {
  return findTargetOccurrences(resolver, findDeclarationsAtOffset(resolver, file, offset)).map(
    ({ file: { path }, occurrence: { start, end, isDeclaration } }) => ({ path, start, end, isDeclaration }),
  );
}

/** Finds all declarations and uses of `targets`, which must have the same name. */
export function findTargetOccurrences(
  resolver: SymbolResolver,
  targets: readonly SymbolDeclaration[],
): FileOccurrence[] {
  const names = new Set(targets.map(({ name }) => name));
  const text = targets[0]?.name.text;
  return resolver.files.flatMap((file) =>
    getOccurrences(file)
      .filter(
        (occurrence) =>
          occurrence.name === text && resolver.resolveOccurrence(file, occurrence).some(({ name }) => names.has(name)),
      )
      .map((occurrence) => ({ file, occurrence })),
  );
}

function findDeclarationsAtOffset(resolver: SymbolResolver, file: ParsedFile, offset: number): SymbolDeclaration[] {
  const occurrence = findOccurrenceAt(file, offset);
  return occurrence === undefined ? [] : resolver.resolveOccurrence(file, occurrence);
}
