import { type JsonObject, parseExactJson, stringifyJson } from "../../../compiler/schema/json.js";
import type { RestApi, RestInfo } from "../../../runtime/client/rest-table.js";
import type { EncodedBody } from "../../../runtime/rest/body.js";
import { prepareRequest } from "../../../runtime/rest/request.js";
import { formatQuery, percentEncode } from "../../../runtime/rest/styles.js";
import { ALL_FEATURES } from "../../../runtime/rest/transport.js";
import type { ClientOperation } from "../emitter.js";
import { BASIC_VARIABLES, getDeclaredBaseUrl, isAbsoluteUrl, selectCredentials, URL_VARIABLE } from "./connection.js";
import { EXAMPLE_FILE_NAME, toClientValue } from "./example-values.js";

/** Literal text, or an environment variable. */
type WordPart = string | { readonly variable: string };

const MULTIPART_PART =
  /^Content-Disposition: form-data; name="([^"]*)"(; filename=.*)?\r\n(?:Content-Type: (.*)\r\n)?\r\n([\s\S]*)\r\n$/;

/** Formats one argument for a POSIX shell. */
function quoteWord(...parts: WordPart[]): string {
  const hasVariable = parts.some((part) => typeof part !== "string");
  if (hasVariable && parts.every((part) => typeof part !== "string" || !/["$`\\!]/.test(part))) {
    const text = parts.map((part) => (typeof part === "string" ? part : `\${${part.variable}}`)).join("");
    return `"${text.replace(/\$\{(\w+)\}(?!\w)/g, "$$$1")}"`;
  }
  const quoteText = (text: string): string =>
    /^[\w/:.=@%+-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
  return parts.map((part) => (typeof part === "string" ? quoteText(part) : `"$${part.variable}"`)).join("");
}

/**
 * Formats a call as a curl command. The client runtime encodes the request, so it is the one that an SDK sends.
 * @throws InvalidValueError if `input` cannot be sent.
 */
export async function formatCurlCall(
  operation: ClientOperation,
  input: JsonObject,
  api: RestApi,
  baseUrlOverride: string | undefined,
): Promise<string> {
  const { rest, clientInput } = prepareInput(operation, input);
  const { method, path, query, headers, cookies = [], body } = prepareRequest(clientInput, rest, ALL_FEATURES);
  const baseUrl = baseUrlOverride ?? getDeclaredBaseUrl(api, rest);
  const url: WordPart[] = isAbsoluteUrl(baseUrl) ? [] : [{ variable: URL_VARIABLE }];
  const search = formatQuery(query);
  const target = baseUrl + path + (search && (path.includes("?") ? "&" : "?") + search);
  url.push(target);

  const options: string[] = [];
  const cookieParts: WordPart[][] = cookies.map(([name, value]) => [`${name}=${value}`]);
  for (const { scheme, variable } of selectCredentials(rest, api)) {
    if (variable === undefined) options.push(`-u "$${BASIC_VARIABLES.username}:$${BASIC_VARIABLES.password}"`);
    else if ("authorization" in scheme)
      options.push(`-H ${quoteWord(`Authorization: ${scheme.authorization} `, { variable })}`);
    else if (scheme.in === "header") options.push(`-H ${quoteWord(`${scheme.name}: `, { variable })}`);
    else if (scheme.in === "cookie") cookieParts.push([`${scheme.name}=`, { variable }]);
    else url.push(`${url.join("").includes("?") ? "&" : "?"}${percentEncode(scheme.name)}=`, { variable });
  }
  if (cookieParts.length > 0)
    options.push(`-H ${quoteWord("Cookie: ", ...cookieParts.flatMap((parts) => ["; ", ...parts]).slice(1))}`);
  if (rest.accept !== undefined) options.push(`-H ${quoteWord(`Accept: ${rest.accept}`)}`);
  for (const [name, value] of headers) options.push(`-H ${quoteWord(value === "" ? `${name};` : `${name}: ${value}`)}`);
  if (body !== undefined) options.push(...(await formatBodyOptions(body, rest)));
  if (rest.reads === "binary") options.push("-o response.bin");

  const command = [
    "curl",
    method === "HEAD" ? "--head" : method !== "GET" && `-X ${quoteWord(method)}`,
    operation.event !== undefined && "--no-buffer",
    /[[\]{}]/.test(target) && "--globoff",
    quoteWord(...url),
  ];
  return [command.filter(Boolean).join(" "), ...options].join(" \\\n  ");
}

/** Converts `input` for `prepareRequest`. A `binary` is a file in a raw or multipart body, and otherwise stays base64. */
function prepareInput(operation: ClientOperation, input: JsonObject): { rest: RestInfo; clientInput: unknown } {
  const rest = operation.rest as RestInfo;
  const { as: format, withFiles } = rest.body ?? {};
  let hasFile = false;
  const clientInput = toClientValue(input, [operation.input.node], (scalar, original) => {
    if (typeof scalar === "bigint") return scalar;
    hasFile = true;
    return format === "raw" || format === "multipart" || withFiles !== undefined ? scalar : original;
  });
  if (!hasFile || withFiles === undefined) return { rest, clientInput };
  return { rest: { ...rest, body: { ...rest.body, as: "multipart", type: withFiles } }, clientInput };
}

async function formatBodyOptions({ content, type }: EncodedBody, rest: RestInfo): Promise<string[]> {
  const format = rest.body?.as ?? "json";
  const typeOption = `-H ${quoteWord(`Content-Type: ${type}`)}`;
  if (typeof content !== "string") {
    if (format !== "multipart") return [typeOption, `--data-binary @${EXAMPLE_FILE_NAME}`];
    return [...(type === "multipart/form-data" ? [] : [typeOption]), ...formatMultipartOptions(await content.text())];
  }
  if (format === "form" && !content.startsWith("@")) return content.split("&").map((field) => `-d ${quoteWord(field)}`);
  if (format !== "json") return [typeOption, `--data-raw ${quoteWord(content)}`];
  return [typeOption, `-d ${quoteWord(stringifyJson(parseExactJson(content), 2).replaceAll("\n", "\n  "))}`];
}

function formatMultipartOptions(body: string): string[] {
  const delimiter = body.slice(0, body.indexOf("\r\n") + 2);
  const parts = body
    .slice(0, -delimiter.length - 2)
    .split(delimiter)
    .slice(1);
  return parts.map((part) => {
    const [, name, fileName, type, text = ""] = MULTIPART_PART.exec(part) as RegExpExecArray;
    // curl reads a file if a value of `-F` starts with `@` or `<`, unless that value is in double quotes.
    if (type === undefined) return `--form-string ${quoteWord(`${name}=${text}`)}`;
    const value = fileName ? `@${EXAMPLE_FILE_NAME}` : `"${text.replace(/["\\]/g, "\\$&")}"`;
    const mediaType = type.replace(/;.*/, "");
    return `-F ${quoteWord(`${name}=${value}${mediaType === "application/octet-stream" ? "" : `;type=${mediaType}`}`)}`;
  });
}
