import { execFile } from "node:child_process";
import { expect } from "vitest";
import { getPythonProgram } from "../../scripts/python-tools.js";
import { readCodeBlocks } from "../docs/pages.js";
import type { TestDirectory } from "../support/cli.js";

/** Runs a program of the Python environment without blocking, so that servers in this process can respond. */
export function runPythonProgram(cwd: string, name: string, args: string[], variables: NodeJS.ProcessEnv = {}) {
  const env = { ...process.env, NO_PROXY: "*", PYTHONUTF8: "1", ...variables };
  return new Promise<{ status: number | string; stdout: string; stderr: string }>((resolve) =>
    execFile(getPythonProgram(name), args, { cwd, env }, (error, stdout, stderr) =>
      resolve({ status: error ? (error.code ?? "killed") : 0, stdout, stderr }),
    ),
  );
}

/** Runs `code` as main.py, in which every warning is an error. Returns its output. */
export async function runPython(directory: TestDirectory, code: string, variables: NodeJS.ProcessEnv = {}) {
  directory.write({ "main.py": code });
  const { status, stdout, stderr } = await runPythonProgram(
    directory.root,
    "python",
    ["-Werror", "main.py"],
    variables,
  );
  expect(status, stdout + stderr).toBe(0);
  return stdout;
}

/** Writes the Python SDK of a document, or of BSig given as text, into the package `name`. */
export function generatePythonSdk(directory: TestDirectory, source: object | string, name: string, ...flags: string[]) {
  const path = typeof source === "string" ? "api.bsig" : "api.json";
  directory.write({ [path]: typeof source === "string" ? source : JSON.stringify(source) });
  const { status, stderr } = directory.bsig("sdk", path, "--language", "python", "-o", name, ...flags);
  expect(status, stderr).toBe(0);
}

/** Joins the examples of docs/guides/python.md into one program. */
export function formatGuideProgram() {
  const examples = readCodeBlocks("docs/guides/python.md").filter(({ info }) => info === "python");
  return `# isort: skip_file\n${examples.map(({ text }) => text).join("\n")}\nclient.close()\n`;
}
