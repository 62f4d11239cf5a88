import { PassThrough, Writable } from "node:stream";
import {
  type JSONRPCMessage,
  type JSONRPCRequest,
  PROTOCOL_VERSION_META_KEY,
  type RequestId,
  SdkHttpError,
} from "@modelcontextprotocol/client";
import { findInexactNumber } from "../../runtime/protocol/json-numbers.js";
import { toPrintable } from "../printable.js";
import { printWarning } from "../terminal.js";
import type { HttpConnection } from "./http-transport.js";
import type { ServerStreams } from "./server-process.js";
import { SignInError } from "./sign-in.js";

const INVALID_PARAMS = -32602;
const INTERNAL_ERROR = -32603;
const CLOSE_TIMEOUT_MS = 1000;

interface OpenRequest {
  readonly message: JSONRPCRequest;
  readonly controller: AbortController;
}

/** Presents a server at a URL as a process with JSON-RPC lines on its standard streams. */
export class RemoteServer implements ServerStreams {
  /** Takes one whole message per write. */
  readonly stdin: Writable = new Writable({
    decodeStrings: false,
    write: (line: string, _encoding, done) => void this.sendLine(line).finally(done),
  });
  readonly stdout: PassThrough = new PassThrough();
  private resolveExit: ((code: number) => void) | undefined;
  readonly exited: Promise<number> = new Promise((resolve) => {
    this.resolveExit = resolve;
  });
  private readonly openRequests = new Map<RequestId, OpenRequest>();
  private onResponse: (() => void) | undefined;

  private readonly transport: HttpConnection["transport"];

  constructor({ transport, signIn }: HttpConnection) {
    this.transport = transport;
    transport.onclose = (): void => signIn?.cancel();
    transport.onmessage = (message): void => this.receive(message);
    void transport.start();
  }

  /** Waits up to `graceMs` for the open requests, and then ends the session. */
  async stop(graceMs: number): Promise<void> {
    if (this.stdout.writableEnded) return;
    const idle = new Promise<void>((resolve) => {
      this.onResponse = (): void => {
        const requests = [...this.openRequests.values()];
        // A subscription has no response to wait for.
        if (requests.every(({ message }) => message.method === "subscriptions/listen")) resolve();
      };
      this.stdin.end(() => this.onResponse?.());
    });
    await waitWithTimeout(idle, graceMs);
    await waitWithTimeout(this.transport.terminateSession(), CLOSE_TIMEOUT_MS);
    await this.close(0);
  }

  private async close(exitCode: number): Promise<void> {
    this.stdout.end();
    this.resolveExit?.(exitCode);
    await this.transport.close();
  }

  /** Requests run concurrently. Other messages are awaited, so that `notifications/initialized` arrives first. */
  private async sendLine(line: string): Promise<void> {
    const message: JSONRPCMessage = JSON.parse(line);
    if ("method" in message && "id" in message) return void this.sendRequest(message, line);
    if ("method" in message && message.method === "notifications/cancelled") {
      const id = message.params?.requestId as RequestId;
      const request = this.openRequests.get(id);
      this.openRequests.delete(id);
      request?.controller.abort();
      // In the current revision, closing the request is the cancellation.
      if (request === undefined || request.message.params?._meta?.[PROTOCOL_VERSION_META_KEY] !== undefined) return;
    }
    await this.transport.send(message).catch(printSendError);
  }

  private async sendRequest(message: JSONRPCRequest, line: string): Promise<void> {
    const { id } = message;
    const controller = new AbortController();
    this.openRequests.set(id, { message, controller });
    const reject = (error: { code: number; message: string; data?: unknown }): void => {
      if (this.openRequests.get(id)?.message === message) this.receive({ jsonrpc: "2.0", id, error });
    };
    const rejectWithoutResponse = (reason: string): void =>
      reject({
        code: INTERNAL_ERROR,
        message: `The MCP server ${reason}. The request may have been executed.`,
        data: { outcome: "unknown" },
      });
    const inexactNumber = findInexactNumber(line)?.[0];
    if (inexactNumber !== undefined) {
      const text = `The number ${inexactNumber.slice(0, 40)} would be rounded, so the request was not sent.`;
      return reject({ code: INVALID_PARAMS, message: text });
    }
    try {
      const onRequestStreamEnd = (): void => rejectWithoutResponse("closed the connection");
      await this.transport.send(message, { requestSignal: controller.signal, onRequestStreamEnd });
    } catch (error) {
      if (controller.signal.aborted || this.stdout.writableEnded) return;
      const status = error instanceof SdkHttpError ? error.status : undefined;
      // An older server rejects this probe, and the host then sends `initialize`.
      if (!(message.method === "server/discover" && status === 400)) printSendError(error);
      if (error instanceof SignInError)
        reject({ code: INTERNAL_ERROR, message: "The user is not signed in to the MCP server. Nothing was done." });
      else if (status === undefined || status >= 500) rejectWithoutResponse("did not respond");
      else reject({ code: INTERNAL_ERROR, message: `The MCP server rejected the request with HTTP ${status}.` });
      // The session has expired, and only a new handshake by the host can start another.
      if (status === 404 && this.transport.sessionId !== undefined) await this.close(1);
    }
  }

  private receive(message: JSONRPCMessage): void {
    if (this.stdout.writableEnded) return;
    this.stdout.write(`${JSON.stringify(message)}\n`);
    if ("method" in message || message.id === undefined) return;
    const isHandshake = this.openRequests.get(message.id)?.message.method === "initialize";
    if (isHandshake && "result" in message) this.transport.setProtocolVersion(String(message.result.protocolVersion));
    this.openRequests.delete(message.id);
    this.onResponse?.();
  }
}

function printSendError(error: unknown): void {
  printWarning(`a message to the MCP server failed: ${toPrintable(String((error as Error).message).slice(0, 300))}`);
}

/** Resolves when `work` settles, or after `timeoutMs`. */
function waitWithTimeout(work: Promise<unknown>, timeoutMs: number): Promise<unknown> {
  let timer: NodeJS.Timeout | undefined;
  const timeout = new Promise((resolve) => {
    timer = setTimeout(resolve, timeoutMs);
  });
  return Promise.race([work.catch(() => {}), timeout]).finally(() => clearTimeout(timer));
}
