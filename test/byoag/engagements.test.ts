import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { expect, onTestFinished, test, vi } from "vitest";
import {
  META,
  UnknownKeyError,
  validateMessage,
  verifyBundle,
  verifyEngagement,
  verifySkillFile,
} from "../../byoag/wire/index.js";
import { revokeKey, rotateKeys } from "../../entries/runtime.js";
import type { ByoagOptions } from "../../entries/runtime-byoag.js";
import { createLatch } from "../server/bowline/support.js";
import { findViolations } from "../support/host-limits.js";
import { RawAgent, SKILL, SOURCE, startPlatform, type TestPlatform } from "./support.js";

const MAIL = { to: "parent@example.com", text: "Trip on Friday" };
const createFailedOutcome = (code: string) => ({ status: "failed", error: { code } });
const fetchSigningKeys = async ({ origin }: TestPlatform) =>
  validateMessage("SigningKeys", await (await fetch(`${origin}/byoag/jwks.json`)).json());

async function startEngagedAgent(options?: Partial<ByoagOptions>) {
  const platform = await startPlatform(options);
  const agent = await RawAgent.paired(platform);
  const [notes, grades] = await agent.engagementIds();
  const listOffersWithout = async (permission: string) =>
    (await platform.accounts.offers("ada")).filter((offer) => offer.permission.id !== permission).map(({ id }) => id);
  async function approveCall() {
    const [{ id = "", digest = "" } = {}] = await platform.accounts.waitingCalls("ada");
    await platform.accounts.decide("ada", id, digest);
  }
  const waitForOutcome = (name: string, input: object, key: string) =>
    vi.waitUntil(async () => {
      const outcome = await agent.call(notes, name, input, key);
      return outcome.status !== "running" && outcome;
    }, 30_000);
  return {
    platform,
    agent,
    notes,
    grades,
    listOffersWithout,
    approveCall,
    waitForOutcome,
  };
}

test("engagements are signed, and their permissions come from the source", async () => {
  const { platform, agent, notes, grades } = await startEngagedAgent();
  const engagements = await agent.engagements();
  expect(engagements.map(({ engagementId }) => engagementId)).toEqual([notes, grades]);
  const expected = { issuer: platform.origin, registrationId: agent.registrationId, installationId: "installation-1" };
  for (const engagement of engagements) await verifyEngagement(engagement, await fetchSigningKeys(platform), expected);
  expect(
    engagements.map(({ delegation }) =>
      delegation.permissions.map((item) => `${item.id} ${item.operation} ${item.confirmation}`),
    ),
  ).toEqual([
    ["notes.list read none", "notes.add create none", "notes.count-words read none", "notes.send execute each-use"],
    ["grades.get read none"],
  ]);
});

test("the MCP endpoint rejects a page of another origin", async () => {
  const { platform, agent, notes } = await startEngagedAgent();
  async function listToolsFrom(origin: string) {
    const headers = {
      origin,
      accept: "application/json, text/event-stream",
      "content-type": "application/json",
      authorization: `DPoP ${agent.token}`,
      dpop: await agent.proof("POST", "/byoag/mcp", agent.token),
    };
    const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/list" });
    const url = `${platform.origin}/byoag/mcp?engagementId=${notes}`;
    return (await platform.fetch(new Request(url, { method: "POST", headers, body }))).status;
  }
  expect([await listToolsFrom("https://other.example"), await listToolsFrom(platform.origin)]).toEqual([403, 200]);
});

test.for(["legacy", "auto"] as const)(
  "the official MCP client (%s) lists and calls an engagement's tools, and no others",
  async (mode) => {
    const { platform, agent, notes } = await startEngagedAgent();
    const transport = new StreamableHTTPClientTransport(new URL(`${platform.origin}/byoag/mcp?engagementId=${notes}`), {
      async fetch(url, init) {
        const headers = new Headers(init?.headers);
        headers.set("authorization", `DPoP ${agent.token}`);
        headers.set("dpop", await agent.proof(init?.method ?? "GET", "/byoag/mcp", agent.token));
        return fetch(url, { ...init, headers });
      },
    });
    const client = new Client({ name: "test", version: "1.0.0" }, { versionNegotiation: { mode } });
    await client.connect(transport);
    expect(client.getProtocolEra()).toBe(mode === "auto" ? "modern" : "legacy");
    onTestFinished(() => client.close());
    const { tools } = await client.listTools();
    expect(tools.map(({ name }) => name)).toEqual(["notes_list", "notes_add", "notes_countWords", "notes_send"]);
    expect(tools[1]?.inputSchema.$defs).toMatchObject({ Note: { required: ["text"] } });
    expect(validateMessage("Capability", tools[3]?._meta?.[META.capability])).toMatchObject({
      reversible: false,
      idempotencyRequired: true,
    });
    expect((await client.callTool({ name: "notes_list" })).structuredContent).toMatchObject({
      result: { context: "biology" },
    });
    expect(await client.callTool({ name: "grades_get", arguments: { pupil: "a" } })).toMatchObject({
      isError: true,
      structuredContent: createFailedOutcome("permission_denied"),
    });
  },
);

test("results and declared errors carry their labels, and invalid calls get a reason", async () => {
  const { agent, notes, grades } = await startEngagedAgent();
  const dataHandling = { modelVisible: true, crossEngagementTransmission: false, externalTransmission: false };
  const labels = { dataClasses: ["education"], dataHandling };
  expect(await agent.call(grades, "grades_get", { pupil: "a" })).toEqual({
    status: "succeeded",
    result: { grade: "B" },
    labels,
  });
  expect(await agent.call(grades, "grades_get", { pupil: "nobody" })).toMatchObject({
    error: { data: { pupil: "nobody" } },
    labels,
  });
  expect(await agent.call(grades, "grades_get", { pupil: 1 })).toMatchObject({
    error: { code: "invalid_input", field: "/pupil" },
  });
  expect(await agent.call(grades, "grades_set")).toMatchObject(createFailedOutcome("capability_unavailable"));
  expect(await agent.call(notes, "notes_add", { note: { text: "a" } })).toMatchObject(
    createFailedOutcome("idempotency_key_missing"),
  );
});

test("a key runs a write once, and is another key in another registration", async () => {
  const { platform, agent, notes } = await startEngagedAgent();
  const input = { note: { text: "a" } };
  const first = await agent.call(notes, "notes_add", input, "k");
  expect(first).toMatchObject({ result: { count: 1 }, receipt: expect.any(String) });
  expect(await agent.call(notes, "notes_add", input, "k")).toEqual(first);
  const other = await RawAgent.paired(platform);
  expect(await other.call((await other.engagementIds())[0], "notes_add", input, "k")).toMatchObject({
    result: { count: 2 },
  });
  expect((await other.rpc(notes, "tools/list")).body).toEqual({ error: "engagement_expired" });
});

test("an expired engagement is rejected until it is listed again", async () => {
  const { agent, notes } = await startEngagedAgent();
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 15 * 60_000 });
  onTestFinished(() => void vi.useRealTimers());
  expect(await agent.rpc(notes, "tools/list")).toMatchObject({ status: 403, body: { error: "engagement_expired" } });
  await agent.engagements();
  expect((await agent.call(notes, "notes_list")).status).toBe("succeeded");
});

test("narrowing, a lost role and revocation each apply to the next call", async () => {
  const { platform, agent, notes, grades, listOffersWithout } = await startEngagedAgent();
  await platform.accounts.narrow("ada", agent.registrationId, await listOffersWithout("notes.list"));
  expect(await agent.call(notes, "notes_list")).toMatchObject(createFailedOutcome("permission_denied"));
  expect((await agent.call(grades, "grades_get", { pupil: "a" })).status).toBe("succeeded");
  platform.state.memberships.pop();
  expect((await agent.rpc(grades, "tools/list")).status).toBe(403);
  expect((await agent.rpc(notes, "tools/list")).status).toBe(200);
  await platform.accounts.revoke("ada", agent.registrationId);
  expect(await agent.rpc(notes, "tools/list")).toMatchObject({ status: 401, body: { error: "credential_revoked" } });
});

test("a call whose body is delayed gets only the permissions that remain when it arrives", async () => {
  const { platform, agent, notes, listOffersWithout } = await startEngagedAgent();
  const params = { name: "notes_add", arguments: { note: { text: "a" } }, _meta: { [META.idempotencyKey]: "k" } };
  async function callWithDelayedBody(change: () => Promise<void>) {
    const headers = {
      accept: "application/json, text/event-stream",
      "content-type": "application/json",
      authorization: `DPoP ${agent.token}`,
      dpop: await agent.proof("POST", "/byoag/mcp", agent.token),
    };
    async function pull(stream: ReadableStreamDefaultController) {
      await change();
      stream.enqueue(Buffer.from(JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params })));
      stream.close();
    }
    const init = { method: "POST", headers, body: new ReadableStream({ pull }, { highWaterMark: 0 }), duplex: "half" };
    const url = `${platform.origin}/byoag/mcp?engagementId=${notes}`;
    return (await platform.fetch(new Request(url, init as RequestInit))).json();
  }
  const [allOffers, fewerOffers] = [await listOffersWithout(""), await listOffersWithout("notes.add")];
  expect(
    await callWithDelayedBody(() => platform.accounts.narrow("ada", agent.registrationId, fewerOffers)),
  ).toMatchObject({
    result: { structuredContent: createFailedOutcome("permission_denied") },
  });
  await platform.accounts.widen("ada", agent.registrationId, allOffers);
  expect(await callWithDelayedBody(() => platform.accounts.revoke("ada", agent.registrationId))).toEqual({
    error: "credential_revoked",
  });
  expect(platform.state.notes).toEqual([]);
});

test("a grant widens only by its user's fresh consent, and never past the role", async () => {
  const { platform, agent, notes, listOffersWithout } = await startEngagedAgent();
  const { accounts, state } = platform;
  const allOffers = await listOffersWithout("");
  await accounts.narrow("ada", agent.registrationId, await listOffersWithout("notes.list"));
  await expect(accounts.narrow("ada", agent.registrationId, allOffers)).rejects.toThrow("does not have now");
  await expect(accounts.widen("eve", agent.registrationId, allOffers)).rejects.toThrow("no such agent");
  const gradesInNotes = `${allOffers[0]?.split("/")[0]}/${allOffers.at(-1)?.split("/")[1]}`;
  await expect(accounts.widen("ada", agent.registrationId, [gradesInNotes])).rejects.toThrow("roles do not have");
  await expect(accounts.issueCode("ada", [gradesInNotes])).rejects.toThrow("roles do not have");
  state.memberships.push({ context: { id: "art", type: "school.class", displayName: "Art" }, role: "writer" });
  expect(await agent.engagements()).toHaveLength(2);
  expect(await agent.call(notes, "notes_list")).toMatchObject(createFailedOutcome("permission_denied"));
  await accounts.widen("ada", agent.registrationId, allOffers);
  expect((await agent.call(notes, "notes_list")).status).toBe("succeeded");
});

test("a release that removes an approval requirement loses the consent to that permission", async () => {
  const { platform, agent, notes } = await startEngagedAgent();
  await platform.restart({}, SOURCE.replace("dryRun:", "stepUp: false\n dryRun:"));
  expect(await agent.call(notes, "notes_send", MAIL, "k")).toMatchObject(createFailedOutcome("permission_denied"));
  expect((await agent.call(notes, "notes_list")).status).toBe("succeeded");
});

test("each use waits for its own approval, and then runs once", async () => {
  const { platform, agent, notes, approveCall, waitForOutcome } = await startEngagedAgent();
  const asked = await agent.call(notes, "notes_send", MAIL, "k");
  expect(asked).toMatchObject({ status: "confirmation-required", verificationUri: `${platform.origin}/byoag/account` });
  expect(await agent.call(notes, "notes_send", MAIL, "k")).toEqual(asked);
  const [{ id = "", digest = "" } = {}] = await platform.accounts.waitingCalls("ada");
  await expect(platform.accounts.decide("eve", id, digest)).rejects.toThrow("no longer waits");
  expect(platform.state.sent).toEqual([]);
  await approveCall();
  const done = await waitForOutcome("notes_send", MAIL, "k");
  expect(done).toMatchObject({ status: "succeeded", result: { sent: true } });
  expect(await agent.call(notes, "notes_send", MAIL, "k")).toEqual(done);
  expect(await agent.call(notes, "notes_send", { ...MAIL, to: "x@example.com" }, "k")).toMatchObject(
    createFailedOutcome("idempotency_key_reused"),
  );

  const again = await agent.call(notes, "notes_send", MAIL, "k2");
  await platform.accounts.decide("ada", "reference" in again ? again.reference : "", undefined);
  expect(await agent.call(notes, "notes_send", MAIL, "k2")).toMatchObject(createFailedOutcome("approval_denied"));
  expect(platform.state.sent).toEqual([MAIL.to]);
  expect(JSON.stringify([platform.state.audit, asked, done])).not.toContain(agent.token);
  expect(platform.state.audit).toContainEqual(
    expect.objectContaining({ capability: "notes.send", sub: "ada", outcome: "accepted" }),
  );
});

test("a call that awaits approval does not run once its permission or its agent is gone", async () => {
  const { platform, agent, notes, approveCall, listOffersWithout } = await startEngagedAgent();
  for (const key of ["a", "b"]) await agent.call(notes, "notes_send", MAIL, key);
  await platform.accounts.narrow("ada", agent.registrationId, await listOffersWithout("notes.send"));
  await approveCall();
  await vi.waitFor(
    () =>
      expect(platform.state.audit).toContainEqual(expect.objectContaining({ method: "TASK", outcome: "forbidden" })),
    30_000,
  );
  await platform.accounts.revoke("ada", agent.registrationId);
  expect([await platform.accounts.waitingCalls("ada"), platform.state.sent]).toEqual([[], []]);
});

test("reads that are tasks are found again by their key", async () => {
  const { agent, notes, approveCall, waitForOutcome } = await startEngagedAgent({
    capabilities: { "notes.list": { confirmation: "each-use" } },
  });
  expect(await waitForOutcome("notes_countWords", {}, "k")).toMatchObject({ result: 0 });
  expect(await agent.call(notes, "notes_countWords", { a: "\ud800" }, "k")).toMatchObject(
    createFailedOutcome("invalid_input"),
  );
  expect((await agent.call(notes, "notes_list", {}, "k")).status).toBe("confirmation-required");
  await approveCall();
  expect(await waitForOutcome("notes_list", {}, "k")).toMatchObject({ result: { notes: [] } });
  expect((await agent.call(notes, "notes_list", {}, "k2")).status).toBe("confirmation-required");
});

test("the operator's authorize is called, and an error in contextsOf denies the call", async () => {
  const { platform, agent, notes } = await startEngagedAgent({
    authorize: ({ principal }) => principal?.engagement?.role.id !== "writer",
  });
  expect(await agent.call(notes, "notes_list")).toMatchObject(createFailedOutcome("forbidden"));
  await platform.restart({ contextsOf: () => Promise.reject(new Error("directory is down")) });
  expect(await agent.rpc(notes, "tools/list")).toMatchObject({ status: 500, body: { error: "server_error" } });
  expect(platform.state.errors).toEqual([new Error("directory is down")]);
});

test("a skill verifies, and is listed only while what it requires is granted", async () => {
  const { platform, agent, listOffersWithout } = await startEngagedAgent();
  const [[reference] = [], others] = (await agent.engagements()).map(({ skills }) => skills);
  if (reference === undefined) throw new Error("no skill");
  expect(others).toEqual([]);
  const bundle = validateMessage("SkillBundle", await (await fetch(reference.manifestUri)).json());
  await verifyBundle(bundle, reference, platform.origin, await fetchSigningKeys(platform));
  expect(bundle.content.map(({ path }) => path)).toEqual(Object.keys(SKILL.files));
  for (const file of bundle.content) verifySkillFile(file, await (await fetch(file.uri)).text());
  await platform.accounts.narrow("ada", agent.registrationId, await listOffersWithout("notes.add"));
  expect((await agent.engagements())[0]?.skills).toEqual([]);
});

test("documents outlive a rotation of their key, but not its revocation", async () => {
  const { platform, agent } = await startEngagedAgent();
  const expected = { issuer: platform.origin, registrationId: agent.registrationId };
  const fetchEngagement = async () => validateMessage("Engagement", (await agent.engagements())[0]);
  const [before, oldKeys] = [await fetchEngagement(), await fetchSigningKeys(platform)];
  platform.state.keys = await rotateKeys(platform.state.keys);
  const after = await fetchEngagement();
  await expect(verifyEngagement(after, oldKeys, expected)).rejects.toThrow(UnknownKeyError);
  for (const item of [before, after]) await verifyEngagement(item, await fetchSigningKeys(platform), expected);
  platform.state.keys = await revokeKey(platform.state.keys, platform.state.keys.keys[0]?.id ?? "");
  await expect(verifyEngagement(before, await fetchSigningKeys(platform), expected)).rejects.toThrow(UnknownKeyError);
  expect(JSON.stringify(await fetchSigningKeys(platform))).not.toContain('"d"');
});

test("an effect that ends after its timeout gets a second audit record", async () => {
  // `authorize` runs within the timeout, so it stands in for a slow handler.
  const { opened, open } = createLatch();
  const { platform, agent, notes } = await startEngagedAgent({ limits: { timeoutMs: 1 }, authorize: () => opened });
  expect(await agent.call(notes, "notes_add", { note: { text: "a" } }, "k")).toMatchObject(
    createFailedOutcome("timeout"),
  );
  open(true);
  const getOutcomes = () =>
    platform.state.audit.filter(({ capability }) => capability === "notes.add").map(({ outcome }) => outcome);
  await vi.waitFor(() => expect(getOutcomes()).toEqual(["timeout", "ok"]), 30_000);
});

test("tools are within the limits of hosts, and a call maps an alias back to its key", async () => {
  const platform = await startPlatform({ capabilities: { "notes.list": { id: `notes.${"list".repeat(12)}` } } });
  await platform.restart(
    {},
    SOURCE.replace("add(note: Note)", 'add(note: Note, `$tags`: unknown[], `filter[id]`: "a")'),
  );
  const agent = await RawAgent.paired(platform);
  const [notes] = await agent.engagementIds();
  const { tools } = (await agent.rpc(notes, "tools/list")).body.result;
  expect(tools).toHaveLength(4);
  expect(tools.flatMap(findViolations)).toEqual([]);
  const input = { note: { text: "Trip" }, tags: [], filter_id: "a" };
  expect(await agent.call(notes, "notes_add", input, "key")).toMatchObject({ status: "succeeded" });
});
