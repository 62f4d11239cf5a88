import type { View } from "../compiler/graph/views.js";
import type { Capability, Group } from "../compiler/model.js";
import { escapeCommentText, formatDocComment, joinParagraphs } from "./text/comments.js";
import { formatBracketedList, formatTypeKey, INDENT } from "./text/literals.js";
import { formatDeprecatedTag } from "./types/docs.js";
import type { TypeTable } from "./types/type-table.js";
import { getCallProtocol } from "./types/view-table.js";

/** The indentation of a type argument on its own line. */
export const ARGUMENT_INDENT: string = INDENT + INDENT;

export function formatGroupComment({ summary, docs }: Group, indent: string): string {
  return formatDocComment(indent, escapeCommentText(joinParagraphs(summary, docs)));
}

/**
 * Formats a capability's doc comment. An SDK for a REST or MCP server omits the facts that only a Bowline server
 * enforces.
 */
export function formatCapabilityComment(capability: Capability, inSdk: boolean): string {
  const { summary, docs, effect, idempotent, scopes, stepUp, deprecated, sunset, rest } = capability;
  const facts = rest === undefined ? [] : [`\`${rest.method} ${rest.path}\``];
  if (rest?.operationId !== undefined) facts.push(`(operationId: \`${rest.operationId}\`)`);
  if (!inSdk || getCallProtocol(capability) === "bowline") {
    facts.push(`Effect: \`${effect}\`${idempotent && effect !== "read" ? ", idempotent" : ""}.`);
    facts.push(`Scopes: ${scopes.map((scope) => `\`${scope}\``).join(", ") || "none"}.`);
    if (capability.public) facts.push("Public: over REST it needs no credentials, and has no principal.");
    if (stepUp) facts.push("Each call needs the user's approval.");
  }
  if (sunset !== undefined) facts.push(`Ends on ${sunset}.`);
  const reason = [typeof deprecated === "string" && `Since ${deprecated}.`, capability.deprecationReason]
    .filter(Boolean)
    .join(" ");
  const tags = deprecated === undefined ? undefined : [formatDeprecatedTag(reason || undefined)];
  return formatDocComment(INDENT, escapeCommentText(joinParagraphs(summary, facts.join(" "), docs)), tags);
}

/** Formats the `Errors` type argument as a list of one, or of none if the capability declares no errors. */
export function formatErrorsArgument(capability: Capability, table: TypeTable, view: View): string[] {
  const properties = table.getSignatureTypes(capability).errors.map(([status, payload]) => {
    const key = /^\d+$/.test(status) ? status : formatTypeKey(status);
    return `${key}: ${table.printReference(payload, view, ARGUMENT_INDENT)}`;
  });
  return properties.length === 0 ? [] : [`{ ${properties.join("; ")} }`];
}

/** Formats an interface property such as `send: Operation<A, B>;`. */
export function formatGenericProperty(name: string, generic: string, typeArguments: readonly string[]): string {
  const head = `${INDENT}${formatTypeKey(name)}: ${generic}`;
  return `${head}${formatBracketedList("<", typeArguments, ">", INDENT, head.length)};\n`;
}
