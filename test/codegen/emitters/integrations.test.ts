import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { InfiniteQueryObserver, MutationObserver, QueryClient, skipToken } from "@tanstack/react-query";
import { build } from "esbuild";
import { getResponse } from "msw";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { ROOT } from "../../../scripts/project.js";
import { readCodeBlocks } from "../../docs/pages.js";
import { createTestDirectory, SERVER_SOURCE, TestDirectory } from "../../support/cli.js";
import { createEmptyProject, generateSdk, installLibraries } from "../sdk/support.js";
import { getTypeErrors } from "../support.js";

const GUIDES = ["zod", "tanstack-query", "msw"].map((name) => `docs/guides/${name}.md`);
const ALL = ["--with", "zod,msw,react-query"];

const SHOP = `server shop { rest: { servers: [{ url: "https://shop.example.com/v1" }] } }
type Expression = { kind: "number", value: number } | Sum
type Sum = { kind: "sum", operands: Expression[] }
type User = { userId: int @readOnly, password: string @writeOnly, joinedAt: datetime, balance?: int64 }
group users {
  /// Get
  read get(userId: string, version?: int64): User {
    rest: { route: "GET /users/{userId}" }
    errors: { 404: { message: string } }
  }
  /// Get the caller
  read me(): { isMe: true } { rest: { route: "GET /users/me" } }
  /// Check
  read check(userId: string): void { rest: { route: "GET /users/{userId}:check", status: 204 } }
  /// Create
  write create(user: User): User { rest: { route: "POST /users", body: user, status: 201 } }
  /// List by offset
  read list(offset?: int): { items: User[] } {
    rest: { route: "GET /users" }
    pagination: { offset: offset, items: "items" }
  }
  /// Search by cursor
  read search(after?: string): { items: string[], next: string | null } {
    rest: { route: "GET /search" }
    pagination: { cursor: after, next: "next", items: "items" }
  }
  /// Watch
  read watch(): Stream<{ count: int }> { rest: { route: "GET /events" } }
  /// Download
  read avatar(): binary { rest: { route: "GET /avatar" } }
  /// Evaluate
  write evaluate(expression: Expression): number { rest: { route: "POST /evaluate" } }
}`;

const TYPE_ASSERTIONS = `import { useQuery, useSuspenseQuery, useMutation, QueryClient } from "@tanstack/react-query";
import type * as z from "zod";
import { fits, same } from "./assert.js";
import type { Connection } from "./shop/functions.js";
import * as handlers from "./shop/msw.js";
import * as queries from "./shop/queries.js";
import type * as types from "./shop/types.js";
import * as schemas from "./shop/zod.js";
declare const connection: Connection;

const options = queries.usersGetOptions(connection, { userId: "1" });
const user = useSuspenseQuery(options).data;
const cached = new QueryClient().getQueryData(options.queryKey);
const checked = useQuery(queries.usersCheckOptions(connection, { userId: "1" })).data;
same<typeof user, types.User>();
same<typeof cached, types.User | undefined>();
same<typeof checked, null | undefined>();
same<z.infer<typeof schemas.zExpression>, types.Expression>();
same<z.infer<typeof schemas.zUser>, types.User>();
fits<types.UsersCreateInput>(schemas.zUsersCreateInput.parse({}));
// @ts-expect-error
queries.usersGetOptions(connection);
// @ts-expect-error
queries.usersGetOptions(connection, { userId: "1", typo: 1 });
// @ts-expect-error
useMutation(queries.usersCreateMutation(connection)).mutate({});
// @ts-expect-error
handlers.usersGetHandler({ userId: "1", joinedAt: "" });
// @ts-expect-error
handlers.usersGetHandler(({ params, mock }) => ({ ...mock, joinedAt: params.typo }));
// @ts-expect-error
handlers.usersGetHandler.error(404, { text: "" });
handlers.usersCreateHandler(async ({ request }) => ({ userId: 1, joinedAt: (await request.json()).joinedAt }));
`;

const directory = new TestDirectory();
const examples = GUIDES.flatMap(readCodeBlocks).filter(({ info }) => info === "ts example");
let sdk = {};

async function bundleCode(contents, options = {}) {
  const stdin = { contents, resolveDir: directory.root, loader: "ts" } as const;
  const { outputFiles } = await build({
    stdin,
    bundle: true,
    format: "esm",
    packages: "external",
    write: false,
    ...options,
  });
  return outputFiles[0].text;
}

/** Creates a connection whose `fetch` gets its responses from `handlers`. */
function connect(handlers, options = {}) {
  const fetch = async (url, init) =>
    (await getResponse(handlers, new Request(url, init))) ?? new Response(null, { status: 418 });
  return sdk.createConnection({ fetch, ...options });
}

beforeAll(async () => {
  installLibraries(createEmptyProject(directory));
  generateSdk(directory, readCodeBlocks(GUIDES[0]).find(({ info }) => info === "bsig").text, ...ALL);
  directory.write({ "shop.bsig": SHOP, "assertions.ts": TYPE_ASSERTIONS });
  directory.write(Object.fromEntries(examples.map(({ text }, index) => [`example${index}.ts`, text])));
  expect(directory.bsig("sdk", "shop.bsig", "-o", "shop", "--dates", ...ALL)).toMatchObject({
    status: 0,
    stderr: expect.stringMatching(/needs: npm install "zod@.*" "msw@.*" "@tanstack\/react-query@/),
  });
  const exports = ["functions", "zod", "msw", "queries"].map((name) => `export * from "./shop/${name}.js";`);
  directory.write({ "shop.mjs": await bundleCode(exports.join("\n")) });
  sdk = await import(pathToFileURL(directory.path("shop.mjs")).href);
});
afterAll(() => directory.remove());

test("the guides' examples and the type assertions compile", () => {
  const options = { skipLibCheck: true, exactOptionalPropertyTypes: false, noPropertyAccessFromIndexSignature: true };
  expect(getTypeErrors(directory, "typescript", options)).toBe("");
});

test.each(examples.filter(({ text }) => text.includes("console.log")))(
  "$location prints its comments",
  async ({ text }) => {
    directory.write({ "example.mjs": await bundleCode(text) });
    const expected = Array.from(text.matchAll(/; \/\/ (.*)/g), ([, line]) => `${line}\n`).join("");
    expect(directory.run(process.execPath, ["example.mjs"])).toEqual({ status: 0, stdout: expected, stderr: "" });
  },
);

test("a bundle has only the schemas, queries and handlers that it imports", async () => {
  const code = await bundleCode(`export { zUser } from "./shop/zod.js";
    export { usersGetOptions } from "./shop/queries.js";
    export { usersGetHandler } from "./shop/msw.js";`);
  expect(code).toContain("joinedAt");
  expect(code).not.toMatch(/operands|isMe|\/search|uniqueItems/);
});

describe("Zod", () => {
  test("a recursive tagged union reports the issue of the tagged branch", () => {
    const expression = { kind: "sum", operands: [{ kind: "sum", operands: [{ kind: "number", value: "1" }] }] };
    expect(sdk.zExpression.safeParse(expression).error.issues).toMatchObject([
      { code: "invalid_type", path: ["operands", 0, "operands", 0, "value"] },
    ]);
  });

  test("each view has its own properties, with the SDK's value types", () => {
    const shared = { joinedAt: new Date(0), balance: 2n ** 60n };
    const received = { userId: 1, added: true, ...shared };
    expect(sdk.zUser.parse(received)).toEqual(received);
    expect(sdk.zUserInput.safeParse({ password: "x", ...shared }).success).toBe(true);
    const { issues } = sdk.zUserInput.safeParse(received).error;
    expect(issues.map(({ code, path }) => [code, ...path])).toEqual([
      ["invalid_type", "userId"],
      ["invalid_type", "password"],
      ["unrecognized_keys"],
    ]);
  });
});

describe("MSW", () => {
  test("every default handler responds with a result that matches its schema", async () => {
    const connection = connect(sdk.createHandlers());
    const user = { password: "x", joinedAt: new Date(0) };
    sdk.zUser.parse(await sdk.usersGet(connection, { userId: "1" }));
    expect(await sdk.usersMe(connection)).toEqual({ isMe: true });
    expect(await sdk.withResponse(connection, sdk.usersCheck, { userId: "1" })).toMatchObject({ status: 204 });
    expect(await sdk.withResponse(connection, sdk.usersCreate, { user })).toMatchObject({ status: 201 });
    expect(await sdk.usersAvatar(connection)).toBeInstanceOf(Blob);
  });

  test.each(["usersListItems", "usersSearchItems"])("%s ends after the mock's one page", async (name) => {
    const items = [];
    for await (const item of sdk[name](connect(sdk.createHandlers()))) if (items.push(item) > 20) break;
    expect(items).toHaveLength(sdk[name.replace("Items", "Handler")].mock().items.length);
  });

  test("an override gets decoded parameters, and sends 64-bit integers and streams", async () => {
    const connection = connect([
      sdk.usersGetHandler(({ mock, params }) => ({ ...mock, name: params.userId, balance: 2n ** 60n + 1n })),
      sdk.usersWatchHandler([{ count: 1 }, { count: 2 }]),
    ]);
    expect(await sdk.usersGet(connection, { userId: "a/b é" })).toMatchObject({
      name: "a/b é",
      balance: 2n ** 60n + 1n,
    });
    const items = [];
    for await (const item of await sdk.usersWatch(connection)) items.push(item.data ?? item);
    expect(items).toEqual([{ count: 1 }, { count: 2 }]);
  });

  test("a handler matches the API's base path on any origin, or else only `baseUrl`", async () => {
    const getStatus = (options, baseUrl) =>
      sdk.usersMe(connect(sdk.createHandlers(options), { baseUrl })).then(
        () => 200,
        ({ status }) => status,
      );
    expect(await getStatus({}, "http://localhost:3000/v1")).toBe(200);
    expect(await getStatus({}, "http://localhost:3000")).toBe(418);
    expect(await getStatus({ baseUrl: "http://localhost:3000/api/" }, "http://localhost:3000/api")).toBe(200);
    expect(await getStatus({ baseUrl: "http://localhost:3000/api" }, "http://localhost:3001/api")).toBe(418);
  });

  test("an error handler with `once` fails one call", async () => {
    const connection = connect([
      sdk.usersGetHandler.error(404, { message: "Gone" }, { once: true }),
      sdk.usersGetHandler(),
    ]);
    const error = await sdk.usersGet(connection, { userId: "1" }).catch((caught) => caught);
    expect(sdk.isError(sdk.usersGet, error, 404) && error.data).toEqual({ message: "Gone" });
    await expect(sdk.usersGet(connection, { userId: "1" })).resolves.toBeDefined();
  });
});

describe("TanStack Query", () => {
  test("keys separate inputs and scopes, and filter by partial input, operation and group", async () => {
    const client = new QueryClient();
    const connection = connect(sdk.createHandlers());
    const inputs = [{ userId: "1" }, { userId: "1", version: 2n ** 60n }, { userId: "2" }];
    for (const input of inputs) await client.fetchQuery(sdk.usersGetOptions(connection, input));
    await client.fetchQuery(sdk.usersGetOptions(connection, inputs[0], { scope: "tenant" }));
    await client.fetchQuery(sdk.usersListOptions(connection));
    await client.fetchInfiniteQuery(sdk.usersListInfiniteOptions(connection));
    expect(await client.fetchQuery(sdk.usersCheckOptions(connection, { userId: "1" }))).toBeNull();
    const keys = [
      sdk.usersGetQueryKey({ userId: "1" }),
      sdk.usersGetQueryKey(),
      sdk.usersListQueryKey(),
      sdk.usersGroupKey,
    ];
    expect(keys.map((queryKey) => client.getQueriesData({ queryKey }).length)).toEqual([3, 4, 2, 7]);
    expect(client.getQueryData(sdk.usersGetQueryKey({ userId: "2" }))).toHaveProperty("joinedAt");
    expect(sdk.usersGetOptions(connection, skipToken).queryFn).toBe(skipToken);
    client.clear();
  });

  test("an infinite query follows the cursor to the last page", async () => {
    const handler = sdk.usersSearchHandler(({ query }) =>
      query.has("after") ? { items: [query.get("after")], next: null } : { items: ["a"], next: "b" },
    );
    const client = new QueryClient();
    const observer = new InfiniteQueryObserver(client, sdk.usersSearchInfiniteOptions(connect([handler])));
    expect((await observer.refetch()).hasNextPage).toBe(true);
    const { data, hasNextPage } = await observer.fetchNextPage();
    expect([data.pages.flatMap(({ items }) => items), hasNextPage]).toEqual([["a", "b"], false]);
    client.clear();
  });

  test("a mutation sends its input with the call's options", async () => {
    const handler = sdk.usersEvaluateHandler(
      async ({ request }) => (await request.json()).expression.value * Number(request.headers.get("x-factor")),
    );
    const options = sdk.usersEvaluateMutation(connect([handler]), { headers: { "x-factor": "2" } });
    const observer = new MutationObserver(new QueryClient(), { ...options, gcTime: Number.POSITIVE_INFINITY });
    expect(await observer.mutate({ expression: { kind: "number", value: 21 } })).toBe(42);
  });

  test("cancelling a query aborts its request", async () => {
    const client = new QueryClient();
    const signal = await new Promise((resolve) => {
      const connection = sdk.createConnection({ fetch: (_url, init) => new Promise(() => resolve(init.signal)) });
      void client.prefetchQuery(sdk.usersMeOptions(connection));
    });
    await client.cancelQueries({ queryKey: sdk.usersGroupKey });
    expect(signal.aborted).toBe(true);
    client.clear();
  });
});

describe("--with", () => {
  const source = `${SERVER_SOURCE}group notes {\n  /// Get\n  read get(limit: int = 5): { pinned: bool = false }\n}\n`;

  test("bsig build writes the files beside its client, and removes them without the flag", () => {
    const project = createEmptyProject(createTestDirectory({ "api.bsig": source }));
    installLibraries(project);
    const build = (...flags) => project.bsig("build", "api.bsig", "--emit", "client", ...flags);
    expect(build("-o", "bowline", ...ALL).stderr).toContain("no handlers for operations without a REST route (1 of 1)");
    expect(build("-o", "out", "--rest", ...ALL).status).toBe(0);
    expect(project.read("out/rest/msw.ts")).toContain("POST /notes/get");
    const paths = { "bsig/runtime/client": [join(ROOT, "dist/types/entries/runtime-client.d.ts")] };
    expect(getTypeErrors(project, "typescript", { skipLibCheck: true, paths })).toBe("");
    expect(build("-o", "bowline").status).toBe(0);
    expect(Object.keys(project.snapshot("bowline"))).toEqual([".bsig-output.json", "client.ts", "types.ts"]);
  });

  test("a package exports each integration, whose library is an optional peer dependency", () => {
    const project = createTestDirectory();
    generateSdk(project, SHOP, "--package", "shop", "--with", "zod", "--with", "react-query");
    const manifest = JSON.parse(project.read("sdk/package.json"));
    expect(Object.keys(manifest.exports)).toEqual([".", "./functions", "./zod", "./queries", "./query-helpers"]);
    expect(Object.keys(manifest.peerDependencies)).toEqual(["zod", "@tanstack/react-query"]);
    expect(manifest.peerDependenciesMeta.zod).toEqual({ optional: true });
    expect(manifest.devDependencies).toMatchObject(manifest.peerDependencies);
    expect(manifest.dependencies).toBeUndefined();
    installLibraries(project);
    const tsc = project.run(process.execPath, [join(ROOT, "node_modules/typescript/bin/tsc")], { cwd: "sdk" });
    expect(tsc).toMatchObject({ status: 0, stdout: "" });
  });

  test.each([
    [["sdk", "--with", "yup"], "Choose from zod, msw, react-query"],
    [["sdk", "--with", "react-query,vue-query"], "the emitters `react-query` and `vue-query` both write queries.ts"],
    [["build", "--emit", "schema", "--with", "zod"], "--with needs `client` among the kinds in --emit, or --rest"],
  ])("%j is an error", ([command, ...flags], message) => {
    const { status, stderr } = createTestDirectory({ "api.bsig": source }).bsig(
      command,
      "api.bsig",
      "-o",
      "out",
      ...flags,
    );
    expect(status).not.toBe(0);
    expect(stderr).toContain(message);
  });
});
