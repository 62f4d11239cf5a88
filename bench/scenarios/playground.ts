import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { gzipSync } from "node:zlib";
import type { Browser, Page } from "playwright-core";
import { DIST, EXECUTABLE, ROOT } from "../../scripts/project.js";
import { launchChromium } from "../../test/support/browser.js";
import { computeMedian } from "../harness/measure.js";
import type { BenchmarkReport } from "../harness/report.js";
import type { BenchWorkspace } from "../harness/workspace.js";

export const title = "The playground in Chromium: loading, and typing in Stripe's API";

const STRIPE = join(ROOT, "../shared/corpus/openapi/stripe-2023-09.yaml");
const MAX_KILOBYTES = 400;
const MAX_LOAD_MS = 700;
/** Below this latency, typing feels immediate. */
const MAX_KEYSTROKE_MS = 100;
const TABS = ["OpenAPI", "Client", "What the model sees"];
/** The pauses between these words let the compiler start, so that later keystrokes overlap with its work. */
const WORDS = ["type ", "Added", " = ", "string", " | ", "int", " | ", "null"];

export async function run(workspace: BenchWorkspace, runs: number): Promise<BenchmarkReport> {
  const stripe = readFileSync(STRIPE, "utf8");
  const browser = await launchChromium();
  const server = spawn(workspace.node, [EXECUTABLE, "playground", "--port", "0", "--no-open"], {
    env: workspace.getEnvironment("warm"),
  });
  try {
    const [line] = await once(server.stdout, "data", { signal: AbortSignal.timeout(30_000) });
    const url = /http\S+/.exec(String(line))?.[0] as string;
    const loads: PageLoad[] = [];
    for (let round = 0; round < runs; round++) {
      loads.push(await loadPage(browser, url));
      await loads.at(-1)?.page.context().close();
    }
    const loadMs = computeMedian(loads.map(({ milliseconds }) => milliseconds));
    const kilobytes = Math.max(...loads.map(({ bytes }) => bytes)) / 1000;

    const { page } = await loadPage(browser, url);
    const importMs = await measurePaste(page, stripe);
    // The largest file of the import.
    await page.getByRole("tab", { name: "types.bsig", exact: true }).click();
    const delays = await measureKeystrokes(page);
    const worst = Math.max(...delays);
    return {
      rows: [
        { label: "Until usable, with an empty cache", milliseconds: loadMs },
        { label: "From pasting Stripe's YAML to its BSig", milliseconds: importMs },
        { label: "From a key to the next frame", milliseconds: computeMedian(delays) },
        { label: `The same, the worst of ${delays.length} keys`, milliseconds: worst },
      ],
      ratios: [
        {
          label: `${kilobytes.toFixed(0)} KB gzipped to ${MAX_KILOBYTES} KB`,
          ratio: kilobytes / MAX_KILOBYTES,
          atMost: 1,
        },
        { label: `Time until usable to ${MAX_LOAD_MS} ms`, ratio: loadMs / MAX_LOAD_MS, atMost: 1 },
        { label: `The worst key to ${MAX_KEYSTROKE_MS} ms`, ratio: worst / MAX_KEYSTROKE_MS, atMost: 1 },
      ],
      notes: [
        "Usable means that the source is editable and checked, and its first output is drawn. Each file counts once.",
        `The keys are typed with each of these tabs in sight: ${TABS.join(", ")}.`,
      ],
    };
  } finally {
    server.kill();
    await browser.close();
  }
}

interface PageLoad {
  readonly page: Page;
  readonly milliseconds: number;
  readonly bytes: number;
}

async function loadPage(browser: Browser, url: string): Promise<PageLoad> {
  const context = await browser.newContext({ permissions: ["clipboard-read", "clipboard-write"] });
  context.setDefaultTimeout(120_000);
  const names = new Set<string>();
  context.on("request", (request) => names.add(basename(new URL(request.url()).pathname) || "index.html"));
  const page = await context.newPage();
  await page.addInitScript(`new MutationObserver(() => {
    if (document.querySelector("#problem-summary .icon") && document.querySelector("#output .cm-line + .cm-line")) window.usableAt ??= performance.now();
  }).observe(document, { childList: true, subtree: true })`);
  await page.goto(url);
  await page.locator("#problem-summary .icon").waitFor();
  await page.locator("#output .cm-line").nth(1).waitFor();
  const sizes = [...names].map((name) => gzipSync(readFileSync(join(DIST, "playground", name))).length);
  return { page, milliseconds: await page.evaluate("usableAt"), bytes: sizes.reduce((sum, size) => sum + size) };
}

async function measurePaste(page: Page, text: string): Promise<number> {
  await page.evaluate((copied) => navigator.clipboard.writeText(copied), text);
  const start = performance.now();
  await page.getByLabel("BSig source").press("ControlOrMeta+v");
  await page.getByText("Imported the pasted text").waitFor();
  return performance.now() - start;
}

/** From the moment that the browser got each key until the frame after it has been drawn. */
async function measureKeystrokes(page: Page): Promise<number[]> {
  await page.evaluate(`window.delays = [];
    addEventListener("keydown", ({ key, timeStamp }) => {
      if (key.length === 1) requestAnimationFrame(() => setTimeout(() => delays.push(performance.now() - timeStamp)));
    }, true)`);
  for (const [round, name] of TABS.entries()) {
    await page.getByRole("tab", { name, exact: true }).click();
    await page.getByLabel("BSig source").press("ControlOrMeta+End");
    for (const word of WORDS) {
      await page.keyboard.type(word === "Added" ? word + round : word, { delay: 90 });
      await page.waitForTimeout(700);
    }
    await page.keyboard.type(`\n// ${"and on ".repeat(6)}\n`, { delay: 90 });
  }
  await page.getByText("type Added2 = string | int | null").first().waitFor();
  return page.evaluate("delays");
}
