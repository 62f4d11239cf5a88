import type { OutputFile } from "../compiler/emit/index.js";
import { getAllCapabilities, type Model } from "../compiler/model.js";
import { nameFunctions } from "./client/function-names.js";
import { generateFunctionsModule } from "./client/functions-module.js";
import { generateClientModule } from "./client/module.js";
import { createModuleContext } from "./client/operation.js";
import { computePins } from "./client/pins.js";
import { ValueHandlingWriter } from "./client/value-handling.js";
import { generateContractModule } from "./contract.js";
import { nameGroups } from "./group-names.js";
import { normalizeForClient } from "./sdk/normalize-for-client.js";
import { generateServerModule } from "./server.js";
import { CLIENT_RUNTIME_SPECIFIER } from "./text/module.js";
import { TypeTable } from "./types/type-table.js";
import { getCallProtocol } from "./types/view-table.js";

export interface TypeScriptOptions {
  /** Whether to write client.ts. */
  readonly client: boolean;
  /** Whether to write server.ts and contract.ts. */
  readonly server: boolean;
  /** Whether the client also has functions.ts. */
  readonly functions?: boolean;
}

/** The model that types.ts describes, and its types. */
export interface SharedTypes {
  readonly model: Model;
  readonly table: TypeTable;
  /** Whether no operation is a Bowline capability, in which case `model` is normalized for clients. */
  readonly isForeign: boolean;
}

/** @param notes - Receives one sentence for each kind of schema repair. */
export function createSharedTypes(sourceModel: Model, notes: string[] = []): SharedTypes {
  const signatures = [...getAllCapabilities(sourceModel), ...sourceModel.signatures];
  const isForeign = signatures.length > 0 && signatures.every((signature) => getCallProtocol(signature) !== "bowline");
  const model = isForeign ? normalizeForClient(sourceModel, notes) : sourceModel;
  return { model, table: new TypeTable(model, { sdk: false, dates: false, isNormalized: isForeign }), isForeign };
}

/** Generates types.ts, and the client and server files that the options select. */
export function generateTypeScript(
  sourceModel: Model,
  { client, server, functions }: TypeScriptOptions,
  { model, table, isForeign }: SharedTypes = createSharedTypes(sourceModel),
): OutputFile[] {
  const groups = nameGroups(model);
  const files: OutputFile[] = [];
  if (client) {
    const values = new ValueHandlingWriter(model, false);
    const context = createModuleContext(model, table, values, computePins(sourceModel));
    const names = functions ? nameFunctions(groups) : undefined;
    if (names !== undefined) {
      const text = generateFunctionsModule(
        groups,
        { ...context, imported: new Set() },
        CLIENT_RUNTIME_SPECIFIER,
        names,
      );
      files.push({ path: "functions.ts", text });
    }
    files.push({ path: "client.ts", text: generateClientModule(groups, context, CLIENT_RUNTIME_SPECIFIER, names) });
    files.push(...values.generateFiles(CLIENT_RUNTIME_SPECIFIER));
  }
  if (server && isForeign) {
    // The server validates against the source model, so its handler types must not use the client's normalization.
    const serverTable = new TypeTable(sourceModel, { sdk: false, dates: false });
    files.push({ path: "server.ts", text: generateServerModule(nameGroups(sourceModel), serverTable, "server-types") });
    files.push({ path: "server-types.ts", text: serverTable.generateModule() });
  } else if (server) files.push({ path: "server.ts", text: generateServerModule(groups, table, "types") });
  if (server) files.push({ path: "contract.ts", text: generateContractModule(sourceModel) });
  return [{ path: "types.ts", text: table.generateModule() }, ...files];
}
