import { expect, it } from "vitest";
import { prepareRequest } from "../../../runtime/rest/request.js";
import { ALL_FEATURES } from "../../../runtime/rest/transport.js";
import { assertNoReservedParameters } from "../../../server/gateway/reserved-parameters.js";

it.each([{ api_key: "a" }, "genre=jazz&api%5Fkey=a"])("rejects a credential in the query string %j", (filter) => {
  const rest = { route: "GET /tracks", querystring: { as: "form", parameter: "filter" } };
  const api = { schemes: { key: { in: "query", name: "api_key" } } };
  const request = prepareRequest({ filter }, rest, ALL_FEATURES);
  const check = () =>
    assertNoReservedParameters({ filter }, request, rest, api, new Headers(), new URL("http://localhost"));
  expect(check).toThrow('The query key "api_key" is reserved');
});
