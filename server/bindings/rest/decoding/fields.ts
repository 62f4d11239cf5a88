import { createProblemError } from "../../../dispatch/problem-error.js";
import type { WireEntries, WireValue } from "./wire-value.js";

export const MAX_FIELD_COUNT = 10_000;
const MAX_BRACKET_DEPTH = 32;
const BRACKETS = /^(?:\[[^[\]]*\])+$/;

export type Unescape = (text: string) => string;

/** Percent-decodes `text`. Throws `malformed-request` for an invalid escape or invalid UTF-8. */
export const decodePercents: Unescape = (text) => {
  try {
    return text.includes("%") ? decodeURIComponent(text) : text;
  } catch {
    const hint = `${JSON.stringify(text.slice(0, 60).toWellFormed())} is not percent-encoded UTF-8. Send % as %25.`;
    throw createProblemError("malformed-request", { hint });
  }
};

const decodeFormText: Unescape = (text) => decodePercents(text.includes("+") ? text.replaceAll("+", " ") : text);

/** The named values of a query, a form or a `Cookie` header. Each is removed when a parameter consumes it. */
export class Fields {
  /** By decoded name. The values are still escaped, since only an unescaped comma separates items. */
  private readonly values = new Map<string, string[]>();
  private fieldCount = 0;

  constructor(readonly unescapeText: Unescape) {}

  get names(): string[] {
    return [...this.values.keys()];
  }

  get isEmpty(): boolean {
    return this.values.size === 0;
  }

  add(name: string, escapedValue: string): void {
    if (++this.fieldCount > MAX_FIELD_COUNT) {
      throw createProblemError("too-large", { hint: `The request has more than ${MAX_FIELD_COUNT} fields.` });
    }
    const values = this.values.get(name);
    if (values === undefined) this.values.set(name, [escapedValue]);
    else values.push(escapedValue);
  }

  /** Removes and returns the escaped values of `name`. */
  take(name: string): string[] | undefined {
    const values = this.values.get(name);
    this.values.delete(name);
    return values;
  }

  /** Removes the fields such as `name[a][0]` and `name[]`, and returns them as a tree. */
  takeNested(name: string, candidateNames: Iterable<string> = this.values.keys()): WireEntries | undefined {
    const root: WireEntries = new Map();
    for (const fieldName of candidateNames) {
      if (!fieldName.startsWith(name) || !BRACKETS.test(fieldName.slice(name.length))) continue;
      const keys = fieldName.slice(name.length + 1, -1).split("][");
      if (keys.length > MAX_BRACKET_DEPTH) {
        throw createProblemError("too-large", { hint: `A field nests deeper than ${MAX_BRACKET_DEPTH} levels.` });
      }
      for (const value of this.take(fieldName) ?? []) insertValue(root, keys, this.unescapeText(value));
    }
    return root.size === 0 ? undefined : root;
  }

  /** Removes all fields, and returns them with bracketed names as trees. */
  takeRemaining(): WireEntries {
    const namesByRoot = new Map<string, string[]>();
    for (const name of this.values.keys()) {
      const bracketIndex = name.indexOf("[");
      const root = bracketIndex > 0 && BRACKETS.test(name.slice(bracketIndex)) ? name.slice(0, bracketIndex) : name;
      const names = namesByRoot.get(root) ?? [];
      namesByRoot.set(root, names);
      names.push(name);
    }
    const entries: WireEntries = new Map();
    for (const [root, names] of namesByRoot) {
      if (names.length > 1 && names.includes(root)) throw createConflictError(root);
      entries.set(root, (this.take(root)?.map(this.unescapeText) ?? this.takeNested(root, names)) as WireValue);
    }
    return entries;
  }
}

/** Parses a query string or an `application/x-www-form-urlencoded` body. */
export function parseUrlEncoded(text: string): Fields {
  const fields = new Fields(decodeFormText);
  if (text === "") return fields;
  for (const pair of text.split("&")) {
    if (pair === "") continue;
    const [name, value] = splitPair(pair);
    fields.add(decodeFormText(name), value);
  }
  return fields;
}

/** Parses a `Cookie` header. A name that is not percent-encoded is kept, as it may belong to another application. */
export function parseCookies(header: string, unescapeValue: Unescape): Fields {
  const fields = new Fields(unescapeValue);
  for (const pair of header.split(";")) {
    const [name, value] = splitPair(pair.trim());
    try {
      fields.add(decodeURIComponent(name), value);
    } catch {
      fields.add(name, value);
    }
  }
  return fields;
}

/** Splits at the first `=`. The value is empty if there is none. */
export function splitPair(pair: string): [name: string, value: string] {
  const index = pair.indexOf("=");
  return index < 0 ? [pair, ""] : [pair.slice(0, index), pair.slice(index + 1)];
}

/** An empty key appends an item. */
function insertValue(root: WireEntries, keys: readonly string[], text: string): void {
  let entries = root;
  keys.forEach((declaredKey, depth) => {
    const key = declaredKey === "" ? String(entries.size) : declaredKey;
    const isLeaf = depth === keys.length - 1;
    const child = entries.get(key) ?? (isLeaf ? [] : new Map());
    entries.set(key, child);
    if (isLeaf && Array.isArray(child)) child.push(text);
    else if (!isLeaf && child instanceof Map) entries = child;
    else throw createConflictError(key);
  });
}

function createConflictError(name: string): Error {
  const hint = `The field ${JSON.stringify(name.slice(0, 60).toWellFormed())} has both a value and nested fields.`;
  return createProblemError("malformed-request", { hint });
}
