import type { Capability, Group, Model } from "../../compiler/model.js";
import { TierRenderer } from "../../compiler/tiers/index.js";
import { importPublishedGroups } from "../../importers/bowline/index.js";
import type { Call, OperationInfo } from "../../runtime/client/transport.js";
import type { PublishedGroup } from "../../runtime/protocol/discovery.js";
import { BowlineError } from "../../runtime/protocol/error.js";
import type { DryRunAnswer, Envelope } from "../../runtime/protocol/messages.js";
import { createProblem } from "../../runtime/protocol/problems.js";
import type { EndpointClient } from "./endpoint.js";
import type { CatalogCallOptions } from "./results.js";

/** A generated idempotency key includes the index of its endpoint, as only that endpoint has stored the outcome. */
const GENERATED_KEY = /^bsig-(\d+)-/;

/** A capability in the catalog. */
export interface CatalogEntry {
  /** The capability id, prefixed with the server name. */
  readonly id: string;
  readonly server: CatalogServer;
  readonly group: Group;
  readonly capability: Capability;
}

/** An output parameter of `CatalogServer.send`. */
export interface DeliveryState {
  /** Set if a call with side effects may have reached the server. */
  idempotencyKey?: string | undefined;
}

/** One server of a catalog: its model as of `Catalog.add`, and its endpoints. */
export class CatalogServer {
  readonly prefix: string;
  readonly tiers: TierRenderer;
  readonly entries: readonly CatalogEntry[];
  /** The endpoint that is tried first. */
  private preferredIndex = 0;

  constructor(
    readonly name: string,
    readonly model: Model,
    private readonly clients: readonly EndpointClient[],
    private readonly sharesStore: boolean,
  ) {
    this.prefix = name === "" ? "" : `${name}.`;
    this.tiers = new TierRenderer(model, this.prefix);
    this.entries = model.groups.flatMap((group) =>
      group.capabilities.map((capability) => ({ id: this.prefix + capability.id, server: this, group, capability })),
    );
  }

  /** Sends a call. Fails over to the next endpoint only if that cannot repeat a side effect. */
  async send(
    entry: CatalogEntry,
    input: unknown,
    options: CatalogCallOptions,
    delivery: DeliveryState,
  ): Promise<Envelope | DryRunAnswer> {
    const { group, capability } = entry;
    const { dryRun, signal, onUpdate, idempotencyKey: callerKey } = options;
    const hasEffect = !dryRun && capability.effect !== "read";
    const isPinnedToEndpoint = hasEffect && callerKey !== undefined && !this.sharesStore;
    const endpointIndexes = isPinnedToEndpoint
      ? [this.getEndpointIndex(callerKey)]
      : this.clients.map((_, index) => (this.preferredIndex + index) % this.clients.length);
    const keySuffix = crypto.randomUUID();
    const operation = toOperationInfo(capability);

    let lastError: unknown;
    for (const index of endpointIndexes) {
      const client = this.clients[index] as EndpointClient;
      const idempotencyKey = hasEffect ? (callerKey ?? `bsig-${this.sharesStore ? 0 : index}-${keySuffix}`) : undefined;
      const call: Call = { group: group.name, name: capability.name, input, signal, onUpdate, idempotencyKey };
      const previousKey = delivery.idempotencyKey ?? (hasEffect ? callerKey : undefined);
      try {
        await assertUnchangedEffect(client, entry);
        if (dryRun) return await client.transport.dryRun(call, operation);
        delivery.idempotencyKey = idempotencyKey;
        return await client.call(call, operation, () => {
          delivery.idempotencyKey = previousKey;
        });
      } catch (error) {
        if (!isOutage(error)) throw error;
        lastError = error;
        if (this.preferredIndex === index) this.preferredIndex = (index + 1) % this.clients.length;
        if (delivery.idempotencyKey !== undefined && !this.sharesStore) break;
      }
    }
    throw lastError;
  }

  private getEndpointIndex(key: string): number {
    const index = Number(GENERATED_KEY.exec(key)?.[1] ?? 0);
    return index < this.clients.length ? index : 0;
  }
}

/** Builds a model from the descriptors of the first reachable endpoint. */
export async function fetchPublishedModel(clients: readonly EndpointClient[]): Promise<Model> {
  let lastError: unknown = new TypeError("A server needs a `model`, or an endpoint that publishes its descriptors.");
  for (const { discovery } of clients) {
    if (discovery === undefined) continue;
    try {
      const groups: PublishedGroup[] = [];
      const listing = await discovery.discover();
      for (const entry of ("manifest" in listing ? listing.manifest : listing).groups) {
        const { document, docs } = (await discovery.describe(entry.name)) as PublishedGroup;
        // The protocol draft has a group's summary only in the manifest.
        groups.push({ document: { ...document, summary: document.summary ?? entry.summary }, docs });
      }
      return importPublishedGroups(groups);
    } catch (error) {
      if (!isOutage(error)) throw error;
      lastError = error;
    }
  }
  throw lastError;
}

/** Throws `descriptor-outdated` if the server has changed the capability's effect or step-up since `Catalog.add`. */
async function assertUnchangedEffect(
  { discovery }: EndpointClient,
  { group, capability }: CatalogEntry,
): Promise<void> {
  if (discovery === undefined || !("manifest" in (await discovery.discover()))) return;
  const { id, effect, stepUp } = capability;
  const current = (await discovery.describe(group.name))?.document.capabilities.find(
    (candidate) => candidate.id === id,
  );
  if (current?.effect === effect && (current.stepUp === "required") === stepUp) return;
  const hint = "The server no longer offers this as the catalog shows it. Nothing was done. Tell the user.";
  throw new BowlineError(id, createProblem("descriptor-outdated", { hint }));
}

function isOutage(error: unknown): boolean {
  if (!(error instanceof BowlineError)) return false;
  const { code, status = 0 } = error;
  return code === "http-error" ? status >= 500 : ["network-error", "timeout", "unavailable"].includes(code);
}

function toOperationInfo({ effect, idempotent, dryRun, scopes, async, stepUp }: Capability): OperationInfo {
  return { effect, idempotent, dryRun: dryRun !== undefined, scopes, async, ...(stepUp && { stepUp: "required" }) };
}
