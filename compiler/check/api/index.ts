import type { BlockDeclaration, Name, SignatureNode } from "../../../grammar/syntax.js";
import { groupBy } from "../../collections.js";
import { createMessage } from "../../diagnostics/catalogue.js";
import type { Capability, Group, Model, Server, Signature, Webhook } from "../../model.js";
import { MAX_SUMMARY_LENGTH, type SummaryAndDocs, truncateSummary } from "../../text.js";
import type { Declarations, Scoped } from "../declarations.js";
import { OptionReader } from "../option-reader.js";
import { createDuplicateHints, reportError } from "../report.js";
import type { Scope } from "../scope.js";
import { getSourceSpan, updateLocation } from "../scope.js";
import { type CheckedCapability, checkCapability } from "./capability.js";
import { DEFAULT_INHERITED_OPTIONS, type InheritedOptions, inheritOptions } from "./inherited-options.js";
import { readModifiers } from "./modifiers.js";
import { readSummaryAndDocs } from "./summary.js";

export interface CheckedApi extends Pick<Model, "server" | "groups" | "signatures" | "webhooks"> {
  /** Every signature, in a group or not. */
  readonly allSignatures: readonly CheckedCapability[];
  readonly capabilities: readonly CheckedCapability[];
}

/** Checks the server, the groups, the signatures and the webhooks of a program. */
export function checkApi(declarations: Declarations): CheckedApi {
  return new ApiChecker().check(declarations);
}

class ApiChecker {
  private readonly allSignatures: CheckedCapability[] = [];
  private readonly capabilities: CheckedCapability[] = [];
  private readonly signatures: Signature[] = [];
  private readonly webhooks: Webhook[] = [];
  private readonly declaredNames = new Map<string, Scoped<Name>>();

  check(declarations: Declarations): CheckedApi {
    const [first] = declarations.servers.map(checkServer);
    const inherited = first?.inherited ?? DEFAULT_INHERITED_OPTIONS;
    const groups = [...groupBy(declarations.groups, ({ syntax }) => syntax.name.text)].map(([name, blocks]) =>
      this.checkGroup(name, blocks, inherited),
    );
    for (const { syntax, scope } of declarations.signatures)
      this.checkSignature(syntax, scope, undefined, DEFAULT_INHERITED_OPTIONS);
    const { allSignatures, capabilities, signatures, webhooks } = this;
    return { server: first?.server, groups, signatures, webhooks, allSignatures, capabilities };
  }

  /** Checks the blocks of one group, at most one in each file. An option in any of them applies to the whole group. */
  private checkGroup(
    name: string,
    blocks: readonly Scoped<BlockDeclaration>[],
    parentOptions: InheritedOptions,
  ): Group {
    let inherited = parentOptions;
    let described: (SummaryAndDocs & Scoped<BlockDeclaration>) | undefined;
    for (const block of blocks) {
      const { syntax, scope } = block;
      this.declareName("group", name, syntax.name, scope, scope.file.path);
      const options = new OptionReader(syntax.body.items, scope, "a group");
      for (const option of blocks.length > 1 ? options.listNames() : [])
        this.declareName("option", option.text, option, scope, name);
      inherited = inheritBlockOptions(inherited, options, syntax);
      const description = readSummaryAndDocs(syntax, options);
      if (description.summary === undefined) continue;
      described ??= { ...description, ...block };
      if (
        described.scope.file !== scope.file &&
        (described.summary !== description.summary || described.docs !== description.docs)
      )
        reportError(
          scope,
          syntax.name,
          createMessage("duplicate", "description of the group", name),
          createDuplicateHints(described.scope, described.syntax.name),
        );
    }
    const capabilities: Capability[] = [];
    for (const { syntax, scope } of blocks) {
      for (const statement of syntax.body.items) {
        const capability =
          statement.kind === "signature" ? this.checkSignature(statement, scope, name, inherited) : undefined;
        if (capability !== undefined) capabilities.push(capability);
      }
    }
    const { summary, docs } = described ?? {};
    const { syntax, scope } = described ?? (blocks[0] as Scoped<BlockDeclaration>);
    return {
      name,
      summary: summary ?? summarizeCapabilityNames(capabilities),
      isDescribed: summary !== undefined,
      docs,
      capabilities,
      location: getSourceSpan(scope, syntax.name),
    };
  }

  /** Returns the capability, or undefined for a webhook or a signature outside a group. */
  private checkSignature(
    node: SignatureNode,
    scope: Scope,
    group: string | undefined,
    parentOptions: InheritedOptions,
  ): Capability | undefined {
    const result = scope.state.units.run(node, [node], [group, parentOptions], () => {
      const modifiers = readModifiers(node, scope);
      return modifiers.isWebhook
        ? checkCapability(node, scope, modifiers, undefined, DEFAULT_INHERITED_OPTIONS)
        : checkCapability(node, scope, modifiers, group, parentOptions);
    });
    const capability = updateLocation(result.capability, scope, node.name);
    const checked = capability === result.capability ? result : { ...result, capability };
    const { isWebhook } = checked;
    this.allSignatures.push(checked);
    if (group !== undefined && !isWebhook) {
      this.declareName("capability", capability.id, node.name, scope);
      this.capabilities.push(checked);
      return capability;
    }
    this.declareName(isWebhook ? "webhook" : "signature", capability.name, node.name, scope);
    const { name, description, input, output, syntax, location, rest, deprecated } = capability;
    const signature = { name, description, input, output, syntax, location };
    if (!isWebhook) this.signatures.push(signature);
    else if (rest !== undefined) this.webhooks.push({ ...signature, deprecated: deprecated !== undefined, rest });
    return undefined;
  }

  /** Records a name, and reports it if another declaration of the same kind in the same `container` has it. */
  private declareName(kind: string, text: string, name: Name, scope: Scope, container = ""): void {
    const key = `${kind} ${container}\0${text}`;
    const first = this.declaredNames.get(key);
    if (first === undefined) this.declaredNames.set(key, { syntax: name, scope });
    else
      reportError(scope, name, createMessage("duplicate", kind, text), createDuplicateHints(first.scope, first.syntax));
  }
}

function checkServer({ syntax, scope }: Scoped<BlockDeclaration>): { server: Server; inherited: InheritedOptions } {
  const options = new OptionReader(syntax.body.items, scope, "a server");
  const inherited = inheritBlockOptions(DEFAULT_INHERITED_OPTIONS, options, syntax);
  const { servers, security, schemes = {} } = inherited.rest;
  const server: Server = {
    id: syntax.name.text,
    name: options.readValue("name") ?? syntax.name.text,
    description: syntax.doc,
    version: inherited.version,
    publisher: options.readValue("publisher"),
    base: options.readValue<string>("base")?.replace(/\/+$/, ""),
    issuer: options.readValue("issuer"),
    rest: { servers, security, schemes, passthroughFields: options.readCachedValue("openapi") },
    location: getSourceSpan(scope, syntax.name),
  };
  return { server, inherited };
}

/** Reused signatures refer to the result, so it is the same object while the block's options are unchanged. */
function inheritBlockOptions(
  parent: InheritedOptions,
  options: OptionReader,
  block: BlockDeclaration,
): InheritedOptions {
  const nodes = block.body.items.filter((node) => node.kind === "option");
  if (nodes[0] === undefined) return parent;
  return options.scope.state.units.run(nodes[0], nodes, [parent, block.kind], () => {
    const inherited = inheritOptions(parent, options);
    return block.kind === "server" ? { ...inherited, serverRest: inherited.rest } : inherited;
  });
}

/** The summary of a group that has no description. */
export function summarizeCapabilityNames(capabilities: readonly Capability[]): string {
  return truncateSummary(
    capabilities
      .slice(0, MAX_SUMMARY_LENGTH)
      .map(({ name }) => name)
      .join(", "),
  );
}
