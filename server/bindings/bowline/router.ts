import type { Discovery } from "../../../runtime/contract.js";
import { HEADERS, OPENAPI_PATH, RESOURCE_METADATA_PATH } from "../../../runtime/protocol/http.js";
import { BOWLINE_VERSION } from "../../../runtime/protocol/terms.js";
import { AuthenticationError } from "../../auth/authentication-error.js";
import { RequestAuthenticator } from "../../auth/request-authenticator.js";
import type { ServiceCatalog } from "../../catalog/catalog.js";
import { convertErrorToProblem } from "../../dispatch/error-reporting.js";
import type { Principal } from "../../dispatch/principal.js";
import {
  createProblemError,
  createShutdownError,
  type ProblemError,
  throwStoreUnavailable,
} from "../../dispatch/problem-error.js";
import { addCorsHeaders, handlePreflight } from "../../http/cors.js";
import type { HttpRouter } from "../../http/handler.js";
import type { IncomingRequest, OutgoingResponse } from "../../http/messages.js";
import type { RequestContext } from "../../http/request-context.js";
import { runInSpan } from "../../http/tracing.js";
import type { Keyring } from "../../keys/keyring.js";
import type { Service } from "../../service/service.js";
import { CallRoute } from "./calls.js";
import { ProtectedDocuments } from "./discovery/protected-documents.js";
import { PublicDocuments } from "./discovery/public-documents.js";
import type { HttpOptions } from "./options.js";
import { findPublicRoute, isProtectedPath } from "./paths.js";
import { BowlineRequestContext } from "./request-context.js";
import type { BowlineSettings } from "./settings.js";
import { TaskRoutes } from "./tasks.js";

/** Routes Bowline requests. A protected path is matched only after authentication, so a 404 reveals nothing. */
export class BowlineRouter implements HttpRouter {
  private readonly authenticator: RequestAuthenticator;
  private readonly publicDocuments: PublicDocuments;
  private readonly protectedDocuments: ProtectedDocuments;
  private readonly taskRoutes: TaskRoutes;
  private readonly callRoute: CallRoute;

  constructor(
    private readonly service: Service,
    discovery: Discovery,
    private readonly catalog: ServiceCatalog,
    keyring: Keyring,
    private readonly settings: BowlineSettings,
    private readonly options: HttpOptions,
    /** Tells a caller where the REST routes are. Undefined if REST is off. */
    private readonly restHint: string | undefined,
  ) {
    const resourceMetadataUrl = settings.origin + RESOURCE_METADATA_PATH + settings.basePath;
    const requirements = { ...settings, audiences: [settings.audience], resourceMetadataUrl, isBowline: true };
    this.authenticator = new RequestAuthenticator(service, requirements, options);
    this.publicDocuments = new PublicDocuments(discovery.name, catalog, settings, keyring);
    this.protectedDocuments = new ProtectedDocuments(discovery, catalog, settings);
    this.taskRoutes = new TaskRoutes(service, settings);
    this.callRoute = new CallRoute(service, catalog, this.taskRoutes, settings);
  }

  handleRequest(request: IncomingRequest): Promise<OutgoingResponse> {
    const context = new BowlineRequestContext(request, this.settings.publisher);
    // `owns` is false for other versions' paths under /bowline/, so they arrive here only if nothing else serves them.
    // The base URL itself has no route. An MCP host that is given it must get the MCP URL, not an OAuth challenge.
    const isMisdirectedMcp = request.path === this.settings.basePath && this.options.mcp !== undefined;
    const isProtected =
      !isMisdirectedMcp &&
      (isProtectedPath(request.path, this.settings) || request.path.startsWith("/bowline/")) &&
      findPublicRoute(request.path, this.settings) === undefined;
    return isProtected ? this.handleProtectedRequest(context) : this.handlePublicRequest(context);
  }

  private async handlePublicRequest(context: RequestContext): Promise<OutgoingResponse> {
    const { request } = context;
    const route = findPublicRoute(request.path, this.settings);
    try {
      if (route === undefined) {
        const { mcp } = this.options;
        if (this.restHint === undefined && !mcp) throw createNoRouteError();
        const hints = [
          this.restHint === undefined ? "There is no such route." : `No REST route has this path. ${this.restHint}`,
          mcp && `MCP hosts connect to ${this.settings.origin}${mcp.path}.`,
          "For Bowline, start from /.well-known/bowline.",
        ];
        throw createProblemError("not-found", { hint: hints.filter(Boolean).join(" ") });
      }
      const preflightResponse = handlePreflight(request, "*");
      if (preflightResponse !== undefined) return preflightResponse;
      context.assertMethod("GET");
      if (route !== "health")
        return addCorsHeaders(await this.publicDocuments.serveDocument(route, request), request, "*");
      if (this.service.isClosing) throw createShutdownError();
      await this.options.store.check().catch(throwStoreUnavailable);
      return context.createJsonResponse({ status: "ok" });
    } catch (error) {
      return addCorsHeaders(this.createErrorResponse(context, error), request, "*");
    }
  }

  private async handleProtectedRequest(context: RequestContext): Promise<OutgoingResponse> {
    const { request } = context;
    const { allowedOrigins } = this.options;
    let response = handlePreflight(request, allowedOrigins);
    if (response !== undefined) return response;
    try {
      if (this.service.isClosing) throw createShutdownError();
      response = await this.routeRequest(context, await this.authenticator.authenticate(context));
    } catch (error) {
      response = this.createErrorResponse(context, error);
    }
    if (context.outcome === "insufficient-scope") {
      response.headers["www-authenticate"] = this.authenticator.formatChallenge(context, "insufficient_scope");
    }
    this.service.auditLog.write(context.toAuditRecord(response.status));
    return addCorsHeaders(response, request, allowedOrigins);
  }

  private routeRequest(context: RequestContext, principal: Principal): OutgoingResponse | Promise<OutgoingResponse> {
    const { path } = context.request;
    const { basePath } = this.settings;
    if ((context.request.header(HEADERS.version) ?? BOWLINE_VERSION) !== BOWLINE_VERSION) {
      const hint = `Use version ${BOWLINE_VERSION}.`;
      throw createProblemError("unsupported-version", { versions: [BOWLINE_VERSION], hint });
    }
    const [resource, id, subresource] = path.startsWith(`${basePath}/`)
      ? splitPath(path.slice(basePath.length + 1))
      : [];
    if (resource === "tasks" && id !== undefined) {
      if (subresource === undefined) return this.taskRoutes.handleTask(context, id, principal);
      if (subresource === "events") return this.taskRoutes.handleEvents(context, id, principal);
    }
    if (subresource !== undefined) throw createNoRouteError();
    if (resource === "call" && id !== undefined) return this.handleCall(context, id, principal);

    const documents = this.protectedDocuments;
    const isGroupDocument = (resource === "d" || resource === "docs") && id !== undefined;
    const isOpenApi = path === OPENAPI_PATH || path === basePath + OPENAPI_PATH;
    if (!isGroupDocument && !isOpenApi && path !== `${basePath}/search`) throw createNoRouteError();
    context.assertMethod("GET");
    if (!isGroupDocument) return isOpenApi ? documents.serveOpenApi(context) : documents.serveSearch(context);
    return resource === "d" ? documents.serveGroup(context, "document", id) : documents.serveDocs(context, id);
  }

  private handleCall(context: RequestContext, capabilityId: string, principal: Principal): Promise<OutgoingResponse> {
    context.assertMethod("POST");
    const capability = this.catalog.getCapability(capabilityId);
    context.capability = capabilityId;
    context.effect = capability.contract.effect;
    return runInSpan(context, () =>
      this.callRoute
        .handleCall(context, capability, principal)
        .catch((error) => this.createErrorResponse(context, error)),
    );
  }

  private createErrorResponse(context: RequestContext, error: unknown): OutgoingResponse {
    if (error instanceof AuthenticationError) {
      context.responseHeaders["www-authenticate"] = this.authenticator.formatChallenge(context, error.errorCode);
    }
    const problem = convertErrorToProblem(error, context.capability ?? "request", this.options.onError);
    if (problem.status === 401 && context.request.path === OPENAPI_PATH && this.restHint !== undefined) {
      const hint = `${problem.bowline.hint} This document describes Bowline. ${this.restHint}`;
      return context.createProblemResponse({ ...problem, bowline: { ...problem.bowline, hint } });
    }
    return context.createProblemResponse(problem);
  }
}

/** Returns the decoded segments of a relative path, or none if it has more than three, which no route has. */
function splitPath(path: string): string[] {
  const segments = path.split("/");
  try {
    return segments.length > 3 ? [] : path.includes("%") ? segments.map(decodeURIComponent) : segments;
  } catch {
    throw createNoRouteError();
  }
}

function createNoRouteError(): ProblemError {
  return createProblemError("not-found", { hint: "There is no such route. Start from /.well-known/bowline." });
}
