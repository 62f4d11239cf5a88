import { createProblemError } from "../dispatch/problem-error.js";
import { readLimitedStream } from "../streams.js";
import type { IncomingRequest, OutgoingResponse } from "./messages.js";

const BODY_USED_MESSAGE = "Something read the request's body before the Bowline handler got it.";

/** Adapts a web-standard `Request`. */
export function fromWebRequest(request: Request): IncomingRequest {
  const { pathname, search } = new URL(request.url);
  return {
    method: request.method,
    path: pathname,
    query: search.slice(1),
    // Next.js drops `Content-Encoding` from a response but keeps its bytes, so nothing is compressed for its requests.
    header: (name) =>
      name === "accept-encoding" && "nextUrl" in request ? undefined : (request.headers.get(name) ?? undefined),
    toRequest: () => new Request(request.url, { method: request.method, headers: request.headers }),
    async readBody(maxBytes: number): Promise<Uint8Array | undefined> {
      if (request.bodyUsed) throw new Error(BODY_USED_MESSAGE);
      return readLimitedStream(request.body, maxBytes).catch(() => Promise.reject(createProblemError("cancelled")));
    },
    async *streamBody(): AsyncGenerator<Uint8Array> {
      if (request.bodyUsed) throw new Error(BODY_USED_MESSAGE);
      const reader = request.body?.getReader();
      while (reader !== undefined) {
        const { done, value } = await reader.read().catch(() => Promise.reject(createProblemError("cancelled")));
        if (done) return;
        yield value;
      }
    },
    onDisconnect(listener: () => void): void {
      if (request.signal.aborted) listener();
      else request.signal.addEventListener("abort", listener);
    },
  };
}

/** Converts to a web-standard `Response`, without the body if `method` is `HEAD`. */
export function toWebResponse(response: OutgoingResponse, method: string): Response {
  const { status, cookies, body, stream } = response;
  const headers: HeadersInit = cookies
    ? [...Object.entries(response.headers), ...cookies.map((cookie): [string, string] => ["set-cookie", cookie])]
    : response.headers;
  // Without `encodeBody`, workerd would compress a body that has `Content-Encoding` a second time.
  const init = { status, headers, encodeBody: "manual" };
  if (stream !== undefined) return new Response(toReadableStream(stream), init);
  return new Response(method === "HEAD" ? null : (body as BodyInit | undefined), init);
}

function toReadableStream({ chunks, close }: NonNullable<OutgoingResponse["stream"]>): ReadableStream<Uint8Array> {
  const encoder = new TextEncoder();
  return new ReadableStream({
    async pull(controller: ReadableStreamDefaultController<Uint8Array>): Promise<void> {
      const { done, value } = await chunks.next();
      if (done) controller.close();
      else controller.enqueue(typeof value === "string" ? encoder.encode(value) : value);
    },
    async cancel(): Promise<void> {
      close();
      await chunks.return(undefined);
    },
  });
}
