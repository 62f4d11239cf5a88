import { BINARY, DATE_TRAITS, FLOAT } from "../../compiler/graph/views.js";
import type { Capability } from "../../compiler/model.js";
import { CONTAINER_KINDS } from "../../compiler/schema/kinds.js";
import type { ParameterInfo, ResponseFormat, RestInfo } from "../../runtime/client/rest-table.js";
import type { OperationInfo } from "../../runtime/client/transport.js";
import type { RestFeatures } from "../../runtime/rest/features.js";
import type * as linkable from "../../runtime/rest/linkable.js";
import type { ApiInfo } from "../rest/api.js";
import { getTsKinds } from "../types/convert.js";
import { findIntegerNames } from "./integer-names.js";
import type { ClientModuleContext } from "./operation.js";

/** An export of the runtime, or a falsy value if the operation does not need it. */
type Link = keyof typeof linkable | false | undefined;

const BODY_ENCODERS = {
  json: "encodeJsonBody",
  form: "encodeFormBody",
  multipart: "encodeMultipartBody",
  raw: "encodeRawBody",
} as const;
/** The formats that the core reads. An error without a declared body is `any`, which it reads as UTF-8. */
const CORE_FORMATS: readonly ResponseFormat[] = ["json", "nothing"];
const BUFFERED_FORMATS: readonly ResponseFormat[] = [...CORE_FORMATS, "text", "binary", "textOrBinary", "any"];

/** A route whose variables are whole segments, without a query or a fragment. */
const PLAIN_ROUTE = /^\S+ (\/([^\s/{}?#]*|\{[^\s/{}~]+\}))+$/;
/** The fields of `RestInfo` that `preparePlainRequest` handles, or that do not concern the input. */
const PLAIN_REQUEST_FIELDS = ["route", "query", "body", "reads", "accept", "errorReads", "security", "baseUrl"];
const NAME_FIELDS = ["name", "wireName"];

/** Whether each field of `object` is undefined or is one of `names`. */
function hasOnlyFields<Fields extends object>(object: Fields, names: readonly string[]): boolean {
  for (const name in object) if (object[name] !== undefined && !names.includes(name)) return false;
  return true;
}

/** Whether each response is JSON that needs no conversion, except of long integers, or the result is `void`. */
function hasPlainResponses({ rest, nullable, converts, checks, dryRun }: OperationInfo): boolean {
  return (
    rest !== undefined &&
    (rest.reads === undefined ? !nullable : rest.reads === "nothing") &&
    Object.values(rest.errorReads ?? {}).every((format) => format === "any") &&
    !(rest.stream || converts || checks || dryRun)
  );
}

/**
 * Returns the `integers` of `OperationInfo`, or undefined if the operation needs its output `guides`. It does for a
 * `number`, since a server may print a large double as an integer.
 */
export function findPlainIntegers(
  capability: Capability,
  info: OperationInfo,
  { table }: ClientModuleContext,
): string[] | undefined {
  const { result, errors } = table.getSignatureTypes(capability);
  const types = [result, ...errors.map(([, type]) => type)];
  const isPlain = hasPlainResponses(info) && !types.some((type) => (type?.traits ?? 0) & FLOAT);
  return isPlain ? findIntegerNames(types) : undefined;
}

/** Formats the properties of the `RestFeatures` that an operation with `info` needs. Empty if the core suffices. */
export function formatRestFeatures(capability: Capability, info: OperationInfo, context: ClientModuleContext): string {
  const { api, table } = context;
  const rest = info.rest as RestInfo;
  const { input, response } = table.getSignatureTypes(capability);
  const hasObjectScalars =
    input.traits & table.views.getCallerViews(capability).input.activeTraits & (DATE_TRAITS | BINARY);
  function isPlainScalar(parameter: ParameterInfo): boolean {
    const node = input.node.getProperty(typeof parameter === "string" ? parameter : parameter.name);
    const hasEncoding = typeof parameter !== "string" && !hasOnlyFields(parameter, NAME_FIELDS);
    return !hasEncoding && !hasObjectScalars && node !== undefined && !(getTsKinds(node) & CONTAINER_KINDS);
  }
  const pathNames = (capability.rest?.parameters ?? [])
    .filter(({ location }) => location === "path")
    .map(({ name }) => name);
  const hasScalarPath = [...pathNames, ...(rest.path ?? [])].every(isPlainScalar);
  const { body } = rest;
  const isRead = /^(GET|HEAD) /.test(rest.route);
  const hasPlainBody = !isRead && body?.parameter !== undefined && (body.as ?? "json") === "json" && !body.withFiles;
  const isPlainRequest =
    (body === undefined || hasPlainBody) &&
    hasScalarPath &&
    PLAIN_ROUTE.test(rest.route) &&
    hasOnlyFields(rest, PLAIN_REQUEST_FIELDS) &&
    (rest.query ?? []).every(
      (name) => isRead && typeof name === "string" && /^[\w.-]+$/.test(name) && isPlainScalar(name),
    );
  const isPlainResponse = hasPlainResponses(info);
  const hasOutputGuides = Object.keys(info.guides ?? {}).some((part) => part !== "input");
  const hasParameters = Boolean(rest.query ?? rest.header ?? rest.cookie) || rest.others === "query";
  const formats = [...response.successFormats.values()];
  const errorFormats = [...response.errorFormats.values()].filter((format) => format !== "any");

  const features: Record<keyof RestFeatures, Link | Link[]> = {
    sendCall: rest.stream?.flag
      ? "sendWithStreamFlag"
      : Boolean(info.sendsBinary ?? rest.body?.withFiles) && "sendWithFiles",
    sendRequest: api.isBinding ? "sendToBinding" : info.idempotencyHeader !== undefined && "sendWithIdempotencyKey",
    sendDryRun: info.dryRun && (api.isBinding ? "sendDryRun" : "rejectDryRun"),
    resolveUrl: (rest.baseUrl !== undefined || api.baseUrl?.includes("{")) && "resolveBaseUrl",
    prepareRequest: isPlainRequest ? hasPlainBody && "preparePlainJsonRequest" : "prepareRequest",
    serializePathValue: !hasScalarPath && "serializePathValue",
    encoders: [
      rest.querystring && "addQuerystring",
      !isPlainRequest && hasParameters && "addParameters",
      !isPlainRequest && body && "addBody",
    ],
    encodeBody: body?.withFiles ? "encodeAnyBody" : !isPlainRequest && body && BODY_ENCODERS[body.as ?? "json"],
    decorators: [
      capability.pagination?.style === "link" && "applyPageUrl",
      rest.stream && "acceptStream",
      info.sendsBinary === "dataUrl" && "addFileName",
      rest.cookie && "addCookies",
      selectCredentialsFeature(rest, api),
    ],
    readResult: isPlainResponse ? hasOutputGuides && "readJsonResult" : "readRestResult",
    readError: isPlainResponse ? hasOutputGuides && "readJsonError" : "readRestError",
    readBody: [...formats, ...errorFormats].some((format) => !CORE_FORMATS.includes(format)) && "readBody",
    readStream:
      (rest.stream !== undefined || formats.some((format) => !BUFFERED_FORMATS.includes(format))) && "readStream",
  };
  const properties: string[] = [];
  for (const name in features) {
    const links = features[name as keyof RestFeatures];
    const code = Array.isArray(links) ? links.filter(Boolean).join(", runtime.") : links;
    if (code) properties.push(Array.isArray(links) ? `${name}: [runtime.${code}]` : `${name}: runtime.${code}`);
  }
  return properties.join(", ");
}

function selectCredentialsFeature({ security }: RestInfo, api: ApiInfo): Link {
  const schemes = (security ?? api.security ?? []).flat().flatMap((name) => api.schemes?.[name] ?? []);
  const isTokenInHeader = schemes.every((scheme) =>
    "in" in scheme ? scheme.in === "header" : scheme.authorization !== "Basic",
  );
  return schemes.length > 0 && (isTokenInHeader ? "addHeaderCredentials" : "addCredentials");
}
