export type { RestResponse } from "../client/operation.js";
export type { RestApi, RestInfo } from "../client/rest-table.js";
export type { RestFunction, RestOperation, Streams } from "./operation.js";
export { RestError } from "./operation.js";
export type {
  BasicCredentials,
  FetchOptions,
  Interceptor,
  Provided,
  RestCallOptions,
  RestOptions,
  RestRequest,
} from "./options.js";
export { refreshOnUnauthorized } from "./refresh.js";
export { overRest } from "./transport.js";
