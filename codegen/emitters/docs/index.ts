import type { Emitter } from "../emitter.js";
import type { DocsOptions } from "./options.js";

/**
 * Creates the emitter of a static reference site: a page for each operation and type, with search and example calls.
 * @param options - Where the site goes, and how the API is served.
 *
 * @example
 * export default defineConfig({
 *   source: "openapi.yaml",
 *   output: { kind: "custom", directory: "site", emitters: [createDocsEmitter({ mcp: false })] },
 * });
 */
export function createDocsEmitter(options: DocsOptions = {}): Emitter {
  return { name: "docs", emit: async (context) => (await import("./site.js")).emitSite(context, options) };
}
