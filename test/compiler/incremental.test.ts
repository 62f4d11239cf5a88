import fc from "fast-check";
import { expect, test } from "vitest";
import { checkProgram } from "../../compiler/check-program.js";
import { getLineIndex } from "../../compiler/diagnostics/line-index.js";
import { IncrementalChecker } from "../../compiler/incremental.js";
import { addLintWarnings } from "../../compiler/lint/index.js";
import { parseFile, reparseFile } from "../../compiler/source.js";
import { BILLING, emitAll } from "./check/support.js";

const TYPES = `// Shared types
type Base = { createdAt: datetime, note?: string(..5) @x-a = "abc" }
type Size = int(1..10)
type Small = Size(..5)
type Tagged = { ...Base, tag: Kind = "a", size: Size @example(3) }
type Kind = "a" | "b"
type Box<T> = { value: T, count: int = 1 }
type Draft<T> = Omit<T, "createdAt">
type Both = { a: int, ... } & Open
type Open = { b?: Kind, ... }
type Node = { next?: Node, code: Code /^a/ }
type Code = string
type Fault = { message: string }

/// Tagged things
group things {
  params: { tenant: Size @example(2) }
  errors: { 404: Fault }

  /// Find a thing by its tag
  read find(tag: Tagged["tag"], small?: Small): Box<Draft<Tagged>> {
    rest: { route: "GET /things/{tag}" }
    examples: [{ input: { tag: "a", tenant: 1 } }]
  }

  /// Store a thing for later
  write store(thing: Draft<Tagged>, both?: Both, node?: Node): Box<Kind> { rest: { route: "POST /things" } }

  // bsig-ignore misleading-effect
  /// Drop nothing at all
  read dropNothing(cursor?: string): Page<Code> { pagination: { cursor: cursor, next: "next", items: "items" } }
}
`;
const SOURCES = [BILLING, TYPES];

const WORDS =
  `Base Size Kind Open Node Code Tagged Fault Money Line Invoice Missing string int id null never "a" "c" 0 7 99
createdAt read write next Box<Node> Draft<Base> Draft<Open> Tree<int> MAX things invoices`.split(/\s+/);
const FRAGMENTS = [
  ...[
    "{",
    "}",
    "(",
    ")",
    '"',
    "/*",
    "*/",
    "//",
    "/// ",
    "\n",
    " ",
    ",",
    "?",
    "| null",
    "\n| int",
    "@deprecated ",
    "\u200b",
  ],
  ...[
    "type id = int",
    "type Missing = Base",
    "type Size = string",
    "const MAX = 4",
    "type Tree<T> = { t?: Tree<T> }",
  ].map((line) => `\n${line}\n`),
  ...['version: "2.0.0"', "params: Base", "group things {}", "schema Node"].map((line) => `\n${line}\n`),
];

const position = fc.nat(10_000);
const replaceMatch = (text, pattern, index, replace) => {
  const matches = [...text.matchAll(pattern)];
  const match = matches[index % matches.length];
  return text.slice(0, match.index) + replace(match[0]) + text.slice(match.index + match[0].length);
};
const edit = fc.oneof(
  {
    weight: 6,
    arbitrary: fc.tuple(position, fc.constantFrom(...WORDS)).map(
      ([index, word]) =>
        (text) =>
          replaceMatch(text, /(?<=[:=<|&.] ?)"?\w+"?|(?<=type )\w+/g, index, () => word),
    ),
  },
  {
    weight: 3,
    arbitrary: fc.tuple(position, fc.constantFrom(...FRAGMENTS)).map(
      ([index, fragment]) =>
        (text) =>
          replaceMatch(text, /\b|^|$/gm, index, () => fragment),
    ),
  },
  fc.tuple(position, fc.nat(2)).map(
    ([index, count]) =>
      (text) =>
        replaceMatch(text, /.*\n/g, index, (line) => line.repeat(count)),
  ),
  position.map((index) => (text) => replaceMatch(text, /./gs, index, () => "")),
);
const step = fc.record({ fileIndex: fc.constantFrom(0, 1, 1), edit, isUndone: fc.constantFrom(true, true, false) });

test("any sequence of edits gives what a fresh check gives", () => {
  fc.assert(
    fc.property(fc.array(step, { minLength: 2, maxLength: 8 }), (steps) => {
      const checker = new IncrementalChecker();
      const files = SOURCES.map((text, index) => parseFile({ path: `${index}.bsig`, text }));
      expect(checker.check(files).diagnostics).toEqual([]);
      const setText = (index, text) => {
        files[index] = reparseFile(files[index], text);
        const freshFiles = files.map(parseFile);
        expect(JSON.stringify(files[index]), text).toBe(JSON.stringify(freshFiles[index]));
        const [actual, expected] = [checker.check([...files]), checkProgram(freshFiles)];
        expect(addLintWarnings(actual), text).toEqual(addLintWarnings(expected));
        return [actual, expected];
      };
      for (const { fileIndex, edit, isUndone } of steps) {
        const { text } = files[fileIndex];
        const [actual, expected] = setText(fileIndex, edit(text));
        if (expected.diagnostics.every(({ severity }) => severity !== "error")) {
          expect(emitAll(actual.model)).toEqual(emitAll(expected.model));
          const listLocations = ({ types, groups }) =>
            [...types.values(), ...groups.flatMap((group) => group.capabilities)].map(({ location }) => location);
          expect(listLocations(actual.model)).toEqual(listLocations(expected.model));
        }
        if (isUndone) setText(fileIndex, text);
      }
    }),
    { seed: Number(process.env.SEED ?? 1), numRuns: Number(process.env.RUNS ?? 100), endOnFailure: true },
  );
});

test("an edit lowers again only the declarations that depend on it", () => {
  const checker = new IncrementalChecker();
  const files = SOURCES.map((text, index) => parseFile({ path: `${index}.bsig`, text }));
  const listSchemas = ({ model: { types, groups } }) => [
    ...[...types.values()].map(({ name, schema }) => [name, schema]),
    ...groups.flatMap(({ capabilities }) => capabilities.map(({ id, input }) => [id, input])),
  ];
  const before = new Map(listSchemas(checker.check(files)));
  const after = listSchemas(
    checker.check([files[0], reparseFile(files[1], TYPES.replace("createdAt: datetime", "createdAt: date"))]),
  );
  const changed = after.filter(([name, schema]) => before.get(name) !== schema).map(([name]) => name);
  expect(changed).toEqual(["Base", "Tagged", "things.find", "things.store"]);
});

test("lines after an edit are those of a fresh file, with any line endings", () => {
  const text = fc.string({ unit: fc.constantFrom("\r", "\n", " ", "\uFEFF", "a"), maxLength: 8 });
  const listLocations = (file) =>
    Array.from({ length: file.text.length + 1 }, (_, start) => getLineIndex(file).getLocation({ start, end: start }));
  fc.assert(
    fc.property(text, text, text, text, (prefix, removed, inserted, suffix) => {
      const previous = parseFile({ path: "a.bsig", text: prefix + removed + suffix });
      getLineIndex(previous);
      const edited = reparseFile(previous, prefix + inserted + suffix);
      expect(listLocations(edited)).toEqual(listLocations({ path: "a.bsig", text: edited.text }));
    }),
    { seed: 1, numRuns: 1000 },
  );
});

test("an edit to a constant updates the token estimate of a capability whose type uses it", () => {
  const fields = Array.from({ length: 90 }, (_, index) => `field${index}: string`).join(", ");
  const createSource = (note) =>
    `const NOTE = "${note}"\ntype Item = { note: string = NOTE, ${fields} }\n/// Manage stock\ngroup shop {\n/// Store one\nwrite put(item: Item): int\n}`;
  const checker = new IncrementalChecker();
  const file = parseFile({ path: "a.bsig", text: createSource("word ".repeat(500)) });
  const before = addLintWarnings(checker.check([file]));
  const edited = reparseFile(file, createSource("x"));
  const after = addLintWarnings(checker.check([edited]));
  expect(after).toEqual(addLintWarnings(checkProgram([parseFile(edited)])));
  expect(after.map(({ code }) => code)).toEqual(["token-budget"]);
  expect(after[0].message).not.toBe(before[0].message);
});
