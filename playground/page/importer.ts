import { MAX_FILE_SIZE } from "../../grammar/limits.js";
import type { SourceEditor } from "../editor/source-editor.js";
import { checkFilePath, type InitialDocument, isBSigFileName, type ProjectFile } from "../project.js";
import { formatLocaleCount, isShortcut } from "../ui/dom.js";
import { dismissNotice, showErrorNotice, showNotice, showTransientNotice } from "../ui/notices.js";
import type { SourceSnapshot, WorkerClient } from "../worker/client.js";
import { isImportableDocument } from "./document-detection.js";
import type { DraftManager } from "./draft-manager.js";

/** The elements that handle paste and undo themselves, other than the source editor. */
const TEXT_FIELDS = "input, textarea, .editor.input";

/** Converts pasted, dropped and selected documents to BSig. */
export class DocumentImporter {
  /** The source as it was last imported, and the action that reopens the draft that was open before. */
  private lastImport: { readonly snapshot: SourceSnapshot; reopenPrevious(): void } | undefined;

  constructor(
    private readonly editor: SourceEditor,
    private readonly drafts: DraftManager,
    private readonly worker: WorkerClient,
  ) {
    window.addEventListener("paste", (event) => this.handlePaste(event), { capture: true });
    window.addEventListener("keydown", (event) => this.handleUndoKey(event), { capture: true });
    const addFileDragListener = (type: "dragover" | "drop", callback: (files: FileList) => unknown): void => {
      const listener = (event: DragEvent): void => {
        if (!event.dataTransfer?.types.includes("Files")) return;
        event.preventDefault();
        event.stopPropagation();
        document.body.classList.toggle("drag-over", type === "dragover");
        callback(event.dataTransfer.files);
      };
      window.addEventListener(type, listener, { capture: true });
    };
    addFileDragListener("dragover", () => {});
    addFileDragListener("drop", (files) => this.importFiles([...files]));
    window.addEventListener("dragleave", () => document.body.classList.remove("drag-over"));
  }

  /** Opens one OpenAPI, JSON Schema or MCP document, or the .bsig files of one program. */
  async importFiles(files: readonly File[]): Promise<void> {
    if (files.length === 0) return;
    if (files.length > 1 && !files.every(({ name }) => isBSigFileName(name)))
      return showErrorNotice("Import one document at a time.");
    const sources: ProjectFile[] = [];
    for (const file of files) {
      const pathError = isBSigFileName(file.name)
        ? checkFilePath(
            file.name,
            sources.map(({ path }) => path),
          )
        : undefined;
      if (pathError !== undefined) return showErrorNotice(`${file.name} was not opened. ${pathError}`);
      if (file.size > MAX_FILE_SIZE)
        return showErrorNotice(`${file.name} is larger than the limit of ${MAX_FILE_SIZE >> 20} MB.`);
      try {
        sources.push({
          path: file.name,
          text: new TextDecoder("utf-8", { fatal: true }).decode(await file.arrayBuffer()),
        });
      } catch {
        return showErrorNotice(`${file.name} could not be read as UTF-8 text.`);
      }
    }
    const { path: name, text } = sources[0] as ProjectFile;
    await this.openDocument(isBSigFileName(name) ? { name, files: sources } : { name, text });
  }

  async openDocument(source: InitialDocument): Promise<void> {
    if ("text" in source) return this.convert(source.text, source.name, source.name, {});
    dismissNotice();
    await this.drafts.openFiles(source.name, source.files);
  }

  private handlePaste(event: ClipboardEvent): void {
    const { view } = this.editor;
    if (isInTextField(event)) return;
    const text = event.clipboardData?.getData("text/plain").replace(/^\uFEFF/, "") ?? "";
    if (!isImportableDocument(text)) {
      if (text !== "" && !view.contentDOM.contains(event.target as Node))
        showTransientNotice("That is not a document to import. To paste it as text, click in the source.", "warning");
      return;
    }
    event.preventDefault();
    event.stopPropagation();
    const paste = (): void => view.dispatch(view.state.replaceSelection(text), { userEvent: "input.paste" });
    void this.convert(text, "the pasted text", "Imported", { "Paste as text": paste });
  }

  /** An unedited import has no undo history, so Ctrl+Z reopens the previous draft. Both drafts are kept. */
  private handleUndoKey(event: KeyboardEvent): void {
    if (!isShortcut(event, "z") || isInTextField(event)) return;
    if (this.lastImport === undefined || !this.editor.isCurrent(this.lastImport.snapshot)) return;
    event.preventDefault();
    const importTitle = this.drafts.title;
    this.lastImport.reopenPrevious();
    showTransientNotice(`Back in ${this.drafts.title}. The import is kept as the draft ${importTitle}.`);
  }

  private async convert(
    text: string,
    name: string,
    title: string,
    fallbackActions: Record<string, () => void>,
  ): Promise<void> {
    const { editor, drafts } = this;
    showNotice(`Importing ${name}…`);
    const converted = await this.worker.request(editor.getSnapshot(), "convert", text, name);
    if (converted === undefined) return;
    if ("error" in converted)
      return showNotice(`Could not import ${converted.error}`, { icon: "error", actions: fallbackActions });

    // Saving an edited example changes its id and title.
    drafts.flush();
    const previousDraft = { id: drafts.id, title: drafts.title, files: editor.getProjectFiles() };
    const previousPath = editor.activePath;
    const reopenPrevious = (): void => drafts.open(previousDraft, previousPath);
    const serverText = converted.files.find(({ path }) => path === "server.bsig")?.text ?? "";
    drafts.openNewDraft(/^ {2}name: "(.{1,60})"$/m.exec(serverText)?.[1] ?? title, converted.files);
    const snapshot = editor.getSnapshot();
    this.lastImport = { snapshot, reopenPrevious };
    const undoImport = async (): Promise<void> => {
      const { id } = drafts;
      const isUnedited = editor.isCurrent(snapshot);
      reopenPrevious();
      if (isUnedited) await drafts.remove(id);
    };
    const otherActions = Object.entries(fallbackActions).map(([label, callback]) => [
      label,
      () => undoImport().then(callback),
    ]);
    const { notes, effectsHint = "" } = converted;
    showNotice(
      `Imported ${name} as a new draft${notes.length > 0 ? `, with ${formatLocaleCount(notes.length, "note")}` : ""}. ${effectsHint}`.trimEnd(),
      {
        icon: "ok",
        notes,
        actions: { Undo: undoImport, ...Object.fromEntries(otherActions) },
      },
    );
  }
}

function isInTextField({ target }: Event): boolean {
  return target instanceof Element && target.closest(TEXT_FIELDS) !== null;
}
