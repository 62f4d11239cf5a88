import type { Model } from "../model.js";
import { buildOpenApiDocument } from "./openapi/document.js";
import {
  type ConvertedOpenApi,
  convertOpenApiVersion,
  OPENAPI_VERSIONS,
  type OpenApiVersion,
} from "./openapi-versions/index.js";

/** The options of `toOpenApi`. */
export interface OpenApiOptions {
  /** By default 3.1, or 3.2 if the API was imported from that version or needs it. */
  readonly version?: OpenApiVersion | undefined;
}

/**
 * Builds the OpenAPI document that `bsig build` writes.
 *
 * @param model - The `model` that `compile` returns.
 * @param options - The version of OpenAPI.
 * @returns The document, and a note for each feature that its version cannot express. Serialize the document with
 * `stringifyJson` to keep every digit of large numbers.
 * @throws {TypeError} If `options.version` is not `"3.0"`, `"3.1"` or `"3.2"`.
 * @example
 * const { document, notes } = toOpenApi(compile(source).model, { version: "3.0" });
 */
export function toOpenApi(model: Model, { version }: OpenApiOptions = {}): ConvertedOpenApi {
  if (version !== undefined && !OPENAPI_VERSIONS.includes(version))
    throw new TypeError(`toOpenApi: \`version\` must be "3.0", "3.1" or "3.2", got ${JSON.stringify(version)}`);
  const built = buildOpenApiDocument(model);
  return convertOpenApiVersion(built, version ?? (built.openapi.startsWith("3.1") ? "3.1" : "3.2"));
}
