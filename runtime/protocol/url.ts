/** Like `URL.parse`, which older browsers lack. Returns undefined if `text` is not a URL. */
export function parseUrl(text: string, base?: string | URL): URL | undefined {
  try {
    return new URL(text, base);
  } catch {
    return undefined;
  }
}

/** Like `URL.canParse`, which on Node 20 starts to return false for Latin-1 characters once its caller is optimized. */
export function canParseUrl(text: string, base?: string | URL): boolean {
  return parseUrl(text, base) !== undefined;
}
