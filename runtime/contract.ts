import type { GroupEntry } from "./protocol/discovery.js";
import type { AsyncMode, Effect } from "./protocol/terms.js";

/** JSON Schema 2020-12. The server applies every `default`, so a contract contains only those that it should apply. */
export type Schema = boolean | SchemaObject;
export type SchemaObject = { readonly [keyword: string]: unknown } & { readonly [Keyword in KnownKeyword]?: unknown };

/** The keywords that the runtime reads as properties, which `noPropertyAccessFromIndexSignature` requires to be declared. */
type KnownKeyword =
  | (
      | "type"
      | "const"
      | "enum"
      | "default"
      | "format"
      | "contentEncoding"
      | "contentMediaType"
      | "readOnly"
      | "writeOnly"
    )
  | ("properties" | "patternProperties" | "additionalProperties" | "unevaluatedProperties" | "propertyNames")
  | ("required" | "dependencies" | "dependentRequired" | "dependentSchemas")
  | ("items" | "prefixItems" | "unevaluatedItems" | "contains")
  | ("allOf" | "anyOf" | "oneOf" | "not" | "if" | "then" | "else" | "$dynamicAnchor" | "$recursiveAnchor");

/** Marks a REST parameter outside the body, which an input has even if its type is read-only. */
export const PARAMETER_KEYWORD = "x-bsig-parameter";

/** The generated description of an API that a server enforces. Each schema in it is compiled on first use. */
export interface Contract {
  /** The server's id in provenance and receipts: its publisher, such as `did:web:billing.example.com`. */
  readonly server: string;
  /** The capabilities, by group name and then by capability name. */
  readonly groups: { readonly [group: string]: GroupContract };
  /** The targets of `{ $ref: "#/$defs/<name>" }`. */
  readonly types?: { readonly [name: string]: Schema };
  /** The document that any other local reference, such as `#`, points into. */
  readonly root?: Schema;
}

/** A contract that can be served over HTTP. */
export interface HttpContract extends Contract {
  readonly discovery: Discovery;
}

/** The discovery documents of a server. They are strings, because each digest covers their exact bytes. */
export interface Discovery {
  readonly name: string;
  readonly publisher?: string | undefined;
  readonly base?: string | undefined;
  readonly issuer?: string | undefined;
  readonly groups: readonly GroupDiscovery[];
  readonly openapi: string;
}

export interface GroupDiscovery {
  readonly entry: GroupEntry;
  readonly document: string;
  readonly docs: string;
}

export type GroupContract = { readonly [capability: string]: CapabilityContract };

export interface CapabilityContract {
  readonly effect: Effect;
  readonly idempotent: boolean;
  readonly async: AsyncMode;
  readonly scopes: readonly string[];
  /** Whether each call needs approval. */
  readonly stepUp: boolean;
  /** Whether REST serves it without credentials. */
  readonly public?: true;
  readonly version: string;
  readonly input: Schema;
  /** Absent for `void`. */
  readonly output?: Schema;
  /** True for `Stream<T>`, in which case `output` is the schema of `T[]`. */
  readonly stream?: true;
  /** True if the whole output is one `binary`. */
  readonly download?: true;
  readonly upload?: UploadContract;
  /** The type of `wouldDo`: null for `void`, absent where there is no dry run. */
  readonly dryRun?: Schema | null;
  /** The name of the dry run's handler. It is `<name>DryRun` unless the group has a capability of that name. */
  readonly dryRunHandler?: string;
  /** The payloads of declared errors, by `"404"`, `"4XX"` or `"default"`; null for `void`. */
  readonly errors?: { readonly [status: string]: Schema | null };
}

export interface UploadContract {
  /** The limit on the total size of one call's files. */
  readonly maxBytes: number;
  /** The path of each `binary` in the input. Null stands for every item of an array. */
  readonly files: readonly (readonly (string | null)[])[];
}
