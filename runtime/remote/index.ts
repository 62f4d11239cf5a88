export type { Difference, PublishedGroup } from "../protocol/discovery.js";
export type { BoundToken, Credentials, Identity, PinChange, RemoteOptions } from "./options.js";
export type { TextStorage } from "./storage.js";
export { overRemote, type RemoteTransport, remoteTransport } from "./transport.js";
