import { existsSync, readdirSync, readFileSync } from "node:fs";

const ROOT = new URL("../../", import.meta.url);

export const PAGES = [
  "README.md",
  "examples/helpdesk/README.md",
  ...readdirSync(new URL("docs", ROOT), { recursive: true }).map((name) => `docs/${name}`),
].filter((path) => path.endsWith(".md") && existsSync(new URL(path, ROOT)));

export const readPage = (path) => readFileSync(new URL(path, ROOT), "utf8");

/** A page's fenced blocks. `info` is what follows the opening fence. */
export function readCodeBlocks(path) {
  const page = readPage(path);
  return [...page.matchAll(/^( *)(`{3,})(.*)\n([\s\S]*?)^\1\2$/gm)].map(({ 1: indent, 3: info, 4: body, index }) => ({
    location: `${path}:${page.slice(0, index).split("\n").length}`,
    heading: page
      .slice(0, index)
      .match(/^#+ .*/gm)
      ?.at(-1),
    info: info.trim(),
    text: body.replace(new RegExp(`^${indent}`, "gm"), ""),
  }));
}

/** Splits a BSig example into its files, each of which starts with a comment such as `// api.bsig`. */
export const splitFiles = (text: string) =>
  text
    .split(/^(?=\/\/ \S+\.bsig$)/m)
    .map((part) => ({ path: /^\/\/ (\S+\.bsig)$/m.exec(part)?.[1] ?? "input.bsig", text: part }));
