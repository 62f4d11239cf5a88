import { type Capability, getAllCapabilities, type Model, type Signature, type Webhook } from "../compiler/model.js";
import { getOperationIds } from "../compiler/operation-ids.js";
import type { Rest } from "../compiler/rest-model.js";
import { compareCapabilityOptions, compareDeprecation } from "./capability-options.js";
import { type ChangeOwner, type ChangeSubject, createExistenceFinding } from "./change.js";
import { type Comparison, type Flows, IMPORTED_FLOWS, NATIVE_FLOWS } from "./comparison.js";
import { compareErrors, getRestErrors } from "./errors.js";
import { compareValues } from "./format.js";
import { pairByKeys } from "./pair-by-keys.js";
import { compareRest, getRouteKey } from "./rest/operation.js";
import { applyParameterRenames, isRestOnly } from "./rest/renames.js";
import { alignInputSchema } from "./rest/whole-body.js";
import { attachParameterSunsets, getCapabilitySunset } from "./sunset.js";
import { getCapabilityVersion, hasOwnVersion, isMajorBump } from "./versions.js";

/** The API sends a webhook's input and receives its output. */
const WEBHOOK_FLOWS: Flows = { input: IMPORTED_FLOWS.output, output: IMPORTED_FLOWS.input };

/** Compares capabilities, webhooks and signatures. The owners from `createOwner` follow the server's version. */
export function compareOperations(
  createOwner: (subject: ChangeSubject, name: string) => ChangeOwner,
  comparison: Comparison,
): void {
  function compareAll<Operation extends Signature & { readonly rest?: Rest | undefined }>(
    subject: ChangeSubject,
    listOperations: (model: Model) => readonly Operation[],
    getId: (operation: Operation) => string,
    compare: (before: Operation, after: Operation, owner: ChangeOwner, comparison: Comparison) => void,
    getSunset?: (operation: Operation) => string | undefined,
  ): void {
    const getRoute = ({ rest }: Operation): string | undefined => rest && getRouteKey(rest);
    for (const [oldOperation, newOperation] of pairByKeys(
      listOperations(comparison.before),
      listOperations(comparison.after),
      getId,
      getRoute,
    )) {
      const owner = createOwner(subject, getId((oldOperation ?? newOperation) as Operation));
      if (oldOperation !== undefined && newOperation !== undefined)
        compare(oldOperation, newOperation, owner, comparison);
      else
        comparison.addFindings(owner, [
          createExistenceFinding(newOperation !== undefined, oldOperation && getSunset?.(oldOperation)),
        ]);
    }
  }
  const [oldOperationIds, newOperationIds] = [comparison.before, comparison.after].map((model) =>
    getOperationIds(getAllCapabilities(model)),
  );
  compareAll(
    "capability",
    getAllCapabilities,
    ({ id }) => id,
    (before, after, owner) =>
      compareCapabilities(attachParameterSunsets(before), attachParameterSunsets(after), owner, comparison, [
        oldOperationIds?.get(before),
        newOperationIds?.get(after),
      ]),
    getCapabilitySunset,
  );
  compareAll(
    "webhook",
    ({ webhooks }) => webhooks,
    ({ name }) => name,
    compareWebhooks,
  );
  compareAll(
    "signature",
    ({ signatures }) => signatures,
    ({ name }) => name,
    compareSignatures,
  );
}

function compareCapabilities(
  original: Capability,
  after: Capability,
  serverVersionedOwner: ChangeOwner,
  comparison: Comparison,
  [oldOperationId, newOperationId]: readonly (string | undefined)[],
): void {
  const hasOnlyRestCallers = isRestOnly(original, comparison.before) && after.rest !== undefined;
  const [before, parameterRenames] = hasOnlyRestCallers ? applyParameterRenames(original, after) : [original, []];
  const versions = [
    getCapabilityVersion(before, comparison.before),
    getCapabilityVersion(after, comparison.after),
  ] as const;
  const owner = { ...serverVersionedOwner, hasMajorBump: isMajorBump(...versions) };
  if (hasOwnVersion(before, comparison.before) || hasOwnVersion(after, comparison.after))
    comparison.addFindings(owner, compareValues("version-changed", "version", ...versions));
  comparison.addFindings(owner, compareCapabilityOptions(before, after, hasOnlyRestCallers));
  comparison.addFindings(owner, parameterRenames, { side: "input" });
  // Other generators name their methods by `operationId`. A new capability id is already reported as a rename.
  if (before.id === after.id && oldOperationId !== undefined && newOperationId !== undefined)
    comparison.addFindings(owner, compareValues("renamed", "operationId", oldOperationId, newOperationId, "sdk"));

  const flows = isImported(before) && isImported(after) ? IMPORTED_FLOWS : NATIVE_FLOWS;
  compareSides(before, after, owner, flows, comparison);
  if (before.dryRun !== undefined && after.dryRun !== undefined)
    comparison.compareSchemas(owner, before.dryRun.schema, after.dryRun.schema, flows.output, { side: "dryRun" });
  const [oldErrors, newErrors] =
    before.rest && after.rest ? [getRestErrors(before.rest), getRestErrors(after.rest)] : [before.errors, after.errors];
  compareErrors(oldErrors, newErrors, owner, flows.output, comparison);
  compareRest(before.rest, after.rest, owner, flows, comparison, hasOnlyRestCallers);
}

function isImported({ rest, mcp, reviewed }: Capability): boolean {
  return rest !== undefined || mcp !== undefined || !reviewed;
}

function compareWebhooks(before: Webhook, after: Webhook, owner: ChangeOwner, comparison: Comparison): void {
  comparison.addFindings(owner, [
    ...compareValues("renamed", "name", before.name, after.name, true),
    ...compareDeprecation(before.deprecated, after.deprecated),
  ]);
  compareSignatures(before, after, owner, comparison, WEBHOOK_FLOWS);
  compareErrors(getRestErrors(before.rest), getRestErrors(after.rest), owner, WEBHOOK_FLOWS.output, comparison);
  compareRest(before.rest, after.rest, owner, WEBHOOK_FLOWS, comparison, true);
}

function compareSignatures(
  before: Signature,
  after: Signature,
  owner: ChangeOwner,
  comparison: Comparison,
  flows: Flows = NATIVE_FLOWS,
): void {
  comparison.addFindings(
    owner,
    compareValues("description-changed", "description", before.description, after.description),
  );
  compareSides(before, after, owner, flows, comparison);
}

function compareSides(
  before: Signature,
  after: Signature,
  owner: ChangeOwner,
  flows: Flows,
  comparison: Comparison,
): void {
  comparison.compareSchemas(owner, alignInputSchema(after, before), alignInputSchema(before, after), flows.input, {
    side: "input",
  });
  comparison.compareSchemas(owner, before.output, after.output, flows.output, { side: "output" });
}
