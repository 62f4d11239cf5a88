import { expect, test } from "vitest";
import { describeDiff, diffSources, wrapInGroup } from "./support.js";

test.each([
  [
    "write f(): int",
    'read f(): int { scopes: ["g:write"] }',
    ['! g.f: effect changed from "write" to "read"', "g.f: now idempotent"],
  ],
  ["read f(): int", 'read f(): int { scopes: ["g:read", "all"] }', ["! g.f: now needs scope all"]],
  ['read f(): int { scopes: ["a", "b"] }', 'read f(): int { scopes: ["b"] }', ["g.f: no longer needs scope a"]],
  ["write f(): int", "write f(): int { stepUp: true }", ["! g.f: now needs step-up"]],
  ["external f(): int", "external f(): int { stepUp: false }", ["g.f: no longer needs step-up"]],
  ["idempotent write f(): int", "write f(): int", ["! g.f: no longer idempotent"]],
  ["read f(): int", "async? read f(): int", ['! g.f: async changed from "never" to "may"']],
  ["async? read f(): int", "read f(): int", ['g.f: async changed from "may" to "never"']],
  ["write f(): int { dryRun: { a: int } }", "write f(): int", ["! g.f: dry run removed"]],
  [
    "write f(): int { dryRun: { a: int } }",
    "write f(): int { dryRun: { a?: int } }",
    ["! g.f: dry run a: now optional"],
  ],
  ["read f(): int", "read f(): int { deprecated: true }", ["g.f: now deprecated"]],
  ["read f(): int", "///\n/// Also mail it\nread f(): int", ['g.f: description "Also mail it" added']],
  ["read f(): int", "read f(): void", ["! g.f: output: now void"]],
  ["read f(): int", "read h(): int", ["! g.f: removed", "g.h: added"]],
  ["read f(): int", "read f(): int { errors: { 404: int } }", ["g.f: error 404: added"]],
  [
    'read f(): int { errors: { "4XX": { a: int } } }',
    'read f(): int { errors: { "4XX": { a: int }, 404: {} } }',
    ["g.f: error 404: added", "! g.f: error 404 a: member removed"],
  ],
])("%s to %s", (before, after, sentences) => {
  expect(describeDiff(wrapInGroup(before), wrapInGroup(after))).toEqual(sentences);
});

test("an edit at the end of a long description is shown, hidden characters included", () => {
  const source = (end) => wrapInGroup(`///\n/// ${"Long words. ".repeat(40)}End${end}\nread f(): int`);
  const [change] = diffSources(source(""), source("\u{e0041}"));
  expect(change).toMatchObject({ kind: "description-changed", sensitive: true, breaking: false });
  expect(change.message).toMatch(/End" to "\.\.\..*End\\u\{e0041\}"$/);
});

test("a webhook's payload is compared as a result, and its response as an input", () => {
  expect(
    describeDiff("webhook w(body: { a: int }): number", "webhook w(body: { a: number, b: int }): int").sort(),
  ).toEqual([
    "! webhook w: payload body.a: type changed from int to number",
    "! webhook w: response: type changed from number to int",
    "webhook w: payload body.b: member added",
  ]);
});

const createRestSource = (options, signature = "f(a: int, b?: int): int", route = "POST /f/{a}") =>
  wrapInGroup(`write ${signature} { rest: { route: "${route}", ${options} } }`);

test.each([
  [
    createRestSource(""),
    createRestSource("", undefined, "PUT /f/{a}"),
    "! g.f: route changed from POST /f/{a} to PUT /f/{a}",
  ],
  [createRestSource(""), createRestSource("", "h(a: int, b?: int): int"), '! g.f: id changed from "g.f" to "g.h"'],
  [
    createRestSource("query: [b]"),
    createRestSource("header: [b]"),
    "! g.f: input b: moved from the query to the header",
  ],
  [
    createRestSource(""),
    createRestSource("names: { b: c }"),
    '! g.f: input b: name on the wire changed from "b" to "c"',
  ],
  [
    createRestSource("query: [b]"),
    createRestSource("query: [b], explode: { b: false }"),
    "! g.f: input b: explode changed from true to false",
  ],
  [
    createRestSource(""),
    createRestSource("consumes: form"),
    "! g.f: input: media type changed from application/json to application/x-www-form-urlencoded",
  ],
  [
    createRestSource(""),
    createRestSource('produces: [json, "text/csv"]'),
    "g.f: output 200: media type text/csv added",
  ],
  [createRestSource(""), createRestSource("status: 201"), "! g.f: output: status changed from 200 to 201"],
  [createRestSource("status: [200, 201]"), createRestSource(""), "g.f: output: status 201 removed"],
  [
    createRestSource("responses: { 200: { headers: { ETag: {} } } }"),
    createRestSource(""),
    "! g.f: output 200 header ETag: removed",
  ],
  [
    createRestSource('servers: "https://a.example"'),
    createRestSource('servers: "https://b.example"'),
    "! g.f: servers changed from https://a.example to https://b.example",
  ],
  [
    createRestSource("body: b", "f(a: int, b: object): int"),
    createRestSource("body: b", "f(a: int, b: { c?: int, ... }): int"),
    "g.f: input b.c: optional member added",
  ],
])("REST change %#", (before, after, sentence) => {
  expect(describeDiff(before, after)).toEqual([sentence]);
});

test("renaming a path parameter is not a change, but swapped path parameters are", () => {
  expect(describeDiff(createRestSource(""), createRestSource("names: { a: key }", undefined, "POST /f/{key}"))).toEqual(
    [],
  );
  expect(describeDiff(createRestSource("header: [b]"), createRestSource("header: [b], names: { b: B }"))).toEqual([]);
  const signature = "f(a: int, b: int): int";
  expect(
    diffSources(createRestSource("", signature, "POST /{a}/{b}"), createRestSource("", signature, "POST /{b}/{a}")),
  ).toMatchObject([{ kind: "route-changed" }]);
});

test("a body is compared as a whole when only one version has it as one parameter", () => {
  expect(
    describeDiff(createRestSource(""), createRestSource("body: body", "f(a: int, body?: { b?: number }): int")),
  ).toEqual([
    "! g.f: input: in the signature, the body changed from a parameter for each member to the parameter body",
    "g.f: input body.b: type changed from int to number",
  ]);
});

test("security is compatible while every old credential still suffices", () => {
  const source = (security) =>
    `server s { rest: { security: ${security}, schemes: { a: { type: http, scheme: basic }, b: { type: http, scheme: bearer } } } }\n${createRestSource("")}`;
  expect(describeDiff(source("[a]"), source("[b, a]"))).toEqual(["server s: security changed from a to a or b"]);
  expect(describeDiff(source("[a]"), source("[{ a: [], b: [] }]"))).toEqual([
    "! server s: security changed from a to a and b",
  ]);
});

test.each([
  ["1.4.0", "2.0.0", true],
  ["1.4.0", "1.5.0", false],
  ["2.0.0", "1.0.0", false],
  ["0.4.0", "0.5.0", true],
  ["0.4.0", "0.4.1", false],
  ["0.0.1", "0.0.2", true],
  ["0.9.0", "1.0.0", true],
  ["2025.12.1", "2026.1.1", false],
])("from version %s to %s, a break is announced: %s", (from, to, isAnnounced) => {
  const changes = diffSources(
    wrapInGroup(`read f(): int { version: "${from}" }`),
    wrapInGroup(`read f(): date { version: "${to}" }`),
  );
  expect(changes.flatMap(({ unannounced }) => unannounced)).toEqual(isAnnounced ? [] : ["g.f"]);
});

test("a change in a shared type needs a new version of each capability, and a removed capability one of the server", () => {
  const source = (server, capabilityVersion, type, extraSource) => `server s { version: "${server}" }
    type T = { a: ${type} }
    ${wrapInGroup(`read f(): T { version: "${capabilityVersion}" }\n/// H\nread h(): T\n${extraSource}`)}`;
  const before = source("1.0.0", "1.0.0", "int", "/// Gone\nread gone(): int");
  const unannounced = (after) => diffSources(before, after).flatMap(({ unannounced }) => unannounced);
  expect(unannounced(source("1.0.0", "2.0.0", "date", ""))).toEqual(["g.gone", "g.h"]);
  expect(unannounced(source("2.0.0", "1.0.0", "date", ""))).toEqual(["g.f"]);
});
