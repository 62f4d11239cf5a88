// Generates the Python SDK of every document in the directories or files of the arguments. Checks that all their
// modules import, and that they pass `mypy --strict` and ruff.
import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join, resolve } from "node:path";
import { EXECUTABLE, listDocuments } from "./project.js";
import { getPythonProgram, MYPY_ARGUMENTS, RUFF_ARGUMENTS } from "./python-tools.js";

const IMPORT_ALL_MODULES = `
import gc, importlib, pkgutil
gc.disable()
for module in pkgutil.walk_packages(["."]):
    importlib.import_module(module.name)`;

/** Each SDK has the same copy of the runtime, which test/python checks. With this, mypy reads only its signatures. */
const MYPY_CONFIGURATION = "[mypy]\n[mypy-*._runtime.*]\nignore_errors = True\n";

const directory = mkdtempSync(join(tmpdir(), "bsig-python-sdks-"));

/** Returns whether `program` exited with 0. Otherwise prints its output under `label`. */
function runProgram(label: string, program: string, args: readonly string[]): boolean {
  const { status, stdout, stderr, error } = spawnSync(program, args, { cwd: directory, maxBuffer: 2 ** 28 });
  if (status !== 0) console.error(`${label}:\n${error?.message ?? `${stdout}${stderr}`.slice(0, 8000)}`);
  return status === 0;
}

try {
  const documents = process.argv.slice(2).flatMap(listDocuments);
  const results = documents.map((path, index) => {
    const output = `sdk_${index}_${basename(path).toLowerCase().replace(/\W/g, "_")}`;
    return runProgram(path, process.execPath, [EXECUTABLE, "sdk", resolve(path), "--language", "python", "-o", output]);
  });
  writeFileSync(join(directory, "mypy.ini"), MYPY_CONFIGURATION);
  results.push(
    runProgram("import", getPythonProgram("python"), ["-B", "-Werror", "-c", IMPORT_ALL_MODULES]),
    runProgram("ruff", getPythonProgram("ruff"), [...RUFF_ARGUMENTS, "."]),
    runProgram("mypy", getPythonProgram("mypy"), [...MYPY_ARGUMENTS, "."]),
  );
  if (results.includes(false)) process.exitCode = 1;
  else console.log(`The Python SDKs of ${documents.length} documents import, and pass mypy and ruff.`);
} finally {
  rmSync(directory, { recursive: true, force: true });
}
