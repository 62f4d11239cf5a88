export { clientMetadata } from "./client-metadata.js";
export { machineSignIn } from "./machine.js";
export type { Redirect } from "./options.js";
export { pageRedirect } from "./page-redirect.js";
export { userSignIn } from "./user.js";
