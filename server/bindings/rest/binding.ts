import { DRY_RUN_PATH, REST_OPENAPI_PATH, TASKS_PATH } from "../../../runtime/rest/binding.js";
import type { RoutedContract } from "../../../runtime/rest/route-table.js";
import type { HttpBinding } from "../../http/handler.js";
import type { Service } from "../../service/service.js";
import { type RestServerOptions, resolveRestOptions } from "./options.js";
import { PathTrie, parseRoute } from "./path-trie.js";
import type { Endpoint, RestRouterOptions, RestRouterSettings } from "./router.js";

/**
 * Creates the REST binding. It owns exactly the paths of its routes.
 * @param otherBindings - They keep their paths, even where a route such as `/{id}` matches them.
 * @throws If the contract has no route table, or the `rest` option is invalid.
 */
export function createRestBinding(
  service: Service,
  contract: RoutedContract,
  restOption: RestServerOptions | true,
  settings: RestRouterSettings,
  options: RestRouterOptions,
  otherBindings: readonly HttpBinding[],
): HttpBinding {
  const table = contract.rest;
  if (table === undefined) throw new Error("The option `rest` needs `contract.rest`. Run `bsig build` again.");
  const { basePath, firstPartyClients, getOpenApi } = resolveRestOptions(restOption, table.basePath);
  const isReserved = (path: string): boolean => otherBindings.some((binding) => binding.ownsPath(path));
  const endpoints = new PathTrie<Endpoint>();
  for (const method of ["GET", "DELETE"]) endpoints.add(`${basePath}${TASKS_PATH}/{id}`, { kind: "task", method });
  endpoints.add(`${basePath}${TASKS_PATH}/{id}/result`, { kind: "result", method: "GET" });
  if (getOpenApi) endpoints.add(basePath + REST_OPENAPI_PATH, { kind: "openapi", method: "GET", getOpenApi });
  for (const route of table.routes) {
    const { method, path, patterns } = parseRoute(route);
    for (const prefix of new Set([basePath, route.basePath ?? basePath])) {
      endpoints.add(prefix + path, { kind: "call", method, route }, patterns);
      endpoints.add(prefix + DRY_RUN_PATH + path, { kind: "dry-run", method, route }, patterns);
    }
    if (isReserved(basePath + path)) {
      const message = `The route ${route.route} is not served, because the server itself uses ${basePath}${path}. Give the API a base path.`;
      service.reportError(new Error(message), `${route.group}.${route.name}`);
    }
  }
  const api = { contract, table, endpoints, basePath, firstPartyClients };
  return {
    ownsPath: (path) => !isReserved(path) && endpoints.findMatches(path).length > 0,
    router: import("./router.js").then(({ RestRouter }) => new RestRouter(service, api, settings, options)),
  };
}
