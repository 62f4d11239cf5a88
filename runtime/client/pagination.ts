import { createClientError, translateValueErrors } from "./errors.js";
import { findNextPageParam, getValueAtPath, type PageParam, withValueAtPath } from "./next-page.js";
import type { Arguments, Connection, OperationDefinition } from "./operation-function.js";
import type { CallOptions, PaginationInfo, SecretMover } from "./transport.js";

export type { PageParam } from "./next-page.js";

/** One page of a list. */
export interface ResultPage<Result, Item> {
  /** What the operation itself returns. */
  readonly result: Result;
  readonly items: Item[];
  /** The `pageParam` of the next page. Undefined on the last page. */
  readonly nextPageParam: PageParam | undefined;
}

export interface PageOptions {
  /** The `nextPageParam` of the preceding page. By default, the input selects the page. */
  readonly pageParam?: PageParam | null | undefined;
}

/** The type of the items of the array at `Path` in `Result`. */
export type PageItem<Result, Path> = unknown extends Result
  ? unknown
  : Path extends [infer Name, ...infer Names]
    ? Result extends unknown
      ? Name extends keyof Result
        ? PageItem<Result[Name], Names>
        : never
      : never
    : Result extends readonly (infer Item)[]
      ? Item
      : never;

/** The methods of an operation that has the `pagination` option. `Path` leads to the items in `Result`. */
export interface Paginated<Input, Result, Path, Options = CallOptions> {
  /** Fetches one page. */
  page(...args: Arguments<Input, Options & PageOptions>): Promise<ResultPage<Result, PageItem<Result, Path>>>;
  /** Iterates over the pages. Each is fetched when the loop reaches it. */
  pages(
    ...args: Arguments<Input, Options & PageOptions>
  ): AsyncGenerator<ResultPage<Result, PageItem<Result, Path>>, void, undefined>;
  /** Iterates over the items of all pages. */
  items(...args: Arguments<Input, Options & PageOptions>): AsyncGenerator<PageItem<Result, Path>, void, undefined>;
}

/** A method of `Paginated` as a standalone function, which takes a connection first. */
export type PaginationFunction<Method> = Method extends (...args: infer Args) => infer Returned
  ? (connection: Connection, ...args: Args) => Returned
  : never;

type PageRequest = [
  operation: OperationDefinition,
  connection: Connection,
  input?: unknown,
  options?: (CallOptions & PageOptions) | undefined,
];
type UntypedPage = ResultPage<unknown, unknown>;

/** Returns the page, and the key of the `pageParam` that selected it. */
async function requestPage(
  [operation, connection, input, { pageParam: requestedParam, ...options } = {}]: PageRequest,
  fetchedCount: number,
): Promise<[page: UntypedPage, key: string]> {
  const { id, info } = operation;
  const pagination = info.pagination as PaginationInfo;
  const { parameter, items: itemsPath = [] } = pagination;
  const pageParam = requestedParam ?? (getValueAtPath(input, parameter) as PageParam | null | undefined) ?? undefined;
  const pageInput = parameter && pageParam !== undefined ? withValueAtPath(input, parameter, pageParam) : input;
  let request: SecretMover | undefined;
  function onPageRequest(sent: SecretMover): void {
    request = sent;
  }
  const pageOptions = parameter ? options : { ...options, pageUrl: pageParam, onPageRequest };
  const response = await operation.send(connection, pageInput, pageOptions);
  if (!parameter && response.http === undefined)
    throw new TypeError(`${id}: only the REST transport follows the link to the next page`);
  const { result } = response;
  const items = getValueAtPath(result, itemsPath) ?? [];
  if (!Array.isArray(items))
    throw createClientError(id, "invalid-output", {
      hint: `\`${["result", ...itemsPath].join(".")}\` is not an array.`,
    });
  const nextPageParam = translateValueErrors(id, "invalid-output", () =>
    findNextPageParam(pagination, { request, response, items, pageParam, fetchedCount }),
  );
  return [{ result, items, nextPageParam }, toPageKey(pageParam)];
}

function toPageKey(pageParam: PageParam | undefined): string {
  return `${pageParam?.valueOf() ?? ""}`;
}

/** Implements `Paginated.page`. A page that names itself as the next is the last. */
export async function fetchPage(...request: PageRequest): Promise<UntypedPage> {
  const [page, key] = await requestPage(request, 0);
  return toPageKey(page.nextPageParam) === key ? { ...page, nextPageParam: undefined } : page;
}

/** Implements `Paginated.pages`. It throws `invalid-output` if the server leads back to an earlier page. */
export async function* iteratePages(
  ...[operation, connection, input, options]: PageRequest
): AsyncGenerator<UntypedPage> {
  const createLoopError = (cause: string): Error =>
    createClientError(operation.id, "invalid-output", { hint: `The pagination does not advance: ${cause}.` });
  const usesCounter = /^(offset|page)$/.test(operation.info.pagination?.style as string);
  const visitedKeys = new Set<string>();
  let pageOptions = options;
  let fetchedCount = 0;
  let previousIds: string | undefined;
  for (;;) {
    const [page, key] = await requestPage([operation, connection, input, pageOptions], fetchedCount);
    const { items, nextPageParam: pageParam } = page;
    // A counter never repeats, so only the ids of the items show that the server ignores it.
    const ids = usesCounter ? items.map((item) => getValueAtPath(item, ["id"])).join() : "";
    if (/[^,]/.test(ids) && ids === previousIds) throw createLoopError("two consecutive pages have the same items");
    previousIds = ids;
    visitedKeys.add(key);
    // Some servers end a list with an empty page that repeats its cursor.
    const isLast = pageParam === undefined || (items.length === 0 && toPageKey(pageParam) === key);
    fetchedCount += items.length;
    yield isLast ? { ...page, nextPageParam: undefined } : page;
    if (isLast) return;
    if (visitedKeys.has(toPageKey(pageParam))) throw createLoopError("the server repeated an earlier cursor or link");
    // Each page is another call, so it needs its own idempotency key.
    const idempotencyKey = options?.idempotencyKey && `${options.idempotencyKey}-${visitedKeys.size}`;
    pageOptions = { ...options, pageParam, idempotencyKey };
  }
}

/** Implements `Paginated.items`. */
export async function* iterateItems(...request: PageRequest): AsyncGenerator<unknown> {
  for await (const { items } of iteratePages(...request)) yield* items;
}

/**
 * Creates a pagination function of functions.ts. Generated files call it by this name.
 * @param operation - The function of the paginated operation.
 * @param implementation - `fetchPage`, `iteratePages` or `iterateItems`.
 */
export function definePagination<Defined>(
  operation: OperationDefinition,
  implementation: (...request: PageRequest) => unknown,
): Defined {
  return implementation.bind(undefined, operation) as Defined;
}

/** Creates the methods of `Paginated`. Generated files pass it by this name in a `GroupTable`. */
export function createPaginationMethods(operation: OperationDefinition, connection: Connection): object {
  return {
    page: fetchPage.bind(undefined, operation, connection),
    pages: iteratePages.bind(undefined, operation, connection),
    items: iterateItems.bind(undefined, operation, connection),
  };
}
