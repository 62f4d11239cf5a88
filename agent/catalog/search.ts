import { createInputNode } from "../../compiler/emit/discovery/descriptor.js";
import { printFullSignature } from "../../compiler/tiers/signature.js";
import type { Effect } from "../../runtime/protocol/terms.js";
import { IndexSegment, type Searchable, SearchIndex } from "../../server/search/index.js";
import type { CatalogEntry, CatalogServer } from "./server.js";

const DEFAULT_LIMIT = 5;

/** Search criteria. A capability must match all that are set. */
export interface CatalogQuery {
  /** Natural-language search text. */
  readonly query?: string | undefined;
  readonly effect?: Effect | undefined;
  /** The name of a type that the parameters or the result reference. */
  readonly type?: string | undefined;
  readonly limit?: number | undefined;
}

/** The result of `Catalog.search`. */
export interface CatalogSearchResult {
  /** The capability ids, best match first. */
  readonly ids: readonly string[];
  /** Their signatures, for the model. */
  readonly text: string;
}

type IndexedEntry = Searchable & { readonly entry: CatalogEntry };

/** Cached per server, so that adding or removing one does not reindex the others. */
const segments = new WeakMap<CatalogServer, IndexSegment<IndexedEntry>>();

function getSegment(server: CatalogServer): IndexSegment<IndexedEntry> {
  const segment =
    segments.get(server) ?? new IndexSegment(server.entries.map((entry) => ({ ...toSearchable(entry), entry })));
  segments.set(server, segment);
  return segment;
}

/** A search index over a fixed set of servers. */
export class CatalogSearch {
  private readonly entries: readonly CatalogEntry[];
  private readonly index: SearchIndex<IndexedEntry>;
  private readonly typeNamesByEntry = new Map<CatalogEntry, ReadonlySet<string>>();

  constructor(servers: readonly CatalogServer[]) {
    this.entries = servers.flatMap(({ entries: entry }) => entry);
    this.index = new SearchIndex(servers.map(getSegment));
  }

  find({ query = "", effect, type, limit = DEFAULT_LIMIT }: CatalogQuery): CatalogSearchResult {
    if (!Number.isInteger(limit) || limit < 1) throw new RangeError(`\`limit\` must be an integer >= 1, got ${limit}`);
    const matchesFilters = (entry: CatalogEntry): boolean =>
      (effect === undefined || entry.capability.effect === effect) &&
      (type === undefined || this.usesType(entry, type));
    if (query.trim() !== "") {
      return createSearchResult(
        this.index.find(query, limit, ({ entry }) => matchesFilters(entry)).map(({ entry }) => entry),
      );
    }
    const matches = this.entries.filter(matchesFilters);
    const { ids, text } = createSearchResult(matches.slice(0, limit));
    return { ids, text: matches.length > limit ? `${text}There are ${matches.length - limit} more.\n` : text };
  }

  /** Whether the capability references `type` directly or through one other type, such as `Page<T>`. */
  private usesType(entry: CatalogEntry, type: string): boolean {
    let names = this.typeNamesByEntry.get(entry);
    if (names === undefined) {
      const { capability, server } = entry;
      const { types } = server.tiers;
      const { output } = capability.syntax;
      const direct = types.findReferencedDeclarations([createInputNode(capability), ...(output ? [output] : [])]);
      const reachable = [...direct, ...direct.flatMap((declaration) => types.renderType(declaration).uses)];
      names = new Set(reachable.flatMap(({ name }) => [name.text, server.prefix + name.text]));
      this.typeNamesByEntry.set(entry, names);
    }
    return names.has(type);
  }
}

function toSearchable({ server, group, capability }: CatalogEntry): Searchable {
  const { id, summary, effect, docs = "", deprecated } = capability;
  return {
    id,
    summary,
    effect,
    signature: printFullSignature(capability),
    about: `${docs} ${group.summary}`,
    server: server.name,
    isDeprecated: deprecated !== undefined,
  };
}

/** Renders the signatures of `hits`. Only the first includes parameter descriptions and result fields. */
function createSearchResult(hits: readonly CatalogEntry[]): CatalogSearchResult {
  if (hits.length === 0) return { ids: [], text: "Nothing matches. Try other words, or describe a group.\n" };
  const briefs = new Map<CatalogServer, string[]>();
  for (const server of new Set(hits.map(({ server }) => server))) {
    const capabilities = hits.filter((hit) => hit.server === server).map(({ capability }) => capability);
    briefs.set(
      server,
      server.tiers.renderSearchHits(capabilities, server === hits[0]?.server ? capabilities[0] : undefined),
    );
  }
  return { ids: hits.map(({ id }) => id), text: hits.map(({ server }) => briefs.get(server)?.shift()).join("") };
}
