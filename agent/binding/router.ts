import { ProtocolErrorCode } from "@modelcontextprotocol/server";
import { RESOURCE_METADATA_PATH } from "../../runtime/protocol/http.js";
import { PROBLEM_BASE } from "../../runtime/protocol/messages.js";
import { AuthenticationError, JWT_ALGORITHMS } from "../../server/auth/authentication-error.js";
import { RequestAuthenticator } from "../../server/auth/request-authenticator.js";
import type { MountedServer } from "../../server/bindings/bowline/options.js";
import { parseJsonBody } from "../../server/bindings/json-body.js";
import { createMalformedError, readRequestBytes } from "../../server/bindings/request-parts.js";
import { convertErrorToProblem } from "../../server/dispatch/error-reporting.js";
import { createProblemError, createShutdownError } from "../../server/dispatch/problem-error.js";
import { addCorsHeaders, handlePreflight, isOriginAllowed } from "../../server/http/cors.js";
import type { HttpRouter } from "../../server/http/handler.js";
import type { IncomingRequest, OutgoingResponse } from "../../server/http/messages.js";
import { RequestContext } from "../../server/http/request-context.js";
import type { McpBindingOptions } from "./binding.js";
import { CallKeyRepository } from "./call-keys.js";
import { tryDirectCall } from "./direct-call.js";
import { exchangeMcpMessage } from "./http-exchange.js";
import { ServiceCaller } from "./service-caller.js";
import { createToolServer } from "./tool-server.js";
import { ToolSet } from "./tool-set.js";

/** The JSON-RPC code that the MCP SDK uses for errors of the HTTP transport. */
const TRANSPORT_ERROR_CODE = -32000;
const ERROR_CODES: Readonly<Record<string, number>> = {
  "malformed-request": ProtocolErrorCode.ParseError,
  "invalid-input": ProtocolErrorCode.InvalidParams,
};

/** Serves the MCP endpoint and its RFC 9728 metadata. It keeps no state between requests. */
export class McpRouter implements HttpRouter {
  private readonly authenticator: RequestAuthenticator;
  private readonly callKeys: CallKeyRepository;
  private readonly scopes: readonly string[];
  private toolSet: Promise<ToolSet> | undefined;

  constructor(
    private readonly server: MountedServer,
    private readonly path: string,
    private readonly options: McpBindingOptions,
  ) {
    const { service, settings, contract } = server;
    const { origin, audience, publisher } = settings;
    this.authenticator = new RequestAuthenticator(
      service,
      {
        ...settings,
        audiences: [origin + path, audience],
        resourceMetadataUrl: origin + RESOURCE_METADATA_PATH + path,
      },
      { ...server.options, authenticate: undefined },
    );
    this.callKeys = new CallKeyRepository(server.options.store, publisher, (error) =>
      service.reportError(error, "mcp"),
    );
    const capabilities = Object.values(contract.groups).flatMap((group) => Object.values(group));
    this.scopes = [...new Set(capabilities.flatMap(({ scopes }) => scopes))];
  }

  async handleRequest(request: IncomingRequest): Promise<OutgoingResponse> {
    const { service, options } = this.server;
    const isMetadata = request.path !== this.path;
    const allowedOrigins = isMetadata ? "*" : options.allowedOrigins;
    let response = handlePreflight(request, allowedOrigins, isMetadata ? "GET" : "POST");
    if (response !== undefined) return response;
    const context = new RequestContext(request, {
      "content-type": "application/json",
      "cache-control": "private, no-store",
      "x-content-type-options": "nosniff",
    });
    let caller: ServiceCaller | undefined;
    try {
      if (isMetadata) return addCorsHeaders(this.createMetadataResponse(context), request, allowedOrigins);
      caller = await this.admitRequest(context);
      response = await this.handleMessage(context, caller);
    } catch (error) {
      response = this.createErrorResponse(context, error);
    }
    const { status, stream } = response;
    const writeAuditRecord = (): void => service.auditLog.write(context.toAuditRecord(status));
    if (stream === undefined || caller === undefined) writeAuditRecord();
    else void service.inFlight.track(caller.waitUntilIdle().then(writeAuditRecord));
    return addCorsHeaders(response, request, allowedOrigins, true);
  }

  private createMetadataResponse(context: RequestContext): OutgoingResponse {
    const { settings, contract } = this.server;
    context.assertMethod("GET");
    return context.createJsonResponse({
      resource: settings.origin + this.path,
      resource_name: contract.discovery.name,
      authorization_servers: [settings.issuer],
      scopes_supported: this.scopes,
      bearer_methods_supported: ["header"],
      dpop_signing_alg_values_supported: JWT_ALGORITHMS,
    });
  }

  private async admitRequest(context: RequestContext): Promise<ServiceCaller> {
    const { service, settings, options } = this.server;
    if (service.isClosing) throw createShutdownError();
    if (!isOriginAllowed(context.request, settings.origin, options.allowedOrigins)) {
      context.rejectionReason = "To trust an origin, list it in `allowedOrigins` (--allow-origin).";
      throw createProblemError("forbidden", { hint: "Pages of this Origin may not call the MCP endpoint." });
    }
    const principal = await this.authenticator.authenticate(context);
    context.assertMethod("POST");
    const { waitTimeoutMs = settings.limits.timeoutMs } = this.options;
    return new ServiceCaller(this.server, this.callKeys, context, principal, waitTimeoutMs);
  }

  private async handleMessage(context: RequestContext, caller: ServiceCaller): Promise<OutgoingResponse> {
    const { service, settings } = this.server;
    const bytes = await readRequestBytes(context.request, settings.limits.maxBodyBytes);
    const message = parseJsonBody(bytes, ["params", "arguments"]);
    // A batch would make many calls with one DPoP proof, and count once against the rate limit.
    if (Array.isArray(message)) throw createMalformedError("Send one JSON-RPC message per request, not a batch.");
    this.toolSet ??= ToolSet.create(this.server, this.options);
    const toolSet = await this.toolSet;
    const response =
      (await tryDirectCall(toolSet, caller, context, message)) ??
      (await exchangeMcpMessage(service, context, message, createToolServer(toolSet, caller)));
    if (caller.missingScope === undefined) {
      if (response.status >= 400) context.outcome = "malformed-request";
      return response;
    }
    response.stream?.close();
    // Some hosts request exactly the challenge's scopes, and would lose those that they have.
    const grantedScopes = this.scopes.filter((scope) => caller.principal.scopes.includes(scope));
    const scope = [...grantedScopes, caller.missingScope].join(" ");
    context.responseHeaders["www-authenticate"] = this.authenticator.formatChallenge(
      context,
      "insufficient_scope",
      scope,
    );
    throw createProblemError("insufficient-scope", { hint: `Ask the user to grant ${caller.missingScope}.` });
  }

  private createErrorResponse(context: RequestContext, error: unknown): OutgoingResponse {
    if (error instanceof AuthenticationError) {
      context.responseHeaders["www-authenticate"] = this.authenticator.formatChallenge(context, error.errorCode);
    }
    const { type, title, status, bowline } = convertErrorToProblem(error, "mcp", this.server.options.onError);
    context.outcome = type.slice(PROBLEM_BASE.length);
    const code = ERROR_CODES[context.outcome] ?? TRANSPORT_ERROR_CODE;
    const body = { jsonrpc: "2.0", id: null, error: { code, message: bowline.hint ?? title } };
    return context.createJsonResponse(body, status);
  }
}
