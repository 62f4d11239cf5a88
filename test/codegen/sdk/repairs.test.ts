import { build } from "esbuild";
import { describe, expect, test } from "vitest";
import { buildContract } from "../../../codegen/contract.js";
import { normalizeForClient } from "../../../codegen/sdk/normalize-for-client.js";
import { mockValue } from "../../../compiler/mock/index.js";
import { translatePattern } from "../../../compiler/schema/foreign-patterns.js";
import { createServer } from "../../../entries/runtime.js";
import { importDocument, importForClient } from "../../../importers/import-document.js";
import {
  createEchoPath,
  createEmptyProject,
  createOpenApi,
  expectTypes,
  generateSdk,
  INT,
  installLibraries,
  list,
  loadSdk,
  object,
  ref,
  STRING,
} from "./support.js";

const close = (schema) => ({ ...schema, additionalProperties: false });
const BASES = {
  Color: { type: "string", enum: ["red", "blue"] },
  Box: close(object({ size: INT }, "size")),
  Empty: close({ type: "object" }),
  Item: object({ id: INT, name: STRING }, "id"),
};
const COLOR = '"red" | "blue"';

/** A faulty schema, its TypeScript type, a valid value, and part of its note. */
const CASES: [schema: object, type: string, value: unknown, note: string][] = [
  [
    { type: "object", nullable: true, oneOf: [STRING, { type: "number" }] },
    "string | number | null",
    1.5,
    "contradicts",
  ],
  [{ type: "object", nullable: true, allOf: [ref("Color")] }, `${COLOR} | null`, "red", "contradicts"],
  [{ type: ["object", "null"], allOf: [ref("Color")] }, `${COLOR} | null`, null, "contradicts"],
  [{ type: "object", oneOf: [STRING, ref("Item")] }, "string | sdk.Item", "a", "contradicts"],
  [{ type: "number", enum: ["low", "high"] }, '"low" | "high"', "low", "contradicts"],
  [{ type: "object", nullable: true, example: "Ann" }, "string | null", "a", "contradicts"],
  [{ type: "object", nullable: true, default: 3 }, "number | null", 1.5, "contradicts"],
  [{ type: "object", format: "uri" }, "string", "https://example.com", "contradicts"],
  [{ type: "object", items: STRING }, "string[]", ["a"], "contradicts"],
  [{ ...list(STRING), enum: ["red", "blue"] }, `(${COLOR})[]`, ["red"], "applied to the items"],
  [{ ...list(ref("Color")), enum: ["red", "blue"] }, `(${COLOR})[]`, ["red"], "applied to the items"],
  [{ type: "array", oneOf: [ref("Item"), STRING] }, "(sdk.Item | string)[]", ["a"], "applied to the items"],
  [{ type: "array", properties: { id: INT } }, "{ id?: number }[]", [{ id: 1 }], "applied to the items"],
  [{ type: "integer", enum: ["1", "2"] }, "1 | 2", 1, "converted"],
  [{ type: "string", enum: [1, true, "a"] }, '"1" | "true" | "a"', "1", "converted"],
  [{ type: "string", enum: [] }, "string", "a", "empty or not a list"],
  [{ type: "string", enum: { 1: "a", 3: "b" } }, '"a" | "b"', "b", "empty or not a list"],
  [{ type: ["string", "null"], enum: ["a"] }, '"a" | null', null, "`null` is allowed"],
  [{ type: "string", enum: ["a", null] }, '"a" | null', null, "`null` is allowed"],
  [{ type: ["object", "null"], allOf: [ref("Item")] }, "sdk.Item | null", null, "`null` is allowed"],
  [{ type: "object", anyOf: [ref("Item"), { type: "null" }] }, "sdk.Item | null", null, "`null` is allowed"],
  [{ type: ["string", null] }, "string | null", null, "not a JSON Schema type name"],
  [{ anyOf: [INT, { type: null }] }, "number | null", null, "not a JSON Schema type name"],
  [{ type: "Float" }, "number", 1.5, "not a JSON Schema type name"],
  [list("string" as never), "string[]", ["a"], "not a JSON Schema type name"],
  [{ type: "Money" }, "unknown", 1, "unknown name"],
  [object({ a: null, b: INT }, "b"), "{ a?: unknown; b: number }", { b: 1 }, "should be a schema"],
  [{ type: "object", properties: { a: { ...INT, required: true } } }, "{ a: number }", { a: 1 }, "`required: true`"],
  [{ allOf: [ref("Box"), close({ type: "object" })] }, "{ size: number }", { size: 1 }, "other parts"],
  [
    close({ ...object({ a: INT }), allOf: [ref("Box")] }),
    "{ size: number; a?: number }",
    { size: 1, a: 1 },
    "other parts",
  ],
  [{ allOf: [ref("Empty"), object({ a: INT }, "a")] }, "{ a: number }", { a: 1 }, "other parts"],
  [{ allOf: [ref("Item"), object({ id: STRING })] }, "{ id: string; name?: string }", { id: "a" }, "the last one"],
  [{ type: "string", pattern: "\\A[a-z-]+\\Z" }, "string", "a-b", "translated"],
  [{ type: "string", pattern: "^\\h*+a$" }, "string", "a", "not validated"],
];
const NAMES = CASES.map((_, index) => `Case${index}`);

function createDocument() {
  const schemas = { ...BASES, ...Object.fromEntries(CASES.map(([schema], index) => [NAMES[index], schema])) };
  const paths = NAMES.map((name) => createEchoPath(`echo${name}`, object({ value: ref(name) }, "value")));
  return createOpenApi(Object.assign({}, ...paths), schemas);
}

async function getNotes(schemas) {
  const { model } = await importForClient(JSON.stringify(createOpenApi(createEchoPath("echo", STRING), schemas)));
  const notes = [];
  return { notes, model: normalizeForClient(model, notes) };
}

describe("faulty schemas", () => {
  test("have their intended types, and --validate accepts their values", async () => {
    const directory = createEmptyProject();
    installLibraries(directory);
    directory.write({ "api.json": JSON.stringify(createDocument()) });
    const { status, stderr } = directory.bsig("sdk", "api.json", "-o", "sdk", "--validate");
    expect(status, stderr).toBe(0);
    expect(stderr).toContain("note: In Case0, Case1, Case2 and 6 more, `type` contradicts the keywords beside it");
    const lines = CASES.map(
      ([, type, value], index) =>
        `same<sdk.Case${index}, ${type}>(); fits<sdk.Case${index}>(${JSON.stringify(value)});`,
    );
    expectTypes(directory, lines.join("\n"));

    const fetch = async (_url, { body }) => Response.json(JSON.parse(body));
    const { api } = (await loadSdk(directory)).createClient({ baseUrl: "http://localhost", fetch });
    for (const [index, [, , value]] of CASES.entries())
      expect(await api[`echoCase${index}`]({ body: { value } })).toEqual({ value });
    const anchored = CASES.findIndex(([, , , note]) => note === "translated");
    await expect(api[`echoCase${anchored}`]({ body: { value: "A" } })).rejects.toMatchObject({
      code: "invalid-output",
    });
  });

  test.each(CASES)("%j has one note and a mock", async (schema, _type, _value, note) => {
    const { notes, model } = await getNotes({ ...BASES, Faulty: schema });
    expect(notes).toEqual([expect.stringContaining(note)]);
    expect(notes[0]).toMatch(/^In Faulty/);
    expect(mockValue({ $ref: "#/$defs/Faulty" }, model).isValid).toBe(true);
  });

  test("pass through a gateway", async () => {
    const { model } = await importForClient(JSON.stringify(createDocument()));
    const handlers = { api: Object.fromEntries(NAMES.map((name) => [`echo${name}`, ({ body }) => body])) };
    const server = createServer(buildContract(model, true), handlers, { approve: () => true });
    for (const [index, [, , value]] of CASES.entries()) {
      const { result } = await server.call({ group: "api", name: `echoCase${index}`, input: { body: { value } } });
      expect(result).toEqual({ value });
    }
  });

  test("a type that stays `never` or `unknown` has a note with its location", async () => {
    const { notes } = await getNotes({ Pair: object({ a: { allOf: [STRING, INT] }, b: { $ref: "#anchor" } }) });
    expect(notes).toEqual([
      expect.stringMatching(/^In Pair\.a, .*`never`/),
      expect.stringMatching(/^In Pair\.b, .*`unknown`/),
    ]);
  });

  test("valid schemas have no note", async () => {
    const schemas = {
      ...BASES,
      Extended: { allOf: [ref("Item"), object({ id: { minimum: 1 }, name: { type: "string", enum: ["a"] } })] },
      Nullable: { type: "string", enum: ["a", null], nullable: true },
      Metadata: { type: "object", nullable: true, example: '{"a": 1}' },
      Numbers: { type: "number", enum: [1, 2.5] },
      Rows: { ...list(INT), enum: [[1], [2]] },
      Letters: { type: "string", pattern: "^\\p{L}+|\\\\Z$" },
    };
    expect((await getNotes(schemas)).notes).toEqual([]);
  });

  test("a closed type that extends itself in a property is merged in finite time", async () => {
    const child = { allOf: [ref("Node"), object({ depth: INT })] };
    expect((await getNotes({ Node: close(object({ left: child, right: child })) })).notes).toHaveLength(1);
  });
});

test.each([
  ["^[a-z-]+\\Z", "^[a-z-]+$"],
  ["\\A\\d+\\z", "^\\d+$"],
  ["^\\p{Alnum}[\\p{Digit}\\_]\\P{Space}", "^[A-Za-z0-9][0-9\\x5f][^\\s]"],
  ["^[[:alpha:]_]+$", "^[A-Za-z_]+$"],
  ["^(?P<year>\\d{4})$", "^(?<year>\\d{4})$"],
  ["/^[a-z]+$/u", "^[a-z]+$"],
  ["^\\p{Alpha}\\\\Z", "^\\p{Alpha}\\\\Z"],
  ["/^[a-z]+$/i", undefined],
  ["\\Qa.b\\E", undefined],
  ["\\A[a-z&&[^e]]", undefined],
])("the pattern %s is translated to %s", (pattern, expected) => expect(translatePattern(pattern)).toBe(expected));

describe("references", () => {
  const createReferringDocument = (...references) =>
    JSON.stringify(
      createOpenApi(createEchoPath("echo", { anyOf: references.map(($ref) => ({ $ref })) }), {
        "Shop/Order": object({ id: INT }, "id"),
        "100%": STRING,
      }),
    );

  test.each([
    ["#/components/schemas/Shop/Order", "Shop/Order"],
    ["#/components/schemas/100%", "100%"],
    ["#/definitions/Shop~1Order", "Shop/Order"],
  ])("%s is the schema %s, with a note", async (reference, name) => {
    const text = createReferringDocument(reference);
    const { model, notes } = await importForClient(text);
    expect(mockValue(model.groups[0].capabilities[0].output, model)).toEqual(
      mockValue(model.types.get(name).schema, model),
    );
    expect(notes).toEqual([expect.stringContaining(reference)]);
    expect((await importDocument(text)).notes).toContain(notes[0]);
  });

  test("a dangling reference is `unknown` in an SDK, and an error for import", () => {
    const directory = createEmptyProject();
    const schemas = { Unused: object({ owner: ref("Missing"), id: INT }) };
    directory.write({ "api.json": JSON.stringify(createOpenApi(createEchoPath("echo", STRING), schemas)) });
    const { status, stderr } = directory.bsig("sdk", "api.json", "-o", "sdk");
    expect([status, stderr]).toEqual([0, expect.stringMatching(/#\/components\/schemas\/Missing.* `unknown`/)]);
    expect(directory.read("sdk/types.ts")).toMatch(/owner\?: Missing;.*export type Missing = unknown;/s);
    expect(directory.bsig("import", "api.json", "-o", "api").status).toBe(1);
  });
});

test("an object has an index signature only if its schema asks for one, and enums have values", async () => {
  const directory = createEmptyProject();
  const schemas = {
    User: object({ name: STRING, email: STRING }, "name"),
    Admin: { type: "object", allOf: [ref("User"), ref("Anything"), { type: "object" }, object({ level: INT })] },
    Stamped: object({ id: { ...INT, readOnly: true } }),
    Post: { allOf: [ref("Stamped"), object({ title: STRING })] },
    Contact: { ...object({ email: STRING, phone: STRING }), anyOf: [{ required: ["email"] }, { required: ["phone"] }] },
    Anything: { type: "object" },
    Extensible: { ...object({ name: STRING }), additionalProperties: true },
    Counts: { type: "object", patternProperties: { "^x-": INT } },
    Status: { type: "string", enum: ["open", "in-progress", "__proto__"], nullable: true },
    Level: { type: "integer", enum: [-1, 1], "x-enum-varnames": ["Low", "High"] },
    Channel: {
      oneOf: [
        { const: 0, title: "TEXT" },
        { const: 2, title: "VOICE" },
      ],
    },
  };
  const paths = { ...createEchoPath("user", ref("User")), ...createEchoPath("post", ref("Post")) };
  generateSdk(directory, createOpenApi(paths, schemas));
  expectTypes(
    directory,
    `interface Person { name: string }
class Account { name = "a"; }
declare const person: Person;
const user = await client.api.user({ body: person });
await client.api.user({ body: new Account() });
// @ts-expect-error
await client.api.user({ body: { name: "a", emial: "b" } });
// @ts-expect-error
user.nmae;
// @ts-expect-error
fits<Omit<sdk.User, "email">>({});
await client.api.post({ body: { title: "a" } });
// @ts-expect-error
await client.api.post({ body: { title: "a", tilte: "b" } });
same<keyof sdk.Admin, "name" | "email" | "level">();
same<keyof sdk.Contact, "email" | "phone">();
same<sdk.Anything[string], unknown>();
same<sdk.Extensible[string], unknown>();
same<sdk.Counts[string], number>();
fits<sdk.Status>(sdk.Status.open, sdk.Status["in-progress"], ...Object.values(sdk.Status));
same<typeof sdk.Level.Low, -1>();`,
  );
  const { Status, Level, Channel, types } = await loadSdk(directory);
  expect(Object.values(Status)).toEqual(["open", "in-progress", "__proto__"]);
  expect([Level, Channel, types.Level]).toEqual([{ Low: -1, High: 1 }, { TEXT: 0, VOICE: 2 }, Level]);

  directory.write({ "entry.ts": 'export { createClient, Channel } from "./sdk/index.js";' });
  const { outputFiles } = await build({
    entryPoints: [directory.path("entry.ts")],
    bundle: true,
    write: false,
    format: "esm",
  });
  expect(outputFiles[0].text).toContain("VOICE");
  expect(outputFiles[0].text).not.toMatch(/in-progress|High/);
});

test("the input of an MCP tool keeps its root union", () => {
  const directory = createEmptyProject();
  const anyOf = [object({ text: STRING }, "text"), object({ link: STRING }, "link")];
  generateSdk(directory, { tools: [{ name: "share", inputSchema: { ...object({ to: STRING }), anyOf } }] });
  expect(directory.read("sdk/types.ts")).toContain(
    "ShareInput = { to?: string } & ({ text: string } | { link: string });",
  );
});
