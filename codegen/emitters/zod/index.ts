import type { Declaration } from "../../../compiler/graph/declarations.js";
import { EMPTY } from "../../../compiler/graph/node.js";
import type { View } from "../../../compiler/graph/views.js";
import { ANY_KIND, CONTAINER_KINDS } from "../../../compiler/schema/kinds.js";
import { findStronglyConnectedComponents } from "../../../compiler/strongly-connected.js";
import { escapeCommentText, formatDocComment } from "../../text/comments.js";
import { toPascalIdentifier } from "../../text/identifiers.js";
import { formatGeneratedModule, formatNamedImport, TYPES_IMPORT } from "../../text/module.js";
import type { Emitter, EmitterContext } from "../emitter.js";
import { convertNode } from "./convert.js";
import { generateHelpersModule } from "./helpers.js";
import { EXACT_VIEW, isTolerant, type Scope, type ZodCode, type ZodFile } from "./scope.js";

/**
 * A reference to a schema whose code, with that of its own references, is longer than this has the type from types.ts.
 * TypeScript would otherwise repeat its inferred type in each declaration file, up to an error.
 */
const MAX_PROPERTY_WEIGHT = 2000;
const MAX_OPERAND_WEIGHT = 20_000;

/** One exported schema. */
interface Constant {
  readonly name: string;
  readonly declaration: Declaration;
  readonly view: View;
  state: "new" | "converting" | "defined";
  code?: ZodCode;
  /** The constant that has the same code, and that references use instead. */
  original?: Constant;
  weight: number;
}

/** Generates zod.ts, which has a schema for each named type and for the types of each operation. */
export const ZOD_EMITTER: Emitter = {
  name: "zod",
  emit(context) {
    context.addDependency("zod", "^4.7.0");
    return [
      { path: "zod.ts", text: new ZodModule(context).generate() },
      { path: "zod-helpers.ts", text: generateHelpersModule() },
    ];
  },
};

class ZodModule implements ZodFile {
  readonly traits: number;
  private readonly constants = new Map<View, Map<Declaration, Constant>>();
  private readonly components: readonly (readonly Declaration[])[];
  private readonly componentByDeclaration = new Map<Declaration, readonly Declaration[]>();
  private readonly usedNames = new Set<string>();
  private readonly helpers = new Set<string>();
  private readonly statements: string[] = [];
  /** The constants that only `lazy` refers to so far. */
  private readonly deferred = new Set<Constant>();
  private current: Constant | undefined;
  private usesTypes = false;
  private usesZod = false;

  constructor(private readonly context: EmitterContext) {
    const { graph } = context;
    this.traits = graph.traits;
    const named = [...graph.namedTypes.values(), ...graph.pointerTargets.values()];
    this.components = findStronglyConnectedComponents(named, ({ targets }) => targets);
    for (const component of this.components)
      for (const declaration of component) this.componentByDeclaration.set(declaration, component);
    for (const declaration of named) this.getConstant(declaration, declaration.views[0]);
  }

  generate(): string {
    const roots = this.declareOperationSchemas();
    for (const { declaration, view } of roots) {
      const reached = new Set(declaration.targets);
      for (const target of reached) {
        if (this.constants.get(view)?.has(target)) continue;
        this.getConstant(target, view);
        for (const next of target.targets) reached.add(next);
      }
    }
    // In dependency order, `define` recurses only within a cycle.
    for (const declaration of this.components.flat())
      for (const constants of this.constants.values()) this.define(constants.get(declaration));
    for (const constant of [...roots]) this.define(constant);
    for (const constant of this.deferred) this.define(constant);

    const imports = this.usesZod ? ['import * as z from "zod";'] : [];
    if (this.usesTypes) imports.push(TYPES_IMPORT);
    if (this.helpers.size > 0) imports.push(formatNamedImport(this.helpers, "./zod-helpers.js"));
    return formatGeneratedModule(imports, this.statements);
  }

  formatReference(declaration: Declaration, scope: Scope): ZodCode {
    const constant = this.getConstant(declaration, scope.view);
    const kinds = declaration.node.getPossibleKinds();
    const defined = this.tryDefine(constant, scope);
    const current = this.current as Constant;
    const isAlias = current.declaration.node.target === declaration.node && !scope.isNested;
    const maxWeight = scope.isNested ? MAX_PROPERTY_WEIGHT : MAX_OPERAND_WEIGHT;
    if (defined !== undefined && (isAlias || defined.weight <= maxWeight || !(kinds & CONTAINER_KINDS))) {
      current.weight += defined.weight;
      return { ...(defined.code as ZodCode), text: defined.name };
    }
    this.deferred.add(constant);
    const hasType = scope.view !== EXACT_VIEW && this.componentByDeclaration.has(declaration);
    this.usesTypes ||= hasType;
    const type = hasType ? this.context.typescript.formatType(declaration, scope.view) : "unknown";
    // The annotation stops TypeScript from inferring the type of a constant from itself.
    return { text: `${this.importHelper("lazy")}<${type}>((): unknown => ${(defined ?? constant).name})`, kinds };
  }

  findObjectName(declaration: Declaration, scope: Scope): string | undefined {
    const defined = this.tryDefine(this.getConstant(declaration, scope.view), scope);
    if (defined?.code?.isObject !== true) return undefined;
    (this.current as Constant).weight += defined.weight;
    return defined.name;
  }

  importHelper(name: string): string {
    this.helpers.add(name);
    return name;
  }

  reportUnchecked(keyword: string): void {
    this.context.addNote(`zod.ts: the schema of ${this.current?.declaration.name} does not check \`${keyword}\``);
  }

  private declareOperationSchemas(): Constant[] {
    const roots: Constant[] = [];
    const declare = (name: string, declaration: Declaration | undefined, view: View): void => {
      if (declaration !== undefined) roots.push(this.createConstant(name, declaration, view));
    };
    for (const { id, input, result, event, dryRun, errors, views } of this.context.operations) {
      const prefix = toPascalIdentifier(id);
      declare(`${prefix}Input`, input, views.input);
      declare(`${prefix}Result`, result, views.result);
      declare(`${prefix}Event`, event, views.result);
      declare(`${prefix}DryRun`, dryRun, views.result);
      // A named error type, which thousands of operations may share, has its schema already.
      for (const [status, payload] of errors)
        if (payload?.node.target === undefined)
          declare(`${prefix}Error${status === "default" ? "" : status}`, payload, views.result);
    }
    for (const { webhook, payload, view } of this.context.webhooks)
      declare(`${toPascalIdentifier(webhook.name)}Payload`, payload, view);
    return roots;
  }

  private createConstant(typeName: string, declaration: Declaration, view: View): Constant {
    // The first letter of a type's name may be lowercase.
    const preferredName = `z${/^[A-Z]/.test(typeName) ? typeName : toPascalIdentifier(typeName)}`;
    let name = preferredName;
    for (let suffix = 2; this.usedNames.has(name); suffix++) name = `${preferredName}_${suffix}`;
    this.usedNames.add(name);
    return { name, declaration, view, state: "new", weight: 0 };
  }

  private getConstant(declaration: Declaration, view: View): Constant {
    const constants = this.constants.get(view) ?? new Map<Declaration, Constant>();
    this.constants.set(view, constants);
    const constant =
      constants.get(declaration) ?? this.createConstant(declaration.name + view.suffix, declaration, view);
    constants.set(declaration, constant);
    return constant;
  }

  /**
   * Defines `constant` before the current one, and returns it. Returns undefined for a property within a cycle, so that
   * the operands of the cycle's unions and intersections can always be defined first.
   */
  private tryDefine(constant: Constant, { isNested }: Scope): Constant | undefined {
    const component = this.componentByDeclaration.get(constant.declaration);
    const isInCycle = component === this.componentByDeclaration.get((this.current as Constant).declaration);
    const isScalar = !(constant.declaration.node.getPossibleKinds() & CONTAINER_KINDS);
    if (isNested && isInCycle && component !== undefined && !isScalar) return undefined;
    this.define(constant);
    return constant.state === "defined" ? (constant.original ?? constant) : undefined;
  }

  private define(constant: Constant | undefined): void {
    if (constant?.state !== "new") return;
    const { name, declaration, view } = constant;
    const outer = this.current;
    this.current = constant;
    constant.state = "converting";
    const scope = {
      file: this,
      view,
      indent: "",
      kinds: ANY_KIND,
      optionalNames: EMPTY,
      isNested: false,
      inlineDepth: 0,
    };
    const code = convertNode(declaration.node, scope);
    this.current = outer;
    constant.state = "defined";
    constant.code = code;
    this.usesZod ||= /\bz\./.test(code.text);
    constant.weight += code.text.length;

    const first = isTolerant(view) ? undefined : this.constants.get(declaration.views[0])?.get(declaration);
    if (first !== undefined && first !== constant && first.code?.text === code.text) constant.original = first;
    const text = constant.original?.name ?? code.text;
    // A bundler drops the unused result of a pure call, but not the calls in its arguments.
    const definition = text.includes("(") ? ` = /* @__PURE__ */ (() => ${text})()` : `: typeof ${text} = ${text}`;
    const comment = formatDocComment("", escapeCommentText(declaration.node.description));
    this.statements.push([comment, "export const ", name, definition, ";"].join(""));
  }
}
