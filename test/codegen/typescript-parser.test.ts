import { readdirSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { expect, test } from "vitest";
import * as published from "../../codegen/handlers/typescript-parser.js";
import { DIST, ROOT } from "../../scripts/project.js";

const bundled = createRequire(import.meta.url)(join(DIST, "typescript-parser.cjs"));

const RARE_SYNTAX = `#!/usr/bin/env node
/// <reference types="node" />
import data, * as all from "./data.json" with { type: "json" };
/** @type {import("./server.js").NotesHandlers<{ a?: 1 }>} {@link notes} */
export const notes = { async *[Symbol.iterator]() { await using größe = /(?<a>[\\p{L}--\\d])/v; yield 0x1_0n; } };
/** @satisfies {Notes} */
const named = <const T,>(value: T) => \`\${value!}\\u{1F600}\` satisfies string;
@sealed abstract class Notes<in out T> { static accessor #a = 1; static { } constructor(private b?: T) {} }
declare global { enum Kind { A = 1 << 2 } }
const await = 010, clas Notes, interface 1;
<<<<<<< ours
await import("./a.js");
`;

function summarize(ts: typeof published, text: string) {
  const file = ts.createSourceFile("handlers.ts", text, ts.ScriptTarget.Latest, true);
  const rows = file.parseDiagnostics.map(({ start, messageText }) => `${start} ${messageText}`);
  ts.forEachChild(file, function visit(node) {
    const tag = ts.isVariableDeclaration(node) && (ts.getJSDocTypeTag(node) ?? ts.getJSDocSatisfiesTag(node));
    rows.push(`${node.kind} ${node.getStart()} ${node.end} ${tag ? tag.getText() : ""}`);
    ts.forEachChild(node, visit);
  });
  return rows.join("\n");
}

test("the tree-shaken parser gives the nodes and syntax errors of the published one", () => {
  const directory = join(ROOT, "examples/billing");
  const sources = readdirSync(directory).flatMap((name) =>
    name.endsWith(".ts") ? readFileSync(join(directory, name), "utf8") : [],
  );
  const prefixes = Array.from(RARE_SYNTAX, (_, index) => RARE_SYNTAX.slice(0, index + 1));
  expect(Object.keys(bundled).sort()).toEqual(Object.keys(published).sort());
  for (const text of [...sources, ...prefixes]) expect(summarize(bundled, text), text).toBe(summarize(published, text));
});
