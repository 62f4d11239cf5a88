import fc from "fast-check";
import type { SourceTree } from "../../grammar/syntax.js";

const emptySpan = { start: 0, end: 0 };
const maybe = (arbitrary, freq = 2) => fc.option(arbitrary, { nil: undefined, freq });
const rarely = (arbitrary) => fc.oneof({ arbitrary: fc.constant(undefined), weight: 5 }, arbitrary);
const rarelyTrue = fc.nat(7).map((number) => number === 7);
const node = (kind, fields) => fc.record(fields).map((record) => ({ kind, ...record, ...emptySpan }));
const list = (item, maxLength = 3) =>
  fc
    .tuple(fc.array(item, { maxLength }), rarelyTrue)
    .map(([items, multiline]) => ({ items, multiline, incomplete: false, ...emptySpan }));

const concatenation = (...parts) =>
  fc.array(fc.constantFrom(...parts), { maxLength: 6 }).map((selected) => selected.join(""));
const edgeCaseText = concatenation(
  ..."ab \t\n\r\"'`\\/*@é名😀\u2028\u202e\u200b\0",
  "*/",
  "///",
  "  ",
  "long ".repeat(9),
);
const doc = edgeCaseText
  .map((text) =>
    text
      .replace(/\r\n?/g, "\n")
      .replace(/[ \t]+(?=\n)/g, "")
      .trim(),
  )
  .filter((text) => text !== "");

const word = fc.oneof(
  fc.constantFrom(..."a b Invoice type schema group server read void untyped null export 404 x-y größe".split(" ")),
  fc.constantFrom("aRatherLongNameThatMakesLinesBreakSooner", "__proto__", "string"),
  edgeCaseText,
);
const name = word.map((text) => ({ text, quoted: true, ...emptySpan }));
const number = node("number", { text: fc.constantFrom("0", "1", "-2.5", "1e21", "9223372036854775807") });
const range = node("range", { min: maybe(number), max: maybe(number) }).filter(({ min, max }) => min || max);
const builtIn = fc.constantFrom("string", "int", "Array");

const { statement } = fc.letrec<Record<string, unknown>>((tie) => {
  const type = tie("type");
  const keyword = fc.record({
    name: fc.oneof(
      name,
      fc.constantFrom("deprecated", "x-team", "$ref").map((text) => ({ text, quoted: false, ...emptySpan })),
    ),
    args: maybe(list(type)),
    start: fc.constant(0),
    end: fc.constant(0),
  });
  const prefix = { doc: rarely(doc), keywords: rarely(fc.array(keyword, { maxLength: 2 })).map((some) => some ?? []) };
  const member = fc.oneof(
    {
      weight: 5,
      arbitrary: node("property", { ...prefix, name, optional: fc.boolean(), type, default: rarely(type) }),
    },
    node("property", { ...prefix, name, optional: fc.constant(false), default: type }),
    node("index", { ...prefix, key: type, type }),
    node("spread", { ...prefix, type: maybe(type) }),
  );
  const composite = (kind) =>
    node(kind, { operands: fc.array(type, { minLength: 2, maxLength: 3 }), multiline: rarelyTrue });
  const option = node("option", { ...prefix, name, value: type });
  const modifier = fc
    .constantFrom("read", "async?", "idempotent")
    .map((text) => ({ text, quoted: false, ...emptySpan }));
  return {
    type: fc.oneof(
      { maxDepth: 4, depthSize: "medium" },
      fc.oneof(
        node("reference", { name: builtIn, quoted: fc.constant(false) }),
        node("reference", { name: word, quoted: fc.constant(true) }),
        node("literal", { value: fc.oneof(edgeCaseText, fc.constantFrom(null, null, true)) }),
        number,
      ),
      node("reference", { name: builtIn, quoted: fc.constant(false), args: list(fc.oneof(type, type, range)) }),
      node("object", { untyped: rarelyTrue, members: list(member) }),
      node("tuple", { elements: list(fc.oneof(type, node("optional", { type }), node("rest", { type }))) }),
      node("array", { type, range: maybe(range) }),
      node("bounded", { type, range }),
      node("keyof", { type }),
      node("indexed", { type, key: fc.oneof(node("literal", { value: edgeCaseText }), type) }),
      node("pattern", { type, pattern: fc.constantFrom("^a/b$", "[/]\\d", "\\\\/") }),
      // The parser joins neighbouring keywords into one node.
      node("annotated", {
        type: maybe(type, 5).filter((inner) => inner?.kind !== "annotated"),
        keywords: fc.array(keyword, { minLength: 1, maxLength: 2 }),
      }),
      { weight: 2, arbitrary: composite("union") },
      composite("intersection"),
      node("described", { doc, type }),
    ),
    statement: fc.oneof(
      { maxDepth: 2 },
      node("type", { ...prefix, name, parameters: rarely(fc.array(name, { minLength: 1, maxLength: 2 })), type }),
      node("schema", { ...prefix, type }),
      node("import", {
        ...prefix,
        specifiers: list(fc.record({ name, alias: rarely(name), start: fc.constant(0), end: fc.constant(0) })),
        source: name,
      }),
      option,
      node("signature", {
        ...prefix,
        modifiers: fc.array(modifier, { maxLength: 2 }),
        name,
        parameters: list(member),
        output: maybe(type, 5),
        options: maybe(list(option)),
      }),
      node("group", { ...prefix, name, body: list(tie("statement")) }),
    ),
  };
});

/** Trees that the grammar allows, whether or not they mean anything. */
export const arbitraryTree = fc
  .array(statement, { minLength: 1, maxLength: 2 })
  .map((statements) => ({ statements, comments: [] }) as SourceTree);
