import { Validator } from "@seriousme/openapi-schema-validator";
import { expect, it } from "vitest";
import { importDocument, printImported, toOpenApi } from "../../../entries/compiler.js";
import { createRadioDocument } from "../../importers/openapi-32-sample.js";
import { createTestDirectory } from "../../support/cli.js";
import { compileModel } from "../../support/model.js";

const validator = new Validator();
const importModel = async (document) => compileModel(printImported(await importDocument(JSON.stringify(document))));

const SOURCE = `
type Point = { x: number @exclusiveMinimum(0), label: string | null, pair: [int, string], next?: Point | null }

/// Maps
group maps {
  /// Watch the points
  read watch(): Stream<Point> { rest: { route: "GET /points" } }
  /// Export the points
  read export(): Stream<Point> { rest: { route: "GET /export", produces: "application/jsonl" } }
  /// Add a point
  write add(point: Point): Point
}

/// A point moved
webhook moved(body: Point): void
`;

it.each(["3.0", "3.1", "3.2"])("emits documents that the official schema of %s accepts", async (version) => {
  const models = [compileModel(SOURCE), await importModel(createRadioDocument())];
  for (const model of models) {
    expect(await validator.validate(toOpenApi(model, { version }).document)).toEqual({ valid: true });
    expect(validator.version).toBe(version);
  }
});

it.each([
  ["string | null", { type: "string", nullable: true }],
  ['"a" | "b" | null', { type: "string", enum: ["a", "b", null], nullable: true }],
  ["null", { type: "object", nullable: true, enum: [null] }],
  ["int | string | null", { anyOf: [{ type: "integer", nullable: true }, { type: "string" }] }],
  ["int[] | null", { type: "array", items: { type: "integer" }, nullable: true }],
  ["B | null", { anyOf: [{ $ref: "#/components/schemas/B" }, { type: "object", nullable: true, enum: [null] }] }],
  ["B @deprecated", { allOf: [{ $ref: "#/components/schemas/B" }], deprecated: true }],
  ["42", { type: "integer", enum: [42] }],
  ["int @exclusiveMaximum(5) @example(1)", { type: "integer", maximum: 5, exclusiveMaximum: true, example: 1 }],
  ["bytes", { type: "string", format: "byte" }],
  ["array", { type: "array", items: {} }],
  ["never", { not: {} }],
  ['unknown @$ref("#/$defs/B/properties/b")', { $ref: "#/components/schemas/B.properties.b" }],
])("converts %s to 3.0 without loss", (type, expected) => {
  const { document, notes } = toOpenApi(compileModel(`type B = { b: int }\ntype A = ${type}`), { version: "3.0" });
  expect([document.components.schemas.A, notes]).toEqual([expected, []]);
});

it("notes each feature that a version cannot express", async () => {
  const model = await importModel(createRadioDocument());
  const features = toOpenApi(model, { version: "3.1" }).notes.map((note) => /express (.*), so/.exec(note)[1]);
  const fields = `$self name summary parent kind mediaTypes description serializedValue itemSchema prefixEncoding
    itemEncoding deprecated oauth2MetadataUrl deviceAuthorization defaultMapping nodeType`.split(/\s+/);
  expect(features.toSorted()).toEqual(
    [
      ...[...fields, "in: querystring", "style: cookie"].map((field) => `\`${field}\``),
      ...["QUERY", "COPY", "PURGE"].map((method) => `the method ${method}`),
      "a `querystring` parameter that is not a form",
    ].toSorted(),
  );
});

it("declares a Stream<T> with itemSchema in 3.2, and imports it again", async () => {
  const { document } = toOpenApi(compileModel(SOURCE), { version: "3.2" });
  const point = { $ref: "#/components/schemas/Point" };
  expect(document.paths["/export"].get.responses[200].content).toEqual({ "application/jsonl": { itemSchema: point } });
  const { itemSchema } = document.paths["/points"].get.responses[200].content["text/event-stream"];
  expect(itemSchema.properties.data.contentSchema).toEqual(point);
  const files = printImported(await importDocument(JSON.stringify(document)));
  expect(
    files
      .map(({ text }) => text)
      .join("")
      .match(/\(\): Stream<Point>/g),
  ).toHaveLength(2);
  expect(toOpenApi(compileModel(files)).document.paths).toEqual(document.paths);
});

it("bsig build --openapi-version writes that version, and prints the notes", () => {
  const directory = createTestDirectory();
  directory.write({ "api.bsig": SOURCE });
  const { status, stderr } = directory.bsig("build", "api.bsig", "-o", "out", "--rest", "--openapi-version", "3.0");
  expect(status, stderr).toBe(0);
  expect(stderr).toContain("OpenAPI 3.0 cannot express `webhooks`, so it became `x-webhooks` (#).");
  expect(stderr).toContain("cannot express `prefixItems`, so each item may have any of the tuple's types");
  for (const path of ["out/openapi.json", "out/rest/openapi.json"])
    expect(JSON.parse(directory.read(path)).openapi).toBe("3.0.4");
});

it("rejects an unknown version", () => {
  expect(() => toOpenApi(compileModel(SOURCE), { version: "2.0" })).toThrow('`version` must be "3.0", "3.1" or "3.2"');
});
