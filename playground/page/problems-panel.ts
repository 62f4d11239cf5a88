import { applyQuickFix, revealSpan } from "../editor/commands.js";
import type { SourceEditor } from "../editor/source-editor.js";
import { getFileName } from "../project.js";
import { createButton, createElement, formatLocaleCount, renderInlineCode, setChildren } from "../ui/dom.js";
import { createIcon } from "../ui/icons.js";
import type { DiagnosticSummary, EditorDiagnostic } from "../worker/program.js";

/** How long problems stay listed after an edit. A small source is checked sooner, so its list does not flicker. */
const OUTDATED_TIMEOUT_MS = 300;

/** The list of problems under the source. */
export class ProblemsPanel {
  private readonly status = createElement("span", { id: "problem-summary", role: "status" }, "Checking…");
  private readonly list = createElement("ul");
  private outdatedTimer: number | undefined;

  constructor(
    parent: HTMLElement,
    private readonly editor: SourceEditor,
  ) {
    parent.append(createElement("details", { open: "" }, createElement("summary", {}, this.status), this.list));
    editor.onDiagnostics.add((summary) => this.show(summary));
    editor.onOpen.add(() => {
      setChildren(this.list);
      this.hideOutdatedProblems();
    });
    editor.onEdit.add(() => {
      this.outdatedTimer ??= window.setTimeout(() => this.hideOutdatedProblems(), OUTDATED_TIMEOUT_MS);
    });
  }

  /** The list keeps its height, so that the editor is not resized during each check. */
  private hideOutdatedProblems(): void {
    setChildren(this.status, "Checking…");
    this.list.classList.add("output-hidden");
  }

  private show({ panelDiagnostics, errorCount, warningCount }: DiagnosticSummary): void {
    clearTimeout(this.outdatedTimer);
    this.outdatedTimer = undefined;
    this.list.classList.remove("output-hidden");
    const counts = [
      errorCount > 0 && formatLocaleCount(errorCount, "error"),
      warningCount > 0 && formatLocaleCount(warningCount, "warning"),
    ];
    const statusText = counts.filter(Boolean).join(", ") || "No problems";
    if (this.status.textContent !== statusText) {
      setChildren(this.status, createIcon(errorCount > 0 ? "error" : warningCount > 0 ? "warning" : "ok"), statusText);
    }
    const omittedCount = errorCount + warningCount - panelDiagnostics.length;
    setChildren(
      this.list,
      ...panelDiagnostics.map((diagnostic) => this.createRow(diagnostic)),
      omittedCount > 0 && createElement("li", { class: "omitted" }, `And ${formatLocaleCount(omittedCount, "other")}.`),
    );
  }

  private createRow(diagnostic: EditorDiagnostic): HTMLElement {
    const { editor } = this;
    const { severity, message, help, code, path, line, column, fixes } = diagnostic;
    const pathPrefix = editor.files.length > 1 ? `${getFileName(path)}:` : "";
    const locationButton = createButton(
      { class: "problem" },
      () => revealSpan(editor, editor.mapSpanToCurrent(diagnostic)),
      createIcon(severity),
      createElement("span", { class: "visually-hidden" }, `${severity}: `),
      createElement(
        "span",
        {},
        ...renderInlineCode(help === undefined ? message : `${message} ${help}`),
        " ",
        createElement("small", {}, `${code} ${pathPrefix}${line}:${column}`),
      ),
    );
    const createFixButton = (title: string): HTMLElement =>
      createButton(
        { class: "outlined" },
        () => applyQuickFix(editor, editor.mapSpanToCurrent(diagnostic), title),
        createElement("span", {}, ...renderInlineCode(title)),
      );
    return createElement("li", {}, locationButton, ...fixes.slice(0, 2).map(createFixButton));
  }
}
