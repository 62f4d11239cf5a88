import type { ChangeSpec, Extension } from "@codemirror/state";
import { EditorView, type KeyBinding, keymap } from "@codemirror/view";
import type { TextEdit } from "../../compiler/diagnostics/diagnostic.js";
import type { PathSpan } from "../../editor/service/results.js";
import { createElement, renderInlineCode } from "../ui/dom.js";
import { showNotice, showTransientNotice } from "../ui/notices.js";
import type { WorkerMethods } from "../worker/methods.js";
import { showFormDialog } from "./form-dialog.js";
import type { SourceEditor } from "./source-editor.js";

/** The parameters of a worker method after the path of the file. */
type QueryArguments<Method> = Method extends (path: string, ...args: infer Rest) => unknown ? Rest : never;

/**
 * Queries the worker about the active file. Returns undefined if the source or the active file has changed since, as
 * the result's offsets would be stale.
 */
export async function queryCurrentSource<Name extends keyof WorkerMethods>(
  editor: SourceEditor,
  method: Name,
  ...args: QueryArguments<WorkerMethods[Name]>
): Promise<Awaited<ReturnType<WorkerMethods[Name]>> | undefined> {
  const [snapshot, path] = [editor.getSnapshot(), editor.activePath];
  const allArgs = [path, ...args] as unknown as Parameters<WorkerMethods[Name]>;
  const result = await editor.worker.request(snapshot, method, ...allArgs);
  return editor.isCurrent(snapshot) && editor.activePath === path ? result : undefined;
}

export function createCommandExtension(editor: SourceEditor): Extension {
  const getCursor = (): number => editor.view.state.selection.main.head;
  const createBinding = (key: string, command: () => unknown): KeyBinding => ({ key, run: () => Boolean(command()) });
  return [
    keymap.of([
      createBinding("Shift-Alt-f", () => formatEditorSource(editor)),
      createBinding("F12", () => goToDefinition(editor, getCursor())),
      createBinding("F2", () => promptRename(editor, getCursor())),
      createBinding("Mod-.", () => promptQuickFix(editor, getCursor())),
    ]),
    EditorView.clickAddsSelectionRange.of(({ altKey }) => altKey),
    EditorView.domEventHandlers({
      mousedown(event: MouseEvent, view: EditorView): boolean {
        const offset = event.ctrlKey || event.metaKey ? view.posAtCoords(event) : null;
        if (offset !== null) void goToDefinition(editor, offset);
        return offset !== null;
      },
    }),
  ];
}

export function revealSpan(editor: SourceEditor, { path, start, end }: PathSpan): void {
  const { view } = editor;
  if (!editor.selectFile(path)) return;
  view.dispatch({
    selection: { anchor: start, head: end },
    effects: EditorView.scrollIntoView(start, { y: "center" }),
  });
  view.focus();
}

export async function formatEditorSource(editor: SourceEditor): Promise<void> {
  const edits = await queryCurrentSource(editor, "format");
  if (edits === undefined) return;
  if (edits.length > 0) return applyEditorEdits(editor, edits);
  if (editor.pathsWithErrors.has(editor.activePath))
    showTransientNotice("Nothing changed. Formatting needs source without syntax errors.", "warning");
  else showTransientNotice("It is formatted already.");
}

/** Recomputes the fix called `title` and applies it, as the source may have changed since it was listed. */
export async function applyQuickFix(editor: SourceEditor, span: PathSpan, title: string): Promise<void> {
  if (!editor.selectFile(span.path)) return;
  const fix = (await queryCurrentSource(editor, "quickFixes", span))?.find((candidate) => candidate.title === title);
  if (fix !== undefined) applyEditorEdits(editor, fix.edits);
}

export function toChanges(edits: readonly TextEdit[]): ChangeSpec {
  return edits.map(({ start, end, text }) => ({ from: start, to: end, insert: text }));
}

function applyEditorEdits(editor: SourceEditor, edits: readonly TextEdit[]): void {
  editor.applyEdits({ files: [{ path: editor.activePath, edits }] });
  editor.view.focus();
}

async function goToDefinition(editor: SourceEditor, offset: number): Promise<void> {
  const [target] = (await queryCurrentSource(editor, "definition", offset)) ?? [];
  if (target !== undefined) revealSpan(editor, target);
}

async function promptRename(editor: SourceEditor, offset: number): Promise<void> {
  const snapshot = editor.getSnapshot();
  const target = await queryCurrentSource(editor, "prepareRename", offset);
  if (target === undefined) return;
  if ("error" in target) return showTransientNotice(target.error, "warning");
  const field = createElement("input", { value: target.name, spellcheck: "false", autocapitalize: "off" });
  const submit = createElement("button", { class: "primary" }, "Rename");
  const isConfirmed = await showFormDialog(editor, field, createElement("label", {}, "New name ", field), submit);
  if (!isConfirmed || !editor.isCurrent(snapshot)) return;
  const result = await queryCurrentSource(editor, "rename", offset, field.value);
  if (result === undefined) return;
  if ("error" in result) return showTransientNotice(result.error, "warning");
  const revertEdits = editor.applyEdits(result);
  if (result.files.length < 2) return;
  // Ctrl+Z reverts only the active file.
  const renamedSnapshot = editor.getSnapshot();
  const undoRename = (): void =>
    editor.isCurrent(renamedSnapshot)
      ? revertEdits()
      : showTransientNotice("The source has changed since the rename. Rename it back with F2.", "warning");
  showNotice(`Renamed in ${result.files.length} files.`, { icon: "ok", actions: { Undo: undoRename } });
}

async function promptQuickFix(editor: SourceEditor, offset: number): Promise<void> {
  const snapshot = editor.getSnapshot();
  const fixes = await queryCurrentSource(editor, "quickFixes", { start: offset, end: offset });
  if (fixes === undefined) return;
  let selectedEdits: readonly TextEdit[] = [];
  const buttons = fixes.map(({ title, edits }) => {
    const button = createElement(
      "button",
      { class: "outlined" },
      createElement("span", {}, ...renderInlineCode(title)),
    );
    button.addEventListener("click", () => {
      selectedEdits = edits;
    });
    return button;
  });
  if (buttons[0] === undefined) return showTransientNotice("There is no fix at the cursor.", "warning");
  if ((await showFormDialog(editor, buttons[0], ...buttons)) && editor.isCurrent(snapshot))
    applyEditorEdits(editor, selectedEdits);
}
