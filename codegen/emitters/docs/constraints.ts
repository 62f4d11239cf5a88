import type { GraphNode } from "../../../compiler/graph/node.js";
import { stringifyJson } from "../../../compiler/schema/json.js";
import { type HtmlContent, html, joinHtml, renderCodeList } from "./html.js";

/** A longer list of allowed values is collapsed. */
const MAX_VISIBLE_VALUES = 12;

const KEYWORD_LABELS: Readonly<Record<string, string>> = {
  default: "Default",
  minimum: "Minimum",
  "x-decimal-minimum": "Minimum",
  exclusiveMinimum: "Greater than",
  maximum: "Maximum",
  "x-decimal-maximum": "Maximum",
  exclusiveMaximum: "Less than",
  multipleOf: "Multiple of",
  minLength: "Min length",
  maxLength: "Max length",
  pattern: "Pattern",
  minItems: "Min items",
  maxItems: "Max items",
  uniqueItems: "Unique items",
  minProperties: "Min properties",
  maxProperties: "Max properties",
  contentMediaType: "Media type",
};

/** Renders the bounds, defaults and allowed values that `nodes` have in their own keywords. */
export function renderConstraints(nodes: readonly GraphNode[]): HtmlContent {
  const constraints = new Map<string, HtmlContent>();
  for (const { keywords, format } of nodes) {
    for (const keyword in keywords) {
      // The pattern of a decimal only repeats its format.
      if (!Object.hasOwn(KEYWORD_LABELS, keyword) || (keyword === "pattern" && format === "decimal")) continue;
      const value = keywords[keyword];
      const text = typeof value === "string" && keyword !== "default" ? value : stringifyJson(value);
      constraints.set(keyword + text, html`<span>${KEYWORD_LABELS[keyword]} <code>${text}</code></span>`);
    }
  }
  return [
    constraints.size > 0 && html`<p class="constraints">${joinHtml([...constraints.values()], " ")}</p>`,
    nodes.map(renderValues),
  ];
}

function renderValues({ values = [] }: GraphNode): HtmlContent {
  if (values.length < 2) return undefined;
  const list = renderCodeList(values.map((value) => stringifyJson(value)));
  return values.length <= MAX_VISIBLE_VALUES
    ? html`<p class="constraints"><span>Values ${list}</span></p>`
    : html`<details><summary>${values.length} values</summary><p class="constraints values">${list}</p></details>`;
}
