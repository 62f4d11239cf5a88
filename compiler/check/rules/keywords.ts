import { formatExcerpt } from "../../../grammar/syntax-issues.js";
import { createMessage } from "../../diagnostics/catalogue.js";
import { createSuggestionFixes } from "../../diagnostics/fixes.js";
import { getDiscriminatorTags } from "../../graph/discriminator.js";
import { validateValue } from "../../graph/validate.js";
import { compareNumbers, isNumber, type Json } from "../../schema/json.js";
import { isWellFormed, KEYWORDS } from "../../schema/keywords.js";
import { KINDS } from "../../schema/kinds.js";
import { isRawKeyword } from "../../schema/metadata.js";
import { findPatternSyntaxError } from "../../schema/patterns.js";
import { getReferencedName, resolveReference } from "../../schema/references.js";
import type { CheckerState, RuleSites } from "../checker-state.js";
import { reportError, reportWarning } from "../report.js";
import type { RuleContext } from "./rule.js";

type KeywordSite = RuleSites["keywords"][number];

/** The JSON Schema keywords, by the names that other schema languages use for them. */
const FOREIGN_KEYWORDS: ReadonlyMap<string, string> = new Map(
  Object.entries({
    min: "minimum",
    max: "maximum",
    minValue: "minimum",
    maxValue: "maximum",
    unique: "uniqueItems",
    regex: "pattern",
    doc: "description",
  }),
);
const BOUND_PAIRS: readonly (readonly [min: string, max: string])[] = [
  ...["Length", "Items", "Properties", "Contains"].map((suffix) => [`min${suffix}`, `max${suffix}`] as const),
  ...["minimum", "exclusiveMinimum"].flatMap((min) =>
    ["maximum", "exclusiveMaximum"].map((max) => [min, max] as const),
  ),
];

/**
 * Reports each `@keyword` that is misspelled, malformed or inapplicable. These are warnings, because published schemas
 * have such errors.
 */
export function checkKeywords(context: RuleContext): void {
  const { sites } = context;
  for (const site of sites.keywords) {
    const { scope, keyword, value, schema } = site;
    const name = keyword.name.text;
    const info = KEYWORDS.get(name);
    const kinds = info?.appliesTo === undefined ? 0 : context.graph.getNode(schema).getPossibleKinds();
    if (name === "example" && !keyword.name.quoted) checkValues([value as Json], site, context);
    else if (info === undefined) checkUnknownKeyword(site, context.state);
    else if (!isWellFormed(name, value))
      reportWarning(scope, keyword, createMessage("keyword-value", name, info.takes));
    else if (info.appliesTo !== undefined && kinds !== 0 && (kinds & KINDS[info.appliesTo]) === 0) {
      reportWarning(
        scope,
        keyword.name,
        createMessage("inapplicable-keyword", formatExcerpt(`@${name}`), info.appliesTo),
      );
    } else checkKeywordValue(site, context);
  }
  for (const { scope, span, schema } of sites.patterns) {
    if ((context.graph.getNode(schema).getPossibleKinds() & KINDS.string) === 0)
      reportError(scope, span, createMessage("inapplicable-keyword", "A pattern", "string"));
  }
}

function checkUnknownKeyword({ scope, keyword: { name } }: KeywordSite, state: CheckerState): void {
  if (name.quoted || name.text.startsWith("x-")) return;
  const suggestion =
    FOREIGN_KEYWORDS.get(name.text) ?? state.suggestName(name.text, () => [...KEYWORDS.keys(), "example"]);
  const help =
    name.text === "nullable"
      ? "To allow null, write `| null`."
      : name.text === "optional"
        ? "Write `?` after the property's name."
        : undefined;
  if (suggestion === undefined && help === undefined) return;
  reportWarning(scope, name, createMessage("unknown-keyword", name.text), {
    fixes: createSuggestionFixes(name, suggestion && `@${suggestion}`),
    help,
  });
}

function checkKeywordValue(site: KeywordSite, context: RuleContext): void {
  const { scope, keyword, value, schema } = site;
  const name = keyword.name.text;
  if (name === "default") checkValues([value as Json], site, context);
  else if (name === "examples") checkValues(value as Json[], site, context);
  else if (name === "discriminator") checkImplicitTags(site, context);
  else if (name === "pattern" || name === "patternProperties") {
    const issue = (name === "pattern" ? [value as string] : Object.keys(value as object))
      .map(findPatternSyntaxError)
      .find(Boolean);
    if (issue !== undefined) reportWarning(scope, keyword, createMessage("bad-pattern", issue));
  } else if (name === "$ref") {
    const reference = value as string;
    const isUnresolved = reference.startsWith("#/") && resolveReference(reference, context.definitions) === undefined;
    if (isUnresolved) reportWarning(scope, keyword, createMessage("unresolved-reference", reference));
  } else if (isNumber(value)) {
    for (const pair of BOUND_PAIRS) {
      const [min, max] = [schema[pair[0]], schema[pair[1]]];
      const reportedKeyword = isRawKeyword(schema, pair[1]) ? pair[1] : pair[0];
      if (name !== reportedKeyword || !isNumber(min) || !isNumber(max)) continue;
      const order = compareNumbers(min, max);
      if (order > 0 || (order === 0 && pair.join().includes("exclusive")))
        reportWarning(scope, keyword, createMessage("empty-range", `${min}`, `${max}`));
    }
  }
}

/** A branch without a tag has its emitted name as one, so qualifying that name would change the wire format. */
function checkImplicitTags({ scope, keyword, schema }: KeywordSite, { state, graph }: RuleContext): void {
  const node = graph.getNode(schema);
  for (const branch of node.unions.flatMap(({ branches }) => branches)) {
    const { name, sourceName } = state.declared.get(getReferencedName(branch.reference ?? "") ?? "")?.syntax ?? {};
    if (name === undefined || sourceName === undefined) continue;
    if (!getDiscriminatorTags(node, branch)?.values.includes(name.text)) continue;
    const help = "Give its tag property a literal type, list it in a `mapping`, or rename one of the types.";
    reportError(scope, keyword, createMessage("ambiguous-tag", sourceName), { help });
  }
}

function checkValues(values: readonly Json[], { scope, keyword, schema }: KeywordSite, { graph }: RuleContext): void {
  for (const value of values) {
    const issue = validateValue(value, graph.getNode(schema));
    if (issue)
      reportWarning(
        scope,
        keyword,
        createMessage(keyword.name.text === "default" ? "invalid-default" : "invalid-example", issue.reason),
      );
  }
}
