import { createLazy } from "../../compiler/collections.js";
import { mockInput, mockResult, mockValue } from "../../compiler/mock/index.js";
import type { Model } from "../../compiler/model.js";
import type { RestApi, RestInfo } from "../../runtime/client/rest-table.js";
import { nameFunctions } from "../client/function-names.js";
import { getPaginationFunctionNames } from "../client/pagination.js";
import type { Pins } from "../client/pins.js";
import { nameGroups } from "../group-names.js";
import { type ApiInfo, buildApiInfo, buildRestInfo, toRuntimeTable } from "../rest/api.js";
import { findIdempotencyHeader } from "../rest/request.js";
import { getClientStreamFormat } from "../rest/response.js";
import { normalizeForClient } from "../sdk/normalize-for-client.js";
import { computeSourcePins } from "../sdk/remote.js";
import { TypeTable } from "../types/type-table.js";
import { getCallProtocol } from "../types/view-table.js";
import type { ClientOperation, EmitterContext } from "./emitter.js";

export interface ContextOptions {
  /** Returns `context.pins`, on first use. By default they are computed from the model. */
  readonly getPins?: (() => Pins | undefined) | undefined;
  /** Whether dates are `Date` objects in the views. */
  readonly dates?: boolean | undefined;
  /** The types of a client that is not an SDK. */
  readonly client?: { readonly model: Model; readonly table: TypeTable; readonly runtimeSpecifier: string } | undefined;
}

/** Receives what emitters report. */
export type Reporter = Pick<EmitterContext, "addNote" | "addDependency">;

const tableGetters = new WeakMap<EmitterContext, () => TypeTable>();

/** Returns the table behind `context.graph`, from which the TypeScript SDK prints types.ts. */
export function getTypeTable(context: EmitterContext): TypeTable {
  return (tableGetters.get(context) as () => TypeTable)();
}

export function createEmitterContext(
  model: Model,
  { getPins = () => computeSourcePins(model), dates = false, client }: ContextOptions,
  { addNote, addDependency }: Reporter,
): EmitterContext {
  const getClientModel = createLazy(() => {
    const notes: string[] = [];
    const clientModel = client?.model ?? normalizeForClient(model, notes);
    for (const note of notes) addNote(note);
    return clientModel;
  });
  const getTable = createLazy(() => client?.table ?? new TypeTable(getClientModel(), { sdk: true, dates }));
  const getOperations = createLazy(() => buildOperations(getClientModel(), getTable(), getApiInfo()));
  const getFunctionNames = createLazy(() => nameFunctions(nameGroups(getClientModel())));
  const getPaginationNames = createLazy(() => getPaginationFunctionNames(getFunctionNames()));
  const getApiInfo = createLazy(() => buildApiInfo(getClientModel()));
  const getRestApi = createLazy(() => toRuntimeTable<RestApi>(getApiInfo()));
  const getMemoizedPins = createLazy(getPins);
  const context: EmitterContext = {
    model,
    get clientModel() {
      return getClientModel();
    },
    get graph() {
      return getTable().graph;
    },
    get operations() {
      return getOperations();
    },
    get webhooks() {
      const table = getTable();
      return (table.views.options.sdk ? getClientModel().webhooks : []).map((webhook) => ({
        webhook,
        payload: table.getWebhookPayload(webhook),
        view: table.views.getCallerViews(webhook).result,
      }));
    },
    get restApi() {
      return getRestApi();
    },
    get pins() {
      return getMemoizedPins();
    },
    mocks: {
      generateInput: ({ capability }) => mockInput(capability, getClientModel()),
      generateResult: ({ capability }, input = capability.examples[0]?.input ?? {}) =>
        mockResult(capability, getClientModel(), input),
      generateValue: (schema, direction) =>
        mockValue(schema, getClientModel(), { omitted: direction === "input" ? "readOnly" : "writeOnly" }),
    },
    typescript: {
      runtimeSpecifier: client?.runtimeSpecifier ?? "./runtime/index.js",
      getFunctionName: ({ capability }) => getFunctionNames().get(capability) as string,
      getPageFunctionName: ({ capability }) => getPaginationNames().get(capability)?.[0],
      formatType: (declaration, view) => getTable().printReference(declaration, view, ""),
    },
    addNote,
    addDependency,
  };
  tableGetters.set(context, getTable);
  return context;
}

function buildOperations(model: Model, table: TypeTable, api: ApiInfo): ClientOperation[] {
  return model.groups.flatMap((group) =>
    group.capabilities.map((capability): ClientOperation => {
      const { input, result, event, alternateStream, dryRun, errors, response } = table.getSignatureTypes(capability);
      const { id, rest, pagination } = capability;
      const getRestInfo = createLazy(
        () => rest && toRuntimeTable<RestInfo>(buildRestInfo(capability, rest, response, api, model)),
      );
      return {
        id,
        group,
        capability,
        protocol: getCallProtocol(capability),
        views: table.views.getCallerViews(capability),
        input,
        result,
        event,
        alternateEvent: alternateStream?.event,
        streamFormat: getClientStreamFormat(capability),
        dryRun,
        errors,
        get rest() {
          return getRestInfo();
        },
        idempotencyHeader: findIdempotencyHeader(rest),
        pagination,
      };
    }),
  );
}
