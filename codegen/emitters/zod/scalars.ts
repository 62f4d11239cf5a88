import type { GraphNode } from "../../../compiler/graph/node.js";
import { readScalarTraits } from "../../../compiler/graph/traits.js";
import { validateValue } from "../../../compiler/graph/validate.js";
import { BINARY, DATE_TRAITS, TEXT_UPLOAD, UPLOAD, WIDE_INTEGER } from "../../../compiler/graph/views.js";
import { ExactNumber, isJsonObject, type Json } from "../../../compiler/schema/json.js";
import { getJsonType, KINDS } from "../../../compiler/schema/kinds.js";
import { BASE64_PATTERN } from "../../../compiler/schema/patterns.js";
import { DECIMAL_BOUND_KEYWORDS, isDecimal } from "../../../runtime/validation/decimal.js";
import { parseSchemaPattern } from "../../../runtime/validation/patterns.js";
import { formatInlineLiteral, formatStringLiteral } from "../../text/literals.js";
import { FORMAT_HELPERS } from "./helpers.js";
import { formatList, isTolerant, NEVER_CODE, type Scope, type ZodCode } from "./scope.js";

const BOUND_METHODS = [
  ["minimum", "min", Math.ceil],
  ["maximum", "max", Math.floor],
  ["exclusiveMinimum", "gt", Math.floor],
  ["exclusiveMaximum", "lt", Math.ceil],
] as const;

/** Returns those of `values` that match every one of `nodes`. */
export function filterValues(values: readonly Json[], nodes: readonly GraphNode[]): Json[] {
  return [...new Set(values)].filter((value) => nodes.every((node) => validateValue(value, node) === undefined));
}

export function convertValues(values: readonly Json[], scope: Scope): ZodCode {
  if (values.length === 0) return NEVER_CODE;
  const kinds = values.reduce((mask: number, value) => mask | KINDS[getJsonType(value)], 0);
  if (values.some((value) => Array.isArray(value) || isJsonObject(value))) {
    const list = formatList("[", values.map(formatInlineLiteral), "]", scope);
    return { text: `${scope.file.importHelper("jsonValues")}(${list})`, kinds };
  }
  if (kinds === KINDS.null) return { text: "z.null()", kinds };
  const literals = values.flatMap((value) => (value === null ? [] : formatLiteral(value, scope)));
  const list = literals.length === 1 ? literals[0] : formatList("[", literals, "]", scope);
  const isEnum = literals.length > 1 && (kinds & ~KINDS.null) === KINDS.string && !values.includes("__proto__");
  return { text: `z.${isEnum ? "enum" : "literal"}(${list})${kinds & KINDS.null ? ".nullable()" : ""}`, kinds };
}

function formatLiteral(value: Json, { view }: Scope): string {
  if (!(value instanceof ExactNumber)) return formatInlineLiteral(value);
  return view.activeTraits & WIDE_INTEGER && /^-?\d+$/.test(String(value)) ? `${value}n` : String(Number(value));
}

/** Formats a JSON Schema pattern as the validator reads it. Undefined if it is invalid, and so not enforced. */
export function formatPattern(pattern: string): string | undefined {
  const regex = parseSchemaPattern(pattern);
  // TypeScript reports a literal that its own parser or the project's target does not support.
  return regex && `new RegExp(${formatStringLiteral(regex.source)}${regex.flags && `, "${regex.flags}"`})`;
}

function getActiveTraits(parts: readonly GraphNode[], { view }: Scope): number {
  let traits = 0;
  for (const part of parts) traits |= readScalarTraits(part);
  return traits & view.activeTraits;
}

/** Converts the string keywords of `parts`. */
export function convertString(parts: readonly GraphNode[], scope: Scope): string {
  const { file } = scope;
  const traits = getActiveTraits(parts, scope);
  if (traits & DATE_TRAITS) return "z.date()";
  if (traits & TEXT_UPLOAD) return `z.union([${file.importHelper("bytes")}(), z.string()])`;
  if (traits & UPLOAD) return `${file.importHelper("bytes")}()`;
  if (traits & BINARY) return "z.instanceof(Blob)";
  let base: string | undefined;
  let methods = "";
  for (const { keywords, format, contentEncoding } of parts) {
    const helper = format === undefined ? undefined : FORMAT_HELPERS.get(format);
    if (helper !== undefined) {
      const call = `${file.importHelper(helper)}()`;
      if (base === undefined) base = call;
      else if (base !== call) methods += `.check(${call})`;
    }
    const isBase64 = contentEncoding === "base64" && !isTolerant(scope.view);
    const { minLength, maxLength, pattern = isBase64 ? BASE64_PATTERN : undefined } = keywords;
    if (minLength !== undefined) methods += `.min(${Number(minLength)})`;
    if (maxLength !== undefined) methods += `.max(${Number(maxLength)})`;
    const regex = pattern === undefined ? undefined : formatPattern(pattern);
    if (regex !== undefined) methods += `.regex(${regex})`;
    const [min, max] = DECIMAL_BOUND_KEYWORDS.map((keyword) => keywords[keyword]);
    if (isDecimal(min)) methods += `.check(${file.importHelper("decimalBound")}("${min}", "least"))`;
    if (isDecimal(max)) methods += `.check(${file.importHelper("decimalBound")}("${max}", "most"))`;
  }
  return (base ?? "z.string()") + methods;
}

/** Converts the number keywords of `parts`. Without the fraction bit in `kinds`, it accepts only integers. */
export function convertNumber(parts: readonly GraphNode[], kinds: number, scope: Scope): string {
  const isWide = (getActiveTraits(parts, scope) & WIDE_INTEGER) !== 0;
  let base = (kinds & KINDS.number) === KINDS.number ? "z.number()" : "z.int()";
  let methods = "";
  let bigintMethods = "";
  for (const { keywords, format } of parts) {
    if (format === "int32") base = "z.int32()";
    else if (format === "int64" && base === "z.number()") methods += ".multipleOf(1)";
    for (const [keyword, method, round] of BOUND_METHODS) {
      const bound = keywords[keyword];
      if (bound === undefined || !Number.isFinite(Number(bound))) continue;
      methods += `.${method}(${Number(bound)})`;
      if (isWide)
        bigintMethods += `.${method}(${/^-?\d+$/.test(String(bound)) ? bound : BigInt(round(Number(bound)))}n)`;
    }
    const step = Number(keywords.multipleOf ?? 0);
    if (step > 0) methods += `.multipleOf(${step})`;
    if (step > 0 && Number.isInteger(step)) bigintMethods += `.multipleOf(${BigInt(step)}n)`;
  }
  return isWide ? `z.union([${base}${methods}, z.bigint()${bigintMethods}])` : base + methods;
}
