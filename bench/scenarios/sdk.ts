import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { EXECUTABLE, ROOT } from "../../scripts/project.js";
import { type MeasuredProgram, measurePrograms } from "../harness/measure.js";
import type { BenchmarkReport, RatioResult, TimingRow } from "../harness/report.js";
import { BENCH_DIRECTORY, type BenchWorkspace } from "../harness/workspace.js";

export const title = "OpenAPI to a TypeScript SDK";

const PEERS = join(BENCH_DIRECTORY, "node_modules");
const CORPUS = join(ROOT, "../shared/corpus/openapi");
const GITHUB = join(PEERS, "@octokit/openapi/generated/api.github.com.json");
const DOCUMENTS = [
  { name: "GitHub", path: GITHUB, speedTarget: 5, memoryTarget: 2 },
  { name: "Museum", path: join(CORPUS, "museum.yaml"), speedTarget: 3, memoryTarget: undefined },
  { name: "Stripe", path: join(CORPUS, "stripe-2023-09.yaml"), speedTarget: 3, memoryTarget: undefined },
];

const OAZAPFTS = join(PEERS, "oazapfts/dist/cli.js");
// Its executable only starts this file in a second process, whose memory would go unseen.
const HEY_API = join(PEERS, "@hey-api/openapi-ts/dist/run.mjs");
const TSC = join(PEERS, "typescript/bin/tsc");
const COMPILER_OPTIONS = {
  target: "es2022",
  module: "esnext",
  moduleResolution: "bundler",
  types: [],
  strict: true,
  skipLibCheck: true,
  noEmit: true,
};

export function run(workspace: BenchWorkspace, runs: number): BenchmarkReport {
  const rows: TimingRow[] = [];
  const ratios: RatioResult[] = [];
  const notes = ["Each generator runs with its defaults. A cold run of bsig starts without its code cache."];
  for (const { name, path, speedTarget, memoryTarget } of DOCUMENTS) {
    if (!existsSync(path)) {
      notes.push(`${name} is left out: ${path} is not there.`);
      continue;
    }
    const bsig: MeasuredProgram = { args: (output) => [EXECUTABLE, "sdk", path, "-o", output] };
    const { warm, cold, oazapfts, heyApi } = measurePrograms(
      workspace,
      {
        warm: bsig,
        cold: { ...bsig, cache: "cold" },
        oazapfts: { args: (output) => [OAZAPFTS, path, output] },
        heyApi: { args: (output) => [HEY_API, "--input", path, "--output", output, "--silent", "--no-log-file"] },
      },
      runs,
    );
    rows.push(
      { label: `${name}: bsig, warm cache`, ...warm },
      { label: `${name}: bsig, cold cache`, ...cold },
      { label: `${name}: oazapfts`, ...oazapfts },
      { label: `${name}: hey-api`, ...heyApi },
    );
    ratios.push(
      {
        label: `${name}: oazapfts's time to bsig's, warm`,
        ratio: oazapfts.milliseconds / warm.milliseconds,
        atLeast: speedTarget,
      },
      { label: `${name}: oazapfts's time to bsig's, cold`, ratio: oazapfts.milliseconds / cold.milliseconds },
      { label: `${name}: hey-api's time to bsig's, warm`, ratio: heyApi.milliseconds / warm.milliseconds },
      {
        label: `${name}: oazapfts's memory to bsig's`,
        ratio: oazapfts.megabytes / warm.megabytes,
        atLeast: memoryTarget,
      },
    );
    notes.push(`${name}: ${assertSameCount(warm.output, oazapfts.output)} operations from both bsig and oazapfts.`);
    if (path !== GITHUB) continue;

    const { ours, theirs } = measurePrograms(
      workspace,
      { ours: createTypeCheckProgram(warm.output), theirs: createTypeCheckProgram(heyApi.output) },
      runs,
    );
    rows.push({ label: `${name}: tsc on bsig's SDK`, ...ours }, { label: `${name}: tsc on hey-api's SDK`, ...theirs });
    ratios.push({
      label: `${name}: tsc's time on hey-api's SDK to bsig's`,
      ratio: theirs.milliseconds / ours.milliseconds,
      atLeast: 1,
    });
  }
  return { rows, ratios, notes };
}

/** Each run starts without build information, so it checks everything. */
function createTypeCheckProgram(sdk: string): MeasuredProgram {
  writeFileSync(join(sdk, "tsconfig.json"), JSON.stringify({ compilerOptions: COMPILER_OPTIONS }));
  return { args: (output) => [TSC, "--project", sdk, "--incremental", "--tsBuildInfoFile", output] };
}

function assertSameCount(bsigDirectory: string, peerFile: string): number {
  const ours = readFileSync(join(bsigDirectory, "functions.ts"), "utf8").match(/\broute: "/g)?.length ?? 0;
  const text = readFileSync(peerFile, "utf8");
  // oazapfts writes some operations twice, once under an older name.
  const theirs =
    (text.match(/^export function /gm)?.length ?? 0) - (text.match(/@deprecated Use \{@link/g)?.length ?? 0);
  if (ours === 0 || ours !== theirs) throw new Error(`bsig wrote ${ours} operations, and oazapfts ${theirs}`);
  return ours;
}
