import { readFileSync } from "node:fs";
import { basename, join, relative, resolve } from "node:path";
import type { BuildOptions, Plugin, PluginBuild } from "esbuild";
import { PLAYGROUND_PAGE_CSP } from "../playground/content-security-policy.js";
import { type BundleResult, runEsbuild } from "./bundle.js";
import { buildLicenseNotices } from "./notices.js";
import { type BuiltFile, DIST, ENTRY_POINTS, ROOT, TOKENIZER_SOURCE } from "./project.js";

const SITE_DIRECTORY = join(DIST, "playground");

/**
 * Builds the playground as static files with relative links. Every file name but index.html contains a content hash.
 * The site must be self-contained, so it has the only copy of the tokenizer (2 MB), which the package re-exports.
 */
export async function buildPlayground(): Promise<BuiltFile[]> {
  const tokenizer = await bundleAssets({ tokenizer: TOKENIZER_SOURCE }, {});
  const tokenizerName = basename(tokenizer.files[0]?.path as string);
  const builds = await Promise.all([
    tokenizer,
    // No code splitting, since the page needs nearly all of it on load.
    bundleAssets({ main: "main.ts", styles: "styles/index.css", icon: "icon.svg" }, {}),
    bundleAssets({ bootstrap: "bootstrap.ts" }, { format: "iife" }),
    bundleAssets(
      { worker: "worker/main.ts" },
      { splitting: true, plugins: [externalizeTokenizer(tokenizerName), mergeInitialChunks("worker/methods.ts")] },
    ),
  ]);
  const files = builds.flatMap((result) => result.files);
  const inputs = builds.flatMap((result) => result.inputs);
  const getAssetPath = (name: string): string =>
    relative(SITE_DIRECTORY, files.find(({ path }) => basename(path).startsWith(`${name}-`))?.path as string);
  const page = readFileSync(join(ROOT, "playground/index.html"), "utf8").replace(/%(\w+)%/g, (_, name) =>
    name === "policy" ? PLAYGROUND_PAGE_CSP : getAssetPath(name),
  );
  const licences = buildLicenseNotices(inputs);
  // index.html is written last, so that it never refers to a missing file.
  files.push(
    {
      path: ENTRY_POINTS.find(({ source }) => source === TOKENIZER_SOURCE)?.bundle as string,
      content: `export * from "./${basename(SITE_DIRECTORY)}/${tokenizerName}";\n`,
    },
    { ...licences, path: join(SITE_DIRECTORY, basename(licences.path)) },
    { path: join(SITE_DIRECTORY, "index.html"), content: page },
  );
  return files;
}

function externalizeTokenizer(fileName: string): Plugin {
  return {
    name: "externalize-tokenizer",
    setup({ onResolve }: PluginBuild): void {
      onResolve({ filter: /\/agent\/tokens\.js$/ }, () => ({ path: `./${fileName}`, external: true }));
    },
  };
}

/**
 * esbuild emits a chunk per set of entry points that reach a module. Making every dynamic import depend on `source`
 * puts all of its static imports into one chunk, and so into one request.
 */
function mergeInitialChunks(source: string): Plugin {
  const namespace = "dynamic-import";
  const initialModule = JSON.stringify(resolve(ROOT, "playground", source));
  return {
    name: "merge-initial-chunks",
    setup({ onResolve, onLoad }: PluginBuild): void {
      onResolve({ filter: /^\./ }, ({ kind, path, resolveDir }) =>
        kind === namespace ? { namespace, path: relative(ROOT, resolve(resolveDir, path)) } : undefined,
      );
      onLoad({ filter: /./, namespace }, ({ path }) => ({
        contents: `export * from ${initialModule};\nexport * from ${JSON.stringify(resolve(ROOT, path))};`,
        resolveDir: ROOT,
      }));
    },
  };
}

function bundleAssets(entryPoints: Record<string, string>, options: BuildOptions): Promise<BundleResult> {
  return runEsbuild({
    entryPoints: Object.entries(entryPoints).map(([out, source]) => ({ in: resolve(ROOT, "playground", source), out })),
    outdir: SITE_DIRECTORY,
    entryNames: "[name]-[hash]",
    chunkNames: "part-[hash]",
    loader: { ".bsig": "text", ".svg": "copy" },
    external: [],
    format: "esm",
    charset: "utf8",
    minify: true,
    ...options,
  });
}
