import { STREAM_TYPE_NAME } from "../../compiler/check/built-ins.js";
import { type Capability, getAllCapabilities, type Model } from "../../compiler/model.js";
import { toStandardSchema } from "../../compiler/schema/metadata.js";
import { createBuiltInNode } from "../../grammar/builders.js";
import { createConversionContext, schemaToType } from "../../importers/convert/index.js";
import type { ResponseFormat, RestApi, RestInfo } from "../../runtime/client/rest-table.js";
import type { OperationInfo } from "../../runtime/client/transport.js";
import { EVENT_STREAM_MEDIA_TYPE } from "../../runtime/protocol/streams.js";
import { buildApiInfo, buildRestInfo, toRuntimeTable } from "./api.js";
import { getBodyKind, JSON_MEDIA_TYPE } from "./media-types.js";
import { getClientStreamFormat, getResponseInfo, type ResponseInfo } from "./response.js";

type Route = OperationInfo & { readonly rest: RestInfo; readonly itemFormat: ResponseFormat | undefined };

interface Routes {
  readonly api: RestApi;
  readonly operations: Map<string, Route>;
}

/**
 * Builds the REST table of a gateway, as a generated client has it. It omits public capabilities.
 * @param eventListIds - Operations whose output is one event in `model`, and that are served with all their events. Any
 * other such operation is omitted, since its output cannot hold them.
 */
export function buildGatewayRoutes(model: Model, eventListIds: ReadonlySet<string> = new Set()): Routes {
  const api = buildApiInfo(model);
  const operations = new Map<string, Route>();
  for (const capability of getAllCapabilities(model)) {
    const { id, effect, idempotent, errors, rest, isStream } = capability;
    const response = getResponseInfo(capability, model);
    const hasItems = response.event !== undefined;
    const holdsAllItems = isStream || eventListIds.has(id) || isListOfLines(capability, response, model);
    if (rest === undefined || capability.public || (hasItems && !holdsAllItems)) continue;
    operations.set(id, {
      effect,
      idempotent,
      // The server validates each result, and so rejects a null that its type does not allow.
      nullable: true,
      errors: [...errors.keys()],
      rest: toRuntimeTable(buildRestInfo(capability, rest, response, api, model)),
      ...(isStream && { stream: getClientStreamFormat(capability) as NonNullable<Route["stream"]> }),
      itemFormat: hasItems ? [...response.successFormats.values()][0] : undefined,
    });
  }
  return { api: toRuntimeTable<RestApi>(api), operations };
}

function isListOfLines({ output }: Capability, { stream }: ResponseInfo, model: Model): boolean {
  return stream?.format === "jsonLines" && (stream.isList === true || getBodyKind(output, model) === "unknown");
}

/**
 * Returns the API that a gateway serves for an imported document, and its routes to the upstream. An operation that
 * responds with events of type `T` gets the output `Stream<T>`, or `T[]` if its outcome is stored, as that of an effect is.
 */
export function buildDocumentGateway(upstreamModel: Model): { model: Model; routes: Routes } {
  const eventListIds = new Set<string>();
  function toServedCapability(capability: Capability): Capability {
    const { id, effect, async, stepUp, rest, syntax } = capability;
    const { event } = getResponseInfo(capability, upstreamModel);
    const [success, ...otherSuccesses] = rest?.responses.filter(({ isError }) => !isError) ?? [];
    if (event === undefined || capability.isStream || !rest || !success || otherSuccesses.length > 0) return capability;
    eventListIds.add(id);
    const isStream = effect === "read" && async === "never" && !stepUp;
    const output = { type: "array", items: event } as const;
    const eventNode =
      (event === success.schema && syntax.output) ||
      schemaToType(toStandardSchema(event), createConversionContext(upstreamModel));
    const response = {
      ...success,
      schema: isStream ? event : output,
      mediaTypes: [isStream ? EVENT_STREAM_MEDIA_TYPE : JSON_MEDIA_TYPE],
      exampleFields: {},
      hasItemSchema: undefined,
      alternateSchemas: undefined,
    };
    return {
      ...capability,
      output,
      isStream: isStream || undefined,
      syntax: { ...syntax, output: createBuiltInNode(isStream ? STREAM_TYPE_NAME : "Array", [eventNode]) },
      rest: { ...rest, responses: [response, ...rest.responses.filter(({ isError }) => isError)] },
    };
  }
  const groups = upstreamModel.groups.map((group) => ({
    ...group,
    capabilities: group.capabilities.map(toServedCapability),
  }));
  return { model: { ...upstreamModel, groups }, routes: buildGatewayRoutes(upstreamModel, eventListIds) };
}
