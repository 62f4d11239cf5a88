import { getOutputPreview, type OutputKind } from "./files.js";
import { getFileMoveEdits } from "./import-paths.js";
import type { MockCall } from "./mock-call.js";
import { getDiagnosticSummary, getQuickFixEdits, program, type SourceUpdate } from "./program.js";
import type { GroupSelection, PromptFormat } from "./prompts.js";

/** The worker's RPC methods. Those that the first screen does not need import their code on first use. */
export const WORKER_METHODS = {
  diagnostics: getDiagnosticSummary,
  quickFixes: getQuickFixEdits,
  completions: (path: string, offset: number) => program.service.completions(path, offset),
  hover: (path: string, offset: number) => program.service.hover(path, offset),
  definition: (path: string, offset: number) => program.service.definition(path, offset),
  prepareRename: (path: string, offset: number) => program.service.prepareRename(path, offset),
  rename: (path: string, offset: number, name: string) => program.service.rename(path, offset, name),
  format: (path: string) => program.service.format(path),
  moveFile: (oldPath: string, newPath: string) => getFileMoveEdits(program.files, oldPath, newPath),
  archive: async () => (await import("./archive.js")).createZipArchive(program.files),

  file: (kind: OutputKind, path: string) => program.computeOutput((model) => getOutputPreview(model, kind, path)),
  prompt: (format: PromptFormat, selection: GroupSelection) =>
    program.computeOutput(async (model) => (await import("./prompts.js")).getPromptPreview(model, format, selection)),
  tokens: (selection: GroupSelection) =>
    program.computeOutput(async (model) => (await import("./prompts.js")).countPromptTokens(model, selection)),
  sample: (id: string) =>
    program.computeOutput(async (model) => (await import("./sample.js")).createSampleCall(model, id)),
  run: (call: MockCall) =>
    program.computeOutput(async (model) => (await import("./mock-call.js")).runMockCall(model, call)),
  resolveApproval: async (isApproved: boolean) => (await import("./mock-call.js")).resolveMockApproval(isApproved),
  convert: async (text: string, name: string) => (await import("./convert.js")).convertToBSig(text, name),
};

export type WorkerMethods = typeof WORKER_METHODS;

export interface WorkerRequest {
  readonly method: keyof WorkerMethods;
  readonly args: readonly unknown[];
  /** Absent if the worker has it already. */
  readonly source: SourceUpdate | undefined;
}

export type WorkerResponse = { readonly value: unknown } | { readonly error: string };
