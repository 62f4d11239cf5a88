import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { installPackages, runOrExit } from "../../scripts/install.mjs";
import { ROOT } from "../../scripts/project.js";
import { BENCH_DIRECTORY } from "./workspace.js";

/** The commit of the last release. */
export const BASELINE_COMMIT = "d3992bd";

/**
 * Returns the executable of `BASELINE_COMMIT`. It is in the checkout that BENCH_BASELINE names, or else in
 * bench/.baseline, which is built from the git history on first use.
 */
export function getBaselineExecutable(): string {
  const { BENCH_BASELINE } = process.env;
  const directory = BENCH_BASELINE ? resolve(BENCH_BASELINE) : join(BENCH_DIRECTORY, ".baseline");
  const executable = join(directory, "dist/bsig.cjs");
  if (existsSync(executable)) return executable;
  if (BENCH_BASELINE) throw new Error(`BENCH_BASELINE must name a built checkout, but there is no ${executable}`);
  console.error(`Building commit ${BASELINE_COMMIT} in bench/.baseline`);
  mkdirSync(directory, { recursive: true });
  const archive = execFileSync("git", ["archive", BASELINE_COMMIT], { cwd: ROOT, maxBuffer: Infinity });
  execFileSync("tar", ["-x"], { cwd: directory, input: archive });
  installPackages(directory);
  runOrExit(process.execPath, ["--import", "tsx", "scripts/build.ts"], directory);
  return executable;
}
