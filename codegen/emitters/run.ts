import type { OutputFile } from "../../compiler/emit/index.js";
import type { Model } from "../../compiler/model.js";
import { type ContextOptions, createEmitterContext } from "./context.js";
import type { Emitter, EmitterContext } from "./emitter.js";

/** An emitter threw, or returned something other than a list of files with distinct relative paths. */
export class EmitterError extends Error {
  override name = "EmitterError";
}

/** The files of one emitter. */
export interface EmitterOutput {
  readonly name: string;
  readonly files: readonly OutputFile[];
}

export interface EmitResult {
  /** In the order of the emitters. */
  readonly outputs: readonly EmitterOutput[];
  readonly notes: readonly string[];
  /** The version range of each npm package that the files import. */
  readonly dependencies: Readonly<Record<string, string>>;
}

/**
 * Runs emitters in order on one context, and writes nothing.
 * @param model - From `compile` or `importDocument`.
 * @param emitters - Their files must have distinct paths.
 * @throws EmitterError
 *
 * @example
 * const { outputs } = await runEmitters(compile(source).model, [routes]);
 */
export async function runEmitters(
  model: Model,
  emitters: readonly Emitter[],
  options: ContextOptions = {},
): Promise<EmitResult> {
  const notes = new Set<string>();
  const dependencies = new Map<string, string>();
  const context = createEmitterContext(model, options, {
    addNote: (message) => void notes.add(message),
    addDependency: (name, range) => void dependencies.set(name, range),
  });
  const outputs = await collectOutputs(emitters, context);
  return { outputs, notes: [...notes], dependencies: Object.fromEntries(dependencies) };
}

/** Runs `emitters` on `context`, and validates their files. */
export async function collectOutputs(emitters: readonly Emitter[], context: EmitterContext): Promise<EmitterOutput[]> {
  const outputs: EmitterOutput[] = [];
  for (const emitter of emitters) outputs.push({ name: emitter.name, files: await runEmitter(emitter, context) });
  assertDistinctPaths(outputs);
  return outputs;
}

async function runEmitter(emitter: Emitter, context: EmitterContext): Promise<readonly OutputFile[]> {
  const subject = `the emitter \`${emitter.name}\``;
  let files: readonly OutputFile[];
  try {
    files = await emitter.emit(context);
  } catch (error) {
    if (error instanceof EmitterError) throw error;
    throw new EmitterError(`${subject} failed: ${error instanceof Error ? error.message : error}`, { cause: error });
  }
  if (!Array.isArray(files) || !files.every((file) => typeof file?.path === "string" && typeof file.text === "string"))
    throw new EmitterError(`${subject} must return an array of { path: string, text: string }`);
  for (const { path } of files) {
    if (isSafeRelativePath(path)) continue;
    throw new EmitterError(
      `${subject} returned the path ${JSON.stringify(path)}: it must be relative, with forward slashes and without \`.\` or \`..\``,
    );
  }
  return files;
}

/** Throws if two files have the same path on a case-insensitive file system. */
export function assertDistinctPaths(outputs: readonly EmitterOutput[]): void {
  const owners = new Map<string, string>();
  for (const { name, files } of outputs) {
    for (const { path } of files) {
      const owner = owners.get(path.toLowerCase());
      if (owner !== undefined) throw new EmitterError(`the emitters \`${owner}\` and \`${name}\` both write ${path}`);
      owners.set(path.toLowerCase(), name);
    }
  }
}

/** Whether `path` names a file within a directory on every platform. */
export function isSafeRelativePath(path: string): boolean {
  return !/[\\:\0]/.test(path) && path.split("/").every((part) => part !== "" && part !== "." && part !== "..");
}
