import { expect, it } from "vitest";
import { startRestServer } from "./support.js";

const SOURCE = `
type Filter = { genre?: string, years?: int[] }
type Track = { title: string }

/// Tracks
group tracks {
  /// Search
  read search(title: string): unknown { rest: { route: "QUERY /tracks" } }
  /// Purge
  write purge(): unknown { rest: { route: "PURGE /tracks", customMethod: true } }
  /// Find by a form
  read find(filter?: Filter): unknown {
    rest: { route: "GET /tracks", querystring: [filter], querystringEncoding: { years: { explode: false } } }
  }
  /// Find by JSON
  read chart(filter: Filter): unknown { rest: { route: "GET /charts", querystring: [filter], style: { filter: json } } }
  /// Read cookies
  read session(raw: string, escaped: string): unknown {
    rest: { route: "GET /session", cookie: [raw, escaped], style: { raw: cookie } }
  }
  /// Get a file
  read file(bucket: string, key: string): unknown { rest: { route: "GET /files/{bucket}/{key+}" } }
  /// List a bucket
  read listing(bucket: string): unknown { rest: { route: "GET /files/{bucket:[a-z]{1,9}}/index" } }
  /// Get a shelf
  read getShelf(name: string): unknown { rest: { route: "GET /v1/{name=shelves/*}" } }
  /// Get a book
  read book(book: string): unknown { rest: { route: "GET /v1/{book=shelves/*/books/*}:read" } }
  /// Lines
  read lines(): Track[] { rest: { route: "GET /lines", produces: "application/x-ndjson" } }
  /// Events
  read events(): { event: string, id?: string, data: Track }[] { rest: { route: "GET /events", produces: "text/event-stream" } }
}`;

it("serves the routes, parameters and sequences of OpenAPI 3.2, and paths of several segments", async () => {
  const echoNames = ["search", "purge", "find", "chart", "session", "file", "listing", "getShelf", "book"];
  const { request, origin, token } = await startRestServer(SOURCE, {
    tracks: {
      ...Object.fromEntries(echoNames.map((name) => [name, (input) => ({ [name]: input })])),
      lines: () => [{ title: "A" }, { title: "B" }],
      events: () => [{ event: "play\ndata: x", id: "1", data: { title: "A" } }],
    },
  });
  const cases = [
    ["QUERY /tracks", { search: { title: "A" } }, { json: { title: "A" } }],
    ["PURGE /tracks", { purge: {} }],
    ["GET /tracks", { find: {} }],
    ["GET /tracks?genre=r%26b&years=1,2", { find: { filter: { genre: "r&b", years: [1, 2] } } }],
    [`GET /charts?${encodeURIComponent('{"genre":"a&b=c"}')}`, { chart: { filter: { genre: "a&b=c" } } }],
    ["GET /session", { session: { raw: "a%2F", escaped: "a/" } }, { headers: { cookie: "raw=a%2F; escaped=a%2F" } }],
    ["GET /files/music/a/b%20c", { file: { bucket: "music", key: "a/b c" } }],
    ["GET /files/music/index", { listing: { bucket: "music" } }],
    ["GET /v1/shelves/1", { getShelf: { name: "shelves/1" } }],
    ["GET /v1/shelves/1/books/2:read", { book: { book: "shelves/1/books/2" } }],
  ];
  for (const [line, expected, options] of cases) expect((await request(line, options)).json, line).toEqual(expected);
  for (const [line, status] of [
    ["GET /v1/rooms/1", 404],
    ["GET /files/music/", 404],
    ["GET /tracks?gnere=a", 422],
  ])
    expect((await request(line)).status, line).toBe(status);
  const lines = await fetch(`${origin}/lines`, { headers: { authorization: `Bearer ${token}` } });
  expect(await lines.text()).toBe('{"title":"A"}\n{"title":"B"}\n');
  expect((await request("GET /events")).text).toBe('event: play data: x\nid: 1\ndata: {"title":"A"}\n\n');
});
