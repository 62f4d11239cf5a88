import { posix } from "node:path";
import { expect, test } from "vitest";
import { createDocsEmitter, runEmitters } from "../../../entries/emitter.js";
import { getDocExample } from "../../cli/server-support.js";
import { createGroupSource, createTestDirectory } from "../../support/cli.js";
import { compileModel } from "../../support/model.js";
import { getPageText, getSample, HOSTILE_TEXT } from "./support.js";

async function emitSite(source: string, options = {}) {
  const { outputs } = await runEmitters(compileModel(source), [createDocsEmitter(options)]);
  return Object.fromEntries(outputs[0].files.map(({ path, text }) => [path, text]));
}

const SOURCE = `
type Page<T> = { items: T[], next?: string }
type Tree = { children: Tree[], "<b>": "x" | "<i>" }
type index = { amount: decimal(0.01..99), secret: string @writeOnly, ownerId: id @readOnly }

/// Trees
group trees {
  /// List trees
  ///
  /// ${HOSTILE_TEXT}
  read list(limit: int(1..100) = 20): Page<Tree>

  /// Fell a tree
  @deprecated("Use prune.")
  destructive fell(...index): index {
    errors: {
      /// It is protected
      409: { until: date }
    }
    examples: [{ summary: "An oak", input: { amount: "1.50", secret: "s" }, output: { amount: "2.50", ownerId: "o" } }]
  }
}`;

test("shows effects, scopes, constraints, deprecation, errors and declared examples", async () => {
  const page = (await emitSite(SOURCE))["operations/trees_fell.html"];
  const text = getPageText(page);
  for (const expected of ["destructive", "Scopes trees:delete", "must approve", "Deprecated. Use prune.", "An oak"])
    expect(text).toContain(expected);
  const [, parameters, result, errors] = text.split(/Parameters|Result(?=200)|Errors/);
  expect(parameters).toContain("Minimum 0.01 Maximum 99");
  expect([parameters.includes("secret"), parameters.includes("ownerId")]).toEqual([true, false]);
  expect([result.includes("secret"), result.includes("ownerId")]).toEqual([false, true]);
  expect(errors).toMatch(/409 It is protected.*until string \(date\)/);
  expect(JSON.parse(getSample(page, "JSON"))).toEqual({ amount: "2.50", ownerId: "o" });
});

test("escapes the source's text, and links only to its own files", async () => {
  const site = await emitSite(SOURCE);
  expect(site["operations/trees_list.html"]).toContain("<strong>bold</strong>");
  expect(getPageText(site["operations/trees_list.html"])).toContain("<script>alert(1)</script>");
  for (const [path, page] of Object.entries(site).filter(([path]) => path.endsWith(".html"))) {
    expect(page).not.toMatch(/<(img|b|i|script)>|<img /);
    for (const [, url] of page.matchAll(/ (?:href|src)="([^"#]+)"/g))
      expect(Object.keys(site)).toContain(posix.join(posix.dirname(path), decodeURIComponent(url)));
  }
});

test("the page of an operation does not grow with the API, or with a large type that it uses", async () => {
  async function measurePage(operationCount: number, propertyCount: number) {
    const repeat = (length: number, format) => Array.from({ length }, (_, index) => format(index)).join("\n");
    const properties = repeat(propertyCount, (index) => `/// ${"text ".repeat(20)}\np${index}?: int`);
    const operations = repeat(operationCount, (index) => `/// Get\nread get${index}(filter?: Large): Large`);
    const site = await emitSite(`type Large = {\n${properties}\n}\ngroup g {\n${operations}\n}`);
    return site["operations/g_get0.html"].length;
  }
  expect((await measurePage(20, 900)) / (await measurePage(1, 300))).toBeLessThan(1.01);
});

test("an API with its own security schemes has calls with those", async () => {
  const source = `server shop {
  rest: { servers: "https://shop.example.com/v1", security: [key], schemes: { key: { type: apiKey, in: query, name: "api key" } } }
}
group items {
  /// Get
  read get(): int { rest: { route: "GET /items" } }
}`;
  const page = (await emitSite(source, { mcp: false }))["operations/items_get.html"];
  expect(getSample(page, "curl")).toBe('curl "https://shop.example.com/v1/items?api%20key=$API_KEY"');
  expect(getSample(page, "TypeScript")).toContain("auth: { key: process.env.API_KEY! }");
  expect(page).not.toContain("MCP");
});

test("bsig build writes the site only on request, and the guide's configuration does too", () => {
  const directory = createTestDirectory({
    "api.bsig": createGroupSource("items"),
    "bsig.config.ts": getDocExample("docs/guides/reference-docs.md", "ts config"),
    "openapi.yaml": `openapi: 3.1.0
info: { title: Shop, version: "1" }
paths:
  /items: { get: { operationId: listItems, description: "<p>Lists <code>items</code>.</p><p>See <a href=\\"/x\\">more</a>.</p>", responses: { 204: { description: OK } } } }`,
  });
  directory.bsig("build", "api.bsig", "-o", "out");
  expect(Object.keys(directory.snapshot("out"))).not.toContain("docs/index.html");
  expect(directory.bsig("build", "api.bsig", "-o", "out", "--emit", "docs").status).toBe(0);
  expect(Object.keys(directory.snapshot("out"))).toEqual(expect.arrayContaining(["docs/index.html", "client.ts"]));

  expect(directory.bsig("generate").status).toBe(0);
  const [page] = Object.values(directory.snapshot("site/operations"));
  expect(getSample(page, "curl")).toBe("curl https://api.example.com/v1/items");
  expect(getSample(page, "TypeScript")).toContain('from "@example/sdk"');
  expect(page).toContain("<p>See more.</p>");
});
