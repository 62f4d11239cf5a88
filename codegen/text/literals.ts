import { ExactNumber, stringifyJson } from "../../compiler/schema/json.js";
import { isAsciiIdentifier } from "./identifiers.js";

export const INDENT = "  ";
export const LINE_WIDTH = 120;
const LONG_ITEM_LENGTH = 1000;
const MIN_COMPACT_LENGTH = 1000;

/** The properties that TypeScript declares on every object. */
export const OBJECT_PROTOTYPE_KEYS: ReadonlySet<string> = new Set(
  "constructor hasOwnProperty isPrototypeOf propertyIsEnumerable toLocaleString toString valueOf".split(" "),
);

const NEEDS_NO_ESCAPE = /^[ !#-[\]-~]*$/;
// JSON does not escape these, but TypeScript treats some as line ends, and editors reorder text around the others.
const INVISIBLE = /[\u0085\u2028-\u202e\u2066-\u2069]/g;

export function formatStringLiteral(text: string): string {
  if (NEEDS_NO_ESCAPE.test(text)) return `"${text}"`;
  return escapeInvisible(JSON.stringify(text));
}

function escapeInvisible(json: string): string {
  return json.replace(INVISIBLE, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** Formats a property name for a type literal or an interface. */
export function formatTypeKey(name: string): string {
  return isAsciiIdentifier(name) ? name : formatStringLiteral(name);
}

/** Formats a property name for an object literal, where an uncomputed `__proto__` would set the prototype. */
export function formatObjectKey(name: string): string {
  return name === "__proto__" ? '["__proto__"]' : formatTypeKey(name);
}

/** Code that `formatDataLiteral` emits verbatim. */
export class RawCode {
  constructor(readonly text: string) {}
}

/**
 * Formats JSON data as an expression, on one line if it fits. Undefined properties are omitted. A function is replaced
 * by its result, so that large data can be produced lazily.
 */
export function formatDataLiteral(value: unknown, indent = "", column = indent.length): string {
  if (typeof value === "string") return formatStringLiteral(value);
  if (typeof value === "function") return formatDataLiteral(value(), indent, column);
  if (value instanceof RawCode) return value.text;
  if (typeof value !== "object" || value === null || value instanceof ExactNumber) return String(value);
  const innerIndent = indent + INDENT;
  if (Array.isArray(value)) {
    const items = value.map((item) => formatDataLiteral(item, innerIndent));
    return formatBracketedList("[", items, "]", indent, column);
  }
  const entries: string[] = [];
  for (const name in value) {
    const propertyValue = (value as Record<string, unknown>)[name];
    if (propertyValue === undefined) continue;
    const key = formatObjectKey(name);
    const text = formatDataLiteral(propertyValue, innerIndent, innerIndent.length + key.length + 2);
    // TypeScript uses the inherited property's type as the contextual type, and would widen `"read"` to `string`.
    entries.push(
      OBJECT_PROTOTYPE_KEYS.has(name) && text.endsWith("}") ? `${key}: ${text} as const` : `${key}: ${text}`,
    );
  }
  return formatBracketedList("{", entries, "}", indent, column);
}

/** Returns `value`, or if it is too large to be read anyway, its JSON on one line, which is smaller and faster to write. */
export function compactIfLarge(value: unknown): unknown {
  const json = stringifyJson(value);
  // In an object literal, that key would set the prototype.
  return json.length < MIN_COMPACT_LENGTH || json.includes('"__proto__"') ? value : new RawCode(escapeInvisible(json));
}

/** `formatDataLiteral` for a flat value, without line breaks however long it is. */
export function formatInlineLiteral(value: unknown): string {
  return formatDataLiteral(value, "", Number.NEGATIVE_INFINITY);
}

/** Formats a bracketed list that starts at `column`: on that line if it fits, and otherwise with one item per line. */
export function formatBracketedList(
  open: string,
  items: readonly string[],
  close: string,
  indent: string,
  column: number,
): string {
  if (items.length === 0) return open + close;
  let end = column + 3;
  for (const item of items) end += item.length + 2;
  if (end <= LINE_WIDTH) {
    const line = items.join(", ");
    if (!line.includes("\n")) return open === "{" ? `{ ${line} }` : open + line + close;
  }
  const start = `\n${indent}${INDENT}`;
  const separator = `,${start}`;
  // `join` copies its items, and would do so again at each level of a deep value. `+` only links them.
  const body =
    end > LONG_ITEM_LENGTH * items.length
      ? items.reduce((text, item) => text + separator + item)
      : items.join(separator);
  // A list of type arguments may not end in a comma.
  return `${open}${start}${body}${open === "<" ? "" : ","}\n${indent}${close}`;
}
