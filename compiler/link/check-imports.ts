import { printDeclaredName, printStringLiteral } from "../../grammar/print/tokens.js";
import type { ImportDeclaration } from "../../grammar/syntax.js";
import { createMessage } from "../diagnostics/catalogue.js";
import { createDiagnostic } from "../diagnostics/create.js";
import type { Diagnostic, Fix } from "../diagnostics/diagnostic.js";
import { createInsertFix, createSuggestionFixes } from "../diagnostics/fixes.js";
import { findClosestName } from "../diagnostics/suggest.js";
import type { ParsedFile } from "../source.js";
import { findStronglyConnectedComponents } from "../strongly-connected.js";
import { getImportDeclarations } from "./imports.js";
import {
  getImportBindings,
  type ImportBinding,
  listExportedNames,
  type SourceType,
  type TypeScopes,
} from "./type-scopes.js";

/** Reports the imports that cannot be resolved, that name no type, that clash with another name or that form a cycle. */
export function checkImports(files: readonly ParsedFile[], scopes: TypeScopes): Diagnostic[] {
  const diagnostics = findImportCycles(files, scopes);
  for (const file of files) {
    for (const declaration of getImportDeclarations(file)) {
      const [target, span] = [scopes.getTarget(file, declaration), declaration.source];
      // An empty source is the result of a syntax error.
      if ("error" in target && span.start < span.end)
        diagnostics.push(
          createDiagnostic("error", { file, span }, createMessage("unresolved-import", span.text, target.error)),
        );
    }
    for (const [first, ...repeats] of getImportBindings(file).values())
      for (const binding of [first as ImportBinding, ...repeats]) {
        const diagnostic =
          checkNameClash(binding, first as ImportBinding, scopes) ?? checkImportedName(binding, scopes);
        if (diagnostic !== undefined) diagnostics.push(diagnostic);
      }
  }
  return diagnostics;
}

/** Returns the groups that declare `types`, if there are several. */
export function findAmbiguousGroups(types: readonly SourceType[]): string[] | undefined {
  const groups = types.length > 1 ? [...new Set(types.map(({ group }) => group ?? ""))] : [];
  return groups.length > 1 ? groups : undefined;
}

/** Creates the fix that imports `name` from `source` into `file`, in an existing declaration if there is one. */
export function createImportFix(file: ParsedFile, name: string, source: string): Fix {
  const title = `Import it from ${printStringLiteral(source)}`;
  const declarations = getImportDeclarations(file);
  const lastSpecifier = declarations.find((node) => node.source.text === source)?.specifiers.items.at(-1);
  if (lastSpecifier !== undefined) return createInsertFix(lastSpecifier.end, `, ${printDeclaredName(name)}`, title);
  const newline = file.text.includes("\r\n") ? "\r\n" : "\n";
  const statement = `import { ${printDeclaredName(name)} } from ${printStringLiteral(source)}`;
  const last = declarations.at(-1);
  if (last !== undefined) return createInsertFix(last.end, newline + statement, title);
  return createInsertFix(Number(file.text.startsWith("\uFEFF")), statement + newline + newline, title);
}

function checkNameClash(binding: ImportBinding, first: ImportBinding, scopes: TypeScopes): Diagnostic | undefined {
  const { file, specifier } = binding;
  const span = specifier.alias ?? specifier.name;
  const imported = scopes.resolveBinding(binding);
  const declared = scopes
    .getDeclared(file, span.text)
    .find((type) => type.group === undefined && !imported.includes(type));
  const related =
    binding === first
      ? declared && { file: declared.file, span: declared.syntax.name, message: "declared here" }
      : { file, span: first.specifier, message: "first imported here" };
  if (related === undefined || imported.length === 0) return undefined;
  const help = `Import it under another name, as in \`${printDeclaredName(specifier.name.text)} as Other\`.`;
  return createDiagnostic("error", { file, span }, createMessage("import-clash", span.text), { related, help });
}

function checkImportedName(binding: ImportBinding, scopes: TypeScopes): Diagnostic | undefined {
  const { file, declaration, specifier } = binding;
  const [span, types] = [specifier.name, scopes.resolveBinding(binding)];
  const groups = findAmbiguousGroups(types);
  if (groups !== undefined)
    return createDiagnostic("error", { file, span }, createMessage("ambiguous-type", span.text, groups));
  if (types.length > 0) return undefined;
  const targets = scopes.getImportedFiles(file, declaration);
  const names = listExportedNames(targets);
  // The cause is then reported at the import's source, or in the imported file.
  if (targets.length === 0 || names.has(span.text) || targets.some(({ errors }) => errors.length > 0)) return undefined;
  const suggestion = findClosestName(span.text, names);
  const fixes = createSuggestionFixes(span, suggestion && printDeclaredName(suggestion));
  return createDiagnostic(
    "error",
    { file, span },
    createMessage("unknown-import", span.text, declaration.source.text),
    { fixes },
  );
}

/** Reports each cycle once, at the first import that is part of it. */
function findImportCycles(files: readonly ParsedFile[], scopes: TypeScopes): Diagnostic[] {
  const getImported = (file: ParsedFile): ParsedFile[] =>
    getImportDeclarations(file).flatMap((declaration) => scopes.getImportedFiles(file, declaration));
  return findStronglyConnectedComponents(files, getImported).flatMap((component) => {
    const members = new Set(component);
    if (!getImported(component[0] as ParsedFile).some((file) => members.has(file))) return [];
    const cycle = files.filter((file) => members.has(file));
    const file = cycle[0] as ParsedFile;
    const { source } = getImportDeclarations(file).find((declaration) =>
      scopes.getImportedFiles(file, declaration).some((target) => members.has(target)),
    ) as ImportDeclaration;
    const names = cycle.map(({ path }) => path.split(/[\\/]/).at(-1) as string);
    const help =
      "Move the types that need each other into one file, or into one directory, whose files need no imports.";
    return createDiagnostic("error", { file, span: source }, createMessage("import-cycle", names), { help });
  });
}
