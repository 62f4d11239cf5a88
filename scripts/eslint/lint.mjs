// Lints the TypeScript in the directory of the argument with typescript-eslint's recommended rules.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Linter } from "eslint";
import typescriptEslint from "typescript-eslint";

const directory = process.argv[2];
const linter = new Linter({ cwd: directory });
/** SDKs share most of their runtime, which is linted once. */
const lintedTexts = new Set();
for (const path of readdirSync(directory, { recursive: true }).filter((name) => name.endsWith(".ts"))) {
  const text = readFileSync(join(directory, path), "utf8");
  if (lintedTexts.has(text)) continue;
  lintedTexts.add(text);
  for (const { line, ruleId, message } of linter.verify(text, typescriptEslint.configs.recommended, path)) {
    console.error(`${path}:${line}: ${ruleId}: ${message.split("\n")[0]}`);
    process.exitCode = 1;
  }
}
