import type { SignatureNode } from "../../../grammar/syntax.js";
import { EFFECTS, type Effect } from "../../../runtime/protocol/terms.js";
import { createMessage } from "../../diagnostics/catalogue.js";
import { createInsertFix } from "../../diagnostics/fixes.js";
import type { Capability, Example, TypeWithSyntax } from "../../model.js";
import { parsePagination } from "../../pagination.js";
import type { JsonObject } from "../../schema/json.js";
import { lowerTypeOrVoid } from "../lower/type.js";
import { OptionReader } from "../option-reader.js";
import { reportError } from "../report.js";
import { checkRest } from "../rest/index.js";
import type { Scope } from "../scope.js";
import { type InheritedOptions, inheritOptions } from "./inherited-options.js";
import type { Modifiers } from "./modifiers.js";
import { checkSignature, getDeprecationReason } from "./signature.js";
import { readSummaryAndDocs, reportMissingSummary } from "./summary.js";

/** A capability, with the option nodes at which rules report their diagnostics. */
export interface CheckedCapability {
  readonly capability: Capability;
  readonly options: OptionReader;
  /** False if the effect is missing, in which case `capability.effect` is a placeholder. */
  readonly hasEffect: boolean;
  readonly isWebhook: boolean;
  readonly isInGroup: boolean;
  /** Whether it or its group has a `scopes` option. */
  readonly hasCustomScopes: boolean;
}

const SCOPE_VERBS = { read: "read", write: "write", destructive: "delete" } as const;

/** Checks a signature and its options. `group` is undefined outside a group, where no effect or summary is required. */
export function checkCapability(
  node: SignatureNode,
  scope: Scope,
  modifiers: Modifiers,
  group: string | undefined,
  parentOptions: InheritedOptions,
): CheckedCapability {
  const options = new OptionReader(node.options?.items ?? [], scope, "a capability");
  const inherited = inheritOptions(parentOptions, options);
  const { version, errors, parameters } = inherited;
  const { name, description, input, output, isStream, syntax, location } = checkSignature(node, scope, parameters);
  const { summary, docs } = group === undefined ? { summary: "", docs: undefined } : readSummaryAndDocs(node, options);
  if (group !== undefined && modifiers.effect === undefined && !modifiers.hasUnknown) {
    const fixes = EFFECTS.map((effect) =>
      createInsertFix(node.name.start, `${effect} `, `Write \`${effect}\` before it`),
    );
    reportError(scope, node.name, createMessage("missing-effect", name), { fixes });
  }
  if (summary === undefined && options.getNode("summary") === undefined) reportMissingSummary(node, scope);

  const { effect = "external", idempotent, async, isWebhook } = modifiers;
  const deprecated = options.readValue<boolean | string>("deprecated") ?? node.keywords.length > 0;
  const deprecationReason = getDeprecationReason(node.keywords[0]);
  const sunset = options.readValue<string>("sunset");
  if (typeof deprecated === "string" && sunset !== undefined && sunset < deprecated) {
    reportError(
      scope,
      options.getNode("sunset") ?? node.name,
      createMessage("sunset-before-deprecation", sunset, deprecated),
    );
  }
  const capability: Capability = {
    id: `${group}.${name}`,
    name,
    description,
    input,
    output,
    isStream,
    syntax,
    location,
    summary: summary ?? "",
    docs,
    effect,
    idempotent,
    async,
    ...resolveCapabilityOptions(group ?? "", name, effect, options, inherited.scopesByEffect?.[effect]),
    version,
    dryRun: readDryRun(options),
    errors,
    deprecated: deprecated || undefined,
    ...(deprecationReason !== undefined && { deprecationReason }),
    sunset,
    rest: checkRest(
      { name, description, input, output, isStream, syntax, location, errors },
      options,
      inherited,
      isWebhook,
      group,
    ),
  };
  const hasEffect = modifiers.effect !== undefined;
  if (capability.public && hasEffect) checkPublicCapability(capability, options);
  const hasCustomScopes = (options.getNode("scopes") ?? inherited.scopesByEffect) !== undefined;
  return { capability, options, hasEffect, isWebhook, isInGroup: group !== undefined, hasCustomScopes };
}

/** An anonymous caller can own no task and has no user who could approve. */
function checkPublicCapability({ id, effect, async, stepUp, syntax }: Capability, options: OptionReader): void {
  const conflicts = [
    effect !== "read" && effect !== "write" && `its effect is \`${effect}\`, and only a \`read\` or a \`write\` can`,
    stepUp && "it needs approval, and an anonymous caller has no user to ask",
    async !== "never" && "it is asynchronous, and an anonymous caller cannot own a task",
  ];
  const reason = conflicts.find((conflict) => conflict !== false);
  if (reason !== undefined) {
    reportError(options.scope, options.getNode("public") ?? syntax.name, createMessage("invalid-public", id, reason));
  }
}

/** Returns the capability's fields that follow from its own JSON-valued options, with their defaults applied. */
export function resolveCapabilityOptions(
  group: string,
  name: string,
  effect: Effect,
  options: Pick<OptionReader, "readValue">,
  groupScopes?: string[],
): Pick<
  Capability,
  "scopes" | "stepUp" | "public" | "examples" | "cost" | "latencyMs" | "reviewed" | "mcp" | "upload" | "pagination"
> {
  const reviewed = options.readValue<boolean>("reviewed") ?? true;
  const stepUp = options.readValue<boolean>("stepUp") ?? (effect === "destructive" || effect === "external");
  return {
    scopes: options.readValue<string[]>("scopes") ?? groupScopes ?? [getDefaultScope(group, name, effect)],
    stepUp: stepUp || (!reviewed && effect !== "read"),
    public: options.readValue<boolean>("public") || undefined,
    examples: options.readValue<Example[]>("examples") ?? [],
    cost: options.readValue("cost"),
    latencyMs: options.readValue("latencyMs"),
    reviewed,
    mcp: options.readValue<JsonObject>("mcp"),
    upload: options.readValue("upload"),
    pagination: parsePagination(options.readValue("pagination")),
  };
}

/**
 * Returns the scope of a capability without a `scopes` option: `group:read`, `group:write`, `group:delete`, or
 * `group:name` for an external effect.
 */
export function getDefaultScope(group: string, name: string, effect: Effect): string {
  if (effect !== "external") return `${encodeScopePart(group)}:${SCOPE_VERBS[effect]}`;
  const isVerb = (Object.values(SCOPE_VERBS) as string[]).includes(name.replace(/^(external\.)+/, ""));
  return `${encodeScopePart(group)}:${isVerb ? "external." : ""}${encodeScopePart(name)}`;
}

/** OAuth allows only printable ASCII in a scope, and no spaces. */
function encodeScopePart(name: string): string {
  return name.replace(/[^\w.$-]+/g, (characters) => encodeURIComponent(characters.toWellFormed()));
}

function readDryRun(options: OptionReader): TypeWithSyntax | undefined {
  const node = options.getNode("dryRun");
  if (node?.kind !== "literal" || typeof node.value !== "boolean") return node && lowerTypeOrVoid(node, options.scope);
  const reason = "expected the type of the dry run's result, as in `{ sendTo: email }`";
  return reportError(options.scope, node, createMessage("invalid-option", "dryRun", reason));
}
