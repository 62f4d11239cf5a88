// Features that extend the defaults in plain.ts, for the most common operations that those do not serve.
import type { BodyInfo, RestInfo } from "../client/rest-table.js";
import { findStatusKey } from "../protocol/declared-errors.js";
import { encodeJsonBody } from "./body.js";
import type { Exchange } from "./features.js";
import { parseJsonWithBigInts } from "./parse-json.js";
import { preparePlainRequest, readPlainError, readPlainResult } from "./plain.js";
import type { PreparedRequest } from "./request.js";

/** Like `preparePlainRequest`, for a write whose input also has a JSON body in the property `rest.body.parameter`. */
export function preparePlainJsonRequest(input: unknown, rest: RestInfo): PreparedRequest {
  const { parameter = "", type = "application/json" } = rest.body as BodyInfo;
  const { [parameter]: content, ...parameters } = input as Record<string, unknown>;
  const request = preparePlainRequest(parameters, rest);
  if (content !== undefined) request.body = encodeJsonBody(content, type, [parameter], {});
  return request;
}

/** Like `readPlainResult`, but applies the result's conversion schema to long integers. */
export function readJsonResult(exchange: Exchange, response: Response): Promise<unknown> {
  return readPlainResult(exchange, response, (text) => parseJsonWithBigInts(text, exchange.info.guides?.["result"]));
}

/** Like `readPlainError`, but applies the declared error's conversion schema to long integers. */
export function readJsonError(exchange: Exchange, response: Response): Promise<Error> {
  const { guides, errors = [] } = exchange.info;
  const schema = guides?.[findStatusKey(response.status, errors) as string];
  return readPlainError(exchange, response, (text) => parseJsonWithBigInts(text, schema));
}
