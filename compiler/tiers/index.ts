import { printType } from "../../grammar/print/index.js";
import type { TypeDeclaration, TypeNode } from "../../grammar/syntax.js";
import { getOrInsert } from "../collections.js";
import { buildCapabilityDocs, createInputNode, getParameterHints } from "../emit/discovery/descriptor.js";
import { buildGroupEntry } from "../emit/discovery/manifest.js";
import { TypeGraph } from "../graph/type-graph.js";
import { type Capability, type Group, getAllCapabilities, type Model } from "../model.js";
import { abbreviateInput, filterParameters, getRequiredNames } from "./abbreviated-input.js";
import { findDistinctSummaries } from "./distinct-summaries.js";
import { RepeatedTypeExtractor } from "./repeated-types.js";
import { outlineResultFields } from "./result-fields.js";
import { abbreviateOutput, printCallSignature, printFullSignature } from "./signature.js";
import { stripAnnotations } from "./strip-annotations.js";
import { TypeRenderer, type TypeSelection } from "./type-renderer.js";

/** The character budget for result types in one response, plus an increment for each capability in it. */
const TYPE_CHARACTER_BUDGET = { tier2: 2000, tier3: 12_000, perCapability: 60 } as const;
/** The character budget for an output type that is printed inline in a signature. */
const OUTPUT_CHARACTER_BUDGET = { alone: 2000, inGroup: 400, inSearch: 80 } as const;
/** The character budget for a search hit with its parameter types. A longer one is abbreviated. */
const HIT_CHARACTER_BUDGET = { bestMatch: 1000, otherMatch: 160 } as const;
const RESULT_FIELDS_LABEL = " Result fields: ";
const OMITTED_TYPES_NOTE = "Other types are left out. Ask for one by its name.";

/** What to render of a capability without its result types. */
interface BriefPlan {
  readonly capability: Capability;
  readonly input: TypeNode;
  readonly hasHints: boolean;
  readonly resultFields?: string | undefined;
  /** Set only if the hit is abbreviated: the character budget for the declarations of its parameter types. */
  readonly typeBudget?: number;
  readonly omitsOutput?: boolean;
}

/** What a name resolves to. A group takes precedence over a capability, and a capability over a type. */
export type TierTarget =
  | { readonly group: Group; readonly capability?: Capability | undefined; readonly type?: undefined }
  | { readonly type: TypeDeclaration };

/**
 * Renders a tier of the whole API, or of the group, capability or type `targetName`. Returns undefined if there is none
 * of that name.
 */
export function renderTier(model: Model, tier: 1 | 2 | 3, targetName?: string): string | undefined {
  const tiers = new TierRenderer(model);
  if (targetName === undefined)
    return model.groups.map((group) => tiers.renderTarget(tier, { group })).join(tier > 1 ? "\n" : "");
  const target = tiers.findTarget(targetName);
  return target && tiers.renderTarget(tier, target);
}

/** Renders an API as the text that a language model reads. `prefix` is prepended to group and capability names. */
export class TierRenderer {
  readonly types: TypeRenderer;
  private readonly inputs = new Map<Capability, TypeNode>();
  private readonly bestMatchPlans = new Map<Capability, BriefPlan>();
  private readonly otherMatchPlans = new Map<Capability, BriefPlan>();
  private graph: TypeGraph | undefined;
  private targets: Map<string, TierTarget> | undefined;
  private distinctSummaries: Map<Capability, string> | undefined;

  constructor(
    private readonly model: Model,
    private readonly prefix: string = "",
  ) {
    this.types = new TypeRenderer(model);
  }

  /** Resolves `name`, which does not include the prefix. */
  findTarget(name: string): TierTarget | undefined {
    const { groups, types, generics } = this.model;
    this.targets ??= new Map<string, TierTarget>([
      ...groups.flatMap((group) => group.capabilities.map((item) => [item.id, { group, capability: item }] as const)),
      ...groups.map((group) => [group.name, { group }] as const),
    ]);
    const type = (types.get(name) ?? generics.get(name))?.syntax;
    return this.targets.get(name) ?? (type && { type });
  }

  /**
   * Renders the parameter, and the outline of the result field, that `name` gives as `<capability id>.<path>`. Returns
   * undefined if there is neither.
   */
  renderField(name: string): string | undefined {
    const capability = getAllCapabilities(this.model).find(({ id }) => name.startsWith(`${id}.`));
    if (capability === undefined) return undefined;
    const path = name.slice(capability.id.length + 1);
    const input = filterParameters(this.getInput(capability), (parameter) => parameter.name.text === path);
    const hint = getParameterHints(capability).find(([parameter]) => parameter === path)?.[1];
    const outline = outlineResultFields(this.getGraph().getNode(capability.output ?? false), path.split("."));
    const required = this.types.findReferencedDeclarations([input]);
    const text = joinLines([
      input.members.items.length > 0 && `Parameter ${printType(input)}`,
      hint && ` ${path}: ${stripMarkdownLinks(hint)}`,
      outline !== "" && RESULT_FIELDS_LABEL + outline,
      ...this.renderDeclarations({ required, optional: [], characterBudget: 0, form: "text" }),
    ]);
    return text || undefined;
  }

  renderTarget(tier: 1 | 2 | 3, target: TierTarget): string {
    if (target.type !== undefined) return this.renderTypeWithDependencies(target.type, tier);
    const { group, capability } = target;
    if (tier === 1) return this.renderGroupLine(group);
    const capabilities = capability === undefined ? group.capabilities : [capability];
    const name = this.prefix + group.name;
    if (tier === 3)
      return (
        (capability ? "" : joinLines([`# ${name}`, group.summary, group.docs, ""])) + this.renderDocs(capabilities)
      );
    return (
      joinLines([!capability && group.isDescribed && `${name}: ${group.summary}`]) + this.renderSignatures(capabilities)
    );
  }

  /** Renders tier 2. A parameter's hint is omitted if it equals the last hint for that name. */
  renderSignatures(capabilities: readonly Capability[], includes?: TypeSelection["includes"]): string {
    const characterBudget = capabilities.length > 1 ? OUTPUT_CHARACTER_BUDGET.inGroup : OUTPUT_CHARACTER_BUDGET.alone;
    const inputs = capabilities.map((item) => this.getInput(item));
    const outputs = capabilities.map((item) => abbreviateOutput(item, characterBudget));
    const repeats = new RepeatedTypeExtractor(this.model, inputs);
    const renderedHints = new Map<string, string>();
    const entries = capabilities.map((item, index) => {
      const input = repeats.replaceRepeatedTypes(inputs[index] as TypeNode);
      return this.renderEntry(item, printCallSignature(item, input, outputs[index]), renderedHints);
    });
    const declarations = this.renderDeclarations({
      required: this.types.findReferencedDeclarations(inputs),
      optional: this.types.findReferencedDeclarations(outputs.filter((output) => output !== undefined)),
      characterBudget: TYPE_CHARACTER_BUDGET.tier2 + TYPE_CHARACTER_BUDGET.perCapability * capabilities.length,
      form: "text",
      includes,
    });
    const needsResultFields = capabilities.length === 1 && declarations.includes(OMITTED_TYPES_NOTE);
    return joinLines([
      ...entries,
      needsResultFields && this.renderResultFields(capabilities[0] as Capability),
      ...repeats.takeDeclarations(),
      ...declarations,
    ]);
  }

  /**
   * Renders tier 2 for search results, without result types. Only `bestMatch` has parameter hints and result fields.
   * Each text declares only the types that no earlier one did.
   */
  renderSearchHits(capabilities: readonly Capability[], bestMatch: Capability | undefined): string[] {
    return this.renderBriefs(capabilities.map((item) => this.planSearchHit(item, item === bestMatch)));
  }

  /** Renders a capability's whole signature, parameter hints and input types. */
  renderBrief(capability: Capability): string {
    return this.renderBriefs([{ capability, input: this.getInput(capability), hasHints: true }]).join("");
  }

  /** Chooses the most detailed form of a search hit that fits its budget. */
  private planSearchHit(capability: Capability, isBestMatch: boolean): BriefPlan {
    const plans = isBestMatch ? this.bestMatchPlans : this.otherMatchPlans;
    return getOrInsert(plans, capability, () => {
      const input = this.getInput(capability);
      const budget = isBestMatch ? HIT_CHARACTER_BUDGET.bestMatch : HIT_CHARACTER_BUDGET.otherMatch;
      const whole = { capability, input, hasHints: isBestMatch };
      const resultFields = isBestMatch ? this.renderResultFields(capability) : undefined;
      if (this.renderBriefs([whole]).join("").length <= budget) return { ...whole, resultFields };
      if (!isBestMatch)
        return { capability, input: getRequiredNames(input), hasHints: false, typeBudget: 0, omitsOutput: true };
      const shownInput = abbreviateInput(input, budget);
      const typeBudget = Math.max(budget - printType(shownInput).length, 0);
      return { capability, input: shownInput, hasHints: false, resultFields, typeBudget };
    });
  }

  private renderBriefs(plans: readonly BriefPlan[]): string[] {
    const repeats = new RepeatedTypeExtractor(
      this.model,
      plans.map(({ input }) => input),
    );
    const renderedTypes = new Set<TypeDeclaration>();
    return plans.map(({ capability, input, hasHints, resultFields, typeBudget, omitsOutput }) => {
      const isAbbreviated = typeBudget !== undefined;
      const output = omitsOutput ? undefined : abbreviateOutput(capability, OUTPUT_CHARACTER_BUDGET.inSearch);
      const signature = printCallSignature(capability, repeats.replaceRepeatedTypes(input), output, isAbbreviated);
      const types = this.types.findReferencedDeclarations([input]);
      const { lines, declarations } = this.types.renderSelection({
        required: isAbbreviated ? [] : types,
        optional: isAbbreviated ? types : [],
        characterBudget: typeBudget ?? 0,
        form: "text",
        includes: (type) => !renderedTypes.has(type),
      });
      for (const type of declarations) renderedTypes.add(type);
      return joinLines([
        this.renderEntry(capability, signature, hasHints ? new Map() : undefined),
        resultFields,
        ...repeats.takeDeclarations(),
        ...lines,
      ]);
    });
  }

  /** Returns undefined if the result has no fields, or a search hit's signature already shows them all. */
  private renderResultFields(capability: Capability): string | undefined {
    const { output } = capability.syntax;
    if (output === undefined) return undefined;
    const isInline = printType(stripAnnotations(output)).length <= OUTPUT_CHARACTER_BUDGET.inSearch;
    if (isInline && this.types.findReferencedDeclarations([output]).length === 0) return undefined;
    const outline = outlineResultFields(this.getGraph().getNode(capability.output ?? false));
    return outline === "" ? undefined : RESULT_FIELDS_LABEL + outline;
  }

  /** Returns the model's type graph, which is built on first use. */
  getGraph(): TypeGraph {
    this.graph ??= new TypeGraph(this.model);
    return this.graph;
  }

  private getInput(capability: Capability): TypeNode {
    const input = this.inputs.get(capability) ?? stripAnnotations(createInputNode(capability));
    this.inputs.set(capability, input);
    return input;
  }

  private renderEntry(
    capability: Capability,
    signature: string,
    renderedHints: Map<string, string> | undefined,
  ): string {
    this.distinctSummaries ??= findDistinctSummaries(this.model);
    const summary = this.distinctSummaries.get(capability) ?? capability.summary;
    const parts = [this.prefix + capability.id + signature, summary];
    for (const [name, sentence] of renderedHints ? getParameterHints(capability) : []) {
      if (renderedHints?.get(name) !== sentence) parts.push(`${name}: ${stripMarkdownLinks(sentence)}`);
      renderedHints?.set(name, sentence);
    }
    return parts.join("\n ");
  }

  private renderGroupLine(group: Group): string {
    const { name, summary, effects, async } = buildGroupEntry(group);
    return `${this.prefix}${name}: ${summary} [${[...effects, ...(async ? ["async"] : [])].join(", ")}]\n`;
  }

  private renderTypeWithDependencies(type: TypeDeclaration, tier: 1 | 2 | 3): string {
    const [form, characterBudget] =
      tier === 3
        ? (["documented", TYPE_CHARACTER_BUDGET.tier3] as const)
        : (["text", TYPE_CHARACTER_BUDGET.tier2] as const);
    const { [form]: text, uses } = this.types.renderType(type);
    return joinLines([
      text,
      ...this.renderDeclarations({
        required: [],
        optional: uses,
        characterBudget,
        form,
        includes: (item) => item !== type,
      }),
    ]);
  }

  private renderDocs(capabilities: readonly Capability[]): string {
    const results = capabilities.flatMap(({ syntax, dryRun, errors }) => [
      ...[syntax.output, dryRun?.syntax].filter((node) => node !== undefined),
      ...Array.from(errors.values(), (error) => error.syntax),
    ]);
    const types = this.renderDeclarations({
      required: this.types.findReferencedDeclarations(capabilities.map(createInputNode)),
      optional: this.types.findReferencedDeclarations(results),
      characterBudget: TYPE_CHARACTER_BUDGET.tier3 + TYPE_CHARACTER_BUDGET.perCapability * capabilities.length,
      form: "documented",
    });
    const sections = capabilities.map((capability) => renderCapabilityDocs(capability, this.prefix));
    return [...sections, ...(types.length > 0 ? [joinLines(["## Types", ...types])] : [])].join("\n");
  }

  private renderDeclarations(selection: TypeSelection): string[] {
    const { lines, isComplete } = this.types.renderSelection(selection);
    return isComplete ? lines : [...lines, OMITTED_TYPES_NOTE];
  }
}

function joinLines(parts: readonly (string | false | undefined)[]): string {
  return parts.map((target) => (typeof target === "string" ? `${target}\n` : "")).join("");
}

/** Removes link URLs, which a model cannot follow and which cost many tokens. */
function stripMarkdownLinks(sentence: string): string {
  return sentence.replace(/\[([^[\]]+)\]\([^()\s]+\)/g, "$1");
}

function renderCapabilityDocs(capability: Capability, prefix: string): string {
  const { id, docs, input, output, wouldDo, examples = [] } = buildCapabilityDocs(capability);
  const errors = Array.from(capability.errors, ([status, { syntax }]) => `${status} ${printType(syntax)}`);
  return joinLines([
    `## ${prefix}${id}`,
    printFullSignature(capability),
    capability.summary,
    docs,
    input && `Input: ${input}`,
    output && `Output: ${output}`,
    wouldDo && `A dry run answers: ${wouldDo}`,
    errors.length > 0 && `Errors: ${errors.join(", ")}`,
    `Scopes: ${capability.scopes.join(" ") || "none"}`,
    ...examples.map(
      (item) =>
        `Example${item.summary ? ` (${item.summary})` : ""}: ${item.input}${item.output ? ` -> ${item.output}` : ""}`,
    ),
  ]);
}
