export interface WireCase {
  name: string;
  /** The same call in each language. `api` is the group. */
  typescript: (api) => unknown;
  python: string;
  auth?: object;
  /** In order; then 204. `{other}` in a header is the origin of a second server. Status 0 drops the connection. */
  responses?: { status?: number; headers?: Record<string, string>; body?: unknown }[];
  /** Each request: its line, its headers other than the defaults, and its body. */
  requests: string[];
  /** The result as JSON, with a stream or pager as a list, or else the error's code. */
  outcome?: unknown;
}

const TOKEN = { token: "t0" };
const KEYS = { headerKey: "h0", queryKey: "q 0", cookieKey: "c0" };
const RETRY_NOW = { status: 503, headers: { "retry-after": "0" } };
const JSON_TYPE = "content-type: application/json";
const respondWith = (type: string, body: string | Buffer) => [{ headers: { "content-type": type }, body }];
const redirect = (status: number, location: string) => ({ status, headers: { location } });
const link = (url: string) => ({ link: `<first>; rel="first", <${url}>; rel="next"` });
const getItem = { typescript: (api) => api.getItem({ itemId: "a" }), python: 'api.get_item(item_id="a")' };
const invalid = (name: string, typescript: WireCase["typescript"], python: string): WireCase => ({
  name: `rejects ${name}`,
  typescript,
  python,
  requests: [],
  outcome: "invalid-input",
});

export const WIRE_CASES: WireCase[] = [
  {
    name: "a path value stays one segment, and added properties are kept",
    typescript: (api) => api.getItem({ itemId: "a/b ?#%é!" }),
    python: 'api.get_item(item_id="a/b ?#%é!")',
    auth: TOKEN,
    responses: [{ body: { id: 1, displayName: "x", added: [null] } }],
    requests: ["GET /items/a%2Fb%20%3F%23%25%C3%A9%21 | authorization: Bearer t0"],
    outcome: { id: 1, displayName: "x", added: [null] },
  },
  {
    name: "path styles",
    typescript: (api) => api.pathStyles({ label: ["a", "b"], matrix: { x: 1, y: "" }, simple: [1, 2] }),
    python: 'api.path_styles(label=["a", "b"], matrix={"x": 1, "y": ""}, simple=[1, 2])',
    requests: ["GET /styles/.a.b/;x=1;y/1,2"],
  },
  {
    name: "a path of several segments",
    typescript: (api) => api.getFile({ path: "a/b c?.txt" }),
    python: 'api.get_file(path="a/b c?.txt")',
    requests: ["GET /files/a/b%20c%3F.txt"],
  },
  {
    name: "query styles",
    typescript: (api) =>
      api.search({ tags: ["a b", "&"], csv: ["a,b", "c"], pipes: ["a", "b"], raw: "/a?b#&", dryRun: false }),
    python: 'api.search(tags=["a b", "&"], csv=["a,b", "c"], pipes=["a", "b"], raw="/a?b#&", dry_run=False)',
    requests: ["GET /search?tags=a%20b&tags=%26&csv=a%2Cb,c&pipes=a%7Cb&raw=/a?b%23%26&dryRun=false"],
  },
  {
    name: "objects in a query",
    typescript: (api) => api.search({ filter: { a: { b: [1] } }, paging: { sort: ["x", "y"] }, where: { n: null } }),
    python: 'api.search(filter={"a": {"b": [1]}}, paging={"sort": ["x", "y"]}, where={"n": None})',
    requests: ["GET /search?filter%5Ba%5D%5Bb%5D%5B0%5D=1&sort=x&sort=y&where=%7B%22n%22%3Anull%7D"],
  },
  {
    name: "a deepObject list that is named with brackets",
    typescript: (api) => api.search({ "ids[]": [1, 2] }),
    python: "api.search(ids=[1, 2])",
    requests: ["GET /search?ids%5B%5D=1&ids%5B%5D=2"],
  },
  {
    name: "a query string that is a form",
    typescript: (api) => api.formQuery({ query: { a: ["b c", "&"], d: { e: 1 } } }),
    python: 'api.form_query(query={"a": ["b c", "&"], "d": {"e": 1}})',
    requests: ["GET /query/form?a=b%20c&a=%26&d=%7B%22e%22%3A1%7D"],
  },
  {
    name: "a query string that is JSON",
    typescript: (api) => api.jsonQuery({ query: { a: "#" } }),
    python: 'api.json_query(query={"a": "#"})',
    requests: ["GET /query/json?%7B%22a%22%3A%22%23%22%7D"],
  },
  {
    name: "a query string that is text",
    typescript: (api) => api.textQuery({ query: "a=b&c" }),
    python: 'api.text_query(query="a=b&c")',
    requests: ["GET /query/text?a%3Db%26c"],
  },
  {
    name: "the style `cookie` does not percent-encode",
    typescript: (api) => api.search({ prefs: { theme: "a/b%20", size: 1 } }),
    python: 'api.search(prefs={"theme": "a/b%20", "size": 1})',
    requests: ["GET /search | cookie: theme=a/b%20; size=1"],
  },
  {
    name: "numbers",
    typescript: (api) => api.search({ ratios: [2, 0.1, 0.00001, 1e-7, 1e21] }),
    python: "api.search(ratios=[2.0, 0.1, 0.00001, 1e-7, 1e21])",
    requests: ["GET /search?ratios=2&ratios=0.1&ratios=0.00001&ratios=1e-7&ratios=1e%2B21"],
  },
  {
    name: "headers and cookies, and empty values of a GET",
    typescript: (api) => api.search({ "X-Trace": ["é", "b"], session: "a;b", tags: [], dryRun: null }),
    python: 'api.search(x_trace=["é", "b"], session="a;b", tags=[], dry_run=None)',
    requests: ["GET /search | cookie: session=a%3Bb | x-trace: é,b"],
  },
  invalid("a dot segment", (api) => api.getItem({ itemId: ".." }), 'api.get_item(item_id="..")'),
  invalid("a nested dot segment", (api) => api.getFile({ path: "a/../b" }), 'api.get_file(path="a/../b")'),
  invalid("a dot segment before `;`", (api) => api.getFile({ path: "..;/a" }), 'api.get_file(path="..;/a")'),
  invalid("a path value of only slashes", (api) => api.getFile({ path: "//" }), 'api.get_file(path="//")'),
  invalid("`;` in the style `cookie`", (api) => api.search({ prefs: { a: ";" } }), 'api.search(prefs={"a": ";"})'),
  invalid("an empty path value", (api) => api.getItem({ itemId: "" }), 'api.get_item(item_id="")'),
  invalid("an empty filter of a DELETE", (api) => api.purge({ tags: [] }), "api.purge(tags=[])"),
  invalid("a delimiter in an item", (api) => api.search({ pipes: ["a|b"] }), 'api.search(pipes=["a|b"])'),
  invalid("a line ending in a header", (api) => api.search({ "X-Trace": ["a\nb"] }), 'api.search(x_trace=["a\\nb"])'),
  invalid("NaN", (api) => api.search({ ratios: [Number.NaN] }), 'api.search(ratios=[float("nan")])'),
  {
    name: "null, a wide integer and bytes in JSON",
    typescript: (api) => api.addNote({ body: { noteText: null, big: 2n ** 63n - 1n, blob: new Uint8Array([255]) } }),
    python: 'api.add_note(note_text=None, big=2**63 - 1, blob=b"\\xff")',
    requests: [`POST /notes | ${JSON_TYPE} | {"noteText":null,"big":9223372036854775807,"blob":"/w=="}`],
  },
  {
    name: "a string for a binary property of JSON is already base64",
    typescript: (api) => api.addNote({ body: { blob: "/w==" } }),
    python: 'api.add_note(blob="/w==")',
    requests: [`POST /notes | ${JSON_TYPE} | {"blob":"/w=="}`],
  },
  {
    name: "a string is the content of a file part",
    typescript: (api) => api.upload({ body: { files: ["A"] } }),
    python: 'api.upload(files=["A"])',
    requests: [
      `POST /upload | content-type: multipart/form-data; boundary=B | --B\r
Content-Disposition: form-data; name="files"; filename="files"\r
Content-Type: application/octet-stream\r\n\r\nA\r\n--B--\r\n`,
    ],
  },
  {
    name: "a string is the content of a raw body",
    typescript: (api) => api.putImage({ body: "<svg/>" }),
    python: 'api.put_image(body="<svg/>")',
    requests: ["POST /image | content-type: text/plain | <svg/>"],
  },
  {
    name: "absent arguments",
    typescript: (api) => api.addNote({ body: { noteText: undefined } }),
    python: "api.add_note(note_text=sdk.UNSET)",
    requests: [`POST /notes | ${JSON_TYPE} | {}`],
  },
  {
    name: "a read-only property is omitted",
    typescript: (api) => api.putItem({ itemId: "a", body: { item: { id: 1, displayName: "é", added: 1 } } }),
    python: 'api.put_item(item_id="a", item=sdk.models.Item(id=1, display_name="é", added=1))',
    requests: [`PUT /items/a | ${JSON_TYPE} | {"item":{"displayName":"é","added":1}}`],
  },
  {
    name: "an optional body is omitted",
    typescript: (api) => api.putItem({ itemId: "a" }),
    python: 'api.put_item(item_id="a")',
    requests: ["PUT /items/a"],
  },
  {
    name: "undeclared properties of a body",
    typescript: (api) => api.addNote({ body: { big: 1, addedLater: true } }),
    python: 'api.add_note(big=1, request_options={"extra_properties": {"addedLater": True}})',
    requests: [`POST /notes | ${JSON_TYPE} | {"big":1,"addedLater":true}`],
  },
  {
    name: "a form",
    typescript: (api) => api.submitForm({ body: { name: "a&b", tags: [], meta: { x: 1 }, deep: { y: null } } }),
    python: 'api.submit_form(name="a&b", tags=[], meta={"x": 1}, deep={"y": None})',
    requests: [
      "POST /form | content-type: application/x-www-form-urlencoded | name=a%26b&tags=&meta=%7B%22x%22%3A1%7D&deep%5By%5D=",
    ],
  },
  {
    name: "a multipart body",
    typescript: (api) =>
      api.upload({
        body: { files: [new File(["A"], 'a".png', { type: "image/png" }), new Blob(["B"])], meta: { x: 1 } },
      }),
    python: `api.upload(files=[sdk.File(b"A", 'a".png', "image/png"), io.BytesIO(b"B")], meta={"x": 1})`,
    requests: [
      `POST /upload | content-type: multipart/form-data; boundary=B | --B\r
Content-Disposition: form-data; name="meta"\r\nContent-Type: application/json\r\n\r\n{"x":1}\r\n--B\r
Content-Disposition: form-data; name="files"; filename="a%22.png"\r\nContent-Type: image/png\r\n\r\nA\r\n--B\r
Content-Disposition: form-data; name="files"; filename="files"\r
Content-Type: application/octet-stream\r\n\r\nB\r\n--B--\r\n`,
    ],
  },
  {
    name: "an empty list of files",
    typescript: (api) => api.upload({ body: { files: [], title: "t" } }),
    python: 'api.upload(files=[], title="t")',
    requests: [
      `POST /upload | content-type: multipart/form-data; boundary=B | --B\r
Content-Disposition: form-data; name="title"\r\n\r\nt\r\n--B--\r\n`,
    ],
  },
  {
    name: "a multipart body without declared fields",
    typescript: (api) => api.uploadUnnamed({ body: { files: [new Blob(["A"])] } }),
    python: 'api.upload_unnamed(body={"files": [b"A"]})',
    requests: [
      `POST /unnamed | content-type: multipart/form-data; boundary=B | --B\r
Content-Disposition: form-data; name="files"; filename="files"\r
Content-Type: application/octet-stream\r\n\r\nA\r\n--B--\r\n`,
    ],
  },
  {
    name: "unnamed multipart parts are sent as the caller has encoded them",
    typescript: (api) => api.batch({ body: new Blob(["--b--"], { type: "multipart/mixed; boundary=b" }) }),
    python: 'api.batch(body=sdk.File(b"--b--", content_type="multipart/mixed; boundary=b"))',
    requests: ["POST /batch | content-type: multipart/mixed; boundary=b | --b--"],
  },
  {
    name: "a body that may be multipart is JSON without a file",
    typescript: (api) => api.sendMessage({ body: { text: "t" } }),
    python: 'api.send_message(text="t")',
    requests: [`POST /messages | ${JSON_TYPE} | {"text":"t"}`],
  },
  {
    name: "a body that may be JSON is multipart with a file",
    typescript: (api) => api.sendMessage({ body: { file: new Blob(["A"]) } }),
    python: 'api.send_message(file=b"A")',
    requests: [
      `POST /messages | content-type: multipart/form-data; boundary=B | --B\r
Content-Disposition: form-data; name="file"; filename="file"\r
Content-Type: application/octet-stream\r\n\r\nA\r\n--B--\r\n`,
    ],
  },
  {
    name: "a JSON text sequence as a body",
    typescript: (api) => api.writeRecords({ body: [{ displayName: "a" }, {}] }),
    python: 'api.write_records(body=[{"display_name": "a"}, {}])',
    requests: ['POST /records | content-type: application/json-seq | \x1e{"displayName":"a"}\n\x1e{}\n'],
  },
  {
    name: "a raw body has the type of its file",
    typescript: (api) => api.putImage({ body: new Blob(["G"], { type: "image/gif" }) }),
    python: 'api.put_image(body=sdk.File(b"G", content_type="image/gif"))',
    requests: ["POST /image | content-type: image/gif | G"],
  },
  {
    name: "a redirect sends a file again",
    typescript: (api) => api.putImage({ body: new Blob(["G"], { type: "image/gif" }) }),
    python: 'api.put_image(body=sdk.File(io.BytesIO(b"G"), content_type="image/gif"))',
    responses: [redirect(307, "a")],
    requests: ["POST /image | content-type: image/gif | G", "POST /a | content-type: image/gif | G"],
  },
  {
    name: "basic credentials",
    typescript: (api) => api.secure(),
    python: "api.secure()",
    auth: { basic: { username: "é", password: "p" } },
    requests: ["GET /secure | authorization: Basic w6k6cA=="],
  },
  {
    name: "keys follow a redirect within the origin, and not to another",
    typescript: (api) => api.secure({}, { headers: { "x-private": "p" } }),
    python: 'api.secure(request_options={"headers": {"x-private": "p"}})',
    auth: KEYS,
    responses: [redirect(302, "moved"), redirect(307, "{other}/cdn?key=q%200&size=1"), redirect(302, "/last")],
    requests: [
      "GET /secure?key=q%200 | cookie: sid=c0 | x-key: h0 | x-private: p",
      "GET /moved?key=q%200 | cookie: sid=c0 | x-key: h0 | x-private: p",
      "GET other/cdn?size=1",
      "GET other/last",
    ],
  },
  {
    name: "307 repeats a POST, and 303 makes it a GET",
    typescript: (api) => api.addNote({ body: {} }),
    python: "api.add_note()",
    responses: [redirect(307, "a"), redirect(303, "b")],
    requests: [`POST /notes | ${JSON_TYPE} | {}`, `POST /a | ${JSON_TYPE} | {}`, "GET /b"],
  },
  {
    name: "a GET is retried twice",
    ...getItem,
    responses: [{ status: 0 }, RETRY_NOW, RETRY_NOW],
    requests: Array(3).fill("GET /items/a"),
    outcome: "http-error",
  },
  {
    name: "a long Retry-After ends the call",
    ...getItem,
    responses: [{ status: 429, headers: { "retry-after": "3600" } }],
    requests: ["GET /items/a"],
    outcome: "http-error",
  },
  {
    name: "a POST is not retried",
    typescript: (api) => api.addNote({ body: {} }),
    python: "api.add_note()",
    responses: [{ status: 0 }],
    requests: [`POST /notes | ${JSON_TYPE} | {}`],
    outcome: "network-error",
  },
  {
    name: "a POST that declares an idempotency key is retried with the same one",
    typescript: (api) => api.charge({}),
    python: "api.charge()",
    responses: [RETRY_NOW],
    requests: Array(2).fill("POST /charges | idempotency-key: UUID-1"),
  },
  {
    name: "a declared error",
    ...getItem,
    responses: [{ status: 404, body: { message: "none" } }],
    requests: ["GET /items/a"],
    outcome: "declared-error",
  },
  {
    name: "a proxy's page in place of a declared error",
    ...getItem,
    responses: [{ status: 404, body: "<html>" }],
    requests: ["GET /items/a"],
    outcome: "http-error",
  },
  { name: "an empty result", ...getItem, requests: ["GET /items/a"], outcome: "invalid-output" },
  {
    name: "text in its charset",
    typescript: (api) => api.getText(),
    python: "api.get_text()",
    responses: respondWith("text/plain; charset=iso-8859-1", Buffer.from([0xe9])),
    requests: ["GET /text | accept: text/plain"],
    outcome: "é",
  },
  {
    name: "server-sent events",
    typescript: (api) => api.events(),
    python: "api.events()",
    responses: respondWith(
      "text/event-stream",
      ': hi\r\nid: 7\r\ndata: {"id":\r\ndata: 1}\r\n\r\ndata: [DONE]\n\ndata: x\n\n',
    ),
    requests: ["GET /events | accept: text/event-stream"],
    outcome: [{ event: "message", data: { id: 1 }, id: "7" }],
  },
  {
    name: "named events",
    typescript: (api) => api.named(),
    python: "api.named()",
    responses: respondWith("text/event-stream", "id: 1\nevent: count\ndata: 2\n\nevent: added\ndata: x\n\n"),
    requests: ["GET /named | accept: text/event-stream"],
    outcome: [
      { event: "count", data: 2, id: "1" },
      { event: "added", data: "x", id: "1" },
    ],
  },
  {
    name: "JSON lines",
    typescript: (api) => api.lines(),
    python: "api.lines()",
    responses: respondWith("application/x-ndjson", '{"id":1}\r\n\n{"id":2}'),
    requests: ["GET /lines | accept: application/x-ndjson"],
    outcome: [{ id: 1 }, { id: 2 }],
  },
  {
    name: "one item of a stream",
    typescript: async (api) => (await (await api.lines())[Symbol.asyncIterator]().next()).value,
    python: "read_first_item(api.lines())",
    responses: respondWith("application/x-ndjson", '{"id":1}\n{"id":2}'),
    requests: ["GET /lines | accept: application/x-ndjson"],
    outcome: { id: 1 },
  },
  {
    name: "JSON lines that are labelled as JSON",
    typescript: (api) => api.lines(),
    python: "api.lines()",
    responses: respondWith("application/json", '{"id":1}\n{"id":2}\n'),
    requests: ["GET /lines | accept: application/x-ndjson"],
    outcome: [{ id: 1 }, { id: 2 }],
  },
  {
    name: "a JSON text sequence",
    typescript: (api) => api.readRecords(),
    python: "api.read_records()",
    responses: respondWith("application/json-seq", '\x1e{"id":\n1}\n\x1e{"id":2}\n'),
    requests: ["GET /records | accept: application/json-seq"],
    outcome: [{ id: 1 }, { id: 2 }],
  },
  {
    name: "a stream in place of a result",
    typescript: (api) => api.chat.stream({ body: { prompt: "p" } }),
    python: 'api.chat_stream(prompt="p")',
    responses: respondWith("text/event-stream", 'id: 1\ndata: {"id":1}\n\n'),
    requests: [`POST /chat | accept: text/event-stream | ${JSON_TYPE} | {"prompt":"p","stream":true}`],
    outcome: [{ event: "message", data: { id: 1 }, id: "1" }],
  },
  {
    name: "cursor pagination",
    typescript: (api) => api.byCursor.items(),
    python: "api.by_cursor_items()",
    responses: [{ body: { data: [{ id: 1 }], next: "n+" } }, { body: { data: [{ id: 2 }] } }],
    requests: ["GET /cursor", "GET /cursor?cursor=n%2B"],
    outcome: [{ id: 1 }, { id: 2 }],
  },
  {
    name: "a cursor that repeats",
    typescript: (api) => api.byCursor.items(),
    python: "api.by_cursor_items()",
    responses: Array(2).fill({ body: { data: [{ id: 1 }], next: "n" } }),
    requests: ["GET /cursor", "GET /cursor?cursor=n"],
    outcome: "invalid-output",
  },
  {
    name: "offset pagination",
    typescript: (api) => api.byOffset.items({ offset: 5 }),
    python: "api.by_offset_items(offset=5)",
    responses: [{ body: { data: [{ id: 1 }], total: 7 } }, { body: { data: [{ id: 2 }], total: 7 } }],
    requests: ["GET /offset?offset=5", "GET /offset?offset=6"],
    outcome: [{ id: 1 }, { id: 2 }],
  },
  {
    name: "page numbers",
    typescript: (api) => api.byPage.items(),
    python: "api.by_page_items()",
    responses: [{ body: [{ id: 1 }] }, { body: [] }],
    requests: ["GET /page", "GET /page?page=2"],
    outcome: [{ id: 1 }],
  },
  {
    name: "pagination after an id",
    typescript: (api) => api.byAfter.items(),
    python: "api.by_after_items()",
    responses: [{ body: [{ id: 9 }] }, { body: [] }],
    requests: ["GET /after", "GET /after?after=9"],
    outcome: [{ id: 9 }],
  },
  {
    name: "the next page must be on the same origin",
    typescript: (api) => api.byLink.items(),
    python: "api.by_link_items()",
    auth: TOKEN,
    responses: [
      { body: [{ id: 1 }], headers: link("link?page=2") },
      { body: [{ id: 2 }], headers: link("{other}/link") },
    ],
    requests: ["GET /link | authorization: Bearer t0", "GET /link?page=2 | authorization: Bearer t0"],
    outcome: "bad-redirect",
  },
  {
    name: "the link to the next page loses an API key that the server copied into it",
    typescript: async (api) => new URL((await api.byLink.page()).nextPageParam).search,
    python: "get_next_query(api.by_link_items().pages())",
    auth: { queryKey: "q 0" },
    responses: [{ body: [{ id: 1 }], headers: link("link?key=q+0&page=2") }],
    requests: ["GET /link?key=q%200"],
    outcome: "?page=2",
  },
  {
    name: "the next page gets that key once",
    typescript: (api) => api.byLink.items(),
    python: "api.by_link_items()",
    auth: { queryKey: "q 0" },
    responses: [{ body: [{ id: 1 }], headers: link("link?key=q+0&page=2") }, { body: [] }],
    requests: ["GET /link?key=q%200", "GET /link?page=2&key=q%200"],
    outcome: [{ id: 1 }],
  },
];
