import type * as OpenApi from "openapi3-ts/oas32";
import { BOWLINE_VERSION } from "../../../runtime/protocol/terms.js";
import { METHODS } from "../../check/rest/settings-schema.js";
import type { Group, Model } from "../../model.js";
import { getOperationIds } from "../../operation-ids.js";
import type { Rest } from "../../rest-model.js";
import { splitDescription } from "../../text.js";
import { getBasePath, getCallPath } from "../routes.js";
import { buildBowlineExtension } from "./bowline-extension.js";
import { CallOperationBuilder } from "./call-operation.js";
import { SchemaComponents, toComponentName } from "./components.js";
import { applyPassthroughFields } from "./passthrough-fields.js";
import { getProtocolTypes } from "./protocol-types.js";
import { RestOperationBuilder } from "./rest-operation.js";

type PathItems = Map<string, OpenApi.PathItemObject>;

/** Builds the OpenAPI document: 3.1, or 3.2 if the API needs that. Undefined properties are omitted from the JSON. */
export function buildOpenApiDocument(model: Model): OpenApi.OpenAPIObject {
  const { server, groups } = model;
  const api = server?.rest;
  const capabilities = groups.flatMap((group) => group.capabilities);
  const hasRest = model.webhooks.length > 0 || api?.servers !== undefined || capabilities.some(({ rest }) => rest);
  // An imported document keeps its original component names, which its passthrough fields refer to.
  const types = new SchemaComponents(
    model,
    api?.passthroughFields ? (name) => name.replace("\0", "") : toComponentName,
  );
  const schemas = types.buildSchemas();
  const protocolTypes = capabilities.every(({ rest }) => rest)
    ? undefined
    : new SchemaComponents(getProtocolTypes(), (name) => `bowline.${name}`, Object.keys(schemas));
  const callBuilder = protocolTypes && new CallOperationBuilder(types, protocolTypes);
  const restBuilder = new RestOperationBuilder(types);
  const bowlineServers = [{ url: server?.base ?? getBasePath(server) }];

  const paths: PathItems = new Map();
  const operationIds = getOperationIds(capabilities);
  for (const group of groups) {
    for (const capability of group.capabilities) {
      const { rest, summary, docs, deprecated } = capability;
      if (rest === undefined) {
        const post = callBuilder?.buildOperation(capability, group.name);
        paths.set(getCallPath(capability), hasRest ? { servers: bowlineServers, post } : { post });
      } else {
        const bowline = buildBowlineExtension(capability, types);
        const metadata = {
          operationId: operationIds.get(capability),
          summary,
          docs,
          deprecated: deprecated !== undefined,
          deprecationReason: capability.deprecationReason,
          bowline,
        };
        addOperation(paths, rest, restBuilder.buildOperation(capability, rest, metadata));
      }
    }
  }
  const webhooks: PathItems = new Map();
  for (const webhook of model.webhooks) {
    const { rest, description, deprecated } = webhook;
    const metadata = {
      operationId: rest.operationId,
      ...splitDescription(description),
      deprecated,
      bowline: undefined,
    };
    addOperation(webhooks, rest, restBuilder.buildOperation(webhook, rest, metadata));
  }

  const sharedComponents = callBuilder?.buildComponents(server?.issuer);
  const securitySchemes = {
    ...(api?.schemes as OpenApi.ComponentsObject["securitySchemes"]),
    ...sharedComponents?.securitySchemes,
  };
  const document: OpenApi.OpenAPIObject = {
    openapi: [...capabilities, ...model.webhooks].some(({ rest }) => rest && needsVersion32(rest)) ? "3.2.0" : "3.1.0",
    info: { title: server?.name ?? "API", version: server?.version ?? "1.0.0", description: server?.description },
    servers: hasRest || callBuilder === undefined ? api?.servers?.slice() : bowlineServers,
    security: api?.security as OpenApi.SecurityRequirementObject[] | undefined,
    tags: buildTags(groups),
    paths: Object.fromEntries(paths),
    webhooks: webhooks.size > 0 ? Object.fromEntries(webhooks) : undefined,
    components: {
      schemas: Object.assign(schemas, protocolTypes?.buildSchemas()),
      ...sharedComponents,
      securitySchemes: Object.keys(securitySchemes).length > 0 ? securitySchemes : undefined,
    },
    "x-bowline": {
      version: BOWLINE_VERSION,
      server: server?.id,
      publisher: server?.publisher,
      base: server?.base,
      issuer: server?.issuer,
    },
  };
  return applyPassthroughFields(document, api?.passthroughFields);
}

function addOperation(items: PathItems, { path, method }: Rest, operation: OpenApi.OperationObject): void {
  const item = items.get(path);
  const fields = METHODS.includes(method)
    ? { [method.toLowerCase()]: operation }
    : { additionalOperations: { ...item?.additionalOperations, [method]: operation } };
  items.set(path, { ...item, ...fields });
}

/** Returns the operation that `buildOpenApiDocument` built for `rest`. */
export function findOperation(
  { paths }: OpenApi.OpenAPIObject,
  { path, method }: Rest,
): OpenApi.OperationObject | undefined {
  const item = paths?.[path];
  return METHODS.includes(method) ? item?.[method.toLowerCase() as "get"] : item?.additionalOperations?.[method];
}

function needsVersion32({ method, parameters, body, responses }: Rest): boolean {
  return (
    method === "QUERY" ||
    !METHODS.includes(method) ||
    parameters.some(({ location, style }) => location === "querystring" || style === "cookie") ||
    body?.hasItemSchema === true ||
    responses.some(({ hasItemSchema }) => hasItemSchema)
  );
}

function buildTags(groups: readonly Group[]): OpenApi.TagObject[] {
  const tags = new Map<string, OpenApi.TagObject>();
  for (const { name: groupName, summary, isDescribed, docs, capabilities } of groups) {
    const name = capabilities[0]?.rest?.tags[0] ?? groupName;
    const description = docs === undefined ? summary : `${summary}\n\n${docs}`;
    if (!tags.has(name)) tags.set(name, { name, description: isDescribed ? description : undefined });
  }
  return [...tags.values()];
}
