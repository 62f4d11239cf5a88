import { readFileSync } from "node:fs";
import { createServer, get } from "node:http";
import { join } from "node:path";
import { deflateSync } from "node:zlib";
import { expect, it, onTestFinished } from "vitest";
import { DIST } from "../../scripts/project.js";
import { createGroupSource, createTestDirectory } from "../support/cli.js";
import { openPlayground, pollValue, startPlayground } from "./playground-page.js";

const OPENAPI = `openapi: 3.0.3
info: { title: Pets, version: 1.0.0 }
paths:
  /pets:
    get: { operationId: listPets, summary: List the pets, responses: { "204": { description: None } } }
`;
const createShareLink = (url, source, title = "T") =>
  `${url}#${new URLSearchParams({ title, code: deflateSync(source).toString("base64url") })}`;

it("imports a pasted document, and undoes that", async () => {
  const app = await openPlayground();
  await app.append("// mine");
  await app.paste(`\uFEFF${OPENAPI.replaceAll("\n", "\r\n")}`);
  await app.pollEditorText().toContain("GET /pets");
  await app.pollText("#title").toBe("Pets");
  await app.click("Undo");
  await app.pollEditorText().toContain("// mine");

  await app.paste('{ "type": "object", "properties": { "age": { "type": "integer", "minimum": 0 } } }');
  await app.pollEditorText().toContain("age?: int(0..)");
  await app.getEditor().press("ControlOrMeta+z");
  await app.pollEditorText().toContain("// mine");

  await app.paste('{ "openapi": "3.1.0",\n  oops }');
  await app.pollText("#notices").toContain("Could not import the pasted text:2:3");
  await app.pollEditorText().toContain("// mine");
  await app.click("Paste as text");
  await app.pollEditorText().toContain("oops");

  await app.paste('{ "content-type": string }');
  await app.pollEditorText().toBe('{ "content-type": string }');
});

it("imports a dropped file with its notes, and rejects one that is not text", async () => {
  const app = await openPlayground();
  const tools = JSON.stringify({ tools: [{ name: "ping", inputSchema: { type: "object" } }], nextCursor: "2" });
  const dataTransfer = await app.page.evaluateHandle((text) => {
    const transfer = new DataTransfer();
    transfer.items.add(new File([`\uFEFF${text}`], "my tools.json"));
    return transfer;
  }, tools);
  await app.getEditor().dispatchEvent("drop", { dataTransfer });
  await app.pollEditorText().toContain("external ping(");
  await app.pollText("#notices").toMatch(/Imported my tools.json.*1 note.*nextCursor/s);

  await app.page.setInputFiles("[type=file]", {
    name: "a.bsig",
    mimeType: "",
    buffer: Buffer.from([0xff, 0xfe, 65, 0]),
  });
  await app.pollText("#notices").toContain("UTF-8");
});

it("keeps work through a reload, a shared link and a second tab", async () => {
  const author = await openPlayground();
  await author.paste("// 共有 🎁\nschema int");
  await author.click("Share");
  await author.pollText("#notices").toContain("Link copied");
  const link = await author.readClipboard();

  const app = await openPlayground({}, author.url);
  await app.append("// mine");
  await app.page.reload();
  await app.pollEditorText().toContain("// mine");

  await app.goTo(link);
  await app.pollEditorText().toBe("// 共有 🎁\nschema int");
  await app.append(" // first tab");
  await app.page.reload();
  await app.pollEditorText().toContain("first tab");

  const other = await app.openInNewTab();
  await other.append(", second tab");
  await app.append(", again");
  await Promise.all([app.page.reload(), other.page.reload()]);
  await other.pollEditorText().toContain("first tab, second tab");
  await app.pollEditorText().toContain("first tab, again");

  await app.page.click("#open");
  const drafts = app.page.getByRole("button", { name: /characters$/ });
  await pollValue(() => drafts.count()).toBe(3);
  await drafts.last().click();
  await app.pollEditorText().toContain("// mine");
});

it("asks before it leaves a large source unsaved", async () => {
  const app = await openPlayground();
  await app.paste(`${"// filler\n".repeat(20_000)}schema int`);
  // In one task, so that no pause can save the edit first.
  const isUnloadBlocked = await app.page.evaluate(() => {
    const clipboardData = new DataTransfer();
    clipboardData.setData("text/plain", " // mine");
    document.activeElement.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
    return !dispatchEvent(new Event("beforeunload", { cancelable: true }));
  });
  expect(isUnloadBlocked).toBe(true);
  await pollValue(() => app.page.evaluate(() => dispatchEvent(new Event("beforeunload", { cancelable: true })))).toBe(
    true,
  );
  await app.page.reload();
  await app.getEditor().press("ControlOrMeta+End");
  await app.pollEditorText().toContain("schema int // mine");
});

it("rejects a link that is damaged or inflates too far", async () => {
  const app = await openPlayground();
  await app.goTo(createShareLink(app.url, createGroupSource("shop")).slice(0, -12));
  await app.pollText("#notices").toContain("damaged");
  await app.goTo(createShareLink(app.url, " ".repeat(9 * 2 ** 20)));
  await app.pollText("#notices").toContain("more than 8 MB");
  await app.pollEditorText().toContain("group notes");
});

it("shows markup in a shared link as text", async () => {
  const markup = "<img src=x id=injected>";
  const source = `group g {\n/// ${markup}\nread f(a: "${markup}", b: Odd): int\n}\n/// ${markup}\ntype Odd = int`;
  const url = await startPlayground();
  const app = await openPlayground({}, createShareLink(url, source, markup));
  const expectPlainText = async (selector) => {
    await app.pollText(selector).toContain(markup);
    expect(await app.page.locator("#injected").count()).toBe(0);
  };
  await expectPlainText("#title");
  await app.selectTab("Try it");
  await expectPlainText(".capability-summary");
  await app.paste('{ "a": 1 }', "Input");
  await app.click("Run");
  await expectPlainText(".outcome");
  await app.getEditor().getByText("Odd").last().hover();
  await expectPlainText(".hover");
  await app.append(` | \`${markup}\``);
  await expectPlainText("#problems");
  await app.page.click("#open");
  await expectPlainText("#document-menu");
});

it("opens the file or directory that the command names, and serves nothing else", async () => {
  const files = {
    "my api/a.bsig": `\uFEFF${createGroupSource("shop").replaceAll("\n", "\r\n")}`,
    "my api/b.bsig": "schema int",
  };
  const directory = createTestDirectory({ ...files, "pets.yaml": OPENAPI });
  const url = await startPlayground(directory, "my api");
  const app = await openPlayground({}, url);
  await app.pollEditorText().toBe(createGroupSource("shop"));
  await app.selectFile("b.bsig");
  await app.pollEditorText().toBe("schema int");
  await (await openPlayground({}, await startPlayground(directory, "pets.yaml")))
    .pollEditorText()
    .toContain("GET /pets");

  const status = (path, headers = {}) =>
    new Promise((resolve) => get(url, { path, headers }, (response) => resolve(response.resume().statusCode)));
  expect([await status("/"), await status("/file/x"), await status("/../cli.cjs")]).toEqual([200, 404, 404]);
  expect(await status("/", { host: "example.com" })).toBe(403);
  expect(directory.bsig("playground", "--no-open", "--port", new URL(url).port)).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("is in use"),
  });
  expect(directory.bsig("playground", "--no-open", "gone.bsig")).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("cannot read gone.bsig"),
  });
});

it("works as plain files under a sub-path", async () => {
  const types = { js: "text/javascript", css: "text/css", svg: "image/svg+xml", html: "text/html" };
  const server = createServer((request, response) => {
    const name = /^\/tools\/bsig\/([\w.-]*)$/.exec(request.url)?.[1].replace(/^$/, "index.html");
    if (name === undefined) return void response.writeHead(404).end();
    response.setHeader("content-type", types[name.split(".").at(-1)]).end(readFileSync(join(DIST, "playground", name)));
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => void server.close());
  const app = await openPlayground({}, `http://127.0.0.1:${server.address().port}/tools/bsig/`);
  await app.selectTab("Try it");
  await app.click("Run");
  await app.pollText(".outcome").toContain("200 OK");
  expect(await app.page.getAttribute("[http-equiv]", "content")).toContain("default-src 'none'");
});
