import { readFileSync } from "node:fs";
import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import { expect, it } from "vitest";
import { createGroupSource, createTestDirectory } from "../support/cli.js";
import { openPlayground, pollValue } from "./playground-page.js";

it("updates while typing, keeps the last valid output during an error, and applies a fix", async () => {
  const app = await openPlayground();
  await app.paste("");
  await app.append("schema { size: int(1..77) }");
  await app.pollEditorText("Output").toContain('"maximum": 77');

  await app.append(" | strng ");
  await app.pollText("#problems").toMatch(/1 error.*There is no type named strng/s);
  expect(await app.page.locator(".cm-lintRange-error").innerText()).toBe("strng");
  await app.pollText("#stale").toContain("Stale");
  await app.pollEditorText("Output").toContain('"maximum": 77');

  await app.click(/Did you mean string/);
  await app.pollEditorText().toContain("} | string");
  await app.pollText("#problem-summary").toBe("No problems");
  await app.pollEditorText("Output").toContain('"anyOf"');
  await app.pollText("#stale").toBe("");
});

it("completes, describes, finds, renames, fixes and formats from the keyboard", async () => {
  const app = await openPlayground();
  const { keyboard } = app.page;
  await app.paste("/// A sum 💶 of money\ntype Money=decimal\n");
  await app.append("schema Mon");
  await app.pollText(".cm-tooltip-autocomplete [aria-selected]").toContain("Money");
  await app.page.getByRole("option", { name: /^Money/ }).click();
  await app.pollEditorText().toMatch(/schema Money$/);

  await keyboard.press("ArrowLeft");
  await keyboard.press("ControlOrMeta+k");
  await app.pollText(".hover").toContain("A sum 💶 of money");
  await keyboard.press("F12");
  await app.pollText("#source .cm-activeLine").toBe("type Money=decimal");

  await keyboard.press("F2");
  await app.page.getByLabel("New name").waitFor();
  await keyboard.type("Price\n");
  await app.pollEditorText().toMatch(/type Price=decimal\nschema Price/);
  await keyboard.press("Shift+Alt+F");
  await app.pollEditorText().toContain("type Price = decimal");

  await app.paste("schema bolean");
  await keyboard.press("ControlOrMeta+.");
  await app.pollText(".form-dialog").toContain("boolean");
  await keyboard.press("Enter");
  await app.pollEditorText().toBe("schema boolean");
});

it("copies and downloads what the command line writes, and counts its tokens", async () => {
  const directory = createTestDirectory({ "api.bsig": createGroupSource("shop", "Fetch <|endoftext|> one") });
  expect(directory.bsig("build", "api.bsig", "-o", "out").status).toBe(0);
  const app = await openPlayground();
  await app.paste(directory.read("api.bsig"));
  for (const [tab, file, expectedText] of [
    ["OpenAPI", "openapi.json", "shop"],
    ["Descriptors", "bowline/groups/shop.json", "shop.get"],
    ["Client", "client.ts", "ShopClient"],
    ["Server", "server.ts", "ShopHandlers"],
  ]) {
    await app.selectTab(tab);
    await app.pollEditorText("Output").toContain(expectedText);
    await app.click("Copy the output");
    await pollValue(() => app.readClipboard()).toBe(directory.read(`out/${file}`));
  }
  await app.page.getByLabel("File", { exact: true }).selectOption("contract.ts");
  await app.pollEditorText("Output").toContain("export const contract");
  const [download] = await Promise.all([app.page.waitForEvent("download"), app.click("Download the output")]);
  expect(download.suggestedFilename()).toBe("contract.ts");
  expect(readFileSync(await download.path(), "utf8")).toBe(directory.read("out/contract.ts"));

  await app.selectTab("What the model sees");
  const tier = directory.bsig("show", "api.bsig", "--tier", "2").stdout;
  await app.pollEditorText("What the model sees").toBe(tier);
  await app
    .pollText(".token-row[aria-pressed=true] .count")
    .toBe(`${countTokens(tier, { disallowedSpecial: new Set() })} tokens`);
  await app.click(/MCP JSON inputs only/);
  await app.pollEditorText("What the model sees").toContain('"name": "shop_get"');
});

it("shows a large output completely, and updates it after an edit", async () => {
  const app = await openPlayground();
  const members = Array.from({ length: 6000 }, (_, index) => `  member${index}: int(1..${index + 1})\n`);
  await app.paste(`schema {\n${members.join("")}}`);
  await app.pollEditorText("Output").toContain("member0");
  await app.append(" @maxProperties(7777)");
  await pollValue(async () => {
    await app.getEditor("Output").press("ControlOrMeta+End");
    return app.getEditor("Output").innerText();
  }).toContain("7777");
  expect(await app.getEditor("Output").locator(".cm-line").count()).toBeLessThan(500);

  await app.click("Copy the output");
  await app.pollText("#notices").toContain("Copied");
  const file = await app.readClipboard();
  await app.getEditor("Output").press("ControlOrMeta+a");
  await app.getEditor("Output").press("ControlOrMeta+c");
  expect(Object.keys(JSON.parse(file).properties)).toHaveLength(6000);
  expect((await app.readClipboard()) === file).toBe(true);
});

it("has examples without a problem", async () => {
  const app = await openPlayground();
  for (const [title, expectedText] of [
    ["Billing", "Money"],
    ["Files and libraries", "OrdersFilter"],
    ["A tour of types", "Order"],
    ["An existing REST API", "Book"],
    ["First steps", "Note"],
  ]) {
    await app.page.click("#open");
    await app.click(new RegExp(`^${title}`));
    await app.pollEditorText("Output").toContain(expectedText);
    await app.click("Format");
    await app.pollText("#notices").toContain("formatted already");
    await app.pollText("#problems").toBe("No problems");
  }
});
