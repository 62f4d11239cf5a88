import type { Declaration } from "../../../compiler/graph/declarations.js";
import { BINARY } from "../../../compiler/graph/views.js";
import type { Capability } from "../../../compiler/model.js";
import { splitWords } from "../../../compiler/naming.js";
import type { Rest } from "../../../compiler/rest-model.js";
import { type Json, stringifyJson } from "../../../compiler/schema/json.js";
import type { Effect } from "../../../runtime/protocol/terms.js";
import type { ClientOperation, ClientWebhook, EmitterContext } from "../emitter.js";
import type { CallFormatter } from "./calls.js";
import { getExamples } from "./example-values.js";
import { type HtmlContent, html, joinHtml, renderBadge, renderCodeList, renderFacts, renderSection } from "./html.js";
import { type PageEntry, renderColumns } from "./layout.js";
import type { DocsOptions } from "./options.js";
import { getExcerpt, renderMarkdown, renderSamples } from "./text.js";
import type { TypeRenderer } from "./types.js";

export interface PageContext {
  readonly context: EmitterContext;
  readonly options: DocsOptions;
  readonly types: TypeRenderer;
  readonly calls: CallFormatter;
}

export const EFFECTS: Readonly<Record<Effect, { readonly color: string; readonly description: string }>> = {
  read: { color: "green", description: "Changes nothing." },
  write: { color: "blue", description: "Makes a change that can be undone." },
  destructive: { color: "red", description: "Deletes, or makes a change permanently." },
  external: { color: "purple", description: "Acts outside the server." },
};

const MAX_TITLE_LENGTH = 64;
const LEADING_CLAUSES = /^.{16,64}(?=[,;:] | (?:by|with|using|for|that|which|to|from|on|in|and) )/;
const MAX_EXAMPLE_LINES = 200;

/** The summary of an imported operation may be the start of a long description, so a title is its first clauses. */
function getTitle({ summary, name }: Capability): string {
  const text = getExcerpt(summary).replace(/(?<!\.)\.$/, "");
  if (text !== "" && text.length <= MAX_TITLE_LENGTH) return text;
  return LEADING_CLAUSES.exec(text)?.[0] ?? formatNameAsTitle(name);
}

/** Returns the description, without a summary that the title repeats. */
function getDescription(capability: Capability): string | undefined {
  const { summary, docs, description = summary } = capability;
  const isSummary = (text: string): boolean => getExcerpt(text).replace(/\.$/, "") === getTitle(capability);
  if (docs === undefined) return isSummary(summary) ? undefined : description;
  if (isSummary(docs) && !/\n\s*\n|<\/p>\s*\S/.test(docs)) return undefined;
  // An importer derives a missing summary from the start of the description.
  return isSummary(summary) || getExcerpt(docs).startsWith(getExcerpt(summary).replace(/\.+$/, ""))
    ? docs
    : description;
}

export function formatNameAsTitle(name: string): string {
  const text = splitWords(name).join(" ").toLowerCase() || name;
  return text.replace(/^./u, (letter) => letter.toUpperCase());
}

export function createOperationEntry({ id, capability }: ClientOperation, path: string): PageEntry {
  const { effect, rest, input } = capability;
  return {
    path,
    title: getTitle(capability),
    tag: rest?.method ?? effect,
    color: EFFECTS[effect].color,
    detail: rest?.path ?? id,
    keywords: [id, getExcerpt(capability.description), ...Object.keys(input.properties ?? {})].join(" "),
  };
}

export async function renderOperation(operation: ClientOperation, page: PageContext): Promise<HtmlContent> {
  const { id, capability, input, views } = operation;
  const { rest, effect } = capability;
  const introduction = [
    html`<p class="route">${rest && renderBadge(rest.method, EFFECTS[effect].color)} <code>${rest?.path ?? id}</code></p>`,
    renderDeprecation(capability),
    renderMarkdown(getDescription(capability)),
    renderOperationFacts(operation, page),
  ];
  const parameters = page.types.renderParameters(input.node, {
    viewTraits: views.input.activeTraits,
    expandsNamedTypes: true,
    annotate: (name) => rest && renderLocation(rest, name),
  });
  const renderType = (type: Declaration | undefined): HtmlContent =>
    type && page.types.renderDefinition(type.node, views.result.activeTraits);
  const errors = operation.errors.map(
    ([status, type]) =>
      html`<li><div class="field">${renderBadge(status, "red")}</div>${renderMarkdown(capability.errors.get(status)?.description)}${type && html`<details><summary>Error data</summary>${renderType(type)}</details>`}</li>`,
  );
  const details = [
    renderSection("Parameters", parameters),
    renderSection(operation.event ? "Stream items" : "Result", [
      rest && renderResponses(rest),
      renderType(operation.event ?? operation.result) ?? html`<p>No content.</p>`,
    ]),
    renderSection("Dry run result", renderType(operation.dryRun)),
    renderSection("Errors", errors.length > 0 && html`<ul class="fields">${errors}</ul>`),
  ];
  return renderColumns(introduction, await renderExamples(operation, page), details);
}

export function renderWebhook({ webhook, payload, view }: ClientWebhook, { context, types }: PageContext): HtmlContent {
  const introduction = [
    html`<p class="route">${renderBadge(webhook.rest.method, "purple")} The API sends this request to your server.</p>`,
    renderDeprecation({ deprecated: webhook.deprecated || undefined }),
    renderMarkdown(webhook.description),
  ];
  const { value, isValid } = context.mocks.generateValue(payload.schema, "result");
  const details = renderSection("Payload", types.renderDefinition(payload.node, view.activeTraits));
  return renderColumns(introduction, isValid && renderSection("Example", renderJson("Payload", value)), details);
}

export function renderDeprecation({
  deprecated,
  deprecationReason,
  sunset,
}: Partial<Pick<Capability, "deprecated" | "sunset">> & { readonly deprecationReason?: unknown }): HtmlContent {
  if (deprecated === undefined && sunset === undefined) return undefined;
  const since = typeof deprecated === "string" && ` since ${deprecated}`;
  return html`<div class="notice"><p><strong>Deprecated${since}.</strong>${sunset && ` It will be removed on ${sunset}.`}</p>${renderMarkdown(deprecationReason)}</div>`;
}

/** Renders a JSON value, of which only the start is shown if it is long. */
export function renderJson(title: string, value: Json): HtmlContent {
  const lines = stringifyJson(value, 2).split("\n");
  const omittedCount = lines.length - MAX_EXAMPLE_LINES;
  const shownLines = omittedCount > 1 ? [...lines.slice(0, MAX_EXAMPLE_LINES), `… ${omittedCount} more lines`] : lines;
  return renderSamples(title, [{ label: "JSON", code: shownLines.join("\n") }]);
}

function renderOperationFacts({ id, capability }: ClientOperation, { context, options }: PageContext): HtmlContent {
  const { effect, reviewed, scopes, stepUp, rest, pagination, upload, cost, latencyMs } = capability;
  // Another server implements the routes, so bsig checks scopes and approvals only on calls through its MCP gateway.
  const isForeign = rest !== undefined && !context.model.isRestBinding;
  const showsPolicy = !isForeign || options.mcp !== false;
  const requirements = (rest?.security ?? []).map((requirement) => {
    const schemes = Object.entries(requirement).map(([name, names]) => [
      name,
      names.length > 0 && [" with ", renderCodeList(names)],
    ]);
    return schemes.length === 0 ? "none" : joinHtml(schemes, " and ");
  });
  const needsApproval = stepUp || (!reviewed && effect !== "read");
  const latencies = Object.entries(latencyMs ?? {}).map(([percentile, duration]) => `${percentile} ${duration} ms`);
  return renderFacts([
    ["Operation", rest && html`<code>${id}</code>`],
    [
      "Effect",
      [
        renderBadge(effect, EFFECTS[effect].color),
        " ",
        reviewed ? EFFECTS[effect].description : "Inferred, and not reviewed.",
      ],
    ],
    ["Authentication", capability.public ? "None" : joinHtml(requirements, " or ")],
    [isForeign ? "MCP scopes" : "Scopes", showsPolicy && renderCodeList(scopes)],
    [isForeign ? "MCP approval" : "Approval", showsPolicy && needsApproval && "The user must approve each call."],
    ["Retries", effect !== "read" && capability.idempotent && "Idempotent: repeating a call has no further effect."],
    ["Task", capability.async !== "never" && `${capability.async === "always" ? "Runs" : "May run"} as a task.`],
    [
      "Pagination",
      pagination &&
        (pagination.parameter
          ? ["By ", renderCodeList([pagination.parameter.join(".")])]
          : "By the URL of the next page"),
    ],
    ["Upload limit", upload && `${upload.maxBytes.toLocaleString("en")} bytes`],
    ["Cost", cost && `About ${cost.estimate} ${cost.unit}`],
    ["Latency", latencies.join(", ")],
  ]);
}

function renderLocation({ parameters, body }: Rest, name: string): HtmlContent {
  const { location = "body", wireName = name } = parameters.find((parameter) => parameter.name === name) ?? {};
  const text = body?.parameter === name ? "the whole body" : wireName === name ? location : `${location}: ${wireName}`;
  return html`<span class="location">${text}</span>`;
}

function renderResponses({ responses }: Rest): HtmlContent {
  return responses
    .filter(({ isError }) => !isError)
    .map(({ status, mediaTypes, headers = {} }) => {
      const headerNames = Object.keys(headers);
      return html`<p class="constraints">${renderBadge(status, "green")} <span>${mediaTypes.join(", ")}</span>${headerNames.length > 0 && html` <span>Headers ${renderCodeList(headerNames)}</span>`}</p>`;
    });
}

async function renderExamples(operation: ClientOperation, { context, calls }: PageContext): Promise<HtmlContent> {
  const sections: HtmlContent[] = [];
  const isFile = ((operation.result?.node.scalarTraits ?? 0) & BINARY) !== 0;
  for (const { summary, input, output, isValid } of getExamples(operation, context.mocks)) {
    const shownOutput = operation.capability.isStream && Array.isArray(output) ? output[0] : output;
    sections.push(
      renderSection(summary ?? "Example", [
        !isValid && html`<p class="notice">Replace these values: they do not satisfy every constraint.</p>`,
        renderSamples("Request", await calls.formatCalls(operation, input)),
        shownOutput !== undefined && !isFile && renderJson(operation.event ? "Stream item" : "Result", shownOutput),
      ]),
    );
  }
  return sections;
}
