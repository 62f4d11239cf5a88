import type { Span, TypeNode } from "../../../grammar/syntax.js";
import { formatExcerpt } from "../../../grammar/syntax-issues.js";
import { createMessage } from "../../diagnostics/catalogue.js";
import { createReplaceFix, createSuggestionFixes } from "../../diagnostics/fixes.js";
import type { Signature } from "../../model.js";
import type { Rest } from "../../rest-model.js";
import { getOwnProperty } from "../../schema/json.js";
import { findValueNode } from "../lower/value.js";
import { reportError } from "../report.js";
import { getSourceText, type Scope } from "../scope.js";
import { COLON_SEGMENT, hasColonSegment } from "./defaults.js";
import type { DeclaredSettings } from "./settings.js";
import { PARAMETER_LIST_KEYS, PARAMETER_MAP_KEYS, STYLES_BY_LOCATION } from "./settings-schema.js";

/** Reports the inconsistencies between a signature's parameters and its `rest` option. */
export function validateRestOperation(
  rest: Rest,
  pathParameterNames: readonly string[],
  signature: Signature,
  declared: DeclaredSettings,
  scope: Scope,
): void {
  if (signature.input.$bsig?.hasError || [...declared.values()].some(({ value }) => value === undefined)) return;
  if (!checkParameterNames(signature, declared, scope)) return;
  const findSpan = (key: string, ...path: string[]): Span => {
    const node = (declared.get(key) ?? declared.get("route"))?.node;
    return node === undefined ? signature.syntax.name : findValueNode(node, path);
  };
  const reportInvalid = (span: Span, reason: string, help?: string): undefined =>
    reportError(scope, span, createMessage("invalid-rest", reason), { help });

  for (const wireName of pathParameterNames) {
    if (rest.parameters.some((parameter) => parameter.location === "path" && parameter.wireName === wireName)) continue;
    const suggestion = scope.state.suggestName(wireName, () => rest.parameters.map((parameter) => parameter.wireName));
    reportInvalid(
      findSpan("route"),
      `no parameter matches ${formatExcerpt(`{${wireName}}`)} in the route`,
      suggestion && `Did you mean ${formatExcerpt(suggestion)}?`,
    );
  }
  checkColonSegments(rest, declared, findSpan("route"), scope);
  const querystring = rest.parameters.find(({ location }) => location === "querystring");
  const wireNameKeys = new Set<string>();
  for (const { name, wireName, location, style } of rest.parameters) {
    const styles: readonly string[] = STYLES_BY_LOCATION[location];
    if (location === "path" && !signature.input.required?.includes(name)) {
      reportInvalid(findSpan("route"), `${formatExcerpt(name)} is in the path, so it cannot be optional`);
    } else if (location === "body" && rest.body?.parameter !== undefined) {
      reportInvalid(
        findSpan("body"),
        `${formatExcerpt(name)} cannot be in the body, as ${formatExcerpt(rest.body.parameter)} is the whole body`,
      );
    } else if (location === "query" && querystring !== undefined) {
      reportInvalid(
        findSpan("querystring"),
        `${formatExcerpt(name)} cannot be in the query, as ${formatExcerpt(querystring.name)} is the whole query string`,
      );
    } else if (!styles.includes(style)) {
      reportInvalid(
        findSpan("style", name),
        `${formatExcerpt(style)} is not a style for the ${location}`,
        `Use ${styles.join(", ")} or a media type.`,
      );
    } else if (wireNameKeys.has(`${location} ${wireName}`)) {
      reportInvalid(findSpan("names", name), `two parameters in the ${location} are named ${formatExcerpt(wireName)}`);
    }
    wireNameKeys.add(`${location} ${wireName}`);
  }
}

/** Reports a route that names a parameter as `/:id`, unless `rest` gives that parameter another location. */
function checkColonSegments({ path, parameters }: Rest, declared: DeclaredSettings, span: Span, scope: Scope): void {
  if (!path.includes("/:")) return;
  const locatedNames = PARAMETER_LIST_KEYS.flatMap((key) => (key === "path" ? [] : (declared.get(key)?.value ?? [])));
  const wireNames = parameters
    .filter(
      ({ name, wireName }) =>
        !locatedNames.includes(name) && hasColonSegment(path, wireName) && !path.includes(`{${wireName}}`),
    )
    .map(({ wireName }) => wireName);
  if (wireNames.length === 0) return;
  const route = getSourceText(scope, span).replace(COLON_SEGMENT, (segment, name) =>
    wireNames.includes(name) ? `/{${name}}` : segment,
  );
  const reason = `a path parameter is written ${formatExcerpt(`{${wireNames[0]}}`)}, not ${formatExcerpt(`:${wireNames[0]}`)}`;
  reportError(scope, span, createMessage("invalid-rest", reason), { fixes: [createReplaceFix(span, route)] });
}

/** Reports each name in `rest` that is not a parameter or has two locations. Returns whether all are valid. */
function checkParameterNames({ input, name: owner }: Signature, declared: DeclaredSettings, scope: Scope): boolean {
  const previousDiagnosticCount = scope.state.diagnostics.length;
  const checkName = (name: string, span: Span): void => {
    if (getOwnProperty(input.properties, name) !== undefined) return;
    const suggestion = scope.state.suggestName(name, () => Object.keys(input.properties ?? {}));
    const replacement =
      suggestion === undefined || /^[A-Za-z_]\w*$/.test(suggestion) ? suggestion : JSON.stringify(suggestion);
    reportError(scope, span, createMessage("unknown-parameter", name, owner), {
      fixes: createSuggestionFixes(span, replacement),
    });
  };
  const locatedNames = new Set<string>();
  for (const key of PARAMETER_LIST_KEYS) {
    const { value, node } = declared.get(key) ?? {};
    if (value === undefined || value === false) continue;
    [value as string | string[]].flat().forEach((name, index) => {
      const span = findValueNode(node as TypeNode, [index]);
      if (key !== "reserved" && locatedNames.has(name))
        reportError(scope, span, createMessage("invalid-rest", `${formatExcerpt(name)} already has a location`));
      locatedNames.add(name);
      checkName(name, span);
    });
  }
  for (const key of PARAMETER_MAP_KEYS) {
    if (key === "encoding") continue;
    const node = declared.get(key)?.node;
    for (const member of node?.kind === "object" ? node.members.items : []) {
      if (member.kind === "property") checkName(member.name.text, member.name);
    }
  }
  return scope.state.diagnostics.length === previousDiagnosticCount;
}
