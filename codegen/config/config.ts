import type { OpenApiVersion } from "../../compiler/emit/openapi-versions/index.js";
import type { Emitter } from "../emitters/emitter.js";
import type { IntegrationName } from "../emitters/integration-names.js";
import type { ImportExtension } from "../text/import-extension.js";

/** The default export of `bsig.config.ts`. Its paths are relative to that file. */
export type Config = ApiConfig | readonly ApiConfig[];

/** One API, and the directories that are generated from it. */
export interface ApiConfig {
  /** BSig, an OpenAPI document, an MCP tool list, or a Bowline or MCP server: a path or a URL. */
  readonly source: string;
  /** OpenAPI Overlays that patch the document, in order: paths, URLs or objects. */
  readonly overlays?: readonly (string | OverlayConfig)[];
  /** Lets a `$ref` read outside the document's directory or origin. */
  readonly allowOutside?: boolean;
  /** The environment variable with the bearer token of an MCP server. */
  readonly tokenEnv?: string;
  /** Other names for the SDKs of this API. Requests do not change. */
  readonly rename?: RenameConfig;
  /**
   * How the SDKs page through lists, by operation. A group's name, or `*`, selects every `read` operation whose types
   * match the option. `false` removes the iterators.
   */
  readonly pagination?: Readonly<Record<string, PaginationConfig | false>>;
  /** A string is the directory of a TypeScript SDK with the default options. */
  readonly output: string | OutputConfig | readonly (string | OutputConfig)[];
}

export type OutputConfig = SdkOutputConfig | BuildOutputConfig | CustomOutputConfig;

interface BaseOutputConfig {
  readonly directory: string;
  /** Generators of further files in `directory`. */
  readonly emitters?: readonly Emitter[];
}

/** An SDK, as `bsig sdk` writes it. */
export interface SdkOutputConfig extends BaseOutputConfig {
  readonly kind?: "sdk";
  /** The default is `typescript`. A Python SDK takes only `only`, `package` and `rest`. */
  readonly language?: "typescript" | "python";
  /** The groups, operations and webhooks to include, by their names after `rename`. */
  readonly only?: readonly string[];
  /** Writes a package that can be published: `name` or `name@version`. */
  readonly package?: string;
  /** The libraries to also generate code for, such as `["react-query", "zod", "msw"]`. */
  readonly with?: readonly IntegrationName[];
  /** Validates results and webhook payloads at run time. */
  readonly validate?: boolean;
  /** Represents dates as `Date` objects. */
  readonly dates?: boolean;
  /** Calls the REST binding of a bsig server, and also writes its OpenAPI document. */
  readonly rest?: boolean;
  /** Includes a Bowline server's descriptors, to compare later versions with. */
  readonly documents?: boolean;
  /** The extension of relative imports: `none` for Next.js, `ts` for Deno. The default is `js`. */
  readonly importExtension?: ImportExtension;
}

/** The documents, client and server of a BSig source, as `bsig build` writes them. */
export interface BuildOutputConfig extends BaseOutputConfig, Pick<SdkOutputConfig, "importExtension" | "with"> {
  readonly kind: "build";
  /** By default, all but `docs`. */
  readonly emit?: readonly ("schema" | "openapi" | "descriptors" | "client" | "server" | "docs")[];
  /** By default 3.1, or 3.2 if the API needs it. */
  readonly openapiVersion?: OpenApiVersion;
  /** The directory to which handler stubs are added, outside `directory`. */
  readonly handlers?: string;
  /** Also writes the OpenAPI document and the client of the REST binding. */
  readonly rest?: boolean;
}

/** Only the files of `emitters`. */
export interface CustomOutputConfig extends BaseOutputConfig, Pick<SdkOutputConfig, "only" | "dates"> {
  readonly kind: "custom";
  readonly emitters: readonly Emitter[];
}

/** Each key is a name that the SDK would have without any renames. */
export interface RenameConfig {
  readonly groups?: Readonly<Record<string, string>>;
  /**
   * By `group.name` or `operationId`, the new `name` or `group.name`. A function returns undefined to keep a name.
   * @example
   * operations: { "pets.listPets": "list", getInventory: "stock.get" }
   */
  readonly operations?: Readonly<Record<string, string>> | ((operation: OperationNames) => string | undefined);
  readonly types?: Readonly<Record<string, string>>;
}

/** What a rename function knows of an operation. The last three are undefined unless it is a REST operation. */
export interface OperationNames {
  readonly group: string;
  readonly name: string;
  readonly operationId: string | undefined;
  readonly method: string | undefined;
  readonly path: string | undefined;
}

/** Dot-separated property names, or a list of names if one contains a dot. */
export type PathConfig = string | readonly string[];

/** The value of BSig's `pagination` option. */
export type PaginationConfig = (
  | { readonly cursor: PathConfig; readonly next: PathConfig }
  | { readonly offset: PathConfig }
  | { readonly page: PathConfig; readonly firstPage?: 0 | 1 }
  | { readonly after: PathConfig; readonly id?: PathConfig }
  | { readonly link: true; readonly next?: PathConfig }
) & {
  /** The array in the result. Omit it if the result is the array. */
  readonly items?: PathConfig;
  /** The parameter for the page size. */
  readonly limit?: PathConfig;
  /** A boolean in the result that is false on the last page. */
  readonly hasMore?: PathConfig;
  /** The number of items on all pages, in the result. */
  readonly total?: PathConfig;
};

/** An OpenAPI Overlay. Only `actions` is required. */
export interface OverlayConfig {
  readonly overlay?: string;
  readonly info?: object;
  readonly actions: readonly {
    /** An RFC 9535 JSONPath query. */
    readonly target: string;
    readonly description?: string;
    /** Is merged into each target. */
    readonly update?: unknown;
    /** A query that selects the one value to merge into each target. */
    readonly copy?: string;
    readonly remove?: boolean;
  }[];
}

/**
 * Gives `bsig.config.ts` its types.
 * @param config - One API, or several.
 * @returns `config`, unchanged.
 * @example
 * export default defineConfig({ source: "openapi.yaml", output: "src/api" });
 */
export function defineConfig(config: Config): Config {
  return config;
}
