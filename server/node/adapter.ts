import { KeyObject, sign, verify, type webcrypto } from "node:crypto";
import type { IncomingMessage, ServerResponse } from "node:http";
import { pipeline } from "node:stream";
import { parseUrl } from "../../runtime/protocol/url.js";
import type { HttpHandler } from "../http/handler.js";
import type { IncomingRequest, OutgoingResponse } from "../http/messages.js";
import { readRequestBody, streamRequestBody } from "./body.js";

/** A client that is still uploading would lose the response if the connection were closed immediately. */
const DRAIN_TIMEOUT_MS = 2000;
/** How long a client may read nothing of a pending response. Node's check takes up to twice as long. */
const STALLED_READER_TIMEOUT_MS = 20_000;
/** A larger response is written at once, so that its memory is freed before the next request is handled. */
const MAX_BATCHED_BODY_LENGTH = 16 * 1024;

type NodeListener = (request: IncomingMessage, response: ServerResponse, next?: () => void) => void;

/**
 * Adapts a handler to `node:http`, or to Express middleware, where paths that it does not own go to `next`.
 * @param handler - The result of `createHttpHandler`.
 * @returns A request listener.
 * @example
 * app.use(nodeListener(handler));
 */
export function nodeListener(handler: HttpHandler): NodeListener {
  return (request, response, next) => {
    const incomingRequest = new NodeRequest(request, response);
    if (next !== undefined && !handler.owns(incomingRequest.path)) return next();
    handler
      .respond(incomingRequest)
      .then(async (reply) => {
        if (reply.stream === undefined && (reply.body?.length ?? 0) <= MAX_BATCHED_BODY_LENGTH)
          await waitForWriteTurn();
        writeResponse(reply, request, response);
      })
      .catch((error: Error) => {
        console.error("The Bowline handler could not send a response:", error);
        response.destroy();
      });
  };
}

type FastifyHook = (
  request: { readonly raw: IncomingMessage },
  reply: { readonly raw: ServerResponse; hijack(): unknown },
  done: () => void,
) => void;

/**
 * Adapts a handler to Fastify's `onRequest` hook, which runs before Fastify reads the body.
 * @param handler - The result of `createHttpHandler`.
 * @returns The hook.
 * @example
 * app.addHook("onRequest", fastifyHook(handler));
 */
export function fastifyHook(handler: HttpHandler): FastifyHook {
  const listener = nodeListener(handler);
  return (request, reply, done) => {
    if (handler.owns(new NodeRequest(request.raw, reply.raw).path)) {
      reply.hijack();
      listener(request.raw, reply.raw);
    }
    done();
  };
}

class NodeRequest implements IncomingRequest {
  readonly method: string;
  readonly path: string;
  readonly query: string;
  readonly verifySignature = verifySignature;
  readonly signJws = signJws;

  constructor(
    private readonly request: IncomingMessage & { originalUrl?: string; ip?: string },
    private readonly response: ServerResponse,
  ) {
    // Express strips the mount prefix from `url`.
    const url = request.originalUrl ?? request.url ?? "";
    const queryIndex = url.indexOf("?");
    this.method = request.method ?? "";
    this.path = queryIndex < 0 ? url : url.slice(0, queryIndex);
    this.query = queryIndex < 0 ? "" : url.slice(queryIndex + 1);
  }

  header(name: string): string | undefined {
    return this.request.headers[name] as string | undefined;
  }

  /** Express sets `ip` according to its `trust proxy` setting. */
  get remoteAddress(): string | undefined {
    return this.request.ip ?? this.request.socket.remoteAddress;
  }

  toRequest(): Request {
    const { headers, socket } = this.request;
    const origin = `${"encrypted" in socket ? "https" : "http"}://${headers.host ?? ""}`;
    const url = new URL(parseUrl(origin)?.origin ?? "http://localhost");
    url.pathname = this.path;
    url.search = this.query;
    // HTTP/2 pseudo-headers, such as `:path`, are not valid in `Headers`.
    const entries = Object.entries(headers).filter(([name]) => !name.startsWith(":"));
    return new Request(url, { method: this.method, headers: entries as [string, string][] });
  }

  readBody(maxBytes: number): Promise<Uint8Array | undefined> {
    return readRequestBody(this.request, maxBytes);
  }

  streamBody(): AsyncIterable<Uint8Array> {
    return streamRequestBody(this.request);
  }

  onDisconnect(listener: () => void): void {
    const { response } = this;
    if (response.destroyed) listener();
    else response.on("close", () => response.writableEnded || listener());
  }
}

let writeTurn: Promise<void> | undefined;

/**
 * Resolves after the requests of this event-loop turn are handled. Writing their responses together is faster than
 * alternating between handlers and system calls.
 */
function waitForWriteTurn(): Promise<void> {
  writeTurn ??= new Promise((resolve) =>
    setImmediate(() => {
      writeTurn = undefined;
      resolve();
    }),
  );
  return writeTurn;
}

function writeResponse(
  { status, headers, cookies, body, stream }: OutgoingResponse,
  request: IncomingMessage,
  response: ServerResponse,
): void {
  if (cookies !== undefined) response.appendHeader("set-cookie", cookies);
  if (stream !== undefined) {
    disconnectIfStalled(response);
    return void pipeline(stream.chunks, response.writeHead(status, headers), stream.close);
  }
  if (body !== undefined) headers["content-length"] = String(Buffer.byteLength(body));
  response.writeHead(status, headers).end(body);
  if (!response.writableFinished) disconnectIfStalled(response);
  if (!request.complete) setTimeout(() => request.complete || request.socket.destroy(), DRAIN_TIMEOUT_MS).unref();
}

/** Frees the memory of a response that its client has stopped reading. An idle stream has no unsent bytes. */
function disconnectIfStalled(response: ServerResponse): void {
  response.setTimeout(STALLED_READER_TIMEOUT_MS, () => response.writableLength > 0 && response.destroy());
}

/** Signs synchronously, in half the CPU time of WebCrypto and its thread pool. */
function signJws(header: string, payload: string, key: object): string {
  const signingInput = `${Buffer.from(header).toString("base64url")}.${Buffer.from(payload).toString("base64url")}`;
  const signature = sign(null, Buffer.from(signingInput, "latin1"), KeyObject.from(key as webcrypto.CryptoKey));
  return `${signingInput}.${signature.toString("base64url")}`;
}

/** The algorithms that clients commonly use. jose verifies the others. */
const HASH_BY_ALGORITHM = new Map([
  ["ES256", "sha256"],
  ["EdDSA", null],
  ["Ed25519", null],
]);

/**
 * Verifies a compact JWS on the thread pool, in about 60% of WebCrypto's time. Returns undefined for other algorithms.
 */
function verifySignature(jws: string, key: object, algorithm: string): Promise<boolean> | undefined {
  const hash = HASH_BY_ALGORITHM.get(algorithm);
  if (hash === undefined) return undefined;
  const signatureIndex = jws.lastIndexOf(".");
  const signingInput = Buffer.from(jws.slice(0, signatureIndex), "latin1");
  const signature = Buffer.from(jws.slice(signatureIndex + 1), "base64url");
  const options = { key: KeyObject.from(key as webcrypto.CryptoKey), dsaEncoding: "ieee-p1363" } as const;
  return new Promise((resolve) =>
    verify(hash, signingInput, options, signature, (error, isValid) => resolve(!error && isValid)),
  );
}
