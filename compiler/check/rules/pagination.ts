import { createMessage } from "../../diagnostics/catalogue.js";
import { getConjuncts } from "../../graph/intersection.js";
import type { GraphNode } from "../../graph/node.js";
import type { TypeGraph } from "../../graph/type-graph.js";
import type { Capability } from "../../model.js";
import { PAGINATION_STYLES, type Pagination, type PropertyPath, parsePagination } from "../../pagination.js";
import type { JsonObject } from "../../schema/json.js";
import { KINDS } from "../../schema/kinds.js";
import { findValueNode } from "../lower/value.js";
import { reportError } from "../report.js";
import type { RuleContext } from "./rule.js";

/** `key` is the entry of the option at which the issue is reported. */
type Issue = readonly [key: string, reason: string];

/** The kinds that a value must allow, and their description in a message. */
type Expectation = readonly [kinds: number, description: string];

const INTEGER: Expectation = [KINDS.integer, "an integer"];
const SCALAR: Expectation = [KINDS.string | KINDS.number, "a string or a number"];
const STYLES_BY_KEY = { next: ["cursor", "link"], id: ["after"], firstPage: ["page"] };

/** The parts of a capability that its `pagination` option must match. */
export interface PaginatedSignature extends Pick<Capability, "effect" | "input" | "output"> {
  readonly isStream?: boolean | undefined;
  readonly hasRoute: boolean;
}

/** Reports each `pagination` option that does not match its signature. */
export function checkPagination({ graph, signatures }: RuleContext): void {
  for (const { capability, options } of signatures) {
    const node = options.getNode("pagination");
    const option = node && options.readValue<JsonObject>("pagination");
    if (node === undefined || option === undefined) continue;
    const signature = { ...capability, hasRoute: capability.rest !== undefined };
    for (const [key, reason] of findPaginationIssues(option, signature, graph))
      reportError(options.scope, findValueNode(node, [key]), createMessage("invalid-option", "pagination", reason));
  }
}

/** Returns the mismatches between `signature` and an `option` that is valid against the option's schema. */
export function findPaginationIssues(option: JsonObject, signature: PaginatedSignature, graph: TypeGraph): Issue[] {
  const issue = findOptionIssue(option, signature);
  return issue ? [issue] : findTypeIssues(parsePagination(option) as Pagination, signature, graph);
}

function findOptionIssue(option: JsonObject, { effect, isStream, hasRoute }: PaginatedSignature): Issue | undefined {
  const [style, otherStyle] = PAGINATION_STYLES.filter((key) => option[key] !== undefined);
  if (style === undefined || otherStyle !== undefined)
    return [otherStyle ?? "", "expected exactly one of `cursor`, `offset`, `page`, `after` and `link`"];
  for (const [key, styles] of Object.entries(STYLES_BY_KEY)) {
    if (option[key] !== undefined && !styles.includes(style))
      return [key, `\`${key}\` applies only with \`${styles.join("` or `")}\``];
  }
  if (style === "cursor" && option.next === undefined)
    return [style, "`cursor` needs `next`, the path of the next cursor in the result"];
  if (style === "link" && !hasRoute) return [style, "`link` needs a `rest.route`"];
  if (isStream) return ["", "a stream has no pages"];
  // An iterator repeats the call.
  return effect === "destructive" || effect === "external"
    ? ["", `the effect must be \`read\` or \`write\`, got \`${effect}\``]
    : undefined;
}

function findTypeIssues(pagination: Pagination, { input, output }: PaginatedSignature, graph: TypeGraph): Issue[] {
  const { style, parameter, limit, items, next, id, hasMore, total } = pagination;
  const issues: Issue[] = [];
  /** Returns the types at `path`, or none after it records an issue. */
  function checkPath(
    key: string,
    [owner, roots]: readonly [name: string, roots: GraphNode[]],
    path: PropertyPath | undefined,
    [kinds, description]: Expectation,
  ): GraphNode[] {
    if (path === undefined || roots.length === 0) return [];
    let nodes = roots;
    for (const [index, name] of path.entries()) {
      const parents = expandAlternatives(nodes);
      if (parents.some(({ metadata }) => metadata.hasError)) return [];
      nodes = parents.flatMap((parent) => parent.getProperty(name) ?? []);
      if (nodes.length > 0) continue;
      issues.push([key, `${owner} has no property \`${path.slice(0, index + 1).join(".")}\``]);
      return [];
    }
    if (getKinds(nodes) & kinds) return nodes;
    const reason = `${path.length === 0 ? owner : `\`${path.join(".")}\``} must be ${description}`;
    issues.push([key, path.length === 0 ? `${reason}, or \`${key}\` must be the path of one` : reason]);
    return [];
  }

  const inputRoot = ["the input", [graph.getNode(input)]] as [string, GraphNode[]];
  const resultRoot = ["the result", [graph.getNode(output ?? { type: "null" })]] as [string, GraphNode[]];
  const parameterNodes = checkPath(
    style,
    inputRoot,
    parameter,
    style === "offset" || style === "page" ? INTEGER : SCALAR,
  );
  checkPath("limit", inputRoot, limit, INTEGER);
  checkPath("hasMore", resultRoot, hasMore, [KINDS.boolean, "a boolean"]);
  checkPath("total", resultRoot, total, INTEGER);
  const arrays = expandAlternatives(checkPath("items", resultRoot, items, [KINDS.array, "an array"]));
  const position: Expectation =
    parameterNodes.length === 0
      ? SCALAR
      : [getKinds(parameterNodes) & SCALAR[0], `of the same type as \`${parameter?.join(".")}\``];
  checkPath("next", resultRoot, next, style === "link" ? [KINDS.string, "a string"] : position);
  checkPath("id", ["an item", arrays.flatMap((array) => array.items ?? [])], id, position);
  return issues;
}

function getKinds(nodes: readonly GraphNode[]): number {
  return nodes.reduce((kinds, node) => kinds | node.getPossibleKinds(), 0);
}

/** Returns `nodes`, and all that they reach through references, intersections and unions. */
export function expandAlternatives(nodes: readonly GraphNode[]): GraphNode[] {
  const reached = new Set(getConjuncts(nodes));
  for (const { unions } of reached)
    for (const branch of getConjuncts(unions.flatMap(({ branches }) => branches))) reached.add(branch);
  return [...reached];
}
