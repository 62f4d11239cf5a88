import { expect, test } from "vitest";
import { EXECUTABLE } from "../../scripts/project.js";
import { createGroupSource, createTestDirectory } from "../support/cli.js";
import { waitUntil } from "./server-support.js";

const FILES = {
  "openapi.yaml": `openapi: 3.1.0
info: { title: Pets, version: "1" }
paths: { /pets: { get: { operationId: list, tags: [pets], responses: { "204": { description: None } } } } }
`,
  "api.bsig": createGroupSource("pets"),
};

test.each(["check", "fmt", "dev", "build -o out"])("%s points from an OpenAPI document to import", (command) => {
  expect(
    createTestDirectory({ "openapi.yaml": "openapi: 3.1.0\n" }).bsig(...command.split(" "), "openapi.yaml"),
  ).toEqual({
    status: 1,
    stdout: "",
    stderr: "error: openapi.yaml is not BSig. Convert it first: bsig import <document> -o <directory>\n",
  });
});

test.each([
  ["serve openapi.yaml --keys keys.json --store store.db", "needs --upstream"],
  ["conformance", "as the argument or as --dev <url>"],
  ["conformance http://localhost:1 --dev http://localhost:2", "--dev names http://localhost:2"],
  ["call --dev https://api.example pets.get {}", "--dev is for a `bsig dev` on localhost"],
  ["sdk https://api.example/openapi.json -o sdk --watch", "not a URL"],
  ["dev api.bsig --port 0 --rest-base-path v1", "--rest-base-path must be a path"],
  ["mcp guard node server.js --verbose", "goes after --"],
  ["mcp wrap node server.js --verbose", "goes after --"],
  ["mcp guard -- http://localhost/mcp --verbose", "takes no arguments"],
  ["mcp guard --client-id host -- node server.js", "is for a server at a URL"],
])("%s is a usage error", (line, hint) => {
  expect(createTestDirectory(FILES).bsig(...line.split(" "))).toMatchObject({
    status: 2,
    stderr: expect.stringContaining(hint),
  });
});

test("serve lists every missing flag in one run", () => {
  const { status, stderr } = createTestDirectory(FILES).bsig("serve", "openapi.yaml", "--step-up", "ciba");
  expect(status).toBe(2);
  for (const flag of ["upstream", "keys", "store", "base", "issuer", "step-up-client", "step-up-secret", "allow-user"])
    expect(stderr).toContain(`--${flag}`);
});

test("sdk points to --rest if its client has no server to call", () => {
  const directory = createTestDirectory(FILES);
  expect(directory.bsig("sdk", "api.bsig", "-o", "bowline").stdout).toContain("add --rest");
  expect(directory.bsig("sdk", "api.bsig", "-o", "rest", "--rest").stdout).not.toContain("add --rest");
});

test("build prints only the number of many warnings, and check prints them", () => {
  const types = Array.from({ length: 11 }, (_, index) => `type T${index} = int @example("text")`);
  const directory = createTestDirectory({ "api.bsig": types.join("\n") });
  const { stderr } = directory.bsig("build", "api.bsig", "-o", "out");
  expect(stderr).toBe("note: the source has 11 warnings, which `bsig check` shows\n");
  expect(directory.bsig("check", "api.bsig").stderr.match(/warning\[invalid-example/g)).toHaveLength(11);
});

test("build writes the reference site of an OpenAPI document", () => {
  const directory = createTestDirectory(FILES);
  const { status, stdout } = directory.bsig("build", "openapi.yaml", "-o", "site", "--emit", "docs");
  expect([status, stdout]).toEqual([0, expect.stringMatching(/The reference site is site.docs.index\.html/)]);
  expect(directory.read("site/docs/index.html")).toContain("Pets");
});

test("sdk --watch generates again after a change, and survives an error", async () => {
  const directory = createTestDirectory(FILES);
  const running = directory.start("sdk", "openapi.yaml", "-o", "sdk", "--watch");
  await waitUntil(() => expect(running.stdout).toContain("Built sdk"));
  directory.write({ "openapi.yaml": "{" });
  await waitUntil(() => expect(running.stderr).toContain("error: openapi.yaml"));
  directory.write({ "openapi.yaml": FILES["openapi.yaml"].replace("list", "listAll") });
  await waitUntil(() => expect(directory.read("sdk/client.ts")).toContain("listAll"));
});

test.runIf(process.platform === "linux")("a large document has a status line, at a terminal only", () => {
  const directory = createTestDirectory({ "large.json": `{ "type": "string" }${" ".repeat(2 ** 20)}` });
  const command = `'${process.execPath}' '${EXECUTABLE}' import large.json -o api`;
  const { stdout } = directory.run("script", ["-qec", command, "/dev/null"], { env: { TERM: "xterm" } });
  expect(stdout).toContain("Converting a document of 1 MB\r\x1b[KWriting files\r\x1b[KImported");
  expect(directory.bsig("import", "large.json", "-o", "api").stderr).toBe("");
});
