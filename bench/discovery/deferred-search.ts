import { countTokens } from "../../agent/tokens.js";
import { stringifyJson } from "../../compiler/schema/json.js";

/** The least that a host with deferred tools must show. */
export const TOOL_SEARCH = {
  name: "tool_search",
  description: "Find tools by keywords, and load their definitions.",
  input_schema: { type: "object", properties: { query: { type: "string" } }, required: ["query"] },
};

export const countJson = (value: unknown): number => countTokens(stringifyJson(value));
