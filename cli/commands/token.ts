import { type Command, InvalidArgumentError } from "commander";
import { type MintedToken, sendControlCommand } from "../dev-control.js";
import { createDevUrlOption, createDevUserOption, formatExamples } from "../flags.js";
import { toPrintable } from "../printable.js";
import { print, printWarning } from "../terminal.js";

interface TokenOptions {
  readonly dev: string;
  readonly jkt?: string;
  readonly user: string;
  readonly scope: string;
  readonly agent?: string;
  readonly claim?: Readonly<Record<string, string>>;
}

export function defineCommand(command: Command): void {
  command
    .addOption(createDevUrlOption())
    .addOption(createDevUserOption())
    .option("--scope <scopes>", "a space-separated list of scopes", "")
    .option("--claim <name=value>", "an additional claim, such as the tenant; may be repeated", collectClaims)
    .option("--jkt <thumbprint>", "bind the token to this DPoP key; by default it is a Bearer token")
    .option("--agent <name>", "the sub of the act claim; with --jkt, by default derived from the key")
    .addHelpText(
      "after",
      formatExamples(
        'token --scope "notes:read notes:write"',
        'token --dev http://localhost:4400 --user ada --scope "notes:read" --claim org_id=acme',
        'token --scope "notes:read" --jkt "$JKT"',
      ),
    )
    .action(runToken);
}

function collectClaims(text: string, previous: TokenOptions["claim"]): TokenOptions["claim"] {
  const separator = text.indexOf("=");
  if (separator < 1) throw new InvalidArgumentError("It must be name=value, such as org_id=acme.");
  return { ...previous, [text.slice(0, separator)]: text.slice(separator + 1) };
}

async function runToken({ dev, jkt, user, scope, agent, claim: claims }: TokenOptions): Promise<void> {
  const request = { jkt, user, scope, agent, claims };
  const { token, unknownScopes } = await sendControlCommand<MintedToken>(dev, "token", request);
  if (unknownScopes.length > 0) printWarning(`no capability needs ${toPrintable(unknownScopes.join(", "))}`);
  print(token);
}
