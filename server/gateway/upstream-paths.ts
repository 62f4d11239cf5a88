import { InvalidValueError } from "../../runtime/client/errors.js";
import { PathTrie, parseRoute } from "../bindings/rest/path-trie.js";
import type { GatewayRoute } from "./gateway.js";

interface PathTarget {
  readonly id: string;
  readonly route: GatewayRoute;
  readonly method: string;
  /** The template without its placeholders' names. No path tells apart two routes that have the same one. */
  readonly shape: string;
}

/**
 * Predicts which operation the upstream runs for a path. Scopes, `authorize` and approval apply to the operation that
 * was called, so `POST /payments/{id}` with the id `1/refunds` must not reach `POST /payments/{id}/refunds`.
 */
export class UpstreamPaths {
  private readonly trie = new PathTrie<PathTarget>();
  private readonly targets = new Map<GatewayRoute, PathTarget>();

  constructor(operations: ReadonlyMap<string, GatewayRoute>) {
    for (const [id, route] of operations) {
      const { method, path, patterns } = parseRoute(route.rest);
      // Many routers ignore case.
      const template = normalizeSlashes(path.toLowerCase());
      const target = { id, route, method, shape: template.replace(/\{[^{}]*\}/g, "{}") };
      this.targets.set(route, target);
      this.trie.add(
        template,
        target,
        new Map([...patterns].map(([name, pattern]) => [name.toLowerCase(), pattern.toLowerCase()])),
      );
    }
  }

  /** Throws an `InvalidValueError` if another operation's route is the best match for `path`, an expansion of `route`. */
  assertPathSelectsRoute(route: GatewayRoute, path: string): void {
    const { method, shape } = this.targets.get(route) as PathTarget;
    if (!shape.includes("{")) return;
    const isCandidate = ({ route: other, method: otherMethod }: PathTarget): boolean =>
      other === route ||
      (otherMethod === method && other.rest.baseUrl === route.rest.baseUrl && !other.rest.route.includes("?"));
    const sentPath = path.replace(/\?.*/s, "");
    // Some routers decode a path first. A read is exempt, since others rely on `%2F`, as in `/projects/team%2Fissues`.
    for (const variant of route.effect === "read" ? [sentPath] : [sentPath, decodePath(sentPath)]) {
      const matches = this.trie.findMatches(normalizeSlashes(variant.toLowerCase()));
      const best = matches.find(({ target }) => isCandidate(target))?.target;
      if (best !== undefined && best.shape !== shape)
        throw new InvalidValueError(
          "",
          `The path parameters give the path of ${best.id}. Call that operation instead.`,
        );
    }
  }
}

/** Decodes ASCII escapes, reads `\` as `/`, and drops each segment's `;` parameters. */
function decodePath(path: string): string {
  return path
    .replace(/%[0-7][\da-f]/gi, decodeURIComponent)
    .replaceAll("\\", "/")
    .replace(/;[^/]*/g, "");
}

/** Drops leading, trailing and repeated slashes. */
function normalizeSlashes(path: string): string {
  return path.split("/").filter(Boolean).join("/");
}
