import { BoundedPattern, isPatternTooDeep } from "../../runtime/protocol/pattern/index.js";

/** Enforces base64, since `contentEncoding` is only an annotation and most decoders skip invalid characters. */
export const BASE64_PATTERN: string = String.raw`^[A-Za-z0-9+/\r\n]*(==?\r?\n?)?$`;

/** Returns why `pattern` is not a valid JSON Schema regular expression (with the `u` flag), or undefined if it is. */
export function findPatternSyntaxError(pattern: string): string | undefined {
  if (isPatternTooDeep(pattern)) return "its groups nest more than 200 deep";
  try {
    new RegExp(pattern, "u");
    return undefined;
  } catch (error) {
    const reason = (error as Error).message.split(": ").at(-1) as string;
    return reason.charAt(0).toLowerCase() + reason.slice(1);
  }
}

/** Far fewer than a server allows, since one compilation may test thousands of strings. */
const STEPS_PER_TEXT = 20_000;
const MAX_CACHE_SIZE = 1000;

const patternCache = new Map<string, BoundedPattern | undefined>();

/** Returns whether `text` matches `pattern`, or undefined if the pattern is invalid or exceeds the step limit. */
export function testPattern(pattern: string, text: string): boolean | undefined {
  if (!patternCache.has(pattern)) {
    if (patternCache.size === MAX_CACHE_SIZE) patternCache.clear();
    patternCache.set(
      pattern,
      findPatternSyntaxError(pattern) === undefined ? new BoundedPattern(new RegExp(pattern, "u")) : undefined,
    );
  }
  return patternCache.get(pattern)?.matches(text, { steps: STEPS_PER_TEXT });
}
