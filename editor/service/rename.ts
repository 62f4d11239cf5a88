import { checkProgram } from "../../compiler/check-program.js";
import { applyEdits, type Diagnostic, type TextEdit } from "../../compiler/diagnostics/diagnostic.js";
import { getLineIndex } from "../../compiler/diagnostics/line-index.js";
import { type ParsedFile, parseFile } from "../../compiler/source.js";
import { findOccurrenceAt, getOccurrences, type OccurrenceRole } from "../../compiler/symbols/occurrences.js";
import { formatExcerpt } from "../../grammar/syntax-issues.js";
import { type FileOccurrence, findTargetOccurrences } from "./references.js";
import { type SymbolDeclaration, SymbolResolver } from "./resolver.js";
import type { RenameEdits, RenameRejection, RenameTarget } from "./results.js";
import { preserveWireNames } from "./wire-names.js";

const RENAMABLE_ROLES: ReadonlyMap<OccurrenceRole, string> = new Map([
  ["type", "type"],
  ["typeParameter", "type parameter"],
  ["group", "group"],
  ["capability", "capability"],
  ["parameter", "parameter"],
]);

interface SymbolToRename extends RenameTarget {
  readonly role: OccurrenceRole;
  readonly target: SymbolDeclaration;
  readonly occurrences: readonly FileOccurrence[];
}

export function prepareRename(
  resolver: SymbolResolver,
  file: ParsedFile,
  offset: number,
): RenameTarget | RenameRejection {
  const symbol = findSymbolToRename(resolver, file, offset);
  return "error" in symbol ? symbol : { name: symbol.name, start: symbol.start, end: symbol.end };
}

/** Computes the edits for a rename, and verifies them by rechecking. `before` is the program's current diagnostics. */
export function renameSymbol(
  resolver: SymbolResolver,
  file: ParsedFile,
  offset: number,
  newName: string,
  before: readonly Diagnostic[],
): RenameEdits | RenameRejection {
  const symbol = findSymbolToRename(resolver, file, offset);
  if ("error" in symbol) return symbol;
  const name = /^([`"])(.*)\1$/s.exec(newName.trim())?.[2] ?? newName.trim();
  if (name === "") return { error: "A name cannot be empty." };
  if (name === symbol.name) return { files: [] };

  const edits = new Map<ParsedFile, TextEdit[]>(symbol.occurrences.map((item) => [item.file, []]));
  for (const { file: editedFile, occurrence } of symbol.occurrences) {
    edits.get(editedFile)?.push({ start: occurrence.start, end: occurrence.end, text: occurrence.formatName(name) });
  }
  const after = resolver.files.map((item) =>
    edits.has(item)
      ? { ...item, ...parseFile({ path: item.path, text: applyEdits(item.text, edits.get(item) ?? []) }) }
      : item,
  );
  const { model, diagnostics } = checkProgram(after);
  const error =
    checkParameterConflict(resolver, symbol, name) ??
    checkNameResolution(resolver, new SymbolResolver(after), symbol, name) ??
    checkNewErrors(before, diagnostics);
  if (error !== undefined) return { error };
  if (symbol.role === "parameter") preserveWireNames(checkProgram(resolver.files).model, model, edits, resolver.files);
  return { files: [...edits].map(([{ path }, edits]) => ({ path, edits })) };
}

function findSymbolToRename(
  resolver: SymbolResolver,
  file: ParsedFile,
  offset: number,
): SymbolToRename | RenameRejection {
  const occurrence = findOccurrenceAt(file, offset);
  if (occurrence === undefined || !RENAMABLE_ROLES.has(occurrence.role)) {
    return { error: "Only types, type parameters, groups, capabilities and parameters can be renamed." };
  }
  const { role, name, start, end } = occurrence;
  const unparsedFile = resolver.files.find(({ aborted }) => aborted);
  if (unparsedFile !== undefined)
    return { error: `Fix the syntax error in ${unparsedFile.path} first: it may hide uses.` };
  const [target] = resolver.resolveOccurrence(file, occurrence);
  if (target === undefined) {
    return {
      error: `${formatExcerpt(name)} is ${role === "type" && resolver.isBuiltIn(file, occurrence) ? "built in" : "not declared"}.`,
    };
  }
  if (target.name.text !== name || (target.file.isLibrary && /[\\/]node_modules[\\/]/.test(`/${target.file.path}`)))
    return { error: `${formatExcerpt(name)} belongs to a library. Import it under another name with \`as\`.` };
  const occurrences = findTargetOccurrences(resolver, [target]);
  // A group may be continued in several files.
  if (role === "group" && new Set(occurrences.map((item) => item.file)).size === occurrences.length)
    return { role, name, start, end, target, occurrences };
  if (occurrences.some((item) => item.occurrence.role === "member")) {
    return { error: `${formatExcerpt(name)} is a member of a type, which is only spread into these parameters.` };
  }
  // Renaming one of two duplicate declarations changes only that declaration; the uses resolve to the other.
  const isDuplicate =
    occurrence.isDeclaration && occurrences.filter((item) => item.occurrence.isDeclaration).length > 1;
  if (isDuplicate) return { role, name, start, end, target, occurrences: [{ file, occurrence }] };
  const ambiguous = occurrences.find((item) => resolver.resolveOccurrence(item.file, item.occurrence).length > 1);
  if (ambiguous !== undefined) {
    return {
      error: `${formatExcerpt(name)} at ${formatLocation(ambiguous)} refers to more than one ${RENAMABLE_ROLES.get(role)}.`,
    };
  }
  return { role, name, start, end, target, occurrences };
}

/** Returns an error if `name` is an existing parameter. The checker would not report overriding an inherited one. */
function checkParameterConflict(
  resolver: SymbolResolver,
  { role, target, occurrences }: SymbolToRename,
  name: string,
): string | undefined {
  const declared = occurrences.find(({ occurrence }) => occurrence.isDeclaration);
  if (role !== "parameter" || declared === undefined) return undefined;
  const lists = resolver.getParameterLists(declared.file, declared.occurrence.owner, declared.occurrence.block);
  const hasConflict = lists.some((list) => list.has(name) && list.get(target.name.text)?.node.name === target.name);
  return hasConflict ? `There is already a parameter named ${formatExcerpt(name)}.` : undefined;
}

/** Returns an error if, after the rename, any occurrence of `name` resolves to a different declaration. */
function checkNameResolution(
  before: SymbolResolver,
  after: SymbolResolver,
  { role, occurrences }: SymbolToRename,
  name: string,
): string | undefined {
  const renamed = new Set(occurrences.map(({ occurrence }) => occurrence));
  const updated = after.files.flatMap((file, fileIndex) =>
    getOccurrences(file).flatMap((occurrence, occurrenceIndex) => {
      const oldFile = before.files[fileIndex] as ParsedFile;
      const old = occurrence.name === name ? getOccurrences(oldFile)[occurrenceIndex] : undefined;
      return old === undefined ? [] : { targets: after.resolveOccurrence(file, occurrence), occurrence, old, oldFile };
    }),
  );
  const declared = updated.find(({ old }) => renamed.has(old) && old.isDeclaration)?.targets ?? [];
  if (declared.length > occurrences.filter(({ occurrence }) => occurrence.isDeclaration).length)
    return `There is already a ${RENAMABLE_ROLES.get(role)} named ${formatExcerpt(name)}.`;
  for (const { targets, old, oldFile } of updated) {
    const resolvesToRenamed = targets.some((item) => item.name === declared[0]?.name);
    if (resolvesToRenamed === renamed.has(old)) continue;
    // A previously unresolved use of `name` is fixed by the rename, which is allowed.
    const wasUnknown =
      old.role === "type" && !before.isBuiltIn(oldFile, old) && before.resolveOccurrence(oldFile, old).length === 0;
    if (!wasUnknown)
      return `${formatExcerpt(old.name)} at ${formatLocation({ file: oldFile, occurrence: old })} would resolve to a different declaration.`;
  }
  return undefined;
}

function checkNewErrors(before: readonly Diagnostic[], after: readonly Diagnostic[]): string | undefined {
  const filterErrors = (diagnostics: readonly Diagnostic[]): Diagnostic[] =>
    diagnostics.filter(({ severity }) => severity === "error");
  const getErrorKey = ({ path, line, code }: Diagnostic): string => `${code} ${line} ${path}`;
  const [old, updated] = [filterErrors(before), filterErrors(after)];
  const oldKeys = new Set(old.map(getErrorKey));
  const added = updated.length > old.length ? updated.find((item) => !oldKeys.has(getErrorKey(item))) : undefined;
  return added && `That name would cause an error. ${added.message}`;
}

function formatLocation({ file, occurrence }: FileOccurrence): string {
  return `${file.path.split(/[\\/]/).at(-1)}:${getLineIndex(file).getLocation(occurrence).line}`;
}
