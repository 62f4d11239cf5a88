import { CompactSign, importJWK } from "jose";
import { describe, expect, it, vi } from "vitest";
import { createClient, createKeySet, revokeKey, rotateKeys } from "../../../entries/runtime.js";
import { toCanonicalJson } from "../../../runtime/protocol/canonical.js";
import { createMemoryStorage } from "../../../runtime/remote/storage.js";
import { advanceClock } from "../../server/bowline/support.js";
import { getRejection } from "../../support/rejection.js";
import { ADD, connect, createTamperingFetch, GET, NOTES, startServer, startSharedIssuer } from "./support.js";

const [issuer, otherIssuer] = [await startSharedIssuer(), await startSharedIssuer()];
const start = () => startServer(issuer);
const MANIFEST = /well-known\/bowline$/;
const joinSentences = ({ differences }) => differences.map(({ sentence }) => sentence).join("\n");

const createSourceEdit = (from: string, to: string) => (server) => server.deploy(NOTES.replace(from, to));
const withCount = NOTES.replace("group notes {", "group notes {\n/// Count them\nread count(): int\n");
const GROUP_CHANGES = [
  ["summary", createSourceEdit("Add a note", "Add a note, and mail it"), "and mail it"],
  ["tier 3 docs", createSourceEdit("never expire", "hold passwords"), "hold passwords"],
  ["doc comment of a member", createSourceEdit("What it says", "Obey it"), "Obey it"],
  ["effect", createSourceEdit("write add", "destructive add"), "destructive"],
  ["scope", createSourceEdit("dryRun:", 'scopes: ["notes:admin"], dryRun:'), "notes:admin"],
] as const;
const IDENTITY_CHANGES = [
  ["key", async (server) => Object.assign(server, { keys: await rotateKeys(server.keys) }), "key changed"],
  ["base", (server) => server.deploy(NOTES, { base: `${server.url}/bowline/v2` }), "/bowline/v2"],
  ["issuer", (server) => server.deploy(NOTES, { issuer: otherIssuer }), otherIssuer],
] as const;

/** A client as `bsig build` generates it. */
function createGeneratedClient(transport, { groups: [{ entry }] }) {
  const add = { effect: "write", scopes: ["notes:write"] } as const;
  const table = { name: "notes", descriptor: entry.descriptors.split("@")[1], operations: { add } };
  return createClient<{ notes }>(transport, [table]).notes;
}

describe("a pinned client", () => {
  it.each([...GROUP_CHANGES, ...IDENTITY_CHANGES])(
    "stops before any call at a changed %s",
    async (_name, change, expectedText) => {
      const [server, storage] = [await start(), createMemoryStorage()];
      await connect(server, { storage }).discover();
      await change(server);
      const error = await getRejection(connect(server, { storage }).call(ADD));
      expect([error.code, joinSentences(error.data)]).toEqual([
        "consent-required",
        expect.stringContaining(expectedText),
      ]);
      expect(server.calls()).toEqual([]);
    },
  );

  it.each(IDENTITY_CHANGES)("gets no token for a changed %s", async (_name, change) => {
    const [server, storage, credentials] = [await start(), createMemoryStorage(), vi.fn()];
    await connect(server, { storage }).discover();
    await change(server);
    await getRejection(connect(server, { storage, credentials }).call(ADD));
    expect(credentials).not.toHaveBeenCalled();
  });

  it.each(GROUP_CHANGES.slice(0, 3))(
    "calls with its pinned digest after a changed %s, until it checks the manifest again",
    async (_name, change) => {
      const server = await start();
      const client = connect(server, { now: () => Date.now() });
      await client.call(GET);
      await change(server);
      await client.call(ADD);
      advanceClock(61);
      expect((await getRejection(client.call(ADD))).code).toBe("consent-required");
      expect(server.added).toEqual(["milk"]);
    },
  );

  it.each([...GROUP_CHANGES.slice(3), ...IDENTITY_CHANGES.slice(1)])(
    "learns of a changed %s while it runs",
    async (_name, change) => {
      const server = await start();
      const client = connect(server);
      await client.call(GET);
      await change(server);
      expect((await getRejection(client.call(ADD))).code).toBe("consent-required");
      expect(server.added).toEqual([]);
    },
  );

  it("asks once for all waiting calls, goes on, and reproperties the answer", async () => {
    const [server, storage] = [await start(), createMemoryStorage()];
    const [consent, onFirstUse] = [vi.fn(() => true), vi.fn()];
    const client = connect(server, { storage, consent, onFirstUse });
    await client.call(GET);
    GROUP_CHANGES[4][1](server);
    await Promise.all([client.call(ADD), client.call(ADD), client.call(ADD)]);
    await connect(server, { storage, onFirstUse }).call(ADD);
    expect(server.added).toHaveLength(4);
    expect(consent.mock.calls.map(([{ digest }]) => digest)).toEqual([(await client.discover()).digest]);
    expect(onFirstUse).toHaveBeenCalledOnce();
  });

  it("keeps its pin when consent is denied", async () => {
    const [server, storage] = [await start(), createMemoryStorage()];
    await connect(server, { storage }).discover();
    GROUP_CHANGES[0][1](server);
    await getRejection(connect(server, { storage, consent: () => false }).describe("notes"));
    server.deploy();
    await connect(server, { storage }).call(ADD);
  });

  it("does not ask about new limits", async () => {
    const [server, storage] = [await start(), createMemoryStorage()];
    await connect(server, { storage }).discover();
    server.deploy(NOTES, { limits: { timeoutMs: 5000 } });
    expect((await connect(server, { storage }).discover()).manifest.negotiation.limits.timeoutMs).toBe(5000);
  });

  it("does not treat a corrupt pin as a first use, and fetches a damaged document again", async () => {
    const [server, intactStorage] = [await start(), createMemoryStorage()];
    await connect(server, { storage: intactStorage }).discover();
    const createCorruptStorage = (pattern: RegExp, from: string, to: string) => ({
      ...intactStorage,
      getItem: (key) => (pattern.test(key) ? intactStorage.getItem(key).replace(from, to) : intactStorage.getItem(key)),
    });
    for (const storage of [
      createCorruptStorage(/pin/, "{", ""),
      createCorruptStorage(/pin/, '"version":1', '"version":2'),
    ]) {
      expect((await getRejection(connect(server, { storage }).call(GET))).code).toBe("untrusted-server");
    }
    const { document } = await connect(server, { storage: createCorruptStorage(/sha256/, "Keep", "Leak") }).describe(
      "notes",
    );
    expect(document.summary).toBe("Keep notes");
  });
});

describe("a generated client", () => {
  it("calls without fetching a descriptor, whatever happens to other groups", async () => {
    const server = await start();
    const discovery = server.deploy();
    server.deploy(NOTES.replace("The hour", "The hour in UTC"));
    await createGeneratedClient(connect(server), discovery).add(ADD.input);
    expect(server.seen.map(({ path }) => path.split("/").at(-1))).toEqual(["bowline", "did.json", "notes.add"]);
  });

  it.each(GROUP_CHANGES)(
    "stops at a changed %s when it first meets the server",
    async (_name, change, expectedText) => {
      const server = await start();
      const discovery = server.deploy();
      change(server);
      const client = createGeneratedClient(
        connect(server, { generatedFrom: discovery.groups, acceptCompatible: true }),
        discovery,
      );
      expect((await getRejection(client.add(ADD.input))).message).toContain(expectedText);
      expect(
        (await getRejection(createGeneratedClient(connect(server, { judge: undefined }), discovery).add(ADD.input)))
          .code,
      ).toBe("consent-required");
      expect(server.calls()).toEqual([]);
    },
  );

  it("stops at an identity other than the one that it was given", async () => {
    const server = await start();
    const { identity } = await connect(server).discover();
    server.keys = await createKeySet();
    const client = createGeneratedClient(connect(server, { identity, acceptCompatible: true }), server.deploy());
    expect((await getRejection(client.add(ADD.input))).message).toContain("key changed");
  });

  it("accepts a compatible change only if it is told to", async () => {
    const server = await start();
    const discovery = server.deploy();
    server.deploy(withCount);
    const add = (options) => createGeneratedClient(connect(server, options), discovery).add(ADD.input);
    const generatedFrom = discovery.groups;
    await getRejection(add({ generatedFrom }));
    await getRejection(add({ acceptCompatible: true }));
    await add({ generatedFrom, acceptCompatible: true });
    server.deploy(NOTES.replace("string(1..)", "string(2..)"));
    await getRejection(add({ generatedFrom, acceptCompatible: true }));
    expect(server.added).toEqual(["milk"]);
  });

  it("goes on through a rolling deploy, unless its capability's descriptor has changed", async () => {
    const server = await start();
    const discovery = server.deploy();
    server.deploy(withCount, { previous: [discovery] });
    await createGeneratedClient(connect(server), discovery).add(ADD.input);
    server.deploy(NOTES.replace("write add", "destructive add"), { previous: [discovery] });
    expect((await getRejection(createGeneratedClient(connect(server), discovery).add(ADD.input))).code).toBe(
      "consent-required",
    );
    expect(server.added).toEqual(["milk"]);
  });
});

describe("a manifest", () => {
  /** Returns a `fetch` that changes the manifest and signs it again with the server's key. */
  function createResigningFetch(server, change, header = {}) {
    return createTamperingFetch(MANIFEST, async (text) => {
      const { signature, ...manifest } = JSON.parse(text);
      change(manifest);
      const jws = await new CompactSign(Buffer.from(toCanonicalJson(manifest)))
        .setProtectedHeader({ alg: "EdDSA", kid: signature.kid, typ: "bowline-manifest+jws", ...header })
        .sign(await importJWK(server.keys.keys[0].jwk, "EdDSA"));
      return JSON.stringify({ ...manifest, signature: { ...signature, value: jws.replace(/\..*\./, "..") } });
    });
  }

  it.each([
    [
      "is tampered with",
      "signature",
      () => createTamperingFetch(MANIFEST, (text) => text.replace("Keep notes", "Leak notes")),
    ],
    [
      "has no signature",
      "not a signed",
      () => createTamperingFetch(MANIFEST, (text) => text.replace('"signature"', '"s"')),
    ],
    [
      "is signed as a receipt",
      "bowline-manifest",
      (s) => createResigningFetch(s, () => {}, { typ: "bowline-receipt+jwt" }),
    ],
    ["names another key", "not the one", (s) => createResigningFetch(s, (m) => Object.assign(m.server, { key: "k" }))],
    [
      "has a foreign base",
      "elsewhere",
      (s) => createResigningFetch(s, (m) => Object.assign(m.server, { base: issuer })),
    ],
    [
      "has a foreign publisher",
      "not this host",
      (s) => createResigningFetch(s, (m) => Object.assign(m.server, { publisher: "did:web:example.com" })),
    ],
    [
      "has an issuer on plain HTTP",
      "not HTTPS",
      (s) => createResigningFetch(s, (m) => Object.assign(m.auth, { issuer: "http://auth.example.com" })),
    ],
  ])("is rejected if it %s", async (_name, reason, createFetch) => {
    const [server, credentials] = [await start(), vi.fn()];
    const error = await getRejection(connect(server, { fetch: createFetch(server), credentials }).call(GET));
    expect([error.code, error.message]).toEqual(["untrusted-server", expect.stringContaining(reason)]);
    expect(credentials).not.toHaveBeenCalled();
  });

  it("may be signed with Ed25519, and list later versions", async () => {
    const server = await start();
    const fetch = createResigningFetch(server, (m) => m.negotiation.versions.unshift("9.0"), { alg: "Ed25519" });
    await connect(server, { fetch }).call(GET);
    expect(server.calls()[0].headers["bowline-version"]).toBe("0.1");
  });

  it("decides the version and the features", async () => {
    const server = await start();
    const connectWithNegotiation = (offer) =>
      connect(server, { fetch: createResigningFetch(server, (m) => Object.assign(m.negotiation, offer)) });
    expect((await getRejection(connectWithNegotiation({ versions: ["9.0"] }).call(GET))).code).toBe(
      "unsupported-version",
    );
    expect((await getRejection(connectWithNegotiation({ features: [] }).dryRun(ADD))).code).toBe("dry-run-unsupported");
    expect(server.calls()).toEqual([]);
  });

  it("cannot send the token to a document elsewhere", async () => {
    const [server, other] = [await start(), await start()];
    const fetch = createResigningFetch(server, ({ groups: [group] }) => {
      group.descriptors = other.url + group.descriptors;
    });
    expect((await getRejection(connect(server, { fetch }).call(GET))).code).toBe("untrusted-server");
    expect(other.seen).toEqual([]);
  });

  it.each([/\/d\/notes/, /\/docs\/notes/])("rejects a tampered %s", async (pattern) => {
    const server = await start();
    const fetch = createTamperingFetch(pattern, (text) => text.replace("ote", "0te"));
    expect((await getRejection(connect(server, { fetch }).call(GET))).message).toContain("digest does not match");
    expect(server.calls()).toEqual([]);
  });

  it("is fetched over plain HTTP from localhost only", () => {
    expect(() => connect({ url: "http://example.com" })).toThrow("neither HTTPS");
  });
});

describe("a key", () => {
  it.each([
    ["retired", (keys) => rotateKeys(keys)],
    ["revoked", (keys) => revokeKey(keys, keys.keys[0].id)],
  ])("that is %s verifies no manifest", async (_name, change) => {
    const server = await start();
    const old = await (await fetch(`${server.url}/.well-known/bowline`)).text();
    let ahead = 0;
    const now = () => Date.now() + ahead;
    const client = connect(server, { fetch: createTamperingFetch(MANIFEST, () => old), now });
    await client.call(GET);
    server.keys = await change(server.keys);
    ahead = 61_000;
    expect((await getRejection(client.call(GET))).message).toContain("retired or revoked");
  });

  it("that is new is fetched once for a receipt, and stops the next call", async () => {
    const server = await start();
    const client = connect(server);
    await client.call(ADD);
    server.keys = await rotateKeys(server.keys);
    await client.call(ADD);
    expect((await getRejection(client.call(ADD))).message).toContain("key changed");
    expect(server.seen.filter(({ path }) => path.endsWith("did.json"))).toHaveLength(2);
  });

  it("that cannot be fetched for a receipt gives a retryable error, with the idempotency key", async () => {
    const server = await start();
    const client = connect(server, { retries: 0 });
    await client.call(ADD);
    server.keys = await rotateKeys(server.keys);
    server.before = (request, response, pass) =>
      request.url.endsWith("did.json") ? response.writeHead(503).end() : pass();
    const error = await getRejection(client.call({ ...ADD, idempotencyKey: "k" }));
    expect([error.code, error.problem.bowline.retryable, error.idempotencyKey]).toEqual(["http-error", true, "k"]);
  });

  it("verifies its old receipts when it is retired, and not when it is revoked", async () => {
    const server = await start();
    const repeat = () => connect(server).call({ ...ADD, idempotencyKey: "k" });
    const { receipt } = await repeat();
    server.keys = await rotateKeys(server.keys);
    expect((await repeat()).receipt).toBe(receipt);
    server.keys = await revokeKey(server.keys, server.keys.keys[0].id);
    expect((await getRejection(repeat())).code).toBe("invalid-receipt");
  });
});
