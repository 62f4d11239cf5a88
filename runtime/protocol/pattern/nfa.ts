import type { AST } from "@eslint-community/regexpp";
import { applyModifiers, createCharacterTest, isAnchored } from "./program.js";

/** The context of a position is a bit mask of the assertions that hold there. */
export const AT_START = 1;
export const AT_END = 2;
export const MAX_CONTEXT_BIT = 0x8000;
/** A counted repetition is unrolled, so its size is the count times the size of its body. */
const MAX_SIZE = 20_000;

export type NfaNode = { readonly id: number } & (
  | { readonly kind: "accept" }
  | { readonly kind: "character"; readonly has: (code: number) => boolean; readonly next: NfaNode }
  | { readonly kind: "assertion"; readonly bit: number; readonly negate: boolean; readonly next: NfaNode }
  | { readonly kind: "split"; readonly targets: NfaNode[] }
);

/** A nondeterministic finite automaton. */
export interface Nfa {
  readonly start: NfaNode;
  readonly backward: boolean;
  /** Whether a match can begin only at the start of the text. */
  readonly isAnchored: boolean;
}

/** An assertion other than `^` and `$`: a sticky expression such as `\b`, or the body of a lookaround. */
export interface Condition {
  readonly bit: number;
  readonly test: RegExp | Nfa;
}

export interface NfaProgram {
  readonly main: Nfa;
  /** In dependency order: a lookaround comes after the conditions inside it. */
  readonly conditions: readonly Condition[];
  readonly unicode: boolean;
}

const ACCEPT_NODE: NfaNode = { id: 0, kind: "accept" };

/** Compiles a parsed regular expression. Returns undefined if it has a backreference or is too large. */
export function compileNfa(tree: AST.Pattern, unicode: boolean): NfaProgram | undefined {
  const conditions = new Map<unknown, Condition>();
  const characterTests = new Map<AST.Element, (code: number) => boolean>();
  let size = 1;
  let isSupported = true;

  const createSplit = (targets: NfaNode[]): NfaNode => ({ id: size++, kind: "split", targets });

  function compileAlternatives(
    { alternatives }: { alternatives: AST.Alternative[] },
    next: NfaNode,
    flags: string,
    backward: boolean,
  ): NfaNode {
    return createSplit(
      alternatives.map(({ elements }) =>
        (backward ? elements : [...elements].reverse()).reduce(
          (after, element) => compileElement(element, after, flags, backward),
          next,
        ),
      ),
    );
  }

  function compileElement(node: AST.Element, next: NfaNode, flags: string, backward: boolean): NfaNode {
    isSupported &&= size++ < MAX_SIZE && node.type !== "Backreference";
    if (!isSupported) return next;
    switch (node.type) {
      case "Group":
        return compileAlternatives(node, next, applyModifiers(flags, node.modifiers), backward);
      case "CapturingGroup":
        return compileAlternatives(node, next, flags, backward);
      case "Quantifier":
        return compileQuantifier(node, next, (after) => compileElement(node.element, after, flags, backward));
      case "Assertion": {
        const bit = getContextBit(node, flags);
        return { id: size++, kind: "assertion", bit, negate: "alternatives" in node && node.negate, next };
      }
      default: {
        const has = characterTests.get(node) ?? createCharacterTest(node, flags);
        characterTests.set(node, has);
        return { id: size++, kind: "character", has, next };
      }
    }
  }

  function compileQuantifier(
    { min, max }: AST.Quantifier,
    next: NfaNode,
    compileBody: (after: NfaNode) => NfaNode,
  ): NfaNode {
    let first = next;
    if (max === Infinity) {
      const targets = [next];
      first = createSplit(targets);
      targets.push(compileBody(first));
    } else for (let count = min; count < max && isSupported; count++) first = createSplit([compileBody(first), next]);
    for (let count = 0; count < min && isSupported; count++) first = compileBody(first);
    return first;
  }

  function getContextBit(node: AST.Assertion, flags: string): number {
    if (node.kind === "start" && !flags.includes("m")) return AT_START;
    if (node.kind === "end" && !flags.includes("m")) return AT_END;
    const key = `${flags}/${node.raw}`;
    let condition = conditions.get(key);
    if (condition === undefined) {
      // A lookahead holds wherever a backward scan of the text ends a match of its body.
      const backward = node.kind === "lookahead";
      const test =
        "alternatives" in node
          ? { start: compileAlternatives(node, ACCEPT_NODE, flags, backward), backward, isAnchored: false }
          : new RegExp(node.raw, `${flags}y`);
      condition = { bit: AT_END << (conditions.size + 1), test };
      isSupported &&= condition.bit <= MAX_CONTEXT_BIT;
      conditions.set(key, condition);
    }
    return condition.bit;
  }

  const start = compileAlternatives(tree, ACCEPT_NODE, unicode ? "u" : "", false);
  const main = { start, backward: false, isAnchored: tree.alternatives.every(isAnchored) };
  return isSupported ? { main, conditions: [...conditions.values()], unicode } : undefined;
}
