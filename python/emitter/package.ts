import type { EmitterContext, OutputFile } from "../../entries/emitter.js";
import { isBowlineSdk } from "./bowline.js";
import { formatString, toSnakeCase } from "./syntax.js";

/** A distribution, such as `acme-billing` 1.2.0. */
export interface PythonPackage {
  readonly name: string;
  readonly version: string;
}

/** Returns what the runtime of the SDK imports. */
export function getRequirements(context: EmitterContext): string[] {
  const jose = isBowlineSdk(context) ? ["joserfc>=1.6,<2"] : [];
  return ["anyio>=4", "httpx>=0.28,<1", ...jose, "pydantic>=2.11,<3", "typing-extensions>=4.12"];
}

/** Moves the SDK's files under src/, and adds the pyproject.toml that `pip install` and `python -m build` need. */
export function wrapInPackage(
  files: readonly OutputFile[],
  { name, version }: PythonPackage,
  context: EmitterContext,
): OutputFile[] {
  const directory = `src/${toSnakeCase(name.toLowerCase())}`;
  const description = `A typed client for ${context.model.server?.name ?? name}`.replace(/\s+/g, " ").toWellFormed();
  const text = `[build-system]
requires = ["hatchling"]
build-backend = "hatchling.build"

[project]
name = ${formatString(name)}
version = ${formatString(version)}
description = ${formatString(description)}
requires-python = ">=3.10"
dependencies = [${getRequirements(context).map(formatString).join(", ")}]

[tool.hatch.build.targets.wheel]
packages = [${formatString(directory)}]
`;
  return [{ path: "pyproject.toml", text }, ...files.map((file) => ({ ...file, path: `${directory}/${file.path}` }))];
}
