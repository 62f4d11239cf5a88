import { isJsonObject, type Json, type JsonObject } from "./schema/json.js";

/** The property names that lead to a value. The empty path is the root itself. */
export type PropertyPath = readonly string[];

/** How a client requests each following page of a list. It is the parsed `pagination` option. */
export interface Pagination {
  /**
   * What `parameter` is set to for the next page: the value of `next` (`cursor`), its last value plus the number of
   * items (`offset`), its last value plus 1 (`page`), or the `id` of the last item (`after`). With `link`, the client
   * follows a URL instead: the value of `next`, or else the `rel="next"` URL of the `Link` header.
   */
  readonly style: "cursor" | "offset" | "page" | "after" | "link";
  /** The input property that selects the page. Undefined only for `link`. */
  readonly parameter: PropertyPath | undefined;
  /** The input property that sets the page size. */
  readonly limit: PropertyPath | undefined;
  /** The array of items in the result. Empty if the result is that array. */
  readonly items: PropertyPath;
  /** The next cursor or URL in the result: absent, null or empty on the last page. Only for `cursor` and `link`. */
  readonly next: PropertyPath | undefined;
  /** The id within an item. Defined only for `after`. */
  readonly id: PropertyPath | undefined;
  /** A boolean in the result that is false on the last page. */
  readonly hasMore: PropertyPath | undefined;
  /** The number of items on all pages, in the result. */
  readonly total: PropertyPath | undefined;
  /** The number of the first page. Defined only for `page`. */
  readonly firstPage: number | undefined;
}

/** The keys of the option that select a style. */
export const PAGINATION_STYLES: readonly Pagination["style"][] = ["cursor", "offset", "page", "after", "link"];

/** The keys of the option whose values are paths into the input. */
export const PAGINATION_PARAMETER_KEYS: readonly string[] = ["cursor", "offset", "page", "after", "limit"];

/** Parses an option value that matches its schema. Returns undefined if it selects no style. */
export function parsePagination(option: Json | undefined): Pagination | undefined {
  if (!isJsonObject(option)) return undefined;
  const style = PAGINATION_STYLES.find((key) => option[key] !== undefined);
  if (style === undefined) return undefined;
  return {
    style,
    parameter: style === "link" ? undefined : parsePath(option[style]),
    limit: parsePath(option.limit),
    items: parsePath(option.items) ?? [],
    next: style === "cursor" || style === "link" ? parsePath(option.next) : undefined,
    id: style === "after" ? (parsePath(option.id) ?? ["id"]) : undefined,
    hasMore: parsePath(option.hasMore),
    total: parsePath(option.total),
    firstPage: style === "page" ? Number(option.firstPage ?? 1) : undefined,
  };
}

/**
 * Converts `pagination` back to the value of the option, without its defaults.
 * @param mapInputPath - Rewrites `parameter` and `limit`, for example to their wire names.
 */
export function formatPagination(
  { style, parameter, limit, items, next, id, hasMore, total, firstPage }: Pagination,
  mapInputPath: (path: PropertyPath) => PropertyPath = (path) => path,
): JsonObject {
  const entries = Object.entries({
    [style]: parameter === undefined ? true : formatPath(mapInputPath(parameter)),
    limit: limit && formatPath(mapInputPath(limit)),
    next: next && formatPath(next),
    id: id && formatPath(id) !== "id" ? formatPath(id) : undefined,
    items: items.length > 0 ? formatPath(items) : undefined,
    hasMore: hasMore && formatPath(hasMore),
    total: total && formatPath(total),
    firstPage: firstPage === 1 ? undefined : firstPage,
  });
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined)) as JsonObject;
}

/** A path is dot-separated names, or a list of names if one contains a dot. */
function parsePath(value: Json | undefined): PropertyPath | undefined {
  return typeof value === "string" ? value.split(".") : (value as string[] | undefined);
}

function formatPath(path: PropertyPath): Json {
  return path.length > 0 && path.every((name) => /^[^.]+$/.test(name)) ? path.join(".") : [...path];
}
