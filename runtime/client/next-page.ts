import { InvalidValueError } from "./errors.js";
import type { PaginationInfo, SecretMover, TransportResponse } from "./transport.js";

/** Selects a page: a cursor, an offset, a page number, the id of the preceding item, or a URL. */
export type PageParam = string | number | bigint | Date;

const LINK_VALUE = /<([^<>]*)>((?:[^,"<]|"(?:[^"\\]|\\.)*")*)/g;
const LINK_PARAMETER = /;\s*([^\s=;]+)\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^\s;]*))/g;

/** Returns the value at `path` in `root`, or undefined if there is none. */
export function getValueAtPath(root: unknown, path: readonly string[] | undefined): unknown {
  return path?.reduce((value, name) => (value as Record<string, unknown> | undefined)?.[name], root);
}

/** Returns a copy of `root` that has `value` at `path`. */
export function withValueAtPath(root: unknown, [name, ...names]: readonly string[], value: unknown): unknown {
  if (name === undefined) return value;
  return { ...(root as object), [name]: withValueAtPath(getValueAtPath(root, [name]), names, value) };
}

/** What is known of a page that has been fetched. */
export interface FetchedPage {
  readonly request: SecretMover | undefined;
  readonly response: TransportResponse;
  readonly items: readonly unknown[];
  /** Undefined if the request selected no page. */
  readonly pageParam: PageParam | undefined;
  /** The number of items on the preceding pages that the caller has fetched. */
  readonly fetchedCount: number;
}

/**
 * Returns what selects the page after `page`, or undefined if it is the last. A page with fewer items than requested is
 * not taken for the last, because a server may cap the page size.
 */
export function findNextPageParam(pagination: PaginationInfo, page: FetchedPage): PageParam | undefined {
  const { style, next, id, hasMore, total, firstPage = 1 } = pagination;
  const { request, response, items, pageParam, fetchedCount } = page;
  const { result, http } = response;
  if (getValueAtPath(result, hasMore) === false) return undefined;
  if (style === "cursor" || style === "link") {
    const value = next ? getValueAtPath(result, next) : findNextLink(http?.headers.get("link") ?? "");
    if (value === undefined || value === null || value === "") return undefined;
    return style === "link" ? resolveLink(`${value}`, http?.url, request) : (value as PageParam);
  }
  if (items.length === 0) return undefined;
  if (style === "after") {
    const lastId = getValueAtPath(items[items.length - 1], id);
    if (lastId !== undefined && lastId !== null) return lastId as PageParam;
    throw new InvalidValueError("", `The last item has no \`${id?.join(".")}\`, which selects the next page.`);
  }
  const position = Number(pageParam ?? (style === "page" ? firstPage : 0));
  // The preceding pages are at least as long as this one.
  const precedingCount = style === "page" ? Math.max(fetchedCount, (position - firstPage) * items.length) : position;
  if (precedingCount + items.length >= Number(getValueAtPath(result, total) ?? Infinity)) return undefined;
  return position + (style === "page" ? 1 : items.length);
}

/** Returns the target of the first link with the relation type `next` in a `Link` header (RFC 8288). */
function findNextLink(header: string): string | undefined {
  for (const [, target, parameters = ""] of header.matchAll(LINK_VALUE)) {
    const relation = [...parameters.matchAll(LINK_PARAMETER)].find(([, name]) => name?.toLowerCase() === "rel");
    if (/(^|\s)next(\s|$)/i.test(relation?.[2] ?? relation?.[3] ?? "")) return target;
  }
  return undefined;
}

/**
 * Resolves `link` against the URL of its response. The request for that page rejects an invalid one. An API key that
 * the server copied from the query of `request` is removed, since callers cache links and send them to browsers.
 */
function resolveLink(link: string, responseUrl: string | undefined, request: SecretMover | undefined): string {
  try {
    const url = new URL(link, responseUrl || undefined);
    request?.moveSecrets?.(url, false);
    return url.href;
  } catch {
    return link;
  }
}
