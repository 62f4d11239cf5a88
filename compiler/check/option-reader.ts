import type { Name, OptionNode, Statement, TypeNode } from "../../grammar/syntax.js";
import { createMessage } from "../diagnostics/catalogue.js";
import { createReplaceFix, createSuggestionFixes } from "../diagnostics/fixes.js";
import { findValueIssue } from "../graph/validate.js";
import { NO_DEFINITIONS } from "../schema/references.js";
import type { Schema } from "../schema/schema.js";
import { findValueNode, readValue } from "./lower/value.js";
import { getValueOption, OPTION_NAMES_BY_OWNER, type VALUE_OPTIONS } from "./option-schemas.js";
import { createDuplicateHints, reportError } from "./report.js";
import type { Scope } from "./scope.js";

const NUMBER = "(?:0|[1-9]\\d*)";
const PRERELEASE = `(?:${NUMBER}|\\d*[A-Za-z-][\\dA-Za-z-]*)`;
const SEMVER = new RegExp(
  `^${NUMBER}\\.${NUMBER}\\.${NUMBER}(?:-${PRERELEASE}(?:\\.${PRERELEASE})*)?(?:\\+[\\dA-Za-z-]+(?:\\.[\\dA-Za-z-]+)*)?$`,
);

export function isSemanticVersion(text: string): boolean {
  return SEMVER.test(text);
}

/** Reads and validates the options of a server, a group or a capability. */
export class OptionReader {
  private readonly nodes = new Map<string, OptionNode>();

  constructor(
    statements: readonly Statement[],
    readonly scope: Scope,
    readonly owner: keyof typeof OPTION_NAMES_BY_OWNER,
  ) {
    const allowedNames: readonly string[] = OPTION_NAMES_BY_OWNER[owner];
    for (const option of statements) {
      if (option.kind !== "option") continue;
      const { name, keywords } = option;
      const first = this.nodes.get(name.text);
      if (keywords[0] !== undefined)
        reportError(scope, keywords[0], createMessage("misplaced", "A keyword", "with a type, not before an option"));
      if (first !== undefined)
        reportError(
          scope,
          name,
          createMessage("duplicate", "option", name.text),
          createDuplicateHints(scope, first.name),
        );
      else if (allowedNames.includes(name.text)) this.nodes.set(name.text, option);
      else {
        const fixes = createSuggestionFixes(
          name,
          scope.state.suggestName(name.text, () => allowedNames),
        );
        const help = fixes.length > 0 ? undefined : `The options of ${owner} are ${allowedNames.join(", ")}.`;
        reportError(scope, name, createMessage("unknown-option", name.text, owner), { fixes, help });
      }
    }
  }

  listNames(): Name[] {
    return [...this.nodes.values()].map(({ name }) => name);
  }

  getNode(name: string): TypeNode | undefined {
    return this.nodes.get(name)?.value;
  }

  /**
   * Returns an option's JSON value. Returns undefined if it is absent, or after it reports that the value is invalid.
   */
  readValue<Value>(name: keyof typeof VALUE_OPTIONS): Value | undefined {
    const node = this.getNode(name);
    const value = node && readValue(node, this.scope, name === "pagination");
    if (node === undefined || value === undefined) return undefined;
    const [schema, example] = getValueOption(name, this.owner);
    const issue = findValueIssue(value, schema as Schema, NO_DEFINITIONS);
    if (issue === undefined) return value as Value;
    const help = `For example, \`${name}: ${example}\`.`;
    return reportError(
      this.scope,
      findValueNode(node, issue.path),
      createMessage("invalid-option", name, issue.reason),
      { help },
    );
  }

  /** `readValue` for an option that can be large. */
  readCachedValue<Value>(name: keyof typeof VALUE_OPTIONS): Value | undefined {
    const node = this.nodes.get(name);
    return node && this.scope.state.units.run(node.value, [node], [], () => this.readValue<Value>(name));
  }

  readVersion(): string | undefined {
    const node = this.getNode("version");
    const version = node?.kind === "number" ? node.text : this.readValue<string>("version");
    if (node === undefined || version === undefined || isSemanticVersion(version)) return version;
    const unprefixed = version.replace(/^v/i, "");
    const corrected = [unprefixed, `${unprefixed}.0`, `${unprefixed}.0.0`].find(isSemanticVersion);
    return reportError(this.scope, node, createMessage("bad-version", version), {
      fixes: corrected ? [createReplaceFix(node, `"${corrected}"`)] : [],
    });
  }
}
