import type { JsonPath } from "../validation/json.js";
import { decodeBase64 } from "./base64.js";
import { convertValue, type ScalarKind, type ValueConverter } from "./conversion-schema.js";
import { createValueError } from "./errors.js";
import type { OperationInfo } from "./transport.js";

/** Removes read-only properties from `input`, and formats each `Date` whose type is `date` as a day. */
export function encodeInput(input: unknown, { guides, rest }: OperationInfo): unknown {
  const schema = guides?.["input"];
  if (schema === undefined) return input;
  function convertScalar(value: unknown, kinds: readonly ScalarKind[]): unknown {
    // In a multipart body, only a `Blob` becomes a file.
    if (typeof value === "string" && kinds.includes("binary") && rest?.body?.as === "multipart") {
      return kinds.includes("text") ? value : new Blob([value]);
    }
    const isDay = kinds.includes("date") && !kinds.includes("date-time");
    return isDay && value instanceof Date && !Number.isNaN(value.getTime()) ? formatDay(value) : value;
  }
  return convertValue(schema, input, { omits: "readOnly", visit: convertScalar });
}

const OUTPUT_CONVERTER: ValueConverter = {
  omits: "writeOnly",
  visit(value: unknown, kinds: readonly ScalarKind[], path: JsonPath): unknown {
    if (typeof value !== "string") return value;
    const allowsString = kinds.includes("text");
    if (kinds.includes("date") || kinds.includes("date-time")) {
      const date = parseDate(value);
      if (date === undefined && !allowsString) throw createValueError(path, "is not a date");
      return date ?? value;
    }
    // A binary inside JSON is base64. Some third-party APIs put plain text there, which is kept as its UTF-8 bytes.
    return kinds.includes("binary") && !allowsString ? new Blob([decodeBase64(value) ?? value]) : value;
  },
};

/** Validates `value` as `part`, removes its write-only properties, and converts its dates and binaries. */
export function decodeOutput(
  value: unknown,
  part: string,
  { guides, converts, checks }: Pick<OperationInfo, "guides" | "converts" | "checks">,
): unknown {
  checks?.[part]?.(value);
  const schema = converts ? guides?.[part] : undefined;
  return schema === undefined ? value : convertValue(schema, value, OUTPUT_CONVERTER);
}

const TIMESTAMP = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(Z|UTC|[+-]\d\d(?::?\d\d)?)?)?$/i;

/** Parses a date or a timestamp. One without an offset is read as UTC, whatever the local time zone. */
function parseDate(text: string): Date | undefined {
  const [, day, time = "00:00", zone = "Z"] = TIMESTAMP.exec(text) ?? [];
  // `Date` would roll 30 February over into March.
  if (day === undefined || new Date(day).getUTCDate() !== Number(day.slice(8))) return undefined;
  const offset = /^[+-]/.test(zone) ? `${zone.slice(0, 3)}:${zone.length > 3 ? zone.slice(-2) : "00"}` : "Z";
  const date = new Date(`${day}T${time}${offset}`);
  return Number.isNaN(date.getTime()) ? undefined : date;
}

/** Formats `date` as YYYY-MM-DD in UTC, or in local time if it is a local midnight such as `new Date(2026, 0, 5)`. */
function formatDay(date: Date): string {
  const isLocalMidnight = new Date(date).setHours(0, 0, 0, 0) === date.getTime();
  const offsetMs = isLocalMidnight ? date.getTimezoneOffset() * 60_000 : 0;
  return new Date(date.getTime() - offsetMs).toISOString().slice(0, -"T00:00:00.000Z".length);
}
