import { getDifference, getUnion } from "../../compiler/collections.js";
import type { Rest, RestParameter } from "../../compiler/rest-model.js";
import { getOwnProperty } from "../../compiler/schema/json.js";
import type { ChangeOwner, Finding } from "../change.js";
import type { Comparison, Flows } from "../comparison.js";
import { compareValues, formatPathSegment, formatTransition } from "../format.js";
import { pairByKeys } from "../pair-by-keys.js";
import { compareAccess } from "./access.js";
import { compareMediaTypes } from "./media-types.js";
import { comparePassthroughFields } from "./passthrough.js";
import { compareResponses } from "./responses.js";

const PLACEHOLDER = /\{([^{}]*)\}/g;

/** Returns the method and path without parameter names, which are not sent. */
export function getRouteKey({ method, path }: Rest): string {
  return `${method} ${path.replace(PLACEHOLDER, "{}")}`;
}

/** Returns the names in braces in `path`, in order. */
export function listPlaceholders(path: string): string[] {
  return [...path.matchAll(PLACEHOLDER)].map(([, name]) => name as string);
}

export function compareRest(
  before: Rest | undefined,
  after: Rest | undefined,
  owner: ChangeOwner,
  flows: Flows,
  comparison: Comparison,
  hasOnlyRestCallers: boolean,
): void {
  const [from, to] = [before, after].map((rest) => rest && `${rest.method} ${rest.path}`);
  if (before === undefined || after === undefined ? before !== after : hasRouteChanged(before, after)) {
    const message = formatTransition("route", from, to);
    comparison.addFindings(owner, [
      { kind: "route-changed", breaking: before !== undefined, message, before: from, after: to },
    ]);
  }
  if (before === undefined || after === undefined) return;

  comparison.addFindings(owner, compareAccess(before, after, comparison));
  comparison.addFindings(owner, compareValues("annotation-changed", "tags", before.tags, after.tags));
  for (const [oldParameter, newParameter] of pairByKeys(before.parameters, after.parameters, ({ name }) => name)) {
    if (oldParameter !== undefined && newParameter !== undefined)
      comparison.addFindings(owner, compareParameters(oldParameter, newParameter), {
        side: "input",
        path: formatPathSegment(newParameter.name),
      });
  }
  comparison.addFindings(owner, compareBodies(before, after, flows, hasOnlyRestCallers), { side: "input" });
  compareResponses(before.responses, after.responses, owner, flows, comparison);
  const [oldPaths, newPaths] = [listContentPaths(before), listContentPaths(after)];
  const reportedPaths = new Set([...getDifference(oldPaths, newPaths), ...getDifference(newPaths, oldPaths)]);
  comparePassthroughFields(before.passthroughFields, after.passthroughFields, {
    owner,
    flows,
    comparison,
    kind: "openapi-changed",
    path: "openapi",
    reportedPaths,
  });
}

/** Returns the paths in `passthroughFields` of each status and media type. */
function listContentPaths({ body, responses }: Rest): string[] {
  const listPaths = (path: string, mediaTypes: readonly string[]): string[] => [
    path,
    ...mediaTypes.map((type) => `${path}.content.${type}`),
  ];
  return [
    ...(body?.mediaTypes.map((type) => `openapi.requestBody.content.${type}`) ?? []),
    ...responses.flatMap(({ status, mediaTypes }) => listPaths(`openapi.responses.${status}`, mediaTypes)),
  ];
}

/** Whether the method or path changed, or two path parameters were swapped. */
function hasRouteChanged(before: Rest, after: Rest): boolean {
  const [oldNames = [], newNames = []] = [before, after].map(({ path, parameters }) =>
    listPlaceholders(path).map(
      (text) => parameters.find(({ location, wireName }) => location === "path" && wireName === text)?.name,
    ),
  );
  return (
    getRouteKey(before) !== getRouteKey(after) ||
    oldNames.some((name, index) => name !== newNames[index] && newNames.includes(name))
  );
}

function compareParameters(before: RestParameter, after: RestParameter): Finding[] {
  if (before.location !== after.location) {
    const message = `moved from the ${before.location} to the ${after.location}`;
    return [{ kind: "parameter-changed", breaking: true, message, before: before.location, after: after.location }];
  }
  const getWireKey = ({ location, wireName }: RestParameter): string =>
    location === "path" || location === "querystring" ? "" : location === "header" ? wireName.toLowerCase() : wireName;
  return [
    ...compareValues("parameter-changed", "name on the wire", getWireKey(before), getWireKey(after), true),
    ...(["style", "explode", "allowReserved", "mediaType", "segments", "encoding"] as const).flatMap((key) =>
      compareValues("parameter-changed", key, before[key], after[key], true),
    ),
  ];
}

function compareBodies(before: Rest, after: Rest, flows: Flows, hasOnlyRestCallers: boolean): Finding[] {
  const [oldBody, newBody] = [before.body, after.body];
  // A body that is added or removed together with its parameters is reported through those.
  const hasBodyParameters = ({ body, parameters }: Rest): boolean =>
    body?.parameter !== undefined || parameters.some(({ location }) => location === "body");
  const describeBodyMapping = (rest: Rest): string =>
    rest.body?.parameter === undefined
      ? "a parameter for each member"
      : `the parameter ${formatPathSegment(rest.body.parameter)}`;
  const isMoved = (rest: Rest, other: Rest): boolean =>
    other.parameters.some(({ name }) => name === rest.body?.parameter);
  const findings: Finding[] = [];
  if (isMoved(before, after) || isMoved(after, before))
    findings.push(
      ...compareValues("parameter-changed", "the whole body's parameter", oldBody?.parameter, newBody?.parameter, true),
    );
  else if (hasBodyParameters(before) && hasBodyParameters(after) && oldBody?.parameter !== newBody?.parameter) {
    const message = `in the signature, the ${formatTransition("body", describeBodyMapping(before), describeBodyMapping(after))}`;
    findings.push({ kind: "parameter-changed", breaking: !hasOnlyRestCallers, breaksSdk: hasOnlyRestCallers, message });
  }
  if (oldBody === undefined || newBody === undefined) {
    if (oldBody !== newBody && !hasBodyParameters(before) && !hasBodyParameters(after))
      findings.push({
        kind: "parameter-changed",
        breaking: true,
        message: `empty body ${newBody ? "added" : "removed"}`,
      });
    return findings;
  }
  const listBodyNames = ({ parameters }: Rest): string[] =>
    parameters.filter(({ location }) => location === "body").map(({ wireName }) => wireName);
  const [oldNames, newNames] = [new Set(listBodyNames(before)), new Set(listBodyNames(after))];
  for (const name of getUnion(Object.keys(oldBody.encoding), Object.keys(newBody.encoding))) {
    if (oldNames.has(name) !== newNames.has(name)) continue;
    const [from, to] = [getOwnProperty(oldBody.encoding, name), getOwnProperty(newBody.encoding, name)];
    findings.push(...compareValues("parameter-changed", `encoding of ${formatPathSegment(name)}`, from, to, true));
  }
  return [
    ...findings,
    ...compareMediaTypes(oldBody.mediaTypes, newBody.mediaTypes, flows.input.sender === "new"),
    ...compareValues("annotation-changed", "examples", oldBody.exampleFields, newBody.exampleFields),
  ];
}
