import type { OutputFile } from "../../compiler/emit/index.js";
import type { Emitter, EmitterContext } from "./emitter.js";
import { INTEGRATION_NAMES, type IntegrationName, QUERY_PACKAGES } from "./integration-names.js";
import { collectOutputs } from "./run.js";

async function loadIntegration(name: IntegrationName): Promise<Emitter> {
  if (name === "zod") return (await import("./zod/index.js")).ZOD_EMITTER;
  if (name === "msw") return (await import("./msw/index.js")).MSW_EMITTER;
  return (await import("./query/index.js")).createQueryEmitter(name, QUERY_PACKAGES[name]);
}

/** Runs the named emitters. They may refer to further variants of types, so generate types.ts afterwards. */
export async function emitIntegrations(
  names: readonly IntegrationName[],
  context: EmitterContext,
): Promise<{ files: OutputFile[]; dependencies: Record<string, string> }> {
  const emitters = await Promise.all(INTEGRATION_NAMES.filter((name) => names.includes(name)).map(loadIntegration));
  const dependencies: Record<string, string> = {};
  const addDependency = (name: string, range: string): void => {
    dependencies[name] = range;
    context.addDependency(name, range);
  };
  // Spreading `context` would compute all of its parts.
  const outputs = await collectOutputs(emitters, Object.create(context, { addDependency: { value: addDependency } }));
  return { files: outputs.flatMap(({ files }) => files), dependencies };
}
