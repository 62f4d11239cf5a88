import type ts from "typescript-5";
import { formatNotImplementedImport, formatStubMethod, type HandlerStub, NOT_IMPLEMENTED } from "../skeleton.js";
import { deduplicateIdentifiers } from "../text/identifiers.js";
import { RUNTIME_SPECIFIER } from "../text/module.js";
import { parseHandlerFile, type TypeScript } from "./outline.js";

/** The stubs to append to the object literal at `start`. */
export interface StubAddition {
  readonly start: number;
  readonly stubs: readonly HandlerStub[];
}

interface Insertion {
  readonly offset: number;
  readonly text: string;
}

/**
 * Returns `source`, which must have no syntax error, with the stubs inserted. The syntax tree only locates the
 * offsets, so the user's code keeps its formatting.
 */
export async function addStubs(source: string, additions: readonly StubAddition[]): Promise<string> {
  const { file, ts } = await parseHandlerFile(source);
  const { localName, insertions } = importNotImplemented(ts, file);
  const objects = indexObjectLiterals(ts, file);
  for (const { start, stubs } of additions) {
    insertions.push(...appendStubs(objects.get(start) as ts.ObjectLiteralExpression, stubs, localName));
  }

  // The offsets do not count a byte order mark.
  const bomLength = source.startsWith("\ufeff") ? 1 : 0;
  const lineEnd = /\r\n?|\n/.exec(source)?.[0] ?? "\n";
  let result = "";
  let copiedLength = 0;
  for (const { offset, text } of insertions.sort((a, b) => a.offset - b.offset)) {
    result += source.slice(copiedLength, offset + bomLength) + text.replaceAll("\n", lineEnd);
    copiedLength = offset + bomLength;
  }
  return result + source.slice(copiedLength);
}

/** Maps the offset of each object literal in `file` to its node. */
function indexObjectLiterals(ts: TypeScript, file: ts.SourceFile): Map<number, ts.ObjectLiteralExpression> {
  const objects = new Map<number, ts.ObjectLiteralExpression>();
  function visit(node: ts.Node): void {
    if (ts.isObjectLiteralExpression(node)) objects.set(node.getStart(file), node);
    ts.forEachChild(node, visit);
  }
  visit(file);
  return objects;
}

/** Returns the local name of `notImplemented`, and the import to insert if the file has none. */
function importNotImplemented(ts: TypeScript, file: ts.SourceFile): { localName: string; insertions: Insertion[] } {
  const imports = file.statements.filter(ts.isImportDeclaration);
  const specifier = imports
    .filter(({ moduleSpecifier }) => ts.isStringLiteral(moduleSpecifier) && moduleSpecifier.text === RUNTIME_SPECIFIER)
    .flatMap(({ importClause }) => (importClause?.isTypeOnly ? [] : (importClause?.namedBindings ?? [])))
    .flatMap((bindings) => (ts.isNamedImports(bindings) ? bindings.elements : []))
    .find(({ name, propertyName = name, isTypeOnly }) => propertyName.text === NOT_IMPLEMENTED && !isTypeOnly);
  if (specifier !== undefined) return { localName: specifier.name.text, insertions: [] };

  const text = file.text;
  const [localName = NOT_IMPLEMENTED] = deduplicateIdentifiers(
    [NOT_IMPLEMENTED],
    text.match(/\bnotImplemented\w*/g) ?? [],
  );
  // Insert after the first import, so that a licence header or a directive stays at the top.
  const firstImport = imports[0];
  const line = formatNotImplementedImport(localName);
  if (firstImport === undefined)
    return { localName, insertions: [{ offset: /^#!.*\s*/.exec(text)?.[0].length ?? 0, text: `${line}\n` }] };
  const restOfLine = /^[ \t]*(\/\/.*)?(?=[\r\n])/.exec(text.slice(firstImport.getEnd()))?.[0];
  const offset = firstImport.getEnd() + (restOfLine?.length ?? 0);
  return { localName, insertions: [{ offset, text: `\n${line}` }] };
}

/** Returns the insertions that append `stubs` to `object`, in the indentation of the file. */
function appendStubs(
  object: ts.ObjectLiteralExpression,
  stubs: readonly HandlerStub[],
  localName: string,
): Insertion[] {
  const text = object.getSourceFile().text;
  const { properties } = object;
  const objectIndent = getLineIndent(text, object.getStart());
  const propertyIndent = properties[0] === undefined ? "" : getLineIndent(text, properties[0].getStart());
  const indentUnit = propertyIndent.slice(objectIndent.length) || (/^(\t| {2,})(?=[^\s*])/m.exec(text)?.[1] ?? "  ");
  const methods = stubs.map((stub) => formatStubMethod(stub, objectIndent + indentUnit, indentUnit, localName));

  const closingBrace = object.getEnd() - 1;
  const contentEnd = text.slice(0, closingBrace).trimEnd().length;
  // Insert at the line break, so that trailing spaces stay on the user's last line.
  const lineBreak = text.slice(contentEnd, closingBrace).search(/[\r\n]/);
  const offset = lineBreak < 0 ? closingBrace : contentEnd + lineBreak;
  const lastProperty = properties.at(-1);
  const comma = lastProperty && !properties.hasTrailingComma ? [{ offset: lastProperty.end, text: "," }] : [];
  const prefix = lastProperty === undefined ? "\n" : "\n\n";
  return [...comma, { offset, text: prefix + methods.join("\n\n") + (lineBreak < 0 ? `\n${objectIndent}` : "") }];
}

/** Returns the indentation of the line that contains `offset`. */
function getLineIndent(text: string, offset: number): string {
  const lineStart = Math.max(text.lastIndexOf("\n", offset), text.lastIndexOf("\r", offset)) + 1;
  return /^[ \t]*/.exec(text.slice(lineStart, offset))?.[0] ?? "";
}
