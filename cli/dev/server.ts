import type { IncomingMessage, RequestListener, ServerResponse } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import type { ClientMetadata } from "oidc-provider";
import { getAllCapabilities } from "../../compiler/model.js";
import { toDidWeb } from "../../runtime/protocol/did.js";
import { HEADERS, PROBLEM_MEDIA_TYPE } from "../../runtime/protocol/http.js";
import { createProblem } from "../../runtime/protocol/problems.js";
import { REST_OPENAPI_PATH } from "../../runtime/rest/binding.js";
import { resolveRestOptions } from "../../server/bindings/rest/options.js";
import type { HttpHandler } from "../../server/http/handler.js";
import { createIssuer, type Issuer } from "../../server/issuer/node/issuer.js";
import { APPROVALS_CLIENT_ID, isIssuerPath } from "../../server/issuer/node/routes.js";
import { getScopeEffects, type ProtectedApi } from "../../server/issuer/node/tokens.js";
import { nodeListener } from "../../server/node/adapter.js";
import type { AuditRecord } from "../../server/service/audit-log.js";
import { CONTROL_PATH, type ControlChannel, openControlChannel } from "../dev-control.js";
import { InputError } from "../errors.js";
import { readClientMetadata } from "../input/read-client-metadata.js";
import { toPrintable } from "../printable.js";
import { assembleServer, createMockFallback } from "../serve/assemble.js";
import type { ServerFlags } from "../serve/flags.js";
import { printError, printWarning } from "../terminal.js";
import { APPROVALS_PATH, applyApprovalDecision } from "./approvals.js";
import { DOCS_PATH, DocsSite, isDocsPath } from "./docs-site.js";
import { logLoad, logRequest } from "./log.js";
import { checkHostAndOrigin } from "./loopback.js";
import { mintDevToken } from "./mint.js";
import type { LoadedProject } from "./reloader.js";
import { type DevState, openDevState } from "./state.js";

const BASE_PATH = "/bowline/v1";
/** The tenant of a sign-in, whose page asks only for a user name. */
const DEFAULT_TENANT = "dev";
/** How long `close` waits for running calls. One may be waiting for an approval that never arrives. */
const SHUTDOWN_TIMEOUT_MS = 2000;

export interface DevServerOptions extends ServerFlags {
  readonly client?: readonly string[];
  readonly byoag?: boolean;
}

/** Serves the API, its issuer and the control commands on one origin. The API can be replaced while it runs. */
export class DevServer {
  /** By display name, the URL of each binding and page. It is undefined for one that is turned off. */
  endpoints: Readonly<Record<string, string | undefined>> = {};
  /** Whether no REST route has the path `/`, so that a browser can be sent from there to the docs. */
  private isRootUnused = false;
  private lastRejection: string | undefined;
  private api: ProtectedApi;
  private handler: HttpHandler | undefined;
  private docs!: DocsSite;
  private issuer: Promise<Issuer> | undefined;
  private control!: ControlChannel;

  private constructor(
    private readonly origin: string,
    private readonly options: DevServerOptions,
    private readonly state: DevState,
    private readonly clients: readonly ClientMetadata[],
  ) {
    this.api = { name: "", resource: origin + BASE_PATH, scopes: new Map() };
  }

  static async open(source: string, origin: string, options: DevServerOptions): Promise<DevServer> {
    const clients = (options.client ?? []).map(readClientMetadata);
    const server = new DevServer(origin, options, await openDevState(source), clients);
    // The issuer validates the clients' metadata, and a mistake in it must end the command.
    if (clients.length > 0) await server.getIssuer();
    server.control = openControlChannel(origin);
    return server;
  }

  /** Creates the issuer on first use, since its library takes longer to load than a small API. */
  private getIssuer(): Promise<Issuer> {
    const { origin, options, state } = this;
    this.issuer ??= createIssuer(origin, {
      key: state.issuerKey,
      database: state.issuerDatabase,
      firstPartyClientIds: [APPROVALS_CLIENT_ID],
      defaultClaims: options.tenantClaim === undefined ? undefined : { [options.tenantClaim]: DEFAULT_TENANT },
      api: () => this.api,
      clients: [createApprovalsClient(origin), ...this.clients],
      onError: printError,
    }).catch((error: Error & { error_description?: string }) => {
      this.issuer = undefined;
      throw new InputError(`the issuer cannot start: ${error.error_description ?? error.message}`);
    });
    return this.issuer;
  }

  async replace({ model, handlers, hooks, handlersDirectory: directory }: LoadedProject): Promise<void> {
    const { origin, options } = this;
    const { keys, store } = this.state;
    const page = { method: "page", clientId: APPROVALS_CLIENT_ID, path: APPROVALS_PATH } as const;
    const stepUp = hooks.approve === undefined ? page : undefined;
    const audit = (record: AuditRecord): void => logRequest(record, origin, stepUp !== undefined);
    const identity = { base: this.api.resource, publisher: toDidWeb(origin), issuer: origin, development: true };
    // The tokens are those of the development issuer, whichever provider production has.
    const policy = { ...hooks, provider: undefined, stepUp };
    // The publisher contains the port, so no other process has it.
    const settings = { ...identity, ...policy, keys, store, audit, isSoleInstance: true };
    const assembled = assembleServer({ model }, handlers, options, settings, createMockFallback(model));
    const handler = options.byoag
      ? (await import("./byoag-platform.js")).addDevByoagPlatform(assembled, origin)
      : assembled.handler;
    await handler.ready();

    logLoad(assembled, directory, options.upstream, this.handler === undefined);
    // The old handler finishes its running calls, and claims no more tasks.
    void this.handler?.close();
    this.handler = handler;
    const { rest } = assembled.parts.options;
    const mcpResource = assembled.parts.options.mcp && origin + assembled.parts.options.mcp.path;
    const basePath = rest
      ? resolveRestOptions(rest, assembled.parts.contract.rest?.basePath ?? "").basePath
      : undefined;
    const restUrl = basePath === undefined ? undefined : origin + basePath;
    // The path of a route may end in a query or a fragment.
    this.isRootUnused =
      basePath !== "" || !getAllCapabilities(model).some(({ rest }) => /^\/($|[?#])/.test(rest?.path ?? ""));
    this.endpoints = {
      REST: restUrl && `${restUrl}/`,
      OpenAPI: restUrl && `${restUrl}${REST_OPENAPI_PATH} (with a token)`,
      MCP: mcpResource,
      Bowline: this.api.resource,
      Docs: origin + DOCS_PATH,
      Approvals: stepUp && origin + APPROVALS_PATH,
    };
    this.docs = new DocsSite(model, {
      rest: rest ? true : undefined,
      baseUrl: restUrl,
      mcp: mcpResource === undefined ? false : { url: mcpResource, tools: options.mcpTools },
    });
    this.api = {
      ...this.api,
      name: model.server?.name ?? "your API",
      scopes: getScopeEffects(getAllCapabilities(model)),
      mcpResource,
    };
  }

  readonly listener: RequestListener = (request: IncomingMessage, response: ServerResponse): void => {
    const path = (request.url ?? "").replace(/\?.*/s, "");
    const rejection = checkHostAndOrigin(request, this.origin, this.options.allowOrigin);
    if (rejection !== undefined) this.rejectRequest(response, rejection);
    else if (path === "/" && this.isRootUnused && request.headers.accept?.includes("text/html"))
      response.writeHead(302, { location: DOCS_PATH }).end();
    else if (isDocsPath(path)) void this.docs.serve(path, response);
    else if (isIssuerPath(path)) void this.handleIssuerRequest(request, response);
    else if (path === `${CONTROL_PATH}token`) void this.handleControlCommand("token", request, response);
    else if (path === `${CONTROL_PATH}approve`) void this.handleControlCommand("approve", request, response);
    else nodeListener(this.handler as HttpHandler)(request, response);
  };

  async close(): Promise<void> {
    this.control.close();
    await Promise.race([this.handler?.close(), sleep(SHUTDOWN_TIMEOUT_MS, undefined, { ref: false })]);
    await Promise.all([this.issuer?.then((issuer) => issuer.close(), printError), this.state.store.close()]);
  }

  private async handleIssuerRequest(request: IncomingMessage, response: ServerResponse): Promise<void> {
    try {
      (await this.getIssuer()).listener(request, response);
    } catch (error) {
      printError(error);
      this.sendProblem(response, "unavailable", (error as Error).message);
    }
  }

  private async handleControlCommand(
    command: "token" | "approve",
    request: IncomingMessage,
    response: ServerResponse,
  ): Promise<void> {
    const claims = await this.control.read(request);
    if (claims === undefined)
      return this.sendProblem(
        response,
        "forbidden",
        "Only the user who started this server may send it control commands.",
      );
    try {
      const { approvals } = this.handler as HttpHandler;
      const result = await (command === "token"
        ? mintDevToken(claims, await this.getIssuer(), this.api)
        : applyApprovalDecision(claims, approvals));
      response.writeHead(200, { "content-type": "application/json", "cache-control": "no-store" });
      response.end(JSON.stringify({ command, ...result }));
    } catch (error) {
      this.sendProblem(response, "invalid-input", (error as Error).message);
    }
  }

  /** Also logs `reason`, because a browser shows a page only that CORS has failed. */
  private rejectRequest(response: ServerResponse, reason: string): void {
    if (reason !== this.lastRejection) printWarning(`a request was rejected. ${toPrintable(reason)}`);
    this.lastRejection = reason;
    this.sendProblem(response, "forbidden", reason);
  }

  private sendProblem(
    response: ServerResponse,
    code: "forbidden" | "invalid-input" | "unavailable",
    hint: string,
  ): void {
    const problem = { ...createProblem(code, { hint }), provenance: { server: toDidWeb(this.origin) } };
    response.writeHead(problem.status, { "content-type": PROBLEM_MEDIA_TYPE, [HEADERS.trust]: "untrusted" });
    response.end(JSON.stringify(problem));
  }
}

function createApprovalsClient(origin: string): ClientMetadata {
  const redirect = `${origin}${APPROVALS_PATH}/callback`;
  return { client_id: APPROVALS_CLIENT_ID, grant_types: ["authorization_code"], redirect_uris: [redirect] };
}
