import { isJsonObject, isNumber, type Json, type JsonObject } from "../../compiler/schema/json.js";
import { MAX_FILE_SIZE, MAX_NESTING } from "../../grammar/limits.js";
import { toJsonPointer } from "../../runtime/validation/json.js";
import { DocumentError } from "../imported.js";
import { assertNoDuplicateKeys } from "./duplicate-keys.js";
import { TOO_DEEP_MESSAGE } from "./error-location.js";
import { parseJson } from "./json.js";

/** YAML can start with a bracket too, but rarely with a double-quoted key after it. */
const LOOKS_LIKE_JSON = /^\s*(?:[[{][\s[{]*(?:["/\]}]|$)|\/\/\s|\/\*[\s*])/;
const MARKUP_START = /^\s*(?:```|(<)(?!<))/;
const VERSION_KEYS = ["openapi", "swagger"];
const MAX_REPORTED_SEGMENTS = 8;

export interface ParsedDocument {
  /** A tree: YAML aliases are expanded, so no object is shared. */
  readonly value: Json;
  /** False if the document certainly references no other file. */
  readonly mayHaveExternalReferences: boolean;
}

/**
 * Parses JSON or YAML 1.2 without rounding numbers.
 *
 * @param text - The document, with or without a byte order mark.
 * @returns The JSON value, with an `ExactNumber` for each number that a double cannot represent.
 * @throws DocumentError if the text has a syntax error or a conflicting duplicate key, or exceeds the size or nesting limit.
 * @example
 * await parseDocument("maximum: 9223372036854775807"); // { maximum: ExactNumber }
 */
export async function parseDocument(text: string): Promise<Json> {
  return (await parseAndScanDocument(text)).value;
}

export async function parseAndScanDocument(rawText: string): Promise<ParsedDocument> {
  if (rawText.length > MAX_FILE_SIZE) {
    throw new DocumentError(`The document is larger than the limit of ${MAX_FILE_SIZE >> 20} MB.`, "");
  }
  const text = rawText.startsWith("\uFEFF") ? rawText.slice(1) : rawText;
  const markup = MARKUP_START.exec(text);
  if (markup !== null) {
    const found = markup[1] === undefined ? "a Markdown code block" : "HTML or XML";
    throw new DocumentError(`Expected JSON or YAML, but found ${found}.`, "");
  }
  const isJson = LOOKS_LIKE_JSON.test(text);
  const value = isJson ? parseJson(text) : (await import("./yaml.js")).parseYaml(text);
  if (isJsonObject(value)) stringifyVersions(value, text);
  const { mayHaveExternalReferences, keyCount } = scanDocument(value);
  if (isJson) assertNoDuplicateKeys(text, keyCount);
  return { value, mayHaveExternalReferences };
}

/** Converts unquoted versions such as `openapi: 3.0` and `version: 1.10` to strings, with their trailing zeros. */
function stringifyVersions(root: JsonObject, text: string): void {
  const keys = VERSION_KEYS.filter((key) => root[key] !== undefined);
  for (const key of keys) restoreNumberText(root, key, text, 0);
  if (keys.length > 0 && isJsonObject(root.info) && isNumber(root.info.version)) {
    restoreNumberText(root.info, "version", text, Math.max(text.search(/^["']?info["']?\s*:|"info"\s*:/m), 0));
  }
}

/** Replaces the number `owner[key]` with its literal in `text`, searching from `startOffset`. */
function restoreNumberText(owner: JsonObject, key: string, text: string, startOffset: number): void {
  const value = owner[key];
  if (!isNumber(value)) return;
  owner[key] = String(value);
  for (const [, literal] of text
    .slice(startOffset)
    .matchAll(new RegExp(`\\b${key}["']?\\s*:\\s*(?:&\\S+\\s+)?([\\w.+-]+)`, "g"))) {
    if (Number(literal) !== Number(value)) continue;
    owner[key] = literal as string;
    return;
  }
}

/** Finds whether `root` may reference another file. The same traversal counts keys and enforces the nesting limit. */
function scanDocument(root: Json): { mayHaveExternalReferences: boolean; keyCount: number } {
  let keyCount = 0;
  let mayHaveExternalReferences = false;
  const path: (string | number)[] = [];

  function visit(value: object, depth: number): void {
    if (depth >= MAX_NESTING)
      throw new DocumentError(TOO_DEEP_MESSAGE, toJsonPointer(path.slice(0, MAX_REPORTED_SEGMENTS)));
    if (Array.isArray(value)) {
      for (let index = 0; index < value.length; index++) {
        const item: Json = value[index];
        if (!Array.isArray(item) && !isJsonObject(item)) continue;
        path[depth] = index;
        visit(item, depth + 1);
      }
      return;
    }
    for (const key in value) {
      keyCount++;
      const child = (value as JsonObject)[key];
      if (typeof child === "string") {
        if (key === "$ref" && !child.startsWith("#")) mayHaveExternalReferences = true;
        else if (key === "defaultMapping") mayHaveExternalReferences ||= isFileMapping(child);
      } else if (Array.isArray(child) || isJsonObject(child)) {
        if (key === "mapping") mayHaveExternalReferences ||= Object.values(child).some(isFileMapping);
        path[depth] = key;
        visit(child, depth + 1);
      }
    }
  }

  if (Array.isArray(root) || isJsonObject(root)) visit(root, 0);
  return { mayHaveExternalReferences, keyCount };
}

/** Whether a value of a discriminator's `mapping` references a file, rather than a schema name or a local pointer. */
export function isFileMapping(target: Json): boolean {
  return typeof target === "string" && !target.startsWith("#") && /[/#]|\.(?:json|ya?ml)$/i.test(target);
}
