import type { Keyword, Member, TypeNode } from "./syntax.js";

type NodeMapper = (node: object) => object | undefined;
type ChildVisitor = (child: TypeNode) => void;

/** Calls `visit` with each type or value directly inside `node`, in source order. */
export function forEachChild(node: TypeNode, visit: ChildVisitor): void {
  switch (node.kind) {
    case "reference":
      if (node.args !== undefined) for (const arg of node.args.items) visit(arg);
      return;
    case "object":
      for (const member of node.members.items) forEachInMember(member, visit);
      return;
    case "tuple":
      for (const element of node.elements.items) visit(element);
      return;
    case "union":
    case "intersection":
      for (const operand of node.operands) visit(operand);
      return;
    case "annotated":
      if (node.type !== undefined) visit(node.type);
      forEachInKeywords(node.keywords, visit);
      return;
    case "indexed":
      visit(node.type);
      visit(node.key);
      return;
    case "range":
      for (const bound of [node.min, node.max]) if (bound?.kind === "reference") visit(bound);
      return;
    case "array":
    case "bounded":
      visit(node.type);
      if (node.range !== undefined) forEachChild(node.range, visit);
      return;
    case "keyof":
    case "pattern":
    case "described":
    case "optional":
    case "rest":
      visit(node.type);
  }
}

/** Calls `visit` with the keyword arguments, key type, type and default of `member`. */
export function forEachInMember(member: Member, visit: ChildVisitor): void {
  forEachInKeywords(member.keywords, visit);
  if (member.kind === "index") visit(member.key);
  if (member.type !== undefined) visit(member.type);
  if (member.kind === "property" && member.default !== undefined) visit(member.default);
}

/** Calls `visit` with each argument of `keywords`. */
export function forEachInKeywords(keywords: readonly Keyword[], visit: ChildVisitor): void {
  for (const { args } of keywords) if (args !== undefined) for (const arg of args.items) visit(arg);
}

/**
 * Returns `root` with the properties from `getPatch` assigned to each node inside it. Nothing is mutated: only the
 * patched nodes and their ancestors are copied.
 *
 * @param getReplacement - Is called before a node's children are visited. If it returns a node, they are skipped.
 */
export function patchNodes<Node extends object>(
  root: Node,
  getPatch: NodeMapper | undefined,
  getReplacement?: NodeMapper,
): Node {
  const replacement = getReplacement?.(root);
  if (replacement !== undefined) return replacement as Node;
  let copy: Node | undefined;
  for (const key in root) {
    const child = root[key];
    const patched = typeof child === "object" && child !== null ? patchNodes(child, getPatch, getReplacement) : child;
    if (patched === child) continue;
    copy ??= Array.isArray(root) ? ([...root] as Node) : { ...root };
    copy[key] = patched;
  }
  const patch = getPatch?.(root);
  return patch === undefined ? (copy ?? root) : { ...(copy ?? root), ...patch };
}
