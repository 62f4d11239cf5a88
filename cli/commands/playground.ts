import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { extname, join } from "node:path";
import type { Command } from "commander";
import { PLAYGROUND_PAGE_CSP, PLAYGROUND_WORKER_CSP } from "../../playground/content-security-policy.js";
import { formatCliError, getErrorCode, InputError, runFileOperation } from "../errors.js";
import { formatExamples, parseNonEmpty, parsePort } from "../flags.js";
import { readInitialDocument } from "../input/playground-document.js";
import { PACKAGE_ROOT } from "../installation.js";
import { openBrowser } from "../open-browser.js";
import { print, printMessage, printNote } from "../terminal.js";

interface PlaygroundOptions {
  readonly port?: number;
  readonly open: boolean;
}

/** A browser stores drafts per origin, so the port should be the same on each run. */
const DEFAULT_PORT = 4410;
const LOOPBACK = "127.0.0.1";
const MEDIA_TYPES: Readonly<Record<string, string>> = {
  ".html": "text/html",
  ".js": "text/javascript",
  ".css": "text/css",
  ".svg": "image/svg+xml",
};

export function defineCommand(command: Command): void {
  command
    .argument("[file]", "a .bsig file or directory, or a document to import; it is never modified", parseNonEmpty)
    .option("--port <number>", "the port on 127.0.0.1; by default 4410, and 0 for any free port", parsePort)
    .option("--no-open", "print the URL without opening a browser")
    .addHelpText("after", formatExamples("playground", "playground openapi.yaml --no-open"))
    .action(runPlayground);
}

async function runPlayground(path: string | undefined, { port, open }: PlaygroundOptions): Promise<void> {
  // Report an unreadable file in the terminal, before the browser opens.
  if (path !== undefined) readInitialDocument(path);
  const directory = join(PACKAGE_ROOT, "dist/playground");
  const assets = new Map(
    runFileOperation("read", directory, () =>
      readdirSync(directory).map((name) => [`/${name}`, readFileSync(join(directory, name))]),
    ),
  );
  // The file can be read only with this key, which is in the printed URL.
  const accessKey = randomUUID();

  const server = createServer((request: IncomingMessage, response: ServerResponse): void => {
    const target = (request.url ?? "").replace(/\?.*/, "").replace(/^\/$/, "/index.html");
    const file = assets.get(target);
    // Guards against DNS rebinding.
    if (!/^(?:127\.0\.0\.1|localhost)(?::\d+)?$/.test(request.headers.host ?? ""))
      sendResponse(response, 403, "Use 127.0.0.1.");
    else if (request.method !== "GET" && request.method !== "HEAD")
      sendResponse(response, 405, "Only GET and HEAD are allowed.");
    else if (file !== undefined) sendResponse(response, 200, file, extname(target));
    else if (path === undefined || target !== `/file/${accessKey}`)
      sendResponse(response, 404, "There is no such file.");
    else sendInitialDocument(response, path);
  });
  await listenWithFallback(server, port);

  const url = `http://${LOOPBACK}:${(server.address() as AddressInfo).port}/${path === undefined ? "" : `#file=${accessKey}`}`;
  print(`The playground is at ${url}`);
  printMessage(
    `${path === undefined ? "" : `Edits stay in the browser, and do not change ${path}. `}Press Ctrl+C to stop.`,
  );
  if (open) await openBrowser(url, () => printNote("no browser could be started, so open the address yourself."));
}

function sendInitialDocument(response: ServerResponse, path: string): void {
  try {
    sendResponse(response, 200, JSON.stringify(readInitialDocument(path)));
  } catch (error) {
    sendResponse(response, 410, formatCliError(error));
  }
}

function sendResponse(response: ServerResponse, status: number, body: string | Buffer, extension = ""): void {
  const isHashed = extension in MEDIA_TYPES && extension !== ".html";
  response.writeHead(status, {
    "content-type": `${MEDIA_TYPES[extension] ?? "text/plain"}; charset=utf-8`,
    "content-security-policy":
      extension === ".js" ? PLAYGROUND_WORKER_CSP : `${PLAYGROUND_PAGE_CSP}; frame-ancestors 'none'`,
    "cache-control": isHashed ? "max-age=31536000, immutable" : "no-store",
    "x-content-type-options": "nosniff",
  });
  response.end(body);
}

/** Listens on `port`, or else on the default port, or on any free port if the default is in use. */
async function listenWithFallback(server: Server, port: number | undefined): Promise<void> {
  try {
    await once(server.listen(port ?? DEFAULT_PORT, LOOPBACK), "listening");
  } catch (error) {
    if (getErrorCode(error) !== "EADDRINUSE") throw error;
    if (port !== undefined) throw new InputError(`port ${port} is in use. Choose another with --port.`);
    printNote(`port ${DEFAULT_PORT} is in use, so another is used. A browser stores drafts separately for each port.`);
    await listenWithFallback(server, 0);
  }
}
