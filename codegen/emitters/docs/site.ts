import { groupBy } from "../../../compiler/collections.js";
import type { OutputFile } from "../../../compiler/emit/index.js";
import type { Declaration } from "../../../compiler/graph/declarations.js";
import { getAllCapabilities, type Model } from "../../../compiler/model.js";
import { toRestBindingModel } from "../../../compiler/rest-binding.js";
import { assignFileStems } from "../../../compiler/unique-names.js";
import { formatCount } from "../../../runtime/validation/messages.js";
import type { EmitterContext } from "../emitter.js";
import { runEmitters } from "../run.js";
import { CallFormatter } from "./calls.js";
import { isAbsoluteUrl } from "./connection.js";
import { type HtmlContent, html, renderSection } from "./html.js";
import {
  getPageUrl,
  getSiteTitle,
  type PageEntry,
  renderColumns,
  renderHeading,
  renderPage,
  renderPageList,
} from "./layout.js";
import {
  createOperationEntry,
  formatNameAsTitle,
  type PageContext,
  renderDeprecation,
  renderJson,
  renderOperation,
  renderWebhook,
} from "./operation-page.js";
import type { DocsOptions } from "./options.js";
import { renderOverview } from "./overview-page.js";
import { SITE_SCRIPT } from "./script.js";
import { SITE_ICON, SITE_STYLES } from "./styles.js";
import { getExcerpt, renderMarkdown } from "./text.js";
import { TypeRenderer } from "./types.js";

/** A group, the webhooks or the types: a page that lists other pages. */
interface Section {
  readonly entry: PageEntry;
  readonly introduction?: HtmlContent;
  readonly pages: readonly {
    readonly entry: PageEntry;
    render(page: PageContext): HtmlContent | Promise<HtmlContent>;
  }[];
}

export async function emitSite(context: EmitterContext, options: DocsOptions): Promise<OutputFile[]> {
  const { model, addNote } = context;
  const { baseUrl, directory, rest = isServedByRestBinding(model) } = options;
  if (baseUrl !== undefined && !isAbsoluteUrl(baseUrl))
    throw new Error(`\`baseUrl\` must be an http or https URL, got ${baseUrl}`);
  if (
    options.rest === undefined &&
    rest &&
    getAllCapabilities(model).some((capability) => capability.rest === undefined)
  )
    addNote("the docs call capabilities without a route at POST /<group>/<name>, so serve the API with --rest");
  const emit = (servedContext: EmitterContext): Promise<OutputFile[]> =>
    renderSite(servedContext, { ...options, baseUrl: baseUrl?.replace(/\/$/, "") });
  let files: readonly OutputFile[];
  if (rest && !model.isRestBinding) {
    const { outputs, notes } = await runEmitters(toRestBindingModel(model), [{ name: "docs", emit }]);
    for (const note of notes) addNote(note);
    files = outputs.flatMap((output) => output.files);
  } else files = await emit(context);
  return files.map(({ path, text }) => ({ path: directory ? `${directory}/${path}` : path, text }));
}

/** The default of `DocsOptions.rest`. */
function isServedByRestBinding(model: Model): boolean {
  const capabilities = getAllCapabilities(model);
  if (capabilities.length === 0 || capabilities.some(({ mcp, rest }) => mcp !== undefined && rest === undefined))
    return false;
  if (capabilities.some(({ rest }) => rest === undefined)) return true;
  return capabilities.every(({ rest, reviewed }) => reviewed && rest?.security === undefined);
}

async function renderSite(context: EmitterContext, options: DocsOptions): Promise<OutputFile[]> {
  const { model, graph } = context;
  const declarations = [...graph.namedTypes.values(), ...graph.generics.values(), ...graph.pointerTargets.values()];
  const getTypePath = createPathGetter(
    "types",
    declarations.map(({ name }) => name),
  );
  const typeUrls = new Map(
    declarations.map((declaration) => [declaration, getPageUrl(getTypePath(declaration.name), "types/")]),
  );
  const page = { context, options, types: new TypeRenderer(typeUrls), calls: new CallFormatter(context, options) };
  const sections = [
    ...createGroupSections(context),
    createWebhookSection(context),
    createTypeSection(declarations, getTypePath),
  ].filter(({ pages }) => pages.length > 0);

  const overview = renderOverview(
    sections.map(({ entry }) => entry),
    page,
  );
  const files = [renderPage(model, { path: "index.html", title: getSiteTitle(model) }, overview)];
  for (const { entry: section, introduction, pages } of sections) {
    const list = renderPageList(
      pages.map(({ entry }) => entry),
      section.path,
    );
    files.push(
      renderPage(
        model,
        section,
        html`<div class="article">${renderHeading(section.title)}${introduction}${list}</div>`,
      ),
    );
    for (const { entry, render } of pages) {
      const heading = renderHeading(entry.title, { title: section.title, url: getPageUrl(section.path, entry.path) });
      files.push(renderPage(model, entry, [heading, await render(page)]));
    }
  }
  const index = sections.map(({ entry, pages }) => ({ ...entry, pages: pages.map(({ entry }) => entry) }));
  return [
    ...files,
    // A page at a file URL cannot fetch JSON, so the index is a script.
    { path: "assets/pages.js", text: `window.referenceSections = ${JSON.stringify(index)};\n` },
    { path: "assets/site.js", text: SITE_SCRIPT },
    { path: "assets/site.css", text: SITE_STYLES },
    { path: "assets/icon.svg", text: SITE_ICON },
  ];
}

/** Assigns each name a page in `directory`, which may also have an index.html. */
function createPathGetter(directory: string, names: readonly string[]): (name: string) => string {
  const stems = assignFileStems(names, ["index"]);
  return (name) => `${directory}/${stems.get(name)}.html`;
}

function createGroupSections({ clientModel: { groups }, operations }: EmitterContext): Section[] {
  const getGroupPath = createPathGetter(
    "groups",
    groups.map(({ name }) => name),
  );
  const getOperationPath = createPathGetter(
    "operations",
    operations.map(({ id }) => id),
  );
  return Array.from(
    groupBy(operations, ({ group }) => group),
    ([{ name, summary, isDescribed, docs }, groupOperations]) => ({
      entry: {
        path: getGroupPath(name),
        title: formatNameAsTitle(name),
        tag: "group",
        detail: isDescribed ? getExcerpt(summary) : formatCount(groupOperations.length, "operation"),
        keywords: name,
      },
      introduction: [isDescribed && renderMarkdown(summary), renderMarkdown(docs)],
      pages: groupOperations.map((operation) => ({
        entry: createOperationEntry(operation, getOperationPath(operation.id)),
        render: (page: PageContext) => renderOperation(operation, page),
      })),
    }),
  );
}

function createWebhookSection({ webhooks }: EmitterContext): Section {
  const getPath = createPathGetter(
    "webhooks",
    webhooks.map(({ webhook }) => webhook.name),
  );
  return {
    entry: {
      path: "webhooks/index.html",
      title: "Webhooks",
      tag: "list",
      detail: formatCount(webhooks.length, "webhook"),
      keywords: "",
    },
    pages: webhooks.map((clientWebhook) => {
      const { name, description, rest } = clientWebhook.webhook;
      return {
        entry: {
          path: getPath(name),
          title: rest.path,
          tag: "webhook",
          detail: getExcerpt(description),
          keywords: name,
        },
        render: (page) => renderWebhook(clientWebhook, page),
      };
    }),
  };
}

function createTypeSection(declarations: readonly Declaration[], getPath: (name: string) => string): Section {
  const pages = declarations.map((declaration) => {
    const { name, node, typeParameters } = declaration;
    const title = typeParameters.length === 0 ? name : `${name}<${typeParameters.join(", ")}>`;
    const keywords = [...(node.properties?.keys() ?? [])].join(" ");
    return {
      entry: { path: getPath(name), title, tag: "type", detail: getExcerpt(node.description), keywords },
      render: (page: PageContext) => renderType(declaration, page),
    };
  });
  return {
    entry: {
      path: "types/index.html",
      title: "Types",
      tag: "list",
      detail: formatCount(pages.length, "type"),
      keywords: "",
    },
    pages: pages.sort((a, b) => a.entry.title.localeCompare(b.entry.title, "en")),
  };
}

function renderType({ node, schema, typeParameters }: Declaration, { context, types }: PageContext): HtmlContent {
  const { deprecated, "x-deprecated-reason": deprecationReason } = node.keywords;
  const mock = typeParameters.length === 0 ? context.mocks.generateValue(schema, "result") : undefined;
  return renderColumns(
    [renderDeprecation({ deprecated: deprecated || undefined, deprecationReason }), renderMarkdown(node.description)],
    mock?.isValid && renderSection("Example", renderJson("Value", mock.value)),
    renderSection("Definition", types.renderDefinition(node, 0)),
  );
}
