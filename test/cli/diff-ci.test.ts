import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { checkImportedFiles } from "../../cli/input/load-api.js";
import { diff, evaluateChanges, formatChangelog } from "../../entries/compiler.js";
import { importDocument } from "../../importers/import-document.js";
import { createTestDirectory } from "../support/cli.js";
import { compileModel } from "../support/model.js";

const json = (schema, mediaType = "application/json") => ({ content: { [mediaType]: { schema } } });
const ref = (name) => ({ $ref: `#/components/schemas/${name}` });
const object = (properties) => ({ type: "object", properties });
const returning = (schema, mediaType?) => ({ responses: { 200: { description: "OK", ...json(schema, mediaType) } } });
const createDocument = (paths, schemas = {}, rest = {}) =>
  JSON.stringify({
    openapi: "3.1.0",
    info: { title: "Shop", version: "1.0.0" },
    paths,
    components: { schemas },
    ...rest,
  });
const createOrderApi = (fields, schemas = {}, path = "/orders") =>
  createDocument(
    {
      [path]: {
        post: { operationId: "place", summary: "Place", tags: ["orders"], ...returning({ type: "string" }), ...fields },
      },
    },
    schemas,
  );

async function loadModel(text) {
  const { files } = await importDocument(text, {});
  return checkImportedFiles(files.map((file) => ({ ...file, text: "", errors: [], aborted: false })));
}

/** Returns each change other than an annotation as `severity: sentence`, with what allows it. */
async function describeChanges(before, after, options = {}) {
  const changes = diff(await loadModel(before), await loadModel(after), { typeNames: true });
  return evaluateChanges(changes, options)
    .filter(({ kind }) => kind !== "annotation-changed")
    .map(({ severity, sentence, allowedBy }) => `${severity}: ${sentence}${allowedBy ? ` (${allowedBy})` : ""}`);
}

describe("a change that is not sent breaks only SDK code", () => {
  const pathParameter = (name, schema = { type: "string" }) => ({ name, in: "path", required: true, schema });

  test("a renamed tag", async () => {
    expect(await describeChanges(createOrderApi({}), createOrderApi({ tags: ["sales"] }))).toEqual([
      'warning: orders.place: id changed from "orders.place" to "sales.place"',
    ]);
  });

  test("a renamed path variable, whose type is still compared", async () => {
    const create = (name, schema?) =>
      createOrderApi({ parameters: [pathParameter(name, schema)] }, {}, `/shops/{${name}}`);
    expect(await describeChanges(create("id"), create("shopId", { type: "string", maxLength: 3 }))).toEqual([
      'warning: orders.place: input: parameter name changed from "id" to "shopId"',
      expect.stringMatching(/^error: orders.place: input shopId: .*3/),
    ]);
  });

  test("but not two swapped path variables, or a renamed query parameter", async () => {
    const parameters = [pathParameter("a"), pathParameter("b")];
    expect(
      await describeChanges(
        createOrderApi({ parameters }, {}, "/{a}/{b}"),
        createOrderApi({ parameters }, {}, "/{b}/{a}"),
      ),
    ).toEqual(["error: orders.place: route changed from POST /{a}/{b} to POST /{b}/{a}"]);
    const create = (name) => createOrderApi({ parameters: [{ name, in: "query", schema: { type: "string" } }] });
    expect(await describeChanges(create("q"), create("query"))).toContain(
      "error: orders.place: input q: member removed",
    );
  });

  test("a body that moves behind a reference", async () => {
    const body = { ...object({ sku: { type: "string" } }), required: ["sku"], additionalProperties: false };
    const create = (schema, schemas?) => createOrderApi({ requestBody: { required: true, ...json(schema) } }, schemas);
    expect(await describeChanges(create(body), create(ref("Order"), { Order: body }))).toEqual([
      expect.stringMatching(/^warning: orders.place: input: in the signature, the body changed/),
    ]);
  });

  test("a renamed type", async () => {
    const create = (name) => createOrderApi(returning(object({ line: ref(name) })), { [name]: object({ sku: {} }) });
    expect(await describeChanges(create("Line"), create("Item"))).toEqual([
      'warning: type Line: name changed from "Line" to "Item"',
    ]);
  });

  test("but in BSig, Bowline and MCP callers send the names", () => {
    const create = (group) =>
      compileModel(`group ${group} {\n/// Lists\nread list(): int { rest: { route: "GET /a", operationId: "a" } }\n}`);
    expect(
      diff(create("users"), create("people"))
        .filter(({ breaking }) => breaking)
        .map(({ kind }) => kind),
    ).toEqual(["renamed", "scopes-changed"]);
  });
});

test.each([
  ["application/json", "application/JSON; charset=utf-8", []],
  ["text/plain", 'text/plain;charset="UTF-8"', []],
  ["text/plain", "text/plain; charset=utf-16", ["error"]],
  ["application/json; version=1", "application/json; version=2", ["error"]],
])("the media type %s becomes %s", async (from, to, expected) => {
  const create = (mediaType) => createOrderApi(returning({ type: "string" }, mediaType));
  expect((await describeChanges(create(from), create(to))).map((line) => line.split(":")[0])).toEqual(expected);
});

test("a null that one use adds is not attributed to the shared type", async () => {
  const create = (billing) =>
    createOrderApi(returning(object({ billing, shipping: ref("Address"), return: ref("Address") })), {
      Address: object({ city: { type: "string" } }),
    });
  const nullable = { anyOf: [ref("Address"), { type: "null" }] };
  expect(await describeChanges(create(ref("Address")), create(nullable))).toEqual([
    "error: orders.place: output billing: may now be null",
  ]);
  expect(await describeChanges(create(nullable), create(ref("Address")))).toEqual([
    "info: orders.place: output billing: can no longer be null",
  ]);
});

test("a webhook has a payload", async () => {
  const create = (properties) =>
    createDocument(
      {},
      {},
      {
        webhooks: {
          paid: { post: { requestBody: json(object(properties)), responses: { 200: { description: "OK" } } } },
        },
      },
    );
  expect(await describeChanges(create({ total: { type: "string" } }), create({}))).toEqual([
    "error: webhook paid: payload body.total: member removed",
  ]);
});

describe("an extensible enum", () => {
  const create = (schema) => createOrderApi({ requestBody: json(object({ state: schema })), ...returning(schema) });

  test("with x-extensible-enum may gain values, but an input may not lose one", async () => {
    const createEnum = (values) => create({ type: "string", "x-extensible-enum": values });
    expect(await describeChanges(createEnum(["open", "paid"]), createEnum(["open", { value: "void" }]))).toEqual([
      'error: orders.place: input body.state: can no longer be "paid"',
      'info: orders.place: input body.state: may now be "void"',
      'info: orders.place: output: can no longer be "paid"',
      'info: orders.place: output: may now be "void"',
    ]);
  });

  test.each([
    [{ "x-extensible-enum": true }, "info"],
    [{ "x-ms-enum": { name: "State", modelAsString: true } }, "info"],
    [{ "x-ms-enum": { name: "State", modelAsString: false } }, "error"],
    [{}, "error"],
  ])("marked %j: a new result value is an %s", async (marker, severity) => {
    const createEnum = (values) => create({ type: "string", enum: values, ...marker });
    expect(await describeChanges(createEnum(["open"]), createEnum(["open", "void"]))).toContain(
      `${severity}: orders.place: output: may now be "void"`,
    );
  });
});

describe("a removal is allowed from its sunset", () => {
  const deprecation = { deprecated: true, "x-sunset": "2030-06-01" };

  test.each([
    ["an operation", createOrderApi(deprecation), createDocument({}), "removed"],
    [
      "a parameter",
      createOrderApi({ parameters: [{ name: "rush", in: "query", schema: { type: "boolean" }, ...deprecation }] }),
      createOrderApi({}),
      "input rush: member removed",
    ],
    [
      "a property",
      createOrderApi(returning(object({ fax: { type: "string", ...deprecation } }))),
      createOrderApi(returning(object({}))),
      "output fax: member removed",
    ],
  ])("of %s", async (_name, before, after, message) => {
    const expected = `error: orders.place: ${message}, with its sunset on 2030-06-01`;
    expect(await describeChanges(before, after, { date: "2030-05-31" })).toEqual([expected]);
    expect(await describeChanges(before, after, { date: "2030-06-01" })).toEqual([`${expected} (sunset)`]);
  });

  test("only if it was deprecated, and a sunset cannot be moved forward", async () => {
    const [early, late] = ["2020-01-01", "2030-01-01"].map((date) =>
      createOrderApi({ deprecated: true, "x-sunset": date }),
    );
    expect(await describeChanges(createOrderApi({ "x-sunset": "2020-01-01" }), createDocument({}))).toEqual([
      "error: orders.place: removed",
    ]);
    expect(await describeChanges(late, early)).toEqual([expect.stringMatching(/^error: orders.place: sunset changed/)]);
  });

  test("in BSig, by --date", () => {
    const kept = "/// Lists\nread list(): int";
    const directory = createTestDirectory({
      "old.bsig": `/// G\ngroup g {\n${kept}\n/// Counts\nread count(): int { deprecated: true, sunset: "2030-06-01" }\n}`,
      "new.bsig": `/// G\ngroup g {\n${kept}\n}`,
    });
    expect(directory.bsig("diff", "old.bsig", "new.bsig", "--date", "2030-05-31").status).toBe(1);
    expect(directory.bsig("diff", "old.bsig", "new.bsig", "--date", "2030-06-01")).toMatchObject({
      status: 0,
      stdout: expect.stringContaining("g.count: removed, with its sunset on 2030-06-01 [sunset passed]"),
    });
    expect(directory.bsig("diff", "old.bsig", "new.bsig", "--date", "2030-02-30").status).toBe(2);
  });
});

describe("the command", () => {
  const createStates = (...values) => createOrderApi(returning({ type: "string", enum: values }));
  const files = {
    "v1.json": createStates("open"),
    "v2.json": createStates("open", "paid"),
    "v3.json": createStates("open", "void"),
  };

  test("fails on a rename in SDKs only with --fail-on warning", () => {
    const directory = createTestDirectory({
      "v1.json": createOrderApi({}),
      "v2.json": createOrderApi({ tags: ["sales"] }),
    });
    const { status, stdout } = directory.bsig("diff", "v1.json", "v2.json");
    expect(stdout).toMatch(
      /^Compatible on the wire, but breaking for SDK users\n.*\n\nChanges: 0 breaking, 1 for SDK users/,
    );
    expect(status).toBe(0);
    expect(directory.bsig("diff", "v1.json", "v2.json", "--fail-on", "warning").status).toBe(1);
  });

  test("--accept records the failing changes, and accepts no others", () => {
    const directory = createTestDirectory(files);
    const run = (version, ...flags) => directory.bsig("diff", "v1.json", version, "--policy", "policy.json", ...flags);
    expect(run("v2.json").stderr).toContain("cannot read policy.json");
    expect(run("v2.json", "--accept", "Clients show it as text").status).toBe(0);
    expect(run("v2.json")).toMatchObject({
      status: 0,
      stdout: expect.stringContaining('may now be "paid" [accepted: Clients show it as text]'),
      stderr: "",
    });
    expect(run("v3.json")).toMatchObject({
      status: 1,
      stderr: expect.stringContaining("1 of the accepted entries match no change"),
    });
    run("v3.json", "--accept", "Announced");
    expect(JSON.parse(directory.read("policy.json"))).toEqual({
      accepted: [{ change: 'orders.place: output: may now be "void"', reason: "Announced" }],
    });
  });

  test("applies the manual's policy, also with a BOM and CRLF", () => {
    const manual = readFileSync(new URL("../../docs/guides/diff.md", import.meta.url), "utf8");
    const policy = `\uFEFF${/```json\n(.*?)```/s.exec(manual)[1].replaceAll("\n", "\r\n")}`;
    const { status, stdout } = createTestDirectory({ ...files, "my policy.json": policy }).bsig(
      "diff",
      "v1.json",
      "v2.json",
      "--policy",
      "my policy.json",
    );
    expect(stdout).toContain('may now be "paid" [warning]');
    expect(status).toBe(0);
  });

  test.each([
    [
      '{"severities":[{"kind":"value-aded","severity":"info"}]}',
      /policy.json: \/severities\/0\/kind: .*Did you mean "value-added"/,
    ],
    ['{"accepted":[{"change":"x"}]}', /policy.json: \/accepted\/0.*reason/],
    ['{"accepted":[', /policy.json:1/],
  ])("rejects the policy %s, and leaves it as it is", (policy, expected) => {
    const directory = createTestDirectory({ ...files, "policy.json": policy });
    const { status, stderr } = directory.bsig(
      "diff",
      "v1.json",
      "v2.json",
      "--policy",
      "policy.json",
      "--accept",
      "Yes",
    );
    expect(stderr).toMatch(expected);
    expect([status, directory.read("policy.json")]).toEqual([1, policy]);
  });

  test("writes the manual's changelog", () => {
    const manual = readFileSync(new URL("../../docs/guides/diff.md", import.meta.url), "utf8");
    const [before, after] = [...manual.matchAll(/```bsig\n(.*?)```/gs)].map(([, text]) => text);
    const { stdout } = createTestDirectory({ "old.bsig": before, "new.bsig": after }).bsig(
      "diff",
      "old.bsig",
      "new.bsig",
      "--format",
      "markdown",
    );
    expect(stdout).toBe(/```markdown\n(.*?)```/s.exec(manual)[1]);
  });
});

test("a changelog keeps the document's text as text", async () => {
  const create = (...values) => loadModel(createOrderApi(returning({ type: "string", enum: values }), {}, "/a`b"));
  const [before, after] = [await create("a"), await create("a", "<img src=x> [x](https://a.example) *b*")];
  expect(formatChangelog(evaluateChanges(diff(before, after)), before, after)).toContain(
    '- `orders.place` (`` POST /a`b ``): output: may now be "\\<img src=x\\> \\[x\\](https\\://a.example) \\*b\\*"',
  );
});
