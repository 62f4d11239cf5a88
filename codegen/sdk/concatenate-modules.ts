/** A whole `import { ... }` or `export { ... } from` statement. It captures `type`, the braced names and the specifier. */
const MODULE_STATEMENT = /^(?:import|export) (type )?\{([^}]*)\} from "([^"]+)";\n/gm;
/** A relative `await import()`, or the export of an imported name. */
const REDUNDANT_STATEMENT = /^(?: *const \{[^}]*\} = await import\("\.[^"]*"\)|export (?:type )?\{[^}]*\});\n/gm;
const TRIPLE_SLASH_DIRECTIVE = /^\/\/\/ <reference .*/gm;

/**
 * Merges the runtime's modules into one, whose exports are those of them all. They must not share a top-level name or
 * rename a relative import, and must destructure each relative `await import()`. The build of bsig checks that.
 * @param modules - The text of each module, by its path.
 * @returns The imports of packages, and each module's code after that of the modules whose values it imports.
 */
export function concatenateModules(modules: ReadonlyMap<string, string>): { imports: string[]; bodies: string[] } {
  const namesByPackage = new Map<string, Set<string>>();
  const directives = new Set<string>();
  const bodies: string[] = [];
  const visited = new Set<string>();
  function addModule(path: string): void {
    if (visited.has(path)) return;
    visited.add(path);
    function removeStatement(
      statement: string,
      typeKeyword: string | undefined,
      names: string,
      specifier: string,
    ): string {
      if (names.includes(" as ")) return statement;
      if (!specifier.startsWith(".")) {
        const imported = names.match(/[\w$][^,\n]*/g)?.map((name) => (typeKeyword ?? "") + name.trim()) ?? [];
        namesByPackage.set(specifier, new Set([...(namesByPackage.get(specifier) ?? []), ...imported]));
      } else if (typeKeyword === undefined) addModule(resolveImport(path, specifier));
      return "";
    }
    const text = (modules.get(path) as string).replace(MODULE_STATEMENT, removeStatement);
    const body = text.replace(REDUNDANT_STATEMENT, "").replace(TRIPLE_SLASH_DIRECTIVE, "").trim();
    for (const directive of text.match(TRIPLE_SLASH_DIRECTIVE) ?? []) directives.add(directive);
    // An entry file has only comments left.
    if (/^[a-z]/m.test(body)) bodies.push(`// ${path}\n\n${body}`);
  }
  for (const path of modules.keys()) addModule(path);
  const imports = Array.from(
    namesByPackage,
    ([name, imported]) => `import { ${[...imported].join(", ")} } from "${name}";`,
  );
  return { imports: [...directives, ...imports], bodies };
}

function resolveImport(importerPath: string, specifier: string): string {
  return new URL(specifier, `file:///${importerPath}`).pathname.slice(1).replace(/\.js$/, ".ts");
}
