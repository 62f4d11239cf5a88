import {
  type CallToolResult,
  type InputRequiredResult,
  McpServer,
  ProtocolError,
  ProtocolErrorCode,
  type Server,
  type ServerContext,
  type Tool,
} from "@modelcontextprotocol/server";
import type { Model } from "../../compiler/model.js";
import type { TaskUpdate } from "../../runtime/protocol/tasks.js";
import { formatPropertyName } from "../../runtime/validation/messages.js";
import type { ApprovalRequest } from "../../server/dispatch/options.js";
import { createProblemError } from "../../server/dispatch/problem-error.js";
import type { Catalog } from "../catalog/catalog.js";
import { createErrorReply } from "../catalog/results.js";
import { wrapUntrusted } from "../untrusted.js";
import { canElicit, createApprovalElicitation, isElicitationApproved } from "./approval.js";
import {
  createInstructions,
  createPendingResult,
  createProgressReporter,
  findUnusedName,
  formatApprovalNotice,
} from "./messages.js";
import { type HostApprovalRequest, PendingCall } from "./pending-call.js";
import {
  type BridgeToolProvider,
  createEagerToolProvider,
  createSearchToolProvider,
  SEARCH_MODE_TOOLS,
  toTextResult,
} from "./tool-provider.js";

/** How long a pending approval and an uncollected result are retained. */
const RETENTION_MS = 10 * 60_000;
const UNAVAILABLE_MESSAGE =
  "The API cannot be used now. Tell the user that the cause is in the log of this MCP server.";

export interface McpBridgeOptions {
  readonly version: string;
  /** Creates a catalog with a single, unnamed server. Called again after a failure. */
  readonly createCatalog: () => Promise<Catalog>;
  /** Lists one tool per capability instead of the search tools. */
  readonly eager: boolean;
  /** The overview of the catalog, if it is known before the catalog is loaded. */
  readonly overview?: string | undefined;
  /** How long a request waits for its call before it returns a ticket for the `wait` tool. */
  readonly waitTimeoutMs: number;
  /** Receives errors whose details must not reach the model. */
  readonly onError: (error: unknown) => void;
}

/** Exposes a Bowline server as an MCP server. */
export class McpBridge {
  private readonly calls = new Map<string, PendingCall>();
  /** Keyed by the `requestState` that the host returns with the user's decision, which the model never sees. */
  private readonly pendingApprovals = new Map<
    string,
    { call: PendingCall; approval: HostApprovalRequest; tool: string; argumentsJson: string }
  >();
  private providerPromise: Promise<BridgeToolProvider> | undefined;
  private connection: { readonly catalog: Catalog; readonly provider: BridgeToolProvider } | undefined;
  private signInUrl: string | undefined;
  private server: Server | undefined;

  constructor(private readonly options: McpBridgeOptions) {}

  /** Loads the catalog once. The user may have to sign in first, so the bridge serves requests before this resolves. */
  open(): Promise<BridgeToolProvider> {
    this.providerPromise ??= this.options.createCatalog().then(
      (catalog) => {
        const { eager } = this.options;
        const provider = eager
          ? createEagerToolProvider(catalog, catalog.modelOf("") as Model)
          : createSearchToolProvider(catalog);
        [this.connection, this.signInUrl] = [{ catalog, provider }, undefined];
        if (eager) this.server?.sendToolListChanged().catch(this.options.onError);
        return provider;
      },
      (error: unknown) => {
        [this.providerPromise, this.signInUrl] = [undefined, undefined];
        throw error;
      },
    );
    return this.providerPromise;
  }

  /** The `approve` option for an in-process server: asks the user through MCP elicitation. */
  readonly approve = (request: ApprovalRequest): Promise<boolean> => {
    const call = [...this.calls.values()].find(({ abortController }) => abortController.signal === request.signal);
    if (call?.canElicit) return call.requestApproval(request);
    throw createProblemError("approval-required", {
      hint: "This call needs the user's approval, and this MCP host cannot ask for it. Nothing was done.",
    });
  };

  /** Passes the sign-in `url` to the user through the model, since hosts do not display the server's log. */
  readonly notifySignInRequired = (url: string): void => {
    if (this.connection === undefined) this.signInUrl = url;
    for (const call of this.calls.values()) call.emit({ kind: "notice", text: formatSignInNotice(url) });
  };

  /** The server factory for `serveStdio`, which negotiates the protocol version. */
  readonly createServer = (): McpServer => {
    const { version, eager } = this.options;
    const instructions = createInstructions(eager, this.overview);
    const mcp = new McpServer({ name: "bsig", version }, { instructions });
    const { server } = mcp;
    server.registerCapabilities({ tools: { listChanged: eager } });
    server.setRequestHandler("tools/list", () => ({ tools: [...this.tools, this.waitTool] }));
    server.setRequestHandler("tools/call", ({ params }, context) =>
      this.handleToolCall(params.name, params.arguments ?? {}, canElicit(server, context), context),
    );
    this.server = server;
    return mcp;
  };

  /** The catalog's list of groups. It is empty while that is unknown. */
  get overview(): string {
    return this.connection?.catalog.overview() ?? this.options.overview ?? "";
  }

  /** Aborts all pending calls. */
  close(): void {
    for (const call of this.calls.values()) call.abortController.abort();
  }

  private get tools(): readonly Tool[] {
    return this.connection?.provider.tools ?? (this.options.eager ? [] : SEARCH_MODE_TOOLS);
  }

  private get waitTool(): Tool {
    const name = findUnusedName(
      "wait",
      this.tools.map((tool) => tool.name),
    );
    const hasNoTools = this.tools.length === 0;
    return {
      name,
      description: hasNoTools
        ? "Connect to the API, whose tools then appear."
        : "Wait for a call that is not finished.",
      inputSchema: { type: "object", properties: { ticket: { type: "string" } } },
      annotations: { readOnlyHint: true },
    };
  }

  private async handleToolCall(
    tool: string,
    toolArguments: Record<string, unknown>,
    supportsElicitation: boolean,
    context: ServerContext,
  ): Promise<CallToolResult | InputRequiredResult> {
    const requestState = context.mcpReq.requestState();
    if (requestState !== undefined) return this.resumeAfterApproval(String(requestState), tool, toolArguments, context);
    if (tool === this.waitTool.name) {
      const call =
        toolArguments.ticket === undefined
          ? this.startCall(false, () => this.createReadyResult())
          : this.calls.get(`${toolArguments.ticket}`);
      return call
        ? this.waitForCall(call, tool, toolArguments, context)
        : toTextResult(createErrorReply("No call has that ticket."));
    }
    if (!this.tools.some(({ name }) => name === tool)) {
      throw new ProtocolError(ProtocolErrorCode.InvalidParams, `There is no tool ${formatPropertyName(tool)}.`);
    }
    const call = this.startCall(supportsElicitation, (provider, pendingCall) =>
      provider.run(tool, toolArguments, {
        signal: pendingCall.abortController.signal,
        onUpdate: (update) => forwardTaskUpdate(update, pendingCall),
      }),
    );
    return this.waitForCall(call, tool, toolArguments, context);
  }

  private async createReadyResult(): Promise<CallToolResult> {
    return toTextResult({ text: "The API is ready. To wait for a call, give its ticket.", isError: false });
  }

  private startCall(
    supportsElicitation: boolean,
    execute: (provider: BridgeToolProvider, call: PendingCall) => Promise<CallToolResult>,
  ): PendingCall {
    const call = new PendingCall(supportsElicitation);
    this.calls.set(call.id, call);
    if (this.signInUrl !== undefined) call.emit({ kind: "notice", text: formatSignInNotice(this.signInUrl) });
    void this.open()
      .then((provider) => execute(provider, call))
      .catch((error: unknown) => {
        this.options.onError(error);
        return toTextResult(createErrorReply(UNAVAILABLE_MESSAGE));
      })
      .then((result) => {
        call.emit({ kind: "result", result });
        if (this.calls.has(call.id)) setTimeout(() => this.calls.delete(call.id), RETENTION_MS);
      });
    return call;
  }

  /** Applies the user's decision. A `requestState` is valid once, and only with the same tool and arguments. */
  private resumeAfterApproval(
    requestState: string,
    tool: string,
    toolArguments: Record<string, unknown>,
    context: ServerContext,
  ): Promise<CallToolResult | InputRequiredResult> | CallToolResult {
    const pending = this.pendingApprovals.get(requestState);
    if (pending?.tool !== tool || pending.argumentsJson !== JSON.stringify(toolArguments)) {
      return toTextResult(createErrorReply("No approval is pending for this call, so nothing was done."));
    }
    this.pendingApprovals.delete(requestState);
    pending.approval.resolve(isElicitationApproved(context));
    return this.waitForCall(pending.call, tool, toolArguments, context);
  }

  /** Waits for the call's next event and converts it to a tool result or an elicitation. */
  private async waitForCall(
    call: PendingCall,
    tool: string,
    toolArguments: Record<string, unknown>,
    context: ServerContext,
  ): Promise<CallToolResult | InputRequiredResult> {
    const { mcpReq } = context;
    call.onProgress = createProgressReporter(context, this.options.onError);
    const event = await call.waitForEvent(this.options.waitTimeoutMs, mcpReq.signal);
    call.onProgress = undefined;
    if (mcpReq.signal.aborted) call.abortController.abort();
    if (event.kind === "result") {
      this.calls.delete(call.id);
      return event.result;
    }
    if (event.kind === "approval") {
      const requestState = crypto.randomUUID();
      this.pendingApprovals.set(requestState, {
        call,
        approval: event.approval,
        tool,
        argumentsJson: JSON.stringify(toolArguments),
      });
      setTimeout(() => this.pendingApprovals.delete(requestState) && event.approval.resolve(false), RETENTION_MS);
      return createApprovalElicitation(event.approval.request, requestState);
    }
    const definition = this.tools.find(({ name }) => name === tool);
    return createPendingResult(
      definition,
      this.waitTool.name,
      call.id,
      event.kind === "notice" ? event.text : undefined,
    );
  }
}

function formatSignInNotice(url: string): string {
  return `Ask the user to sign in at ${wrapUntrusted(url, Infinity)}`;
}

/** Forwards a task's progress and approval prompt to the pending call. */
function forwardTaskUpdate({ progress, approval }: TaskUpdate, call: PendingCall): void {
  if (typeof progress?.percent === "number") call.onProgress?.(progress.percent);
  const text = approval && formatApprovalNotice(approval);
  if (text !== undefined) call.emit({ kind: "notice", text });
}
