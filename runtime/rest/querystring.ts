import { isRecord } from "../client/conversion-schema.js";
import { createValueError } from "../client/errors.js";
import { getOwnProperty } from "../validation/json.js";
import type { InputEncoder } from "./features.js";
import { addParameters } from "./parameters.js";
import { stringifyWithBigInts, toParameterText } from "./serialize.js";
import { isNullish, percentEncode } from "./styles.js";

/** Adds the parameter that is the whole query string. It must come before `addParameters`, which sets the cookies. */
export const addQuerystring: InputEncoder = (request, { read }, { route, querystring }, features) => {
  const value = querystring && read(querystring.parameter);
  if (querystring === undefined || isNullish(value)) return;
  const { as = "json", parameter, encoding } = querystring;
  if (as === "form" && isRecord(value)) {
    // As in a form body, an object without a style is JSON.
    const query = Object.keys(value).map((name) => ({
      name,
      ...(getOwnProperty(encoding, name) ?? (isRecord(value[name]) ? { contentType: "application/json" } : {})),
    }));
    return addParameters(request, { read: (name) => value[name], unread: new Set() }, { route, query }, features);
  }
  if (as !== "json" && typeof value === "object")
    throw createValueError([parameter], `must be a string, to be sent as ${querystring.type}`);
  const text = (as === "json" ? stringifyWithBigInts : toParameterText)(value, [parameter]);
  if (as === "form") {
    // As pairs, the names are checked against credentials like those of any other parameter.
    new URLSearchParams(text).forEach((item, name) => {
      request.query.push([percentEncode(name), percentEncode(item)]);
    });
  } else request.path += (request.path.includes("?") ? "&" : "?") + percentEncode(text);
};
