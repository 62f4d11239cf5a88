import type { CredentialScheme, RestApi, RestInfo } from "../../../runtime/client/rest-table.js";
import { getOwnProperty } from "../../../runtime/validation/json.js";

/** The environment variable that example calls read if the API has no absolute URL. */
export const URL_VARIABLE = "API_URL";

export interface Credential {
  readonly name: string;
  readonly scheme: CredentialScheme;
  /** The environment variable with the secret. Undefined for basic credentials, which are in `BASIC_VARIABLES`. */
  readonly variable: string | undefined;
}

export const BASIC_VARIABLES = { username: "API_USERNAME", password: "API_PASSWORD" } as const;

const isBasic = (scheme: CredentialScheme): boolean => "authorization" in scheme && scheme.authorization === "Basic";

/** Selects the credentials of an example call: the first security requirement, preferring one without a password. */
export function selectCredentials(rest: RestInfo, api: RestApi): Credential[] {
  const requirements = (rest.security ?? api.security ?? [])
    .map((names) =>
      names.flatMap((name, index) => {
        const scheme = getOwnProperty(api.schemes, name);
        if (scheme === undefined) return [];
        const variable = ("in" in scheme ? "API_KEY" : "API_TOKEN") + (index === 0 ? "" : `_${index + 1}`);
        return { name, scheme, variable: isBasic(scheme) ? undefined : variable };
      }),
    )
    .filter((credentials) => credentials.length > 0);
  return requirements.find((credentials) => credentials.every(({ variable }) => variable)) ?? requirements[0] ?? [];
}

export function isAbsoluteUrl(url: string): boolean {
  return /^https?:\/\//i.test(url);
}

/** Returns the declared base URL without a trailing slash. Unless it is absolute, it is a path after `URL_VARIABLE`. */
export function getDeclaredBaseUrl(api: RestApi, rest?: RestInfo): string {
  const url = (rest?.baseUrl ?? api.baseUrl ?? "")
    .replace(/\{([^{}]*)\}/g, (match, name: string) => getOwnProperty(api.variables, name) ?? match)
    .replace(/\/$/, "");
  if (isAbsoluteUrl(url)) return url;
  const origin = rest?.baseUrl === undefined ? "" : (/^https?:\/\/[^/]+/i.exec(getDeclaredBaseUrl(api))?.[0] ?? "");
  return origin + (url.startsWith("/") && !url.startsWith("//") ? url : "");
}
