import { gzipSync } from "node:zlib";
import { build } from "esbuild";
import { expect, test } from "vitest";
import { getRejection } from "../../support/rejection.js";
import { getTypeErrors } from "../support.js";
import {
  content,
  createEmptyProject,
  createOpenApi,
  generateSdk,
  INT,
  list,
  loadSdk,
  object,
  ref,
  STRING,
} from "./support.js";

const parameter = (location, name, schema = STRING, others = {}) => ({
  in: location,
  name,
  schema,
  required: location === "path",
  ...others,
});
const ID = parameter("path", "id");
const USER = {
  200: content(ref("User")),
  304: { description: "" },
  404: content(object({ message: STRING, code: INT }, "message")),
};
const FORM = object({ name: STRING, tags: list(STRING), note: { type: ["string", "null"] } });
const FILE = { type: "string", format: "binary" };
const DOCUMENT = createOpenApi(
  {
    "/users/{id}": {
      get: { operationId: "get", parameters: [ID, parameter("query", "page", INT)], responses: USER },
      put: { operationId: "update", parameters: [ID], requestBody: content(FORM, "application/x-www-form-urlencoded") },
    },
    "/users": {
      get: {
        operationId: "list",
        parameters: [parameter("query", "pageable", object({ page: INT, sort: list(STRING) }))],
      },
      post: {
        operationId: "create",
        parameters: [parameter("header", "X-Idempotency-Key")],
        requestBody: content(ref("User")),
        security: [{ token: [] }],
      },
      delete: {
        operationId: "remove",
        parameters: [
          parameter("query", "ids", list(STRING)),
          parameter("query", "filter", object({ ids: list(STRING) })),
        ],
      },
    },
    "/users/{id}/friends": { post: { operationId: "addFriend", parameters: [ID], requestBody: content(ref("User")) } },
    "/team": { get: { operationId: "getTeam", responses: { 200: content(object({ id: INT, owner: ref("User") })) } } },
    "/teams": {
      get: {
        operationId: "listTeams",
        parameters: [parameter("query", "page", INT)],
        security: [{ key: [] }],
        responses: { 200: { ...content(list(STRING)), headers: { Link: { schema: STRING } } } },
      },
    },
    "/counts": { get: { operationId: "getCounts", responses: { 200: content(list(INT)) } } },
    "/score": { get: { operationId: "getScore", responses: { 200: content({ type: "number" }) } } },
    "/maybe": { get: { operationId: "find", responses: { 200: content({ anyOf: [ref("User"), { type: "null" }] }) } } },
    "/files/{id}.txt": {
      get: {
        operationId: "read",
        parameters: [ID, parameter("cookie", "c")],
        security: [{ key: [] }],
        responses: { 200: content(STRING, "text/plain") },
      },
      post: {
        operationId: "upload",
        parameters: [ID],
        requestBody: content(object({ file: FILE }), "multipart/form-data"),
      },
    },
    "/events": { get: { operationId: "watch", responses: { 200: content(ref("User"), "text/event-stream") } } },
  },
  {
    User: object(
      { name: STRING, id: { ...INT, format: "int64" }, count: INT, rank: ref("Rank"), friends: list(ref("User")) },
      "name",
    ),
    Rank: INT,
  },
  {
    servers: [{ url: "http://localhost/v1" }],
    components: {
      securitySchemes: { token: { type: "http", scheme: "bearer" }, key: { type: "apiKey", in: "query", name: "key" } },
    },
  },
);

const respondWithUser = () => Response.json({ name: "a" });

/** The first test loads it for the others. */
let sdk: Awaited<ReturnType<typeof loadSdk>>;

test("one function is typed, and bundles without the other operations and features", async () => {
  const directory = createEmptyProject();
  generateSdk(directory, DOCUMENT);
  directory.write({ "both.ts": 'export * from "./sdk/functions.js"; export { createClient } from "./sdk/index.js";' });
  sdk = await loadSdk(directory, "both.ts");

  directory.write({
    "one.ts": 'import { apiGet, createConnection } from "./sdk/functions.js"; apiGet(createConnection(), { id: "a" });',
  });
  const { outputFiles } = await build({
    entryPoints: [directory.path("one.ts")],
    bundle: true,
    minify: true,
    format: "esm",
    write: false,
  });
  expect(outputFiles[0].text).not.toMatch(/multipart|deepObject|event-stream|Basic|respond-async|\/maybe|Rate limited/);
  expect(gzipSync(outputFiles[0].contents, { level: 9 }).length).toBeLessThan(3939);

  directory.write({
    "main.ts": `import { same } from "./assert.js";
import { apiGet, bindOperation, createConnection, isError, withResponse } from "./sdk/functions.js";
import type { User } from "./sdk/index.js";
const connection = createConnection({ auth: { token: "t" }, fetchOptions: { credentials: "include" } });
const user = await apiGet(connection, { id: "a" }, { timeoutMs: 1 });
const { result } = await withResponse(connection, apiGet, { id: "a" });
export const values: [User, User, Response, unknown] = [user, result, await bindOperation(connection, apiGet).raw({ id: "a" }), same];
export const getMessage = (error: unknown): string => (isError(apiGet, error, 404) ? error.data.message + error.headers.get("a") + error.status.toFixed() : "");
// @ts-expect-error: id is required
await apiGet(connection);
// @ts-expect-error: id is a string
await withResponse(connection, apiGet, { id: 1 });`,
  });
  expect(getTypeErrors(directory)).toBe("");
});

/** Calls `name` as a function and as a client method, expects the same of both, and returns that. */
async function callBoth(name, input, respond = respondWithUser, options = {}) {
  const outcomes = [];
  for (const isFunction of [true, false]) {
    const requests = [];
    async function fetch(url, init) {
      const request = new Request(url, init);
      const text = `${url} ${JSON.stringify([...request.headers])} ${await request.text()}`;
      requests.push(`${request.method} ${text.replace(/bsig-\w+|[\da-f-]{36}/g, "RANDOM")}`);
      return respond(requests.length);
    }
    const settings = { fetch, auth: { token: "t", key: "k" }, ...options };
    const call = isFunction
      ? sdk[`api${name[0].toUpperCase()}${name.slice(1)}`](sdk.createConnection(settings), input)
      : sdk.createClient(settings).api[name](input);
    const outcome = await call.then(
      async (result) => ({
        result: name === "watch" ? (await result[Symbol.asyncIterator]().next()).value.data : result,
      }),
      ({ code, status, data, problem }) => ({ code, status, data, field: problem.bowline.field }),
    );
    outcomes.push({ ...outcome, requests });
  }
  expect(outcomes[0]).toEqual(outcomes[1]);
  return outcomes[0];
}

test.each([
  ["get", { id: "a/b?é#", page: 2n }, "GET http://localhost/v1/users/a%2Fb%3F%C3%A9%23?page=2 "],
  ["get", { id: "a", page: null }, "/users/a ["],
  ["list", { pageable: { page: 1, sort: ["watts", "label"] } }, "/users?page=1&sort=watts&sort=label "],
  ["list", { pageable: { page: 1, sort: [] } }, "/users?page=1 "],
  ["update", { id: "a", body: { name: "n", tags: [], note: null } }, "name=n&tags=&note="],
  [
    "create",
    { body: { name: "a" } },
    '["authorization","Bearer t"],["content-type","application/json"],["x-idempotency-key","RANDOM"]] {"name":"a"}',
  ],
  [
    "addFriend",
    { id: "a", body: { name: "b", id: 2n ** 60n } },
    '"application/json"]] {"name":"b","id":1152921504606846976}',
  ],
  ["addFriend", { id: "a" }, '/users/a/friends [["accept","application/json"]] '],
  ["read", { id: "a", c: "1" }, '/files/a.txt?key=k [["accept","text/plain"],["cookie","c=1"]]'],
  ["upload", { id: "a", body: { file: new Blob(["bytes"]) } }, "\r\n\r\nbytes\r\n--RANDOM--"],
])("%s sends its input (%#)", async (name, input, expected) => {
  expect((await callBoth(name, input)).requests).toEqual([expect.stringContaining(expected)]);
});

test.each([
  ...["..", ".", "a/../b", "", undefined, 2 ** 53, Number.NaN].map((id) => ["get", { id }, "/id"]),
  ["get", { id: "a", typo: 1 }, "/typo"],
  ["addFriend", { id: "a", name: "b" }, "/name"],
  ["addFriend", { id: "a", body: { name: "b", count: Number.NaN } }, "/body/count"],
  ["remove", { ids: [] }, "/ids"],
  ["remove", { filter: { ids: [] } }, "/filter/ids"],
])("%s rejects its input, with no status (%#)", async (name, input, field) => {
  expect(await callBoth(name, input)).toEqual({ code: "invalid-input", status: undefined, field, requests: [] });
});

test.each([
  ["get", "", 200, { code: "invalid-output", status: 200 }],
  ["get", "null", 200, { code: "invalid-output", status: 200 }],
  ["get", null, 204, { code: "invalid-output", status: 204 }],
  ["get", "<html>", 200, { code: "invalid-output", status: 200, data: "<html>" }],
  ["get", '{"name":"a","new":9007199254740993}', 200, { result: { new: 9007199254740993n } }],
  ["get", '{"message":"No"}', 404, { code: "declared-error", status: 404, data: { message: "No" } }],
  ["get", "<html>", 404, { code: "http-error", status: 404, data: "<html>" }],
  ["get", null, 304, { code: "declared-error", status: 304 }],
  ["find", "", 200, { result: null }],
  ["find", null, 204, { result: null }],
  ["watch", 'data: {"name":"a"}\n\n', 200, { result: { name: "a" } }],
])("%s reads %j with status %i", async (name, body, status, expected) => {
  const headers = { "content-type": name === "watch" ? "text/event-stream" : "application/json" };
  const input = name === "get" ? { id: "a" } : {};
  expect(await callBoth(name, input, () => new Response(body, { status, headers }))).toMatchObject(expected);
});

const LONG = 9007199254740993n;
const REJECTED = { code: "invalid-output" };

test.each([
  ["get", `{"name":"a","count":${LONG}}`, REJECTED],
  ["get", `{"name":"a","id":${LONG}}`, { result: { id: LONG } }],
  ["get", `{"name":"a","friends":[{"name":"b","count":-${LONG}}]}`, REJECTED],
  ["get", `{"name":"a","rank":${LONG}}`, REJECTED],
  ["getTeam", `{"id":${LONG}}`, REJECTED],
  ["getTeam", `{"owner":{"name":"a","id":${LONG}}}`, { result: { owner: { id: LONG } } }],
  ["getCounts", `[${LONG}]`, REJECTED],
  ["getScore", "100000000000000000000", { result: 1e20 }],
  ["getScore", `${LONG}`, REJECTED],
])("%s reads the long integer in %s by its type", async (name, body, expected) => {
  expect(await callBoth(name, name === "get" ? { id: "a" } : {}, () => new Response(body))).toMatchObject(expected);
});

test("an error with a long integer in a `number` is not the declared one", async () => {
  const respond = () => new Response(`{"message":"No","code":${LONG}}`, { status: 404 });
  expect((await getRejection(sdk.apiGet(sdk.createConnection({ fetch: respond }), { id: "a" }))).code).toBe(
    "http-error",
  );
  expect((await getRejection(sdk.createClient({ fetch: respond }).api.get({ id: "a" }))).code).toBe("http-error");
});

test("the link to the next page has no API key, and its request has one", async () => {
  const urls = [];
  async function fetch(url) {
    urls.push(url);
    return Response.json([], { headers: { link: "<http://localhost/v1/teams?key=k&page=2>; rel=next" } });
  }
  const connection = sdk.createConnection({ fetch, auth: { key: "k" } });
  const { nextPageParam } = await sdk.apiListTeamsPage(connection);
  expect(nextPageParam).toBe("http://localhost/v1/teams?page=2");
  await sdk.apiListTeamsPage(connection, {}, { pageParam: nextPageParam });
  expect(urls).toEqual(["http://localhost/v1/teams?key=k", "http://localhost/v1/teams?page=2&key=k"]);
});

test("a failure without a response has no status", async () => {
  const options = { retries: 0, timeoutMs: 20 };
  expect(await callBoth("get", { id: "a" }, () => Promise.reject(new Error("lost")), options)).toMatchObject({
    code: "network-error",
    status: undefined,
  });
  expect(await callBoth("get", { id: "a" }, () => new Promise(() => {}), options)).toMatchObject({
    code: "timeout",
    status: undefined,
  });
});

test("no credential and no header of an interceptor follows a redirect to another origin", async () => {
  const respond = (count) => (count === 1 ? Response.redirect("http://localhost:2/x?key=k") : respondWithUser());
  const interceptors = [
    (request, next) => next({ ...request, headers: new Headers([...request.headers, ["x-signature", "s"]]) }),
  ];
  for (const name of ["get", "read"]) {
    const { requests } = await callBoth(name, { id: "a" }, respond, { headers: { authorization: "a" }, interceptors });
    expect(requests[0]).toContain("x-signature");
    expect(requests[1]).not.toMatch(name === "read" ? /authorization|signature|key/ : /authorization|signature/);
  }
});

test("a POST is retried under one key if it declares one, and not otherwise", async () => {
  const keys = [];
  async function fetch(_url, { headers }) {
    keys.push(headers.get("x-idempotency-key"));
    return new Response(null, { status: 503, headers: { "retry-after": "0" } });
  }
  const connection = sdk.createConnection({ fetch, retries: 1 });
  await getRejection(sdk.apiCreate(connection, { body: { name: "a" } }));
  await getRejection(sdk.apiCreate(connection, { body: { name: "a" } }, { idempotencyKey: "own" }));
  await getRejection(sdk.apiUpload(connection, { id: "a" }));
  expect(keys).toEqual([expect.stringMatching(/^\w{8}-\w{4}-4\w{3}-8\w{3}-\w{12}$/), keys[0], "own", "own", null]);
});

test("a PUT that its source does not call idempotent is not retried", async () => {
  const directory = createEmptyProject();
  const declare = (modifiers, name) => `/// Put\n${modifiers} ${name}(): void { rest: { route: "PUT /${name}" } }`;
  generateSdk(
    directory,
    `/// Api\ngroup api {\n${declare("write", "append")}\n${declare("idempotent write", "replace")}\n}`,
  );
  const urls = [];
  async function fetch(url) {
    urls.push(new URL(url).pathname);
    return new Response(null, { status: 503, headers: { "retry-after": "0" } });
  }
  const { api } = (await loadSdk(directory)).createClient({ baseUrl: "http://localhost", fetch, retries: 1 });
  await getRejection(api.append());
  await getRejection(api.replace());
  expect(urls).toEqual(["/append", "/replace", "/replace"]);
});
