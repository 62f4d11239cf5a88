import { memoize } from "../../../compiler/collections.js";
import type { Declaration } from "../../../compiler/graph/declarations.js";
import { getConjuncts, Intersection } from "../../../compiler/graph/intersection.js";
import { ANY_NODE, type GraphNode } from "../../../compiler/graph/node.js";
import { mergePropertyTraits } from "../../../compiler/graph/traits.js";
import { BINARY, OMITTING_TRAITS, READ_ONLY, WRITE_ONLY } from "../../../compiler/graph/views.js";
import { stringifyJson } from "../../../compiler/schema/json.js";
import { ANY_KIND, KINDS } from "../../../compiler/schema/kinds.js";
import { renderConstraints } from "./constraints.js";
import { type Html, type HtmlContent, html, joinHtml, renderBadge } from "./html.js";
import { renderMarkdown } from "./text.js";

// A page repeats a named type only up to a fixed size, in characters of its schema, so that the site grows linearly.
const MAX_REPEATED_SIZE = 30_000;
const MAX_REPEATED_SCALAR_SIZE = 500;
const MAX_REPEATED_NODES = 64;

const getSchemaSize = memoize(({ schema }: Declaration) => stringifyJson(schema).length);

export interface FieldOptions {
  /** The traits of the view, which omit read-only or write-only properties. 0 shows both. */
  readonly viewTraits: number;
  /** Whether to show the properties of a named type in place, in addition to the link. */
  readonly expandsNamedTypes?: boolean;
  /** Returns what to show after the type of a top-level property, such as its location in a request. */
  readonly annotate?: (name: string) => HtmlContent;
}

/** Renders types as lists of properties, in which a named type is a link to its page. */
export class TypeRenderer {
  /** @param urls - The URL of each named type's page, relative to any page that shows a type. */
  constructor(private readonly urls: ReadonlyMap<Declaration, string>) {}

  /** Renders the type of `node` with its constraints and its properties. */
  renderDefinition(node: GraphNode, viewTraits: number): HtmlContent {
    const objects: GraphNode[] = [];
    const label = this.renderLabel(node, objects);
    const options = { viewTraits };
    const subject = node.target === undefined && node.items !== undefined ? node.items : node;
    const parts = selectParts([subject], MAX_REPEATED_SIZE);
    const fields = this.renderFields(parts, options);
    return [
      html`<p class="type">${label}</p>`,
      renderConstraints(selectScalarParts([node])),
      fields,
      this.renderObjects(
        objects.filter((object) => !parts.includes(object)),
        options,
      ),
    ];
  }

  /** Renders the parameters of an operation. */
  renderParameters(node: GraphNode, options: FieldOptions): HtmlContent {
    const parts = selectParts([node], MAX_REPEATED_SIZE);
    const isPlain = node.target === undefined && node.unions.length + node.allOf.length === 0;
    return isPlain ? this.renderFields(parts, options) : this.renderDefinition(node, options.viewTraits);
  }

  private renderFields(parts: readonly GraphNode[], options: FieldOptions): HtmlContent {
    const type = new Intersection(parts);
    const { names, required } = type.keys;
    const sortedNames = [...names].sort((a, b) => Number(required.has(b)) - Number(required.has(a)));
    const fields = sortedNames.flatMap((name) => {
      const traits = mergePropertyTraits(type, name);
      if (traits & options.viewTraits & OMITTING_TRAITS) return [];
      const badges = [
        options.annotate?.(name),
        required.has(name) && html`<span class="required">required</span>`,
        (traits & READ_ONLY) !== 0 && renderBadge("read-only"),
        (traits & WRITE_ONLY) !== 0 && renderBadge("write-only"),
      ];
      const nodes = type.getDeclaredProperty(name);
      return this.renderField(name, nodes.length > 0 ? nodes : [ANY_NODE], badges, options);
    });
    for (const [pattern, node] of parts.flatMap(({ patternProperties }) => patternProperties))
      fields.push(this.renderField(`/${pattern}/`, [node], [], options));
    for (const { additionalProperties: node } of names.size > 0 ? parts : [])
      if (node?.keywordCount) fields.push(this.renderField("[other properties]", [node], [], options));
    return fields.length > 0 && html`<ul class="fields">${fields}</ul>`;
  }

  private renderField(name: string, nodes: readonly GraphNode[], badges: HtmlContent[], options: FieldOptions): Html {
    const objects: GraphNode[] = [];
    const labels = dedupe(nodes.map((node) => this.renderLabel(node, objects)));
    const childOptions = { viewTraits: options.viewTraits };
    const scalarParts = selectScalarParts(nodes);
    const deprecated = nodes.find(({ keywords }) => keywords.deprecated === true);
    const head = [
      html`<code class="name">${name}</code>`,
      html`<span class="type">${joinHtml(labels, " & ")}</span>`,
      ...badges,
    ];
    const namedFields =
      options.expandsNamedTypes &&
      objects.length === 0 &&
      this.renderFields(selectParts(nodes, MAX_REPEATED_SIZE), childOptions);
    return html`<li><div class="field">${joinHtml([...head, deprecated && renderBadge("deprecated", "amber")].filter(Boolean), " ")}</div>${[
      renderMarkdown(deprecated?.keywords["x-deprecated-reason"]),
      renderMarkdown(scalarParts.find(({ description }) => description !== "")?.description),
      renderConstraints(scalarParts),
      this.renderObjects(objects, childOptions),
      namedFields && html`<details open><summary>Properties</summary>${namedFields}</details>`,
    ]}</li>\n`;
  }

  private renderObjects(objects: readonly GraphNode[], options: FieldOptions): HtmlContent {
    return objects.map((node, index) => {
      const fields = this.renderFields([node], options);
      const title =
        objects.length === 1 ? "Properties" : `Properties of ${node.keywords.title ?? `object ${index + 1}`}`;
      const description = objects.length > 1 && renderMarkdown(node.description);
      return fields && html`<details><summary>${title}</summary>${description}${fields}</details>`;
    });
  }

  /** Renders a type in one line, and adds each unnamed object type that it has to `objects`. */
  private renderLabel(node: GraphNode, objects: GraphNode[]): Html {
    const { instance, target, metadata, allOf, unions } = node;
    const renderChild = (child: GraphNode): Html => this.renderLabel(child, objects);
    if (metadata.typeParameter !== undefined) return html`${metadata.typeParameter}`;
    if (instance !== undefined)
      return html`${this.renderLink(instance.generic)}&lt;${joinHtml(instance.args.map(renderChild), ", ")}&gt;`;
    const hasOperands = target !== undefined || allOf.length + unions.length > 0;
    const ownLabel =
      (!hasOperands || isObjectType(node) || node.items !== undefined) && this.renderOwnLabel(node, objects);
    const operands = dedupe([
      ...(target === undefined ? [] : [this.renderLink(target.declaration as Declaration)]),
      ...allOf.map(renderChild),
      ...(ownLabel ? [ownLabel] : []),
      ...unions.map(({ branches }) => joinHtml(dedupe(branches.map(renderChild)), " | ")),
    ]);
    return joinHtml(operands.length > 1 ? operands.map(parenthesize) : operands, " & ");
  }

  private renderOwnLabel(node: GraphNode, objects: GraphNode[]): Html {
    const { values, items, prefixItems, additionalProperties, format } = node;
    const renderChild = (child: GraphNode): Html => this.renderLabel(child, objects);
    if (values?.length === 1) return html`${stringifyJson(values[0])}`;
    const kinds =
      node.kinds !== ANY_KIND ? node.kinds : isObjectType(node) ? KINDS.object : items ? KINDS.array : ANY_KIND;
    if (kinds === 0) return html`never`;
    if (kinds === ANY_KIND) return html`${values === undefined ? "any" : "enum"}`;
    const labels: HtmlContent[] = [];
    const suffix = values !== undefined ? " (enum)" : format !== undefined && ` (${format})`;
    if (kinds & KINDS.string) labels.push(node.scalarTraits & BINARY ? "binary" : ["string", suffix]);
    if (kinds & KINDS.number) labels.push([(kinds & KINDS.number) === KINDS.number ? "number" : "integer", suffix]);
    if (kinds & KINDS.boolean) labels.push("boolean");
    if (kinds & KINDS.array) {
      const itemsLabel = items?.kinds === 0 ? [] : [html`${parenthesize(renderChild(items ?? ANY_NODE))}[]`];
      const tuple = [...prefixItems.map(renderChild), ...itemsLabel.map((label) => html`...${label}`)];
      labels.push(prefixItems.length === 0 && itemsLabel[0] ? itemsLabel : html`[${joinHtml(tuple, ", ")}]`);
    }
    if (kinds & KINDS.object) {
      if (isObjectType(node)) objects.push(node);
      const isMap = !isObjectType(node) && additionalProperties?.keywordCount;
      labels.push(isMap ? html`Record&lt;string, ${renderChild(additionalProperties)}&gt;` : "object");
    }
    if (kinds & KINDS.null) labels.push("null");
    return joinHtml(labels, " | ");
  }

  private renderLink(declaration: Declaration): Html {
    const url = this.urls.get(declaration);
    return url === undefined ? html`object` : html`<a href="${url}">${declaration.name}</a>`;
  }
}

function isObjectType({ properties, patternProperties, required }: GraphNode): boolean {
  return (properties?.size ?? 0) + patternProperties.length + required.length > 0;
}

function parenthesize(label: Html): Html {
  return label.text.includes(" | ") || label.text.includes(html` ${"&"} `.text) ? html`(${label})` : label;
}

function dedupe(labels: readonly Html[]): Html[] {
  return [...new Map(labels.map((label) => [label.text, label])).values()];
}

/** Returns the conjuncts of `nodes`, or only those that are written in place if the named ones exceed `maxSize`. */
function selectParts(nodes: readonly GraphNode[], maxSize: number): GraphNode[] {
  const ownParts = new Set(nodes);
  for (const { allOf } of ownParts) for (const operand of allOf) ownParts.add(operand);
  const parts = getConjuncts(nodes, ownParts.size + MAX_REPEATED_NODES);
  const declarations = parts.flatMap((part) => (ownParts.has(part) ? [] : (part.declaration ?? [])));
  const size = declarations.reduce((total, declaration) => total + getSchemaSize(declaration), 0);
  const isComplete = parts.every(({ target }) => target === undefined || parts.includes(target));
  return size <= maxSize && isComplete ? parts : [...ownParts];
}

/** Returns the nodes whose constraints are shown beside a type: also those of its items and branches, and of a short alias. */
function selectScalarParts(nodes: readonly GraphNode[]): GraphNode[] {
  const reached = new Set(nodes);
  for (const { unions, items, instance } of reached) {
    if (instance !== undefined) continue;
    if (items !== undefined) reached.add(items);
    for (const { branches } of unions) for (const branch of branches) reached.add(branch);
  }
  return selectParts([...reached], MAX_REPEATED_SCALAR_SIZE).filter(
    (part) => nodes.includes(part) || !isObjectType(part),
  );
}
