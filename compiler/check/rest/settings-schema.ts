import type { Schema, SchemaObject } from "../../schema/schema.js";

/** The serialization styles that each parameter location allows. The first is the default. */
export const STYLES_BY_LOCATION = {
  path: ["simple", "label", "matrix"],
  query: ["form", "spaceDelimited", "pipeDelimited", "deepObject"],
  querystring: ["form"],
  header: ["simple"],
  cookie: ["form", "cookie"],
  body: ["form", "spaceDelimited", "pipeDelimited", "deepObject"],
} as const;

/** The short names of common media types. */
export const MEDIA_TYPE_ALIASES: ReadonlyMap<string, string> = new Map([
  ["json", "application/json"],
  ["form", "application/x-www-form-urlencoded"],
  ["multipart", "multipart/form-data"],
]);

/** The methods that have a field of their own in the Path Item Object of OpenAPI 3.2. */
export const METHODS: readonly string[] = [
  "GET",
  "PUT",
  "POST",
  "DELETE",
  "OPTIONS",
  "HEAD",
  "PATCH",
  "TRACE",
  "QUERY",
];

/** A method is a token of RFC 9110. */
export const METHOD_PATTERN = "[\\w!#$%&'*+.^`|~-]+";

/** The keys of `rest` whose values list parameter names. All but `reserved` assign a location. */
export const PARAMETER_LIST_KEYS: readonly string[] = [
  "path",
  "query",
  "querystring",
  "header",
  "cookie",
  "body",
  "reserved",
];

/** The keys of `rest` whose values are keyed by parameter name; for `encoding`, by wire name. */
export const PARAMETER_MAP_KEYS: readonly string[] = ["names", "style", "explode", "encoding"];

const STRING: SchemaObject = { type: "string" };
const STRINGS: SchemaObject = { type: "array", items: STRING };
const MEDIA: SchemaObject = { type: ["string", "array"], items: STRING };
const STATUS: SchemaObject = { type: ["integer", "string"], minimum: 100, maximum: 399, pattern: "^[123](\\d\\d|XX)$" };
const createMapSchema = (values: Schema): SchemaObject => ({ type: "object", additionalProperties: values });
const COMPONENTS_OR_NAMES: SchemaObject = {
  ...createMapSchema({ type: ["string", "object"] }),
  type: ["object", "null"],
};

/** The keys of the `rest` option, each with its schema and an example for diagnostics. */
export const REST_KEYS: Readonly<Record<string, readonly [Schema, string]>> = {
  route: [{ type: "string", pattern: `^${METHOD_PATTERN} ` }, '"GET /invoices/{invoiceId}"'],
  customMethod: [{ type: "boolean" }, "true"],
  path: [STRINGS, "[invoiceId]"],
  query: [STRINGS, "[notify]"],
  querystring: [{ ...STRINGS, maxItems: 1 }, "[filter]"],
  header: [STRINGS, '["X-Request-Id"]'],
  cookie: [STRINGS, "[session]"],
  body: [{ anyOf: [STRING, STRINGS, { const: false }] }, "invoice"],
  names: [createMapSchema(STRING), '{ pageSize: "page_size" }'],
  style: [createMapSchema(STRING), "{ filter: deepObject }"],
  explode: [createMapSchema({ type: "boolean" }), "{ fields: false }"],
  reserved: [STRINGS, "[path]"],
  nested: [{ enum: ["form", "deepObject"] }, "deepObject"],
  consumes: [{ ...MEDIA, minItems: 1 }, "multipart"],
  encoding: [createMapSchema({ type: "object" }), '{ photo: { contentType: "image/png" } }'],
  querystringEncoding: [createMapSchema({ type: "object" }), "{ range: { style: deepObject } }"],
  itemSchema: [{ type: "boolean" }, "true"],
  example: [true, '{ name: "Ada" }'],
  examples: [COMPONENTS_OR_NAMES, '{ small: { value: { name: "Ada" } } }'],
  produces: [MEDIA, '"application/pdf"'],
  errorsAs: [MEDIA, '"application/problem+json"'],
  status: [{ anyOf: [STATUS, { type: "array", items: STATUS }] }, "201"],
  responses: [
    createMapSchema({
      type: ["string", "object"],
      properties: {
        description: STRING,
        media: { ...MEDIA, type: ["string", "array", "null"] },
        itemSchema: { type: "boolean" },
        headers: COMPONENTS_OR_NAMES,
        example: true,
        examples: COMPONENTS_OR_NAMES,
      },
      additionalProperties: false,
    }),
    '{ 200: "The invoice" }',
  ],
  operationId: [STRING, '"invoices/get"'],
  tags: [STRINGS, '["Invoices"]'],
  security: [
    { type: "array", items: { type: ["string", "object"], additionalProperties: STRINGS } },
    '[apiKey, { oauth: ["read"] }]',
  ],
  servers: [
    {
      type: ["string", "array"],
      items: { type: ["string", "object"], properties: { url: STRING }, required: ["url"] },
    },
    '"https://api.example.com"',
  ],
  schemes: [createMapSchema({ type: "object" }), "{ token: { type: http, scheme: bearer } }"],
};
