import { TYPE_ARGUMENTS_MESSAGE } from "../../../grammar/parser/common-mistakes.js";
import type { CompositeNode, IndexedNode, PropertyMember, ReferenceNode, TypeNode } from "../../../grammar/syntax.js";
import { createMessage } from "../../diagnostics/catalogue.js";
import type { DiagnosticHints } from "../../diagnostics/create.js";
import { createReplaceFix } from "../../diagnostics/fixes.js";
import { isBuiltInName, TYPE_OPERATORS } from "../built-ins.js";
import { reportError } from "../report.js";
import { getSourceText, type Scope } from "../scope.js";

/** The built-in types, by the names that other languages use for them. */
export const FOREIGN_TYPE_NAMES: ReadonlyMap<string, string> = new Map([
  ...Object.entries({ str: "string", text: "string", url: "uri", long: "int64", bigint: "int64", float64: "double" }),
  ...Object.entries({ float32: "float", timestamp: "datetime", utcDateTime: "datetime", plainDate: "date" }),
  ...Object.entries({ List: "Array", list: "Array", ReadonlyArray: "Array", Map: "Record", Dict: "Record" }),
  ...Object.entries({ None: "null", nil: "null", undefined: "null", Any: "unknown", dict: "object" }),
]);

/** Generic types of other languages, each with a hint and the suffix that replaces it after its argument. */
const FOREIGN_WRAPPER_TYPES: ReadonlyMap<string, readonly [help: string, suffix: string]> = new Map([
  ["Promise", ["An output is the value itself. For work that outlasts the call, write `async` before the effect.", ""]],
  ["Readonly", ["Values are copied, so none can be changed in place.", ""]],
  ["Optional", ["A value that may be null has the type `T | null`.", " | null"]],
  ["Nullable", ["A value that may be null has the type `T | null`.", " | null"]],
  ["Set", ["A set is a list with `@uniqueItems`.", "[] @uniqueItems"]],
]);

/** TypeScript's types that are not JSON, each with a hint and its replacements, the likeliest first. */
const PLATFORM_TYPES: readonly (readonly [name: RegExp, help: string, ...replacements: string[]])[] = [
  [/^Date$/, "An instant is a `datetime`, and a calendar day is a `date`.", "datetime", "date"],
  [
    /^(?:File|Blob|ArrayBuffer|Uint8Array|Buffer)$/,
    "A file or a raw body is `binary`, and base64 in JSON is `bytes`.",
    "binary",
    "bytes",
  ],
  [
    /^(?:Async(?:Iterable|Iterator|IterableIterator|Generator)|ReadableStream|Observable)$/,
    "A sequence that is sent item by item is `Stream<T>`, as the output of a `read`.",
    "Stream",
  ],
];

/** Converts a template literal type, such as `` `inv_${string}` ``, to a pattern. */
function getTemplateLiteralHints(node: ReferenceNode): DiagnosticHints {
  const parts = node.name.split(/(\$\{[^}]*\})/);
  const pattern = parts.map((part, index) =>
    index % 2 === 0
      ? part.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&")
      : /^\$\{(?:number|int)\}$/.test(part)
        ? "\\d+"
        : ".+",
  );
  const help = "BSig has no template literal types. A pattern constrains a string.";
  return { help, fixes: [createReplaceFix(node, `string /^${pattern.join("")}$/`)] };
}

/** Returns the hint and the fixes for a type of another language, such as `Date` or `Promise<T>`. */
export function getForeignTypeHints(node: ReferenceNode, scope: Scope): DiagnosticHints | undefined {
  if (node.quoted && node.name.includes("${")) return getTemplateLiteralHints(node);
  const [, platformHelp, ...replacements] = PLATFORM_TYPES.find(([name]) => name.test(node.name)) ?? [];
  if (platformHelp !== undefined) {
    const nameSpan = { start: node.start, end: node.args?.start ?? node.end };
    return { help: platformHelp, fixes: replacements.map((text) => createReplaceFix(nameSpan, text)) };
  }
  const [argument, extraArgument] = node.args?.items ?? [];
  const [help, suffix] = FOREIGN_WRAPPER_TYPES.get(node.name) ?? [];
  if (argument === undefined || extraArgument !== undefined || suffix === undefined) return undefined;
  const text = getSourceText(scope, argument);
  const needsParentheses = suffix.startsWith("[") && "operands" in argument;
  return { help, fixes: [createReplaceFix(node, (needsParentheses ? `(${text})` : text) + suffix)] };
}

/** Reports `Page[Invoice]` if `Page` takes type arguments. Returns whether it did. */
export function reportSquareBrackets(node: IndexedNode, scope: Scope): boolean {
  const { type, key } = node;
  if (type.kind !== "reference" || type.args !== undefined || scope.bindings?.has(type.name)) return false;
  const declared = scope.state.declared.get(type.name);
  const isForeignGeneric = FOREIGN_WRAPPER_TYPES.has(type.name) || TYPE_OPERATORS.has(type.name);
  if (key.kind !== "reference" || !(declared ? declared.syntax.parameters : isForeignGeneric)) return false;
  const fixes = [createReplaceFix(node, `${getSourceText(scope, type)}<${getSourceText(scope, key)}>`)];
  const bracket = { start: type.end, end: type.end + 1 };
  reportError(scope, bracket, { code: "syntax", message: TYPE_ARGUMENTS_MESSAGE }, { fixes });
  return true;
}

function isUndeclaredName(node: TypeNode, { state, bindings }: Scope): node is ReferenceNode {
  if (node.kind !== "reference" || node.quoted) return false;
  return !isBuiltInName(node.name) && !state.declared.has(node.name) && !bindings?.has(node.name);
}

/** Reports `name: T | undefined` before the type is lowered, because the fix edits the property. */
export function reportUndefinedBranch(
  { name, optional }: PropertyMember,
  { operands }: CompositeNode,
  scope: Scope,
): void {
  const last = operands.at(-1) as TypeNode;
  if (last.kind !== "reference" || last.name !== "undefined" || !isUndeclaredName(last, scope)) return;
  const previousBranchEnd = (operands.at(-2) as TypeNode).end;
  const retainedText = getSourceText(scope, { start: previousBranchEnd, end: last.start }).replace(/\s*\|\s*$/, "");
  const edits = [
    ...(optional ? [] : [{ start: name.end, end: name.end, text: "?" }]),
    { start: previousBranchEnd, end: last.end, text: retainedText },
  ];
  reportError(scope, last, createMessage("unknown-type", last.name), {
    help: "JSON has no `undefined`. A property that may be absent has `?` after its name.",
    fixes: [{ title: optional ? "Remove it" : "Make the property optional", edits }, createReplaceFix(last, "null")],
  });
}

/** Reports `draft | sent` as one error if every branch is an undeclared lowercase name. Returns whether it did. */
export function reportUnquotedLiterals(node: CompositeNode, scope: Scope): boolean {
  const isUnquotedLiteral = (operand: TypeNode): operand is ReferenceNode =>
    isUndeclaredName(operand, scope) &&
    /^\p{Ll}/u.test(operand.name) &&
    !operand.args &&
    !FOREIGN_TYPE_NAMES.has(operand.name);
  const { operands } = node;
  if (!operands.every(isUnquotedLiteral)) return false;
  const edits = operands.map(({ name, start, end }) => ({ start, end, text: `"${name}"` }));
  reportError(scope, node, createMessage("unknown-type", (operands[0] as ReferenceNode).name), {
    fixes: [{ title: "Quote the string literals", edits }],
  });
  return true;
}
