import { existsSync, lstatSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { isSafeRelativePath } from "../../codegen/emitters/run.js";
import { findEncodedText, type OutputFile } from "../../compiler/emit/index.js";
import { normalizeLineEndings } from "../../compiler/line-endings.js";
import { InputError, runFileOperation } from "../errors.js";
import { isWithin, resolveRealPath } from "../paths.js";
import { formatIndentedList } from "../terminal.js";
import type { FileRemoval, FileWrite } from "./apply-changes.js";
import {
  computeChecksum,
  formatOutputManifest,
  OUTPUT_MANIFEST_NAME,
  type OutputManifest,
  parseOutputManifest,
} from "./output-manifest.js";

/** Generated files, with the `--emit` kinds that they belong to. */
export interface EmittedOutput {
  readonly kinds: readonly string[];
  readonly files: readonly OutputFile[];
}

export interface OutputPlan {
  readonly writes: readonly (FileWrite & { readonly isNew: boolean })[];
  readonly removals: readonly FileRemoval[];
  readonly unchangedCount: number;
  /** To apply after all other writes. Empty if the manifest is up to date. */
  readonly manifestWrites: readonly FileWrite[];
  /** A message for each file of the user's that the plan would overwrite or delete. */
  readonly conflicts: readonly string[];
}

/** Plans the writes and removals that update `directory` to `emitted`. It only reads. */
export function planOutput(directory: string, emitted: readonly EmittedOutput[]): OutputPlan {
  const isInsideOutput = createContainmentTest(directory);
  const conflicts: string[] = [];
  const manifestPath = join(directory, OUTPUT_MANIFEST_NAME);
  const manifestText = readExistingFile(manifestPath)?.toString();
  const parsedManifest = manifestText === undefined ? undefined : parseOutputManifest(manifestText);
  if (manifestText !== undefined && parsedManifest === undefined) conflicts.push(`${manifestPath} is damaged`);
  const oldManifest: OutputManifest = parsedManifest ?? new Map();
  const newManifest: OutputManifest = new Map();

  const generatedChecksums = new Set([...oldManifest.values()].map(({ checksum }) => checksum));
  const checkForConflict = (name: string, existing: Buffer): void => {
    if (generatedChecksums.has(computeChecksum(existing))) return;
    conflicts.push(`${join(directory, name)} ${oldManifest.has(name) ? "has been edited" : "was not written by bsig"}`);
  };

  const emittedKinds = new Set(emitted.flatMap(({ kinds }) => kinds));
  const emittedNames = new Set(emitted.flatMap(({ files }) => files.map(({ path }) => path)));
  const removals: FileRemoval[] = [];
  for (const [name, entry] of oldManifest) {
    const path = join(directory, name);
    // The manifest is untrusted, because it is checked out with the repository.
    if (emittedNames.has(name) || !isSafeRelativePath(name) || !isInsideOutput(path)) continue;
    const existing = readExistingFile(path);
    if (existing === undefined) continue;
    if (entry.kinds.every((kind) => emittedKinds.has(kind))) {
      checkForConflict(name, existing);
      removals.push({ path, root: directory });
    } else newManifest.set(name, entry);
  }

  // On a case-insensitive file system, removing `Foo.ts` also removes an unchanged `foo.ts`.
  const removedPaths = new Set(removals.map(({ path }) => path.toLowerCase()));
  const writes: OutputPlan["writes"][number][] = [];
  for (const { kinds, files } of emitted) {
    for (const file of files) {
      const name = file.path;
      const path = join(directory, name);
      if (!isInsideOutput(path)) throw new InputError(`cannot write ${path}: it leads out of ${directory}`);
      const encoded = findEncodedText(file);
      const content = encoded ? Buffer.from(encoded.buffer) : Buffer.from(file.text);
      const normalized = normalizeBytes(content);
      newManifest.set(name, { kinds, checksum: computeChecksum(normalized) });
      const existing = readExistingFile(path);
      if (existing?.equals(normalized) && !removedPaths.has(path.toLowerCase())) continue;
      if (existing !== undefined) checkForConflict(name, existing);
      writes.push({ path, content, isNew: existing === undefined });
    }
  }

  const content = formatOutputManifest(newManifest);
  const manifestWrites = content === manifestText ? [] : [{ path: manifestPath, content }];
  return {
    writes,
    removals,
    unchangedCount: emittedNames.size - writes.length,
    manifestWrites,
    conflicts,
  };
}

/** Whether `directory` contains a file `name` that its manifest lists. */
export function hasGeneratedFile(directory: string, name: string): boolean {
  if (!existsSync(join(directory, name))) return false;
  return (
    parseOutputManifest(readExistingFile(join(directory, OUTPUT_MANIFEST_NAME))?.toString() ?? "")?.has(name) ?? false
  );
}

export function throwIfConflicts({ conflicts }: OutputPlan): void {
  if (conflicts.length === 0) return;
  throw new InputError(
    `nothing was written, because work would be lost:\n${formatIndentedList(conflicts)}\nMove it elsewhere, or pass --force to discard it.`,
  );
}

/** Implements `--check`: throws if the plan or `otherWrites` would change any file. */
export function throwIfStale(plan: OutputPlan, otherWrites: readonly FileWrite[] = []): void {
  const stale = [
    ...plan.writes.map(({ path, isNew }) => `${path} ${isNew ? "is missing" : "differs"}`),
    ...plan.removals.map(({ path }) => `${path} is no longer needed`),
    ...otherWrites.map(({ path }) => `${path} needs updating`),
  ];
  if (stale.length === 0) return;
  throw new InputError(
    `the output is stale:\n${formatIndentedList(stale)}\nRun the same command without --check to update it.`,
  );
}

/** Creates a memoized test of whether a file's directory is within `root`, after resolving symbolic links. */
function createContainmentTest(root: string): (path: string) => boolean {
  const realRoot = resolveRealPath(root);
  const results = new Map<string, boolean>();
  return (path) => {
    const directory = dirname(path);
    const isInside = results.get(directory) ?? isWithin(realRoot, resolveRealPath(directory));
    results.set(directory, isInside);
    return isInside;
  };
}

/** Returns a NUL byte for a symbolic link. bsig never generates that, so the link counts as the user's file. */
function readExistingFile(path: string): Buffer | undefined {
  return runFileOperation("write", path, () => {
    const stats = lstatSync(path, { throwIfNoEntry: false });
    if (stats === undefined) return undefined;
    if (stats.isDirectory()) throw new InputError(`cannot write ${path}: it is a directory`);
    return stats.isFile() ? normalizeBytes(readFileSync(path)) : Buffer.from("\0");
  });
}

/** Normalizes line endings, since a checkout with CRLF is not an edit. */
function normalizeBytes(bytes: Buffer): Buffer {
  return bytes.includes(0x0d) ? Buffer.from(normalizeLineEndings(bytes.toString())) : bytes;
}
