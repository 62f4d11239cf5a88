import { formatStringLiteral } from "../../text/literals.js";
import { formatGeneratedModule, formatTypeImport } from "../../text/module.js";

const BODY = `type Operation<Input, Result, Options> = Pick<OperationDefinition, "target"> & {
  readonly "~types"?: { input: Input; result: Result; options: Options };
};
type Call = (connection: Connection, input: unknown, options: object) => Promise<unknown>;

/** The options of a call, without \`signal\`, which the query provides. */
export type QueryCallOptions<Options> = Omit<Options, "signal"> & {
  /** Is added to the key. Set it if the result depends on the connection or on these options, such as on a tenant. */
  scope?: string;
};

/** TanStack Query rejects \`undefined\` as data. */
type Data<Result> = [Result] extends [void] ? null : Result;
type QueryArguments<Input, Options> = Arguments<Input, QueryCallOptions<Options>>;

export interface Query<Result, Skip = never> {
  queryKey: DataTag<QueryKey, Result, DefaultError>;
  queryFn: ((context: { signal: AbortSignal }) => Promise<Result>) | Skip;
}

export interface InfiniteQuery<Page, Param, Skip = never> {
  queryKey: DataTag<QueryKey, InfiniteData<Page, Param | null>, DefaultError>;
  queryFn: ((context: { signal: AbortSignal; pageParam: Param | null }) => Promise<Page>) | Skip;
  initialPageParam: Param | null;
  getNextPageParam: (page: Page) => Param | undefined;
}

export interface Mutation<Input, Result> {
  mutationKey: QueryKey;
  mutationFn: (input: Record<never, never> extends Input ? Input | void : Input) => Promise<Result>;
}

/** Returns the options for \`useQuery\` and its relatives. \`skipToken\` in place of the input disables the query. */
export interface QueryFactory<Input, Result, Options> {
  (connection: Connection, ...args: QueryArguments<Input, Options>): Query<Data<Result>>;
  (connection: Connection, input: Input | SkipToken, options?: QueryCallOptions<Options>): Query<Data<Result>, SkipToken>;
}

/** Returns the options for \`useInfiniteQuery\` and its relatives. Each page has \`items\` and the whole \`result\`. */
export interface InfiniteQueryFactory<Input, Page, Param, Options> {
  (connection: Connection, ...args: QueryArguments<Input, Options>): InfiniteQuery<Page, Param>;
  (connection: Connection, input: Input | SkipToken, options?: QueryCallOptions<Options>): InfiniteQuery<Page, Param, SkipToken>;
}

/** Returns the options for \`useMutation\`. */
export type MutationFactory<Input, Result, Options> = (
  connection: Connection,
  options?: Options,
) => Mutation<Input, Result>;

/** Returns the key of the query with this input. As a filter, it matches each query whose input includes \`input\`. */
export type KeyFactory<Input> = (input?: Partial<Input>) => QueryKey;

export function defineKey<Input, Result, Options>(operation: Operation<Input, Result, Options>): KeyFactory<Input> {
  return (input) => createKey(operation, input);
}

/** Creates the query of any function in functions.ts, such as a search that is a POST. */
export function defineQuery<Input, Result, Options>(
  operation: Operation<Input, Result, Options>,
): QueryFactory<Input, Result, Options> {
  return ((connection: Connection, input: unknown, { scope, ...options }: { scope?: string } = {}) => {
    const queryFn = async ({ signal }: { signal: AbortSignal }) =>
      (await (operation as unknown as Call)(connection, input, { ...options, signal })) ?? null;
    return { queryKey: createKey(operation, input, scope), queryFn: isSkipToken(input) ? input : queryFn };
  }) as never;
}

export function defineInfiniteQuery<Input, Result, Options, Page extends { nextPageParam: unknown }>(
  operation: Operation<Input, Result, Options>,
  getPage: (...args: never) => Promise<Page>,
): InfiniteQueryFactory<Input, Page, NonNullable<Page["nextPageParam"]>, Options> {
  return ((connection: Connection, input: unknown, { scope, ...options }: { scope?: string } = {}) => {
    const queryFn = ({ signal, pageParam }: { signal: AbortSignal; pageParam: unknown }) =>
      (getPage as unknown as Call)(connection, input, { ...options, signal, pageParam });
    return {
      queryKey: [...createKey(operation, input, scope), "infinite"],
      queryFn: isSkipToken(input) ? input : queryFn,
      initialPageParam: null,
      getNextPageParam: (page: Page) => page.nextPageParam,
    };
  }) as never;
}

export function defineMutation<Input, Result, Options>(
  operation: Operation<Input, Result, Options>,
): MutationFactory<Input, Result, Options> {
  return (connection, options) => ({
    mutationKey: [API_KEY, operation.target.group, operation.target.name],
    mutationFn: (input) => (operation as unknown as Call)(connection, input, options ?? {}) as Promise<Result>,
  });
}

function isSkipToken(input: unknown): input is symbol {
  return typeof input === "symbol";
}

function createKey({ target }: Pick<OperationDefinition, "target">, input: unknown = {}, scope?: string): QueryKey {
  const inputKey = isSkipToken(input) ? "skipped" : toKeyValue(input);
  return [API_KEY, target.group, target.name, inputKey, ...(scope === undefined ? [] : [{ scope }])];
}

const fileIds = new WeakMap<object, number>();
let fileCount = 0;

/** Converts an input to JSON, since TanStack Query cannot hash a bigint and sees all files as equal. */
function toKeyValue(value: unknown): unknown {
  if (typeof value === "bigint") return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
  if (typeof value !== "object" || value === null) return value;
  if (value instanceof Date) return value.toJSON();
  if (Array.isArray(value)) return value.map(toKeyValue);
  if (value instanceof Blob || value instanceof ArrayBuffer || ArrayBuffer.isView(value)) {
    if (!fileIds.has(value)) fileIds.set(value, ++fileCount);
    return { file: fileIds.get(value) };
  }
  const entries = Object.entries(value).filter(([, item]) => item !== undefined);
  return Object.fromEntries(entries.map(([name, item]) => [name, toKeyValue(item)]));
}`;

/**
 * Generates query-helpers.ts. It builds plain objects and imports only types, so it suits every framework's adapter.
 * @param apiKey - The first item of each key.
 */
export function generateHelpersModule(packageName: string, runtime: string, apiKey: string): string {
  const imports = [
    formatTypeImport(["DataTag", "DefaultError", "InfiniteData", "QueryKey", "SkipToken"], packageName),
    formatTypeImport(["Arguments", "Connection", "OperationDefinition"], runtime),
  ];
  return formatGeneratedModule(imports, [`const API_KEY = ${formatStringLiteral(apiKey)};`, BODY]);
}
