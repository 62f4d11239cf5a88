import { printDeclaration, printType } from "../../../grammar/print/index.js";
import { printDeclaredName } from "../../../grammar/print/tokens.js";
import type { TypeDeclaration, TypeNode } from "../../../grammar/syntax.js";
import { forEachChild, forEachInKeywords } from "../../../grammar/walk.js";
import { isBuiltInName } from "../../check/built-ins.js";
import type { Model } from "../../model.js";
import { parsePointer } from "../../schema/references.js";

/** A type declaration in the forms that descriptors and docs contain. */
export interface PrintedDeclaration {
  readonly key: string;
  readonly compact: string;
  /** The declaration with its doc comments, if it has any. */
  readonly documented: string | undefined;
  readonly uses: readonly TypeDeclaration[];
}

/** Prints type declarations, memoized across groups. */
export class DeclarationPrinter {
  private readonly printed = new Map<TypeDeclaration, PrintedDeclaration>();

  static fromModel({ types, generics }: Model): DeclarationPrinter {
    return new DeclarationPrinter((name) => (types.get(name) ?? generics.get(name))?.syntax);
  }

  constructor(private readonly findDeclaration: (name: string) => TypeDeclaration | undefined) {}

  getPrinted(declaration: TypeDeclaration): PrintedDeclaration {
    const text = this.printed.get(declaration) ?? this.print(declaration);
    this.printed.set(declaration, text);
    return text;
  }

  /** Returns the declarations that `nodes` refer to directly, ignoring the type `parameters` in scope. */
  findReferencedDeclarations(nodes: readonly TypeNode[], parameters: readonly string[] = []): TypeDeclaration[] {
    const found = new Set<TypeDeclaration | undefined>();
    const visit = (node: TypeNode): void => {
      if (node.kind === "reference" && !parameters.includes(node.name)) {
        const declaration = this.findDeclaration(node.name);
        // If the declaration's name is in backticks to avoid a built-in, an unquoted use means the built-in.
        if (node.quoted || !declaration?.name.quoted || !isBuiltInName(node.name)) found.add(declaration);
      } else if (node.kind === "literal" && typeof node.value === "string" && node.value.startsWith("#/$defs/")) {
        found.add(this.findDeclaration(parsePointer(node.value)?.[1] ?? ""));
      }
      forEachChild(node, visit);
    };
    for (const node of nodes) visit(node);
    return [...found].filter((declaration) => declaration !== undefined);
  }

  private print(declaration: TypeDeclaration): PrintedDeclaration {
    const { name, keywords, type, start, end } = declaration;
    const parameters = declaration.parameters?.map(({ text }) => text);
    const annotatedType: TypeNode =
      keywords.length === 0 ? type : { kind: "annotated", type, keywords: [...keywords], start, end };
    const parts = [type];
    forEachInKeywords(keywords, (node) => parts.push(node));
    const printedName = printDeclaredName(name.text, name.quoted && isBuiltInName(name.text));
    return {
      key:
        parameters === undefined
          ? printedName
          : `${printedName}<${parameters.map((parameter) => printDeclaredName(parameter)).join(", ")}>`,
      compact: printType(annotatedType),
      documented:
        declaration.doc !== undefined || hasDocComments(annotatedType)
          ? printDeclaration(declaration, { docs: true })
          : undefined,
      uses: this.findReferencedDeclarations(parts, parameters),
    };
  }
}

export function hasDocComments(node: TypeNode): boolean {
  let found =
    node.kind === "described" || (node.kind === "object" && node.members.items.some(({ doc }) => doc !== undefined));
  forEachChild(node, (child) => {
    found ||= hasDocComments(child);
  });
  return found;
}
