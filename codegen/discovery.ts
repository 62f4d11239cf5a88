import { createLazy } from "../compiler/collections.js";
import type { DocumentParts, TypeEntry } from "../compiler/emit/discovery/document-text.js";
import { type GroupDocuments, getGroupDocuments } from "../compiler/emit/discovery/group.js";
import { buildGroupEntry } from "../compiler/emit/discovery/manifest.js";
import { buildOpenApiDocument } from "../compiler/emit/openapi/document.js";
import type { Model } from "../compiler/model.js";
import { stringifyJson } from "../compiler/schema/json.js";
import type { Discovery, GroupDiscovery } from "../runtime/contract.js";
import { formatBracketedList, formatDataLiteral, formatStringLiteral, INDENT, RawCode } from "./text/literals.js";
import { addRange, type PoolRanges, TextPool } from "./text/text-pool.js";

const JOIN_FUNCTION = `/** Assembles a document from \`documentText\`. \`ranges\` has the offset and the length of each piece. */
function joinDocument(ranges: string): string {
  return ranges.replace(/(\\d+)\\+(\\d+) ?/g, (_, offset, length) => documentText.slice(+offset, +offset + +length));
}`;

/** Builds a server's discovery documents. Each is built, and each digest computed, when it is first read. */
export function buildDiscovery(model: Model): Discovery {
  const getOpenApi = createLazy(() => stringifyJson(buildOpenApiDocument(model)));
  return {
    ...getServerFields(model),
    groups: getGroupDocuments(model).map((documents) => ({
      entry: buildEntry(documents),
      get document(): string {
        return documents.descriptors.text;
      },
      get docs(): string {
        return documents.docs.text;
      },
    })),
    get openapi(): string {
      return getOpenApi();
    },
  };
}

/**
 * Generates the statements that export `buildDiscovery(model)`. The documents share one text, which has each type once
 * however many groups reach it, and most descriptions once however many documents quote them.
 */
export function generateDiscoveryStatements(model: Model): string[] {
  const pool = new TextPool();
  const allDocuments = getGroupDocuments(model);
  // Entries come first and in the order of their tables, so that a table is a few long ranges.
  const entryOffsets = new Map<TypeEntry, number>();
  for (const kind of ["descriptors", "docs"] as const) {
    const entries = new Set<TypeEntry>();
    for (const part of allDocuments.flatMap((documents) => documents[kind].parts)) {
      if (typeof part !== "string") for (const entry of part) entries.add(entry);
    }
    for (const entry of [...entries].sort((a, b) => (a.text < b.text ? -1 : 1))) {
      entryOffsets.set(entry, pool.append(`,${entry.text}`));
    }
  }
  const createGetter = (name: string, parts: DocumentParts): string => {
    const ranges: PoolRanges = [];
    for (const part of parts) {
      if (typeof part === "string") pool.add(part, ranges);
      else {
        for (const entry of part) {
          const commaOffset = entryOffsets.get(entry) as number;
          addRange(ranges, entry === part[0] ? commaOffset + 1 : commaOffset, commaOffset + 1 + entry.text.length);
        }
      }
    }
    return `get ${name}() { return joinDocument("${formatRanges(ranges)}"); }`;
  };
  const groups = allDocuments.map((documents) => {
    const properties = [
      `entry: ${formatDataLiteral(buildEntry(documents), INDENT.repeat(3))}`,
      createGetter("document", documents.descriptors.parts),
      createGetter("docs", documents.docs.parts),
    ];
    return new RawCode(formatBracketedList("{", properties, "}", INDENT.repeat(2), Infinity));
  });
  const properties = [
    ...Object.entries({ ...getServerFields(model), groups }).flatMap(([name, value]) =>
      value === undefined ? [] : `${name}: ${formatDataLiteral(value, INDENT)}`,
    ),
    createGetter("openapi", [stringifyJson(buildOpenApiDocument(model))]),
  ];
  return [
    `const documentText = ${formatStringLiteral(pool.toString())};`,
    JOIN_FUNCTION,
    `export const discovery: Discovery = ${formatBracketedList("{", properties, "}", "", Infinity)};`,
  ];
}

/** Formats `ranges` as `<offset>+<length>`, separated by spaces. A string is far cheaper to parse than an array. */
function formatRanges(ranges: PoolRanges): string {
  const texts: string[] = [];
  for (let index = 0; index < ranges.length; index += 2) {
    const start = ranges[index] as number;
    texts.push(`${start}+${(ranges[index + 1] as number) - start}`);
  }
  return texts.join(" ");
}

function getServerFields({ server }: Model): Omit<Discovery, "groups" | "openapi"> {
  return {
    name: server?.name.toWellFormed() ?? "API",
    publisher: server?.publisher,
    base: server?.base,
    issuer: server?.issuer,
  };
}

function buildEntry(documents: GroupDocuments): GroupDiscovery["entry"] {
  return {
    ...buildGroupEntry(documents.group),
    get descriptors(): string {
      return documents.descriptors.path;
    },
  };
}
