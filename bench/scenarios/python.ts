import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { EXECUTABLE } from "../../scripts/project.js";
import { getPythonProgram } from "../../scripts/python-tools.js";
import { computeMedian, measurePrograms } from "../harness/measure.js";
import type { BenchmarkReport, RatioResult, TimingRow } from "../harness/report.js";
import { BENCH_DIRECTORY, type BenchWorkspace } from "../harness/workspace.js";

export const title = "OpenAPI to a Python SDK";

const GITHUB = join(BENCH_DIRECTORY, "node_modules/@octokit/openapi/generated/api.github.com.json");
const FIRST_CALL_BUDGET_MS = 300;

/** Prints the milliseconds from after `import httpx, pydantic` to the validated result of `repos.get`. */
const FIRST_CALL = `
import importlib, json, sys, time
import httpx, pydantic
name, path = sys.argv[1:]
with open(path, "rb") as file:
    content = file.read()
start = time.perf_counter()
transport = httpx.MockTransport(lambda request: httpx.Response(200, content=content))
client = importlib.import_module(name).Client(http_client=httpx.Client(transport=transport))
assert client.repos.get(owner="octocat", repo="Hello-World").owner.login == "octocat"
print((time.perf_counter() - start) * 1000)`;

export function run(workspace: BenchWorkspace, runs: number): BenchmarkReport {
  const generate = (language: string) => ({
    args: (output: string) => [EXECUTABLE, "sdk", GITHUB, "--language", language, "-o", output],
  });
  const programs = { typescript: generate("typescript"), python: generate("python") };
  const { typescript, python } = measurePrograms(workspace, programs, runs);
  const rows: TimingRow[] = [
    { label: "GitHub: TypeScript SDK", ...typescript },
    { label: "GitHub: Python SDK", ...python },
  ];
  const ratios: RatioResult[] = [
    {
      label: "GitHub: Python's time to TypeScript's",
      ratio: python.milliseconds / typescript.milliseconds,
      atMost: 1.5,
    },
  ];
  if (process.env.PYTHON_BIN === undefined)
    return {
      rows,
      ratios,
      notes: ["Set PYTHON_BIN to the programs of a Python with httpx and pydantic, to time a call."],
    };

  const { examples } = JSON.parse(readFileSync(GITHUB, "utf8")).components;
  const response = workspace.write("response.json", JSON.stringify(examples["full-repository-default-response"].value));
  const { PYTHONDONTWRITEBYTECODE: _, ...env } = process.env;
  const timeFirstCall = (): number => {
    const args = ["-c", FIRST_CALL, basename(python.output), response];
    return Number(execFileSync(getPythonProgram("python"), args, { cwd: dirname(python.output), env }));
  };
  const uncached = timeFirstCall();
  const cached = computeMedian(Array.from({ length: runs }, timeFirstCall));
  rows.push(
    { label: "GitHub: import and first call", milliseconds: cached },
    { label: "GitHub: the same, once, before Python has cached the bytecode", milliseconds: uncached },
  );
  const label = `GitHub: import and first call to ${FIRST_CALL_BUDGET_MS} ms`;
  ratios.push({ label, ratio: cached / FIRST_CALL_BUDGET_MS, atMost: 1 });
  const note = "The call is `repos.get`. A mock transport returns the document's example, which the SDK validates.";
  return { rows, ratios, notes: [note] };
}
