import { inspect } from "node:util";
import { createBuiltInIssuer } from "bsig/issuer";
import { describe, expect, test } from "vitest";
import { findFreePort } from "../bowline/support.js";
import { json, startGateway, startUpstream } from "./support.js";

const SOURCE = `
server shop {
  rest: {
    servers: "https://api.example.com/v1"
    security: [token]
    schemes: {
      token: { type: http, scheme: bearer }
      login: { type: http, scheme: basic }
      key: { type: apiKey, in: query, name: api_key }
    }
  }
  errors: { 401: Fault, 404: Fault }
}
type Fault = { message: string }
type Item = { name?: string, size: int = 1, box?: { colour: string = "brown" }, ... }

group items {
  /// Test get
  read get(itemId: string, limit = 10): unknown { rest: { route: "GET /items/{itemId}" } }
  /// Test find
  read find(filter?: { ... }, who?: string): unknown {
    rest: { route: "GET /items", header: [who], names: { who: "X-Forwarded-User" }, security: [key] }
  }
  /// Test me
  read me(): unknown { rest: { route: "GET /me", security: [login] } }
  /// Test update
  idempotent write update(itemId: string, body: Item, notify = true, once?: string): unknown {
    rest: { route: "PATCH /items/{itemId}", body: body, header: [once], names: { once: "Idempotency-Key" } }
  }
  /// Test create
  write create(body: Item): unknown { rest: { route: "POST /items", body: body }, dryRun: unknown }
  /// Test upload
  write upload(photo: binary, title: string): void { rest: { route: "POST /photos" } }
  /// Test photo
  read photo(): binary { rest: { route: "GET /photo", servers: "https://files.example.com" } }
  /// Test styles
  read styled(ids: int[], tags: string[], range: { min: int }): unknown {
    rest: { route: "GET /styled/{ids}", style: { ids: matrix, tags: pipeDelimited, range: deepObject } }
  }
  /// Test remove
  write remove(ids?: string[]): void { rest: { route: "DELETE /items" } }
  /// Test local
  read local(): string
}
`;
const SECRET = "op+secret/4f9a==";
const auth = { token: SECRET, key: "query+key/77b1", login: { username: "the-operator", password: 'pass"wörd-51c' } };
const startShopGateway = ({ upstream, ...more } = {}) =>
  startGateway(SOURCE, { upstream: { auth, ...upstream }, ...more });
const item = { itemId: "a" };
const created = { body: { name: "Lamp" } };

test("the upstream gets the operator's credential, and nothing of the caller's", async () => {
  const { call, requests, token, origin } = await startShopGateway({ respond: () => json({ name: "Lamp" }) });
  const headers = { cookie: "session=mine", "x-forwarded-for": "mine", "x-other": "mine" };
  const { json: envelope } = await call("items.get", { itemId: "a b/ü" }, { headers });
  expect(envelope).toMatchObject({ result: { name: "Lamp" }, provenance: { source: origin } });
  expect(requests).toMatchObject([
    { line: "GET /v1/items/a%20b%2F%C3%BC", headers: { authorization: `Bearer ${SECRET}` } },
  ]);

  await call("items.find");
  expect(requests[1].line).toBe("GET /v1/items?api_key=query%2Bkey%2F77b1");
  expect(requests[1].headers).not.toHaveProperty("authorization");
  expect(inspect(requests)).not.toMatch(new RegExp(`${token.split(".")[2]}|dpop|mine|rico`, "i"));
});

test("no default is sent", async () => {
  const { call, requests } = await startShopGateway();
  await call("items.update", { ...item, body: { name: "Lamp", box: {} } });
  await call("items.update", { ...item, body: { size: 1 }, notify: true });
  await call("items.get", item);
  expect(requests.map(({ line, body }) => [line, body])).toEqual([
    ["PATCH /v1/items/a", '{"name":"Lamp","box":{}}'],
    ["PATCH /v1/items/a?notify=true", '{"size":1}'],
    ["GET /v1/items/a", ""],
  ]);
});

test("parameters keep their names and styles", async () => {
  const { call, requests } = await startShopGateway();
  await call("items.styled", { ids: [1, 2], tags: ["a", "b"], range: { min: 3 } });
  expect(decodeURIComponent(requests[0].line)).toBe("GET /v1/styled/;ids=1,2?tags=a|b&range[min]=3");
});

test("only allowed callers may call, including custom handlers", async () => {
  await expect(startShopGateway({ allowedUsers: [] })).rejects.toThrow(/needs `allowedUsers` or `authorize`/);
  const login = createBuiltInIssuer({ issuer: "https://login.example", clientId: "bsig", allowedSubjects: ["ada"] });
  await expect(
    startShopGateway({
      allowedUsers: [],
      issuer: undefined,
      login,
      rest: true,
      authenticate: () => ({ subject: "eve" }),
    }),
  ).rejects.toThrow(/needs `allowedUsers` or `authorize`/);
  const { call, connectAs, requests } = await startShopGateway({
    allowedMachines: ["robot"],
    authorize: ({ input }) => input.itemId !== "hidden",
    handlers: { items: { local: () => "here", me: () => "mine" } },
  });
  const connectAsMachine = (name) => connectAs({ sub: name, client_id: name, act: undefined });
  for (const other of [
    await connectAs({ sub: "user:eve" }),
    await connectAs({ sub: "robot" }),
    await connectAsMachine("user:rico"),
  ]) {
    expect([(await other.call("items.get", item)).code, (await other.call("items.local")).code]).toEqual([
      "forbidden",
      "forbidden",
    ]);
  }
  expect((await call("items.get", { itemId: "hidden" })).code).toBe("forbidden");
  expect([(await call("items.local")).json.result, (await call("items.me")).json.result]).toEqual(["here", "mine"]);
  expect((await call("items.create?dryRun=true", created)).code).toBe("not-implemented");
  expect(requests).toEqual([]);
  expect((await (await connectAsMachine("robot")).call("items.get", item)).status).toBe(200);
});

test("an input cannot leave its route, or set a reserved parameter", async () => {
  const { call, requests } = await startShopGateway();
  const invalidCalls = [
    ...["..", ".", "a/../b", "..\\b", ""].map((itemId) => ["items.get", { itemId }]),
    ...["api_key", "API.KEY", "api_key[]", "access_token", "_method"].map((name) => [
      "items.find",
      { filter: { [name]: "x" } },
    ]),
    ["items.find", { who: "admin" }],
    ["items.remove", { ids: [] }],
    ["items.styled", { ids: [1], tags: [], range: { min: 1 } }],
    ["items.create", { body: { _method: "DELETE" } }],
    ["items.upload", { photo: "no base64", title: "" }],
  ];
  for (const [id, input] of invalidCalls) {
    expect([input, (await call(id, input, { key: crypto.randomUUID() })).code]).toEqual([input, "invalid-input"]);
  }
  expect(requests).toEqual([]);
});

test("a retry is forwarded once, under a key that no other caller can choose", async () => {
  const { call, connectAs, requests } = await startShopGateway();
  const [first, retry] = [
    await call("items.create", created, { key: "k" }),
    await call("items.create", created, { key: "k" }),
  ];
  expect([retry.json, retry.headers["idempotency-replayed"]]).toEqual([first.json, "true"]);
  await (await connectAs({ client_id: "other" })).call("items.create", created, { key: "k" });
  await call("items.update", { ...item, body: {}, once: requests[0].headers["idempotency-key"] });
  const keys = requests.map(({ headers }) => headers["idempotency-key"]);
  expect(keys).toEqual(Array(3).fill(expect.stringMatching(/^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/)));
  expect(new Set(keys).size).toBe(3);
});

test("binary values are base64 in JSON, and a server that only the source names gets no call", async () => {
  const bytes = Buffer.from([137, 80, 0, 255]);
  const { call, requests } = await startShopGateway({
    respond: () => ({ headers: { "content-type": "image/png" }, body: bytes }),
  });
  expect((await call("items.photo")).json.result).toBe(bytes.toString("base64"));
  await call("items.upload", { photo: bytes.toString("base64"), title: "Lamp" }, { key: "k" });
  expect(requests.map(({ line }) => line)).toEqual(["GET /v1/photo", "POST /v1/photos"]);
  const form = await new Response(requests[1].bytes, { headers: requests[1].headers }).formData();
  expect([form.get("title"), Buffer.from(await form.get("photo").arrayBuffer())]).toEqual(["Lamp", bytes]);
});

test("a multipart field that only its media type marks as a file is sent as one", async () => {
  const { call, requests } = await startGateway(`/// Files
group files {
  /// Upload
  write add(file: string @contentMediaType("image/png")): void { rest: { route: "POST /files", consumes: multipart } }
}`);
  await call("files.add", { file: "AP8=" }, { key: "k" });
  const form = await new Response(requests[0].bytes, { headers: requests[0].headers }).formData();
  expect(Buffer.from(await form.get("file").arrayBuffer())).toEqual(Buffer.of(0, 255));
});

describe("the operator's credential", () => {
  test("is withheld wherever a response echoes it", async () => {
    const upstream = {
      headers: { "X-Acme": "header-secret-1", cookie: "a=cookie-secret-1; b=2" },
      nonSecretHeaders: { "X-Version": "2027-01-01" },
    };
    const { call, respond, reported, audited } = await startShopGateway({ upstream });
    const echoes = [
      ["items.get", SECRET],
      ["items.get", "op\\u002Bsecret\\/4f9a\\u003d\\u003d"],
      ["items.get", "op+secret/4f9a"],
      ["items.get", "header-secret-1"],
      ["items.get", "cookie-secret-1"],
      ["items.find", "/items?page=2\\u0026api_key=query%2Bkey%2F77b1"],
      ["items.me", 'pass\\"w\\u00f6rd-51c'],
      ["items.me", Buffer.from(`the-operator:${auth.login.password}`).toString("base64")],
    ];
    for (const [id, echo] of echoes) {
      for (const [status, code] of [
        [200, "invalid-output"],
        [404, "internal"],
        [500, "internal"],
      ]) {
        respond.mockReturnValueOnce({ status, body: `{"message":"You sent ${echo}"}` });
        const { text, ...actual } = await call(id, id === "items.get" ? item : {});
        expect([echo, actual.code, text.includes("You sent")]).toEqual([echo, code, false]);
      }
    }
    expect(inspect([reported, audited], { depth: 9, maxArrayLength: null })).not.toMatch(
      /You sent|4f9a=|77b1[^\da-f]|secret-1/,
    );
    respond.mockReturnValueOnce(json("the-operator uses 2027-01-01"));
    expect((await call("items.me")).json.result).toBe("the-operator uses 2027-01-01");
  });

  test("follows a redirect only within its origin", async () => {
    const otherOrigin = await startUpstream();
    const { call, respond, requests } = await startShopGateway();
    respond.mockReturnValueOnce({ status: 307, headers: { location: "/v1/items/b" } });
    expect([(await call("items.get", item)).status, requests[1].line]).toEqual([200, "GET /v1/items/b"]);
    respond.mockReturnValueOnce({ status: 307, headers: { location: `${otherOrigin.origin}/items/b` } });
    expect([(await call("items.get", item)).code, otherOrigin.requests]).toEqual(["internal", []]);
  });
});

describe("when the upstream fails", () => {
  test("a declared error is passed on, and any other body is not", async () => {
    const { call, respond, reported } = await startShopGateway({ upstream: { maxResponseBytes: 100 } });
    respond.mockReturnValueOnce(json({ message: "Gone", trace: "private" }, 404));
    const { status, json: problem } = await call("items.get", item);
    expect([status, problem.data]).toEqual([404, { message: "Gone" }]);

    const failures = [
      [json({ message: "private" }, 401), "internal", /does not accept the gateway's credential/],
      [{ status: 404, body: "<p>private" }, "internal", /404, which is not declared/],
      [json("private", 429), "rate-limited", /429/],
      [json("private", 502), "unavailable", /502/],
      [{ body: "private" }, "invalid-output", /not JSON/],
      [json("private".repeat(20)), "invalid-output", /more than 100 bytes/],
      [{ body: '{"id":9007199254740993}' }, "invalid-output", /cannot represent exactly/],
      [{ body: "[0.1234567890123456789]" }, "invalid-output", /cannot represent exactly/],
    ];
    for (const [upstreamResponse, code, reason] of failures) {
      respond.mockReturnValueOnce(upstreamResponse);
      const actual = await call("items.get", item);
      expect([actual.code, reported.at(-1)?.message]).toEqual([code, expect.stringMatching(reason)]);
      expect(actual.text + inspect(reported.at(-1).message)).not.toContain("private");
    }
  });

  test("an effect that may have happened is never sent again", async () => {
    const { call, respond, requests } = await startShopGateway();
    for (const [key, failure] of Object.entries({ cut: { disconnect: true }, proxy: json("", 504) })) {
      respond.mockReturnValueOnce(failure);
      expect((await call("items.create", created, { key })).code).toBe("outcome-unknown");
      expect((await call("items.create", created, { key })).code).toBe("outcome-unknown");
    }
    expect(requests).toHaveLength(2);
  });

  test("an effect is sent again after a 429, unless that followed a redirect", async () => {
    const { call, respond, requests } = await startShopGateway({ respond: () => json("", 429) });
    const createTwice = async (key) => [
      (await call("items.create", created, { key })).json.bowline.retryable,
      (await call("items.create", created, { key })).json.bowline.retryable,
    ];
    expect([await createTwice("direct"), requests.length]).toEqual([[true, true], 2]);
    respond.mockReturnValueOnce({ status: 303, headers: { location: "/v1/items/b" } });
    expect([await createTwice("redirected"), requests.length]).toEqual([[false, false], 4]);
  });

  test("an unresponsive upstream times out", async () => {
    const { call } = await startShopGateway({ respond: () => new Promise(() => {}), upstream: { timeoutMs: 50 } });
    expect((await call("items.get", item)).code).toBe("unavailable");
    expect((await call("items.create", created, { key: "k" })).code).toBe("outcome-unknown");
  });

  test("an effect that never arrived may be retried", async () => {
    const { call } = await startShopGateway({ upstream: { baseUrl: `http://127.0.0.1:${await findFreePort()}` } });
    const { code, json: problem } = await call("items.create", created, { key: "k" });
    expect([code, problem.bowline.retryable]).toEqual(["unavailable", true]);
  });
});
