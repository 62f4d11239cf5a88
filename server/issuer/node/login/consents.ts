import { getGrantTtlSeconds } from "../configuration.js";
import { APPROVALS_CLIENT_ID } from "../routes.js";
import type { LoginUser } from "./options.js";
import type { IssuerRecords } from "./records.js";

const KIND = "Consent";

/** What a user agreed to with one grant. It is stored as JSON, so its property names cannot change. */
export interface Consent {
  readonly grantId: string;
  readonly user: LoginUser;
  readonly clientId: string;
  readonly clientName?: string | undefined;
  /** Describes the host of the redirect URI. */
  readonly destination: string;
  readonly scopes: readonly string[];
  /** In epoch milliseconds. */
  readonly expires: number;
}

/** Stores a consent for as long as its grant lasts. */
export async function saveConsent(records: IssuerRecords, consent: Omit<Consent, "expires">): Promise<void> {
  const { grantId, clientId, user } = consent;
  const ttlSeconds = getGrantTtlSeconds(clientId);
  const expires = Date.now() + ttlSeconds * 1000;
  await Promise.all([
    records.save(KIND, grantId, { ...consent, expires }, { ttlSeconds, grantId, list: user.subject }),
    records.markClientUsed(clientId),
  ]);
}

export function findConsent(records: IssuerRecords, grantId: string): Promise<Consent | undefined> {
  return records.find(KIND, grantId);
}

/** Returns the user's consents, newest first, without the sign-ins to the server's own pages. */
export async function listConsents(records: IssuerRecords, subject: string): Promise<Consent[]> {
  return (await records.list<Consent>(KIND, subject)).filter(({ clientId }) => clientId !== APPROVALS_CLIENT_ID);
}
