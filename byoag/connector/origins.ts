import { canParseUrl, parseUrl } from "../../runtime/protocol/url.js";
import { ConnectorError } from "./error.js";

const LOOPBACK_HOSTNAME = /^(localhost|127\.0\.0\.1|\[::1\])$/;
const DOMAIN_PATTERN = /^([\p{L}\p{M}\p{N}.-]+|\[[\da-f:.]+\])(:\d{1,5})?$/iu;

/** Converts `host[:port]` to an origin: `http` for a loopback host, else `https`. */
export function domainToOrigin(domain: string): string {
  if (!DOMAIN_PATTERN.test(domain) || !canParseUrl(`https://${domain}`)) {
    throw new ConnectorError("invalid_domain", "The domain must be a host or host:port, with no scheme or path.");
  }
  const { origin } = new URL(`https://${domain}`);
  return isLoopbackPlatformUrl(origin) ? new URL(`http://${domain}`).origin : origin;
}

export function isLoopbackPlatformUrl(url: string): boolean {
  return LOOPBACK_HOSTNAME.test(parseUrl(url)?.hostname ?? "");
}

/** Whether `url` has this origin, and no credentials or fragment. */
export function isOnOrigin(url: string, origin: string): boolean {
  const parsed = parseUrl(url);
  return parsed?.origin === origin && !parsed.username && !parsed.password && !url.includes("#");
}
