import type { ContextOptions } from "../../codegen/emitters/context.js";
import type { Emitter } from "../../codegen/emitters/emitter.js";
import { type EmitResult, EmitterError, runEmitters } from "../../codegen/emitters/run.js";
import type { Model } from "../../compiler/model.js";
import { InputError } from "../errors.js";
import { toPrintable } from "../printable.js";
import { printNote, showPhaseStatus } from "../terminal.js";

/** Runs `emitters` and prints their notes. An `EmitterError` becomes an `InputError`. */
export async function emitWithNotes(
  model: Model,
  emitters: readonly Emitter[],
  options?: ContextOptions,
): Promise<EmitResult> {
  showPhaseStatus(`Generating ${emitters.map(({ name }) => name).join(", ")}`);
  try {
    const result = await runEmitters(model, emitters, options);
    for (const note of result.notes) printNote(toPrintable(note));
    return result;
  } catch (error) {
    if (!(error instanceof EmitterError)) throw error;
    const { cause } = error;
    // `formatCliError` explains an output that exceeds the maximum string length.
    if (cause instanceof Error && (process.env.BSIG_DEBUG || cause.message === "Invalid string length")) throw cause;
    throw new InputError(
      cause === undefined ? error.message : `${error.message}\nSet BSIG_DEBUG=1 to see the stack trace.`,
    );
  }
}

/** Prints the command that installs the packages that the generated files import, if there are any. */
export function printDependencies(subject: string, dependencies: EmitResult["dependencies"]): void {
  const packages = Object.entries(dependencies).map(([name, range]) => `"${name}@${range}"`);
  if (packages.length > 0) printNote(`${subject} needs: npm install ${packages.join(" ")}`);
}
