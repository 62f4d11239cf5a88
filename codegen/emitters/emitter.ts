import type { OutputFile } from "../../compiler/emit/index.js";
import type { Declaration, DeclarationGraph } from "../../compiler/graph/declarations.js";
import type { View } from "../../compiler/graph/views.js";
import type { Mock } from "../../compiler/mock/index.js";
import type { Capability, Group, Model, Webhook } from "../../compiler/model.js";
import type { Pagination } from "../../compiler/pagination.js";
import type { Json } from "../../compiler/schema/json.js";
import type { Schema } from "../../compiler/schema/schema.js";
import type { RestApi, RestInfo } from "../../runtime/client/rest-table.js";
import type { StreamFormat } from "../../runtime/protocol/streams.js";
import type { Pins } from "../client/pins.js";
import type { CallerViews, CallProtocol } from "../types/view-table.js";

/**
 * Generates files from an API. It does no I/O: bsig writes the files that it returns, removes stale ones, protects
 * edited ones, and implements `--check` and `--watch`.
 *
 * @example
 * const routes: Emitter = {
 *   name: "routes",
 *   emit: ({ operations }) => [{ path: "routes.txt", text: operations.map(({ id }) => `${id}\n`).join("") }],
 * };
 */
export interface Emitter {
  /** Identifies the emitter in messages and in the output manifest. */
  readonly name: string;
  /** Returns the files. For the same API, it must return the same text. */
  emit(context: EmitterContext): readonly OutputFile[] | Promise<readonly OutputFile[]>;
}

/** What an emitter reads. Each part is computed on first use and shared with other emitters, so do not modify it. */
export interface EmitterContext {
  /** The checked API, exactly as it was declared. */
  readonly model: Model;
  /**
   * The API as a client should read it, with what an imported document implies but does not state. `graph`,
   * `operations` and `mocks` are based on it.
   */
  readonly clientModel: Model;
  /** Every type of `clientModel`. The `name` of a named type is a unique identifier, the same as in types.ts. */
  readonly graph: DeclarationGraph;
  /** The operations of all groups, in source order. */
  readonly operations: readonly ClientOperation[];
  readonly webhooks: readonly ClientWebhook[];
  /** The base URL, security schemes and default security requirements of the REST operations. */
  readonly restApi: RestApi;
  /** The digests and identity to expect of a Bowline server. Undefined for a REST API or an MCP server. */
  readonly pins: Pins | undefined;
  readonly mocks: MockGenerator;
  /** For an emitter whose files lie beside those of the TypeScript SDK, and import them. */
  readonly typescript: TypeScriptNames;
  /** Reports something that the user should know, such as a construct that the target cannot express. */
  addNote(message: string): void;
  /**
   * Reports an npm package that the generated files import. The user installs it.
   * @param name - Such as `zod`.
   * @param range - Such as `^4.1.0`.
   */
  addDependency(name: string, range: string): void;
}

/** One operation, as a client calls it. An undefined type means no value. */
export interface ClientOperation {
  /** `group.name` */
  readonly id: string;
  readonly group: Group;
  /** Its docs, effect, scopes, examples and other options. */
  readonly capability: Capability;
  readonly protocol: CallProtocol;
  /** The views in which a caller sends `input`, and receives the other types. */
  readonly views: CallerViews;
  /** An object of all parameters. */
  readonly input: Declaration;
  readonly result: Declaration | undefined;
  /** The type of each item of a streamed result. */
  readonly event: Declaration | undefined;
  /** The type of each item of the stream that `rest.stream` offers in place of `result`. */
  readonly alternateEvent: Declaration | undefined;
  /** How the items of a `Stream<T>` are framed. */
  readonly streamFormat: StreamFormat | undefined;
  /** The type of a dry run's `wouldDo`. */
  readonly dryRun: Declaration | undefined;
  /** The declared errors, by a status such as `404`, `4XX` or `default`. */
  readonly errors: readonly (readonly [status: string, payload: Declaration | undefined])[];
  /** How to build the request and decode the response: JSON data, in which an undefined property has its default. */
  readonly rest: RestInfo | undefined;
  /** The header parameter, such as `Idempotency-Key`, that makes a REST request safe to repeat. */
  readonly idempotencyHeader: string | undefined;
  readonly pagination: Pagination | undefined;
}

/** A request that the API sends to its client. */
export interface ClientWebhook {
  readonly webhook: Webhook;
  readonly payload: Declaration;
  /** The view in which a client receives `payload`. */
  readonly view: View;
}

/** Generates deterministic values, in their JSON form. A declared example has priority. */
export interface MockGenerator {
  generateInput(operation: ClientOperation): Mock;
  /** @param input - The result repeats the properties of this input that it has too. */
  generateResult(operation: ClientOperation, input?: Json): Mock;
  /** @param direction - An input has no read-only properties, and a result no write-only ones. */
  generateValue(schema: Schema, direction: "input" | "result"): Mock;
}

/** The names in the generated TypeScript client. */
export interface TypeScriptNames {
  /** The specifier with which a file beside client.ts imports the client runtime. */
  readonly runtimeSpecifier: string;
  /** Returns the name of the operation's export in functions.ts, such as `invoicesGet`. */
  getFunctionName(operation: ClientOperation): string;
  /** Returns the name of the export that fetches one page, if the operation has `pagination`. */
  getPageFunctionName(operation: ClientOperation): string | undefined;
  /**
   * Returns a type such as `types.Invoice[]`, for a file that has `import type * as types from "./types.js"`.
   * @param declaration - Undefined gives `void`.
   */
  formatType(declaration: Declaration | undefined, view: View): string;
}
