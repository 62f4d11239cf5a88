import type { JsonObject } from "./schema/json.js";
import type { Schema } from "./schema/schema.js";

/** The REST mapping of a capability or a webhook, with the settings of its server and group merged in. */
export interface Rest {
  /** The HTTP method as it is sent, such as `GET`, `QUERY` or `PURGE`. */
  readonly method: string;
  /** The path template, with wire names in braces. For a webhook, its key in OpenAPI's `webhooks`. */
  readonly path: string;
  /** The parameters in the signature's order, except one that is the whole body. */
  readonly parameters: readonly RestParameter[];
  readonly body: RestBody | undefined;
  /** The success responses, then the error responses. */
  readonly responses: readonly RestResponse[];
  readonly operationId: string | undefined;
  readonly tags: readonly string[];
  /** The effective requirements: the server's, unless `overridesSecurity`. */
  readonly security: readonly SecurityRequirement[] | undefined;
  /** Whether the operation or its group declares `security`. */
  readonly overridesSecurity: boolean;
  /** The effective base URLs: the server's, unless `overridesServers`. */
  readonly servers: readonly RestServer[] | undefined;
  /** Whether the operation or its group declares `servers`. */
  readonly overridesServers: boolean;
  /** The `openapi` option: fields of the Operation Object that have no BSig equivalent. */
  readonly passthroughFields: JsonObject | undefined;
}

/** The part of an HTTP request that carries a parameter. `querystring` is the whole query string. */
export type ParameterLocation = "path" | "query" | "querystring" | "header" | "cookie" | "body";
/** OpenAPI's `style`: how a parameter's value is serialized. */
export type ParameterStyle =
  "simple" | "label" | "matrix" | "form" | "cookie" | "spaceDelimited" | "pipeDelimited" | "deepObject";

/** How one parameter of a signature is sent in an HTTP request. */
export interface RestParameter {
  /** The name in the signature. */
  readonly name: string;
  readonly wireName: string;
  /** `body` for a property of the request body, whose style is in the body's `encoding`. */
  readonly location: ParameterLocation;
  readonly style: ParameterStyle;
  readonly explode: boolean;
  readonly allowReserved: boolean;
  /** If set, the value is serialized as this media type, and `style` does not apply. */
  readonly mediaType: string | undefined;
  /**
   * Set for a path parameter whose value may contain slashes: a pattern in which `*` is one segment and `**` is any
   * number of them. It is `**` for `{rest+}`, and `shelves/*` for `{name=shelves/*}`.
   */
  readonly segments?: string | undefined;
  /** For a `querystring` parameter: OpenAPI's Encoding Objects, by property name. */
  readonly encoding?: Readonly<Record<string, JsonObject>> | undefined;
}

/** What a request body and a response declare beside the schema of their first media type. */
export interface RestContent {
  /** Whether the schema is an array whose items OpenAPI declares as the `itemSchema` of a sequential media type. */
  readonly hasItemSchema?: boolean | undefined;
  /**
   * By media type, the schema of each stream or multipart form that differs from that of the first media type. An
   * `itemSchema` is given as an array of it. They are also in `passthroughFields`, which is what is emitted.
   */
  readonly alternateSchemas?: Readonly<Record<string, Schema>> | undefined;
}

/** The request body of a REST operation. */
export interface RestBody extends RestContent {
  /** The parameter that is the whole body. If undefined, the body is an object of the parameters located in it. */
  readonly parameter: string | undefined;
  /** The accepted media types. A client sends the first. */
  readonly mediaTypes: readonly string[];
  /** OpenAPI's Encoding Objects (`style`, `explode`, `contentType`, ...), by the wire name of a form field. */
  readonly encoding: Readonly<Record<string, JsonObject>>;
  /** `example` or `examples`, as OpenAPI has them. */
  readonly exampleFields: JsonObject;
}

/** One declared response of a REST operation. */
export interface RestResponse extends RestContent {
  /** Such as `200`, `4XX` or `default`. */
  readonly status: string;
  readonly isError: boolean;
  readonly description: string;
  /** Undefined if the response has no body. */
  readonly schema: Schema | undefined;
  /** `schema` describes the first media type. Empty if the response has no body, or none is declared. */
  readonly mediaTypes: readonly string[];
  /** `example` or `examples`, as OpenAPI has them. */
  readonly exampleFields: JsonObject;
  /** OpenAPI's Header Objects, by name. */
  readonly headers: JsonObject | undefined;
}

/**
 * The required scopes, by security scheme. A request must meet one requirement of a list; an empty one allows anonymous
 * requests.
 */
export type SecurityRequirement = Readonly<Record<string, readonly string[]>>;

/** OpenAPI's Server Object. */
export interface RestServer extends JsonObject {
  url: string;
}

/** The API-wide settings from a server's `rest` and `openapi` options. */
export interface RestApi {
  readonly servers: readonly RestServer[] | undefined;
  readonly security: readonly SecurityRequirement[] | undefined;
  /** OpenAPI's Security Scheme Objects, by name. */
  readonly schemes: Readonly<Record<string, JsonObject>>;
  /** The `openapi` option: fields of the OpenAPI document that have no BSig equivalent. */
  readonly passthroughFields: JsonObject | undefined;
}
