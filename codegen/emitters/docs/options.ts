/** The options of `createDocsEmitter`. */
export interface DocsOptions {
  /** The site's directory within the output directory. By default, the output directory itself. */
  readonly directory?: string | undefined;
  /** The http or https URL that the routes are under. By default, the API's first server. */
  readonly baseUrl?: string | undefined;
  /**
   * Whether bsig's REST binding serves the API, so that every capability has a route and needs a credential. By default
   * true, except for MCP tools, and where every operation has a route and the API declares `security` or has an
   * unreviewed effect.
   */
  readonly rest?: boolean | undefined;
  /** The settings of the MCP endpoint, or false to omit the MCP calls. */
  readonly mcp?:
    | false
    | {
        readonly url?: string | undefined;
        /** The value of `--mcp-tools`, with the same default. */
        readonly tools?: "eager" | "search" | undefined;
      }
    | undefined;
  /** The module from which the TypeScript calls import `createClient`. By default `./sdk/index.js`. */
  readonly sdkImport?: string | undefined;
}
