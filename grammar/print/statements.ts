import type { ImportSpecifier, List, SignatureNode, Statement, TypeDeclaration } from "../syntax.js";
import { concat, type Doc, flattenIfShort, getFlatText } from "./document.js";
import {
  encloseInBrackets,
  hoistCommentsBefore,
  type ListStyle,
  type PrintContext,
  type PrintedItem,
  printItems,
  printList,
} from "./items.js";
import { printParameters, printPrefixed } from "./members.js";
import { printDeclaredName, printOptionName, printStringLiteral, printTypeName } from "./tokens.js";
import { printAssignedType } from "./types.js";

export const LINE_WIDTH = 120;

/** A long signature breaks its parameters before an output of up to this width. */
const MAX_UNBROKEN_OUTPUT_WIDTH = 60;
const DATA_OPTIONS: ReadonlySet<string> = new Set(["rest", "openapi", "mcp"]);

export const STATEMENT_STYLE: ListStyle<Statement> = {
  open: "{",
  close: "}",
  commas: false,
  preservesBlankLines: true,
  getDescription: (statement) => statement.doc ?? "",
  print: (statement, context) => printPrefixed(statement, printStatement, context),
};

const IMPORT_STYLE: ListStyle<ImportSpecifier> = {
  open: "{",
  close: "}",
  commas: true,
  preservesBlankLines: false,
  getDescription: () => undefined,
  print: ({ name, alias }) =>
    (alias === undefined ? [name] : [name, alias]).map(({ text, quoted }) => printTypeName(text, quoted)).join(" as "),
};

export function printStatements(list: Pick<List<Statement>, "items" | "end">, context: PrintContext): Doc[] {
  return printItems(list, STATEMENT_STYLE, context, context.comments.hasSource ? undefined : createBlankLinePolicy());
}

/** For a tree without source text: puts a blank line between statements, except between options or one-line types. */
function createBlankLinePolicy(): (statement: Statement, item: PrintedItem) => boolean {
  let previousRunKind: Statement["kind"] | undefined;
  return ({ kind }, { above, body }) => {
    const isOneLine = above.length === 0 && (getFlatText(body)?.length ?? LINE_WIDTH) < LINE_WIDTH - 1;
    const runKind = kind === "option" || (kind === "type" && isOneLine) ? kind : undefined;
    const continues = runKind !== undefined && runKind === previousRunKind;
    previousRunKind = runKind;
    return !continues;
  };
}

function printBlock(body: List<Statement>, context: PrintContext): Doc {
  hoistCommentsBefore(body.start, context);
  return encloseInBrackets(STATEMENT_STYLE, printStatements(body, context), true);
}

/** Prints `name(parameters): Output`. */
export function printCall({ name, parameters, output }: SignatureNode, context: PrintContext): Doc {
  // Without backticks or an output, `schema(...)` would parse as a root declaration.
  const parts = [printDeclaredName(name.text, name.text === "schema" && !output), printParameters(parameters, context)];
  if (output !== undefined)
    parts.push(":", flattenIfShort(MAX_UNBROKEN_OUTPUT_WIDTH, printAssignedType(output, context)));
  return concat(parts);
}

function printTypeDeclaration({ name, parameters, type, isConstant }: TypeDeclaration, context: PrintContext): Doc {
  const names = parameters?.map(({ text, quoted }) => printTypeName(text, quoted));
  const head = `${isConstant ? "const" : "type"} ${printTypeName(name.text, name.quoted)}${names === undefined ? "" : `<${names.join(", ")}>`} =`;
  return concat([head, printAssignedType(type, context)]);
}

function printStatement(statement: Statement, context: PrintContext): Doc {
  if (statement.kind === "schema") return concat(["schema", printAssignedType(statement.type, context)]);
  if (statement.kind === "import") {
    const specifiers = printList(statement.specifiers, IMPORT_STYLE, context);
    hoistCommentsBefore(statement.source.start, context);
    return concat(["import ", specifiers, ` from ${printStringLiteral(statement.source.text)}`]);
  }
  hoistCommentsBefore(statement.name.start, context);
  switch (statement.kind) {
    case "type":
      return printTypeDeclaration(statement, context);
    case "server":
    case "group":
      return concat([
        `${statement.kind} ${printDeclaredName(statement.name.text)} `,
        printBlock(statement.body, context),
      ]);
    case "signature": {
      const modifiers = statement.modifiers.map(({ text }) => `${text} `).join("");
      const call = concat([modifiers, printCall(statement, context)]);
      return statement.options === undefined ? call : concat([call, " ", printBlock(statement.options, context)]);
    }
    case "option": {
      context.replacesAliases = !DATA_OPTIONS.has(statement.name.text);
      const value = printAssignedType(statement.value, context);
      context.replacesAliases = true;
      return concat([`${printOptionName(statement.name)}:`, value]);
    }
  }
}
