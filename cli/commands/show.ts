import { createRequire } from "node:module";
import { join } from "node:path";
import { type Command, Option } from "commander";
import { renderTier } from "../../compiler/tiers/index.js";
import { InputError } from "../errors.js";
import { createAllowOutsideOption, formatExamples } from "../flags.js";
import { isBsigPath, loadApi } from "../input/load-api.js";
import { checkSources, parseSources } from "../input/load-program.js";
import { PACKAGE_ROOT } from "../installation.js";
import { formatIndentedList, print } from "../terminal.js";

interface ShowOptions {
  readonly tier?: "1" | "2" | "3";
  readonly tokens?: boolean;
  readonly allowOutside?: boolean;
}

export function defineCommand(command: Command): void {
  command
    .argument("<path>", "a .bsig file or directory, an OpenAPI document or an MCP tool list")
    .argument("[name]", "only this group, capability or type")
    .addOption(
      new Option(
        "--tier <tier>",
        "1: groups, 2: signatures, 3: docs and examples; by default 1, or 2 with a name",
      ).choices(["1", "2", "3"]),
    )
    .option("--tokens", "print only the number of o200k tokens")
    .addOption(createAllowOutsideOption())
    .addHelpText("after", formatExamples("show api --tier 2 --tokens", "show api invoices.send --tier 3"))
    .action(runShow);
}

async function runShow(path: string, name: string | undefined, options: ShowOptions): Promise<void> {
  const model = isBsigPath(path) ? checkSources(parseSources([path])) : (await loadApi(path, options)).model;
  if (model.groups.length === 0) throw new InputError(`${path} has no group, so a model would see nothing`);
  const text = renderTier(model, Number(options.tier ?? (name === undefined ? 1 : 2)) as 1 | 2 | 3, name);
  if (text === undefined) {
    const group = model.groups.find((group) => name?.startsWith(`${group.name}.`));
    const choices = group?.capabilities.map(({ id }) => id) ?? model.groups.map(({ name }) => name);
    throw new InputError(`there is no group or capability \`${name}\`. Choose from:\n${formatIndentedList(choices)}`);
  }
  print(options.tokens ? String(loadTokenizer().countTokens(text)) : text);
}

/** The tokenizer is a separate bundle, because its vocabulary is several megabytes. */
function loadTokenizer(): typeof import("../../agent/tokens.js") {
  return createRequire(join(PACKAGE_ROOT, "package.json"))("bsig/agent/tokens");
}
