import { EFFECTS } from "../../runtime/protocol/terms.js";
import type { Schema, SchemaObject } from "../schema/schema.js";

/** The largest file that a `Blob` can represent in Node 20. */
const MAX_UPLOAD_BYTES = 2 ** 32 - 1;

const TEXT: SchemaObject = { type: "string", minLength: 1 };
const BOOLEAN: SchemaObject = { type: "boolean" };
const AMOUNT: SchemaObject = { type: "number", minimum: 0, maximum: Number.MAX_SAFE_INTEGER };
const DATE: SchemaObject = { type: "string", format: "date" };
const URL: SchemaObject = { type: "string", format: "uri", pattern: "^https?://[^/?#]+[^?#]*$" };
/** Dot-separated property names, or a list of names. */
const PATH: SchemaObject = { type: ["string", "array"], minLength: 1, items: { type: "string" } };
/** The characters of a scope are those of RFC 6749, section 3.3. */
const SCOPES: SchemaObject = {
  type: "array",
  items: { type: "string", pattern: "^[!#-\\[\\]-~]+$" },
  uniqueItems: true,
};

function createClosedObjectSchema(properties: Record<string, Schema>, required: string[] = []): SchemaObject {
  return { type: "object", properties, required, additionalProperties: false };
}

/** The options whose value is JSON, each with its schema and an example for diagnostics. */
export const VALUE_OPTIONS = {
  name: [TEXT, '"Example Billing"'],
  publisher: [{ type: "string", pattern: "^(did:[a-z0-9]+:|https://)\\S+$" }, '"did:web:example.com"'],
  base: [URL, '"https://example.com/bowline/v1"'],
  issuer: [URL, '"https://auth.example.com"'],
  version: [{ type: "string" }, '"1.0.0"'],
  summary: [{ type: "string", pattern: "\\S" }, '"Create a draft invoice"'],
  scopes: [SCOPES, '["invoices:write"]'],
  stepUp: [BOOLEAN, "true"],
  public: [BOOLEAN, "true"],
  reviewed: [BOOLEAN, "false"],
  cost: [
    createClosedObjectSchema({ unit: TEXT, estimate: AMOUNT }, ["unit", "estimate"]),
    '{ unit: "EUR", estimate: 0.02 }',
  ],
  latencyMs: [createClosedObjectSchema({ p50: AMOUNT, p95: AMOUNT }), "{ p50: 300, p95: 1200 }"],
  deprecated: [{ type: ["boolean", "string"], format: "date" }, '"2027-01-31"'],
  sunset: [DATE, '"2027-06-30"'],
  examples: [
    {
      type: "array",
      items: createClosedObjectSchema({ summary: TEXT, input: { type: "object" }, output: true }, ["input"]),
    },
    '[{ input: { id: "a1" }, output: true }]',
  ],
  upload: [
    createClosedObjectSchema({ maxBytes: { type: "integer", minimum: 1, maximum: MAX_UPLOAD_BYTES } }, ["maxBytes"]),
    "{ maxBytes: 25000000 }",
  ],
  pagination: [
    createClosedObjectSchema({
      ...{ cursor: PATH, offset: PATH, page: PATH, after: PATH, link: { const: true } },
      ...{ limit: PATH, items: PATH, next: PATH, id: PATH, hasMore: PATH, total: PATH },
      firstPage: { enum: [0, 1] },
    }),
    '{ cursor: after, next: "meta.next", items: "data" }',
  ],
  openapi: [{ type: "object" }, '{ "x-internal": true }'],
  mcp: [{ type: "object" }, '{ title: "Search" }'],
} as const satisfies Record<string, readonly [Schema, string]>;

const GROUP_SCOPES_OPTION = [
  createClosedObjectSchema(Object.fromEntries(EFFECTS.map((effect) => [effect, SCOPES]))),
  '{ read: ["billing:read"], write: ["billing:write"] }',
] as const;

/** Returns the schema and an example of an option. A group gives `scopes` by effect. */
export function getValueOption(
  name: keyof typeof VALUE_OPTIONS,
  owner: keyof typeof OPTION_NAMES_BY_OWNER,
): readonly [Schema, string] {
  return name === "scopes" && owner === "a group" ? GROUP_SCOPES_OPTION : VALUE_OPTIONS[name];
}

const INHERITED_OPTION_NAMES = ["version", "errors", "rest"];

export const OPTION_NAMES_BY_OWNER = {
  "a server": ["name", "publisher", "base", "issuer", ...INHERITED_OPTION_NAMES, "params", "openapi"],
  "a group": ["summary", ...INHERITED_OPTION_NAMES, "params", "scopes"],
  "a capability": [
    ...["summary", "scopes", "stepUp", "public", "dryRun", "cost", "latencyMs", "deprecated", "sunset"],
    ...[...INHERITED_OPTION_NAMES, "examples", "mcp", "reviewed", "openapi", "upload", "pagination"],
  ],
} as const satisfies Record<string, readonly string[]>;
