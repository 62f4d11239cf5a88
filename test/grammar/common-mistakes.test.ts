import { describe, test } from "vitest";
import { BILLING, expectDiagnostic } from "../compiler/check/support.js";

/** Each row puts one mistake into a realistic file, and expects one error for it. */
function expectMistakeDiagnostic(original, mistake, expectedMessage, ...expectedFixes) {
  if (!BILLING.includes(original)) throw new Error(`The sample has no ${original}`);
  const source = BILLING.replace(original, () => mistake);
  expectDiagnostic(source, expectedMessage, ...expectedFixes.map((part) => (part === RESTORED ? BILLING : part)));
}

/** Marks a fix that restores the original file. */
const RESTORED = Symbol("same");
const formatUnclosedError = (bracket) => `unclosed-bracket: This \`${bracket}\` is never closed.`;
const sliceSample = (from, to) =>
  BILLING.slice(BILLING.indexOf(from), BILLING.indexOf(to, BILLING.indexOf(from)) + to.length);
/** Creates a row that removes the closing brace of `text`, and expects the error at its first `{`. */
const createUnclosedCase = (text) => [
  text,
  text.replace(/\s*.$/, "").replace("{", "«{»"),
  formatUnclosedError("{"),
  RESTORED,
];

const COLON = "syntax: Expected `:` between a name and its type or value.";
const OPTIONAL = "syntax: An optional member has `?` after its name, as in `name?: string`.";
const DECLARED = "syntax: A type is declared as `type Name = ...`.";
const BAR = "syntax: The branches of a union are joined with one `|`.";
const ENUM = 'syntax: An enum is declared as a union: `type Name = "a" | "b"`.';
const SPREAD = "syntax: A type includes the members of another type with a spread: `{ ...Base }`.";
const ANGLES = "syntax: Type arguments go in angle brackets, as in `Page<Invoice>`.";
const DOTS = "syntax: A range is written with two dots, as in `1..100`.";
const BRACE = "syntax: Expected `{` before the indented lines.";
const IMPORTS =
  'syntax: An import is written `import { Name } from "package"`. The files under one path need no imports.';
const LAST = "misplaced: A default belongs last, after the type's range and keywords.";
const STATUS = 'type Status = "draft" | "sent" | "void"';
const LIMIT = "limit: int(1..100) = 20";
const formatUnknownTypeError = (name) => `unknown-type: There is no type named \`${name}\`.`;

describe("brackets", () => {
  test.each([
    createUnclosedCase(sliceSample("type Money", "}")),
    createUnclosedCase(sliceSample("server billing", "}")),
    createUnclosedCase(sliceSample("address", "\n  }")),
    createUnclosedCase(sliceSample("type Customer", "\n}")),
    createUnclosedCase(sliceSample("group invoices", "\n}")),
    createUnclosedCase(sliceSample("group customers", "\n}")),
    createUnclosedCase(sliceSample("SendResult {", "\n  }")),
    createUnclosedCase(sliceSample("latencyMs", "}")),
    ['[{ input: { invoiceId: "a1" } }]', '«[»{ input: { invoiceId: "a1" } }', formatUnclosedError("["), RESTORED],
    ["get(customerId: id)", "get«(»customerId: id", formatUnclosedError("("), RESTORED],
    ["Page<Invoice>", "Page«<»Invoice", formatUnclosedError("<"), RESTORED],
    ["Page<T> =", "Page«<»T =", formatUnclosedError("<"), RESTORED],
    ["string(3..3) }", "string(3..3«» }", "syntax: Expected `)` after the range.", RESTORED],
    ["Line[1..100],", "Line[1..100«»,", "syntax: Expected `]` after the range.", RESTORED],
    ["tags: string[]", "tags: string[«»", "syntax: Expected `]` after `[`.", RESTORED],
    ["total: Money }", "total: Money «]»", "syntax: Expected `}`, but found `]`.", RESTORED],
    ["type Customer = {", "type Customer =«»", BRACE, RESTORED],
    ["address: {", "address:«»", BRACE, RESTORED],
    ["group invoices {", "group invoices«»", BRACE, RESTORED],
    ["SendResult {", "SendResult«»", BRACE, RESTORED],
    ["id): Customer", "id)«)»: Customer", "syntax: This `)` closes nothing.", RESTORED],
    ["total: Money }", "total: Money }«}»", "syntax: This `}` closes nothing.", RESTORED],
    ["SendResult {", "SendResult\n  «{»", "syntax: The `{` of the options belongs on the output's line.", RESTORED],
  ])("%# %s", expectMistakeDiagnostic);
});

describe("punctuation", () => {
  test.each([
    ["amount: decimal", "amount« »decimal", COLON, RESTORED],
    ["version: ", "version« »", COLON, RESTORED],
    ["version: ", "version «=» ", COLON, RESTORED],
    [
      "p50: 300",
      "«p50 = 300»",
      "not-a-value: Expected a JSON value, but found a property that is not `name: value`.",
      RESTORED,
    ],
    ["decimal, currency", "decimal«» currency", "syntax: Expected `,` between two members.", RESTORED],
    ["20, cursor", "20«» cursor", "syntax: Expected `,` between two members.", RESTORED],
    ["id): Customer", "id)«» Customer", "syntax: Expected `:` before the output.", RESTORED],
    ["type Status = ", "type Status« »", DECLARED, RESTORED],
    ["type Status =", "type Status«:»", DECLARED, RESTORED],
    ['"draft" | "sent"', '"draft"« »"sent"', BAR, RESTORED],
    ['"draft" | "sent"', '"draft" «||» "sent"', BAR, RESTORED],
    [STATUS, 'type Status = "draft"«,» "sent", "void"', BAR, RESTORED],
    [STATUS, "type Status = «draft | sent | paid»", formatUnknownTypeError("draft"), '"draft" | "sent" | "paid"'],
    ['"Example Billing"', "«Example Billing»", "syntax: Text needs quotes.", RESTORED],
    ["city: string", "«home town»: string", "syntax: A name with spaces needs quotes.", '"home town": string'],
    ["/^[0-9]{5}$/", '«"^[0-9]{5}$"»', "syntax: A pattern goes between slashes.", RESTORED],
    ["/^[0-9]{5}$/", "@pattern(«/^a/»)", "syntax: A keyword takes its pattern as a string.", '@pattern("^a")'],
    ["int(1..100)", "int(1«,» 100)", DOTS, "int(1.. 100)"],
    ["int(1..100)", "int(1«-»100)", DOTS, RESTORED],
    ["int(1..100)", "int(1«..=»100)", DOTS, RESTORED],
    ["int(1..100)", "int «1..100»", "syntax: A range goes in brackets, as in `int(1..100)`.", RESTORED],
    ["int(1..100)", "int «<=» 100", "syntax: A bound is written as a range, as in `int(1..)` or `int(..100)`."],
    ["int(1..100)", "«int<1..100>»", "type-arguments: `int` takes no type arguments, but has 1.", RESTORED],
    [LIMIT, "limit «= 20»: int(1..100)", "syntax: The default comes last, as in `limit: int = 20`.", RESTORED],
    [LIMIT, "limit: int = «20 (1..100)»", LAST, RESTORED],
    [LIMIT, "limit: int = «20 @minimum(1)»", LAST, "int @minimum(1) = 20"],
    [
      LIMIT,
      "limit: «@minimum(1)» int",
      "syntax: Keywords follow the type, or stand before the member's name.",
      "@minimum(1) limit: int",
    ],
    [
      "/// Get one customer\n  read get",
      "// Get one customer\n  read «get»",
      "missing-summary: `get` needs a summary: a `///` line that says what it does.",
      RESTORED,
    ],
  ])("%s as %s", expectMistakeDiagnostic);
});

describe("syntax from TypeScript", () => {
  test.each([
    ["type Money =", "«interface Money»", DECLARED, RESTORED],
    ["type Money =", "«export interface Money»", DECLARED, RESTORED],
    ["type Money =", "«export »type Money =", "syntax: Every declaration is exported already.", RESTORED],
    [
      "type Customer = {",
      "interface Customer «extends» Money {",
      SPREAD,
      "type Customer = {\n  ...Money\n  customerId",
    ],
    ["type Line = {", "type Line «extends» Money, Customer = {", SPREAD, "{ ...Money, ...Customer, description"],
    ["Page<T> =", "Page<T« extends object»> =", "syntax: A type parameter has no constraint or default.", RESTORED],
    [STATUS, '«enum» Status {\n Draft = "draft",\n Sent = "sent",\n Void = "void",\n}', ENUM, RESTORED],
    ["id): Customer", "id) «=>» Customer", "syntax: An output follows a colon, not an arrow.", "id) : Customer"],
    [
      "read get(customerId: id): ",
      "«get»: (customerId: id) => ",
      "syntax: A signature is written `read name(parameters): Output`.",
    ],
    ["read get(", "read get«<T>»(", "syntax: A signature takes no type parameters."],
    ["read get", "«function» get", "invalid-modifier: `function` is not an effect or a modifier."],
    ["): Customer", "): «Promise»<Customer>", formatUnknownTypeError("Promise"), RESTORED],
    [
      "next?: string",
      "next: string | «undefined»",
      formatUnknownTypeError("undefined"),
      RESTORED,
      "next: string | null",
    ],
    ["next?: string", "next: string«?»", OPTIONAL, RESTORED],
    ["next?: string", "next:«?» string", OPTIONAL, RESTORED],
    [
      "city:",
      "«readonly» city:",
      "syntax: BSig has no `readonly`. `@readOnly` keeps a member out of inputs.",
      RESTORED,
    ],
    ["city:", "«public» city:", "syntax: A member begins with its name.", RESTORED],
    ["tags: string[]", "tags: «readonly» string[]", "syntax: BSig has no `readonly`.", RESTORED],
    ["tags: string[]", "tags: «Set»<string>", formatUnknownTypeError("Set"), "string[] @uniqueItems"],
    ["tags: string[]", "tags: «typeof» Money", "syntax: BSig has no `typeof`. Write the type out."],
    ["tags: string[]", "«total»(): Money", "syntax: A signature belongs in a group, not in a type."],
    [
      "cursor?: string",
      "«...»tags: string[]",
      "syntax: Parameters have names, so a list is one parameter without `...`.",
      " tags: string[])",
    ],
    [
      "cursor?: string",
      "status: Status = «Status.draft»",
      "needs-quotes: `Status.draft` is not a JSON value. Text needs quotes.",
      'Status = "draft")',
    ],
    ["server billing", '«import» A from "./a"\nserver billing', IMPORTS],
  ])("%s as %s", expectMistakeDiagnostic);
});

describe("syntax from TypeSpec, Python and others", () => {
  test.each([
    ["type Money =", "«model Money»", DECLARED, RESTORED],
    ["type Money =", "«Money» =", DECLARED, RESTORED],
    ["type Customer = {", "model Customer «is» Money {", SPREAD, "...Money"],
    [STATUS, "«enum» Status { draft, sent, void }", ENUM, RESTORED],
    [STATUS, '«union» Status { "draft", "sent", "void" }', ENUM, RESTORED],
    [STATUS, "scalar Status «extends» string", DECLARED, "type Status = string"],
    [STATUS, 'type Status = «Literal[»"draft", "sent", "void"]', BAR, RESTORED],
    ["group invoices", "«namespace» invoices", "syntax: Expected `group`, but found `namespace`.", RESTORED],
    ["group invoices", "«interface» invoices", "syntax: Expected `group`, but found `interface`.", RESTORED],
    ["group invoices", "«service» invoices", "syntax: Expected `group`, but found `service`.", RESTORED],
    ["server billing", "«service» billing", "syntax: Expected `server`, but found `service`.", RESTORED],
    ["server billing", "«using» TypeSpec.Http;\nserver billing", IMPORTS],
    ["latencyMs: {", "latencyMs: «#»{", "invalid-character: A value needs no `#`.", RESTORED],
    [
      "/// Get one customer",
      '«@doc("Get one")»',
      "misplaced: This keyword belongs with a type; a signature takes options, in braces after its output.",
      "/** Get one */",
    ],
    [
      "/// Get one customer",
      '«"""Get one"""»',
      "syntax: A description is a `///` or `/** */` comment.",
      "/** Get one */",
    ],
    [
      "type Money = { amount: decimal, currency: string(3..3) }",
      "«class» Money(BaseModel):\n    amount: decimal",
      "syntax: A type is declared as `type Name = { ... }`.",
    ],
    ["next?: string", "next: «Optional»[string] = None", OPTIONAL, RESTORED],
    ["next?: string", "«optional» next: string", OPTIONAL, RESTORED],
    ["next?: string", "next: string | «None»", formatUnknownTypeError("None"), "string | null"],
    ["next?: string", "more: boolean = «True»", "not-a-value: Expected a JSON value, but found a name.", "= true"],
    ["Page<Invoice>", "Page«[»Invoice]", ANGLES, RESTORED],
    ["Page<T>", "Page«[»T]", ANGLES, RESTORED],
    ["tags: string[]", "tags: list«[»str]", "syntax: A list is written `T[]`.", RESTORED],
    [
      "tags: string[]",
      "tags: dict«[»str, int]",
      "syntax: A map is written `Record<string, T>`.",
      "Record<string, int>",
    ],
    [
      "tags: string[]",
      "tags: «[]»string",
      "syntax: The brackets of a list follow its type, as in `string[]`.",
      RESTORED,
    ],
    ["city: string", "«string» city", "syntax: The name comes before its type.", RESTORED],
    ["customerId: id", "«id» customerId", "syntax: The name comes before its type.", RESTORED],
  ])("%s as %s", expectMistakeDiagnostic);
});
