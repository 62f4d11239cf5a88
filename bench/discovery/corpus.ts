import { existsSync, readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { getMcpToolName } from "../../agent/mcp/upstream-tools.js";
import { loadApi } from "../../cli/input/load-api.js";
import { buildContract } from "../../codegen/contract.js";
import { type McpTool, McpToolBuilder } from "../../compiler/emit/mcp-tools.js";
import { type Capability, getAllCapabilities, type Model } from "../../compiler/model.js";
import { Catalog } from "../../entries/agent.js";
import type { Transport } from "../../runtime/client/transport.js";
import { ROOT } from "../../scripts/project.js";
import { createServer } from "../../server/bindings/in-process.js";
import { BENCH_DIRECTORY } from "../harness/workspace.js";

const CORPUS = join(ROOT, "../shared/corpus");
const MCP_DIRECTORY = join(CORPUS, "mcp");
const STRIPE = join(CORPUS, "openapi/stripe-2023-09.yaml");
const GITHUB = join(BENCH_DIRECTORY, "node_modules/@octokit/openapi/generated/api.github.com.json");

type CorpusDocument = readonly [title: string, section: string, path: string];

export const MAIN_DOCUMENTS: readonly CorpusDocument[] = [
  ["MCP servers", "mcp", MCP_DIRECTORY],
  ["Stripe", "stripe", STRIPE],
  ["GitHub", "github", GITHUB],
];

export const TUNING_DOCUMENTS: readonly CorpusDocument[] = [
  ["Box", "box", join(CORPUS, "openapi/box.json")],
  ["Discord", "discord", join(CORPUS, "openapi/discord.json")],
  ["Netlify", "netlify", join(CORPUS, "openapi/netlify-swagger2.yaml")],
];

export const UNSEEN_DOCUMENTS: readonly CorpusDocument[] = [
  ["Prefect", "prefect", join(CORPUS, "openapi/prefect-fastapi.json")],
  ["Kratos", "kratos", join(CORPUS, "openapi/ory-kratos.json")],
  ["Meilisearch", "meilisearch", join(CORPUS, "openapi/meilisearch.json")],
];

export interface LabelledRequest {
  readonly text: string;
  /** Any one of these ids counts as correct. */
  readonly expectedIds: readonly string[];
  readonly isHeldOut: boolean;
}

export interface CorpusApi {
  readonly name: string;
  /** The path of the API's document. */
  readonly path: string;
  readonly model: Model;
  /** By id in the catalog. They have only what a host shows its model: name, description and input schema. */
  readonly tools: ReadonlyMap<string, McpTool>;
}

export interface ApiCollection {
  readonly title: string;
  readonly apis: readonly CorpusApi[];
  readonly catalog: Catalog;
  readonly requests: readonly LabelledRequest[];
}

/** Loads the documents that exist, and adds a note for each missing one. */
export async function loadCollections(documents: readonly CorpusDocument[], notes: string[]): Promise<ApiCollection[]> {
  const collections: ApiCollection[] = [];
  for (const [title, section, path] of documents) {
    if (!existsSync(path)) notes.push(`${title} is left out: ${path} is not there.`);
    else if (path !== MCP_DIRECTORY) collections.push(await loadCollection(title, section, [[section, path]]));
    else {
      const files = readdirSync(MCP_DIRECTORY).map((file): [string, string] => [
        basename(file, ".json"),
        join(MCP_DIRECTORY, file),
      ]);
      collections.push(await loadCollection(title, section, files));
    }
  }
  return collections;
}

/** A transport without handlers. Its server is created only on a call, which the benchmarks never make. */
export function createLazyTransport(model: Model): Transport {
  const createEmptyServer = (): Transport => createServer(buildContract(model), {});
  return {
    call: (...call) => createEmptyServer().call(...call),
    dryRun: (...call) => createEmptyServer().dryRun(...call),
  };
}

async function loadCollection(
  title: string,
  section: string,
  files: readonly (readonly [name: string, path: string])[],
): Promise<ApiCollection> {
  const catalog = new Catalog();
  const apis: CorpusApi[] = [];
  const idsByLabel = new Map<string, string>();
  for (const [name, path] of files) {
    const { model } = await loadApi(path);
    await catalog.add(name, createLazyTransport(model), { model });
    const builder = new McpToolBuilder(model);
    const document = path.startsWith(MCP_DIRECTORY) ? JSON.parse(readFileSync(path, "utf8")) : [];
    const originals: McpTool[] = document.tools ?? document;
    const tools = new Map<string, McpTool>();
    for (const capability of getAllCapabilities(model)) {
      const id = `${name}.${capability.id}`;
      const generated = builder.buildToolWithoutOutput(capability);
      const tool = originals.find((original) => original.name === getMcpToolName(capability)) ?? generated;
      tools.set(id, { name: tool.name, description: tool.description, inputSchema: tool.inputSchema });
      for (const label of getLabels(capability, `${name}/${tool.name}`)) idsByLabel.set(label, id);
    }
    apis.push({ name, path, model, tools });
  }
  return { title, apis, catalog, requests: readRequests(section, idsByLabel) };
}

/** Returns the labels by which requests.txt may name a capability: its tool name, or its route and operation id. */
function getLabels({ id, rest }: Capability, tool: string): string[] {
  if (rest === undefined) return [tool];
  return [`${rest.method} ${rest.path.replace(/\{[^}]*\}/g, "{}")}`, id].map(normalizeLabel);
}

function normalizeLabel(label: string): string {
  return label.includes(" ") ? label : label.toLowerCase().replace(/[-./]/g, "");
}

function readRequests(section: string, idsByLabel: ReadonlyMap<string, string>): LabelledRequest[] {
  const text = readFileSync(join(import.meta.dirname, "requests.txt"), "utf8");
  const body = text.split(`\n[${section}]\n`)[1]?.split("\n[")[0] ?? "";
  const resolveLabel = (label: string): string => {
    const id = idsByLabel.get(label) ?? idsByLabel.get(normalizeLabel(label));
    if (id === undefined) throw new Error(`requests.txt names ${label}, which ${section} does not have`);
    return id;
  };
  return body
    .split("\n")
    .filter((line) => line.includes(" => "))
    .map((line, index) => {
      const [text = "", labels = ""] = line.split(" => ");
      return { text, expectedIds: labels.split(", ").map(resolveLabel), isHeldOut: index % 3 === 2 };
    });
}
