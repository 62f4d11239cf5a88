import { createImportFix } from "../../../compiler/link/check-imports.js";
import { getImportDeclarations } from "../../../compiler/link/imports.js";
import { getImportBindings, listExportedNames } from "../../../compiler/link/type-scopes.js";
import { printDeclaredName } from "../../../grammar/print/tokens.js";
import type { Completion } from "../results.js";
import type { CompletionRequest } from "./request.js";

/** Completes the library types that the file has not imported yet. Accepting one adds its import. */
export function completeImportableTypes({ resolver, file }: CompletionRequest): Completion[] {
  const visibleNames = resolver.scopes.listVisibleNames(file);
  const libraries = new Map([...resolver.scopes.listImportableSources(file), ...resolver.listPackages(file.path)]);
  return [...libraries].flatMap(([source, files]) =>
    [...listExportedNames(files)]
      .filter((name) => !visibleNames.has(name))
      .map(
        (name): Completion => ({
          label: name,
          kind: "type",
          text: printDeclaredName(name),
          detail: `import from "${source}"`,
          additionalEdits: createImportFix(file, name, source).edits,
        }),
      ),
  );
}

/** Completes the names between the braces of an import. */
export function completeImportSpecifiers({ resolver, file, offset, context }: CompletionRequest): Completion[] {
  const declaration = getImportDeclarations(file).find(({ start, end }) => start <= offset && offset <= end);
  if (declaration === undefined || context.item.length > 0) return [];
  const isImported = (name: string): boolean =>
    getImportBindings(file)
      .get(name)
      ?.some(({ specifier }) => offset < specifier.start || specifier.end < offset) ?? false;
  return [...listExportedNames(resolver.scopes.getImportedFiles(file, declaration))]
    .filter((name) => !isImported(name))
    .map((name) => ({ label: name, kind: "type", text: printDeclaredName(name) }));
}
