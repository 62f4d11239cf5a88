import { expect, test } from "vitest";
import { runBsig } from "../runtime/remote/command-support.js";
import { createTestDirectory } from "../support/cli.js";
import { SOURCE, startServer } from "./server-support.js";

const HANDLERS = "export const notes = { get: ({ noteId }, { principal }) => ({ noteId, text: principal.subject }) };";

test("--dev <url> gets tokens from bsig dev in each command that signs in", async () => {
  const directory = createTestDirectory({ "api/notes.bsig": SOURCE, "api/handlers/notes.js": HANDLERS });
  const server = await startServer(directory, ["dev", "api", "--port", "0", "--json"]);
  const { url } = JSON.parse(server.stdout);
  async function runCommand(line: string) {
    const { status, stdout, stderr } = await runBsig(directory, line.split(" "));
    expect(status, stdout + stderr).toBe(0);
    return stdout;
  }
  expect(JSON.parse(await runCommand(`call --dev ${url} notes.get {"noteId":"a"}`)).text).toBe("dev");
  expect(JSON.parse(await runCommand(`call ${url} notes.get {"noteId":"a"} --user ada`)).text).toBe("ada");
  directory.write({ "api/admin.bsig": "group admin {\n  /// Delete every note\n  destructive purge(): void\n}\n" });
  await server.waitForLog("Reloaded");
  expect(await runCommand(`sdk --dev ${url} -o sdk`)).toContain("4 operations");
  expect(await runCommand(`token --dev ${url}`)).toMatch(/^eyJ/);
  expect(await runCommand(`conformance --dev ${url}`)).toMatch(/pass +token-bound/);
  expect(await runCommand(`conformance ${url}/bowline/v1 --dev ${url}`)).toMatch(/pass +token-bound/);
  await server.stop();
});

test("bsig dev sends a browser from / to the docs, and logs the origin of a rejected page", async () => {
  const directory = createTestDirectory({ "api/notes.bsig": SOURCE });
  const server = await startServer(directory, ["dev", "api", "--port", "0", "--json"]);
  const { url } = JSON.parse(server.stdout);
  const requestRoot = (headers) => fetch(url, { headers, redirect: "manual" });
  expect((await requestRoot({ accept: "text/html" })).headers.get("location")).toBe("/_docs/");
  expect((await requestRoot({})).status).toBe(404);
  expect((await requestRoot({ origin: "http://localhost:5173" })).status).toBe(403);
  await server.waitForLog(/http:\/\/localhost:5173.*--allow-origin/);

  directory.write({
    "api/home.bsig": 'group home {\n  /// Home\n  read get(): string { rest: { route: "GET /" } }\n}\n',
  });
  await server.waitForLog("Reloaded");
  expect((await requestRoot({ accept: "text/html" })).status).toBe(401);
  await server.stop();
});
