import { expect, test } from "vitest";
import { emitDescriptors } from "../../compiler/emit/index.js";
import { compile, format } from "../../entries/compiler.js";
import { compileModel } from "../support/model.js";
import { PAGES, readCodeBlocks, splitFiles } from "./pages.js";

const findBlocks = (expectedInfo) => PAGES.flatMap(readCodeBlocks).filter(({ info }) => info === expectedInfo);

test.each(findBlocks("bsig"))("$location compiles and is formatted", ({ text }) => {
  expect(compile(splitFiles(text)).diagnostics.filter(({ severity }) => severity === "error")).toEqual([]);
  expect(format(text)).toBe(text);
});

test.each(findBlocks("bsig faulty"))("$location has a diagnostic", ({ text }) => {
  expect(compile(text).diagnostics).not.toEqual([]);
});

test("the documents in descriptors.md are those of its source", () => {
  const [source, ...others] = readCodeBlocks("docs/reference/descriptors.md");
  const shown = others.filter(({ info }) => info.startsWith("json"));
  const files = emitDescriptors(compileModel(source.text));
  expect(shown.map(({ info, text }) => [info, JSON.parse(text)])).toEqual(
    files.map(({ path, text }) => [`json ${path}`, JSON.parse(text.replace(/sha256-[\da-f]{64}/g, "sha256-..."))]),
  );
});
