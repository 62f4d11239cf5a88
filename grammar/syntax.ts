/** Offsets into the source text, in UTF-16 code units. Nodes that a program builds use 0 for both. */
export interface Span {
  start: number;
  end: number;
}

export interface Name extends Span {
  text: string;
  /** Written in backticks or as a string. */
  quoted: boolean;
}

export interface Comment extends Span {
  text: string;
  /** `doc` describes the next node. `stray-doc` has doc comment syntax but is attached to no node. */
  role: "plain" | "doc" | "stray-doc";
}

export interface SourceTree {
  statements: Statement[];
  comments: Comment[];
}

/** Items between brackets. */
export interface List<Item> extends Span {
  items: Item[];
  /** The source has a line break after the opening bracket, which the printer preserves. */
  multiline: boolean;
  /** Some items are missing because of a syntax error. */
  incomplete: boolean;
}

/** A declaration or member, with the doc comment and keywords that precede it. */
export interface Prefixed extends Span {
  doc: string | undefined;
  keywords: readonly Keyword[];
}

export type Statement =
  ImportDeclaration | TypeDeclaration | RootDeclaration | BlockDeclaration | SignatureNode | OptionNode;

/** `import { Money, Page as Paged } from "@acme/common"` */
export interface ImportDeclaration extends Prefixed {
  kind: "import";
  specifiers: List<ImportSpecifier>;
  /** The package name or the relative path. It is empty after a syntax error. */
  source: Name;
}

export interface ImportSpecifier extends Span {
  name: Name;
  alias: Name | undefined;
}

/** The syntax of `type Name<Parameters> = ...`. */
export interface TypeDeclaration extends Prefixed {
  kind: "type";
  name: Name;
  /** The name in the source, if the linker has qualified `name` because it collides with another. */
  sourceName?: string;
  /** Set for `const NAME = value`, which shares the namespace of types. */
  isConstant?: true;
  parameters: Name[] | undefined;
  type: TypeNode;
}

/** `schema T` */
export interface RootDeclaration extends Prefixed {
  kind: "schema";
  type: TypeNode;
}

export interface BlockDeclaration extends Prefixed {
  kind: "server" | "group";
  name: Name;
  body: List<Statement>;
}

/** The syntax of a capability or webhook declaration, such as `read get(id: string): Invoice`. */
export interface SignatureNode extends Prefixed {
  kind: "signature";
  /** The words before the name, such as `idempotent`, `async?`, `write` or `webhook`. */
  modifiers: Name[];
  name: Name;
  parameters: List<Member>;
  output: TypeNode | undefined;
  options: List<Statement> | undefined;
}

/** `name: value` in a server, a group or a capability's options. */
export interface OptionNode extends Prefixed {
  kind: "option";
  name: Name;
  value: TypeNode;
}

/** `@name` or `@name(arguments)`. A quoted name always takes a JSON value, never a type. */
export interface Keyword extends Span {
  name: Name;
  args: List<TypeNode> | undefined;
}

/** A type or a JSON value. A value has the syntax of its literal type, so one grammar parses both. */
export type TypeNode =
  | ReferenceNode
  | LiteralNode
  | NumberNode
  | ObjectNode
  | TupleNode
  | ArrayNode
  | IndexedNode
  | KeyOfNode
  | BoundedNode
  | PatternNode
  | AnnotatedNode
  | CompositeNode
  | DescribedNode
  | RangeNode
  | TupleElementNode
  | MissingNode;

/** A built-in, a named type or a type parameter, with optional type arguments. */
export interface ReferenceNode extends Span {
  kind: "reference";
  name: string;
  quoted: boolean;
  args: List<TypeNode> | undefined;
}

export interface LiteralNode extends Span {
  kind: "literal";
  value: string | boolean | null;
}

export interface NumberNode extends Span {
  kind: "number";
  /** The number in JSON syntax, unrounded. */
  text: string;
}

export interface ObjectNode extends Span {
  kind: "object";
  untyped: boolean;
  members: List<Member>;
}

export interface TupleNode extends Span {
  kind: "tuple";
  elements: List<TypeNode>;
}

/** `T?` or `...T`, in a tuple. */
export interface TupleElementNode extends Span {
  kind: "optional" | "rest";
  type: TypeNode;
}

/** `T[]` or `T[1..100]` */
export interface ArrayNode extends Span {
  kind: "array";
  type: TypeNode;
  range: RangeNode | undefined;
}

/** `T["name"]`, or `T[number]` for the items of an array. */
export interface IndexedNode extends Span {
  kind: "indexed";
  type: TypeNode;
  key: TypeNode;
}

/** `keyof T` */
export interface KeyOfNode extends Span {
  kind: "keyof";
  type: TypeNode;
}

/** `T(1..100)` */
export interface BoundedNode extends Span {
  kind: "bounded";
  type: TypeNode;
  range: RangeNode;
}

/** `T /pattern/` */
export interface PatternNode extends Span {
  kind: "pattern";
  type: TypeNode;
  /** The regular expression, with `\/` unescaped to `/`. */
  pattern: string;
  /** The position of the literal, with its slashes. */
  patternSpan: Span;
}

/** `T @a @b(1)`. Keywords with no type before them constrain `unknown`. */
export interface AnnotatedNode extends Span {
  kind: "annotated";
  type: TypeNode | undefined;
  keywords: Keyword[];
}

/** `A | B` or `A & B`, with two operands or more. */
export interface CompositeNode extends Span {
  kind: "union" | "intersection";
  operands: TypeNode[];
  /** The source starts with the operator on a new line, which the printer preserves. */
  multiline: boolean;
}

/** A union branch, operand, tuple element or argument with a doc comment. */
export interface DescribedNode extends Span {
  kind: "described";
  doc: string;
  type: TypeNode;
}

/** `1..100`. As a type it is valid only as the second argument of `Array`. */
export interface RangeNode extends Span {
  kind: "range";
  /** A reference names a constant, which the linker replaces with its value. */
  min: NumberNode | ReferenceNode | undefined;
  max: NumberNode | ReferenceNode | undefined;
}

/** A placeholder for a type that is missing because of a syntax error. */
export interface MissingNode extends Span {
  kind: "missing";
}

export type Member = PropertyMember | IndexMember | SpreadMember;

export interface PropertyMember extends Prefixed {
  kind: "property";
  name: Name;
  optional: boolean;
  /** Absent in `currency = "EUR"`. */
  type: TypeNode | undefined;
  default: TypeNode | undefined;
}

/** `[string]: T` */
export interface IndexMember extends Prefixed {
  kind: "index";
  key: TypeNode;
  type: TypeNode;
}

/** `...Base`, or `...` alone, which allows additional properties. */
export interface SpreadMember extends Prefixed {
  kind: "spread";
  type: TypeNode | undefined;
}
