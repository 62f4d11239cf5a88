import { devNull } from "node:os";
import { join } from "node:path";

export const MYPY_ARGUMENTS: readonly string[] = ["--strict", "--python-version=3.10", `--cache-dir=${devNull}`];
export const RUFF_ARGUMENTS: readonly string[] = ["check", "--no-cache", "--target-version=py310"];

/** Returns the path of `python`, `mypy` or `ruff` in the directory `$PYTHON_BIN`, or else its name on the `PATH`. */
export function getPythonProgram(name: string): string {
  return join(process.env.PYTHON_BIN ?? "", name);
}
