import { getUnion } from "../../compiler/collections.js";
import { isJsonEqual } from "../../compiler/schema/json.js";
import { appendSunset } from "../change.js";
import { formatPathSegment, formatTransition, formatValue } from "../format.js";
import { getOpaqueConstraints } from "../normal-form/constraints.js";
import {
  applyOmission,
  getPropertyNameType,
  getPropertyType,
  getUndeclaredPropertyType,
  isOmitted,
} from "../normal-form/contents.js";
import { describeType } from "../normal-form/describe.js";
import { EMPTY_TYPE, isAnything, isNever, type NormalType, type TypeShape } from "../normal-form/type.js";
import { getPropertySunset } from "../sunset.js";
import { type ComparisonPair, classifyEffect, type Flow, getCompatibleEffect } from "./pair.js";
import { compareTypes } from "./types.js";

/** A property of one version of an object, as it is in one flow. */
interface PropertyState {
  readonly parent: TypeShape;
  readonly type: NormalType;
  readonly isDeclared: boolean;
  readonly isOmitted: boolean;
  readonly isRequired: boolean;
}

export function compareObjects(before: TypeShape, after: TypeShape, pair: ComparisonPair): void {
  const { flow } = pair;
  const [oldKeys, newKeys] = [before.keys, after.keys];
  for (const name of getUnion(newKeys.names, oldKeys.names))
    compareProperty(
      getPropertyState(before, name, flow),
      getPropertyState(after, name, flow),
      `.${formatPathSegment(name)}`,
      pair,
    );

  const getUndeclaredTypes = (pattern?: string): [NormalType, NormalType] => [
    applyOmission(getUndeclaredPropertyType(before, pattern), flow.omitted),
    applyOmission(getUndeclaredPropertyType(after, pattern), flow.omitted),
  ];
  compareAdditionalProperties(...getUndeclaredTypes(), pair);
  for (const pattern of getUnion(oldKeys.patterns, newKeys.patterns)) {
    const segment = `./${pattern}/`;
    const [isInOld, isInNew] = [oldKeys.patterns.has(pattern), newKeys.patterns.has(pattern)];
    if (isInOld && isInNew) pair.addChild(pair.getPair(compareTypes, ...getUndeclaredTypes(pattern)), segment);
    else {
      const opensObject = isInNew && oldKeys.patterns.size === 0 && isNever(getUndeclaredPropertyType(before));
      const effect = !opensObject ? "both" : flow.acceptsUnknownProperties ? "none" : "widens";
      const verb = isInNew ? "added" : "removed";
      pair.report(`member-${verb}`, effect, `pattern of members ${verb}`, segment);
    }
  }
  if ([before, after].some(({ parts }) => parts.some(({ propertyNames }) => propertyNames !== undefined)))
    pair.addChild(
      pair.getPair(compareTypes, getPropertyNameType(before), getPropertyNameType(after)),
      "@propertyNames",
    );
  compareSubtypes(before, after, pair);
}

function compareSubtypes(before: TypeShape, after: TypeShape, pair: ComparisonPair): void {
  const [oldSubtypes, newSubtypes] = [before, after].map(({ normalizer, name }) => normalizer.subtypes.get(name ?? ""));
  if (oldSubtypes === undefined && newSubtypes === undefined) return;
  for (const tag of getUnion(oldSubtypes?.keys() ?? [], newSubtypes?.keys() ?? [])) {
    const [oldNode, newNode] = [oldSubtypes?.get(tag), newSubtypes?.get(tag)];
    if (oldNode === undefined) pair.report("value-added", "widens", `may now be of the subtype ${formatValue(tag)}`);
    else if (newNode === undefined)
      pair.report("value-removed", "narrows", `can no longer be of the subtype ${formatValue(tag)}`);
    else {
      const child = pair.getPair(
        compareTypes,
        before.normalizer.normalize(oldNode),
        after.normalizer.normalize(newNode),
      );
      pair.addChild(child, `<${formatValue(tag)}>`);
    }
  }
}

function getPropertyState(parent: TypeShape, name: string, flow: Flow): PropertyState {
  const { names, required } = parent.keys;
  const type = getPropertyType(parent, name);
  const isDeclared = names.has(name);
  if (isOmitted(type, flow.omitted))
    return { parent, type: EMPTY_TYPE, isDeclared, isOmitted: true, isRequired: false };
  const isAlwaysSent = flow.fillsDefaults && flow.sender === "new" && type.flags.fillsDefault === true;
  return { parent, type, isDeclared, isOmitted: false, isRequired: isAlwaysSent || required.has(name) };
}

/** Whether callers could send a value for this undeclared property. */
function canBeSent({ parent, type }: PropertyState, flow: Flow): boolean {
  const isImplicitlyOpen = parent.parts.every(({ additionalProperties }) => additionalProperties === undefined);
  return !isNever(type) && !(flow.sendsDeclaredOnly && isImplicitlyOpen && isAnything(type));
}

function compareProperty(before: PropertyState, after: PropertyState, segment: string, pair: ComparisonPair): void {
  const [wasPresent, isPresent] = [before.isDeclared && !before.isOmitted, after.isDeclared && !after.isOmitted];
  if (wasPresent && isPresent) compareRetainedProperty(before, after, segment, pair);
  else if (isPresent) reportAddedProperty(before, after, segment, pair);
  else if (wasPresent) reportRemovedProperty(before, after, segment, pair);
  else if (!before.isDeclared && pair.flow.sender === "old" && canBeSent(before, pair.flow))
    pair.report("direction-changed", "narrows", "read-only member added, where callers could send that name", segment);
  else if (!after.isDeclared && pair.flow.sender === "new" && !isNever(after.type))
    pair.report("direction-changed", "widens", "write-only member removed, so that name may now be sent", segment);
}

function compareRetainedProperty(
  before: PropertyState,
  after: PropertyState,
  segment: string,
  pair: ComparisonPair,
): void {
  if (before.isRequired !== after.isRequired) {
    const effect = classifyEffect(after.isRequired, before.isRequired);
    pair.report("presence-changed", effect, after.isRequired ? "now required" : "now optional", segment);
  }
  const [oldDefault, newDefault] = [before.type.flags.default, after.type.flags.default];
  if (!isJsonEqual(oldDefault, newDefault)) {
    const isInput = pair.flow.sender === "old";
    const isReplaced = oldDefault !== undefined && newDefault !== undefined;
    // A new default that is only an annotation documents what the server already did.
    const changesBehavior =
      newDefault === undefined ? !after.isRequired : pair.flow.fillsDefaults && after.type.flags.fillsDefault;
    const isBreaking = isInput ? !before.isRequired && (isReplaced || changesBehavior) : isReplaced;
    const [oldText, newText] = [oldDefault, newDefault].map((value) =>
      value === undefined ? value : formatValue(value),
    );
    const message = formatTransition("default", oldText, newText);
    pair.report("default-changed", isBreaking ? "both" : "none", message, segment, {
      before: oldDefault,
      after: newDefault,
    });
  }
  pair.addChild(pair.getPair(compareTypes, before.type, after.type), segment);
}

function reportAddedProperty(before: PropertyState, after: PropertyState, segment: string, pair: ComparisonPair): void {
  const { flow } = pair;
  const { acceptsUnknownProperties } = flow;
  if (isNever(before.type) && isNever(after.type) && !after.isRequired) return;
  if (before.isDeclared) {
    // An opaque constraint may require the property now that it is not omitted. Exposing a write-only value is breaking.
    const isSafe = flow.sender === "old" && !after.isRequired && getOpaqueConstraints(after.parent).length === 0;
    const message = `no longer ${formatAccess(flow)}${after.isRequired && flow.sender === "old" ? ", and required" : ""}`;
    pair.report("direction-changed", isSafe ? "widens" : "both", message, segment);
    return;
  }
  const message = `${acceptsUnknownProperties ? "" : after.isRequired ? "required " : "optional "}member added`;
  if (!acceptsUnknownProperties && after.isRequired) pair.report("member-added", "narrows", message, segment);
  else if (isNever(before.type))
    pair.report("member-added", acceptsUnknownProperties && !before.isOmitted ? "none" : "widens", message, segment);
  else if (!isAnything(before.type)) {
    pair.report("member-added", "none", message, segment);
    pair.addChild(pair.getPair(compareTypes, before.type, after.type), segment);
  } else if (acceptsUnknownProperties || isAnything(after.type) || !canBeSent(before, flow))
    pair.report("member-added", "none", message, segment);
  else pair.report("member-added", "narrows", `${message}, where callers could send any value by that name`, segment);
}

function reportRemovedProperty(
  before: PropertyState,
  after: PropertyState,
  segment: string,
  pair: ComparisonPair,
): void {
  if (isNever(before.type) && isNever(after.type) && !before.isRequired) return;
  // This is breaking even if an open input object still accepts the property, since the server now ignores it.
  if (after.isDeclared) pair.report("direction-changed", "both", `now ${formatAccess(pair.flow)}`, segment);
  else {
    const sunset = getPropertySunset(before.type);
    pair.report("member-removed", "both", appendSunset("member removed", sunset), segment, { sunset });
  }
}

function compareAdditionalProperties(before: NormalType, after: NormalType, pair: ComparisonPair): void {
  if (isNever(before) === isNever(after)) {
    if (!isNever(before)) pair.addChild(pair.getPair(compareTypes, before, after), ".*");
    return;
  }
  const allowedType = isNever(before) ? after : before;
  const description = `other members${isAnything(allowedType) ? "" : ` of type ${describeType(allowedType)}`}`;
  if (isNever(after)) pair.report("openness-changed", "narrows", `no longer allows ${description}`);
  else {
    const effect = pair.flow.acceptsUnknownProperties ? getCompatibleEffect(pair.flow) : "widens";
    pair.report("openness-changed", effect, `now allows ${description}`);
  }
}

function formatAccess({ omitted }: Flow): string {
  return omitted === "readOnly" ? "read-only" : "write-only";
}
