import type { Capability } from "../../compiler/model.js";
import type { Pagination } from "../../compiler/pagination.js";
import { deduplicateIdentifiers } from "../text/identifiers.js";
import { formatStringLiteral } from "../text/literals.js";

const METHODS = [
  { method: "page", suffix: "Page", implementation: "fetchPage", summary: "Fetches one page" },
  { method: "pages", suffix: "Pages", implementation: "iteratePages", summary: "Iterates over the pages" },
  { method: "items", suffix: "Items", implementation: "iterateItems", summary: "Iterates over the items of all pages" },
] as const;

/** The names of an operation's pagination functions in functions.ts. */
export type PaginationFunctionNames = readonly [page: string, pages: string, items: string];

/** Names the functions of each paginated operation, such as `reposListPages`. An operation's own name has priority. */
export function getPaginationFunctionNames(
  functionNames: ReadonlyMap<Capability, string>,
): Map<Capability, PaginationFunctionNames> {
  const paginated = [...functionNames].filter(([{ pagination }]) => pagination !== undefined);
  const preferredNames = paginated.flatMap(([, name]) => METHODS.map(({ suffix }) => name + suffix));
  const names = deduplicateIdentifiers(preferredNames, paginated.length === 0 ? [] : [...functionNames.values()]);
  return new Map(
    paginated.map(([capability], index) => {
      const [page = "", pages = "", items = ""] = names.slice(index * METHODS.length, (index + 1) * METHODS.length);
      return [capability, [page, pages, items]];
    }),
  );
}

/** Builds the data for the runtime's `PaginationInfo`. */
export function buildPaginationInfo({ limit: _, items, firstPage, ...pagination }: Pagination): object {
  return { ...pagination, items: items.length > 0 ? items : undefined, firstPage: firstPage === 0 ? 0 : undefined };
}

/** Formats the type of a capability's pagination methods, and adds the runtime types that it uses to `imported`. */
export function formatPaginatedType(
  { pagination, rest }: Capability,
  [inputType, resultType]: readonly string[],
  imported: Set<string>,
): string {
  const path = `[${pagination?.items.map(formatStringLiteral).join(", ")}]`;
  imported.add("Paginated");
  if (rest !== undefined) imported.add("RestCallOptions");
  return `Paginated<${inputType}, ${resultType}, ${path}${rest === undefined ? "" : ", RestCallOptions"}>`;
}

/** Formats the pagination functions of the function `operationName`, whose methods have the type `paginatedType`. */
export function formatPaginationFunctions(
  operationName: string,
  names: PaginationFunctionNames,
  paginatedType: string,
  imported: Set<string>,
): string[] {
  imported.add("PaginationFunction");
  return [
    `type $${names[1]} = ${paginatedType};`,
    ...METHODS.map(
      ({ method, implementation, summary }, index) => `/** ${summary} of {@link ${operationName}}. */
export const ${names[index]}: PaginationFunction<$${names[1]}["${method}"]> =
  /* @__PURE__ */ runtime.definePagination(${operationName}, runtime.${implementation});`,
    ),
  ];
}
