import type { Model } from "../compiler/model.js";
import { isJsonObject, type Json, type JsonObject } from "../compiler/schema/json.js";
import { canParseUrl } from "../runtime/protocol/url.js";
import type { NodeOrigin } from "./document/bundle.js";
import { type DocumentKind, detectDocumentKind } from "./document/detect.js";
import { LocatedDocumentError } from "./document/error-location.js";
import { parseAndScanDocument } from "./document/parse-document.js";
import type { ReferencedFileReader } from "./document/referenced-files.js";
import { DocumentError, type Imported, type PreviousImport } from "./imported.js";

/** The options of `importDocument`. */
export interface ImportOptions {
  /** The URL of the document, against which references and relative server URLs are resolved. */
  readonly url?: URL;
  /** Reads the files that the document references. Without it, a reference to another file is an error. */
  readonly read?: ReferencedFileReader;
  /** The capabilities of an earlier import of the same API, which keep their names. */
  readonly previous?: PreviousImport;
  /** Modifies the parsed document before its references are resolved. */
  readonly transform?: ((document: Json) => void) | undefined;
}

/** A document that was converted to a model without going through BSig syntax. */
export interface ImportedModel extends Pick<Imported, "notes"> {
  readonly model: Model;
}

type OpenApiConverter<Result> = (document: JsonObject) => Promise<Result>;

const DEFAULT_URL = "document:/";
const rejectRead: ReferencedFileReader = () => Promise.reject(new Error("other files cannot be read here"));

/**
 * Converts an OpenAPI 3 or Swagger 2 document, a JSON Schema or an MCP tool list to BSig.
 *
 * @param text - The document, in JSON or YAML.
 * @param options - The URL of the document, and how to read the files that it references.
 * @returns The syntax trees of the files, which `printImported` formats, and notes for the user to review.
 * @throws DocumentError if the document is malformed, of an unknown kind, or has a reference that cannot be resolved.
 * @example
 * const imported = await importDocument(await readFile("openapi.yaml", "utf8"));
 * const { model } = compile(printImported(imported));
 */
export function importDocument(text: string, options: ImportOptions = {}): Promise<Imported> {
  return importByKind(text, options, async (document) => {
    const { readApi } = await import("./openapi/read-api.js");
    return (await import("./openapi/to-syntax.js")).toSyntax(readApi(document, true, options.previous));
  });
}

/**
 * A faster `importDocument` for SDK generation, which skips everything that only a round trip needs. It returns the
 * model of a plain REST API, and syntax trees to check for any other document.
 */
export function importForClient(text: string, options: ImportOptions = {}): Promise<Imported | ImportedModel> {
  return importByKind(text, options, async (document) => {
    const api = (await import("./openapi/read-api.js")).readApi(document, false);
    const { isPlainRestApi, toModel } = await import("./openapi/to-model.js");
    if (isPlainRestApi(api)) return { model: toModel(api), notes: api.notes };
    return (await import("./openapi/to-syntax.js")).toSyntax(api);
  });
}

/** Parses and bundles a document, then runs the importer for its kind, which is loaded on demand. */
async function importByKind<Result extends Pick<Imported, "notes">>(
  text: string,
  options: ImportOptions,
  convertOpenApi: OpenApiConverter<Result>,
): Promise<Imported | Result> {
  const { value, mayHaveExternalReferences } = await parseAndScanDocument(text);
  options.transform?.(value);
  const kind = detectDocumentKind(value);
  // Each schema of an MCP tool is a self-contained document, so its references never name files.
  const origins =
    (mayHaveExternalReferences || options.transform !== undefined) && kind !== "mcp"
      ? await bundleFiles(value as JsonObject, kind, options)
      : undefined;
  try {
    if (kind === "mcp") return (await import("./mcp/index.js")).importMcp(value);
    if (kind === "json-schema") return (await import("./from-json-schema.js")).importJsonSchema(value);
    return await (kind === "swagger" ? importSwagger : importOpenApi)(value as JsonObject, options, convertOpenApi);
  } catch (error) {
    throw error instanceof DocumentError && origins !== undefined ? relocateToOrigin(error, origins) : error;
  }
}

async function bundleFiles(
  value: JsonObject,
  kind: DocumentKind,
  options: ImportOptions,
): Promise<Map<string, NodeOrigin>> {
  const { bundleDocument } = await import("./document/bundle.js");
  const { getDocumentLayout } = await import("./document/structure.js");
  const { url = new URL(DEFAULT_URL), read = rejectRead } = options;
  return bundleDocument({ url, value }, getDocumentLayout(kind, value), read);
}

async function importSwagger<Result extends Pick<Imported, "notes">>(
  swagger: JsonObject,
  options: ImportOptions,
  convert: OpenApiConverter<Result>,
): Promise<Result> {
  const { toSwaggerError, swaggerToOpenApi } = await import("./swagger/index.js");
  const upgraded = swaggerToOpenApi(swagger);
  try {
    const result = await importOpenApi(upgraded.document, options, convert);
    return { ...result, notes: [...upgraded.notes, ...result.notes] };
  } catch (error) {
    throw error instanceof DocumentError ? toSwaggerError(error) : error;
  }
}

async function importOpenApi<Result extends Pick<Imported, "notes">>(
  document: JsonObject,
  { url }: ImportOptions,
  convert: OpenApiConverter<Result>,
): Promise<Result> {
  const serverNotes = url === undefined || url.protocol === "file:" ? [] : resolveServers(document.servers, url);
  const result = await convert(document);
  return { ...result, notes: [...serverNotes, ...result.notes] };
}

/** Makes relative server URLs absolute, since BSig has no base to resolve them against. Returns a note for each. */
function resolveServers(servers: Json | undefined, base: URL): string[] {
  return (Array.isArray(servers) ? servers : []).filter(isJsonObject).flatMap((server) => {
    const { url } = server;
    if (typeof url !== "string" || /^(?:[\w+.-]+:|\{)/.test(url) || !canParseUrl(url, base.href)) return [];
    server.url = new URL(url || ".", base).href.replaceAll("%7B", "{").replaceAll("%7D", "}");
    return `A relative server URL was resolved against the document's URL to ${server.url}.`;
  });
}

/** Returns `error` with its location in the referenced file that the invalid node was copied from. */
function relocateToOrigin(error: DocumentError, origins: ReadonlyMap<string, NodeOrigin>): DocumentError {
  for (let end = error.pointer.length; end > 0; end = error.pointer.lastIndexOf("/", end - 1)) {
    const origin = origins.get(error.pointer.slice(0, end));
    if (origin !== undefined)
      return new LocatedDocumentError(error.message, origin.pointer + error.pointer.slice(end), origin);
  }
  return error;
}
