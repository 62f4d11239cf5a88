const ref = (name: string) => ({ $ref: `#/components/schemas/${name}` });
const object = (properties: object, ...required: string[]) => ({
  type: "object",
  properties,
  ...(required.length > 0 && { required }),
});
const STRING = { type: "string" };
const DONE = { 204: { description: "Done" } };

function createOperation(operationId: string, fields: object = {}) {
  return { operationId, tags: ["tracks"], summary: `Run ${operationId}`, responses: DONE, ...fields };
}

function createResponses(content: object) {
  return { responses: { 200: { summary: "Found", description: "The tracks", content } } };
}

/** A document with every field that is new in OpenAPI 3.2. */
export function createRadioDocument() {
  const querystring = (content: object) => ({ parameters: [{ name: "filter", in: "querystring", content }] });
  const jsonData = { type: "string", contentMediaType: "application/json", contentSchema: ref("Track") };
  return {
    openapi: "3.2.0",
    $self: "https://radio.example.com/api/openapi.json",
    info: { title: "Radio", version: "1.2.0" },
    servers: [{ url: "https://radio.example.com", name: "production" }],
    security: [{ "#/components/securitySchemes/device": ["listen"] }],
    tags: [
      { name: "tracks", summary: "Tracks", parent: "catalog", kind: "nav" },
      { name: "catalog", kind: "nav" },
    ],
    paths: {
      "/tracks": {
        get: createOperation(
          "findTracks",
          querystring({
            "application/x-www-form-urlencoded": {
              schema: object({ genre: STRING, years: { type: "array", items: { type: "integer" } } }),
              encoding: { years: { style: "form", explode: false } },
            },
          }),
        ),
        query: createOperation("searchTracks", {
          requestBody: { required: true, content: { "application/json": { schema: object({ title: STRING }) } } },
        }),
        additionalOperations: { COPY: createOperation("copyTracks"), PURGE: createOperation("purgeTracks") },
      },
      "/charts": {
        get: createOperation("getCharts", querystring({ "application/json": { schema: object({ top: STRING }) } })),
      },
      "/session": {
        get: createOperation("getSession", {
          parameters: [{ name: "token", in: "cookie", style: "cookie", schema: STRING }],
          ...createResponses({
            "application/json": {
              description: "One item",
              schema: ref("Item"),
              examples: { jingle: { dataValue: { title: "Hello" }, serializedValue: '{"title":"Hello"}' } },
            },
            "application/jsonl": { itemSchema: ref("Track") },
          }),
        }),
      },
      "/history": {
        get: createOperation(
          "getHistory",
          createResponses({
            "application/jsonl": { itemSchema: ref("Track"), schema: { type: "array", maxItems: 100 } },
            "application/json-seq": { schema: { type: "array", items: ref("Track") } },
          }),
        ),
        post: createOperation("addHistory", {
          requestBody: { required: true, content: { "application/x-ndjson": { itemSchema: ref("Track") } } },
        }),
        put: createOperation("putArtwork", {
          requestBody: {
            content: {
              "multipart/mixed": {
                schema: { type: "array" },
                prefixEncoding: [{ contentType: "multipart/mixed", itemEncoding: { contentType: "text/plain" } }],
                itemEncoding: { contentType: "image/png" },
              },
            },
          },
        }),
      },
      "/live": {
        get: createOperation(
          "listen",
          createResponses({ "text/event-stream": { itemSchema: object({ data: jsonData }, "data") } }),
        ),
      },
    },
    components: {
      schemas: {
        Track: object({ kind: STRING, title: { ...STRING, xml: { nodeType: "cdata" } } }, "title"),
        Advert: object({ kind: { ...STRING, const: "Advert" } }, "kind"),
        Item: {
          anyOf: [ref("Advert"), ref("Track")],
          discriminator: { propertyName: "kind", defaultMapping: "#/components/schemas/Track" },
        },
      },
      mediaTypes: { Unused: { itemSchema: ref("Advert") } },
      securitySchemes: {
        device: {
          type: "oauth2",
          deprecated: true,
          oauth2MetadataUrl: "https://radio.example.com/.well-known/oauth-authorization-server",
          flows: {
            deviceAuthorization: {
              deviceAuthorizationUrl: "https://radio.example.com/device",
              tokenUrl: "https://radio.example.com/token",
              scopes: { listen: "Listen" },
            },
          },
        },
      },
    },
  };
}
