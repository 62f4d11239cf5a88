/** The settings of a whole REST API. Generated files contain these types as data, so their names are fixed. */
export interface RestApi {
  /** May contain `{variables}`. */
  readonly baseUrl?: string;
  /** The defaults of the variables in base URLs. */
  readonly variables?: { readonly [name: string]: string };
  readonly schemes?: { readonly [name: string]: CredentialScheme };
  readonly security?: Security;
  /** Whether the server is the REST binding of bsig, which has tasks and dry runs. */
  readonly isBinding?: boolean;
}

/** How a credential is sent: in `Authorization` after a scheme name such as `Bearer`, or as a named parameter. */
export type CredentialScheme =
  { readonly authorization: string } | { readonly in: "header" | "query" | "cookie"; readonly name: string };

/** Any one of these sets of schemes suffices. */
export type Security = readonly (readonly string[])[];

/** The generated mapping of one capability to an HTTP request and response. */
export interface RestInfo {
  /** Such as `GET /invoices/{invoiceId}`. */
  readonly route: string;
  /** Only the path parameters that have a non-default name or encoding. */
  readonly path?: readonly ParameterInfo[];
  readonly query?: readonly ParameterInfo[];
  /** The parameter that is the whole query string. It is encoded like a body, and then escaped unless it is a form. */
  readonly querystring?: BodyInfo & { readonly parameter: string };
  readonly header?: readonly ParameterInfo[];
  readonly cookie?: readonly ParameterInfo[];
  readonly body?: BodyInfo;
  /** Where to send the input properties that are not listed as parameters. If absent, they are rejected. */
  readonly others?: "body" | "query";
  /** The format of a successful response, or a format per status. Defaults to `json`. */
  readonly reads?: ResponseFormat | { readonly [status: string]: ResponseFormat };
  /** `application/json` by default. */
  readonly accept?: string;
  /** What `operation.stream()` asks for and reads, in place of `accept` and `reads`. */
  readonly stream?: AlternateStream;
  /**
   * The format of each event's data by its name, if the types of the events differ. The data of an unlisted event is
   * JSON if it parses as that. The type of an item is then that of the whole `{ event, data }`.
   */
  readonly events?: { readonly [name: string]: "json" | "text" };
  /** The format of each declared error whose body is not JSON. */
  readonly errorReads?: { readonly [status: string]: ResponseFormat };
  /** `security` and `baseUrl` are present only if they differ from the API's. */
  readonly security?: Security;
  readonly baseUrl?: string;
}

interface AlternateStream {
  readonly reads: ResponseFormat;
  readonly accept: string;
  /** The path in the input of the boolean that asks for the stream. */
  readonly flag?: readonly string[];
  /** Whether the API streams unless the flag is false. */
  readonly isDefault?: boolean;
}

/**
 * How to decode a response body. `any` and `textOrBinary` select a format from the response's `Content-Type`, and
 * `jsonLines` also reads a JSON text sequence.
 */
export type ResponseFormat =
  "json" | "text" | "binary" | "textOrBinary" | "events" | "jsonEvents" | "jsonLines" | "nothing" | "any";

/** A plain string is a parameter with the default style for its location. */
export type ParameterInfo = string | ParameterDetails;

interface ParameterDetails extends PathEncoding {
  readonly name: string;
  readonly wireName?: string;
  /** Set for a required query or cookie parameter that may be null, an empty array or an empty object. */
  readonly required?: boolean;
}

export interface PathEncoding extends Encoding {
  /** Set for a path parameter that may have slashes: a pattern in which `*` is one segment, and `**` any number. */
  readonly segments?: string;
}

export interface Encoding {
  readonly style?:
    | "simple"
    | "label"
    | "matrix"
    | "form"
    | "cookie"
    | "spaceDelimited"
    | "pipeDelimited"
    | "deepObject";
  /** By default, true for `form` and `cookie` alone. */
  readonly explode?: boolean;
  readonly allowReserved?: boolean;
  /** The value is sent as text of this type, and has no style. */
  readonly contentType?: string;
}

export interface BodyInfo {
  /** `json` and `application/json` by default. */
  readonly as?: "json" | "form" | "multipart" | "raw";
  /** For a raw body, it may be a range or a comma-separated list, from which the type of the file selects. */
  readonly type?: string;
  /** The multipart media type that is sent in place of `type` if the body has a file. */
  readonly withFiles?: string;
  /** The input property that is the whole body. If absent, the body is an object of the unlisted properties. */
  readonly parameter?: string;
  /** The wire name of each body property that is renamed. */
  readonly wireNames?: { readonly [name: string]: string };
  /** By wire name. */
  readonly encoding?: { readonly [name: string]: Encoding };
}
