import { createMessage } from "../../diagnostics/catalogue.js";
import type { Capability, Signature } from "../../model.js";
import type { Rest } from "../../rest-model.js";
import { getOwnProperty, type JsonObject } from "../../schema/json.js";
import type { OptionReader } from "../option-reader.js";
import { reportError } from "../report.js";
import { getRequestPathTemplate } from "./path-template.js";
import { buildRestRequest } from "./request.js";
import { buildRestResponses } from "./responses.js";
import type { InheritedRestSettings, RestSettings } from "./settings.js";
import { validateRestOperation } from "./validate.js";

/**
 * Builds and validates the REST mapping of a webhook or a capability. Returns undefined for a capability without a
 * route.
 */
export function checkRest(
  signature: Signature & Pick<Capability, "errors">,
  options: OptionReader,
  { rest: merged, serverRest, ownRest: declared }: InheritedRestSettings,
  isWebhook: boolean,
  group: string | undefined,
): Rest | undefined {
  const { scope } = options;
  const passthroughFields = options.readValue<JsonObject>("openapi");
  const publicNode = options.getNode("public");
  const isPublic = publicNode?.kind === "literal" && publicNode.value === true;
  const rest = buildRest(
    { ...signature, public: isPublic || undefined },
    { rest: merged, serverRest },
    isWebhook,
    group,
    passthroughFields,
  );
  if (rest === undefined) {
    const optionNode = declared === undefined ? options.getNode("openapi") : options.getNode("rest");
    const help = 'For example, `rest: { route: "GET /invoices/{invoiceId}" }`.';
    if (optionNode && !declared?.has("route"))
      reportError(scope, optionNode, createMessage("invalid-rest", "it has no `route`"), { help });
    return undefined;
  }
  const routeNode = declared?.get("route")?.node;
  if (routeNode !== undefined && !isWebhook && !rest.path.startsWith("/")) {
    reportError(scope, routeNode, createMessage("invalid-rest", "the path must begin with `/`"), {
      help: "The base URL goes in `servers`.",
    });
  }
  validateRestOperation(
    rest,
    isWebhook ? [] : getRequestPathTemplate(rest).names,
    signature,
    declared ?? new Map(),
    scope,
  );
  return rest;
}

/** Builds the REST mapping of a signature from its merged settings, without validation. Undefined if it has no route. */
export function buildRest(
  signature: Signature & Pick<Capability, "public" | "errors">,
  { rest: mergedSettings, serverRest }: Pick<InheritedRestSettings, "rest" | "serverRest">,
  isWebhook: boolean,
  group: string | undefined,
  passthroughFields: JsonObject | undefined,
): Rest | undefined {
  const settings = isWebhook ? applyWebhookDefaults(mergedSettings, signature) : mergedSettings;
  const { route } = settings;
  if (route === undefined) return undefined;
  const [method, path] = [route.slice(0, route.indexOf(" ")), route.slice(route.indexOf(" ") + 1)];
  return {
    method,
    path,
    ...buildRestRequest(signature, method, isWebhook ? "" : path, settings, passthroughFields?.requestBody),
    responses: buildRestResponses(signature, settings, passthroughFields?.responses),
    operationId: settings.operationId,
    tags: settings.tags ?? (group === undefined ? [] : [group]),
    security: signature.public ? [] : settings.security,
    overridesSecurity: signature.public || settings.security !== serverRest.security,
    servers: settings.servers,
    overridesServers: settings.servers !== serverRest.servers,
    passthroughFields,
  };
}

/** By default, a webhook is a POST to its own name, and its `body` parameter is the whole request body. */
function applyWebhookDefaults(settings: RestSettings, { name, input }: Signature): RestSettings {
  const declaresBody = settings.hasBody || Object.values(settings.locations ?? {}).includes("whole body");
  const hasBodyParameter = !declaresBody && getOwnProperty(input.properties, "body") !== undefined;
  const locations = hasBodyParameter ? ({ body: "whole body", ...settings.locations } as const) : settings.locations;
  return { route: `POST ${name}`, ...settings, locations };
}
