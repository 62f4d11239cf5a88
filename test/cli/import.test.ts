import { rmSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { compile, importDocument } from "../../entries/compiler.js";
import { createTestDirectory } from "../support/cli.js";

function createDocument(change = () => {}) {
  const createResponses = (name) => ({
    200: { description: "OK", content: { "application/json": { schema: { $ref: `#/components/schemas/${name}` } } } },
  });
  const createOperation = (tag, operationId, name) => ({
    tags: [tag],
    operationId,
    summary: `Do ${operationId}`,
    responses: createResponses(name),
  });
  const document = {
    openapi: "3.1.0",
    info: { title: "Shop", version: "1.0.0" },
    paths: {
      "/invoices": {
        get: createOperation("invoices", "list", "Invoice"),
        post: createOperation("invoices", "send", "Note"),
      },
      "/pets": { post: createOperation("pets", "feed", "Note") },
    },
    components: {
      schemas: {
        Invoice: { type: "object", properties: { total: { $ref: "#/components/schemas/Money" } } },
        Money: {
          type: "object",
          properties: { amount: { type: "integer" }, of: { $ref: "#/components/schemas/Invoice" } },
        },
        Note: { type: "string" },
      },
    },
  };
  change(document);
  return JSON.stringify(document);
}

const changeMoney = ({ components }) => Object.assign(components.schemas.Money.properties.amount, { type: "number" });
const changeFeed = ({ paths }) => Object.assign(paths["/pets"].post, { summary: "Sell the pets" });
const removePets = ({ paths }) => delete paths["/pets"];

/** Creates a directory in which the API is imported into `api` and fully reviewed. */
function createReviewedImport() {
  const directory = createTestDirectory();
  const reimport = (change, ...flags) => {
    directory.write({ "api.json": createDocument(change) });
    return directory.bsig("import", "api.json", "-o", "api", ...flags);
  };
  const edit = (name, from, to) =>
    directory.write({ [`api/${name}`]: directory.read(`api/${name}`).replace(from, to) });
  const getStates = () => {
    const files = Object.entries(directory.snapshot("api")).filter(([path]) => path.endsWith(".bsig"));
    const { groups } = compile(files.map(([path, text]) => ({ path, text }))).model;
    return groups.flatMap(({ capabilities }) =>
      capabilities.map(({ id, effect, reviewed }) => `${id} ${effect}${reviewed ? "" : "?"}`),
    );
  };
  reimport();
  directory.bsig("review", "api", "--accept", "*", "--set", "invoices.send=external", "--set", "pets.feed=destructive");
  return { directory, reimport, edit, getStates };
}

const REVIEWED = ["invoices.list read", "invoices.send external", "pets.feed destructive"];

test("an import is formatted, builds, and says what is left to do", () => {
  const directory = createTestDirectory({ "api.json": createDocument() });
  expect(directory.bsig("import", "api.json", "-o", "my api")).toEqual({
    status: 0,
    stderr: "",
    stdout:
      'Imported 3 capabilities, 3 types into my api: 4 files written\nRun `bsig review "my api"` to confirm 3 effects.\n',
  });
  expect(directory.bsig("fmt", "my api", "--check").status).toBe(0);
  expect(directory.bsig("build", "my api", "-o", "out").status).toBe(0);
});

test("an invalid document is reported with its location, and nothing is written", () => {
  const directory = createTestDirectory({
    "api.yaml": "openapi: 3.1.0\npaths:\n  /a: { $ref: parts/a.yaml }",
    "parts/a.yaml": "get: 1\nget: 2",
  });
  const before = directory.snapshot();
  const { status, stderr } = directory.bsig("import", "api.yaml", "-o", "api");
  expect([status, stderr.replace("\\", "/")]).toEqual([
    1,
    "error: parts/a.yaml:2:1: Invalid YAML: duplicated mapping key.\n",
  ]);
  expect(directory.snapshot()).toEqual(before);
});

test("an import starts with its groups and types, and ends with the server", async () => {
  const { files } = await importDocument(createDocument());
  expect(files.map(({ path }) => path)).toEqual(["invoices.bsig", "pets.bsig", "types.bsig", "server.bsig"]);
});

test("an MCP import explains its effects until they are reviewed", () => {
  const tools = [{ name: "ping", inputSchema: { type: "object" }, annotations: { readOnlyHint: true } }];
  const directory = createTestDirectory({ "tools.json": JSON.stringify({ tools }) });
  const importTools = () => directory.bsig("import", "tools.json", "-o", "api").stdout;
  expect(importTools()).toMatch(/Every tool starts as `external`.*`readOnlyHint`.*\nRun `bsig review api`/);
  directory.bsig("review", "api", "--set", "*=read");
  expect(importTools()).not.toContain("external");
});

test("a group that is continued in another file, with an import, is reviewed and imported again", () => {
  const directory = createTestDirectory({ "lib.bsig": "type Sku = string\n" });
  const reimport = (change = (_document) => {}) => {
    directory.write({ "api.json": createDocument(change) });
    return directory.bsig("import", "api.json", "-o", "api");
  };
  reimport();
  const [movedCapability] = /^ {2}\/\/\/ Do list.*?^ {2}\}\n/ms.exec(directory.read("api/invoices.bsig"));
  const ownCapability = "  /// Find by SKU\n  write find(sku: Sku): Note { reviewed: false }\n";
  directory.write({
    "api/invoices.bsig": `import { Sku } from "../lib.bsig"\n\n${directory.read("api/invoices.bsig").replace(movedCapability, ownCapability)}`,
    "api/more/invoices.bsig": `group invoices {\n${movedCapability}}\n`,
  });
  expect(directory.bsig("review", "api", "--accept", "*", "--set", "invoices.find=read").status).toBe(0);
  const reviewed = directory.snapshot("api");
  expect(Object.values(reviewed).join()).not.toContain("reviewed: false");
  expect(reviewed["invoices.bsig"]).toMatch(/^import .*read find/s);

  expect(reimport()).toMatchObject({ status: 0, stderr: "", stdout: expect.stringContaining("3 reviews kept") });
  expect(directory.snapshot("api")).toEqual(reviewed);

  expect(reimport(changeMoney).stderr).toMatch(/1 review lapsed.*invoices.list/s);
  expect(directory.read("api/more/invoices.bsig")).toContain("reviewed: false");
  expect(directory.read("api/invoices.bsig")).toBe(reviewed["invoices.bsig"]);
});

test("an import in a subdirectory shares no reviews with its parent", () => {
  const directory = createTestDirectory({ "api.json": createDocument() });
  const importInto = (output) => directory.bsig("import", "api.json", "-o", output).stdout;
  importInto("api/v2");
  directory.bsig("review", "api/v2", "--accept", "*");
  importInto("api");
  expect(importInto("api")).toMatch(/4 unchanged\n.*confirm 3 effects/);
});

describe("reviews", () => {
  test("are preserved while only other things change", () => {
    const { directory, reimport, getStates } = createReviewedImport();
    const before = directory.snapshot("api");
    expect(reimport().stdout).toContain("0 files written, 4 unchanged, 3 reviews kept");
    expect(directory.snapshot("api")).toEqual(before);

    const grown = reimport(({ info, paths }) => {
      info.version = "2.0.0";
      paths["/pets"].delete = { tags: ["pets"], operationId: "free", summary: "Free", responses: {} };
    });
    expect(grown).toMatchObject({ status: 0, stderr: "" });
    expect(getStates()).toEqual([...REVIEWED, "pets.free destructive?"]);
    expect(directory.bsig("fmt", "api", "--check").status).toBe(0);
  });

  test("are preserved when other operations change what a group shares", () => {
    const directory = createTestDirectory();
    const importWith = (paths) => {
      const createResponses = (...statuses) =>
        Object.fromEntries(statuses.map((status) => [status, { description: "No" }]));
      const items = paths.map((path) => [
        path,
        { get: { responses: createResponses(...(path === "/a/0" ? ["4XX"] : []), "5XX") } },
      ]);
      directory.write({ "api.json": JSON.stringify({ openapi: "3.1.0", paths: Object.fromEntries(items) }) });
      return directory.bsig("import", "api.json", "-o", "api").stdout;
    };
    importWith(["/a/0"]);
    directory.bsig("review", "api", "--accept", "*");
    expect(importWith(["/a/0", "/a/1", "/a/2", "/a/3"])).toContain("1 review kept");
  });

  test("lapse when the operation changes, or a type that it reaches", () => {
    const { reimport, getStates } = createReviewedImport();
    expect(reimport(changeFeed).stderr).toMatch(/1 review lapsed.*\n {2}pets\.feed\n$/);
    expect(reimport((document) => [changeFeed(document), changeMoney(document)]).stderr).toMatch(
      /1 review lapsed.*\n {2}invoices\.list\n$/,
    );
    expect(getStates()).toEqual(["invoices.list read?", "invoices.send external", "pets.feed write?"]);
  });

  test("follow a tool to another group, and lapse with its hints", () => {
    const createTool = (name, readOnlyHint = false) => ({ name, inputSchema: {}, annotations: { readOnlyHint } });
    const directory = createTestDirectory({
      "a.json": JSON.stringify([createTool("pet_get"), createTool("pet_feed")]),
      "b.json": JSON.stringify([createTool("pet_get"), createTool("pet_feed", true), createTool("ping")]),
    });
    directory.bsig("import", "a.json", "-o", "api");
    directory.bsig("review", "api", "--set", "pet=read");
    expect(directory.bsig("import", "b.json", "-o", "api").stderr).toContain("pet.pet_feed");
    expect(directory.read("api/tools.bsig").match(/\w+ p\w+\(/g)).toEqual([
      "read pet_get(",
      "external pet_feed(",
      "external ping(",
    ]);
  });

  test("are not thrown away by importing another API", () => {
    const { directory, getStates } = createReviewedImport();
    directory.write({ "other.json": '[{"name": "a", "inputSchema": {}}]' });
    expect(directory.bsig("import", "other.json", "-o", "api").stderr).toContain("reviews of another API");
    expect(getStates()).toEqual(REVIEWED);
  });
});

describe("edits", () => {
  test("stay where the source did not change, though a review in the file may lapse", () => {
    const { directory, reimport, edit, getStates } = createReviewedImport();
    edit("invoices.bsig", "group", "// Mine\ngroup");
    directory.write({ "api/mine.bsig": "type Mine = Money\n" });
    expect(reimport(changeMoney).status).toBe(0);
    expect(directory.read("api/invoices.bsig")).toContain("// Mine\n");
    expect(directory.read("api/mine.bsig")).toBe("type Mine = Money\n");
    expect(getStates()).toEqual(["invoices.list read?", ...REVIEWED.slice(1)]);
  });

  test.each([
    ["a comment", /$/, "// Mine\n", changeFeed],
    ["a modifier", "destructive", "idempotent destructive", changeFeed],
    ["an effect that is not reviewed", "rest:", "reviewed: false\nrest:", changeFeed],
    [
      "a syntax error",
      "rest:",
      "rest",
      (document) => Object.assign(document.components.schemas.Note, { maxLength: 1 }),
    ],
    ["a file that would be removed", "Do feed", "Feed", removePets],
  ])("%s stops an import that would lose it, until --force", (_, from, to, change) => {
    const { directory, reimport, edit, getStates } = createReviewedImport();
    edit("pets.bsig", from, to);
    const before = directory.snapshot("api");
    const both = (document) => [change(document), changeMoney(document)];
    expect(reimport(both)).toMatchObject({ status: 1, stderr: expect.stringContaining("pets.bsig has been edited") });
    expect(directory.snapshot("api")).toEqual(before);
    expect(reimport(both, "--force").status).toBe(0);
    expect(getStates().slice(2)).toEqual(change === removePets ? [] : ["pets.feed write?"]);
  });

  test("layout and line ends are no edit, and stale files are removed", () => {
    const { directory, reimport, edit } = createReviewedImport();
    edit("types.bsig", "{ amount", "{\namount");
    for (const name of Object.keys(directory.snapshot("api"))) edit(name, /\n/g, "\r\n");
    expect(reimport((document) => [changeMoney(document), removePets(document)]).status).toBe(0);
    expect(Object.keys(directory.snapshot("api"))).toEqual([
      ".bsig-import.json",
      "invoices.bsig",
      "server.bsig",
      "types.bsig",
    ]);
    expect(Object.values(directory.snapshot("api")).slice(1).join("")).not.toMatch(/[^\r]\n/);
  });

  test("a file that no import wrote is not replaced", () => {
    const directory = createTestDirectory({ "api.json": createDocument(), "api/types.bsig": "type Mine = int\n" });
    expect(directory.bsig("import", "api.json", "-o", "api").stderr).toContain(
      "types.bsig was not written by bsig import",
    );
    expect(directory.snapshot("api")).toEqual({ "types.bsig": "type Mine = int\n" });
  });

  test("without a usable record, reviews are neither trusted nor dropped unasked", () => {
    const { directory, reimport, getStates } = createReviewedImport();
    for (const [text, message] of [
      ["<<<<<<<", "is damaged"],
      ['{"version": 2}', "newer bsig"],
    ]) {
      directory.write({ "api/.bsig-import.json": text });
      expect(reimport().stderr).toContain(message);
    }
    rmSync(directory.path("api/.bsig-import.json"));
    expect(reimport().status).toBe(1);
    expect(getStates()).toEqual(REVIEWED);
  });
});
