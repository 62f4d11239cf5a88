// The kinds of bug that users of other generators report.
import { afterAll, beforeAll, expect, test } from "vitest";
import { parseFormData, respondWithJson, startMockServer } from "../../runtime/rest/support.js";
import { TestDirectory } from "../../support/cli.js";
import { getRejection } from "../../support/rejection.js";
import {
  content,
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

const createParameter = (location: string, name: string, schema: object = STRING, others = {}) => ({
  name,
  in: location,
  required: location === "path",
  schema,
  ...others,
});
const body = (schema: object, type?: string) => ({ required: true, ...content(schema, type) });
const CLASHING = [
  "ApiNamesResult",
  "Yarn",
  "yarn",
  "Yarn.Ball",
  "Yarn-Ball",
  "Promise",
  "Record",
  "Error",
  "Blob",
  "Client",
  "void",
];
const LONG_NAME = "fetchEverySingleOneOfTheVeryManyOutstandingInvoicesThatAreOverdueBy";

const DOCUMENT = createOpenApi(
  {
    ...createEchoPath("cron", ref("Cron")),
    ...createEchoPath("names", object(Object.fromEntries(CLASHING.map((name, index) => [`n${index}`, ref(name)])))),
    ...createEchoPath("cup", ref("Cup")),
    ...createEchoPath("signed", ref("Signed")),
    ...createEchoPath("tree", ref("Tree")),
    ...createEchoPath("counter", ref("Counter")),
    ...createEchoPath("words", ref("Words")),
    ...createEchoPath("order", ref("Order")),
    ...createEchoPath("team", ref("Team")),
    ...createEchoPath("pet", ref("Pet")),
    ...createEchoPath("grid", ref("Grid")),
    "/bins/{class}": {
      parameters: [createParameter("path", "class")],
      delete: {
        operationId: "delete",
        parameters: [
          createParameter("query", "in"),
          createParameter("query", "new"),
          createParameter("query", "options"),
        ],
      },
      put: { operationId: "constructor", responses: { 200: content({}) } },
    },
    "/racks/{rack-name}/list.{ext}": {
      get: { operationId: "rack", parameters: [createParameter("path", "rack-name"), createParameter("path", "ext")] },
    },
    "/search": {
      get: {
        operationId: "search",
        parameters: [
          createParameter("query", "plain", list(STRING)),
          createParameter("query", "csv", list(STRING), { explode: false }),
          createParameter("query", "pipes", list(STRING), { style: "pipeDelimited" }),
          createParameter("query", "spaces", list(STRING), { style: "spaceDelimited" }),
          createParameter("query", "range", object({ from: INT, to: INT }), { style: "deepObject", explode: true }),
          createParameter("query", "page", { ...INT, default: 1 }),
        ],
      },
    },
    "/keys/{key}": {
      put: {
        operationId: "rekey",
        parameters: [
          createParameter("path", "key", ref("Serial")),
          createParameter("query", "key"),
          createParameter("header", "key"),
          createParameter("query", "body"),
        ],
        requestBody: body(list(INT)),
      },
    },
    "/uploads": {
      post: {
        operationId: "upload",
        requestBody: body(
          {
            ...object(
              { files: list({ ...STRING, format: "binary" }), labels: list(ref("Yarn")), memo: STRING },
              "files",
            ),
            additionalProperties: false,
          },
          "multipart/form-data",
        ),
        responses: { 200: content({ ...STRING, format: "binary" }, "application/zip") },
      },
    },
    "/sync": {
      post: {
        operationId: "sync",
        responses: { 200: content(ref("Yarn")), 202: { description: "" }, 204: { description: "" } },
      },
    },
    "/beds/{bed}": {
      parameters: [{ $ref: "#/components/parameters/Bed" }],
      put: {
        operationId: "plant",
        requestBody: { $ref: "#/components/requestBodies/Yarn" },
        responses: { 200: { $ref: "#/components/responses/Yarn" } },
      },
    },
    "/a": { get: { operationId: `${LONG_NAME}Age` } },
    "/b": { get: { operationId: `${LONG_NAME}Sum` } },
    "/no/id": { get: {} },
  },
  {
    ...Object.fromEntries(CLASHING.map((name, index) => [name, object({ [`m${index}`]: STRING }, `m${index}`)])),
    Cron: {
      ...object({
        when: { ...STRING, description: "*/ throw 1; /*", default: "*/5", pattern: "^\\d*/\\d$", example: "*/" },
      }),
      description: "a */",
    },
    Size: { ...STRING, enum: ["s", "l"] },
    Cup: object({
      explicitNull: { ...STRING, nullable: true, enum: ["s", null] },
      implicitNull: { ...STRING, nullable: true, enum: ["s"] },
      empty: { enum: [null] },
      either: { oneOf: [ref("Size"), { enum: [null] }] },
      fill: { type: "number", nullable: true, minimum: 0, maximum: 1, exclusiveMaximum: true },
    }),
    Draft: object({ by: STRING, on: STRING }),
    Claimed: { allOf: [ref("Draft")], required: ["by"] },
    Signed: { allOf: [ref("Claimed"), { required: ["on"] }] },
    Tree: { allOf: [ref("Node"), object({ height: INT })] },
    Node: object({ children: list(ref("Tree")) }),
    Counter: object({ total: { ...INT, format: "int64" }, small: INT, text: { ...STRING, format: "int64" } }, "total"),
    Words: object({ ["__proto__"]: STRING, constructor: INT, toString: INT }, "__proto__", "constructor"),
    Order: object({ item: { ...STRING, default: "tea" }, extra: { type: "boolean", default: false } }, "item"),
    Serial: { ...INT, readOnly: true },
    Member: object({ id: ref("Serial"), name: STRING, pin: { ...STRING, writeOnly: true } }, "id", "name", "pin"),
    Team: object({ lead: ref("Member"), others: list(ref("Member")) }, "lead"),
    Pet: {
      oneOf: [ref("Cat"), ref("Dog")],
      discriminator: {
        propertyName: "is",
        mapping: { "cat.wild": ref("Cat").$ref, class: ref("Cat").$ref, dog: ref("Dog").$ref },
      },
    },
    Cat: object({ is: STRING, lives: INT }, "is", "lives"),
    Dog: object({ is: STRING, tricks: INT }, "is"),
    Alarm: { oneOf: [ref("Beep"), ref("Buzz")], discriminator: { propertyName: "how" } },
    Beep: object({ how: { enum: ["beep"] } }, "how"),
    Buzz: object({ how: { enum: ["buzz"] } }, "how"),
    Grid: object({
      cells: { ...list(INT), minItems: 1, maxItems: 90000 },
      row: { ...list(INT), prefixItems: [STRING], minItems: 1, maxItems: 3 },
    }),
  },
  {
    openapi: "3.0.3",
    components: {
      parameters: { Bed: createParameter("path", "bed", INT) },
      requestBodies: { Yarn: body(ref("Yarn")) },
      responses: { Yarn: content(ref("Yarn")) },
    },
  },
);

const directory = createEmptyProject(new TestDirectory());
let sdk: { createClient(options: object): { api: object } };
beforeAll(async () => {
  installLibraries(directory);
  generateSdk(directory, DOCUMENT, "--validate");
  sdk = await loadSdk(directory);
});
afterAll(() => directory.remove());

/** By default the server responds with the request's body. */
async function connect(...responses) {
  const { url, seen } = await startMockServer(
    ...(responses.length > 0 ? responses : [(response, { text }) => respondWithJson(text)(response)]),
  );
  return { api: sdk.createClient({ baseUrl: `${url}/v%201` }).api, seen };
}

test("the types are right", () => {
  expectTypes(
    directory,
    `import type * as t from "./sdk/types.js";
same<t.Cup["explicitNull" | "implicitNull"], "s" | null | undefined>();
same<t.Cup["implicitNull"], "s" | null | undefined>();
same<t.Cup["empty"], null | undefined>();
same<t.Cup["either"], "s" | "l" | null | undefined>();
same<t.Cup["fill"], number | null | undefined>();
fits<t.Draft>({});
fits<t.Claimed>({ by: "a" });
// @ts-expect-error
fits<t.Claimed>({});
// @ts-expect-error
fits<t.Signed>({ by: "a" });
// @ts-expect-error
fits<t.Tree>({ children: [{ children: [{ height: "tall" }] }] });
same<t.Counter["total"], number | bigint>();
same<t.Counter["small" | "text"], number | string | undefined>();
// @ts-expect-error
fits<t.Words>({});
same<t.Order["extra"], boolean | undefined>();
// @ts-expect-error
fits<t.Order>({});
await client.api.search();
const team = await client.api.team({ body: { lead: { name: "a", pin: "1" }, others: [{ name: "b", pin: "2" }] } });
same<typeof team.lead.id, number>();
same<keyof typeof team.lead, "id" | "name">();
// @ts-expect-error
await client.api.team({ body: { lead: { name: "a", pin: "1" }, others: [{ name: "b" }] } });
const pet = await client.api.pet({ body: { is: "class", lives: 9 } });
if (pet.is !== "dog") fits<number>(pet.lives);
same<t.Pet["is"], "cat.wild" | "class" | "dog">();
same<t.Alarm["how"], "beep" | "buzz">();
same<t.Grid["cells"], number[] | undefined>();
fits<t.Grid["row"]>(["a"], ["a", 1, 2]);
// @ts-expect-error
fits<t.Grid["row"]>([1]);
const names = await client.api.names({ body: {} });
fits<(string | undefined)[]>([${CLASHING.map((_, index) => `names.n${index}?.m${index}`)}]);
fits<Blob>(await client.api.upload({ files: [new Blob(), new Uint8Array(), "text"] }));
same<Awaited<ReturnType<typeof client.api.sync>>, t.Yarn | null>();
fits<string>((await client.api.plant({ bed: 1, body: { m1: "a" } })).m1);
// @ts-expect-error
await client.api.plant({ bed: 1 });
fits<sdk.types.Client>({ m9: "the API's own" });`,
  );
});

test("`*/` stays text", async () => {
  const { api } = await connect();
  expect(directory.read("sdk/types.ts")).toContain("*\\/ throw 1; /*");
  expect(await api.cron({ body: { when: "12/3" } })).toEqual({ when: "12/3" });
});

test("keywords are fine names", async () => {
  const { api, seen } = await connect();
  await api.delete({ class: "c", in: "i", new: "n", options: "o" });
  await api.constructor({ class: "c" });
  expect(seen.map(({ method, url }) => `${method} ${url}`)).toEqual([
    "DELETE /v%201/bins/c?in=i&new=n&options=o",
    "PUT /v%201/bins/c",
  ]);
});

test.each([
  ["cup", { explicitNull: null, implicitNull: null, empty: null, either: null, fill: null }, { either: "m" }],
  ["cup", { fill: 0 }, { fill: 1 }],
  ["signed", { by: "a", on: "b", added: 1 }, { by: "a" }],
  ["tree", { children: [{ children: [{ height: 1 }] }] }, { children: [{ children: [{ height: "1" }] }] }],
  ["words", { ["__proto__"]: "p", constructor: 1 }, {}],
  ["grid", { cells: [1], row: ["a", 1, 2] }, { row: ["a", 1, 2, 3] }],
  ["counter", { total: 12 }, { total: 1.5 }],
  [
    "counter",
    { total: 9007199254740993n, text: "9007199254740993", added: 9007199254740993n },
    { total: 1, small: 9007199254740993n },
  ],
])("%s round-trips, or is rejected", async (name, valid, invalid) => {
  const { api } = await connect();
  expect(Object.entries(await api[name]({ body: valid }))).toEqual(Object.entries(valid));
  expect((await getRejection(api[name]({ body: invalid }))).code).toBe("invalid-output");
});

test("no default is filled in, in either direction", async () => {
  const { api, seen } = await connect();
  expect(await api.order({ body: { item: "" } })).toEqual({ item: "" });
  await api.search();
  expect([seen[0].text, seen[1].url]).toEqual(['{"item":""}', "/v%201/search"]);
});

test("read-only properties are not sent, and write-only ones not returned", async () => {
  const property = { id: 1, name: "a", pin: "2" };
  const { api, seen } = await connect(respondWithJson({ lead: property, others: [property] }));
  const result = await api.team({ body: { lead: Object.freeze(property), others: [property] } });
  expect(JSON.parse(seen[0].text)).toEqual({ lead: { name: "a", pin: "2" }, others: [{ name: "a", pin: "2" }] });
  expect(result).toEqual({ lead: { id: 1, name: "a" }, others: [{ id: 1, name: "a" }] });
});

test("path values are encoded once, and the base URL not at all", async () => {
  const { api, seen } = await connect();
  await api.rack({ "rack-name": "x/y?z#w %41", ext: "csv" });
  expect(seen[0].url).toBe("/v%201/racks/x%2Fy%3Fz%23w%20%2541/list.csv");
});

test("query styles are followed", async () => {
  const { api, seen } = await connect();
  const both = ["x", "y"];
  await api.search({ plain: both, csv: both, pipes: both, spaces: both, range: { from: 1, to: 2 } });
  expect(decodeURIComponent(seen[0].url)).toBe(
    "/v 1/search?plain=x&plain=y&csv=x,y&pipes=x|y&spaces=x y&range[from]=1&range[to]=2",
  );
});

test("values of one name reach their own locations, a read-only path value among them", async () => {
  const { api, seen } = await connect();
  await api.rekey({ key: 1, keyQuery: "q", keyHeader: "h", body: "b", requestBody: [7] });
  expect(seen[0]).toMatchObject({ url: "/v%201/keys/1?key=q&body=b", headers: { key: "h" }, text: "[7]" });
});

test("each file is a part, each object is JSON, and a download is a Blob", async () => {
  const { api, seen } = await connect((response) => response.end(Buffer.of(255, 0)));
  const zip = await api.upload({
    files: [new File(["1"], "one.txt"), Buffer.from("2"), "3"],
    labels: [{ m1: "a" }, { m1: "b" }],
  });
  const form = await parseFormData(seen[0]);
  expect(await Promise.all(form.getAll("files").map((file) => file.text()))).toEqual(["1", "2", "3"]);
  expect([form.getAll("labels"), form.has("memo")]).toEqual([['{"m1":"a"}', '{"m1":"b"}'], false]);
  expect(Buffer.from(await zip.arrayBuffer())).toEqual(Buffer.of(255, 0));
});

test("an empty success is no error", async () => {
  const { api } = await connect(respondWithJson("", 202), respondWithJson("", 204), respondWithJson({ m1: "a" }));
  expect([await api.sync(), await api.sync(), await api.sync()]).toEqual([null, null, { m1: "a" }]);
});

test("parameters, bodies and responses may be references", async () => {
  const { api, seen } = await connect();
  expect([await api.plant({ bed: 3, body: { m1: "a" } }), seen[0].url]).toEqual([{ m1: "a" }, "/v%201/beds/3"]);
});

test("long and missing ids give operations of their own", async () => {
  const { api, seen } = await connect();
  for (const name of Object.keys(api).slice(-3)) await api[name]();
  expect(seen.map(({ url }) => url)).toEqual(["/v%201/a", "/v%201/b", "/v%201/no/id"]);
});
