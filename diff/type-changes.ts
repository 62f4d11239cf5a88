import { getOrInsert, groupBy } from "../compiler/collections.js";
import { findStronglyConnectedComponents } from "../compiler/strongly-connected.js";
import { type Change, type ChangeLocation, type ChangeOwner, createChange, type Finding } from "./change.js";
import { ChangeSeverity, type ComparisonPair, type Flow, PARENT_SEGMENT, type PairGraph } from "./compare/pair.js";
import { compareTypes } from "./compare/types.js";
import { stringifySorted } from "./format.js";
import type { NormalType } from "./normal-form/type.js";

/** The type of one side of an operation, in both versions. */
export interface OperationTypePair extends ChangeLocation {
  readonly owner: ChangeOwner;
  readonly before: NormalType;
  readonly after: NormalType;
  readonly flow: Flow;
}

/** A type use or a named type, with all the anonymous types inside it. */
interface Region {
  readonly typeNames: ComparisonPair["typeNames"];
  readonly findings: { readonly path: string; readonly finding: Finding }[];
  readonly referrers: { readonly path: string; readonly region: Region }[];
  /** The uses that reach it. */
  uses: readonly OperationTypePair[];
  /** The path from its use, if only one path leads to it. */
  uniquePath: string | undefined;
}

/** A change with a longer path is located relative to the nearest named type. */
const MAX_PATH_LENGTH = 160;

/** Returns the changes in the types of `uses`. One in a named type is reported once, with all owners that reach it. */
export function findTypeChanges(uses: readonly OperationTypePair[], graph: PairGraph): Change[] {
  const regions = collectRegions(uses, graph);
  propagateUses(regions);

  const reports = new Map<
    string,
    { finding: Finding; location: ChangeLocation; ownerLists: (readonly ChangeOwner[])[] }
  >();
  for (const { typeNames, findings, uses, uniquePath } of regions) {
    if (findings.length === 0) continue;
    for (const group of groupBy(uses, ({ owner, side }) => `${owner.subject} ${side}`).values()) {
      const [{ owner, side, status }] = group as [OperationTypePair];
      const owners = group.map((use) => use.owner);
      for (const { path, finding } of findings) {
        const location =
          uniquePath === undefined
            ? { side, ...typeNames, path: trimLeadingDot(path) }
            : { side, status, path: trimLeadingDot(uniquePath + path) };
        const ownerKey = uniquePath === undefined || owner.name;
        const key = stringifySorted([owner.subject, ownerKey, Object.values(location), Object.values(finding)]);
        getOrInsert(reports, key, () => ({ finding, location, ownerLists: [] })).ownerLists.push(owners);
      }
    }
  }
  const ownerOrder = new Map(uses.map(({ owner }, index) => [owner, index]));
  const sortedOwners = new Map<unknown, ChangeOwner[]>();
  return [...reports.values()].map(({ finding, location, ownerLists }) => {
    const owners = getOrInsert(sortedOwners, ownerLists.length === 1 ? ownerLists[0] : ownerLists, () =>
      [...new Set(ownerLists.flat())].sort((a, b) => (ownerOrder.get(a) as number) - (ownerOrder.get(b) as number)),
    );
    return createChange(finding, owners, location);
  });
}

/** Returns the new name of each type that `uses` reach under another name than before, by its old name. */
export function findTypeRenames(uses: readonly OperationTypePair[], graph: PairGraph): Map<string, string> {
  const renames = new Map<string, string>();
  const pairs = new Set(uses.map(({ before, after, flow }) => graph.getPair(compareTypes, before, after, flow)));
  for (const pair of pairs) {
    graph.finalizePair(pair);
    const { type, formerType } = pair.typeNames ?? {};
    if (type !== undefined && formerType !== undefined && !renames.has(formerType)) renames.set(formerType, type);
    for (const child of pair.children) pairs.add(child.pair);
  }
  return renames;
}

/** Compares the types of `uses`, and splits the findings into regions at each named type. */
function collectRegions(uses: readonly OperationTypePair[], graph: PairGraph): Region[] {
  const queue: [Region, ComparisonPair][] = uses.map((use) => [
    { typeNames: undefined, findings: [], referrers: [], uses: [use], uniquePath: use.path ?? "" },
    graph.getPair(compareTypes, use.before, use.after, use.flow),
  ]);
  const namedRegions = new Map<ComparisonPair, Region>();
  for (const [region, root] of queue) {
    const addReference = (pair: ComparisonPair, path: string): void => {
      const target = getOrInsert(namedRegions, pair, () => {
        const created: Region = {
          typeNames: pair.typeNames,
          findings: [],
          referrers: [],
          uses: [],
          uniquePath: undefined,
        };
        queue.push([created, pair]);
        return created;
      });
      target.referrers.push({ path, region });
    };
    graph.finalizePair(root);
    if (root.severity === ChangeSeverity.none) continue;
    if (region.typeNames === undefined && root.typeNames !== undefined) {
      addReference(root, "");
      continue;
    }
    const paths = new Map([[root, { path: "", parentPath: "" }]]);
    for (const [pair, { path, parentPath }] of paths) {
      graph.finalizePair(pair);
      for (const { segment, finding } of pair.findings)
        region.findings.push({ path: segment === PARENT_SEGMENT ? parentPath : path + segment, finding });
      for (const { segment, pair: child } of pair.children) {
        if (child.severity === ChangeSeverity.none) continue;
        if (child.typeNames !== undefined) addReference(child, path + segment);
        else if (!paths.has(child)) paths.set(child, { path: path + segment, parentPath: path });
      }
    }
  }
  return queue.map(([region]) => region);
}

/** Sets `uses` and `uniquePath` of each named region from those of its referrers. */
function propagateUses(regions: readonly Region[]): void {
  for (const component of findStronglyConnectedComponents(regions, ({ referrers }) =>
    referrers.map(({ region }) => region),
  )) {
    const referrers = component.flatMap((region) => region.referrers);
    if (referrers.length === 0) continue;
    const useLists = [...new Set(referrers.map(({ region }) => region.uses))].filter(({ length }) => length > 0);
    const uses = useLists.length === 1 ? (useLists[0] as readonly OperationTypePair[]) : [...new Set(useLists.flat())];
    const [referrer] = referrers.length === 1 ? referrers : [];
    const path = referrer?.region.uniquePath === undefined ? undefined : referrer.region.uniquePath + referrer.path;
    for (const region of component) {
      region.uses = uses;
      region.uniquePath = (path?.length ?? 0) > MAX_PATH_LENGTH ? undefined : path;
    }
  }
}

function trimLeadingDot(path: string): string {
  return path.startsWith(".") ? path.slice(1) : path;
}
