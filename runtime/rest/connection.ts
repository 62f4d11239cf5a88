import type { Connection } from "../client/operation-function.js";
import type { RestApi } from "../client/rest-table.js";
import { type Call, isTransport, type OperationInfo, type Transport } from "../client/transport.js";
import { sendRestCall } from "./exchange.js";
import type { CallContext, RestFeatures } from "./features.js";
import type { RestOptions } from "./options.js";

/**
 * Creates the connection of an SDK's functions. It links no feature: each operation brings its own in `info.features`.
 * Generated files call it by this name.
 * @param api - The API's generated settings.
 * @param target - The options of the connection, or a transport, which is returned unchanged.
 */
export function createRestConnection(api: RestApi, target: RestOptions<object> | Transport): Connection {
  if (isTransport(target)) return target;
  const createContext = (call: Call, info: OperationInfo): CallContext =>
    ({ api, options: target, call, info, features: info.features ?? {} }) as CallContext;
  return {
    call: (call, info) =>
      ((info.features as RestFeatures | undefined)?.sendCall ?? sendRestCall)(createContext(call, info)),
    // Only an operation that declares a dry run has the method `dryRun`, and it links this feature.
    dryRun: (call, info) => (info.features as Required<RestFeatures>).sendDryRun(createContext(call, info)),
  };
}
