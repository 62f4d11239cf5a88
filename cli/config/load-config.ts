import { existsSync } from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import type { ApiConfig, Config, OutputConfig } from "../../codegen/config/config.js";
import { ConfigError, type ConfigKey, formatConfigKey } from "../../codegen/config/config-error.js";
import { validateConfig } from "../../codegen/config/validate.js";
import * as compilerEntry from "../../entries/compiler.js";
import * as configEntry from "../../entries/config.js";
import * as emitterEntry from "../../entries/emitter.js";
import { InputError, UsageError } from "../errors.js";
import { hasHttpScheme } from "../input/read-document.js";
import { resolveRealPath } from "../paths.js";
import { UserModuleLoader } from "../serve/user-modules.js";

const CONFIG_NAMES = ["ts", "mts", "js", "mjs"].map((extension) => `bsig.config.${extension}`);

/** The location of a value, for messages. */
export interface ConfigLocation {
  readonly file: string;
  readonly key: ConfigKey;
}

/** An API of the configuration, with paths that are relative to the working directory. */
export interface ResolvedApi extends Omit<ApiConfig, "output"> {
  readonly location: ConfigLocation;
  readonly outputs: readonly ResolvedOutput[];
}

export type ResolvedOutput = OutputConfig & { readonly location: ConfigLocation };

export function findConfigFile(): string {
  const name = CONFIG_NAMES.find(existsSync);
  if (name !== undefined) return name;
  throw new UsageError(
    `there is no ${CONFIG_NAMES[0]} in the working directory. Pass --config <file>, or create it:\n  export default { source: "openapi.yaml", output: "src/api" };`,
  );
}

/** An emitter shares classes such as `ExactNumber` with bsig, and the project need not have bsig installed. */
export function createConfigLoader(): UserModuleLoader {
  return new UserModuleLoader({
    "bsig/compiler": compilerEntry,
    "bsig/config": configEntry,
    "bsig/emitter": emitterEntry,
  });
}

/** Evaluates and validates the configuration in `file`. */
export async function loadConfig(file: string, loader: UserModuleLoader): Promise<ResolvedApi[]> {
  const { exports } = await loader.load(file);
  if (!Object.hasOwn(exports, "default")) throw new InputError(`${file} has no default export`);
  const config = (await exports.default) as Config;
  try {
    validateConfig(config);
    const apis = listEntries(config, []).map(([api, key]) => resolveApi(api, { file, key }));
    assertSeparateOutputs(apis.flatMap(({ outputs }) => outputs));
    return apis;
  } catch (error) {
    throw locateError(error, { file, key: [] });
  }
}

export function formatLocation({ file, key }: ConfigLocation): string {
  return key.length === 0 ? file : `${file}, at ${formatConfigKey(key)}`;
}

/** Returns `error` with its location in the configuration, and with the names of options in place of flags. */
export function locateError(error: unknown, { file, key }: ConfigLocation): unknown {
  if (!(error instanceof ConfigError || error instanceof InputError || error instanceof UsageError)) return error;
  const location = formatLocation({ file, key: error instanceof ConfigError ? [...key, ...error.key] : key });
  const message = error.message
    .replace(/--(only|package|rest|documents|handlers|emit)\b/g, "`$1`")
    .replace("Pass --allow-outside", "Set `allowOutside`");
  return new InputError(`${location}: ${message}`);
}

/** Lists the items of a value that may be one item or an array, each with its key. */
function listEntries<Item>(value: Item | readonly Item[], key: ConfigKey): [Item, ConfigKey][] {
  return Array.isArray(value) ? value.map((item, index) => [item, [...key, index]]) : [[value as Item, key]];
}

function resolveApi({ output, ...api }: ApiConfig, location: ConfigLocation): ResolvedApi {
  const { file } = location;
  const resolvePath = (path: string): string =>
    isAbsolute(path) || hasHttpScheme(path) ? path : join(dirname(file), path);
  const outputs = listEntries(output, [...location.key, "output"]).map(([entry, key]): ResolvedOutput => {
    const options: OutputConfig = typeof entry === "string" ? { directory: entry } : entry;
    const handlers = options.kind === "build" && options.handlers ? { handlers: resolvePath(options.handlers) } : {};
    return { ...options, ...handlers, directory: resolvePath(options.directory), location: { file, key } };
  });
  const overlays = (api.overlays ?? []).map((overlay) =>
    typeof overlay === "string" ? resolvePath(overlay) : overlay,
  );
  return { ...api, source: resolvePath(api.source), overlays, outputs, location };
}

/** Two outputs in one directory would remove each other's files. */
function assertSeparateOutputs(outputs: readonly ResolvedOutput[]): void {
  const keys = new Map<string, ConfigKey>();
  for (const { directory, location } of outputs) {
    const realPath = resolveRealPath(directory);
    const otherKey = keys.get(realPath);
    if (otherKey !== undefined)
      throw new ConfigError(location.key, `${directory} is also the directory of ${formatConfigKey(otherKey)}`);
    keys.set(realPath, location.key);
  }
}
