import { cpSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import { afterAll, beforeAll, describe, expect, inject, it } from "vitest";
import { ROOT } from "../../scripts/project.js";
import { TestDirectory } from "../support/cli.js";
import { linkInstallation, PATH } from "./installation.js";

const directory = new TestDirectory();
afterAll(() => directory.remove());

function runSuccessfully(cwd: string, program: string, ...args: string[]) {
  const { status, stdout, stderr } = directory.run(program, args, {
    cwd,
    env: { PATH, npm_config_prefer_offline: "true" },
  });
  expect(status, `${program} ${args.join(" ")}\n${stdout}${stderr}`).toBe(0);
  return stdout;
}

/** Installs from a repository of the working tree, so that changes are tested before they are committed. */
function installFromGit(app: string) {
  const names = runSuccessfully(".", "git", "-C", ROOT, "ls-files", "-z", "--cached", "--others", "--exclude-standard");
  for (const name of names.split("\0").filter((name) => name !== "" && existsSync(join(ROOT, name)))) {
    cpSync(join(ROOT, name), directory.path(`repository/${name}`));
  }
  const identity = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"];
  runSuccessfully("repository", "git", "init", "--quiet");
  runSuccessfully("repository", "git", "add", ".");
  runSuccessfully("repository", "git", ...identity, "commit", "--quiet", "--message", "Test");
  directory.write({ [`${app}/package.json`]: "{}" });
  runSuccessfully(app, "npm", "install", `git+${pathToFileURL(directory.path("repository"))}`);
}

const USES_EXPORTS = `import { compile, toJsonSchema } from "bsig/compiler";
import { BowlineError } from "bsig/runtime";
import { countTokens } from "bsig/agent/tokens";
import * as client from "bsig/runtime/client";

console.log(compile("type A = int").model?.types.size, toJsonSchema("schema never"), BowlineError === client.BowlineError);
console.log(countTokens("héllo 日本語"));
`;

describe.each([
  ["a tarball", (app: string) => linkInstallation(inject("installation"), directory.path(app))],
  ["a git URL", installFromGit],
])("installed from %s", (app, install) => {
  const bsig = (...args: string[]) => runSuccessfully(app, directory.path(`${app}/node_modules/.bin/bsig`), ...args);

  beforeAll(() => {
    install(app);
    directory.write({
      [`${app}/package.json`]: '{ "private": true, "type": "module" }',
      [`${app}/billing.bsig`]: readFileSync(join(import.meta.dirname, "billing.bsig")),
      [`${app}/uses-exports.ts`]: USES_EXPORTS,
      [`${app}/uses-exports.js`]: USES_EXPORTS,
    });
    bsig("build", "billing.bsig", "-o", "generated", "--handlers", "handlers");
  });

  it("gives invoices.send the draft's signature", () => {
    const { capabilities } = JSON.parse(directory.read(`${app}/generated/bowline/groups/invoices.json`));
    expect(capabilities.find(({ id }) => id === "invoices.send").sig).toBe(
      "send(invoiceId: id, message?: string[..500]): SendResult",
    );
  });

  it("has the example that its docs link to", () => {
    expect(directory.read(`${app}/node_modules/bsig/examples/helpdesk/api.bsig`)).toContain("group tickets");
  });

  it("has working exports, and the licences of what it bundles", () => {
    expect(runSuccessfully(app, process.execPath, "uses-exports.js")).toBe(
      `1 false true\n${countTokens("héllo 日本語")}\n`,
    );
    expect(directory.read(`${app}/node_modules/bsig/dist/THIRD-PARTY-NOTICES.txt`)).toMatch(/chevrotain.*commander/s);
  });

  it.each([
    ["typescript-5", "nodenext", "nodenext"],
    ["typescript-5", "esnext", "bundler"],
    ["typescript", "nodenext", "nodenext"],
    ["typescript", "esnext", "bundler"],
  ])("passes %s --strict with module %s and resolution %s", (compiler, module, moduleResolution) => {
    const compilerOptions = { strict: true, noEmit: true, target: "es2022", types: [], module, moduleResolution };
    directory.write({ [`${app}/tsconfig.json`]: JSON.stringify({ compilerOptions }) });
    const files = runSuccessfully(
      app,
      process.execPath,
      join(ROOT, "node_modules", compiler, "bin/tsc"),
      "--listFiles",
    );
    expect(files).toContain("handlers/invoices.ts");
    expect(files).not.toContain("@types/node");
  });

  it("adds a handler to an existing file", () => {
    const extendedSource = directory
      .read(`${app}/billing.bsig`)
      .replace(/\}\s*$/, "/// Count them\nread count(): int\n}\n");
    directory.write({ [`${app}/billing.bsig`]: extendedSource });
    expect(bsig("build", "billing.bsig", "-o", "generated", "--handlers", "handlers")).toContain("1 handler added");
  });

  it("creates a project that runs", () => {
    bsig("init", `../shop from ${app}`);
    runSuccessfully(`shop from ${app}`, "npm", "install");
    expect(runSuccessfully(`shop from ${app}`, "npm", "start")).toMatch(/Built generated.*\n.+/);
  });
});
