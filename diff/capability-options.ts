import { getDefaultScope } from "../compiler/check/api/capability.js";
import { getDifference } from "../compiler/collections.js";
import type { Capability } from "../compiler/model.js";
import { formatPagination, type Pagination } from "../compiler/pagination.js";
import type { ChangeKind, Finding } from "./change.js";
import { compareValues, formatShortList } from "./format.js";
import { getCapabilitySunset } from "./sunset.js";

const DEFAULT_MAX_BODY_BYTES = 1024 * 1024;

/**
 * Compares everything about a capability except its types and its REST binding.
 *
 * @param hasOnlyRestCallers - See `isRestOnly`.
 */
export function compareCapabilityOptions(
  before: Capability,
  after: Capability,
  hasOnlyRestCallers: boolean,
): Finding[] {
  const compareFlag = (
    kind: ChangeKind,
    key: "stepUp" | "idempotent" | "reviewed" | "public",
    added: string,
    removed: string,
    breakingValue?: boolean,
  ): Finding[] => {
    const [oldValue, newValue] = [before[key] ?? false, after[key] ?? false];
    return oldValue === newValue
      ? []
      : [
          {
            kind,
            breaking: newValue === breakingValue,
            message: newValue ? added : removed,
            before: oldValue,
            after: newValue,
          },
        ];
  };
  // A client that handles tasks also handles direct results, but not the reverse.
  const breaksAsync = before.async !== "may";
  const [oldSunset, newSunset] = [getCapabilitySunset(before), getCapabilitySunset(after)];
  const isSunsetEarlier = newSunset !== undefined && oldSunset !== undefined && newSunset < oldSunset;
  // An OpenAPI operation declares no such scopes: they follow its tag and its name.
  const hasInferredScopes = hasOnlyRestCallers && before.id !== after.id && [before, after].every(hasDefaultScope);
  return [
    ...compareValues("renamed", "id", before.id, after.id, hasOnlyRestCallers ? "sdk" : true),
    // Hosts decide from the effect which calls need confirmation, so a weaker effect is as breaking as a stronger one.
    ...compareValues("effect-changed", "effect", before.effect, after.effect, true),
    ...(hasInferredScopes ? [] : compareScopes(before.scopes, after.scopes)),
    ...compareFlag("step-up-changed", "stepUp", "now needs step-up", "no longer needs step-up", true),
    ...compareFlag("public-changed", "public", "now public, so REST needs no credentials", "no longer public", false),
    ...compareFlag("idempotency-changed", "idempotent", "now idempotent", "no longer idempotent", false),
    ...compareFlag("review-changed", "reviewed", "now reviewed", "no longer reviewed"),
    ...compareValues("async-changed", "async", before.async, after.async, breaksAsync),
    ...compareValues("type-changed", "streamed output", before.isStream ?? false, after.isStream ?? false, true),
    ...compareUploadLimits(before.upload?.maxBytes, after.upload?.maxBytes),
    ...comparePagination(before.pagination, after.pagination),
    ...compareDryRunSupport(before, after),
    ...compareDeprecation(before.deprecated, after.deprecated),
    ...compareValues("deprecation-changed", "sunset", oldSunset, newSunset, isSunsetEarlier),
    ...compareValues("summary-changed", "summary", before.summary, after.summary),
    ...compareValues("description-changed", "description", before.docs, after.docs),
    ...compareValues("description-changed", "mcp", before.mcp, after.mcp),
    ...(["examples", "cost", "latencyMs"] as const).flatMap((key) =>
      compareValues("annotation-changed", key, before[key], after[key]),
    ),
  ];
}

export function compareDeprecation(before: boolean | string = false, after: boolean | string = false): Finding[] {
  if (before === after) return [];
  const message =
    after === false ? "no longer deprecated" : after === true ? "now deprecated" : `deprecated from ${after}`;
  return [{ kind: "deprecation-changed", breaking: false, message, before, after }];
}

function hasDefaultScope({ id, name, effect, scopes }: Capability): boolean {
  return scopes.join(" ") === getDefaultScope(id.slice(0, -name.length - 1), name, effect);
}

function compareScopes(before: readonly string[], after: readonly string[]): Finding[] {
  const [removed, added] = [getDifference(before, after), getDifference(after, before)];
  const message = [
    ...(added.length > 0 ? [`now needs scope ${formatShortList(added)}`] : []),
    ...(removed.length > 0 ? [`no longer needs scope ${formatShortList(removed)}`] : []),
  ].join("; ");
  if (message === "") return [];
  return [{ kind: "scopes-changed", breaking: added.length > 0, message, before: [...before], after: [...after] }];
}

function compareDryRunSupport(before: Capability, after: Capability): Finding[] {
  const [oldValue, newValue] = [before.dryRun !== undefined, after.dryRun !== undefined];
  return oldValue === newValue
    ? []
    : [{ kind: "dry-run-changed", breaking: oldValue, message: `dry run ${newValue ? "added" : "removed"}` }];
}

/** Without the option, the server's limit applies, which is assumed to be its default. */
function compareUploadLimits(before: number | undefined, after: number | undefined): Finding[] {
  const isLowered = (after ?? DEFAULT_MAX_BODY_BYTES) < (before ?? DEFAULT_MAX_BODY_BYTES);
  return compareValues("bound-changed", "upload.maxBytes", before, after, isLowered);
}

/** Generated iterators depend on each entry of the option, so only adding one is compatible. */
function comparePagination(before: Pagination | undefined, after: Pagination | undefined): Finding[] {
  const [oldOption, newOption] = [before && formatPagination(before), after && formatPagination(after)];
  const isBreaking =
    before !== undefined &&
    Object.entries(before).some(
      ([key, value]) =>
        value !== undefined && JSON.stringify(value) !== JSON.stringify(after?.[key as keyof Pagination]),
    );
  return compareValues("pagination-changed", "pagination", oldOption, newOption, isBreaking);
}
