import { isObject } from "../../runtime/validation/json.js";

/** Whether the signature and the types in `text` declare every property of `input`, at any depth. */
function hasShownParameters(text: string, input: unknown): boolean {
  if (Array.isArray(input)) return input.every((item) => hasShownParameters(text, item));
  const declarations = text.replace(/^ .*/gm, "");
  return Object.entries(isObject(input) ? input : {}).every(
    ([name, value]) => isDeclared(declarations, name) && hasShownParameters(text, value),
  );
}

/**
 * Returns how many leading names of the result field `path` are in `text`: in its lines "Result fields", or else in
 * the result type and the type declarations.
 */
function countShownNames(text: string, path: readonly string[]): number {
  const outlinePaths = parseOutline(text.match(/(?<=^ Result fields: ).*/gm)?.join(" ") ?? "");
  const resultTypes = text.match(/(?<=\)): .*\[.*\]$|^type .*/gm)?.join("\n") ?? "";
  const index = path.findIndex((name, depth) =>
    outlinePaths.size > 0 ? !outlinePaths.has(path.slice(0, depth + 1).join(".")) : !isDeclared(resultTypes, name),
  );
  return index < 0 ? path.length : index;
}

function isDeclared(text: string, name: string): boolean {
  return new RegExp(`[( ]${name}(?:\\??:| =)`).test(text);
}

/** Returns the paths in an outline such as `id lines{sku}`. */
function parseOutline(outline: string): Set<string> {
  const paths = new Set<string>();
  const parents: string[] = [];
  for (const [token, name = "", brace] of outline.matchAll(/([^ {}]+)(\{)?|\}/g)) {
    if (token === "}") parents.pop();
    else paths.add([...parents, name.replace(/\.\*$/, "")].join("."));
    if (brace) parents.push(name);
  }
  return paths;
}

/**
 * Returns what the model must describe before it can write a call: `[]` for the whole capability, the path of one
 * parameter or result field, or undefined if `text` shows every name.
 */
export function findUnshownPart(text: string, input: object, fields: readonly string[]): string[] | undefined {
  const parameters = Object.entries(input);
  const paths = fields.map((field) => field.split("."));
  if (parameters.some(([name]) => !hasShownParameters(text, { [name]: null }))) return [];
  const unshownPrefixes = paths.flatMap((path) => {
    const count = countShownNames(text, path);
    return count < path.length ? [path.slice(0, count)] : [];
  });
  const unshownParameter = parameters.find(([, value]) => !hasShownParameters(text, value));
  return unshownPrefixes[0] ?? (unshownParameter && [unshownParameter[0]]);
}
