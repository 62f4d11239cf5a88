import { expect, test } from "vitest";
import { compile } from "../../compiler/compile.js";
import { emitOpenApi } from "../../compiler/emit/index.js";
import { formatPagination } from "../../compiler/pagination.js";
import { printImported } from "../../importers/document/print-imported.js";
import { importDocument, importForClient } from "../../importers/import-document.js";
import { computeCapabilityDigests } from "../../importers/review/digests.js";

const mark = (type, purpose) => ({ type, "x-stainless-pagination-property": { purpose } });
const ITEMS = { type: "array", items: { type: "object", properties: { key: mark("string", "cursor_item_id") } } };
const ENVELOPE = {
  type: "object",
  properties: {
    data: ITEMS,
    has_more: mark("boolean", "has_next_page"),
    "odata.nextLink": { type: "string" },
    meta: { type: "object", properties: { next: { type: "string" } } },
  },
};
const createParameter = (name, schema) => ({ name, in: "query", schema });
const PARAMETERS = [
  createParameter("page[after]", { type: "string" }),
  createParameter("skip", { type: "integer" }),
  createParameter("size", { type: "integer" }),
  createParameter("page", { type: "integer", default: 0 }),
];
const createResponses = (schema, headers?) => ({
  200: { description: "A page", headers, content: { "application/json": { schema } } },
});
const LINK = { link: { schema: { type: "string" } } };

const createDocument = (fields) =>
  JSON.stringify({
    openapi: "3.1.0",
    info: { title: "Pages", version: "1.0.0" },
    "x-fern-pagination": { offset: "$request.page", results: "$response.data" },
    paths: {
      "/items": {
        get: {
          parameters: PARAMETERS,
          responses: createResponses({ $ref: "#/components/schemas/Envelope" }),
          ...fields,
        },
      },
    },
    components: { schemas: { Envelope: ENVELOPE } },
  });

async function importOperation(fields) {
  const imported = await importDocument(createDocument(fields));
  const { model, diagnostics } = compile(printImported(imported));
  expect(diagnostics.filter(({ severity }) => severity === "error")).toEqual([]);
  const { pagination } = model.groups[0].capabilities[0];
  return { model, option: pagination && formatPagination(pagination), notes: imported.notes.join("\n") };
}

const speakeasy = (type, inputs, outputs) => ({
  "x-speakeasy-pagination": {
    type,
    inputs: Object.entries(inputs).map(([type, name]) => ({ type, name, in: "parameters" })),
    outputs,
  },
});
const fern = (extension) => ({ "x-fern-pagination": extension });

test.each([
  [{ responses: createResponses(ITEMS, LINK) }, { link: true }],
  [{ responses: createResponses(ENVELOPE, LINK) }, { link: true, items: "data" }],
  [
    speakeasy("cursor", { cursor: "page[after]" }, { nextCursor: "$.meta.next" }),
    { cursor: "page[after]", next: "meta.next", items: "data" },
  ],
  [
    speakeasy("cursor", { cursor: "page[after]" }, { nextCursor: "$.data[-1].key" }),
    { after: "page[after]", id: "key", items: "data" },
  ],
  [
    speakeasy("offsetLimit", { offset: "skip", limit: "size" }, { results: "$.data" }),
    { offset: "skip", limit: "size", items: "data" },
  ],
  [speakeasy("url", {}, { nextUrl: "$['odata.nextLink']" }), { link: true, next: ["odata.nextLink"], items: "data" }],
  [fern(true), { page: "page", firstPage: 0, items: "data" }],
  [
    fern({
      offset: "$request.skip",
      step: "$request.size",
      results: "$response.data",
      "has-next-page": "$response.has_more",
    }),
    { offset: "skip", limit: "size", items: "data", hasMore: "has_more" },
  ],
  [
    fern({ next_uri: "$response.meta.next", results: "$response.data" }),
    { link: true, next: "meta.next", items: "data" },
  ],
  [
    { "x-ms-pageable": { nextLinkName: "odata.nextLink", itemName: "data" } },
    { link: true, next: ["odata.nextLink"], items: "data" },
  ],
  [
    { parameters: [createParameter("after", mark("string", "next_cursor_id_param"))] },
    { after: "after", id: "key", items: "data", hasMore: "has_more" },
  ],
])("evidence %# gives the option, and is emitted again", async (fields, expected) => {
  const { model, option } = await importOperation(fields);
  expect(option).toEqual(expected);
  const clientModel = (await importForClient(createDocument(fields))).model;
  expect(clientModel.groups[0].capabilities[0].pagination).toEqual(model.groups[0].capabilities[0].pagination);
  const emitted = JSON.parse(emitOpenApi(model)[0].text);
  expect(emitted.paths["/items"].get).toMatchObject(JSON.parse(JSON.stringify(fields)));
});

test.each([
  [{}, undefined],
  [{ responses: createResponses(ENVELOPE, LINK), parameters: [] }, undefined],
  [{ "x-ms-pageable": { nextLinkName: null } }, undefined],
  [{ "x-ms-pageable": { nextLinkName: "nextLink", itemName: "data" } }, "the result has no property `nextLink`"],
  [{ "x-ms-pageable": { nextLinkName: "odata.nextLink", operationName: "next" } }, "its form is not supported"],
  [speakeasy("cursor", { cursor: "skip" }, { nextCursor: "$..next" }), "its form is not supported"],
  [fern({ cursor: "$request.skip", next_cursor: "$response.meta.next" }), "must be of the same type as `skip`"],
])("missing or unusable evidence %# gives no option", async (fields, reason) => {
  const { option, notes } = await importOperation(fields);
  expect(option).toBeUndefined();
  if (reason === undefined) expect(notes).not.toContain("no iterators");
  else expect(notes).toContain(reason);
});

test("the option does not change the digest that a review is bound to", async () => {
  const text = createDocument(fern(true));
  const previous = new Map([["items.get", { route: "GET /items", allowsPagination: false }]]);
  const [before, after] = await Promise.all(
    [{ previous }, {}].map(async (options) => compile(printImported(await importDocument(text, options))).model),
  );
  expect(before.groups[0].capabilities[0].pagination).toBeUndefined();
  expect(after.groups[0].capabilities[0].pagination).toBeDefined();
  expect(computeCapabilityDigests(after)).toEqual(computeCapabilityDigests(before));
});
