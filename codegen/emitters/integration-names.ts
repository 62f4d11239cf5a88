/** The framework adapters of TanStack Query, with their packages. */
export const QUERY_PACKAGES = {
  "react-query": "@tanstack/react-query",
  "vue-query": "@tanstack/vue-query",
  "solid-query": "@tanstack/solid-query",
} as const;

export type IntegrationName = "zod" | "msw" | keyof typeof QUERY_PACKAGES;

/** The values of `--with`: the built-in emitters whose files lie beside the TypeScript client. */
export const INTEGRATION_NAMES = ["zod", "msw", ...Object.keys(QUERY_PACKAGES)] as readonly IntegrationName[];
