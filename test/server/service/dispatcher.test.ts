import { createClient, createServer, inProcess, notImplemented } from "bsig/runtime";
import { describe, expect, test, vi } from "vitest";
import {
  catchBowlineError,
  closedObject,
  createCapability,
  int,
  ref,
  serveCapability,
  string,
} from "../../runtime/support.js";

const createThrowingHandler = (error) => ({
  act() {
    throw error;
  },
});

describe("calls", () => {
  test("a client reaches its handlers, with results, void and declared errors", async () => {
    const get = createCapability({ input: closedObject({ id: int }), errors: { 404: closedObject({ id: int }) } });
    const server = createServer(
      { server: "did:web:example.com", groups: { things: { get, ping: createCapability({ output: undefined }) } } },
      {
        things: {
          get({ id }, { error, setSource }) {
            setSource("crm");
            return id === 1 ? { id } : error(404, { id, query: "select" });
          },
          ping: () => "ignored",
        },
      },
    );
    const operations = { get: { effect: "read", errors: ["404"] }, ping: { effect: "read", void: true } };
    const { things } = createClient(inProcess(server), [{ name: "things", operations }]);

    expect(await things.get.withEnvelope({ id: 1 })).toStrictEqual({
      result: { id: 1 },
      provenance: { server: "did:web:example.com", source: "crm" },
    });
    expect(await things.ping()).toBeUndefined();
    expect((await things.ping.withEnvelope()).result).toBeNull();
    const error = await catchBowlineError(things.get({ id: 2 }));
    expect([things.get.isError(error, 404), error.data]).toEqual([true, { id: 2 }]);
  });

  test("reads only the schemas that a call needs", async () => {
    const accessedNames = [];
    const trackAccess = (object) => new Proxy(object, { get: (all, name) => accessedNames.push(name) && all[name] });
    const groups = {
      things: trackAccess({ a: createCapability({ input: ref("A") }), b: createCapability({ input: ref("B") }) }),
    };
    const server = createServer(
      { server: "s", groups, types: trackAccess({ A: int, B: int }) },
      { things: { a() {} } },
    );
    expect(accessedNames).toEqual([]);
    await server.call({ group: "things", name: "a", input: 1 });
    expect([...new Set(accessedNames)]).toEqual(["a", "A"]);
  });

  test("handlers can be methods of a class", async () => {
    class Things {
      #value = 42;
      act() {
        return this.#value;
      }
    }
    expect((await serveCapability({}, new Things()).call({})).result).toBe(42);
  });

  test.each(["__proto__", "constructor", "toString", "then"])("%s is an ordinary name", async (name) => {
    const contract = { server: "s", groups: { [name]: { [name]: createCapability() } } };
    const call = { group: name, name, input: {} };
    expect((await createServer(contract, { [name]: { [name]: () => 1 } }).call(call)).result).toBe(1);
    expect((await catchBowlineError(createServer(contract, { [name]: {} }).call(call))).status).toBe(501);
    expect((await catchBowlineError(createServer(contract, {}).call(call))).status).toBe(501);
    expect((await catchBowlineError(serveCapability({}, {}).call({}, { name }))).code).toBe("not-found");
  });

  test("an unknown capability gets a suggestion", async () => {
    const { status, problem } = await catchBowlineError(serveCapability({}, {}).call({}, { name: "atc" }));
    expect([status, problem.bowline.hint]).toEqual([404, "There is no capability atc; did you mean act?"]);
  });

  test("a missing handler responds with 501", async () => {
    const error = await catchBowlineError(
      serveCapability({}, createThrowingHandler(notImplemented("things.act"))).call({}),
    );
    expect([error.status, error.problem.bowline.hint]).toEqual([501, "things.act has no handler yet."]);
  });
});

describe("errors that are hidden from the caller", () => {
  test("an exception", async () => {
    const cause = new Error("password=hunter2");
    const { call, reported } = serveCapability({}, createThrowingHandler(cause));
    const error = await catchBowlineError(call({}));
    expect(error.problem).toStrictEqual({
      type: "https://bowline.dev/problems/internal",
      title: "Internal error",
      status: 500,
      bowline: { retryable: false },
    });
    expect([error.message, error.cause]).toEqual(["things.act: Internal error (500)", undefined]);
    expect(reported).toEqual([cause]);
  });

  test("the failure of a call that the handler made", async () => {
    const upstream = serveCapability({ input: closedObject() }, {});
    const { call } = serveCapability({}, { act: () => upstream.call({ secret: 1 }) });
    expect((await catchBowlineError(call({}))).code).toBe("internal");
  });

  test.each(["read", "write"])("why a %s's output is invalid", async (effect) => {
    const { call, reported } = serveCapability(
      { effect, output: closedObject({ total: int }) },
      { act: () => ({ total: "many" }) },
    );
    const error = await catchBowlineError(call({}, { idempotencyKey: "k" }));
    expect([error.code, error.problem.bowline, error.cause]).toEqual([
      "invalid-output",
      { retryable: false },
      undefined,
    ]);
    expect(reported.map(String)).toEqual(["Error: The result does not match its type: total must be an integer."]);
  });

  test("that onError failed too", async () => {
    const log = vi.spyOn(console, "error").mockImplementation(() => {});
    const { call } = serveCapability({}, createThrowingHandler("a"), { onError: () => Promise.reject("b") });
    expect((await catchBowlineError(call({}))).code).toBe("internal");
    await vi.waitFor(() => expect(log.mock.calls[0][2].errors).toEqual(["a", "b"]));
    log.mockRestore();
  });
});

describe("errors that a handler raises", () => {
  const errors = { 404: null, "4XX": closedObject({ why: { ...string, default: "unknown" } }) };
  const raise = (act) =>
    catchBowlineError(serveCapability({ errors }, { act: (_input, context) => act(context) }).call({}));

  test("take the most specific declaration", async () => {
    expect((await raise((context) => context.error(404, "dropped"))).problem).not.toHaveProperty("data");
    expect((await raise((context) => context.error(409, { row: 1 }))).data).toEqual({ why: "unknown" });
  });

  test("must be declared and valid", async () => {
    expect((await raise((context) => context.error(502, {}))).code).toBe("internal");
    expect((await raise((context) => context.error(409, { why: 1 }))).code).toBe("invalid-output");
  });

  test("carry only field, hint and scope", async () => {
    const error = await raise((context) => context.problem("rate-limited", { hint: "Wait.", sql: "select" }));
    expect([error.status, error.problem.bowline]).toEqual([429, { retryable: true, hint: "Wait." }]);
  });
});

describe("abort signals", () => {
  test("an aborted call never starts", async () => {
    const act = vi.fn();
    expect((await catchBowlineError(serveCapability({}, { act }).call({}, { signal: AbortSignal.abort() }))).code).toBe(
      "cancelled",
    );
    expect(act).not.toHaveBeenCalled();
  });

  test("a running call is rejected, and its handler's signal aborts", async () => {
    const controller = new AbortController();
    const act = vi.fn(() => new Promise(() => {}));
    const pending = serveCapability({}, { act }).call({}, { signal: controller.signal });
    controller.abort();
    expect((await catchBowlineError(pending)).code).toBe("cancelled");
    expect(act.mock.calls[0][1].signal.aborted).toBe(true);
  });

  test("a handler has a signal even if the caller gave none", async () => {
    expect((await serveCapability({}, { act: (_input, { signal }) => signal.aborted }).call({})).result).toBe(false);
  });
});
