// Serves the billing example and runs its main.ts, or its tour.ts if the argument is "tour". It writes only to a
// temporary directory, which it removes.
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import type { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { EXECUTABLE, ROOT } from "./project.js";

const isTour = process.argv[2] === "tour";
const directory = mkdtempSync(join(tmpdir(), "bsig-billing-"));
const env = { ...process.env, XDG_STATE_HOME: join(directory, "state"), XDG_CACHE_HOME: join(directory, "cache") };
const children = new Map<ChildProcess, Promise<unknown>>();

/** Starts Node in the project. `finished` rejects, with the child's standard error, unless it exits with 0. */
function spawnNode(...args: string[]): { stdout: Readable; finished: Promise<void> } {
  const child = spawn(process.execPath, args, { cwd: directory, env, stdio: ["ignore", "pipe", "pipe"] });
  if (isTour) child.stderr.pipe(process.stderr);
  const finished = Promise.all([once(child, "close"), text(child.stderr)]).then(([[status], stderr]) => {
    if (status !== 0) throw new Error(`node ${args.join(" ")} failed:\n${stderr}`);
  });
  children.set(
    child,
    finished.catch(() => {}),
  );
  return { stdout: child.stdout, finished };
}

/** Runs a bsig command to its end, and returns its standard output. */
async function runBsig(commandLine: string): Promise<string> {
  const { stdout, finished } = spawnNode(EXECUTABLE, ...commandLine.split(" "));
  const [output] = await Promise.all([text(stdout), finished]);
  return output.trim();
}

/** Starts `bsig dev`, and returns its URL once it is ready. */
async function startServer(): Promise<string> {
  const { stdout, finished } = spawnNode(EXECUTABLE, "dev", "billing", "--port", "0", "--json");
  for await (const line of createInterface(stdout)) return JSON.parse(line).url;
  await finished;
  throw new Error("bsig dev was stopped before it was ready");
}

function killChildren(): void {
  for (const child of children.keys()) child.kill();
}

/** Creates a project with a copy of the example, and links its dependencies. */
function createProject(): void {
  cpSync(join(ROOT, "examples/billing"), join(directory, "billing"), { recursive: true });
  writeFileSync(join(directory, "package.json"), '{ "type": "module" }');
  mkdirSync(join(directory, "node_modules"));
  symlinkSync(ROOT, join(directory, "node_modules/bsig"), "junction");
  for (const path of ["node_modules/jose", "node_modules/@modelcontextprotocol"])
    symlinkSync(join(ROOT, path), join(directory, path), "junction");
}

function printSignature(): void {
  const source = readFileSync(join(directory, "billing/customers.bsig"), "utf8");
  console.log(`One signature, in examples/billing/customers.bsig:\n\n${/^ *read get\(.*\w/m.exec(source)?.[0]}`);
}

async function runExample(): Promise<void> {
  createProject();
  if (!isTour) printSignature();
  const [url] = await Promise.all([
    startServer(),
    runBsig("build billing -o billing/generated"),
    runBsig("sdk billing --rest -o billing/generated/sdk"),
  ]);
  const args = isTour
    ? ["billing/tour.ts", url]
    : ["billing/main.ts", url, await runBsig(`token --dev ${url} --user ada --scope customers:read`)];
  const { stdout, finished } = spawnNode("--import", import.meta.resolve("tsx"), ...args);
  stdout.pipe(process.stdout);
  await finished;
  if (!isTour)
    console.log("\nThe code is examples/billing/main.ts. `npm start tour` shows approvals, receipts and tasks.");
}

for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, killChildren);
try {
  await runExample();
} catch (error) {
  console.error((error as Error).message);
  process.exitCode = 1;
} finally {
  killChildren();
  await Promise.all(children.values());
  rmSync(directory, { recursive: true, force: true, maxRetries: 3 });
}
