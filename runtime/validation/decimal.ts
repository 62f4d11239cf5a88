/** The keywords that bound the value of a `decimal`. Their arguments are decimal strings too. */
export const DECIMAL_BOUND_KEYWORDS = ["x-decimal-minimum", "x-decimal-maximum"] as const;

export function isDecimal(value: unknown): value is string {
  return typeof value === "string" && /^-?\d+(?:\.\d+)?$/.test(value);
}

/** Compares two decimal strings exactly, in linear time. Returns a negative number, 0 or a positive number. */
export function compareDecimals(a: string, b: string): number {
  const width = Math.max(a.length, b.length);
  const [[aSign, aDigits], [bSign, bDigits]] = [alignDigits(a, width), alignDigits(b, width)];
  return aSign - bSign || (aDigits === bDigits ? 0 : aDigits < bDigits ? -aSign : aSign);
}

/** Returns the sign, which is 0 for zero, and the digits with `width` places on each side of the point. */
function alignDigits(text: string, width: number): [sign: number, digits: string] {
  const [whole = "", fraction = ""] = text.replace("-", "").split(".");
  const sign = /[1-9]/.test(text) ? (text.startsWith("-") ? -1 : 1) : 0;
  return [sign, whole.padStart(width, "0") + fraction.padEnd(width, "0")];
}
