import type { JsonObject } from "../../../compiler/schema/json.js";
import type { Effect } from "../../../runtime/protocol/terms.js";
import { getOwnProperty } from "../../../runtime/validation/json.js";
import { getDeclaredBaseUrl, isAbsoluteUrl, URL_VARIABLE } from "./connection.js";
import { type HtmlContent, html, renderBadge, renderFacts, renderSection } from "./html.js";
import { getSiteTitle, type PageEntry, renderHeading, renderPageList } from "./layout.js";
import { EFFECTS, type PageContext } from "./operation-page.js";
import { renderMarkdown } from "./text.js";

/** Renders index.html. `sections` are the pages of the groups, the webhooks and the types. */
export function renderOverview(sections: readonly PageEntry[], page: PageContext): HtmlContent {
  const { context, options } = page;
  const { model, operations, restApi } = context;
  const baseUrl = options.baseUrl ?? getDeclaredBaseUrl(restApi);
  const mcpUrl = (options.mcp || undefined)?.url;
  const baseUrlText = isAbsoluteUrl(baseUrl)
    ? html`<code>${baseUrl}</code>`
    : html`<code>$${URL_VARIABLE}${baseUrl}</code>, where <code>${URL_VARIABLE}</code> is the address of the server`;
  const usedEffects = new Set(operations.map(({ capability }) => capability.effect));
  const effects = (Object.keys(EFFECTS) as Effect[])
    .filter((effect) => usedEffects.has(effect))
    .map(
      (effect) =>
        html`<div><dt>${renderBadge(effect, EFFECTS[effect].color)}</dt><dd>${EFFECTS[effect].description}</dd></div>`,
    );
  return html`<div class="article">${[
    renderHeading(getSiteTitle(model)),
    renderMarkdown(model.server?.description),
    renderFacts([
      ["Base URL", operations.some(({ protocol }) => protocol === "rest") && baseUrlText],
      ["MCP endpoint", mcpUrl && html`<code>${mcpUrl}</code>`],
      [
        "Bowline endpoint",
        options.baseUrl === undefined && model.server?.base && html`<code>${model.server.base}</code>`,
      ],
    ]),
    renderSection("Authentication", renderSchemes(page)),
    renderSection(
      "Effects",
      effects.length > 0 && html`<p>Each operation states what a call can do.</p><dl class="facts">${effects}</dl>`,
    ),
    renderSection("Reference", renderPageList(sections, "index.html")),
  ]}</div>`;
}

function renderSchemes({ context: { model, restApi } }: PageContext): HtmlContent {
  const items = Object.entries(model.server?.rest.schemes ?? {}).map(([name, declared]) => {
    const scheme = getOwnProperty(restApi.schemes, name);
    const usage =
      scheme &&
      ("authorization" in scheme
        ? html`<p>Send the header <code>Authorization: ${scheme.authorization} …</code>.</p>`
        : html`<p>Send the key in the ${scheme.in === "query" ? "query parameter" : scheme.in} <code>${scheme.name}</code>.</p>`);
    return html`<li><div class="field"><code class="name">${name}</code> <span class="type">${String(declared.type)}</span></div>${usage}${renderMarkdown(declared.description)}${renderOAuthUrls(declared)}</li>`;
  });
  return items.length > 0 && html`<ul class="fields">${items}</ul>`;
}

function renderOAuthUrls({ flows, openIdConnectUrl }: JsonObject): HtmlContent {
  const urls = Object.values<JsonObject | null>(Object(flows)).flatMap((flow) => [
    ["Authorization URL", flow?.authorizationUrl] as const,
    ["Token URL", flow?.tokenUrl] as const,
  ]);
  const declaredUrls = [...urls, ["Discovery URL", openIdConnectUrl] as const].filter(
    ([, url]) => typeof url === "string",
  );
  return renderFacts(Array.from(new Map(declaredUrls), ([term, url]) => [term, html`<code>${String(url)}</code>`]));
}
