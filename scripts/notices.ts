import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { type BuiltFile, DIST, ROOT } from "./project.js";

const PACKAGE_DIRECTORY = /^.*node_modules\/(?:@[^/]+\/)?[^/]+/;

/** Builds the notices file, with the licence of each package that `inputs` belong to. */
export function buildLicenseNotices(inputs: readonly string[]): BuiltFile {
  const directories = new Set(inputs.flatMap((input) => PACKAGE_DIRECTORY.exec(input) ?? []));
  const sections = [...directories].sort().map((directory) => formatPackageNotice(join(ROOT, directory)));
  return {
    path: join(DIST, "THIRD-PARTY-NOTICES.txt"),
    content: ["The files in this directory contain the following libraries.\n", ...sections].join(
      `\n${"=".repeat(80)}\n`,
    ),
  };
}

function formatPackageNotice(directory: string): string {
  const { name, version, license } = JSON.parse(readFileSync(join(directory, "package.json"), "utf8"));
  const texts = readdirSync(directory)
    .filter((file) => /^(licen[cs]e|(thirdparty)?notice|copying)/i.test(file))
    .sort()
    .map((file) => readFileSync(join(directory, file), "utf8").trim());
  if (texts.length === 0) throw new Error(`${name} is bundled, but has no licence file`);
  return `${name} ${version} (${license})\n\n${texts.join("\n\n")}\n`;
}
