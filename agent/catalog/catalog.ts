import type { Model } from "../../compiler/model.js";
import type { TierTarget } from "../../compiler/tiers/index.js";
import { InvalidValueError } from "../../runtime/client/errors.js";
import { BowlineError } from "../../runtime/protocol/error.js";
import { isOutcomeUncertain } from "../../runtime/protocol/problems.js";
import { findClosestProperty, formatPropertyName } from "../../runtime/validation/messages.js";
import { type Endpoint, EndpointClient } from "./endpoint.js";
import { RESULT_ID_PREFIX, ResultFormatter, type ResultView } from "./result-formatter.js";
import {
  type CatalogCallOptions,
  type CatalogCallResult,
  type CatalogReply,
  createErrorReply,
  createFailureResult,
} from "./results.js";
import { type CatalogQuery, CatalogSearch, type CatalogSearchResult } from "./search.js";
import { type CatalogEntry, CatalogServer, type DeliveryState, fetchPublishedModel } from "./server.js";
import { CATALOG_TOOLS, parseToolArguments, TOOL_CONVERTERS, type ToolShapes } from "./tools.js";
import { UnsettledCalls } from "./unsettled-calls.js";

const MAX_RESULT_LENGTH = 100_000;
const MAX_HITS = 50;
/** The overview is in every request to the model, whereas `describe` sends the summaries of groups on demand. */
const MAX_OVERVIEW_LENGTH = 1000;
/** Problem codes that a server stores under the idempotency key as the call's final outcome. */
const FINAL_PROBLEM_CODES =
  /^(?:declared-error|internal|invalid-output|outcome-unknown|cancelled|task-expired|approval-.*)$/;

export interface AgentCatalogOptions {
  /** The maximum number of characters of a result in `text`. Default: 100,000. */
  readonly maxResultLength?: number | undefined;
}

export interface CatalogServerOptions {
  /** The compiled API. Required if no endpoint publishes descriptors, as with an in-process server. */
  readonly model?: Model | undefined;
  /** Whether the endpoints share one idempotency store, so that an interrupted call may be retried on another. */
  readonly sharesStore?: boolean | undefined;
}

/**
 * Lets a model search, inspect and call the capabilities of one or more Bowline servers.
 * @example
 * const catalog = new Catalog();
 * await catalog.add("office", { url, credentials });
 * const tools = catalog.tools("anthropic");
 * const { text, isError } = await catalog.run("search", { query: "write a note" });
 */
export class Catalog {
  private readonly servers = new Map<string, CatalogServer>();
  /** Identifies the latest pending `add` of each name, so that a superseded one is discarded. */
  private readonly loading = new Map<string, object>();
  private readonly unsettledCalls = new UnsettledCalls();
  private readonly maxResultLength: number;
  private readonly formatter: ResultFormatter;
  private index: CatalogSearch | undefined;
  private entriesById: ReadonlyMap<string, CatalogEntry> = new Map();

  /** @param options - `maxResultLength` truncates results for the model. */
  constructor({ maxResultLength = MAX_RESULT_LENGTH }: AgentCatalogOptions = {}) {
    this.maxResultLength = maxResultLength;
    this.formatter = new ResultFormatter(maxResultLength);
  }

  /**
   * Adds a server, or replaces the one with the same name. On failure the catalog is unchanged.
   * @param name - The prefix of the server's capability ids. May be `""` if it is the only server.
   * @param endpoints - One endpoint, or several in failover order.
   * @param options - The server's `model`, and whether its endpoints share a store.
   * @throws TypeError if `name` is invalid, or there is no endpoint or no model.
   * @throws BowlineError if the descriptors cannot be fetched.
   */
  async add(
    name: string,
    endpoints: Endpoint | readonly Endpoint[],
    options: CatalogServerOptions = {},
  ): Promise<void> {
    if (!/^[\w-]*$/.test(name))
      throw new TypeError(`\`name\` may contain only letters, digits, _ and -, got ${JSON.stringify(name)}`);
    if ([...this.servers.keys(), ...this.loading.keys()].some((other) => (other === "") !== (name === ""))) {
      throw new TypeError('A server with `name` "" must be the only one in the catalog');
    }
    const clients = [endpoints].flat().map((endpoint) => new EndpointClient(endpoint));
    if (clients.length === 0) throw new TypeError("`endpoints` must not be empty");
    this.loading.set(name, clients);
    try {
      const model = options.model ?? (await fetchPublishedModel(clients));
      if (this.loading.get(name) !== clients) return;
      this.servers.set(name, new CatalogServer(name, model, clients, options.sharesStore ?? false));
      this.rebuildIndex();
    } finally {
      if (this.loading.get(name) === clients) this.loading.delete(name);
    }
  }

  /**
   * Removes a server. Calls in flight continue.
   * @param name - The name passed to `add`.
   * @returns Whether the server existed or was loading.
   */
  remove(name: string): boolean {
    const existed = [this.loading.delete(name), this.servers.delete(name)].includes(true);
    this.rebuildIndex();
    return existed;
  }

  /**
   * Returns a server's compiled API as of its `add`.
   * @param name - The name passed to `add`.
   * @returns The model, or undefined if there is no such server.
   */
  modelOf(name: string): Model | undefined {
    return this.servers.get(name)?.model;
  }

  /**
   * Renders tier 1 for a system prompt.
   * @returns One line per group of every server, or only the groups' names if those lines exceed 1,000 characters.
   */
  overview(): string {
    const groupList = this.listGroups();
    if (groupList.length <= MAX_OVERVIEW_LENGTH) return groupList;
    return Array.from(this.servers.values(), renderGroupNames).join("");
  }

  private listGroups(): string {
    return Array.from(this.servers.values(), renderGroupList).join("");
  }

  /**
   * Renders tier 2: signatures and the types that they use.
   * @param name - A group, capability or type, or `<capability id>.<path>` for one parameter or result field. For a
   * server name, lists its groups.
   * @returns The text, or an error reply with a suggestion.
   */
  describe(name: string): CatalogReply {
    return this.renderTier(2, name);
  }

  /**
   * Renders tier 3: full documentation and examples.
   * @param name - A group, capability or type. For a server name, lists its groups.
   * @returns The text, or an error reply with a suggestion.
   */
  docs(name: string): CatalogReply {
    return this.renderTier(3, name);
  }

  /**
   * Searches the capabilities of all servers.
   * @param query - Natural-language text, or an object with filters and a limit.
   * @returns The matching ids, best first, and their signatures as text.
   * @throws RangeError if `limit` is not an integer >= 1.
   */
  search(query: string | CatalogQuery): CatalogSearchResult {
    this.index ??= new CatalogSearch([...this.servers.values()]);
    return this.index.find(typeof query === "string" ? { query } : query);
  }

  /**
   * Calls a capability, and follows its task to completion if it returns one.
   * @param id - The capability id, including the server name.
   * @param input - The capability's parameters.
   * @param options - Dry run, selected fields, read-only restriction, idempotency key, abort signal and update callback.
   * @returns The result. A failed call also resolves, with `isError` and a hint for the model.
   */
  call(id: string, input: unknown = {}, options: CatalogCallOptions = {}): Promise<CatalogCallResult> {
    return this.callCapability(id, input, options, { select: options.select });
  }

  private async callCapability(
    id: string,
    input: unknown,
    options: CatalogCallOptions,
    view: ResultView,
  ): Promise<CatalogCallResult> {
    const entry = this.entriesById.get(id);
    if (entry === undefined) return this.createNotFoundReply("capability", id, [...this.entriesById.keys()]);
    const { effect, idempotent } = entry.capability;
    if (options.readOnly && effect !== "read")
      return createErrorReply(`${id} is ${effect}, so nothing was done. Use call.`);
    const rejection = this.formatter.checkView(entry, view);
    if (rejection !== undefined) return rejection;
    const { unsettledCalls, maxResultLength } = this;
    const idempotencyKey = options.idempotencyKey ?? unsettledCalls.getKey(id, input);
    const delivery: DeliveryState = {};
    try {
      const response = await (options.send?.(entry, input, options) ??
        entry.server.send(entry, input, { ...options, idempotencyKey }, delivery));
      unsettledCalls.settle(id, input, delivery.idempotencyKey);
      return this.formatter.formatResponse(entry, response, view);
    } catch (error) {
      if (!(error instanceof BowlineError)) throw error;
      const key = delivery.idempotencyKey;
      const mayHaveEffect = options.send ? effect !== "read" && !options.dryRun : key !== undefined;
      const isUncertain = mayHaveEffect && (isOutcomeUncertain(error.code) || options.signal?.aborted === true);
      // An idempotent call gets a new key: rerunning is safe, and a replayed result could be out of date.
      if (isUncertain && !idempotent && key !== undefined) unsettledCalls.add(id, input, key);
      // Any other error may have occurred before the server checked the key.
      else if (FINAL_PROBLEM_CODES.test(error.code)) unsettledCalls.settle(id, input, key);
      return createFailureResult(entry, error, isUncertain, maxResultLength);
    }
  }

  /**
   * Returns the definitions of `search`, `describe`, `read` and `call`, which do not depend on the added servers.
   * @param api - The model API whose tool format to use.
   * @returns A new array of four tool definitions.
   * @throws TypeError if `api` is not supported.
   */
  tools<Api extends keyof ToolShapes>(api: Api): ToolShapes[Api][] {
    if (!Object.hasOwn(TOOL_CONVERTERS, api))
      throw new TypeError(`\`api\` must be one of ${Object.keys(TOOL_CONVERTERS).join(", ")}, got ${api}`);
    return structuredClone(CATALOG_TOOLS).map(TOOL_CONVERTERS[api]);
  }

  /**
   * Executes a model's tool call.
   * @param name - `search`, `describe`, `read` or `call`.
   * @param toolArguments - The tool's arguments, as an object or as JSON text.
   * @param options - An abort signal, and a callback for task updates.
   * @returns The reply for the model. Invalid arguments resolve with `isError`.
   */
  async run(
    name: string,
    toolArguments: unknown,
    { signal, onUpdate, send }: Pick<CatalogCallOptions, "signal" | "onUpdate" | "send"> = {},
  ): Promise<CatalogCallResult> {
    const tool = CATALOG_TOOLS.find((candidate) => candidate.name === name);
    if (tool === undefined)
      return createErrorReply(`There is no tool ${formatPropertyName(name)}. Use search, describe, read or call.`);
    let values: CatalogQuery &
      CatalogCallOptions & { name?: string; docs?: boolean; id?: string; input?: object; offset?: number };
    try {
      values = parseToolArguments(tool, toolArguments);
    } catch (error) {
      if (!(error instanceof InvalidValueError)) throw error;
      return createErrorReply(`${error.message} ${name} takes ${Object.keys(tool.inputSchema.properties).join(", ")}.`);
    }
    if (name === "search") {
      const limit = values.limit === undefined ? undefined : Math.min(Math.max(values.limit, 1), MAX_HITS);
      return { text: this.search({ ...values, limit }).text, isError: false };
    }
    if (name === "describe") return this.renderTier(values.docs ? 3 : 2, values.name ?? "");
    const { id = "", input = {}, select, offset = 0, dryRun, idempotencyKey } = values;
    // With `send`, many users share this catalog, and must not read each other's results.
    const view: ResultView = { select, offset, canRetain: send === undefined };
    if (id.startsWith(RESULT_ID_PREFIX) && !this.entriesById.has(id)) return this.formatter.readRetained(id, view);
    const options = { dryRun, select, idempotencyKey, signal, onUpdate, send, readOnly: name === "read" };
    return this.callCapability(id, input, options, view);
  }

  private renderTier(tier: 2 | 3, name: string): CatalogReply {
    if (name === "") return { text: this.listGroups() || "There are no capabilities.\n", isError: false };
    const namedServer = this.servers.get(name);
    if (namedServer !== undefined) return { text: renderGroupList(namedServer), isError: false };
    const matches = this.findParts(name);
    const [match] = matches;
    if (matches.length > 1) {
      return createErrorReply(
        `The name is ambiguous. Use one of: ${matches.map(([{ prefix }]) => prefix + name).join(", ")}.`,
      );
    }
    if (match !== undefined) return { text: match[0].tiers.renderTarget(tier, match[1]), isError: false };
    for (const { prefix, tiers } of this.servers.values()) {
      const text = name.startsWith(prefix) ? tiers.renderField(name.slice(prefix.length)) : undefined;
      if (text !== undefined) return { text, isError: false };
    }
    const groups = [...this.servers.values()].flatMap(({ prefix, model }) =>
      model.groups.map((candidate) => prefix + candidate.name),
    );
    return this.createNotFoundReply("group, capability or type", name, [...groups, ...this.entriesById.keys()]);
  }

  /** Finds the groups, capabilities and types called `name`. The server prefix is optional, as signatures omit it. */
  private findParts(name: string): [CatalogServer, TierTarget][] {
    const findInServer = (server: CatalogServer | undefined, localName: string): [CatalogServer, TierTarget][] => {
      const part = server?.tiers.findTarget(localName);
      return server && part ? [[server, part]] : [];
    };
    const dotIndex = name.indexOf(".");
    const exact = dotIndex > 0 ? findInServer(this.servers.get(name.slice(0, dotIndex)), name.slice(dotIndex + 1)) : [];
    return exact.length > 0 ? exact : [...this.servers.values()].flatMap((server) => findInServer(server, name));
  }

  private createNotFoundReply(kind: string, name: string, names: readonly string[]): CatalogReply {
    const heading = `There is no ${kind} ${formatPropertyName(name)}.`;
    const suggestion = names.find((candidate) => candidate.endsWith(`.${name}`)) ?? findClosestProperty(name, names);
    if (suggestion !== undefined) {
      const entry = this.entriesById.get(suggestion);
      return createErrorReply(
        `${heading} Did you mean ${suggestion}?\n${entry?.server.tiers.renderBrief(entry.capability) ?? ""}`,
      );
    }
    const { ids, text } = this.search({ query: name || "?", limit: 3 });
    return createErrorReply(ids.length > 0 ? `${heading} These are the nearest:\n${text}` : `${heading} Use search.`);
  }

  private rebuildIndex(): void {
    this.index = undefined;
    this.entriesById = new Map(
      [...this.servers.values()].flatMap(({ entries: entry }) => entry.map((candidate) => [candidate.id, candidate])),
    );
  }
}

function renderGroupList({ model, tiers }: CatalogServer): string {
  return model.groups.map((group) => tiers.renderTarget(1, { group })).join("");
}

function renderGroupNames({ name, model }: CatalogServer): string {
  return `${name && `${name}: `}${model.groups.map((group) => group.name).join(" ")}\n`;
}
