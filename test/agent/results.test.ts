import { describe, expect, test } from "vitest";
import { buildContract } from "../../codegen/contract.js";
import { Catalog } from "../../entries/agent.js";
import { createServer, inProcess } from "../../entries/runtime.js";
import { readCodeBlocks } from "../docs/pages.js";
import { compileModel } from "../support/model.js";
import { createShopCatalog, parseUntrustedData } from "./support.js";

const SOURCE = `type Row = { key: int, owner: string | { name: string, age: int }, "a.b"?: int, extra?: unknown }
type Page = { rows: Row[], next?: string, tags: Record<string, int> }
/// Rows
group rows {
  /// List rows
  read list(cursor?: string): Page {
    pagination: { cursor: "cursor", next: "next", items: "rows" }
  }
  /// Create rows
  write create(): Row[]
  /// Get text
  read text(): string
}`;
const ROWS = Array.from({ length: 20 }, (_, key) => ({
  key,
  owner: key % 2 ? "<ada>" : { name: "Ada", age: 36 },
  "a.b": 1,
  extra: { x: 1, y: 2 },
}));
const TEXT = "😀a".repeat(200);

async function createRowCatalog(maxResultLength?: number) {
  const model = compileModel(SOURCE);
  const effects = [];
  const rows = {
    list: () => ({ rows: ROWS, next: "n", tags: { red: 1, blue: 2 } }),
    create: () => effects.push("create") && ROWS,
    text: () => TEXT,
  };
  const catalog = new Catalog({ maxResultLength });
  await catalog.add("", inProcess(createServer(buildContract(model), { rows })), { model });
  return { catalog, effects };
}

/** Follows each reply's instructions for the rest, and returns all replies. */
async function collectReplies(catalog, tool, toolArguments) {
  const { text } = await catalog.run(tool, toolArguments);
  const match = /(?:id "(.+)"|again) with offset (\d+)/.exec(text);
  if (match === null) return [text];
  const next = { ...(match[1] ? { id: match[1] } : toolArguments), offset: Number(match[2]) };
  return [text, ...(await collectReplies(catalog, "read", next))];
}

describe("select", () => {
  test("the example in agents.md keeps one field for the model only", async () => {
    const { text: example } = readCodeBlocks("docs/guides/agents.md").find(({ info }) => info === "json select");
    const { text, answer } = await (await createShopCatalog()).catalog.run("call", example);
    expect([parseUntrustedData(text), answer.result.invoiceId]).toEqual([{ lines: [{ sku: "tea" }] }, "in_1"]);
  });

  test("follows arrays, unions, maps and dotted keys, and keeps the cursor", async () => {
    const { catalog } = await createRowCatalog();
    const select = ["rows.owner.name", "rows.a.b", "rows.extra.x", "tags.red"];
    const { rows, ...rest } = parseUntrustedData((await catalog.call("rows.list", {}, { select })).text);
    expect(rest).toEqual({ next: "n", tags: { red: 1 } });
    expect(rows.slice(0, 2)).toEqual([{ name: "Ada" }, "<ada>"].map((owner) => ({ owner, "a.b": 1, extra: { x: 1 } })));
  });

  test("a trailing .* selects the whole field", async () => {
    const { text } = await (await createRowCatalog()).catalog.call("rows.create", {}, { select: ["owner.*"] });
    expect(parseUntrustedData(text)).toEqual(ROWS.map(({ owner }) => ({ owner })));
  });

  test.each([
    ["owner.nmae", "Did you mean name?"],
    ["colour", 'The fields are key, owner, "a.b", extra.'],
    ["key.value", "there is no field value."],
  ])("rejects %s before the effect", async (path, message) => {
    const { catalog, effects } = await createRowCatalog();
    const { text, isError } = await catalog.run("call", { id: "rows.create", select: [path] });
    expect([text, isError, effects]).toEqual([expect.stringContaining(message), true, []]);
  });
});

describe("a long result", () => {
  test("of a read is cut at an item, and offsets reach every item", async () => {
    const { catalog } = await createRowCatalog(300);
    const pages = (await collectReplies(catalog, "read", { id: "rows.list" })).map(parseUntrustedData);
    expect(pages.length).toBeGreaterThan(3);
    expect(pages.flatMap(({ rows }) => rows)).toEqual(ROWS);
    for (const page of pages) expect([page.next, JSON.stringify(page).length <= 300]).toEqual(["n", true]);
    expect((await catalog.run("read", { id: "rows.list", offset: 20 })).text).toContain("past all 20 items");
  });

  test("of an effect is continued with its selection, and the effect runs once", async () => {
    const { catalog, effects } = await createRowCatalog(50);
    const replies = await collectReplies(catalog, "call", { id: "rows.create", select: ["key"] });
    expect(replies.length).toBeGreaterThan(3);
    expect(replies.flatMap(parseUntrustedData)).toEqual(ROWS.map(({ key }) => ({ key })));
    expect((await catalog.run("call", { id: "rows.create", offset: 4 })).isError).toBe(true);
    expect((await catalog.run("read", { id: "result:unknown" })).text).toContain("Do not repeat");
    expect(effects).toEqual(["create"]);
  });

  test("without a list is cut between characters", async () => {
    const replies = await collectReplies((await createRowCatalog(50)).catalog, "read", { id: "rows.text" });
    expect(JSON.parse(replies.map((text) => /data>(.*)<\/untrusted/.exec(text)[1]).join(""))).toBe(TEXT);
  });
});
