/** The pool offsets of a text's pieces: start, end, start, end, and so on. */
export type PoolRanges = number[];

/** A part of `text` that was appended to the pool. `end` is infinite until the part is complete. */
interface PooledRun {
  readonly text: string;
  end: number;
  /** The pool offset of a character, minus its index in `text`. */
  readonly shift: number;
}

/** A shorter repetition saves less than its two ranges cost. */
const MIN_MATCH_LENGTH = 48;
/** Repetitions are looked for only after these: the start of a JSON property or value, of a line or of a comment. */
const ANCHOR = /[:,{]"|\\n *(?:\/\/\/ )?|\/\/\/ /g;

/** Collects JSON texts in one string, in which a passage that they repeat occurs once. */
export class TextPool {
  private readonly pieces: string[] = [];
  private length = 0;
  /** By the first `MIN_MATCH_LENGTH` characters after an anchor. */
  private readonly anchors = new Map<string, { readonly run: PooledRun; readonly index: number }>();

  toString(): string {
    return this.pieces.join("");
  }

  /** Appends `text` in one piece, even if the pool has parts of it. Returns its offset. */
  append(text: string): number {
    const run = { text, end: text.length, shift: this.length };
    for (let index = 0; index < text.length; index = findAnchor(text, index)) {
      this.anchors.set(text.slice(index, index + MIN_MATCH_LENGTH), { run, index });
    }
    this.pieces.push(text);
    this.length += text.length;
    return run.shift;
  }

  /** Appends the parts of `text` that the pool lacks, and adds the ranges that make up `text` to `ranges`. */
  add(text: string, ranges: PoolRanges): void {
    let run: PooledRun = { text, end: Infinity, shift: this.length };
    const endRun = (end: number): void => {
      const piece = text.slice(this.length - run.shift, end);
      run.end = end;
      addRange(ranges, this.length, this.length + piece.length);
      this.pieces.push(piece);
      this.length += piece.length;
    };
    for (let index = 0; index < text.length; ) {
      const key = text.slice(index, index + MIN_MATCH_LENGTH);
      const match = this.anchors.get(key);
      // A match in the current run must end where that run will end.
      const maxLength = match === undefined ? 0 : (match.run === run ? index : match.run.end) - match.index;
      if (match === undefined || maxLength < MIN_MATCH_LENGTH || key.length < MIN_MATCH_LENGTH) {
        this.anchors.set(key, { run, index });
        index = findAnchor(text, index);
        continue;
      }
      const source = match.run.text;
      let length = MIN_MATCH_LENGTH;
      while (length < maxLength && source.charCodeAt(match.index + length) === text.charCodeAt(index + length))
        length++;
      endRun(index);
      const start = match.index + match.run.shift;
      addRange(ranges, start, start + length);
      index += length;
      run = { text, end: Infinity, shift: this.length - index };
    }
    endRun(text.length);
  }
}

/** Adds a range to `ranges`, or extends the last one if it ends at `start`. */
export function addRange(ranges: PoolRanges, start: number, end: number): void {
  if (start === end) return;
  if (ranges.at(-1) === start) ranges[ranges.length - 1] = end;
  else ranges.push(start, end);
}

/** Returns the index after the first anchor at or after `index`, or the length of `text` if there is none. */
function findAnchor(text: string, index: number): number {
  ANCHOR.lastIndex = index;
  return ANCHOR.test(text) ? ANCHOR.lastIndex : text.length;
}
