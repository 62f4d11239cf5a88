import { toCanonicalJson } from "../../../runtime/protocol/digest.js";
import type { TypeTexts } from "../../../runtime/protocol/discovery.js";
import { getOrInsert } from "../../collections.js";

/** One `"name":"type"` of a type table. Every table that has the entry shares this object. */
export interface TypeEntry {
  readonly text: string;
  readonly bytes: Uint8Array;
}

/** Canonical JSON in pieces. A list holds the entries of one type table, without the commas between them. */
export type DocumentParts = readonly (string | readonly TypeEntry[])[];

/** Stands for a type table. No other number in a document has this key. */
const TABLE_PLACEHOLDER = '"types":0';
const COMMA = 0x2c;

const encoder = new TextEncoder();

/** Returns the text of a document. It uses `+`, which copies no characters until the result is read. */
export function joinDocumentParts(parts: DocumentParts): string {
  let text = "";
  for (const part of parts) {
    if (typeof part === "string") text += part;
    else for (const [index, entry] of part.entries()) text += index === 0 ? entry.text : `,${entry.text}`;
  }
  return text;
}

/** Returns the UTF-8 bytes of a document, without encoding its type entries again. */
export function encodeDocumentParts(parts: DocumentParts): Uint8Array {
  const encodedParts = parts.map((part) => (typeof part === "string" ? [{ bytes: encoder.encode(part) }] : part));
  let length = 0;
  for (const items of encodedParts) {
    length += Math.max(items.length - 1, 0);
    for (const { bytes } of items) length += bytes.length;
  }
  const result = new Uint8Array(length);
  let offset = 0;
  for (const items of encodedParts) {
    const start = offset;
    for (const { bytes } of items) {
      if (offset > start) result[offset++] = COMMA;
      result.set(bytes, offset);
      offset += bytes.length;
    }
  }
  return result;
}

/** Serializes the documents of one model as RFC 8785 canonical JSON, and each type entry only once. */
export class DocumentSerializer {
  private readonly entriesByName = new Map<string, Map<string, TypeEntry>>();

  serialize(document: { readonly capabilities: readonly object[]; readonly types: TypeTexts }): DocumentParts {
    const tables: TypeTexts[] = [];
    const extractTable = (owner: { readonly types?: TypeTexts }): object => {
      if (owner.types === undefined) return owner;
      tables.push(owner.types);
      return { ...owner, types: 0 };
    };
    // Keys are sorted, so the tables of `capabilities` precede the document's own.
    const capabilities = document.capabilities.map(extractTable);
    const texts = toCanonicalJson({ ...extractTable(document), capabilities }).split(TABLE_PLACEHOLDER);
    return texts.flatMap((text, index) => {
      const table = tables[index];
      const start = index === 0 ? text : `}${text}`;
      return table === undefined ? [start] : [`${start}"types":{`, this.serializeEntries(table)];
    });
  }

  private serializeEntries(table: TypeTexts): TypeEntry[] {
    return Object.keys(table)
      .sort()
      .map((name) => {
        const type = table[name] as string;
        const entries = getOrInsert(this.entriesByName, name, () => new Map<string, TypeEntry>());
        return getOrInsert(entries, type, () => {
          const text = `${toCanonicalJson(name)}:${toCanonicalJson(type)}`;
          return { text, bytes: encoder.encode(text) };
        });
      });
  }
}
