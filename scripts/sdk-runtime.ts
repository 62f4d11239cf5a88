import { readdirSync, readFileSync } from "node:fs";
import { join, posix } from "node:path";
import { copyRuntime, RUNTIME_PARTS, type RuntimeSources } from "../codegen/sdk/runtime-copy.js";
import manifest from "../package.json" with { type: "json" };
import { type BuiltFile, DIST, IMPORT_PATTERN, ROOT } from "./project.js";

const PACKAGE_NAME = /^(?:@[^/]+\/)?[^/]+/;
const TOP_LEVEL_DECLARATION = /^(?:export )?(?:async )?(?:function\*?|const|let|class|interface|type) ([\w$]+)/gm;
const VERSION_RANGES: Record<string, string> = { ...manifest.devDependencies, ...manifest.dependencies };

/** The sources that `bsig sdk` copies into an SDK. */
export function buildSdkRuntime(): BuiltFile {
  const files: Record<string, RuntimeSources["files"][string]> = {};
  const versions: Record<string, string> = { typescript: manifest.devDependencies.typescript };
  const paths = new Set<string>(Object.values(RUNTIME_PARTS));
  for (const path of paths) {
    const text = readFileSync(join(ROOT, "runtime", path), "utf8");
    const imports = Array.from(text.matchAll(IMPORT_PATTERN), ([, staticImport, dynamicImport = ""]) => {
      const specifier = staticImport ?? dynamicImport;
      if (specifier.startsWith(".")) {
        const imported = posix.join(posix.dirname(path), specifier.replace(/\.js$/, ".ts"));
        paths.add(imported);
        return imported;
      }
      const name = PACKAGE_NAME.exec(specifier)?.[0] as string;
      versions[name] = VERSION_RANGES[name] as string;
      return name;
    });
    files[path] = { text, imports };
  }
  const sources = { files, versions, bsigVersion: manifest.version };
  assertConcatenable(sources);
  return { path: join(DIST, "sdk-runtime.json"), content: JSON.stringify(sources) };
}

/** The sources that `bsig sdk --language python` copies into an SDK. */
export function buildPythonRuntime(): BuiltFile {
  const directory = join(ROOT, "python/runtime");
  const paths = readdirSync(directory, { recursive: true, encoding: "utf8" }).filter((path) => path.endsWith(".py"));
  const entries = paths.sort().map((path) => [path.replaceAll("\\", "/"), readFileSync(join(directory, path), "utf8")]);
  return { path: join(DIST, "python-runtime.json"), content: JSON.stringify(Object.fromEntries(entries)) };
}

/** Throws unless the modules that an SDK has in one file can share a scope. */
function assertConcatenable(sources: RuntimeSources): void {
  const parts = Object.keys(RUNTIME_PARTS).filter((part) => part !== "remote" && part !== "signIn");
  const text = copyRuntime(parts as (keyof typeof RUNTIME_PARTS)[], sources).files[0]?.text as string;
  const names = Array.from(text.matchAll(TOP_LEVEL_DECLARATION), ([, name]) => name);
  const duplicates = names.filter((name, index) => names.indexOf(name) !== index);
  if (duplicates.length > 0)
    throw new Error(
      `An SDK has runtime/ in one file, so these top-level names must be unique: ${duplicates.join(", ")}`,
    );
  const relativeImport = /^.*(?:from |import\()"\..*/m.exec(text)?.[0];
  if (relativeImport) throw new Error(`concatenateModules does not support this import: ${relativeImport}`);
}
