import { readFileSync } from "node:fs";
import type { Plugin, PluginBuild } from "esbuild";

const MODULE_START = /^(?=\/\/ src\/\S+\.ts$)/m;
/** The compiler, and the two modules of the language service that give nodes their methods, such as `getStart`. */
const PARSER_MODULE = /^\/\/ src\/(?:compiler\/(?!_namespaces)|services\/(?:services|utilities)\.ts)/;
const EXPORTED_DECLARATION = /(?<=^ {2})(\w+)(?=: \(\) => \1,?$)/gm;

/**
 * TypeScript is published as one CommonJS file of 9 MB, which cannot be tree-shaken. This loads the source modules
 * that the parser needs as one ES module, of which esbuild keeps about a tenth.
 */
export const TREE_SHAKE_TYPESCRIPT: Plugin = {
  name: "tree-shake-typescript",
  setup({ onLoad }: PluginBuild): void {
    onLoad({ filter: /[\\/]lib[\\/]typescript\.js$/ }, ({ path }) => {
      const [, exportList = "", ...modules] = readFileSync(path, "utf8").split(MODULE_START);
      const code = modules.filter((module) => PARSER_MODULE.test(module)).join("");
      const declaredNames = new Set(code.match(/(?<=^(?:function\*?|var) )\w+/gm));
      const exportedNames = exportList.match(EXPORTED_DECLARATION)?.filter((name) => declaredNames.has(name));
      return { contents: `${code}export { ${exportedNames} };` };
    });
  },
};
