import {
  ANY_KIND,
  ANY_NODE,
  BINARY,
  DATE,
  DATE_TIME,
  DECIMAL_PATTERN,
  DEFAULTED,
  type Declaration,
  type DeclarationGraph,
  findStronglyConnectedComponents,
  type GraphNode,
  getConjuncts,
  getPropertyTraits,
  getTaggedUnions,
  Intersection,
  KINDS,
  mergeConjuncts,
  OMITTING_TRAITS,
  READ_ONLY,
  toPascalCase,
  type Union,
  UPLOAD,
  type View,
} from "../../entries/emitter.js";
import {
  ANY,
  BOOLEAN,
  BYTES,
  createArgumentTypes,
  DATE_TIME_TYPE,
  DATE_TYPE,
  DECIMAL_NUMBER,
  DECIMAL_STRING,
  type Definition,
  FILE_INPUT,
  type Field,
  FLOAT,
  findDiscriminators,
  getMembers,
  INTEGER,
  type LiteralValue,
  NONE,
  type Parameter,
  type PythonType,
  STRING,
  type UnionType,
} from "./python-type.js";
import { createNameAllocator, toClassName, toSnakeCase } from "./syntax.js";

/** The traits for which a type has a second class. */
const VARYING_TRAITS = OMITTING_TRAITS | DEFAULTED | UPLOAD;
/** Combining unions multiplies their branches. Beyond this many, the properties of further unions are undeclared. */
const MAX_COMBINED_BRANCHES = 64;
const MAX_DERIVED_NAME_LENGTH = 80;
/** What a module of models imports, and the names that linters reject as ambiguous. */
const RESERVED_CLASS_NAMES = ["Annotated", "Any", "Literal", "TypeAlias", "TypeAliasType", "I", "O"];

/** Where a type occurs. */
interface Location {
  readonly owner: Declaration;
  readonly view: View;
  /** The name of a class that is declared here. */
  readonly name: string;
}

/** Converts the type graph to Python types. An object becomes one flat class of all its `allOf` parts. */
export class TypeConverter {
  private readonly definitions: Definition[] = [];
  private readonly unions: UnionType[] = [];
  private readonly declaredTypes = new Map<Declaration, Map<number, PythonType>>();
  private readonly classes = new Map<string, PythonType>();
  private readonly nodeIds = new Map<GraphNode, number>();
  /** The fields of a class are converted later, so that recursion ends and the call stack stays shallow. */
  private readonly pendingClasses: (() => void)[] = [];

  constructor(graph: DeclarationGraph) {
    const named = new Set(graph.namedTypes.values());
    for (const declaration of findStronglyConnectedComponents(named, ({ targets }) => targets).flat()) {
      this.convertNamed(declaration, declaration.views[0]);
      this.convertPendingClasses();
    }
  }

  /** Converts a result, an event or an error. */
  convertDeclaration(declaration: Declaration, view: View): PythonType {
    return this.convert([declaration.node], { owner: declaration, view, name: toClassName(declaration.name) });
  }

  /**
   * Converts the input of an operation.
   * @param bodyName - The property that is the request body. If it is an unnamed object, its properties replace it.
   */
  convertParameters(input: Declaration, view: View, bodyName: string | undefined): Parameter[] {
    const location = { owner: input, view, name: toClassName(input.name.replace(/Input$/, "")) };
    const object = mergeConjuncts(input.node);
    const { names, required } = object.keys;
    const otherNames = [...names].filter((name) => name !== bodyName);
    const bodyObject = findUnnamedObject(bodyName === undefined ? [] : object.getDeclaredProperty(bodyName));
    const usedNames = new Set(bodyObject && otherNames.map((name) => toSnakeCase(name)));
    if (bodyObject === undefined || [...bodyObject.keys.names].some((name) => usedNames.has(toSnakeCase(name))))
      return this.convertFields(object, location);
    const body = { wireName: bodyName as string, isRequired: required.has(bodyName as string) };
    const properties = this.convertFields(bodyObject, location);
    return [
      ...this.convertFields(object, location, otherNames),
      ...properties.map((field) => ({ ...field, isRequired: field.isRequired && body.isRequired, body })),
    ];
  }

  /** Returns a named type. It is the class itself if `declaration` is an object, and otherwise an alias. */
  convertNamed(declaration: Declaration, view: View): PythonType {
    const key = getViewKey(declaration, view);
    const types = this.declaredTypes.get(declaration) ?? new Map<number, PythonType>();
    const existing = types.get(key);
    if (existing !== undefined) return existing;
    const isFirstView = key === getViewKey(declaration, declaration.views[0]);
    const name = toClassName(declaration.name + (isFirstView ? "" : view.suffix));
    const location = { owner: declaration, view, name };
    const alias = createDefinition(location, getDescription([declaration.node]));
    this.declaredTypes.set(declaration, types.set(key, { kind: "reference", definition: alias }));
    alias.type = this.convert([declaration.node], location);
    const [member, ...others] = getMembers(alias.type).filter((each) => each !== NONE);
    const ownClass = member?.kind === "reference" && others.length === 0 ? member.definition : undefined;
    if (ownClass?.fields !== undefined && ownClass.owner === declaration && !ownClass.isNamed) {
      Object.assign(ownClass, { name, isNamed: isFirstView, description: alias.description });
      types.set(key, alias.type);
    } else {
      alias.isNamed = isFirstView;
      this.definitions.push(alias);
      // Python cannot evaluate `Alias | None` if the alias is `None`.
      if (alias.type === NONE) types.set(key, NONE);
    }
    return types.get(key) as PythonType;
  }

  /**
   * Completes all classes and names them. Call it once, after the last conversion.
   * @param parameters - Those of all methods. Each class that they reach gets a `TypedDict`.
   */
  finish(parameters: readonly Parameter[]): readonly Definition[] {
    const { definitions } = this;
    this.convertPendingClasses();
    removeAliasCycles(definitions);
    findDiscriminators(this.unions);
    const allocateName = createNameAllocator(RESERVED_CLASS_NAMES);
    // A name that the API declares has priority, especially if it needed no conversion.
    const getRank = ({ isNamed, name, owner }: Definition): number => (isNamed ? Number(name !== owner.name) : 2);
    for (const definition of definitions.toSorted((a, b) => getRank(a) - getRank(b)))
      definition.name = allocateName(definition.name);
    const parameterTypes = parameters.map(({ type }) => type);
    return [...definitions, ...createArgumentTypes(parameterTypes, allocateName)];
  }

  convertPendingClasses(): void {
    for (const convertClass of this.pendingClasses) convertClass();
    this.pendingClasses.length = 0;
  }

  createUnion(types: readonly PythonType[]): PythonType {
    if (types.length === 1) return types[0] as PythonType;
    const unique = new Set(types.flatMap(getMembers));
    if (unique.size === 0 || unique.has(ANY)) return ANY;
    const values = [...unique].flatMap((member) => (member.kind === "literal" ? member.values : []));
    const members: PythonType[] = [...unique].filter((member) => member.kind !== "literal" && member !== NONE);
    if (values.length > 0) members.unshift({ kind: "literal", values: [...new Set(values)] });
    if (unique.has(NONE)) members.push(NONE);
    if (members.length === 1) return members[0] as PythonType;
    const union: UnionType = { kind: "union", members };
    if (members.length > (unique.has(NONE) ? 2 : 1)) this.unions.push(union);
    return union;
  }

  /** Converts the intersection of `nodes`. */
  private convert(nodes: readonly GraphNode[], location: Location, kinds = ANY_KIND): PythonType {
    const target = findSoleTarget(nodes)?.declaration;
    if (target === undefined) return this.convertParts(getConjuncts(nodes), location, kinds, [], 1);
    const type = this.convertNamed(target, location.view);
    if (!(location.view.activeTraits & READ_ONLY)) return type;
    // A request also takes an object that was received, and omits its read-only properties.
    const [member] = getMembers(type);
    const isClass = member?.kind === "reference" && member.definition.fields !== undefined;
    const received = isClass ? this.convertNamed(target, target.views[0]) : type;
    if (received === type) return type;
    for (const each of getMembers(received)) if (each.kind === "reference") each.definition.hasInputClass = true;
    return this.createUnion([type, received]);
  }

  /**
   * @param expandedUnions - The unions of `parts` of which one branch is already among `parts`.
   * @param branchCount - The product of their sizes.
   */
  private convertParts(
    parts: readonly GraphNode[],
    location: Location,
    outerKinds: number,
    expandedUnions: readonly Union[],
    branchCount: number,
  ): PythonType {
    let kinds = outerKinds;
    const unions: Union[] = [];
    for (const part of parts) {
      kinds &= part.kinds;
      for (const union of getTaggedUnions(part))
        if (!expandedUnions.includes(union) && union.branches.some(describesType)) unions.push(union);
    }
    const [union] = unions;
    if (union === undefined || (branchCount > 1 && branchCount * union.branches.length > MAX_COMBINED_BRANCHES))
      return this.convertKinds(parts, location, kinds);
    const branches = union.branches.filter((branch) => branch.getPossibleKinds() & kinds);
    const isSingleType = branches.filter((branch) => branch.kinds !== KINDS.null).length === 1;
    const hasOwnKeywords = parts.some((part) => part.hasStructure() || part.format !== undefined);
    return this.createUnion(
      branches.map((branch, index) => {
        const branchLocation = isSingleType ? location : nest(location, getBranchName(branch, index));
        if (unions.length === 1 && branchCount === 1 && (!hasOwnKeywords || declaresProperties(branch, parts)))
          return this.convert([branch], branchLocation, kinds);
        const combined = getConjuncts([...parts, branch]);
        const count = branchCount * Math.max(branches.length, 2);
        return this.convertParts(combined, branchLocation, kinds, [...expandedUnions, union], count);
      }),
    );
  }

  private convertKinds(parts: readonly GraphNode[], location: Location, allowedKinds: number): PythonType {
    let kinds = allowedKinds;
    const values = getCommonValues(parts);
    if (values?.every(isLiteralValue)) {
      const literals = values.filter((value) => value !== null && kinds & getLiteralKind(value)) as LiteralValue[];
      const types: PythonType[] = literals.length === 0 ? [] : [{ kind: "literal", values: [...new Set(literals)] }];
      // Documents often declare a nullable enum without listing null.
      const allowsNull = kinds & KINDS.null && (kinds !== ANY_KIND || values.includes(null));
      if (allowsNull) types.push(NONE);
      if (types.length > 0) return this.createUnion(types);
    }
    const hasProperties = parts.some(({ properties }) => properties !== undefined && properties.size > 0);
    if (kinds === ANY_KIND) {
      if (hasProperties) kinds = KINDS.object;
      else if (parts.some(({ items }) => items !== undefined)) kinds = KINDS.array;
      else return ANY;
    }
    const types: PythonType[] = [];
    if (kinds & KINDS.object)
      types.push(hasProperties ? this.declareClass(parts, location) : this.convertDict(parts, location));
    if (kinds & KINDS.array) types.push(this.convertList(parts, location));
    if (kinds & KINDS.string) types.push(convertString(parts, location.view));
    if (kinds & KINDS.number) types.push(convertNumber(parts, kinds));
    if (kinds & KINDS.boolean) types.push(BOOLEAN);
    if (kinds & KINDS.null) types.push(NONE);
    return this.createUnion(types);
  }

  private convertList(parts: readonly GraphNode[], location: Location): PythonType {
    const items = parts.flatMap(({ items }) => items ?? []);
    const prefixItems = parts.find((part) => part.prefixItems.length > 0)?.prefixItems ?? [];
    const isBounded = parts.some(
      ({ items, keywords }) => items?.kinds === 0 || Number(keywords.maxItems) <= prefixItems.length,
    );
    const types = prefixItems.map((item, index) => this.convert([item], nest(location, `Item${index + 1}`)));
    if (!isBounded) types.push(this.convert(items, nest(location, "Item")));
    return { kind: "list", item: this.createUnion(types) };
  }

  private convertDict(parts: readonly GraphNode[], location: Location): PythonType {
    const valueLocation = nest(location, "Value");
    const additional = parts.flatMap(({ additionalProperties }) => additionalProperties ?? []);
    const types = parts.flatMap((part) =>
      part.patternProperties.map(([, node]) => this.convert([node], valueLocation)),
    );
    if (additional.length > 0 && additional.every(({ kinds }) => kinds !== 0))
      types.push(this.convert(additional, valueLocation));
    return { kind: "dict", item: this.createUnion(types) };
  }

  private declareClass(parts: readonly GraphNode[], location: Location): PythonType {
    const structured = parts.filter((part) => part.hasStructure());
    const key = `${getViewKey(location.owner, location.view)}:${structured.map((part) => this.getNodeId(part))}`;
    const existing = this.classes.get(key);
    if (existing !== undefined) return existing;
    const definition = createDefinition(location, parts[0]?.description ?? "");
    const type: PythonType = { kind: "reference", definition };
    definition.fields = [];
    this.definitions.push(definition);
    this.classes.set(key, type);
    this.pendingClasses.push(() => {
      definition.fields = this.convertFields(new Intersection(structured), location);
    });
    return type;
  }

  private convertFields(
    object: Intersection,
    location: Location,
    names: Iterable<string> = object.keys.names,
  ): Field[] {
    const { required } = object.keys;
    const fields: Field[] = [];
    for (const wireName of names) {
      const nodes = object.getDeclaredProperty(wireName);
      const traits = nodes.reduce((mask, node) => mask | getPropertyTraits(node), 0);
      const activeTraits = traits & location.view.activeTraits;
      if (activeTraits & OMITTING_TRAITS || nodes.some(({ kinds }) => kinds === 0)) continue;
      const isScalar = nodes.length === 1 && isPlainScalar(nodes[0] as GraphNode);
      fields.push({
        wireName,
        type: isScalar
          ? this.convertKinds(nodes, location, nodes[0]?.kinds ?? 0)
          : this.convert(nodes, nest(location, wireName)),
        isRequired: required.has(wireName) && !(activeTraits & DEFAULTED),
        isReadOnly: (traits & READ_ONLY) !== 0,
        description: getDescription(nodes),
        isTag: false,
      });
    }
    return fields;
  }

  private getNodeId(node: GraphNode): number {
    if (!this.nodeIds.has(node)) this.nodeIds.set(node, this.nodeIds.size);
    return this.nodeIds.get(node) as number;
  }
}

function getViewKey({ traits }: Declaration, { activeTraits }: View): number {
  return traits & activeTraits & VARYING_TRAITS;
}

function createDefinition({ name, owner }: Location, description: string): Definition {
  return { name, isNamed: false, owner, description, fields: undefined, type: ANY };
}

function nest(location: Location, childName: string): Location {
  const prefix = location.name.length > MAX_DERIVED_NAME_LENGTH ? toClassName(location.owner.name) : location.name;
  return { owner: location.owner, view: location.view, name: toClassName(prefix + toPascalCase(childName)) };
}

/** Most properties are such scalars, which need neither a name nor a search for their parts. */
function isPlainScalar({ kinds, reference, allOf, unions }: GraphNode): boolean {
  return !(kinds & (KINDS.object | KINDS.array)) && reference === undefined && allOf.length + unions.length === 0;
}

/** Returns the named type that `nodes` refer to, if they add no structure to it. */
function findSoleTarget(nodes: readonly GraphNode[]): GraphNode | undefined {
  let target: GraphNode | undefined;
  const queue = [...nodes];
  for (const node of queue) {
    if (node.hasStructure() || node.unions.length > 0) return undefined;
    if (target !== undefined && (node.target ?? target) !== target) return undefined;
    target ??= node.target;
    for (const operand of node.allOf) queue.push(operand);
  }
  // The other nodes may narrow a type that is free-form or has several kinds.
  const kinds = (target?.getPossibleKinds() ?? 0) & ~KINDS.null;
  return queue.every((node) => (kinds & ~node.kinds) === 0) ? target : undefined;
}

/** Returns the merged parts of `nodes` if they are one object with properties, and no named type or union. */
function findUnnamedObject(nodes: readonly GraphNode[]): Intersection | undefined {
  const parts = getConjuncts(nodes);
  const isObject = parts.every(
    ({ kinds, unions }) => kinds & KINDS.object && !unions.some(({ branches }) => branches.some(describesType)),
  );
  const hasProperties = parts.some(({ properties }) => properties?.size);
  return isObject && hasProperties && findSoleTarget(nodes) === undefined ? new Intersection(parts) : undefined;
}

/** False for a branch that only adds constraints, such as `required`. */
function describesType(branch: GraphNode): boolean {
  const { kinds, target, values, properties, items, allOf, unions } = branch;
  return kinds !== ANY_KIND || (target ?? values ?? properties ?? items ?? allOf[0] ?? unions[0]) !== undefined;
}

/** Whether `branch` is a named type that declares all the properties of `parts`, and so can stand for both. */
function declaresProperties(branch: GraphNode, parts: readonly GraphNode[]): boolean {
  if (findSoleTarget([branch]) === undefined) return false;
  const { names } = mergeConjuncts(branch).keys;
  return names.size > 0 && [...new Intersection(parts).keys.names].every((name) => names.has(name));
}

/** Names a branch by the type that it extends, its title or its tag. */
function getBranchName(branch: GraphNode, index: number): string {
  const parts = getConjuncts([branch]);
  const tag = parts
    .flatMap(({ properties }) => [...(properties?.values() ?? [])])
    .find((node) => node.values?.length === 1);
  const candidates = [
    parts.find(({ declaration }) => declaration)?.declaration?.name,
    branch.keywords.title,
    tag?.values?.[0],
  ];
  return (candidates.find((name) => typeof name === "string" && name.length < 40) as string) ?? `Variant${index + 1}`;
}

function getDescription(nodes: readonly GraphNode[]): string {
  const node = nodes.find(({ description }) => description !== "") ?? nodes[0] ?? ANY_NODE;
  const description = node.description || (node.getNonNullBranch()?.description ?? "");
  if (node.keywords.deprecated !== true) return description;
  const reason = node.keywords["x-deprecated-reason"];
  return `${description}\n\nDeprecated${typeof reason === "string" ? `: ${reason}` : "."}`.trim();
}

function getCommonValues(parts: readonly GraphNode[]): readonly unknown[] | undefined {
  let common: readonly unknown[] | undefined;
  for (const { values } of parts) {
    if (values === undefined) continue;
    const allowed = common && new Set(common);
    common = allowed ? values.filter((value) => allowed.has(value)) : values;
  }
  return common;
}

/** `Literal` cannot hold a fraction, an array or an object, and pydantic rejects a lone surrogate. */
function isLiteralValue(value: unknown): boolean {
  if (typeof value === "string") return value.isWellFormed();
  return value === null || typeof value === "boolean" || Number.isSafeInteger(value);
}

function getLiteralKind(value: unknown): number {
  return typeof value === "string" ? KINDS.string : typeof value === "boolean" ? KINDS.boolean : KINDS.integer;
}

function convertString(parts: readonly GraphNode[], view: View): PythonType {
  const traits = parts.reduce((mask, { scalarTraits }) => mask | scalarTraits, 0);
  if (traits & view.activeTraits & BINARY) return view.activeTraits & UPLOAD ? FILE_INPUT : BYTES;
  if (traits & DATE_TIME) return DATE_TIME_TYPE;
  if (traits & DATE) return DATE_TYPE;
  const isDecimal = parts.some(({ format, keywords }) => format === "decimal" || keywords.pattern === DECIMAL_PATTERN);
  return isDecimal ? DECIMAL_STRING : STRING;
}

function convertNumber(parts: readonly GraphNode[], kinds: number): PythonType {
  if ((kinds & KINDS.number) === KINDS.integer) return INTEGER;
  if (parts.some(({ format }) => format === "int64" || format === "uint64")) return INTEGER;
  return parts.some(({ format }) => format === "decimal") ? DECIMAL_NUMBER : FLOAT;
}

/** Makes an alias `Any` if it stands for itself outside any list or dict, which Python cannot express. */
function removeAliasCycles(definitions: readonly Definition[]): void {
  const getAliases = ({ type }: Definition): Definition[] =>
    getMembers(type).flatMap((member) => (member.kind === "reference" ? member.definition : []));
  const aliases = definitions.filter(({ fields }) => fields === undefined);
  for (const component of findStronglyConnectedComponents(aliases, getAliases)) {
    const first = component[0] as Definition;
    if (component.length > 1 || getAliases(first).includes(first)) for (const alias of component) alias.type = ANY;
  }
}
