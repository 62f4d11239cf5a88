import { afterEach, expect, test, vi } from "vitest";
import { planHandlerFiles } from "../../cli/handler-files.js";
import { EXECUTABLE } from "../../scripts/project.js";
import { createProject, expectToTypeCheck, generateFiles, runTypeScript } from "../codegen/support.js";
import { createTestDirectory } from "../support/cli.js";
import { compileModel } from "../support/model.js";

function createSource(...names: string[]) {
  return `/// Notes\ngroup notes {\n${names.map((name) => `  /// Do it\n  read ${name}(): string\n`).join("")}}\n`;
}

afterEach(() => void vi.unstubAllEnvs());

/** Plans the stubs for a handlers directory that contains `files`. Each call starts with an empty outline cache. */
async function planStubs(source: string, files: Record<string, string | Uint8Array> = {}) {
  const directory = createTestDirectory(
    Object.fromEntries(Object.entries(files).map(([name, text]) => [`handlers/${name}`, text])),
  );
  vi.stubEnv("XDG_CACHE_HOME", directory.path("cache"));
  const result = await planHandlerFiles(compileModel(source), directory.path("handlers"), directory.path("generated"));
  return { ...result, files: result.files.map(({ path, text }) => ({ path, text })) };
}

const EMPTY_PLAN = { files: [], added: [], removed: [], errors: [], warnings: [] };
const TYPE_IMPORT = 'import type { NotesHandlers } from "../generated/server.js";\n';
const RUNTIME_IMPORT = 'import { notImplemented } from "bsig/runtime";\n';
const createHandlerFile = (properties: string) =>
  `${TYPE_IMPORT}export const notes: NotesHandlers = {${properties}};\n`;

test("a new group gets a skeleton", async () => {
  const text = `${RUNTIME_IMPORT}${TYPE_IMPORT}
export const notes: NotesHandlers = {
  /** Do it */
  async get(_input, _context) {
    throw notImplemented("notes.get");
  },
};
`;
  expect(await planStubs(createSource("get"))).toEqual({
    ...EMPTY_PLAN,
    files: [{ path: "notes.ts", text }],
    added: ["notes.get"],
  });
});

test("skeletons compile and respond with 501, whatever the names, and a rebuild leaves them alone", async () => {
  const names = ["__proto__", "constructor", "async", "get", "new", '`a "b" */`', "größe"];
  const otherGroups = ["toString", "Notes", "`../up`", "notImplemented", "class"].map((name) =>
    createSource("a").replace("notes", name),
  );
  const source = `${createSource(...names)}${otherGroups.join("")}/// Dry\ngroup dry {\n/// Go\nwrite go(): void { dryRun: int }\n}`;
  const { files, added } = await planStubs(source);
  expect(added).toContain("dry.goDryRun");
  const written = Object.fromEntries(files.map(({ path, text }) => [path, text]));
  expect(Object.keys(written)).toEqual([
    "notes.ts",
    "toString.ts",
    "Notes_2.ts",
    "_up.ts",
    "notImplemented.ts",
    "class.ts",
    "dry.ts",
  ]);
  expect(await planStubs(source, written)).toEqual(EMPTY_PLAN);

  const directory = createProject({
    ...generateFiles(source),
    ...Object.fromEntries(files.map(({ path, text }) => [`handlers/${path}`, text])),
    "main.ts": `import { createServer, inProcess } from "bsig/runtime";
import { createNotesClient } from "./generated/client.js";
import { contract } from "./generated/contract.js";
import { notes } from "./handlers/notes.js";
const client = createNotesClient(inProcess(createServer(contract, { notes }, { onError() {} })));
console.log(await client.__proto__().catch((error) => \`\${error.status} \${error.code}\`));`,
  });
  expectToTypeCheck(directory);
  expect(runTypeScript(directory, "main.ts")).toBe("501 not-implemented\n");
});

test("a stub is added in the file's own BOM, line ends and indentation", async () => {
  const withBomAndCrlf = (text: string) => `\ufeff${text.replaceAll("\n", "\r\n")}`;
  const body = '\n\tget:   () => "größe 😀"';
  const { files, added } = await planStubs(createSource("get", "put"), {
    "notes.ts": withBomAndCrlf(createHandlerFile(`${body} // mine  \n`)),
  });
  const stub = '\t/** Do it */\n\tasync put(_input, _context) {\n\t\tthrow notImplemented("notes.put");\n\t},';
  const expected = createHandlerFile(`${body}, // mine  \n\n${stub}\n`).replace(
    TYPE_IMPORT,
    TYPE_IMPORT + RUNTIME_IMPORT,
  );
  expect(files).toEqual([{ path: "notes.ts", text: withBomAndCrlf(expected) }]);
  expect(added).toEqual(["notes.put"]);
});

const STYLES: Record<string, string> = {
  oneLine: createHandlerFile(' get: () => "" '),
  tight: createHandlerFile('get(){return ""}'),
  shorthand: `const get = () => "";\n${createHandlerFile(" get, ")}`,
  quoted: createHandlerFile(`\n    'get': () => ""\n`),
  satisfies: `${TYPE_IMPORT}export default {\n  get: () => "",\n} satisfies NotesHandlers;`,
  untyped: '#!/usr/bin/env node\nexport const notes = { get: () => "" };',
  factory: `${TYPE_IMPORT}export function make(db: string): NotesHandlers {\n  return {\n    get: () => db,\n  };\n}\n`,
  arrow: `${TYPE_IMPORT}export const make = (db: string): NotesHandlers => ({ get: () => db });\n`,
  renamed: createHandlerFile(' get: () => "" ')
    .replace("NotesHandlers", "NotesHandlers as N")
    .replace(": NotesHandlers", ": N"),
  aliased: `import { notImplemented as todo } from "bsig/runtime";\n${createHandlerFile(' get() { throw todo("") } ')}`,
  shadowed: `const notImplemented = "";\n${createHandlerFile(" get: () => notImplemented ")}`,
  tricky: `const wrap = <A, B, C>(a: A, _b?: B, _c?: C) => a;\n${createHandlerFile(`
  // put() {},
  get: wrap<() => string, Map<1, 2>, 3>(() => {
    const half = [1][0]! / (2 + 1);
    return \`}, put: \${/[}"]/.test("{") ? { put: half }.put : '}'}\`;
  }),
`)}`,
};

test("handlers are found and added to in each supported style", async () => {
  const source = createSource("get", "put");
  const files: Record<string, string> = generateFiles(source);
  for (const [style, before] of Object.entries(STYLES)) {
    expect(await planStubs(createSource("get"), { "notes.ts": before }), style).toEqual(EMPTY_PLAN);
    const planned = await planStubs(source, { "notes.ts": before });
    expect(planned.added, style).toEqual(["notes.put"]);
    const after = planned.files[0]?.text ?? "";
    let matchedLength = 0;
    for (const char of after) if (char === before[matchedLength]) matchedLength++;
    expect(matchedLength, style).toBe(before.length);
    expect(await planStubs(source, { "notes.ts": after }), style).toEqual(EMPTY_PLAN);
    if (style !== "untyped") files[`handlers/${style}.ts`] = after;
  }
  expectToTypeCheck(createProject(files));
});

test("handlers that moved to another file are added to there", async () => {
  const { files } = await planStubs(createSource("get", "put"), { "all.ts": createHandlerFile(" get() {} ") });
  expect(files.map(({ path }) => path)).toEqual(["all.ts"]);
});

test("removed capabilities and groups are reported and kept", async () => {
  const files = {
    "notes.ts": createHandlerFile(" get() {}, old() {} "),
    "tags.ts": createHandlerFile(" list() {} ").replaceAll("Notes", "Tags"),
    "store.ts": "export const store = { rows: [] };",
  };
  expect(await planStubs(createSource("get"), files)).toEqual({ ...EMPTY_PLAN, removed: ["notes.old", "tags.list"] });
});

test.each([
  ["notes.ts", createHandlerFile(" get() { "), "it has a syntax error on line 2"],
  ["notes.ts", createHandlerFile(" get() { const = 1 } "), "it has a syntax error on line 2"],
  ["notes.ts", "export class Notes {}", "it has no object of handlers"],
  ["NOTES.ts", "export const other = 1;", "it has no object of handlers"],
  ["notes.ts", Buffer.from(`\ufeff${createHandlerFile("")}`, "utf16le"), "line 1 is not valid UTF-8"],
  ["notes.ts/inside.ts", "", "it is not a regular file"],
])("an invalid file is reported and not changed (%#)", async (name, content, cause) => {
  const errors = [expect.stringContaining(`${name.split("/")[0]} was not changed: ${cause}`)];
  expect(await planStubs(createSource("get", "put"), { [name]: content })).toEqual({ ...EMPTY_PLAN, errors });
});

test("no stub overrides a handler that is spread in", async () => {
  const warnings = [expect.stringContaining("a spread or a computed name hides whether it has `put`")];
  expect(await planStubs(createSource("get", "put"), { "notes.ts": createHandlerFile(" ...rest, get() {} ") })).toEqual(
    {
      ...EMPTY_PLAN,
      warnings,
    },
  );
});

test("hundreds of handlers are added at once", async () => {
  const names = Array.from({ length: 800 }, (_, n) => `op${n}`);
  const { files } = await planStubs(createSource(...names), { "notes.ts": createHandlerFile("") });
  expect(await planStubs(createSource(...names), { "notes.ts": files[0]?.text ?? "" })).toEqual(EMPTY_PLAN);
});

const REPORT_PARSER = `process.on("exit", () => {
  if (Object.keys(require.cache).some((path) => path.includes("typescript-parser"))) console.log("loaded the parser");
});`;

function createProbedProject(files: Record<string, string>) {
  const directory = createTestDirectory({ "probe.cjs": REPORT_PARSER, ...files });
  const env = { XDG_CACHE_HOME: directory.path("cache") };
  const run = (...args: string[]) =>
    directory.run(process.execPath, ["-r", "./probe.cjs", EXECUTABLE, ...args], { env });
  return { directory, run };
}

test("a build loads the TypeScript parser only if a handler file was edited or must change", () => {
  const { directory, run } = createProbedProject({ "api.bsig": createSource("get") });
  const build = () => run("build", "api.bsig", "-o", "generated", "--emit", "server", "--handlers", "handlers").stdout;
  expect(build()).toMatch(/1 handler added to handlers\n$/);
  directory.write({ "handlers/store.ts": "export const rows = [];" });
  expect(build()).toMatch(/unchanged\n$/);

  directory.write({ "api.bsig": createSource("get", "put") });
  expect(build()).toMatch(/1 handler added to handlers\nloaded the parser\n$/);
  expect(build()).toMatch(/unchanged\n$/);

  const output = directory.snapshot("generated");
  directory.write({ "handlers/notes.ts": createHandlerFile(" get() {}, put() {}, old() {} ") });
  expect(build()).toMatch(/unchanged\nloaded the parser\n$/);
  expect(build()).toMatch(/unchanged\n$/);
  expect(directory.snapshot("generated")).toEqual(output);

  directory.write({ "handlers/notes.ts": createHandlerFile(" get() {} ") });
  expect(build()).toContain("1 handler added");
});

test.each([
  ["notes.ts", createHandlerFile(" get() {} "), false],
  ["billing/all.ts", createHandlerFile(" get() {} "), true],
  ["notes.ts", `${TYPE_IMPORT}export const mine: NotesHandlers = { get() {} };`, true],
  ["all.ts", `${TYPE_IMPORT}export const mine = { get() {} } satisfies NotesHandlers;`, true],
  ["notes.ts", `${TYPE_IMPORT}const mine: NotesHandlers = { get() {} };\nexport { mine as notes };`, true],
  ["notes.mjs", '/** @type {import("../server.js").NotesHandlers} */\nexport const mine = { get() {} };', true],
])("a server finds handlers in %s, and parses them only if they may have moved", (path, text, loadsParser) => {
  const { run } = createProbedProject({ "api.bsig": createSource("get"), [`handlers/${path}`]: text });
  const { status, stdout, stderr } = run("stdio", "api.bsig");
  expect(status, stderr).toBe(0);
  expect((stdout + stderr).includes("loaded the parser")).toBe(loadsParser);
});

test("a class of handlers is left alone, with a warning of what it lacks", async () => {
  const text = `${TYPE_IMPORT}export class Notes implements NotesHandlers { get = () => this.helper(); helper() { return ""; } }`;
  expect(await planStubs(createSource("get"), { "notes.ts": text })).toEqual(EMPTY_PLAN);
  expect(await planStubs(createSource("get", "list"), { "notes.ts": text })).toEqual({
    ...EMPTY_PLAN,
    warnings: [expect.stringContaining("its class does not declare `list`")],
  });
});

test("handlers in a subdirectory or in JavaScript get stubs, and no second skeleton", async () => {
  const comment = '/** @type {import("../../generated/server.js").NotesHandlers} */\n';
  for (const [path, text] of [
    ["billing/mine.ts", createHandlerFile("get() {}")],
    ["notes.js", "export const notes = { get() {} };"],
    ["notes.mjs", "export default { get() {} };"],
    ["billing/mine.js", `${comment}export const notes = { get() {} };`],
  ]) {
    const files = { [path]: text, "a.test.ts": createHandlerFile(""), "node_modules/a.ts": createHandlerFile("") };
    expect(await planStubs(createSource("get"), files)).toEqual(EMPTY_PLAN);
    expect(await planStubs(createSource("get", "put"), files)).toMatchObject({
      files: [{ path }],
      added: ["notes.put"],
    });
  }
});

test.each([
  ["notes.cjs", "const notes = { get() {} };\nmodule.exports = { notes };", "CommonJS"],
  ["notes.js", "exports.notes = make();", "no object of handlers"],
  ["notes/index.ts", "export const notes = { get() {} };", "once it has the type NotesHandlers"],
])("%s gets a warning, and no second skeleton", async (path, text, warning) => {
  const warnings = [expect.stringContaining(warning)];
  expect(await planStubs(createSource("get", "put"), { [path]: text })).toEqual({ ...EMPTY_PLAN, warnings });
});
