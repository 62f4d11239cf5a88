import { lstatSync, readdirSync } from "node:fs";
import { basename, join, resolve, sep } from "node:path";
import type { Command } from "commander";
import {
  completePackageManifest,
  EXAMPLE_FILES,
  generateProjectTemplate,
  TSCONFIG_FILE,
} from "../../codegen/project-template.js";
import type { OutputFile } from "../../compiler/emit/index.js";
import { isObject } from "../../runtime/validation/json.js";
import { InputError, runFileOperation } from "../errors.js";
import { formatExamples, parseNonEmpty } from "../flags.js";
import { readText } from "../input/read-text.js";
import { PACKAGE_ROOT } from "../installation.js";
import { applyChanges } from "../output/apply-changes.js";
import { formatIndentedList, print } from "../terminal.js";

const NEW_PROJECT_SCRIPTS = [
  "npm start      # calls the handlers through the generated client",
  "npm run dev    # serves REST, MCP, Bowline and reference docs",
];

export function defineCommand(command: Command): void {
  command
    .argument("[directory]", "a new or an existing project; no file is overwritten", parseNonEmpty, ".")
    .addHelpText("after", formatExamples("init shop", "init"))
    .action(runInit);
}

function runInit(directory: string): void {
  const bsigDependency = `file:${PACKAGE_ROOT.replaceAll(sep, "/")}`;
  const isExistingProject = hasFile(directory, "package.json");
  const template = isExistingProject
    ? selectAdditionalFiles(directory)
    : generateProjectTemplate({ name: toPackageName(directory), bsigDependency });
  const files = [
    ...(isExistingProject ? updatePackageManifest(directory, bsigDependency) : []),
    ...updateGitignore(directory),
    ...template.filter(({ path }) => !hasFile(directory, path)),
  ];
  if (files.length === 0) {
    print("The project is already set up.");
    return;
  }
  const filesByHeading = {
    Created: files.filter(({ path }) => !hasFile(directory, path)),
    "Added to": files.filter(({ path }) => hasFile(directory, path)),
    Kept: template.filter(({ path }) => hasFile(directory, path)),
  };
  applyChanges(files.map(({ path, text }) => ({ path: join(directory, path), content: text, isUserFile: true })));
  for (const [heading, sectionFiles] of Object.entries(filesByHeading)) {
    if (sectionFiles.length > 0)
      print(`${heading}\n${formatIndentedList(sectionFiles.map(({ path }) => join(directory, path)))}`);
  }
  const location = resolve(directory) === process.cwd() ? "" : `, in ${directory},`;
  const hasAddedScripts = files.some(({ text }) => text.includes('"bsig:build"'));
  const scripts = hasAddedScripts
    ? ["npm run bsig:build", "npm run bsig:dev"]
    : isExistingProject
      ? []
      : NEW_PROJECT_SCRIPTS;
  print(`\nNext${location} run\n${formatIndentedList(["npm install", ...scripts])}`);
}

function hasFile(directory: string, name: string): boolean {
  const path = join(directory, name);
  return runFileOperation("write", path, () => lstatSync(path, { throwIfNoEntry: false })) !== undefined;
}

/** Returns the template files for an existing project. It gets the example only if `api` has no source. */
function selectAdditionalFiles(directory: string): OutputFile[] {
  const apiDirectory = join(directory, "api");
  const apiFiles = hasFile(directory, "api")
    ? runFileOperation("read", apiDirectory, () => readdirSync(apiDirectory, { recursive: true, encoding: "utf8" }))
    : [];
  return [
    // A tsconfig.json would take precedence over it.
    ...(hasFile(directory, "jsconfig.json") ? [] : [TSCONFIG_FILE]),
    ...(apiFiles.some((name) => name.endsWith(".bsig")) ? [] : EXAMPLE_FILES),
  ];
}

/** Returns package.json with what it lacks, in its own indentation and line endings, or nothing if it is complete. */
function updatePackageManifest(directory: string, bsigDependency: string): OutputFile[] {
  const path = join(directory, "package.json");
  const oldText = readText(path);
  let manifest: unknown;
  try {
    manifest = JSON.parse(oldText.trim());
  } catch (error) {
    throw new InputError(`${path} is not valid JSON: ${(error as Error).message}`);
  }
  if (!isObject(manifest)) throw new InputError(`${path} must contain a JSON object`);
  const completed = completePackageManifest(manifest, bsigDependency);
  if (JSON.stringify(completed) === JSON.stringify(manifest)) return [];
  const json = JSON.stringify(completed, undefined, /^[ \t]+(?=")/m.exec(oldText)?.[0] ?? 2);
  return [{ path: "package.json", text: `${json}\n`.replaceAll("\n", getLineEnding(oldText)) }];
}

/** Returns .gitignore with the entries that it lacks. An existing `generated` directory may be committed on purpose. */
function updateGitignore(directory: string): OutputFile[] {
  const oldText = hasFile(directory, ".gitignore") ? readText(join(directory, ".gitignore")) : "";
  const entries = oldText.split("\n").map((line) => line.trim().replace(/^\/|\/$/g, ""));
  const names = ["node_modules", ...(hasFile(directory, "generated") ? [] : ["generated"])];
  const lines = names.filter((name) => !entries.includes(name)).map((name) => `/${name}/\n`);
  if (lines.length === 0) return [];
  const addition = (/[^\n]$/.test(oldText) ? "\n" : "") + lines.join("");
  return [{ path: ".gitignore", text: oldText + addition.replaceAll("\n", getLineEnding(oldText)) }];
}

function getLineEnding(text: string): string {
  return text.includes("\r\n") ? "\r\n" : "\n";
}

/** Converts the directory's name to the characters that npm allows in a package name. */
function toPackageName(directory: string): string {
  const words = basename(resolve(directory))
    .toLowerCase()
    .normalize("NFD")
    .replace(/\p{M}/gu, "")
    .match(/[a-z\d]+/g);
  return words?.join("-") ?? "api";
}
