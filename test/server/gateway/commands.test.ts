import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { createKeySet } from "bsig/runtime";
import { expect, onTestFinished, test, vi } from "vitest";
import { writeKeyFile } from "../../../entries/runtime-node.js";
import { ROOT } from "../../../scripts/project.js";
import { readCodeBlocks } from "../../docs/pages.js";
import { createTestDirectory } from "../../support/cli.js";
import { findFreePort, startIssuer } from "../bowline/support.js";
import { json, startServeCommand, startUpstream, USER } from "./support.js";

const MUSEUM = join(ROOT, "../shared/corpus/openapi/museum.yaml");
const getCodeBlock = (expectedInfo) =>
  readCodeBlocks("docs/guides/gateway.md").find(({ info }) => info === expectedInfo).text;

test("the manual's API is imported and served, with its hook", async () => {
  const directory = createTestDirectory({
    "notes.yaml": getCodeBlock("yaml notes.yaml"),
    "hooks.ts": getCodeBlock("ts hooks.ts"),
    "token.txt": "\ufefffirst-secret\r\n",
  });
  const { origin, requests, respond } = await startUpstream(() => json({ text: "Milk", pinned: true }));
  const [importing, reviewing, serving] = getCodeBlock("sh start")
    .replaceAll("\\\n", "")
    .replace("https://notes.internal", origin)
    .trim()
    .split("\n")
    .filter((line) => !line.startsWith("bsig keys"))
    .map((line) => line.replaceAll("'", "").split(/ +/).slice(1));
  for (const args of [importing, reviewing]) expect(directory.bsig(...args).status).toBe(0);
  const more = ["--hooks", "hooks.ts", "--allow-user", "bob", "--upstream-header", "Api-Version=text:2027-01-01"];
  const { connectAs, output } = await startServeCommand(directory, [...serving, ...more], "notes:write");
  const [ada, bob] = [await connectAs({ sub: "ada" }), await connectAs({ sub: "bob" })];
  const update = ({ call }) =>
    call("notes.update", { noteId: "a", body: { text: "Milk" } }, { key: crypto.randomUUID() });

  expect((await update(ada)).json.result).toEqual({ text: "Milk", pinned: true });
  expect([(await update(bob)).code, (await update(await connectAs())).code]).toEqual(["forbidden", "forbidden"]);
  const headers = { authorization: "Bearer first-secret", "api-version": "2027-01-01" };
  expect(requests).toMatchObject([{ line: "PATCH /v1/notes/a", body: '{"text":"Milk"}', headers }]);

  directory.write({ "token.txt": "second-secret" });
  respond.mockImplementationOnce(({ headers }) => json({ text: headers.authorization }));
  expect([(await update(ada)).code, requests[1].headers.authorization]).toEqual([
    "invalid-output",
    "Bearer second-secret",
  ]);
  await vi.waitFor(() => expect(output.stderr).toContain("contains the gateway's own credential"), 10_000);
  expect(output.stdout + output.stderr).not.toMatch(/(first|second)-secret/);
});

test("unsafe or invalid flags are rejected, and no message repeats a secret", async () => {
  const directory = createTestDirectory({ "notes.yaml": getCodeBlock("yaml notes.yaml"), "odd.txt": "hunter2\u2026" });
  writeKeyFile(directory.path("keys.json"), await createKeySet());
  directory.bsig("import", "notes.yaml", "-o", "api");
  const serve = "serve api --keys keys.json --store store.db --base http://localhost:1/v1 --issuer http://localhost:1";
  const allowed = "--allow-user ada --upstream http://localhost:1";
  for (const [flags, message] of [
    ["--upstream http://localhost:1", /Say who may call/],
    ["--allow-user ada", /need --upstream/],
    ["--allow-user ada --upstream http://me:hunter2@localhost:1", /without a user, a password or a query/],
    [`${allowed} --upstream-auth token=hunter2`, /the secret itself is not accepted there/],
    [`${allowed} --upstream-auth other=file:odd.txt`, /one of the API's schemes: token/],
    [`${allowed} --upstream-auth token=file:odd.txt`, /outside Latin-1/],
  ]) {
    const { status, stderr } = directory.bsig(...`${serve} ${flags}`.split(" "));
    expect([status > 0, stderr]).toEqual([true, expect.stringMatching(message)]);
    expect(stderr).not.toMatch(/hunter2|\n +at /);
  }
});

test.skipIf(!existsSync(MUSEUM))("the museum API is served with no handler code", async () => {
  const directory = createTestDirectory({ "login.txt": "curator:open-sesame\n" });
  expect(directory.bsig("import", MUSEUM, "-o", "api").status).toBe(0);
  expect(directory.bsig("review", "api", "--accept", "*").status).toBe(0);
  const { origin, requests, respond } = await startUpstream();
  const flags = ["--upstream", origin, "--upstream-auth", "MuseumPlaceholderAuth=file:login.txt", "--allow-user", USER];
  directory.write({ "hooks.ts": "export const approve = () => true;" });
  const scope = "events:read events:write events:delete tickets:read tickets:write operations:read";
  const { call, token } = await startServeCommand(directory, ["serve", "api", "--hooks", "hooks.ts", ...flags], scope);

  const eventId = crypto.randomUUID();
  const event = { name: "Knots", location: "Pier", eventDescription: "Tie one", dates: ["2027-03-01"], price: 4.5 };
  const ticket = { ticketType: "general", ticketDate: "2027-03-01" };
  const hours = [{ date: "2027-03-01", timeOpen: "09:00", timeClose: "18:00" }];
  const calls = [
    ["operations.getMuseumHours", { limit: 3 }, "GET /museum-hours?limit=3", hours],
    ["events.listSpecialEvents", {}, "GET /special-events", [event]],
    ["events.createSpecialEvent", { body: event }, "POST /special-events", event],
    ["events.getSpecialEvent", { eventId }, `GET /special-events/${eventId}`, event],
    ["events.updateSpecialEvent", { eventId, body: { price: 0 } }, `PATCH /special-events/${eventId}`, event],
    ["events.deleteSpecialEvent", { eventId }, `DELETE /special-events/${eventId}`, null],
    [
      "tickets.buyMuseumTickets",
      { body: ticket },
      "POST /tickets",
      { ...ticket, message: "Hi", confirmationCode: "c" },
    ],
    ["tickets.getTicketCode", { ticketId: eventId }, `GET /tickets/${eventId}/qr`, btoa("PNG")],
  ];
  for (const [id, input, line, result] of calls) {
    const image = { headers: { "content-type": "image/png" }, body: "PNG" };
    respond.mockReturnValueOnce(result === null ? { status: 204 } : line.endsWith("/qr") ? image : json(result));
    expect((await call(id, input, { key: id })).json).toMatchObject({ result });
    expect(requests.at(-1)).toMatchObject({
      line,
      body: JSON.stringify(input.body) ?? "",
      headers: { authorization: `Basic ${btoa("curator:open-sesame")}` },
    });
  }
  expect(JSON.stringify(requests)).not.toContain(token.split(".")[2]);

  respond.mockReturnValueOnce(json({ title: "No such event" }, 404));
  expect((await call("events.getSpecialEvent", { eventId })).json).toMatchObject({
    status: 404,
    data: { title: "No such event" },
  });
});

test("the manual's program serves the document over MCP", async () => {
  const directory = createTestDirectory({
    "notes.yaml": getCodeBlock("yaml notes.yaml"),
    "gateway.mjs": getCodeBlock("js gateway.mjs"),
  });
  mkdirSync(directory.path("node_modules"));
  symlinkSync(ROOT, directory.path("node_modules/bsig"), "junction");
  writeKeyFile(directory.path("keys.json"), await createKeySet());
  const [issuer, upstream, origin] = [
    await startIssuer(),
    await startUpstream(),
    `http://localhost:${await findFreePort()}`,
  ];
  const env = { BASE: `${origin}/bowline/v1`, ISSUER: issuer.url, NOTES_URL: upstream.origin, NOTES_TOKEN: "a-secret" };
  const child = spawn(process.execPath, ["gateway.mjs"], {
    cwd: directory.root,
    env,
  });
  onTestFinished(() => child.kill("SIGKILL"));
  expect(String(await Promise.race([once(child.stdout, "data"), once(child, "exit")]))).toContain("Serving");
  const token = await issuer.sign({ aud: `${origin}/mcp`, sub: "ada", client_id: "host", scope: "notes:write" });
  const client = new Client({ name: "host", version: "1" });
  onTestFinished(() => client.close());
  const authProvider = { token: async () => token };
  await client.connect(new StreamableHTTPClientTransport(new URL("/mcp", origin), { authProvider }));
  const { content } = await client.callTool({ name: "notes_update", arguments: { noteId: "a", body: {} } });
  expect(content[0].text).toContain(`${origin}/approvals/`);
  expect(upstream.requests).toEqual([]);
});
