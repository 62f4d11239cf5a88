import type { RestInfo } from "../../../runtime/client/rest-table.js";
import { matchesSegmentPattern } from "../../../runtime/rest/path-segments.js";

/** The still percent-encoded value of each `{name}` in a template. */
export type Captures = readonly (readonly [name: string, text: string])[];

export interface PathMatch<Target> {
  readonly target: Target;
  readonly captures: Captures;
  /** The same object for templates that differ only in the names of their placeholders. */
  readonly node: object;
}

/** A text with `{name}` placeholders. `literals` has one more item than `names`. */
export interface Template {
  readonly literals: readonly string[];
  readonly names: readonly string[];
}

interface TrieNode<Target> {
  readonly staticChildren: Map<string, TrieNode<Target>>;
  /** Sorted by descending length of their literals, so that `{id}.json` precedes `{id}`. */
  readonly templateChildren: { readonly literals: readonly string[]; readonly node: TrieNode<Target> }[];
  readonly leaves: { readonly target: Target; readonly names: readonly string[] }[];
}

/** A template with a placeholder that spans several segments, which a trie of single segments cannot hold. */
interface MultiSegmentRoute<Target> {
  readonly target: Target;
  /** For each segment of the template, how many segments of a path it takes at least. */
  readonly parts: readonly (Template & { readonly segmentCount: number })[];
  /** The part that takes the remaining segments, or -1. */
  readonly greedyIndex: number;
  readonly patterns: ReadonlyMap<string, string>;
  /** The number of characters that are fixed. More is more specific. */
  readonly literalLength: number;
}

/** Matches request paths against path templates, in time linear in the length of the path. */
export class PathTrie<Target> {
  private readonly root = createNode<Target>();
  private readonly multiSegmentRoutes: MultiSegmentRoute<Target>[] = [];

  /** @param patterns - By name, the pattern of each placeholder that spans several segments, such as `**`. */
  add(pathTemplate: string, target: Target, patterns?: ReadonlyMap<string, string>): void {
    const segments = pathTemplate.split(/\/(?![^{]*\})/);
    if (patterns?.size) {
      this.multiSegmentRoutes.push(createMultiSegmentRoute(segments.map(parseTemplate), target, patterns));
      this.multiSegmentRoutes.sort((a, b) => b.literalLength - a.literalLength);
      return;
    }
    const names: string[] = [];
    let node = this.root;
    for (const segment of segments) {
      const template = parseTemplate(segment);
      names.push(...template.names);
      node = template.names.length === 0 ? addStaticChild(node, segment) : addTemplateChild(node, template.literals);
    }
    node.leaves.push({ target, names });
  }

  /** Returns every template that matches `path`, the most specific first. */
  findMatches(path: string): PathMatch<Target>[] {
    const matches: PathMatch<Target>[] = [];
    const segments = path.split("/");
    collectMatches(this.root, segments, 0, [], matches);
    for (const route of this.multiSegmentRoutes) {
      const captures = matchMultiSegmentRoute(route, segments);
      if (captures !== undefined) matches.push({ target: route.target, captures, node: route });
    }
    return matches;
  }
}

/** Splits a route into its method and the arguments of `PathTrie.add`. The route's query and fragment are dropped. */
export function parseRoute(rest: Pick<RestInfo, "route" | "path">): {
  method: string;
  path: string;
  patterns: Map<string, string>;
} {
  const [, method = "", path = ""] = /^(\S+) ((?:\{[^{}]*\}|[^?#])*)/.exec(rest.route) ?? [];
  const patterns = new Map(
    rest.path?.flatMap((info): [string, string][] =>
      typeof info === "object" && info.segments ? [[info.wireName ?? info.name, info.segments]] : [],
    ),
  );
  return { method, path, patterns };
}

export function parseTemplate(text: string): Template {
  const parts = text.split(/\{([^{}]*)\}/);
  // A client's URL parser percent-encodes these characters.
  const encodeLiteral = (literal: string): string => literal.toWellFormed().replace(/[^!-~]+|["<>`]/g, encodeURI);
  return {
    literals: parts.filter((_, index) => index % 2 === 0).map(encodeLiteral),
    names: parts.filter((_, index) => index % 2 === 1),
  };
}

/** Returns the non-empty text of each placeholder between `literals`. Earlier placeholders match greedily. */
export function matchTemplate(literals: readonly string[], text: string): string[] | undefined {
  const prefix = literals[0] as string;
  const suffix = literals.at(-1) as string;
  if (literals.length === 1) return text === prefix ? [] : undefined;
  if (!text.startsWith(prefix) || !text.endsWith(suffix)) return undefined;
  const values: string[] = [];
  let end = text.length - suffix.length;
  for (let index = literals.length - 2; index > 0; index--) {
    const literal = literals[index] as string;
    const start = text.lastIndexOf(literal, end - literal.length - 1);
    if (start <= prefix.length) return undefined;
    values.unshift(text.slice(start + literal.length, end));
    end = start;
  }
  return end > prefix.length ? [text.slice(prefix.length, end), ...values] : undefined;
}

function createMultiSegmentRoute<Target>(
  templates: readonly Template[],
  target: Target,
  patterns: ReadonlyMap<string, string>,
): MultiSegmentRoute<Target> {
  const expansions = templates.map(
    ({ literals, names }) => literals.join("") + names.map((name) => patterns.get(name)).join(""),
  );
  return {
    target,
    parts: templates.map((template, index) => ({
      ...template,
      segmentCount: `${expansions[index]}`.split("/").length,
    })),
    greedyIndex: expansions.findLastIndex((text) => text.includes("**")),
    patterns,
    literalLength: expansions.join("/").replaceAll("*", "").length,
  };
}

function matchMultiSegmentRoute(
  { parts, greedyIndex, patterns }: MultiSegmentRoute<unknown>,
  segments: readonly string[],
): Captures | undefined {
  const surplus = parts.reduce((count, { segmentCount }) => count - segmentCount, segments.length);
  if (surplus < 0 || (surplus > 0 && greedyIndex < 0)) return undefined;
  const captures: [name: string, text: string][] = [];
  let end = 0;
  for (const [index, { literals, names, segmentCount }] of parts.entries()) {
    const start = end;
    end += segmentCount + (index === greedyIndex ? surplus : 0);
    const values = matchTemplate(literals, segments.slice(start, end).join("/"));
    if (values === undefined) return undefined;
    captures.push(...values.map((text, valueIndex): [string, string] => [names[valueIndex] as string, text]));
  }
  const isMatch = captures.every(([name, text]) => matchesSegmentPattern(patterns.get(name) ?? "*", text.split("/")));
  return isMatch ? captures : undefined;
}

function createNode<Target>(): TrieNode<Target> {
  return { staticChildren: new Map(), templateChildren: [], leaves: [] };
}

function addStaticChild<Target>({ staticChildren }: TrieNode<Target>, segment: string): TrieNode<Target> {
  const key = normalizeSegment(segment);
  const child = staticChildren.get(key) ?? createNode();
  staticChildren.set(key, child);
  return child;
}

function addTemplateChild<Target>(
  { templateChildren }: TrieNode<Target>,
  literals: readonly string[],
): TrieNode<Target> {
  const existing = templateChildren.find((child) => child.literals.join("/") === literals.join("/"));
  if (existing !== undefined) return existing.node;
  const node = createNode<Target>();
  templateChildren.push({ literals, node });
  templateChildren.sort((a, b) => b.literals.join("").length - a.literals.join("").length);
  return node;
}

function collectMatches<Target>(
  node: TrieNode<Target>,
  segments: readonly string[],
  depth: number,
  values: readonly string[],
  matches: PathMatch<Target>[],
): void {
  const segment = segments[depth];
  if (segment === undefined) {
    for (const { target, names } of node.leaves) {
      matches.push({ target, node, captures: names.map((name, index) => [name, values[index] as string]) });
    }
    return;
  }
  const staticChild = node.staticChildren.get(normalizeSegment(segment));
  if (staticChild !== undefined) collectMatches(staticChild, segments, depth + 1, values, matches);
  for (const child of node.templateChildren) {
    const captured = matchTemplate(child.literals, segment);
    if (captured !== undefined) collectMatches(child.node, segments, depth + 1, [...values, ...captured], matches);
  }
}

/** Percent-decodes a static segment. A malformed one is kept, so that decoding its parameter reports the error. */
function normalizeSegment(segment: string): string {
  try {
    return segment.includes("%") ? decodeURIComponent(segment) : segment;
  } catch {
    return segment;
  }
}
