import { type Html, html } from "../../pages/html.js";

/** The names that clients had on a user's consent pages, by client id. */
export type ClientNames = ReadonlyMap<string, string>;

/** Returns the names of the clients to which the user `subject` has an unexpired consent. */
export type FindClientNames = (subject: string) => Promise<ClientNames>;

/** A client chooses its own name, so the id is always shown too. */
export function renderClient(clientId: string | undefined, clientNames: ClientNames): Html {
  const name = clientId === undefined ? undefined : clientNames.get(clientId);
  return name === undefined
    ? html`<code>${clientId}</code>`
    : html`<b><bdi>${name}</bdi></b> (<code>${clientId}</code>)`;
}
