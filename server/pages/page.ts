import { sha256 } from "@noble/hashes/sha2.js";
import type { OutgoingResponse } from "../http/messages.js";
import { Html, type HtmlContent, html } from "./html.js";
import { PAGE_STYLE } from "./style.js";

/** Blocks scripts, framing, cross-origin window references, and form submission to other origins. */
const SECURITY_HEADERS: Readonly<Record<string, string>> = {
  "content-security-policy": `default-src 'none'; style-src 'sha256-${computeInlineHash(PAGE_STYLE)}'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'`,
  "x-frame-options": "DENY",
  "cross-origin-opener-policy": "same-origin",
  "cross-origin-resource-policy": "same-origin",
  "x-content-type-options": "nosniff",
  // With `no-referrer`, browsers would also omit the `Origin` of a form submission.
  "referrer-policy": "same-origin",
  "cache-control": "no-store",
};

export interface Page {
  readonly title: string;
  readonly body: HtmlContent;
  readonly status?: number;
  /** Links in the header. */
  readonly nav?: HtmlContent;
  readonly footer?: HtmlContent;
  /** If set, the browser reloads the page after this many seconds. */
  readonly refreshSeconds?: number | undefined;
}

/** Thrown to end a request with an HTML error page. */
export class PageError extends Error {
  constructor(
    readonly status: number,
    readonly title: string,
    readonly hint: HtmlContent,
  ) {
    super(title);
  }
}

/** Renders a complete HTML response with the security headers. */
export function renderPage(serverName: string, page: Page): OutgoingResponse {
  const { status = 200, refreshSeconds } = page;
  const text = renderDocument(serverName, page, html`<style>${new Html(PAGE_STYLE)}</style>`);
  const refresh = refreshSeconds !== undefined && { refresh: String(refreshSeconds) };
  return {
    status,
    headers: { ...SECURITY_HEADERS, ...refresh, "content-type": "text/html; charset=utf-8" },
    body: text,
  };
}

/**
 * Renders the layout that all pages of a server share.
 * @param serverName - The text of the header. Without it, the page has no header.
 * @param head - The page's stylesheet and script.
 */
export function renderDocument(serverName: string | undefined, { title, body, nav, footer }: Page, head: Html): string {
  return html`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title}${serverName !== undefined && html` · ${serverName}`}</title>
${head}
${serverName !== undefined && html`<header><div><b>${serverName}</b>${nav && html`<nav>${nav}</nav>`}</div></header>`}
<main>
<h1>${title}</h1>
${body}
</main>
${footer && html`<footer>${footer}</footer>`}
</html>
`.text;
}

export function createErrorPage({ status, title, hint }: PageError): Page {
  return { status, title, body: html`<p>${hint}</p>` };
}

/** Creates a 303 response with the security headers. */
export function createRedirect(location: string, headers: Record<string, string> = {}): OutgoingResponse {
  return { status: 303, headers: { ...SECURITY_HEADERS, ...headers, location } };
}

/** Renders the confirmation that the `done` query parameter selects, after the redirect that follows a POST. */
export function renderConfirmation(query: URLSearchParams, messages: ReadonlyMap<string, string>): HtmlContent {
  const message = messages.get(query.get("done") ?? "");
  return message && html`<p role="status">${message}</p>`;
}

/** Renders a future time as, for example, "in 14 minutes", because the user's time zone is unknown. */
export function renderRelativeTime(timestamp: number): Html {
  const minutes = Math.max(1, Math.round((timestamp - Date.now()) / 60_000));
  const [count, unit] =
    minutes < 120 ? [minutes, "minute"] : minutes < 2880 ? [minutes / 60, "hour"] : [minutes / 1440, "day"];
  const text = new Intl.RelativeTimeFormat("en").format(Math.round(count), unit as Intl.RelativeTimeFormatUnit);
  return html`<time datetime="${new Date(timestamp).toISOString()}">${text}</time>`;
}

/** Returns the base64 SHA-256 of an inline stylesheet or script, for a Content-Security-Policy. */
export function computeInlineHash(source: string): string {
  return btoa(String.fromCharCode(...sha256(new TextEncoder().encode(source))));
}
