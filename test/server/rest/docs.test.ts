import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { EXECUTABLE } from "../../../scripts/project.js";
import { getDocExample, startServer } from "../../cli/server-support.js";
import { readCodeBlocks } from "../../docs/pages.js";
import { createTestDirectory, getStateEnvironment } from "../../support/cli.js";

const PAGE = "docs/guides/rest-server.md";

test("the commands of rest-server.md print what it shows, and the imported API answers from mocks", async () => {
  const directory = createTestDirectory({
    "package.json": '{ "type": "module" }',
    "api/desk.bsig": getDocExample(PAGE, "bsig"),
    "api/handlers/tickets.js": getDocExample(PAGE, "js handlers"),
  });
  async function runAgainst(source, commands) {
    const server = await startServer(directory, ["dev", source, "--port", "0", "--json"]);
    onTestFinished(() => server.stop());
    const script = [`bsig() { "${process.execPath}" "${EXECUTABLE}" "$@"; }`, ...commands]
      .join("; echo\n")
      .replaceAll("http://localhost:4400", JSON.parse(server.stdout).url);
    const options = { cwd: directory.root, env: { ...process.env, ...getStateEnvironment(directory) } };
    return (await promisify(execFile)("bash", ["-ec", script], options)).stdout.split("\n").filter(Boolean);
  }
  const lines = readCodeBlocks(PAGE).flatMap(({ info, text }) => (info === "console" ? text.trim().split("\n") : []));
  const commands = lines.filter((line) => line.startsWith("$ ")).map((line) => line.slice(2));
  expect(await runAgainst("api", commands)).toEqual(lines.filter((line) => !line.startsWith("$ ")));

  const [mock] = await runAgainst("imported", commands.slice(0, 2));
  expect(JSON.parse(mock)).toEqual({ id: expect.any(Number), title: "Printer" });
}, 180_000);

test("bsig dev prints the base path of the routes and the URL of their OpenAPI document", async () => {
  const directory = createTestDirectory({ "api/desk.bsig": getDocExample(PAGE, "bsig") });
  const server = await startServer(directory, ["dev", "api", "--port", "0"]);
  await server.stop();
  expect(server.stderr).toMatch(/REST +(http:\S+\/v1)\/\n +OpenAPI +\1\/_openapi\.json/);
}, 60_000);
