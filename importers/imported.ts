import type { ParsedFile } from "../compiler/source.js";

/** A document converted to BSig syntax trees, which compile without errors. `printImported` formats them. */
export interface Imported {
  /** In reading order: groups, types, webhooks, server. Each path is a safe file name ending in `.bsig`. */
  readonly files: readonly Pick<ParsedFile, "path" | "tree">[];
  /** Warnings for the user to review, one sentence each. */
  readonly notes: readonly string[];
  /** Why the imported effects ignore what the document suggests, for a user who is about to review them. */
  readonly effectsHint?: string;
}

/** An error in a document that is being imported. `describeDocumentError` formats it with its location. */
export class DocumentError extends Error {
  override readonly name = "DocumentError";

  /**
   * @param message - The cause of the error.
   * @param pointer - The JSON Pointer of the invalid value, or "" for the whole document.
   */
  constructor(
    message: string,
    readonly pointer: string,
  ) {
    super(message);
  }
}

/** What a new import must preserve of a capability that an earlier import wrote. */
export interface PreviousCapability {
  /** Such as `GET /pets`. Undefined if the source no longer shows it. */
  readonly route: string | undefined;
  /** False if adding the `pagination` option would conflict with the user's edits of the file. */
  readonly allowsPagination: boolean;
}

/** The capabilities of an earlier import into the same directory, by id. */
export type PreviousImport = ReadonlyMap<string, PreviousCapability>;
