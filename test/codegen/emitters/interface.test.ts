import { expect, test, vi } from "vitest";
import { EmitterError, runEmitters } from "../../../entries/emitter.js";
import { readCodeBlocks } from "../../docs/pages.js";
import { createTestDirectory, SERVER_SOURCE } from "../../support/cli.js";
import { compileModel } from "../../support/model.js";

const SOURCE = "group notes {\n  /// Fetch a note\n  read get(noteId: id): string\n}\n";

async function getContext(source) {
  const emit = vi.fn(() => []);
  await runEmitters(compileModel(source), [{ name: "capture", emit }]);
  return emit.mock.calls[0][0];
}

test("the emitter in custom-emitters.md writes a reference and reports a note", async () => {
  const blocks = readCodeBlocks("docs/guides/custom-emitters.md").filter(({ info }) => info.startsWith("ts "));
  const directory = createTestDirectory(Object.fromEntries(blocks.map(({ info, text }) => [info.slice(3), text])));
  const log = vi.spyOn(console, "log").mockImplementation(() => {});
  await import(directory.path("run.ts"));
  const { calls } = log.mock;
  expect(calls).toEqual([
    [
      '## notes.get\n\nFetch a note (read)\n\n- noteId\n- full (optional)\n\nResult: {"pinned":true}\n',
      ["notes.get has no example"],
    ],
  ]);
  log.mockRestore();
});

test("the context has each operation's REST table, pagination, types and mocks", async () => {
  const { operations, graph, restApi, pins, mocks, typescript } = await getContext(`
    server shop { rest: { servers: [{ url: "https://shop.example.com" }] } }
    type Note = { id: id @readOnly, text: string }
    group notes {
      /// List notes
      read list(cursor?: string): { data: Note[], next?: string } {
        rest: { route: "GET /notes" }
        pagination: { cursor: cursor, next: "next", items: "data" }
      }
    }`);
  const [list] = operations;
  expect(JSON.parse(JSON.stringify(list.rest))).toEqual({ route: "GET /notes", query: ["cursor"] });
  expect(list).toMatchObject({ id: "notes.list", protocol: "rest", pagination: { style: "cursor", items: ["data"] } });
  expect(restApi.baseUrl).toBe("https://shop.example.com");
  expect(pins).toBeUndefined();
  const note = graph.namedTypes.get("Note");
  expect(list.result.node.getProperty("data").items.target.declaration).toBe(note);
  expect(typescript.formatType(note, list.views.input)).toBe("types.NoteInput");
  expect(Object.keys(mocks.generateValue(note.schema, "input").value)).toEqual(["text"]);
  expect(Object.keys(mocks.generateResult(list).value.data[0])).toEqual(["id", "text"]);
});

test("the context has the pins of a Bowline server", async () => {
  const { pins } = await getContext(SERVER_SOURCE + SOURCE);
  expect(pins.server.url).toBe("https://shop.example.com/bowline/v1");
  expect(pins.groups.get("notes").digest).toMatch(/^sha256-[\da-f]{64}$/);
});

test.each([
  [() => undefined, "the emitter `a` must return an array of { path: string, text: string }"],
  [() => [{ path: "a.txt" }], "the emitter `a` must return an array of { path: string, text: string }"],
  [() => [{ path: "../a.txt", text: "" }], 'the emitter `a` returned the path "../a.txt": it must be relative'],
  [() => [{ path: "/a.txt", text: "" }], 'the emitter `a` returned the path "/a.txt": it must be relative'],
  [() => [{ path: "B.txt", text: "" }], "the emitters `a` and `b` both write b.txt"],
  [() => Promise.reject(new Error("no template")), "the emitter `a` failed: no template"],
])("an invalid emitter is reported by name (%#)", async (emit, message) => {
  const emitters = [
    { name: "a", emit },
    { name: "b", emit: () => [{ path: "b.txt", text: "" }] },
  ];
  const error = await runEmitters(compileModel(SOURCE), emitters).catch((caught) => caught);
  expect(error).toBeInstanceOf(EmitterError);
  expect(error.message).toContain(message);
});
