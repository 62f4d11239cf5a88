import { formatExcerpt, type SyntaxIssue } from "../syntax-issues.js";

/**
 * Syntax from another language, or a common typo. The error is reported at the capture group `at`, and the fix
 * substitutes `replacement` for the whole match.
 */
type MistakePattern = readonly [
  pattern: string,
  message: string,
  replacement?: string | ((...groups: string[]) => string),
];

/** Patterns are matched against at most this many characters of an item. */
const MAX_LENGTH = 2000;

const r = String.raw;
const STRING = r`(?:"[^"\n]*"|'[^'\n]*')`;
const WORD = r`[\p{ID_Start}$_][\p{ID_Continue}$]*`;
const NAME = `(?:${WORD}|${STRING})`;
const VALUE = r`(?:${STRING}|-?\d[\d.]*|true|false|null)`;
const KEYWORD = r`@[\w$-]+(?:\([^()]*\))?`;
const TYPE_KEYWORD = "(?:export +)?(?:type|interface|model|class|scalar)";

const OPTIONAL_MESSAGE = "An optional member has `?` after its name, as in `name?: string`.";
const RANGE_MESSAGE = "A range is written with two dots, as in `1..100`.";
export const TYPE_ARGUMENTS_MESSAGE = "Type arguments go in angle brackets, as in `Page<Invoice>`.";
const UNION_MESSAGE = "The branches of a union are joined with one `|`.";
const NAME_FIRST_MESSAGE = "The name comes before its type.";
const COLON_MESSAGE = "Expected `:` between a name and its type or value.";

function formatUnionDeclaration(name: string, members: string): string {
  const values = members.match(new RegExp(r`${NAME}(?: *[=:] *${VALUE})?|${VALUE}`, "gu")) ?? [];
  const toLiteral = (member: string): string =>
    member.replace(new RegExp(`^${NAME} *[=:] *`, "u"), "").replace(new RegExp(`^${WORD}$`, "u"), '"$&"');
  return `type ${name} = ${values.map(toLiteral).join(" | ")}`;
}

const TYPE_MISTAKES: readonly MistakePattern[] = [
  [r`(?<=[:=] *)(?<at>readonly) +(?=\S)`, "BSig has no `readonly`.", ""],
  [r`(?<=\[ *${WORD} +)(?<at>in) +\S`, "BSig has no mapped types. Use `Record<K, T>`, `Partial`, `Pick` or `Omit`."],
  [r`(?<=\S +)(?<at>extends) +[^?\n]+\?`, "BSig has no conditional types. `Extract` and `Exclude` filter a union."],
  [r`(?<at>\btypeof\b) +\w`, "BSig has no `typeof`. Write the type out."],
  [r`(?<=\S) +(?<at>as const)\b`, "A constant already has its literal type.", ""],
  [r`(?<at>\[\])(${WORD})`, "The brackets of a list follow its type, as in `string[]`.", "$2[]"],
  [
    r`(?<at>Literal\[)(${VALUE}(?:, *${VALUE})*)\]`,
    UNION_MESSAGE,
    (_, values) => (values.match(new RegExp(VALUE, "gu")) ?? []).join(" | "),
  ],
  [r`\b[Ll]ist(?<at>\[)(${WORD})\]`, "A list is written `T[]`.", (_, item) => `${item.replace(/^str$/, "string")}[]`],
  [r`\b[Dd]ict(?<at>\[)str(?:ing)?, *([^[\]]+)\]`, "A map is written `Record<string, T>`.", "Record<string, $2>"],
  [r`(?<!@)\b(\p{Lu}\w*)(?<at>[[(])(\p{L}[\w, ]*)[\])](?!:)`, TYPE_ARGUMENTS_MESSAGE, "$1<$3>"],
  [r`(?<at>\|\||(?<= )or(?= ))`, UNION_MESSAGE, "|"],
  [r`(?<=${STRING})(?<at> )(?= *${STRING}(?: *\||$))`, UNION_MESSAGE, " | "],
  [r`(?<=[([] *\d+)(?<at>-|\.\.=| to )(?=\d+ *[)\]])`, RANGE_MESSAGE, ".."],
  [r`(?<=\w) +(?<at>-?\d[\d.]*\.\.[\d.]*|\.\.\d+)`, "A range goes in brackets, as in `int(1..100)`.", "($1)"],
  [r`(?<=\w *)(?<at>[<>]=?) *\d`, "A bound is written as a range, as in `int(1..)` or `int(..100)`."],
  [r`(?<=string +)(?<at>"(\^[^"\\/]*)")`, "A pattern goes between slashes.", "/$2/"],
];

const MEMBER_MISTAKES: readonly MistakePattern[] = [
  [r`^(?<at>readonly) +(?=${NAME}\??:)`, "BSig has no `readonly`. `@readOnly` keeps a member out of inputs.", ""],
  [r`^(?<at>public|required|const|let|var) +(?=${NAME}\??:)`, "A member begins with its name.", ""],
  [r`^(?<at>optional) +(${NAME})\??:`, OPTIONAL_MESSAGE, "$2?:"],
  [r`^(${NAME})\??: *(?<at>\?) *`, OPTIONAL_MESSAGE, "$1?: "],
  [r`^(${NAME})\??: *(?<at>Optional)\[(.+)\](?: *= *None)?$`, OPTIONAL_MESSAGE, "$1?: $3"],
  [r`^(${NAME})\??:([^?=]+?) *(?<at>\?)(?= *=|$)`, OPTIONAL_MESSAGE, "$1?:$2"],
  [r`^(${NAME}) *(?<at>= *${VALUE}) *: *(.+)$`, "The default comes last, as in `limit: int = 20`.", "$1: $3 $2"],
  [
    r`^(${NAME}\??:) *(?<at>${KEYWORD}(?: +${KEYWORD})*) +(?=[\w"{[])`,
    "Keywords follow the type, or stand before the member's name.",
    "$2 $1 ",
  ],
  [
    r`^(?<at>\{[\w\s,.="']*\}): *\{\s*([^]*?)\s*\}$`,
    "Parameters already have names, so list them without braces: `(name: string, limit: int)`.",
    "$2",
  ],
  [
    r`^(?<at>\{[\w\s,.="']*\}): *`,
    "Parameters cannot be destructured. To use the properties of a type, write `...Type`.",
    "...",
  ],
  [r`^(?<at>\.\.\.)(?=${WORD}:)`, "Parameters have names, so a list is one parameter without `...`.", ""],
  [r`^(?<at>${WORD}(?: +${WORD})+)(?=\??:)`, "A name with spaces needs quotes.", '"$1"'],
  [r`^(?<at>${WORD})\(.*\) *:`, "A signature belongs in a group, not in a type."],
  ...TYPE_MISTAKES,
  [r`^(?<at>string|int|number|boolean|bool|float|double) +(${WORD})$`, NAME_FIRST_MESSAGE, "$2: $1"],
  [r`^(?<at>${WORD}) +(\p{Ll}+\p{Lu}\w*)$`, NAME_FIRST_MESSAGE, "$2: $1"],
  [r`^(${NAME}\??)(?<at> )(?= *[\w"{[][^:]*$| *\{)`, COLON_MESSAGE, "$1: "],
];

const STATEMENT_MISTAKES: readonly MistakePattern[] = [
  [
    r`^(?<at>(?:export +)?(?:enum|union)) +(${WORD}) *\{([^{}/@]*[^\s{}/@][\s,]*)\}$`,
    'An enum is declared as a union: `type Name = "a" | "b"`.',
    (_, name, members) => formatUnionDeclaration(name, members),
  ],
  [
    r`^type +(${WORD}) *= *(${STRING}(?<at>,) *${STRING}(?:, *${STRING})*)$`,
    UNION_MESSAGE,
    (name, values) => formatUnionDeclaration(name, values),
  ],
  [
    r`^${TYPE_KEYWORD} +(${WORD}) +(?<at>extends|is) +(${WORD}(?:, *${WORD})*) *(?:= *)?\{(?=(\s*))`,
    "A type includes the members of another type with a spread: `{ ...Base }`.",
    (name, _, bases, whitespace) =>
      `type ${name} = {${whitespace}${bases.replace(/[^\s,]+/g, "...$&")}${/[\r\n]/.test(whitespace) ? "" : ","}`,
  ],
  [
    r`^${TYPE_KEYWORD} +(${WORD}) +(?<at>extends|is)(?= +[^{=]+$)`,
    "A type is declared as `type Name = ...`.",
    "type $1 =",
  ],
  [r`^(type +${WORD}) *(?<at>:)`, "A type is declared as `type Name = ...`.", "$1 ="],
  [r`^(type +${WORD})(?<at> )(?= *[^\s=][^=]*$)`, "A type is declared as `type Name = ...`.", "$1 = "],
  [r`^(?<at>${WORD}): *(?:async *)?\(.*\) *=> *`, "A signature is written `read name(parameters): Output`."],
  [r`^const +(${WORD})(?<at>: *[^=]+?) *=`, "A constant has no type annotation.", "const $1 ="],
  [
    r`(?<=\)[^]*) +(?<at>throws) +(${WORD})$`,
    "Errors are declared by status, in the option `errors`.",
    " { errors: { default: $2 } }",
  ],
  [r`(?<=\)[^]*) +(?<at>throws)\b`, "Errors are declared by status, as in `{ errors: { 404: NotFound } }`."],
  [r`^(?:\w+ +)+${WORD}(?<at><[\w, ]+>)\(`, "A signature takes no type parameters."],
  [
    r`^(?<at>import|from|using) (?! *(?:type *)?\{)[^(]*$`,
    'An import is written `import { Name } from "package"`. The files under one path need no imports.',
  ],
  [r`^(?<at>class) +${WORD}(?:\(.*\))?:`, "A type is declared as `type Name = { ... }`."],
  [r`^(?!type\b)(\p{Ll}\w*) *(?<at>=) *`, COLON_MESSAGE, "$1: "],
  [r`^(?!import\b)(\p{Ll}\w*)(?<at> )(?= *(?:${VALUE}$|[{[]))`, COLON_MESSAGE, "$1: "],
  [r`(?<=^\w+: *)(?<at>\p{L}[\p{L}\d]*(?: [\p{L}\d]+)+)$(?<!keyof.*| or .*)`, "Text needs quotes.", '"$1"'],
  ...TYPE_MISTAKES,
];

const TYPE_PARAMETER_MISTAKES: readonly MistakePattern[] = [
  [r`(?<at> +(?:extends\b|=).*)$`, "A type parameter has no constraint or default.", ""],
];

export const MISTAKES_BY_LIST_KIND = {
  types: TYPE_MISTAKES,
  members: MEMBER_MISTAKES,
  "type parameters": TYPE_PARAMETER_MISTAKES,
  imports: [],
  options: STATEMENT_MISTAKES,
  declarations: STATEMENT_MISTAKES,
} as const;

export interface MistakeMatch {
  readonly issue: SyntaxIssue;
  /** The other issues between these offsets are consequences of `issue`. */
  readonly start: number;
  readonly end: number;
}

/**
 * Finds a specific message and fix for a list item that failed to parse.
 * @param offset - The offset of the item in the file.
 * @param errorOffset - The offset of the error that the parser reported.
 */
export function matchCommonMistake(
  mistakes: readonly MistakePattern[],
  item: string,
  offset: number,
  errorOffset: number,
): MistakeMatch | undefined {
  const text = item.slice(0, MAX_LENGTH);
  const isWhole = text === item;
  for (const [pattern, message, replacement] of mistakes) {
    const isAnchored = pattern.startsWith("^");
    // An unanchored pattern is searched for from the line of the error.
    const search = new RegExp(pattern, "dgu");
    search.lastIndex = isAnchored ? 0 : Math.max(text.lastIndexOf("\n", errorOffset - offset - 1), 0);
    const match = isWhole || !pattern.endsWith("$") ? search.exec(text) : null;
    const errorRange = match?.indices?.groups?.at;
    if (!match || errorRange === undefined) continue;
    const [start, end] = [offset + match.index, offset + match.index + match[0].length];
    if (!isAnchored && (errorOffset < start - 1 || errorOffset > end + 1)) continue;
    const groups = match.slice(1);
    const fixText =
      typeof replacement === "function"
        ? replacement(...groups)
        : replacement?.replace(/\$(\d)/g, (_, groupNumber) => groups[groupNumber - 1] ?? "");
    const issue: SyntaxIssue = { code: "syntax", message, start: offset + errorRange[0], end: offset + errorRange[1] };
    if (fixText !== undefined) {
      issue.fix = {
        title: fixText === "" ? "Remove it" : `Write ${formatExcerpt(fixText.trim())}`,
        start,
        end,
        text: fixText,
      };
    }
    return { issue, start: Math.min(start, errorOffset), end: Math.max(end, errorOffset) };
  }
  return undefined;
}
