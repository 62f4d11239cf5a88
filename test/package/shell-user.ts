import { spawn } from "node:child_process";
import { once } from "node:events";
import { delimiter, dirname } from "node:path";
import { expect, onTestFinished, vi } from "vitest";
import { signInAs } from "../../examples/billing/user.js";
import type { TestDirectory } from "../support/cli.js";
import { PATH } from "./installation.js";

/**
 * Simulates a user at a shell in `home`, with `node` on the PATH. They sign in at every authorization URL that is
 * printed.
 */
export function createShellUser(
  directory: TestDirectory,
  home: string,
  node: string,
  variables: Record<string, string> = {},
) {
  const cwd = directory.path(home);
  const env = {
    ...process.env,
    PATH: [dirname(node), directory.path("shop/node_modules/.bin"), PATH].join(delimiter),
    XDG_STATE_HOME: `${cwd}/.state`,
    XDG_CACHE_HOME: directory.path("cache"),
    npm_config_prefer_offline: "true",
    ...{ BROWSER: "", DISPLAY: "", WAYLAND_DISPLAY: "", SSH_CONNECTION: "none" },
    ...variables,
  };

  function spawnScript(script: string) {
    const child = spawn("sh", ["-ec", script], { cwd, env, detached: true, stdio: ["ignore", "pipe", "pipe"] });
    const output = { stdout: "", stderr: "" };
    for (const stream of ["stdout", "stderr"] as const) {
      child[stream].setEncoding("utf8").on("data", async (text) => {
        output[stream] += text;
        const [address] = /http\S+code_challenge\S+/.exec(text) ?? [];
        if (address) await fetch(await signInAs("ada", address));
      });
    }
    const ended = once(child, "close").then(([status]) => ({ status, ...output }));
    function stop() {
      // The whole group, since npx starts a process of its own.
      if (child.exitCode === null && child.signalCode === null) process.kill(-child.pid, "SIGTERM");
      return ended;
    }
    async function waitForOutput(pattern: RegExp) {
      const findMatch = () => pattern.exec(output.stdout + output.stderr)?.[0];
      await vi.waitUntil(() => findMatch() || child.stderr.closed, 60_000);
      return findMatch() ?? expect.fail(`${script}\n${output.stdout}${output.stderr}`);
    }
    return { ended, stop, waitForOutput };
  }

  return {
    cwd,
    env,
    write(files: Record<string, string>) {
      for (const [name, text] of Object.entries(files)) directory.write({ [`${home}/${name}`]: text });
    },
    /** Runs until it ends, or `stop` is called. */
    spawn: spawnScript,
    /** Runs until it ends, or the test does. */
    start(script: string) {
      const job = spawnScript(script);
      onTestFinished(async () => void (await job.stop()));
      return job;
    },
    async run(script: string, status = 0) {
      const result = await spawnScript(script).ended;
      expect(result.status, `${script}\n${result.stdout}${result.stderr}`).toBe(status);
      return result;
    },
  };
}
