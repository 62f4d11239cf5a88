import { getOrInsert } from "../../compiler/collections.js";
import type { ChangeKind, ChangeLocation, Finding } from "../change.js";
import type { ValidationMode } from "../normal-form/membership.js";

/** The direction in which values are sent between the two versions, and how they are validated. */
export interface Flow extends ValidationMode {
  /** Old clients send inputs to the new server, which sends results to them. */
  readonly sender: "old" | "new";
  /** The server fills in `=` defaults. */
  readonly fillsDefaults: boolean;
  /** Callers send no undeclared properties to an object without `additionalProperties`. */
  readonly sendsDeclaredOnly: boolean;
}

/** For types that must stay equivalent, such as the operand of `not`. */
export const INVARIANT_FLOW: Flow = {
  sender: "old",
  omitted: undefined,
  acceptsUnknownProperties: false,
  fillsDefaults: false,
  sendsDeclaredOnly: false,
};

/** The worst change in a pair or its children. An `annotation` change does not affect which values are valid. */
export const ChangeSeverity = { none: 0, annotation: 1, compatible: 2, breaking: 3 } as const;

/** The effect of a change on the set of valid values. `both` also stands for unknown. */
export type ValueSetChange = "none" | "narrows" | "widens" | "both";

/** The path segment for a finding in a branch that concerns the enclosing union. */
export const PARENT_SEGMENT = "..";

export type Comparator<Operand> = (before: Operand, after: Operand, pair: ComparisonPair) => void;

/** The comparison of an old operand with a new one: its findings, and the pairs of their children. */
export class ComparisonPair {
  severity: number = ChangeSeverity.none;
  findings: { readonly segment: string; readonly finding: Finding }[] = [];
  children: { readonly segment: string; readonly pair: ComparisonPair }[] = [];
  /** The named type that it compares, if any. */
  typeNames: Pick<ChangeLocation, "type" | "formerType"> | undefined;

  /** The severity of `findings` alone. */
  ownSeverity: number = ChangeSeverity.none;
  state: "new" | "scheduled" | "compared" = "new";
  /** Its comparator has called `probeSeverity`, and so runs again when a severity that it read rises. */
  isProbing = false;
  isReported = false;
  /** The pairs that are at least as severe as this one, or that have probed it. */
  readonly dependents: ComparisonPair[] = [];

  constructor(
    private readonly graph: PairGraph,
    readonly flow: Flow,
    readonly compare: (pair: ComparisonPair) => void,
  ) {}

  /** Converts `[old, new]` to `[sent, received]`, and the reverse. */
  orient<Operand>(a: Operand, b: Operand): [Operand, Operand] {
    return this.flow.sender === "old" ? [a, b] : [b, a];
  }

  /** Records a finding, which is breaking if `effect` lets the sender send a value that the receiver rejects. */
  report(
    kind: ChangeKind,
    effect: ValueSetChange,
    message: string,
    segment = "",
    values?: Pick<Finding, "before" | "after" | "sunset">,
  ): void {
    const breaking = effect === "both" || effect === (this.flow.sender === "old" ? "narrows" : "widens");
    this.findings.push({ segment, finding: { ...values, kind, breaking, message } });
    const severity = ChangeSeverity[breaking ? "breaking" : effect === "none" ? "annotation" : "compatible"];
    this.ownSeverity = Math.max(this.ownSeverity, severity);
  }

  getPair<Operand extends object>(
    compare: Comparator<Operand>,
    before: Operand,
    after: Operand,
    flow: Flow = this.flow,
  ): ComparisonPair {
    return this.graph.getPair(compare, before, after, flow);
  }

  addChild(pair: ComparisonPair, segment = ""): void {
    this.children.push({ segment, pair });
  }

  /** Returns the severity of `pair` so far. This pair is compared again whenever that rises. */
  probeSeverity(pair: ComparisonPair): number {
    this.isProbing = true;
    this.graph.addDependency(this, pair);
    return pair.severity;
  }
}

/** The pairs of one old operand. Nearly all have a single pair, and so need no map. */
interface PairBucket {
  readonly after: object;
  readonly pair: ComparisonPair;
  otherPairs?: Map<object, ComparisonPair>;
}

/**
 * Compares each pair once, without recursion. A pair counts as unchanged until a difference is found in it or in its
 * children, so that equal recursive types come out equal.
 */
export class PairGraph {
  private readonly pairs = new Map<unknown, Map<Flow, Map<object, PairBucket>>>();
  private readonly scheduled: ComparisonPair[] = [];
  private readonly stale = new Set<ComparisonPair>();
  private readonly probedPairs = new Map<ComparisonPair, Set<ComparisonPair>>();

  getPair<Operand extends object>(
    compare: Comparator<Operand>,
    before: Operand,
    after: Operand,
    flow: Flow,
  ): ComparisonPair {
    const byFlow = getOrInsert(this.pairs, compare, () => new Map());
    const byBefore = getOrInsert(byFlow, flow, () => new Map());
    const createPair = (): ComparisonPair => new ComparisonPair(this, flow, (pair) => compare(before, after, pair));

    const bucket = getOrInsert(byBefore, before, (): PairBucket => ({ after, pair: createPair() }));
    if (bucket.after === after) return bucket.pair;
    bucket.otherPairs ??= new Map();
    return getOrInsert(bucket.otherPairs, after, createPair);
  }

  /** Compares until the findings and children of `pair`, and the severities of those children, are final. */
  finalizePair(pair: ComparisonPair): void {
    if (pair.isReported) return;
    pair.isReported = true;
    if (pair.state === "compared") this.scheduleChildren(pair);
    else this.schedulePair(pair);
    this.compareScheduled();
    for (const stalePair of this.stale) {
      this.stale.delete(stalePair);
      this.comparePair(stalePair);
      this.compareScheduled();
    }
  }

  addDependency(dependent: ComparisonPair, dependency: ComparisonPair): void {
    const probed = dependent.isProbing
      ? getOrInsert(this.probedPairs, dependent, () => new Set<ComparisonPair>())
      : undefined;
    if (!probed?.has(dependency)) dependency.dependents.push(dependent);
    probed?.add(dependency);
    this.schedulePair(dependency);
  }

  private schedulePair(pair: ComparisonPair): void {
    if (pair.state !== "new") return;
    pair.state = "scheduled";
    this.scheduled.push(pair);
  }

  private compareScheduled(): void {
    for (let pair = this.scheduled.pop(); pair !== undefined; pair = this.scheduled.pop()) this.comparePair(pair);
  }

  private comparePair(pair: ComparisonPair): void {
    if (pair.state === "compared")
      Object.assign(pair, { findings: [], children: [], ownSeverity: ChangeSeverity.none });
    pair.state = "compared";
    pair.compare(pair);
    this.raiseSeverity(pair, pair.ownSeverity);
    // The children of branches that were probed and do not match would lead to ever more unrelated pairs.
    if (pair.severity < ChangeSeverity.breaking || pair.isReported) this.scheduleChildren(pair);
  }

  private scheduleChildren(pair: ComparisonPair): void {
    for (const child of pair.children) {
      this.addDependency(pair, child.pair);
      this.raiseSeverity(pair, child.pair.severity);
    }
  }

  private raiseSeverity(start: ComparisonPair, severity: number): void {
    if (severity <= start.severity) return;
    start.severity = severity;
    const queue = [start];
    for (const pair of queue) {
      for (const dependent of pair.dependents) {
        if (dependent.isProbing) this.stale.add(dependent);
        else if (dependent.severity < severity) {
          dependent.severity = severity;
          queue.push(dependent);
        }
      }
    }
  }
}

export function getTypeNames(
  before: { name?: string | undefined },
  after: { name?: string | undefined },
): ComparisonPair["typeNames"] {
  const type = after.name ?? before.name;
  return type === undefined ? undefined : { type, formerType: before.name === type ? undefined : before.name };
}

/** Returns the effect that is not breaking in a flow. */
export function getCompatibleEffect({ sender }: Flow): ValueSetChange {
  return sender === "old" ? "widens" : "narrows";
}

export function classifyEffect(narrows: boolean, widens: boolean): ValueSetChange {
  return narrows ? (widens ? "both" : "narrows") : widens ? "widens" : "none";
}
