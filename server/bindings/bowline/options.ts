import type { Discovery, HttpContract } from "../../../runtime/contract.js";
import type { StepUpOptions } from "../../approvals/options.js";
import type { FindClientNames } from "../../approvals/pages/client-names.js";
import type { AuthenticationOptions } from "../../auth/options.js";
import type { ServiceCatalog } from "../../catalog/catalog.js";
import type { FindBreakingChanges } from "../../catalog/compatibility.js";
import type { ServerOptions } from "../../dispatch/options.js";
import type { AllowedOrigins } from "../../http/cors.js";
import type { HttpBinding } from "../../http/handler.js";
import type { KeySet } from "../../keys/key-set.js";
import type { Keyring } from "../../keys/keyring.js";
import type { AuditRecord } from "../../service/audit-log.js";
import type { LimitOptions } from "../../service/limits.js";
import type { WaitUntil } from "../../service/serverless.js";
import type { Service } from "../../service/service.js";
import type { Store } from "../../store/store.js";
import type { TaskOptions } from "../../tasks/options.js";
import type { WebhookSender } from "../../tasks/webhooks.js";
import type { RestServerOptions } from "../rest/options.js";
import type { OriginPath } from "./paths.js";
import type { BowlineSettings } from "./settings.js";

/** The parts of a server that the MCP binding and the built-in issuer use. */
export interface MountedServer {
  readonly service: Service;
  readonly contract: HttpContract;
  readonly catalog: ServiceCatalog;
  readonly keyring: Keyring;
  readonly settings: BowlineSettings;
  readonly options: HttpOptions;
}

/** The result of `createMcpBinding`. It is passed in because it needs the compiler, which a server does not load. */
export interface McpBinding {
  /** The path of the endpoint. */
  readonly path: string;
  mount(server: MountedServer): HttpBinding;
}

/** The result of `createBuiltInIssuer`. It is passed in because it needs Node, which a server does not. */
export interface BuiltInIssuer {
  /** The path of the page on which users list and revoke their grants. */
  readonly grantsPath: string;
  /** Returns `options` with the `issuer`, `stepUp` and `fetch` of this issuer, and a function that mounts its routes. */
  configure(
    source: Discovery,
    options: HttpOptions,
  ): { options: HttpOptions; mount(server: MountedServer): IssuerBinding };
}

/** The routes of the built-in issuer, and the client names that the approval pages show. */
export interface IssuerBinding extends HttpBinding {
  readonly findClientNames: FindClientNames;
}

/** The options of `createHttpHandler`. */
export interface HttpOptions
  extends TaskOptions,
    AuthenticationOptions,
    Pick<ServerOptions, "authorize" | "context" | "middleware"> {
  /** The store that all instances share. The handler does not close it. */
  readonly store: Store;
  /**
   * The signing keys. A function is called on each use, so that a rotation needs no restart; it must return the same
   * object until the keys change.
   */
  readonly keys: KeySet | (() => KeySet);
  /** @internal Set by `bsig dev`, whose tasks no other instance can claim. */
  readonly isSoleInstance?: boolean | undefined;
  /** The public base URL, such as `https://example.com/bowline/v1`. Default: `base` in the source's `server` block. */
  readonly base?: string | undefined;
  /** A did:web. Default: the source's `publisher`; if it has none or `base` is overridden, that of the base's host. */
  readonly publisher?: string | undefined;
  /** The issuer of access tokens, exactly as in their `iss` claim. Default: the source's `issuer`. */
  readonly issuer?: string | undefined;
  /** Makes the server its own issuer, with the result of `createBuiltInIssuer` from `bsig/issuer`. Replaces `issuer` and `stepUp`. */
  readonly login?: BuiltInIssuer | undefined;
  /** The `aud` claim of access tokens. Default: `base`. */
  readonly audience?: string | undefined;
  /** Allows a `publisher` on another host than `base`. That host must then serve a copy of `did.json`. */
  readonly allowForeignPublisher?: boolean | undefined;
  /** Also serves each capability at its REST route, to callers with ordinary tokens. Default: off. */
  readonly rest?: boolean | RestServerOptions | undefined;
  /** Also serves MCP hosts, with the result of `createMcpBinding` from `bsig/mcp`. Default: off. */
  readonly mcp?: McpBinding | undefined;
  /** Accepts development keys. `base` must then be on `localhost`. */
  readonly development?: boolean | undefined;
  /** Default: a body of 1 MiB, a timeout of 30 seconds, and 600 requests per 60 seconds. */
  readonly limits?: LimitOptions | undefined;
  /** Requires a recent server nonce in each DPoP proof, so that proofs cannot be generated in advance. */
  readonly requireNonce?: boolean | undefined;
  /** The origins that may call from a browser (CORS), or `"*"` for any. Default: none. */
  readonly allowedOrigins?: AllowedOrigins;
  /**
   * Decides which capabilities with a changed signature no longer serve clients and approvals of a release in the
   * store. Default: all of them. `bsig serve` passes the comparison of `bsig diff`.
   */
  readonly findBreakingChanges?: FindBreakingChanges | undefined;
  /** Releases whose digests stay valid wherever effect, scopes and step-up are unchanged, even if a signature is not. */
  readonly previous?: readonly Discovery[] | undefined;
  /** Receives a record of each request that needs a token. Default: one line of JSON on standard error. */
  readonly audit?: ((record: AuditRecord) => void) | undefined;
  /** Requests approval by CIBA or on a web page, and supports standing rules. Replaces `approve`. */
  readonly stepUp?: StepUpOptions | undefined;
  /** Sends a webhook when a task ends. Without it, `Bowline-Callback` is ignored. */
  readonly webhooks?: WebhookSender | undefined;
  /**
   * Which of the paths that exist once per origin this handler serves. The others are left to another handler or to the
   * application. Default: all of `well-known`, `openapi`, `health` and `approvals`.
   */
  readonly originPaths?: readonly OriginPath[] | undefined;
  /** The path of the health check. Default: `/healthz`, unless `originPaths` omits `health`. */
  readonly healthPath?: string | undefined;
  /**
   * On a serverless platform, its function that keeps an invocation running: `waitUntil` of `cloudflare:workers`, or
   * `after` of `next/server`. Calls are then synchronous only, so a source that needs tasks is rejected.
   */
  readonly waitUntil?: WaitUntil | undefined;
  /** Used for requests to the issuer. Default: the global `fetch`. */
  readonly fetch?: typeof fetch | undefined;
}
