import { describe, expect, test } from "vitest";
import { compile } from "../../../entries/compiler.js";
import { expectDiagnostic, wrapInGroup } from "./support.js";

const createCapabilityWithOptions = (options) => wrapInGroup(`write a(n: int): int { ${options} }`);
const formatInvalidDefault = (reason) => `invalid-default: The default does not match its type: ${reason}.`;

describe("names", () => {
  test.each([
    ["type Money = int\ntype A = «Mnoey»", "unknown-type: There is no type named `Mnoey`.", "A = Money"],
    ["type A = «String»", "unknown-type: There is no type named `String`.", "A = string"],
    ["type A = «url»", "unknown-type: There is no type named `url`.", "A = uri"],
    ["type A = «`string`»", "unknown-type: There is no type named `string`.", "A = string"],
    ["type A<Item> = «Itme»[]\ntype B = A<int> | A<id>", "unknown-type: There is no type named `Itme`.", "Item[]"],
    ["type A = «Gone»\ntype B = { ...A, c: A(1..) = 1, d: A & int }", "unknown-type: There is no type named `Gone`."],
    ["type A = { a: («Gone» | null)(1..) }", "unknown-type: There is no type named `Gone`."],
    [
      "type int = id\ntype A = «integer»",
      "ambiguous-name: `integer` names both a built-in and a declared type.",
      "A = `int`",
    ],
    ["type any = int\ntype A = «any»", "ambiguous-name: `any` names both a built-in and a declared type.", "A = `any`"],
    ["type A = int\ntype «A» = int", "duplicate: The type `A` is already declared."],
    ["type A = { a: int, «a»: int }", "duplicate: The property `a` is already declared."],
    ["type B = { a: int }\ntype A = { a: id, ...«B» }", "duplicate: The property `a` is already declared."],
    ["type A = int @x-a({ a: 1, «a»: 2 })", "duplicate: The property `a` is already declared."],
    ["type A = { [string]: int, «...» }", "duplicate: The rule for additional properties `...` is already declared."],
    ["type A<T, «T»> = T", "duplicate: The type parameter `T` is already declared."],
    ["schema int\n«schema int»", "duplicate: The root `schema` is already declared."],
    ["server a {}\nserver «b» {}", "duplicate: The block `server` is already declared."],
    ["group a {}\ngroup «a» {}", "duplicate: The group `a` is already declared."],
    ["a(): int\n«a»(): int", "duplicate: The signature `a` is already declared."],
    [wrapInGroup("read a(): int\n/// Again\nread «a»(): int"), "duplicate: The capability `g.a` is already declared."],
    [
      createCapabilityWithOptions("stepUp: true, «stepUp»: true"),
      "duplicate: The option `stepUp` is already declared.",
    ],
    ['type A = "a" | «"a"»', 'warning duplicate-branch: `"a"` is already in this union.'],
    ["type A = int\n«/// Lost»", "warning stray-doc: This doc comment has nothing to describe.", "\n// Lost"],
    [
      "type A = int\n«/// Lost»\n/// too",
      "warning stray-doc: This doc comment has nothing to describe.",
      "\n// Lost\n// too",
    ],
    [
      "type A = {\r\n\ta: int, «/// Of a»\r\n\tb: int\r\n}",
      "warning trailing-doc: This doc comment describes what comes after it, not the line that it ends.",
      "{\r\n\t/// Of a\r\n\ta: int,\r\n\tb",
      "a: int, // Of a",
    ],
    [
      "type A = {\n  a: int «/// Of a»\n}",
      "warning stray-doc: This doc comment has nothing to describe.",
      "  /// Of a\n  a: int\n",
      "a: int // Of a",
    ],
    ["type P<T> = T\ntype A = «P»", "type-arguments: `P` takes 1 type argument, but has 0."],
    ["type A = «Array<int, 1.., 2>»", "type-arguments: `Array` takes 1 or 2 type arguments, but has 3."],
    ["type A = «OneOf<>»", "type-arguments: `OneOf` takes 1 or more type arguments, but has 0."],
    ["type A = «int<id>»", "type-arguments: `int` takes no type arguments, but has 1.", "A = int"],
    ["type A = «array<id>»", "type-arguments: `array` takes no type arguments, but has 1.", "Array<id>"],
  ])("%s", expectDiagnostic);

  test("a duplicate across files has both locations", () => {
    const files = ["a.bsig", "b.bsig"].map((path) => ({ path, text: "\ntype A = int" }));
    expect(compile(files).diagnostics).toMatchObject([
      { path: "b.bsig", line: 2, column: 6, related: { path: "a.bsig", line: 2, message: "first declared here" } },
    ]);
  });
});

describe("misplaced syntax", () => {
  test.each([
    ["type A = { a: «void» }", "`void` belongs alone, as an output or an error.", "a: null"],
    ["type A = «1..5»", "A range belongs in brackets after a type, as in `int(1..100)`."],
    ["type A = Array<int, «5»>", "A range such as `1..100` belongs here, as the second argument of `Array`."],
    ["type A = [int, ...«id»]", "An unconstrained array such as `T[]` belongs after `...` in a tuple.", "...id[]"],
    ["type A = { «@title» ... }", "A keyword belongs before a named property, not before `...`."],
    ["«@title» group g {}", "A keyword belongs with a type, not before a group."],
    [createCapabilityWithOptions("«@title» stepUp: true"), "A keyword belongs with a type, not before an option."],
    ['«version»: "1.0.0"', "An option belongs in a server, a group or a capability's braces."],
    ["group a { group «b» {} }", "This group belongs at the top level."],
    ["server s { type «A» = int }\ntype B = A", "This type belongs in a group or at the top level."],
  ])("%s", (source, message, ...fixedTexts) => expectDiagnostic(source, `misplaced: ${message}`, ...fixedTexts));
});

describe("types", () => {
  const cannotBound =
    "cannot-bound: A range in parentheses bounds a number or the length of a string, and this type is neither.";
  const formatAmbiguousRange = (sourceText) =>
    `ambiguous-range: \`${sourceText}\` could be read as a bounded number or as a list.`;
  const noFiniteValue = "no-finite-value: Every `A` must contain another, so no finite value has this type.";
  test.each([
    ["type «A» = A", "alias-cycle: `A` is defined as itself."],
    ["type «A» = { ...A }", "alias-cycle: `A` is defined as itself."],
    ["type «A» = { ...B }\ntype B = { ...A }", "alias-cycle: `A`, `B` are defined as each other."],
    ["type «A» = B | int\ntype B = A\ntype C = A", "alias-cycle: `A`, `B` are defined as each other."],
    ["type «A» = B(1..)\ntype B = A", "alias-cycle: `A`, `B` are defined as each other."],
    ["type «A» = @not(A)", "warning alias-cycle: `A` is defined as itself."],
    ["type «A» = { b: B }\ntype B = A[1..]\ntype C = { a: A }", noFiniteValue],
    ['type «A» = { a?: A } @required("a")', `warning ${noFiniteValue}`],
    ["type A = { ...«int» }", "not-an-object: A spread needs an object type."],
    ["type P<T> = Partial<T>\ntype A = «P<int>»", "not-an-object: `Partial` needs an object type."],
    ['type A = Pick<{ name: id }, «"nmae"»>', "unknown-member: The object has no property `nmae`.", '"name">'],
    ["type A = Omit<{ a: id }, «1»>", "invalid-key: The key must be a property name in quotes, or a union of them."],
    [
      "type A = «{ a: id } & ({ b: id } | { c: id })»",
      "unsatisfiable: No value has this type: in each branch of the union, one operand of `&` requires `b`, and another is closed without it.",
    ],
    ["type A = [int, ...«Gone»]", "unknown-type: There is no type named `Gone`."],
    ["type A = { [«int»]: id }", "invalid-key: The key must be `string`."],
    [
      "type A = Record<«int», id>",
      "invalid-key: The key must be a string type, because JSON property names are strings.",
    ],
    ["type A = [int?, «int»]", "tuple-order: In a tuple, a required element cannot follow an optional one."],
    ["type A = [...int[], «int»]", "tuple-order: In a tuple, an element cannot follow `...`."],
    ["type A = int(«9..1»)", "empty-range: No value is between a minimum of 9 and a maximum of 1.", "1..9"],
    ["type A = int(«1.2..1.8»)", "empty-range: No value is between a minimum of 1.2 and a maximum of 1.8."],
    ["type A = string(«-1»..)", "invalid-length: A length must be an integer >= 0, got -1."],
    ["type A = «int[1..9]»", formatAmbiguousRange("int[1..9]"), "int(1..9)", "Array<int, 1..9>"],
    ["type A = «number[..9]»", formatAmbiguousRange("number[..9]"), "number(..9)", "Array<number, ..9>"],
    ["type A = «decimal[1..]»", formatAmbiguousRange("decimal[1..]"), "decimal(1..)", "Array<decimal, 1..>"],
    [
      "type A = «string[1..9]»",
      "warning ambiguous-range: `string[1..9]` could be read as a length or as a list; it is a length.",
      "string(1..9)",
      "Array<string, 1..9>",
    ],
    ["type A = boolean(«0..1»)", cannotBound],
    ["type A = id[](«1..5»)", cannotBound, "Array<id, 1..5>"],
    ["type A = string «/(/»", "bad-pattern: This is not a valid pattern: unterminated group."],
    ["type A = int «/a/»", "inapplicable-keyword: A pattern applies only to strings, and this type has none."],
    ["type A = int(1..5)(«7..»)", "empty-range: No value is between a minimum of 7 and a maximum of 5."],
    ["type B = string(3..)\ntype A = B(«..2»)", "empty-range: No value is between a minimum of 3 and a maximum of 2."],
    ...['"a" & "b"', '("a" | "b") & ("c" | "d")', "int(1..5) & number(7..)"].map((type) => [
      `type A = «${type}»`,
      "unsatisfiable: No value has this type: the operands of `&` have no value in common.",
    ]),
    ...["{ a: int } & { a: string }", '{ a?: "x", ... } & { a: "y", ... }'].map((type) => [
      `type A = «${type}»`,
      "unsatisfiable: No value has this type: `a` is required, and its types have no value in common.",
    ]),
    [
      "type A = «int & string»",
      "unsatisfiable: No value has this type: the operands of `&` are different kinds of value.",
    ],
    [
      "type B = { b: id }\ntype A = «B & { a: id }»",
      "unsatisfiable: No value has this type: one operand of `&` requires `a`, and another is closed without it.",
      "{ ...B, a: id }",
    ],
  ])("%s", expectDiagnostic);
});

test("operands with a value in common are accepted", () => {
  const { diagnostics } = compile(`type A = ("a" | "b") & ("b" | "c")
    type B = { a?: int } & { a?: string }
    type C = (int | null)(1..5) & (int | null)(7..)
    type D = { a: int(1..5) } & { a: number(5..) }`);
  expect(diagnostics).toEqual([]);
});

test("a parameter's default may omit read-only properties", () => {
  const note = "type Note = { @readOnly noteId: id, text?: string }";
  expect(compile(`${note}\nadd(note: Note = {}): void`).diagnostics).toEqual([]);
  expect(compile(`${note}\nget(): { note: Note = {} }`).diagnostics).toMatchObject([{ code: "invalid-default" }]);
});

describe("values", () => {
  test.each([
    ["schema { a: id = «draft» }", "not-a-value: Expected a JSON value, but found a name.", '"draft"'],
    ["schema { a: id = «1 | 2» }", "not-a-value: Expected a JSON value, but found a type."],
    [
      "schema { «a» = null }",
      "default-needs-type: The type of `a` cannot be inferred from this default, so declare it.",
    ],
    ["schema { «a» = [] }", "default-needs-type: The type of `a` cannot be inferred from this default, so declare it."],
    ["schema { a: decimal = «1.50» }", formatInvalidDefault("expected string, but found `1.5`"), '= "1.50"'],
    ["schema { a: int = «1.5» }", formatInvalidDefault("expected integer, but found `1.5`")],
    ["schema { a: string = «null» }", formatInvalidDefault("expected string, but found `null`")],
    ["schema { a: int(..9) = «10» }", formatInvalidDefault("expected at most 9")],
    [
      "schema { a: int(..9007199254740992) = «9007199254740993» }",
      formatInvalidDefault("expected at most 9007199254740992"),
    ],
    ['schema { a: string(2..) = «"😀"» }', formatInvalidDefault("expected at least 2 characters")],
    ['schema { a: date = «"2027-02-30"» }', formatInvalidDefault("expected a valid date")],
    ['schema { a: string /^a/ = «"b"» }', formatInvalidDefault("expected a match for /^a/")],
    [
      'schema { a: "draft" | "sent" = «"darft"» }',
      formatInvalidDefault('expected one of `"draft"`, `"sent"`, but found `"darft"`'),
      '= "draft"',
    ],
    ["schema { a: { b: int[] } = { b: [1, «true»] } }", formatInvalidDefault("expected integer, but found `true`")],
    ["schema { a: { b: int } = «{}» }", formatInvalidDefault("the property `b` is missing")],
    ["schema { a: {} = { b: «1» } }", formatInvalidDefault("there is no property `b`")],
    ["schema { a: id | int[] = «1» }", formatInvalidDefault("`1` matches no branch of the union"), '= "1"'],
    ["schema { a: OneOf<int, number> = «1» }", formatInvalidDefault("it matches more than one branch of `OneOf`")],
  ])("%s", expectDiagnostic);
});

test.each([
  ["string «@default(null)»", formatInvalidDefault("expected string, but found `null`")],
  ["int «@example(1.5)»", "invalid-example: The example does not match its type: expected integer, but found `1.5`."],
  [
    "string «@minLenght»(1)",
    "unknown-keyword: `@minLenght` is not a keyword of JSON Schema, so it checks nothing.",
    "@minLength(1)",
  ],
  [
    "int «@minValue»(1)",
    "unknown-keyword: `@minValue` is not a keyword of JSON Schema, so it checks nothing.",
    "@minimum(1)",
  ],
  ["int «@nullable»", "unknown-keyword: `@nullable` is not a keyword of JSON Schema, so it checks nothing."],
  ["int «@multipleOf(0)»", "keyword-value: `@multipleOf` takes a number above 0."],
  ["int «@minLength»(1)", "inapplicable-keyword: `@minLength` applies only to strings, and this type has none."],
  ["int(1..) «@minimum(2)»", "conflicting-keyword: This type already sets `minimum`, so a value must satisfy both."],
  ["int(5..) «@maximum(2)»", "empty-range: No value is between a minimum of 5 and a maximum of 2."],
  ['string «@pattern("(")»', "bad-pattern: This is not a valid pattern: unterminated group."],
  ['«@$ref("#/$defs/Gone")»', "unresolved-reference: `#/$defs/Gone` points at no schema."],
])("a semantic error in a keyword is a warning: %s", (type, expected, ...fixedTexts) =>
  expectDiagnostic(`type A = ${type}`, `warning ${expected}`, ...fixedTexts),
);

describe("capabilities", () => {
  const effects = ["read a", "write a", "destructive a", "external a"];
  const formatWeakScopes = (effect, reason) => `weak-scopes: \`g.a\` has the effect \`${effect}\`, but ${reason}.`;
  test.each([
    ["type A = int @minimum(1, «2»)", "keyword-value: `@minimum` takes one argument."],
    ["type A = object @properties(«int»)", "keyword-value: `@properties` takes an object of types."],
    [
      wrapInGroup("«a»(): int"),
      "missing-effect: `a` needs an effect: `read`, `write`, `destructive` or `external`.",
      ...effects,
    ],
    [wrapInGroup("«raed» a(): int"), "invalid-modifier: `raed` is not an effect or a modifier.", "read a"],
    [wrapInGroup("«delete» a(): int"), "invalid-modifier: `delete` is not an effect or a modifier.", "destructive a"],
    [wrapInGroup("read «write» a(): int"), "invalid-modifier: `write` cannot follow `read`.", "read a"],
    ["group g { read «a»(): int }", "missing-summary: `a` needs a summary: a `///` line that says what it does."],
    [
      `group g {\n/// ${"😀".repeat(121)}\nread «a»(): int }`,
      "long-summary: The summary has 121 characters; the limit is 120.",
    ],
    [wrapInGroup("read «a»()"), "missing-output: `a` needs an output type.", "a(): void"],
    [
      createCapabilityWithOptions("«stepup»: true"),
      "unknown-option: `stepup` is not an option of a capability.",
      "stepUp: true",
    ],
    ["group g { «stepUp»: true }", "unknown-option: `stepUp` is not an option of a group."],
    [
      createCapabilityWithOptions('stepUp: «"yes"»'),
      'invalid-option: The option `stepUp` is invalid: expected boolean, but found `"yes"`.',
    ],
    [
      createCapabilityWithOptions("dryRun: «true»"),
      "invalid-option: The option `dryRun` is invalid: expected the type of the dry run's result, as in `{ sendTo: email }`.",
    ],
    [
      createCapabilityWithOptions("errors: { «200»: id }"),
      'invalid-option: The option `errors` is invalid: expected a status from 300 to 599, "4XX" or `default`.',
    ],
    [
      createCapabilityWithOptions('version: «"v2.1"»'),
      'bad-version: `v2.1` is not a semantic version such as "1.0.0".',
      '"2.1.0"',
    ],
    [
      createCapabilityWithOptions('version: «"01.0.0"»'),
      'bad-version: `01.0.0` is not a semantic version such as "1.0.0".',
    ],
    [
      "group g {\n/// Do it\ndestructive f(): void { public: «true» }\n}",
      "invalid-public: `g.f` cannot be public: its effect is `destructive`, and only a `read` or a `write` can.",
    ],
    [
      "group g {\n/// Do it\nwrite f(): void { public: «true», stepUp: true }\n}",
      "invalid-public: `g.f` cannot be public: it needs approval, and an anonymous caller has no user to ask.",
    ],
    [
      "group g {\n/// Do it\nasync read f(): void { public: «true» }\n}",
      "invalid-public: `g.f` cannot be public: it is asynchronous, and an anonymous caller cannot own a task.",
    ],
    [
      createCapabilityWithOptions('deprecated: "2027-06-01", sunset: «"2027-01-01"»'),
      "sunset-before-deprecation: The sunset, 2027-01-01, is before the deprecation, 2027-06-01.",
    ],
    [
      createCapabilityWithOptions('examples: [{ input: { n: «"1"» } }]'),
      'invalid-example: The example does not match its type: expected integer, but found `"1"`.',
    ],
    [
      createCapabilityWithOptions("examples: [{ input: { n: 1 }, output: «null» }]"),
      "invalid-example: The example does not match its type: expected integer, but found `null`.",
    ],
    [
      wrapInGroup("read a(n: int @readOnly): int { examples: [{ input: { n: «1» } }] }"),
      "invalid-example: The example does not match its type: the property `n` is readOnly.",
    ],
    [createCapabilityWithOptions("scopes: «[]»"), formatWeakScopes("write", "needs no scope")],
    [
      createCapabilityWithOptions('scopes: «["g:read"]»'),
      formatWeakScopes("write", "its scopes are those of a weaker one"),
    ],
    [
      wrapInGroup('external a(): int { scopes: «["g:write"]» }'),
      formatWeakScopes("external", "its scopes are those of a weaker one"),
    ],
    [
      wrapInGroup('destructive a(): int { scopes: «["x"]» }\n/// B\nwrite b(): int { scopes: ["x", "y"] }'),
      formatWeakScopes("destructive", "the scopes of the `write` `g.b` suffice for it"),
    ],
    [
      wrapInGroup('write a(): int\n/// B\nread b(): int { scopes: «["g:write"]» }'),
      formatWeakScopes("write", "the scopes of the `read` `g.b` suffice for it"),
    ],
  ])("%s", expectDiagnostic);
});
