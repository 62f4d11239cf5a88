import type { SourceEditor } from "../editor/source-editor.js";
import { EXAMPLES } from "../examples/index.js";
import { countCharacters, type ProjectFile } from "../project.js";
import { getElementById } from "../ui/dom.js";
import { showErrorNotice, showTransientNotice } from "../ui/notices.js";
import { getPreference, setPreference } from "../ui/preferences.js";
import { type Draft, getUnsavedDrafts, readDraft, readDrafts, removeDraft, writeDraft } from "./drafts.js";
import { readTryState, writeTryState } from "./try-state.js";

type OpenDocument = Omit<Draft, "savedAt">;

/** Saving is debounced from this length; shorter sources are saved on every change. */
const LARGE_SOURCE_LENGTH = 30_000;
const SAVE_DEBOUNCE_MS = 1000;
const NOT_SAVED_MESSAGE =
  "Your work is not saved: this browser's storage is blocked or full. Download the source before you leave.";

/** Tracks and autosaves the open document. Opening a document never overwrites a saved draft. */
export class DraftManager {
  id = "";
  title = "";
  /** Ids of the examples, and of drafts that another tab has since written. Editing one creates a new draft. */
  private readonly copyOnWriteIds = new Set(EXAMPLES.map(({ id }) => id));
  private isUnsaved = false;
  private pendingLargeWrites = 0;
  private lastWrite: Promise<void> | undefined;
  private hasWarned = false;
  private saveTimer: number | undefined;
  private readonly tabChannel = new BroadcastChannel("bsig-playground");

  constructor(private readonly editor: SourceEditor) {
    editor.onEdit.add(() => this.handleEdit());
    // Browsers abort a large write on unload. The confirmation prompt gives it time to finish.
    window.addEventListener("beforeunload", (event) => {
      this.flush();
      if (this.pendingLargeWrites > 0 || getUnsavedDrafts().length > 0) event.preventDefault();
    });
    window.addEventListener("pagehide", () => this.flush());
    document.addEventListener("visibilitychange", () => this.flush());
    this.tabChannel.onmessage = ({ data }: MessageEvent<string>): void => {
      this.copyOnWriteIds.add(data);
    };
  }

  async restore(): Promise<void> {
    const id = getPreference("open") ?? "";
    const activePath = getPreference("file");
    const draft = await readDraft(id);
    this.open(draft ?? EXAMPLES.find((example) => example.id === id) ?? (EXAMPLES[0] as OpenDocument), activePath);
  }

  open(source: OpenDocument | Draft, activePath?: string): void {
    this.flush();
    this.setCurrentDocument(source.id, source.title);
    if ("savedAt" in source) this.copyOnWriteIds.delete(source.id);
    this.editor.open(source.files, activePath);
  }

  /** Opens `files` as a new draft, unless a draft or example has the same title and files. */
  async openFiles(title: string, files: readonly ProjectFile[]): Promise<void> {
    this.flush();
    const normalizedFiles = files.map((file) => ({
      ...file,
      text: file.text.replace(/^\uFEFF/, "").replace(/\r\n?/g, "\n"),
    }));
    const key = serializeFiles(normalizedFiles);
    const existing = [...(await readDrafts()), ...EXAMPLES].find(
      (candidate) => candidate.title === title && serializeFiles(candidate.files) === key,
    );
    if (existing === undefined) this.openNewDraft(title, normalizedFiles);
    else this.open(existing);
  }

  /** Opens `files` as a new draft. */
  openNewDraft(title: string, files: readonly ProjectFile[]): void {
    this.open({ id: generateDraftId(), title, files });
    this.isUnsaved = true;
    this.flush();
  }

  async rename(id: string, title: string): Promise<void> {
    this.flush();
    if (id === this.id) this.setCurrentDocument(id, title);
    const draft = await readDraft(id);
    if (draft !== undefined) await this.write({ ...draft, title });
  }

  /** Saves now, retries the writes that failed, and reports the result. */
  async saveAndNotify(): Promise<void> {
    this.flush();
    await this.lastWrite;
    await Promise.all(getUnsavedDrafts().map(writeDraft));
    if (getUnsavedDrafts().length > 0) showErrorNotice(NOT_SAVED_MESSAGE);
    else showTransientNotice("Your work is saved in this browser as you type.");
  }

  async remove(id: string): Promise<void> {
    if (id === this.id) this.open(EXAMPLES[0] as OpenDocument);
    writeTryState(id, undefined);
    await removeDraft(id);
    this.tabChannel.postMessage(id);
  }

  flush(): void {
    clearTimeout(this.saveTimer);
    if (!this.isUnsaved) return;
    this.isUnsaved = false;
    if (this.copyOnWriteIds.has(this.id)) {
      const tryState = readTryState(this.id);
      this.setCurrentDocument(generateDraftId(), `${this.title.replace(/ \(edited\)$/, "")} (edited)`);
      writeTryState(this.id, tryState);
    }
    const { id, title } = this;
    this.lastWrite = this.write({ id, title, files: this.editor.getProjectFiles(), savedAt: Date.now() });
  }

  private async write(draft: Draft): Promise<void> {
    this.tabChannel.postMessage(draft.id);
    const largeWriteCount = countCharacters(draft.files) < LARGE_SOURCE_LENGTH ? 0 : 1;
    this.pendingLargeWrites += largeWriteCount;
    const isSaved = await writeDraft(draft);
    this.pendingLargeWrites -= largeWriteCount;
    if (!isSaved && !this.hasWarned) showErrorNotice(NOT_SAVED_MESSAGE);
    this.hasWarned = !isSaved;
  }

  private handleEdit(): void {
    this.isUnsaved = true;
    clearTimeout(this.saveTimer);
    if (this.editor.getLength() < LARGE_SOURCE_LENGTH) this.flush();
    else this.saveTimer = window.setTimeout(() => this.flush(), SAVE_DEBOUNCE_MS);
  }

  private setCurrentDocument(id: string, title: string): void {
    this.id = id;
    this.title = title;
    setPreference("open", id);
    getElementById("title").textContent = title;
    document.title = `${title} · BSig Playground`;
  }
}

/** Returns a string that is equal for equal files, whatever the order of their properties. */
function serializeFiles(files: readonly ProjectFile[]): string {
  return JSON.stringify(files.map(({ path, text, isLibrary, imports }) => [path, text, isLibrary, imports]));
}

function generateDraftId(): string {
  return crypto.getRandomValues(new Uint32Array(3)).join("-");
}
