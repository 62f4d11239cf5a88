import { formatEditorSource } from "../editor/commands.js";
import type { SourceEditor } from "../editor/source-editor.js";
import { createElement, getElementById, isShortcut } from "../ui/dom.js";
import { copyToClipboard } from "../ui/export.js";
import { createIconButton, createLabelledButton } from "../ui/icons.js";
import { showErrorNotice } from "../ui/notices.js";
import { setPreference } from "../ui/preferences.js";
import type { DraftManager } from "./draft-manager.js";
import { createFileButtons, downloadSource } from "./file-actions.js";
import type { DocumentImporter } from "./importer.js";
import { createShareLink } from "./links.js";

/** Adds the buttons of the page header and of the source toolbar. */
export function setUpActions(editor: SourceEditor, drafts: DraftManager, importer: DocumentImporter): void {
  const fileInput = createElement("input", {
    type: "file",
    accept: ".bsig,.json,.yaml,.yml",
    multiple: "",
    hidden: "",
  });
  fileInput.addEventListener("change", async () => {
    await importer.importFiles([...(fileInput.files ?? [])]);
    fileInput.value = "";
  });
  getElementById("source-bar").append(
    ...createFileButtons(editor),
    fileInput,
    createLabelledButton("upload", "Import", "OpenAPI, JSON Schema or MCP tools. Or paste or drop one", () =>
      fileInput.click(),
    ),
    createLabelledButton("format", "Format", "Shift+Alt+F", () => formatEditorSource(editor)),
    createIconButton("download", "Download the source", () => downloadSource(editor, drafts.title)),
  );

  const share = createLabelledButton("share", "Share", "Copy a link that holds the source", () =>
    createShareLink(drafts.title, editor.getProjectFiles()).then(
      (link) => copyToClipboard(link, "Link copied. The source is in the link itself."),
      ({ message }: Error) => showErrorNotice(message),
    ),
  );
  share.classList.add("primary");
  getElementById("actions").append(
    createIconButton("help", "Help and keys", () => (getElementById("help") as HTMLDialogElement).showModal()),
    createIconButton("theme", "Switch between light and dark", switchTheme),
    share,
  );

  window.addEventListener("keydown", (event) => {
    if (!isShortcut(event, "s")) return;
    event.preventDefault();
    void drafts.saveAndNotify();
  });
}

/** Switching back to the system's theme follows the system again. */
function switchTheme(): void {
  const { dataset } = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const next = (dataset.theme || system) === "dark" ? "light" : "dark";
  dataset.theme = next === system ? "" : next;
  setPreference("theme", dataset.theme);
}
