/** The `guides.ts` that version 0.1.0 generated imports `ConversionSchema` under this name. */
export type { ConversionSchema as Guide } from "../runtime/client/conversion-schema.js";
export * from "../runtime/client/core.js";
export * from "../runtime/client/pagination.js";
export * from "../runtime/mcp-transport/index.js";
export * from "../runtime/rest/index.js";
// For the functions.ts of `bsig build`.
export * from "../runtime/rest/linkable.js";
