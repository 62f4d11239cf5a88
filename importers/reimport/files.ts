import { findValueNode } from "../../compiler/check/lower/value.js";
import { normalizeLineEndings } from "../../compiler/line-endings.js";
import type { Model } from "../../compiler/model.js";
import { type ParsedFile, parseFile } from "../../compiler/source.js";
import type { PreviousCapability, PreviousImport } from "../imported.js";
import { computeCapabilityDigests, computeFileFingerprint } from "../review/digests.js";
import { findOption, findReviewables, type Reviewable } from "../review/reviewables.js";
import type { ImportedCapability, RecordedFile } from "./record.js";
import { IMPORT_RECORD_NAME, type ImportRecord, parseImportRecord } from "./record.js";

export interface ExistingFile {
  readonly parsed: ParsedFile;
  /** Undefined after a syntax error. `capabilities` is then empty, since an unparsed option would look like a review. */
  readonly fingerprint: string | undefined;
  readonly capabilities: readonly Reviewable[];
}

/** The file system access that planning needs. Names are relative to the output directory. */
export interface ImportDirectory {
  readonly path: string;
  /** The relative paths of its .bsig files at any depth, sorted. */
  readonly sourceNames: readonly string[];
  getPath(name: string): string;
  exists(name: string): boolean;
  readText(name: string): string;
}

/** The content of the output directory before the import. */
export interface ExistingImport {
  readonly files: ReadonlyMap<string, ExistingFile>;
  readonly record: ImportRecord;
  readonly recordText: string | undefined;
  /** Why `recordText` is invalid. `record` is then empty. */
  readonly recordError: string | undefined;
}

/** Reads and parses the sources and the import record in `directory`. */
export function readExistingImport(directory: ImportDirectory): ExistingImport {
  const recordText = directory.exists(IMPORT_RECORD_NAME)
    ? normalizeLineEndings(directory.readText(IMPORT_RECORD_NAME))
    : undefined;
  const record = recordText === undefined ? new Map() : parseImportRecord(recordText);
  const files = new Map(directory.sourceNames.map((name) => [name, readExistingFile(directory, name)]));
  if (typeof record === "string") return { files, record: new Map(), recordText, recordError: record };
  return { files, record, recordText, recordError: undefined };
}

function readExistingFile(directory: ImportDirectory, name: string): ExistingFile {
  const parsed = parseFile({ path: directory.getPath(name), text: directory.readText(name) });
  if (parsed.errors.length > 0) return { parsed, fingerprint: undefined, capabilities: [] };
  return { parsed, fingerprint: computeFileFingerprint(parsed), capabilities: findReviewables(parsed.tree) };
}

/** Whether `file` equals what the import `recorded`, ignoring reviews and formatting. */
export function isUnedited(file: ExistingFile, recorded: RecordedFile | undefined): boolean {
  if (recorded === undefined || file.fingerprint !== recorded.fingerprint) return false;
  return file.capabilities.every(({ id, effect, isReviewed }) => {
    const imported = recorded.capabilities.get(id);
    return isReviewed || (imported?.effect === effect && !imported.isReviewed);
  });
}

/**
 * Lists the recorded capabilities for the next import.
 * @param preservesEdits - False if the import may overwrite edited files.
 */
export function getPreviousImport({ files, record }: ExistingImport, preservesEdits: boolean): PreviousImport {
  const previous = new Map<string, PreviousCapability>();
  // The user may have moved a capability to another file that continues its group.
  const capabilities = [...files.values()].flatMap((file) => file.capabilities);
  const routes = new Map(capabilities.map((capability) => [capability.id, findRoute(capability)]));
  for (const [name, recorded] of record) {
    const file = files.get(name);
    const allowsPagination = !preservesEdits || recorded.hasPagination || !file || isUnedited(file, recorded);
    for (const id of recorded.capabilities.keys()) previous.set(id, { route: routes.get(id), allowsPagination });
  }
  return previous;
}

function findRoute({ node }: Reviewable): string | undefined {
  const rest = findOption(node, "rest");
  const route = rest && findValueNode(rest.value, ["route"]);
  return route?.kind === "literal" ? String(route.value) : undefined;
}

/** A file that the new import generated. */
export interface IncomingFile extends RecordedFile {
  readonly parsed: ParsedFile;
}

/** Computes the fingerprints and digests of the new files, by name. `model` is the result of checking them. */
export function recordIncomingFiles(parsedFiles: readonly ParsedFile[], model: Model): Map<string, IncomingFile> {
  const digests = computeCapabilityDigests(model);
  const files = parsedFiles.map((parsed): [string, IncomingFile] => {
    const reviewables = findReviewables(parsed.tree);
    const hasPagination = reviewables.some(({ node }) => findOption(node, "pagination") !== undefined);
    const capabilities = reviewables.map(({ id, effect, isReviewed }): [string, ImportedCapability] => [
      id,
      { effect, isReviewed, digest: digests.get(id) as string },
    ]);
    return [
      parsed.path,
      { parsed, fingerprint: computeFileFingerprint(parsed), hasPagination, capabilities: new Map(capabilities) },
    ];
  });
  return new Map(files);
}
