// Generates the SDK of every document in the directories or files of the arguments, plain and with every option, and
// checks them with the toolchains that users have. Run `npm ci --prefix scripts/eslint` first, and set SECOND_NODE to
// a Node that strips types unless this one does.
import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { pathToFileURL } from "node:url";
import { EXECUTABLE, listDocuments, ROOT } from "./project.js";

const VARIANTS = {
  plain: [],
  full: ["--validate", "--dates", "--import-extension", "ts", "--with", "zod,msw,react-query"],
};
const SHARED_OPTIONS = {
  strict: true,
  noEmit: true,
  allowImportingTsExtensions: true,
  noUnusedLocals: true,
  skipLibCheck: true,
};
/** The compiler options of each kind of project. Each combines restrictions, so that `tsc` runs only twice. */
const COMPILER_OPTIONS = {
  "strict-browser": {
    target: "es2022",
    lib: ["es2022", "dom"],
    module: "nodenext",
    types: [],
    exactOptionalPropertyTypes: true,
    noPropertyAccessFromIndexSignature: true,
    noUncheckedIndexedAccess: true,
    noImplicitOverride: true,
    verbatimModuleSyntax: true,
    erasableSyntaxOnly: true,
  },
  "commonjs-node": { target: "es2021", lib: ["es2021"], module: "commonjs", types: ["node"] },
};

/** Returns whether `node` exited with 0. Otherwise prints its output under `label`. */
function runNode(label: string, args: readonly string[], node = process.execPath): boolean {
  const { status, stdout, stderr } = spawnSync(node, args, { encoding: "utf8", maxBuffer: 2 ** 28 });
  if (status !== 0) console.error(`${label}:\n${`${stdout}${stderr}`.slice(0, 8000)}`);
  return status === 0;
}

function checkTypes(directory: string): boolean[] {
  return Object.entries(COMPILER_OPTIONS).map(([name, options]) => {
    const path = join(directory, `tsconfig.${name}.json`);
    writeFileSync(path, JSON.stringify({ compilerOptions: { ...SHARED_OPTIONS, ...options } }));
    return runNode(`tsc (${name})`, [join(ROOT, "node_modules/typescript/bin/tsc"), "--project", path]);
  });
}

/** Imports the TypeScript of each SDK in `outputs` directly. */
function checkTypeStripping(outputs: readonly string[], directory: string): boolean {
  const path = join(directory, "import-all.mjs");
  const urls = outputs.flatMap((output) =>
    ["index.ts", "functions.ts", "zod.ts", "msw.ts", "queries.ts"].map((name) => pathToFileURL(join(output, name))),
  );
  writeFileSync(path, urls.map((url) => `import "${url}";\n`).join(""));
  return runNode("type stripping", [path], process.env.SECOND_NODE);
}

function checkSdks(documents: readonly string[], directory: string): boolean {
  writeFileSync(join(directory, "package.json"), '{ "type": "module" }');
  // Validation imports ajv-formats.
  symlinkSync(join(ROOT, "node_modules"), join(directory, "node_modules"), "junction");
  const getOutput = (variant: string, document: string, index: number): string =>
    join(directory, variant, `${index}-${basename(document)}`);
  const results = Object.entries(VARIANTS).flatMap(([variant, options]) =>
    documents.map((document, index) => {
      const args = [EXECUTABLE, "sdk", document, "-o", getOutput(variant, document, index), ...options];
      return runNode(`${document} (${variant})`, args);
    }),
  );
  const fullOutputs = documents.map((document, index) => getOutput("full", document, index));
  results.push(
    ...checkTypes(directory),
    checkTypeStripping(fullOutputs, directory),
    // ESLint is slow, and a plain SDK has no construct that a full one lacks.
    runNode("typescript-eslint", [join(ROOT, "scripts/eslint/lint.mjs"), join(directory, "full")]),
  );
  return !results.includes(false);
}

const documents = process.argv.slice(2).flatMap(listDocuments);
const directory = mkdtempSync(join(tmpdir(), "bsig-sdks-"));
try {
  if (documents.length > 0 && checkSdks(documents, directory)) {
    console.log(`The SDKs of ${documents.length} documents pass every toolchain.`);
  } else process.exitCode = 1;
} finally {
  rmSync(directory, { recursive: true, force: true });
}
