import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import { describe, expect, it } from "vitest";
import { generateProjectTemplate } from "../../../codegen/project-template.js";
import { LINT_CODES } from "../../../compiler/lint/rule.js";
import { renderTier } from "../../../compiler/tiers/index.js";
import { applyEdits, compile } from "../../../entries/compiler.js";
import { ROOT } from "../../../scripts/project.js";
import { openSources } from "../../editor/service/support.js";
import { createTestDirectory } from "../../support/cli.js";

const lintSource = (source) => compile(source, { lint: true }).diagnostics;
const getLintCodes = (source) => lintSource(source).map(({ code }) => code);
const createGroup = (body: string, name = "g") => `group ${name} {\n${body}\n}\n`;
const createCapability = (summary: string, signature: string) => `/// ${summary}\n${signature}\n`;
const applyFirstFix = (text: string) => applyEdits(text, lintSource(text)[0].fixes[0].edits);

it("reports nothing for the example and on a new project", () => {
  const billing = join(ROOT, "examples/billing");
  const paths = readdirSync(billing).filter((name) => name.endsWith(".bsig"));
  expect(lintSource(paths.map((path) => ({ path, text: readFileSync(join(billing, path), "utf8") })))).toEqual([]);
  expect(
    lintSource(
      generateProjectTemplate({ name: "a", bsigDependency: "a" }).filter(({ path }) => path.endsWith(".bsig")),
    ),
  ).toEqual([]);
});

it("runs only on request, and still returns the model", () => {
  const source = createGroup(createCapability("Get user", "read getUser(): int"));
  expect(compile(source).diagnostics).toEqual([]);
  expect(compile(source, { lint: true })).toMatchObject({
    model: expect.anything(),
    diagnostics: [
      { severity: "warning", line: 3, column: 6, message: "The summary of `g.getUser` only repeats its name." },
    ],
  });
});

describe("summary-repeats-name", () => {
  it.each([
    ["Fetches the user.", "get_user", true],
    ["List", "list", true],
    ["g.list", "list", true],
    ["Get a user by email", "getUser", false],
    ["Add a note", "add", false],
    ["請求書を取得する", "get", false],
  ])("checks the summary %j of %s", (summary, name, warns) => {
    expect(getLintCodes(createGroup(createCapability(summary, `write ${name}(): int`)))).toEqual(
      warns ? ["summary-repeats-name"] : [],
    );
  });

  it("checks a group's summary", () =>
    expect(getLintCodes("/// The invoices\ngroup invoices {}")).toEqual(["summary-repeats-name"]));
});

describe("similar-capabilities", () => {
  const find = createCapability("Find a user by email", "read find(email: email): int");

  it.each([
    [
      createGroup(find + createCapability("Finds the user by email.", "read other(a: int): int")),
      "their summaries say the same",
    ],
    [
      createGroup(
        createCapability("One way", "read getUser(a: id): int") +
          createCapability("Another", "read fetch_user(a: id): int"),
      ),
      "their names mean the same",
    ],
    [createGroup(find) + createGroup(find, "h"), "the same summary, parameters and output"],
  ])("warns once in %j", (source, reason) => {
    expect(lintSource(source)).toMatchObject([
      { code: "similar-capabilities", message: expect.stringContaining(reason), related: { line: 3 } },
    ]);
  });

  it.each([
    createGroup(find + createCapability("Find a user by name", "read byName(name: string): int")),
    createGroup(find + createCapability("Find a user by email", "@deprecated read old(email: email): int")),
    createGroup(
      createCapability("Move from A to B", "write there(): int") +
        createCapability("Move from B to A", "write back(): int"),
    ),
    createGroup(
      createCapability("One of them", "read getUser(): int") + createCapability("All of them", "read getUsers(): int"),
    ),
    createGroup(createCapability("Fetch one", "read get(key: id): int")) +
      createGroup(createCapability("Fetch one", "read get(key: id): int"), "h"),
  ])("reports nothing for %j", (source) => expect(getLintCodes(source)).toEqual([]));
});

describe("misleading-effect", () => {
  const createReadSource = (name: string) => createGroup(createCapability("Do the thing", `read ${name}(): int`));

  it.each([
    ["delete", "destructive"],
    ["user_remove", "destructive"],
    ["createUser", "write"],
    ["sendMail", "external"],
  ])("offers the effect of %s", (name, effect) =>
    expect(applyFirstFix(createReadSource(name))).toBe(createReadSource(name).replace("read", effect)),
  );

  it.each(["listDeleted", "canDelete", "deletePreview", "settings", "latestUpdate", "updates"])("accepts %s", (name) =>
    expect(getLintCodes(createReadSource(name))).toEqual([]),
  );
});

it("uses the summary to distinguish reading deletions from deleting", () => {
  expect(getLintCodes(createGroup(createCapability("Removes every entry", "read deleteHistory(): int")))).toEqual([
    "misleading-effect",
  ]);
  expect(getLintCodes(createGroup(createCapability("List past deletions", "read deleteHistory(): int")))).toEqual([]);
});

describe("token-budget", () => {
  const generateProperties = (count: number) =>
    Array.from({ length: count }, (_, index) => `customerField${index}?: string(1..200)`).join(", ");
  const report = createCapability("Build the monthly report", "read report(): Report");

  it.each([
    createGroup(createCapability("Build the monthly report", `read report(${generateProperties(40)}): int`)),
    `type Report = { part: Part }\ntype Part = { ${generateProperties(40)} }\n${createGroup(report)}`,
    createGroup(
      `params: { ${generateProperties(40)} }\n${createCapability("Build the monthly report", "read report(): int")}`,
    ),
  ])("estimates within 20% of a tokenizer, in source %#", (source) => {
    const { model, diagnostics } = compile(source, { lint: true });
    expect(diagnostics).toMatchObject([{ code: "token-budget" }]);
    const estimate = Number(/about (\d+) tokens/.exec(diagnostics[0].message)[1]);
    expect(Math.abs(estimate / countTokens(renderTier(model, 2)) - 1)).toBeLessThan(0.2);
  });

  it("counts neither shared types nor later paragraphs", () => {
    expect(
      getLintCodes(
        `type Report = { ${generateProperties(40)} }\n${createGroup(report + createCapability("Mail it out", "external mail(): Report"))}`,
      ),
    ).toEqual([]);
    expect(
      getLintCodes(createGroup(`/// Count them\n///\n/// ${"More words. ".repeat(400)}\nread total(): int`)),
    ).toEqual([]);
  });
});

describe("hidden-characters", () => {
  it.each([
    ["/// Pay\u202e me\u200b\ntype A = int", "/// Pay me\ntype A = int", "2 hidden characters, the first U+202E"],
    ["type A = { /** Hi\u{e0041} */ a: int }", "type A = { /** Hi */ a: int }", "the hidden character U+E0041"],
    ["/// 🙂\ufe0f\ufe01\ntype A = int", "/// 🙂\ufe0f\ntype A = int", "U+FE01"],
    ['type A = int @description("a\\u2066b")', 'type A = int @description("ab")', "U+2066"],
    ['group g { summary: "Some\u00adthing" }', 'group g { summary: "Something" }', "U+00AD"],
  ])("removes them from %j", (text, clean, words) => {
    expect(lintSource(text)).toMatchObject([{ code: "hidden-characters", message: expect.stringContaining(words) }]);
    expect(applyFirstFix(text)).toBe(clean);
  });

  it.each([
    "👨‍👩‍👧 ❤️‍🔥 1️⃣ 👩🏽‍💻 🏴\u{e0067}\u{e0062}\u{e0073}\u{e0063}\u{e0074}\u{e007f}",
    "می\u200cخواهم",
    "שלום\u200f",
    "a\u00a0b\tc",
  ])("accepts %j", (doc) => expect(getLintCodes(`\uFEFF/// ${doc}\r\ntype A = int`)).toEqual([]));
});

describe("unused-type", () => {
  const api = createGroup(createCapability("Count them", "read total(): int"));

  it("offers to remove a type that only uses itself", () => {
    expect(applyFirstFix(`type Kept = int\n/// Docs\ntype A = { next?: A, kept: Kept }\n${api}`)).toBe(
      `type Kept = int\n${api}`,
    );
  });

  it.each([
    "type A = int",
    "type A = int\nschema A[]",
    "const MAX = 5\nschema int(..MAX)",
    'type A = int\nschema unknown @$ref("#/$defs/A")',
    `type A = int\nserver s { errors: { 500: A } }\n${api}`,
    `type A = int\nserver s { openapi: { "x-a": { $ref: "#/components/schemas/A" } } }\n${api}`,
    "type A = int\nwebhook hook(body: A): void",
  ])("reports nothing for %j", (source) => expect(getLintCodes(source)).toEqual([]));

  it("does not run on a file with syntax errors", () =>
    expect(getLintCodes(`type A = int\ntype B = {\n${api}`)).not.toContain("unused-type"));
});

describe("a comment", () => {
  const source = `type A = int\n${createGroup(`  /// One\u200b way\n  read deleteA(): int\n${createCapability("Another", "read deleteB(): int")}`)}`;
  const getCodesWithLines = (text: string) => lintSource(text).map(({ code, line }) => `${code}:${line}`);

  it("suppresses warnings in the next declaration, its docs and its children", () => {
    const lintWithComment = (before: string, comment: string) =>
      getCodesWithLines(source.replace(before, `/* ${comment} */ ${before}`));
    expect(getCodesWithLines(source)).toEqual([
      "unused-type:1",
      "hidden-characters:3",
      "misleading-effect:4",
      "misleading-effect:6",
    ]);
    expect(lintWithComment("/// One", "bsig-ignore misleading-effect, hidden-characters -- legacy")).toEqual([
      "unused-type:1",
      "misleading-effect:6",
    ]);
    expect(lintWithComment("group", "bsig-ignore misleading-effect unused-type")).toEqual([
      "unused-type:1",
      "hidden-characters:3",
    ]);
  });

  it("applies only to its own file", () => {
    const files = [
      { path: "a", text: `${source}// bsig-ignore-file unused-type` },
      { path: "b", text: "type B = int" },
    ];
    expect(lintSource(files).filter(({ code }) => code === "unused-type")).toMatchObject([{ path: "b" }]);
  });

  it("must name a rule, and cannot suppress an error", () => {
    expect(applyFirstFix("// bsig-ignore unused-typo\ntype A = int")).toBe("// bsig-ignore unused-type\ntype A = int");
    expect(getLintCodes("// bsig-ignore\ntype A = int")).toEqual(["invalid-ignore"]);
    expect(getLintCodes("// bsig-ignore unknown-type\ntype A = B")).toEqual(["invalid-ignore", "unknown-type"]);
  });

  it("is offered as a quick fix for each warning", () => {
    const fixes = openSources(source)
      .service.quickFixes("a.bsig", { start: 0, end: source.length })
      .filter(({ title }) => title.startsWith("Ignore"));
    expect(fixes).toHaveLength(8);
    for (const { edits, title, diagnostic } of fixes) {
      const remaining = getLintCodes(applyEdits(source, edits));
      expect(remaining).toHaveLength(diagnostic.code === "misleading-effect" && title.endsWith("file") ? 2 : 3);
    }
  });
});

describe("bsig check", () => {
  const unused = `${Array.from({ length: 30 }, (_, index) => `type T${index} = int\n`).join("")}schema int\n`;

  it("lints and passes, shows a few warnings of each rule, and gives all as JSON; a build does not lint", () => {
    const directory = createTestDirectory({ "a.bsig": unused });
    const { status, stdout, stderr } = directory.bsig("check", ".");
    expect([status, stdout]).toEqual([0, "No errors in 1 file: 30 types, 0 capabilities, 30 warnings\n"]);
    expect(stderr.match(/warning\[unused-type\]/g)).toHaveLength(5);
    expect(stderr).toContain("Not shown: 25 more like this.");
    expect(JSON.parse(directory.bsig("check", ".", "--format", "json").stdout).diagnostics).toHaveLength(30);
    expect(directory.bsig("build", ".", "-o", "out", "--emit", "schema").stderr).not.toContain("unused-type");
  });

  it("annotates for GitHub, with paths from the repository and its escapes", () => {
    const directory = createTestDirectory({ ".git/HEAD": "", "api/a,b 100%.bsig": "type `5%` = int\nschema strng" });
    expect(
      directory.run(process.execPath, [join(ROOT, "dist/bsig.cjs"), "check", ".", "--format", "github"], {
        cwd: "api",
      }),
    ).toEqual({
      status: 1,
      stdout:
        "::warning file=api/a%2Cb 100%25.bsig,line=1,endLine=1,col=6,endColumn=9,title=bsig unused-type::The type `5%25` is never used.%0AFix: Remove the type\n" +
        "::error file=api/a%2Cb 100%25.bsig,line=2,endLine=2,col=8,endColumn=12,title=bsig unknown-type::There is no type named `strng`.%0AFix: Did you mean `string`?\n",
      stderr: "error: found 1 error and 1 warning\n",
    });
  });
});

it("documents every rule, and the examples there produce exactly the documented warnings", () => {
  const page = readFileSync(join(ROOT, "docs/reference/lint.md"), "utf8");
  for (const code of LINT_CODES) expect(page).toContain(`| \`${code}\``);
  const examples = [...page.matchAll(/```bsig\n(.*?)```/gs)].map(([, source]) => source);
  expect(examples.map(getLintCodes)).toEqual([["unused-type", "summary-repeats-name", "misleading-effect"], []]);
});
