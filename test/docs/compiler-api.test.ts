import { expect, test, vi } from "vitest";
import { createTestDirectory } from "../support/cli.js";
import { readCodeBlocks } from "./pages.js";

const PAGES = ["docs/reference/compiler-api.md", "docs/guides/openapi-versions.md"];

test.each(PAGES)("the example in %s prints what its comment says", async (page) => {
  const { text } = readCodeBlocks(page).find(({ text }) => text.includes("bsig/compiler"));
  const log = vi.spyOn(console, "log").mockImplementation(() => {});
  await import(createTestDirectory({ "example.ts": text }).path("example.ts"));
  const output = log.mock.calls.map((args) => args.join(" "));
  log.mockRestore();
  expect(output).toEqual([/\/\/ (.*)/.exec(text)[1]]);
});
