import { createSingleFileProject, type ProjectFile } from "../project.js";

export interface Draft {
  readonly id: string;
  readonly title: string;
  /** At least one. */
  readonly files: readonly ProjectFile[];
  /** Milliseconds since 1970. */
  readonly savedAt: number;
}

/** Release 0.1.0 stored the `text` of one file in place of `files`. */
type StoredDraft = Draft | (Omit<Draft, "files"> & { readonly text: string });

export const MAX_TITLE_LENGTH = 80;
const STORE_NAME = "drafts";

/** Drafts whose last write failed, by id. They can be reopened until the page is closed. */
const unsavedDrafts = new Map<string, Draft>();

let databasePromise: Promise<IDBDatabase> | undefined;

/** Uses IndexedDB, since `localStorage` is synchronous and too small for a large API. */
function openDatabase(): Promise<IDBDatabase> {
  databasePromise ??= new Promise((resolve, reject) => {
    const request = indexedDB.open("bsig-playground");
    request.onupgradeneeded = (): unknown => request.result.createObjectStore(STORE_NAME, { keyPath: "id" });
    request.onsuccess = (): void => resolve(request.result);
    request.onerror = (): void => reject(request.error);
  });
  return databasePromise;
}

async function runTransaction<Result>(
  mode: IDBTransactionMode,
  createRequest: (store: IDBObjectStore) => IDBRequest<Result>,
): Promise<Result> {
  const transaction = (await openDatabase()).transaction(STORE_NAME, mode);
  const request = createRequest(transaction.objectStore(STORE_NAME));
  // Commit explicitly, as the page may be unloading.
  transaction.commit();
  return new Promise((resolve, reject) => {
    transaction.oncomplete = (): void => resolve(request.result);
    transaction.onabort = (): void => reject(transaction.error);
  });
}

function migrateDraft(stored: StoredDraft): Draft {
  if ("files" in stored) return stored;
  const { text, ...draft } = stored;
  return { ...draft, files: createSingleFileProject(text) };
}

export async function readDraft(id: string): Promise<Draft | undefined> {
  const stored: StoredDraft | undefined =
    unsavedDrafts.get(id) ?? (await runTransaction("readonly", (store) => store.get(id)).catch(() => undefined));
  return stored && migrateDraft(stored);
}

/** Returns the drafts, newest first, including those that could not be saved. */
export async function readDrafts(): Promise<Draft[]> {
  const stored = await runTransaction<StoredDraft[]>("readonly", (store) => store.getAll()).catch(() => []);
  return [...stored.filter(({ id }) => !unsavedDrafts.has(id)).map(migrateDraft), ...unsavedDrafts.values()].sort(
    (a, b) => b.savedAt - a.savedAt,
  );
}

/** Returns the drafts whose last write failed. */
export function getUnsavedDrafts(): Draft[] {
  return [...unsavedDrafts.values()];
}

/** Returns false if the browser's storage is blocked or full. */
export async function writeDraft(draft: Draft): Promise<boolean> {
  try {
    await runTransaction("readwrite", (store) => store.put(draft));
    unsavedDrafts.delete(draft.id);
    return true;
  } catch {
    unsavedDrafts.set(draft.id, draft);
    return false;
  }
}

export async function removeDraft(id: string): Promise<void> {
  unsavedDrafts.delete(id);
  await runTransaction("readwrite", (store) => store.delete(id));
}
