import { mkdirSync, readFileSync, renameSync } from "node:fs";
import { delimiter, join } from "node:path";
import { expect, test } from "vitest";
import { createServer, inProcess } from "../../../entries/runtime.js";
import { ROOT } from "../../../scripts/project.js";
import { respondWithJson, startMockServer } from "../../runtime/rest/support.js";
import { getTypeErrors } from "../support.js";
import { bundleEntry, createEmptyProject, expectTypes, generateSdk, installLibraries, loadSdk } from "./support.js";

const SOURCE = `
server shop { version: "2.3.4" }
type Page<T> = { items: T[], next?: Cursor }
type Cursor = string
type Apple = { appleWeight: int }
type Boat = { boatLength: int, hull: Hull }
type Hull = { hullWidth: int }
type Unused = { a: string }
/// Apples
group apples {
  /// List
  read list(): Page<Apple> { rest: { route: "GET /apples" } }
}
/// Boats
group boats {
  /// Get
  read get(): Boat { rest: { route: "GET /boat", operationId: "boats/get-one" } }
  /// Sink
  destructive sink(): void { rest: { route: "DELETE /boat" } }
}
`;

const getExportedTypes = (directory) =>
  Array.from(directory.read("sdk/types.ts").matchAll(/^export type (\w+)/gm), ([, name]) => name);

test("the SDK carries the runtime's own code in one file, only the parts that it needs", () => {
  const directory = createEmptyProject();
  generateSdk(directory, SOURCE);
  const { "index.ts": runtime, ...otherFiles } = directory.snapshot("sdk/runtime");
  expect(otherFiles).toEqual({});
  const paths = Array.from(runtime.matchAll(/^\/\/ ([\w/-]+\.ts)$/gm), ([, path]) => path);
  expect(paths).toContain("rest/exchange.ts");
  expect(paths.filter((path) => /mcp|server|check|ajv/.test(path))).toEqual([]);
  expect(runtime).toContain(readFileSync(join(ROOT, "runtime/protocol/json-numbers.ts"), "utf8"));
  expect(runtime).not.toMatch(/^import /m);
  expect(runtime).toContain(`BSIG_VERSION = "${JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8")).version}"`);
  expectTypes(directory, "// @ts-expect-error: the API names no server\nsdk.createClient({});");
  expect(getTypeErrors(directory, "typescript-5", { lib: ["es2022", "dom"], erasableSyntaxOnly: true })).toBe("");
});

test("a subset has only the types that it reaches", () => {
  const directory = createEmptyProject();
  generateSdk(directory, SOURCE, "--only", "boats/get-one");
  expect(getExportedTypes(directory)).toEqual(["Boat", "Hull", "BoatsGetInput"]);
  generateSdk(directory, SOURCE, "--only", "apples,boats.sink");
  expect(getExportedTypes(directory)).toEqual(["Page", "Cursor", "Apple", "ApplesListInput", "BoatsSinkInput"]);
  expect(getTypeErrors(directory)).toBe("");
  const { status, stderr } = directory.bsig("sdk", "api.bsig", "-o", "sdk", "--only", "aples");
  expect([status, stderr]).toEqual([2, expect.stringContaining("did you mean `apples`?")]);
});

test("one group bundles without the others, and the validator has only erasable syntax", async () => {
  const directory = createEmptyProject();
  installLibraries(directory);
  generateSdk(directory, SOURCE, "--validate");
  directory.write({ "one.ts": 'export { createApplesClient } from "./sdk/index.js";' });
  const text = await bundleEntry(directory, "one.ts");
  expect(text).toContain("appleWeight");
  expect(text).not.toMatch(/boat|hull/i);
  const options = { lib: ["es2022", "dom"], erasableSyntaxOnly: true, skipLibCheck: true };
  expect(getTypeErrors(directory, "typescript", options)).toBe("");
});

test("edits are kept, and obsolete files are removed", () => {
  const directory = createEmptyProject();
  const regenerate = (...options) => directory.bsig("sdk", "api.bsig", "-o", "sdk", ...options);
  generateSdk(directory, SOURCE, "--validate");
  expect([regenerate("--check", "--validate").status, regenerate("--check").status]).toEqual([0, 1]);
  directory.write({ "sdk/client.ts": "mine" });
  expect([regenerate().stderr, directory.read("sdk/client.ts")]).toEqual([
    expect.stringContaining("has been edited"),
    "mine",
  ]);
  expect(regenerate("--force").status).toBe(0);
  expect(Object.keys(directory.snapshot("sdk"))).not.toContain("schemas.ts");
  expect(regenerate("--package", "Not a name").status).toBe(2);
});

test("a package builds, packs and can be imported", async () => {
  const directory = createEmptyProject();
  generateSdk(directory, SOURCE, "--package", "@acme/shop");
  const env = { PATH: join(ROOT, "node_modules/.bin") + delimiter + process.env.PATH };
  expect(directory.run("npm", ["pack", "--offline"], { cwd: "sdk", env })).toMatchObject({ status: 0 });
  expect(directory.run("tar", ["-xzf", "sdk/acme-shop-2.3.4.tgz"]).status).toBe(0);
  mkdirSync(directory.path("node_modules/@acme"), { recursive: true });
  renameSync(directory.path("package"), directory.path("node_modules/@acme/shop"));
  const code = `import { createClient } from "@acme/shop";
const client = createClient({ baseUrl: "http://localhost", fetch: async () => Response.json({ boatLength: 3 }) });
console.log((await client.boats.get()).boatLength.toFixed(1));`;
  directory.write({ "use.ts": code, "use.js": code });
  expect(getTypeErrors(directory)).toBe("");
  expect(directory.run(process.execPath, ["use.js"]).stdout).toBe("3.0\n");
});

test("an SDK of Bowline capabilities takes any transport", async () => {
  const directory = createEmptyProject();
  generateSdk(
    directory,
    "/// Time\ngroup clock {\n  /// Now\n  read now(): { at: datetime, zone = 0 }\n}\n",
    "--dates",
  );
  expectTypes(directory, "same<sdk.ClockNowResult, { at: Date; zone: number }>();");
  const now = {
    effect: "read",
    idempotent: true,
    async: "never",
    scopes: [],
    stepUp: false,
    version: "1.0.0",
    input: true,
    output: true,
  };
  const server = createServer(
    { server: "s", groups: { clock: { now } } },
    { clock: { now: () => ({ at: new Date(5) }) } },
  );
  expect(await (await loadSdk(directory)).createClient(inProcess(server)).clock.now()).toEqual({ at: new Date(5) });
});

test("the examples in the docs compile and run", async () => {
  const page = readFileSync(join(ROOT, "docs/guides/sdk.md"), "utf8");
  const getCodeBlocks = (language) =>
    Array.from(page.matchAll(new RegExp(`\`\`\`${language}\n(.*?)\`\`\``, "gs")), ([, text]) => text);
  const events = (response) =>
    response.writeHead(200, { "content-type": "text/event-stream" }).end('data: {"invoiceId":"a"}\n\n');
  const { url, seen } = await startMockServer(
    respondWithJson({ invoiceId: "a" }),
    respondWithJson({ message: "No" }, 404),
    respondWithJson({ invoiceId: "a" }),
    events,
    respondWithJson({ invoiceId: "c" }),
    respondWithJson({}, 401),
    respondWithJson({ invoiceId: "d" }),
  );
  const directory = createEmptyProject();
  generateSdk(directory, getCodeBlocks("bsig")[0].replace("https://api.example.com", url));
  expect(directory.read("sdk/client.ts")).not.toContain("example.com");
  directory.write({ "main.ts": getCodeBlocks("ts").join("\n") });
  expect(getTypeErrors(directory)).toBe("");
  await loadSdk(directory, "main.ts");
  expect(seen.map(({ url }) => url)).toEqual([
    "/v1/invoices/a",
    "/v1/invoices/b",
    "/v1/invoices/a",
    "/v1/invoices/changes",
    "/v1/invoices/c",
    "/v1/invoices/d",
    "/v1/invoices/d",
  ]);
  expect(seen.at(-1).headers.authorization).toBe("Bearer renewed");
});

test("warnings about BSig are counted, and errors shown", () => {
  const directory = createEmptyProject();
  directory.write({ "api.bsig": `${SOURCE}\ntype Odd = int @example("one")` });
  const { status, stderr } = directory.bsig("sdk", "api.bsig", "-o", "sdk");
  expect([status, stderr]).toEqual([0, "note: the source has 1 warning, which `bsig check` shows\n"]);
  directory.write({ "api.bsig": `${SOURCE}\ntype Odd = strng` });
  expect(directory.bsig("sdk", "api.bsig", "-o", "sdk").stderr).toContain("error[unknown-type]");
});
