import { describe, expect, test } from "vitest";
import { emitOpenApi } from "../../../compiler/emit/index.js";
import { applyEdits, compile, importDocument, printImported } from "../../../entries/compiler.js";
import { describeDiff } from "../../diff/support.js";
import { compileModel } from "../../support/model.js";

const exportOpenApi = (source) => JSON.parse(emitOpenApi(compileModel(source))[0].text);
const importAndExport = async (document) =>
  exportOpenApi(printImported(await importDocument(JSON.stringify(document))));
const createDocument = (fields) => ({ openapi: "3.1.0", info: { title: "A", version: "1" }, paths: {}, ...fields });
const createGroup = (group, name, rest = `route: "GET /${group}"`) =>
  `group ${group} {\n/// Do it\nread ${name}(id: id): int { rest: { ${rest} } }\n}\n`;
const responses = { 204: { description: "Done" } };

describe("operationId", () => {
  test("does not change when another group gains the same name", () => {
    const before = createGroup("tickets", "update");
    for (const source of [before, createGroup("users", "update") + before])
      expect(exportOpenApi(source).paths["/tickets"].get.operationId).toBe("tickets.update");
  });

  test("is compared by diff", () => {
    const before = createGroup("tickets", "listAll");
    expect(describeDiff(before, before + createGroup("users", "listAll"))).toContain(
      'tickets.listAll: operationId changed from "listAll" to "tickets.listAll"',
    );
  });

  test("of one word survives an import", async () => {
    const paths = { "/a": { get: { operationId: "update", responses } } };
    expect((await importAndExport(createDocument({ paths }))).paths["/a"].get.operationId).toBe("update");
  });
});

describe("a colon in a route", () => {
  test("is an error before a parameter's name, and the fix writes braces", () => {
    const source = createGroup("tickets", "get", 'route: "GET /tickets/:id/:other"');
    const [{ message, fixes }] = compile(source).diagnostics;
    expect(message).toContain("`{id}`, not `:id`");
    expect(Object.keys(exportOpenApi(applyEdits(source, fixes[0].edits)).paths)).toEqual(["/tickets/{id}/:other"]);
  });

  const schema = { type: "object", properties: { id: {} }, additionalProperties: false };
  test.each([
    ["/a/{id}", "get", { parameters: [{ name: "id", in: "path", required: true, schema: {} }] }],
    ["/a/:id", "get", { parameters: [{ name: "id", in: "query", schema: {} }] }],
    ["/a/:id", "post", { requestBody: { content: { "application/json": { schema } } } }],
  ])("imports as %s for %s %j", async (expected, method, fields) => {
    const { paths } = await importAndExport(
      createDocument({ paths: { "/a/:id": { [method]: { ...fields, responses } } } }),
    );
    expect(paths).toMatchObject({ [expected]: { [method]: fields } });
  });
});

describe("a discriminator", () => {
  const createSource = (argument) => `type Created = { type: "created" }
type Closed = { type: "closed" | "merged" }
type Event = OneOf<Created, Closed> @discriminator(${argument})`;
  const [created, closed] = ["Created", "Closed"].map((name) => `#/components/schemas/${name}`);

  test.each([
    ['{ propertyName: "type" }', { created, closed, merged: closed }],
    ['{ propertyName: "type", mapping: { created: "#/$defs/Created" } }', { created }],
  ])("%s maps its tags to components", (argument, expected) => {
    expect(exportOpenApi(createSource(argument)).components.schemas.Event.discriminator.mapping).toEqual(expected);
  });

  test("that was imported without a mapping gains none", async () => {
    const { components } = exportOpenApi(createSource('{ propertyName: "type" }'));
    delete components.schemas.Event.discriminator.mapping;
    expect((await importAndExport(createDocument({ components }))).components.schemas).toEqual(components.schemas);
  });
});
