import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, vi } from "vitest";
import { EXECUTABLE } from "../../scripts/project.js";
import { readCodeBlocks } from "../docs/pages.js";
import { runBsig } from "../runtime/remote/command-support.js";
import { createOAuthClient } from "../server/issuer/support.js";
import { getStateEnvironment, type TestDirectory } from "../support/cli.js";

export const getDocExample = (page: string, info: string) =>
  readCodeBlocks(page).find((block) => block.info === info).text;

/** The API and the handlers of docs/guides/development.md. */
export const SOURCE = getDocExample("docs/guides/development.md", "bsig");
export const HANDLERS = getDocExample("docs/guides/development.md", "ts handlers");

/** `get` waits until a file named `go` exists. */
export const SLOW_HANDLERS = `import { existsSync } from "node:fs";
export const notes = {
  async get({ noteId }) {
    console.error("get has begun");
    while (!existsSync("go")) await new Promise((resolve) => setTimeout(resolve, 10));
    return { noteId, text: "late" };
  },
};`;

export const waitUntil = <Result>(check: () => Result) => vi.waitFor(check, { timeout: 40_000, interval: 25 });

/** Starts a server whose state is in `directory`, and waits for its first line of output. */
export async function startServer(directory: TestDirectory, args: string[]) {
  const stateEnvironment = getStateEnvironment(directory);
  const child = spawn(process.execPath, [EXECUTABLE, ...args], {
    cwd: directory.root,
    env: { ...process.env, ...stateEnvironment },
  });
  const closed = once(child, "close").then(([status]) => status);
  const server = {
    stdout: "",
    stderr: "",
    child,
    closed,
    stop(signal: NodeJS.Signals = "SIGTERM") {
      child.kill(signal);
      return closed;
    },
    waitForLog: (text: string | RegExp) => waitUntil(() => expect(server.stderr).toMatch(text)),
  };
  for (const stream of ["stdout", "stderr"] as const) {
    child[stream].setEncoding("utf8").on("data", (text) => {
      server[stream] += text;
    });
  }
  await Promise.race([once(child.stdout, "data"), closed.then(() => Promise.reject(new Error(server.stderr)))]);
  return server;
}

/** `bsig dev`, with a client made of oauth4webapi whose token is from `bsig token`. */
export async function startDev(directory: TestDirectory, path: string, ...flags: string[]) {
  const server = await startServer(directory, ["dev", path, "--port", "0", "--json", ...flags]);
  const { url, issuer } = JSON.parse(server.stdout);
  const client = await createOAuthClient(issuer);
  const requestToken = (...tokenFlags: string[]) =>
    runBsig(directory, ["token", "--dev", url, "--jkt", client.jkt, "--user", "ada", ...tokenFlags]);
  const token = (await requestToken("--scope", "notes:read notes:write notes:delete")).stdout.trim();
  const call = (id: string, input: unknown, headers?: Record<string, string>) =>
    client.call(token, `${url}/bowline/v1/call/${id}`, input, headers);
  return Object.assign(server, { url, client, requestToken: requestToken, token, call });
}

/** An OAuth client that knows nothing of the server. `authorizationUrl` is where it sends its user. */
export function createAuthProvider(redirectUrl = "http://127.0.0.1:1/callback") {
  const saved = {};
  const provider = {
    redirectUrl,
    clientMetadata: { client_name: "Host", redirect_uris: [redirectUrl], token_endpoint_auth_method: "none" },
    redirectToAuthorization: (url) => void Object.assign(provider, { authorizationUrl: url }),
  };
  for (const name of ["clientInformation", "tokens", "codeVerifier", "discoveryState"]) {
    provider[name] = () => saved[name];
    provider[`save${name[0].toUpperCase()}${name.slice(1)}`] = (value) => void Object.assign(saved, { [name]: value });
  }
  return provider;
}

/** Lists the entries below `directory` that have group or other permissions. */
export function findNonPrivateFiles(directory: string) {
  const names = readdirSync(directory, { recursive: true }) as string[];
  return names.filter((name) => !name.endsWith(".gitignore") && statSync(join(directory, name)).mode & 0o077);
}
