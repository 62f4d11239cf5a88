import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { createTestDirectory } from "../support/cli.js";
import { readPage } from "./pages.js";

const page = readPage("docs/reference/cli.md");
const listMatches = (text: string, pattern: RegExp) => Array.from(text.matchAll(pattern), ([, match]) => match);

test("the reference lists the commands of --help, in the same groups", () => {
  const helpGroups = createTestDirectory()
    .bsig("--help")
    .stdout.split("\n\n")
    .filter((section) => !/^(Options|Examples):/.test(section))
    .map((section) => listMatches(section, /^ {2}(\w+) /gm));
  const pageGroups = page.split("\n\n").map((table) => [...new Set(listMatches(table, /^\| \[`bsig (\w+)/gm))]);
  const hasCommands = (names: string[]) => names.length > 0;
  expect(helpGroups.filter(hasCommands)).toHaveLength(5);
  expect(pageGroups.filter(hasCommands)).toEqual(helpGroups.filter(hasCommands));
});

test("each command has the shared options that the reference gives it", () => {
  const flagsByCommand = new Map<string, string[]>();
  for (const row of listMatches(page.split("## Shared options")[1].split("\n## ")[0], /^\| (`.*)/gm)) {
    const [flags, commands] = row.split(" | ");
    for (const command of listMatches(commands, /`(.+?)`/g))
      flagsByCommand.set(command, [...(flagsByCommand.get(command) ?? []), ...listMatches(flags, /(--[\w-]+)/g)]);
  }
  expect(flagsByCommand.size).toBeGreaterThan(10);
  const directory = createTestDirectory();
  for (const [command, flags] of flagsByCommand) {
    const { stdout } = directory.bsig(...command.split(" "), "--help");
    expect(listMatches(stdout, /^ {2}(?:-\w, )?(--[\w-]+)/gm), command).toEqual(expect.arrayContaining(flags));
  }
});

test("the index links every guide", () => {
  const linked = listMatches(readPage("docs/README.md"), /\(guides\/(.+?\.md)\)/g);
  expect(linked.toSorted()).toEqual(readdirSync(new URL("../../docs/guides", import.meta.url)).toSorted());
});
