import { readdirSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import manifest from "../package.json" with { type: "json" };

export const ROOT: string = dirname(import.meta.dirname);
export const DIST: string = join(ROOT, "dist");
export const EXECUTABLE: string = join(ROOT, manifest.bin.bsig);
export const TOKENIZER_SOURCE: string = join(ROOT, "agent/tokens.ts");

/** Installed with the package. Every other library is bundled. */
export const EXTERNALS: string[] = Object.keys({ ...manifest.dependencies, ...manifest.optionalDependencies });

/** The `exports` of package.json. Each source path is derived from the path of its types. */
export const ENTRY_POINTS: { specifier: string; source: string; bundle: string; types: string }[] = Object.entries(
  manifest.exports,
)
  .flatMap(([subpath, target]) => (typeof target === "string" ? [] : { subpath, ...target }))
  .map(({ subpath, types, default: bundle }) => ({
    specifier: manifest.name + subpath.slice(1),
    source: join(ROOT, types.replace("dist/types/", "").replace(/\.d\.ts$/, ".ts")),
    bundle: join(ROOT, bundle),
    types: join(ROOT, types),
  }));

/** Captures the specifier of a static import or export, or else that of an `import()`. */
export const IMPORT_PATTERN = /^(?:import|export|\})[^"\n]*\bfrom "([^"]+)";$|\bimport\("([^"]+)"\)/gm;

export interface BuiltFile {
  readonly path: string;
  readonly content: string;
  readonly mode?: number;
}

/** Returns `path` if it is a file, and otherwise the JSON and YAML files in it. */
export function listDocuments(path: string): string[] {
  if (!statSync(path).isDirectory()) return [path];
  return readdirSync(path).flatMap((name) => (/\.(json|ya?ml)$/.test(name) ? join(path, name) : []));
}
