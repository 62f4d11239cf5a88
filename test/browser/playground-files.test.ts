import { readFileSync, symlinkSync } from "node:fs";
import { deflateSync } from "node:zlib";
import { strFromU8, unzipSync } from "fflate";
import { expect, it } from "vitest";
import { createTestDirectory } from "../support/cli.js";
import { openPlayground, pollValue, startPlayground } from "./playground-page.js";

const createFilesLink = (url, files) =>
  `${url}#${new URLSearchParams({ title: "T", files: deflateSync(JSON.stringify(files)).toString("base64url") })}`;
const pollTabs = (app) => pollValue(() => app.page.locator("#file-tabs button").allTextContents());

async function downloadArchive(app) {
  const [download] = await Promise.all([app.page.waitForEvent("download"), app.click("Download the source")]);
  const entries = Object.entries(unzipSync(readFileSync(await download.path())));
  return Object.fromEntries(entries.map(([path, bytes]) => [path, strFromU8(bytes)]));
}

/** Types `prefix` at the end of the active file, and accepts the first completion. */
async function acceptCompletion(app, prefix, detail) {
  await app.append(prefix);
  await app.pollText(".cm-tooltip-autocomplete [aria-selected]").toContain(detail);
  // CodeMirror ignores Enter just after the list opens.
  await app.page.waitForTimeout(150);
  await app.page.keyboard.press("Enter");
}

it("adds, renames and deletes files, and keeps them in drafts, links and downloads", async () => {
  const app = await openPlayground();
  const { keyboard } = app.page;
  await app.paste("");
  await keyboard.press("Backspace");
  await app.click("New file");
  for (const invalidPath of ["MAIN", "../up"]) {
    await app.page.getByLabel("File name").fill(invalidPath);
    await keyboard.press("Enter");
    expect(await app.page.locator("input:invalid").count()).toBe(1);
  }
  await app.page.getByLabel("File name").fill("money");
  await app.page.getByLabel("Library").check();
  expect(await app.getSeriousViolations()).toEqual([]);
  await keyboard.press("Enter");
  await app.pollText("#file-path").toBe("money.bsig");
  await app.paste("type Money = int(1..77)");

  await app.selectFile("main.bsig");
  await acceptCompletion(app, "schema Mone", 'import from "./money.bsig"');
  await app.pollEditorText().toBe('import { Money } from "./money.bsig"\n\nschema Money');
  await app.pollEditorText("Output").toContain("77");

  await app.selectFile("money.bsig");
  await app.click("Rename this file");
  await app.page.getByLabel("File name").fill("common/cash.bsig");
  await keyboard.press("Enter");
  await app.pollText("#file-path").toBe("common/cash.bsig");
  await app.click("Delete this file");
  await app.pollText("#problems").toContain("unresolved-import");
  await app.click("Undo");
  await app.pollText("#problems").toBe("No problems");

  const expectedFiles = {
    "main.bsig": 'import { Money } from "./common/cash.bsig"\n\nschema Money',
    "common/cash.bsig": "type Money = int(1..77)",
  };
  await app.goTo(app.url);
  await app.pollText("#file-path").toBe("common/cash.bsig");
  await app.click("Share");
  await app.pollText("#notices").toContain("Link copied");
  const recipient = await openPlayground({}, await app.readClipboard());
  await pollTabs(recipient).toEqual(["main.bsig", "cash.bsig library"]);
  expect(await downloadArchive(recipient)).toEqual(expectedFiles);

  for (const files of [[], [{ path: "../a.bsig", text: "" }], [{ path: "a.bsig", text: 1 }]]) {
    await recipient.goTo(createFilesLink(app.url, files));
    await recipient.pollText("#notices").toContain("invalid list of files");
    await recipient.click("Dismiss");
  }
});

it("reports problems, finds definitions and renames across files", async () => {
  const url = await startPlayground();
  const files = [
    { path: "a.bsig", text: "schema Item" },
    { path: "b.bsig", text: "type Item = strng" },
  ];
  const app = await openPlayground({}, createFilesLink(url, files));
  const { keyboard } = app.page;
  await app.pollText("#problems").toContain("b.bsig:1:13");
  await app.page.getByRole("tab", { name: "b.bsig has errors" }).waitFor();
  expect(await app.page.locator(".cm-lintRange").count()).toBe(0);
  expect(await app.getSeriousViolations()).toEqual([]);
  await app.page.locator("#problems .outlined").first().click();
  await app.pollEditorText().toBe("type Item = string");

  await app.click("Rename this file");
  await app.page.getByRole("tab", { name: "b.bsig" }).press("ArrowLeft");
  expect(await app.page.getByLabel("File name").count()).toBe(0);
  expect(await app.page.locator(":focus").textContent()).toBe("a.bsig");
  await app.getEditor().press("ControlOrMeta+End");
  await keyboard.press("F12");
  await app.pollText("#file-path").toBe("b.bsig");
  await keyboard.press("F2");
  await app.page.getByLabel("New name").fill("Product");
  await keyboard.press("Enter");
  await app.pollEditorText().toBe("type Product = string");
  await app.selectFile("a.bsig");
  await app.pollEditorText().toBe("schema Product");
  await app.click("Undo");
  await app.pollEditorText().toBe("schema Item");
  await app.pollText("#problems").toBe("No problems");

  // Each file keeps its undo history while another is shown.
  await app.selectFile("b.bsig");
  await app.getEditor().press("ControlOrMeta+z");
  await app.pollEditorText().toBe("type Product = string");
});

it("opens a program with the files and packages that it imports", async () => {
  const sources = {
    "api/a.bsig": 'import { Money } from "@acme/common"\nimport { Sku } from "../link/sku"\nschema [Money, Sku]',
    "api/b.bsig": "",
    "node_modules/@acme/common/index.bsig": 'import { Money, Tax } from "./money.bsig"',
    "node_modules/@acme/common/money.bsig": "type Money = int(1..77)\ntype Tax = int",
    "shared/sku.bsig": "type Sku = string",
  };
  const directory = createTestDirectory({
    ...sources,
    "node_modules/@acme/common/package.json": '{ "bsig": "index.bsig" }',
    "shared/unused.bsig": "type Unused = int",
  });
  symlinkSync("shared", directory.path("link"));
  const app = await openPlayground({}, await startPlayground(directory, "api"));
  await app.pollEditorText("Output").toContain("77");
  await app.pollText("#problems").toBe("No problems");
  expect(await downloadArchive(app)).toEqual(sources);

  await app.selectFile("b.bsig");
  await acceptCompletion(app, "type Rate = Tax", 'import from "@acme/common"');
  await app.pollEditorText().toBe('import { Tax } from "@acme/common"\n\ntype Rate = Tax');
  await app.pollText("#problem-summary").toMatch(/^(No problems|1 warning)$/);
});
