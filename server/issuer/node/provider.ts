import type { Provider } from "oidc-provider";
import { isLoopbackUrl } from "../../http/loopback.js";
import { CLI_CLIENT_ID, createProviderConfiguration, type ProviderOptions } from "./configuration.js";
import { loadOidcLibrary } from "./oidc-library.js";
import { registerTokenExchange } from "./token-exchange.js";

/**
 * Creates the oidc-provider of the development issuer and the built-in issuer. The caller serves the sign-in page.
 * @throws If the metadata of one of `options.clients` is invalid.
 */
export async function createProvider(issuer: string, options: ProviderOptions): Promise<Provider> {
  const library = await loadOidcLibrary();
  const provider = new library.Provider(issuer, createProviderConfiguration(library, options));
  provider.on("server_error", (_context, error) => options.onError?.(error));
  registerTokenExchange(provider, library, options.publicKeys, options.api);

  const { prototype } = provider.Client;
  const { redirectUriAllowed, grantTypeAllowed } = prototype;
  // Command-line clients choose their port and path at run time, so accept any loopback redirect URI.
  prototype.redirectUriAllowed = function (uri: string): boolean {
    return this.clientId === CLI_CLIENT_ID ? isLoopbackUrl(uri) : redirectUriAllowed.call(this, uri);
  };
  // A machine's token needs no user, so a client that registered itself must not get one.
  const registeredIds = new Set(options.clients?.map(({ client_id }) => client_id));
  prototype.grantTypeAllowed = function (type: string): boolean {
    const isRestricted = type === "client_credentials" && options.isProduction;
    return (!isRestricted || registeredIds.has(this.clientId)) && grantTypeAllowed.call(this, type);
  };
  // oidc-provider validates a client on first use. Load each now, so that invalid metadata fails at start-up.
  for (const clientId of registeredIds) {
    await provider.Client.find(clientId).catch(({ error_description, message }) => {
      throw new Error(`the client ${clientId} is invalid: ${error_description ?? message}`);
    });
  }
  return provider;
}
