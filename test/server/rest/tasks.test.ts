import { expect, test, vi } from "vitest";
import { toRestBindingModel } from "../../../compiler/rest-binding.js";
import { loadSdk } from "../../../scripts/rest-round-trip/load-sdk.js";
import { createLatch } from "../bowline/support.js";
import { startRestServer } from "./support.js";

const SOURCE = `
/// Orders
group orders {
  /// Refund an order
  destructive refund(id: int): { refunded: int } {
    rest: { route: "POST /orders/{id}/refund", status: 201 }
    errors: { "4XX": { reason: string } }
    dryRun: { amount: int }
  }
  /// Export the orders
  async write export(): string { rest: { route: "POST /exports", produces: "text/csv" } }
  /// Archive the orders
  async write archive(): int | null { rest: { route: "POST /archives", status: { 200: int, 202: void } } }
  /// Purge the orders
  async destructive purge(): int
  /// Count the visitors
  write visit(): int { public: true }
}`;
const PAGE = "https://example.com/approvals/";

async function startServer(options = {}) {
  const latch = createLatch();
  let visitCount = 0;
  const orders = {
    refund: vi.fn(({ id }, context) => {
      context.setHeader("x-refund", id);
      return id === 9 ? context.error(409, { reason: "paid out" }) : { refunded: id };
    }),
    refundDryRun: vi.fn(() => ({ amount: 5 })),
    export: async (_input, { progress }) => {
      progress({ percent: 50 });
      await latch.opened;
      return "a,b";
    },
    archive: () => latch.opened.then(() => 3),
    purge: vi.fn(() => 7),
    visit: () => ++visitCount,
  };
  const approvals = { prompt: ({ id }) => ({ method: "page", url: PAGE + id }) };
  const defaults = { approvals, tasks: { quickMs: 1 }, rest: { firstPartyClients: ["web"] } };
  const server = await startRestServer(SOURCE, { orders }, { ...defaults, ...options });
  async function approve(id) {
    const { approver, digest } = await server.handler.approvals.find(id);
    await server.handler.approvals.decide(id, approver, { verdict: "approved", digest });
  }
  const connect = () =>
    loadSdk(toRestBindingModel(server.model))({ baseUrl: server.origin, auth: { bearer: server.token } }).orders;
  return { ...server, orders, latch, approve, connect };
}

test("a call that needs approval gets 403 with the page, and runs once after the approval", async () => {
  const { request, orders, approve, createToken } = await startServer();
  const { status, code, json, headers } = await request("POST /orders/4/refund");
  expect([status, code, json.approval.url]).toEqual([403, "approval-required", PAGE + json.approval.id]);
  expect(json.detail).toContain(json.approval.url);
  expect((await request(`GET ${headers.location}/result`)).code).toBe("approval-required");
  expect(orders.refund).not.toHaveBeenCalled();

  await approve(json.approval.id);
  expect(await request(`GET ${headers.location}/result`)).toMatchObject({
    status: 201,
    json: { refunded: 4 },
    headers: { "x-refund": "4" },
  });
  expect(orders.refund).toHaveBeenCalledOnce();
  const token = await createToken({ sub: "user:ann" });
  for (const line of [`GET ${json.task}`, `GET ${json.task}/result`, `DELETE ${json.task}`]) {
    expect([(await request(line, { token })).status, (await request(line, { token: "" })).status]).toEqual([404, 401]);
  }
});

test("202 is sent only if it is preferred or declared; otherwise the task is awaited", async () => {
  const { request, latch } = await startServer();
  const awaited = request("POST /exports");
  const preferred = await request("POST /exports", { headers: { prefer: "wait=1, respond-async" } });
  expect(preferred).toMatchObject({
    status: 202,
    headers: { "preference-applied": "respond-async", location: preferred.json.task },
  });
  const declared = await request("POST /archives");
  expect(declared.status).toBe(202);
  latch.open();
  expect(await awaited).toMatchObject({
    status: 200,
    text: "a,b",
    headers: { "content-type": "text/csv; charset=utf-8" },
  });
  expect(await request(`GET ${declared.headers.location}/result`)).toMatchObject({ status: 200, json: 3 });
});

test("an awaited task that outlasts the timeout gets 504 with its URL", async () => {
  const { request, latch } = await startServer({ limits: { timeoutMs: 20 } });
  const { code, json } = await request("POST /exports");
  expect(code).toBe("timeout");
  latch.open();
  await expect
    .poll(async () => (await request(`GET ${json.task}`)).json)
    .toMatchObject({ state: "succeeded", result: "a,b" });
});

test("the SDK follows tasks, and tells problems from declared errors", async () => {
  const { connect, approve, latch, orders } = await startServer();
  const client = connect();
  const onUpdate = ({ approval }) => approval && approve(approval.id);
  expect(await client.refund.withEnvelope({ id: 4 }, { onUpdate })).toMatchObject({
    result: { refunded: 4 },
    receipt: expect.any(String),
  });
  await expect(client.refund({ id: 9 }, { onUpdate })).rejects.toMatchObject({
    code: "declared-error",
    data: { reason: "paid out" },
  });
  const invalid = await client.refund({ id: "x" }).catch((error) => error);
  expect([invalid.code, client.refund.isError(invalid, 422)]).toEqual(["invalid-input", false]);
  expect(await client.refund.dryRun({ id: 4 })).toEqual({ amount: 5 });

  const parked = await client.refund.start({ id: 5 });
  expect(parked.latest.state).toBe("awaiting_approval");
  await parked.cancel();
  await expect(parked.result()).rejects.toMatchObject({ code: "cancelled" });
  expect(orders.refund).toHaveBeenCalledTimes(2);

  const { url } = await client.export.start();
  const resumed = await client.export.resume(url);
  latch.open();
  expect(await resumed.result()).toBe("a,b");
  await expect(client.refund.resume(url)).rejects.toMatchObject({ code: "not-found" });
  await expect(client.export.resume(url.replace("localhost", "127.0.0.1"))).rejects.toMatchObject({
    code: "not-found",
  });
});

test("aborting an awaited call of the SDK cancels its task", async () => {
  const { connect, request } = await startServer();
  const controller = new AbortController();
  const onUpdate = vi.fn(() => controller.abort());
  await expect(connect().refund({ id: 4 }, { signal: controller.signal, onUpdate })).rejects.toMatchObject({
    code: "cancelled",
  });
  const { pathname } = new URL(onUpdate.mock.calls[0][0].url);
  expect((await request(`GET ${pathname}`)).json.state).toBe("cancelled");
});

test("only the user tokens of a first-party client skip step-up, and only over REST", async () => {
  const { request, createToken, orders, send, tokenWith, audited } = await startServer({
    machineApprover: () => "user:rico",
  });
  const refund = async (claims) =>
    request("POST /orders/4/refund", { token: await createToken({ client_id: "web", ...claims }) });
  for (const claims of [{ client_id: "app" }, { act: { sub: "agent:1" } }, { sub: "web" }]) {
    expect((await refund(claims)).code).toBe("approval-required");
  }
  const headers = { "content-type": "application/json", "idempotency-key": "k" };
  const scope = (await request("POST /orders/4/refund", { token: await createToken({ scope: "" }) })).json.bowline
    .scope;
  const scoped = await tokenWith({ client_id: "web", scope });
  expect(
    (await send("/bowline/v1/call/orders.refund", { method: "POST", body: '{"id":4}', headers, token: scoped })).status,
  ).toBe(202);
  expect(orders.refund).not.toHaveBeenCalled();

  expect((await refund({})).status).toBe(201);
  expect(audited.at(-1)).toMatchObject({ capability: "orders.refund", outcome: "ok" });
  expect((await request("POST /orders/purge", { token: await createToken({ client_id: "web" }) })).json).toBe(7);
});

test("credentials, scopes and authorize guard calls and dry runs", async () => {
  const authorize = ({ input }) => input.id !== 6;
  const { request, createToken, orders, origin, tokenWith } = await startServer({ authorize });
  const web = { client_id: "web" };
  for (const line of ["POST /orders/4/refund", "POST /_dry-run/orders/4/refund"]) {
    expect(await request(line, { token: "" })).toMatchObject({
      status: 401,
      headers: { "www-authenticate": expect.stringMatching(/^Bearer/) },
    });
    for (const token of [await createToken({ ...web, aud: `${origin}/mcp` }), await tokenWith(web)]) {
      expect((await request(line, { token })).status).toBe(401);
    }
    expect(await request(line, { token: await createToken({ ...web, scope: "" }) })).toMatchObject({
      code: "insufficient-scope",
      headers: { "www-authenticate": expect.stringMatching(/error="insufficient_scope", scope="orders:/) },
    });
    expect((await request(line.replace("4", "6"), { token: await createToken(web) })).code).toBe("forbidden");
  }
  for (const handler of [orders.refund, orders.refundDryRun]) expect(handler).not.toHaveBeenCalled();
});

test("a public call needs no token, and is never replayed from a key", async () => {
  const { request } = await startServer();
  const visit = async () =>
    (await request("POST /orders/visit", { token: "", headers: { "idempotency-key": "k" } })).json;
  expect([await visit(), await visit()]).toEqual([1, 2]);
});

test("the SDK's retries never repeat an effect", async () => {
  const source = `/// Orders
group orders {
  /// Charge an order
  write charge(): void { rest: { route: "PUT /charge" } }
  /// Count a visit
  write visit(): void { public: true, rest: { route: "PUT /visit" } }
}`;
  const fail = () => Promise.reject(new Error("after the effect"));
  const orders = { charge: vi.fn(fail), visit: vi.fn(fail) };
  const { model, origin, token } = await startRestServer(source, { orders });
  const client = loadSdk(toRestBindingModel(model))({ baseUrl: origin, auth: { bearer: token }, retries: 1 });
  for (const name of ["charge", "visit"]) {
    await expect(client.orders[name]()).rejects.toMatchObject({ code: "internal" });
    expect(orders[name]).toHaveBeenCalledOnce();
  }
});
