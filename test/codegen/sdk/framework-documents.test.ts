// Small documents with the conventions of API Platform, grpc-gateway, rswag, Swashbuckle and Fern.
import { afterAll, beforeAll, expect, it } from "vitest";
import { parseFormData, startMockServer } from "../../runtime/rest/support.js";
import { TestDirectory } from "../../support/cli.js";
import {
  content,
  createEmptyProject,
  createOpenApi,
  expectTypes,
  INT,
  list,
  loadSdk,
  object,
  ref,
  STRING,
} from "./support.js";

const post = (operationId, fields) => [`/${operationId}`, { post: { operationId, ...fields } }];
const takes = (type, schema) => ({ requestBody: { required: true, content: { [type]: { schema } } } });
const LAMP_RESPONSE = { responses: { 200: content(ref("Lamp")) } };
const GRPC_ITEM = object({ result: ref("Lamp"), error: object({ code: INT }) });

const DOCUMENT = createOpenApi(
  Object.fromEntries([
    post("filter", {
      parameters: [
        { name: "room[]", in: "query", style: "deepObject", explode: true, schema: list(STRING) },
        { name: "range[]", in: "query", style: "deepObject", explode: true, schema: list(object({ from: INT })) },
      ],
    }),
    post("emptyValues", {
      parameters: {},
      security: [{ token: {} }, []],
      ...takes("application/json", { type: "object", properties: [] }),
      responses: { 200: { description: "", content: [], headers: [], links: [] } },
    }),
    post("root", { parameters: [{ name: "path", in: "path", required: true, schema: STRING }] }),
    post("watch", { responses: { 200: content({ ...GRPC_ITEM, title: "Stream result of Lamp" }) } }),
    post("follow", { responses: { 200: { ...content(GRPC_ITEM), description: "Lamps.(streaming responses)" } } }),
    post("lines", { "x-fern-streaming": true, ...LAMP_RESPONSE }),
    post("events", { "x-fern-streaming": { format: "sse" }, ...LAMP_RESPONSE }),
    post("single", { "x-fern-streaming": false, ...LAMP_RESPONSE }),
    post("chat", {
      "x-fern-streaming": {
        format: "json",
        "stream-condition": "$request.stream",
        response: object({ text: STRING }, "text"),
        "response-stream": ref("Lamp"),
      },
      ...takes("application/json", object({ stream: { type: "boolean" } })),
      responses: { 200: { description: "" } },
    }),
    post("upload", takes("multipart/form-data", { type: "file" })),
    post("uploadAll", takes("multipart/form-data", list({ type: "string", format: "binary" }))),
    post("batch", takes("multipart/mixed", { type: "array" })),
  ]),
  { Lamp: object({ watts: INT }, "watts") },
  {
    webhooks: [],
    servers: {},
    components: { responses: [], securitySchemes: { token: { type: "http", scheme: "bearer" } } },
  },
);

const directory = createEmptyProject(new TestDirectory());
let sdk = {};
let notes = "";
beforeAll(async () => {
  directory.write({ "api.json": JSON.stringify(DOCUMENT) });
  const { status, stderr } = directory.bsig("sdk", "api.json", "-o", "sdk");
  expect(status, stderr).toBe(0);
  notes = stderr;
  sdk = await loadSdk(directory);
}, 60_000);
afterAll(() => directory.remove());

async function connect(type = "application/json", body = "{}") {
  const { url, seen } = await startMockServer((response) =>
    response.writeHead(200, { "content-type": type }).end(body),
  );
  return { api: sdk.createClient({ baseUrl: url, auth: { token: "secret" } }).api, seen };
}

async function collectItems(stream) {
  const items = [];
  for await (const item of await stream) items.push(item);
  return items;
}

it("does not repeat the brackets of a list that is declared with them", async () => {
  const { api, seen } = await connect();
  await api.filter({ "room[]": ["a", "b"], "range[]": [{ from: 1 }] });
  expect(decodeURIComponent(seen[0].url)).toBe("/filter?room[]=a&room[]=b&range[0][from]=1");
});

it("reads [] as an empty object, and {} as an empty array", async () => {
  const { api, seen } = await connect();
  await api.emptyValues({ body: { watts: 1 } });
  expect(seen[0]).toMatchObject({ text: '{"watts":1}', headers: { authorization: "Bearer secret" } });
});

it("leaves out a path parameter that is not in the path", async () => {
  const { api, seen } = await connect();
  await api.root();
  expect(seen[0].url).toBe("/root");
  expect(notes).toContain("In api.root, a path parameter that is not in the path is left out.");
});

it.each(["watch", "follow", "lines"])("reads the lines of %s, which are labelled as JSON", async (name) => {
  const item = name === "lines" ? { watts: 1 } : { result: { watts: 1 } };
  const { api } = await connect("application/json", `${JSON.stringify(item)}\n`.repeat(2));
  expect(await collectItems(api[name]())).toEqual([item, item]);
});

it("reads the server-sent events of x-fern-streaming", async () => {
  const { api } = await connect("text/event-stream", 'data: {"watts":1}\n\n');
  expect(await collectItems(api.events())).toEqual([{ event: "message", data: { watts: 1 } }]);
});

it("offers the stream of a stream-condition beside the result", async () => {
  const { api, seen } = await connect("application/stream+json", '{"watts":1}\n');
  expect(await collectItems(api.chat.stream({ body: {} }))).toEqual([{ watts: 1 }]);
  expect(seen[0].text).toBe('{"stream":true}');
  const plain = await connect("application/json", '{"text":"Hi"}');
  expect(await plain.api.chat({ body: {} })).toEqual({ text: "Hi" });
  await expect(plain.api.chat.stream({ body: {} })).rejects.toMatchObject({ code: "invalid-output" });
});

it("sends a multipart form without declared fields under the caller's names", async () => {
  const { api, seen } = await connect();
  await api.upload({ body: { file: new File(["a"], "a.gpx") } });
  await api.uploadAll({ body: { files: [new Blob(["a"]), new Blob(["b"])] } });
  expect((await parseFormData(seen[0])).get("file").name).toBe("a.gpx");
  expect((await parseFormData(seen[1])).getAll("files")).toHaveLength(2);
  expect(notes).toContain("In api.upload, api.uploadAll, the `multipart/form-data` body names no field");
});

it("sends unnamed multipart parts as the caller has encoded them", async () => {
  const { api, seen } = await connect();
  const [text, type] = ["--b\r\n\r\na\r\n--b--", "multipart/mixed; boundary=b"];
  await api.batch({ body: new Blob([text], { type }) });
  expect(seen[0]).toMatchObject({ text, headers: { "content-type": type } });
  expect(notes).toContain("In api.batch, the multipart body has unnamed parts");
});

it("has the types of those calls", () => {
  expectTypes(
    directory,
    `for await (const { result } of await client.api.watch()) result?.watts.toFixed();
for await (const { watts } of await client.api.lines()) watts.toFixed();
for await (const { data } of await client.api.events()) data.watts.toFixed();
for await (const { watts } of await client.api.chat.stream({ body: {} })) watts.toFixed();
(await client.api.chat({ body: {} })).text.trim();
await client.api.root();
(await client.api.single()).watts.toFixed();
await client.api.upload({ body: { file: new Blob([]), label: "a" } });
// @ts-expect-error
await client.api.upload({ body: new Blob([]) });`,
  );
});

it("imports the document, and prints the repairs when it builds a client", () => {
  const imported = directory.bsig("import", "api.json", "-o", "api");
  expect(imported.status, imported.stderr).toBe(0);
  const built = directory.bsig("build", "api", "-o", "built");
  expect(built.status, built.stderr).toBe(0);
  expect(built.stderr).toContain("In api.batch, the multipart body has unnamed parts");
});
