// The CLI has this module in a bundle of its own, so it must share no class with the others.

import MarkdownIt from "markdown-it";

const markdown = new MarkdownIt({ html: false });
const { rules } = markdown.renderer;
const { escapeHtml } = markdown.utils;

/** A relative link was written for another site, so only its text is kept. */
const ABSOLUTE_LINK = /^(https?:\/\/|mailto:)/i;

markdown.core.ruler.push("restrict", ({ tokens }) => {
  for (const token of tokens) {
    // The page has its own h1 and h2, and its Content-Security-Policy blocks the `style` of table cells.
    if (token.type.startsWith("heading_")) token.tag = token.tag <= "h2" ? "h3" : "h4";
    if (token.type === "th_open" || token.type === "td_open") token.attrs = null;
    let isRelative = false;
    for (const child of token.children ?? []) {
      if (child.type === "link_open") isRelative = !ABSOLUTE_LINK.test(String(child.attrGet("href")));
      if (child.type.startsWith("link_")) child.hidden = isRelative;
    }
  }
});
rules.image = (tokens, index) => escapeHtml(tokens[index]?.content ?? "");

const MARKDOWN_BY_TAG: Readonly<Record<string, string>> = {
  p: "\n\n",
  ul: "\n\n",
  ol: "\n\n",
  li: "\n",
  br: "  \n",
  strong: "**",
  b: "**",
  em: "*",
  i: "*",
};

/** Some OpenAPI documents have descriptions in HTML. Converts the common tags of one that starts with `<p>`. */
function convertHtmlToMarkdown(text: string): string {
  if (!text.startsWith("<p>")) return text;
  return text
    .replace(/<code>([^<`]*)<\/code>/g, (_match, code: string) => `\`${markdown.utils.unescapeAll(code)}\``)
    .replace(/<a href="([^"<>]*)"[^<>]*>([^<]*)<\/a>/g, "[$2](<$1>)")
    .replace(/<li>/g, "\n- ")
    .replace(/<\/?(p|ul|ol|li|br|strong|b|em|i) ?\/?>/g, (_match, tag: string) => MARKDOWN_BY_TAG[tag] as string);
}

/** Converts a description to HTML. Raw HTML is escaped, and an image is replaced with its alternative text. */
export function convertMarkdownToHtml(text: string): string {
  return markdown.render(convertHtmlToMarkdown(text));
}

/** Returns the text of the first paragraph, without markup. */
export function getFirstParagraph(text: string): string {
  const inline = markdown.parse(convertHtmlToMarkdown(text), {}).find(({ type }) => type === "inline");
  return (inline?.children ?? []).map(({ type, content }) => (type.endsWith("break") ? " " : content)).join("");
}
