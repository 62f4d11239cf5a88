import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, inject, it } from "vitest";
import { ROOT } from "../../scripts/project.js";
import { installDependencies } from "../runtime/remote/command-support.js";
import { createTestDirectory } from "../support/cli.js";

const page = readFileSync(join(ROOT, "docs/guides/prettier.md"), "utf8");
const getCodeBlock = (language: string) => RegExp(`\`\`\`${language}\n(.*?)\`\`\``, "s").exec(page)?.[1] ?? "";

it("works from the tarball as the docs say, with types that Prettier's accept", () => {
  const directory = createTestDirectory({
    ".prettierrc": getCodeBlock("json"),
    "api.bsig": "type A=integer",
    "page.md": "```bsig\ntype A=integer\n```\n",
    "use.mjs": getCodeBlock("js").replace(/await (.*?);/, "process.stdout.write(await $1);"),
    "use.mts": getCodeBlock("js"),
  });
  const runSuccessfully = (program: string, ...args: string[]) => {
    const { status, stdout, stderr } = directory.run(program, args);
    expect(status, stdout + stderr).toBe(0);
    return stdout;
  };
  installDependencies(directory, ["prettier"]);
  symlinkSync(join(inject("installation"), "shop/node_modules/bsig"), directory.path("node_modules/bsig"));

  runSuccessfully(process.execPath, "node_modules/prettier/bin/prettier.cjs", "--write", ".");
  expect([directory.read("api.bsig"), directory.read("page.md")]).toEqual([
    "type A = int\n",
    "```bsig\ntype A = int\n```\n",
  ]);
  expect(runSuccessfully(process.execPath, "use.mjs")).toBe("type A = int\n");
  const tsc = join(ROOT, "node_modules/typescript/bin/tsc");
  runSuccessfully(process.execPath, tsc, "--strict", "--noEmit", "--module", "nodenext", "use.mts");
});
