export { createBuiltInIssuer } from "../server/issuer/node/login/built-in-issuer.js";
export type {
  AllowLogin,
  BuiltInIssuerOptions,
  LoginUser,
  RegisteredClient,
  UserAccess,
} from "../server/issuer/node/login/options.js";
