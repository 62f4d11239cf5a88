import { copyFileSync, existsSync, readdirSync, renameSync, statSync } from "node:fs";
import { join } from "node:path";
import { computeDigest } from "../../runtime/protocol/digest.js";
import { parseUrl } from "../../runtime/protocol/url.js";
import { runFileOperation } from "../errors.js";
import { getStateDirectory } from "../paths.js";
import { printNote } from "../terminal.js";

/** The ways to select a release of a package or an image, directly after its name. */
const VERSION_SPECIFIERS = [
  /@sha256:[\da-f]+/,
  // The lookahead excludes the IPv4 address of `user@10.0.0.1`.
  /(?:@|==)(?!(?:\d+\.){3}\d)[~^<>=]*v?[\d*][\w.+*-]*/,
  // A dist-tag or a branch.
  /@[a-z][\w-]*$/,
  // An image tag.
  /:(?:v?\d+\.\d[\w.-]*|latest)(?=@|$)/,
];
const VERSION = new RegExp(`(?<=[\\w\\]])(?:${VERSION_SPECIFIERS.map(({ source }) => source).join("|")})`, "gi");

const DIGEST_LENGTH = 16;
/** Release 0.1.0 used a shorter digest, of the command with its versions. */
const LEGACY_DIGEST_LENGTH = 12;

/** Pending changes are under "held". */
export type McpStateKind = "pins" | "held" | "sidecars";

export const getMcpStateDirectory = (kind: McpStateKind): string => join(getStateDirectory(), "mcp", kind);
export const getMcpStatePath = (kind: McpStateKind, name: string): string =>
  join(getMcpStateDirectory(kind), `${name}.json`);

/**
 * Returns the default `--name` of a server, which is the same for all its versions. Renames the files that release
 * 0.1.0 stored for `command`.
 */
export function resolveServerName(command: readonly string[]): string {
  const name = deriveName(removeVersions(command), DIGEST_LENGTH);
  for (const legacyCommand of [command, removeVersions(command)]) {
    for (const kind of ["held", "pins", "sidecars"] as const) {
      const source = getMcpStatePath(kind, deriveName(legacyCommand, LEGACY_DIGEST_LENGTH));
      const target = getMcpStatePath(kind, name);
      if (existsSync(source) && !existsSync(target)) migrateFile(renameSync, source, target);
    }
  }
  return name;
}

/**
 * Gives an unpinned server the newest pin that release 0.1.0 stored under the same stem, so that upgrading bsig and
 * the server together is not a first use. The digest does not reveal the pin's command, so the pin is copied, not
 * moved. If it is another server's, tools are withheld until the user accepts them.
 */
export function inheritLegacyPin(command: readonly string[], name: string): void {
  const directory = getMcpStateDirectory("pins");
  const target = getMcpStatePath("pins", name);
  const hasVersion = removeVersions(command).join() !== command.join();
  if (!hasVersion || existsSync(target) || !existsSync(directory)) return;
  const legacyFileName = new RegExp(`^${getStem(command)}-[\\da-f]{${LEGACY_DIGEST_LENGTH}}\\.json$`);
  const getModifiedTime = (path: string): number => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  const [source] = runFileOperation("read", directory, () => readdirSync(directory))
    .filter((fileName) => legacyFileName.test(fileName))
    .map((fileName) => join(directory, fileName))
    .sort((left, right) => getModifiedTime(right) - getModifiedTime(left));
  if (source === undefined) return;
  migrateFile(copyFileSync, source, target);
  printNote(`${name}: using the pin in ${source}, which may be from another version of this server`);
}

function migrateFile(transfer: (source: string, target: string) => void, source: string, target: string): void {
  try {
    runFileOperation("write", target, () => transfer(source, target));
  } catch (error) {
    // A host may start the same server twice, and the other process may have migrated the file.
    if (!existsSync(target)) throw error;
  }
}

function removeVersions(command: readonly string[]): string[] {
  return command.map((argument) => argument.replace(VERSION, ""));
}

function deriveName(command: readonly string[], digestLength: number): string {
  return `${getStem(command)}-${computeDigest(JSON.stringify(command)).slice(-digestLength)}`;
}

/** Returns the server's file, package or host name. */
function getStem([program = "", ...args]: readonly string[]): string {
  const isLauncher = /(^|[\\/])(npx|bunx|uvx|node|python[\d.]*)(\.\w+)?$/.test(program);
  const serverArgument = (isLauncher ? args.find((argument) => !argument.startsWith("-")) : undefined) ?? program;
  const hostOrPath = (/^https?:/i.test(serverArgument) && parseUrl(serverArgument)?.hostname) || serverArgument;
  return /[a-z\d][\w-]{0,39}/i.exec(hostOrPath.split(/[\\/]/).at(-1) ?? "")?.[0].toLowerCase() ?? "server";
}
