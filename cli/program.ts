import { Command } from "commander";
import { VERSION } from "./installation.js";
import { print, printMessage } from "./terminal.js";

/** A file of commands/. `defineCommand` adds the arguments, the flags and the action. */
interface CommandModule {
  defineCommand(command: Command): void;
}

/** By name, each command's description, and either the loader of its module or its subcommands. */
interface CommandTable {
  readonly [name: string]: readonly [description: string, source: (() => Promise<CommandModule>) | CommandTable];
}

const MCP_COMMANDS: CommandTable = {
  serve: ["serve a Bowline API to an MCP host, over stdin and stdout", () => import("./commands/mcp/serve.js")],
  guard: ["proxy an MCP server, and withhold tools that change", () => import("./commands/mcp/guard.js")],
  accept: ["show the changes that the guard withholds, and accept them", () => import("./commands/mcp/accept.js")],
  login: ["sign in to an MCP server that uses OAuth", () => import("./commands/mcp/login.js")],
  sign: ["sign the tools and instructions of your MCP server", () => import("./commands/mcp/sign.js")],
  wrap: [
    "serve an MCP server's tools as Bowline capabilities, over stdin and stdout",
    () => import("./commands/mcp/wrap.js"),
  ],
  review: ["set the effect of each tool of a wrapped server", () => import("./commands/mcp/review.js")],
};

const BYOAG_COMMANDS: CommandTable = {
  connector: [
    "serve the BYOAg tools to an MCP host, over stdin and stdout",
    () => import("./commands/byoag/connector.js"),
  ],
  code: [
    "read a pairing code, and print a reference to give the agent instead",
    () => import("./commands/byoag/code.js"),
  ],
  forget: [
    "delete a registration from this machine, when its platform is unreachable",
    () => import("./commands/byoag/forget.js"),
  ],
  plugin: ["print the directory of the connector's Agent Plugin", () => import("./commands/byoag/plugin.js")],
};

const COMMANDS_BY_HEADING: Readonly<Record<string, CommandTable>> = {
  "Write an API:": {
    init: ["create a project, or add bsig to an existing one", () => import("./commands/init.js")],
    check: ["report every error and warning", () => import("./commands/check.js")],
    fmt: ["format sources in place", () => import("./commands/fmt.js")],
    import: ["convert OpenAPI, JSON Schema or an MCP tool list to BSig", () => import("./commands/import.js")],
    review: ["confirm the effect of each imported capability", () => import("./commands/review.js")],
    playground: ["try BSig in a browser", () => import("./commands/playground.js")],
    lsp: ["run the language server for an editor", () => import("./commands/lsp.js")],
  },
  "Generate code and docs:": {
    build: ["write server types, a client, OpenAPI or reference docs", () => import("./commands/build.js")],
    sdk: ["write a self-contained TypeScript or Python client", () => import("./commands/sdk.js")],
    generate: ["write the outputs that bsig.config.ts lists", () => import("./commands/generate.js")],
  },
  "Run and call it locally:": {
    dev: ["serve REST, MCP and Bowline, with mocks and reloading", () => import("./commands/dev.js")],
    call: ["call a capability of a Bowline server", () => import("./commands/call.js")],
    token: ["print an access token from a running `bsig dev`", () => import("./commands/token.js")],
    approve: ["approve or deny a pending call in a running `bsig dev`", () => import("./commands/approve.js")],
  },
  "Release and deploy:": {
    diff: ["compare two versions, and fail on a breaking change", () => import("./commands/diff.js")],
    conformance: ["check that a server conforms to the Bowline protocol", () => import("./commands/conformance.js")],
    keys: ["manage a server's signing keys", () => import("./commands/keys.js")],
    serve: ["serve in production, behind a proxy that terminates TLS", () => import("./commands/serve.js")],
  },
  "Work with agents:": {
    show: ["print the API as a language model sees it", () => import("./commands/show.js")],
    mcp: ["serve an MCP host over stdio; pin, sign or wrap MCP servers", MCP_COMMANDS],
    stdio: ["serve Bowline to the parent process, over stdin and stdout", () => import("./commands/stdio.js")],
    byoag: ["pair your own agent with BYOAg platforms", BYOAG_COMMANDS],
  },
};

const EXAMPLES = `
Examples:
  bsig init shop
  bsig dev shop/api
  bsig sdk openapi.yaml -o src/api
  bsig build openapi.yaml -o site --emit docs
  bsig diff old.yaml new.yaml

Run \`bsig <command> --help\` for its options.
Exits with 1 for invalid input and with 2 for invalid usage.`;

/** Creates the `bsig` program. Only the module of the command that the command line names is loaded. */
export function createProgram(): Command {
  const program = new Command("bsig")
    .description("Write a signature, and get REST, MCP, Bowline, SDKs and docs from it.")
    .version(VERSION, "-v, --version")
    .exitOverride()
    .configureOutput({ writeOut: print, writeErr: printMessage })
    .showHelpAfterError("Add --help to see the usage.")
    .addHelpText("after", EXAMPLES);
  addLazyCommands(program, COMMANDS_BY_HEADING);
  return program;
}

/** Registers each command by name and description, and defines the rest of it when it is selected. */
function addLazyCommands(parent: Command, tablesByHeading: Readonly<Record<string, CommandTable>>): void {
  const table: CommandTable = Object.assign({}, ...Object.values(tablesByHeading));
  for (const [heading, commands] of Object.entries(tablesByHeading)) {
    for (const [name, [description]] of Object.entries(commands))
      parent.command(name).description(description).helpGroup(heading);
  }

  async function loadCommand(command: Command): Promise<void> {
    const source = table[command.name()]?.[1];
    if (typeof source === "function") (await source()).defineCommand(command);
    else if (source !== undefined) addLazyCommands(command, { "Commands:": source });
  }

  parent.hook("preSubcommand", (_parent, command) => loadCommand(command));
  // Commander's built-in help command does not run that hook.
  parent.command("help [command]", { hidden: true }).action(async (name: string | undefined) => {
    const command = parent.commands.find((candidate) => candidate.name() === name);
    if (command === undefined) return parent.help({ error: name !== undefined });
    await loadCommand(command);
    command.help();
  });
}
