import { parseDocComments } from "../../grammar/lexical.js";
import { parseTypeFragment } from "../../grammar/parse.js";
import { printStringLiteral } from "../../grammar/print/tokens.js";
import type { Comment, Prefixed, SignatureNode, Span } from "../../grammar/syntax.js";
import { patchNodes } from "../../grammar/walk.js";
import { createMessage } from "../diagnostics/catalogue.js";
import type { TextEdit } from "../diagnostics/diagnostic.js";
import { reportWarning } from "./report.js";
import type { Scope } from "./scope.js";

/** A tag at the start of a comment's line, with the rest of that line. */
const TAG =
  /(?<=^[ \t]*(?:\/\/\/|\/\*\*|\*)?[ \t]*)@(param|deprecated|example|returns|throws)(?![\w(-])[ \t]*(.*?)(?=[ \t]*(?:\*\/|$))/gm;
const HELP = {
  param: "Put a `///` comment above the parameter.",
  deprecated: 'Write `@deprecated("reason")` after the comment.',
  example: "Write `@example(value)` after the comment, or the option `examples` for a capability.",
  returns: "Describe the result in a later paragraph, or in the comment of its type.",
  throws: "Declare errors by status, as in `{ errors: { 404: NotFound } }`.",
} as const;

/** Warns about JSDoc tags, which would be plain text in the description that a model reads. */
export function checkJsDocTags(scope: Scope): void {
  const { text, tree } = scope.file;
  const comments = tree.comments.filter(({ role, text }) => role === "doc" && text.includes("@"));
  let documented: Prefixed[] | undefined;
  let ownerIndex = 0;
  for (const comment of comments) {
    for (const { 0: match, 1: name, 2: argument = "", index } of text.slice(comment.start, comment.end).matchAll(TAG)) {
      documented ??= listDocumentedNodes(scope);
      while ((documented[ownerIndex]?.start ?? Number.POSITIVE_INFINITY) < comment.end) ownerIndex++;
      const owner = documented[ownerIndex];
      const tag = name as keyof typeof HELP;
      const span = { start: comment.start + index, end: comment.start + index + match.length };
      // A described union branch is no `Prefixed` node, so its comment may be followed by an unrelated one.
      const matchIndex = owner?.doc?.indexOf(match) ?? -1;
      // The fix moves one line, so it would leave the rest of a longer tag in the description.
      const isMovable =
        matchIndex >= 0 && !/^[ \t]*\n[ \t]*[^\s@]/.test(owner?.doc?.slice(matchIndex + match.length) ?? "");
      const insertion = owner && isMovable ? createInsertion(tag, argument, owner, text) : undefined;
      const fixes = insertion && [
        { title: "Move it to its BSig form", edits: [createRemoval(span, comment, text), insertion] },
      ];
      reportWarning(scope, { start: span.start, end: span.start + 1 + tag.length }, createMessage("jsdoc-tag", tag), {
        help: HELP[tag],
        fixes,
      });
    }
  }
}

function listDocumentedNodes({ file }: Scope): Prefixed[] {
  const nodes: Prefixed[] = [];
  patchNodes(file.tree.statements, (node) => {
    if ("keywords" in node && (node as Prefixed).doc !== undefined) nodes.push(node as Prefixed);
    return undefined;
  });
  return nodes.sort((a, b) => a.start - b.start);
}

/** Removes the tag, with its line or its comment if nothing else is in that. */
function createRemoval(span: Span, comment: Comment, text: string): TextEdit {
  const remainder = text.slice(comment.start, span.start) + text.slice(span.end, comment.end);
  if (parseDocComments([remainder]).trim() === "")
    return {
      start: comment.start,
      end: comment.end + (/^\s*/.exec(text.slice(comment.end, comment.end + 200))?.[0].length ?? 0),
      text: "",
    };
  const linePrefix = /\r?\n[ \t]*\*?[ \t]*$/.exec(text.slice(comment.start, span.start))?.[0] ?? "";
  return { start: span.start - linePrefix.length, end: span.end, text: "" };
}

function createInsertion(
  tag: keyof typeof HELP,
  argument: string,
  owner: Prefixed,
  source: string,
): TextEdit | undefined {
  const insertAt = (offset: number, text: string): TextEdit => ({ start: offset, end: offset, text });
  const signature = "parameters" in owner && "modifiers" in owner ? (owner as SignatureNode) : undefined;
  if ("body" in owner || tag === "returns" || tag === "throws") return undefined;
  if (tag === "deprecated")
    return insertAt(owner.start, `@deprecated${argument && `(${printStringLiteral(argument)})`} `);
  if (tag === "param") {
    const [, name, description] = /^(?:\{[^}]*\}\s*)?\[?([^\s\]]+)\]?\s+(?:-\s+)?(.+)$/.exec(argument) ?? [];
    const parameter = signature?.parameters.items.find((item) => item.kind === "property" && item.name.text === name);
    if (parameter === undefined || description === undefined) return undefined;
    return insertAt(parameter.start, `/** ${description.replaceAll("*/", "* /")} */ `);
  }
  const parsed = parseTypeFragment(argument);
  const kind = "node" in parsed ? parsed.node.kind : undefined;
  if (signature === undefined) {
    const isValue = kind === "literal" || kind === "number" || kind === "object" || kind === "tuple";
    return argument === ""
      ? undefined
      : insertAt(owner.start, `@example(${isValue ? argument : printStringLiteral(argument)}) `);
  }
  const { options, end } = signature;
  if (kind !== "object" || (options && /\bexamples\s*:/.test(source.slice(options.start, options.end))))
    return undefined;
  const option = `examples: [{ input: ${argument} }]`;
  return options === undefined ? insertAt(end, ` { ${option} }`) : insertAt(options.start + 1, ` ${option},`);
}
