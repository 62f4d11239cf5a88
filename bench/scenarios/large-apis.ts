import { spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, existsSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { EXECUTABLE, ROOT } from "../../scripts/project.js";
import { BASELINE_COMMIT, getBaselineExecutable } from "../harness/baseline.js";
import { computeMedian } from "../harness/measure.js";
import type { BenchmarkReport, RatioResult, TimingRow } from "../harness/report.js";
import { BENCH_DIRECTORY, type BenchWorkspace } from "../harness/workspace.js";

export const title = `GitHub's and Stripe's APIs, against commit ${BASELINE_COMMIT}`;

const GITHUB = join(BENCH_DIRECTORY, "node_modules/@octokit/openapi/generated/api.github.com.json");
const STRIPE = join(ROOT, "../shared/corpus/openapi/stripe-2023-09.yaml");
const MAX_RUNS = 2;
const MAX_CONTRACT_BYTES = 6_000_000;
const INITIALIZE_REQUEST = JSON.stringify({
  jsonrpc: "2.0",
  id: 1,
  method: "initialize",
  params: { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "bench", version: "1" } },
});

interface Job {
  readonly label: string;
  readonly atLeast: number;
  /** Runs before each timed process. */
  readonly prepare?: () => void;
  readonly getArguments: (output: string) => string[];
  /** For a server: its standard input, and the text in the line that it prints when it is ready. */
  readonly server?: { readonly input: string; readonly readyText: string };
}

export async function run(workspace: BenchWorkspace, runs: number): Promise<BenchmarkReport> {
  const baseline = getBaselineExecutable();
  const rows: TimingRow[] = [];
  const ratios: RatioResult[] = [];
  const notes = [
    `Wall time with a warm code cache, in at most ${MAX_RUNS} runs. Both builds read the sources that the older one imports.`,
    "`dev` is ready when it prints its URL, and `mcp serve` when it has responded to `initialize`.",
    "With unchanged sources, `mcp serve` responds from its cache and compiles afterwards.",
  ];

  /** Adds the results of `job`. Returns the output directories of the warm-up runs. */
  async function compareBuilds(job: Job): Promise<{ before: string; after: string }> {
    const [before, after] = [workspace.createUniquePath(), workspace.createUniquePath()];
    await timeJob(workspace, baseline, job, before);
    await timeJob(workspace, EXECUTABLE, job, after);
    const times = new Map([baseline, EXECUTABLE].map((executable): [string, number[]] => [executable, []]));
    for (let round = 0; round < Math.min(runs, MAX_RUNS); round++) {
      for (const [executable, samples] of times) {
        const output = workspace.createUniquePath();
        samples.push(await timeJob(workspace, executable, job, output));
        rmSync(output, { recursive: true, force: true });
      }
    }
    const [oldTime, newTime] = Array.from(times.values(), computeMedian) as [number, number];
    rows.push(
      { label: `${job.label}, ${BASELINE_COMMIT}`, milliseconds: oldTime },
      { label: job.label, milliseconds: newTime },
    );
    ratios.push({ label: `${job.label}: speed-up`, ratio: oldTime / newTime, atLeast: job.atLeast });
    return { before, after };
  }

  const sources = new Map([["GitHub", (await compareBuilds(createImportJob("GitHub", GITHUB))).before]]);
  if (existsSync(STRIPE)) {
    const source = workspace.createUniquePath();
    await timeJob(workspace, baseline, createImportJob("Stripe", STRIPE), source);
    sources.set("Stripe", source);
    const { before, after } = await compareBuilds({
      label: "Stripe: build",
      atLeast: 3,
      getArguments: (output) => ["build", source, "-o", output],
    });
    const getContractSize = (output: string): number => statSync(join(output, "contract.ts")).size;
    const formatSize = (output: string): string => `${(getContractSize(output) / 1e6).toFixed(1)} MB`;
    ratios.push({
      label: "Stripe: contract.ts to 6 MB",
      ratio: getContractSize(after) / MAX_CONTRACT_BYTES,
      atMost: 1,
    });
    notes.push(`Stripe's contract.ts has ${formatSize(after)}, and had ${formatSize(before)}.`);
  } else notes.push(`Stripe is left out: ${STRIPE} is not there.`);
  for (const [name, source] of sources) {
    for (const job of createServerJobs(name, source)) await compareBuilds(job);
  }
  return { rows, ratios, notes };
}

function createImportJob(name: string, document: string): Job {
  return { label: `${name}: import`, atLeast: 2, getArguments: (output) => ["import", document, "-o", output] };
}

function createServerJobs(name: string, source: string): Job[] {
  const mcp: Job = {
    label: `${name}: mcp serve ready`,
    atLeast: 3,
    getArguments: () => ["mcp", "serve", source, "--mock"],
    server: { input: `${INITIALIZE_REQUEST}\n`, readyText: '"serverInfo"' },
  };
  return [
    {
      label: `${name}: dev ready`,
      atLeast: 3,
      getArguments: () => ["dev", source, "--port", "0", "--json"],
      server: { input: "", readyText: '"url"' },
    },
    mcp,
    {
      ...mcp,
      label: `${name}: mcp serve ready, after an edit`,
      prepare: () => appendFileSync(join(source, "server.bsig"), "// An edit\n"),
    },
  ];
}

/** Returns the milliseconds until the command exits, or until its server is ready. */
async function timeJob(workspace: BenchWorkspace, executable: string, job: Job, output: string): Promise<number> {
  const env = { ...workspace.getEnvironment("warm"), XDG_STATE_HOME: join(workspace.root, "state") };
  job.prepare?.();
  const start = performance.now();
  const child = spawn(workspace.node, [executable, ...job.getArguments(output)], { cwd: workspace.root, env });
  let errorOutput = "";
  child.stderr.on("data", (chunk) => {
    errorOutput += chunk;
  });
  let readyTime: number | undefined;
  if (job.server) child.stdin.write(job.server.input);
  createInterface({ input: child.stdout }).on("line", (line) => {
    if (job.server === undefined || !line.includes(job.server.readyText)) return;
    readyTime = performance.now();
    // The server saves its code cache when it stops.
    child.kill("SIGINT");
  });
  const [status] = await once(child, "close");
  if (job.server ? readyTime === undefined : status !== 0) {
    throw new Error(`${job.label} failed with ${executable}:\n${errorOutput.slice(-4000)}`);
  }
  return (readyTime ?? performance.now()) - start;
}
