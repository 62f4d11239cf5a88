import { describe, expect, test } from "vitest";
import { buildContract } from "../../../codegen/contract.js";
import { emitOpenApi } from "../../../compiler/emit/index.js";
import { getAllCapabilities } from "../../../compiler/model.js";
import { importDocument, printImported } from "../../../entries/compiler.js";
import { importPublishedGroups } from "../../../importers/bowline/index.js";
import { describeDiff } from "../../diff/support.js";
import { applyRename, openSources } from "../../editor/service/support.js";
import { compileModel } from "../../support/model.js";
import { expectDiagnostic, wrapInGroup } from "./support.js";

const compileCapability = (signature, types = "") =>
  getAllCapabilities(compileModel(`${types}\n${wrapInGroup(signature)}`))[0];
const PAGE = "{ data: { id: string, rank: int }[], meta: { next?: string } | null, more: boolean, count: int }";
const paginate = (option) => `read f(after?: string, skip?: int): ${PAGE} { pagination: ${option} }`;

describe("Stream<T>", () => {
  test("is an array in the model, and one item in a REST response", () => {
    const { isStream, output, rest } = compileCapability('read f(): Stream<int> { rest: { route: "GET /f" } }');
    expect({ isStream, output }).toEqual({ isStream: true, output: { type: "array", items: { type: "integer" } } });
    expect(rest.responses).toMatchObject([{ schema: { type: "integer" }, mediaTypes: ["text/event-stream"] }]);
  });

  test("leaves a declared type of that name its meaning", () => {
    for (const name of ["Stream", "`Stream`"]) {
      expect(compileCapability("write f(): Stream", `type ${name} = int`).output).toEqual({ $ref: "#/$defs/Stream" });
      expect(compileCapability("write f(): Stream<int>", `type ${name}<T> = { a: T }`).isStream).toBeUndefined();
    }
    expect(compileCapability("read f(): Stream<Stream>", "type Stream = int").output.items).toEqual({
      $ref: "#/$defs/Stream",
    });
  });

  const invalid = "invalid-stream: This output cannot be a stream:";
  test.each([
    ["write f(): «Stream<int>»", `${invalid} the effect must be \`read\`, got \`write\`.`],
    ["async read f(): «Stream<int>»", `${invalid} an \`async\` capability stores one result.`],
    ["read f(): «Stream<int>» { stepUp: true }", `${invalid} a capability with \`stepUp\` stores one result.`],
    ["read f(): Stream<«void»>", `${invalid} its items cannot be \`void\`.`],
    [
      'read f(): «Stream<int>» { rest: { route: "GET /f", status: [200, 206] } }',
      `${invalid} \`rest.status\` must be one status code.`,
    ],
    ["read f(): { a: «Stream»<int> }", "misplaced: `Stream` belongs alone, as an output."],
    ["read f(): «Stream»", "type-arguments: `Stream` takes 1 type argument, but has 0."],
  ])("%s is an error", (signature, expected) => expectDiagnostic(wrapInGroup(signature), expected));
});

describe("upload", () => {
  test("the contract has the path of each file", () => {
    const source = wrapInGroup(
      "write f(a: binary, b?: binary | null, c: { d: binary[] }): void { upload: { maxBytes: 5 } }",
    );
    expect(buildContract(compileModel(source)).groups.g.f.upload).toEqual({
      maxBytes: 5,
      files: [["a"], ["b"], ["c", "d", null]],
    });
  });

  test.each([
    ["a: string", "no parameter has the type `binary`"],
    ["a: Record<string, binary>", "`a` has a `binary` in a union, a record, a tuple, or more than three levels deep"],
    ["a: binary(..5)", "`a` is a file, so `maxBytes` replaces its length or pattern"],
  ])("with (%s) it is an error", (parameters, reason) =>
    expectDiagnostic(
      wrapInGroup(`write f(${parameters}): void { upload: «{ maxBytes: 5 }» }`),
      `invalid-option: The option \`upload\` is invalid: ${reason}.`,
    ),
  );
});

describe("pagination", () => {
  test.each([
    [
      '{ cursor: after, next: "meta.next", items: data }',
      { style: "cursor", parameter: ["after"], next: ["meta", "next"] },
    ],
    ["{ offset: skip, items: data, total: count }", { style: "offset", parameter: ["skip"], total: ["count"] }],
    ["{ page: skip, items: data }", { style: "page", parameter: ["skip"], firstPage: 1 }],
    [
      "{ after: after, items: data, hasMore: more }",
      { style: "after", parameter: ["after"], id: ["id"], hasMore: ["more"] },
    ],
    ['{ link: true, items: data, limit: skip }, rest: { route: "GET /f" }', { style: "link", limit: ["skip"] }],
  ])("%s is explicit in the model", (option, expected) => {
    expect(compileCapability(paginate(option)).pagination).toEqual({ items: ["data"], ...expected });
  });

  test.each([
    ["«{ items: data }»", "expected exactly one of `cursor`, `offset`, `page`, `after` and `link`"],
    ["{ cursor: «after», items: data }", "`cursor` needs `next`, the path of the next cursor in the result"],
    ["{ offset: skip, next: «count» }", "`next` applies only with `cursor` or `link`"],
    ["{ link: «true», items: data }", "`link` needs a `rest.route`"],
    ["{ offset: «start», items: data }", "the input has no property `start`"],
    ["{ offset: «after», items: data }", "`after` must be an integer"],
    ["«{ offset: skip }»", "the result must be an array, or `items` must be the path of one"],
    ['{ cursor: after, next: «"meta.last"», items: data }', "the result has no property `meta.last`"],
    ["{ cursor: after, next: «count», items: data }", "`count` must be of the same type as `after`"],
    ["{ after: after, id: «rank», items: data }", "`rank` must be of the same type as `after`"],
  ])("%s is an error", (option, reason) =>
    expectDiagnostic(wrapInGroup(paginate(option)), `invalid-option: The option \`pagination\` is invalid: ${reason}.`),
  );

  test("an editor completes and renames its parameters", () => {
    const { service, cursor } = openSources({ "a.bsig": wrapInGroup(paginate("{ offset: ¦ }")) });
    expect(service.completions(...cursor).items.map(({ text }) => text)).toEqual(["after", "skip"]);
    const source = wrapInGroup("read f(¦skip?: int): int[] { pagination: { offset: skip } }");
    expect(applyRename({ "a.bsig": source }, "start")["a.bsig"]).toBe(source.replaceAll(/¦?skip/g, "start"));
  });
});

const SOURCE = `server s { publisher: "did:web:a.example", base: "https://a.example/v1", issuer: "https://b.example" }
type Stream = { id: string }
/// G
group g {
  /// A
  read a(): Stream<Stream>
  /// B
  read b(): Stream<string[]> { rest: { route: "GET /b", produces: "application/jsonl" } }
  /// C
  read c(): Stream<int> { rest: { route: "GET /c" } }
  /// D
  write d(file: binary): void { rest: { route: "POST /d" }, upload: { maxBytes: 9 } }
  /// E
  read e(cursor?: string): { "a.b": Stream[], next?: string } {
    rest: { route: "GET /e" }
    pagination: { cursor: cursor, next: next, items: ["a.b"] }
  }
}`;

const describeCapabilities = (model) =>
  getAllCapabilities(model).map(({ id, output, isStream, upload, pagination }) => ({
    id,
    output: JSON.parse(JSON.stringify(output ?? null, (key, value) => (key === "$bsig" ? undefined : value))),
    isStream,
    upload,
    pagination,
  }));

const reimportOpenApi = async (model) => compileModel(printImported(await importDocument(emitOpenApi(model)[0].text)));

test("all three survive a round trip through OpenAPI, and through descriptors", async () => {
  const model = compileModel(SOURCE);
  const imported = await reimportOpenApi(model);
  expect(describeCapabilities(imported)).toEqual(describeCapabilities(model));
  expect(JSON.parse(emitOpenApi(imported)[0].text)).toEqual(JSON.parse(emitOpenApi(model)[0].text));
  const groups = buildContract(model).discovery.groups.map(({ document, docs }) => ({
    document: JSON.parse(document),
    docs: JSON.parse(docs),
  }));
  expect(describeCapabilities(importPublishedGroups(groups))).toEqual(describeCapabilities(model));
});

test.each([
  ['read f(skip?: int): int[] { rest: { route: "GET /f", names: { skip: "from" } }, pagination: { offset: skip } }'],
  [
    'read f(query: { from?: int }): int[] { rest: { route: "POST /f", body: query }, pagination: { offset: "query.from" } }',
  ],
])("pagination follows a parameter that OpenAPI names differently: %s", async (signature) => {
  const [{ pagination }] = getAllCapabilities(await reimportOpenApi(compileModel(wrapInGroup(signature))));
  expect(pagination.parameter.at(-1)).toBe("from");
});

test.each([
  ["read f(): int[]", "read f(): Stream<int>", true],
  [
    "write f(a: binary): void { upload: { maxBytes: 9 } }",
    "write f(a: binary): void { upload: { maxBytes: 8 } }",
    true,
  ],
  ["write f(a: binary): void", "write f(a: binary): void { upload: { maxBytes: 25000000 } }", false],
  ["read f(a?: int): int[]", "read f(a?: int): int[] { pagination: { page: a } }", false],
  ["read f(a?: int): int[] { pagination: { page: a } }", "read f(a?: int): int[] { pagination: { offset: a } }", true],
])("from %s to %s is breaking: %s", (before, after, isBreaking) => {
  const changes = describeDiff(wrapInGroup(before), wrapInGroup(after));
  expect(changes.map((sentence) => sentence.startsWith("!"))).toEqual([isBreaking]);
});
