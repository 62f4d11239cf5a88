import { expect, test, vi } from "vitest";
import { refreshOnUnauthorized } from "../../../entries/runtime-client.js";
import { getRejection } from "../../support/rejection.js";
import { createRestOperation, respondWithJson, startMockServer } from "./support.js";

const GET = { route: "GET /x/{id}" };
const API = { schemes: { token: { authorization: "Bearer" } }, security: [["token"]] };

test("interceptors wrap each attempt in order, and know the operation", async () => {
  const { url, seen } = await startMockServer(respondWithJson({}, 503, { "retry-after": "0" }), respondWithJson(1));
  const log = [];
  const createInterceptor = (name) => async (request, next) => {
    request.headers.append("x-order", name);
    const response = await next(request);
    log.push(`${name} ${request.operation.id} ${request.operation.route} ${response.status}`);
    return response;
  };
  const options = { baseUrl: url, interceptors: [createInterceptor("a"), createInterceptor("b")] };
  expect(await createRestOperation(GET, options)({ id: 1 })).toBe(1);
  expect(seen.map(({ headers }) => headers["x-order"])).toEqual(["a, b", "a, b"]);
  expect(log).toEqual(["b", "a", "b", "a"].map((name, index) => `${name} g.op GET /x/{id} ${index < 2 ? 503 : 200}`));
});

test("an interceptor may respond by itself, its error is not retried, and the timeout covers it", async () => {
  const call = (interceptor, timeoutMs?) =>
    createRestOperation(GET, { baseUrl: "http://localhost", timeoutMs, interceptors: [interceptor] })({ id: 1 });
  expect(await call(async () => Response.json("cached"))).toBe("cached");
  const failing = vi.fn(() => Promise.reject(new RangeError("own")));
  expect([await getRejection(call(failing)), failing.mock.calls.length]).toEqual([new RangeError("own"), 1]);
  expect((await getRejection(call(() => new Promise(() => {}), 5))).code).toBe("timeout");
});

test("fetch options are merged, and cannot turn off the handling of redirects", async () => {
  const fetch = vi.fn(async (_url, _init) => Response.json(1));
  const fetchOptions = { credentials: "include", cache: "default", redirect: "follow" };
  const operation = createRestOperation(GET, { baseUrl: "http://localhost", fetch, fetchOptions });
  await operation({ id: 1 }, { fetchOptions: { cache: "no-store" } });
  expect(fetch.mock.calls[0][1]).toMatchObject({ credentials: "include", cache: "no-store", redirect: "manual" });
});

/** A POST whose server accepts only the token `new`. */
async function createProtectedOperation(refresh, options?) {
  const { url, seen } = await startMockServer((response, request, count) =>
    respondWithJson(1, request.headers.authorization === "Bearer new" ? 200 : 401)(response, request, count),
  );
  const session = { token: "old" };
  const interceptors = [refreshOnUnauthorized(() => refresh(session), options)];
  const settings = { baseUrl: url, auth: { token: () => session.token }, interceptors };
  return { operation: createRestOperation({ route: "POST /x", others: "body" }, settings, {}, API), seen };
}

test("concurrent 401 responses share one refresh, and each request is sent again", async () => {
  const refresh = vi.fn(async (session) => Object.assign(session, { token: "new" }));
  const { operation, seen } = await createProtectedOperation(refresh);
  expect(await Promise.all([1, 2, 3].map(() => operation({ a: 1 })))).toEqual([1, 1, 1]);
  expect([refresh.mock.calls.length, seen.map(({ text }) => text)]).toEqual([1, Array(6).fill('{"a":1}')]);
});

test("a second 401 ends the call, a failed refresh is tried again later, and an operation can be exempt", async () => {
  const refresh = vi.fn().mockRejectedValueOnce(new Error("signed out"));
  const { operation, seen } = await createProtectedOperation(refresh);
  expect((await getRejection(operation())).message).toBe("signed out");
  expect([(await getRejection(operation())).status, seen.length]).toEqual([401, 3]);
  const exempt = await createProtectedOperation(refresh, { except: ["g.op"] });
  expect([(await getRejection(exempt.operation())).status, refresh.mock.calls.length]).toEqual([401, 2]);
});
