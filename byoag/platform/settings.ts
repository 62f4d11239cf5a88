import type { Discovery } from "../../runtime/contract.js";
import { toDidWeb } from "../../runtime/protocol/did.js";
import { isSecureUrl } from "../../runtime/protocol/http.js";
import type { Limits } from "../../runtime/protocol/manifest.js";
import { parseUrl } from "../../runtime/protocol/url.js";
import { resolveLimits } from "../../server/service/limits.js";
import { type ConfirmationMode, validateMessage } from "../wire/index.js";
import type { ByoagOptions } from "./options.js";

const CONFIRMATION_MODES: readonly ConfirmationMode[] = ["code-is-consent", "platform-confirmation"];
const MINUTE_MS = 60_000;

export const LIFETIMES_MS = {
  code: 5 * MINUTE_MS,
  connection: 10 * MINUTE_MS,
  confirmation: 10 * MINUTE_MS,
  engagement: 15 * MINUTE_MS,
  /** BYOAg has no refresh tokens, so the user then pairs again. */
  registration: 90 * 24 * 60 * MINUTE_MS,
  /** How long expired rows are retained, so that a late or repeated use can be distinguished from a guess. */
  retention: 60 * MINUTE_MS,
} as const;

export const PATH_PREFIX = "/byoag/";
export const PATHS = {
  jwks: `${PATH_PREFIX}jwks.json`,
  pairing: `${PATH_PREFIX}pairing`,
  registrations: `${PATH_PREFIX}registrations`,
  engagements: `${PATH_PREFIX}engagements`,
  mcp: `${PATH_PREFIX}mcp`,
  skills: `${PATH_PREFIX}skills`,
  account: `${PATH_PREFIX}account`,
} as const;

export interface PlatformSettings {
  readonly origin: string;
  readonly publisher: string;
  readonly displayName: string;
  readonly confirmationModes: readonly ConfirmationMode[];
  readonly limits: Limits;
}

/** Validates `options` and applies their defaults. */
export function resolvePlatformSettings(source: Discovery, options: ByoagOptions): PlatformSettings {
  for (const name of ["origin", "store", "keys", "signedInUser", "roles", "contextsOf"] as const) {
    if (!options?.[name]) throw new Error(`A BYOAg platform needs \`${name}\`.`);
  }
  const url = parseUrl(options.origin);
  if (url === undefined || url.href !== `${url.origin}/` || !isSecureUrl(url)) {
    throw new Error("`origin` must be like https://example.com, with no path. Plain HTTP is for localhost only.");
  }
  const { origin, hostname } = url;
  if (options.development && hostname !== "localhost") {
    throw new Error(`A development platform runs on localhost only, but its origin is ${origin}.`);
  }
  const { confirmationModes = ["platform-confirmation"], publisher = toDidWeb(origin) } = options;
  if (confirmationModes.length === 0 || !confirmationModes.every((mode) => CONFIRMATION_MODES.includes(mode))) {
    throw new Error(`\`confirmationModes\` must list ${CONFIRMATION_MODES.join(", ")} or both.`);
  }
  for (const [id, { displayName, scopes }] of Object.entries(options.roles)) {
    validateSetting(`The role ${id}`, () => validateMessage("Role", { id, displayName }));
    if (!Array.isArray(scopes)) throw new Error(`The role ${id} needs a list of \`scopes\`.`);
  }
  return {
    origin,
    publisher,
    displayName: truncateText(options.displayName || source.name || hostname, 120),
    confirmationModes: [...new Set(confirmationModes)],
    limits: resolveLimits(options.limits),
  };
}

/** Runs `validate`, and prefixes any error with `settingName`. */
export function validateSetting<Result>(settingName: string, validate: () => Result): Result {
  try {
    return validate();
  } catch (error) {
    throw new Error(`${settingName} is not valid in BYOAg. ${(error as Error).message}`);
  }
}

export function truncateText(text: string, length: number): string {
  return text.slice(0, length).toWellFormed();
}
