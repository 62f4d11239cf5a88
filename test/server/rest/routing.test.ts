import { expect, test, vi } from "vitest";
import { startRestServer } from "./support.js";

const SOURCE = `
server desk {
  rest: { servers: "https://api.example.com/v1/" }
}
type Ticket = { id: int, title: string }

/// Support tickets
group tickets {
  /// List tickets
  read list(limit = 20, tags?: string[], ids?: int[], filter?: { open?: boolean }): unknown {
    rest: { route: "GET /tickets", style: { filter: deepObject }, explode: { ids: false } }
  }
  /// Get a ticket
  read get(id: int): Ticket {
    rest: { route: "GET /tickets/{id}" }
    errors: { 404: { missing: int }, 410: void }
    deprecated: "2026-10-01"
  }
  /// Get the newest ticket
  read getNewest(): string { rest: { route: "GET /tickets/newest", produces: "text/html" } }
  /// Export a ticket
  read export(id: int, format: string): binary { rest: { route: "GET /tickets/{id}.{format}" } }
  /// Create or replace a ticket
  write put(id: int, title: string): Ticket { rest: { route: "PUT /tickets/{id}", status: [200, 201] } }
  /// Find a ticket
  read find(title: string): Ticket | null {
    rest: { route: "GET /search", status: { 200: Ticket, 204: void } }
  }
  /// Close a ticket
  write close(id: int): string { rest: { route: "POST /tickets/{id}?action=close" } }
  /// Reopen a ticket
  write reopen(id: int): string { rest: { route: "POST /tickets/{id}?action=reopen" } }
  /// Count calls
  write count(step = 1): int
  /// Do nothing
  write touch(): void
}`;

async function startServer(options = {}, source = SOURCE) {
  let count = 0;
  const tickets = {
    list: vi.fn((input) => input),
    get({ id }, context) {
      context.setHeader("Cache-Control", "max-age=60");
      if (id === 500) throw new Error("a secret");
      if (id === 410) context.error(410);
      return id === 1 ? { id, title: "Printer", hidden: true } : context.error(404, { missing: id });
    },
    getNewest: () => "<b>é</b>",
    export: ({ id, format }) => btoa(`${id}\xff${format}`),
    put: vi.fn((input, { setStatus, setHeader }) => {
      if (input.id > 1) setStatus(201);
      setHeader("Location", input.title === "split" ? "/a\r\nb: c" : `/v1/tickets/${input.id}`);
      return input;
    }),
    find: ({ title }) => (title === "Printer" ? { id: 1, title } : null),
    close: () => "closed",
    reopen: () => "reopened",
    count: ({ step }) => (count += step),
    touch: vi.fn(),
  };
  return { ...(await startRestServer(source, { tickets }, options)), tickets };
}

test("routes are served under the server URL's path, and only with the option", async () => {
  const { request, handler, audited } = await startServer();
  const response = await request("GET /v1/tickets/1");
  expect(response.json).toEqual({ id: 1, title: "Printer" });
  expect(response.headers).toMatchObject({ "cache-control": "max-age=60", deprecation: "@1790812800" });
  expect(audited).toMatchObject([{ capability: "tickets.get", status: 200, outcome: "ok" }]);
  expect(["/v1/tickets", "/tickets", "/v1/tickets/", "/v1/other"].map(handler.owns)).toEqual([
    true,
    false,
    false,
    false,
  ]);
  expect((await (await startServer({ rest: undefined })).request("GET /v1/tickets/1")).status).toBe(404);
  expect((await (await startServer({ rest: { basePath: "/api" } })).request("GET /api/tickets/1")).status).toBe(200);
});

test("the most specific route wins, and a route's own query selects it", async () => {
  const { request } = await startServer();
  expect(await request("GET /v1/tickets/newest")).toMatchObject({
    text: "<b>é</b>",
    headers: { "content-type": "text/html; charset=utf-8", "content-security-policy": "sandbox" },
  });
  expect(await request("GET /v1/tickets/7.pdf")).toMatchObject({
    headers: { "content-type": "application/octet-stream", "content-length": "5" },
  });
  expect((await request("POST /v1/tickets/1?action=close")).json).toBe("closed");
  expect((await request("POST /v1/tickets/1?action=reopen")).json).toBe("reopened");
  expect((await request("POST /v1/tickets/1?action=other")).status).toBe(404);
});

test("a route never takes a path that the server itself uses", async () => {
  const source = `/// Pages
group tickets {
  /// List
  read list(name: string): unknown { rest: { route: "GET /{name}" } }
  /// Check
  read find(): null { rest: { route: "GET /healthz" } }
}`;
  const { request, reported } = await startServer({}, source);
  expect((await request("GET /a")).json).toEqual({ name: "a" });
  expect((await request("GET /healthz")).json).toMatchObject({ status: "ok" });
  expect(reported.map(String)).toEqual([expect.stringContaining("The route GET /healthz is not served")]);
});

test("a capability without a route is at POST /<group>/<name>", async () => {
  const { request } = await startServer();
  expect((await request("POST /v1/tickets/count", { json: { step: 2 } })).json).toBe(2);
  expect((await request("POST /v1/tickets/count")).json).toBe(3);
  expect(await request("POST /v1/tickets/touch", { json: {} })).toMatchObject({ status: 204, text: "" });
});

test("queries from other clients are decoded too", async () => {
  const { request } = await startServer();
  const list = async (query) => (await request(`GET /v1/tickets?${query}`)).json;
  expect(await list("tags=a+b&limit=05")).toEqual({ limit: 5, tags: ["a b"] });
  expect(await list("tags[]=a&tags[]=b&filter[open]=true")).toEqual({
    limit: 20,
    tags: ["a", "b"],
    filter: { open: true },
  });
  expect(await list(new URLSearchParams({ ids: "1,2" }))).toEqual({ limit: 20, ids: [1, 2] });
});

test.each([
  ["GET /v1/tickets?limit=many", {}, 422, "limit"],
  ["GET /v1/tickets?limit=1&limit=2", {}, 422, "limit"],
  ["GET /v1/tickets?limt=1", {}, 422, "did you mean limit"],
  ["GET /v1/tickets?limit=9007199254740993", {}, 422, "cannot hold exactly"],
  ["GET /v1/tickets?tags=%E0%A4", {}, 400, "not percent-encoded UTF-8"],
  ["GET /v1/tickets/%zz", {}, 400, "not percent-encoded UTF-8"],
  [`GET /v1/tickets?filter${"[a]".repeat(40)}=1`, {}, 413, "nests deeper"],
  ["POST /v1/tickets/touch?dryRun=true", {}, 422, "is not a query parameter"],
  ["POST /v1/tickets/touch", { json: { only: 1 } }, 400, "takes no request body"],
  ["PUT /v1/tickets/1", { json: { id: 2, title: "a" } }, 422, "is not a property of the request body"],
  ["PUT /v1/tickets/1?title=a", { json: {} }, 422, "is not a query parameter"],
  ["PUT /v1/tickets/1", { json: [] }, 422, "must be an object"],
  ["PUT /v1/tickets/1", { body: '{"title":"a"}' }, 415, "application/json"],
  ["PUT /v1/tickets/1", { body: "{", headers: { "content-type": "application/json" } }, 400, "not JSON"],
  ["PUT /v1/tickets/1", { json: { title: "a".repeat(2000) } }, 413, "limit of 1000 bytes"],
])("%s %j is rejected with %i", async (line, init, status, detail) => {
  const { request, tickets } = await startServer({ limits: { maxBodyBytes: 1000 } });
  const response = await request(line, init);
  expect(response).toMatchObject({ status, headers: { "content-type": "application/problem+json" } });
  expect(response.json.detail).toContain(detail);
  for (const handler of [tickets.list, tickets.put, tickets.touch]) expect(handler).not.toHaveBeenCalled();
});

test("statuses and declared errors are sent as declared", async () => {
  const { request } = await startServer();
  expect((await request("PUT /v1/tickets/1", { json: { title: "a" } })).status).toBe(200);
  expect((await request("GET /v1/search?title=Printer")).status).toBe(200);
  expect((await request("GET /v1/search?title=Other")).status).toBe(204);
  expect(await request("GET /v1/tickets/2")).toMatchObject({
    status: 404,
    text: '{"missing":2}',
    headers: { "content-type": "application/json", "cache-control": "max-age=60" },
  });
  expect(await request("GET /v1/tickets/410")).toMatchObject({ status: 410, text: "" });
  const failure = await request("GET /v1/tickets/500");
  expect(failure).toMatchObject({ code: "internal", headers: { "cache-control": "private, no-store" } });
  expect(failure.text).not.toContain("secret");
  expect((await request("PUT /v1/tickets/1", { json: { title: "split" } })).code).toBe("internal");
});

test("an idempotency key replays the status, the headers and the receipt", async () => {
  const { request, tickets, createToken } = await startServer();
  const init = { json: { title: "a" }, headers: { "idempotency-key": "k" } };
  const first = await request("PUT /v1/tickets/2", init);
  expect(first).toMatchObject({ status: 201, headers: { location: "/v1/tickets/2" } });
  expect(first.headers["bowline-receipt"].split(".")).toHaveLength(3);
  expect(await request("PUT /v1/tickets/2", init)).toMatchObject({
    status: 201,
    text: first.text,
    headers: {
      location: "/v1/tickets/2",
      "idempotency-replayed": "true",
      "bowline-receipt": first.headers["bowline-receipt"],
    },
  });
  expect((await request("PUT /v1/tickets/3", init)).code).toBe("idempotency-key-reused");
  expect(tickets.put).toHaveBeenCalledOnce();
  await request("PUT /v1/tickets/2", { ...init, token: await createToken({ sub: "user:ann" }) });
  expect(tickets.put).toHaveBeenCalledTimes(2);
});

test("HEAD, OPTIONS, 405 and CORS", async () => {
  const origin = "https://app.example.com";
  const { request } = await startServer({ allowedOrigins: [origin] });
  expect(await request("HEAD /v1/tickets/1")).toMatchObject({
    status: 200,
    text: "",
    headers: { "content-length": "26" },
  });
  const allow = "GET, HEAD, PUT, POST, OPTIONS";
  expect(await request("PATCH /v1/tickets/1")).toMatchObject({ status: 405, headers: { allow } });
  expect(await request("OPTIONS /v1/tickets/1", { token: "" })).toMatchObject({ status: 204, headers: { allow } });

  const preflight = { "access-control-request-method": "PUT", "access-control-request-headers": "authorization,x-key" };
  expect(
    (await request("OPTIONS /v1/tickets/1", { token: "", headers: { origin, ...preflight } })).headers,
  ).toMatchObject({
    "access-control-allow-origin": origin,
    "access-control-allow-methods": allow,
    "access-control-allow-headers": "authorization,x-key",
  });
  const foreign = await request("OPTIONS /v1/tickets/1", {
    headers: { origin: "https://other.example", ...preflight },
  });
  expect(foreign.headers).not.toHaveProperty("access-control-allow-origin");
  const response = await request("PUT /v1/tickets/1", { json: { title: "a" }, headers: { origin } });
  expect(response.headers["access-control-expose-headers"]).toMatch(/bowline-receipt.*location/);
});

test("an empty nested form field is an empty list, unless it has an index", async () => {
  const source = `/// Tickets
group tickets {
  /// Echo
  write list(files: { cleared: string[], blank: string[] }): unknown {
    rest: { route: "POST /echo", consumes: form, style: { files: deepObject } }
  }
}`;
  const { request } = await startServer({}, source);
  const response = await request("POST /echo", { body: new URLSearchParams("files[cleared]=&files[blank][0]=") });
  expect(response.json).toEqual({ files: { cleared: [], blank: [""] } });
});

test("decodes deepObject lists whose names end in brackets", async () => {
  const source = `/// Tickets
group tickets {
  /// Echo
  read list(tags: string[], ranges: { from: int }[]): unknown {
    rest: { route: "GET /echo", style: { tags: deepObject, ranges: deepObject }, names: { tags: "tag[]", ranges: "range[]" } }
  }
}`;
  const { request } = await startServer({}, source);
  const response = await request("GET /echo?tag[]=a&tag[]=b&range[0][from]=1");
  expect(response.json).toEqual({ tags: ["a", "b"], ranges: [{ from: 1 }] });
});
