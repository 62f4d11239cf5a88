import { createHash } from "node:crypto";
import { basename, join, relative } from "node:path";
import { type BuildOptions, build, type Plugin, type PluginBuild } from "esbuild";
import { COMMAND_BUNDLES, getBundleName, MAIN_BUNDLE } from "../cli/loader/bundles.js";
import { MCP_CLIENT_PACKAGE } from "../codegen/sdk/mcp-connect.js";
import { type BuiltFile, DIST, ENTRY_POINTS, EXECUTABLE, EXTERNALS, ROOT, TOKENIZER_SOURCE } from "./project.js";
import { TREE_SHAKE_TYPESCRIPT } from "./typescript-parser.js";

export interface BundleResult {
  readonly files: BuiltFile[];
  /** The bundled source files, relative to the project root. */
  readonly inputs: string[];
}

export const NODE_BUILD_OPTIONS: BuildOptions = {
  platform: "node",
  format: "cjs",
  mainFields: ["module", "main"],
  define: { "import.meta.dirname": "__dirname" },
};

/** Commander needs this module only for commands that are executables of their own, and it is slow to load. */
const OMIT_CHILD_PROCESS: Plugin = {
  name: "omit-child-process",
  setup({ onResolve, onLoad }: PluginBuild): void {
    onResolve({ filter: /^node:child_process$/ }, ({ path, importer }) =>
      /node_modules[\\/]commander[\\/]/.test(importer) ? { path, namespace: "empty" } : undefined,
    );
    onLoad({ filter: /./, namespace: "empty" }, () => ({ contents: "" }));
  },
};

const RESTRICT_NODE_IMPORTS: Plugin = {
  name: "restrict-node-imports",
  setup({ onResolve }: PluginBuild): void {
    onResolve({ filter: /^node:/ }, ({ path, importer }) =>
      /^(runtime|server)[\\/](.+[\\/])?node[\\/]/.test(relative(ROOT, importer)) ? { path, external: true } : undefined,
    );
  },
};

const MCP_BUNDLE = "mcp-client.cjs";

/**
 * Few commands need the MCP client, so it is a separate bundle. As an installed dependency it would be 25 times as
 * large.
 */
const EXTERNALIZE_MCP_CLIENT: Plugin = {
  name: "externalize-mcp-client",
  setup({ onResolve }: PluginBuild): void {
    onResolve({ filter: new RegExp(`^${MCP_CLIENT_PACKAGE}$`) }, () => ({ path: `./${MCP_BUNDLE}`, external: true }));
  },
};

/** Modules that few commands need and that would slow the start-up of all, by the name of their bundle. */
const LAZY_MODULES = {
  "markdown.cjs": "codegen/emitters/docs/markdown.ts",
  "typescript-parser.cjs": "codegen/handlers/typescript-parser.ts",
};

const EXTERNALIZE_LAZY_MODULES: Plugin = {
  name: "externalize-lazy-modules",
  setup({ onResolve }: PluginBuild): void {
    for (const [name, source] of Object.entries(LAZY_MODULES)) {
      onResolve({ filter: new RegExp(`/${basename(source, ".ts")}\\.js$`) }, ({ path, resolveDir }) =>
        join(resolveDir, path.replace(/js$/, "ts")) === join(ROOT, source)
          ? { path: `./${name}`, external: true }
          : undefined,
      );
    }
  },
};

export async function bundlePackage(): Promise<BundleResult> {
  const cliBundles = [MAIN_BUNDLE, ...Object.keys(COMMAND_BUNDLES)].map(bundleCli);
  const parts = await Promise.all([
    bundleLibrary(),
    ...cliBundles,
    bundleLazyModule(MCP_CLIENT_PACKAGE, MCP_BUNDLE),
    ...Object.entries(LAZY_MODULES).map(([name, source]) => bundleLazyModule(source, name)),
    bundleLazyModule("editor/server/main.ts", "lsp.cjs"),
    bundleExecutable(),
  ]);
  return { files: parts.flatMap(({ files }) => files), inputs: parts.flatMap(({ inputs }) => inputs) };
}

/**
 * Bundles the package's exports for browsers, so that a `node:` import outside a directory named `node` fails the
 * build. `buildPlayground` builds the tokenizer's export.
 */
async function bundleLibrary(): Promise<BundleResult> {
  const entryPoints = ENTRY_POINTS.filter(({ source }) => source !== TOKENIZER_SOURCE);
  const { files, inputs } = await runEsbuild({
    entryPoints: entryPoints.map(({ source, bundle }) => ({ in: source, out: relative(DIST, bundle).slice(0, -3) })),
    outdir: DIST,
    platform: "browser",
    format: "esm",
    // Without splitting, a dynamically imported dependency would become a static import.
    splitting: true,
    chunkNames: "chunks/[hash]",
    plugins: [RESTRICT_NODE_IMPORTS],
  });
  const isChunk = (file: BuiltFile): number => Number(file.path.startsWith(join(DIST, "chunks")));
  // No chunk has side effects, and a user's bundler would warn of each import that is there only for them.
  const cleanedFiles = files.map((file) => ({
    ...file,
    content: file.content.replace(/^import "[./\w]+\.js";\n/gm, ""),
  }));
  return { files: cleanedFiles.sort((a, b) => isChunk(b) - isChunk(a)), inputs };
}

/**
 * Omits other commands from a command bundle. The main bundle has all of them, for a command line such as `bsig --
 * build`.
 */
function excludeOtherCommands(name: string): Plugin {
  return {
    name: "exclude-other-commands",
    setup({ onResolve }: PluginBuild): void {
      onResolve({ filter: /^\.\/commands\// }, ({ path, kind }) =>
        name !== MAIN_BUNDLE && kind === "dynamic-import" && getBundleName(basename(path, ".js")) !== name
          ? { path, external: true }
          : undefined,
      );
    },
  };
}

async function bundleCli(name: string): Promise<BundleResult> {
  const { files, inputs } = await runEsbuild({
    ...NODE_BUILD_OPTIONS,
    entryPoints: ["cli/main.ts"],
    outfile: join(DIST, name),
    minifyWhitespace: true,
    minifySyntax: true,
    plugins: [OMIT_CHILD_PROCESS, EXTERNALIZE_MCP_CLIENT, EXTERNALIZE_LAZY_MODULES, excludeOtherCommands(name)],
    // A script restored from a code cache cannot `import()`. `require` loads ES modules too on every supported Node.
    supported: { "dynamic-import": false },
  });
  // The first line is the key of the code cache.
  const prependDigest = ({ path, content }: BuiltFile): BuiltFile => ({
    path,
    content: `// ${createHash("sha256").update(content).digest("hex").slice(0, 20)}\n${escapeNonAscii(content)}`,
  });
  return { files: files.map(prependDigest), inputs };
}

/** esbuild leaves regular expressions unescaped, and one such character doubles the size of the source in memory. */
function escapeNonAscii(code: string): string {
  return code.replace(/[\u0080-\uffff]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

function bundleLazyModule(entryPoint: string, name: string): Promise<BundleResult> {
  return runEsbuild({
    ...NODE_BUILD_OPTIONS,
    entryPoints: [entryPoint],
    outfile: join(DIST, name),
    minifyWhitespace: true,
    minifySyntax: true,
    plugins: [TREE_SHAKE_TYPESCRIPT],
  });
}

async function bundleExecutable(): Promise<BundleResult> {
  const { files, inputs } = await runEsbuild({
    ...NODE_BUILD_OPTIONS,
    entryPoints: ["cli/loader/bsig.ts"],
    outfile: EXECUTABLE,
    banner: { js: "#!/usr/bin/env node" },
  });
  return { files: files.map((file) => ({ ...file, mode: 0o755 })), inputs };
}

export async function runEsbuild(options: BuildOptions): Promise<BundleResult> {
  const { outputFiles, metafile } = await build({
    external: EXTERNALS,
    ...options,
    absWorkingDir: ROOT,
    bundle: true,
    target: "es2023",
    legalComments: "none",
    write: false,
    metafile: true,
  });
  return {
    files: outputFiles.map(({ path, text }) => ({ path, content: text })),
    inputs: Object.values(metafile.outputs).flatMap(({ inputs }) => Object.keys(inputs)),
  };
}
