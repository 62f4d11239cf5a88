import { closeBrackets } from "@codemirror/autocomplete";
import { history, historyKeymap } from "@codemirror/commands";
import { json, jsonLanguage } from "@codemirror/lang-json";
import { setDiagnostics } from "@codemirror/lint";
import { EditorState, type Extension } from "@codemirror/state";
import { EditorView, keymap } from "@codemirror/view";
import { unescapePointerSegment } from "../../runtime/validation/json.js";
import { createBaseExtensions } from "../editor/base.js";
import { createElement } from "../ui/dom.js";

type SyntaxNode = ReturnType<typeof jsonLanguage.parser.parse>["topNode"];

/** The editor of a call's input. */
export class InputEditor {
  readonly dom: HTMLElement = createElement("div", { class: "editor input" });
  private readonly view: EditorView;
  private readonly extensions: Extension;

  constructor(onRun: () => unknown, onEdit: () => void) {
    const keys = keymap.of([{ key: "Mod-Enter", run: () => Boolean(onRun()) }, ...historyKeymap]);
    const listener = EditorView.updateListener.of(({ docChanged }) => docChanged && onEdit());
    this.extensions = [keys, createBaseExtensions("Input"), json(), history(), closeBrackets(), listener];
    this.view = new EditorView({ parent: this.dom, extensions: this.extensions });
  }

  /** Shows another input, with a new undo history. Does not call `onEdit`. */
  open(doc: string): void {
    this.view.setState(EditorState.create({ doc, extensions: this.extensions }));
  }

  get text(): string {
    return this.view.state.doc.toString();
  }

  set text(insert: string) {
    if (insert === this.text) return;
    this.view.dispatch({ changes: { from: 0, to: this.view.state.doc.length, insert } });
  }

  /** Underlines the value at the JSON Pointer `pointer`, if the input contains it. */
  markField(pointer: string | undefined, message: string): void {
    const node = pointer ? findJsonNode(this.text, pointer) : undefined;
    const diagnostics = node ? [{ from: node.from, to: node.to, severity: "error" as const, message }] : [];
    this.view.dispatch(setDiagnostics(this.view.state, diagnostics));
  }
}

function findJsonNode(text: string, pointer: string): SyntaxNode | undefined {
  const hasKey = ({ firstChild: key }: SyntaxNode, name: string): boolean =>
    key !== null && text.slice(key.from, key.to) === JSON.stringify(name);
  let node = jsonLanguage.parser.parse(text).topNode.firstChild ?? undefined;
  for (const segment of pointer.split("/").slice(1)) {
    const value = node?.name === "Property" ? node.lastChild : node;
    const children: SyntaxNode[] = [];
    for (let child = value?.firstChild; child; child = child.nextSibling) {
      if (/^[A-Z]/.test(child.name)) children.push(child);
    }
    const name = unescapePointerSegment(segment);
    node = value?.name === "Array" ? children[Number(segment)] : children.find((child) => hasKey(child, name));
  }
  return node;
}
