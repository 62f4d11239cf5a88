import { describe, expect, it } from "vitest";
import { applyEdits } from "../../../compiler/diagnostics/diagnostic.js";
import { createGroupSource, openSources } from "./support.js";

const OTHER = `/// An amount
type Money = { amount: decimal, "iso-code": string }
type Status = "draft" | "sent"
type Priced = { ...Money, tax?: boolean, status: Status }
type \`date\` = int
type Paging = { limit: int, cursor?: string }`;

function complete(text: string) {
  const { service, cursor } = openSources({ "a.bsig": text, "b.bsig": OTHER });
  return service.completions(...cursor);
}

const getCompletionTexts = (text: string) => complete(text)?.items.map((item) => item.text) ?? [];

describe("types", () => {
  it.each([
    "type A = ¦",
    "type A = Mo¦",
    "type A = { a: ¦ }",
    "type A = {\n  a: ¦\n  b: int\n}",
    "type A = { a: int, b?: Mo¦\ntype B = int",
    "type A = int | ¦",
    "type A =\n  | int\n  | ¦",
    "type A = { ...¦ }",
    "type A = [int, ¦]",
    "type A = Record<string, ¦",
    "type A = unknown @not(¦)",
    'type A = object @patternProperties({ "^x": ¦ })',
    "schema ¦",
    "type Z = { a: [int, (\ngroup g {\n  read f(a: ¦",
    createGroupSource("read f(): Array<¦>"),
    createGroupSource("read f(): int { dryRun: { to: ¦ } }"),
    createGroupSource("params: ¦"),
  ])("are offered in %j", (text) => {
    expect(getCompletionTexts(text)).toEqual(expect.arrayContaining(["string", "Pick", "Money", "date", "`date`"]));
    expect(getCompletionTexts(text)).not.toContain("void");
    expect(getCompletionTexts(text)).not.toContain("read");
  });

  it.each([
    createGroupSource("read f(): ¦"),
    createGroupSource("read f(): int { errors: { 404: ¦ } }"),
    createGroupSource("read f(): int { rest: { status: { 204: ¦ } } }"),
  ])("include void in %j", (text) =>
    expect(getCompletionTexts(text)).toEqual(expect.arrayContaining(["void", "Money"])),
  );

  it("include the parameters of the enclosing type only", () => {
    expect(getCompletionTexts("type P<Item, Key> = { a: { b: ¦").slice(0, 2)).toEqual(["Item", "Key"]);
    expect(getCompletionTexts("type P<Item> = ¦")[0]).toBe("Item");
    expect(getCompletionTexts(`type P<Item> = ${"int | ".repeat(99)}{ a: ¦`)[0]).toBe("Item");
    expect(getCompletionTexts("type P<Item> = Item[]\ntype Q = ¦")).not.toContain("Item");
  });

  it("replace the whole word, and carry their docs", () => {
    const result = complete("type A = Mo¦ny[]");
    expect(result).toMatchObject({ start: 9, end: 13 });
    expect(result.items).toContainEqual({ label: "Money", kind: "type", text: "Money", docs: "An amount" });
  });
});

describe("keywords", () => {
  it.each([
    ["type A = int @¦", "@multipleOf", "@minLength"],
    ["type A = { a: string(1..5) @ma¦ }", "@maxLength", "@maximum"],
    ["type A = Money @¦", "@minProperties", "@uniqueItems"],
    ["type A = int | Money[] @¦", "@uniqueItems", "@multipleOf"],
    ["type A = int @deprecated @¦", "@example", "@deprecated"],
  ])("apply to the type in %j", (text, included, excluded) => {
    expect(getCompletionTexts(text)).toContain(included);
    expect(getCompletionTexts(text)).not.toContain(excluded);
  });

  it("are all offered before a member, the common ones first", () => {
    expect(getCompletionTexts("type A = {\n  a: int\n  @¦\n  b: int\n}")[0]).toBe("@deprecated");
  });
});

describe("statements", () => {
  it.each([
    ["¦", ["type", "group", "server", "schema", "webhook", "import"]],
    ["server s {}\ngr¦", ["type", "group", "schema", "webhook", "import"]],
    [createGroupSource("idempotent ¦"), ["read", "write", "destructive", "external", "async", "async?"]],
    [createGroupSource("async? idempotent w¦ f(): int"), ["read", "write", "destructive", "external"]],
    [
      'server s {\n  name: "S"\n  ¦\n  version: "1.0.0"\n  errors: {}\n}',
      ["publisher: ", "base: ", "issuer: ", "rest: ", "params: ", "openapi: "],
    ],
  ])("start with the expected words in %j", (text, expected) => expect(getCompletionTexts(text)).toEqual(expected));

  it("are those of the block that the cursor is in", () => {
    expect(getCompletionTexts(createGroupSource("read f(): int", "¦"))).toEqual(
      expect.arrayContaining(["read", "type", "params: "]),
    );
    const options = getCompletionTexts(createGroupSource("read f(): { a: int } {", "  ¦", "}"));
    expect(options).toEqual(expect.arrayContaining(["scopes: ", "dryRun: ", "rest: "]));
    expect(options).not.toContain("params: ");
    expect(getCompletionTexts(createGroupSource("read f(): int { sco¦: [] }"))).toContain("scopes");
  });
});

describe("values", () => {
  const createSourceWithOptions = (options: string) =>
    createGroupSource("params: { tenant: id }", `write f(id: id, "x-key": Status, ...Paging): Priced { ${options} }`);

  it.each([
    ["rest: { query: [limit, ¦] }", ["id", '"x-key"', "cursor", "tenant"]],
    ["rest: { body: ¦ }", ["id", '"x-key"', "limit", "cursor", "tenant"]],
    ['rest: { names: { id: "a", ¦ } }', ['"x-key": ', "limit: ", "cursor: ", "tenant: "]],
    ["rest: { nested: ¦ }", ["form", "deepObject"]],
    ["rest: { consumes: [¦] }", ["json", "form", "multipart"]],
    ["rest: { explode: { id: ¦ } }", ["true", "false"]],
    ["stepUp: ¦", ["true", "false"]],
    ["latencyMs: { p50: 1, ¦ }", ["p95: "]],
    ["examples: [{ ¦ }]", ["summary: ", "input: ", "output: "]],
    ["examples: [{ input: { limit: 1, ¦ } }]", ["id: ", '"x-key": ', "cursor: ", "tenant: "]],
    ['examples: [{ input: { "x-key": ¦ } }]', ['"draft"', '"sent"']],
    ["examples: [{ output: { status: ¦ } }]", ['"draft"', '"sent"']],
  ])("match the expected type in %j", (options, expected) =>
    expect(getCompletionTexts(createSourceWithOptions(options))).toEqual(expected),
  );

  it("give the keys of rest that belong there", () => {
    const capabilityKeys = getCompletionTexts(createSourceWithOptions("rest: { query: [], ¦ }"));
    expect(capabilityKeys).toContain("route: ");
    expect(capabilityKeys).not.toContain("query: ");
    expect(capabilityKeys).not.toContain("schemes: ");
    expect(getCompletionTexts("server s { rest: { ¦ } }")).toContain("schemes: ");
    expect(
      getCompletionTexts(createGroupSource("rest: { header: [¦] }", "read f(a: int): int", "read h(b: int): int")),
    ).toEqual(["a", "b"]);
  });

  it.each([
    ["type A = Pick<Priced, ¦>", ['"amount"', '"iso-code"', '"tax"', '"status"']],
    ['type A = Omit<Partial<Money>, "amount" | "¦">', ['"iso-code"']],
    ['type A = Pick<{ a: int }, "¦', ['"a"']],
    ["type A = { s: Status | null = ¦ }", ["null", '"draft"', '"sent"']],
    ['group g {\n  read f(s: "a" | "b" = "¦"', ['"a"', '"b"']],
    ["type A = { s: Status[] = [¦] }", ['"draft"', '"sent"']],
    ["type A = { s: boolean = t¦ }", ["true", "false"]],
    ["type A = Status @default(¦)", ['"draft"', '"sent"']],
  ])("match the expected type in %j", (text, expected) => expect(getCompletionTexts(text)).toEqual(expected));

  it("replace the quotes that an editor has closed", () => {
    const text = 'type A = Pick<Money, "am¦">';
    const { start, end, items } = complete(text);
    expect(applyEdits(text.replace("¦", ""), [{ start, end, text: items[0].text }])).toBe(
      'type A = Pick<Money, "amount">',
    );
  });
});

it.each([
  "// a ¦",
  "/// Sends a: ¦ thing\ntype A = int",
  "type A = /* ¦ */ int",
  "type A = /* never closed ¦",
  'type A = "Mo¦"',
  'type A = "Mo¦',
  'type A = string @description("a @¦")',
  "type A = string /a¦b/",
  "type A = int(1..¦)",
  "type A = int[¦]",
  "type A¦ = int",
  "type A<¦> = int",
  "type A = { na¦ }",
  "type A = int ¦",
  'server s { name: "¦" }',
  createGroupSource("read fe¦"),
  createGroupSource("read f(¦): int"),
])("offers nothing in %j", (text) => expect(complete(text)).toBeUndefined());
