import type { Adapter, AdapterPayload } from "oidc-provider";
import { computeDigest } from "../../../../runtime/protocol/digest.js";
import { throwStoreUnavailable } from "../../../dispatch/problem-error.js";
import type { Row, Statement, StoreSchema, Tables } from "../../../store/database.js";
import type { Store } from "../../../store/store.js";

const DAY_SECONDS = 24 * 60 * 60;
/** How long a dynamically registered client is kept without a consent, and after its latest consent. */
const UNUSED_CLIENT_TTL_SECONDS = DAY_SECONDS;
const USED_CLIENT_TTL_SECONDS = 90 * DAY_SECONDS;

/**
 * `id` is a digest, so the table has no usable code, refresh token or cookie. `list` is the key of the query that finds
 * the row: a user's consents, or the unused clients. `consumed` is in epoch seconds.
 */
const ISSUER_SCHEMA: StoreSchema = {
  part: "issuer",
  migrations: [
    [
      `CREATE TABLE bsig_issuer (
      id TEXT PRIMARY KEY, payload TEXT NOT NULL, grant_id TEXT, list TEXT, consumed BIGINT, expires BIGINT NOT NULL
    )`,
      "CREATE INDEX bsig_issuer_grant ON bsig_issuer (grant_id)",
      "CREATE INDEX bsig_issuer_list ON bsig_issuer (list, expires)",
      "CREATE INDEX bsig_issuer_expires ON bsig_issuer (expires)",
    ],
  ],
  sweeps: ["DELETE FROM bsig_issuer WHERE id IN (SELECT id FROM bsig_issuer WHERE expires < $1 LIMIT 10000)"],
};

const INSERT = "INSERT INTO bsig_issuer (id, payload, grant_id, list, expires) VALUES ($1, $2, $3, $4, $5)";
const UPSERT = `${INSERT} ON CONFLICT (id) DO UPDATE SET payload = $2, expires = $5`;
const INSERT_ONCE = `${INSERT} ON CONFLICT DO NOTHING RETURNING 1 AS done`;
const CONSUME = "UPDATE bsig_issuer SET consumed = $2 WHERE id = $1 AND consumed IS NULL RETURNING 1 AS done";
const TRIM_LIST = `DELETE FROM bsig_issuer WHERE id IN (
  SELECT id FROM bsig_issuer WHERE list = $1 AND id <> $2 ORDER BY expires DESC LIMIT 1000 OFFSET $3)`;

interface RecordOptions {
  readonly ttlSeconds: number;
  /** The grant whose revocation deletes the record. */
  readonly grantId?: string | undefined;
  /** The name by which `list` finds the record. */
  readonly list?: string;
}

/** The built-in issuer's records in the shared store. Issuers on different origins can share a store. */
export class IssuerRecords {
  private readonly tables: Tables;

  constructor(
    store: Store,
    private readonly issuer: string,
    private readonly maxUnusedClients: number,
  ) {
    this.tables = store.tables(ISSUER_SCHEMA);
  }

  async save(kind: string, id: string, payload: object, options: RecordOptions): Promise<void> {
    await this.run(kind, id, [UPSERT, ...this.toColumns(kind, id, payload, options)]);
  }

  /** Returns an unexpired record, with `consumed` if it has been consumed. */
  async find<Payload>(kind: string, id: string): Promise<Payload | undefined> {
    const select = "SELECT payload, consumed FROM bsig_issuer WHERE id = $1 AND expires > $2";
    const [row] = await this.tables.read([select, this.getKey(kind, id), Date.now()]).catch(throwStoreUnavailable);
    return row && { ...JSON.parse(row.payload as string), consumed: row.consumed ?? undefined };
  }

  /** Returns the unexpired records that were saved with this `list`, newest first. */
  async list<Payload>(kind: string, list: string): Promise<Payload[]> {
    const select = "SELECT payload FROM bsig_issuer WHERE list = $1 AND expires > $2 ORDER BY expires DESC";
    const rows = await this.tables.read([select, this.getKey(kind, list), Date.now()]).catch(throwStoreUnavailable);
    return rows.map(({ payload }) => JSON.parse(payload as string));
  }

  async delete(kind: string, id: string): Promise<void> {
    await this.run(kind, id, ["DELETE FROM bsig_issuer WHERE id = $1", this.getKey(kind, id)]);
  }

  /** Deletes a grant with its consent, codes and refresh tokens. */
  async revokeGrant(grantId: string): Promise<void> {
    await this.runExclusively([["DELETE FROM bsig_issuer WHERE grant_id = $1", this.getKey("Grant", grantId)]]);
  }

  /** Extends the life of a dynamically registered client, and exempts it from the limit of unused clients. */
  async markClientUsed(clientId: string): Promise<void> {
    const update = "UPDATE bsig_issuer SET list = NULL, expires = $2 WHERE id = $1";
    await this.run("Client", clientId, [update, this.getKey("Client", clientId), toExpiry(USED_CLIENT_TTL_SECONDS)]);
  }

  /**
   * Creates the adapter of one of oidc-provider's models. oidc-provider checks a code, refresh token or DPoP proof
   * before it records the use, so two instances could both accept one: the adapter rejects the second atomically.
   * @param createReuseError - Creates the OAuth error for that case.
   */
  createAdapter(model: string, createReuseError: () => Error): Adapter {
    const findNothing = async (): Promise<undefined> => undefined;
    return {
      upsert: async (id, { jti: _id, ...payload }, ttlSeconds = UNUSED_CLIENT_TTL_SECONDS) => {
        // Without a session, every authorization request needs the upstream sign-in and its own consent.
        if (model === "Session") return;
        if (model === "Client") return this.registerClient(id, payload);
        const options = { ttlSeconds, grantId: model === "Grant" ? id : payload.grantId };
        if (model !== "ReplayDetection") return this.save(model, id, payload, options);
        if (!(await this.run(model, id, [INSERT_ONCE, ...this.toColumns(model, id, payload, options)])))
          throw createReuseError();
      },
      find: async (id) => {
        const payload = await this.find<AdapterPayload>(model, id);
        return payload && { ...payload, jti: id };
      },
      findByUid: findNothing,
      findByUserCode: findNothing,
      consume: async (id) => {
        if (await this.run(model, id, [CONSUME, this.getKey(model, id), Math.floor(Date.now() / 1000)])) return;
        const grantId = (await this.find<AdapterPayload>(model, id))?.grantId;
        if (grantId !== undefined) await this.revokeGrant(grantId);
        throw createReuseError();
      },
      destroy: (id) => this.delete(model, id),
      revokeByGrantId: (grantId) => this.revokeGrant(grantId),
    };
  }

  /** Deletes the oldest unused clients beyond the limit. Rejecting new ones instead would let anyone stop registration. */
  private async registerClient(clientId: string, metadata: object): Promise<void> {
    const columns = this.toColumns("Client", clientId, metadata, { ttlSeconds: UNUSED_CLIENT_TTL_SECONDS, list: "" });
    await this.runExclusively([
      [INSERT, ...columns],
      [TRIM_LIST, this.getKey("Client", ""), this.getKey("Client", clientId), Math.max(0, this.maxUnusedClients - 1)],
    ]);
  }

  private toColumns(kind: string, id: string, payload: object, options: RecordOptions): (string | number | null)[] {
    const { ttlSeconds, grantId, list } = options;
    const grantKey = grantId === undefined ? null : this.getKey("Grant", grantId);
    const listKey = list === undefined ? null : this.getKey(kind, list);
    return [this.getKey(kind, id), JSON.stringify(payload), grantKey, listKey, toExpiry(ttlSeconds)];
  }

  private getKey(kind: string, id: string): string {
    return computeDigest(JSON.stringify([this.issuer, kind, id]));
  }

  /** Runs a statement that affects only the record `id`, and returns its first row. */
  private async run(kind: string, id: string, statement: Statement): Promise<Row | undefined> {
    return (await this.tables.run([statement], true, [this.getKey(kind, id)]).catch(throwStoreUnavailable))[0];
  }

  private async runExclusively(statements: readonly Statement[]): Promise<void> {
    await this.tables.run(statements, true).catch(throwStoreUnavailable);
  }
}

function toExpiry(ttlSeconds: number): number {
  return Date.now() + Math.ceil(ttlSeconds * 1000);
}
