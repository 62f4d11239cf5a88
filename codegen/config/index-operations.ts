import { type Capability, getAllCapabilities, type Model } from "../../compiler/model.js";

/** Returns the operations by their `group.name`, and by their `operationId` where that is not another's id. */
export function indexOperations(model: Model): Map<string, Capability> {
  const capabilities = getAllCapabilities(model);
  return new Map([
    ...capabilities.flatMap((capability) => {
      const operationId = capability.rest?.operationId;
      return operationId === undefined ? [] : [[operationId, capability] as const];
    }),
    ...capabilities.map((capability) => [capability.id, capability] as const),
  ]);
}
