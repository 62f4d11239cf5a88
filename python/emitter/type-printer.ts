import {
  ANY,
  type Definition,
  type LiteralValue,
  type PythonType,
  resolveMembers,
  STRING,
  type UnionType,
} from "./python-type.js";
import { formatString, formatValue } from "./syntax.js";

/**
 * `received` accepts enum values and union tags that the API adds later, and `exact` does not at its top level.
 * `argument` accepts none, and takes any sequence or mapping, and a `TypedDict` in place of a model.
 */
export type TypeUsage = "received" | "exact" | "argument";

const IMPORTS: readonly (readonly [name: string, module: string])[] = [
  ["Annotated", "typing"],
  ["Any", "typing"],
  ["Literal", "typing"],
  ["TypeAlias", "typing"],
  ["TypeAliasType", "typing_extensions"],
];
const BASE_TYPES: Readonly<Record<string, string>> = { string: "str", number: "int", boolean: "bool" };

/** Prints the annotations of one module, and records what they need to import. */
export class TypePrinter {
  readonly references = new Set<Definition>();
  /** The members of the enclosing class, which hide built-in types such as `list`. */
  shadowedNames: ReadonlySet<string> = new Set();
  private readonly usedNames = new Set<string>();

  /** @param qualifier - Precedes the name of each model. */
  constructor(private readonly qualifier: "" | "_models.") {}

  /** Returns `name`, such as `Literal` or `_dt.date`, and records its import. */
  use(name: string): string {
    if (this.shadowedNames.has(name)) return this.use(`_builtins.${name}`);
    this.usedNames.add(name.startsWith("_") ? name.slice(0, name.indexOf(".")) : name);
    return name;
  }

  /** @param additions - Further members of the union, such as `None`. */
  print(type: PythonType, usage: TypeUsage, ...additions: string[]): string {
    if (type === ANY) return this.use("Any");
    if (type.kind === "scalar" && additions.length === 0) return this.use(type.name);
    const texts = new Set(this.printMembers(type, usage));
    if (usage === "received" && type.kind !== "scalar") {
      for (const member of resolveMembers(type))
        if (member.kind === "literal") for (const name of getBaseTypes(member.values)) texts.add(this.use(name));
    }
    // To a type checker, a `float` parameter also takes an `int`.
    if (usage === "argument" && texts.has("float")) texts.delete("int");
    if (texts.delete("None")) texts.add("None");
    for (const addition of additions) texts.add(addition);
    return [...texts].join(" | ");
  }

  /** Adds the imports that `other` has recorded. */
  merge(other: TypePrinter): void {
    for (const name of other.usedNames) this.usedNames.add(name);
    for (const definition of other.references) this.references.add(definition);
  }

  /** Returns the import statements of the standard library and of the runtime, for a module in a subpackage. */
  formatImports(): string {
    const { usedNames } = this;
    let text = "from __future__ import annotations\n\n";
    const start = text.length;
    if (usedNames.has("_builtins")) text += "import builtins as _builtins\n";
    if (usedNames.has("_dt")) text += "import datetime as _dt\n";
    if (usedNames.has("_typing")) text += "import typing_extensions as _typing\n";
    if (usedNames.has("_abc")) text += "from collections import abc as _abc\n";
    for (const module of ["typing", "typing_extensions"]) {
      const names = IMPORTS.filter(([name, source]) => source === module && usedNames.has(name)).map(([name]) => name);
      if (names.length > 0) text += `from ${module} import ${names.join(", ")}\n`;
    }
    if (text.length > start) text += "\n";
    if (usedNames.has("_rt")) text += "from .. import _runtime as _rt\n";
    return usedNames.has("_models") ? `${text}from .. import models as _models\n` : text;
  }

  private printMembers(type: PythonType, usage: TypeUsage): string[] {
    const itemUsage = usage === "argument" ? usage : "received";
    switch (type.kind) {
      case "scalar":
        return [this.use(type.name)];
      case "literal":
        return [`${this.use("Literal")}[${type.values.map(formatValue).join(", ")}]`];
      case "reference": {
        const { definition } = type;
        const argumentType = usage === "argument" ? definition.argumentType : undefined;
        if (argumentType === undefined) return [this.printReference(definition)];
        const classNames = definition.fields === undefined ? [] : [this.printReference(definition)];
        return [...classNames, this.printReference(argumentType)];
      }
      case "list": {
        // A `str` would pass for a `Sequence[str]`.
        const container = usage === "argument" && type.item !== STRING && type.item !== ANY ? "_abc.Sequence" : "list";
        return [`${this.use(container)}[${this.print(type.item, itemUsage)}]`];
      }
      case "dict": {
        const container = usage === "argument" ? "_abc.Mapping" : "dict";
        return [`${this.use(container)}[${this.use("str")}, ${this.print(type.item, itemUsage)}]`];
      }
      case "union":
        if (type.discriminator !== undefined && usage !== "argument") return this.printTaggedUnion(type, usage);
        return type.members.flatMap((member) => this.printMembers(member, usage));
    }
  }

  private printTaggedUnion(union: UnionType, usage: TypeUsage): string[] {
    const { wireName, classes } = union.discriminator as NonNullable<UnionType["discriminator"]>;
    const names = [...new Set(classes.values())].map((definition) => this.printReference(definition));
    const entries = Array.from(
      classes,
      ([tag, definition]) => `${formatString(tag)}: ${this.printReference(definition)}`,
    );
    const tagged = `${this.use("_rt.Tagged")}(${formatString(wireName)}, {${entries.join(", ")}})`;
    const others = resolveMembers(union).filter(({ kind }) => kind !== "reference");
    const values = others.flatMap((member) => (member.kind === "literal" ? member.values : []));
    return [
      `${this.use("Annotated")}[${names.join(" | ")} | _rt.UnknownVariant, ${tagged}]`,
      ...(values.length === 0 ? [] : this.printMembers({ kind: "literal", values: [...new Set(values)] }, usage)),
      ...others.flatMap((member) => (member.kind === "literal" ? [] : this.printMembers(member, usage))),
    ];
  }

  private printReference(definition: Definition): string {
    this.references.add(definition);
    return this.qualifier === "" ? definition.name : this.use(this.qualifier + definition.name);
  }
}

/** A boolean constant has no values to be added. */
function getBaseTypes(values: readonly LiteralValue[]): string[] {
  return values.flatMap((value) => (typeof value === "boolean" ? [] : (BASE_TYPES[typeof value] as string)));
}
