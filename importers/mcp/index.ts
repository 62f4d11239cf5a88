import { NamePool, toCamelCase } from "../../compiler/naming.js";
import type { Json } from "../../compiler/schema/json.js";
import { assignFileStems } from "../../compiler/unique-names.js";
import { isIdentifier } from "../../grammar/lexical.js";
import * as ast from "../builders.js";
import { createConversionContext, schemasToDeclarations } from "../convert/index.js";
import type { Imported } from "../imported.js";
import { assignToolGroups } from "./groups.js";
import { mergeTypes } from "./named-types.js";
import { type ParsedTool, parseTool, toolToSignature } from "./tool.js";
import { readToolList } from "./tool-list.js";

const TYPES_FILE_STEM = "types";
const EFFECTS_HINT =
  "Every tool starts as `external`, so calls need approval until it is reviewed: hints such as `readOnlyHint` are the server's own claims, and nothing verifies them.";

/** Converts an MCP tool list to BSig: a file for each group, and one for the named types. Throws a `DocumentError`. */
export function importMcp(document: Json): Imported {
  const { tools, isPartial } = readToolList(document);
  const notes = isPartial ? ["The list has a `nextCursor`, so it is one page of the server's tools and not all."] : [];
  const parsedTools = tools.map(parseTool);
  const schemas = parsedTools.flatMap(({ input, output }) => (output === undefined ? [input] : [input, output]));
  const types = mergeTypes(schemas);
  const context = createConversionContext(
    { types, root: undefined },
    new Set(schemas.flatMap(({ pinned }) => [...pinned])),
  );

  const groups = new Map<string, ParsedTool[]>();
  assignToolGroups(tools.map(({ name }) => name)).forEach((group, index) => {
    if (!groups.has(group)) groups.set(group, []);
    groups.get(group)?.push(parsedTools[index] as ParsedTool);
  });
  const stems = assignFileStems(groups.keys(), [TYPES_FILE_STEM]);
  const files = Array.from(groups, ([group, groupTools]) => {
    // A tool name that is an identifier is preserved, since descriptions refer to tools by name.
    const pool = new NamePool(groupTools.map(({ tool }) => tool.name));
    const signatures = groupTools.map((parsedTool) => {
      const { name } = parsedTool.tool;
      const localName = name.replace(/^(.+?)[./:](?=.)/, (prefix, namespace: string) =>
        toCamelCase(namespace, "") === group ? "" : prefix,
      );
      return toolToSignature(
        parsedTool,
        isIdentifier(name) ? name : pool.allocate(toCamelCase(localName, "tool")),
        context,
        notes,
      );
    });
    return ast.createImportedFile(stems.get(group) as string, [
      ast.createBlockNode("group", group, undefined, signatures),
    ]);
  });
  if (types.size > 0) files.push(ast.createImportedFile(TYPES_FILE_STEM, schemasToDeclarations(types, context)));
  return { files, notes, effectsHint: EFFECTS_HINT };
}
