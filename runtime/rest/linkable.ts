// What an SDK's functions.ts imports from the runtime: the connection, and the parts of `RestFeatures`.
export { resolveBaseUrl } from "./base-url.js";
export { rejectDryRun, sendDryRun, sendToBinding } from "./binding-client.js";
export { encodeAnyBody, encodeFormBody, encodeJsonBody, encodeMultipartBody, encodeRawBody } from "./body.js";
export { createRestConnection } from "./connection.js";
export { addCredentials, addHeaderCredentials } from "./credentials.js";
export type { RestFeatures } from "./features.js";
export { sendWithIdempotencyKey } from "./idempotency.js";
export { readBody } from "./media-types.js";
export { applyPageUrl } from "./page-url.js";
export { addBody, addCookies, addParameters, serializePathValue } from "./parameters.js";
export { preparePlainJsonRequest, readJsonError, readJsonResult } from "./plain-json.js";
export { addQuerystring } from "./querystring.js";
export { prepareRequest } from "./request.js";
export { readRestError, readRestResult } from "./response.js";
export { acceptStream, readStream, sendWithStreamFlag } from "./streams.js";
export { addFileName, sendWithFiles } from "./uploads.js";
