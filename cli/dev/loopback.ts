import { once } from "node:events";
import { createServer, type IncomingMessage, type RequestListener, type Server, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { LOOPBACK_NAMES } from "../../server/http/loopback.js";
import { getErrorCode } from "../errors.js";

const NO_IPV6_ERROR_CODES = ["EADDRNOTAVAIL", "EAFNOSUPPORT"];

export interface LoopbackServer {
  /** Such as `http://localhost:4400`. It uses the host name, because a did:web cannot contain an IP address. */
  readonly origin: string;
  /** Requests wait until this is called. */
  serve(listener: RequestListener): void;
  /** Also closes active connections. */
  close(): Promise<void>;
}

/** Binds both 127.0.0.1 and ::1, so that no other program can serve this port under the name `localhost`. */
export async function listenOnLoopback(port: number): Promise<LoopbackServer> {
  let serve: (listener: RequestListener) => void = () => {};
  const listenerPromise = new Promise<RequestListener>((resolve) => {
    serve = resolve;
  });
  const onRequest = async (request: IncomingMessage, response: ServerResponse): Promise<void> =>
    (await listenerPromise)(request, response);

  const servers = [createServer(onRequest), createServer(onRequest)] as const;
  const close = async (): Promise<void> => void (await Promise.all(servers.map(closeServer)));
  await once(servers[0].listen(port, "127.0.0.1"), "listening");
  const boundPort = (servers[0].address() as AddressInfo).port;
  try {
    await once(servers[1].listen(boundPort, "::1"), "listening");
  } catch (error) {
    if (!NO_IPV6_ERROR_CODES.includes(getErrorCode(error) ?? "")) {
      await close();
      if (port === 0 && getErrorCode(error) === "EADDRINUSE") return listenOnLoopback(0);
      throw error;
    }
  }
  return { origin: new URL(`http://localhost:${boundPort}`).origin, serve, close };
}

function closeServer(server: Server): Promise<void> {
  return new Promise((resolve) => {
    server.close(() => resolve());
    server.closeAllConnections();
  });
}

/** Guards against DNS rebinding and cross-site requests. Returns the reason to reject the request, or undefined. */
export function checkHostAndOrigin(
  { headers }: IncomingMessage,
  origin: string,
  allowedOrigins: readonly string[] = [],
): string | undefined {
  const ownOrigins = LOOPBACK_NAMES.map((name) => origin.replace("localhost", name));
  if (!ownOrigins.includes(`http://${headers.host?.toLowerCase()}`))
    return `The Host is not this server's. Use ${origin}.`;
  const isAllowed = headers.origin === undefined || [...ownOrigins, ...allowedOrigins].includes(headers.origin);
  return isAllowed
    ? undefined
    : `Pages of the Origin ${headers.origin} may not call. If it is yours, start bsig dev with --allow-origin.`;
}
