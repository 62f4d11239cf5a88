import fc from "fast-check";
import { expect, test } from "vitest";
import { parse } from "../../grammar/parse.js";
import { printDeclaration, printTree } from "../../grammar/print/index.js";
import { Scanner } from "../../grammar/scan/scanner.js";
import { SyntaxIssueLog } from "../../grammar/syntax-issues.js";
import { arbitraryTree } from "../support/arbitrary-syntax.js";

const RUNS = { seed: Number(process.env.SEED ?? 1), numRuns: Number(process.env.RUNS ?? 400) };
const LAYOUT_PROPERTIES = new Set(["start", "end", "patternSpan", "multiline"]);

/** The tree without positions, line breaks and the quotes that change nothing. */
function stripLayout(statements) {
  const text = JSON.stringify(statements, function (key, value) {
    if (key === "quoted") return value && this.name === "string";
    return LAYOUT_PROPERTIES.has(key) ? undefined : value;
  });
  return JSON.parse(text);
}

function parseValid(text) {
  const { tree, errors } = parse(text);
  expect(errors, text).toEqual([]);
  return tree;
}

const format = (text) => printTree(parseValid(text), text);

const FILLERS = ["\n", "\n\n", " // #\n", "\n// #\n\n", " /* # */ ", "/* #\n   more */", "\n/// #\n", " /** # */ "];

/** Puts numbered comments and line breaks after tokens, skipping each one that the grammar does not allow there. */
function insertFillers(source, fillers) {
  let text = source;
  fillers.forEach(([tokenIndex, filler], index) => {
    const scanner = new Scanner(text, new SyntaxIssueLog());
    scanner.scan();
    const { end } = scanner.tokens[tokenIndex % scanner.tokens.length];
    const changed = text.slice(0, end) + filler.replace("#", `note${index}!`) + text.slice(end);
    if (parse(changed).errors.length === 0) text = changed;
  });
  return text;
}

const unformattedSource = fc
  .tuple(arbitraryTree, fc.array(fc.tuple(fc.noBias(fc.nat(9999)), fc.constantFrom(...FILLERS)), { maxLength: 10 }))
  .map(([tree, fillers]) => insertFillers(printTree(tree), fillers));

test("a printed tree parses back to itself, and is already formatted", () => {
  fc.assert(
    fc.property(arbitraryTree, (tree) => {
      const text = printTree(tree);
      expect(stripLayout(parseValid(text).statements), text).toEqual(stripLayout(tree.statements));
      expect(format(text)).toBe(text);
    }),
    RUNS,
  );
});

test("formatting is idempotent and keeps every comment and the meaning", () => {
  const findCommentMarkers = (text) => (text.match(/note\d+!/g) ?? []).sort();
  fc.assert(
    fc.property(unformattedSource, (source) => {
      const formatted = format(source);
      expect(stripLayout(parseValid(formatted).statements), formatted).toEqual(
        stripLayout(parseValid(source).statements),
      );
      expect(findCommentMarkers(formatted), formatted).toEqual(findCommentMarkers(source));
      expect(format(formatted)).toBe(formatted);
      expect(format(source.replaceAll("\n", "\r\n"))).toBe(formatted);
    }),
    RUNS,
  );
});

test("a declaration's canonical form is one line, and with docs it keeps the meaning", () => {
  fc.assert(
    fc.property(unformattedSource, (source) => {
      for (const declaration of parseValid(source).statements.filter(({ kind }) => kind === "type")) {
        const canonical = printDeclaration(declaration);
        expect(canonical).not.toContain("\n");
        expect(parseValid(canonical).comments).toEqual([]);
        const documented = parseValid(printDeclaration(declaration, { docs: true })).statements;
        expect(stripLayout(documented)).toEqual(stripLayout([declaration]));
        expect(printDeclaration(documented[0])).toBe(canonical);
      }
    }),
    RUNS,
  );
});
