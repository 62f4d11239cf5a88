import { existsSync } from "node:fs";
import { findClosestName } from "../../compiler/diagnostics/suggest.js";
import { findValueIssue } from "../../compiler/graph/validate.js";
import { NO_DEFINITIONS } from "../../compiler/schema/references.js";
import { DIFF_POLICY_SCHEMA, type DiffPolicy } from "../../diff/policy.js";
import { parseDocument } from "../../importers/document/parse-document.js";
import { InputError } from "../errors.js";
import { toPrintable } from "../printable.js";
import { readDocument } from "./read-document.js";

/**
 * Reads and validates the file of `bsig diff --policy`.
 *
 * @param allowMissing - Whether a file that does not exist stands for an empty policy.
 */
export async function readDiffPolicy(path: string, allowMissing: boolean): Promise<DiffPolicy> {
  if (allowMissing && !existsSync(path)) return {};
  const { value } = await readDocument(path, {}, async (text) => ({ value: await parseDocument(text), notes: [] }));
  const issue = findValueIssue(value, DIFF_POLICY_SCHEMA, NO_DEFINITIONS);
  if (issue === undefined) return value as DiffPolicy;
  const actual = issue.path.reduce((parent: unknown, key) => (parent as Record<string, unknown>)?.[key], value);
  const suggestion = typeof actual === "string" && findClosestName(actual, issue.allowed?.map(String) ?? []);
  const hint = suggestion ? `. Did you mean "${suggestion}"?` : "";
  throw new InputError(toPrintable(`${path}: /${issue.path.join("/")}: ${issue.reason}${hint}`));
}
