import { createHash } from "node:crypto";
import { expect, test } from "vitest";
import { computeDigest } from "../../runtime/protocol/digest.js";

test("a digest is the same before and after the switch to Node's SHA-256", () => {
  const texts = ["", "é😀", "a lone \ud800 surrogate"];
  for (const text of [...texts, "x".repeat(1_000_000), ...texts]) {
    const expected = `sha256-${createHash("sha256").update(text).digest("hex")}`;
    expect([computeDigest(text), computeDigest(new TextEncoder().encode(text))]).toEqual([expected, expected]);
  }
});
