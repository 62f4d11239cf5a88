import { cpSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "../../scripts/project.js";
import { createProject, getTypeErrors } from "../codegen/support.js";
import { installDependencies } from "../runtime/remote/command-support.js";
import { createTestDirectory } from "../support/cli.js";

test("the billing example builds and type-checks", () => {
  const directory = createProject({});
  installDependencies(directory, ["jose", "@modelcontextprotocol"]);
  cpSync(join(ROOT, "examples/billing"), directory.path("billing"), { recursive: true });
  const handlers = directory.snapshot("billing/handlers");
  const build = directory.bsig("build", "billing", "-o", "billing/generated", "--handlers", "billing/handlers");
  expect(build.status, build.stderr).toBe(0);
  expect(directory.snapshot("billing/handlers")).toEqual(handlers);
  expect(directory.bsig("sdk", "billing", "--rest", "-o", "billing/generated/sdk").status).toBe(0);
  const node = { types: ["node"], typeRoots: [join(ROOT, "node_modules/@types")], skipLibCheck: true };
  expect(getTypeErrors(directory, "typescript", node)).toBe("");
});

/** Runs `npm start`, and checks that it succeeds and leaves no file behind. */
function runStartScript(...scriptArguments: string[]) {
  const directory = createTestDirectory({ "home/.keep": "", "temp files/.keep": "" });
  const [home, temp] = [directory.path("home"), directory.path("temp files")];
  const homeEnvironment = { HOME: home, USERPROFILE: home, XDG_STATE_HOME: home, XDG_CACHE_HOME: home, TMPDIR: temp };
  const listExampleFiles = () => readdirSync(join(ROOT, "examples/billing"), { recursive: true });
  const before = listExampleFiles();
  const args = ["--import", import.meta.resolve("tsx"), join(ROOT, "scripts/start.ts"), ...scriptArguments];
  const {
    status,
    stdout: printed,
    stderr,
  } = directory.run(process.execPath, args, { env: { ...homeEnvironment, TSX_DISABLE_CACHE: "1" } });
  expect(status, stderr).toBe(0);
  expect(listExampleFiles()).toEqual(before);
  expect(Object.keys(directory.snapshot())).toEqual(["home/.keep", "temp files/.keep"]);
  return { printed, stderr };
}

test("npm start gets the same result of one signature over REST, MCP, Bowline and an SDK", () => {
  const { printed, stderr } = runStartScript();
  expect(stderr).toBe("");
  expect(printed).toContain("read get(customerId: id): Customer\n");
  const results = Array.from(printed.matchAll(/^(\w+): .*\n {2}(.*)/gm), ([, title, json]) => [
    title,
    JSON.parse(json),
  ]);
  const customer = expect.objectContaining({ openBalance: { amount: "1240.00", currency: "EUR" } });
  expect(results).toEqual(["REST", "MCP", "Bowline", "SDK"].map((title) => [title, customer]));
});

test("npm start tour shows receipts, approvals and tasks", () => {
  const { printed, stderr } = runStartScript("tour");
  expect(printed).toMatch(/status: 401, type: '.*unauthenticated'/);
  expect(printed.match(/Ada signs in/g)).toHaveLength(1);
  expect(printed).toMatch(/verified and pinned\n\{\s+publisher: 'did:web:localhost%3A\d+'/);
  expect(printed).toMatch(/Its receipt, verified\n[^}]+capability: 'invoices.create'[^}]+sub: 'ada',\s+act: /);
  expect(stderr).toMatch(/200 ok invoices.create for ada by agent:\S+ in bsig-cli/);
  expect(printed).toContain("openBalance: { amount: '1240.00', currency: 'EUR' }");
  expect(printed).not.toContain("creditNote");
  expect(printed).toContain("{ status: 404, unknownCustomer: 'cus_0' }");
  expect(printed).toMatch(/field: '\/lines\/0\/quantity',\s+hint: /);
  expect(printed).toContain("{ description: 'Logo', unitPrice: '800.00', quantity: 1 }");
  expect(printed).toContain("amount: '890.00 EUR'");
  expect(printed).toMatch(/receipt: 'eyJ/);
  expect(printed).toContain("{ code: 'approval-denied' }");
  const [, approval] = /approvals\/(apr_\w+) to approve it/.exec(printed);
  expect(printed).toMatch(new RegExp(`sent after approval[^}]+approval: '${approval}'\\s+}\\s+A report is under way`));
  expect(printed).toMatch(/ {2}75% Summing\n\nThe report/);
  expect(printed).toContain("{ month: '2026-07', revenue: '1240.00' }");
});
