import { EXAMPLES } from "../examples/index.js";
import { countCharacters, createSingleFileProject } from "../project.js";
import { createButton, createElement, formatLocaleCount, getElementById, setChildren } from "../ui/dom.js";
import { createIconButton } from "../ui/icons.js";
import { dismissNotice, showNotice } from "../ui/notices.js";
import type { DraftManager } from "./draft-manager.js";
import { type Draft, MAX_TITLE_LENGTH, readDrafts, writeDraft } from "./drafts.js";

/** The menu of examples and saved drafts. */
export function setUpDocumentMenu(drafts: DraftManager): void {
  const menu = getElementById("document-menu");

  function createMenuItem(
    id: string,
    title: string,
    description: string,
    open: () => unknown,
    ...buttons: HTMLElement[]
  ): HTMLElement {
    const handleClick = (): void => {
      menu.hidePopover();
      dismissNotice();
      open();
    };
    const attributes = { class: "menu-item", "aria-current": String(id === drafts.id) };
    return createElement(
      "li",
      {},
      createButton(attributes, handleClick, createElement("b", {}, title), createElement("small", {}, description)),
      ...buttons,
    );
  }

  function createDraftItem(draft: Draft): HTMLElement {
    const savedAtText = new Date(draft.savedAt).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
    const deleteButton = createIconButton("remove", `Delete ${draft.title}`, async () => {
      menu.hidePopover();
      await drafts.remove(draft.id);
      showNotice(`Deleted ${draft.title}.`, { actions: { Undo: () => writeDraft(draft) } });
    });
    const description = [
      savedAtText,
      ...(draft.files.length > 1 ? [formatLocaleCount(draft.files.length, "file")] : []),
      formatLocaleCount(countCharacters(draft.files), "character"),
    ].join(" · ");
    const renameButton = createIconButton("rename", `Rename ${draft.title}`, () => showRenameForm(item, draft));
    const item = createMenuItem(
      draft.id,
      draft.title,
      description,
      () => drafts.open(draft),
      renameButton,
      deleteButton,
    );
    return item;
  }

  function showRenameForm(item: HTMLElement, draft: Draft): void {
    const field = createElement("input", {
      "aria-label": "Draft name",
      value: draft.title,
      maxlength: String(MAX_TITLE_LENGTH),
    });
    const form = createElement("form", {}, field, createElement("button", { class: "primary" }, "Rename"));
    form.addEventListener("submit", async (event) => {
      event.preventDefault();
      const title = field.value.trim() || draft.title;
      await drafts.rename(draft.id, title);
      const renamedItem = createDraftItem({ ...draft, title });
      item.replaceWith(renamedItem);
      renamedItem.querySelector("button")?.focus();
    });
    setChildren(item, form);
    field.focus();
    field.select();
  }

  menu.addEventListener("beforetoggle", async (event) => {
    if ((event as ToggleEvent).newState !== "open") return;
    drafts.flush();
    const examples = EXAMPLES.map((example) =>
      createMenuItem(example.id, example.title, example.description, () => drafts.open(example)),
    );
    const newDraftItem = createMenuItem("", "New draft", "Start from an empty file", () =>
      drafts.openFiles("Untitled", createSingleFileProject("")),
    );
    const draftList = createElement("ul", {}, newDraftItem);
    setChildren(
      menu,
      createElement("h2", {}, "Examples"),
      createElement("ul", {}, ...examples),
      createElement("h2", {}, "Your drafts"),
      draftList,
    );
    draftList.append(...(await readDrafts()).map(createDraftItem));
  });
}
