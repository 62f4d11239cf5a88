import { createElement } from "../ui/dom.js";
import { createIconButton } from "../ui/icons.js";
import type { SourceEditor } from "./source-editor.js";

let cancelOpenDialog: (() => void) | undefined;

/**
 * Shows a form above the source, and returns whether it was submitted. Escape, another dialog and a change of the
 * active file cancel it. CodeMirror's `showDialog` skips form validation, and throws if the view's state is replaced.
 */
export function showFormDialog(
  editor: SourceEditor,
  focused: HTMLElement,
  ...controls: HTMLElement[]
): Promise<boolean> {
  cancelOpenDialog?.();
  return new Promise((resolve) => {
    const cancel = (): void => close(false);
    const form = createElement(
      "form",
      { class: "form-dialog" },
      ...controls,
      createIconButton("close", "Cancel", cancel),
    );
    function close(isSubmitted: boolean): void {
      cancelOpenDialog = undefined;
      editor.onFilesChange.delete(cancel);
      if (isSubmitted || form.contains(document.activeElement)) editor.view.focus();
      form.remove();
      resolve(isSubmitted);
    }
    cancelOpenDialog = cancel;
    editor.onFilesChange.add(cancel);
    form.addEventListener("keydown", ({ key }) => key === "Escape" && cancel());
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      close(true);
    });
    editor.view.dom.parentElement?.before(form);
    focused.focus();
    if (focused instanceof HTMLInputElement) focused.select();
  });
}
