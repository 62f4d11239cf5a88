import { BUILT_INS, STREAM_TYPE_NAME, TYPE_OPERATORS, UNION_OPERATORS } from "../../../compiler/check/built-ins.js";
import { BUILT_IN_ALIASES } from "../../../grammar/lexical.js";
import * as L from "./lexical.js";
import {
  createCaptures,
  createIncludeRules,
  createMatchRule,
  type TextMateGrammar,
  type TextMateRule,
} from "./rule.js";

const r = String.raw;
const { NAME, WORD_START, WORD_END } = L;

const EFFECT = "read|write|destructive|external";
const MODIFIER = r`idempotent|async\??`;
const PRIMITIVE = [...BUILT_INS.keys(), ...BUILT_IN_ALIASES.keys(), "void"].join("|");
/** Themes colour the server's semantic keywords as `keyword.control`, so these words keep their colour once it runs. */
const DECLARATION_SCOPE = "keyword.control.declaration";
const BRACKET_SCOPE = "punctuation.section";

// No word is reserved, so keywords are recognized by position. Only a declaration has two consecutive names.
const BEFORE_NAME = r`(?=\s*+(?:${NAME}|["']))`;
/** Not after an operator, where a name is a type. */
const ITEM_START = r`(?<![:=|&\s])\s*+`;
/** Parentheses that do not contain a range. */
const BEFORE_PARAMETERS = r`(?=\s*+\((?!\s*+(?:${L.NUMBER}\s*+)?\.\.(?!\.)))`;
/** Distinguishes the signature `schema (a: A)` from the root schema `schema (A | B)[]`. */
const PARAMETER_LIST = r`\(|\s++\(\s*+(?:\)|\.\.\.|${NAME}\s*+[?:=])`;
/** A declaration cannot occur inside brackets, so it terminates any unclosed ones. */
const DECLARATION = [
  `(?=${WORD_START}(?:type|group|server|schema|webhook|${EFFECT}|${MODIFIER})${BEFORE_NAME})`,
  r`^(?=\s*+(?!keyof\s)${NAME}${BEFORE_PARAMETERS})`,
].join("|");

/**
 * Creates a bracketed region. It also ends before any closing bracket in `outer`, which belongs to an enclosing region.
 */
function createBracketRule(opening: string, closing: string, outer: string, patterns: TextMateRule[]): TextMateRule {
  const end = `(${closing})|(?=[${outer}])|${DECLARATION}`;
  return {
    begin: opening,
    beginCaptures: createCaptures(BRACKET_SCOPE),
    end,
    endCaptures: createCaptures(BRACKET_SCOPE),
    patterns,
  };
}

const createBraceRule = (before: string, patterns: TextMateRule[]): TextMateRule =>
  createBracketRule(r`${before}(\{)`, r`\}`, ")", patterns);
const createSquareBracketRule = (patterns: TextMateRule[]): TextMateRule =>
  createBracketRule(r`(\[)`, r`\]`, ")}", patterns);

/** Matches an unquoted or quoted key that precedes `follower`. */
function createKeyRules(name: string, follower: string, before = ""): TextMateRule[] {
  return [
    createMatchRule(r`${before}(${NAME}|${L.NUMBER})(?=\s*+${follower})`, name),
    ...L.QUOTES.map(([quote, string]) =>
      createMatchRule(r`${before}(${L.createQuotedPattern(quote)})(?=\s*+${follower})`, `${string} ${name}`),
    ),
  ];
}

const MEMBER_SCOPE = "variable.other.property";
const OPTION_SCOPE = "support.type.property-name";

const repository: Record<string, TextMateRule> = {
  comment: { patterns: L.COMMENTS },
  literal: { patterns: L.LITERALS },
  punctuation: { patterns: L.PUNCTUATION_RULES },
  declaration: {
    patterns: [
      createMatchRule(
        r`${WORD_START}(group|server)\s*+(${NAME})(?:\s*+(\{))?`,
        DECLARATION_SCOPE,
        "entity.name.namespace",
        BRACKET_SCOPE,
      ),
      createMatchRule(r`${ITEM_START}${WORD_START}(import)(?=\s*+\{)`, DECLARATION_SCOPE),
      createMatchRule(r`(?<=\})\s*+(from)(?=\s*+["'])`, DECLARATION_SCOPE),
      createMatchRule(r`${WORD_START}(type|const)\s*+(${NAME})`, DECLARATION_SCOPE, "entity.name.type"),
      {
        ...createBraceRule(r`${ITEM_START}${WORD_START}(schema)\s*+`, createIncludeRules("nested")),
        beginCaptures: createCaptures(DECLARATION_SCOPE, BRACKET_SCOPE),
      },
      createMatchRule(r`${ITEM_START}${WORD_START}(schema)${WORD_END}(?!\s*+:|${PARAMETER_LIST})`, DECLARATION_SCOPE),
      createMatchRule(`${WORD_START}(webhook)${BEFORE_NAME}`, DECLARATION_SCOPE),
      createMatchRule(`${WORD_START}(${EFFECT})${BEFORE_NAME}`, "keyword.control.effect"),
      createMatchRule(`${WORD_START}(${MODIFIER})${BEFORE_NAME}`, "storage.modifier"),
      createMatchRule(`${ITEM_START}(${NAME})${BEFORE_PARAMETERS}`, "entity.name.function"),
    ],
  },
  option: { patterns: createKeyRules(OPTION_SCOPE, ":") },
  member: {
    patterns: [
      ...createKeyRules(MEMBER_SCOPE, r`(?:\?\s*+)?:`),
      ...createKeyRules(MEMBER_SCOPE, r`(?:\?\s*+)?=`, ITEM_START),
    ],
  },
  type: {
    patterns: [
      ...createIncludeRules("literal", "punctuation"),
      ...L.KEYWORD_RULES,
      createMatchRule(r`${WORD_START}(untyped)(?=\s*+\{)`, "storage.modifier"),
      createMatchRule(`${WORD_START}(${PRIMITIVE})${WORD_END}`, "support.type.primitive"),
      createMatchRule(
        `${WORD_START}(${[STREAM_TYPE_NAME, ...UNION_OPERATORS.keys()].join("|")})(?=<)`,
        "support.type.builtin",
      ),
      createMatchRule(r`${WORD_START}(keyof)(?=\s++[^\s:=,})])`, "keyword.operator.expression.keyof"),
      createMatchRule(`${WORD_START}(${[...TYPE_OPERATORS.keys()].join("|")})${WORD_END}`, "support.type.builtin"),
      createMatchRule(`(${L.WORD})`, "entity.name.type"),
      L.BACKTICKED_TYPE,
      createBracketRule(r`(\()`, r`\)`, "}", createIncludeRules("nested")),
      createBracketRule("(<)", ">", r`)\]}`, createIncludeRules("nested")),
      createSquareBracketRule(createIncludeRules("nested")),
    ],
  },
  nested: {
    patterns: [...createIncludeRules("comment", "member", "type"), createBraceRule("", createIncludeRules("nested"))],
  },
  // In the option `rest` a bare word is a string, except in the types that `status` gives.
  rest: {
    patterns: [
      createBraceRule(r`(?<=\bstatus:)\s*+`, createIncludeRules("nested")),
      ...createIncludeRules("comment", "option", "literal", "punctuation"),
      createMatchRule(`(${NAME})`, "string.unquoted"),
      createBraceRule("", createIncludeRules("rest")),
      createSquareBracketRule(createIncludeRules("rest")),
    ],
  },
};

/** The braces of groups and options are not regions: their contents use the top-level patterns. */
export const TEXTMATE_GRAMMAR: TextMateGrammar = {
  scopeName: "source.bsig",
  patterns: [
    ...createIncludeRules("comment", "declaration", "option"),
    createBraceRule(r`(?<=\brest:)\s*+`, createIncludeRules("rest")),
    createBraceRule(r`(?:^|(?<=[:=|&]|\*/|\buntyped))\s*+`, createIncludeRules("nested")),
    ...createIncludeRules("type"),
    createMatchRule("([{}])", BRACKET_SCOPE),
  ],
  repository,
};
