import { Validator } from "@seriousme/openapi-schema-validator";
import { describe, expect, it } from "vitest";
import { compile, diff, importDocument, printImported, toOpenApi } from "../../entries/compiler.js";
import { compileModel } from "../support/model.js";
import { createRadioDocument } from "./openapi-32-sample.js";

const importFiles = async (document, options?) =>
  printImported(await importDocument(JSON.stringify(document), options));
const importModel = async (document, options?) => compileModel(await importFiles(document, options));
const omitExtension = (document) =>
  JSON.parse(JSON.stringify(document, (key, value) => (key === "x-bowline" ? undefined : value)));

describe("OpenAPI 3.2", () => {
  it("is emitted as it was imported, and a second import gives the same API", async () => {
    const original = createRadioDocument();
    expect(await new Validator().validate(createRadioDocument())).toEqual({ valid: true });
    const files = await importFiles(original);
    const { model, diagnostics } = compile(files);
    expect(diagnostics.map(({ message }) => message)).toEqual([]);
    const { document, notes } = toOpenApi(model);
    expect([omitExtension(document), notes]).toEqual([original, []]);
    expect(toOpenApi(await importModel(document)).document).toEqual(document);
  });

  it("has short BSig forms, and only safe methods are reads", async () => {
    const { text } = (await importFiles(createRadioDocument())).find(({ path }) => path === "tracks.bsig");
    expect(text).toMatch(/read search\w*\(body: .*\n.*route: "QUERY \/tracks"/);
    expect(text).toMatch(/write purge\w*\(\): void {\n.*route: "PURGE \/tracks", customMethod: true/);
    expect(text).toContain("querystring: [filter]");
    expect(text).toContain("read getHistory(): Track[] {");
  });

  it("inlines components.mediaTypes, and resolves references against $self without a request", async () => {
    const document = createRadioDocument();
    document.components.mediaTypes.Tracks = { itemSchema: { $ref: `${document.$self}#/components/schemas/Track` } };
    document.components.schemas.Item.discriminator.defaultMapping = "https://radio.example.com/api/other.json";
    document.paths["/history"].get.responses[200].content = {
      "application/jsonl": { $ref: "openapi.json#/components/mediaTypes/Tracks" },
    };
    const readUrls = [];
    const read = async (url) => readUrls.push(url.href) && { url, text: '{ "type": "object" }' };
    const { document: emitted } = toOpenApi(
      await importModel(document, { url: new URL("file:///a/radio.json"), read }),
    );
    expect(readUrls).toEqual(["file:///a/other.json"]);
    expect(emitted.paths["/history"].get.responses[200].content).toEqual({
      "application/jsonl": { itemSchema: { $ref: "#/components/schemas/Track" } },
    });
    expect(emitted.components.schemas.Item.discriminator.defaultMapping).toMatch(/^#\/components\/schemas\/other$/i);
  });

  it.each([
    [({ paths }) => (paths["/tracks"].additionalOperations.post = {}), /belongs in the field `post`/],
    [({ paths }) => (paths["/tracks"].additionalOperations["A B"] = {}), /Expected an HTTP method/],
    [({ paths }) => paths["/charts"].get.parameters.push({ name: "a", in: "query" }), /no other in its query/],
  ])("rejects a malformed document (%#)", async (edit, message) => {
    const document = createRadioDocument();
    edit(document);
    await expect(importFiles(document)).rejects.toThrow(message);
  });

  it.each([
    ["a removed QUERY", true, ({ paths }) => delete paths["/tracks"].query],
    ["a removed PURGE", true, ({ paths }) => delete paths["/tracks"].additionalOperations.PURGE],
    ["a cookie's style", true, ({ paths }) => delete paths["/session"].get.parameters[0].style],
    [
      "the encoding of a query string",
      true,
      ({ paths }) => delete paths["/tracks"].get.parameters[0].content["application/x-www-form-urlencoded"].encoding,
    ],
    [
      "the type of an item",
      true,
      ({ paths }) => (paths["/history"].get.responses[200].content["application/jsonl"].itemSchema = { type: "null" }),
    ],
    [
      "the type of an item beside JSON",
      true,
      ({ paths }) => (paths["/session"].get.responses[200].content["application/jsonl"].itemSchema = { type: "null" }),
    ],
    [
      "the type of an event's data",
      true,
      ({ paths }) => {
        const { data } = paths["/live"].get.responses[200].content["text/event-stream"].itemSchema.properties;
        data.contentSchema = { type: "integer" };
      },
    ],
    ["$self and the version", false, (document) => Object.assign(document, { $self: "/a", openapi: "3.2.1" })],
    ["a tag's parent", false, ({ tags }) => delete tags[0].parent],
    ["a server's name", false, ({ servers }) => delete servers[0].name],
  ])("diff: %s (breaking: %s)", async (_, isBreaking, edit) => {
    const edited = createRadioDocument();
    edit(edited);
    const changes = diff(await importModel(createRadioDocument()), await importModel(edited));
    expect(changes.some(({ breaking }) => breaking)).toBe(isBreaking);
  });
});
