import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { signInAs } from "../../../examples/billing/user.js";
import { EXECUTABLE, ROOT } from "../../../scripts/project.js";
import { readCodeBlocks } from "../../docs/pages.js";
import { getStateEnvironment, type TestDirectory } from "../../support/cli.js";

export const AS_MACHINE = ["--client-id", "robot", "--client-key", "key.json"];

export const readDocsExample = (name: string) =>
  readCodeBlocks("docs/guides/calling.md").find(({ info }) => info === `ts ${name}`).text;

export function installDependencies(directory: TestDirectory, names: string[]) {
  mkdirSync(directory.path("node_modules"), { recursive: true });
  for (const name of names)
    symlinkSync(join(ROOT, "node_modules", name), directory.path(`node_modules/${name}`), "junction");
}

const signInAsAda = async (url: string) => fetch(await signInAs("ada", url));

/** Runs beside the test's own servers, with its state in the directory. `onSignIn` gets each sign-in URL that it prints. */
async function run(
  directory: TestDirectory,
  args: string[],
  { input = "", onText = (_text: string, _child) => {}, onSignIn = signInAsAda } = {},
) {
  const desktop = { BROWSER: "", DISPLAY: "", WAYLAND_DISPLAY: "", SSH_CONNECTION: "none" };
  const stateEnvironment = getStateEnvironment(directory);
  const child = spawn(process.execPath, args, {
    cwd: directory.root,
    env: { ...process.env, ...desktop, ...stateEnvironment },
  });
  const seen = { stdout: "", stderr: "" };
  child.stdin.end(input);
  for (const stream of ["stdout", "stderr"] as const) {
    child[stream].setEncoding("utf8").on("data", async (text) => {
      seen[stream] += text;
      onText(text, child);
      const [address] = /http\S+code_challenge\S+/.exec(text) ?? [];
      if (address) await onSignIn(address);
    });
  }
  const [status] = await once(child, "close");
  return { status, ...seen };
}

export function runBsig(directory: TestDirectory, args: string[], options = {}) {
  return run(directory, [EXECUTABLE, ...args], options);
}

/** Runs a TypeScript file, which finds its packages as Node does. */
export async function runScript(directory: TestDirectory, entry: string) {
  const outfile = directory.path("main.mjs");
  await build({ entryPoints: [directory.path(entry)], outfile, bundle: true, format: "esm", packages: "external" });
  return run(directory, [outfile]);
}
