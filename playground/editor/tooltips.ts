import {
  acceptCompletion,
  autocompletion,
  type Completion,
  type CompletionContext,
  type CompletionResult,
  closeCompletion,
  insertCompletionText,
  pickedCompletion,
  selectedCompletion,
} from "@codemirror/autocomplete";
import { jsonLanguage } from "@codemirror/lang-json";
import { type Extension, Prec } from "@codemirror/state";
import {
  activateHover,
  closeHoverTooltips,
  type EditorView,
  hasHoverTooltips,
  hoverTooltip,
  keymap,
  type Rect,
  type Tooltip,
} from "@codemirror/view";
import { highlightCode } from "@lezer/highlight";
import type { TextEdit } from "../../compiler/diagnostics/diagnostic.js";
import type { HoverPart } from "../../editor/service/results.js";
import { createElement, renderInlineCode } from "../ui/dom.js";
import { HIGHLIGHTER } from "./base.js";
import { BSIG_LANGUAGE } from "./bsig-mode.js";
import { queryCurrentSource, toChanges } from "./commands.js";
import type { SourceEditor } from "./source-editor.js";

const MAX_PART_LENGTH = 4000;
const MIN_INFO_WIDTH = 240;
const MAX_INFO_WIDTH = 400;
const INFO_MARGIN = 8;

export function createHoverExtension(editor: SourceEditor): Extension {
  /** CodeMirror discards a pending tooltip on any view update, so the keyboard shortcut fetches it first. */
  let prefetchedTooltip: Tooltip | null = null;

  async function fetchTooltip(offset: number): Promise<Tooltip | null> {
    const result = await queryCurrentSource(editor, "hover", offset);
    if (result === undefined) return null;
    const dom = createElement("div", { class: "hover" }, ...result.parts.flatMap(renderHoverPart));
    return { pos: result.start, end: result.end, create: () => ({ dom }) };
  }
  function showHover(view: EditorView): boolean {
    const { head } = view.state.selection.main;
    void fetchTooltip(head).then((tooltip) => {
      if (view.state.selection.main.head !== head) return;
      prefetchedTooltip = tooltip;
      activateHover(view, head, 1, { until: ({ selection }) => selection !== undefined });
      prefetchedTooltip = null;
    });
    return true;
  }
  function hideHover(view: EditorView): boolean {
    if (hasHoverTooltips(view.state)) view.dispatch({ effects: closeHoverTooltips });
    return false;
  }
  return [
    hoverTooltip((_view, offset) => prefetchedTooltip ?? fetchTooltip(offset), { hideOnChange: true }),
    keymap.of([
      { key: "Mod-k", run: showHover },
      { key: "Escape", run: hideHover },
    ]),
  ];
}

/** Renders only Markdown's code spans: a description is untrusted, so it must not load or link to anything. */
function renderParagraphs(text: string): HTMLElement[] {
  return text.split(/\n{2,}/).map((paragraph) => createElement("p", {}, ...renderInlineCode(paragraph)));
}

function renderHoverPart({ language, text: fullText }: HoverPart): HTMLElement[] {
  const text = fullText.length > MAX_PART_LENGTH ? `${fullText.slice(0, MAX_PART_LENGTH)}…` : fullText;
  if (language === undefined) return renderParagraphs(text);
  const block = createElement("pre");
  highlightCode(
    text,
    (language === "json" ? jsonLanguage : BSIG_LANGUAGE).parser.parse(text),
    HIGHLIGHTER,
    (tokenText, classes) => block.append(createElement("span", { class: classes }, tokenText)),
    () => block.append("\n"),
  );
  return [block];
}

export function createCompletionExtension(editor: SourceEditor): Extension {
  async function fetchCompletions(context: CompletionContext): Promise<CompletionResult | null> {
    if (!context.explicit && !context.matchBefore(/[\p{ID_Start}@][\p{ID_Continue}$-]*/u)) return null;
    const path = editor.activePath;
    const result = await editor.worker.request(editor.getSnapshot(), "completions", path, context.pos);
    if (result === undefined) return null;
    const options = result.items.map(({ label, kind, text, detail, docs, additionalEdits }, index) => ({
      label,
      type: kind,
      apply: additionalEdits === undefined ? text : createCompletionApplier(text, additionalEdits, context),
      detail,
      boost: -index / result.items.length,
      info: docs === undefined ? undefined : (): Node => createElement("div", {}, ...renderParagraphs(docs)),
    }));
    return { from: result.start, options, validFor: /^@?[\p{ID_Continue}$-]*$/u };
  }
  return [
    Prec.highest(keymap.of([{ key: "Enter", run: closeRedundantCompletion }])),
    autocompletion({ override: [fetchCompletions], positionInfo: positionCompletionInfo }),
    keymap.of([{ key: "Tab", run: acceptCompletion }]),
  ];
}

/** Returns the `apply` function of a completion that inserts `text` and makes `edits`, in one undo step. */
function createCompletionApplier(
  text: string,
  edits: readonly TextEdit[],
  context: CompletionContext,
): NonNullable<Completion["apply"]> {
  return (view, completion, from, to) => {
    // The list stays open while the word is typed, which shifts the offsets after it.
    const shift = view.state.doc.length - context.state.doc.length;
    const shiftedEdits = edits.map((edit) =>
      edit.start > from ? { ...edit, start: edit.start + shift, end: edit.end + shift } : edit,
    );
    view.dispatch(insertCompletionText(view.state, text, from, to), {
      changes: toChanges(shiftedEdits),
      annotations: pickedCompletion.of(completion),
    });
  };
}

/** Closes the list if the selected completion is already typed in full, so that Enter goes on to insert a line break. */
function closeRedundantCompletion(view: EditorView): boolean {
  const { label, apply } = selectedCompletion(view.state) ?? {};
  // A completion that also adds an import is never redundant.
  if (typeof apply === "function") return false;
  const { head } = view.state.selection.main;
  if (label !== undefined && view.state.sliceDoc(Math.max(head - label.length, 0), head) === label)
    closeCompletion(view);
  return false;
}

/** Positions a completion's documentation beside the list if there is space, else above or below it, never over it. */
function positionCompletionInfo(
  view: EditorView,
  list: Rect,
  _option: Rect,
  info: Rect,
  viewport: Rect,
): { style: string } {
  const [leftWidth, rightWidth] = [list.left - viewport.left, viewport.right - list.right];
  const sideWidth = Math.min(Math.max(leftWidth, rightWidth) - INFO_MARGIN, MAX_INFO_WIDTH);
  const isListAbove = list.top < (view.coordsAtPos(view.state.selection.main.head)?.top ?? 0);
  if (sideWidth >= MIN_INFO_WIDTH) {
    const side = rightWidth > sideWidth ? "left" : "right";
    return { style: `${side}: 100%; ${isListAbove ? "bottom" : "top"}: 0; max-width: ${sideWidth}px` };
  }
  // Prefer the side away from the cursor, which keeps the edited line visible.
  const [topHeight, bottomHeight] = [list.top - viewport.top, viewport.bottom - list.bottom];
  const fits = (isListAbove ? topHeight : bottomHeight) >= info.bottom - info.top + INFO_MARGIN;
  const isAbove = fits ? isListAbove : topHeight > bottomHeight;
  return { style: `${isAbove ? "bottom" : "top"}: 100%; left: 0; width: 100%; margin: 4px 0` };
}
