import { generateSdk, type SdkOptions } from "../sdk/index.js";
import type { RuntimeSources } from "../sdk/runtime-copy.js";
import { applyImportExtension, type ImportExtension } from "../text/import-extension.js";
import { getTypeTable } from "./context.js";
import type { Emitter } from "./emitter.js";
import type { IntegrationName } from "./integration-names.js";
import { emitIntegrations } from "./integrations.js";

export interface SdkEmitterOptions extends Omit<SdkOptions, "dates" | "pins" | "types" | "extraFiles"> {
  readonly importExtension: ImportExtension;
  readonly integrations?: readonly IntegrationName[] | undefined;
}

/** The modules of integrations that a package does not export. */
const PRIVATE_MODULES = ["zod-helpers", "msw-helpers"];

/** Creates the emitter of the TypeScript SDK. `dates` and `pins` are options of the context. */
export function createSdkEmitter(options: SdkEmitterOptions, sources: RuntimeSources): Emitter {
  return {
    name: "sdk",
    async emit(context) {
      const { files: extraFiles, dependencies: peerDependencies } = await emitIntegrations(
        options.integrations ?? [],
        context,
      );
      const modules = extraFiles
        .map(({ path }) => path.replace(/\.ts$/, ""))
        .filter((name) => !PRIVATE_MODULES.includes(name));
      const packageOptions = options.package && { ...options.package, modules, peerDependencies };
      const types = { model: context.clientModel, table: getTypeTable(context) };
      const { files, dependencies } = generateSdk(
        context.model,
        { ...options, package: packageOptions, pins: context.pins, types, extraFiles },
        sources,
      );
      for (const [name, range] of Object.entries(dependencies)) context.addDependency(name, range);
      return applyImportExtension(files, options.importExtension);
    },
  };
}
