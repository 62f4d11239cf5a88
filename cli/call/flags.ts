import { type Command, Option } from "commander";
import { collectValues, createDevUserOption, parseNonEmpty } from "../flags.js";

export interface SignInFlags {
  readonly clientId?: string;
  readonly clientKey?: string;
  readonly audience?: string;
  /** Space-separated scopes to request at the sign-in, instead of the default. */
  readonly scope?: string;
  /** False for `--no-exchange`. */
  readonly exchange?: boolean;
  readonly open?: boolean;
  /** Also receives the sign-in URL, for a command whose standard error no person reads. */
  readonly onSignIn?: (url: string) => void;
}

export interface ConnectFlags extends SignInFlags {
  /** Whether the server is the user's own `bsig dev`, which issues the tokens of `user` without a sign-in. */
  readonly dev?: boolean;
  readonly user?: string;
  readonly accept?: readonly string[];
  readonly publisher?: string;
}

/** The flags that name an OAuth client, which `--dev` does not use. */
export const CLIENT_FLAGS = ["clientId", "clientKey"];

export function addSignInFlags(command: Command): Command {
  return command
    .option("--client-id <id>", "a registered client id, or the URL of a client metadata document", parseNonEmpty)
    .option("--client-key <file>", "sign in as a machine, with this private JWK", parseNonEmpty)
    .option(
      "--audience <text>",
      "the API's identifier, for an issuer that takes audience and not resource",
      parseNonEmpty,
    )
    .option("--scope <scopes>", "space-separated scopes to request at once; a call adds those that it needs")
    .option("--no-exchange", "send the user's own token, without token exchange")
    .option("--no-open", "print the sign-in URL without opening a browser");
}

/** Adds the flags of a command that signs in to a Bowline server and pins it. */
export function addConnectFlags(command: Command): Command {
  return addSignInFlags(command.optionsGroup("For a Bowline server:"))
    .addOption(new Option("--dev", "the URL is your `bsig dev`: no sign-in, and no pin").conflicts(CLIENT_FLAGS))
    .addOption(createDevUserOption().implies({ dev: true }).conflicts(CLIENT_FLAGS))
    .option("--accept <digest>", "accept the server change that has this digest; may be repeated", collectValues)
    .option("--publisher <did>", "expect this publisher, even if it is on another host", parseNonEmpty)
    .optionsGroup("Options:");
}
