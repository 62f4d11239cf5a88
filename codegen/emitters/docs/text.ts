import { Html, type HtmlContent, html } from "./html.js";
import { convertMarkdownToHtml, getFirstParagraph } from "./markdown.js";

const MAX_EXCERPT_LENGTH = 160;
const TOKEN =
  /("(?:[^"\\\n]|\\.)*"(?=:))|("(?:[^"\\\n]|\\.)*"|'[^']*')|(\\'|(?<![\w/.-])-?\d[\d.]*n?\b|\b(?:true|false|null)\b)|(\b(?:import|from|const|await|for|of|new|curl)\b(?!:))/g;
const TOKEN_CLASSES = ["key", "string", "literal", "keyword"];

export function renderMarkdown(text: unknown): HtmlContent {
  return (
    typeof text === "string" && text !== "" && html`<div class="prose">${new Html(convertMarkdownToHtml(text))}</div>`
  );
}

/** Returns the start of a description as plain text. */
export function getExcerpt(description: string | undefined): string {
  const text = description ? getFirstParagraph(description) : "";
  return text.length <= MAX_EXCERPT_LENGTH ? text : `${text.slice(0, MAX_EXCERPT_LENGTH).replace(/\s+\S*$/, "")}…`;
}

/** Highlights the JSON, TypeScript or shell code of an example. */
export function renderCode(code: string): Html {
  const parts: HtmlContent[] = [];
  let end = 0;
  for (const match of code.matchAll(TOKEN)) {
    const { 0: text, index } = match;
    const name = TOKEN_CLASSES[match.indexOf(text, 1) - 1];
    parts.push(code.slice(end, index), html`<span class="${name}">${text}</span>`);
    end = index + text.length;
  }
  return html`<pre tabindex="0"><code>${parts}${code.slice(end)}</code></pre>`;
}

export interface CodeSample {
  readonly label: string;
  readonly code: string;
}

/** Renders alternative samples, which the site's script turns into tabs. */
export function renderSamples(title: string, samples: readonly CodeSample[]): HtmlContent {
  const panels = samples.map(
    ({ label, code }) => html`<div class="sample" data-label="${label}">${renderCode(code)}</div>`,
  );
  return samples.length > 0 && html`<div class="samples"><div class="bar"><h3>${title}</h3></div>${panels}</div>\n`;
}
