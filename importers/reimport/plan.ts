import { restoreLineEndings } from "../../compiler/line-endings.js";
import { applyReviewsPreservingFormat } from "../review/rewrite-file.js";
import {
  type ExistingFile,
  type ExistingImport,
  type ImportDirectory,
  type IncomingFile,
  isUnedited,
} from "./files.js";
import { formatImportRecord, IMPORT_RECORD_NAME, type ImportRecord, type RecordedFile } from "./record.js";
import { ReviewMigration } from "./review-migration.js";

export interface ImportWrite {
  readonly path: string;
  readonly content: string;
  /** True for an edit of a retained file, and absent for a regenerated one. */
  readonly isUserFile?: boolean;
}

export interface ImportPlan {
  readonly writes: readonly ImportWrite[];
  /** The paths of the files to delete. */
  readonly removals: readonly string[];
  /** To apply after all other writes. Empty if the import record is up to date. */
  readonly recordWrites: readonly ImportWrite[];
  /** A message for each edit or review that the plan would overwrite. */
  readonly conflicts: readonly string[];
  /** The paths of the retained files that the user has edited or created. */
  readonly userEditedPaths: readonly string[];
  readonly reviews: ReviewMigration;
}

/** Plans the changes that update `directory` to the `incoming` files and preserve the user's edits and reviews. */
export function planImport(
  directory: ImportDirectory,
  existing: ExistingImport,
  incoming: ReadonlyMap<string, IncomingFile>,
): ImportPlan {
  const { record, recordError } = existing;
  const reviews = new ReviewMigration(existing, incoming);
  const [writes, removals, userEditedPaths]: [ImportWrite[], string[], string[]] = [[], [], []];
  const recordPath = directory.getPath(IMPORT_RECORD_NAME);
  const conflicts = recordError === undefined ? [] : [`${recordPath} ${recordError}`];
  if (reviews.removedIds.length > 0 && isAnotherApi(record, incoming)) {
    conflicts.push(`${directory.path} contains reviews of another API: no capability is in both`);
  }

  const retainedNames = new Set<string>();
  for (const [name, file] of existing.files) {
    const { path, text } = file.parsed;
    const [oldRecord, newRecord] = [record.get(name), incoming.get(name)];
    const isPristine =
      isUnedited(file, oldRecord) ||
      (isUnedited(file, newRecord) && (oldRecord !== undefined || !hasUserReviews(file, newRecord)));
    if ((oldRecord === undefined && newRecord === undefined) || canRetainFile(file, oldRecord, newRecord, reviews)) {
      retainedNames.add(name);
      if (!isPristine) userEditedPaths.push(path);
      const content =
        file.fingerprint === undefined
          ? text
          : applyReviewsPreservingFormat(file.parsed, reviews.getStateForRetainedFile);
      if (content !== text) writes.push({ path, content, isUserFile: true });
      continue;
    }
    if (newRecord === undefined) removals.push(path);
    if (isPristine) continue;
    const cause =
      newRecord === undefined ? "the document no longer has its content" : "the document has changed it too";
    conflicts.push(
      `${path} ${oldRecord === undefined ? "was not written by bsig import" : `has been edited, and ${cause}`}`,
    );
  }

  const removedPaths = new Set(removals.map((path) => path.toLowerCase()));
  for (const [name, { parsed }] of incoming) {
    if (retainedNames.has(name)) continue;
    const path = directory.getPath(name);
    const oldText = existing.files.get(name)?.parsed.text;
    // On a case-insensitive file system, writing `pets.bsig` would replace the user's `Pets.bsig`.
    if (oldText === undefined && directory.exists(name) && !removedPaths.has(path.toLowerCase())) {
      conflicts.push(`${path} was not written by bsig import`);
    }
    const content = restoreLineEndings(oldText ?? "", applyReviewsPreservingFormat(parsed, reviews.getStateForNewFile));
    if (content !== oldText) writes.push({ path, content });
  }

  const content = formatImportRecord(incoming);
  const recordWrites = content === existing.recordText ? [] : [{ path: recordPath, content }];
  return { writes, removals, recordWrites, conflicts, userEditedPaths, reviews };
}

/** Whether the import generates the same file as last time, so that the user's version of it can be retained. */
function canRetainFile(
  file: ExistingFile,
  oldRecord: RecordedFile | undefined,
  newRecord: RecordedFile | undefined,
  reviews: ReviewMigration,
): boolean {
  if (oldRecord === undefined || newRecord === undefined || oldRecord.fingerprint !== newRecord.fingerprint)
    return false;
  const ids = [...newRecord.capabilities.keys()];
  // A file with syntax errors cannot be edited to invalidate a review.
  if (file.fingerprint === undefined && ids.some((id) => reviews.hasChanged(id))) return false;
  return ids.every((id) => oldRecord.capabilities.get(id)?.effect === newRecord.capabilities.get(id)?.effect);
}

/** Whether any effect or review state differs from the imported one. */
function hasUserReviews({ capabilities }: ExistingFile, imported: RecordedFile | undefined): boolean {
  return capabilities.some(({ id, effect, isReviewed }) => {
    const importedState = imported?.capabilities.get(id);
    return isReviewed !== importedState?.isReviewed || effect !== importedState.effect;
  });
}

/** Whether the two imports share no capability id and no digest. */
function isAnotherApi(oldRecord: ImportRecord, newRecord: ImportRecord): boolean {
  const listIdsAndDigests = (record: ImportRecord): string[] =>
    [...record.values()].flatMap(({ capabilities }) => [...capabilities].flatMap(([id, { digest }]) => [id, digest]));
  const oldKeys = new Set(listIdsAndDigests(oldRecord));
  return !listIdsAndDigests(newRecord).some((key) => oldKeys.has(key));
}
