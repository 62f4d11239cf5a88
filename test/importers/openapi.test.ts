import { readdirSync, readFileSync } from "node:fs";
import { Validator } from "@seriousme/openapi-schema-validator";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { emitOpenApi } from "../../compiler/emit/index.js";
import { format, printImported } from "../../entries/compiler.js";
import { printTree } from "../../grammar/print/index.js";
import { DocumentError } from "../../importers/imported.js";
import { readApi } from "../../importers/openapi/read-api.js";
import { toModel } from "../../importers/openapi/to-model.js";
import { toSyntax } from "../../importers/openapi/to-syntax.js";
import { compileModel } from "../support/model.js";
import { createHarbourDocument } from "./openapi-sample.js";

const importOpenApi = (document) => toSyntax(readApi(document, true));
const importAndPrint = (document) =>
  importOpenApi(document).files.map(({ path, tree }) => ({ path, text: printTree(tree) }));
const exportOpenApi = (model) => JSON.parse(emitOpenApi(model)[0].text);

describe("a document", () => {
  const files = importAndPrint(createHarbourDocument());
  const model = compileModel(files);
  const exportedDocument = exportOpenApi(model);

  it("becomes formatted files, with shared options declared once", () => {
    expect(files.map(({ path }) => path)).toEqual(["boats.bsig", "tides.bsig", "types.bsig", "server.bsig"]);
    for (const { text } of files) expect(format(text)).toBe(text);
    expect(
      files
        .map(({ text }) => text)
        .join("")
        .match(/404: MissingResponse/g),
    ).toHaveLength(1);
    expect(files[0].text).toContain("write addBoat(name: string): Boat | null {");
  });

  it("gets names, summaries and unreviewed effects", () => {
    const rows = model.groups.flatMap(({ capabilities }) =>
      capabilities.map((c) => [c.id, c.summary, c.effect, c.idempotent, c.reviewed, c.stepUp]),
    );
    expect(rows).toEqual([
      ["boats.list", "List boats", "read", true, false, false],
      ["boats.addBoat", "Adds a boat.", "write", false, false, true],
      ["boats.putByName", "Put boats by name", "write", true, false, true],
      ["tides.get", "Get tides", "read", true, false, false],
    ]);
    expect(importOpenApi(createHarbourDocument()).notes).toEqual([
      expect.stringContaining("boats.addBoat, boats.putByName, tides.get"),
    ]);
  });

  it("round-trips its parameters", () => {
    expect(exportedDocument.paths["/boats"].get.parameters).toEqual(
      createHarbourDocument().paths["/boats"].get.parameters,
    );
    expect(exportedDocument.paths["/boats/{name}"].put.parameters.map((p) => `${p.in} ${p.name}`)).toEqual([
      "path name",
      "query name",
    ]);
  });

  it("round-trips its bodies and responses", () => {
    const [input, { paths }] = [createHarbourDocument().paths, exportedDocument];
    expect(paths["/boats"].post.requestBody).toEqual(input["/boats"].post.requestBody);
    expect(paths["/boats/{name}"].put.requestBody).toEqual(input["/boats/{name}"].put.requestBody);
    expect(paths["/boats"].get.responses[200]).toEqual(input["/boats"].get.responses[200]);
    expect(paths["/boats"].post.responses).toMatchObject({
      201: input["/boats"].post.responses[201],
      404: { description: "No such boat" },
    });
    expect(paths["/boats"].post.responses[202]).toEqual({ description: "Queued" });
    expect(paths["/v1/tides"].get.responses).toEqual(input["/v1/tides"].get.responses);
  });

  it("round-trips the fields that have no BSig equivalent", () => {
    const { info, servers, security, components } = createHarbourDocument();
    expect(exportedDocument).toMatchObject({ info, servers, security, paths: { "/boats": { summary: "All boats" } } });
    expect(exportedDocument.tags[0]).toEqual(createHarbourDocument().tags[0]);
    expect(exportedDocument.components).toMatchObject({
      headers: components.headers,
      securitySchemes: components.securitySchemes,
    });
    expect(exportedDocument.components.responses).toEqual({ Unused: { description: "Kept" } });
    expect(exportedDocument.components.schemas["Page«Boat»"]).toEqual({ type: ["number", "null"] });
    expect(exportedDocument.paths["/boats/{name}"].put).toMatchObject({ deprecated: true, security: [] });
    expect(exportedDocument.paths["/boats"].post.description).toBe("<p>Adds a boat. It gets a berth later.</p>");
    const { content } = exportedDocument.paths["/boats"].post.callbacks.moored["{$request.body#/url}"].post.requestBody;
    expect(content["application/json"].schema).toEqual({ type: ["string", "null"] });
  });

  it("comes back valid, and the same on a second round trip", async () => {
    const document = createHarbourDocument();
    delete document.components.schemas["Page«Boat»"];
    const first = exportOpenApi(compileModel(importAndPrint(document)));
    expect(await new Validator().validate(structuredClone(first))).toEqual({ valid: true });
    expect(exportOpenApi(compileModel(importAndPrint(first)))).toEqual(first);
  });

  it("gives a client the same operations", () => {
    const getWireFormat = ({ groups }) =>
      groups.flatMap(({ capabilities }) =>
        capabilities.map(({ id, input, rest }) => [
          id,
          input.required,
          rest.parameters,
          rest.body,
          rest.security,
          rest.responses.map((r) => [r.status, r.mediaTypes]),
        ]),
      );
    const client = toModel(readApi(createHarbourDocument(), false));
    expect(getWireFormat(client)).toEqual(getWireFormat(model));
    expect(client.groups[0].capabilities[0].output).toEqual(model.groups[0].capabilities[0].output);
    expect(client.types.get("Page«Boat»").schema).toEqual({ type: ["number", "null"] });
  });
});

it("builds the same capabilities directly as the checker does from syntax", () => {
  const document = createHarbourDocument();
  document.paths["/v1/tides"].get["x-bowline"] = {
    effect: "external",
    async: "may",
    version: "2.0.0",
    dryRun: true,
    sunset: "2030-01-01",
  };
  document.webhooks = {
    moored: { post: { deprecated: true, requestBody: document.paths["/boats/{name}"].put.requestBody } },
  };
  // Syntax normalizes schemas, so only the fields around them are comparable.
  const skippedKeys = new Set(["syntax", "location", "properties", "output", "schema"]);
  const serialize = ({ server, groups, webhooks }) =>
    JSON.parse(
      JSON.stringify({ server, groups, webhooks }, (key, value) =>
        skippedKeys.has(key) && typeof value !== "string" ? undefined : value instanceof Map ? [...value] : value,
      ),
    );
  const checked = compileModel(printImported(toSyntax(readApi(document, false))));
  expect(serialize(toModel(readApi(document, false)))).toEqual(serialize(checked));
});

it("imports our own OpenAPI to the same capabilities", () => {
  const directory = new URL("../../examples/billing/", import.meta.url);
  const billing = readdirSync(directory)
    .filter((name) => name.endsWith(".bsig"))
    .map((path) => ({ path, text: readFileSync(new URL(path, directory), "utf8") }));
  const extra = `type Größe = int
    group \`a.b\` {
      /// Wipes
      async? destructive \`c.d\`(size: Größe, ...): void { stepUp: false, scopes: ["x"], dryRun: void, errors: { 409: void } }
      /// Looks
      read look(): null { rest: { route: "GET /look" }, stepUp: true, deprecated: "2027-01-01", examples: [{ input: {} }] }
    }`;
  const model = compileModel([...billing, { path: "more.bsig", text: extra }]);
  const reimported = compileModel(importAndPrint(exportOpenApi(model)));
  const getComparableFields = ({ groups }) =>
    groups.flatMap(({ capabilities }) =>
      capabilities.map(({ syntax, location, description, input, output, dryRun, errors, rest, ...otherFields }) => ({
        ...otherFields,
        kinds: [output === undefined, dryRun && dryRun.schema === undefined, [...errors.keys()], rest?.path],
      })),
    );
  expect(getComparableFields(reimported)).toEqual(getComparableFields(model));
  expect([...reimported.types.keys()]).toEqual([...model.types.keys()]);
  expect(reimported.server).toEqual({ ...model.server, location: reimported.server.location });
  expect(exportOpenApi(reimported)).toEqual(exportOpenApi(model));
});

it("keeps a name with its group's within 64 characters, and apart from others", () => {
  const long = (last) => ({
    get: { operationId: `listEveryBoatThatHasEverBeenMooredInThisHarbourDuringTheWinterBy${last}` },
  });
  const { groups } = compileModel(
    importAndPrint({ openapi: "3.1.0", paths: { "/boats/a": long("Owner"), "/boats/b": long("Length") } }),
  );
  const ids = groups[0].capabilities.map(({ id }) => id);
  expect(ids).toEqual([
    expect.stringMatching(/^boats\.list\w{1,49}Owner$/),
    expect.stringMatching(/^boats\.list\w{1,48}Length$/),
  ]);
});

it.each([
  [
    (d) => Object.assign(d.paths["/boats"].get.parameters[0], { in: "body" }),
    "/paths/~1boats/get/parameters/0",
    /`in` must be path, query/,
  ],
  [(d) => delete d.components.responses.Missing, "/paths/~1boats/get/responses/404", /cannot be resolved/],
  [
    (d) => Object.assign(d.components.responses, { Missing: { $ref: "#/components/responses/Missing" } }),
    "/components/responses/Missing",
    /is circular/,
  ],
  [
    (d) => Object.assign(d.components.schemas.Boat.properties.tender, { $ref: "#/none" }),
    "/components/schemas/Boat/properties/tender",
    /does not resolve to a schema/,
  ],
  [(d) => Object.assign(d, { security: { key: [] } }), "/security", /Expected an array/],
])("reports the location and cause of error %#", (corrupt, pointer, message) => {
  const document = createHarbourDocument();
  corrupt(document);
  expect(() => importOpenApi(document)).toThrow(
    expect.objectContaining({ pointer, message: expect.stringMatching(message) }),
  );
});

it("either rejects a corrupted document or writes BSig that builds", () => {
  const listProperties = (value) =>
    typeof value === "object" && value !== null
      ? Object.keys(value).flatMap((key) => [[value, key], ...listProperties(value[key])])
      : [];
  const invalidValues = fc.constantFrom(
    undefined,
    null,
    true,
    false,
    0,
    "",
    "x y",
    "a/b",
    "path",
    "header",
    [],
    [null],
    ["x"],
    [{}],
    {},
    { x: 1 },
    { $ref: "#/info" },
  );
  let buildCount = 0;
  const property = fc.property(
    fc.array(
      fc.tuple(
        fc.nat(),
        invalidValues,
        fc.constantFrom(undefined, undefined, "__proto__", "", "200", "default", "get"),
      ),
      { minLength: 1, maxLength: 3 },
    ),
    (edits) => {
      const document = createHarbourDocument();
      for (const [index, value, newKey] of edits) {
        const properties = listProperties(document);
        const [owner, key] = properties[index % properties.length];
        const moved = newKey === undefined || Array.isArray(owner) ? structuredClone(value) : owner[key];
        Object.defineProperty(owner, Array.isArray(owner) ? key : (newKey ?? key), {
          value: moved,
          enumerable: true,
          writable: true,
          configurable: true,
        });
      }
      try {
        exportOpenApi(compileModel(importAndPrint(JSON.parse(JSON.stringify(document)))));
        buildCount++;
      } catch (error) {
        if (!(error instanceof DocumentError)) throw error;
      }
    },
  );
  fc.assert(property, { seed: 3, numRuns: 400 });
  expect(buildCount).toBeGreaterThan(150);
});

it("names a path once in its notes, however many variables it leaves undeclared", () => {
  const path = Array.from({ length: 2000 }, (_, index) => `/{a${index}}`).join("");
  const paths = { [path]: { get: { summary: "Get it", responses: {} } } };
  const { notes } = importOpenApi({ openapi: "3.1.0", info: { title: "A", version: "1" }, paths });
  expect(notes).toEqual([expect.stringMatching(/`a1999`, so each was made a string\.$/)]);
});
