import type { OutputFile } from "../../compiler/emit/index.js";
import { formatStringLiteral } from "../text/literals.js";
import { formatGeneratedModule } from "../text/module.js";
import { concatenateModules } from "./concatenate-modules.js";

/** The files of runtime/ that an SDK may need, as the build of bsig embeds them. */
export interface RuntimeSources {
  /** By their path in runtime/. `imports` are such paths, or the names of packages. */
  readonly files: Readonly<Record<string, { readonly text: string; readonly imports: readonly string[] }>>;
  /** The version range of each of those packages, and of `typescript`. */
  readonly versions: Readonly<Record<string, string>>;
  readonly bsigVersion: string;
}

/** The entry file, in runtime/, of each feature that an SDK can include. */
export const RUNTIME_PARTS = {
  core: "client/core.ts",
  rest: "rest/index.ts",
  restFeatures: "rest/linkable.ts",
  mcp: "mcp-transport/index.ts",
  remote: "remote/index.ts",
  signIn: "sign-in/index.ts",
  pagination: "client/pagination.ts",
  checks: "client/check.ts",
  webhooks: "rest/webhook.ts",
} as const;

export interface RuntimeCopy {
  readonly files: OutputFile[];
  /** The packages that the files import, with their version ranges. */
  readonly dependencies: Record<string, string>;
}

/**
 * Returns the files of an SDK's runtime/ directory: `parts` and their transitive imports. They are one file, index.ts,
 * except for a Bowline client, which loads some of its modules and libraries on demand.
 */
export function copyRuntime(parts: readonly (keyof typeof RUNTIME_PARTS)[], sources: RuntimeSources): RuntimeCopy {
  const entries = parts.map((part) => RUNTIME_PARTS[part]);
  const modules = new Map<string, string>();
  const packages: string[] = [];
  const paths = new Set<string>(entries);
  for (const path of paths) {
    const file = sources.files[path];
    if (file === undefined) packages.push(path);
    else modules.set(path, file.text);
    for (const imported of file?.imports ?? []) paths.add(imported);
  }
  const stamp = `/** The version of bsig that generated this SDK. */\nexport const BSIG_VERSION = ${formatStringLiteral(sources.bsigVersion)};`;
  const files: OutputFile[] = [];
  if (parts.includes("remote")) {
    const exports = entries.map((path) => `export * from "./${path.replace(/\.ts$/, ".js")}";`);
    files.push({ path: "runtime/index.ts", text: formatGeneratedModule([], [stamp, exports.join("\n")]) });
    for (const [path, text] of modules) files.push({ path: `runtime/${path}`, text });
  } else {
    const { imports, bodies } = concatenateModules(modules);
    files.push({ path: "runtime/index.ts", text: formatGeneratedModule(imports, [stamp, ...bodies]) });
  }
  return {
    files,
    dependencies: Object.fromEntries(packages.sort().map((name) => [name, sources.versions[name] as string])),
  };
}
