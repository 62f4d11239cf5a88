import { findPaginationIssues } from "../../compiler/check/rules/pagination.js";
import { TypeGraph } from "../../compiler/graph/type-graph.js";
import { formatPagination, type Pagination, parsePagination } from "../../compiler/pagination.js";
import { isJsonObject, type JsonObject } from "../../compiler/schema/json.js";
import type { SchemaObject } from "../../compiler/schema/schema.js";
import { fromWirePath, isValidOption } from "./bowline.js";
import { formatRoute, type ImportContext, type ImportedOperation } from "./operation.js";
import {
  EVIDENCE_READERS,
  type EvidenceContext,
  findItemsPath,
  type PaginationEvidence,
} from "./pagination-evidence.js";
import type { DescribedOperation } from "./read-api.js";
import { getOutputAndStatus } from "./rest-option.js";

/**
 * Sets the `pagination` option of each operation for which the document has evidence. The evidence itself stays in the
 * passthrough fields. The named types must already be upgraded.
 */
export function addPaginationOptions(operations: readonly DescribedOperation[], context: ImportContext): void {
  const { source, types, notes, previous } = context;
  const graph = new TypeGraph({ types: types.types, root: undefined });
  const readers = Object.entries(EVIDENCE_READERS);
  for (const operation of operations) {
    const { traits, fields, group, name } = operation;
    if (traits === undefined || fields["x-bowline"] !== undefined) continue;
    if (previous?.get(`${group}.${name}`)?.allowsPagination === false) continue;
    const evidenceContext: EvidenceContext = {
      operation,
      source,
      getInput: () => graph.getNode(getInputSchema(operation)),
      getOutput: () => graph.getNode(getOutputAndStatus(operation).output ?? false),
    };
    for (const [evidenceName, readEvidence] of readers) {
      const evidence = readEvidence(evidenceContext);
      if (evidence === undefined) continue;
      const option = toOption(evidence, evidenceContext);
      const { output } = getOutputAndStatus(operation);
      const signature = { ...traits, hasRoute: true, input: getInputSchema(operation), output };
      const reason = option ? findPaginationIssues(option, signature, graph)[0]?.[1] : "its form is not supported";
      if (option !== undefined && reason === undefined) {
        traits.options.pagination = option;
        break;
      }
      notes.push(`${formatRoute(operation)} has no iterators, although it declares \`${evidenceName}\`: ${reason}.`);
    }
  }
}

function getInputSchema({ parameters }: ImportedOperation): SchemaObject {
  return { type: "object", properties: Object.fromEntries(parameters.map(({ name, schema }) => [name, schema])) };
}

/** Converts `evidence` to the option's value. Returns undefined if it is incomplete or has an unsupported path. */
function toOption(evidence: PaginationEvidence, { operation, getOutput }: EvidenceContext): JsonObject | undefined {
  const items = evidence.items === undefined ? findItemsPath(getOutput()) : evidence.items;
  // An empty path is the default of `items`, and is invalid for any other key.
  const entries = Object.entries({
    ...evidence,
    items: Array.isArray(items) && items.length === 0 ? undefined : items,
  });
  const value = Object.fromEntries(entries.filter(([, entry]) => entry !== undefined)) as JsonObject;
  const pagination = isValidOption("pagination", value) ? parsePagination(value) : undefined;
  if (pagination === undefined) return undefined;
  const firstPage = pagination.style === "page" ? getFirstPage(pagination, operation) : undefined;
  return formatPagination({ ...pagination, firstPage }, (path) => fromWirePath(path, operation));
}

/** Pages are numbered from 0 if that is the parameter's default, or else its minimum. */
function getFirstPage({ parameter }: Pagination, { parameters }: ImportedOperation): number {
  const schema = parameters.find(({ wireName }) => wireName === parameter?.[0])?.schema;
  return isJsonObject(schema) && (schema.default ?? schema.minimum) === 0 ? 0 : 1;
}
