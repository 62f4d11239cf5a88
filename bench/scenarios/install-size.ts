import { execSync } from "node:child_process";
import { existsSync, readdirSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { ROOT } from "../../scripts/project.js";
import type { BenchmarkReport } from "../harness/report.js";
import type { BenchWorkspace } from "../harness/workspace.js";

const REPORTED_PACKAGE_COUNT = 6;

export const title = "The size of the package";

export function run(workspace: BenchWorkspace): BenchmarkReport {
  const cwd = dirname(workspace.write("package.json", "{}"));
  const runNpm = (args: string): string => execSync(`npm ${args}`, { cwd, encoding: "utf8", stdio: "pipe" }).trim();
  const tarball = runNpm(`pack "${ROOT}" --ignore-scripts --silent`);
  const { added } = JSON.parse(runNpm(`install ./${tarball} --ignore-scripts --prefer-offline --no-audit --json`));

  const modules = join(cwd, "node_modules");
  const largestPackages = readdirSync(modules)
    .flatMap((name) =>
      name.startsWith("@") ? readdirSync(join(modules, name)).map((child) => `${name}/${child}`) : name,
    )
    .filter((name) => existsSync(join(modules, name, "package.json")))
    .map((name) => ({ name, bytes: sumFileSizes(join(modules, name)) }))
    .sort((a, b) => b.bytes - a.bytes)
    .slice(0, REPORTED_PACKAGE_COUNT);
  return {
    rows: [],
    ratios: [],
    notes: [
      `The tarball: ${formatMegabytes(statSync(join(cwd, tarball)).size)}.`,
      `The files of a new install on ${process.platform}-${process.arch}: ${formatMegabytes(sumFileSizes(modules))} in ${added} packages.`,
      `The largest: ${largestPackages.map(({ name, bytes }) => `${name} ${formatMegabytes(bytes)}`).join(", ")}.`,
    ],
  };
}

function sumFileSizes(directory: string): number {
  return readdirSync(directory, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .reduce((sum, entry) => sum + statSync(join(entry.parentPath, entry.name)).size, 0);
}

function formatMegabytes(bytes: number): string {
  return `${(bytes / 1e6).toFixed(1)} MB`;
}
