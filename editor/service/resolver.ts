import { isBuiltInReference } from "../../compiler/check/built-ins.js";
import { CheckerState } from "../../compiler/check/checker-state.js";
import { collectDeclarations, type Declarations, type Scoped } from "../../compiler/check/declarations.js";
import { createLazyDefinitions } from "../../compiler/check/lower/named.js";
import { getObjectShape } from "../../compiler/check/lower/shape.js";
import { lowerType } from "../../compiler/check/lower/type.js";
import type { ShapeProperty } from "../../compiler/check/object-shape.js";
import type { Scope } from "../../compiler/check/scope.js";
import { type LinkedProgram, linkProgram } from "../../compiler/link/index.js";
import { getImportBindings, type SourceType, TypeScopes } from "../../compiler/link/type-scopes.js";
import type { Definitions } from "../../compiler/schema/references.js";
import type { Schema } from "../../compiler/schema/schema.js";
import type { ParsedFile } from "../../compiler/source.js";
import type { Occurrence } from "../../compiler/symbols/occurrences.js";
import type * as S from "../../grammar/syntax.js";

/** Where something is declared. The `name` node is its identity. */
export interface SymbolDeclaration {
  readonly file: ParsedFile;
  readonly name: S.Name;
}

/** Returns the files of each installed library that the file at `path` could import, by package name. */
export type PackageLister = (path: string) => Iterable<readonly [string, readonly ParsedFile[]]>;

export type PropertyMap = ReadonlyMap<string, ShapeProperty>;

/** Resolves names and types by running the checker on demand. Create one per query. */
export class SymbolResolver {
  readonly scopes: TypeScopes;
  readonly program: CheckerState;
  readonly declarations: Declarations;
  private readonly parametersByOwner = new Map<S.Statement, PropertyMap>();
  private readonly linked: LinkedProgram;
  private readonly filesByPath: ReadonlyMap<string, ParsedFile>;

  constructor(
    readonly files: readonly ParsedFile[],
    readonly listPackages: PackageLister = () => [],
  ) {
    this.filesByPath = new Map(files.map((file) => [file.path, file]));
    this.scopes = new TypeScopes(files);
    this.linked = linkProgram(files);
    this.program = new CheckerState(files.reduce((length, { text }) => length + text.length, 1));
    this.declarations = collectDeclarations(this.linked.files, this.program);
  }

  /**
   * Returns the declarations of a name: several for a duplicate, or for a parameter of several capabilities in a
   * group's `rest`.
   */
  resolveOccurrence(file: ParsedFile, occurrence: Occurrence): SymbolDeclaration[] {
    const { role, name, owner, block, node } = occurrence;
    const filterByName = (declarations: readonly Scoped<{ name: S.Name }>[]): SymbolDeclaration[] =>
      declarations
        .filter(({ syntax }) => syntax.name.text === name)
        .map(({ syntax, scope }) => ({ file: this.getSourceFile(scope), name: syntax.name }));
    if (node?.kind === "property") return [{ file, name: node.name }];
    if (role === "type") return this.isBuiltIn(file, occurrence) ? [] : this.findTypeDeclarations(file, occurrence);
    if (role === "group" || role === "server") return filterByName(this.declarations[`${role}s`]);
    if (role === "typeParameter" && owner.kind === "type") {
      return (owner.parameters ?? []).filter(({ text }) => text === name).map((item) => ({ file, name: item }));
    }
    if (role === "capability")
      return filterByName(block === undefined ? this.declarations.signatures : this.getSignatures(file, block));
    if (role !== "parameter") return [];
    const members = this.getParameterLists(file, owner, block).flatMap((list) => list.get(name) ?? []);
    return [
      ...new Map(
        members.map(({ node, scope }) => [node, { file: this.getSourceFile(scope), name: node.name }]),
      ).values(),
    ];
  }

  /** Whether a type name refers to a built-in. A declaration in backticks does not shadow the unquoted built-in. */
  isBuiltIn(file: ParsedFile, occurrence: Occurrence): boolean {
    const { node } = occurrence;
    return node?.kind === "reference" && isBuiltInReference(node, this.findTypes(file, occurrence)[0]?.syntax);
  }

  /** Returns the types that a name can mean, through any imports and aliases. */
  findTypes(file: ParsedFile, { name, owner, block, isDeclaration }: Occurrence): readonly SourceType[] {
    const { scopes } = this;
    if (owner.kind === "import" && !isDeclaration)
      return scopes.resolveExport(scopes.getImportedFiles(file, owner), name);
    return scopes.resolve(file, block?.kind === "group" ? block.name.text : undefined, name);
  }

  /**
   * Returns the parameter lists that an option of `owner` can reference: a signature's, or those of a block and its
   * signatures.
   */
  getParameterLists(file: ParsedFile, owner: S.Statement, block: S.BlockDeclaration | undefined): PropertyMap[] {
    if (owner.kind === "signature" || block === undefined) return [this.getParameters(file, owner, block)];
    const blocks = [...this.getGroupBlocks(block), ...(block.kind === "server" ? this.declarations.groups : [])];
    return blocks.flatMap(({ syntax, scope }) => [
      this.getParameters(scope.file, syntax, syntax),
      ...this.getSignatures(scope.file, syntax).map((item) => this.getParameters(scope.file, item.syntax, syntax)),
    ]);
  }

  /** Returns the parameters of `owner`, including those inherited from its group and server. */
  getParameters(file: ParsedFile, owner: S.Statement, block: S.BlockDeclaration | undefined): PropertyMap {
    const cached = this.parametersByOwner.get(owner);
    if (cached !== undefined) return cached;
    const [server] = this.declarations.servers;
    let inherited: PropertyMap | undefined;
    let ownFile = file;
    let ownType: S.TypeNode | undefined;
    if (owner.kind === "signature") {
      const inherits = block?.kind === "group" && !owner.modifiers.some(({ text }) => text === "webhook");
      if (inherits) inherited = this.getParameters(file, block, block);
      ownType = { kind: "object", untyped: false, members: owner.parameters, start: owner.start, end: owner.end };
    } else if ("body" in owner) {
      if (owner.kind === "group" && server)
        inherited = this.getParameters(server.scope.file, server.syntax, server.syntax);
      for (const { syntax, scope } of this.getGroupBlocks(owner))
        for (const item of syntax.body.items)
          if (item.kind === "option" && item.name.text === "params" && ownType === undefined)
            [ownFile, ownType] = [scope.file, item.value];
    }
    const members = new Map([...(inherited ?? []), ...((ownType && this.getProperties(ownFile, ownType)) ?? [])]);
    this.parametersByOwner.set(owner, members);
    return members;
  }

  /** Undefined for a type that is not an object. */
  getProperties(file: ParsedFile, node: S.TypeNode): PropertyMap | undefined {
    return this.runInScope(file, node, (scope) => getObjectShape(this.linked.linkNode(node), scope))?.members;
  }

  lowerToSchema(file: ParsedFile, node: S.TypeNode): Schema | undefined {
    return this.runInScope(file, node, (scope) => lowerType(this.linked.linkNode(node), scope));
  }

  /** Runs `callback` in the checker's scope for `file`. Returns undefined if it exceeds the expansion limits. */
  runInScope<Result>(
    file: ParsedFile,
    span: S.Span,
    callback: (scope: Scope, definitions: Definitions) => Result,
  ): Result | undefined {
    const scope = this.createScope(file);
    return this.program.expansion.runWithinLimits(scope, span, () =>
      callback(scope, createLazyDefinitions(this.program)),
    );
  }

  private createScope(file: ParsedFile): Scope {
    return { state: this.program, file, bindings: undefined, isTemplate: false, instantiationSite: undefined };
  }

  private getSignatures(file: ParsedFile, { body }: S.BlockDeclaration): Scoped<S.SignatureNode>[] {
    const scope = this.createScope(file);
    return body.items.flatMap((syntax) => (syntax.kind === "signature" ? { syntax, scope } : []));
  }

  /** Returns the declarations of a type name. An alias in an import is a declaration of its own. */
  private findTypeDeclarations(file: ParsedFile, occurrence: Occurrence): SymbolDeclaration[] {
    const types = this.findTypes(file, occurrence);
    const isImportedName = occurrence.owner.kind === "import" && !occurrence.isDeclaration;
    const alias = getImportBindings(file).get(occurrence.name)?.[0]?.specifier.alias;
    const isGroupType =
      types[0]?.group !== undefined && this.scopes.getDeclared(file, occurrence.name).includes(types[0]);
    if (alias !== undefined && !isImportedName && !isGroupType) return [{ file, name: alias }];
    return types.map(({ file, syntax }) => ({ file, name: syntax.name }));
  }

  private getGroupBlocks({ kind, name }: S.BlockDeclaration): Scoped<S.BlockDeclaration>[] {
    return this.declarations[`${kind}s`].filter(({ syntax }) => syntax.name.text === name.text);
  }

  /** The checker's scopes have linked files. */
  private getSourceFile({ file }: Scope): ParsedFile {
    return this.filesByPath.get(file.path) ?? file;
  }
}
