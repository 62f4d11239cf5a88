import { isEffect, type ReviewState } from "../review/reviewables.js";

export const IMPORT_RECORD_NAME = ".bsig-import.json";
const FORMAT_VERSION = 1;

/** A capability as it was imported, before any review. */
export interface ImportedCapability extends ReviewState {
  readonly digest: string;
}

export interface RecordedFile {
  readonly fingerprint: string;
  /** Whether the import gave any capability of the file the `pagination` option. */
  readonly hasPagination: boolean;
  readonly capabilities: ReadonlyMap<string, ImportedCapability>;
}

/** What an import wrote, by file name. */
export type ImportRecord = ReadonlyMap<string, RecordedFile>;

interface FileRecordJson {
  readonly fingerprint: string;
  readonly hasPagination?: true;
  /** By id: `<digest> <effect>`, followed by ` reviewed` if the document declared the effect. */
  readonly capabilities?: Record<string, string>;
}

/** Parses `.bsig-import.json`. If it is invalid, returns the reason as a predicate, such as "is damaged". */
export function parseImportRecord(text: string): ImportRecord | string {
  try {
    const { version, files } = JSON.parse(text);
    if (version !== FORMAT_VERSION) return version > FORMAT_VERSION ? "was written by a newer bsig" : "is damaged";
    return new Map(Object.entries<FileRecordJson>(files).map(([name, file]) => [name, parseFileRecord(file)]));
  } catch {
    return "is damaged";
  }
}

function parseFileRecord({ fingerprint, hasPagination, capabilities = {} }: FileRecordJson): RecordedFile {
  const entries = Object.entries(capabilities).map(([id, line]): [string, ImportedCapability] => {
    const [digest = "", effect = "", reviewed] = line.split(" ");
    if (!isEffect(effect)) throw new TypeError(`${id} has no effect`);
    return [id, { digest, effect, isReviewed: reviewed !== undefined }];
  });
  return { fingerprint, hasPagination: hasPagination === true, capabilities: new Map(entries) };
}

/** Formats `.bsig-import.json` with one line per capability, sorted, so that version control can merge it. */
export function formatImportRecord(record: ImportRecord): string {
  const files = sortEntries(record).map(([name, { fingerprint, hasPagination, capabilities }]) => {
    const lines = sortEntries(capabilities).map(([id, { digest, effect, isReviewed }]) => [
      id,
      `${digest} ${effect}${isReviewed ? " reviewed" : ""}`,
    ]);
    return [
      name,
      {
        fingerprint,
        hasPagination: hasPagination || undefined,
        capabilities: lines.length === 0 ? undefined : Object.fromEntries(lines),
      },
    ];
  });
  return `${JSON.stringify({ version: FORMAT_VERSION, files: Object.fromEntries(files) }, null, 2)}\n`;
}

function sortEntries<Value>(map: ReadonlyMap<string, Value>): [string, Value][] {
  return [...map].sort(([a], [b]) => (a < b ? -1 : 1));
}
