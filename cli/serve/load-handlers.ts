import { existsSync, readdirSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import type { HandlerFile } from "../../codegen/handlers/plan.js";
import { buildSkeletons, type Skeleton } from "../../codegen/skeleton.js";
import type { Model } from "../../compiler/model.js";
import { InputError, runFileOperation } from "../errors.js";
import { OutlineCache, readHandlerFiles } from "../handler-files.js";
import type { UserModuleLoader } from "./user-modules.js";

const EXTENSIONS = [".ts", ".mts", ".js", ".mjs", ".cjs"];

/**
 * Lists the directories that may contain the handlers of `source`, in order of precedence. A directory beside the
 * source counts only if its parent is the project root.
 */
export function listHandlerDirectories(source: string, handlersFlag: string | undefined): string[] {
  const isDirectory = (path: string): boolean => runFileOperation("read", path, () => statSync(path)).isDirectory();
  if (handlersFlag !== undefined) {
    if (!isDirectory(handlersFlag))
      throw new InputError(`--handlers must be a directory, but ${handlersFlag} is a file`);
    return [handlersFlag];
  }
  const sourceDirectory = isDirectory(source) ? source : dirname(source);
  const isProjectRoot = (directory: string): boolean =>
    resolve(directory) === process.cwd() || existsSync(join(directory, "package.json"));
  const parent = join(sourceDirectory, "..");
  const parents = !isProjectRoot(sourceDirectory) && isProjectRoot(parent) ? [parent] : [];
  return [sourceDirectory, ...parents].map((directory) => join(directory, "handlers"));
}

/** Loads the handler object of each group that has a file, by group name. Other files run only if these import them. */
export async function loadHandlers(
  model: Model,
  directory: string | undefined,
  loader: UserModuleLoader,
): Promise<object> {
  if (directory === undefined) return {};
  const groups: [string, unknown][] = [];
  for (const { group, fileName, constant, typedConstant } of await locateHandlerModules(
    buildSkeletons(model),
    directory,
  )) {
    const path = join(directory, fileName);
    const { exports } = await loader.load(path);
    // jiti adds a non-enumerable `default` to a module that has none.
    const exportedNames = Object.keys(exports);
    const exportedName = [typedConstant ?? constant, constant, "default"].find((name) => exportedNames.includes(name));
    const handlers = exportedName && exports[exportedName];
    if (typeof handlers !== "object" || handlers === null) {
      const declaration = `export const ${typedConstant ?? constant} = { ... }`;
      throw new InputError(`${path} must export its handlers as \`${declaration}\`, or by default`);
    }
    groups.push([group, handlers]);
  }
  return Object.fromEntries(groups);
}

/**
 * Returns the skeletons of the groups that have handlers, with the actual `fileName`. As in `bsig build`, an object with
 * the group's type counts in any file and under any name, which is `typedConstant`.
 */
async function locateHandlerModules(
  skeletons: readonly Skeleton[],
  directory: string,
): Promise<(Skeleton & { typedConstant: string | undefined })[]> {
  const files = readHandlerFiles(directory);
  const fileNames = new Set(runFileOperation("read", directory, () => readdirSync(directory)));
  const groupFileNames = new Map(
    skeletons.map(({ typeName, fileName }) => {
      const candidates = EXTENSIONS.map((extension) => fileName.replace(/\.ts$/, extension));
      return [typeName, candidates.find((candidate) => fileNames.has(candidate))];
    }),
  );
  const constants = new Map(skeletons.map(({ typeName, constant }) => [typeName, constant]));
  let outlinedFiles: HandlerFile[] = [];
  if (files.some((file) => mayRelocateHandlers(file, groupFileNames, constants))) {
    const cache = new OutlineCache(directory);
    outlinedFiles = await cache.outlineFiles(files, skeletons);
    cache.save(outlinedFiles);
  }
  return skeletons.flatMap((skeleton) => {
    const typedObjects = outlinedFiles.flatMap(({ path, objects }) =>
      objects.filter(({ typeName }) => typeName === skeleton.typeName).map(({ constant }) => ({ path, constant })),
    );
    const typed = typedObjects.find(({ path }) => path === skeleton.fileName) ?? typedObjects[0];
    const fileName = typed?.path ?? groupFileNames.get(skeleton.typeName);
    return fileName === undefined ? [] : { ...skeleton, fileName, typedConstant: typed?.constant };
  });
}

/**
 * Whether `file` mentions the interface of another file's group, or of its own without the declaration that `bsig build`
 * writes. If no file does, every group is under its own name, and the server starts without parsing them.
 */
function mayRelocateHandlers(
  { path, text }: HandlerFile,
  groupFileNames: ReadonlyMap<string, string | undefined>,
  constants: ReadonlyMap<string, string>,
): boolean {
  const isInOwnFile = (typeName: string): boolean =>
    groupFileNames.get(typeName) === path &&
    [" ", "<"].some((next) => text.includes(`export const ${constants.get(typeName)}: ${typeName}${next}`));
  const identifiers = text.match(/[\p{ID_Continue}$]+/gu) ?? [];
  return identifiers.some((name) => groupFileNames.has(name) && !isInOwnFile(name));
}
