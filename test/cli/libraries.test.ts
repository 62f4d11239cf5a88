import { cpSync, mkdirSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { ROOT } from "../../scripts/project.js";
import { startEditor } from "../editor/server-support.js";
import { createTestDirectory } from "../support/cli.js";

const PACKAGE = {
  "node_modules/@acme/common/package.json": '\uFEFF{ "bsig": "./my types" }',
  "node_modules/@acme/common/my types/money.bsig": "\uFEFFtype Money = Cents\r\n",
  "node_modules/@acme/common/my types/cents.bsig": "type Cents = int",
};

test("the two example APIs build with their library installed from a tarball", () => {
  const directory = createTestDirectory();
  cpSync(join(ROOT, "examples/library"), directory.root, { recursive: true });
  const commands = /```sh\n(.*?)```/s.exec(directory.read("README.md"))[1].trim().split("\n");
  for (const command of commands) {
    const [program, ...args] = command.split(" ");
    const result =
      program === "npx"
        ? directory.bsig(...args.slice(1))
        : directory.run(program, [...args, "--offline", "--no-audit"]);
    expect(result, command).toMatchObject({ status: 0, ...(program === "npx" && { stderr: "" }) });
  }
  const listSchemaNames = (api) => {
    expect(directory.bsig("build", api, "-o", `${api}-out`, "--emit", "openapi,client").status).toBe(0);
    return Object.keys(JSON.parse(directory.read(`${api}-out/openapi.json`)).components.schemas);
  };
  expect(listSchemaNames("orders")).toEqual(
    expect.arrayContaining(["OrdersFilter", "ProductsFilter", "Money", "Address"]),
  );
  const payouts = listSchemaNames("payouts");
  expect(payouts).toEqual(expect.arrayContaining(["Money", "Price", "Currency"]));
  expect(payouts).not.toContain("Address");
});

test("a package's entry may be a directory, and a file of the program may be imported", () => {
  const directory = createTestDirectory({
    ...PACKAGE,
    "api/a.bsig": 'import { Money } from "@acme/common"\nimport { B } from "./b"\ntype A = [Money, B]',
    "api/b.bsig": "type B = int",
  });
  expect(directory.bsig("check", "api")).toEqual({
    status: 0,
    stdout: "No errors in 4 files: 4 types, 0 capabilities\n",
    stderr: "",
  });
});

test.each([
  ["@acme/missing", "the package @acme/missing is not installed"],
  ["other", 'the package other is not installed. For the file, write "./other"'],
  ["plain", 'the package.json of plain has no "bsig" field that names its entry'],
  ["escaping", "it leads out of the package escaping"],
  ["@acme/common/package.json", "only .bsig files can be imported"],
  ["./secret.txt", "only .bsig files can be imported"],
  ["./links/secret.bsig", "only .bsig files can be imported"],
  ["./links", "only .bsig files can be imported"],
  ["./nothing", "there is no such .bsig file"],
  ["/secret.txt", 'expected a package name, or a path that starts with "./" or "../"'],
  ["https://example.com/a.bsig", 'expected a package name, or a path that starts with "./" or "../"'],
])("an import of %s is rejected at its source", (source, reason) => {
  const directory = createTestDirectory({
    ...PACKAGE,
    "api.bsig": `import { A } from "${source}"\ntype B = A`,
    "other.bsig": "type A = int",
    "secret.txt": "hunter2",
    "node_modules/plain/package.json": "{}",
    "node_modules/escaping/package.json": '{ "bsig": "../../other.bsig" }',
  });
  mkdirSync(directory.path("links"));
  symlinkSync("../secret.txt", directory.path("links/secret.bsig"));
  const { status, stdout } = directory.bsig("check", "api.bsig", "--format", "json");
  expect(JSON.parse(stdout).diagnostics).toMatchObject([
    { line: 1, column: 19, message: `Cannot import \`${source}\`: ${reason}.` },
  ]);
  expect(status).toBe(1);
});

test("the language server completes, finds and protects the types of an installed package", async () => {
  const editor = await startEditor({
    ...PACKAGE,
    "package.json": '{ "dependencies": { "@acme/common": "1", "absent": "1" } }',
    "api.bsig": "type A = Mon\n",
  });
  await editor.open("api.bsig");
  const item = (await editor.request("completion", "api.bsig", "\n")).find(({ label }) => label === "Money");
  const text = editor.applyEdits("api.bsig", [...item.additionalTextEdits, item.textEdit]);
  expect(text).toBe('import { Money } from "@acme/common"\n\ntype A = Money\n');
  await editor.replace("api.bsig", "type A = Mon\n", text);
  await editor.expectDiagnostics({});
  const [definition] = await editor.request("definition", "api.bsig", "Money\n");
  expect(editor.toName(definition.uri)).toBe("node_modules/@acme/common/my types/money.bsig");
  expect((await editor.request("completion", "api.bsig", "Money }")).map(({ label }) => label)).toEqual([
    "Cents",
    "Money",
  ]);
  await expect(editor.request("rename", "api.bsig", "Money\n", { newName: "Cash" })).rejects.toThrow(
    "belongs to a library",
  );
});

test("the language server renames across the packages of a workspace, and leaves other types of that name", async () => {
  const editor = await startEditor({
    "common/package.json": '{ "bsig": "index.bsig" }',
    "common/index.bsig": "type Money = int",
    "a/package.json": "{}",
    "a/api.bsig": 'import { Money } from "common"\ntype A = Money[]',
    "b/package.json": "{}",
    "b/api.bsig": 'import { Money as Price } from "common"\ntype Money = Price[]',
    "node_modules/.keep": "",
  });
  symlinkSync("../common", editor.directory.path("node_modules/common"));
  await editor.open("a/api.bsig");
  const rename = async (name, searchText, newName) => {
    const { changes } = await editor.request("rename", name, searchText, { newName });
    return Object.fromEntries(
      Object.entries(changes).map(([uri, edits]) => [editor.toName(uri), editor.applyEdits(editor.toName(uri), edits)]),
    );
  };
  expect(await rename("a/api.bsig", "Money[]", "Cash")).toEqual({
    "common/index.bsig": "type Cash = int",
    "a/api.bsig": 'import { Cash } from "common"\ntype A = Cash[]',
    "b/api.bsig": 'import { Cash as Price } from "common"\ntype Money = Price[]',
  });
  expect(await rename("b/api.bsig", "Price[]", "Cost")).toEqual({
    "b/api.bsig": 'import { Money as Cost } from "common"\ntype Money = Cost[]',
  });
});

test("the language server renames one group's type, and a group in all its files", async () => {
  const editor = await startEditor({
    "a.bsig": "group a { type F = int\ntype G = F }\ngroup b { type F = string }",
    "b.bsig": "group a { type H = F }",
  });
  await editor.open("a.bsig");
  const rename = async (searchText, newName) => {
    const { changes } = await editor.request("rename", "a.bsig", searchText, { newName });
    return ["a.bsig", "b.bsig"].map((name) => editor.applyEdits(name, changes[editor.toUri(name)] ?? []));
  };
  expect(await rename("F = int", "E")).toEqual([
    "group a { type E = int\ntype G = E }\ngroup b { type F = string }",
    "group a { type H = E }",
  ]);
  expect((await rename("a {", "c")).map((text) => text.slice(0, 7))).toEqual(["group c", "group c"]);
});

test.each([["build", "api", "-o", "out", "--emit", "schema"], ["generate"]])(
  "%s --watch follows a library that is edited, removed and installed again",
  async (...args) => {
    const directory = createTestDirectory({
      ...PACKAGE,
      "api/a.bsig": 'import { Money } from "@acme/common"\ntype A = Money',
      "bsig.config.ts":
        'export default { source: "api", output: { kind: "build", directory: "out", emit: ["schema"] } };',
    });
    const running = directory.start(...args, "--watch");
    const waitForText = (getText: () => string, text: string) =>
      vi.waitFor(() => expect(getText()).toContain(text), { timeout: 20_000, interval: 20 });
    const readSchema = () => directory.read("out/schema.json");
    await waitForText(readSchema, "integer");
    directory.write({ "node_modules/@acme/common/my types/cents.bsig": "type Cents = boolean" });
    await waitForText(readSchema, "boolean");
    rmSync(directory.path("node_modules/@acme"), { recursive: true });
    await waitForText(() => running.stderr, "is not installed");
    directory.write(PACKAGE);
    await waitForText(readSchema, "integer");
  },
);
