import { Text } from "@codemirror/state";
import { queryCurrentSource } from "../editor/commands.js";
import { showFormDialog } from "../editor/form-dialog.js";
import type { SourceEditor } from "../editor/source-editor.js";
import { checkFilePath, getFileName, isBSigFileName, type ProjectFile } from "../project.js";
import { createElement } from "../ui/dom.js";
import { downloadFile } from "../ui/export.js";
import { createIconButton } from "../ui/icons.js";
import { showErrorNotice, showNotice } from "../ui/notices.js";
import type { SnapshotFile } from "../worker/client.js";

interface FileSettings {
  readonly path: string;
  readonly isLibrary: true | undefined;
}

/** Creates the buttons that add, rename and delete a file. */
export function createFileButtons(editor: SourceEditor): HTMLElement[] {
  const deleteButton = createIconButton("remove", "Delete this file", () => deleteActiveFile(editor));
  editor.onFilesChange.add(() => {
    deleteButton.hidden = editor.files.length === 1;
  });
  return [
    createIconButton("add", "New file", () => promptNewFile(editor)),
    createIconButton("rename", "Rename this file", () => promptFileRename(editor)),
    deleteButton,
  ];
}

/** Downloads the only file, or else all files as `<title>.zip`. */
export async function downloadSource(editor: SourceEditor, title: string): Promise<void> {
  const [file] = editor.files;
  if (file !== undefined && editor.files.length === 1) return downloadFile(getFileName(file.path), file.doc.toString());
  const archive = await editor.worker.request(editor.getSnapshot(), "archive");
  if (archive !== undefined) downloadFile(`${title}.zip`, archive);
}

async function promptNewFile(editor: SourceEditor): Promise<void> {
  const siblingPath = editor.files.find(({ isLibrary }) => !isLibrary)?.path ?? "";
  const settings = await promptFileSettings(editor, { path: siblingPath.replace(/[^/]*$/, "") }, "Add");
  if (settings !== undefined) editor.addFile({ ...settings, doc: Text.empty }, editor.files.length);
}

async function promptFileRename(editor: SourceEditor): Promise<void> {
  const settings = await promptFileSettings(editor, editor.findFile(editor.activePath) as SnapshotFile, "Rename");
  const importEdits = settings && (await queryCurrentSource(editor, "moveFile", settings.path));
  if (settings === undefined || importEdits === undefined) return;
  editor.applyEdits(importEdits);
  editor.moveActiveFile(settings.path, settings.isLibrary);
}

function deleteActiveFile(editor: SourceEditor): void {
  const { files, documentId } = editor.getSnapshot();
  const file = editor.findFile(editor.activePath) as SnapshotFile;
  editor.removeActiveFile();
  editor.view.focus();
  const restoreFile = (): void => {
    const error =
      editor.getSnapshot().documentId === documentId
        ? checkFilePath(file.path, listPaths(editor))
        : "Another draft is open.";
    if (error === undefined) editor.addFile(file, files.indexOf(file));
    else showErrorNotice(`${file.path} was not restored. ${error}`);
  };
  showNotice(`Deleted ${file.path}.`, { actions: { Undo: restoreFile } });
}

/** Asks for a path and the library flag, starting from `initial`. Returns undefined if the user cancels. */
async function promptFileSettings(
  editor: SourceEditor,
  initial: Pick<ProjectFile, "path" | "isLibrary">,
  submitLabel: string,
): Promise<FileSettings | undefined> {
  const field = createElement("input", { value: initial.path, spellcheck: "false", autocapitalize: "off" });
  const checkbox = createElement("input", { type: "checkbox", ...(initial.isLibrary && { checked: "" }) });
  const getPath = (): string => {
    const path = field.value.trim().replace(/^\.\//, "");
    return isBSigFileName(path) || /(?:^|\/)$/.test(path) ? path : `${path}.bsig`;
  };
  const validatePath = (): void => {
    const otherPaths = listPaths(editor).filter((path) => path !== initial.path);
    field.setCustomValidity(checkFilePath(getPath(), otherPaths)?.replaceAll("`", '"') ?? "");
  };
  validatePath();
  field.addEventListener("input", validatePath);
  const result = showFormDialog(
    editor,
    field,
    createElement("label", {}, "File name ", field),
    createElement("label", { title: "Other files must import its types" }, checkbox, " Library"),
    createElement("button", { class: "primary" }, submitLabel),
  );
  field.setSelectionRange(initial.path.lastIndexOf("/") + 1, initial.path.replace(/\.bsig$/i, "").length);
  return (await result) ? { path: getPath(), isLibrary: checkbox.checked || undefined } : undefined;
}

function listPaths({ files }: SourceEditor): string[] {
  return files.map(({ path }) => path);
}
