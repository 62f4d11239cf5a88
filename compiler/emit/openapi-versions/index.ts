import { type JsonObject, parseExactJson, stringifyJson } from "../../schema/json.js";
import { ConversionContext } from "./context.js";
import { convertToVersion30 } from "./to-3.0.js";
import { TO_VERSION_31 } from "./to-3.1.js";
import { TO_VERSION_32 } from "./to-3.2.js";
import { convertDocument } from "./walk.js";

export const OPENAPI_VERSIONS = ["3.0", "3.1", "3.2"] as const;

/** A version of OpenAPI that bsig emits. */
export type OpenApiVersion = (typeof OPENAPI_VERSIONS)[number];

/** An OpenAPI document in the requested version. */
export interface ConvertedOpenApi {
  readonly document: JsonObject;
  /** One message for each feature of the API that the version cannot express, with what became of it. */
  readonly notes: readonly string[];
}

/** Converts a document that bsig has built, which is OpenAPI 3.1 or 3.2, to `version`. */
export function convertOpenApiVersion(built: object, version: OpenApiVersion): ConvertedOpenApi {
  // This removes the undefined properties, and leaves no object shared with the model.
  const source = parseExactJson(stringifyJson(built)) as JsonObject;
  const context = new ConversionContext(source, version);
  if (version === "3.2") {
    const openapi = `${source.openapi}`.startsWith("3.2.") ? (source.openapi as string) : "3.2.0";
    return { document: { ...convertDocument(TO_VERSION_32, context), openapi }, notes: [] };
  }
  const document = { ...convertDocument(TO_VERSION_31, context), openapi: "3.1.0" };
  if (version === "3.1") return { document, notes: context.notes };
  const context30 = new ConversionContext(document, version);
  const document30 = { ...convertToVersion30(context30), openapi: "3.0.4" };
  return { document: document30, notes: [...context.notes, ...context30.notes] };
}
