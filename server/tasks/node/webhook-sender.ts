import { isSecureUrl } from "../../../runtime/protocol/http.js";
import { parseUrl } from "../../../runtime/protocol/url.js";
import type { WebhookSender } from "../webhooks.js";

const TIMEOUT_MS = 10_000;

export interface WebhookSenderOptions {
  /** The allowed webhook URLs of each `client_id`. A URL that ends in `/` allows every URL under it. */
  readonly allow: Readonly<Record<string, readonly string[]>>;
  /** Non-public IP addresses or CIDR ranges that webhooks may be sent to. Default: none. */
  readonly privateAddresses?: readonly string[] | undefined;
}

/**
 * Creates the value of the server's `webhooks` option. The sender checks the IP address at connection time, and follows
 * no redirects.
 * @param options - The allowed URLs and private addresses.
 * @returns A sender that signs each webhook according to RFC 9421.
 * @throws If a URL in `allow` is neither HTTPS nor on `localhost`, or contains credentials.
 * @example
 * const webhooks = webhookSender({ allow: { chat: ["https://chat.example.com/hooks/"] } });
 */
export function webhookSender({ allow, privateAddresses = [] }: WebhookSenderOptions): WebhookSender {
  const allowed = new Map(Object.entries(allow).map(([client, urls]) => [client, urls.map(normalizeCallbackUrl)]));
  return {
    allows({ client }, url) {
      // The receiver's router might decode an escaped slash and so resolve a path outside `prefix`.
      const isUnderPrefix = (prefix: string): boolean =>
        prefix.endsWith("/") && url.href.startsWith(prefix) && !/%2f|%5c/i.test(url.pathname);
      return allowed.get(client)?.some((entry) => entry === url.href || isUnderPrefix(entry)) ?? false;
    },
    async send(url, notice, key, signal) {
      const [{ createSignedHeaders }, { useAgent: createFilteringAgent }, { request }] = await Promise.all([
        import("./webhook-signature.js"),
        import("request-filtering-agent"),
        url.startsWith("https:") ? import("node:https") : import("node:http"),
      ]);
      const body = Buffer.from(JSON.stringify(notice));
      const headers = await createSignedHeaders(url, body, key);
      const agent = createFilteringAgent(url, { allowIPAddressList: [...privateAddresses] });
      const status = await new Promise<number>((resolve, reject) => {
        const outgoing = request(url, { method: "POST", headers, agent, signal }, (response) => {
          resolve(response.statusCode ?? 0);
          response.destroy();
        });
        const timer = setTimeout(
          () => outgoing.destroy(new Error(`The webhook request timed out after ${TIMEOUT_MS} ms.`)),
          TIMEOUT_MS,
        );
        outgoing.on("error", reject).on("close", () => clearTimeout(timer));
        outgoing.end(body);
      });
      if (status < 200 || status > 299)
        throw new Error(`The callback at ${new URL(url).origin} responded with status ${status}.`);
    },
  };
}

function normalizeCallbackUrl(text: string): string {
  const url = parseUrl(text);
  if (url !== undefined && isSecureUrl(url) && !url.username && !url.password) return url.href;
  throw new Error(`The callback ${url?.origin ?? text} must be an HTTPS URL without a user name or password.`);
}
