import { fullFormats } from "ajv-formats/dist/formats.js";
import { toCamelCase } from "../../../compiler/naming.js";
import { formatGeneratedModule } from "../../text/module.js";

/** The formats that the validator tests with the library's regular expression. */
const PATTERN_FORMATS = [
  "duration",
  "email",
  "hostname",
  "ipv4",
  "ipv6",
  "json-pointer",
  "json-pointer-uri-fragment",
  "relative-json-pointer",
  "uri-template",
  "uuid",
] as const;

/** The test of each other string format, as code in zod-helpers.ts. Zod's own formats accept different texts. */
const FORMAT_TESTS: Readonly<Record<string, string>> = {
  byte: "isBase64",
  date: "isDate",
  "date-time": "(text) => isDateTime(text, true)",
  "iso-date-time": "(text) => isDateTime(text, false)",
  "iso-time": "(text) => isTime(text, false)",
  regex: "isRegex",
  time: "(text) => isTime(text, true)",
  uri: "isUri",
  "uri-reference": "isUriReference",
  url: "isUrl",
};

/** The export of zod-helpers.ts for each string format that the validator enforces. */
export const FORMAT_HELPERS: ReadonlyMap<string, string> = new Map(
  [...PATTERN_FORMATS, ...Object.keys(FORMAT_TESTS)].map((format) => [format, toCamelCase(format, format)]),
);

const SCHEMA_HELPERS = `type Schema<Value = unknown> = z.ZodType<Value, Value>;
type Check = z.core.$ZodCheck<unknown>;
type Payload = z.core.ParsePayload;
type AllOf<Operands> = Operands extends [infer First, ...infer Others] ? z.output<First> & AllOf<Others> : unknown;

/** Requires a decimal string to be at least or at most \`bound\`, compared exactly. */
export function decimalBound(bound: string, side: "least" | "most"): Check {
  return z.refine((text) => {
    if (typeof text !== "string" || !/^-?\\d+(\\.\\d+)?$/.test(text)) return false;
    const scale = Math.max(text.length, bound.length);
    const toInteger = (decimal: string): bigint => {
      const [whole, fraction = ""] = decimal.split(".");
      return BigInt(whole + fraction.padEnd(scale, "0"));
    };
    return side === "least" ? toInteger(text) >= toInteger(bound) : toInteger(text) <= toInteger(bound);
  }, \`must be at \${side} \${bound}\`);
}

/** An object that keeps the properties that it does not declare. Its type has only the declared ones. */
export function openObject<Shape extends z.core.$ZodLooseShape>(shape: Shape): z.ZodObject<Shape> {
  return z.looseObject(shape) as never;
}

/** A reference to a recursive or large schema, with its type from types.ts. */
export function lazy<Value>(getSchema: () => unknown): Schema<Value> {
  return z.lazy(getSchema as () => z.ZodType) as never;
}

/** A property that only the server sets. */
export function readOnly(): z.ZodOptional<z.ZodNever> {
  return z.never("Read-only property: leave it out").optional();
}

export function bytes(): Schema<Blob | Uint8Array | ArrayBuffer> {
  const isBytes = (value: unknown) => value instanceof Blob || value instanceof Uint8Array || value instanceof ArrayBuffer;
  return z.custom(isBytes, "Invalid input: expected Blob, Uint8Array or ArrayBuffer");
}

/** One of \`values\`, which may be arrays and objects. */
export function jsonValues<Value>(values: Value[]): Schema<Value> {
  const keys = new Set(values.map(toComparisonKey));
  return z.custom((value) => keys.has(toComparisonKey(value)), "Invalid input: expected one of the listed values");
}

/** Unlike \`z.intersection\`, it rejects a property that any one strict operand does not declare. */
export function allOf<Operands extends [z.ZodType, ...z.ZodType[]]>(...operands: Operands): Schema<AllOf<Operands>> {
  const check = z.check((payload) => {
    for (const operand of operands) addIssues(payload, operand, payload.value);
  });
  return z.unknown().check(check) as never;
}

/** \`z.discriminatedUnion\` for options that are not all plain objects. Each option follows its tag values. */
export function taggedUnion<Options extends [unknown[], z.ZodType][]>(
  name: string,
  options: [...Options],
): Schema<z.output<Options[number][1]>> {
  const optionsByTag = new Map(options.flatMap(([tags, option]) => tags.map((tag) => [tag, option] as const)));
  const check = z.check((payload) => {
    const tag = (payload.value as Record<string, unknown>)[name];
    const option = optionsByTag.get(tag);
    if (option !== undefined) addIssues(payload, option, payload.value);
    else payload.issues.push({ code: "invalid_value", values: [...optionsByTag.keys()] as [], input: tag, path: [name] });
  });
  return z.looseObject({}).check(check) as never;
}

export function not(schema: z.ZodType): Check {
  return z.refine((value) => !schema.safeParse(value).success, "Invalid input: matches an excluded schema");
}

export function ifThenElse(condition: z.ZodType, consequent: z.ZodType, alternate: z.ZodType): Check {
  return z.check((payload) => {
    addIssues(payload, condition.safeParse(payload.value).success ? consequent : alternate, payload.value);
  });
}

/** Applies \`schema\` to an object that has the property \`name\`. */
export function ifPresent(name: string, schema: z.ZodType): Check {
  return z.check((payload) => {
    if (getEntries(payload.value).some(([key]) => key === name)) addIssues(payload, schema, payload.value);
  });
}

export function patternProperties(pattern: RegExp, schema: z.ZodType): Check {
  return checkProperties((name) => pattern.test(name), schema);
}

/** Applies \`schema\` to each property that is not in \`names\` and matches none of \`patterns\`. */
export function otherProperties(names: string[], patterns: RegExp[], schema: z.ZodType): Check {
  return checkProperties((name) => !names.includes(name) && !patterns.some((pattern) => pattern.test(name)), schema);
}

export function propertyNames(schema: z.ZodType): Check {
  return z.check((payload) => {
    for (const [name] of getEntries(payload.value)) addIssues(payload, schema, name, [name]);
  });
}

export function propertyCount(min: number, max: number): Check {
  const message = \`Invalid object: expected \${formatRange(min, max)} properties\`;
  return z.refine((value) => isInRange(getEntries(value).length, min, max), message);
}

export function uniqueItems(): z.core.$ZodCheck<unknown[]> {
  const isUnique = (items: unknown[]) => new Set(items.map(toComparisonKey)).size === items.length;
  return z.refine(isUnique, "Invalid array: expected unique items");
}

export function contains(schema: z.ZodType, min: number, max: number): z.core.$ZodCheck<unknown[]> {
  const countMatches = (items: unknown[]) => items.filter((item) => schema.safeParse(item).success).length;
  const message = \`Invalid array: expected \${formatRange(min, max)} matching items\`;
  return z.refine((items: unknown[]) => isInRange(countMatches(items), min, max), message);
}

function checkProperties(isSelected: (name: string) => boolean, schema: z.ZodType): Check {
  return z.check((payload) => {
    for (const [name, value] of getEntries(payload.value)) if (isSelected(name)) addIssues(payload, schema, value, [name]);
  });
}

function addIssues(payload: Payload, schema: z.ZodType, input: unknown, path: string[] = []): void {
  for (const issue of schema.safeParse(input).error?.issues ?? [])
    payload.issues.push({ ...issue, input, path: [...path, ...issue.path] } as never);
}

/** Returns the properties of an object that JSON would have, and none for any other value. */
function getEntries(value: unknown): [string, unknown][] {
  if (typeof value !== "object" || value === null || Array.isArray(value)) return [];
  return Object.entries(value).filter(([, item]) => item !== undefined);
}

/** Returns a key that is the same for equal JSON values. Two files are equal only if they are one object. */
function toComparisonKey(value: unknown): unknown {
  if (value instanceof Blob || value instanceof Uint8Array || value instanceof ArrayBuffer) return value;
  return JSON.stringify(value, (_name, item: unknown) => {
    if (typeof item === "bigint") return [String(item), "bigint"];
    if (typeof item !== "object" || item === null || Array.isArray(item)) return item;
    return Object.fromEntries(getEntries(item).sort(([a], [b]) => (a < b ? -1 : 1)));
  });
}

function isInRange(count: number, min: number, max: number): boolean {
  return count >= min && count <= max;
}

function formatRange(min: number, max: number): string {
  return max === Infinity ? \`at least \${min}\` : min === 0 ? \`at most \${max}\` : \`\${min} to \${max}\`;
}`;

const FORMAT_FUNCTIONS = String.raw`function isDate(text: string): boolean {
  return z.regexes.date.test(text);
}

function isTime(text: string, needsOffset: boolean): boolean {
  const match = /^(\d\d):(\d\d):(\d\d(?:\.\d+)?)(?:z|([+-])(\d\d)(?::?(\d\d))?)?$/i.exec(text);
  if (match === null || (needsOffset && !/(?:z|[+-]\d\d:\d\d)$/i.test(text))) return false;
  const getPart = (index: number) => Number(match[index] ?? 0);
  if (getPart(1) > 23 || getPart(2) > 59 || getPart(5) > 23 || getPart(6) > 59) return false;
  const offset = (match[4] === "-" ? -1 : 1) * (getPart(5) * 60 + getPart(6));
  // Only the last minute of a day in UTC can have a leap second.
  return getPart(3) < ([-1, 1439].includes(getPart(1) * 60 + getPart(2) - offset) ? 61 : 60);
}

function isDateTime(text: string, needsOffset: boolean): boolean {
  return isDate(text.slice(0, 10)) && /[t\s]/i.test(text.charAt(10)) && isTime(text.slice(11), needsOffset);
}

function isUriReference(text: string): boolean {
  const [authority = "", host] =
    /^(?:[a-z][a-z\d+.-]*:)?\/\/?(?:[\w.~!$&'()*+,;=:%-]*@)?\[([^\]]*)\](?::\d*)?(?=[/?#]|$)/i.exec(text) ?? [];
  const isHost = host === undefined || /^v[\da-f]+\.[\w.~!$&'()*+,;=:-]+$/i.test(host) || ipv6().safeParse(host).success;
  const isRest = /^[\w.~!$&'"()*+,;=:@/?%-]*(?:#[\w.~!$&'"()*+,;=:@/?%-]*)?$/.test(text.slice(authority.length));
  return isHost && isRest && !/%(?![\da-f]{2})/i.test(text);
}

function isUri(text: string): boolean {
  return /^[a-z][a-z\d+.-]*:[^?#]/i.test(text) && !text.includes('"') && isUriReference(text);
}

function isUrl(text: string): boolean {
  return /^[a-z][a-z\d+.-]*:\/\/[^/?#]/i.test(text) && !/[\s\\\p{Cc}]/u.test(text) && canCreate(() => new URL(text));
}

function isRegex(text: string): boolean {
  return !/[^\\]\\Z/.test(text) && canCreate(() => new RegExp(text));
}

function isBase64(text: string): boolean {
  const compact = text.replace(/[\r\n]/g, "");
  return compact.length % 4 === 0 && !/[^A-Za-z\d+/=]|=[^=]|===/.test(compact);
}

function canCreate(create: () => unknown): boolean {
  try {
    create();
    return true;
  } catch {
    return false;
  }
}`;

/** Generates zod-helpers.ts: the keywords and formats for which Zod has no exact equivalent. */
export function generateHelpersModule(): string {
  const formats = Array.from(FORMAT_HELPERS, ([format, name]) => {
    const pattern = fullFormats[format as (typeof PATTERN_FORMATS)[number]] as RegExp;
    const test = FORMAT_TESTS[format] ?? `new RegExp(${JSON.stringify(pattern.source)}, "${pattern.flags}")`;
    // Zod's messages know the format by this name.
    const label = format === "date-time" ? "datetime" : format;
    return `export function ${name}(): z.ZodCustomStringFormat {\n  return z.stringFormat("${label}", ${test});\n}`;
  });
  return formatGeneratedModule(['import * as z from "zod";'], [SCHEMA_HELPERS, ...formats, FORMAT_FUNCTIONS]);
}
