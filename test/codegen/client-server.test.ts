import { readFileSync } from "node:fs";
import { join } from "node:path";
import { buildSync } from "esbuild";
import ts from "typescript-5";
import { expect, test } from "vitest";
import { buildContract } from "../../codegen/contract.js";
import { generateTypeScript } from "../../codegen/index.js";
import { getGroupDocuments } from "../../compiler/emit/discovery/group.js";
import { createServer } from "../../entries/runtime.js";
import { toCanonicalJson } from "../../runtime/protocol/digest.js";
import { ROOT } from "../../scripts/project.js";
import { createTestDirectory } from "../support/cli.js";
import { compileModel } from "../support/model.js";
import { createProject, expectToTypeCheck, generateFiles, runTypeScript, STRICT } from "./support.js";

const API = `
type Transport = { mode: string }
type Handler = { name: string }
type Page<T> = { items: T[], next?: string }

/// Create and send invoices
group invoices {
  /// List invoices
  read list(limit: int = 20, sort?: string @default("date")): Page<Handler>

  /// Email an invoice */
  ///
  /// Later paragraphs.
  external send(invoiceId: id): { sent = true, receipt: Receipt } {
    dryRun: { to: string }
    errors: { 404: Transport, "4XX": { reason: string }, default: void }
  }

  /// Not a dry run
  write sendDryRun(): Receipt { deprecated: true }
}

/// Odd names
group __proto__ {
  /// One
  read __proto__(__proto__: string, constructor = 1): { __proto__: string, constructor: int }
  /// Two
  write then(class: int(..9223372036854775807)): void
  /// Three
  read \`a "b"\`(): string
}

/// Collides with the one below
group \`line-items\` {
  /// Four
  read new(): 1
}

/// Collides with the one above
group line_items {
  /// Five
  read new(): 2
}
`;

const MAIN = `import { inProcess } from "bsig/runtime";
import { same } from "./assert.js";
import { createClient } from "./generated/client.js";
import { createServer } from "./generated/server.js";

const server = createServer({
  invoices: {
    list(input) {
      same<typeof input, { limit: number; sort?: string }>();
      return { items: [{ name: JSON.stringify(input) }] };
    },
    send({ invoiceId }, context) {
      if (invoiceId === "gone") throw context.error(404, { mode: "post" });
      // @ts-expect-error
      if (invoiceId === "odd") throw context.error(409, { mode: "post" });
      return {};
    },
    sendDryRun() {},
    sendDryRun_2: () => ({ to: "you" }),
  },
  ["__proto__"]: { ["__proto__"]: (input) => input, then() {}, 'a "b"': () => "c" },
  "line-items": { new: () => 1 },
  line_items: { new: () => 2 },
}, { approve: () => true });
const client = createClient(inProcess(server));

const sent = await client.invoices.send({ invoiceId: "a" });
same<typeof sent, { sent: boolean; receipt: string }>();
const failure = await client.invoices.send({ invoiceId: "gone" }).catch((error: unknown) => error);
// @ts-expect-error
export const misspelt = () => client.invoices.send({ invoiceID: "a" });
// @ts-expect-error
export const unsupported = () => client.invoices.list.dryRun();

console.log(JSON.stringify([
  await client.invoices.list(),
  [sent.sent, sent.receipt.split(".").length],
  await client.invoices.send.dryRun({ invoiceId: "a" }),
  (await client.invoices.sendDryRun()).split(".").length,
  client.invoices.send.isError(failure, 404) && failure.data.mode,
  Object.entries(await client.__proto__.__proto__({ ["__proto__"]: "p" })),
  (await client.__proto__.then({ class: 12 })) === undefined,
  await client.__proto__['a "b"'](),
  [await client["line-items"].new(), await client.line_items.new()],
]));
`;

test("the generated client calls the generated server, typed from end to end", () => {
  const directory = createProject({ ...generateFiles(API), "main.ts": MAIN });
  expectToTypeCheck(directory);
  expect(JSON.parse(runTypeScript(directory, "main.ts"))).toEqual([
    { items: [{ name: '{"limit":20}' }] },
    [true, 3],
    { to: "you" },
    3,
    "post",
    [
      ["__proto__", "p"],
      ["constructor", 1],
    ],
    true,
    "c",
    [1, 2],
  ]);
});

test("the contract keeps every digit, and only the defaults that are filled in", () => {
  const { "generated/contract.ts": contract } = generateFiles(API);
  expect(contract).toContain("maximum: 9223372036854775807");
  expect(contract).toContain("default: 20");
  expect(contract).not.toContain('"date"');
});

test("the contract holds a shared type once, and gives each group's canonical documents", async () => {
  const groups = ["a", "b", "c"].map((name) => `group ${name} {\n/// "types":0\nread get(types = 0): Shared\n}`);
  const source = `/// Described\ntype Shared = { unusualName: Z | a }\ntype Z = 1\ntype a = 2\n${groups.join("\n")}`;
  const { "generated/contract.ts": contract } = generateFiles(source);
  expect(contract.split("{ unusualName: Z | a }")).toHaveLength(3);
  const { discovery } = await import(createTestDirectory({ "contract.ts": contract }).path("contract.ts"));
  const expected = getGroupDocuments(compileModel(source)).map(({ descriptors, docs }) => [
    descriptors.value,
    docs.value,
  ]);
  expect(discovery.groups.map(({ document, docs }) => [document, docs])).toEqual(
    expected.map((values) => values.map(toCanonicalJson)),
  );
});

test("the contract holds a repeated description once, and gives the OpenAPI document unchanged", async () => {
  const description = "The amount in the smallest unit of the currency, such as cents 💶, and never a fraction";
  const groups = ["a", "b", "c"].map(
    (name) => `group ${name} {\n/// Put\nwrite put(\n/// ${description}\namount: int): void\n}`,
  );
  const { "generated/contract.ts": contract } = generateFiles(groups.join("\n"));
  expect(contract.split("and never a fraction")).toHaveLength(2);
  const { discovery } = await import(createTestDirectory({ "contract.ts": contract }).path("contract.ts"));
  expect(discovery).toEqual(buildContract(compileModel(groups.join("\n"))).discovery);
});

test.each(["plain", "__proto__"])("a large schema with the property %s is in the contract unchanged", async (name) => {
  const properties = Array.from({ length: 100 }, (_, index) => `p${index}: "\\u2028"`);
  const source = `type Large = { ${name}: int(..9223372036854775807), ${properties.join(", ")} }`;
  const { "generated/contract.ts": text } = generateFiles(source);
  expect(text).toContain("9223372036854775807");
  expect(text).not.toContain("\u2028");
  const { contract } = await import(createTestDirectory({ "contract.ts": text }).path("contract.ts"));
  expect(JSON.stringify(contract.types)).toBe(JSON.stringify(buildContract(compileModel(source)).types));
});

test("`bytes` takes base64 and no other text", async () => {
  const contract = buildContract(compileModel("group g {\n/// Put\nread put(data: bytes): void\n}"));
  const server = createServer(contract, { g: { put() {} } });
  const put = (data: string) => server.call({ group: "g", name: "put", input: { data } });
  for (const data of ["", "+/8=", "YQ==", "YWJj\r\n".repeat(100_000)]) await put(data);
  for (const data of ["not base64!", "YQ==YQ=="])
    await expect(put(data)).rejects.toMatchObject({ code: "invalid-input" });
});

test("only the files that are asked for are generated", () => {
  const paths = (client: boolean, server: boolean) =>
    generateTypeScript(compileModel(API), { client, server }).map(({ path }) => path);
  expect(paths(true, false)).toEqual(["types.ts", "client.ts"]);
  expect(paths(false, true)).toEqual(["types.ts", "server.ts", "contract.ts"]);
});

test("hovering over a call shows its summary, effect and scopes", () => {
  const usage = `import type { Client } from "./generated/client.js";
export const use = (client: Client) => [client.invoices.send({ invoiceId: "a" }), client.invoices.sendDryRun()];`;
  const directory = createProject({ ...generateFiles(API), "main.ts": usage });
  const main = directory.path("main.ts");
  const service = ts.createLanguageService({
    ...ts.sys,
    useCaseSensitiveFileNames: () => ts.sys.useCaseSensitiveFileNames,
    getCompilationSettings: () => ts.convertCompilerOptionsFromJson({ ...STRICT, lib: ["es2022"] }, ".").options,
    getScriptFileNames: () => [main],
    getScriptVersion: () => "1",
    getScriptSnapshot: (path) => ts.ScriptSnapshot.fromString(ts.sys.readFile(path) ?? ""),
    getDefaultLibFileName: ts.getDefaultLibFilePath,
  });
  const hover = (text: string) => service.getQuickInfoAtPosition(main, usage.indexOf(text));
  expect(ts.displayPartsToString(hover("send(")?.documentation)).toBe(
    "Email an invoice *\\/\n\nEffect: `external`. Scopes: `invoices:send`. Each call needs the user's approval.\n\nLater paragraphs.",
  );
  expect(ts.displayPartsToString(hover("send(")?.displayParts)).toContain("input: InvoicesSendInput");
  expect(hover("sendDryRun(")?.tags?.map(({ name }) => name)).toEqual(["deprecated"]);
});

test("one group's client bundles without the other groups or the server", () => {
  const directory = createProject({
    ...generateFiles(API),
    "main.ts": 'export { createInvoicesClient } from "./generated/client.js";',
  });
  const { outputFiles } = buildSync({
    entryPoints: [directory.path("main.ts")],
    bundle: true,
    format: "esm",
    write: false,
  });
  expect(outputFiles[0]?.text).toContain("sendDryRun");
  expect(outputFiles[0]?.text).not.toMatch(/line-items|ajv/);
});

test("the examples in the docs compile and run", () => {
  const page = readFileSync(join(ROOT, "docs/reference/generated-code.md"), "utf8");
  const files = [...page.matchAll(/```ts\n\/\/ (.+)\n([\s\S]*?)```/g)].map(([, path, text]) => [path, text]);
  const directory = createProject({
    ...generateFiles(/```bsig\n([\s\S]*?)```/.exec(page)?.[1] ?? ""),
    ...Object.fromEntries(files),
  });
  expectToTypeCheck(directory);
  expect(runTypeScript(directory, "main.ts")).toMatch(/^{ text: 'Buy milk' }\nAlready gone: [\da-f-]{36}\n$/);
});
