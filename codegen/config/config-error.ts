import { findClosestName } from "../../compiler/diagnostics/suggest.js";

/** The property names and array indexes that lead to a value in the configuration. */
export type ConfigKey = readonly (string | number)[];

/** An invalid value in the configuration. */
export class ConfigError extends Error {
  constructor(
    readonly key: ConfigKey,
    message: string,
  ) {
    super(message);
  }
}

/** Formats `key` as a property access, such as `[0].rename.operations["pets.list"]`. */
export function formatConfigKey(key: ConfigKey): string {
  const segments = key.map((name) => (/^[A-Za-z_]\w*$/.test(`${name}`) ? `.${name}` : `[${JSON.stringify(name)}]`));
  return segments.join("").replace(/^\./, "");
}

/** Creates the error for the last name in `key`, which is not one of `validNames`. */
export function createUnknownNameError(key: ConfigKey, noun: string, validNames: Iterable<string>): ConfigError {
  const name = `${key.at(-1)}`;
  const suggestion = findClosestName(name, new Set(validNames));
  return new ConfigError(
    key,
    `there is no ${noun} \`${name}\`${suggestion ? `. Did you mean \`${suggestion}\`?` : ""}`,
  );
}
