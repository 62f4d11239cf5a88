import type { SignatureNode, TypeDeclaration, TypeNode } from "../grammar/syntax.js";
import type { AsyncMode, Effect } from "../runtime/protocol/terms.js";
import type { Pagination } from "./pagination.js";
import type { Rest, RestApi } from "./rest-model.js";
import type { Json, JsonObject } from "./schema/json.js";
import type { Schema, SchemaObject } from "./schema/schema.js";

/**
 * A checked program, and the only input of every emitter. It is plain data: objects, arrays, maps and `ExactNumber`s.
 * Treat it as immutable, because its schemas share subschemas.
 *
 * @example
 * const { model } = compile({ path: "billing.bsig", text });
 * for (const { id, effect, location } of model.groups.flatMap((group) => group.capabilities)) {
 *   console.log(id, effect, location.path);
 * }
 */
export interface Model {
  readonly server: Server | undefined;
  /** The targets of `{ $ref: "#/$defs/<name>" }` by name, in source order. */
  readonly types: ReadonlyMap<string, NamedType>;
  /** The generic types by name. Each use is expanded in place, so no reference points at them. */
  readonly generics: ReadonlyMap<string, GenericType>;
  /** The type of the `schema T` declaration. */
  readonly root: Schema | undefined;
  readonly groups: readonly Group[];
  /** The signatures outside any group, which only contribute JSON Schema definitions. */
  readonly signatures: readonly Signature[];
  readonly webhooks: readonly Webhook[];
  /** Set by `toRestBindingModel`: the server is known to be the REST binding, with its tasks and dry runs. */
  readonly isRestBinding?: true;
}

/** The position of a declaration's name in its source file. Offsets are in UTF-16 code units; `end` is exclusive. */
export interface SourceSpan {
  readonly path: string;
  readonly start: number;
  readonly end: number;
}

/** A `type` declaration without type parameters. */
export interface NamedType {
  readonly name: string;
  /** The declaration's doc comment is the schema's `description`. */
  readonly schema: Schema;
  /** Undefined for a type that the compiler generated for a use of a recursive generic type, such as `TreeOfInt`. */
  readonly syntax: TypeDeclaration | undefined;
  /** Its name in generated code, if the configuration file renames it. References still use `name`. */
  readonly clientName?: string | undefined;
  /** For a generated type, the location of the source that it was expanded from. */
  readonly location: SourceSpan;
}

/** A `type` declaration with type parameters. */
export interface GenericType {
  readonly name: string;
  /** The names of the type parameters. */
  readonly parameters: readonly string[];
  /**
   * The body, in which `$bsig.typeParameter` marks each parameter. Undefined if the type is recursive or its shape
   * depends on the arguments, as in `Partial<T>`; the expansions of such a type have no `$bsig.instance`.
   */
  readonly schema: Schema | undefined;
  readonly syntax: TypeDeclaration;
  readonly location: SourceSpan;
}

/** The `server` block. */
export interface Server {
  /** The identifier after `server`. */
  readonly id: string;
  /** The display name; `id` by default. */
  readonly name: string;
  readonly description: string | undefined;
  readonly version: string;
  /** The DID or HTTPS URL that signs the manifest. */
  readonly publisher: string | undefined;
  /** The base URL of Bowline calls, without a trailing slash. */
  readonly base: string | undefined;
  /** The URL of the OAuth authorization server. */
  readonly issuer: string | undefined;
  readonly rest: RestApi;
  readonly location: SourceSpan;
}

/** A `group` block. */
export interface Group {
  readonly name: string;
  readonly summary: string;
  /** False if the group has no description, in which case `summary` lists the names of its capabilities. */
  readonly isDescribed: boolean;
  /** The tier 3 docs: the description after the summary. */
  readonly docs: string | undefined;
  readonly capabilities: readonly Capability[];
  readonly location: SourceSpan;
}

/** The name, input and output of an operation. */
export interface Signature {
  readonly name: string;
  /** The complete doc comment. */
  readonly description: string | undefined;
  /** An object schema of the parameters, including those inherited through `params`. */
  readonly input: SchemaObject;
  /** Undefined for `void`. For `Stream<T>` it is the schema of `T[]`, which is what a binding without streams sends. */
  readonly output: Schema | undefined;
  /** True if the output is `Stream<T>`. `getStreamItem` returns `T`. */
  readonly isStream?: true | undefined;
  /** The syntax tree, with the inherited parameters inserted. */
  readonly syntax: SignatureNode;
  readonly location: SourceSpan;
}

/** An operation in a group, with defaults and inherited options applied. */
export interface Capability extends Signature {
  /** `group.name` */
  readonly id: string;
  readonly summary: string;
  /** The tier 3 docs: the description after the summary. */
  readonly docs: string | undefined;
  readonly effect: Effect;
  readonly idempotent: boolean;
  readonly async: AsyncMode;
  /** The OAuth scopes that a call requires. */
  readonly scopes: readonly string[];
  /** Whether each call requires the user's approval. */
  readonly stepUp: boolean;
  /** Set if the REST binding serves it without credentials. */
  readonly public?: true | undefined;
  readonly version: string;
  /** The type of `wouldDo`, if the capability supports dry runs. */
  readonly dryRun: TypeWithSyntax | undefined;
  /** The declared errors by status (`404`, `4XX` or `default`), including those of the group and the server. */
  readonly errors: ReadonlyMap<string, TypeWithSyntax>;
  readonly examples: readonly Example[];
  readonly cost: { readonly unit: string; readonly estimate: number } | undefined;
  readonly latencyMs: { readonly p50?: number; readonly p95?: number } | undefined;
  /** True, or the date of the deprecation. */
  readonly deprecated: true | string | undefined;
  /** The text of `@deprecated("reason")`. */
  readonly deprecationReason?: string;
  /** The date of the planned removal. */
  readonly sunset: string | undefined;
  /** False if an importer inferred the effect and nobody has confirmed it. */
  readonly reviewed: boolean;
  /** The fields of an imported MCP tool that have no BSig equivalent. */
  readonly mcp: JsonObject | undefined;
  /** If set, the handler gets each `binary` as a file, and the files of one call may total `maxBytes`. */
  readonly upload: { readonly maxBytes: number } | undefined;
  readonly pagination: Pagination | undefined;
  /** The REST mapping, if the capability has a route. */
  readonly rest: Rest | undefined;
}

/** A request that the API sends to its client. */
export interface Webhook extends Signature {
  readonly deprecated: boolean;
  readonly rest: Rest;
}

/** The type of an error or a dry run, with the syntax tree that descriptors print. */
export interface TypeWithSyntax {
  /** Undefined for `void`. */
  readonly schema: Schema | undefined;
  readonly syntax: TypeNode;
  /** The doc comment of an error. */
  readonly description?: string | undefined;
}

/** An item of a capability's `examples` option. */
export interface Example {
  readonly summary?: string;
  readonly input: JsonObject;
  readonly output?: Json;
}

/** Returns the capabilities of all groups, in source order. */
export function getAllCapabilities({ groups }: Pick<Model, "groups">): Capability[] {
  return groups.flatMap(({ capabilities }) => capabilities);
}

/** Returns the `T` of a `Stream<T>` output, and undefined for any other output. */
export function getStreamItem({ output, isStream }: Pick<Signature, "output" | "isStream">): Schema | undefined {
  return isStream && (output as SchemaObject).items;
}
