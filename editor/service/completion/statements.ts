import { OPTION_NAMES_BY_OWNER } from "../../../compiler/check/option-schemas.js";
import * as T from "../../../grammar/scan/tokens.js";
import { EFFECTS } from "../../../runtime/protocol/terms.js";
import { describeOption, WORD_DOCS } from "../builtin-docs.js";
import type { Completion } from "../results.js";
import type { CompletionRequest } from "./request.js";
import { createKeyCompletion } from "./values.js";

const OPTION_OWNERS = { server: "a server", group: "a group", options: "a capability" } as const;
const MODIFIERS = ["idempotent", "async", "async?"];

/** Completes the first word of a declaration or option, or the word after the modifiers in `precedingTokens`. */
export function completeStatementStart(request: CompletionRequest, precedingTokens: readonly T.Token[]): Completion[] {
  const { listKind, keys } = request.context;
  const allowsDeclarations = listKind === "file" || listKind === "group";
  if (precedingTokens.length > 0) {
    const areAllModifiers = precedingTokens.every(
      (token) => token.tokenType === T.QuestionMark || MODIFIERS.some((modifier) => T.isWord(token, modifier)),
    );
    const unusedModifiers = MODIFIERS.filter((word) => !precedingTokens.some(({ image }) => word.startsWith(image)));
    return allowsDeclarations && areAllModifiers ? createWordCompletions([...EFFECTS, ...unusedModifiers]) : [];
  }
  if (listKind === "file") {
    const { servers, roots } = request.resolver.declarations;
    return createWordCompletions([
      "type",
      "group",
      ...(servers.length === 0 ? ["server"] : []),
      ...(roots.length === 0 ? ["schema"] : []),
      "webhook",
      "import",
    ]);
  }
  const options = OPTION_NAMES_BY_OWNER[OPTION_OWNERS[listKind as keyof typeof OPTION_OWNERS]].filter(
    (name) => !keys.has(name),
  );
  return [
    ...createWordCompletions(allowsDeclarations ? [...EFFECTS, ...MODIFIERS, "type", "webhook"] : []),
    ...options.map((name) => createKeyCompletion(request, name, "option", describeOption(name))),
  ];
}

function createWordCompletions(words: readonly string[]): Completion[] {
  return words.map((word) => ({ label: word, kind: "word", text: word, docs: WORD_DOCS[word] }));
}
