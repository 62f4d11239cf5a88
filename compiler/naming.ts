import { capitalize } from "./text.js";

const CAMEL_CASE = /^[a-z][A-Za-z\d]*$/;

/** Splits a name in any casing into words: `HTTPRequest_v2` gives `HTTP`, `Request` and `v2`. */
export function splitWords(name: string): string[] {
  // Most names are words in lowercase, and the Unicode patterns are slow.
  if (!/[^a-z\d_/ -]/.test(name)) return name.match(/[a-z\d]+/g) ?? [];
  return name
    .replace(/['’\p{Cf}\p{Variation_Selector}]/gu, "")
    .replace(/(?<=[\p{Ll}\p{N}])(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})/gu, " ")
    .split(/[^\p{ID_Continue}]+|_+/u)
    .filter((word) => word !== "");
}

export function toPascalCase(name: string): string {
  return splitWords(name).map(capitalize).join("");
}

/** Converts a name to an identifier such as `listInvoices`. Uses `fallback` if it has no letter or digit. */
export function toCamelCase(name: string, fallback: string): string {
  if (CAMEL_CASE.test(name)) return name;
  const [first = fallback, ...otherWords] = splitWords(name);
  const joined = first.toLowerCase() + otherWords.map(capitalize).join("");
  return /^\p{ID_Start}/u.test(joined) ? joined : `_${joined}`;
}

/** Allocates unique names, adding a numeric suffix to one that is already in use. */
export class NamePool {
  private readonly lastSuffixes = new Map<string, number>();

  constructor(reservedNames: Iterable<string> = []) {
    for (const name of reservedNames) this.lastSuffixes.set(name, 1);
  }

  has(name: string): boolean {
    return this.lastSuffixes.has(name);
  }

  allocate(preferredName: string): string {
    let name = preferredName;
    let suffix = this.lastSuffixes.get(preferredName) ?? 1;
    while (this.has(name)) name = `${preferredName}${++suffix}`;
    this.lastSuffixes.set(name, 1).set(preferredName, suffix);
    return name;
  }
}
