import {
  accessSync,
  chmodSync,
  chownSync,
  constants,
  existsSync,
  mkdirSync,
  rmdirSync,
  rmSync,
  statSync,
} from "node:fs";
import { dirname, resolve } from "node:path";
import { type StagedFile, stageFile } from "../../runtime/node/atomic-file.js";
import { runFileOperation } from "../errors.js";
import { deferTermination } from "../lifetime.js";
import { resolveRealPath } from "../paths.js";
import { showPhaseStatus } from "../terminal.js";

export interface FileWrite {
  readonly path: string;
  readonly content: string | Uint8Array;
  /** Preserves the mode, owner and symbolic link of an existing file, and flushes the content before the rename. */
  readonly isUserFile?: boolean;
  readonly mode?: number;
}

export interface FileRemoval {
  readonly path: string;
  /** Directories between `root` and `path` are removed too, once they are empty. */
  readonly root: string;
}

/** Stages every write in a temporary file before it renames or removes any file, so a failed write changes nothing. */
export function applyChanges(writes: readonly FileWrite[], removals: readonly FileRemoval[] = []): void {
  const staged: { file: StagedFile; target: string }[] = [];
  const existingDirectories = new Set<string>();
  const createdDirectories: string[] = [];
  showPhaseStatus("Writing files");
  deferTermination();
  try {
    for (const { path, content, isUserFile, mode } of writes) {
      runFileOperation("write", path, () => {
        const target = isUserFile ? resolveRealPath(path) : resolve(path);
        const directory = dirname(target);
        if (!existingDirectories.has(directory)) createDirectory(directory, createdDirectories);
        existingDirectories.add(directory);
        const oldStats = isUserFile ? statSync(target, { throwIfNoEntry: false }) : undefined;
        if (oldStats !== undefined) accessSync(target, constants.W_OK);
        const file = stageFile(target, content, { mode: oldStats?.mode ?? mode, flush: oldStats !== undefined });
        staged.push({ file, target });
        if (oldStats === undefined) return;
        if (process.getuid?.() === 0) chownSync(file.temporaryPath, oldStats.uid, oldStats.gid);
        chmodSync(file.temporaryPath, oldStats.mode);
      });
    }
    // Removals run first: on a case-insensitive file system, an old `Foo.ts` and a new `foo.ts` are the same file.
    for (const { path } of removals) runFileOperation("remove", path, () => rmSync(path, { force: true }));
    for (const { file, target } of staged) runFileOperation("write", target, file.commit);
  } catch (error) {
    for (const { file } of staged) file.discard();
    for (const directory of createdDirectories.reverse()) removeIfEmpty(directory);
    throw error;
  }
  for (const { path, root } of removals) {
    let directory = dirname(resolve(path));
    while (directory !== resolve(root) && removeIfEmpty(directory)) directory = dirname(directory);
  }
}

/** Creates `directory` and its missing parents, and appends each to `created`. */
function createDirectory(directory: string, created: string[]): void {
  if (existsSync(directory)) return;
  if (dirname(directory) !== directory) createDirectory(dirname(directory), created);
  mkdirSync(directory, { recursive: true });
  created.push(directory);
}

function removeIfEmpty(directory: string): boolean {
  try {
    rmdirSync(directory);
    return true;
  } catch {
    return false;
  }
}
