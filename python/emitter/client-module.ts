import type { EmitterContext } from "../../entries/emitter.js";
import { BOWLINE_EXPORTS, createBowlineSetup, isBowlineSdk } from "./bowline.js";
import type { Resource } from "./resource-module.js";
import { formatDocstring, formatString, formatValue, HEADER } from "./syntax.js";

/** What the package exports of the runtime, by module. */
const RUNTIME_EXPORTS: Readonly<Record<string, string>> = {
  errors: `ApiError AuthenticationError BadRequestError ConflictError HttpError InvalidInputError InvalidOutputError
    NetworkError NotFoundError PermissionDeniedError RateLimitError RedirectError RequestTimeoutError ServerError
    UnprocessableEntityError`,
  iterators: "AsyncPager AsyncStream Page Pager Stream",
  model: "Model UnknownVariant",
  sse: "Event",
  values: "UNSET File Unset",
};

const REST_EXPORTS = { _client: "AsyncClient Auth Client", operation: "RequestOptions" };

/** The Python code in which a REST client and a Bowline client differ. */
export interface ClientSetup {
  /** The module that has the base classes. */
  readonly runtime: string;
  /** The statements that precede the classes. */
  readonly declarations: string;
  readonly credentialsParameter: string;
  /** The lines of the docstring for the credentials and for the keys of `optionsType`. */
  readonly argumentDocs: string;
  /** Absent if the caller cannot replace the transport. */
  readonly transportParameter?: string;
  readonly optionsType: string;
  /** An expression for the transport. */
  readonly transport: string;
}

export function generatePackageIndex(context: EmitterContext): string {
  const protocolExports = isBowlineSdk(context) ? BOWLINE_EXPORTS : REST_EXPORTS;
  const exports = Object.entries({ ...protocolExports, ...RUNTIME_EXPORTS }).flatMap(([module, names]) =>
    names.split(/\s+/).map((name) => ({ name, module: module === "_client" ? module : `_runtime.${module}` })),
  );
  const imports = exports.map(({ name, module }) => `from .${module} import ${name}\n`);
  // Linters expect constants first. `help` lists an imported name only if it is in `__all__`.
  const names = ["UNSET", ...exports.flatMap(({ name }) => (name === "UNSET" ? [] : name)).sort(), "models"];
  const all = `__all__ = [\n${names.map((name) => `    "${name}",\n`).join("")}]\n`;
  const docstring = formatDocstring(`A typed client for ${context.model.server?.name ?? "an API"}.`, "");
  return `${HEADER}${docstring}\nfrom . import models\n${imports.join("")}\n${all}`;
}

export function generateClientModule(context: EmitterContext, resources: readonly Resource[]): string {
  const setup = isBowlineSdk(context) ? createBowlineSetup(context) : createRestSetup(context);
  const imports = resources.map(
    ({ moduleName, className, asyncClassName }) =>
      `    from .resources.${moduleName} import ${asyncClassName}, ${className}\n`,
  );
  return `${HEADER}from __future__ import annotations

${resources.length === 0 ? "" : "import functools as _functools\n"}import typing as _typing

import httpx as _httpx
from typing_extensions import Unpack

from . import _runtime as _rt
${imports.length === 0 ? "" : `\nif _typing.TYPE_CHECKING:\n${imports.join("")}`}
${setup.declarations}


${formatClient(context, resources, setup, false)}

${formatClient(context, resources, setup, true)}`;
}

function createRestSetup({ restApi }: EmitterContext): ClientSetup {
  const credentials = Object.entries(restApi.schemes ?? {}).map(([name, scheme]) => {
    const isBasic = "authorization" in scheme && scheme.authorization === "Basic";
    return { name, type: `_rt.Provided[${isBasic ? "_rt.BasicCredentials" : "str"}]` };
  });
  // Only the call syntax takes any name as a key.
  const authFields = credentials.map(({ name, type }) => `    ${formatString(name)}: ${type},\n`).join("");
  return {
    runtime: "_rt",
    declarations: `_API: dict[str, _typing.Any] = ${formatValue(restApi)}

Auth = _typing.TypedDict("Auth", {\n${authFields}}, total=False)
"""Credentials, by the name of their security scheme."""`,
    credentialsParameter: "auth: Auth | None = None",
    argumentDocs: `auth: Credentials by the name of their scheme: ${credentials.map(({ name }) => name).join(", ") || "this API has none"}.
        A function is called before each request.
    base_url: Replaces every server that the API declares.
    servers: Replaces single servers, by their declared URL.
    variables: The values of the variables in a server's URL.
    headers: For every request, or a function that returns them.
    retries: How often to repeat a request that is safe to repeat. The default is 2.
    max_retry_delay: In seconds. A longer Retry-After ends the call. The default is 60.
    redirects: "same-origin" rejects a redirect to another origin.`,
    transportParameter: "transport: _rt.Transport | None = None",
    optionsType: "_rt.RestOptions",
    transport: "transport or _rt.RestTransport(_API, auth, options)",
  };
}

function formatClient(
  { model }: EmitterContext,
  resources: readonly Resource[],
  setup: ClientSetup,
  isAsync: boolean,
): string {
  const name = isAsync ? "AsyncClient" : "Client";
  const properties = resources.map(({ group, propertyName, moduleName, className, asyncClassName }) => {
    const resourceClass = isAsync ? asyncClassName : className;
    return `
    @_functools.cached_property
    def ${propertyName}(self) -> ${resourceClass}:
${formatDocstring(group.isDescribed ? group.summary : "", "        ")}        from .resources.${moduleName} import ${resourceClass}

        return ${resourceClass}(self)
`;
  });
  const summary = `${isAsync ? "An asynchronous" : "A"} client for ${model.server?.name ?? "the API"}.`;
  const argumentDocs = `Args:
    ${setup.argumentDocs}
    timeout: In seconds, for a whole call with its retries.
    http_client: Sends the requests, for a proxy, certificates or event hooks.${setup.transportParameter ? "\n    transport: Replaces the default transport, with `auth` and `options`." : ""}`;
  return `class ${name}(${setup.runtime}.${isAsync ? "Async" : "Sync"}ClientBase):
${formatDocstring(`${summary}\n\n${argumentDocs}`, "    ")}
    def __init__(
        self,
        *,
        ${setup.credentialsParameter},
        timeout: float | None = None,
        http_client: _httpx.${name} | None = None,${setup.transportParameter ? `\n        ${setup.transportParameter},` : ""}
        **options: Unpack[${setup.optionsType}],
    ) -> None:
        super().__init__(${setup.transport}, timeout, http_client)
${properties.join("")}`;
}
