import { InvalidValueError } from "../client/errors.js";
import type { RestApi, RestInfo } from "../client/rest-table.js";
import { getOwnProperty } from "../validation/json.js";
import type { RestOptions } from "./options.js";
import type { Pair } from "./styles.js";

const trimTrailingSlash = (url: string | undefined): string | undefined => url?.replace(/\/$/, "");

/** Parses `text` relative to `base`. Returns undefined unless it is an http or https URL without a user or password. */
export function parseHttpUrl(text: string | undefined, base: string | undefined): URL | undefined {
  try {
    const url = new URL(text as string, base);
    // `href` has any user or password between the scheme and the host.
    return text !== undefined && /^https?:\/\/[^@/]*\//.test(url.href) ? url : undefined;
  } catch {
    return undefined;
  }
}

/** In a browser, the API's URL is relative to the page. */
function parseBaseUrl(
  text: string | undefined,
  base = (globalThis as { location?: { href: string } }).location?.href,
): URL {
  const url = parseHttpUrl(text, base);
  if (url) return url;
  throw new InvalidValueError("", "`baseUrl` is missing or invalid.");
}

/** Returns the base URL of an operation that uses the API's server, whose URL has no variables. */
export function resolveMainUrl({ baseUrl }: RestApi, options: RestOptions): URL {
  return parseBaseUrl(options.servers?.[baseUrl as string] ?? options.baseUrl ?? baseUrl);
}

/** Returns any operation's base URL. `options.baseUrl` overrides every server URL that the API declares. */
export function resolveBaseUrl(api: RestApi, options: RestOptions, rest?: RestInfo): URL {
  const declared = rest?.baseUrl ?? api.baseUrl;
  const override = trimTrailingSlash(options.baseUrl) === trimTrailingSlash(api.baseUrl) ? undefined : options.baseUrl;
  const template = getOwnProperty(options.servers, declared ?? "") ?? override ?? declared;
  const text = template?.replace(/\{([^{}]*)\}/g, (_match, name: string) => {
    const value = getOwnProperty(options.variables, name) ?? getOwnProperty(api.variables, name);
    if (value === undefined) throw new InvalidValueError("", `The base URL needs \`variables.${name}\`.`);
    return value;
  });
  // An operation's relative URL is relative to the API's.
  const isOperationRelative = text !== undefined && template === rest?.baseUrl && !/^[a-z]+:/i.test(text);
  return parseBaseUrl(text, isOperationRelative ? resolveBaseUrl(api, options).href : undefined);
}

/** Appends `path` and `query` to `base` as text, so that `path` cannot change the origin. */
export function buildRequestUrl(base: URL, path: string, query: readonly Pair[]): string {
  const search = [base.search.slice(1), ...query.map((pair) => pair.join("="))].filter((text) => text).join("&");
  return base.origin + trimTrailingSlash(base.pathname) + path + (search && (path.includes("?") ? "&" : "?") + search);
}
