// The configuration is loaded without a type check, and may be JavaScript.

import { VALUE_OPTIONS } from "../../compiler/check/option-schemas.js";
import { OPENAPI_VERSIONS } from "../../compiler/emit/openapi-versions/index.js";
import { findValueIssue } from "../../compiler/graph/validate.js";
import { isJsonObject, type Json } from "../../compiler/schema/json.js";
import { NO_DEFINITIONS } from "../../compiler/schema/references.js";
import type { Schema } from "../../compiler/schema/schema.js";
import { INTEGRATION_NAMES } from "../emitters/integration-names.js";
import type { ApiConfig, BuildOutputConfig, CustomOutputConfig, RenameConfig, SdkOutputConfig } from "./config.js";
import { ConfigError, type ConfigKey, createUnknownNameError } from "./config-error.js";

/** Throws a `ConfigError` if `value` is invalid. */
type Validator = (value: unknown, key: ConfigKey) => void;

function formatActual(value: unknown): string {
  if (typeof value === "string") return JSON.stringify(value);
  if (Array.isArray(value)) return value.length === 0 ? "an empty array" : "an array";
  return typeof value === "function" ? "a function" : isJsonObject(value) ? "an object" : String(value);
}

function expectValue(description: string, isValid: (value: unknown) => boolean): Validator {
  return (value, key) => {
    if (!isValid(value)) throw new ConfigError(key, `expected ${description}, got ${formatActual(value)}`);
  };
}

function createEnumValidator(...names: readonly string[]): Validator {
  return expectValue(names.map((name) => `"${name}"`).join(" or "), (value) => names.includes(value as string));
}

const validateText = expectValue("a non-empty string", (value) => typeof value === "string" && value !== "");
const validateBoolean = expectValue("true or false", (value) => typeof value === "boolean");
const validateIsObject = expectValue("an object", isJsonObject);

function createArrayValidator(validateItem: Validator): Validator {
  return (value, key) => {
    expectValue("an array", Array.isArray)(value, key);
    for (const [index, item] of (value as unknown[]).entries()) validateItem(item, [...key, index]);
  };
}

function expectOneOrMore(validateItem: Validator): Validator {
  return (value, key) =>
    (Array.isArray(value) && value.length > 0 ? createArrayValidator(validateItem) : validateItem)(value, key);
}

function createRecordValidator(validateEntry: Validator): Validator {
  return (value, key) => {
    validateIsObject(value, key);
    for (const [name, entry] of Object.entries(value as object)) validateEntry(entry, [...key, name]);
  };
}

/** The type argument makes the compiler report an option that has no validator. */
function expectOptions<Options>(
  validators: Record<keyof Options, Validator>,
  required: readonly string[] = [],
): Validator {
  const validatorsByName = new Map(Object.entries<Validator>(validators));
  return (value, key) => {
    validateIsObject(value, key);
    for (const [name, entry] of Object.entries(value as object)) {
      const validate = validatorsByName.get(name);
      if (validate === undefined) throw createUnknownNameError([...key, name], "option", validatorsByName.keys());
      if (entry !== undefined) validate(entry, [...key, name]);
    }
    const missingName = required.find((name) => (value as Record<string, unknown>)[name] === undefined);
    if (missingName !== undefined) throw new ConfigError(key, `the option \`${missingName}\` is missing`);
  };
}

const validateEmitter = expectValue(
  "an emitter with a `name` and an `emit` function",
  (value) => typeof Object(value).name === "string" && typeof Object(value).emit === "function",
);

const COMMON_OUTPUT_OPTIONS = {
  kind: validateText,
  directory: validateText,
  emitters: createArrayValidator(validateEmitter),
};
const CLIENT_OPTIONS = { only: createArrayValidator(validateText), dates: validateBoolean };
const TYPESCRIPT_OPTIONS = {
  rest: validateBoolean,
  importExtension: createEnumValidator("js", "ts", "none"),
  with: createArrayValidator(createEnumValidator(...INTEGRATION_NAMES)),
};

const OUTPUT_VALIDATORS = {
  sdk: expectOptions<SdkOutputConfig>(
    {
      ...COMMON_OUTPUT_OPTIONS,
      ...CLIENT_OPTIONS,
      ...TYPESCRIPT_OPTIONS,
      language: createEnumValidator("typescript", "python"),
      package: validateText,
      validate: validateBoolean,
      documents: validateBoolean,
    },
    ["directory"],
  ),
  build: expectOptions<BuildOutputConfig>(
    {
      ...COMMON_OUTPUT_OPTIONS,
      ...TYPESCRIPT_OPTIONS,
      emit: createArrayValidator(createEnumValidator("schema", "openapi", "descriptors", "client", "server", "docs")),
      openapiVersion: createEnumValidator(...OPENAPI_VERSIONS),
      handlers: validateText,
    },
    ["directory"],
  ),
  custom: expectOptions<CustomOutputConfig>({ ...COMMON_OUTPUT_OPTIONS, ...CLIENT_OPTIONS }, ["directory", "emitters"]),
};

function validateOutput(value: unknown, key: ConfigKey): void {
  const { kind = "sdk" } = Object(value);
  createEnumValidator(...Object.keys(OUTPUT_VALIDATORS))(kind, [...key, "kind"]);
  OUTPUT_VALIDATORS[kind as keyof typeof OUTPUT_VALIDATORS](value, key);
}

function validatePagination(value: unknown, key: ConfigKey): void {
  const issue = value !== false && findValueIssue(value as Json, VALUE_OPTIONS.pagination[0] as Schema, NO_DEFINITIONS);
  if (issue) throw new ConfigError([...key, ...issue.path], issue.reason);
}

const validateNames = createRecordValidator(validateText);

const validateApi = expectOptions<ApiConfig>(
  {
    source: validateText,
    overlays: createArrayValidator((value, key) => (isJsonObject(value) ? undefined : validateText(value, key))),
    allowOutside: validateBoolean,
    tokenEnv: validateText,
    rename: expectOptions<RenameConfig>({
      groups: validateNames,
      operations: (value, key) => (typeof value === "function" ? undefined : validateNames(value, key)),
      types: validateNames,
    }),
    pagination: createRecordValidator(validatePagination),
    output: expectOneOrMore((value, key) => (typeof value === "string" ? validateText : validateOutput)(value, key)),
  },
  ["source", "output"],
);

/** Throws a `ConfigError` unless `value` is a `Config`. */
export function validateConfig(value: unknown): void {
  expectOneOrMore(validateApi)(value, []);
}
