import { findPatternSyntaxError } from "./patterns.js";

/** Matches every pattern that may have syntax which ECMA-262 lacks or reads differently. */
const MAYBE_FOREIGN = /\\[AZzGhHRQKXeapP]|\[:\^?[a-z]+:\]|\(\?[^:=!<]|[*+?}]\+|^\/\^|&&/;
/** A literal of JavaScript or PHP. As a pattern it matches nothing, since `^` cannot follow a slash. */
const DELIMITED = /^\/(\^.*)\/([a-zA-Z]*)$/s;
const TOKEN = /\\[pP]\{\w+\}|\\.|\[:[a-z]+:\]|\(\?P<|&&|[[\]]/gs;
const ANCHORS: ReadonlyMap<string, string> = new Map([
  ["\\A", "^"],
  ["\\Z", "$"],
  ["\\z", "$"],
]);
/** The POSIX classes, which Java writes as `\p{Alnum}` and others as `[:alnum:]`. */
const POSIX_CLASSES: ReadonlyMap<string, string> = new Map([
  ["alnum", "A-Za-z0-9"],
  ["alpha", "A-Za-z"],
  ["ascii", "\\x00-\\x7f"],
  ["blank", " \\t"],
  ["cntrl", "\\x00-\\x1f\\x7f"],
  ["digit", "0-9"],
  ["graph", "!-~"],
  ["lower", "a-z"],
  ["print", " -~"],
  ["punct", "!-/:-@\\[-`{-~"],
  ["space", "\\s"],
  ["upper", "A-Z"],
  ["xdigit", "0-9A-Fa-f"],
]);

/**
 * Translates a regular expression of Python, Ruby, Java, .NET or PHP to ECMA-262.
 * @returns `pattern` itself if it needs no translation, and undefined if it has no equivalent.
 */
export function translatePattern(pattern: string): string | undefined {
  if (!MAYBE_FOREIGN.test(pattern)) return pattern;
  const [, source = pattern, flags = ""] = DELIMITED.exec(pattern) ?? [];
  let isInClass = false;
  let isTranslatable = !/[^guD]/.test(flags);
  const isValid = findPatternSyntaxError(source) === undefined;
  const translated = source.replace(TOKEN, (token) => {
    const range = POSIX_CLASSES.get(
      token
        .slice(2, token.endsWith("}") ? -1 : -2)
        .replace("{", "")
        .toLowerCase(),
    );
    if (token.startsWith("[:")) return isInClass ? (range ?? token) : token;
    if (token === "[" || token === "]") isInClass = token === "[";
    if (isValid) return token;
    // Java intersects character classes with `&&`.
    if (token === "&&" && isInClass) isTranslatable = false;
    if (range !== undefined && token[1] === "p") return isInClass ? range : `[${range}]`;
    if (range !== undefined && !isInClass) return `[^${range}]`;
    if (token === "(?P<" && !isInClass) return "(?<";
    // The `u` flag rejects a needless escape, such as `\_` or `\-`.
    if (/^\\[ !"#%&',\-:;<=>@_`~]$/.test(token)) return `\\x${token.charCodeAt(1).toString(16)}`;
    return ANCHORS.get(token) ?? token;
  });
  return isTranslatable && findPatternSyntaxError(translated) === undefined ? translated : undefined;
}
