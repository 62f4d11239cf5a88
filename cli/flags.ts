// Value parsers and flag definitions that several commands share.
import { InvalidArgumentError, Option } from "commander";
import { INTEGRATION_NAMES, type IntegrationName } from "../codegen/emitters/integration-names.js";

export const SOURCE_PATHS_HELP = ".bsig files, or directories that contain them";
export const SOURCE_PATH_HELP = "a .bsig file, or a directory that contains them";

export const DEFAULT_DEV_PORT = 4400;

/** Creates `--dev <url>`, for a command that works only with a running `bsig dev`. */
export function createDevUrlOption(): Option {
  return new Option("--dev <url>", "the URL of your `bsig dev`").default(`http://localhost:${DEFAULT_DEV_PORT}`);
}

/** Creates `--user`, for a command that gets its tokens from a running `bsig dev`. */
export function createDevUserOption(defaultUser = "dev"): Option {
  return new Option("--user <name>", "the user whose token `bsig dev` issues")
    .argParser(parseNonEmpty)
    .default(defaultUser);
}

/** Formats the "Examples" section of a command's help. Each line omits the leading `bsig`. */
export function formatExamples(...lines: string[]): string {
  return `\nExamples:\n${lines.map((line) => `  bsig ${line}`).join("\n")}`;
}

/** Creates `--format`, for a command that reports as text, as JSON or as GitHub Actions annotations, or in `otherFormats`. */
export function createReportFormatOption(...otherFormats: string[]): Option {
  return new Option("--format <format>", "the report format")
    .choices(["text", "json", "github", ...otherFormats])
    .default("text");
}

/** Creates `--import-extension`, for a command that generates TypeScript. */
export function createImportExtensionOption(): Option {
  return new Option("--import-extension <ext>", "of relative imports: none for Next.js, ts for Deno")
    .choices(["js", "ts", "none"])
    .default("js");
}

/** Creates `--with`, for a command that generates a TypeScript client. Each occurrence adds to the list. */
export function createIntegrationsOption(): Option {
  const choices = INTEGRATION_NAMES.join(", ");
  return new Option("--with <libraries>", `also generate code for any of ${choices}, comma-separated`).argParser(
    (list: string, previous: readonly IntegrationName[] = []) => {
      const names = list.split(",").map((name) => name.trim()) as IntegrationName[];
      if (!names.every((name) => INTEGRATION_NAMES.includes(name)))
        throw new InvalidArgumentError(`Choose from ${choices}.`);
      return [...previous, ...names];
    },
  );
}

/** Creates `--allow-outside`, for a command that imports documents. */
export function createAllowOutsideOption(): Option {
  return new Option("--allow-outside", "let a $ref read outside the document's directory or origin");
}

/** Rejects an empty value, so that an unset shell variable is not read as the working directory. */
export function parseNonEmpty(value: string): string {
  if (value === "") throw new InvalidArgumentError("It must not be empty.");
  return value;
}

export function parsePort(value: string): number {
  if (!/^\d+$/.test(value) || Number(value) > 65535) throw new InvalidArgumentError("It must be from 0 to 65535.");
  return Number(value);
}

export function parsePositiveInteger(value: string): number {
  return parseBoundedInteger(value, 999_999_999);
}

export function parseByteCount(value: string): number {
  return parseBoundedInteger(value, 2 ** 27);
}

function parseBoundedInteger(value: string, maximum: number): number {
  if (/^[1-9]\d*$/.test(value) && Number(value) <= maximum) return Number(value);
  throw new InvalidArgumentError(`It must be an integer from 1 to ${maximum}.`);
}

/** The parser of a repeatable flag: appends `value` to the values of its previous occurrences. */
export function collectValues(value: string, previous: readonly string[] = []): string[] {
  return [...previous, value];
}
