import { printType } from "../../grammar/print/index.js";
import type { TypeDeclaration, TypeNode } from "../../grammar/syntax.js";
import { DeclarationPrinter } from "../emit/discovery/declaration-printer.js";
import type { Model } from "../model.js";
import { stripAnnotations } from "./strip-annotations.js";

export interface RenderedType {
  readonly text: string;
  readonly documented: string;
  readonly uses: readonly TypeDeclaration[];
}

export interface TypeSelection {
  /** Always rendered, with every type that they reach. */
  readonly required: readonly TypeDeclaration[];
  /** Rendered breadth-first with the types that they reach, while `characterBudget` lasts. */
  readonly optional: readonly TypeDeclaration[];
  /** Applies only to the `optional` types. */
  readonly characterBudget: number;
  readonly form: "text" | "documented";
  readonly includes?: ((declaration: TypeDeclaration) => boolean) | undefined;
}

/** Renders type declarations for a language model, memoizing each. */
export class TypeRenderer {
  private readonly printer: DeclarationPrinter;
  private readonly cache = new Map<TypeDeclaration, RenderedType>();

  constructor(model: Model) {
    this.printer = DeclarationPrinter.fromModel(model);
  }

  findReferencedDeclarations(nodes: readonly TypeNode[]): TypeDeclaration[] {
    return this.printer.findReferencedDeclarations(nodes);
  }

  renderType(declaration: TypeDeclaration): RenderedType {
    const rendered = this.cache.get(declaration) ?? this.print(declaration);
    this.cache.set(declaration, rendered);
    return rendered;
  }

  /**
   * Renders the selected types. `isComplete` is false if one exceeded the budget: in a large API, a result reaches
   * nearly every type.
   */
  renderSelection({ required, optional, characterBudget, form, includes = () => true }: TypeSelection): {
    lines: string[];
    declarations: ReadonlySet<TypeDeclaration>;
    isComplete: boolean;
  } {
    const selected = new Set(required.filter(includes));
    for (const declaration of selected)
      for (const used of this.renderType(declaration).uses) if (includes(used)) selected.add(used);
    const lines = Array.from(selected, (declaration) => this.renderType(declaration)[form]);
    const queue = new Set(optional);
    let [remainingBudget, isWhole] = [characterBudget, true];
    for (const declaration of queue) {
      if (selected.has(declaration) || !includes(declaration)) continue;
      const { [form]: line, uses } = this.renderType(declaration);
      isWhole &&= line.length <= remainingBudget;
      if (line.length > remainingBudget) continue;
      remainingBudget -= line.length;
      lines.push(line);
      selected.add(declaration);
      for (const used of uses) queue.add(used);
    }
    return { lines, declarations: selected, isComplete: isWhole };
  }

  private print(declaration: TypeDeclaration): RenderedType {
    const { type, keywords, parameters, start, end } = declaration;
    const { key, compact, documented } = this.printer.getPrinted(declaration);
    const stripped = stripAnnotations({ kind: "annotated", type, keywords: [...keywords], start, end });
    return {
      text: `type ${key} = ${printType(stripped)}`,
      documented: documented ?? `type ${key} = ${compact}`,
      uses: this.printer.findReferencedDeclarations(
        [stripped],
        parameters?.map(({ text }) => text),
      ),
    };
  }
}
