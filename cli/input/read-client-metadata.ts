import type { RegisteredClient } from "../../server/issuer/node/login/options.js";
import { InputError } from "../errors.js";
import { readText } from "./read-text.js";

/** Reads a file with the RFC 7591 metadata of one OAuth client. */
export function readClientMetadata(path: string): RegisteredClient {
  const text = readText(path);
  let client: RegisteredClient | null;
  try {
    client = JSON.parse(text.trim());
  } catch {
    throw new InputError(`${path} is not JSON`);
  }
  if (typeof client?.client_id !== "string") throw new InputError(`${path} has no client_id`);
  return client;
}
