import { expect, it } from "vitest";
import { openPlayground, pollValue } from "./playground-page.js";

const KEY_DELAY_MS = 200;
const OPENAPI = JSON.stringify({ openapi: "3.1.0", info: { title: "Pets", version: "1" }, paths: {} });

it("inserts a line break on Enter after a complete word, and completes a partial word", async () => {
  const app = await openPlayground();
  const { keyboard } = app.page;
  await app.paste("");
  await keyboard.type("type A = {\nname: string", { delay: KEY_DELAY_MS });
  await app.pollText(".cm-tooltip-autocomplete [aria-selected]").toMatch(/^string/);
  await keyboard.type("\nage: int\nok: boo", { delay: KEY_DELAY_MS });
  await app.pollText(".cm-tooltip-autocomplete [aria-selected]").toMatch(/^boolean/);
  await app.page.waitForTimeout(KEY_DELAY_MS);
  await keyboard.press("Enter");
  await app.pollEditorText().toBe("type A = {\n  name: string\n  age: int\n  ok: boolean\n}");
});

it.each([
  [390, 0],
  [390, 27],
  [1280, 0],
])("shows a completion's documentation clear of the list at %i px, after %i lines", async (width, lineCount) => {
  const app = await openPlayground({ viewport: { width, height: 760 } });
  const types = ["One", "Two", "Three"].map((name) => `/// A long description of ${name}\ntype Item${name} = int\n`);
  await app.paste(`${types.join("")}${"\n".repeat(lineCount)}schema `);
  await app.page.keyboard.type("Ite", { delay: KEY_DELAY_MS });
  await app.pollText(".cm-completionInfo").toContain("A long description");
  await pollValue(async () => {
    const info = await app.page.locator(".cm-completionInfo").boundingBox();
    const list = await app.page.getByRole("listbox").boundingBox();
    const overlapsOn = (start, size) =>
      info[start] < list[start] + list[size] && list[start] < info[start] + info[size];
    return {
      isOverlapping: overlapsOn("x", "width") && overlapsOn("y", "height"),
      isOnScreen: info.x >= 0 && info.y >= 0 && info.x + info.width <= width && info.y + info.height <= 760,
    };
  }).toEqual({ isOverlapping: false, isOnScreen: true });
});

it("imports a document pasted before any click, and keeps it after Ctrl+Z", async () => {
  const app = await openPlayground();
  await app.page.evaluate((text) => navigator.clipboard.writeText(text), OPENAPI);
  await app.page.keyboard.press("ControlOrMeta+v");
  await app.pollText("#title").toBe("Pets");
  await app.getEditor().press("ControlOrMeta+z");
  await app.pollEditorText().toContain("group notes");
  await app.page.reload();
  await app.page.click("#open");
  await app.click(/^Pets/);
  await app.pollEditorText().toContain('name: "Pets"');
});

it("pastes BSig properties as text, and imports YAML with the same keys", async () => {
  const app = await openPlayground();
  for (const fragment of [
    "properties: Record<string, string>",
    "tools: string[]\n$schema: string",
    "properties: {\n  name: string\n}",
    '{ "properties": { "a": string } }',
  ]) {
    await app.paste(fragment);
    await app.pollEditorText().toBe(fragment);
    expect(await app.page.innerText("#notices")).toBe("");
  }
  await app.paste("type: object\nproperties:\n  # In years\n  age:\n    type: integer\n");
  await app.pollEditorText().toContain("age?: int");
  await app.paste("tools:\n- name: ping\n  inputSchema: { type: object }\n");
  await app.pollEditorText().toContain("ping(");
});

it("reports a failed save on Ctrl+S, keeps the draft, and saves it once storage works", async () => {
  const app = await openPlayground();
  await app.page.evaluate(() => {
    globalThis.originalPut = IDBObjectStore.prototype.put;
    IDBObjectStore.prototype.put = () => {
      throw new DOMException("The disk is full", "QuotaExceededError");
    };
  });
  await app.append("// mine");
  await app.click("Dismiss");
  await app.page.keyboard.press("ControlOrMeta+s");
  await app.pollText("#notices").toContain("not saved");
  expect(await app.page.evaluate(() => dispatchEvent(new Event("beforeunload", { cancelable: true })))).toBe(false);
  for (const name of [/^Billing/, /characters$/]) {
    await app.page.click("#open");
    await app.click(name);
  }
  await app.pollEditorText().toContain("// mine");

  await app.page.evaluate(() => {
    IDBObjectStore.prototype.put = globalThis.originalPut;
  });
  await app.page.keyboard.press("ControlOrMeta+s");
  await app.pollText("#notices").toContain("is saved");
  await app.page.reload();
  await app.pollEditorText().toContain("// mine");
});

it("discards an outcome when the input or source changes, and restores the input after a reload", async () => {
  const app = await openPlayground();
  await app.selectTab("Try it");
  await app.page.getByLabel("Capability").selectOption("notes.add");
  await app.pollEditorText("Input").toContain("Sample title");
  await app.click("Run");
  await app.pollText(".outcome").toContain("200 OK");
  await app.paste('{ "title": "Mine" }', "Input");
  await app.pollText(".outcome").toBe("The input changed. Run it again.");
  expect(await app.getEditor("Response").isVisible()).toBe(false);
  await app.page.reload();
  await app.pollEditorText("Input").toBe('{ "title": "Mine" }');

  await app.page.getByLabel("Capability").selectOption("notes.share");
  await app.pollEditorText("Input").toContain('"to"');
  await app.click("Run");
  await app.pollText(".outcome").toContain("Approval needed");
  // This edit copies the example to a new draft, which keeps the inputs.
  await app.append("// mine");
  await app.pollText(".outcome").toBe("The source changed. Run the input again.");
  await app.page.reload();
  await app.pollEditorText("Input").toContain('"to"');
  await app.page.getByLabel("Capability").selectOption("notes.add");
  await app.pollEditorText("Input").toBe('{ "title": "Mine" }');
});

it("hides old problems during a slow check", async () => {
  const app = await openPlayground();
  await app.paste("schema strng");
  await app.pollText("#problems").toContain("strng");
  await app.page.evaluate(() => {
    const { postMessage } = Worker.prototype;
    const resumed = new Promise((resolve) => {
      globalThis.resumeWorkers = resolve;
    });
    Worker.prototype.postMessage = function (message) {
      resumed.then(() => postMessage.call(this, message));
    };
  });
  await app.paste("schema bolean");
  await app.pollText("#problems").toBe("Checking…");
  await app.page.evaluate(() => globalThis.resumeWorkers());
  await app.pollText("#problems").toMatch(/1 error.*bolean/s);
});

it("renames a draft, open or not", async () => {
  const app = await openPlayground();
  await app.append("// mine");
  await app.page.click("#open");
  await app.click(/^Rename First steps/);
  await app.page.keyboard.type("Plan\n", { delay: KEY_DELAY_MS });
  await app.pollText("#title").toBe("Plan");
  await app.click(/^Billing/);
  await app.page.click("#open");
  await app.click("Rename Plan");
  await app.page.keyboard.type("Old\n", { delay: KEY_DELAY_MS });
  await app.pollText("#document-menu").toContain("Old");
  await app.page.reload();
  await app.page.click("#open");
  await app.click(/^Old/);
  await app.pollEditorText().toContain("// mine");
});
