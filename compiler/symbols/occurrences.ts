import { printDeclaredName, printMemberName, printOptionName, printStringLiteral } from "../../grammar/print/tokens.js";
import type * as S from "../../grammar/syntax.js";
import { forEachChild, forEachInMember } from "../../grammar/walk.js";
import { isBuiltInName } from "../check/built-ins.js";
import { groupBy, memoize } from "../collections.js";
import { KEYWORDS } from "../schema/keywords.js";
import { encodePointerSegment, parsePointer } from "../schema/references.js";
import type { ParsedFile } from "../source.js";
import { forEachParameterUse } from "./parameter-uses.js";
import { findUnparsedReferences } from "./tokens.js";

export type OccurrenceRole =
  | ("server" | "group" | "capability" | "modifier" | "option" | "restKey" | "keyword")
  | ("type" | "typeParameter" | "parameter" | "member")
  /** A key in a JSON value, and an unquoted identifier that stands for a string. */
  | ("key" | "word");

/** One occurrence of a name in the source. The span includes its quotes. */
export interface Occurrence extends S.Span {
  readonly role: OccurrenceRole;
  readonly name: string;
  readonly isDeclaration: boolean;
  /** The innermost declaration that contains it. */
  readonly owner: S.Statement;
  /** The server or group that the owner is, or is in. */
  readonly block: S.BlockDeclaration | undefined;
  /** The type reference or the property that it names. */
  readonly node: S.TypeNode | S.PropertyMember | undefined;
  /** Formats a replacement name for this position, with the quoting that it needs. */
  readonly formatName: NameFormatter;
}

type NameFormatter = (name: string) => string;

const formatTypeName: NameFormatter = (name) => printDeclaredName(name, isBuiltInName(name));
const formatPropertyName: NameFormatter = (text) => printMemberName({ text, quoted: false, start: 0, end: 0 });
/** Formats a string in a `rest` option, without quotes where the syntax allows that. */
export const formatBareWord: NameFormatter = (text) =>
  /^(?:true|false|null)$/.test(text)
    ? printStringLiteral(text)
    : printOptionName({ text, quoted: false, start: 0, end: 0 });
const PARAMETER_USE_FORMATTERS = {
  key: formatPropertyName,
  word: formatBareWord,
  string: printStringLiteral,
  inString: (name) => printStringLiteral(name).slice(1, -1).replaceAll("'", "\\'"),
} satisfies Record<string, NameFormatter>;

const POINTER = /^(#\/(?:\$defs|components\/schemas)\/)([^/]*)(.*)$/s;
/** The keywords whose values are data, in which a string is never a JSON Pointer to a type. */
const DATA_KEYWORDS: ReadonlySet<string> = new Set(["default", "example", "examples", "const", "enum"]);

const occurrenceCache = new WeakMap<S.SourceTree, readonly Occurrence[]>();

/** Every name in the file, in source order. */
export function getOccurrences(file: ParsedFile): readonly Occurrence[] {
  const occurrences = occurrenceCache.get(file.tree) ?? new OccurrenceCollector(file).collect();
  occurrenceCache.set(file.tree, occurrences);
  return occurrences;
}

const typeReferenceCache = new WeakMap<S.SourceTree, readonly Occurrence[]>();

/** Returns only the references to declared types, which are a tenth of all occurrences. */
export function getTypeReferences(file: ParsedFile): readonly Occurrence[] {
  const occurrences = typeReferenceCache.get(file.tree) ?? new OccurrenceCollector(file, true).collect();
  typeReferenceCache.set(file.tree, occurrences);
  return occurrences;
}

/** The type names in one statement. They have no offsets, so they stay valid when `reparse` moves the statement. */
export interface StatementReferences {
  readonly names: readonly string[];
  /** The uses of each of `names`. */
  readonly nodes: readonly (readonly Occurrence["node"][])[];
}

/** Returns the references of a statement other than a block. */
export const getStatementReferences = memoize((statement: S.Statement): StatementReferences => {
  const file = { path: "", text: "", tree: { statements: [statement], comments: [] }, errors: [], aborted: false };
  const byName = groupBy(new OccurrenceCollector(file, true).collect(), ({ name }) => name);
  return { names: [...byName.keys()], nodes: [...byName.values()].map((uses) => uses.map(({ node }) => node)) };
});

/** Returns the occurrence that contains `offset` or ends at it. */
export function findOccurrenceAt(file: ParsedFile, offset: number): Occurrence | undefined {
  const nearest = getOccurrences(file).findLast(({ start }) => start <= offset);
  return nearest !== undefined && offset <= nearest.end ? nearest : undefined;
}

/** Returns the name of the type that a pointer such as `#/$defs/Money/properties/amount` leads into. */
export function findPointerName(pointer: string): string | undefined {
  const segment = POINTER.exec(pointer)?.[2];
  return segment === undefined ? undefined : parsePointer(`#/${segment}`)?.[0];
}

/** Returns a pointer to a type, such as `#/$defs/Money/properties/amount`, with `name` as the type's name. */
export function renamePointer(pointer: string, name: string): string {
  return pointer.replace(
    POINTER,
    (_match, before: string, _name, after: string) => before + encodePointerSegment(name) + after,
  );
}

class OccurrenceCollector {
  private readonly occurrences: Occurrence[] = [];
  private owner!: S.Statement;
  private block: S.BlockDeclaration | undefined;
  /** The start offsets of the parameter names in the current option. */
  private readonly parameterUses = new Set<number>();

  constructor(
    private readonly file: ParsedFile,
    private readonly onlyTypeNames = false,
  ) {}

  collect(): Occurrence[] {
    const { file, occurrences } = this;
    for (const statement of file.tree.statements) this.visitStatement(statement, undefined, undefined);
    occurrences.sort((a, b) => a.start - b.start);
    if (file.errors.length === 0 || this.onlyTypeNames) return occurrences;
    for (const { reference, after } of findUnparsedReferences(file, occurrences)) {
      ({ owner: this.owner, block: this.block } = after);
      this.visitType(reference);
    }
    return occurrences.sort((a, b) => a.start - b.start);
  }

  private addOccurrence(
    role: OccurrenceRole,
    name: string,
    { start, end }: S.Span,
    isDeclaration = false,
    node?: Occurrence["node"],
    formatName: NameFormatter = printDeclaredName,
  ): void {
    if (this.onlyTypeNames && (role !== "type" || isDeclaration)) return;
    // A node that a program has built has an empty span, and the linker must still find it.
    if (start < end || this.onlyTypeNames)
      this.occurrences.push({
        role,
        name,
        start,
        end,
        isDeclaration,
        owner: this.owner,
        block: this.block,
        node,
        formatName,
      });
  }

  private visitStatement(
    node: S.Statement,
    parent: S.Statement | undefined,
    block: S.BlockDeclaration | undefined,
  ): void {
    this.owner = node.kind === "option" ? (parent ?? node) : node;
    this.block = node.kind === "server" || node.kind === "group" ? node : block;
    this.visitKeywords(node.keywords);
    if (node.kind === "option") this.visitOption(node);
    else if (node.kind === "schema") this.visitType(node.type);
    else if (node.kind === "import") {
      for (const { name, alias } of this.onlyTypeNames ? [] : node.specifiers.items) {
        this.addOccurrence("type", name.text, name, false, undefined, formatTypeName);
        if (alias !== undefined) this.addOccurrence("type", alias.text, alias, true, undefined, formatTypeName);
      }
    } else if (node.kind === "type") {
      this.addOccurrence("type", node.name.text, node.name, true, undefined, formatTypeName);
      for (const name of node.parameters ?? [])
        this.addOccurrence("typeParameter", name.text, name, true, undefined, formatTypeName);
      this.visitType(node.type);
    } else if (node.kind === "signature") {
      for (const word of node.modifiers) this.addOccurrence("modifier", word.text, word);
      this.addOccurrence("capability", node.name.text, node.name, true);
      this.visitMembers(node.parameters.items, "parameter");
      if (node.output !== undefined) this.visitType(node.output);
      for (const option of node.options?.items ?? []) this.visitStatement(option, node, block);
    } else {
      if (node.name.text !== "") this.addOccurrence(node.kind, node.name.text, node.name, true);
      for (const statement of node.body.items) this.visitStatement(statement, node, node);
    }
  }

  private visitOption(option: S.OptionNode): void {
    const { name, value } = option;
    this.addOccurrence("option", name.text, name);
    this.parameterUses.clear();
    forEachParameterUse(option, this.file.text, (use, span, form) => {
      this.parameterUses.add(span.start);
      this.addOccurrence("parameter", use, span, false, undefined, PARAMETER_USE_FORMATTERS[form]);
    });
    if (name.text === "params" && value.kind === "object") this.visitMembers(value.members.items, "parameter");
    else if (name.text === "params" || name.text === "dryRun") this.visitType(value);
    else if (name.text === "errors") this.visitTypeEntries(value);
    else if (name.text !== "rest" || value.kind !== "object")
      this.visitValue(value, name.text === "openapi", name.text === "pagination");
    else {
      for (const member of value.members.items) {
        if (member.kind !== "property" || member.type === undefined) continue;
        this.addOccurrence("restKey", member.name.text, member.name);
        if (member.name.text === "status") this.visitTypeEntries(member.type);
        else this.visitValue(member.type, !DATA_KEYWORDS.has(member.name.text), true);
      }
    }
  }

  private readonly visitType = (node: S.TypeNode): void => {
    if (node.kind === "reference") {
      const { name, start, end, args } = node;
      const isParameter = this.owner.kind === "type" && this.owner.parameters?.some(({ text }) => text === name);
      // `(A)[1..2]` is read as an `Array` that has no name in the source.
      const nameEnd =
        args === undefined
          ? end
          : args.start === start
            ? start
            : start + this.file.text.slice(start, args.start).trimEnd().length;
      this.addOccurrence(
        isParameter ? "typeParameter" : "type",
        name,
        { start, end: nameEnd },
        false,
        node,
        formatTypeName,
      );
    }
    if (node.kind === "object") this.visitMembers(node.members.items, "member");
    else if (node.kind !== "annotated") forEachChild(node, this.visitType);
    else {
      if (node.type !== undefined) this.visitType(node.type);
      this.visitKeywords(node.keywords);
    }
  };

  private visitMembers(members: readonly S.Member[], role: OccurrenceRole): void {
    for (const member of members) {
      this.visitKeywords(member.keywords);
      if (member.kind === "property")
        this.addOccurrence(role, member.name.text, member.name, true, member, formatPropertyName);
      if (member.kind === "index") this.visitType(member.key);
      if (member.type !== undefined) this.visitType(member.type);
      if (member.kind === "property" && member.default !== undefined) this.visitValue(member.default, false);
    }
  }

  private visitKeywords(keywords: readonly S.Keyword[]): void {
    for (const { name, args } of keywords) {
      this.addOccurrence("keyword", name.text, name);
      const takes = name.quoted ? undefined : KEYWORDS.get(name.text)?.takes;
      for (const arg of args?.items ?? []) {
        if (takes === "a type" || takes === "one or more types") this.visitType(arg);
        else if (takes === "an object of types") this.visitTypeEntries(arg);
        else this.visitValue(arg, !DATA_KEYWORDS.has(name.text));
        if (name.text === "discriminator") this.visitMapping(arg);
      }
    }
  }

  /** The `mapping` of a discriminator may give a type by its bare name. */
  private visitMapping(discriminator: S.TypeNode): void {
    for (const member of discriminator.kind === "object" ? discriminator.members.items : []) {
      if (member.kind !== "property" || !/^(?:mapping|defaultMapping)$/.test(member.name.text)) continue;
      for (const { type } of member.type?.kind === "object" ? member.type.members.items : [member])
        if (type?.kind === "literal" && typeof type.value === "string" && !type.value.includes("/"))
          this.addOccurrence("type", type.value, type, false, type, printStringLiteral);
    }
  }

  private visitTypeEntries(node: S.TypeNode): void {
    if (node.kind === "object") for (const member of node.members.items) forEachInMember(member, this.visitType);
  }

  /** With `allowsWords` an identifier is a string, and otherwise it names a constant. */
  private visitValue(node: S.TypeNode, allowsPointers: boolean, allowsWords = false): void {
    if (this.parameterUses.has(node.start)) return;
    if (node.kind === "literal" && typeof node.value === "string" && allowsPointers)
      this.visitPointer(node, node.value);
    else if (node.kind === "reference" && node.args === undefined) {
      if (allowsWords) this.addOccurrence("word", node.name, node);
      else this.visitType(node);
    }
    for (const member of node.kind === "object" ? node.members.items : []) {
      if (member.kind === "property" && !this.parameterUses.has(member.name.start))
        this.addOccurrence("key", member.name.text, member.name);
    }
    forEachChild(node, (child) => this.visitValue(child, allowsPointers, allowsWords));
  }

  /** A string such as `"#/$defs/Money"` names a type too. */
  private visitPointer(node: S.LiteralNode, text: string): void {
    const name = findPointerName(text);
    const formatName: NameFormatter = (newName) => printStringLiteral(renamePointer(text, newName));
    if (name !== undefined) this.addOccurrence("type", name, node, false, node, formatName);
  }
}
