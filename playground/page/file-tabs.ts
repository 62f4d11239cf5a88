import type { SourceEditor } from "../editor/source-editor.js";
import { getFileName } from "../project.js";
import { createButton, createElement, getElementById, getTabIndexForKey, setChildren } from "../ui/dom.js";
import { createIcon } from "../ui/icons.js";
import { setPreference } from "../ui/preferences.js";

/** Shows the path of the active file and, if there are several files, a tab for each. */
export function setUpFileTabs(editor: SourceEditor): void {
  const tabList = getElementById("file-tabs");
  let tabs = new Map<string, HTMLElement>();

  function markErrors(): void {
    for (const [path, tab] of tabs) tab.classList.toggle("has-errors", editor.pathsWithErrors.has(path));
  }

  function createTab(path: string, label: string, isLibrary: boolean | undefined): HTMLElement {
    const isActive = path === editor.activePath;
    return createButton(
      { role: "tab", title: path, "aria-selected": String(isActive), tabindex: isActive ? "0" : "-1" },
      () => editor.selectFile(path),
      label,
      isLibrary && createElement("small", {}, " library"),
      createElement("span", { class: "error-mark", role: "img", "aria-label": "has errors" }, createIcon("error")),
    );
  }

  editor.onFilesChange.add(() => {
    const { files, activePath } = editor;
    const hadFocus = tabList.contains(document.activeElement);
    const nameCounts = new Map<string, number>();
    for (const name of files.map(({ path }) => getFileName(path)))
      nameCounts.set(name, (nameCounts.get(name) ?? 0) + 1);
    const getLabel = (path: string): string => (nameCounts.get(getFileName(path)) === 1 ? getFileName(path) : path);
    tabs = new Map(files.map(({ path, isLibrary }) => [path, createTab(path, getLabel(path), isLibrary)]));
    setChildren(tabList, ...tabs.values());
    markErrors();
    tabList.hidden = files.length === 1;
    if (files.length > 1) tabs.get(activePath)?.scrollIntoView({ block: "nearest", inline: "nearest" });
    if (hadFocus) tabs.get(activePath)?.focus();
    getElementById("file-path").textContent = activePath;
    setPreference("file", activePath);
  });
  editor.onDiagnostics.add(markErrors);

  tabList.addEventListener("keydown", (event) => {
    const paths = [...tabs.keys()];
    const index = getTabIndexForKey(event.key, paths.indexOf(editor.activePath), paths.length);
    if (index === undefined) return;
    event.preventDefault();
    editor.selectFile(paths[index] as string);
  });
}
