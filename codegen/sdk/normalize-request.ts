// Repairs of requests that a client could not send as they are declared.
import { getRequestPathTemplate } from "../../compiler/check/rest/path-template.js";
import type { Capability, Model } from "../../compiler/model.js";
import { getOwnProperty } from "../../compiler/schema/json.js";
import type { Schema } from "../../compiler/schema/schema.js";
import { BINARY_SCHEMA, getBodyKind } from "../rest/media-types.js";
import { replaceParameter } from "../rest/request.js";
import { listParts, listTypes } from "../rest/schema-parts.js";
import type { RepairNotes } from "./repair/notes.js";

const ANY_FIELDS: Schema = {
  type: "object",
  additionalProperties: { anyOf: [BINARY_SCHEMA, { type: "array", items: BINARY_SCHEMA }] },
};

/** Returns `capability` with an input that can be sent. Each repair is added to `notes`. */
export function normalizeRequest(capability: Capability, model: Model, notes: RepairNotes): Capability {
  return normalizeMultipartBody(omitUnusedPathParameters(capability, notes), model, notes);
}

/** Removes each path parameter that the path lacks, as where one ASP.NET action has several routes. */
function omitUnusedPathParameters(capability: Capability, notes: RepairNotes): Capability {
  const { id, input, rest } = capability;
  const pathParameters = rest?.parameters.filter(({ location }) => location === "path") ?? [];
  if (rest === undefined || pathParameters.length === 0) return capability;
  const { names } = getRequestPathTemplate(rest);
  const unused = new Set(pathParameters.filter(({ wireName }) => !names.includes(wireName)).map(({ name }) => name));
  if (unused.size === 0) return capability;
  notes.add("unusedPathParameter", id);
  const properties = Object.fromEntries(Object.entries(input.properties ?? {}).filter(([name]) => !unused.has(name)));
  return {
    ...capability,
    input: { ...input, properties, required: input.required?.filter((name) => !unused.has(name)) },
    rest: { ...rest, parameters: rest.parameters.filter(({ name }) => !unused.has(name)) },
  };
}

/**
 * Replaces the schema of a multipart body that names no fields. A file or a list in
 * `multipart/form-data` becomes an object whose field names the caller chooses. A list in any other multipart type
 * becomes bytes that the caller encodes.
 */
function normalizeMultipartBody(capability: Capability, model: Model, notes: RepairNotes): Capability {
  const { id, input, rest } = capability;
  const name = rest?.body?.parameter;
  if (rest?.body === undefined || name === undefined) return capability;
  const { mediaTypes } = rest.body;
  if (mediaTypes.length === 0 || !mediaTypes.every((type) => /^multipart\//i.test(type))) return capability;
  const schema = getOwnProperty(input.properties, name);
  const isList = listTypes(listParts([schema], model)).includes("array");
  const isFormData = /^multipart\/form-data/i.test(mediaTypes[0] as string);
  if (!isList && !(isFormData && getBodyKind(schema, model) === "binary")) return capability;
  notes.add(isFormData ? "unnamedField" : "unnamedParts", id);
  if (isFormData) return { ...capability, input: replaceParameter(input, name, ANY_FIELDS) };
  // For a range, the client sends the type of the `Blob`, which has the boundary.
  const body = { ...rest.body, mediaTypes: ["multipart/*"] };
  return { ...capability, input: replaceParameter(input, name, BINARY_SCHEMA), rest: { ...rest, body } };
}
