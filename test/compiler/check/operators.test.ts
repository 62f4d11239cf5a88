import { describe, expect, test } from "vitest";
import { getGroupDocuments } from "../../../compiler/emit/discovery/group.js";
import { compile, diff, format, fromJsonSchema, toJsonSchema } from "../../../entries/compiler.js";
import { importPublishedGroups } from "../../../importers/bowline/index.js";
import { createProject, expectToTypeCheck, generateFiles } from "../../codegen/support.js";
import { compileModel } from "../../support/model.js";
import { emitAll, expectDiagnostic, wrapInGroup } from "./support.js";

const DECLARATIONS = `
type Line = { sku: string, count: int }
type Order = { id: string, status: "open" | "paid" | "void", note?: string | null, lines: Line[], next?: Order }
type Card = { kind: "card", id: string, last4: string }
type Bank = { kind: "bank", id: string, iban?: string }
type Method = OneOf<Card, Bank> @discriminator("kind")
type Field<T, K> = T[K]
type Id<T> = T["id"]
type Ids<X> = Id<X>[1..3]
type Only<K> = Extract<Method, { kind: K }>
type Box<T> = { value: T }
type Key = "sku"
type Size = string @enum("s", "m", "l")
type Tree = { kind: "leaf" } | { kind: "node", children: Tree[] }
`;

/** A BSig type, and the TypeScript that it must equal if that is written differently. */
const CASES = [
  ['Order["status"]'],
  ['Order["lines"][number]["count"]'],
  ['Order["id" | "lines"]'],
  ['Order["note"]', 'Required<Order>["note"]'],
  ['Method["kind"]'],
  ["Line[keyof Line]"],
  ["keyof Order"],
  ["keyof Method"],
  ['keyof Omit<Order, "id">'],
  ["(keyof Line)[]"],
  ['Exclude<Order["status"], "void">'],
  ['Exclude<keyof Order, "id" | "next">'],
  ["Exclude<boolean | string, false>"],
  ['Exclude<"a" | 1 | null | Line[], string | null>'],
  ["Exclude<Method, Card>"],
  ['Extract<Method, { kind: "bank" }>'],
  ["Extract<Method | Line, { id: string }>"],
  ["Extract<Method, { iban?: string }>"],
  ["Extract<Line[] | string[] | Line, string[]>"],
  ['Extract<Tree, { kind: "node" }>'],
  ['NonNullable<Order["note"]>'],
  ["Partial<Method | null>"],
  ["Required<Method>"],
  ['Omit<Method, "id" | "last4">', 'Omit<Card, "id" | "last4"> | Omit<Bank, "id">'],
  ['Pick<Method, "kind" | "iban">', 'Pick<Card, "kind"> | Pick<Bank, "kind" | "iban">'],
  ["Record<keyof Line, boolean>"],
  ['{ ...NonNullable<Line | null>, extra: Order["id"] }', "Line & { extra: string }"],
  ['Field<Order, "status">', 'Order["status"]'],
  ["Ids<Card>", "string[]"],
  ["Line[Key]"],
  ['Only<"card">', "Card"],
  ['Exclude<Size, "s">'],
  ['Exclude<string & ("a" | "b"), "a">'],
  ['Record<string, Line>["a"]'],
  ["Record<string, Line>[string]"],
  ["[Line, string][number]"],
  ["Extract<[string] | [Line] | [string, string], [string]>"],
  ["Extract<[Line, Line] | string[], Line[]>"],
  ["Extract<Record<string, Line> | Record<string, string>, Record<string, string>>"],
  ["Extract<Box<Box<Line>> | Box<Box<string>>, Box<Box<string>>>"],
];
const SOURCE = `${DECLARATIONS}${CASES.map(([type], index) => `type Case${index} = ${type}`).join("\n")}
${wrapInGroup(`read get(id: Order["id"]): { ${CASES.map((_, index) => `p${index}: Case${index}`).join(", ")} }`)}`;

describe("type operators", () => {
  test("agree with tsc on the generated types", () => {
    const names = [
      "Bank",
      "Box",
      "Card",
      "Key",
      "Line",
      "Method",
      "Order",
      "Size",
      "Tree",
      ...CASES.map((_, index) => `Case${index}`),
    ];
    const checks = CASES.map(([type, expected = type], index) => `same<Case${index}, ${expected}>();`);
    const main = `import { same } from "./assert.js";\nimport type { ${names} } from "./generated/types.js";\n${checks.join("\n")}\n`;
    expectToTypeCheck(createProject({ ...generateFiles(SOURCE), "main.ts": main }));
  });

  test("are expanded in descriptors, which give the same API", () => {
    const model = compileModel(SOURCE);
    const [{ descriptors, docs }] = getGroupDocuments(model);
    expect(descriptors.text).not.toMatch(/keyof|Exclude|Extract|NonNullable|\[\\"|\[number|Field|Ids?<|u0000/);
    expect(descriptors.value.capabilities[0].sig).toMatch(/^get\(id: string\)/);
    const imported = importPublishedGroups([{ document: descriptors.value, docs: docs.value }]);
    expect(diff(model, imported)).toEqual([]);
    expect(emitAll(model).length).toBeGreaterThan(0);
  });

  test("are printed as they are written", () => {
    const text = `${CASES.map(([type], index) => `type Case${index} = ${type}\n`).join("")}const MAX = 3\ntype A = Array<int(MIN..MAX), ..MAX>\n`;
    expect(format(text)).toBe(text);
  });

  test("keep the constraints of what they select, but not a property's direction", () => {
    const { $defs } = toJsonSchema(`
      type A = { @maxLength(3) code: string @readOnly, secret: string @writeOnly, size = 2 }
      type Code = A["code"], type Secret = A["secret"], type Size = A["size"]
      type Short = NonNullable<(string | null)(1..5) @default(null)>
      type Text = Exclude<email | uuid | int, email | number>`);
    expect([$defs.Code, $defs.Secret, $defs.Size, $defs.Short, $defs.Text]).toEqual([
      { type: "string", maxLength: 3 },
      { type: "string", writeOnly: true },
      { type: "integer" },
      { type: "string", minLength: 1, maxLength: 5 },
      { type: "string", format: "uuid" },
    ]);
  });

  test.each([
    ['{ @writeOnly login: { password: string } }["login"]["password"]', { type: "string", writeOnly: true }],
    ['{ keys: string[] @writeOnly }["keys"][number]', { type: "string", writeOnly: true }],
    ["NonNullable<(string | null) @readOnly>", { type: "string", readOnly: true }],
    ['NonNullable<(string | null) @contentEncoding("base64")>', { type: "string", contentEncoding: "base64" }],
    ["Extract<int(1..5) | int(1..50), int(0..10)>", { type: "integer", minimum: 1, maximum: 5 }],
    ["keyof Omit<{ a: 1, b: 1, ... } & ({ c: 1, ... } | { d: 1, ... }), 'a'>", { type: "string", const: "b" }],
  ])("%s keeps its keywords", (type, expected) => expect(toJsonSchema(`type A = ${type}`).$defs.A).toEqual(expected));

  test("stay within the expansion limit for large enums and long chains", () => {
    const repeat = (count, getText, separator = "\n") =>
      Array.from({ length: count }, (_, index) => getText(index)).join(separator);
    const { $defs } = toJsonSchema(`
      type Zones = Exclude<${repeat(600, (index) => `"z${index}"`, "|")}, ${repeat(599, (index) => `"z${index}"`, "|")}>
      type Level0 = ${repeat(21, String, "|")}
      ${repeat(20, (index) => `type Level${index + 1} = Exclude<Level${index}, ${index}>`)}
      type Item = { next: Item | null, id: int }
      type Id = ${"NonNullable<".repeat(15)}Item${'["next"]>'.repeat(15)}["id"]
      ${repeat(30, (index) => `type Pair${index} = { a: Pair${index + 1}, b: Pair${index + 1} }`)}
      type Pair30 = int
      type Codes = Exclude<${repeat(1200, String, "|")}, ${repeat(1199, String, "|")}>
      type Mixin0 = { kind: 1, ... } | { kind: 2, ... }
      ${repeat(25, (index) => `type Mixin${index + 1} = Mixin${index} & { p${index}: int, ... }`)}
      type Kind = Extract<Mixin25, { kind: 1 }>["kind"]
      type Root = Extract<Pair0 | null, Pair0>`);
    expect([$defs.Codes.const, $defs.Kind.const]).toEqual([1199, 1]);
    expect([$defs.Zones.const, $defs.Level20.const, $defs.Id.type, $defs.Root.$ref]).toEqual([
      "z599",
      20,
      "integer",
      "#/$defs/Pair0",
    ]);
  });

  test("rename a type parameter in descriptors if it would hide a type of their result", () => {
    const model = compileModel(`type T = string(1..2), type Row = { code: T }
      type Entry<T> = { code: Row["code"], value: T }\n${wrapInGroup("read get(): Entry<int>")}`);
    expect(getGroupDocuments(model)[0].descriptors.value.capabilities[0].types).toEqual({
      "Entry<T2>": "{ code: T, value: T2 }",
      T: "string(1..2)",
    });
  });

  test("do not change the digest of a group that uses none", () => {
    const source = `type Few<T> = T[1..3], type Patch<T> = Partial<T>
      ${wrapInGroup("read get(a: Few<int>): Patch<{ a: int }>[1..3]")}`;
    const getPath = (text) => getGroupDocuments(compileModel(text))[0].descriptors.path;
    expect(getPath(`${source}\ntype A = NonNullable<int | null>`)).toBe(getPath(source));
  });

  test("keep the parentheses of a key that would read as Python's type argument", () => {
    const text = 'type List = { a: int }\ntype Key = "a"\ntype A = List[(Key)]\n';
    expect([format(text), toJsonSchema(text).$defs.A]).toEqual([text, { type: "integer" }]);
  });

  test("may contain their own result", () => {
    const source = `type Tree = null | { kind: "node", children: NonNullable<Tree>[] }\n${wrapInGroup("read get(): Tree")}`;
    expect(toJsonSchema(source).$defs.ChildrenPart.properties.children.items).toEqual({ $ref: "#/$defs/ChildrenPart" });
    const [{ descriptors, docs }] = getGroupDocuments(compileModel(source));
    expect(
      diff(compileModel(source), importPublishedGroups([{ document: descriptors.value, docs: docs.value }])),
    ).toEqual([]);
  });

  test("reserve no word", () => {
    const text =
      "type keyof = int\ntype const = keyof(1..)\ntype Extract = { const: const, keyof: keyof }\ntype Exclude<T> = T[]\ntype A = Exclude<Extract>";
    expect(toJsonSchema(text).$defs.A).toEqual({ type: "array", items: { $ref: "#/$defs/Extract" } });
  });

  test.each([
    ['type A = { name: int }\ntype B = A[«"nmae"»]', "unknown-member: The object has no property `nmae`.", 'A["name"]'],
    ['type B = «string»["a"]', "not-an-object: A property lookup needs an object type."],
    ["type B = keyof «int»", "not-an-object: `keyof` needs an object type."],
    [
      "type B = { a: int }[«number»]",
      "invalid-key: The key must be a property name in quotes, since the type is not an array.",
    ],
    ['type B = «Extract<"a" | "b", "c">»', "unsatisfiable: No value has this type: `Extract` leaves no branch."],
    ['type B = Omit<{ a: int } | { b: int }, «"zzz"»>', "unknown-member: The object has no property `zzz`."],
    ["type B = Partial<«{ a: int } | string»>", "not-an-object: `Partial` needs an object type."],
  ])("%j is an error", expectDiagnostic);

  test.each([
    "type A = NonNullable<A | null>",
    'type A = { a: A["a"] }',
    "type A = keyof A",
    'type F<T> = F<T[]>["a"]\ntype A = F<int>',
  ])("%j is an error, since it is defined as itself", (text) =>
    expect(compile(text).diagnostics[0].code).toMatch(/^(?:alias-cycle|expansion-limit)$/),
  );
});

describe("a constant", () => {
  const createSource = (max, currency, tags) =>
    wrapInGroup(`read list(limit: int(1..${max}) = ${max}, currency = ${currency}, tags: Array<string @maxLength(${max}), ..${max}> = ${tags}): ${currency} {
      latencyMs: { p50: ${max} }
      rest: { route: "GET /a", query: [limit, currency, tags] }
    }`);

  test("gives the same outputs as its value", () => {
    const constants = 'const MAX = 100\nconst limit = "EUR"\nconst TAGS = ["a"]\n';
    expect(emitAll(compileModel(constants + createSource("MAX", "limit", "TAGS")))).toEqual(
      emitAll(compileModel(createSource(100, '"EUR"', '["a"]'))),
    );
  });

  test("can be imported", () => {
    const files = [
      { path: "a.bsig", text: 'import { MAX as LIMIT } from "./b"\nschema int(..LIMIT)' },
      { path: "b.bsig", text: "const MAX = 9007199254740993" },
    ];
    expect(String(toJsonSchema(files).maximum)).toBe("9007199254740993");
  });

  test.each([
    ["type A = int(1..«MAX»)", "cannot-bound: A range in parentheses takes numbers, or constants that are numbers."],
    [
      'const MAX = "a"\ntype A = int(1..«MAX»)',
      "cannot-bound: A range in parentheses takes numbers, or constants that are numbers.",
    ],
    ["const MAX = «int[]»\ntype A = { a: int(1..MAX) = MAX }", "not-a-value: Expected a JSON value, but found a type."],
    ["const A = 1\nconst B = «A»", "not-a-value: Expected a JSON value, but found another constant."],
    ["const A = 1\nconst «A» = 2", "duplicate: The constant `A` is already declared."],
    [
      "const MAX = 200\ntype A = { a: int(..100) = «MAX» }",
      "invalid-default: The default does not match its type: expected at most 100.",
    ],
    ["const MAX«: int» = 1", "syntax: A constant has no type annotation.", "const MAX = 1"],
  ])("%j is an error", expectDiagnostic);
});

describe("a bounded decimal", () => {
  const createRefund = (range) => compileModel(wrapInGroup(`write refund(amount: decimal${range}): void`));

  test("goes to JSON Schema and back", () => {
    const text = "schema decimal(0.01..100.50)\n";
    expect(toJsonSchema(text)).toMatchObject({ "x-decimal-minimum": "0.01", "x-decimal-maximum": "100.50" });
    expect(fromJsonSchema(toJsonSchema(text))).toBe(text);
  });

  test("needs every string branch to be a decimal", () => {
    const { $defs } = toJsonSchema(
      "type Amount = decimal, type A = (Amount | null)(1..), type B = (decimal | email)(1..)",
    );
    expect([$defs.A["x-decimal-minimum"], $defs.A.minLength]).toEqual(["1", undefined]);
    expect([$defs.B["x-decimal-minimum"], $defs.B.minLength]).toEqual([undefined, 1]);
  });

  test("is compared by diff", () => {
    expect(diff(createRefund("(0.01..)"), createRefund("(0.10..)"))).toMatchObject([
      { breaking: true, kind: "bound-changed" },
    ]);
    expect(diff(createRefund("(0.1..)"), createRefund("(0.10..)"))).toEqual([]);
  });

  test.each([
    [
      'type A = { a: decimal(0.01..) = «"-5.00"» }',
      "invalid-default: The default does not match its type: expected at least 0.01.",
    ],
    ["type A = decimal(«2..1.5»)", "empty-range: No value is between a minimum of 2 and a maximum of 1.5."],
    [
      "type A = decimal(«1e3»..)",
      "cannot-bound: A range in parentheses on a `decimal` takes numbers without an exponent.",
    ],
  ])("%j is an error", expectDiagnostic);
});

test("an open enum keeps its values for completion, and may gain one", () => {
  const createSource = (values) => `type State = ${values} | string\n${wrapInGroup("read get(state: State): State")}`;
  expect(generateFiles(createSource('"a" | "b"'))["generated/types.ts"]).toContain(
    '"a" | "b" | (string & Record<never, never>)',
  );
  expect(
    diff(compileModel(createSource('"a"')), compileModel(createSource('"a" | "b"'))).filter(({ breaking }) => breaking),
  ).toEqual([]);
});

test("the short forms of @deprecated and @discriminator, and their quoted forms", () => {
  const source = `type A = { @deprecated("Use b */") a: int }\ntype B = @"deprecated"("text") @"discriminator"("kind")
    type Card = { kind: "card" }, type Bank = { kind: "bank" }, type C = OneOf<Card, Bank> @discriminator("kind")
    ${wrapInGroup('@deprecated("Use find") read get(a: A): C')}`;
  const { $defs } = toJsonSchema(source);
  expect($defs.A.properties.a).toEqual({ type: "integer", deprecated: true, "x-deprecated-reason": "Use b */" });
  expect($defs.B).toEqual({ deprecated: "text", discriminator: "kind" });
  const files = Object.fromEntries(emitAll(compileModel(source)).map(({ path, text }) => [path, text]));
  expect(JSON.parse(files["openapi.json"]).components.schemas.C.discriminator).toEqual({
    propertyName: "kind",
    mapping: { card: "#/components/schemas/Card", bank: "#/components/schemas/Bank" },
  });
  expect(files["openapi.json"]).toContain('"x-deprecated-reason": "Use find"');
  expect(Object.values(files).join()).toContain("@deprecated Use find");
  expect(files["types.ts"]).not.toContain("Use b */");
});

const formatTagWarning = (tag) =>
  `warning jsdoc-tag: \`@${tag}\` in a doc comment is only text, which a model reads as part of it.`;
const formatUnknownType = (name) => `unknown-type: There is no type named \`${name}\`.`;

test.each([
  [
    "/// Gets it\n/// «@param» id - The key\nget(id: string): int",
    formatTagWarning("param"),
    "/// Gets it\nget(/** The key */ id: string)",
  ],
  [
    "/**\r\n * A size\r\n * «@deprecated» Use B\r\n */\r\ntype A = int",
    formatTagWarning("deprecated"),
    ' * A size\r\n */\r\n@deprecated("Use B") type A',
  ],
  ["type A = { /** «@example» 42 */ a: int }", formatTagWarning("example"), "{ @example(42) a: int }"],
  [
    '/// Gets it\n/// «@example» { id: "a" }\nget(id: string): int',
    formatTagWarning("example"),
    'int { examples: [{ input: { id: "a" } }] }',
  ],
  ["/// Gets it\n/// «@param» id - The key,\n/// or an alias\nget(id: string): int", formatTagWarning("param")],
  ["/// Gets it\n/// «@returns» The size\nget(): int", formatTagWarning("returns")],
  [
    'type A = "a" | («string & {}»)',
    "unsatisfiable: No value has this type: the operands of `&` are different kinds of value.",
    "(string)",
  ],
  [
    "type A<T> = T «extends» string ? 1 : 2",
    "syntax: BSig has no conditional types. `Extract` and `Exclude` filter a union.",
  ],
  ["type A = «Date»", formatUnknownType("Date"), "= datetime", "= date"],
  ["type A = «File»", formatUnknownType("File"), "= binary", "= bytes"],
  ["type A = «Blob»", formatUnknownType("Blob"), "= binary", "= bytes"],
  [wrapInGroup("read watch(): «AsyncIterable»<int>"), formatUnknownType("AsyncIterable"), "Stream<int>"],
  [`type A = «\`v.$\{number}_$\{string}\`»`, formatUnknownType(`v.$\{number}_$\{string}`), "string /^v\\.\\d+_.+$/"],
  [
    "type E = int\nget(): int «throws» E",
    "syntax: Errors are declared by status, in the option `errors`.",
    "int { errors: { default: E } }",
  ],
  [
    "get(«{ a, b }»: { a: int, b: int }): int",
    "syntax: Parameters already have names, so list them without braces: `(name: string, limit: int)`.",
    "get(a: int, b: int)",
  ],
  [
    "type P = { a: int }\nget(«{ a }»: P): int",
    "syntax: Parameters cannot be destructured. To use the properties of a type, write `...Type`.",
    "get(...P)",
  ],
  [
    "type A = { tags: «string[..20]», address: string[..20] }",
    "warning ambiguous-range: `string[..20]` could be read as a length or as a list; it is a length.",
    "string(..20)",
    "Array<string, ..20>",
  ],
])("the guess %j has a diagnostic, with a fix if there is one", expectDiagnostic);
