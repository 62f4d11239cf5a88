import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { buildSync } from "esbuild";
import { EXECUTABLE } from "../../scripts/project.js";
import type { BenchmarkReport } from "../harness/report.js";
import { BENCH_DIRECTORY, type BenchWorkspace } from "../harness/workspace.js";

export const title = "One call of GitHub's API in a browser bundle";

const PEERS = join(BENCH_DIRECTORY, "node_modules");
const GITHUB = join(PEERS, "@octokit/openapi/generated/api.github.com.json");
const HEY_API = join(PEERS, "@hey-api/openapi-ts/dist/run.mjs");
const PATH = '{ owner: "octocat", repo: "hello-world" }';

/** Both generators give these functions the same names. Only the first has a target. */
const CALLS = [
  { name: "reposGet", input: PATH, heyApiInput: `{ path: ${PATH} }`, atMost: 1 },
  { name: "issuesListForRepo", input: PATH, heyApiInput: `{ path: ${PATH} }` },
  {
    name: "issuesCreate",
    input: `{ ...${PATH}, body: { title: "Bug" } }`,
    heyApiInput: `{ path: ${PATH}, body: { title: "Bug" } }`,
  },
];

export function run(workspace: BenchWorkspace): BenchmarkReport {
  const [ours, theirs] = [workspace.createUniquePath(), workspace.createUniquePath()];
  const options = { cwd: workspace.root, env: workspace.getEnvironment("warm") };
  execFileSync(workspace.node, [EXECUTABLE, "sdk", GITHUB, "-o", ours], options);
  execFileSync(workspace.node, [HEY_API, "--input", GITHUB, "--output", theirs, "--silent", "--no-log-file"], options);

  const results = CALLS.map(({ name, input, heyApiInput, atMost }) => {
    const bsig = measureGzippedSize(
      ours,
      `import { createConnection, ${name} } from "./functions.js"; console.log(await ${name}(createConnection(), ${input}));`,
    );
    const heyApi = measureGzippedSize(
      theirs,
      `import { ${name} } from "./index.js"; console.log(await ${name}(${heyApiInput}));`,
    );
    return {
      ratio: { label: `${name}: bsig's size to hey-api's`, ratio: bsig / heyApi, ...(atMost && { atMost }) },
      note: `${name}: ${bsig.toLocaleString("en")} bytes with bsig, ${heyApi.toLocaleString("en")} with hey-api.`,
    };
  });
  return {
    rows: [],
    ratios: results.map(({ ratio }) => ratio),
    notes: [
      "Each generator runs with its defaults. Each bundle is one file, minified by esbuild and gzipped at level 9.",
      ...results.map(({ note }) => note),
    ],
  };
}

function measureGzippedSize(directory: string, contents: string): number {
  const { outputFiles } = buildSync({
    stdin: { contents, resolveDir: directory },
    bundle: true,
    minify: true,
    format: "esm",
    platform: "browser",
    write: false,
  });
  return gzipSync(outputFiles[0]?.contents as Uint8Array, { level: 9 }).length;
}
