import type { Edit } from "../../grammar/reparse.js";
import type { Span } from "../../grammar/syntax.js";
import type { SourceFile, SourceLocation } from "./diagnostic.js";

/** Converts offsets to 1-based lines and columns. A byte order mark occupies no column. */
export class LineIndex {
  constructor(
    private readonly file: SourceFile,
    private readonly lineStarts: readonly number[] = appendLineStarts([file.text.startsWith("\uFEFF") ? 1 : 0], file),
  ) {}

  /** Returns the index of `file`, which `edit` made from this file. It scans only the edited lines. */
  applyEdit(file: SourceFile, { start, end, delta }: Edit): LineIndex {
    // An edit at the start may add or remove a byte order mark.
    if (start <= 1) return new LineIndex(file);
    const lineStarts = appendLineStarts(this.lineStarts.slice(0, this.findLine(start - 1)), file, end + delta);
    for (const offset of this.lineStarts.slice(this.findLine(end))) lineStarts.push(offset + delta);
    return new LineIndex(file, lineStarts);
  }

  getLocation({ start, end }: Span): SourceLocation {
    const [line, endLine] = [this.findLine(start), this.findLine(end)];
    const column = Math.max(start - this.getLineStart(line), 0) + 1;
    const endColumn = Math.max(end - this.getLineStart(endLine), 0) + 1;
    return { path: this.file.path, start, end, line, column, endLine, endColumn };
  }

  getLineStart(line: number): number {
    return this.lineStarts[line - 1] ?? this.file.text.length;
  }

  /** Returns the text of a line, without its line ending. */
  getLineText(line: number): string {
    return this.file.text.slice(this.getLineStart(line), this.getLineStart(line + 1)).replace(/\r?\n$|\r$/, "");
  }

  private findLine(offset: number): number {
    let [low, high] = [1, this.lineStarts.length];
    while (low < high) {
      const middle = (low + high + 1) >> 1;
      if (this.getLineStart(middle) <= offset) low = middle;
      else high = middle - 1;
    }
    return low;
  }
}

/** Appends the line starts after the last of `lineStarts`, up to and including `maxOffset`. */
function appendLineStarts(lineStarts: number[], { text }: SourceFile, maxOffset: number = text.length): number[] {
  const lineEnding = /\r\n?|\n/g;
  lineEnding.lastIndex = lineStarts.at(-1) ?? 0;
  // Unlike `matchAll`, `test` allocates nothing.
  while (lineEnding.test(text) && lineEnding.lastIndex <= maxOffset) lineStarts.push(lineEnding.lastIndex);
  return lineStarts;
}

const lineIndexCache = new WeakMap<SourceFile, LineIndex>();

/** Returns the line index of a file, building it on first use. */
export function getLineIndex(file: SourceFile): LineIndex {
  const lines = lineIndexCache.get(file) ?? new LineIndex(file);
  lineIndexCache.set(file, lines);
  return lines;
}

/** Derives the line index of `file` from that of `previous`, if that one has been built. */
export function inheritLineIndex(file: SourceFile, previous: SourceFile, edit: Edit): void {
  const lines = lineIndexCache.get(previous);
  if (lines !== undefined) lineIndexCache.set(file, lines.applyEdit(file, edit));
}
