import { cpSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { context } from "esbuild";
import { expect, onTestFinished, test } from "vitest";
import { ROOT } from "../../scripts/project.js";
import { installLibraries } from "../codegen/sdk/support.js";
import { launchChromium } from "../support/browser.js";
import { createTestDirectory } from "../support/cli.js";

/** Copies the example, runs its scripts' commands, type-checks it and serves it. Returns its URL. */
async function startExample() {
  const directory = createTestDirectory({
    "helpdesk/api.bsig": readFileSync(join(ROOT, "examples/helpdesk/api.bsig")),
  });
  const filter = (path) => !["generated", "node_modules"].includes(basename(path));
  cpSync(join(ROOT, "examples/react"), directory.path("react"), { recursive: true, filter });
  installLibraries(directory);
  const { scripts } = JSON.parse(directory.read("react/package.json"));
  const commands = [
    ["dist/bsig.cjs", ...scripts.generate.split(" ").slice(1)],
    ["node_modules/msw/cli/index.js", ...scripts.worker.split(" ").slice(1)],
    ["node_modules/typescript/bin/tsc"],
  ];
  for (const [program, ...args] of commands) {
    const { status, stdout, stderr } = directory.run(process.execPath, [join(ROOT, program), ...args], {
      cwd: "react",
    });
    expect(status, stdout + stderr).toBe(0);
  }
  const outdir = directory.path("react/public");
  const entryPoints = [directory.path("react/src/main.tsx")];
  const server = await context({ entryPoints, outdir, bundle: true, format: "esm", write: false });
  onTestFinished(() => server.dispose());
  return `http://127.0.0.1:${(await server.serve({ host: "127.0.0.1", port: 0, servedir: outdir })).port}`;
}

test("the React example pages, validates, creates and updates tickets against its mocks", async () => {
  const url = await startExample();
  const browser = await launchChromium();
  onTestFinished(() => browser.close());
  const page = await browser.newPage({ viewport: { width: 760, height: 640 } });
  const errors = [];
  page.on("pageerror", (error) => errors.push(error.message));
  page.on("console", (message) => ["error", "warning"].includes(message.type()) && errors.push(message.text()));
  await page.goto(url);
  const getButton = (name) => page.getByRole("button", { name, exact: true });
  const pollTexts = (selector) => expect.poll(() => page.locator(selector).allTextContents(), { timeout: 30_000 });

  await pollTexts("li strong").toEqual(["Cannot sign in", "Invoice is missing", "Export is slow"]);
  await getButton("Load more").click();
  await pollTexts("li strong").toHaveLength(5);
  expect(await getButton("Load more").count()).toBe(0);

  await page.getByLabel("Subject").fill("Printer is offline");
  await page.getByLabel("Customer's email").fill("ada@");
  await getButton("Open ticket").click();
  await pollTexts("[role=alert]").toEqual(["Invalid email address"]);
  await getButton("Close").first().click();
  await pollTexts("li.closed strong").toEqual(["Cannot sign in"]);
  if (process.env.SCREENSHOT) await page.screenshot({ path: process.env.SCREENSHOT });

  await page.getByLabel("Customer's email").fill("ada@example.com");
  await getButton("Open ticket").click();
  await pollTexts("li:first-child small").toEqual(["#6, ada@example.com"]);
  await pollTexts("[role=alert]").toEqual([]);

  // An operation without an override responds with its generated mock.
  const response = await page.evaluate(async () => (await fetch("/tickets/1/refund", { method: "POST" })).json());
  expect(Object.keys(response)).toEqual(["customer", "amountCents"]);
  expect(errors).toEqual([]);
});
