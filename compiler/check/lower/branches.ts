// Type operators work on syntax, so that a type can apply one to itself, as in `type A = { a: int, b: A["a"] }`.
import type {
  AnnotatedNode,
  BoundedNode,
  CompositeNode,
  Keyword,
  PatternNode,
  ReferenceNode,
  Span,
  TypeNode,
} from "../../../grammar/syntax.js";
import { getOrInsert } from "../../collections.js";
import { KEYWORDS } from "../../schema/keywords.js";
import type { Scope, ScopedType, TypeBinding } from "../scope.js";
import { expandOperator } from "./expanded-operators.js";
import { bindArgument, bindArguments } from "./generic.js";
import { getBuiltInName, resolveTypeName } from "./resolve.js";

/** Builds syntax at `span` from types of any scope. Each of those is embedded as a generated type parameter. */
export class TypeBuilder {
  private readonly bindings = new Map<string, TypeBinding>();
  private readonly span: Span;

  constructor(
    private readonly scope: Scope,
    { start, end }: Span,
  ) {
    this.span = { start, end };
  }

  embed({ node, scope }: ScopedType): TypeNode {
    if (node.kind === "literal" || node.kind === "number") return { ...node, ...this.span };
    const name = `\0${(this.scope.bindings?.size ?? 0) + this.bindings.size}`;
    this.bindings.set(name, bindArgument(node, scope));
    return this.createReference(name);
  }

  createReference(name: string, items?: TypeNode[]): ReferenceNode {
    const args = items && { items, multiline: false, incomplete: false, ...this.span };
    return { kind: "reference", name, quoted: false, args, ...this.span };
  }

  createLiteral(value: string | boolean): TypeNode {
    return { kind: "literal", value, ...this.span };
  }

  /** Omits repeated literals. A union of nothing is `never`. */
  createUnion(types: readonly TypeNode[]): TypeNode {
    const getKey = (type: TypeNode): unknown =>
      type.kind === "literal" ? JSON.stringify(type.value) : type.kind === "number" ? type.text : type;
    const operands = [...new Map(types.map((type) => [getKey(type), type])).values()];
    if (operands.length < 2) return operands[0] ?? this.createReference("never");
    return { kind: "union", operands, multiline: false, ...this.span };
  }

  annotate(type: TypeNode, keywords: readonly Keyword[]): TypeNode {
    return keywords.length === 0 ? type : { kind: "annotated", type, keywords: [...keywords], ...this.span };
  }

  finish(node: TypeNode): ScopedType {
    const { scope, bindings } = this;
    return {
      node,
      scope: bindings.size === 0 ? scope : { ...scope, bindings: new Map([...(scope.bindings ?? []), ...bindings]) },
    };
  }
}

/** Returns the placeholder for a type that depends on a type parameter or has an error. */
export function createUnresolvedType({ node: { start, end }, scope }: ScopedType): ScopedType {
  return { node: { kind: "missing", start, end }, scope };
}

/**
 * Returns the result of `substitute` for `type`, which is computed once. An operator reads its operand several times, so
 * nested operators would otherwise take exponential time.
 */
export function memoizeSubstitution({ node, scope }: ScopedType, substitute: () => ScopedType): ScopedType {
  const { state } = scope;
  const results = getOrInsert(state.substitutions, scope, () => new Map<TypeNode, ScopedType>());
  state.bodyReadCount++;
  const result = results.get(node) ?? substitute();
  // An unresolved operand may only be in progress, and reading it sets `needsArguments`.
  if (result.node.kind !== "missing") results.set(node, result);
  return result;
}

/** Returns what a name, a parameter or an expanded operator stands for, and undefined for any other type. */
export function findAliasedType(type: ScopedType): ScopedType | undefined {
  const { node, scope } = type;
  if (node.kind === "described") return { node: node.type, scope };
  if (node.kind !== "reference") return expandOperator(type);
  const resolved = resolveTypeName(node, scope);
  switch (resolved?.kind) {
    case "named":
    case "generic":
      return memoizeSubstitution(type, () => {
        const { declared } = resolved;
        const bodyScope = resolved.kind === "named" ? declared.scope : bindArguments(declared, node, scope).scope;
        const { type: body, keywords } = declared.syntax;
        return { node: new TypeBuilder(bodyScope, body).annotate(body, keywords), scope: bodyScope };
      });
    case "parameter":
      scope.state.needsArguments ||= resolved.binding.argument === undefined;
      return resolved.binding.argument ?? createUnresolvedType(type);
    default:
      return resolved === undefined ? createUnresolvedType(type) : expandOperator(type);
  }
}

/**
 * Returns `type` without the union branches for which `keep` is false, or undefined if none is left. A part that loses
 * nothing stays as it is written, and so keeps its name. `keep` also gets each unresolved part, as a `missing` node.
 */
export function filterBranches(
  type: ScopedType,
  keep: (branch: ScopedType) => boolean,
  name = type,
): ScopedType | undefined {
  const { expansion } = type.scope.state;
  expansion.enterLevel();
  expansion.addCost({ size: 1, height: 0 });
  const result = filterNode(type, keep, name);
  expansion.leaveLevel();
  return result;
}

/** `name` is the outermost name or annotation of `type`, which `keep` gets if `type` is no union. */
function filterNode(type: ScopedType, keep: (branch: ScopedType) => boolean, name: ScopedType): ScopedType | undefined {
  const { node, scope } = type;
  const builder = new TypeBuilder(scope, node);
  const aliased = findAliasedType(type) ?? expandEnumKeyword(type);
  if (aliased !== undefined) {
    const result = filterBranches(aliased, keep, name);
    return result === aliased ? type : result;
  }
  if (node.kind === "intersection") return filterIntersection(node, type, keep, name);
  if (isWrapper(node) && node.type !== undefined) {
    const inner = { node: node.type, scope };
    const result = filterBranches(inner, keep, name);
    if (result === inner || result === undefined) return result && type;
    const embedded = builder.embed(result);
    if (node.kind !== "annotated") return builder.finish({ ...node, type: embedded });
    return builder.finish(
      builder.annotate(
        embedded,
        node.keywords.filter((keyword) => survivesFilter(keyword, result)),
      ),
    );
  }
  const operands = listOperands(node, builder);
  if (operands === undefined) return keep(node.kind === "missing" ? type : name) ? type : undefined;
  const results = operands.map((operand) => filterBranches({ node: operand, scope }, keep));
  if (results.every((result, index) => result?.node === operands[index])) return type;
  const remaining = results.filter((result) => result !== undefined);
  if (remaining.length < 2) return remaining[0];
  const nodes = remaining.map((result) => builder.embed(result));
  return builder.finish(node.kind === "union" ? builder.createUnion(nodes) : builder.createReference("OneOf", nodes));
}

/** Rewrites `T @enum("a", "b")` to `("a" | "b") & T`, and returns undefined for any other type. */
function expandEnumKeyword({ node, scope }: ScopedType): ScopedType | undefined {
  if (node.kind !== "annotated") return undefined;
  const keyword = node.keywords.find(({ name }) => name.text === "enum");
  const [first, ...others] = keyword?.args?.items ?? [];
  const values = first?.kind === "tuple" && others.length === 0 ? first.elements.items : first && [first, ...others];
  if (!values?.every(({ kind }) => kind === "literal" || kind === "number")) return undefined;
  const builder = new TypeBuilder(scope, node);
  const operands = [builder.createUnion(values), node.type ?? builder.createReference("unknown")];
  const type: TypeNode = { kind: "intersection", operands, multiline: false, start: node.start, end: node.end };
  const otherKeywords = node.keywords.filter((other) => other !== keyword);
  return { node: builder.annotate(type, otherKeywords), scope };
}

/** Filters `Base & (A | B)` as `(Base & A) | (Base & B)`. */
function filterIntersection(
  node: CompositeNode,
  type: ScopedType,
  keep: (branch: ScopedType) => boolean,
  name: ScopedType,
): ScopedType | undefined {
  const { scope } = type;
  const index = node.operands.findIndex((operand) => mayHaveBranches({ node: operand, scope }));
  if (index < 0) return keep(name) ? type : undefined;
  const replaceUnion = (replacement: ScopedType): ScopedType => {
    const builder = new TypeBuilder(scope, node);
    return builder.finish({ ...node, operands: node.operands.with(index, builder.embed(replacement)) });
  };
  const union = { node: node.operands[index] as TypeNode, scope };
  const result = filterBranches(union, (branch) =>
    keep(branch.node.kind === "missing" ? branch : replaceUnion(branch)),
  );
  return result === union ? type : result && replaceUnion(result);
}

/** Whether `type` is a union or is unresolved, or is an intersection with such an operand. */
function mayHaveBranches(type: ScopedType): boolean {
  const { node, scope } = unwrapType(type);
  if (node.kind !== "intersection")
    return node.kind === "missing" || listOperands(node, new TypeBuilder(scope, node)) !== undefined;
  scope.state.expansion.enterLevel();
  scope.state.expansion.addCost({ size: 1, height: 0 });
  const result = node.operands.some((operand) => mayHaveBranches({ node: operand, scope }));
  scope.state.expansion.leaveLevel();
  return result;
}

function isWrapper(node: TypeNode): node is AnnotatedNode | BoundedNode | PatternNode {
  return node.kind === "annotated" || node.kind === "bounded" || node.kind === "pattern";
}

/** `node` is not an alias, so a reference is a built-in. */
function listOperands(node: TypeNode, builder: TypeBuilder): readonly TypeNode[] | undefined {
  if (node.kind === "union") return node.operands;
  if (node.kind !== "reference") return undefined;
  if (node.name === "boolean" || node.name === "bool")
    return [true, false].map((value) => builder.createLiteral(value));
  return node.name === "OneOf" ? node.args?.items : undefined;
}

/** Constraints and encodings still apply to the remaining branches. A default or a `mapping` may name a removed one. */
function survivesFilter({ name, args }: Keyword, { node }: ScopedType): boolean {
  const isUnion = node.kind === "union" || (node.kind === "reference" && node.name === "OneOf");
  if (name.text === "discriminator") return isUnion && args?.items[0]?.kind === "literal";
  return (
    /^(?:readOnly|writeOnly|deprecated|content[A-Z]\w*)$/.test(name.text) || KEYWORDS.get(name.text)?.asserts === true
  );
}

/** Returns the branches of a union, or `type` alone. Returns undefined if a part is unresolved. */
export function listBranches(type: ScopedType): ScopedType[] | undefined {
  const branches: ScopedType[] = [];
  filterBranches(type, (branch) => branches.push(branch) > 0);
  return branches.some(({ node }) => node.kind === "missing") ? undefined : branches;
}

/**
 * Follows names and removes annotations, up to the syntax that defines the type.
 *
 * @param removedKeywords - Receives the keywords of those annotations.
 */
export function unwrapType(type: ScopedType, removedKeywords?: Keyword[]): ScopedType {
  const { node, scope } = type;
  if (node.kind === "annotated") removedKeywords?.push(...node.keywords);
  const inner = isWrapper(node) ? node.type && { node: node.type, scope } : findAliasedType(type);
  if (inner === undefined) return type;
  scope.state.expansion.enterLevel();
  const result = unwrapType(inner, removedKeywords);
  scope.state.expansion.leaveLevel();
  return result;
}

/** The item types of an array or a tuple. */
export interface ItemTypes {
  /** The elements of a tuple, of which the first `requiredCount` must be present. */
  readonly prefix: readonly ScopedType[];
  readonly requiredCount: number;
  /** The type of all further items. */
  readonly rest: ScopedType | undefined;
}

/** Returns undefined unless `type` is an array or a tuple. */
export function findItemTypes(type: ScopedType): ItemTypes | undefined {
  const { node, scope } = unwrapType(type);
  if (node.kind === "tuple") {
    const { items } = node.elements;
    const rest = items.find((item) => item.kind === "rest");
    const elements = items.filter(({ kind }) => kind !== "rest");
    return {
      prefix: elements.map((item) => ({ node: item.kind === "optional" ? item.type : item, scope })),
      requiredCount: elements.filter(({ kind }) => kind !== "optional").length,
      rest: rest?.kind === "rest" ? findArrayItem({ node: rest.type, scope }) : undefined,
    };
  }
  const rest = findArrayItem({ node, scope });
  return rest && { prefix: [], requiredCount: 0, rest };
}

function findArrayItem(type: ScopedType): ScopedType | undefined {
  const { node, scope } = unwrapType(type);
  const isLength = node.kind === "array" && node.range && getBuiltInName(node.type, scope) === "string";
  const isGeneric = node.kind === "reference" && node.name === "Array";
  const item = node.kind === "array" ? node.type : isGeneric ? node.args?.items[0] : undefined;
  return item === undefined || isLength ? undefined : { node: item, scope };
}
