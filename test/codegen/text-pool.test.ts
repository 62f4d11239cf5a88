import fc from "fast-check";
import { expect, test } from "vitest";
import { TextPool } from "../../codegen/text/text-pool.js";

const PIECES = ['{"', ':"', ',"', "\\n  /// ", "/// ", "😀", "😁", "a".repeat(30), "the same long sentence ".repeat(3)];
const text = fc.array(fc.constantFrom(...PIECES), { maxLength: 40, size: "max" }).map((pieces) => pieces.join(""));

test("the ranges of each text reproduce it", () => {
  const property = fc.property(text, fc.array(text), (appended, texts) => {
    const pool = new TextPool();
    const offset = pool.append(appended);
    const allRanges = texts.map((added) => {
      const ranges = [];
      pool.add(added, ranges);
      return ranges;
    });
    const pooled = pool.toString();
    const join = (ranges) =>
      ranges.map((start, index) => (index % 2 ? "" : pooled.slice(start, ranges[index + 1]))).join("");
    expect(pooled.startsWith(appended, offset)).toBe(true);
    expect(allRanges.map(join)).toEqual(texts);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});
