import { createSharedTypes, generateTypeScript, type TypeScriptOptions } from "../index.js";
import { applyImportExtension, type ImportExtension } from "../text/import-extension.js";
import { CLIENT_RUNTIME_SPECIFIER } from "../text/module.js";
import { createEmitterContext } from "./context.js";
import type { Emitter } from "./emitter.js";
import { type IntegrationName, QUERY_PACKAGES } from "./integration-names.js";
import { emitIntegrations } from "./integrations.js";

export interface TypeScriptEmitterOptions extends Omit<TypeScriptOptions, "functions"> {
  readonly importExtension: ImportExtension;
  readonly integrations?: readonly IntegrationName[] | undefined;
}

/** Creates the emitter of the client and the server of `bsig build`, which share types.ts. */
export function createTypeScriptEmitter({
  importExtension,
  integrations = [],
  ...options
}: TypeScriptEmitterOptions): Emitter {
  return {
    name: "typescript",
    async emit(context) {
      const notes: string[] = [];
      const types = createSharedTypes(context.model, notes);
      // The server's types are not repaired.
      for (const note of options.client ? notes : []) context.addNote(note);
      const client = { ...types, runtimeSpecifier: CLIENT_RUNTIME_SPECIFIER };
      const added = await emitIntegrations(integrations, createEmitterContext(context.model, { client }, context));
      const functions = integrations.some((name) => name in QUERY_PACKAGES);
      const files = generateTypeScript(context.model, { ...options, functions }, types);
      return applyImportExtension([...files, ...added.files], importExtension);
    },
  };
}
