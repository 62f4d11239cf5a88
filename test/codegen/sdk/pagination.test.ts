import { readFileSync } from "node:fs";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { listenOnLoopback } from "../../../cli/dev/loopback.js";
import { buildContract } from "../../../codegen/contract.js";
import { createHttpHandler, createKeySet, createServer, inProcess } from "../../../entries/runtime.js";
import { nodeListener, sqliteStore } from "../../../entries/runtime-node.js";
import { AUDIENCE, connect, MACHINE, startSharedIssuer } from "../../runtime/remote/support.js";
import { startMockServer } from "../../runtime/rest/support.js";
import { TestDirectory } from "../../support/cli.js";
import { compileModel } from "../../support/model.js";
import { createProject, generateFiles } from "../support.js";
import { bundleEntry, createEmptyProject, expectTypes, generateSdk, loadSdk } from "./support.js";

const GUIDE = readFileSync("docs/guides/pagination.md", "utf8");
const findExamples = (language: string) =>
  Array.from(GUIDE.matchAll(new RegExp(`\`\`\`${language}\n(.*?)\`\`\``, "gs")), ([, code]) => code).join("\n");

const LISTS = `
type Item = { id: int }
group notes {
  /// By cursor
  read byCursor(filter?: { after?: string, tag?: string }): { data: Item[], meta?: { next?: string | null } } {
    rest: { route: "POST /cursor" }
    pagination: { cursor: "filter.after", next: "meta.next", items: "data" }
  }
  /// By offset
  read byOffset(skip?: int, limit?: int): Item[] {
    rest: { route: "GET /offset" }
    pagination: { offset: skip, limit: limit }
  }
  /// By page number
  read byPage(page?: int): { data: Item[], total: int } {
    rest: { route: "GET /page" }
    pagination: { page: page, firstPage: 0, items: "data", total: "total" }
  }
  /// By id
  read byId(after?: int): { data: Item[], more: bool } {
    rest: { route: "GET /id" }
    pagination: { after: after, items: "data", hasMore: "more" }
  }
  /// By header
  read byLink(start?: int): Item[] { rest: { route: "GET /link" }, pagination: { link: true } }
  /// By URL
  read byUrl(start?: int): { value: Item[], nextLink?: string } {
    rest: { route: "GET /url" }
    pagination: { link: true, next: "nextLink", items: "value" }
  }
  /// Has the name of a pagination function
  read byIdItems(): int { rest: { route: "GET /count" } }
}`;
const ITEMS = [1, 2, 3, 4, 5].map((id) => ({ id }));
const slice = (start = 0) => ITEMS.slice(start, start + 2);
const HANDLERS = {
  byCursor({ filter }) {
    const start = Number(filter.after ?? 0);
    return { data: filter.tag === "a" ? slice(start) : [], meta: { next: start < 4 ? `${start + 2}` : null } };
  },
  byOffset: ({ skip }) => slice(skip),
  byPage: ({ page = 0 }) => ({ data: slice(page * 2), total: 5 }),
  byId: ({ after = 0 }) => ({ data: slice(after), more: after < 4 }),
  byLink: ({ start }) => slice(start),
  byUrl: ({ start = 0 }) => ({ value: slice(start), ...(start < 4 && { nextLink: `/url?start=${start + 2}` }) }),
  byIdItems: () => 5,
};
const CASES = [
  ["byCursor", { filter: { tag: "a" } }, 3],
  ["byOffset", { limit: 100 }, 4],
  ["byPage", {}, 3],
  ["byId", {}, 3],
];

async function collect(iterable) {
  const values = [];
  for await (const value of iterable) values.push(value);
  return values;
}

const sendJson =
  (value, headers = {}) =>
  (response) =>
    response.writeHead(200, { "content-type": "application/json", ...headers }).end(JSON.stringify(value));

function startListServer() {
  return startMockServer((response, { url, text }) => {
    const { pathname, searchParams } = new URL(url, "http://localhost");
    const input = text
      ? JSON.parse(text)
      : Object.fromEntries([...searchParams].map(([name, value]) => [name, +value]));
    const name = Object.keys(HANDLERS).find((key) => key.toLowerCase() === `by${pathname.slice(1)}`);
    const start = input.start ?? 0;
    const next = start < 4 ? `, <?start=${start + 2}&ids=1,2>; title="a, <b>; rel=c"; REL="last next"` : "";
    sendJson(HANDLERS[name](input), { link: `</link>; rel=first; title="rel=next"${next}` })(response);
  });
}

describe("an SDK", () => {
  const directory = createEmptyProject(new TestDirectory());
  let sdk: Record<string, never>;
  beforeAll(async () => {
    generateSdk(directory, `${LISTS}\n${findExamples("bsig")}`);
    directory.write({ "all.ts": 'export * from "./sdk/functions.js"; export { createClient } from "./sdk/index.js";' });
    sdk = await loadSdk(directory, "all.ts");
  });
  afterAll(() => directory.remove());
  const connectTo = ({ url }) => sdk.createClient({ baseUrl: url, headers: { "x-key": "secret" } }).notes;

  test.each([...CASES, ["byLink", {}, 3], ["byUrl", {}, 3]])(
    "iterates %s over REST",
    async (name, input, requestCount) => {
      const server = await startListServer();
      expect(await collect(connectTo(server)[name].items(Object.freeze(input)))).toEqual(ITEMS);
      expect(server.seen.map(({ headers }) => headers["x-key"])).toEqual(Array(requestCount).fill("secret"));

      const connection = sdk.createConnection({ baseUrl: server.url });
      const functionName = `notesB${name.slice(1)}`;
      const first = await sdk[`${functionName}Page`](connection, input, { pageParam: null });
      const others = await collect(sdk[`${functionName}Pages`](connection, input, { pageParam: first.nextPageParam }));
      expect([first, ...others].flatMap(({ items }) => items)).toEqual(ITEMS);
      expect(others.at(-1).nextPageParam).toBeUndefined();
    },
  );

  test("starts where the input says, and fetches no page ahead", async () => {
    const server = await startListServer();
    expect(await collect(connectTo(server).byPage.items({ page: 1 }))).toEqual(ITEMS.slice(2));
    server.seen.length = 0;
    for await (const { id } of connectTo(server).byOffset.items({ skip: 1 })) if (id === 3) break;
    expect(server.seen.map(({ url }) => url)).toEqual(["/offset?skip=1"]);
  });

  test("requests no page from another origin", async () => {
    const other = await startMockServer();
    const server = await startMockServer(sendJson(ITEMS, { link: `<${other.url}/link>; rel="next"` }));
    await expect(collect(connectTo(server).byLink.items())).rejects.toMatchObject({ code: "bad-redirect" });
    expect(other.seen).toEqual([]);
  });

  test("continues after an empty page, and never loops", async () => {
    const iterate = async (...pages) => {
      const server = await startMockServer(...pages.map(([data, next]) => sendJson({ data, meta: { next } })));
      return collect(connectTo(server).byCursor.items());
    };
    expect(await iterate([[], "a"], [ITEMS, "b"], [[], "b"])).toEqual(ITEMS);
    await expect(iterate([ITEMS, "a"])).rejects.toThrow("repeated an earlier cursor");
    await expect(iterate([[], "a"], [[], "b"], [[], "a"])).rejects.toMatchObject({ code: "invalid-output" });
    const constant = connectTo(await startMockServer(sendJson(ITEMS, { link: "</link>; rel=next" })));
    await expect(collect(constant.byOffset.items())).rejects.toThrow("the same items");
    await expect(collect(constant.byLink.items())).rejects.toThrow("repeated an earlier cursor or link");
  });

  test("has typed items, and the guide's examples compile", () => {
    expectTypes(
      directory,
      `import * as functions from "./sdk/functions.js";
declare const connection: functions.Connection;
${findExamples("ts")}
for await (const item of client.notes.byOffset.items({}, { timeoutMs: 1 })) same<typeof item, sdk.Item>();
for await (const item of functions.notesByIdItems_2(connection)) same<typeof item, sdk.Item>();
fits<sdk.ResultPage<{ total: number }, sdk.Item>>(await functions.notesByPagePage(connection));
fits<number>(await functions.notesByIdItems(connection));
// @ts-expect-error
client.notes.byIdItems.items();`,
    );
  });

  test("links the iterators only where they are used", async () => {
    directory.write({ "one.ts": 'export { createConnection, notesByPage } from "./sdk/functions.js";' });
    expect(await bundleEntry(directory, "one.ts")).not.toContain("findNextPageParam");
    expect(await bundleEntry(directory, "all.ts")).toContain("findNextPageParam");
  });
});

const issuer = await startSharedIssuer();

test("a client iterates over Bowline and in process", async () => {
  const project = createProject(generateFiles(LISTS));
  const { createClient } = await import(project.path("generated/client.ts"));
  const contract = buildContract(compileModel(LISTS), true);
  const loopback = await listenOnLoopback(0);
  const store = sqliteStore(project.path("store.db"));
  const handler = createHttpHandler(
    contract,
    { notes: HANDLERS },
    {
      base: `${loopback.origin}/bowline/v1`,
      issuer,
      audience: AUDIENCE,
      keys: await createKeySet(),
      store,
      audit() {},
      allowedMachines: [MACHINE.clientId],
    },
  );
  loopback.serve(nodeListener(handler));
  onTestFinished(async () => {
    await loopback.close();
    await handler.close();
    await store.close();
  });
  for (const transport of [connect({ url: loopback.origin }), inProcess(createServer(contract, { notes: HANDLERS }))]) {
    const { notes } = createClient(await transport);
    for (const [name, input] of CASES) expect(await collect(notes[name].items(input))).toEqual(ITEMS);
    await expect(collect(notes.byLink.items())).rejects.toThrow("only the REST transport");
  }
});
