import type ts from "typescript-5";

/** An object literal or a class in a user's file that may contain a group's handlers. */
export interface HandlerObject {
  /** The generated interface that is its declared type, such as `InvoicesHandlers`. */
  readonly typeName?: string | undefined;
  /** The name of its top-level constant, or "default". Absent if a function returns it, or it is a class. */
  readonly constant?: string | undefined;
  /** The offset of the node, not counting a byte order mark. */
  readonly start: number;
  /** Its property names. For a class, these include helper methods. */
  readonly names: readonly string[];
  /** Whether a spread or a computed name may add properties to `names`. */
  readonly isOpen?: boolean;
  readonly isClass?: boolean;
}

/** The part of a file's syntax that scaffolding depends on. It is cached as JSON. */
export interface HandlerOutline {
  readonly objects: readonly HandlerObject[];
  /** Why the file cannot be edited. After a syntax error, `objects` has what the parser recovered. */
  readonly error?: string | undefined;
}

export type TypeScript = typeof import("./typescript-parser.js");

const SERVER_MODULE = /\/server(\.[cm]?[jt]s)?$/;
const HANDLERS_TYPE_NAME = /.Handlers$/;

/** Parses TypeScript or JavaScript, loading the parser on first use. Offsets do not count a byte order mark. */
export async function parseHandlerFile(text: string): Promise<{ file: ts.SourceFile; ts: TypeScript }> {
  const ts = await import("./typescript-parser.js");
  return { file: ts.createSourceFile("handlers.ts", text.replace(/^\ufeff/, ""), ts.ScriptTarget.Latest, true), ts };
}

/** Finds the handler objects in the text of a file, and its first syntax error. */
export async function outlineHandlerFile(text: string): Promise<HandlerOutline> {
  const { file, ts } = await parseHandlerFile(text);
  const objects = findHandlerObjects(ts, file);
  // The public way to these diagnostics is a `Program`, which needs the whole compiler.
  const { parseDiagnostics } = file as ts.SourceFile & { parseDiagnostics: ts.DiagnosticWithLocation[] };
  const [diagnostic] = parseDiagnostics.toSorted((a, b) => a.start - b.start);
  if (diagnostic === undefined) return { objects };
  const message = ts.flattenDiagnosticMessageText(diagnostic.messageText, " ").replace(/\.$/, "");
  const lineNumber = file.getLineAndCharacterOfPosition(diagnostic.start).line + 1;
  return { objects, error: `it has a syntax error on line ${lineNumber}: ${message}` };
}

function findHandlerObjects(ts: TypeScript, file: ts.SourceFile): HandlerObject[] {
  const interfaces = findImportedInterfaces(ts, file);
  const objects = new Map<ts.Node, HandlerObject>();

  function addObject(node: ts.Node | undefined, typeName: string | undefined, constant?: string): void {
    if (node === undefined || !ts.isObjectLiteralExpression(node)) return;
    const names = getPropertyNames(ts, node.properties);
    objects.set(node, {
      typeName,
      constant,
      start: node.getStart(),
      names,
      isOpen: names.length < node.properties.length,
    });
  }

  function visit(node: ts.Node): void {
    // A handler object is never nested in another.
    if (objects.has(node)) return;
    const { type } = node as { type?: ts.Node };
    const typeName = type && ts.isTypeReferenceNode(type) ? interfaces.get(type.typeName.getText()) : undefined;
    if (typeName !== undefined) addObject(getAnnotatedValue(ts, node), typeName, getConstantName(ts, node));
    else if (ts.isExportAssignment(node)) addObject(stripAssertions(ts, node.expression), undefined, "default");
    else if (ts.isVariableDeclaration(node) && type === undefined && node.parent.parent.parent === file) {
      addObject(stripAssertions(ts, node.initializer), getJsDocTypeName(ts, node), node.name.getText());
    } else if (ts.isClassLike(node)) {
      const [typeName] = (node.heritageClauses ?? [])
        .flatMap(({ types }) => types)
        .flatMap((base) => interfaces.get(base.expression.getText()) ?? []);
      const names = getPropertyNames(ts, node.members);
      if (typeName !== undefined) objects.set(node, { typeName, start: node.getStart(), names, isClass: true });
    }
    ts.forEachChild(node, visit);
  }

  visit(file);
  return [...objects.values()];
}

/** Maps the local name of each `*Handlers` interface that is imported from server.ts to its exported name. */
function findImportedInterfaces(ts: TypeScript, file: ts.SourceFile): Map<string, string> {
  const interfaces = new Map<string, string>();
  for (const { moduleSpecifier, importClause } of file.statements.filter(ts.isImportDeclaration)) {
    const bindings = importClause?.namedBindings;
    const isServerModule = ts.isStringLiteral(moduleSpecifier) && SERVER_MODULE.test(moduleSpecifier.text);
    if (!isServerModule || bindings === undefined || !ts.isNamedImports(bindings)) continue;
    for (const { name, propertyName = name } of bindings.elements) {
      if (HANDLERS_TYPE_NAME.test(propertyName.text)) interfaces.set(name.text, propertyName.text);
    }
  }
  return interfaces;
}

/** Returns the name of the top-level constant that `node` declares or initializes, or "default". */
function getConstantName(ts: TypeScript, node: ts.Node): string | undefined {
  if (isAssertion(ts, node)) return getConstantName(ts, node.parent);
  if (ts.isExportAssignment(node)) return "default";
  if (!ts.isVariableDeclaration(node)) return undefined;
  return ts.isSourceFile(node.parent.parent.parent) ? node.name.getText() : undefined;
}

/** Returns the expression that the type of `node` applies to: an operand, an initializer or a return value. */
function getAnnotatedValue(ts: TypeScript, node: ts.Node): ts.Node | undefined {
  if (ts.isSatisfiesExpression(node) || ts.isAsExpression(node)) return stripAssertions(ts, node);
  const { initializer, body = initializer } = node as { initializer?: ts.Node; body?: ts.Node };
  const value = body && ts.isBlock(body) ? body.statements.findLast(ts.isReturnStatement)?.expression : body;
  return stripAssertions(ts, value);
}

/** Removes parentheses, `as` and `satisfies` from around an expression. */
function stripAssertions(ts: TypeScript, node: ts.Node | undefined): ts.Node | undefined {
  return node && isAssertion(ts, node) ? stripAssertions(ts, node.expression) : node;
}

function isAssertion(
  ts: TypeScript,
  node: ts.Node,
): node is ts.ParenthesizedExpression | ts.AsExpression | ts.SatisfiesExpression {
  return ts.isParenthesizedExpression(node) || ts.isAsExpression(node) || ts.isSatisfiesExpression(node);
}

/** Returns the `*Handlers` interface that a JSDoc `@type` or `@satisfies` tag gives a declaration. */
function getJsDocTypeName(ts: TypeScript, declaration: ts.Node): string | undefined {
  const tag = ts.getJSDocTypeTag(declaration) ?? ts.getJSDocSatisfiesTag(declaration);
  const name = tag?.typeExpression.type.getText().replace(/<.*/s, "").split(".").at(-1);
  return name !== undefined && HANDLERS_TYPE_NAME.test(name) ? name : undefined;
}

/** Omits spreads, and computed names other than a string literal. */
function getPropertyNames(
  ts: TypeScript,
  properties: readonly (ts.ObjectLiteralElement | ts.ClassElement)[],
): string[] {
  return properties.flatMap(({ name }) => {
    if (name === undefined) return [];
    if (!ts.isComputedPropertyName(name)) return name.text;
    return ts.isStringLiteral(name.expression) ? name.expression.text : [];
  });
}
