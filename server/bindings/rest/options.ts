import { REST_OPENAPI_PATH } from "../../../runtime/rest/binding.js";

/** The `rest` option of `createHttpHandler`. */
export interface RestServerOptions {
  /** The path that the routes are served under. Default: the path of the source's first server URL. */
  readonly basePath?: string | undefined;
  /**
   * The ids of the OAuth clients in which users act directly, such as your own web application. Their user tokens skip
   * step-up approval on REST routes. A token with an `act` claim never does.
   */
  readonly firstPartyClients?: readonly string[] | undefined;
  /**
   * Returns the `rest/openapi.json` of `bsig build --rest`, which authenticated callers then get at
   * `<basePath>/_openapi.json`. It is called on the first such request.
   */
  readonly getOpenApi?: (() => object) | undefined;
}

/** Applies the defaults to the `rest` option. Throws if a value is invalid. */
export function resolveRestOptions(
  option: RestServerOptions | true,
  defaultBasePath = "",
): RestServerOptions & { readonly basePath: string; readonly firstPartyClients: readonly string[] } {
  const { basePath, firstPartyClients = [], getOpenApi } = option === true ? {} : option;
  if (basePath !== undefined && !/^(?:\/[^/?#{}\s]+)*\/?$/.test(basePath)) {
    throw new Error(`rest.basePath must be a path such as /api/v1, got ${basePath}.`);
  }
  if (!Array.isArray(firstPartyClients) || !firstPartyClients.every((id) => typeof id === "string" && id !== "")) {
    throw new Error("rest.firstPartyClients must be an array of client ids.");
  }
  return { basePath: basePath?.replace(/\/$/, "") ?? defaultBasePath, firstPartyClients, getOpenApi };
}

/** Returns a sentence that names the base path and the OpenAPI document. */
export function formatRestHint(option: RestServerOptions | true, defaultBasePath?: string): string {
  const { basePath, getOpenApi } = resolveRestOptions(option, defaultBasePath);
  const document = getOpenApi ? basePath + REST_OPENAPI_PATH : "the rest/openapi.json of `bsig build --rest`";
  return `REST routes are under ${basePath}/, and ${document} lists them.`;
}
