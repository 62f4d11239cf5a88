import { existsSync, lstatSync, mkdirSync, rmSync, statSync, symlinkSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { EXECUTABLE } from "../../scripts/project.js";
import { createGroupSource, createTestDirectory, SERVER_SOURCE } from "../support/cli.js";

const OUTPUT_MANIFEST = "out/.bsig-output.json";
const CHANGED = { "api/users.bsig": createGroupSource("users", "Fetch a user") };

function createProject() {
  const directory = createTestDirectory({
    "api/server.bsig": SERVER_SOURCE,
    "api/orders.bsig": createGroupSource("orders"),
    "api/users.bsig": createGroupSource("users"),
  });
  return { directory, build: (...args: string[]) => directory.bsig("build", "api", "-o", "out", ...args) };
}

function createBuiltProject() {
  const project = createProject();
  expect(project.build()).toMatchObject({ status: 0, stderr: "" });
  return project;
}

const matchFailure = (message: string) => ({ status: 1, stdout: "", stderr: expect.stringContaining(message) });

describe("bsig build", () => {
  it("emits everything by default, and touches nothing the second time", () => {
    const { directory, build } = createBuiltProject();
    const names = Object.keys(directory.snapshot("out"));
    const documents = ["schema.json", "openapi.json", "bowline/manifest.json", "bowline/groups/users.json"];
    expect(names).toEqual(expect.arrayContaining([...documents, "client.ts", "server.ts"]));
    const getInodes = () => names.map((name) => statSync(directory.path(`out/${name}`)).ino);
    const before = getInodes();
    expect(build().stdout).toBe(`Built out: 0 files written, ${names.length - 1} unchanged\n`);
    expect(getInodes()).toEqual(before);
  });

  it("names the OpenAPI document for REST client generators", () => {
    expect(createProject().build("--rest").stdout).toContain("For a REST client generator, use out/rest/openapi.json");
  });

  it("emits only the chosen kinds", () => {
    const { directory, build } = createProject();
    build("--emit", "openapi", "--emit", "schema");
    expect(Object.keys(directory.snapshot("out"))).toEqual([".bsig-output.json", "openapi.json", "schema.json"]);
  });

  it("reports why there is no manifest, if --emit asks for descriptors", () => {
    const { directory, build } = createBuiltProject();
    rmSync(directory.path("api/server.bsig"));
    expect(build()).toMatchObject({ status: 0, stderr: "" });
    const stderr = expect.stringMatching(/^note: .*`publisher`\n$/);
    expect(build("--emit", "descriptors")).toMatchObject({ status: 0, stderr });
    expect(existsSync(directory.path("out/bowline/manifest.json"))).toBe(false);
  });

  it("gives the same bytes for sources with a byte order mark and CRLF", () => {
    const { directory } = createBuiltProject();
    for (const [name, text] of Object.entries(directory.snapshot("api"))) {
      directory.write({ [`saved on windows/${name}`]: `\uFEFF${text.replaceAll("\n", "\r\n")}` });
    }
    directory.bsig("build", "saved on windows", "-o", "other");
    expect(directory.snapshot("other")).toEqual(directory.snapshot("out"));
  });

  it("keeps any group's files apart and inside the directory", () => {
    const names = ["`../../up`", "Users", "users", "con", "__proto__"];
    const directory = createTestDirectory({ "a.bsig": names.map((name) => createGroupSource(name)).join("") });
    expect(directory.bsig("build", "a.bsig", "-o", "deep/er/out").status).toBe(0);
    const paths = Object.keys(directory.snapshot());
    expect(paths.filter((path) => !path.startsWith("deep/er/out/"))).toEqual(["a.bsig"]);
    const groups = paths.filter((path) => path.includes("bowline/groups/")).map((path) => path.toLowerCase());
    expect(new Set(groups).size).toBe(names.length);
  });

  it("keeps client and server consistent when they are built one at a time", () => {
    const directory = createTestDirectory({
      "api/a.bsig": "group a {\n/// List\nread list(limit = 1): { more = false }\n}",
    });
    directory.bsig("build", "api", "-o", "both", "--emit", "client,server");
    for (const kind of ["server", "client"]) directory.bsig("build", "api", "-o", "out", "--emit", kind);
    expect(directory.snapshot("out")).toEqual(directory.snapshot("both"));
    expect(directory.bsig("build", "api", "-o", "out", "--emit", "client", "--check").status).toBe(0);
  });

  it("removes its own stale files, of the emitted kinds only", () => {
    const { directory, build } = createBuiltProject();
    directory.write({ "out/bowline/groups/mine.json": "mine" });
    rmSync(directory.path("api/users.bsig"));
    const before = Object.keys(directory.snapshot("out"));
    build("--emit", "openapi,client");
    expect(Object.keys(directory.snapshot("out"))).toEqual(before);
    build();
    directory.bsig("build", "api", "-o", "fresh");
    expect(directory.snapshot("out")).toEqual({ ...directory.snapshot("fresh"), "bowline/groups/mine.json": "mine" });
  });

  it("treats output that was checked out with CRLF as unchanged", () => {
    const { directory, build } = createBuiltProject();
    for (const [name, text] of Object.entries(directory.snapshot("out"))) {
      directory.write({ [`out/${name}`]: text.replaceAll("\n", "\r\n") });
    }
    expect(build("--check").status).toBe(0);
    directory.write(CHANGED);
    expect(build().status).toBe(0);
    expect(directory.read("out/openapi.json")).toContain("Fetch a user");
  });
});

describe("bsig build --check", () => {
  it("names each stale file, and changes nothing", () => {
    const { directory, build } = createBuiltProject();
    expect(build("--check")).toEqual({ status: 0, stdout: "out is up to date\n", stderr: "" });
    rmSync(directory.path("api/users.bsig"));
    rmSync(directory.path("out/schema.json"));
    const before = directory.snapshot();
    const { status, stderr } = build("--check");
    expect(status).toBe(1);
    expect(stderr).toMatch(/schema.json is missing.*openapi.json differs.*users.json is no longer needed/s);
    expect(directory.snapshot()).toEqual(before);
  });

  it("counts missing handlers", () => {
    const { build } = createBuiltProject();
    expect(build("--check", "--handlers", "mine")).toEqual(matchFailure("needs updating"));
    expect(build("--handlers", "mine").stdout).toContain("2 handlers added to mine");
    expect(build("--check", "--handlers", "mine").status).toBe(0);
  });
});

describe("a build that fails", () => {
  it.each([
    ["an invalid source", { "api/bad.bsig": "type A = Missing" }, "found 1 error"],
    ["an edited file", { "out/openapi.json": "edited" }, "out/openapi.json has been edited"],
    ["a damaged output manifest", { [OUTPUT_MANIFEST]: "<<<<<<< HEAD" }, `${OUTPUT_MANIFEST} is damaged`],
    [
      "someone else's file",
      { "api/new.bsig": createGroupSource("new"), "out/bowline/groups/new.json": "mine" },
      "out/bowline/groups/new.json was not written by bsig",
    ],
    [
      "an edited file that is no longer needed",
      { "api/orders.bsig": "", "out/bowline/groups/orders.json": "edited" },
      "out/bowline/groups/orders.json has been edited",
    ],
  ])("changes nothing, given %s", (_name, files, message) => {
    const { directory, build } = createBuiltProject();
    directory.write({ ...CHANGED, ...files });
    const before = directory.snapshot();
    expect(build()).toEqual(matchFailure(message));
    expect(directory.snapshot()).toEqual(before);
    if (message.startsWith("found")) return;
    expect(build("--force").status).toBe(0);
    expect(build("--check").status).toBe(0);
  });

  it("leaves nothing behind when a later file cannot be written", () => {
    const { directory, build } = createProject();
    symlinkSync("nowhere/at/all", directory.path("out"));
    const before = directory.snapshot();
    expect(build("--handlers", "new/handlers")).toEqual(matchFailure("cannot write out/schema.json"));
    expect(directory.snapshot()).toEqual(before);
    expect(existsSync(directory.path("new"))).toBe(false);
  });
});

describe("the boundary of the output directory", () => {
  it("ignores manifest entries outside it", () => {
    const { directory, build } = createBuiltProject();
    directory.write({ "outside/schema.json": directory.read("out/schema.json") });
    symlinkSync("../outside", directory.path("out/link"));
    const manifest = JSON.parse(directory.read(OUTPUT_MANIFEST));
    for (const name of ["../outside/schema.json", "link/schema.json", directory.path("outside/schema.json")]) {
      manifest.files[name] = manifest.files["schema.json"];
    }
    directory.write({ [OUTPUT_MANIFEST]: JSON.stringify(manifest) });
    expect(build("--force").status).toBe(0);
    expect(existsSync(directory.path("outside/schema.json"))).toBe(true);
  });

  it("never writes through a link", () => {
    const { directory, build } = createProject();
    directory.write({ "outside/mine.json": "mine" });
    mkdirSync(directory.path("out"));
    symlinkSync("../outside/mine.json", directory.path("out/openapi.json"));
    symlinkSync("../outside", directory.path("out/bowline"));
    expect(build("--force")).toEqual(matchFailure("it leads out of out"));
    expect(build("--emit", "openapi")).toEqual(matchFailure("was not written by bsig"));
    expect(build("--emit", "openapi", "--force").status).toBe(0);
    expect(lstatSync(directory.path("out/openapi.json")).isFile()).toBe(true);
    expect(directory.snapshot("outside")).toEqual({ "mine.json": "mine" });
  });

  it("rejects a handlers directory that a link puts inside it", () => {
    const { directory, build } = createBuiltProject();
    symlinkSync("out", directory.path("alias"));
    expect(build("--handlers", "alias/mine").status).toBe(2);
  });
});

it.skipIf(process.platform === "win32")("Ctrl+C during the writes leaves complete output and no temporary file", () => {
  const interrupt = `const fs = require("fs"), { writeFileSync } = fs;
fs.writeFileSync = (path, ...args) => {
  writeFileSync(path, ...args);
  if (/out.*\\.tmp$/.test(path)) process.kill(process.pid, "SIGINT");
};`;
  const directory = createTestDirectory({ "a.bsig": createGroupSource("a"), "interrupt.cjs": interrupt });
  const args = ["build", "a.bsig", "-o", "out"];
  expect(directory.run(process.execPath, ["-r", "./interrupt.cjs", EXECUTABLE, ...args]).status).toBe(null);
  expect(Object.keys(directory.snapshot()).filter((path) => path.endsWith(".tmp"))).toEqual([]);
  expect(directory.bsig(...args, "--check").status).toBe(0);
});
