import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import type { Browser, BrowserContextOptions, Page } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import { launchChromium } from "../support/browser.js";
import { createTestDirectory } from "../support/cli.js";

const AXE = readFileSync(createRequire(import.meta.url).resolve("axe-core/axe.min.js"), "utf8");

let browser: Browser;
beforeAll(async () => {
  browser = await launchChromium();
});
afterAll(() => browser.close());

export const pollValue = (read) => expect.poll(read, { timeout: 30_000 });

/** Runs `bsig playground` until the test ends, and gives the address that it prints. */
export async function startPlayground(directory = createTestDirectory(), ...args: string[]) {
  const output = directory.start("playground", ...args, "--port", "0", "--no-open");
  await pollValue(() => output.stdout).toContain("\n");
  return /http\S+/.exec(output.stdout)[0];
}

/** Opens the page in a new profile. The test fails on any console error, and any request to another origin. */
export async function openPlayground(options: BrowserContextOptions = {}, existingUrl?: string) {
  const url = existingUrl ?? (await startPlayground());
  const context = await browser.newContext({ permissions: ["clipboard-read", "clipboard-write"], ...options });
  const errors = [];
  const requests = [];
  context.on("console", (message) => /error|warning/.test(message.type()) && errors.push(message.text()));
  context.on("weberror", (error) => errors.push(error.error().message));
  context.on("request", (request) => requests.push(request.url()));
  onTestFinished(async () => {
    await context.close();
    expect([...errors, ...requests.filter((requestUrl) => new URL(requestUrl).origin !== new URL(url).origin)]).toEqual(
      [],
    );
  });
  return new PlaygroundPage(await context.newPage(), url).goTo(url);
}

class PlaygroundPage {
  constructor(
    readonly page: Page,
    readonly url: string,
  ) {}

  async goTo(url: string) {
    await this.page.goto(url);
    await this.page.locator("#problem-summary .icon").waitFor({ state: "attached" });
    return this;
  }

  async openInNewTab(url = this.url) {
    return new PlaygroundPage(await this.page.context().newPage(), this.url).goTo(url);
  }

  getEditor(label = "BSig source") {
    return this.page.getByRole("textbox", { name: label, exact: true });
  }

  /** Polls the rendered lines of an editor. */
  pollEditorText(label = "BSig source") {
    return pollValue(async () => (await this.getEditor(label).locator(".cm-line").allTextContents()).join("\n"));
  }

  pollText(selector: string) {
    return pollValue(() => this.page.locator(selector).innerText());
  }

  click(name: string | RegExp) {
    return this.page.getByRole("button", { name, exact: true }).click();
  }

  selectTab(name: string) {
    return this.page.getByRole("tablist", { name: "Outputs" }).getByRole("tab", { name }).click();
  }

  selectFile(name: string) {
    return this.page.getByRole("tablist", { name: "Files" }).getByRole("tab", { name }).click();
  }

  /** Replaces an editor's whole text by pasting. */
  async paste(text: string, label = "BSig source") {
    await this.page.evaluate((copied) => navigator.clipboard.writeText(copied), text);
    await this.getEditor(label).press("ControlOrMeta+a");
    await this.getEditor(label).press("ControlOrMeta+v");
  }

  async append(text: string) {
    await this.getEditor().press("ControlOrMeta+End");
    await this.page.keyboard.type(text);
  }

  readClipboard() {
    return this.page.evaluate(() => navigator.clipboard.readText());
  }

  async getSeriousViolations() {
    await this.page.evaluate(AXE);
    const { violations } = await this.page.evaluate(() => globalThis.axe.run({ preload: false }));
    return violations
      .filter(({ impact }) => impact === "serious" || impact === "critical")
      .flatMap(({ id, nodes }) => nodes.map(({ html, failureSummary }) => `${id}: ${html} ${failureSummary}`));
  }
}
