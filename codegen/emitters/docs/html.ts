import { createHtmlTag, Html, type HtmlContent, type HtmlTag } from "../../../runtime/html.js";

export { Html, type HtmlContent };

export const html: HtmlTag = createHtmlTag();

const toMarkup = (content: HtmlContent): string => html`${content}`.text;

export function joinHtml(items: readonly HtmlContent[], separator: string): Html {
  return new Html(items.map(toMarkup).join(toMarkup(separator)));
}

/** Renders a section with a heading, or nothing if `content` is empty. */
export function renderSection(title: string, content: HtmlContent): HtmlContent {
  const markup = toMarkup(content);
  return markup !== "" && html`<section><h2>${title}</h2>${new Html(markup)}</section>\n`;
}

/** Renders a list of terms and their values, without those whose value is empty. */
export function renderFacts(facts: readonly (readonly [term: string, value: HtmlContent])[]): HtmlContent {
  const rows = facts.filter(([, value]) => toMarkup(value) !== "");
  const items = rows.map(([term, value]) => html`<div><dt>${term}</dt><dd>${value}</dd></div>`);
  return rows.length > 0 && html`<dl class="facts">${items}</dl>`;
}

export function renderCodeList(items: readonly string[]): Html {
  return joinHtml(
    items.map((item) => html`<code>${item}</code>`),
    " ",
  );
}

/** @param color - A class of the style sheet. */
export function renderBadge(text: string, color = "gray"): Html {
  return html`<span class="badge ${color}">${text}</span>`;
}
