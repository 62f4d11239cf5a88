import { once } from "node:events";
import { createServer, type IncomingMessage, type Server } from "node:http";
import { buffer } from "node:stream/consumers";
import { afterAll, beforeAll, expect, test } from "vitest";
import { createEmptyProject, loadSdk } from "../codegen/sdk/support.js";
import { TestDirectory } from "../support/cli.js";
import { runPython } from "./support.js";
import { generateWireSdks } from "./wire-api.js";
import { WIRE_CASES } from "./wire-cases.js";

/** What the HTTP libraries add by themselves. */
const DEFAULT_HEADER =
  /^(host|connection|content-length|user-agent|accept-encoding|accept-language|sec-fetch-mode):|^accept: application\/json$/;
const CLIENTS = ["typescript", "sync", "async"] as const;

const PROGRAM = `
import asyncio, io, json, os
import httpx
import wire as sdk

def to_json(value):
    return value.to_dict() if isinstance(value, sdk.Model) else vars(value)

def create_client(client_class, http_client, kind, index, auth):
    auth = {name: tuple(value.values()) if isinstance(value, dict) else value for name, value in auth.items()}
    return client_class(base_url=f"{os.environ['URL']}/{kind}/{index}", auth=auth, http_client=http_client)

async def get_next_query(pages):
    first = await anext(pages) if hasattr(pages, "__aiter__") else next(pages)
    return "?" + first.next_page_param.partition("?")[2]

async def read_first_item(stream):
    if isinstance(stream, sdk.Stream):
        with stream:
            return next(stream)
    async with await stream as items:
        return await anext(items)

async def run_case(client, code):
    try:
        result = eval(code, globals(), {"api": client.api})
        result = await result if asyncio.iscoroutine(result) else result
        if hasattr(result, "__aiter__"):
            return [item async for item in result]
        return list(result) if isinstance(result, (sdk.Stream, sdk.Pager)) else result
    except sdk.ApiError as error:
        return error.code

async def main():
    outcomes = {"sync": [], "async": []}
    async with httpx.AsyncClient() as async_http:
        with httpx.Client() as http:
            for index, case in enumerate(json.loads(os.environ["CASES"])):
                for kind, *classes in [("sync", sdk.Client, http), ("async", sdk.AsyncClient, async_http)]:
                    client = create_client(*classes, kind, index, case.get("auth", {}))
                    outcomes[kind].append(await run_case(client, case["python"]))
    print(json.dumps(outcomes, default=to_json))

asyncio.run(main())
`;

const directory = new TestDirectory();
const servers: Server[] = [];
/** By the prefix `/client/case index` of the base URL. */
const requests = new Map<string, string[]>();
const outcomes: Record<string, unknown[]> = { typescript: [] };
let currentPrefix = "";
let otherUrl = "";
let uuids: string[] = [];

async function formatRequest(request: IncomingMessage, target: string) {
  const headers = Object.entries(request.headers).map((entry) => entry.join(": "));
  const parts = [`${request.method} ${target}`, ...headers.filter((line) => !DEFAULT_HEADER.test(line)).sort()];
  const text = [...parts, `${await buffer(request)}`].filter(Boolean).join(" | ");
  return text.replace(/bsig-[\w-]+?(?=(--)?(\r| ))/g, "B").replace(/[\da-f]{8}-[\da-f-]{27}/g, (uuid) => {
    uuids = [...new Set([...uuids, uuid])];
    return `UUID-${uuids.indexOf(uuid) + 1}`;
  });
}

async function startServer(label: string) {
  const server = createServer(async (request, response) => {
    const [prefix = ""] = /^\/(typescript|sync|async)\/\d+/.exec(request.url) ?? [];
    if (prefix !== "" && prefix !== currentPrefix) [currentPrefix, uuids] = [prefix, []];
    const received = requests.get(currentPrefix) ?? [];
    requests.set(currentPrefix, received);
    const { responses = [] } = WIRE_CASES[Number(currentPrefix.split("/")[2])];
    const { status = 200, headers = {}, body = "" } = responses[received.length] ?? { status: 204 };
    received.push(await formatRequest(request, label + request.url.slice(prefix.length)));
    if (status === 0) return void response.destroy();
    for (const [name, value] of Object.entries(headers)) response.setHeader(name, value.replace("{other}", otherUrl));
    if (typeof body === "string" || body instanceof Buffer) response.writeHead(status).end(body);
    else response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
  });
  servers.push(server);
  await once(server.listen(0, "127.0.0.1"), "listening");
  return `http://127.0.0.1:${server.address().port}`;
}

async function getOutcome(call: () => unknown) {
  try {
    const result = await call();
    if (!result?.[Symbol.asyncIterator]) return result ?? null;
    const items = [];
    for await (const item of result) items.push(item);
    return items;
  } catch (error) {
    return error.code ?? error;
  }
}

beforeAll(async () => {
  const url = await startServer("");
  otherUrl = await startServer("other");
  generateWireSdks(createEmptyProject(directory), "sdk");
  const { createClient } = await loadSdk(directory);
  for (const [index, { typescript, auth }] of WIRE_CASES.entries()) {
    const { api } = createClient({ baseUrl: `${url}/typescript/${index}`, auth });
    outcomes.typescript.push(await getOutcome(() => typescript(api)));
  }
  const cases = JSON.stringify(WIRE_CASES, (key, value) => (key === "responses" ? undefined : value));
  Object.assign(outcomes, JSON.parse(await runPython(directory, PROGRAM, { URL: url, CASES: cases })));
});
afterAll(() => {
  for (const server of servers) server.close().closeAllConnections();
  directory.remove();
});

test.each(WIRE_CASES)("$name", (wireCase) => {
  const index = WIRE_CASES.indexOf(wireCase);
  const expected = { requests: wireCase.requests, outcome: wireCase.outcome ?? null };
  for (const client of CLIENTS) {
    const actual = { requests: requests.get(`/${client}/${index}`) ?? [], outcome: outcomes[client][index] };
    expect.soft(actual, client).toEqual(expected);
  }
});
