import { closeBrackets, closeBracketsKeymap } from "@codemirror/autocomplete";
import { history, historyKeymap, isolateHistory } from "@codemirror/commands";
import { indentOnInput } from "@codemirror/language";
import { type Diagnostic, nextDiagnostic, setDiagnostics } from "@codemirror/lint";
import { type ChangeDesc, type ChangeSpec, EditorState, type StateEffect, Text } from "@codemirror/state";
import { EditorView, highlightActiveLine, highlightActiveLineGutter, keymap, placeholder } from "@codemirror/view";
import type { PathSpan, RenameEdits } from "../../editor/service/results.js";
import type { ProjectFile } from "../project.js";
import { createElement, renderInlineCode } from "../ui/dom.js";
import type { SnapshotFile, SourceSnapshot, WorkerClient } from "../worker/client.js";
import type { DiagnosticSummary, EditorDiagnostic } from "../worker/program.js";
import { createBaseExtensions } from "./base.js";
import { BSIG_LANGUAGE, INDENT_FOLDING } from "./bsig-mode.js";
import { applyQuickFix, createCommandExtension, queryCurrentSource, toChanges } from "./commands.js";
import { createCompletionExtension, createHoverExtension } from "./tooltips.js";

const PLACEHOLDER = "Write BSig here, or paste OpenAPI, a JSON Schema or an MCP tool list.";

/** What the editor keeps of a file besides its text. */
interface FileSession {
  /** Holds the selection and the undo history. While the file is active, the view's state is the current one. */
  state: EditorState;
  scrollPosition?: StateEffect<unknown>;
  /** The edits since the displayed diagnostics were computed. */
  changesSinceCheck?: ChangeDesc | undefined;
}

/** The CodeMirror editor for the BSig source files, connected to the language service in a worker. */
export class SourceEditor {
  readonly view: EditorView;
  readonly onOpen = new Set<() => void>();
  /** Called when the text or the list of files changes. */
  readonly onEdit = new Set<() => void>();
  /** Called when the active file or the list of files changes. */
  readonly onFilesChange = new Set<() => void>();
  /** Called after a document is opened, and after a pause in editing. */
  readonly onIdle = new Set<() => void>();
  readonly onDiagnostics = new Set<(summary: DiagnosticSummary) => void>();
  /** Replaced on every change, so its identity tells whether a result is current. */
  files: readonly SnapshotFile[] = [];
  activePath = "";
  pathsWithErrors: ReadonlySet<string> = new Set();
  private documentId = 0;
  private idleTimer: number | undefined;
  /** By path. A session is created when its file is first shown or edited. */
  private readonly sessions = new Map<string, FileSession>();

  constructor(
    parent: HTMLElement,
    readonly worker: WorkerClient,
  ) {
    this.view = new EditorView({ parent, state: EditorState.create({ extensions: EditorView.editable.of(false) }) });
    this.onIdle.add(() => this.updateDiagnostics());
    // Start the worker now, so that it loads while the saved draft is read.
    void worker.request(this.getSnapshot(), "format", "");
  }

  getSnapshot(): SourceSnapshot {
    return { files: this.files, documentId: this.documentId };
  }

  isCurrent({ files }: SourceSnapshot): boolean {
    return files === this.files;
  }

  getProjectFiles(): ProjectFile[] {
    return this.files.map(({ doc, ...file }) => ({ ...file, text: doc.toString() }));
  }

  findFile(path: string): SnapshotFile | undefined {
    return this.files.find((file) => file.path === path);
  }

  /** Returns the total length of all files. */
  getLength(): number {
    return this.files.reduce((length, { doc }) => length + doc.length, 0);
  }

  /** Opens another document, with new undo histories. It shows `activePath` if there is such a file, else the first. */
  open(files: readonly ProjectFile[], activePath = ""): void {
    this.documentId++;
    this.sessions.clear();
    this.pathsWithErrors = new Set();
    this.files = files.map(({ text, ...file }) => ({ ...file, doc: Text.of(text.split(/\r\n?|\n/)) }));
    this.showFile((this.findFile(activePath) ?? (files[0] as ProjectFile)).path);
    this.scheduleIdle(0);
    for (const notify of this.onOpen) notify();
  }

  /** Makes `path` the active file. Returns false if there is no such file. */
  selectFile(path: string): boolean {
    if (this.findFile(path) === undefined) return false;
    if (path === this.activePath) return true;
    this.saveActiveSession();
    this.showFile(path);
    void this.updateDiagnostics();
    return true;
  }

  /** Inserts `file` at `index`, and shows it. */
  addFile(file: SnapshotFile, index: number): void {
    this.saveActiveSession();
    this.setFiles([...this.files.slice(0, index), file, ...this.files.slice(index)], file.path);
  }

  /** Removes the active file, which must not be the only one, and shows its neighbour. */
  removeActiveFile(): void {
    const index = this.files.findIndex(({ path }) => path === this.activePath);
    const files = this.files.filter(({ path }) => path !== this.activePath);
    this.sessions.delete(this.activePath);
    this.setFiles(files, (files[Math.min(index, files.length - 1)] as SnapshotFile).path);
  }

  /** Changes the path and the library flag of the active file, which keeps its undo history. */
  moveActiveFile(newPath: string, isLibrary: true | undefined): void {
    const oldPath = this.activePath;
    const session = this.saveActiveSession();
    this.sessions.delete(oldPath);
    this.sessions.set(newPath, session);
    const updateTargets = ([source, paths]: [string, readonly string[]]): [string, string[]] => [
      source,
      paths.map((path) => (path === oldPath ? newPath : path)),
    ];
    const files = this.files.map((file) => ({
      ...file,
      ...(file.path === oldPath && { path: newPath, isLibrary }),
      imports: file.imports && Object.fromEntries(Object.entries(file.imports).map(updateTargets)),
    }));
    this.setFiles(files, newPath);
  }

  /** Applies `edits` as one step in the undo history of each file. Returns a function that reverts all of them. */
  applyEdits({ files }: RenameEdits): () => void {
    const inverses = files.map(({ path, edits }) => [path, this.changeFile(path, toChanges(edits))] as const);
    return () => {
      for (const [path, changes] of inverses) this.changeFile(path, changes);
    };
  }

  /** Maps a diagnostic's span through the edits made since it was computed. */
  mapSpanToCurrent({ path, start, end }: PathSpan): PathSpan {
    const length = this.findFile(path)?.doc.length ?? 0;
    const changes = this.sessions.get(path)?.changesSinceCheck;
    const mapOffset = (offset: number): number =>
      Math.min(changes?.mapPos(Math.min(offset, changes.length)) ?? offset, length);
    return { path, start: mapOffset(start), end: mapOffset(end) };
  }

  /** Returns the inverse of `changes`. */
  private changeFile(path: string, changes: ChangeSpec): ChangeSpec {
    const session = path === this.activePath ? this.saveActiveSession() : this.getSession(path);
    const transaction = session.state.update({ changes, annotations: isolateHistory.of("full") });
    session.state = transaction.state;
    if (path === this.activePath) this.view.dispatch(transaction);
    else this.recordChanges(path, transaction.newDoc, transaction.changes.desc);
    return transaction.changes.invert(transaction.startState.doc);
  }

  private recordChanges(path: string, doc: Text, changes: ChangeDesc): void {
    const session = this.getSession(path);
    session.changesSinceCheck = session.changesSinceCheck?.composeDesc(changes) ?? changes;
    this.files = this.files.map((file) => (file.path === path ? { ...file, doc } : file));
    this.notifyEdit();
  }

  private setFiles(files: readonly SnapshotFile[], activePath: string): void {
    this.files = files;
    this.showFile(activePath);
    this.notifyEdit();
  }

  private notifyEdit(): void {
    // The delay grows with the source, since checking it takes longer.
    this.scheduleIdle(Math.min(120 + this.getLength() / 5000, 500));
    for (const notify of this.onEdit) notify();
  }

  private getSession(path: string): FileSession {
    const session = this.sessions.get(path) ?? { state: this.createState((this.findFile(path) as SnapshotFile).doc) };
    this.sessions.set(path, session);
    return session;
  }

  private saveActiveSession(): FileSession {
    const { view } = this;
    return Object.assign(this.getSession(this.activePath), {
      state: view.state,
      scrollPosition: view.scrollSnapshot(),
    });
  }

  private showFile(path: string): void {
    this.activePath = path;
    const { state, scrollPosition } = this.getSession(path);
    this.view.setState(state);
    this.view.dispatch({ effects: scrollPosition ?? EditorView.scrollIntoView(0) });
    for (const notify of this.onFilesChange) notify();
  }

  private createState(doc: Text): EditorState {
    const listener = EditorView.updateListener.of(({ docChanged, changes, state }) => {
      if (docChanged) this.recordChanges(this.activePath, state.doc, changes.desc);
    });
    const extensions = [
      createCommandExtension(this),
      createCompletionExtension(this),
      createHoverExtension(this),
      keymap.of([...closeBracketsKeymap, ...historyKeymap, { key: "F8", run: nextDiagnostic }]),
      createBaseExtensions("BSig source"),
      [BSIG_LANGUAGE, INDENT_FOLDING, history(), closeBrackets(), indentOnInput(), placeholder(PLACEHOLDER)],
      [highlightActiveLine(), highlightActiveLineGutter(), EditorState.allowMultipleSelections.of(true)],
      EditorView.lineWrapping,
      listener,
    ];
    return EditorState.create({ doc, extensions });
  }

  private scheduleIdle(delayMs: number): void {
    clearTimeout(this.idleTimer);
    this.idleTimer = window.setTimeout(() => {
      for (const notify of this.onIdle) notify();
    }, delayMs);
  }

  private async updateDiagnostics(): Promise<void> {
    const summary = await queryCurrentSource(this, "diagnostics");
    if (summary === undefined) return;
    for (const session of this.sessions.values()) session.changesSinceCheck = undefined;
    this.pathsWithErrors = summary.pathsWithErrors;
    const lintDiagnostics = summary.activeFileDiagnostics.map((diagnostic) => this.toLintDiagnostic(diagnostic));
    this.view.dispatch(setDiagnostics(this.view.state, lintDiagnostics));
    this.runKeepingCursorVisible(() => {
      for (const notify of this.onDiagnostics) notify(summary);
    });
  }

  /** Runs `resize`, and scrolls if the resized problems panel would cover the cursor. */
  private runKeepingCursorVisible(resize: () => void): void {
    const { view } = this;
    const { head } = view.state.selection.main;
    const cursor = view.coordsAtPos(head);
    const getBottom = (): number => view.scrollDOM.getBoundingClientRect().bottom;
    const wasVisible = cursor !== null && cursor.top < getBottom();
    resize();
    if (wasVisible && cursor.bottom > getBottom()) view.dispatch({ effects: EditorView.scrollIntoView(head) });
  }

  private toLintDiagnostic({ start, end, severity, message, help, code, fixes }: EditorDiagnostic): Diagnostic {
    return {
      from: start,
      to: end,
      severity,
      message,
      source: code,
      renderMessage: () =>
        createElement("span", {}, ...renderInlineCode(help === undefined ? message : `${message} ${help}`)),
      actions: fixes.map((title) => ({
        name: title.replaceAll("`", ""),
        apply: (_view: EditorView, from: number, to: number) =>
          applyQuickFix(this, { path: this.activePath, start: from, end: to }, title),
      })),
    };
  }
}
