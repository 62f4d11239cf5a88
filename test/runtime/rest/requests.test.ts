import { describe, expect, test } from "vitest";
import { getRejection } from "../../support/rejection.js";
import { captureRequest, createRestOperation, parseFormData, startMockServer } from "./support.js";

const VALUES = ["blue", ["blue", "black"], { R: 100, G: 200 }];

describe("styles", () => {
  test.each([
    ["simple", false, "blue", "blue,black", "R,100,G,200"],
    ["simple", true, "blue", "blue,black", "R=100,G=200"],
    ["label", false, ".blue", ".blue,black", ".R,100,G,200"],
    ["label", true, ".blue", ".blue.black", ".R=100.G=200"],
    ["matrix", false, ";c=blue", ";c=blue,black", ";c=R,100,G,200"],
    ["matrix", true, ";c=blue", ";c=blue;c=black", ";R=100;G=200"],
  ])("%s in a path, explode %s", async (style, explode, ...expected) => {
    for (const [index, c] of VALUES.entries()) {
      const { url } = await captureRequest({ route: "GET /x/{c}", path: [{ name: "c", style, explode }] }, { c });
      expect(url).toBe(`/x/${expected[index]}`);
    }
  });

  test.each([
    ["form", false, "c=blue", "c=blue,black", "c=R,100,G,200"],
    ["form", true, "c=blue", "c=blue&c=black", "R=100&G=200"],
    ["spaceDelimited", false, "c=blue", "c=blue%20black", "c=R%20100%20G%20200"],
    ["pipeDelimited", false, "c=blue", "c=blue%7Cblack", "c=R%7C100%7CG%7C200"],
    ["deepObject", true, "c=blue", "c%5B%5D=blue&c%5B%5D=black", "c%5BR%5D=100&c%5BG%5D=200"],
  ])("%s in a query, explode %s", async (style, explode, ...expected) => {
    for (const [index, c] of VALUES.entries()) {
      const { url } = await captureRequest({ route: "GET /x", query: [{ name: "c", style, explode }] }, { c });
      expect(url).toBe(`/x?${expected[index]}`);
    }
  });

  test.each([
    [{ query: [{ name: "c", style: "spaceDelimited" }] }, "a b"],
    [{ query: [{ name: "c", style: "pipeDelimited" }] }, "a|b"],
    [{ header: ["c"] }, "a,b"],
  ])("an item that would be read as two is rejected (%#)", async (parameters, item) => {
    const rest = { route: "GET /x", ...parameters };
    expect((await getRejection(captureRequest(rest, { c: [item] }))).message).toContain("separates its items");
    expect((await captureRequest(rest, { c: item })).method).toBe("GET");
  });

  test("deepObject nests", async () => {
    const a = { b: [1, 2], items: [{ price: "p" }], gone: null };
    const { url } = await captureRequest({ route: "GET /x", query: [{ name: "a", style: "deepObject" }] }, { a });
    expect(decodeURIComponent(url)).toBe("/x?a[b][0]=1&a[b][1]=2&a[items][0][price]=p");
  });

  test("headers, cookies, media types and reserved characters", async () => {
    const rest = {
      route: "GET /x",
      query: [
        { name: "f", contentType: "application/json" },
        { name: "r", allowReserved: true },
        "no",
        "zero",
        "empty",
      ],
      header: [{ name: "h", wireName: "X-H", explode: true }],
      cookie: ["a", { name: "b", explode: false }],
    };
    const input = {
      f: { q: "a&b" },
      r: "a/b:c&d#%41%",
      no: null,
      zero: 0,
      empty: "",
      h: VALUES[2],
      a: "x; y=1",
      b: [1, 2],
    };
    const { url, headers } = await captureRequest(rest, input);
    expect(url).toBe("/x?f=%7B%22q%22%3A%22a%26b%22%7D&r=a/b:c%26d%23%41%25&zero=0&empty=");
    expect(headers).toMatchObject({ "x-h": "R=100,G=200", cookie: "a=x%3B%20y%3D1; b=1,2" });
  });
});

describe("empty values", () => {
  const query = ["ids", { name: "filter", style: "deepObject" }, { name: "json", contentType: "application/json" }];

  test.each([
    [{ ids: [] }, "/ids"],
    [{ ids: null }, "/ids"],
    [{ ids: [null] }, "/ids/0"],
    [{ ids: { a: undefined } }, "/ids"],
    [{ filter: { status: "open", ids: [] } }, "/filter/ids"],
    [{ filter: { status: "open", owner: null } }, "/filter/owner"],
    [{ tenant: null }, "/tenant"],
    [{ session: [] }, "/session"],
  ])("a write rejects %j", async (input, field) => {
    const rest = { route: "DELETE /items", query, header: ["tenant"], cookie: ["session"] };
    const error = await getRejection(captureRequest(rest, input));
    expect(error).toMatchObject({ code: "invalid-input", problem: { bowline: { field } } });
  });

  test("a write sends them as JSON where that is the parameter's media type", async () => {
    const { url } = await captureRequest({ route: "DELETE /items", query }, { json: [], ids: undefined });
    expect(url).toBe("/items?json=%5B%5D");
  });

  test("a GET leaves out an optional filter, and rejects a required one", async () => {
    expect((await captureRequest({ route: "GET /items", query }, { ids: [], filter: null })).url).toBe("/items");
    const rest = { route: "GET /items", query: [{ name: "ids", required: true }] };
    expect((await getRejection(captureRequest(rest, { ids: [] }))).message).toContain("must not be an empty list");
  });

  test.each(["form", "multipart"])("a %s body sends an empty string", async (as) => {
    const type = as === "form" ? "application/x-www-form-urlencoded" : "multipart/form-data";
    const encoding = { deep: { style: "deepObject" }, json: { contentType: "application/json" } };
    const input = { tags: [], note: null, deep: { a: null, b: [] }, json: null, object: {}, absent: undefined };
    const request = await captureRequest({ route: "PUT /items", others: "body", body: { as, type, encoding } }, input);
    const expected = { tags: "", note: "", "deep[a]": "", "deep[b]": "", json: "null", object: "{}" };
    expect(Object.fromEntries(await parseFormData(request))).toEqual(expected);
  });
});

describe("URLs", () => {
  test.each([
    ["GET /files/{id}#restore", "/files/7?q=1"],
    ["GET /files/{id}?beta=true", "/files/7?beta=true&q=1"],
    ["GET /files?id={id}#a/b", "/files?id=7&q=1"],
    ["GET @elsewhere/{id}", "/@elsewhere/7?q=1"],
  ])("%s", async (route, expected) => {
    expect((await captureRequest({ route, query: ["q"] }, { id: 7, q: 1 })).url).toBe(expected);
  });

  test("the base URL has its variables' defaults, and `baseUrl` replaces every server", async () => {
    const [main, other] = [await startMockServer(), await startMockServer()];
    const api = { baseUrl: `${main.url}/{version}/`, variables: { version: "v1" } };
    const upload = { route: "GET /up", baseUrl: `${other.url}/files` };
    await createRestOperation({ route: "GET /x" }, {}, {}, api)();
    await createRestOperation({ route: "GET /x" }, { variables: { version: "v2" } }, {}, api)();
    await createRestOperation(upload, {}, {}, api)();
    await createRestOperation(upload, { baseUrl: `${main.url}/test?k=1` }, {}, api)();
    await createRestOperation(upload, { servers: { [upload.baseUrl]: `${main.url}/mapped` } }, {}, api)();
    expect(main.seen.map(({ url }) => url)).toEqual(["/v1/x", "/v2/x", "/test/up?k=1", "/mapped/up"]);
    expect(other.seen.map(({ url }) => url)).toEqual(["/files/up"]);
    expect((await getRejection(createRestOperation({ route: "GET /x" }, {})())).message).toContain(
      "`baseUrl` is missing or invalid",
    );
  });
});

test.each([
  [{ id: ".." }, "/id"],
  [{ id: "." }, "/id"],
  [{ id: "a/../b" }, "/id"],
  [{ id: "" }, "/id"],
  [{}, "/id"],
  [{ id: 2 ** 53 + 2 }, "/id"],
  [{ id: "\ud800" }, ""],
  [{ id: 1, h: "secret\r\nX-Admin: 1" }, ""],
  [{ id: 1, typo: 1 }, "/typo"],
  [{ id: 1, deep: { "a][b": 1 } }, "/deep/a][b"],
  [{ id: 1, body: { a: [1, Number.NaN] } }, "/body/a/1"],
  [{ id: 1, body: { n: 2 ** 60 } }, "/body/n"],
  [{ id: 1, body: { at: new Date("never") } }, "/body/at"],
  [{ id: 1, body: { map: new Map([[1, 2]]) } }, "/body/map"],
  [{ id: 1, body: { file: Buffer.from("x") } }, "/body/file"],
])("%j is rejected before anything is sent", async (input, field) => {
  const { url, seen } = await startMockServer();
  const rest = {
    route: "PUT /x/{id}",
    header: ["h"],
    query: [{ name: "deep", style: "deepObject" }],
    body: { parameter: "body" },
  };
  const error = await getRejection(createRestOperation(rest, { baseUrl: url })(input));
  expect(error).toMatchObject({ code: "invalid-input", problem: { bowline: { field } } });
  expect(error.message).not.toContain("secret");
  expect(seen).toEqual([]);
});

describe("bodies", () => {
  test("a value that contains itself is rejected", async () => {
    const loop = {};
    loop.loop = loop;
    expect((await getRejection(captureRequest({ route: "POST /x", others: "body" }, loop))).message).toContain(
      "nests deeper",
    );
  });

  test("JSON keeps long integers and any name", async () => {
    const rest = { route: "POST /x", others: "body", body: { wireNames: { pageSize: "page_size" } } };
    const { text, headers } = await captureRequest(rest, {
      pageSize: -9007199254740993n,
      ["__proto__"]: null,
      left: undefined,
    });
    expect(text).toBe('{"page_size":-9007199254740993,"__proto__":null}');
    expect(headers["content-type"]).toBe("application/json");
  });

  test("a form follows its encoding", async () => {
    const encoding = { deep: { style: "deepObject" }, csv: { style: "form", explode: false } };
    const body = { as: "form", type: "application/x-www-form-urlencoded", encoding };
    const input = { text: "a b+é", list: [1, 2], object: { a: 1 }, deep: { a: [true] }, csv: [1, 2], none: null };
    const { text } = await captureRequest({ route: "POST /x", others: "body", body }, input);
    expect(decodeURIComponent(text)).toBe('text=a b+é&list=1&list=2&object={"a":1}&deep[a][0]=true&csv=1,2&none=');
    expect(new URLSearchParams(text).get("text")).toBe("a b+é");
  });

  test("multipart keeps bytes, line ends and names, and puts files last", async () => {
    const body = { as: "multipart", type: "multipart/form-data", encoding: { raw: { contentType: "image/png" } } };
    const file = new File(["hi"], 'a"\r\nb.txt', { type: "text/plain" });
    const seen = await captureRequest(
      { route: "POST /x", others: "body", body },
      { file, raw: Uint8Array.of(0, 255), note: "a\nb", meta: { a: 1 } },
    );
    const form = await parseFormData(seen);
    expect([...form.keys()]).toEqual(["note", "meta", "file", "raw"]);
    expect([form.get("note"), form.get("meta")]).toEqual(["a\nb", '{"a":1}']);
    expect(form.get("raw").type).toBe("image/png");
    expect([...new Uint8Array(await form.get("raw").arrayBuffer())]).toEqual([0, 255]);
    expect(seen.text).toContain('name="meta"\r\nContent-Type: application/json\r\n');
    expect(seen.text).toContain('filename="a%22%0D%0Ab.txt"\r\nContent-Type: text/plain\r\n');
  });

  test.each([
    ["text/markdown", "# é", "text/markdown", Buffer.from("# é")],
    [
      "application/octet-stream",
      Uint8Array.of(9, 0, 255, 9).subarray(1, 3),
      "application/octet-stream",
      Buffer.of(0, 255),
    ],
    ["image/*", new Blob(["x"], { type: "image/gif" }), "image/gif", Buffer.from("x")],
    ["application/x-ndjson", [{ a: 1 }, 2], "application/x-ndjson", Buffer.from('{"a":1}\n2\n')],
  ])("%s is sent as it is", async (type, body, sentType, bytes) => {
    const seen = await captureRequest({ route: "POST /x", body: { as: "raw", type, parameter: "body" } }, { body });
    expect([seen.headers["content-type"], seen.body]).toEqual([sentType, bytes]);
  });

  test("a body that is left out sends none", async () => {
    const { text, headers } = await captureRequest({ route: "POST /x", body: { parameter: "body" } }, {});
    expect([text, headers["content-type"]]).toEqual(["", undefined]);
  });
});
