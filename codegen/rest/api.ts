import { getSchemeName } from "../../compiler/check/rest/defaults.js";
import { getRequestPathTemplate } from "../../compiler/check/rest/path-template.js";
import type { Capability, Model } from "../../compiler/model.js";
import type { Rest, RestServer, SecurityRequirement } from "../../compiler/rest-model.js";
import { isJsonObject, type JsonObject } from "../../compiler/schema/json.js";
import { capitalize } from "../../compiler/text.js";
import type { CredentialScheme, ResponseFormat } from "../../runtime/client/rest-table.js";
import { JSON_MEDIA_TYPE } from "./media-types.js";
import { buildRequestInfo } from "./request.js";
import type { ResponseInfo } from "./response.js";

/** The runtime's `RestApi`. */
export interface ApiInfo {
  readonly baseUrl: string | undefined;
  readonly variables: Readonly<Record<string, string>> | undefined;
  readonly schemes: Readonly<Record<string, CredentialScheme>> | undefined;
  readonly security: string[][] | undefined;
  readonly isBinding: true | undefined;
}

export function buildApiInfo({ server, groups, isRestBinding }: Model): ApiInfo {
  const operationServers = groups.flatMap(({ capabilities }) =>
    capabilities.flatMap(({ rest }) => rest?.servers?.[0] ?? []),
  );
  const mainServer = server?.rest.servers?.[0];
  // For a variable that several servers declare, the last default applies.
  const variables = [...new Set(operationServers), ...(mainServer ? [mainServer] : [])].flatMap(getVariableDefaults);
  const schemes = Object.entries(server?.rest.schemes ?? {}).flatMap(([name, declared]) => {
    const scheme = toCredentialScheme(declared);
    return scheme === undefined ? [] : [[name, scheme] as const];
  });
  return {
    baseUrl: mainServer?.url,
    variables: variables.length === 0 ? undefined : Object.fromEntries(variables),
    schemes: schemes.length === 0 ? undefined : Object.fromEntries(schemes),
    security: server?.rest.security && toSchemeNames(server.rest.security),
    isBinding: isRestBinding,
  };
}

/** Builds the data for an operation's `RestInfo` in the runtime. */
export function buildRestInfo(
  { input }: Capability,
  rest: Rest,
  response: ResponseInfo,
  api: ApiInfo,
  model: Model,
): object {
  const formats = new Set(response.successFormats.values());
  const [firstFormat] = formats;
  const errorReads = [...response.errorFormats].filter(([, format]) => format !== "json");
  const accept = response.accept.join(", ") || "*/*";
  const security = !rest.overridesSecurity ? undefined : toSchemeNames(rest.security ?? []);
  const alternate = response.alternateStream;
  const operationUrl = getOperationBaseUrl(rest, api);
  return {
    route: formatRoute(rest),
    ...buildRequestInfo(input, rest, model),
    reads:
      formats.size > 1
        ? Object.fromEntries<ResponseFormat>(response.successFormats)
        : firstFormat === "json"
          ? undefined
          : firstFormat,
    accept: accept === JSON_MEDIA_TYPE || (firstFormat === "nothing" && formats.size === 1) ? undefined : accept,
    stream: alternate && {
      reads: alternate.format,
      accept: alternate.mediaType,
      flag: alternate.flag?.path,
      isDefault: alternate.flag?.isDefault || undefined,
    },
    events: (response.stream ?? alternate)?.eventFormats,
    errorReads: errorReads.length === 0 ? undefined : Object.fromEntries(errorReads),
    security,
    baseUrl: operationUrl === api.baseUrl ? undefined : operationUrl,
  };
}

/**
 * Converts the result of `buildApiInfo` or `buildRestInfo` to the table that generated code has. That has no undefined
 * properties, which would override the runtime's defaults.
 */
export function toRuntimeTable<Table>(info: object): Table {
  return JSON.parse(JSON.stringify(info));
}

export function formatRoute(rest: Rest): string {
  return `${rest.method} ${getRequestPathTemplate(rest).text}`;
}

/** Returns the URL of the operation's first server, which may be the API's. */
export function getOperationBaseUrl({ servers }: Rest, api: ApiInfo): string | undefined {
  return servers?.[0] && inlineConflictingVariables(servers[0], api);
}

function getVariableDefaults({ variables }: RestServer): [string, string][] {
  return Object.entries(isJsonObject(variables) ? variables : {}).flatMap(([name, variable]) =>
    isJsonObject(variable) && variable.default !== undefined ? [[name, String(variable.default)] as const] : [],
  ) as [string, string][];
}

/** Returns the server's URL, substituting each variable whose default differs from the API-wide one. */
function inlineConflictingVariables(server: RestServer, { variables }: ApiInfo): string {
  const differing = getVariableDefaults(server).filter(([name, value]) => variables?.[name] !== value);
  return differing.reduce((url, [name, value]) => url.split(`{${name}}`).join(value), server.url);
}

/**
 * Converts an OpenAPI security scheme. Undefined for one that the client does not send, such as a client certificate.
 */
function toCredentialScheme({ type, scheme, name, in: location }: JsonObject): CredentialScheme | undefined {
  if (type === "oauth2" || type === "openIdConnect") return { authorization: "Bearer" };
  if (type === "http" && typeof scheme === "string") {
    const schemeName = /^(basic|bearer)$/i.test(scheme) ? scheme.toLowerCase() : scheme;
    return { authorization: capitalize(schemeName) };
  }
  const isKey = type === "apiKey" && (location === "header" || location === "query" || location === "cookie");
  return isKey && typeof name === "string" ? { in: location, name } : undefined;
}

function toSchemeNames(requirements: readonly SecurityRequirement[]): string[][] {
  return requirements.map((requirement) => Object.keys(requirement).map(getSchemeName));
}
