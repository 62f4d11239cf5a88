import type { Discovery } from "../../../runtime/contract.js";
import { getDidDocumentUrl, toDidWeb } from "../../../runtime/protocol/did.js";
import { isSecureUrl } from "../../../runtime/protocol/http.js";
import type { Limits } from "../../../runtime/protocol/manifest.js";
import { parseUrl } from "../../../runtime/protocol/url.js";
import { resolveStepUpSettings } from "../../approvals/options.js";
import { validateAuthenticationOptions } from "../../auth/options.js";
import { type ProviderProfile, resolveProvider } from "../../auth/providers.js";
import { resolveLimits } from "../../service/limits.js";
import { resolveTaskLimits } from "../../tasks/options.js";
import { ForeignPublisherError } from "./foreign-publisher-error.js";
import type { HttpOptions } from "./options.js";
import { isProtectedPath, isStepUpPath, type PathSettings, resolveOriginPaths } from "./paths.js";

/** The validated combination of the source's `server` block and `HttpOptions`. */
export interface BowlineSettings extends PathSettings {
  readonly base: string;
  readonly origin: string;
  readonly publisher: string;
  readonly issuer: string;
  readonly audience: string;
  readonly provider: ProviderProfile;
  readonly limits: Limits;
  readonly webhooks: HttpOptions["webhooks"];
}

/** Applies `options` over the source's `server` block. Throws if the result is incomplete or unsafe. */
export function resolveBowlineSettings(source: Discovery, options: HttpOptions): BowlineSettings {
  for (const name of ["store", "keys"] as const) {
    if (!options?.[name]) throw new Error(`The server needs \`${name}\`. In Node, \`await openState()\` returns it.`);
  }
  const base = validateUrl("base", options.base ?? source.base).replace(/\/+$/, "");
  const issuer = validateUrl("issuer", options.issuer ?? source.issuer);
  const { origin, host, hostname, pathname } = new URL(base);
  const basePath = pathname.replace(/\/$/, "");
  if (basePath === "") throw new Error(`The base ${base} needs a path, such as ${origin}/bowline/v1.`);
  if (options.development && hostname !== "localhost") {
    throw new Error(`A development server runs on localhost only, but its base is ${base}.`);
  }

  const isRelocated = options.base !== undefined && options.base !== source.base && !options.allowForeignPublisher;
  const originPaths = resolveOriginPaths(options.originPaths);
  const hostDid = toDidWeb(base);
  let publisher = options.publisher ?? (isRelocated ? undefined : source.publisher) ?? hostDid;
  // Another handler may be the host's publisher. It has other keys, and its worker would run this one's stored tasks.
  if (publisher === hostDid && options.publisher === undefined && !originPaths.includes("well-known")) {
    publisher += basePath.replaceAll("/", ":");
  }
  const didUrl = getDidDocumentUrl(publisher);
  if (didUrl === undefined) {
    throw new Error(`The publisher ${publisher} is not a did:web with a host name, such as did:web:example.com.`);
  }
  if (didUrl.host !== host && !options.allowForeignPublisher) {
    throw new ForeignPublisherError(publisher, base);
  }
  const { audience = base, healthPath = originPaths.includes("health") ? "/healthz" : undefined, webhooks } = options;
  const settings = {
    base,
    origin,
    basePath,
    publisher,
    didPath: didUrl.pathname,
    issuer,
    audience,
    provider: resolveProvider(options.provider),
    healthPath,
    originPaths,
    limits: resolveLimits(options.limits),
    webhooks,
    stepUp: options.stepUp && resolveStepUpSettings(options.stepUp),
  };
  if (settings.stepUp !== undefined) validateStepUp(settings.stepUp.path, settings, options);
  resolveTaskLimits(options);
  validateAuthenticationOptions(options);
  return settings;
}

function validateStepUp(
  stepUpPath: string,
  settings: BowlineSettings,
  { approve, approvals, stepUp }: HttpOptions,
): void {
  if (approve || approvals) throw new Error("Set only one of `stepUp`, `approve` and `approvals`.");
  if (stepUp?.path === undefined && !settings.originPaths.includes("approvals")) {
    throw new Error(
      `originPaths omits approvals, so set stepUp.path to a path of this handler, such as ${stepUpPath}-v2.`,
    );
  }
  const reservedPaths = [settings.basePath, settings.healthPath ?? "", settings.didPath];
  if (isProtectedPath(`${stepUpPath}/`, settings) || reservedPaths.some((path) => isStepUpPath(path, settings))) {
    throw new Error(`The step-up path ${stepUpPath} overlaps the server's other routes.`);
  }
}

/** Returns `value` if it is an HTTPS or localhost URL without credentials, query or fragment. */
export function validateUrl(name: "base" | "issuer" | "login issuer", value: string | undefined): string {
  if (value === undefined) {
    throw new Error(`The server has no ${name}. Set \`${name}\` in the source's server block, or as an option.`);
  }
  const url = parseUrl(value);
  if (url?.username || url?.password) throw new Error(`The ${name} must not contain a user name or password.`);
  if (url === undefined || /[?#]/.test(value)) throw new Error(`The ${name} ${value} is not a URL without a query.`);
  if (!isSecureUrl(url))
    throw new Error(
      `The ${name} ${value} must use HTTPS. Plain HTTP needs the host name localhost, not an IP address.`,
    );
  return value;
}
