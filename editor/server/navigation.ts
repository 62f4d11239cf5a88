import {
  type Connection,
  DocumentHighlightKind,
  LSPErrorCodes,
  ResponseError,
  type TextDocumentPositionParams,
  type TextEdit,
} from "vscode-languageserver";
import type { LanguageService, PathSpan, RenameRejection } from "../service/index.js";
import type { Workspace } from "./workspace.js";

/** Registers the definition, references, highlight and rename handlers. */
export function registerNavigationHandlers(connection: Connection, workspace: Workspace): void {
  type Query<Result> = (service: LanguageService, path: string, offset: number) => Result;

  function queryProgram<Result>(
    { textDocument, position }: TextDocumentPositionParams,
    query: Query<Result>,
  ): Result | undefined {
    const file = workspace.findFile(textDocument);
    return file && query(file.service, file.getSource.path, file.getSource.toOffset(position));
  }

  /** Runs `query` on the file's program, and on every other program that includes the symbol's declaration. */
  function querySharingPrograms<Result>(params: TextDocumentPositionParams, query: Query<Result>): Result[] {
    const results = queryProgram(params, (ownService, path, offset) => {
      // Unlike its definition, the declaration of an alias is in the importing file.
      const declaration = ownService.references(path, offset).find(({ isDeclaration }) => isDeclaration);
      const otherServices = declaration
        ? workspace.getServicesContaining(declaration.path).filter((other) => other !== ownService)
        : [];
      const otherResults = declaration
        ? otherServices.map((other) => query(other, declaration.path, declaration.start))
        : [];
      return [query(ownService, path, offset), ...otherResults];
    });
    return results ?? [];
  }

  connection.onDefinition((params) =>
    queryProgram(params, (service, path, offset) => service.definition(path, offset))?.map((span) =>
      workspace.getSource(span.path).toLocation(span),
    ),
  );

  connection.onReferences((params) =>
    deduplicateSpans(querySharingPrograms(params, (service, path, offset) => service.references(path, offset)).flat())
      .filter(({ isDeclaration }) => params.context.includeDeclaration || !isDeclaration)
      .map((span) => workspace.getSource(span.path).toLocation(span)),
  );

  connection.onDocumentHighlight((params) =>
    queryProgram(params, (service, path, offset) =>
      service.references(path, offset).filter((reference) => reference.path === path),
    )?.map((span) => ({
      range: workspace.getSource(span.path).toRange(span),
      kind: span.isDeclaration ? DocumentHighlightKind.Write : DocumentHighlightKind.Read,
    })),
  );

  connection.onPrepareRename((params) =>
    queryProgram(params, (service, path, offset) => {
      const target = throwIfRejected(service.prepareRename(path, offset));
      return { range: workspace.getSource(path).toRange(target), placeholder: target.name };
    }),
  );

  connection.onRenameRequest((params) => {
    const results = querySharingPrograms(params, (service, path, offset) =>
      throwIfRejected(service.rename(path, offset, params.newName)),
    );
    const changes: Record<string, TextEdit[]> = {};
    const edits = results.flatMap(({ files }) =>
      files.flatMap(({ path, edits }) => edits.map((edit) => ({ path, ...edit }))),
    );
    for (const edit of deduplicateSpans(edits)) {
      const source = workspace.getSource(edit.path);
      changes[source.uri] ??= [];
      changes[source.uri]?.push(...source.toTextEdits([edit]));
    }
    return { changes };
  });
}

function throwIfRejected<Result extends object>(result: Result | RenameRejection): Result {
  if ("error" in result) throw new ResponseError(LSPErrorCodes.RequestFailed, result.error);
  return result;
}

export function deduplicateSpans<Item extends PathSpan>(spans: readonly Item[]): Item[] {
  return [...new Map(spans.map((span) => [`${span.start} ${span.path}`, span])).values()];
}
