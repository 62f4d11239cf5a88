import type { Declaration } from "../../compiler/graph/declarations.js";
import { BINARY, DATE, DATE_TIME, READ_ONLY } from "../../compiler/graph/views.js";
import type { Capability, Model } from "../../compiler/model.js";
import { KINDS } from "../../compiler/schema/kinds.js";
import {
  ARGUMENT_INDENT,
  formatCapabilityComment,
  formatErrorsArgument,
  formatGenericProperty,
} from "../capability-declarations.js";
import { type ApiInfo, buildApiInfo, buildRestInfo } from "../rest/api.js";
import { getBodyKind } from "../rest/media-types.js";
import { findIdempotencyHeader, isOpaqueBody } from "../rest/request.js";
import { getClientStreamFormat } from "../rest/response.js";
import type { StreamInfo } from "../rest/streams.js";
import { getTsKinds } from "../types/convert.js";
import type { TypeTable } from "../types/type-table.js";
import { getCallProtocol } from "../types/view-table.js";
import { buildPaginationInfo, formatPaginatedType } from "./pagination.js";
import type { Pins } from "./pins.js";
import type { NamedType, ValueHandlingWriter } from "./value-handling.js";

/** The state that is shared while client.ts or functions.ts is generated. */
export interface ClientModuleContext {
  readonly model: Model;
  readonly table: TypeTable;
  readonly api: ApiInfo;
  readonly values: ValueHandlingWriter;
  readonly pins: Pins | undefined;
  /** Collects the runtime types that the file must import. */
  readonly imported: Set<string>;
  /** Caches `getOperationType`, since an SDK has each type in two files. */
  readonly operationTypes: Map<Capability, OperationType>;
  /** The `guides` that only the client method has, since the function has `integers` in their place. */
  readonly methodGuides: Map<Capability, object>;
}

export function createModuleContext(
  model: Model,
  table: TypeTable,
  values: ValueHandlingWriter,
  pins: Pins | undefined,
): ClientModuleContext {
  return {
    model,
    table,
    api: buildApiInfo(model),
    values,
    pins,
    imported: new Set(),
    operationTypes: new Map(),
    methodGuides: new Map(),
  };
}

/** The type of a capability's client method and function, as code. */
export interface OperationType {
  readonly comment: string;
  /** The input, the result and, if any are declared, the errors. */
  readonly typeArguments: readonly string[];
  /** The types that add methods to the operation, such as `DryRuns<Input, WouldDo>`. */
  readonly variants: readonly string[];
  /** The runtime types that the code refers to. */
  readonly runtimeTypes: readonly string[];
}

/** Formats a capability's property in its group's client interface. */
export function formatOperationProperty(capability: Capability, context: ClientModuleContext): string {
  const { comment, typeArguments, variants, runtimeTypes } = getOperationType(capability, context);
  const generic = capability.rest === undefined ? "Operation" : "RestOperation";
  for (const name of [generic, ...runtimeTypes]) context.imported.add(name);
  const paginated = capability.pagination ? [formatPaginatedType(capability, typeArguments, context.imported)] : [];
  return (
    comment + formatGenericProperty(capability.name, [...paginated, ...variants, generic].join(" & "), typeArguments)
  );
}

export function getOperationType(capability: Capability, context: ClientModuleContext): OperationType {
  const type = context.operationTypes.get(capability) ?? buildOperationType(capability, context);
  context.operationTypes.set(capability, type);
  return type;
}

function buildOperationType(capability: Capability, { model, table }: ClientModuleContext): OperationType {
  const { input, result, event, alternateStream, dryRun, response } = table.getSignatureTypes(capability);
  const caller = table.views.getCallerViews(capability);
  const runtimeTypes: string[] = [];
  function importRuntimeType(name: string): string {
    runtimeTypes.push(name);
    return name;
  }
  function formatStreamType(item: Declaration, stream: StreamInfo | undefined): string {
    const isLines = stream?.format === "jsonLines" || getClientStreamFormat(capability) === "lines";
    const generic = isLines ? "ItemStream" : stream?.eventFormats ? "NamedEventStream" : "EventStream";
    return `${importRuntimeType(generic)}<${table.printReference(item, caller.result, ARGUMENT_INDENT)}>`;
  }
  const inputType = table.printReference(input, caller.input, ARGUMENT_INDENT);
  const results: string[] = [];
  if (hasPlainToolResult(capability, model)) results.push(importRuntimeType("ToolResult"));
  else if (result !== undefined || event === undefined)
    results.push(table.printReference(result, caller.result, ARGUMENT_INDENT));
  if (event !== undefined) {
    results.push(formatStreamType(event, response.stream));
    if (result === undefined && response.successFormats.size > 1) results.push("null");
  }
  const typeArguments = [inputType, results.join(" | "), ...formatErrorsArgument(capability, table, caller.result)];
  const wouldDo = capability.dryRun && table.printReference(dryRun, caller.result, ARGUMENT_INDENT);
  const comment = formatCapabilityComment(capability, table.views.options.sdk);
  const hasTasks = getCallProtocol(capability) === "bowline" || model.isRestBinding;
  const mayBeTask = hasTasks && (capability.async !== "never" || capability.stepUp);
  const variants: string[] = [];
  if (mayBeTask) variants.push(`${importRuntimeType("Tasks")}<${inputType}, ${typeArguments[1]}>`);
  if (alternateStream !== undefined) {
    const streamInput = table.printReference(alternateStream.input, caller.input, ARGUMENT_INDENT);
    const streamType = formatStreamType(alternateStream.event, response.alternateStream);
    variants.push(`${importRuntimeType("Streams")}<${streamInput}, ${streamType}>`);
  }
  if (wouldDo !== undefined) variants.push(`${importRuntimeType("DryRuns")}<${inputType}, ${wouldDo}>`);
  return { comment, typeArguments, variants, runtimeTypes };
}

/** Builds the data for a capability's `OperationInfo` in the runtime. */
export function buildOperationInfo(
  capability: Capability,
  { model, table, api, values, pins }: ClientModuleContext,
): object {
  const { name, effect, idempotent, rest, mcp } = capability;
  const { input, result, event, alternateStream, dryRun, errors, response } = table.getSignatureTypes(capability);
  const caller = table.views.getCallerViews(capability);
  const isPlainTool = hasPlainToolResult(capability, model);
  const validatedTypes: NamedType[] = [
    ["result", isPlainTool ? undefined : result],
    ["event", event ?? alternateStream?.event],
    ["wouldDo", dryRun],
  ];
  // A Bowline server rejects read-only properties itself. A `Date` needs conversion only if its type may be `date`.
  const inputTraits =
    (getCallProtocol(capability) === "bowline" ? 0 : READ_ONLY) |
    (input.traits & caller.input.activeTraits & DATE ? DATE | DATE_TIME : 0) |
    (input.traits & caller.input.activeTraits & BINARY);
  // A body that is binary only to clients, such as XML, is not base64 to the server.
  const sendsBinary = (inputTraits & BINARY) !== 0 && !isOpaqueBody(capability, model);
  // The source says that this operation is not idempotent, whatever its method, and only the REST binding is known to take a key.
  const forbidsRetry = !api.isBinding && rest !== undefined && !/^(POST|PATCH)$/.test(rest.method);
  return {
    effect,
    idempotent: effect === "read" ? undefined : idempotent || (forbidsRetry ? false : undefined),
    idempotencyHeader: findIdempotencyHeader(rest),
    dryRun: capability.dryRun !== undefined || undefined,
    scopes: pins && capability.scopes,
    async: (pins || api.isBinding) && capability.async !== "never" ? capability.async : undefined,
    stepUp: (pins || api.isBinding) && capability.stepUp ? "required" : undefined,
    errors: errors.length === 0 ? undefined : errors.map(([status]) => status),
    void: (result === undefined && event === undefined && !isPlainTool) || undefined,
    nullable: (rest && result && (getTsKinds(result.node) & KINDS.null) !== 0) || undefined,
    stream: getClientStreamFormat(capability),
    rest: rest && buildRestInfo(capability, rest, response, api, model),
    pagination: capability.pagination && buildPaginationInfo(capability.pagination),
    tool: mcp && { name: typeof mcp.name === "string" ? mcp.name : name, structured: !isPlainTool || undefined },
    sendsBinary: sendsBinary ? (capability.upload ? "dataUrl" : "base64") : undefined,
    ...values.generateHandling(validatedTypes, errors, caller.result, [input, inputTraits]),
  };
}

/** Returns whether the capability is an MCP tool without an output schema, whose result is content blocks. */
function hasPlainToolResult(capability: Capability, model: Model): boolean {
  return getCallProtocol(capability) === "mcp" && getBodyKind(capability.output, model) === "unknown";
}
