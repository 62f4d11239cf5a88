import type { List, Member } from "../../../grammar/syntax.js";
import type { Effect } from "../../../runtime/protocol/terms.js";
import { createMessage } from "../../diagnostics/catalogue.js";
import type { TypeWithSyntax } from "../../model.js";
import { shareProperties } from "../lower/object.js";
import { getBuiltInName } from "../lower/resolve.js";
import { createEmptyShape, requireShape } from "../lower/shape.js";
import { lowerTypeOrVoid } from "../lower/type.js";
import { readEntries } from "../lower/value.js";
import type { ObjectShape } from "../object-shape.js";
import type { OptionReader } from "../option-reader.js";
import { reportError } from "../report.js";
import {
  type InheritedRestSettings,
  mergeResponses,
  mergeRestSettings,
  type RestSettings,
  readRestSettings,
} from "../rest/settings.js";

const ERROR_STATUS = /^(?:[345](?:\d\d|XX)|default)$/;

/** The options that a server or a group passes to its children. The innermost declaration wins, key by key. */
export interface InheritedOptions extends InheritedRestSettings {
  readonly version: string;
  readonly errors: ReadonlyMap<string, TypeWithSyntax>;
  readonly parameters: SharedParameters;
  /** The group's replacement for the default scope of each effect. */
  readonly scopesByEffect?: Partial<Record<Effect, string[]>> | undefined;
}

export interface SharedParameters {
  readonly shape: ObjectShape;
  /** The syntax of the parameters, which descriptors print. */
  readonly memberNodes: readonly Member[];
}

export const DEFAULT_INHERITED_OPTIONS: InheritedOptions = {
  version: "1.0.0",
  errors: new Map(),
  parameters: { shape: createEmptyShape("closed"), memberNodes: [] },
  rest: {},
  serverRest: {},
  ownRest: undefined,
};

/** Merges the options of a declaration over those of its parent. */
export function inheritOptions(parent: InheritedOptions, options: OptionReader): InheritedOptions {
  const errors = readErrors(options, parent.errors);
  const ownRest = readRestSettings(options);
  return {
    version: options.readVersion() ?? parent.version,
    errors,
    parameters: readSharedParameters(options, parent.parameters),
    scopesByEffect: (options.owner === "a group" ? options.readValue("scopes") : undefined) ?? parent.scopesByEffect,
    rest: mergeRestSettings(errors === parent.errors ? parent.rest : addErrorDescriptions(parent, errors), ownRest),
    serverRest: parent.serverRest,
    ownRest,
  };
}

/** Uses the doc comment of each newly declared error as the description of its REST response. */
function addErrorDescriptions(parent: InheritedOptions, errors: InheritedOptions["errors"]): RestSettings {
  const descriptions: Record<string, string> = {};
  for (const [status, type] of errors) {
    if (type.description !== undefined && type !== parent.errors.get(status)) descriptions[status] = type.description;
  }
  return { ...parent.rest, responses: mergeResponses(parent.rest.responses, descriptions) };
}

/** Merges the `errors` option over the parent's errors. The type `never` removes an inherited status. */
function readErrors(options: OptionReader, parent: InheritedOptions["errors"]): InheritedOptions["errors"] {
  const { scope } = options;
  const node = options.getNode("errors");
  if (node === undefined || node.kind === "missing") return parent;
  if (node.kind !== "object") {
    reportError(
      scope,
      node,
      createMessage("invalid-option", "errors", "expected statuses with their types, as in `{ 404: NotFound }`"),
    );
    return parent;
  }
  const errors = new Map(parent);
  readEntries(node, scope, (type, { name, doc }) => {
    const errorType = { ...lowerTypeOrVoid(type, scope), description: doc };
    if (!ERROR_STATUS.test(name.text)) {
      reportError(
        scope,
        name,
        createMessage("invalid-option", "errors", 'expected a status from 300 to 599, "4XX" or `default`'),
      );
    } else if (getBuiltInName(type, scope) === "never") errors.delete(name.text);
    else errors.set(name.text, errorType);
    return true;
  });
  return errors;
}

function readSharedParameters(options: OptionReader, parent: SharedParameters): SharedParameters {
  const { scope } = options;
  const node = options.getNode("params");
  const shape = node && scope.state.expansion.runWithinLimits(scope, node, () => requireShape(node, scope, "`params`"));
  if (node === undefined || shape === undefined) return parent;
  shareProperties(shape, "Params");
  const spread: Member = { kind: "spread", doc: undefined, keywords: [], type: node, start: node.start, end: node.end };
  // As in a spread, a named type contributes only its properties.
  if (node.kind !== "object")
    return addParameters(parent, { ...shape, additionalProperties: "closed", propertyNames: undefined }, [spread]);
  return addParameters(parent, shape, node.members.items);
}

/** Appends a declaration's parameters to the inherited ones, replacing those of the same name. */
export function addParameters(
  parent: SharedParameters,
  ownShape: ObjectShape,
  written: List<Member>["items"],
): SharedParameters {
  if (parent.memberNodes.length === 0) return { shape: ownShape, memberNodes: written };
  const members = new Map([...parent.shape.members, ...ownShape.members]);
  const additionalProperties =
    ownShape.additionalProperties === "closed" ? parent.shape.additionalProperties : ownShape.additionalProperties;
  const isInherited = (member: Member): boolean =>
    member.kind === "property"
      ? !ownShape.members.has(member.name.text)
      : (member.kind === "spread" && member.type !== undefined) || ownShape.additionalProperties === "closed";
  return {
    shape: { ...ownShape, members, additionalProperties, incomplete: ownShape.incomplete || parent.shape.incomplete },
    memberNodes: [...parent.memberNodes.filter(isInherited), ...written],
  };
}
