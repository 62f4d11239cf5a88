import { InvalidValueError, translateValueErrors } from "../client/errors.js";
import type { CredentialScheme, RestApi } from "../client/rest-table.js";
import { getOwnProperty } from "../validation/json.js";
import type { Exchange, RequestDecorator } from "./features.js";
import { addCookie, setHeaders } from "./headers.js";
import type { BasicCredentials, Provided, RestOptions } from "./options.js";
import type { OutgoingRequest } from "./redirects.js";
import { formatQuery, type Pair, percentEncode } from "./styles.js";

type CredentialWriter = (request: OutgoingRequest, scheme: CredentialScheme, secret: string | BasicCredentials) => void;

/** Returns `source`, or its result if it is a function. */
export async function resolveProvided<Value>(source: Provided<Value>): Promise<Value | undefined> {
  return typeof source === "function" ? (source as () => Value | undefined)() : source;
}

/** Throws a `TypeError` if `auth` names a security scheme that `api` does not declare. */
export function assertKnownSchemes({ schemes }: RestApi, { auth = {} }: RestOptions): void {
  if (typeof auth === "object" && Object.keys(auth).every((name) => getOwnProperty(schemes, name))) return;
  const names = Object.keys(schemes ?? {}).join(", ") || "none, so use `headers`";
  throw new TypeError(`\`auth\` takes credentials by the name of their scheme. This API has: ${names}.`);
}

/** Adds the credentials of an operation whose schemes are all tokens or keys in a header. */
export const addHeaderCredentials: RequestDecorator = (request, exchange) =>
  addSelectedCredentials(request, exchange, writeHeaderCredential);

/** Adds credentials of any kind: also basic ones, and keys in the query or a cookie. */
export const addCredentials: RequestDecorator = (request, exchange) =>
  addSelectedCredentials(request, exchange, writeCredential);

/** Adds the credentials for the first security requirement that `auth` fully satisfies, if any. */
async function addSelectedCredentials(
  request: OutgoingRequest,
  { id, api, info, options }: Exchange,
  write: CredentialWriter,
): Promise<void> {
  const { auth = {} } = options;
  assertKnownSchemes(api, options);
  for (const requirement of info.rest.security ?? api.security ?? []) {
    // Skip schemes that this transport does not send, such as client certificates.
    const names = requirement.filter((name) => getOwnProperty(api.schemes, name));
    if (names.length === 0 || names.some((name) => getOwnProperty(auth, name) === undefined)) continue;
    const secrets = await Promise.all(names.map((name) => resolveProvided(auth[name])));
    if (secrets.includes(undefined)) continue;
    return translateValueErrors(id, "invalid-input", () => {
      for (const [index, name] of names.entries())
        write(request, api.schemes?.[name] as CredentialScheme, secrets[index] as string);
    });
  }
}

const writeHeaderCredential: CredentialWriter = ({ headers }, scheme, secret) =>
  setHeaders(headers, [
    "in" in scheme ? [scheme.name, `${secret}`] : ["authorization", `${scheme.authorization} ${secret}`],
  ]);

const writeCredential: CredentialWriter = (request, scheme, secret) => {
  const text = typeof secret === "string" ? secret : encodeBasicCredentials(secret);
  if (!("in" in scheme) || scheme.in === "header") writeHeaderCredential(request, scheme, text);
  else if (scheme.in === "query") writeQueryCredential(request, scheme.name, text);
  // A session cookie must be sent unchanged, so only the characters that would terminate it are escaped.
  else addCookie(request.headers, scheme.name, text.replace(/[^!-:<-~]+/g, percentEncode));
};

/** Puts the key in place of any query parameter of that name. */
function writeQueryCredential(request: OutgoingRequest, name: string, secret: string): void {
  const pair: Pair = [percentEncode(name), percentEncode(secret)];
  const [path, search = ""] = request.url.split(/\?(.*)/s);
  const otherParameters = search.split("&").filter((text) => text && !text.startsWith(`${pair[0]}=`));
  request.url = `${path}?${[...otherParameters, formatQuery([pair])].join("&")}`;
  const moveOtherSecrets = request.moveSecrets;
  request.moveSecrets = (target, isSameOrigin) => {
    moveOtherSecrets?.(target, isSameOrigin);
    // The server may have copied the key into `Location`.
    if (target.searchParams.get(name) === secret) target.searchParams.delete(name);
    if (isSameOrigin) target.search += `${target.search === "" ? "" : "&"}${formatQuery([pair])}`;
  };
}

function encodeBasicCredentials({ username, password = "" }: BasicCredentials): string {
  if (username.includes(":"))
    throw new InvalidValueError("", "The user name of basic credentials must not have a colon.");
  return btoa(String.fromCharCode(...new TextEncoder().encode(`${username}:${password}`)));
}
