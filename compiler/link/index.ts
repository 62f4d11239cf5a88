// The checker has one namespace of types. Linking rewrites a program with imports, constants or same-named types
// into one without them, and keeps every source position.
import type { ReferenceNode, Statement, TypeNode } from "../../grammar/syntax.js";
import { patchNodes } from "../../grammar/walk.js";
import { isBuiltInReference } from "../check/built-ins.js";
import { groupBy, memoize } from "../collections.js";
import { createMessage } from "../diagnostics/catalogue.js";
import { createDiagnostic } from "../diagnostics/create.js";
import type { Diagnostic } from "../diagnostics/diagnostic.js";
import { createTypeReference } from "../schema/references.js";
import type { ParsedFile } from "../source.js";
import { getTypeReferences, type Occurrence, renamePointer } from "../symbols/occurrences.js";
import { checkImports, createImportFix, findAmbiguousGroups } from "./check-imports.js";
import { getImportDeclarations } from "./imports.js";
import { assignQualifiedNames } from "./qualified-names.js";
import { getImportBindings, getSourceTypes, type SourceType, TypeScopes } from "./type-scopes.js";

export interface LinkedProgram {
  /** The files without imports. A library file has only the types that the program reaches. */
  readonly files: readonly ParsedFile[];
  readonly diagnostics: readonly Diagnostic[];
  /** Returns the linked form of a node of a source file. */
  linkNode<Node extends object>(node: Node): Node;
}

/** A use of a type name, with the declarations that it can mean. */
interface TypeUse {
  readonly file: ParsedFile;
  readonly occurrence: Occurrence;
  readonly targets: readonly SourceType[];
}

const getReferencesByOwner = memoize((file: ParsedFile) => groupBy(getTypeReferences(file), ({ owner }) => owner));

/** Resolves the imports, the group scopes and the constants of `files`. A program that uses none is returned as it is. */
export function linkProgram(files: readonly ParsedFile[]): LinkedProgram {
  const types = files.flatMap(getSourceTypes);
  const names = new Set(types.flatMap(({ syntax }) => (syntax.isConstant ? [] : syntax.name.text)));
  if (names.size === types.length && files.every((file) => getImportDeclarations(file).length === 0))
    return { files, diagnostics: [], linkNode: (node) => node };
  return new Linker(files).link();
}

/** A bare name becomes a pointer, which `restoreSourceNames` can tell from other strings. */
function renameInString(pointerOrName: string, name: string): string {
  return pointerOrName.includes("/") ? renamePointer(pointerOrName, name) : createTypeReference(name);
}

class Linker {
  private readonly scopes: TypeScopes;
  private readonly diagnostics: Diagnostic[];
  /** The program's types, followed by the library types that it reaches. */
  private readonly types: Set<SourceType>;
  private readonly resolvedUses: TypeUse[] = [];
  private readonly unresolvedUses: TypeUse[] = [];
  private readonly usedBuiltIns = new Set<string>();
  private readonly patches = new Map<object, object>();

  constructor(private readonly files: readonly ParsedFile[]) {
    this.scopes = new TypeScopes(files);
    this.diagnostics = checkImports(files, this.scopes);
    this.types = new Set(files.filter(({ isLibrary }) => !isLibrary).flatMap(getSourceTypes));
  }

  link(): LinkedProgram {
    const { files, types, patches } = this;
    for (const file of files) if (!file.isLibrary) this.resolveUses(file, getTypeReferences(file));
    for (const { file, syntax } of types)
      if (file.isLibrary) this.resolveUses(file, getReferencesByOwner(file).get(syntax) ?? []);

    const qualifiedNames = this.qualifyNames();
    const getLinkedName = (type: SourceType): string => qualifiedNames.get(type) ?? type.syntax.name.text;
    for (const [{ syntax }, text] of qualifiedNames)
      patches.set(syntax, { name: { ...syntax.name, text }, sourceName: syntax.name.text });
    for (const { file, occurrence, targets } of this.resolvedUses) {
      const [node, type] = [occurrence.node as TypeNode, targets[0] as SourceType];
      const name = getLinkedName(type);
      if (type.syntax.isConstant && node.kind === "reference")
        patches.set(node, this.inlineConstant(type, file, occurrence));
      else if (name === occurrence.name) continue;
      else if (node.kind === "literal") patches.set(node, { value: renameInString(node.value as string, name) });
      else patches.set(node, { name, quoted: type.syntax.name.quoted });
    }
    const linkedNames = new Set([...types].map(getLinkedName));
    for (const use of this.unresolvedUses) this.reportUnresolved(use, linkedNames);

    const patchedOwners = new Set<object>(
      [...this.resolvedUses, ...this.unresolvedUses].flatMap(({ occurrence: { node, owner } }) =>
        node && patches.has(node) ? owner : [],
      ),
    );
    const skipUnpatched = (node: object): object | undefined => {
      const { kind } = node as Statement;
      return (kind === "type" || kind === "signature") && !patchedOwners.has(node) && !patches.has(node)
        ? node
        : undefined;
    };
    const linkNode = <Node extends object>(node: Node): Node =>
      patches.size === 0 ? node : patchNodes(node, (child) => patches.get(child), skipUnpatched);
    const linkedFiles = files.map((file): ParsedFile => {
      const statements: Statement[] = file.isLibrary
        ? getSourceTypes(file).flatMap((type) => (types.has(type) ? type.syntax : []))
        : file.tree.statements;
      const tree = { statements: linkNode(statements), comments: file.isLibrary ? [] : file.tree.comments };
      return tree.statements === file.tree.statements ? file : { ...file, tree };
    });
    return { files: linkedFiles, diagnostics: this.diagnostics, linkNode };
  }

  private resolveUses(file: ParsedFile, occurrences: readonly Occurrence[]): void {
    for (const occurrence of occurrences) {
      const { name, block, node } = occurrence;
      const targets = this.scopes.resolve(file, block?.kind === "group" ? block.name.text : undefined, name);
      const isImported = getImportBindings(file).has(name);
      if (node?.kind === "reference" && !isImported && isBuiltInReference(node, targets[0]?.syntax))
        this.usedBuiltIns.add(name);
      else if (targets.length === 0 || findAmbiguousGroups(targets) !== undefined)
        this.unresolvedUses.push({ file, occurrence, targets });
      else {
        this.resolvedUses.push({ file, occurrence, targets });
        for (const type of targets) this.types.add(type);
      }
    }
  }

  /** Returns the value of a constant, at the position of its use. An invalid value is reported at its declaration. */
  private inlineConstant({ syntax }: SourceType, file: ParsedFile, { node, owner, name }: Occurrence): object {
    const { start, end, args } = node as ReferenceNode;
    const isNested = owner.kind === "type" && owner.isConstant;
    if (isNested || args !== undefined) {
      const message = isNested
        ? createMessage("not-a-value", "another constant")
        : createMessage("type-arguments", name, "no type arguments", args?.items.length ?? 0);
      this.diagnostics.push(createDiagnostic("error", { file, span: { start, end } }, message));
    }
    let isValue = !isNested && args === undefined;
    const value = patchNodes(syntax.type, (child) => {
      if ("kind" in child) isValue &&= /^(?:literal|number|tuple|object|property)$/.test(child.kind as string);
      return "start" in child ? { start, end } : undefined;
    });
    return isValue ? value : { kind: "missing" };
  }

  private qualifyNames(): Map<SourceType, string> {
    const { files, scopes, usedBuiltIns } = this;
    const types = [...this.types];
    // In backticks, a declaration does not hide the built-in of its name.
    const capturedTypes = new Set(types.filter(({ syntax: { name } }) => !name.quoted && usedBuiltIns.has(name.text)));
    for (const { occurrence, targets } of this.resolvedUses) {
      const [{ owner }, type] = [occurrence, targets[0] as SourceType];
      if (owner.kind === "type" && owner.parameters?.some(({ text }) => text === type.syntax.name.text))
        capturedTypes.add(type);
    }
    const reservedNames = [
      ...usedBuiltIns,
      ...this.unresolvedUses.map(({ occurrence }) => occurrence.name),
      ...types.flatMap(({ syntax }) => syntax.parameters?.map(({ text }) => text) ?? []),
    ];
    return assignQualifiedNames(types, { files, scopes, capturedTypes, reservedNames });
  }

  /** A name that is unknown everywhere is left to the checker, which has more hints. */
  private reportUnresolved({ file, occurrence, targets }: TypeUse, linkedNames: ReadonlySet<string>): void {
    const { name, node } = occurrence;
    // A string that names no type is at most a warning, unless it would get a type of another scope.
    if (node === undefined || (node.kind !== "reference" && targets.length === 0 && !linkedNames.has(name))) return;
    const location = { file, span: occurrence };
    const groups = findAmbiguousGroups(targets);
    const [source] =
      [...this.scopes.listImportableSources(file)].find(
        ([, files]) => this.scopes.resolveExport(files, name).length > 0,
      ) ?? [];
    // If the name is imported, the import has the error.
    const isImported = getImportBindings(file).has(name);
    if (!isImported && groups === undefined && source === undefined && !linkedNames.has(name)) return;
    this.patches.set(node, { kind: "missing" });
    if (isImported) return;
    if (groups !== undefined) {
      const help = "Declare the one that you need here at the top level, or rename the others.";
      this.diagnostics.push(
        createDiagnostic("error", location, createMessage("ambiguous-type", name, groups), { help }),
      );
    } else {
      const fixes = source === undefined ? [] : [createImportFix(file, name, source)];
      this.diagnostics.push(createDiagnostic("error", location, createMessage("unknown-type", name), { fixes }));
    }
  }
}
