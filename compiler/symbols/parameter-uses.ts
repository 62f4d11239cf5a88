import type { OptionNode, PropertyMember, Span, TypeNode } from "../../grammar/syntax.js";
import { parsePathTemplate } from "../check/rest/path-template.js";
import { PARAMETER_LIST_KEYS, PARAMETER_MAP_KEYS } from "../check/rest/settings-schema.js";
import { PAGINATION_PARAMETER_KEYS } from "../pagination.js";

type ParameterUseVisitor = (name: string, span: Span, form: "key" | "word" | "string" | "inString") => void;

/** Calls `visit` for each parameter name in a `rest`, `pagination` or `examples` option. */
export function forEachParameterUse({ name, value }: OptionNode, source: string, visit: ParameterUseVisitor): void {
  const visitKey = ({ name: key }: PropertyMember): void => visit(key.text, key, "key");
  if (name.text === "examples") {
    for (const example of getElements(value)) getEntries(findEntry(example, "input")).forEach(visitKey);
  } else if (name.text === "pagination") {
    for (const { name: key, type } of getEntries(value)) {
      const [first] = PAGINATION_PARAMETER_KEYS.includes(key.text) ? getElements(type) : [];
      const text = getStringValue(first);
      if (first === undefined || text === undefined) continue;
      const parameter = type === first ? (text.split(".", 1)[0] as string) : text;
      if (parameter === text) visit(text, first, first.kind === "literal" ? "string" : "word");
      else visit(parameter, { start: first.start + 1, end: first.start + 1 + parameter.length }, "inString");
    }
  } else if (name.text === "rest") {
    // The route and `encoding` use wire names, which are the parameter names unless `names` maps them.
    const renamedWireNames = new Set(getEntries(findEntry(value, "names")).map(({ type }) => getStringValue(type)));
    for (const { name: key, type } of getEntries(value)) {
      if (PARAMETER_LIST_KEYS.includes(key.text)) {
        for (const item of getElements(type)) {
          const text = getStringValue(item);
          if (text !== undefined) visit(text, item, item.kind === "literal" ? "string" : "word");
        }
      } else if (PARAMETER_MAP_KEYS.includes(key.text)) {
        for (const entry of getEntries(type))
          if (key.text !== "encoding" || !renamedWireNames.has(entry.name.text)) visitKey(entry);
      } else if (key.text === "route" && type?.kind === "literal") {
        const routeText = source.slice(type.start, type.end);
        let offset = 0;
        for (const wireName of parsePathTemplate(routeText, () => false).names) {
          offset = routeText.indexOf(wireName, routeText.indexOf("{", offset));
          const start = type.start + offset;
          if (!renamedWireNames.has(wireName)) visit(wireName, { start, end: start + wireName.length }, "inString");
        }
      }
    }
  }
}

function getElements(node: TypeNode | undefined): readonly TypeNode[] {
  const items = node === undefined ? [] : node.kind === "tuple" ? node.elements.items : [node];
  return items.map((item) => (item.kind === "described" ? item.type : item));
}

function getEntries(node: TypeNode | undefined): PropertyMember[] {
  return node?.kind === "object" ? node.members.items.filter((member) => member.kind === "property") : [];
}

function findEntry(node: TypeNode, key: string): TypeNode | undefined {
  return getEntries(node).find(({ name }) => name.text === key)?.type;
}

function getStringValue(node: TypeNode | undefined): string | undefined {
  if (node?.kind === "reference" && node.args === undefined) return node.name;
  return node?.kind === "literal" && typeof node.value === "string" ? node.value : undefined;
}
