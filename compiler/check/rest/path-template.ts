import type { Rest } from "../../rest-model.js";

/** A path template in which every placeholder is a plain `{name}`. */
export interface PathTemplate {
  readonly text: string;
  /** The names of the placeholders, in order. */
  readonly names: readonly string[];
  /** By name, the pattern of each placeholder that may span several segments. See `RestParameter.segments`. */
  readonly segments: ReadonlyMap<string, string>;
  /** The names in RFC 6570 query expressions such as `{?page,size}`, which `text` omits. */
  readonly queryNames: readonly string[];
}

/** The pattern of a placeholder that matches any number of segments. */
export const ANY_SEGMENTS = "**";

/** A constraint may hold braces of its own, as in `{id:[0-9]{3}}`. */
const PLACEHOLDER = /\{((?:[^{}]|\{[^{}]*\})*)\}/g;
/** An operator, a name, a modifier, and a pattern after `=` or a constraint after `:`. */
const EXPRESSION = /^(\*\*?|[+/.;]?)\s*([\p{L}\p{N}_$-]+(?:\.[\p{L}\p{N}_$-]+)*)\s*([+*?]|\.\.\.)?(?:([=:])(.*))?$/su;
/** Starlette's and Django's `path` converter, and regular expressions that match a slash. */
const MULTI_SEGMENT_CONSTRAINT = /^path$|(?<!\\)\.[*+]/;

/**
 * Parses the placeholders that routers and gateways write: `{rest+}`, `{+rest}`, `{*rest}`, `{rest...}`,
 * `{name=shelves/*}`, `{id:[0-9]+}`, `{id?}`, and the RFC 6570 expressions `{/id}`, `{.format}`, `{;page}` and `{?page}`.
 * @param isDeclared - Whether a parameter has this wire name. A placeholder whose whole text is one keeps that name.
 */
export function parsePathTemplate(path: string, isDeclared: (wireName: string) => boolean): PathTemplate {
  const names: string[] = [];
  const queryNames: string[] = [];
  const segments = new Map<string, string>();
  const text = path.replace(PLACEHOLDER, (placeholder, expression: string) => {
    // Most placeholders are plain names, and `EXPRESSION` is slow to compile and to run.
    if (/^[\w-]+$/.test(expression)) {
      names.push(expression);
      return placeholder;
    }
    const isLiteral = isDeclared(expression);
    if (!isLiteral && /^[?&]./.test(expression)) {
      queryNames.push(...expression.slice(1).replaceAll("*", "").split(","));
      return "";
    }
    const [, operator = "", parsedName = expression, modifier, separator, detail = ""] =
      EXPRESSION.exec(expression) ?? [];
    const name = isLiteral ? expression : parsedName;
    names.push(name);
    const isGreedy =
      /[+*]/.test(operator) ||
      (modifier !== undefined && modifier !== "?") ||
      (separator === ":" &&
        (MULTI_SEGMENT_CONSTRAINT.test(detail) || detail.replace(/\[\^[^\]]*\]/g, "").includes("/")));
    if (isGreedy) segments.set(name, ANY_SEGMENTS);
    else if (separator === "=" && /\/|\*\*/.test(detail)) segments.set(name, detail);
    const prefix = isLiteral || !/[/.;]/.test(operator) ? "" : operator === ";" ? `;${name}=` : operator;
    return `${prefix}{${name}}`;
  });
  return { text, names, segments, queryNames };
}

/** Removes each `name={name}` from the path's query string that only documents a query parameter. */
export function removeQueryPlaceholders(path: string, isInQuery: (wireName: string) => boolean): string {
  return path.replace(/\?(?![^{]*\})([^#]*)/, (_, query: string) => {
    const pairs = query.split("&").filter((pair) => !parsePathTemplate(pair, isInQuery).names.some(isInQuery));
    return pairs.length === 0 ? "" : `?${pairs.join("&")}`;
  });
}

/** Returns the path template that a client expands. */
export function getRequestPathTemplate({ path, parameters }: Rest): PathTemplate {
  const isInQuery = (name: string): boolean =>
    parameters.some(({ location, wireName }) => location === "query" && wireName === name);
  return parsePathTemplate(removeQueryPlaceholders(path, isInQuery), (name) =>
    parameters.some(({ wireName }) => wireName === name),
  );
}
