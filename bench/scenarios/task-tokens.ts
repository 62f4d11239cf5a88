import type { Client } from "@modelcontextprotocol/client";
import { countTokens } from "../../agent/tokens.js";
import { type Capability, getAllCapabilities } from "../../compiler/model.js";
import { AGENT_TASKS, type AgentTask, type TaskStep } from "../discovery/agent-tasks.js";
import { type CorpusApi, loadCollections, MAIN_DOCUMENTS } from "../discovery/corpus.js";
import { countJson, TOOL_SEARCH } from "../discovery/deferred-search.js";
import { type ExampleServer, startExampleServer } from "../discovery/example-server.js";
import { findUnshownPart } from "../discovery/shown-names.js";
import type { BenchmarkReport, RatioResult } from "../harness/report.js";
import type { BenchWorkspace } from "../harness/workspace.js";

export const title = "Tokens (o200k) for whole tasks, on model-labelled tasks";

const HIT_LIMIT = 5;
/** The target applies to results as they are. Ten items is Stripe's default page size, and a third of GitHub's. */
const VARIANTS = [
  { suffix: "", listLength: undefined, atMost: 0.2 },
  { suffix: ", with lists of 10", listLength: 10, atMost: undefined },
] as const;

/** The tokens of one side: what is sent up front, what finding a tool takes, and the calls with their results. */
type TokenCounts = Record<"upFront" | "discovery" | "calls", number>;

interface TaskCounts {
  readonly ours: TokenCounts;
  readonly deferred: TokenCounts;
  describeCount: number;
}

const getTotal = ({ upFront, discovery, calls }: TokenCounts): number => upFront + discovery + calls;
const sumTasks = (tasks: readonly TaskCounts[], count: (task: TaskCounts) => number): number =>
  tasks.reduce((total, task) => total + count(task), 0);
const computeRatio = (tasks: readonly TaskCounts[]): number =>
  sumTasks(tasks, ({ ours }) => getTotal(ours)) / sumTasks(tasks, ({ deferred }) => getTotal(deferred));

export async function run(workspace: BenchWorkspace): Promise<BenchmarkReport> {
  const notes = [
    "Each task is a new conversation, scripted, through /mcp and the official client. Each text counts once.",
    "bsig's side has its instructions and tools, each search, each describe that is needed, and each call with its selected result.",
    "A call uses only parameter and field names that it was shown. For any other, the model first describes the capability or the parent field.",
    "The other side has one search tool, the JSON definitions of the same five hits, and each call with its whole minified result.",
    "Results are the document's own response example if it has a valid one, and else bsig's mock. Such lists have one or two items.",
    "With lists of 10, the items of each list or search operation are repeated to that length, on both sides.",
  ];
  const ratios: RatioResult[] = [];
  const documents = MAIN_DOCUMENTS.filter(([, section]) => section in AGENT_TASKS);
  const collections = await loadCollections(documents, notes);
  for (const { suffix, listLength, atMost } of collections.length > 0 ? VARIANTS : []) {
    const allTasks: TaskCounts[] = [];
    for (const collection of collections) {
      const api = collection.apis[0] as CorpusApi;
      const server = await startExampleServer(api, workspace.createUniquePath(), listLength);
      const tasks: TaskCounts[] = [];
      try {
        for (const task of AGENT_TASKS[api.name as keyof typeof AGENT_TASKS])
          tasks.push(await runTask(task, api, server));
      } finally {
        await server.close();
      }
      allTasks.push(...tasks);
      ratios.push({ label: `${collection.title}${suffix}: bsig to deferred tool search`, ratio: computeRatio(tasks) });
      notes.push(`- ${collection.title}${suffix}, ${formatCounts(tasks, server)}`);
    }
    const label = `All ${allTasks.length} tasks${suffix}: bsig to deferred tool search`;
    ratios.push({ label, ratio: computeRatio(allTasks), atMost });
  }
  return { rows: [], ratios, notes };
}

function formatCounts(tasks: readonly TaskCounts[], { sourceCounts }: ExampleServer): string {
  const formatSide = (side: "ours" | "deferred"): string => {
    const [upFront, discovery, calls] = (["upFront", "discovery", "calls"] as const).map((part) =>
      Math.round(sumTasks(tasks, (task) => task[side][part]) / tasks.length),
    );
    return `${upFront} up front, ${discovery} to find tools and ${calls} for calls and results`;
  };
  const taskRatios = tasks.map((task) => computeRatio([task]));
  return (
    `mean of ${tasks.length} tasks: bsig ${formatSide("ours")}; deferred ${formatSide("deferred")}. ` +
    `Single tasks range from ${Math.min(...taskRatios).toFixed(2)} to ${Math.max(...taskRatios).toFixed(2)}. ` +
    `Describes: ${sumTasks(tasks, (task) => task.describeCount)}. ` +
    `Results: ${sourceCounts.example} examples, ${sourceCounts.mock} mocks.`
  );
}

async function runTask({ steps }: AgentTask, api: CorpusApi, server: ExampleServer): Promise<TaskCounts> {
  const { client } = server;
  const { tools } = await client.listTools();
  const definitions = tools.map(({ name, description, inputSchema }) => ({ name, description, inputSchema }));
  const ours = {
    upFront: countTokens(client.getInstructions() ?? "") + countJson(definitions),
    discovery: 0,
    calls: 0,
  };
  const deferred = { upFront: countJson([TOOL_SEARCH]), discovery: 0, calls: 0 };
  const counts: TaskCounts = { ours, deferred, describeCount: 0 };
  const loadedIds = new Set<string>();
  async function useTool(part: "discovery" | "calls", name: string, input: Record<string, unknown>): Promise<string> {
    const text = await callTool(client, name, input);
    ours[part] += countJson({ name, input }) + countTokens(text);
    return text;
  }

  for (const step of steps) {
    const { query, route, fields } = step;
    const capability = getAllCapabilities(api.model).find(({ rest }) => `${rest?.method} ${rest?.path}` === route);
    if (capability === undefined) throw new Error(`${api.name} has no operation ${route}`);
    const { id } = capability;
    const input = buildInput(capability, step);
    const hits = (await useTool("discovery", "search", { query })).split(/^(?=[\w.]+\()/m);
    let shown = hits.find((hit) => hit.startsWith(`${id}(`));
    if (shown === undefined || hits.length > HIT_LIMIT) throw new Error(`The search "${query}" does not find ${id}`);
    const describedNames = new Set<string>();
    for (let part = findUnshownPart(shown, input, fields); part; part = findUnshownPart(shown, input, fields)) {
      const name = [id, ...part].join(".");
      if (describedNames.has(name)) throw new Error(`Describing ${name} does not show its names:\n${shown}`);
      describedNames.add(name);
      shown += await useTool("discovery", "describe", { name });
    }
    counts.describeCount += describedNames.size;
    await useTool("calls", capability.effect === "read" ? "read" : "call", { id, input, select: fields });

    // A definition that an earlier step has loaded is not sent again.
    const newIds = hits.map((hit) => `${api.name}.${hit.split("(")[0]}`).filter((hitId) => !loadedIds.has(hitId));
    for (const hitId of newIds) loadedIds.add(hitId);
    deferred.discovery +=
      countJson({ name: TOOL_SEARCH.name, input: { query } }) + countJson(newIds.map((hitId) => api.tools.get(hitId)));
    deferred.calls +=
      countJson({ name: api.tools.get(`${api.name}.${id}`)?.name, input }) + countJson(server.getLastResult());
  }
  return counts;
}

/** Moves the parameters that the capability does not declare itself into its `body` parameter. */
function buildInput({ input: schema }: Capability, { input }: TaskStep): Record<string, unknown> {
  const isBodyProperty = (name: string): boolean => name === "body" || !(name in (schema.properties ?? {}));
  const entries = Object.entries(input);
  const body = entries.filter(([name]) => isBodyProperty(name));
  const parameters = Object.fromEntries(entries.filter(([name]) => !isBodyProperty(name)));
  return body.length > 0 ? { ...parameters, body: Object.fromEntries(body) } : parameters;
}

async function callTool(client: Client, name: string, input: Record<string, unknown>): Promise<string> {
  const { content, isError } = await client.callTool({ name, arguments: input });
  const text = content.map((block) => (block.type === "text" ? block.text : "")).join("\n");
  if (isError) throw new Error(`${name} failed for ${JSON.stringify(input)}: ${text}`);
  return text;
}
