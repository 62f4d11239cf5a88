import { getCallId } from "../client/errors.js";
import type { RestApi } from "../client/rest-table.js";
import { type Call, isTransport, type OperationInfo, type Transport } from "../client/transport.js";
import { BowlineError } from "../protocol/error.js";
import { createLocalProblem } from "../protocol/local-problems.js";
import { resolveBaseUrl } from "./base-url.js";
import { rejectDryRun, sendDryRun, sendToBinding } from "./binding-client.js";
import { encodeAnyBody } from "./body.js";
import { createRestConnection } from "./connection.js";
import { addCredentials, assertKnownSchemes } from "./credentials.js";
import type { RestFeatures } from "./features.js";
import { readBody } from "./media-types.js";
import type { RestOptions } from "./options.js";
import { applyPageUrl } from "./page-url.js";
import { addBody, addCookies, addParameters, serializePathValue } from "./parameters.js";
import { addQuerystring } from "./querystring.js";
import { prepareRequest } from "./request.js";
import { readRestError, readRestResult } from "./response.js";
import { acceptStream, readStream, sendWithStreamFlag } from "./streams.js";
import { addFileName } from "./uploads.js";

/** Serves any operation. A generated function has a subset, which codegen/client/features.ts selects. */
export const ALL_FEATURES: Required<RestFeatures> = {
  sendCall: sendWithStreamFlag,
  sendRequest: sendToBinding,
  sendDryRun,
  resolveUrl: resolveBaseUrl,
  prepareRequest,
  serializePathValue,
  encoders: [addQuerystring, addParameters, addBody],
  encodeBody: encodeAnyBody,
  decorators: [applyPageUrl, acceptStream, addFileName, addCookies, addCredentials],
  readResult: readRestResult,
  readError: readRestError,
  readBody,
  readStream,
};

/** Creates a transport for any REST operation. Throws if `options.auth` names an unknown scheme. */
export function createRestTransport(api: RestApi, options: RestOptions = {}): Transport {
  assertKnownSchemes(api, options);
  const connection = createRestConnection(api, options);
  function addAllFeatures(call: Call, info: OperationInfo): OperationInfo {
    if (info.rest !== undefined) return { ...info, features: ALL_FEATURES };
    const problem = createLocalProblem("not-found", { hint: "The capability has no REST route." });
    throw new BowlineError(getCallId(call), problem);
  }
  return {
    call: async (call, info) => connection.call(call, addAllFeatures(call, info)),
    dryRun: (call, info) =>
      api.isBinding && info.rest ? connection.dryRun(call, addAllFeatures(call, info)) : rejectDryRun({ call }),
  };
}

/**
 * Resolves the argument of a generated `createClient`. Generated files call it by this name.
 * @param api - The API's generated settings.
 * @param target - Options for the REST transport, or a transport.
 * @returns `target` if it is a transport, otherwise a new REST transport.
 * @throws TypeError if `target.auth` names a security scheme that the API does not declare.
 */
export function overRest(api: RestApi, target: RestOptions<object> | Transport): Transport {
  return isTransport(target) ? target : createRestTransport(api, target as RestOptions);
}
