import { expect, test } from "vitest";
import { CHECKER_CODES } from "../../compiler/diagnostics/catalogue.js";
import { compile } from "../../entries/compiler.js";
import { SYNTAX_CODES } from "../../grammar/syntax-issues.js";
import { readCodeBlocks, readPage, splitFiles } from "./pages.js";

const PAGE = "docs/reference/diagnostics.md";
const CODES = [...SYNTAX_CODES, ...CHECKER_CODES];

/** Examples that are too long to show are given as a recipe. */
const RECIPE = /^\| `([a-z-]+)`.*\| `(.+)`, then `(.+)` ([\d,]+) times/gm;

const examples = new Map([
  ...readCodeBlocks(PAGE)
    .filter(({ info }) => info === "bsig faulty")
    .map(({ heading, text }) => [heading.replace(/^### `(.*)`$/, "$1"), () => text]),
  ...[...readPage(PAGE).matchAll(RECIPE)].map(([, code, start, part, count]) => [
    code,
    () => start + part.repeat(Number(count.replaceAll(",", ""))),
  ]),
]);

test("the page has every code, and no other", () => {
  expect([...examples.keys()].sort()).toEqual(CODES.toSorted());
});

test.each(CODES)("the example of %s produces it", (code) => {
  const found = compile(splitFiles(examples.get(code)())).diagnostics.map((diagnostic) => diagnostic.code);
  expect(code === "too-many-errors" ? found.slice(-1) : found).toEqual([code]);
});
