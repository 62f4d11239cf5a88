import {
  type ClientCapabilities,
  type CodeAction,
  type CompletionItem,
  CompletionItemKind,
  type Connection,
} from "vscode-languageserver";
import type { CompletionKind } from "../service/index.js";
import { toLspDiagnostic } from "./diagnostics.js";
import type { Workspace } from "./workspace.js";

const COMPLETION_ITEM_KINDS: Record<CompletionKind, CompletionItemKind> = {
  builtIn: CompletionItemKind.Struct,
  type: CompletionItemKind.Interface,
  typeParameter: CompletionItemKind.TypeParameter,
  keyword: CompletionItemKind.Function,
  word: CompletionItemKind.Keyword,
  option: CompletionItemKind.Property,
  member: CompletionItemKind.Field,
  value: CompletionItemKind.EnumMember,
};

/** Registers the completion, code action and formatting handlers. */
export function registerEditingHandlers(
  connection: Connection,
  workspace: Workspace,
  client: ClientCapabilities,
): void {
  const supportsMarkdown = client.textDocument?.completion?.completionItem?.documentationFormat?.includes("markdown");

  connection.onCompletion(({ textDocument, position }) => {
    const file = workspace.findFile(textDocument);
    const completions = file?.service.completions(file.getSource.path, file.getSource.toOffset(position));
    if (file === undefined || completions === undefined) return null;
    const range = file.getSource.toRange(completions);
    const quote = /^["'`]?/.exec(file.getSource.parsed.text.charAt(completions.start))?.[0] ?? "";
    return completions.items.map(
      ({ label, kind, text, detail, docs, additionalEdits }, index): CompletionItem => ({
        label,
        kind: COMPLETION_ITEM_KINDS[kind],
        detail,
        documentation: docs !== undefined && supportsMarkdown ? { kind: "markdown", value: docs } : docs,
        sortText: String(index).padStart(6, "0"),
        // The editor matches `filterText` against the typed prefix, including an opening quote.
        filterText: range.end.character > range.start.character ? quote + label.replace(/^"/, "") : label,
        textEdit: { range, newText: text },
        additionalTextEdits: additionalEdits && file.getSource.toTextEdits(additionalEdits),
      }),
    );
  });

  connection.onCodeAction(({ textDocument, range, context: { only } }) => {
    const file = workspace.findFile(textDocument);
    if (file === undefined || (only !== undefined && !only.includes("quickfix"))) return [];
    const { getSource, service } = file;
    const span = { start: getSource.toOffset(range.start), end: getSource.toOffset(range.end) };
    return service.quickFixes(getSource.path, span).map(
      ({ title, edits, diagnostic, isPreferred }): CodeAction => ({
        title,
        kind: "quickfix",
        isPreferred,
        diagnostics: [toLspDiagnostic(diagnostic, workspace)],
        edit: { changes: { [getSource.uri]: getSource.toTextEdits(edits) } },
      }),
    );
  });

  connection.onDocumentFormatting(({ textDocument }) => {
    const file = workspace.findFile(textDocument);
    return file?.getSource.toTextEdits(file.service.format(file.getSource.path));
  });
}
