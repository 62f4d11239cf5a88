import type { Contract } from "../../runtime/contract.js";
import { type AnyHandler, findHandlers } from "../dispatch/capabilities.js";

/** One position in a handlers object: a capability's handler or its dry-run handler. */
export interface HandlerSlot {
  /** The id of the capability. */
  readonly id: string;
  readonly group: string;
  /** The handler's name in its group. */
  readonly key: string;
  readonly isDryRun: boolean;
  /** Whether the handler returns the items of a `Stream<T>`. */
  readonly isStream?: true | undefined;
  readonly handler: AnyHandler | undefined;
}

/** Returns a new handlers object with the result of `mapSlot` for every handler that `contract` declares. */
export function mapHandlers(
  contract: Contract,
  handlers: object,
  mapSlot: (slot: HandlerSlot) => AnyHandler | undefined,
): object {
  return Object.fromEntries(
    Object.entries(contract.groups).map(([group, groupContract]) => {
      const slots = Object.entries(groupContract).flatMap(([name, capability]): HandlerSlot[] => {
        const id = `${group}.${name}`;
        const { handler, dryRunHandler, dryRunName } = findHandlers(handlers, group, groupContract, name);
        const mainSlot = { id, group, key: name, isDryRun: false, isStream: capability.stream, handler };
        if (capability.dryRun === undefined) return [mainSlot];
        return [mainSlot, { id, group, key: dryRunName, isDryRun: true, handler: dryRunHandler }];
      });
      return [group, Object.fromEntries(slots.map((slot) => [slot.key, mapSlot(slot)]))];
    }),
  );
}
