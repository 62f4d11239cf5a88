import { type Declaration, DeclarationGraph } from "../../compiler/graph/declarations.js";
import {
  BINARY,
  BYTES_OR_TEXT,
  DATE_OR_TEXT,
  DEFAULTED,
  FILE,
  READ_ONLY,
  RECEIPT,
  UPLOAD,
  type View,
  WIDE_INTEGER,
  WRITE_ONLY,
} from "../../compiler/graph/views.js";
import type { Model, Signature, Webhook } from "../../compiler/model.js";
import { escapeCommentText, formatDocComment, joinParagraphs } from "../text/comments.js";
import { formatGeneratedModule, TYPES_NAMESPACE } from "../text/module.js";
import { createTypeContext, type FileContext } from "./context.js";
import { convertDeclaration, convertNode } from "./convert.js";
import { sortAliases } from "./cycles.js";
import { getDescription, getDocTags } from "./docs.js";
import { printEnumValues } from "./enum-values.js";
import { assignTypeNames, type TypeNames, type TypeVariant } from "./names.js";
import { declareSignatures, type SignatureDeclarations, type SignatureTypes } from "./signature-types.js";
import { printTsType, printWrappedTsType } from "./ts-type.js";
import { type TypeTableOptions, ViewTable } from "./view-table.js";

/** Generates types.ts. Other files get their types from `printReference`, so that only used variants are generated. */
export class TypeTable {
  readonly views: ViewTable;
  readonly graph: DeclarationGraph;
  private readonly signatures: SignatureDeclarations;
  private readonly declarations: readonly Declaration[];
  private readonly names: TypeNames;
  private readonly typesFile: FileContext;
  private readonly importingFile: FileContext;
  private readonly statements = new Map<Declaration, string>();
  /** The declarations that `printStatements` has yet to print, in dependency order. */
  private unprinted: readonly Declaration[];
  private readonly usedVariants = new Map<TypeVariant, Declaration>();
  private readonly usedTypeParameters = new Set<string>();

  constructor(model: Model, options: TypeTableOptions) {
    this.views = new ViewTable(model, options);
    this.signatures = declareSignatures(model, this.views);
    const { declarations, inlined } = this.signatures;
    const graph = new DeclarationGraph(model, declarations, this.views.all);
    this.graph = graph;
    const derived = [
      ...graph.pointerTargets.values(),
      ...declarations.filter((declaration) => !inlined.has(declaration)),
    ];
    this.declarations = [...graph.generics.values(), ...graph.namedTypes.values(), ...derived];
    this.names = assignTypeNames(graph, derived, this.views.varyingTraits);
    const { declarations: sorted, cyclicReferences, cyclicInstances } = sortAliases(graph.declarations);
    this.typesFile = {
      graph,
      impliesObjects: (options.sdk || options.isNormalized === true) && !this.views.usesProtocol("bowline"),
      cyclicReferences,
      cyclicInstances,
      inlinedTargets: new Set(),
      getTypeName: (declaration, view) => this.getTypeName(declaration, view),
      getGlobalName: (name) => (this.names.usedNames.has(name) ? `globalThis.${name}` : name),
      getTypeParameterName: (parameter) => {
        this.usedTypeParameters.add(parameter);
        return this.names.typeParameters.get(parameter) as string;
      },
    };
    this.importingFile = {
      ...this.typesFile,
      getGlobalName: (name) => name,
      getTypeName: (declaration, view) => `${TYPES_NAMESPACE}.${this.getTypeName(declaration, view)}`,
    };
    this.unprinted = sorted.filter((declaration) => !inlined.has(declaration));
  }

  getSignatureTypes(signature: Signature): SignatureTypes {
    return this.signatures.types.get(signature) as SignatureTypes;
  }

  getWebhookPayload(webhook: Webhook): Declaration {
    return this.signatures.payloads.get(webhook) as Declaration;
  }

  /** Prints a type of a signature for a file that imports types.ts. An undefined `declaration` is `void`. */
  printReference(declaration: Declaration | undefined, view: View, indent: string): string {
    if (declaration === undefined) return "void";
    this.printStatements();
    if (!this.signatures.inlined.has(declaration)) return this.importingFile.getTypeName(declaration, view);
    return printTsType(convertNode(declaration.node, createTypeContext(this.importingFile, view, indent)));
  }

  /** Returns the text of types.ts. Call it after the last `printReference`. */
  generateModule(): string {
    this.printStatements();
    // Printing one variant may add others to the map, which this loop then visits too.
    for (const [variant, declaration] of this.usedVariants) {
      variant.text = this.printStatement(declaration, variant.name, variant.view);
    }
    const statements: string[] = [];
    for (const declaration of this.declarations) {
      statements.push(this.statements.get(declaration) as string);
      for (const { text } of this.names.variants.get(declaration) ?? []) if (text !== undefined) statements.push(text);
    }
    return formatGeneratedModule([], statements);
  }

  /** Prints each declaration in its first view, once. An emitter for another language needs only `graph`. */
  private printStatements(): void {
    for (const declaration of this.unprinted)
      this.statements.set(declaration, this.printStatement(declaration, declaration.name, declaration.views[0]));
    this.unprinted = [];
  }

  /** Returns the name of `declaration` in `view`, and marks that variant as used. */
  private getTypeName(declaration: Declaration, view: View): string {
    if (!(declaration.traits & this.views.varyingTraits)) return declaration.name;
    const canonicalView = declaration.getCanonicalView(view);
    const variant = this.names.variants.get(declaration)?.find((candidate) => candidate.view === canonicalView);
    if (variant === undefined) return declaration.name;
    this.usedVariants.set(variant, declaration);
    return variant.name;
  }

  private printStatement(declaration: Declaration, name: string, view: View): string {
    const { node, traits, views } = declaration;
    if (this.usedTypeParameters.size > 0) this.usedTypeParameters.clear();
    const type = convertDeclaration(declaration, createTypeContext(this.typesFile, view, ""));
    const variantNote =
      view === views[0] ? undefined : `{@link ${declaration.name}} ${describeVariant(traits, views[0], view)}.`;
    // The underscore exempts a type parameter from `noUnusedParameters`.
    const parameters = declaration.typeParameters.map(
      (parameter) => `${this.usedTypeParameters.has(parameter) ? "" : "_"}${this.names.typeParameters.get(parameter)}`,
    );
    const head = `export type ${name}${parameters.length === 0 ? "" : `<${parameters.join(", ")}>`} =`;
    const description = joinParagraphs(escapeCommentText(getDescription(node)), variantNote);
    const comment = formatDocComment("", description, getDocTags(node));
    const hasValues = view === views[0] && declaration.typeParameters.length === 0;
    const values = hasValues ? printEnumValues(name, node) : undefined;
    // `join` makes one flat string, where `+` would keep every piece for the garbage collector to copy.
    return [comment, head, printWrappedTsType(type, "", head.length), ";", values && `\n${values}`].join("");
  }
}

/** Describes how a type with `traits` differs in `view` from `baseView`. */
function describeVariant(traits: number, baseView: View, view: View): string {
  const differences: string[] = [];
  const describeTrait = (trait: number, ifActive: string, ifInactive: string): void => {
    if (traits & trait & (baseView.activeTraits ^ view.activeTraits))
      differences.push(view.activeTraits & trait ? ifActive : ifInactive);
  };
  describeTrait(DEFAULTED, "with defaults optional", "with defaults filled in");
  describeTrait(READ_ONLY, "without read-only members", "with read-only members");
  describeTrait(WRITE_ONLY, "without write-only members", "with write-only members");
  describeTrait(RECEIPT, "with receipts left to the runtime", "with receipts");
  describeTrait(WIDE_INTEGER, "with `bigint` for long integers", "without `bigint`");
  if (view.activeTraits & FILE) describeTrait(FILE, "with files as `File`", "");
  else if (view.activeTraits & UPLOAD) describeTrait(UPLOAD, "with files in any form", "");
  else if (view.activeTraits & BYTES_OR_TEXT) describeTrait(BYTES_OR_TEXT, "with files as base64 or bytes", "");
  else describeTrait(BINARY, "with files as `Blob`", "with files as base64");
  describeTrait(DATE_OR_TEXT, "with timestamps as strings or `Date`", "with timestamps as strings");
  return differences.join(" and ");
}
