import { expect } from "vitest";
import { content, createOpenApi, INT, list, object, ref, STRING } from "../codegen/sdk/support.js";
import type { TestDirectory } from "../support/cli.js";

const BINARY = { type: "string", format: "binary" };
const MAP = { type: "object" };
const parameter = (location: string, name: string, schema: object, others = {}) => ({
  in: location,
  name,
  schema,
  required: location === "path",
  ...others,
});
const post = (operationId: string, schema: object, type?: string, encoding?: object) => ({
  post: {
    operationId,
    requestBody: { required: true, content: { [type ?? "application/json"]: { schema, encoding } } },
  },
});
const get = (operationId: string, response: object, others = {}) => ({
  get: { operationId, responses: { 200: response }, ...others },
});
const paginate = (operationId: string, schema: object, ...parameters: object[]) =>
  get(operationId, content(schema), { parameters });
const getWithQueryString = (operationId: string, type: string, schema: object) => ({
  get: { operationId, parameters: [{ in: "querystring", name: "query", content: { [type]: { schema } } }] },
});
const MESSAGE = { schema: object({ text: STRING, file: BINARY }) };
const namedEvent = (name: string, schema: object) =>
  object({ event: { const: name }, data: { ...STRING, contentMediaType: "application/json", contentSchema: schema } });

/** The API of wire-cases.ts. */
const WIRE_API = createOpenApi(
  {
    "/items/{itemId}": {
      parameters: [parameter("path", "itemId", STRING)],
      get: {
        operationId: "getItem",
        responses: { 200: content(ref("Item")), 404: content(object({ message: STRING }, "message")) },
      },
      put: { operationId: "putItem", requestBody: content(object({ item: ref("Item") })) },
    },
    "/styles/{label}/{matrix}/{simple}": {
      get: {
        operationId: "pathStyles",
        parameters: [
          parameter("path", "label", list(STRING), { style: "label", explode: true }),
          parameter("path", "matrix", MAP, { style: "matrix", explode: true }),
          parameter("path", "simple", list(INT)),
        ],
      },
    },
    "/files/{path}": {
      get: { operationId: "getFile", parameters: [parameter("path", "path", STRING, { allowReserved: true })] },
    },
    "/search": {
      parameters: [
        parameter("query", "tags", list(STRING)),
        parameter("query", "csv", list(STRING), { explode: false }),
        parameter("query", "pipes", list(STRING), { style: "pipeDelimited", explode: false }),
        parameter("query", "filter", MAP, { style: "deepObject" }),
        parameter("query", "ids[]", list(INT), { style: "deepObject" }),
        parameter("query", "paging", MAP),
        parameter("query", "raw", STRING, { allowReserved: true }),
        parameter("query", "ratios", list({ type: "number" })),
        parameter("query", "dryRun", { type: ["boolean", "null"] }),
        { in: "query", name: "where", content: { "application/json": { schema: MAP } } },
        parameter("header", "X-Trace", list(STRING)),
        parameter("cookie", "session", STRING),
        parameter("cookie", "prefs", MAP, { style: "cookie" }),
      ],
      get: { operationId: "search" },
      delete: { operationId: "purge" },
    },
    "/query/form": getWithQueryString("formQuery", "application/x-www-form-urlencoded", MAP),
    "/query/json": getWithQueryString("jsonQuery", "application/json", MAP),
    "/query/text": getWithQueryString("textQuery", "text/plain", STRING),
    "/notes": post(
      "addNote",
      object({ noteText: { type: ["string", "null"] }, big: { type: "integer", format: "int64" }, blob: BINARY }),
    ),
    "/form": post(
      "submitForm",
      object({ name: STRING, tags: list(STRING), meta: MAP, deep: MAP }),
      "application/x-www-form-urlencoded",
      { deep: { style: "deepObject" } },
    ),
    "/upload": post("upload", object({ files: list(BINARY), title: STRING, meta: MAP }), "multipart/form-data"),
    "/unnamed": post("uploadUnnamed", list(BINARY), "multipart/form-data"),
    "/batch": post("batch", { type: "array" }, "multipart/mixed"),
    "/messages": {
      post: {
        operationId: "sendMessage",
        requestBody: { required: true, content: { "application/json": MESSAGE, "multipart/form-data": MESSAGE } },
      },
    },
    "/records": {
      ...get("readRecords", content(ref("Item"), "application/json-seq")),
      ...post("writeRecords", list(ref("Item")), "application/json-seq"),
    },
    "/image": post("putImage", BINARY, "image/*"),
    "/charges": { post: { operationId: "charge", parameters: [parameter("header", "Idempotency-Key", STRING)] } },
    "/secure": {
      get: { operationId: "secure", security: [{ basic: [] }, { headerKey: [], queryKey: [], cookieKey: [] }] },
    },
    "/text": get("getText", content(STRING, "text/plain")),
    "/events": get("events", content(ref("Item"), "text/event-stream")),
    "/named": get(
      "named",
      content({ oneOf: [namedEvent("count", INT), namedEvent("item", ref("Item"))] }, "text/event-stream"),
    ),
    "/lines": get("lines", content(ref("Item"), "application/x-ndjson")),
    "/chat": {
      post: {
        operationId: "chat",
        requestBody: content(object({ prompt: STRING, stream: { type: "boolean" } })),
        responses: {
          200: {
            description: "",
            content: { "application/json": { schema: ref("Item") }, "text/event-stream": { schema: ref("Item") } },
          },
        },
      },
    },
    "/cursor": paginate(
      "byCursor",
      object({ data: list(ref("Item")), next: STRING }),

      parameter("query", "cursor", STRING),
    ),
    "/offset": paginate(
      "byOffset",
      object({ data: list(ref("Item")), total: INT }),

      parameter("query", "offset", INT),
    ),
    "/page": paginate("byPage", list(ref("Item")), parameter("query", "page", INT)),
    "/after": paginate("byAfter", list(ref("Item")), parameter("query", "after", INT)),
    "/link": get("byLink", content(list(ref("Item"))), { security: [{ token: [] }, { queryKey: [] }] }),
  },
  { Item: object({ id: { ...INT, readOnly: true }, displayName: STRING }) },
  {
    openapi: "3.2.0",
    security: [{ token: [] }],
    components: {
      securitySchemes: {
        token: { type: "http", scheme: "bearer" },
        basic: { type: "http", scheme: "basic" },
        headerKey: { type: "apiKey", in: "header", name: "X-Key" },
        queryKey: { type: "apiKey", in: "query", name: "key" },
        cookieKey: { type: "apiKey", in: "cookie", name: "sid" },
      },
    },
  },
);

const PAGINATION = {
  byCursor: { cursor: "cursor", next: "next", items: "data" },
  byOffset: { offset: "offset", items: "data", total: "total" },
  byPage: { page: "page" },
  byAfter: { after: "after" },
  byLink: { link: true },
};

/** Writes the Python SDK into wire/, and a TypeScript SDK into each of `typescriptDirectories`. */
export function generateWireSdks(directory: TestDirectory, ...typescriptDirectories: string[]) {
  const output = [...typescriptDirectories, { directory: "wire", language: "python" }];
  directory.write({
    "api.json": JSON.stringify(WIRE_API),
    "bsig.config.ts": `export default ${JSON.stringify({ source: "api.json", pagination: PAGINATION, output })};`,
  });
  const { status, stderr } = directory.bsig("generate");
  expect(status, stderr).toBe(0);
}
