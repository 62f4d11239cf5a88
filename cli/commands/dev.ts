import type { Command } from "commander";
import { reserveStdout } from "../../server/bindings/stdio/node/serve.js";
import { listenOnLoopback } from "../dev/loopback.js";
import { Reloader } from "../dev/reloader.js";
import { DevServer, type DevServerOptions } from "../dev/server.js";
import { InputError } from "../errors.js";
import {
  collectValues,
  DEFAULT_DEV_PORT,
  formatExamples,
  parseNonEmpty,
  parsePort,
  SOURCE_PATH_HELP,
} from "../flags.js";
import { runUntilStopped, throwListenError } from "../lifetime.js";
import { toPrintable } from "../printable.js";
import { addServerFlags } from "../serve/flags.js";
import { listHandlerDirectories } from "../serve/load-handlers.js";
import { checkGatewayFlags } from "../serve/upstream.js";
import { logUncaughtErrors } from "../serve/user-modules.js";
import { print, printMessage } from "../terminal.js";

interface DevOptions extends DevServerOptions {
  readonly port: number;
  readonly json?: boolean;
}

export function defineCommand(command: Command): void {
  command
    .argument("<path>", SOURCE_PATH_HELP, parseNonEmpty)
    .option("--port <number>", "the port on localhost; 0 for any free port", parsePort, DEFAULT_DEV_PORT)
    .option("--json", 'print one line, {"url", "issuer"}, when ready')
    .option("--byoag", "serve a BYOAg platform, with a page to pair agents")
    .option("--client <file>", "register an OAuth client from its JSON metadata; may be repeated", collectValues);
  addServerFlags(command)
    .addHelpText("after", formatExamples("dev api", "dev api.bsig --port 0 --json"))
    .action(runDev);
}

function runDev(path: string, options: DevOptions): Promise<void> {
  return runUntilStopped(async (onStop) => {
    if (options.byoag && options.upstream !== undefined) throw new InputError("--byoag cannot go with --upstream");
    checkGatewayFlags(options);
    const directories = listHandlerDirectories(path, options.handlers);
    const write = options.json ? reserveStdout() : undefined;
    const printResult = (line: string): void => (write ? write(`${line}\n`) : print(line));
    const loopback = await listenOnLoopback(options.port).catch(throwListenError);
    onStop(loopback.close);
    const { origin } = loopback;
    const server = await DevServer.open(path, origin, options);
    onStop(() => server.close());
    logUncaughtErrors();

    await new Reloader(path, directories, options.hooks, (loaded) => server.replace(loaded)).start();
    loopback.serve(server.listener);
    if (options.json) return printResult(JSON.stringify({ url: origin, issuer: origin }));
    printResult(`The server and its issuer are at ${origin}`);
    if (options.byoag) {
      printResult(`Pair and manage agents at ${origin}/byoag/account`);
      printMessage(
        `An agent pairs with ${new URL(origin).host}, as through \`bsig byoag connector --allow-loopback\`.`,
      );
    }
    printMessage(formatEndpoints(server.endpoints));
    printMessage(`To call it: bsig call --dev ${origin} <capability> <json>`);
    printMessage(`For curl, a Bearer token: bsig token --dev ${origin} --scope <scopes>`);
    printMessage("Press Ctrl+C to stop.");
  });
}

function formatEndpoints(endpoints: DevServer["endpoints"]): string {
  return Object.entries(endpoints)
    .flatMap(([name, url]) => (url === undefined ? [] : `  ${name.padEnd(10)} ${toPrintable(url)}`))
    .join("\n");
}
