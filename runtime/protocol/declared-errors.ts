/** The `Errors` of a capability that declares none. Others look like `{ 404: NotFound; "4XX": ApiError }`. */
export type NoErrors = Record<never, never>;

type StatusRange<Status extends string | number> = `${Status}` extends `${infer Digit}${string}` ? `${Digit}XX` : never;
type LookupOr<Errors, Key, Fallback> = Key extends keyof Errors ? Errors[Key] : Fallback;

/** The payload that `Errors` declares for a status, or `never`. */
export type ErrorData<Errors, Status extends string | number> = LookupOr<
  Errors,
  Status,
  LookupOr<Errors, `${Status}`, LookupOr<Errors, StatusRange<Status>, LookupOr<Errors, "default", never>>>
>;

/** Returns the most specific of `keys` that covers `status`: `"404"`, then `"4XX"`, then `"default"`. */
export function findStatusKey(status: number, keys: readonly string[]): string | undefined {
  return [`${status}`, `${`${status}`[0]}XX`, "default"].find((key) => keys.includes(key));
}
