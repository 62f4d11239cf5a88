import { request as httpRequest, type IncomingMessage } from "node:http";
import { request as httpsRequest } from "node:https";
import { useAgent as createFilteringAgent } from "request-filtering-agent";
import { ConnectorError } from "../error.js";
import { isLoopbackPlatformUrl } from "../origins.js";

const MAX_RESPONSE_BYTES = 1 << 20;
const DEFAULT_TIMEOUT_MS = 10_000;

export interface PlatformRequestOptions {
  readonly method?: string | undefined;
  readonly headers?: Readonly<Record<string, string>> | undefined;
  readonly body?: string | undefined;
  readonly signal?: AbortSignal | null | undefined;
  readonly timeoutMs?: number | undefined;
}

/** Sends requests to URLs chosen by a model or a platform. Rejects private addresses at connect time, against SSRF. */
export class PlatformHttpClient {
  constructor(private readonly allowLoopback: boolean) {}

  /** Resolves once the whole response body has been read. */
  async send(url: string, options: PlatformRequestOptions = {}): Promise<Response> {
    const { method = "GET", headers, body, timeoutMs = DEFAULT_TIMEOUT_MS } = options;
    const { host, protocol } = new URL(url);
    if (isLoopbackPlatformUrl(url) && !this.allowLoopback) {
      const hint = "The user must start the connector as `bsig byoag connector --allow-loopback`.";
      throw new ConnectorError("invalid_domain", `${host} is a loopback address. ${hint}`);
    }
    const agent = createFilteringAgent(url, {
      allowIPAddressList: isLoopbackPlatformUrl(url) ? ["127.0.0.1", "::1"] : [],
    });
    const controller = new AbortController();
    const abort = (): void => controller.abort();
    const timer = setTimeout(abort, timeoutMs);
    options.signal?.addEventListener("abort", abort);
    try {
      options.signal?.throwIfAborted();
      const incoming = await new Promise<IncomingMessage>((resolve, reject) => {
        const request = protocol === "https:" ? httpsRequest : httpRequest;
        request(url, { method, headers, agent, signal: controller.signal }, resolve).on("error", reject).end(body);
      });
      return await readResponse(incoming, host);
    } catch (error) {
      if (error instanceof ConnectorError) throw error;
      const { code, message } = error as NodeJS.ErrnoException;
      if (code === undefined && /^DNS lookup .* is not allowed/.test(message)) {
        throw new ConnectorError("invalid_domain", `${host} is not at a public address.`);
      }
      const cause = controller.signal.aborted
        ? `no response in ${timeoutMs / 1000} seconds`
        : (code ?? "a malformed response");
      throw new ConnectorError("network_error", `The request to ${host} failed: ${cause}.`, true);
    } finally {
      clearTimeout(timer);
      options.signal?.removeEventListener("abort", abort);
      agent.destroy();
    }
  }
}

async function readResponse(incoming: IncomingMessage, host: string): Promise<Response> {
  const status = incoming.statusCode as number;
  if (status >= 300 && status < 400) {
    throw new ConnectorError("platform_error", `${host} responded with a redirect, which is never followed.`);
  }
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of incoming) {
    size += chunk.length;
    if (size > MAX_RESPONSE_BYTES)
      throw new ConnectorError("platform_error", `${host} responded with more than 1 MiB.`);
    chunks.push(chunk);
  }
  const headers = Object.entries(incoming.headers).map(([name, value]): [string, string] => [name, String(value)]);
  return new Response(size === 0 ? null : Buffer.concat(chunks), { status, headers });
}
