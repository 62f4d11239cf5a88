import { expect, test } from "vitest";
import { respondWithJson, startMockServer } from "../../runtime/rest/support.js";
import { getRejection } from "../../support/rejection.js";
import { createProject, expectToTypeCheck, runTypeScript } from "../support.js";
import {
  content,
  createEmptyProject,
  createOpenApi,
  expectTypes,
  generateSdk,
  INT,
  installLibraries,
  list,
  loadSdk,
  object,
  ref,
  STRING,
} from "./support.js";

const AT = "2026-03-04T05:06:07.000Z";

test("dates are Dates both ways, at any depth and in the branch that has them", async () => {
  const directory = createEmptyProject();
  const source = `
type Date = date
type Timed = { kind: "timed", at: datetime, @readOnly id?: int }
type Noted = { kind: "noted", at: string, id?: int }
type Entry = Timed | Noted
type Log = {
  entries: (Entry | { nested: Log })[]
  days?: Record<string, Date>
  pair?: [string, datetime]
  until?: datetime | "never" | null
  lists?: Timed[] | Noted[]
  narrowed?: datetime & string(1..)
  label?: string
}
/// Logs
group logs {
  /// Save
  write save(since?: date, log: Log): Log {
    rest: { route: "POST /logs", body: log }
    errors: { 409: { retryAt: datetime } }
  }
}`;
  generateSdk(directory, source, "--dates");
  expectTypes(
    directory,
    `same<sdk.Date, Date>();
same<sdk.Log["until"], Date | "never" | null | undefined>();
same<sdk.Log["narrowed"], Date | undefined>();
same<sdk.Entry["at"], Date | string>();
await client.logs.save({ since: new Date(), log: { entries: [] } }).catch((error: unknown) => {
  if (client.logs.save.isError(error, 409)) fits<[Date, Headers]>([error.data.retryAt, error.headers]);
});`,
  );
  const echo = (response, { text }) => respondWithJson(text)(response);
  const { url, seen } = await startMockServer(
    echo,
    respondWithJson({ retryAt: "2026-03-04 07:06:07+02:00" }, 409),
    respondWithJson({ entries: [], days: { a: "2026-02-30" } }),
  );
  const { logs } = (await loadSdk(directory)).createClient({ baseUrl: url });
  const [timed, noted] = [
    { kind: "timed", at: new Date(AT) },
    { kind: "noted", at: AT, id: 2 },
  ];
  const log = {
    days: { a: new Date("2026-03-04") },
    pair: [AT, new Date(AT)],
    until: "never",
    lists: [noted],
    narrowed: new Date(AT),
    label: AT,
  };
  const result = await logs.save({
    since: new Date(2026, 0, 5),
    log: { ...log, entries: [{ nested: { entries: [{ ...timed, id: 1 }, noted] } }] },
  });
  expect(result).toEqual({ ...log, entries: [{ nested: { entries: [timed, noted] } }] });
  expect([seen[0].url, JSON.parse(seen[0].text).days]).toEqual(["/logs?since=2026-01-05", { a: "2026-03-04" }]);
  expect((await getRejection(logs.save({ log }))).data).toEqual({ retryAt: new Date(AT) });
  expect((await getRejection(logs.save({ log }))).message).toContain("/days/a is not a date");
});

test("media types decide what a result is, and credentials are typed", async () => {
  const directory = createEmptyProject();
  const get = (operationId, response) => ({ [`/${operationId}`]: { get: { operationId, responses: response } } });
  const both = (first, second, schema) => ({ description: "", content: { [first]: { schema }, [second]: { schema } } });
  const tick = object({ n: INT }, "n");
  const paths = {
    ...get("ticks", { 200: content(tick, "text/event-stream") }),
    ...get("chat", { 200: both("application/json", "text/event-stream", tick) }),
    ...get("xml", { 200: content(tick, "application/xml") }),
    ...get("either", { 200: both("application/xml", "application/json", tick) }),
    ...get("anything", { 200: content(tick, "*/*") }),
    ...get("picture", { 200: content(STRING, "image/png") }),
    ...get("moved", { 302: { description: "" } }),
  };
  const securitySchemes = {
    login: { type: "http", scheme: "basic" },
    "o-auth": { type: "openIdConnect", openIdConnectUrl: "/o" },
  };
  const events = (response) =>
    response.writeHead(200, { "content-type": "text/event-stream" }).end('data: {"n":1}\n\n');
  const { url, seen } = await startMockServer(events, events, respondWithJson({ n: 1 }));
  const servers = [{ url: `${url}/{stage}`, variables: { stage: { default: "live" } } }];
  generateSdk(
    directory,
    createOpenApi(paths, {}, { servers, security: [{ "o-auth": [] }], components: { securitySchemes } }),
  );
  expectTypes(
    directory,
    `for await (const { data } of await client.api.ticks()) fits<number>(data.n);
for await (const { data } of await client.api.chat.stream()) fits<number>(data.n);
fits<number>((await client.api.chat()).n, (await client.api.either()).n, (await client.api.anything.withResponse()).result.n);
fits<[string, Blob]>([await client.api.xml(), await client.api.picture({}, { timeoutMs: 1 })]);
sdk.createClient();
sdk.createClient({ auth: { login: { username: "a", password: "b" }, "o-auth": async () => "t" }, fetch });
// @ts-expect-error
sdk.createClient({ auth: { logon: "a" } });`,
  );
  const { api } = (await loadSdk(directory)).createClient({ auth: { "o-auth": "t" } });
  const data = [];
  for (const stream of [await api.ticks(), await api.chat.stream()])
    for await (const event of stream) data.push(event.data);
  expect(data).toEqual([{ n: 1 }, { n: 1 }]);
  expect([await api.either(), await api.anything(), await api.xml(), await api.moved()]).toEqual([
    { n: 1 },
    { n: 1 },
    '{"n":1}',
    { n: 1 },
  ]);
  expect(seen[2]).toMatchObject({
    url: "/live/either",
    headers: { accept: "application/json", authorization: "Bearer t" },
  });
});

test("webhook payloads have types and validators", async () => {
  const directory = createEmptyProject();
  installLibraries(directory);
  const paid = {
    ...object(
      { id: { ...INT, format: "int64", readOnly: true }, at: { ...STRING, format: "date-time" }, tags: list(STRING) },
      "id",
    ),
    additionalProperties: false,
  };
  const hook = (schema) => ({ post: { requestBody: { required: true, ...content(schema) } } });
  generateSdk(
    directory,
    createOpenApi({}, { Paid: paid }, { webhooks: { paid: hook(ref("Paid")), inline: hook(paid) } }),
    "--validate",
    "--dates",
  );
  expectTypes(
    directory,
    'same<sdk.Webhooks["paid"], sdk.Paid>();\nfits<Date | undefined>(sdk.parseWebhook.inline("").at);',
  );
  for (const parse of Object.values((await loadSdk(directory)).parseWebhook)) {
    expect(parse(Buffer.from(`{"id":9007199254740993,"at":"${AT}","new":1}`))).toEqual({
      id: 9007199254740993n,
      at: new Date(AT),
      new: 1,
    });
    expect(() => parse({ id: 1, tags: [2] })).toThrow("tags[0] must be a string");
    expect(() => parse("{}")).toThrow("id");
  }
});

test("the client of `bsig build` calls REST, and each end has its own types", () => {
  const directory = createProject({
    "api.bsig": `
type Secret = string @writeOnly
type Job = { copies = 1, big?: int64, secrets?: Secret[], maybe: Secret | null }
type Proof = { receipt: Receipt }
/// Jobs
group jobs {
  /// Over REST
  write print(job: Job, page = 1): Job { rest: { route: "POST /jobs", body: job } }
  /// Over Bowline
  write send(): Proof { dryRun: Proof, errors: { 409: Proof } }
  /// Over Bowline
  read last(): Job
}`,
    "main.ts": `import { fits, same } from "./assert.js";
import { createClient } from "./out/client.js";
import type { JobsHandlers } from "./out/server.js";
const { jobs } = createClient({ baseUrl: "http://localhost", fetch: async (url, { body }) => new Response(JSON.stringify({ url, body })) });
const job = await jobs.print({ job: { big: 9007199254740993n, maybe: null } });
same<typeof job.copies, number | undefined>();
same<Awaited<ReturnType<typeof jobs.last>>, { copies: number; big?: number }>();
same<keyof Awaited<ReturnType<typeof jobs.last>>, "copies" | "big">();
fits<JobsHandlers["send"]>(() => ({}));
// @ts-expect-error
fits<JobsHandlers["sendDryRun"]>(() => ({}));
// @ts-expect-error
fits<JobsHandlers["send"]>((_input, context) => context.error(409, {}));
console.log(JSON.stringify(job));`,
  });
  expect(directory.bsig("build", "api.bsig", "-o", "out").status).toBe(0);
  expectToTypeCheck(directory);
  expect(JSON.parse(runTypeScript(directory, "main.ts"))).toEqual({
    url: "http://localhost/jobs",
    body: '{"big":9007199254740993,"maybe":null}',
  });
});
