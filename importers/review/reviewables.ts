import type { Name, OptionNode, SignatureNode, SourceTree } from "../../grammar/syntax.js";
import { EFFECTS, type Effect } from "../../runtime/protocol/terms.js";

/** The result of reviewing a capability. */
export interface ReviewState {
  readonly effect: Effect;
  readonly isReviewed: boolean;
}

/** A capability, with the syntax nodes that a review edits. */
export interface Reviewable extends ReviewState {
  readonly id: string;
  readonly node: SignatureNode;
  readonly effectModifier: Name;
  readonly reviewedOption: OptionNode | undefined;
}

export function isEffect(word: string): word is Effect {
  return (EFFECTS as readonly string[]).includes(word);
}

export function findOption({ options }: SignatureNode, name: string): OptionNode | undefined {
  return options?.items.find((item): item is OptionNode => item.kind === "option" && item.name.text === name);
}

export function findReviewables({ statements }: SourceTree): Reviewable[] {
  return statements.flatMap((group) => {
    if (group.kind !== "group") return [];
    return group.body.items.flatMap((node) => {
      const effectModifier = node.kind === "signature" ? node.modifiers.find(({ text }) => isEffect(text)) : undefined;
      if (node.kind !== "signature" || effectModifier === undefined) return [];
      const reviewedOption = findOption(node, "reviewed");
      // An invalid value counts as unreviewed.
      const isReviewed =
        reviewedOption === undefined ||
        (reviewedOption.value.kind === "literal" && reviewedOption.value.value === true);
      const id = `${group.name.text}.${node.name.text}`;
      return {
        id,
        node,
        effectModifier,
        reviewedOption,
        effect: effectModifier.text as Effect,
        isReviewed,
      };
    });
  });
}
