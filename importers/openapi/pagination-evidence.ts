// Reads how a document states that an operation is paginated. Parameter names alone are never taken as evidence.
import { expandAlternatives } from "../../compiler/check/rules/pagination.js";
import type { GraphNode } from "../../compiler/graph/node.js";
import { getNestedValue, isJsonObject, type Json, type JsonObject } from "../../compiler/schema/json.js";
import { KINDS } from "../../compiler/schema/kinds.js";
import type { ImportContext, ImportedOperation } from "./operation.js";

/** A value of the `pagination` option, with wire names in its input paths. An unsupported path is null. */
export type PaginationEvidence = Record<string, Json | undefined>;

export interface EvidenceContext extends Pick<ImportContext, "source"> {
  readonly operation: ImportedOperation;
  /** Returns the type of the operation's input. */
  getInput(): GraphNode;
  getOutput(): GraphNode;
}

/** The readers by the name of their evidence, in order of precedence. Each returns undefined if there is none. */
export const EVIDENCE_READERS: Record<string, (context: EvidenceContext) => PaginationEvidence | undefined> = {
  "x-speakeasy-pagination": readSpeakeasy,
  "x-fern-pagination": readFern,
  "x-ms-pageable": readAutoRest,
  "x-stainless-pagination-property": readStainless,
  Link: readLinkHeader,
};

const PATH_SEGMENT = /\.([^.[\]*()]+)|\[(?:'([^'\\]*)'|"([^"\\]*)")\]/gy;
/** Speakeasy's two ways to select the last item, as in `$.data[-1].id`. */
const LAST_ITEM = /\[(?:-1:?|\(@\.length ?- ?1\))\]/;

/** Parses an expression such as `$.meta.next` or `$response.data`. Returns null if it is more than property names. */
function parseExpression(expression: Json | undefined, root: string): string[] | null | undefined {
  if (expression === undefined) return undefined;
  if (typeof expression !== "string" || !expression.startsWith(root)) return null;
  const path = expression.slice(root.length);
  const segments = [...path.matchAll(PATH_SEGMENT)];
  if (segments.map(([text]) => text).join("") !== path) return null;
  return segments.map(([, ...names]) => names.join(""));
}

function readSpeakeasy({ operation }: EvidenceContext): PaginationEvidence | undefined {
  const extension = getNestedValue(operation.fields, ["x-speakeasy-pagination"]);
  if (!isJsonObject(extension)) return undefined;
  const inputs = Array.isArray(extension.inputs) ? extension.inputs.filter(isJsonObject) : [];
  const findInput = (type: string): Json | undefined => {
    const name = inputs.find((input) => input.type === type)?.name;
    return name === undefined ? undefined : [name];
  };
  const { results, nextCursor, nextUrl } = isJsonObject(extension.outputs) ? extension.outputs : ({} as JsonObject);
  const common = { limit: findInput("limit"), items: parseExpression(results, "$") };
  if (extension.type === "url") return { ...common, link: true, next: parseExpression(nextUrl, "$") ?? null };
  if (extension.type !== "cursor") {
    const page = findInput("page");
    return page === undefined ? { ...common, offset: findInput("offset") } : { ...common, page };
  }
  const [list, idPath] = typeof nextCursor === "string" ? nextCursor.split(LAST_ITEM) : [];
  return idPath === undefined
    ? { ...common, cursor: findInput("cursor"), next: parseExpression(nextCursor, "$") }
    : { ...common, after: findInput("cursor"), items: parseExpression(list, "$"), id: parseExpression(idPath, "") };
}

function readFern({ operation, source }: EvidenceContext): PaginationEvidence | undefined {
  const declared = getNestedValue(operation.fields, ["x-fern-pagination"]);
  // `true` selects the document's default.
  const extension = declared === true ? getNestedValue(source.document, ["x-fern-pagination"]) : declared;
  if (!isJsonObject(extension)) return undefined;
  const readRequest = (key: string): Json | undefined => parseExpression(extension[key], "$request");
  const readResponse = (key: string): Json | undefined => parseExpression(extension[key], "$response");
  const common = { items: readResponse("results"), hasMore: readResponse("has-next-page") };
  const nextUrl = readResponse("next_uri") ?? readResponse("next_path");
  if (nextUrl !== undefined) return { ...common, link: true, next: nextUrl };
  if (extension.cursor !== undefined)
    return { ...common, cursor: readRequest("cursor"), next: readResponse("next_cursor") };
  // Fern's `offset` is a page number unless it has a `step`. Documents also give a `step` to a parameter named `page`.
  const isPageNumber = extension.step === undefined || /page(_?(number|num|no|index))?$/i.test(`${extension.offset}`);
  return { ...common, [isPageNumber ? "page" : "offset"]: readRequest("offset"), limit: readRequest("step") };
}

function readAutoRest({ operation }: EvidenceContext): PaginationEvidence | undefined {
  const extension = getNestedValue(operation.fields, ["x-ms-pageable"]);
  // A null `nextLinkName` declares a list with only one page.
  if (!isJsonObject(extension) || typeof extension.nextLinkName !== "string") return undefined;
  // With `operationName`, another operation fetches the following pages. Without it, a GET does.
  const next = extension.operationName === undefined && operation.method === "GET" ? [extension.nextLinkName] : null;
  return { link: true, next, items: [extension.itemName ?? "value"] };
}

const STAINLESS_KEYWORD = "x-stainless-pagination-property";
const KEY_BY_PURPOSE = new Map([
  ["next_cursor_param", "cursor"],
  ["next_cursor_id_param", "after"],
  ["offset_count_param", "offset"],
  ["page_number_param", "page"],
  ["items", "items"],
  ["next_cursor_field", "next"],
  ["cursor_item_id", "id"],
  ["has_next_page", "hasMore"],
  ["offset_total_count_field", "total"],
]);

function readStainless({ operation, getInput, getOutput }: EvidenceContext): PaginationEvidence | undefined {
  if (!operation.parameters.some(({ schema }) => isJsonObject(schema) && STAINLESS_KEYWORD in schema)) return undefined;
  const evidence: PaginationEvidence = {};
  function collectPurposes(node: GraphNode, path: readonly string[], depth: number): void {
    for (const [name, property] of listProperties(node)) {
      const mark = property.keywords[STAINLESS_KEYWORD] as Json | undefined;
      const key = KEY_BY_PURPOSE.get(getNestedValue(mark, ["purpose"]) as string);
      if (key !== undefined) evidence[key] ??= getNestedValue(mark, ["from_header"]) ? null : [...path, name];
      if (depth === 0) continue;
      collectPurposes(property, [...path, name], depth - 1);
      for (const { items } of expandAlternatives([property])) if (items) collectPurposes(items, [], 0);
    }
  }
  collectPurposes(getInput(), [], 0);
  collectPurposes(getOutput(), [], 1);
  return evidence.after === undefined ? { ...evidence, id: undefined } : evidence;
}

function readLinkHeader({ operation, source, getOutput }: EvidenceContext): PaginationEvidence | undefined {
  const response = getNestedValue(operation.fields.responses, ["200"]);
  if (operation.method !== "GET" || response === undefined) return undefined;
  const { headers } = source.dereference(response, `${operation.pointer}/responses/200`).value;
  if (!isJsonObject(headers) || !Object.keys(headers).some((name) => name.toLowerCase() === "link")) return undefined;
  // The header also has other uses, so the result must be a list, or an envelope that the query can page through.
  const output = getOutput();
  const hasQuery = operation.parameters.some(({ location }) => location === "query");
  const items = findItemsPath(output);
  return items !== undefined && (items.length === 0 || hasQuery) ? { link: true, items } : undefined;
}

/** Returns the path of the result's only array, which is empty if the result is that array. */
export function findItemsPath(output: GraphNode): string[] | undefined {
  const isArray = (node: GraphNode): boolean => (node.getPossibleKinds() & ~KINDS.null) === KINDS.array;
  if (isArray(output)) return [];
  const names = new Set(listProperties(output).flatMap(([name, node]) => (isArray(node) ? [name] : [])));
  return names.size === 1 ? [...names] : undefined;
}

function listProperties(node: GraphNode): [string, GraphNode][] {
  return expandAlternatives([node]).flatMap(({ properties }) => [...(properties ?? [])]);
}
