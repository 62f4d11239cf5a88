import { BUILT_INS } from "../../compiler/check/built-ins.js";
import type { GraphNode } from "../../compiler/graph/node.js";
import { stringifyJson } from "../../compiler/schema/json.js";
import { DEPRECATION_REASON_KEYWORD } from "../../compiler/schema/keywords.js";
import type { SchemaObject } from "../../compiler/schema/schema.js";
import { collapseWhitespace } from "../../compiler/text.js";
import { escapeCommentText } from "../text/comments.js";

const CONSTRAINT_KEYWORDS = new Set(
  `format contentEncoding minimum exclusiveMinimum maximum exclusiveMaximum multipleOf minLength maxLength
  minItems maxItems uniqueItems minProperties maxProperties`.split(/\s+/),
);
/** The built-in types that are documented by their name instead of their pattern. */
const FORMAT_BY_PATTERN = new Map(
  ["id", "decimal"].map((name) => [(BUILT_INS.get(name) as SchemaObject).pattern, name]),
);
const MAX_EXAMPLE_LENGTH = 100;

/** Returns the `T` of `T | null` if its description moves up to the property, where an editor shows it. */
export function findDescribingBranch(node: GraphNode): GraphNode | undefined {
  const branch = node.description === "" ? node.getNonNullBranch() : undefined;
  return branch?.instance === undefined ? branch : undefined;
}

export function getDescription(node: GraphNode): string {
  const branch = findDescribingBranch(node);
  return branch === undefined ? node.description : getDescription(branch);
}

/** Returns the doc tags for what TypeScript cannot express, such as `@minimum 1`. `T | null` also has those of `T`. */
export function getDocTags(node: GraphNode): string[] | undefined {
  const { keywords } = node;
  let tags: string[] | undefined;
  for (const keyword in keywords) {
    const tag = formatDocTag(keyword, keywords);
    if (tag === undefined) continue;
    tags ??= [];
    tags.push(tag);
  }
  const branch = node.getNonNullBranch();
  const branchTags = branch && getDocTags(branch);
  return branchTags === undefined ? tags : [...new Set([...branchTags, ...(tags ?? [])])];
}

export function formatDeprecatedTag(reason: unknown): string {
  return typeof reason === "string" ? `@deprecated ${escapeCommentText(collapseWhitespace(reason))}` : "@deprecated";
}

function formatDocTag(keyword: string, keywords: SchemaObject): string | undefined {
  const value = keywords[keyword];
  switch (keyword) {
    case "type":
      return value === "integer" || (Array.isArray(value) && value.includes("integer")) ? "@integer" : undefined;
    case "pattern": {
      const format = FORMAT_BY_PATTERN.get(value as string);
      return format === undefined ? `@pattern ${escapeCommentText(value as string)}` : `@format ${format}`;
    }
    case "deprecated":
      return value ? formatDeprecatedTag(keywords[DEPRECATION_REASON_KEYWORD]) : undefined;
    case "x-decimal-minimum":
    case "x-decimal-maximum":
      return `@${keyword.slice("x-decimal-".length)} ${escapeCommentText(String(value))}`;
    case "default":
      return `@default ${escapeCommentText(stringifyJson(value))}`;
    case "examples": {
      const [example] = value as unknown[];
      const text = example === undefined ? "" : stringifyJson(example);
      return text === "" || text.length > MAX_EXAMPLE_LENGTH ? undefined : `@example ${escapeCommentText(text)}`;
    }
    default:
      return CONSTRAINT_KEYWORDS.has(keyword) ? `@${keyword} ${escapeCommentText(String(value))}` : undefined;
  }
}
