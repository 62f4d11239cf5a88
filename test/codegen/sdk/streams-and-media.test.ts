import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { createRadioDocument } from "../../importers/openapi-32-sample.js";
import { parseFormData, respondWithJson, startMockServer } from "../../runtime/rest/support.js";
import { TestDirectory } from "../../support/cli.js";
import {
  createEmptyProject,
  createOpenApi,
  expectTypes,
  generateSdk,
  INT,
  installLibraries,
  list,
  loadSdk,
  object,
  ref,
  STRING,
} from "./support.js";

const EVENTS = "text/event-stream";
const FILE = { type: "string", format: "binary" };
const BYTES = { type: "string", format: "byte" };
const PDF = Buffer.from([0x25, 0xff, 0xfe, 0x00]);
const asJsonText = (schema) => ({ type: "string", contentMediaType: "application/json", contentSchema: schema });
const toContent = (schemas) => Object.fromEntries(Object.entries(schemas).map(([type, schema]) => [type, { schema }]));
const respondsWith = (content) => ({ responses: { 200: { description: "", content } } });
const takes = (schemas) => ({ requestBody: { content: toContent(schemas) } });
const namedEvent = (name, data) => object({ event: { const: name }, data }, "event", "data");

/** By operation, the content of a response whose items are all of the type `Lamp`. */
const LAMP_EVENTS = {
  eventData: { [EVENTS]: { schema: ref("Lamp") } },
  eventList: { [EVENTS]: { schema: list(ref("Lamp")) } },
  envelope: { [EVENTS]: { schema: object({ id: STRING, event: { const: "lit" }, data: ref("Lamp") }, "data") } },
  envelopeList: { [EVENTS]: { schema: list(object({ data: ref("Lamp"), retry: INT, type: STRING })) } },
  eventItem: { [EVENTS]: { itemSchema: object({ data: asJsonText(ref("Lamp")) }) } },
  withEndMarker: { [`${EVENTS}; charset=utf-8`]: { schema: { oneOf: [ref("Lamp"), { const: "[DONE]" }] } } },
  withEndEvent: {
    [EVENTS]: { schema: { oneOf: [object({ data: ref("Lamp") }), object({ data: { enum: ["[DONE]"] } })] } },
  },
};
const LAMP_LINES = {
  line: { "application/x-ndjson": { schema: ref("Lamp") } },
  lineList: { "application/stream+json": { schema: list(ref("Lamp")) } },
  lineItem: { "application/jsonl": { itemSchema: ref("Lamp") } },
  record: { "application/geo+json-seq": { itemSchema: ref("Lamp") } },
};
const OPERATIONS = {
  ...Object.fromEntries(
    Object.entries({ ...LAMP_EVENTS, ...LAMP_LINES }).map(([name, content]) => [name, respondsWith(content)]),
  ),
  named: respondsWith({
    [EVENTS]: {
      itemSchema: {
        ...object({ event: STRING, data: STRING }),
        oneOf: [namedEvent("lit", asJsonText(ref("Lamp"))), namedEvent("note", STRING)],
      },
    },
  }),
  chat: {
    ...takes({ "application/json": ref("Prompt") }),
    ...respondsWith(toContent({ "application/json": object({ text: STRING }), [EVENTS]: ref("Lamp") })),
  },
  generate: {
    parameters: [{ name: "stream", in: "query", schema: { type: "boolean", default: true } }],
    ...respondsWith(toContent({ "application/x-ndjson": ref("Lamp"), "application/json": list(ref("Lamp")) })),
  },
  bytes: respondsWith(toContent({ "*/*": BYTES })),
  byteList: respondsWith(toContent({ "*/*": list(BYTES) })),
  anyText: respondsWith(toContent({ "*/*": STRING })),
  anyLamp: respondsWith(toContent({ "application/*": ref("Lamp") })),
  report: respondsWith(toContent({ "text/plain": STRING, "application/pdf": FILE })),
  upload: takes({ "application/json": ref("Upload"), "multipart/form-data": ref("Upload") }),
  attach: takes({
    "application/json": object({ label: STRING }),
    "multipart/form-data": object({ photos: list(FILE) }),
  }),
  sendRange: takes({ "application/*+json": ref("Lamp") }),
  sendObject: takes({ "application/json-patch+json": ref("Lamp"), "application/json": ref("Lamp") }),
  sendPatch: takes({ "application/json-patch+json": list(STRING), "application/json": list(STRING) }),
  sendAny: takes({ "*/*": ref("Lamp") }),
  sendImage: takes({ "application/json": FILE, "image/png": FILE, "image/jpeg": FILE }),
  sendLines: takes({ "application/x-ndjson": ref("Lamp") }),
};
/** A path template, the value of its parameter `key`, and the expected URL. */
const TEMPLATES = [
  ...["{key+}", "{+key}", "{*key}", "{**key}", "{key...}", "{key:path}", "{key:.*}", "{key=**}"].map((text) => [
    `/${text}`,
    "a/b c",
    "/a/b%20c",
  ]),
  ["/{key=shelves/*}:move", "shelves/1", "/shelves/1:move"],
  ["/{key:[0-9]{1,3}}", "a/b", "/a%2Fb"],
  ["/{key:[^/]+}", "a/b", "/a%2Fb"],
  ["/{key?}", "a", "/a"],
  ["/a{/key}{?page}", "b", "/a/b"],
  ["/a{.key}", "json", "/a.json"],
];

function createDocument() {
  const parameters = [{ name: "key", in: "path", required: true, schema: STRING }];
  const radio = createRadioDocument();
  const paths = Object.fromEntries([
    ...Object.entries(OPERATIONS).map(([operationId, fields]) => [
      `/${operationId}`,
      { post: { operationId, ...fields } },
    ]),
    ...TEMPLATES.map(([path], index) => [path, { get: { operationId: `path${index}`, parameters } }]),
  ]);
  const document = createOpenApi(paths, {
    ...radio.components.schemas,
    Lamp: object({ watts: INT, litAt: { type: "string", format: "date-time" } }, "watts"),
    Prompt: object({ prompt: STRING, stream: { type: ["boolean", "null"] } }),
    Upload: object({ label: { type: ["string", "null"] }, photo: FILE }),
  });
  const components = { ...radio.components, ...document.components };
  return { ...radio, paths: { ...radio.paths, ...document.paths }, components };
}

const directory = new TestDirectory();
let modules = {};
beforeAll(async () => {
  generateSdk(createEmptyProject(directory), createDocument(), "--validate", "--dates");
  installLibraries(directory);
  directory.write({
    "both.ts": 'export * as sdk from "./sdk/index.js";\nexport * as functions from "./sdk/functions.js";',
  });
  modules = await loadSdk(directory, "both.ts");
}, 120_000);
afterAll(() => directory.remove());

const respondWith = (type, body) => (response) => response.writeHead(200, { "content-type": type }).end(body);
async function collectItems(stream) {
  const items = [];
  for await (const item of await stream) items.push(item);
  return items;
}

// A function links only the runtime features that its operation needs.
describe.each(["client", "functions"])("through the %s", (form) => {
  async function connect(...responses) {
    const { url, seen } = await startMockServer(...responses);
    const { sdk, functions } = modules;
    const options = { baseUrl: url, auth: { device: "secret" } };
    if (form === "client") return { ...sdk.createClient(options), seen };
    const bindGroup = (group) =>
      new Proxy(
        {},
        {
          get: (_, name) =>
            functions.bindOperation(
              functions.createConnection(options),
              Object.values(functions).find(({ id }) => id === `${group}.${name}`),
            ),
        },
      );
    return { api: bindGroup("api"), tracks: bindGroup("tracks"), seen };
  }
  const lampText = '{"watts":40,"litAt":"2026-01-02T00:00:00Z"}';
  const lamp = { watts: 40, litAt: new Date("2026-01-02") };

  it.each(Object.keys(LAMP_EVENTS))("reads the events of %s", async (name) => {
    const { api } = await connect(respondWith(EVENTS, `event: lit\nid: 1\ndata: ${lampText}\n\ndata: [DONE]\n\n`));
    expect(await collectItems(api[name]())).toEqual([{ event: "lit", id: "1", data: lamp }]);
  });

  it.each(Object.entries(LAMP_LINES))("reads the items of %s", async (name, content) => {
    const [type] = Object.keys(content);
    const text = name === "record" ? `\x1e${lampText.replace(",", ",\n")}\n` : `${lampText}\r\n`;
    const { api } = await connect(respondWith(type, text + text), respondWith(type, text.replace("40", '"40"')));
    expect(await collectItems(api[name]())).toEqual([lamp, lamp]);
    await expect(collectItems(api[name]())).rejects.toMatchObject({ code: "invalid-output" });
  });

  it("reads each event's data by its name", async () => {
    const { api } = await connect(
      respondWith(EVENTS, `event: lit\ndata: ${lampText}\n\nevent: note\ndata: 42\n\n`),
      respondWith(EVENTS, "event: lit\ndata: dim\n\n"),
    );
    expect(await collectItems(api.named())).toEqual([
      { event: "lit", data: lamp },
      { event: "note", data: "42" },
    ]);
    await expect(collectItems(api.named())).rejects.toMatchObject({ code: "invalid-output" });
  });

  it("sets the stream flag by how the response is read", async () => {
    const { api, seen } = await connect(
      respondWith(EVENTS, `data: ${lampText}\n\ndata: [DONE]\n\n`),
      respondWithJson({ text: "Hi" }),
      respondWith("application/x-ndjson", lampText),
      respondWithJson([]),
    );
    expect(await collectItems(api.chat.stream())).toEqual([{ event: "message", data: lamp }]);
    expect(await api.chat({ body: { prompt: "Hi" } })).toEqual({ text: "Hi" });
    expect(await collectItems(api.generate.stream())).toEqual([lamp]);
    await api.generate();
    await expect(api.chat({ body: { stream: true } })).rejects.toMatchObject({ code: "invalid-input" });
    expect(seen.map(({ url, headers, text }) => [url, headers.accept, text])).toEqual([
      ["/chat", EVENTS, '{"stream":true}'],
      ["/chat", "application/json", '{"prompt":"Hi"}'],
      ["/generate?stream=true", "application/x-ndjson", ""],
      ["/generate?stream=false", "application/json", ""],
    ]);
  });

  it("never decodes a file as text", async () => {
    const { api } = await connect(respondWith("application/pdf", PDF));
    const error = await api.anyText().catch((thrown) => thrown);
    expect(error.code).toBe("invalid-output");
    for (const blob of [await api.bytes(), await api.byteList(), await api.report(), error.data])
      expect(Buffer.from(await blob.arrayBuffer())).toEqual(PDF);
  });

  it("reads text and JSON under a media range", async () => {
    const { api } = await connect(respondWithJson(lampText), respondWith("text/plain", "é"));
    expect([await api.anyLamp(), await api.anyText(), await api.report()]).toEqual([lamp, "é", "é"]);
  });

  it("sends multipart only if the body has a file", async () => {
    const { api, seen } = await connect();
    await api.upload({ body: { label: null } });
    await api.upload({ body: { label: "Hall", photo: new Blob([PDF]) } });
    await api.attach({ body: { photos: [PDF] } });
    expect([seen[0].headers["content-type"], seen[0].text]).toEqual(["application/json", '{"label":null}']);
    const [upload, attach] = await Promise.all(seen.slice(1).map(parseFormData));
    expect(upload.get("label")).toBe("Hall");
    for (const file of [upload.get("photo"), attach.get("photos")])
      expect(Buffer.from(await file.arrayBuffer())).toEqual(PDF);
  });

  it("sends an exact media type", async () => {
    const { api, tracks, seen } = await connect();
    await api.sendRange({ body: { watts: 1 } });
    await api.sendObject({ body: { watts: 1 } });
    await api.sendPatch({ body: [] });
    await api.sendAny({ body: { watts: 1 } });
    await api.sendImage({ body: new Blob(["a"], { type: "image/jpeg" }) });
    await api.sendImage({ body: new Blob(["a"], { type: "text/plain" }) });
    await api.sendLines({ body: [{ watts: 1 }, { watts: 2 }] });
    await tracks.addHistory({ body: [{ title: "A" }] });
    expect(seen.map(({ headers, text }) => [headers["content-type"], text])).toEqual([
      ["application/json", '{"watts":1}'],
      ["application/json", '{"watts":1}'],
      ["application/json-patch+json", "[]"],
      ["application/json", '{"watts":1}'],
      ["image/jpeg", "a"],
      ["image/png", "a"],
      ["application/x-ndjson", '{"watts":1}\n{"watts":2}\n'],
      ["application/x-ndjson", '{"title":"A"}\n'],
    ]);
  });

  it("expands path templates", async () => {
    const { api, seen } = await connect();
    for (const [index, [, key]] of TEMPLATES.entries()) await api[`path${index}`]({ key });
    for (const [name, key] of [
      ["path0", "a/../b"],
      ["path0", ".."],
      ["path8", "shelves/1/books/2"],
      ["path8", "1"],
    ])
      await expect(api[name]({ key })).rejects.toMatchObject({ code: "invalid-input" });
    expect(seen.map(({ url }) => url)).toEqual(TEMPLATES.map(([, , url]) => url));
  });

  it("sends the methods and parameters of OpenAPI 3.2", async () => {
    const { tracks, seen } = await connect(respondWithJson({ title: "A" }));
    await tracks.searchTracks({ body: { title: "A" } });
    await tracks.copyTracks();
    await tracks.findTracks({ filter: { genre: "r&b", years: [1990, 1991] } });
    await tracks.getCharts({ filter: { top: "#1" } });
    await tracks.getSession({ token: "a%2Fb=" });
    await expect(tracks.getSession({ token: "a; admin=1" })).rejects.toMatchObject({ code: "invalid-input" });
    expect(seen.map(({ method, url, text }) => `${method} ${url} ${text}`.trim())).toEqual([
      'QUERY /tracks {"title":"A"}',
      "COPY /tracks",
      "GET /tracks?genre=r%26b&years=1990,1991",
      "GET /charts?%7B%22top%22%3A%22%231%22%7D",
      "GET /session",
    ]);
    expect(seen[4].headers).toMatchObject({ cookie: "token=a%2Fb=", authorization: "Bearer secret" });
  });
});

it("types streams, files and path parameters", () => {
  const assertResult = (name, type) => `same<Awaited<ReturnType<typeof client.api.${name}>>, ${type}>();`;
  expectTypes(
    directory,
    `${Object.keys(LAMP_EVENTS)
      .map((name) => assertResult(name, "sdk.EventStream<sdk.Lamp>"))
      .join("\n")}
${Object.keys(LAMP_LINES)
  .map((name) => assertResult(name, "sdk.ItemStream<sdk.Lamp>"))
  .join("\n")}
${assertResult("chat.stream", "sdk.EventStream<sdk.Lamp>")}
${assertResult("generate.stream", "sdk.ItemStream<sdk.Lamp>")}
${assertResult("bytes", "Blob")}
${assertResult("report", "string | Blob")}
${assertResult("anyLamp", "sdk.Lamp")}
for await (const item of await client.api.named()) {
  if (item.event === "lit") fits<number>(item.data.watts);
  else fits<string | undefined>(item.data, item.id);
}
await client.api.chat({ body: { prompt: "Hi", stream: false } });
await client.api.chat.stream({ body: { prompt: "Hi", stream: true } });
// @ts-expect-error
await client.api.chat({ body: { prompt: "Hi", stream: true } });
// @ts-expect-error
await client.api.chat({ body: { promt: "Hi" } });
// @ts-expect-error
await client.api.generate({ stream: true });
await client.api.attach({ body: { photos: [new Blob()] } });
await client.api.sendLines({ body: [{ watts: 1 }] });
await client.api.path0({ key: "a/b" });`,
  );
});
