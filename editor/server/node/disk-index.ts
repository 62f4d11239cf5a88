import { existsSync, type FSWatcher, readdirSync, readFileSync, realpathSync, statSync, watch } from "node:fs";
import { basename, dirname, join, sep } from "node:path";
import { URI } from "vscode-uri";
import { MAX_FILE_SIZE } from "../../../grammar/limits.js";

/** Bounds the breadth-first scan, as a workspace may be a home directory. Directories of open files are always read. */
const MAX_DIRECTORIES = 20_000;

export interface DiskFile {
  readonly uri: string;
  readonly realPath: string;
  /** Without a byte order mark, which an editor does not count as a character. */
  readonly text: string;
}

interface IndexedDirectory {
  readonly realPath: string;
  readonly watcher: FSWatcher | undefined;
  /** True if the server watches this subtree itself, because the editor does not. */
  readonly needsWatcher: boolean;
  isProject: boolean;
}

/** An up-to-date index of the .bsig files in the workspace and near open files. Unreadable files are skipped. */
export class DiskIndex {
  readonly files = new Map<string, DiskFile>();
  isWatchedByEditor = false;
  private readonly directories = new Map<string, IndexedDirectory>();
  private readonly realDirectoryPaths = new Set<string>();
  private readonly roots = new Set<string>();

  constructor(private readonly onChange: () => void) {}

  addRoot(path: string, needsWatcher = !this.isWatchedByEditor): void {
    this.roots.add(path);
    this.indexTree(path, needsWatcher);
    this.onChange();
  }

  removeRoot(path: string): void {
    this.roots.delete(path);
    this.removeTree(path);
    for (const root of this.roots) this.addRoot(root);
    this.onChange();
  }

  /** Indexes the project of an open file that is outside every workspace root, or in an ignored directory. */
  ensureIndexed(uri: string): void {
    const path = uriToPath(uri);
    if (path === undefined || !isSourceFileName(path)) return;
    const isIndexed = (): boolean => this.realDirectoryPaths.has(dirname(resolveReadableSymlinks(path)));
    if (!isIndexed()) this.addRoot(findProjectRoot(dirname(path)), true);
    if (!isIndexed()) this.addRoot(dirname(path), true);
  }

  /** Returns the real paths of the workspace roots and of the directories that contain a package.json. */
  getProjectRoots(): Set<string> {
    const projectRoots = new Set([...this.roots].map(resolveReadableSymlinks));
    for (const { isProject, realPath } of this.directories.values()) if (isProject) projectRoots.add(realPath);
    return projectRoots;
  }

  /** Reindexes a file or directory that may have been created, changed or deleted. */
  refresh(path: string): void {
    const parent = this.directories.get(dirname(path));
    if (isIgnoredName(basename(path)) || dirname(path) === path) return;
    // An editor may report a file in a new directory without reporting the directory.
    if (parent === undefined) this.refresh(dirname(path));
    else if (basename(path) === "package.json") parent.isProject = existsSync(path);
    else {
      const wasIndexed = this.files.delete(path) || this.directories.has(path);
      if (this.directories.has(path)) this.removeTree(path);
      if (this.indexPath(path)) this.indexTree(path, parent.needsWatcher);
      if (!wasIndexed && !this.files.has(path) && !this.directories.has(path)) return;
    }
    this.onChange();
  }

  private indexTree(root: string, needsWatcher: boolean): void {
    const queue = [root];
    const symlinkQueue: string[] = [];
    for (let count = 0; count < MAX_DIRECTORIES; count++) {
      // Symlinks come last, so that a directory is indexed under its real name.
      const path = queue.shift() ?? symlinkQueue.shift();
      if (path === undefined) return;
      const realPath = resolveReadableSymlinks(path);
      if (this.realDirectoryPaths.has(realPath)) continue;
      const watcher = needsWatcher ? this.watchDirectory(path) : undefined;
      const entries = ignoreErrors(() => readdirSync(path, { withFileTypes: true })) ?? [];
      const isProject = entries.some(({ name }) => name === "package.json");
      this.directories.set(path, { realPath, watcher, needsWatcher, isProject });
      this.realDirectoryPaths.add(realPath);
      for (const entry of entries) {
        if (isIgnoredName(entry.name) || (entry.isFile() && !isSourceFileName(entry.name))) continue;
        const child = join(path, entry.name);
        if (entry.isDirectory()) queue.push(child);
        else if (this.indexPath(child) && !isInsideDirectory(resolveReadableSymlinks(child), realPath))
          symlinkQueue.push(child);
      }
    }
  }

  /** Reads `path` if it is a source file. Returns whether it is a directory. */
  private indexPath(path: string): boolean {
    const stats = ignoreErrors(() => statSync(path));
    const file = stats?.isFile() && isSourceFileName(path) ? ignoreErrors(() => readDiskFile(path)) : undefined;
    if (file !== undefined) this.files.set(path, file);
    return stats?.isDirectory() ?? false;
  }

  private watchDirectory(directory: string): FSWatcher | undefined {
    const watcher = ignoreErrors(() => watch(directory, { persistent: false }));
    return watcher
      ?.on("change", (event, name) => {
        if (name && (event === "rename" || isSourceFileName(String(name)))) this.refresh(join(directory, String(name)));
      })
      .on("error", () => this.refresh(directory));
  }

  private removeTree(root: string): void {
    for (const path of this.files.keys()) if (isInsideDirectory(root, path)) this.files.delete(path);
    for (const [path, { watcher, realPath }] of this.directories) {
      if (path !== root && !isInsideDirectory(root, path)) continue;
      watcher?.close();
      this.directories.delete(path);
      this.realDirectoryPaths.delete(realPath);
    }
  }
}

export function readDiskFile(path: string): DiskFile {
  if (statSync(path).size > MAX_FILE_SIZE)
    throw new Error(`${path} is larger than the limit of ${MAX_FILE_SIZE >> 20} MB`);
  const text = new TextDecoder().decode(readFileSync(path));
  return { uri: URI.file(path).toString(), realPath: resolveReadableSymlinks(path), text };
}

/** Returns undefined unless `uri` has the `file` scheme. */
export function uriToPath(uri: string): string | undefined {
  const parsed = ignoreErrors(() => URI.parse(uri));
  return parsed?.scheme === "file" ? join(parsed.fsPath, ".") : undefined;
}

/** Resolves the symbolic links in `path`. Segments that are missing or cannot be read are kept as they are. */
export function resolveReadableSymlinks(path: string): string {
  const realPath = ignoreErrors(() => realpathSync.native(path));
  return realPath ?? (dirname(path) === path ? path : join(resolveReadableSymlinks(dirname(path)), basename(path)));
}

export function isSourceFileName(name: string): boolean {
  return name.toLowerCase().endsWith(".bsig");
}

/**
 * Returns the nearest repository or package root, else the outermost of the consecutive ancestors that contain sources.
 */
function findProjectRoot(directory: string): string {
  for (let current = directory; dirname(current) !== current; current = dirname(current)) {
    if (existsSync(join(current, "package.json")) || existsSync(join(current, ".git"))) return current;
  }
  let outermost = directory;
  while (
    dirname(outermost) !== outermost &&
    ignoreErrors(() => readdirSync(dirname(outermost)))?.some(isSourceFileName)
  )
    outermost = dirname(outermost);
  return outermost;
}

function isIgnoredName(name: string): boolean {
  return name.startsWith(".") || name === "node_modules";
}

function isInsideDirectory(directory: string, path: string): boolean {
  return path.startsWith(directory.endsWith(sep) ? directory : directory + sep);
}

/** Returns undefined if `operation` throws, since files can be deleted during a scan. */
function ignoreErrors<Result>(operation: () => Result): Result | undefined {
  try {
    return operation();
  } catch {
    return undefined;
  }
}
