import { formatExcerpt as q } from "../../grammar/syntax-issues.js";

const formatNameList = (names: readonly string[]): string =>
  names.length > 6 ? `${formatNameList(names.slice(0, 3))}, ... and ${names.length - 3} more` : names.map(q).join(", ");

/** Every message of the checker, by its stable code. Syntax errors have their own, in `grammar/syntax-issues.ts`. */
const CATALOGUE = {
  "unknown-type": (name: string) => `There is no type named ${q(name)}.`,
  "ambiguous-name": (name: string) => `${q(name)} names both a built-in and a declared type.`,
  "ambiguous-type": (name: string, groups: readonly string[]) =>
    `${q(name)} is declared in more than one group: ${formatNameList(groups)}.`,
  "ambiguous-tag": (name: string) => `The tag of ${q(name)} is its name, but another type has that name too.`,
  "unresolved-import": (source: string, reason: string) => `Cannot import ${q(source)}: ${reason.replace(/\.$/, "")}.`,
  "unknown-import": (name: string, source: string) => `${q(source)} has no type named ${q(name)}.`,
  "import-clash": (name: string) => `${q(name)} already names another type.`,
  "import-cycle": (paths: readonly string[]) =>
    `${formatNameList(paths)} ${paths.length === 1 ? "imports itself" : "import each other"}.`,
  duplicate: (subject: string, name: string) => `The ${subject} ${q(name)} is already declared.`,
  "duplicate-branch": (branch: string) => `${q(branch)} is already in this union.`,
  misplaced: (subject: string, expectedContext: string) => `${subject} belongs ${expectedContext}.`,
  "stray-doc": () => "This doc comment has nothing to describe.",
  "trailing-doc": () => "This doc comment describes what comes after it, not the line that it ends.",
  "jsdoc-tag": (tag: string) => `${q(`@${tag}`)} in a doc comment is only text, which a model reads as part of it.`,
  "type-arguments": (name: string, expected: string, actual: number) =>
    `${q(name)} takes ${expected}, but has ${actual}.`,
  "alias-cycle": (names: readonly string[]) =>
    `${formatNameList(names)} ${names.length === 1 ? "is defined as itself" : "are defined as each other"}.`,
  "no-finite-value": (name: string) => `Every ${q(name)} must contain another, so no finite value has this type.`,
  "expansion-limit": (limit: string) => `This type expands to more than ${limit}.`,
  "not-an-object": (construct: string) => `${construct} needs an object type.`,
  "unknown-member": (name: string) => `The object has no property ${q(name)}.`,
  "invalid-key": (expected: string) => `The key must be ${expected}.`,
  "tuple-order": (subject: string, before: string) => `In a tuple, ${subject} cannot follow ${before}.`,
  "empty-range": (min: string, max: string) => `No value is between a minimum of ${min} and a maximum of ${max}.`,
  "invalid-length": (text: string) => `A length must be an integer >= 0, got ${text}.`,
  "ambiguous-range": (sourceText: string, interpretations: string) =>
    `${q(sourceText)} could be read as ${interpretations}.`,
  "cannot-bound": (reason: string) => `A range in parentheses ${reason}.`,
  "bad-pattern": (reason: string) => `This is not a valid pattern: ${reason}.`,
  unsatisfiable: (reason: string) => `No value has this type: ${reason}.`,
  "not-a-value": (subject: string) => `Expected a JSON value, but found ${subject}.`,
  "default-needs-type": (name: string) => `The type of ${q(name)} cannot be inferred from this default, so declare it.`,
  "invalid-default": (reason: string) => `The default does not match its type: ${reason}.`,
  "invalid-example": (reason: string) => `The example does not match its type: ${reason}.`,
  "unknown-keyword": (name: string) => `${q(`@${name}`)} is not a keyword of JSON Schema, so it checks nothing.`,
  "keyword-value": (name: string, expected: string) => `${q(`@${name}`)} takes ${expected}.`,
  "inapplicable-keyword": (subject: string, type: string) =>
    `${subject} applies only to ${type}s, and this type has none.`,
  "conflicting-keyword": (name: string) => `This type already sets ${q(name)}, so a value must satisfy both.`,
  "unresolved-reference": (reference: string) => `${q(reference)} points at no schema.`,
  "missing-effect": (name: string) =>
    `${q(name)} needs an effect: \`read\`, \`write\`, \`destructive\` or \`external\`.`,
  "invalid-modifier": (word: string, reason: string) => `${q(word)} ${reason}.`,
  "missing-summary": (name: string) => `${q(name)} needs a summary: a \`///\` line that says what it does.`,
  "long-summary": (length: number, limit: number) => `The summary has ${length} characters; the limit is ${limit}.`,
  "missing-output": (name: string) => `${q(name)} needs an output type.`,
  "unknown-option": (name: string, owner: string) => `${q(name)} is not an option of ${owner}.`,
  "invalid-option": (name: string, reason: string) => `The option ${q(name)} is invalid: ${reason}.`,
  "invalid-rest": (reason: string) => `This cannot be a REST operation: ${reason}.`,
  "invalid-stream": (reason: string) => `This output cannot be a stream: ${reason}.`,
  "unknown-parameter": (name: string, owner: string) => `${q(owner)} has no parameter ${q(name)}.`,
  "unknown-scheme": (name: string) => `The server's \`rest.schemes\` has no scheme ${q(name)}.`,
  "bad-version": (version: string) => `${q(version)} is not a semantic version such as "1.0.0".`,
  "sunset-before-deprecation": (sunset: string, deprecated: string) =>
    `The sunset, ${sunset}, is before the deprecation, ${deprecated}.`,
  "invalid-public": (id: string, reason: string) => `${q(id)} cannot be public: ${reason}.`,
  "weak-scopes": (id: string, effect: string, reason: string) =>
    `${q(id)} has the effect \`${effect}\`, but ${reason}.`,
} satisfies Record<string, (...args: never[]) => string>;

type Catalogue = typeof CATALOGUE;

export const CHECKER_CODES: readonly string[] = Object.keys(CATALOGUE);

export interface DiagnosticMessage {
  readonly code: string;
  readonly message: string;
}

/** Formats the catalogue's message for `code` with its arguments. */
export function createMessage<Code extends keyof Catalogue>(
  code: Code,
  ...args: Parameters<Catalogue[Code]>
): DiagnosticMessage {
  return { code, message: (CATALOGUE[code] as (...actual: typeof args) => string)(...args) };
}
