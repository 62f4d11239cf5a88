import { existsSync, readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { dirname, join, resolve, sep } from "node:path";
import { getOrInsert } from "../../collections.js";
import { isJsonObject, type JsonObject } from "../../schema/json.js";
import type { ParsedFile } from "../../source.js";
import { ImportResolutionError, type ImportResolver, isRelativeSpecifier } from "../imports.js";

const SOURCE_EXTENSION = /\.bsig$/i;
const PACKAGE_SPECIFIER = /^((?:@[\w~-][\w.~-]*\/)?[\w~-][\w.~-]*)(?:\/(.+))?$/;

/**
 * Creates the resolver of imports on the file system. It reads only .bsig files, and the `bsig` field of a package.json.
 *
 * @param programFiles - An import of one of these gives that file, by whatever path it is reached.
 * @param readFile - Reads and parses the file at a real path.
 * @param onLookup - Is called once with each path that decides what an import gives, even if it does not exist.
 */
export function createFileResolver(
  programFiles: readonly ParsedFile[],
  readFile: (realPath: string) => ParsedFile,
  onLookup?: (path: string) => void,
): ImportResolver {
  const lookedUpPaths = new Set<string>();
  function recordLookup(path: string): void {
    if (!lookedUpPaths.has(path)) onLookup?.(path);
    lookedUpPaths.add(path);
  }
  let filesByRealPath: Map<string, ParsedFile> | undefined;
  return (specifier, importerPath) => {
    filesByRealPath ??= new Map(programFiles.map((file) => [getRealPath(file.path), file]));
    const files = filesByRealPath;
    try {
      const directory = dirname(getRealPath(importerPath));
      const target = isRelativeSpecifier(specifier)
        ? resolve(directory, specifier)
        : resolvePackage(specifier, directory, recordLookup);
      for (const path of [`${target}.bsig`, target]) recordLookup(path);
      return listSourceFiles(target).map((path) => getOrInsert(files, path, () => readFile(path)));
    } catch (error) {
      throw new ImportResolutionError((error as Error).message);
    }
  };
}

/** Returns the files of each BSig library among the dependencies in the package.json nearest to `importerPath`. */
export function listLibraryPackages(
  importerPath: string,
  resolveImport: ImportResolver,
): [string, readonly ParsedFile[]][] {
  const manifestPath = findUpwards(dirname(importerPath), "package.json");
  const { dependencies, devDependencies } = manifestPath === undefined ? {} : readManifest(manifestPath);
  return Object.keys({ ...(dependencies as JsonObject), ...(devDependencies as JsonObject) }).flatMap((name) => {
    try {
      return [[name, resolveImport(name, importerPath)]];
    } catch (error) {
      if (error instanceof ImportResolutionError) return [];
      throw error;
    }
  });
}

/** An editor's buffer may not exist on disk yet. */
function getRealPath(path: string): string {
  return existsSync(path) ? realpathSync.native(path) : resolve(path);
}

function findUpwards(directory: string, relativePath: string): string | undefined {
  const path = join(directory, relativePath);
  if (existsSync(path)) return path;
  return dirname(directory) === directory ? undefined : findUpwards(dirname(directory), relativePath);
}

/** Returns no fields for invalid JSON, since the parser's message would quote the file. */
function readManifest(path: string): JsonObject {
  try {
    const manifest: unknown = JSON.parse(new TextDecoder().decode(readFileSync(path)));
    return isJsonObject(manifest) ? manifest : {};
  } catch {
    return {};
  }
}

function resolvePackage(specifier: string, importerDirectory: string, recordLookup: (path: string) => void): string {
  const [, name, subpath] = PACKAGE_SPECIFIER.exec(specifier) ?? [];
  if (name === undefined) throw new Error('expected a package name, or a path that starts with "./" or "../"');
  const manifestPath = findUpwards(importerDirectory, join("node_modules", name, "package.json"));
  // A package manager removes a package before it installs the next version, in any project above the importer.
  for (let directory = importerDirectory; dirname(directory) !== directory; directory = dirname(directory))
    if (existsSync(join(directory, "package.json")) || existsSync(join(directory, "node_modules")))
      recordLookup(join(directory, "node_modules", name, "package.json"));
  if (manifestPath === undefined) {
    const isLocal = [specifier, `${specifier}.bsig`].some((path) => existsSync(join(importerDirectory, path)));
    throw new Error(`the package ${name} is not installed${isLocal ? `. For the file, write "./${specifier}"` : ""}`);
  }
  const entry = subpath ?? readManifest(manifestPath).bsig;
  if (typeof entry !== "string")
    throw new Error(`the package.json of ${name} has no "bsig" field that names its entry`);
  const target = resolve(dirname(manifestPath), entry);
  if (!`${target}${sep}`.startsWith(`${dirname(manifestPath)}${sep}`))
    throw new Error(`it leads out of the package ${name}`);
  return target;
}

/** Returns the real path of the file at `target`, whose extension is optional, or of each source below that directory. */
function listSourceFiles(target: string): string[] {
  const path = [`${target}.bsig`, target].find((candidate) => existsSync(candidate));
  const paths = path === undefined ? [] : statSync(path).isDirectory() ? listDirectory(path) : [path];
  if (paths.length === 0) throw new Error("there is no such .bsig file");
  // A symbolic link with the right extension can lead to any file.
  const realPaths = paths.map((source) => realpathSync.native(source));
  if (!realPaths.every((realPath) => SOURCE_EXTENSION.test(realPath) && statSync(realPath).isFile()))
    throw new Error("only .bsig files can be imported");
  return realPaths;
}

function listDirectory(directory: string): string[] {
  return readdirSync(directory, { withFileTypes: true })
    .filter(({ name }) => !name.startsWith(".") && name !== "node_modules")
    .sort((a, b) => (a.name.normalize() < b.name.normalize() ? -1 : 1))
    .flatMap((entry) => {
      const path = join(directory, entry.name);
      return entry.isDirectory() ? listDirectory(path) : SOURCE_EXTENSION.test(entry.name) ? [path] : [];
    });
}
