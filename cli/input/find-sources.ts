import { type Dirent, existsSync, readdirSync, realpathSync, statSync } from "node:fs";
import { join } from "node:path";
import { InputError, runFileOperation } from "../errors.js";
import { isWithin } from "../paths.js";

export const SOURCE_FILE_PATTERN = /\.bsig$/i;

const DOCUMENT_FILE_PATTERN = /\.(json|ya?ml)$/i;

/** Is notified of each path just before it is read. */
export interface SourceObserver {
  observeDirectory(path: string): void;
  /** Called for a path argument, and for the target of a symbolic link. */
  observeEntry(path: string): void;
}

/**
 * Lists the files in `paths` and the .bsig files below its directories, without duplicates, in a platform-independent
 * order. A directory without any is an error, unless `allowEmpty` is set.
 */
export function findSources(
  paths: readonly string[],
  observer?: SourceObserver,
  { allowEmpty = false } = {},
): string[] {
  const sources: string[] = [];
  const containsSource = new Map<string, boolean>();

  function visit(path: string, realPath: string, isDirectory: boolean): boolean {
    const cached = containsSource.get(realPath);
    if (cached !== undefined) return cached;
    containsSource.set(realPath, false);
    if (!isDirectory) sources.push(path);
    const found = !isDirectory || visitDirectory(path, realPath);
    containsSource.set(realPath, found);
    return found;
  }

  function visitDirectory(directory: string, realPath: string): boolean {
    observer?.observeDirectory(realPath);
    let found = false;
    for (const entry of listEntries(directory)) {
      const path = join(directory, entry.name);
      const isSource = SOURCE_FILE_PATTERN.test(entry.name);
      if (entry.isSymbolicLink()) {
        // A dangling link is an error only if it has the .bsig extension.
        if (!isSource && !existsSync(path)) continue;
        const target = resolveEntry(path);
        if (target.isDirectory ? isWithin(target.realPath, realPath) : !isSource) continue;
        observer?.observeEntry(target.realPath);
        found = visit(path, target.realPath, target.isDirectory) || found;
      } else if (isSource || entry.isDirectory()) {
        found = visit(path, join(realPath, entry.name), entry.isDirectory()) || found;
      }
    }
    return found;
  }

  for (const path of paths) {
    observer?.observeEntry(path);
    const { realPath, isDirectory } = resolveEntry(path);
    observer?.observeEntry(realPath);
    if (!isDirectory && DOCUMENT_FILE_PATTERN.test(path))
      throw new InputError(`${path} is not BSig. Convert it first: bsig import <document> -o <directory>`);
    if (!visit(path, realPath, isDirectory) && !allowEmpty) throw new InputError(`there is no .bsig file in ${path}`);
  }
  return sources;
}

function resolveEntry(path: string): { realPath: string; isDirectory: boolean } {
  return runFileOperation("read", path, () => ({
    realPath: realpathSync.native(path),
    isDirectory: statSync(path).isDirectory(),
  }));
}

/** Omits hidden entries and node_modules. */
function listEntries(directory: string): Dirent[] {
  return runFileOperation("read", directory, () => readdirSync(directory, { withFileTypes: true }))
    .filter(({ name }) => !name.startsWith(".") && name !== "node_modules")
    .sort((a, b) => (a.name.normalize() < b.name.normalize() ? -1 : 1));
}
