import { countTokens } from "../../agent/tokens.js";
import type { McpTool } from "../../compiler/emit/mcp-tools.js";
import { type ApiCollection, type CorpusApi, loadCollections, MAIN_DOCUMENTS } from "../discovery/corpus.js";
import { countJson, TOOL_SEARCH } from "../discovery/deferred-search.js";
import type { BenchmarkReport, RatioResult } from "../harness/report.js";

export const title = "Tokens (o200k) against MCP's JSON";

const sum = (counts: readonly number[]): number => counts.reduce((total, count) => total + count, 0);
const formatNumber = (count: number): string => Math.round(count).toLocaleString("en");

export async function run(): Promise<BenchmarkReport> {
  const notes = [
    "MCP's side is minified, and has only each tool's name, description and input schema.",
    "Tier 2 is every group described by itself, so a type that several groups use counts for each.",
    "A find-and-call is the tools' definitions, the search, its five hits, and the call and the tags around its result.",
    "The arguments and the result are the same on both sides, and are left out. So is tier 1, which a search does not need.",
    "Tier 1 as sent is `overview()`, which has only the names of groups for a large catalog.",
  ];
  const ratios: RatioResult[] = [];
  for (const collection of await loadCollections(MAIN_DOCUMENTS, notes)) {
    const { title, apis, catalog } = collection;
    const sizes = apis.map((api) => countApiTokens(api, collection));
    const [mcp, tier2] = [sum(sizes.map((item) => item.mcp)), sum(sizes.map((item) => item.tier2))];
    const [tier1, overview] = [countTokens(catalog.describe("").text), countTokens(catalog.overview())];
    const { ours, deferred, described } = countFindAndCallTokens(collection);
    ratios.push(
      { label: `${title}: MCP to tier 1`, ratio: mcp / tier1, atLeast: 24 },
      { label: `${title}: MCP to tier 2`, ratio: mcp / tier2, atLeast: 2 },
      { label: `${title}: a find-and-call to deferred tool search`, ratio: ours / deferred, atMost: 0.5 },
      {
        label: `${title}: the same with tier 1 as sent, on our side only`,
        ratio: (ours + overview) / deferred,
        atMost: 0.5,
      },
      {
        label: `${title}: the same, if every abbreviated hit is described before its call`,
        ratio: (ours + overview + described) / deferred,
      },
    );
    notes.push(
      `- ${title}: MCP ${formatNumber(mcp)}, tier 1 ${formatNumber(tier1)} (${formatNumber(overview)} as sent), tier 2 ${formatNumber(tier2)}. ` +
        `A find-and-call takes ${formatNumber(ours)} on average, and deferred tool search ${formatNumber(deferred)}.`,
    );
    for (const { name, ...size } of apis.length > 1 ? sizes : []) {
      notes.push(
        `  - ${name}: MCP ${formatNumber(size.mcp)}, tier 1 ${formatNumber(size.tier1)}, tier 2 ${formatNumber(size.tier2)}.`,
      );
    }
  }
  return { rows: [], ratios, notes };
}

function countApiTokens(
  { name, model, tools }: CorpusApi,
  { catalog }: ApiCollection,
): { name: string; mcp: number; tier1: number; tier2: number } {
  return {
    name,
    mcp: countJson([...tools.values()]),
    tier1: countTokens(catalog.describe(name).text),
    tier2: sum(model.groups.map((group) => countTokens(catalog.describe(`${name}.${group.name}`).text))),
  };
}

/** The mean over the requests. Both sides get the catalog's hits, and call the right one, or else the first. */
function countFindAndCallTokens({
  apis,
  catalog,
  requests,
}: ApiCollection): Record<"ours" | "deferred" | "described", number> {
  const tools = new Map(apis.flatMap((api) => [...api.tools]));
  let [ours, deferred, described] = [0, 0, 0];
  for (const { text: query, expectedIds } of requests) {
    const { ids, text } = catalog.search(query);
    const id = ids.find((item) => expectedIds.includes(item)) ?? ids[0] ?? "";
    ours +=
      countJson(catalog.tools("anthropic")) +
      countJson({ name: "search", input: { query } }) +
      countTokens(text) +
      countJson({ name: "call", input: { id, input: {} } }) +
      countTokens("<untrusted-data></untrusted-data>");
    if (text.split("\n").some((line) => line.startsWith(`${id}(`) && line.endsWith("abbreviated]"))) {
      described += countJson({ name: "describe", input: { name: id } }) + countTokens(catalog.describe(id).text);
    }
    deferred +=
      countJson([TOOL_SEARCH]) +
      countJson({ name: TOOL_SEARCH.name, input: { query } }) +
      countJson(ids.map((item) => tools.get(item) as McpTool)) +
      countJson({ name: tools.get(id)?.name ?? "", input: {} });
  }
  return { ours: ours / requests.length, deferred: deferred / requests.length, described: described / requests.length };
}
