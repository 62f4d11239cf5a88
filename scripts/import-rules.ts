import { posix } from "node:path";

/** One import or re-export. `target` is a path relative to the project root, or a `node:` specifier. */
export interface ImportEdge {
  readonly source: string;
  readonly target: string;
}

/** The top-level source directories. Each may import those before it, unless `RESTRICTED_LAYERS` allows fewer. */
export const LAYERS: readonly string[] = [
  "grammar",
  "runtime",
  "compiler",
  "diff",
  "importers",
  "codegen",
  "server",
  "agent",
  "byoag",
  "editor",
  "conformance",
  "entries",
  "python",
  "playground",
  "cli",
];

/** Code that is deployed with an API must not load the compiler. */
const RESTRICTED_LAYERS: Readonly<Record<string, readonly string[]>> = { runtime: [], server: ["runtime"] };

/** The Python emitter proves that `bsig/emitter` suffices, so it imports nothing else. */
const SOLE_IMPORTS: Readonly<Record<string, string>> = { python: "entries/emitter.ts" };

/**
 * Checks imports against the layer order, the ban on directory cycles and the rule for `node:` modules.
 * @param edges - Every import of the source files.
 * @returns One message per violation.
 */
export function findImportViolations(edges: readonly ImportEdge[]): string[] {
  return [...edges.flatMap((edge) => checkEdge(edge) ?? []), ...findDirectoryCycles(edges)];
}

function checkEdge({ source, target }: ImportEdge): string | undefined {
  const layer = getLayer(source);
  if (target.startsWith("node:")) {
    if (layer === "cli" || source.includes("/node/")) return undefined;
    return `${source} imports ${target}, which is allowed only in cli/ and in directories named node`;
  }
  const targetLayer = getLayer(target);
  if (targetLayer === layer || !LAYERS.includes(targetLayer)) return undefined;
  const soleImport = SOLE_IMPORTS[layer] ?? target;
  if (target !== soleImport) return `${source} imports ${target}: ${layer}/ may import only ${soleImport}`;
  const allowed = RESTRICTED_LAYERS[layer] ?? LAYERS.slice(0, LAYERS.indexOf(layer));
  return allowed.includes(targetLayer)
    ? undefined
    : `${source} imports ${target}: ${layer}/ must not import ${targetLayer}/`;
}

function getLayer(path: string): string {
  return path.split("/")[0] as string;
}

/** Finds cycles among siblings at every depth. A subdirectory is one node, and so is each file beside it. */
function findDirectoryCycles(edges: readonly ImportEdge[]): string[] {
  const graph = new Map<string, Map<string, ImportEdge>>();
  for (const edge of edges) {
    if (getLayer(edge.source) !== getLayer(edge.target)) continue;
    const source = edge.source.split("/");
    const target = edge.target.split("/");
    const depth = source.findIndex((segment, index) => segment !== target[index]) + 1;
    const from = source.slice(0, depth).join("/");
    graph.set(from, (graph.get(from) ?? new Map<string, ImportEdge>()).set(target.slice(0, depth).join("/"), edge));
  }
  const reported = new Set<string>();
  return [...graph.keys()].flatMap((start) => {
    // Mutually recursive files in one directory are allowed, so only a directory starts a search.
    const cycle = posix.extname(start) === "" && !reported.has(start) ? findShortestCycle(graph, start) : undefined;
    if (cycle === undefined) return [];
    for (const node of cycle.keys()) reported.add(node);
    const steps = Array.from(cycle.values(), ({ source, target }) => `\n  ${source} imports ${target}`);
    return `${start}/ is in an import cycle:${steps.join("")}`;
  });
}

/** Returns each node of the cycle with the import that leaves it, by breadth-first search from `start`. */
function findShortestCycle(
  graph: ReadonlyMap<string, ReadonlyMap<string, ImportEdge>>,
  start: string,
): Map<string, ImportEdge> | undefined {
  const paths = new Map([[start, new Map<string, ImportEdge>()]]);
  for (const [node, path] of paths) {
    for (const [next, edge] of graph.get(node) ?? []) {
      const extended = new Map(path).set(node, edge);
      if (next === start) return extended;
      if (!paths.has(next)) paths.set(next, extended);
    }
  }
  return undefined;
}
