import { formatPropertyName } from "../../runtime/validation/messages.js";
import { getApplicableNodes } from "../graph/intersection.js";
import { ANY_NODE, type GraphNode } from "../graph/node.js";

/**
 * Nested fields are listed while the outline stays within `target` characters. An outline shorter than `wrapper`, such
 * as that of a page around its items, may grow to `max`.
 */
const OUTLINE_LENGTH = { wrapper: 100, target: 250, max: 2000 } as const;

interface OutlineField {
  readonly label: string;
  /** The types of the field's own fields, by name. */
  readonly nested: ReadonlyMap<string, readonly GraphNode[]>;
  children?: readonly OutlineField[];
}

/** Returns `nodes` and the types of their array items, at any depth of nesting. */
export function getItemTypes(nodes: readonly GraphNode[]): GraphNode[] {
  const reached = new Set(nodes);
  for (const node of reached) {
    const parts = getApplicableNodes([node]);
    const itemTypes = parts.flatMap(({ prefixItems, items }) => (items ? [...prefixItems, items] : prefixItems));
    if (itemTypes.length === 0 && parts.some(({ keywords }) => keywords.type === "array")) reached.add(ANY_NODE);
    for (const itemType of itemTypes) reached.add(itemType);
  }
  return [...reached];
}

/**
 * Lists the field names of `output` for `select`, breadth first and without types, as in `id lines{sku} owner.*`.
 * Arrays and unions are transparent, as they are to `select`. Returns an empty string if there are no fields.
 * @param path - The field to list instead of the whole result.
 */
export function outlineResultFields(output: GraphNode, path: readonly string[] = []): string {
  const types = path.reduce((parents, name) => collectFields(parents).get(name) ?? [], [output]);
  const root: OutlineField = { label: path.join("."), nested: collectFields(types) };
  const queue = root.nested.size > 0 ? [root] : [];
  let length = 0;
  for (const field of queue) {
    const labels = Array.from(field.nested.keys(), formatPropertyName);
    const expandedLength = length + labels.join(" ").length;
    if (length >= OUTLINE_LENGTH.wrapper && expandedLength > OUTLINE_LENGTH.target) continue;
    const children: OutlineField[] = [];
    for (const [index, fieldTypes] of [...field.nested.values()].entries()) {
      const label = labels[index] as string;
      length += label.length + 1;
      if (length > OUTLINE_LENGTH.max) {
        children.push({ label: "...", nested: new Map() });
        break;
      }
      children.push({ label, nested: collectFields(fieldTypes) });
    }
    field.children = children;
    queue.push(...children.filter(({ nested }) => nested.size > 0));
  }
  return formatFields(root.children && path.length > 0 ? [root] : (root.children ?? []));
}

function collectFields(nodes: readonly GraphNode[]): Map<string, GraphNode[]> {
  const fields = new Map<string, GraphNode[]>();
  for (const { properties } of getApplicableNodes(getItemTypes(nodes))) {
    for (const [name, type] of properties ?? []) {
      if (!type.writeOnly) fields.set(name, [...(fields.get(name) ?? []), type]);
    }
  }
  return fields;
}

function formatFields(fields: readonly OutlineField[]): string {
  return fields
    .map(({ label, nested, children }) =>
      nested.size === 0 ? label : children ? `${label}{${formatFields(children)}}` : `${label}.*`,
    )
    .join(" ");
}
