import type { Group, Model, NamedType, Server } from "../compiler/model.js";
import { KEYWORDS } from "../compiler/schema/keywords.js";
import { type Change, type ChangeOwner, type ChangeSubject, createExistenceFinding, type Finding } from "./change.js";
import { Comparison, SCHEMA_FLOWS } from "./comparison.js";
import { compareValues } from "./format.js";
import { compareOperations } from "./operations.js";
import { pairByKeys } from "./pair-by-keys.js";
import { compareRestApis } from "./rest/access.js";
import { getServerVersion, isMajorBump } from "./versions.js";

export type { Change, ChangeKind } from "./change.js";

export interface DiffOptions {
  /** Also reports renamed types, which SDKs export by name. */
  readonly typeNames?: boolean;
}

/**
 * Compares two versions of an API from the point of view of clients that were written for the old one.
 *
 * @param before - The model of the old version.
 * @param after - The model of the new version.
 * @param options - Whether to report renamed types.
 * @returns Every change, breaking or compatible. Types are compared by structure.
 * @example
 * const changes = diff(compile(oldSource).model, compile(newSource).model);
 * for (const change of changes) if (change.breaking) console.log(change.sentence);
 */
export function diff(before: Model, after: Model, { typeNames = false }: DiffOptions = {}): Change[] {
  const comparison = new Comparison(before, after);
  const versions = [getServerVersion(before), getServerVersion(after)] as const;
  const hasMajorBump = isMajorBump(...versions);
  const createOwner = (subject: ChangeSubject, name: string): ChangeOwner => ({ subject, name, hasMajorBump });

  const server = createOwner("server", (after.server ?? before.server)?.id ?? "");
  comparison.addFindings(server, compareValues("version-changed", "version", ...versions));
  comparison.addFindings(server, compareServers(before.server, after.server));
  compareRestApis(server, comparison);
  // An added or removed group is reported through its capabilities.
  for (const [oldItem, newItem] of pairByKeys(before.groups, after.groups, ({ name }) => name)) {
    if (oldItem !== undefined && newItem !== undefined)
      comparison.addFindings(createOwner("group", newItem.name), compareGroups(oldItem, newItem));
  }
  compareOperations(createOwner, comparison);
  compareStandaloneSchemas(createOwner, comparison);
  // A type library's removed names are already reported.
  if (typeNames && !(isTypeLibrary(before) && isTypeLibrary(after)))
    for (const [oldName, newName] of comparison.getTypeRenames())
      comparison.addFindings(createOwner("type", oldName), compareValues("renamed", "name", oldName, newName, "sdk"));
  return comparison.getChanges();
}

function compareServers(before: Server | undefined, after: Server | undefined): Finding[] {
  return [
    ...(["publisher", "base", "issuer"] as const).flatMap((key) =>
      compareValues("identity-changed", key, before?.[key], after?.[key], before?.[key] !== undefined),
    ),
    ...compareValues("description-changed", "name", before?.name, after?.name),
    ...compareValues("description-changed", "description", before?.description, after?.description),
  ];
}

function compareGroups(before: Group, after: Group): Finding[] {
  const getSummary = ({ isDescribed, summary }: Group): string | undefined => (isDescribed ? summary : undefined);
  return [
    ...compareValues("summary-changed", "summary", getSummary(before), getSummary(after)),
    ...compareValues("description-changed", "description", before.docs, after.docs),
  ];
}

type NamedSchema = Pick<NamedType, "name" | "schema">;

/** A stand-alone schema has no direction, so it is compared both as an input and as an output. */
function compareStandaloneSchemas(
  createOwner: (subject: ChangeSubject, name: string) => ChangeOwner,
  comparison: Comparison,
): void {
  const { before, after } = comparison;
  const listRoots = ({ root }: Model): NamedSchema[] => (root === undefined ? [] : [{ name: "", schema: root }]);
  const lists: [ChangeSubject, NamedSchema[], NamedSchema[]][] = [["schema", listRoots(before), listRoots(after)]];
  if (isTypeLibrary(before) && isTypeLibrary(after))
    lists.push(["type", [...before.types.values()], [...after.types.values()]]);
  for (const [subject, oldSchemas, newSchemas] of lists) {
    for (const [oldItem, newItem] of pairByKeys(oldSchemas, newSchemas, ({ name }) => name)) {
      const owner = createOwner(subject, (newItem ?? oldItem)?.name ?? "");
      if (oldItem === undefined || newItem === undefined)
        comparison.addFindings(owner, [createExistenceFinding(newItem !== undefined)]);
      else
        for (const side of ["input", "output"] as const)
          comparison.compareSchemas(owner, oldItem.schema, newItem.schema, SCHEMA_FLOWS[side], { side });
    }
  }
}

/** Whether the model has only named types, which other documents then refer to by name. */
function isTypeLibrary({ groups, signatures, webhooks, root }: Model): boolean {
  const hasRoot =
    typeof root === "object" &&
    Object.keys(root).some((keyword) => KEYWORDS.get(keyword)?.asserts && keyword !== "type");
  return !hasRoot && groups.length + signatures.length + webhooks.length === 0;
}
