import { MAX_FILE_SIZE } from "./limits.js";
import { type ParseResult, parse } from "./parse.js";
import type { BlockDeclaration, Comment, Span, Statement } from "./syntax.js";

export interface ParsedText extends ParseResult {
  readonly text: string;
}

/** The range of the old text that was replaced, and the change in length. */
export interface Edit extends Span {
  readonly delta: number;
}

/** New statements for `items[from..to)`, parsed from the old text's `span`. */
interface ParsedWindow {
  readonly from: number;
  readonly to: number;
  readonly span: Span;
  readonly statements: Statement[];
  readonly comments: Comment[];
}

const CHUNK_LENGTH = 4096;

/**
 * Returns what `parse(text)` does, with the same node objects for the declarations that the edit left alone. Their
 * offsets are updated in place, so `previous` must not be used afterwards.
 */
export function reparse(previous: ParsedText, text: string, edit: Edit = findEdit(previous.text, text)): ParseResult {
  const { statements, comments } = previous.tree;
  if (previous.errors.length === 0 && text.length <= MAX_FILE_SIZE) {
    const block = statements.find(
      (node): node is BlockDeclaration => node.kind === "group" && node.start < edit.start && edit.end < node.end,
    );
    const innerWindow = block && parseWindow(block.body.items, edit, text, undefined);
    const window = innerWindow ?? parseWindow(statements, edit, text, previous.text.length);
    if (window !== undefined) {
      const following = comments.filter(({ start }) => start >= window.span.end);
      const newComments = comments.filter(({ end }) => end <= window.span.start).concat(window.comments, following);
      shiftSpans(following, edit.delta);
      const newStatements =
        block && innerWindow ? replaceInBlock(statements, block, window, edit) : applyWindow(statements, window, edit);
      return { tree: { statements: newStatements, comments: newComments }, errors: [], aborted: false };
    }
  }
  // Error recovery depends on the brackets of the whole file.
  const parsed = parse(text);
  const reused = reuseStatements(statements, parsed.tree.statements, edit, previous.errors, parsed.errors);
  return { ...parsed, tree: { ...parsed.tree, statements: reused } };
}

export function findEdit(oldText: string, newText: string): Edit {
  const maxLength = Math.min(oldText.length, newText.length);
  const countEqual = (limit: number, getPart: (text: string, offset: number, length: number) => string): number => {
    let count = 0;
    for (const step of [CHUNK_LENGTH, 1])
      while (count + step <= limit && getPart(oldText, count, step) === getPart(newText, count, step)) count += step;
    return count;
  };
  const start = countEqual(maxLength, (text, offset, length) => text.slice(offset, offset + length));
  const suffixLength = countEqual(maxLength - start, (text, offset, length) =>
    text.slice(text.length - offset - length, text.length - offset),
  );
  return { start, end: oldText.length - suffixLength, delta: newText.length - oldText.length };
}

/**
 * Parses the edited statements of a list, with one unedited statement on each side. If those two keep their spans, the
 * edit cannot affect any other. Returns undefined otherwise, and for a syntax error.
 *
 * @param oldLength - The length of the old text for the top-level list, whose window may reach either end of the text.
 */
function parseWindow(
  items: readonly Statement[],
  edit: Edit,
  text: string,
  oldLength: number | undefined,
): ParsedWindow | undefined {
  const firstIndex = items.findLastIndex(({ end }) => end < edit.start);
  const lastIndex = items.findIndex(({ start }) => start > edit.end);
  const [first, last] = [items[firstIndex], items[lastIndex]];
  const start = items[firstIndex - 1]?.end ?? (oldLength === undefined ? undefined : 0);
  const end = last?.end ?? oldLength;
  if (start === undefined || end === undefined) return undefined;
  const { tree, errors } = parse(text.slice(start, end + edit.delta));
  if (errors.length > 0) return undefined;
  const { statements, comments } = tree;
  shiftStatements(statements, start);
  shiftSpans(comments, start);
  if (first !== undefined && !hasSameSpan(first, statements[0], 0)) return undefined;
  if (last !== undefined && !hasSameSpan(last, statements.at(-1), edit.delta)) return undefined;
  const [from, to] = [Math.max(firstIndex, 0), last === undefined ? items.length : lastIndex + 1];
  return { from, to, span: { start, end }, statements, comments };
}

function hasSameSpan(oldNode: Span, newNode: Span | undefined, delta: number): boolean {
  return newNode?.start === oldNode.start + delta && newNode.end === oldNode.end + delta;
}

function applyWindow(items: readonly Statement[], { from, to, statements }: ParsedWindow, edit: Edit): Statement[] {
  const following = items.slice(to);
  shiftStatements(following, edit.delta);
  return items.slice(0, from).concat(reuseStatements(items.slice(from, to), statements, edit, [], []), following);
}

function replaceInBlock(
  statements: readonly Statement[],
  block: BlockDeclaration,
  window: ParsedWindow,
  edit: Edit,
): Statement[] {
  const index = statements.indexOf(block);
  shiftStatements(statements.slice(index + 1), edit.delta);
  const body = { ...block.body, items: applyWindow(block.body.items, window, edit), end: block.body.end + edit.delta };
  return statements.with(index, { ...block, body, end: block.end + edit.delta });
}

/** Replaces each new declaration with the old one that has the same text and doc comment and no error near it. */
function reuseStatements(
  oldItems: readonly Statement[],
  newItems: readonly Statement[],
  edit: Edit,
  oldErrors: readonly Span[],
  newErrors: readonly Span[],
): Statement[] {
  const getDelta = ({ start }: Span): number => (start >= edit.end ? edit.delta : 0);
  const unedited = new Map<number, Statement>();
  forEachErrorFree(oldItems, oldErrors, (node) => {
    if (node.end <= edit.start || node.start >= edit.end) unedited.set(node.start + getDelta(node), node);
  });
  const items = [...newItems];
  forEachErrorFree(items, newErrors, (node, list, index) => {
    const old = unedited.get(node.start);
    if (old?.kind !== node.kind || old.doc !== node.doc || !hasSameSpan(old, node, getDelta(old))) return;
    shiftStatements([old], getDelta(old));
    list[index] = old;
  });
  return items;
}

/** Visits each statement other than a block, also inside blocks, that has no error between its two neighbours. */
function forEachErrorFree(
  items: readonly Statement[],
  errors: readonly Span[],
  visit: (node: Statement, list: Statement[], index: number) => void,
  bounds: Span = { start: 0, end: Number.POSITIVE_INFINITY },
): void {
  // `visit` may move a node, so its neighbours' spans are read first.
  const isErrorFree = items.map((_node, index) => {
    const [from, to] = [items[index - 1]?.end ?? bounds.start, items[index + 1]?.start ?? bounds.end];
    return !errors.some(({ start, end }) => start <= to && end >= from);
  });
  items.forEach((node, index) => {
    if ("body" in node) forEachErrorFree(node.body.items, errors, visit, node);
    else if (isErrorFree[index]) visit(node, items as Statement[], index);
  });
}

/** Each edit moves the statements after it, and a flat list of their nodes is quicker to update than a tree. */
const spansByStatement = new WeakMap<Statement, readonly Span[]>();

function shiftStatements(statements: readonly Statement[], delta: number): void {
  for (const statement of delta === 0 ? [] : statements) {
    let spans = spansByStatement.get(statement);
    if (spans === undefined) {
      spans =
        "body" in statement
          ? collectSpans([statement.name, statement.keywords], [statement, statement.body])
          : collectSpans(statement, []);
      spansByStatement.set(statement, spans);
    }
    shiftSpans(spans, delta);
    if ("body" in statement) shiftStatements(statement.body.items, delta);
  }
}

function shiftSpans(spans: readonly Span[], delta: number): void {
  for (const span of spans) {
    span.start += delta;
    span.end += delta;
  }
}

/** Appends every node in `value` to `spans`. */
function collectSpans(value: object, spans: Span[]): Span[] {
  if ("start" in value) spans.push(value as Span);
  for (const child of Object.values(value)) if (typeof child === "object" && child !== null) collectSpans(child, spans);
  return spans;
}
