import type {
  BlockDeclaration,
  RootDeclaration,
  SignatureNode,
  Statement,
  TypeDeclaration,
} from "../../grammar/syntax.js";
import { createMessage } from "../diagnostics/catalogue.js";
import { createTypeReference } from "../schema/references.js";
import type { ParsedFile } from "../source.js";
import type { CheckerState, DeclaredType } from "./checker-state.js";
import { checkDocComments } from "./doc-comments.js";
import { checkJsDocTags } from "./jsdoc-tags.js";
import { readValue } from "./lower/value.js";
import { createDuplicateHints, reportError } from "./report.js";
import type { Scope } from "./scope.js";

export interface Scoped<Syntax> {
  readonly syntax: Syntax;
  readonly scope: Scope;
}

/** The declarations of all files, in source order. Duplicates are included, so that their other errors are reported. */
export interface Declarations {
  readonly types: DeclaredType[];
  readonly roots: Scoped<RootDeclaration>[];
  readonly servers: Scoped<BlockDeclaration>[];
  readonly groups: Scoped<BlockDeclaration>[];
  /** The signatures outside any group. */
  readonly signatures: Scoped<SignatureNode>[];
}

/** Sorts the statements by kind, registers the type names, and reports duplicate and misplaced declarations. */
export function collectDeclarations(files: readonly ParsedFile[], state: CheckerState): Declarations {
  const declarations: Declarations = { types: [], roots: [], servers: [], groups: [], signatures: [] };
  for (const file of files) {
    const scope: Scope = { state, file, bindings: undefined, isTemplate: false, instantiationSite: undefined };
    for (const statement of file.tree.statements) collectStatement(statement, scope, declarations, false);
    if (file.errors.length === 0) {
      state.units.run(file.tree.comments, [], [], () => {
        checkDocComments(scope);
        checkJsDocTags(scope);
      });
    }
  }
  const [root, ...otherRoots] = declarations.roots;
  for (const { syntax, scope } of otherRoots) {
    reportError(
      scope,
      syntax,
      createMessage("duplicate", "root", "schema"),
      root && createDuplicateHints(root.scope, root.syntax),
    );
  }
  const [server, ...otherServers] = declarations.servers;
  for (const { syntax, scope } of otherServers) {
    reportError(
      scope,
      syntax.name,
      createMessage("duplicate", "block", "server"),
      server && createDuplicateHints(server.scope, server.syntax.name),
    );
  }
  return declarations;
}

function collectStatement(syntax: Statement, scope: Scope, declarations: Declarations, inBlock: boolean): void {
  if (syntax.kind === "type") {
    const declared = declareType(syntax, scope);
    // The linker has replaced each use of a constant with its value.
    if (syntax.isConstant) readValue(syntax.type, scope);
    else declarations.types.push(declared);
  } else if (syntax.kind === "signature") {
    if (!inBlock) declarations.signatures.push({ syntax, scope });
    for (const statement of syntax.options?.items ?? []) collectMisplaced(statement, scope, declarations);
  } else if (syntax.kind === "option") {
    if (inBlock || scope.file.errors.length > 0) return;
    reportError(
      scope,
      syntax.name,
      createMessage("misplaced", "An option", "in a server, a group or a capability's braces"),
    );
  } else if (inBlock) collectMisplaced(syntax, scope, declarations);
  else if (syntax.kind === "schema") declarations.roots.push({ syntax, scope });
  else {
    const [keyword] = syntax.keywords;
    if (keyword !== undefined)
      reportError(
        scope,
        keyword,
        createMessage(
          "misplaced",
          "A keyword",
          `with a type, not before ${syntax.kind === "import" ? "an" : "a"} ${syntax.kind}`,
        ),
      );
    if (syntax.kind === "import") return;
    declarations[syntax.kind === "server" ? "servers" : "groups"].push({ syntax, scope });
    for (const statement of syntax.body.items) {
      if (syntax.kind === "server") collectMisplaced(statement, scope, declarations);
      else collectStatement(statement, scope, declarations, true);
    }
  }
}

/**
 * Reports a declaration in a block that cannot contain it. It is still declared, so that its uses are not errors too.
 */
function collectMisplaced(syntax: Statement, scope: Scope, declarations: Declarations): void {
  if (syntax.kind === "option") return;
  const span = "name" in syntax ? syntax.name : syntax;
  const isGroupMember = syntax.kind === "type" || syntax.kind === "signature";
  const expectedContext = isGroupMember ? "in a group or at the top level" : "at the top level";
  reportError(scope, span, createMessage("misplaced", `This ${syntax.kind}`, expectedContext));
  if (syntax.kind !== "signature") collectStatement(syntax, scope, declarations, false);
}

function declareType(syntax: TypeDeclaration, scope: Scope): DeclaredType {
  const { name } = syntax;
  const declared = {
    syntax,
    scope,
    reference: createTypeReference(name.text.toWellFormed()),
    lowered: undefined,
    generic: undefined,
  };
  const first = scope.state.declared.get(name.text);
  if (first === undefined) scope.state.declared.set(name.text, declared);
  else
    reportError(
      scope,
      name,
      createMessage("duplicate", syntax.isConstant ? "constant" : "type", syntax.sourceName ?? name.text),
      createDuplicateHints(first.scope, first.syntax.name),
    );
  return declared;
}
