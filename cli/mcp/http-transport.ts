import { StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { parseUrl } from "../../runtime/protocol/url.js";
import { InputError, UsageError } from "../errors.js";
import type { McpFlags } from "./flags.js";
import { isSecureOrLoopbackUrl, McpSignIn } from "./sign-in.js";

export interface HttpConnection {
  readonly transport: StreamableHTTPClientTransport;
  /** Undefined with `--token-env`. */
  readonly signIn?: McpSignIn;
}

/** Creates the transport to the server at the URL in `server`, with the token of `--token-env` or else with OAuth. */
export function createHttpConnection([address = "", ...args]: readonly string[], flags: McpFlags): HttpConnection {
  if (args.length > 0) throw new UsageError("a server at a URL takes no arguments");
  const url = parseUrl(address);
  if (url === undefined || url.username !== "" || url.password !== "") {
    throw new UsageError("the server's URL must be valid, and contain no user name or password");
  }
  const { tokenEnv } = flags;
  if (tokenEnv === undefined) {
    const signIn = new McpSignIn(url, flags);
    return { transport: new StreamableHTTPClientTransport(url, { fetch: signIn.fetch }), signIn };
  }
  const token = process.env[tokenEnv]?.trim() ?? "";
  if (!/^[!-~]+$/.test(token)) throw new InputError(`the variable ${tokenEnv} holds no token`);
  if (!isSecureOrLoopbackUrl(url)) throw new UsageError("a token is sent only over https, or to this machine");
  const requestInit = { headers: { authorization: `Bearer ${token}` } };
  return { transport: new StreamableHTTPClientTransport(url, { requestInit }) };
}
