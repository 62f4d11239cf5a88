import { printSignature, printType } from "../../grammar/print/index.js";
import type { ObjectNode, TypeNode } from "../../grammar/syntax.js";
import type { Capability } from "../model.js";
import { stripAnnotations } from "./strip-annotations.js";

/** Prints the signature exactly as the descriptor's `sig` has it. */
export function printFullSignature({ syntax }: Capability): string {
  return printSignature(syntax);
}

/** Prints a signature without its name, followed by its traits in square brackets. */
export function printCallSignature(
  capability: Capability,
  input: TypeNode,
  output: TypeNode | undefined,
  isAbbreviated: boolean = false,
): string {
  const { syntax } = capability;
  const parameters = (input as ObjectNode).members;
  const call = printSignature({ ...syntax, name: { ...syntax.name, text: "f" }, parameters, output });
  return `${call.slice(1)} [${formatTraits(capability)}${isAbbreviated ? ", abbreviated" : ""}]`;
}

/**
 * Returns the output type. If it exceeds `characterBudget`, its nested objects become `object`, or else all of it does.
 */
export function abbreviateOutput({ syntax: { output } }: Capability, characterBudget: number): TypeNode | undefined {
  if (output === undefined) return undefined;
  for (const depth of [Infinity, 1]) {
    const stripped = stripAnnotations(output, depth);
    if (printType(stripped).length <= characterBudget) return stripped;
  }
  return stripAnnotations(output, 0);
}

function formatTraits({ effect, idempotent, async, stepUp, dryRun, deprecated, sunset }: Capability): string {
  const traits = [
    effect,
    effect !== "read" && idempotent && "idempotent",
    async !== "never" && (async === "may" ? "async?" : "async"),
    stepUp && "needs approval",
    dryRun && "dry run",
    deprecated && "deprecated",
    sunset && `ends ${sunset}`,
  ];
  return traits.filter(Boolean).join(", ");
}
