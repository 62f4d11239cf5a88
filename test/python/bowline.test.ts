import { cpSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { exportJWK, generateKeyPair } from "jose";
import { afterAll, beforeAll, expect, test } from "vitest";
import { toCanonicalJson } from "../../runtime/protocol/canonical.js";
import { ROOT } from "../../scripts/project.js";
import { startServer } from "../cli/server-support.js";
import { readCodeBlocks } from "../docs/pages.js";
import { TestDirectory } from "../support/cli.js";
import { EXTRAS, writeBillingApi } from "./bowline-api.js";
import { generatePythonSdk, runPythonProgram } from "./support.js";

const directory = new TestDirectory();
let server: Awaited<ReturnType<typeof startServer>>;

beforeAll(async () => {
  writeBillingApi(directory);
  cpSync(join(ROOT, "test/python/bowline"), directory.root, { recursive: true });
  const { publicKey, privateKey } = await generateKeyPair("ES256", { extractable: true });
  const values = fc.sample(fc.jsonValue({ stringUnit: "binary" }), { seed: 1, numRuns: 500 });
  const examples = readCodeBlocks("docs/guides/python-bowline.md").filter(({ info }) => info.startsWith("python"));
  directory.write({
    "client.json": JSON.stringify({ client_id: "reporting", jwks: { keys: [await exportJWK(publicKey)] } }),
    "key.json": JSON.stringify(await exportJWK(privateKey)),
    "canonical.json": JSON.stringify(values.map((value) => [value, toCanonicalJson(value)])),
    ...Object.fromEntries(examples.map(({ info, text }) => [`docs/${info.split(" ")[1]}`, text])),
  });
  const { status, stderr } = directory.bsig("sdk", "api", "--language", "python", "-o", "billing");
  expect(status, stderr).toBe(0);
  expect(stderr).toContain("joserfc");
  const flags = ["--port", "0", "--json", "--require-nonce", "--client", "client.json"];
  server = await startServer(directory, ["dev", "api", ...flags]);
});

afterAll(async () => {
  await server?.stop();
  directory.remove();
});

test.concurrent.each(["test_dev_server", "test_mock_server"])("%s.py passes", async (name) => {
  const { status, stderr } = await runPythonProgram(directory.root, "python", ["-Werror", "-m", "unittest", name], {
    SERVER_URL: JSON.parse(server.stdout).url,
  });
  expect(status, stderr).toBe(0);
  expect(stderr).toMatch(/^Ran [1-9]\d* tests/m);
});

test("an SDK for REST has no Bowline runtime", () => {
  generatePythonSdk(directory, EXTRAS, "over_rest", "--rest");
  const files = Object.entries(directory.snapshot("over_rest"));
  expect(files.filter(([path, text]) => path.includes("bowline") || text.includes("joserfc"))).toEqual([]);
});
