import { readFileSync } from "node:fs";
import { join } from "node:path";
import { EXECUTABLE } from "../../scripts/project.js";
import { type MeasuredProgram, measurePrograms } from "../harness/measure.js";
import type { BenchmarkReport } from "../harness/report.js";
import { BENCH_DIRECTORY, type BenchWorkspace } from "../harness/workspace.js";

export const title = "OpenAPI to a TypeScript SDK with TanStack Query and Zod";

const PEERS = join(BENCH_DIRECTORY, "node_modules");
const GITHUB = join(PEERS, "@octokit/openapi/generated/api.github.com.json");
// Its executable only starts this file in a second process, whose memory would go unseen.
const HEY_API = join(PEERS, "@hey-api/openapi-ts/dist/run.mjs");
const HEY_API_PLUGINS = [
  "@hey-api/client-fetch",
  "@hey-api/typescript",
  "@hey-api/sdk",
  "@tanstack/react-query",
  "zod",
];
/** A run of hey-api takes many seconds. */
const MAX_RUNS = 3;

export function run(workspace: BenchWorkspace, runs: number): BenchmarkReport {
  const bsig: MeasuredProgram = {
    args: (output) => [EXECUTABLE, "sdk", GITHUB, "-o", output, "--with", "react-query,zod"],
  };
  const heyApiFlags = ["--silent", "--no-log-file", "--plugins", ...HEY_API_PLUGINS];
  const { warm, cold, heyApi } = measurePrograms(
    workspace,
    {
      warm: bsig,
      cold: { ...bsig, cache: "cold" },
      heyApi: { args: (output) => [HEY_API, "--input", GITHUB, "--output", output, ...heyApiFlags] },
    },
    Math.min(runs, MAX_RUNS),
  );
  return {
    rows: [
      { label: "GitHub: bsig, warm cache", ...warm },
      { label: "GitHub: bsig, cold cache", ...cold },
      { label: "GitHub: hey-api", ...heyApi },
    ],
    ratios: [
      { label: "GitHub: hey-api's time to bsig's, warm", ratio: heyApi.milliseconds / warm.milliseconds, atLeast: 5 },
      { label: "GitHub: hey-api's time to bsig's, cold", ratio: heyApi.milliseconds / cold.milliseconds },
      { label: "GitHub: hey-api's memory to bsig's", ratio: heyApi.megabytes / warm.megabytes },
    ],
    notes: [
      `Medians of at most ${MAX_RUNS} runs. hey-api's plugins: ${HEY_API_PLUGINS.join(", ")}.`,
      `bsig wrote ${describeOutput(warm.output, "queries.ts", "zod.ts")}.`,
      `hey-api wrote ${describeOutput(heyApi.output, "@tanstack/react-query.gen.ts", "zod.gen.ts")}.`,
    ],
  };
}

/** Counts the exports of both integrations, and throws if either is missing. */
function describeOutput(directory: string, queriesFile: string, zodFile: string): string {
  const countMatches = (file: string, pattern: RegExp): number => {
    const count = readFileSync(join(directory, file), "utf8").match(pattern)?.length;
    if (count === undefined) throw new Error(`${join(directory, file)} has no match for ${pattern}`);
    return count;
  };
  const queryCount = countMatches(queriesFile, /^export const \w+(?<!Infinite)Options\b/gm);
  const mutationCount = countMatches(queriesFile, /^export const \w+Mutation\b/gm);
  return `${queryCount} queries, ${mutationCount} mutations and ${countMatches(zodFile, /^export const /gm)} schemas`;
}
