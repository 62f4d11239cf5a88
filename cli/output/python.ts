import { readFileSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import type { Emitter } from "../../codegen/emitters/emitter.js";
import type { PackageOptions } from "../../codegen/sdk/package.js";
import { getAllCapabilities, type Model } from "../../compiler/model.js";
import { InputError, UsageError } from "../errors.js";
import { PACKAGE_ROOT } from "../installation.js";
import { printNote } from "../terminal.js";

/** The options of `bsig sdk` that matter to a Python SDK, or that it rejects. */
interface PythonOptions {
  readonly output: string;
  readonly package?: string;
  readonly importExtension: string;
  readonly with?: readonly string[];
  readonly validate?: boolean;
  readonly dates?: boolean;
  readonly documents?: boolean;
}

/** The versions that are valid both in SemVer and in PEP 440. */
const PYTHON_VERSION = /^\d+\.\d+\.\d+(-(a|alpha|b|beta|rc|dev)\.?\d*)?$/;
const DISTRIBUTION_NAME = /^[a-z]([\w.-]*[a-z\d])?$/;

/** Throws a `UsageError` for an option that only a TypeScript SDK has, and for an invalid `package`. */
export function validatePythonOptions(options: PythonOptions): void {
  const { validate, dates, documents, importExtension } = options;
  const flags = {
    validate,
    dates,
    documents,
    with: options.with?.length,
    "import-extension": importExtension !== "js",
  };
  const flag = Object.entries(flags).find(([, value]) => value)?.[0];
  if (flag !== undefined) throw new UsageError(`--${flag} is only for a TypeScript SDK`);
  const [name, version = "1.0.0"] = options.package?.split("@") ?? [];
  if (name !== undefined && !(DISTRIBUTION_NAME.test(name) && PYTHON_VERSION.test(version)))
    throw new UsageError("--package takes a Python package name with an optional version, such as acme-billing@1.2.0");
}

export async function loadPythonEmitter(
  model: Model,
  options: PythonOptions,
  project: PackageOptions | undefined,
): Promise<Emitter> {
  validatePythonOptions(options);
  if (getAllCapabilities(model).some(({ mcp, rest }) => mcp !== undefined && rest === undefined))
    throw new InputError("A Python SDK cannot call MCP tools. Use the MCP SDK for Python, or a TypeScript SDK");
  const directoryName = basename(resolve(options.output));
  if (project === undefined && !/^[\p{ID_Start}_]\p{ID_Continue}*$/u.test(directoryName))
    printNote("the name of the output directory is not a Python identifier, so `import` cannot load it");
  const { createPythonEmitter } = await import("../../python/emitter/index.js");
  const runtime = JSON.parse(readFileSync(join(PACKAGE_ROOT, "dist/python-runtime.json"), "utf8"));
  // The API's own version may be one that Python rejects.
  const version = project && PYTHON_VERSION.test(project.version) ? project.version : "1.0.0";
  return createPythonEmitter(runtime, project && { name: project.name, version });
}
