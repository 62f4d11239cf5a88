import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import axe from "axe-core";
import type { Browser } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { startServer } from "../cli/server-support.js";
import { HOSTILE_TEXT } from "../codegen/docs/support.js";
import { launchChromium } from "../support/browser.js";
import { TestDirectory } from "../support/cli.js";

const directory = new TestDirectory({
  "api.bsig": `${readFileSync("examples/helpdesk/api.bsig", "utf8")}
group notes {
  /// Delete <img src=x> a note
  ///
  /// ${HOSTILE_TEXT}
  @deprecated("Close the ticket instead.")
  destructive remove(filter: { ${"long".repeat(30)}: Status }): void
}`,
});
let browser: Browser;
beforeAll(async () => {
  browser = await launchChromium();
});
afterAll(async () => {
  await browser.close();
  directory.remove();
});

function buildSite() {
  expect(directory.bsig("build", "api.bsig", "-o", "out", "--emit", "docs").status).toBe(0);
  return `${pathToFileURL(directory.path("out/docs"))}/`;
}

async function serveSite() {
  const server = await startServer(directory, ["dev", "api.bsig", "--port", "0", "--json"]);
  onTestFinished(() => server.stop());
  return `${JSON.parse(server.stdout).url}/_docs/`;
}

test.each([
  { name: "a file URL, wide and light", getRoot: buildSite, width: 1400, colorScheme: "light" },
  { name: "bsig dev, narrow and dark", getRoot: serveSite, width: 360, colorScheme: "dark" },
])("the site is accessible and self-contained from $name", async ({ getRoot, width, colorScheme }) => {
  const root = await getRoot();
  const page = await browser.newPage({ viewport: { width, height: 800 }, colorScheme });
  const problems: string[] = [];
  page.on("request", (request) => request.url().startsWith(root) || problems.push(request.url()));
  page.on("console", (message) => problems.push(message.text()));
  page.on("pageerror", (error) => problems.push(error.message));
  page.on("dialog", (dialog) => problems.push(dialog.message()));
  async function expectAccessible() {
    await page.evaluate(axe.source);
    // With `preload`, axe itself would fetch the style sheet.
    const { violations } = await page.evaluate("axe.run({ preload: false })");
    expect(violations.map(({ id, nodes }) => `${id}: ${nodes[0].html}`)).toEqual([]);
    expect(await page.evaluate("document.documentElement.scrollWidth")).toBeLessThanOrEqual(width);
  }
  for (const path of ["index", "groups/tickets", "types/Ticket", "operations/notes_remove"]) {
    await page.goto(`${root}${path}.html`);
    await expectAccessible();
  }
  expect(await page.locator("main").innerText()).toContain("<script>alert(1)</script>");
  await page.getByRole("button", { name: "TypeScript" }).click();

  await page.keyboard.press("/");
  await page.keyboard.type("refund cust");
  await expectAccessible();
  await page.keyboard.press("Enter");
  await page.waitForURL(`${root}operations/refunds_issue.html`);
  expect(await page.locator(".sample:visible").first().innerText()).toContain("client.refunds.issue(");

  await page.getByRole("button", { name: "Dark mode" }).click();
  if (width < 800) await page.getByRole("button", { name: "Menu" }).click();
  await page.getByRole("navigation").getByRole("link", { name: "Open a ticket POST" }).click();
  await page.waitForURL(`${root}operations/tickets_create.html`);
  expect(await page.getByRole("button", { name: "Dark mode" }).getAttribute("aria-pressed")).toBe(
    String(colorScheme === "light"),
  );
  await expectAccessible();
  expect(problems).toEqual([]);
});
