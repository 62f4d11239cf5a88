import { checkProgram } from "../../check-program.js";
import type { Model } from "../../model.js";
import { parseFile } from "../../source.js";

const SOURCE = `
/// Who answered, and where the data came from
type Provenance = { server: string, source?: string, ... }

/// Problem details, as in RFC 9457
type Problem = {
  type: uri
  title: string
  status: int(100..599)
  bowline: {
    retryable: boolean
    /// A JSON Pointer to the part of the input at fault
    field?: string
    /// What the caller should do
    hint?: string
    /// The scope to ask the user for
    scope?: string
    ...
  }
  ...
}

/// Work that goes on after the answer
type Task = {
  /// Where to ask for its state and its result
  task: string
  state: "queued" | "running" | "awaiting_approval" | "succeeded" | "failed" | "cancelled" | "expired"
  ...
}
`;

let compiled: Model | undefined;

/** Returns the model of the Bowline protocol's own objects, compiling it on first use. */
export function getProtocolTypes(): Model {
  compiled ??= checkProgram([parseFile({ path: "protocol.bsig", text: SOURCE })]).model;
  return compiled;
}
