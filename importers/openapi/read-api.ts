import { splitWords } from "../../compiler/naming.js";
import { isJsonObject, type JsonObject } from "../../compiler/schema/json.js";
import { capitalize, truncateSummary } from "../../compiler/text.js";
import { buildImportedDoc } from "../doc-comment.js";
import type { PreviousImport } from "../imported.js";
import { type CapabilityTraits, readTraits } from "./bowline.js";
import type { DocumentFields } from "./fields.js";
import { groupOperations, type OperationGroup } from "./groups.js";
import { NamedTypes } from "./named-types.js";
import { formatRoute, type ImportContext, type ImportedOperation } from "./operation.js";
import { addPaginationOptions } from "./pagination.js";
import { readOperations } from "./read-operations.js";
import {
  getRemainingComponents,
  hasInvalidComponentName,
  type ImportedServer,
  readServer,
  readServerRestFields,
} from "./server.js";
import { mergeAtPath, SourceDocument } from "./source.js";

/** An OpenAPI document in BSig's terms, with JSON Schemas as its types. It is the input of `toSyntax` and `toModel`. */
export interface ImportedApi {
  readonly server: ImportedServer;
  /** The server's `rest` settings that come from the document's root. */
  readonly restFields: JsonObject;
  /** The server's `openapi` option. */
  readonly passthroughFields: JsonObject | undefined;
  readonly types: NamedTypes["types"];
  /** In document order. */
  readonly operations: readonly DescribedOperation[];
  readonly groups: ReadonlyMap<string, OperationGroup<DescribedOperation>>;
  /** Whether `bsig build` emitted the document. */
  readonly isBsigDocument: boolean;
  readonly isLossless: boolean;
  readonly notes: readonly string[];
}

/** An operation with its doc comment and options. */
export interface DescribedOperation extends ImportedOperation {
  readonly doc: string | undefined;
  /** Whether the summary in `doc` was generated, because the document's is missing or too long. */
  readonly isSummaryDerived: boolean;
  /** Undefined for a webhook. */
  readonly traits: CapabilityTraits | undefined;
  /** The value of the `openapi` option. */
  readonly openapiOption: JsonObject | undefined;
}

/**
 * Reads and validates an OpenAPI 3.0, 3.1 or 3.2 document that has no external references.
 * @param isLossless - False skips the passthrough fields, examples and response descriptions, which no SDK needs.
 * @param previous - An earlier import, whose names are kept.
 * @throws DocumentError if the document is malformed.
 */
export function readApi(document: JsonObject, isLossless: boolean, previous?: PreviousImport): ImportedApi {
  const source = new SourceDocument<DocumentFields>(document);
  const isBsigDocument = isJsonObject(source.document["x-bowline"]);
  const notes: string[] = [];
  const types = new NamedTypes(source, isBsigDocument, notes, isLossless);
  const context: ImportContext = { source, types, notes, isLossless, previous };
  const remainingFields: JsonObject = {};
  const server = readServer(context, remainingFields);
  const operations = readOperations(context, remainingFields).map((operation) =>
    addDocAndOptions(operation, server.version, context),
  );
  const groups = groupOperations(operations, context, remainingFields);
  const restFields = readServerRestFields(context, operations);
  if (isLossless) {
    addDerivedSummariesNote(operations, notes);
    const rawParts = operations.map(({ passthroughFields, restFields, settings }) => [
      passthroughFields,
      restFields,
      [...settings.values()],
    ]);
    const components = getRemainingComponents(context, [remainingFields, rawParts], isBsigDocument);
    mergeAtPath(remainingFields, ["components"], components);
  }
  const upgradedFields = isLossless ? types.upgradePassthrough(remainingFields) : {};
  types.upgradeNamedTypes();
  addPaginationOptions(operations, context);
  const needsOption =
    Object.keys(upgradedFields).length > 0 || (!isBsigDocument && hasInvalidComponentName(types.types.keys()));
  const passthroughFields = needsOption ? upgradedFields : undefined;
  return {
    server,
    restFields,
    passthroughFields,
    types: types.types,
    operations,
    groups,
    isBsigDocument,
    isLossless,
    notes: context.notes,
  };
}

/** Returns `operation` with its doc comment, its capability traits and its `openapi` option. */
function addDocAndOptions(
  operation: ImportedOperation,
  serverVersion: string,
  context: ImportContext,
): DescribedOperation {
  const { fields, isWebhook, passthroughFields } = operation;
  const { doc, isDerived, isAltered } = buildImportedDoc(fields.summary, fields.description);
  if (isAltered) {
    context.notes.push(`The description of ${formatRoute(operation)} has control or bidirectional characters.`);
    for (const key of ["summary", "description"] as const) mergeAtPath(passthroughFields, [key], fields[key]);
  }
  const keptFields = context.isLossless ? passthroughFields : getContentFields(passthroughFields);
  const hasPassthrough = Object.keys(keptFields).length > 0;
  return {
    ...operation,
    doc: doc ?? (isWebhook ? undefined : deriveSummaryFromName(operation.longName)),
    isSummaryDerived: isDerived && !isWebhook,
    traits: isWebhook ? undefined : readTraits(operation, serverVersion, context),
    openapiOption: hasPassthrough ? context.types.upgradePassthrough(keptFields) : undefined,
  };
}

/** Returns the passthrough fields that an SDK needs: those with the schemas of other media types. */
function getContentFields({ requestBody, responses }: JsonObject): JsonObject {
  const content = isJsonObject(requestBody) ? requestBody.content : undefined;
  return { ...(content !== undefined && { requestBody: { content } }), ...(responses !== undefined && { responses }) };
}

function deriveSummaryFromName(name: string): string {
  return truncateSummary(capitalize(splitWords(name).join(" ").toLowerCase())) || "Call it";
}

/** Appends one message to `notes` that lists the operations whose summary was generated. */
function addDerivedSummariesNote(operations: readonly DescribedOperation[], notes: string[]): void {
  const ids = operations
    .filter(({ isSummaryDerived }) => isSummaryDerived)
    .map(({ group, name }) => `${group}.${name}`);
  const idList = ids.slice(0, 3).join(", ") + (ids.length > 3 ? ` and ${ids.length - 3} more` : "");
  if (ids.length > 0)
    notes.push(`A summary was derived, because the document's is missing or too long, for ${idList}.`);
}
