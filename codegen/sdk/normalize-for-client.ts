import { resolveInheritance } from "../../compiler/graph/inheritance.js";
import { type Capability, getAllCapabilities, type Model } from "../../compiler/model.js";
import type { Rest } from "../../compiler/rest-model.js";
import { getOwnProperty } from "../../compiler/schema/json.js";
import { omitMalformedKeywords } from "../../compiler/schema/keywords.js";
import { toModelSchema } from "../../compiler/schema/metadata.js";
import { resolveReference } from "../../compiler/schema/references.js";
import type { Schema, SchemaObject } from "../../compiler/schema/schema.js";
import { isImplicitFileSchema } from "../../runtime/rest/serialize.js";
import { getRequestBodyFormat } from "../rest/request.js";
import { getCallProtocol } from "../types/view-table.js";
import { normalizeRequest } from "./normalize-request.js";
import { repairSchemas } from "./repair/index.js";
import { mapModelSchemas } from "./repair/map-schemas.js";
import { RepairNotes } from "./repair/notes.js";
import { TypeInferrer } from "./type-inference.js";

/**
 * Returns the model that an imported API's document intends: with its faulty schemas repaired, each parent type as the
 * union of its subtypes, and what it implies but does not state, such as `type: "object"` beside `properties`. A model
 * with any Bowline capability is returned unchanged.
 * @param notes - Receives one sentence for each kind of repair, with its locations.
 */
export function normalizeForClient(sourceModel: Model, notes: string[] = []): Model {
  const capabilities = getAllCapabilities(sourceModel);
  if (capabilities.some((capability) => getCallProtocol(capability) === "bowline")) return sourceModel;
  const errorTypes = new Set(
    capabilities.map(({ rest }) => rest && hasSuccess(rest) && getDefaultResponseReference(rest)),
  );
  const restored = mapCapabilities(sourceModel, (item) => normalizeResponses(restoreToolInput(item), errorTypes));
  const repaired = repairSchemas({ ...restored, types: resolveInheritance(sourceModel.types) }, notes, true);
  const requestNotes = new RepairNotes();
  const model = mapCapabilities(repaired, (item) => normalizeRequest(item, repaired, requestNotes));
  notes.push(...requestNotes.format());
  const inferrer = new TypeInferrer(findUploadSchemas(getAllCapabilities(model), model), model);
  return mapModelSchemas(model, (schema) => inferrer.infer(schema));
}

function mapCapabilities(model: Model, transform: (capability: Capability) => Capability): Model {
  const groups = model.groups.map((group) => ({ ...group, capabilities: group.capabilities.map(transform) }));
  return { ...model, groups };
}

/** Adds the root unions and intersections of an MCP tool to its input, since BSig parameters cannot express them. */
function restoreToolInput(capability: Capability): Capability {
  const { allOf, anyOf, oneOf }: SchemaObject = Object(capability.mcp?.inputSchema);
  if ((allOf ?? anyOf ?? oneOf) === undefined) return capability;
  const composition = toModelSchema({ ...(allOf && { allOf }), ...(anyOf && { anyOf }), ...(oneOf && { oneOf }) });
  return { ...capability, input: { ...capability.input, ...(composition as SchemaObject) } };
}

function hasSuccess({ responses }: Rest): boolean {
  return responses.some(({ status }) => /^[123]/.test(status));
}

function getDefaultResponseReference({ responses }: Rest): string | undefined {
  const schema = responses.find(({ status }) => status === "default")?.schema;
  return typeof schema === "object" ? schema.$ref : undefined;
}

/**
 * Removes the bodies of HEAD responses. If no success is declared, `default` becomes one, unless its type is another
 * operation's error.
 */
function normalizeResponses(capability: Capability, errorTypes: ReadonlySet<unknown>): Capability {
  const { rest } = capability;
  if (rest === undefined) return capability;
  if (rest.method === "HEAD") {
    const responses = rest.responses.map((item) => ({ ...item, schema: undefined, mediaTypes: [] }));
    return { ...capability, output: undefined, rest: { ...rest, responses } };
  }
  const fallback = hasSuccess(rest) ? undefined : rest.responses.find(({ status }) => status === "default");
  if (fallback?.schema === undefined || errorTypes.has(getDefaultResponseReference(rest) ?? "")) return capability;
  const responses = [{ ...fallback, status: "2XX", isError: false }, ...rest.responses];
  return { ...capability, output: fallback.schema, rest: { ...rest, responses } };
}

/** Finds the file fields of multipart bodies, which OpenAPI 3.1 declares with `contentMediaType` and no `format`. */
function findUploadSchemas(capabilities: readonly Capability[], model: Model): Set<Schema> {
  const expandSchemas = (roots: readonly (Schema | undefined)[]): Set<Schema> => {
    const schemas = new Set(roots.filter((schema) => schema !== undefined));
    for (const schema of schemas) {
      if (typeof schema === "boolean") continue;
      const { $ref, items, allOf = [], anyOf = [], oneOf = [] } = omitMalformedKeywords(schema);
      const target = $ref === undefined ? undefined : resolveReference($ref, model);
      for (const inner of [target, items, ...allOf, ...anyOf, ...oneOf]) if (inner !== undefined) schemas.add(inner);
    }
    return schemas;
  };
  const bodies = capabilities.flatMap(({ input, rest }) => {
    const format = rest && getRequestBodyFormat(input, rest, model);
    if (rest?.body === undefined || (format?.as !== "multipart" && !format?.withFiles)) return [];
    const { parameter, alternateSchemas = {} } = rest.body;
    return [
      parameter === undefined ? input : getOwnProperty(input.properties, parameter),
      ...Object.values(alternateSchemas),
    ];
  });
  const fields = [...expandSchemas(bodies)].flatMap((body) =>
    typeof body === "boolean" ? [] : Object.values(omitMalformedKeywords(body).properties ?? {}),
  );
  return new Set(
    [...expandSchemas(fields)].filter((schema) => typeof schema === "object" && isImplicitFileSchema(schema)),
  );
}
