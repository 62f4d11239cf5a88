import type { Model } from "../model.js";
import type { Rest } from "../rest-model.js";
import { KEYWORDS } from "../schema/keywords.js";
import { getReferencedName, parsePointer, resolveReference } from "../schema/references.js";
import type { Schema, SchemaObject } from "../schema/schema.js";
import { IntersectionIndex } from "./intersection-index.js";
import { ANY_NODE, GraphNode, getBooleanNode, type NodeScope } from "./node.js";
import { propagateTraits, readOwnTraits, readScalarTraits } from "./traits.js";
import type { View, Views } from "./views.js";

/** A type that generated code can refer to: a named type, the target of a pointer, or a part of a signature. */
export class Declaration {
  /** Set by `DeclarationGraph`, like the other fields up to `traits`. */
  node: GraphNode = ANY_NODE;
  /** The nodes of its properties, at any depth. */
  readonly properties: GraphNode[] = [];
  /** The declarations that it refers to, at any depth. */
  readonly targets: Declaration[] = [];
  /** The traits that a property inherits from having this type. */
  inheritedTraits = 0;
  /** The traits of all properties and scalars that it contains or reaches. */
  traits = 0;
  /** For the input of a REST operation, that operation. */
  rest: Rest | undefined;

  /**
   * @param name - A code generator replaces it with a unique identifier of its language.
   * @param typeParameters - Empty unless it is a generic type.
   */
  constructor(
    public name: string,
    readonly schema: Schema,
    readonly views: Views,
    readonly typeParameters: readonly string[] = [],
  ) {}

  /** Returns the first of its views in which it is the same type as in `view`. */
  getCanonicalView(view: View): View {
    return this.views.find((other) => ((other.activeTraits ^ view.activeTraits) & this.traits) === 0) ?? view;
  }
}

/**
 * The type graph for code generators. Unlike `TypeGraph`, it reads the whole model at once, has a node for each
 * occurrence of a schema, and resolves every reference to the root node of a declaration. It follows only the keywords
 * that a static type can express, so not `not`, `if`, `contains` or `propertyNames`.
 *
 * @example
 * for (const { name, node } of new DeclarationGraph(model, [], views).namedTypes.values())
 *   for (const [key, property] of node.properties ?? []) console.log(name, key, getPropertyTraits(property));
 */
export class DeclarationGraph {
  readonly namedTypes = new Map<string, Declaration>();
  readonly generics = new Map<string, Declaration>();
  /** The `schema` root, and every other unnamed schema that a reference points to. */
  readonly pointerTargets = new Map<Schema, Declaration>();
  readonly declarations: Declaration[] = [];
  /** The traits that occur anywhere in the model. */
  readonly traits: number;
  readonly intersections: IntersectionIndex;
  private readonly objects: GraphNode[] = [];
  private readonly visitedInstances = new Set<GraphNode>();
  private readonly namedTypesByReference = new Map<string, Declaration | undefined>();

  /**
   * @param signatureTypes - Further declarations to read, such as the inputs and results of capabilities.
   * @param views - The views of named types.
   */
  constructor(
    readonly model: Model,
    signatureTypes: readonly Declaration[],
    private readonly views: Views,
  ) {
    for (const { name, clientName = name, schema } of model.types.values())
      this.namedTypes.set(name, this.createRootNode(new Declaration(clientName, schema, views)));
    for (const { name, schema, parameters } of model.generics.values()) {
      if (schema !== undefined)
        this.generics.set(name, this.createRootNode(new Declaration(name, schema, views, parameters)));
    }
    for (const declaration of signatureTypes) this.createRootNode(declaration);
    if (model.root !== undefined) this.declarePointerTarget(model.root, "Root", DOCUMENT_ROOTS);
    // The last iterator also yields the pointer targets that are declared during the loop.
    for (const list of [
      this.namedTypes.values(),
      this.generics.values(),
      signatureTypes,
      this.pointerTargets.values(),
    ]) {
      for (const declaration of list) {
        this.visit(declaration.node, declaration);
        markRestParameters(declaration);
        this.declarations.push(declaration);
      }
    }
    this.traits = propagateTraits(this.declarations);
    this.intersections = new IntersectionIndex(this.objects);
  }

  /** Resolves a `reference` in the declaration `owner`, first within the schema resource `resource` if there is one. */
  resolve(
    reference: string,
    resource: Schema | undefined,
    { owner, roots }: DeclarationScope,
  ): Declaration | undefined {
    const localTarget = resource && resolveReference(reference, { types: new Map(), root: resource });
    const namedType = localTarget === undefined ? this.findNamedType(reference) : undefined;
    if (namedType !== undefined) return namedType;
    // Without a `schema` root, `#` is the type that contains the reference.
    const root = this.model.root ?? owner.schema;
    const schema = localTarget ?? resolveReference(reference, { types: this.model.types, root });
    if (schema === undefined || owner.typeParameters.length > 0) return undefined;
    if (schema === owner.schema && owner.views === this.views) return owner;
    const segments = parsePointer(reference)?.filter((segment) => segment !== "$defs" && segment !== "properties");
    const name = segments?.join(" ") || `${owner.name} part`;
    return this.declarePointerTarget(schema, name, localTarget === undefined ? DOCUMENT_ROOTS : roots);
  }

  private findNamedType(reference: string): Declaration | undefined {
    let declaration = this.namedTypesByReference.get(reference);
    if (declaration !== undefined) return declaration;
    const name = getReferencedName(reference);
    declaration = name === undefined ? undefined : this.namedTypes.get(name);
    this.namedTypesByReference.set(reference, declaration);
    return declaration;
  }

  private declarePointerTarget(schema: Schema, name: string, roots: ResourceRoots): Declaration {
    const declaration =
      this.pointerTargets.get(schema) ?? this.createRootNode(new Declaration(name, schema, this.views), roots);
    this.pointerTargets.set(schema, declaration);
    return declaration;
  }

  private createRootNode(declaration: Declaration, roots = DOCUMENT_ROOTS): Declaration {
    const { schema } = declaration;
    const scope = new DeclarationScope(this, declaration, roots);
    declaration.node = typeof schema === "boolean" ? new GraphNode(schema, scope) : scope.getNode(schema);
    declaration.node.declaration = declaration;
    return declaration;
  }

  /** Reads the traits of `node` and its descendants, and records their properties and references in `owner`. */
  private visit(node: GraphNode, owner: Declaration): void {
    if (typeof node.source === "boolean") return;
    if (node.metadata.instance !== undefined && !this.visitInstance(node, owner)) return;
    node.ownTraits = readOwnTraits(node);
    node.scalarTraits = readScalarTraits(node);
    owner.traits |= node.scalarTraits;
    if (node.target !== undefined) owner.targets.push(node.target.declaration as Declaration);
    if (node.hasStructure()) this.visitStructure(node, owner);
    // The length checks avoid creating an iterator for each of the many empty lists.
    if (node.allOf.length > 0) for (const operand of node.allOf) this.visit(operand, owner);
    if (node.unions.length > 0)
      for (const { branches } of node.unions) for (const branch of branches) this.visit(branch, owner);
  }

  private visitStructure(node: GraphNode, owner: Declaration): void {
    const { properties, dependencies, additionalProperties, items } = node;
    if (properties !== undefined || node.required.length + dependencies.length > 0) this.objects.push(node);
    properties?.forEach((property) => {
      this.visit(property, owner);
      owner.properties.push(property);
    });
    if (node.patternProperties.length > 0) for (const [, child] of node.patternProperties) this.visit(child, owner);
    if (additionalProperties !== undefined) this.visit(additionalProperties, owner);
    if (dependencies.length > 0) for (const dependency of dependencies) this.visit(dependency.node, owner);
    if (node.prefixItems.length > 0) for (const item of node.prefixItems) this.visit(item, owner);
    if (items !== undefined) this.visit(items, owner);
  }

  /**
   * Sets `node.instance`, unless an `@keyword` on the expansion changes what it accepts.
   * @returns False if the node has been visited before.
   */
  private visitInstance(node: GraphNode, owner: Declaration): boolean {
    if (this.visitedInstances.has(node)) return false;
    this.visitedInstances.add(node);
    const { instance, rawKeywords = {} } = node.metadata;
    const generic = instance && this.generics.get(instance.name);
    if (instance === undefined || generic === undefined) return true;
    const isAddedConstraint = (keyword: string): boolean =>
      KEYWORDS.get(keyword)?.asserts === true && generic.node.metadata.rawKeywords?.[keyword] === undefined;
    if (Object.keys(rawKeywords).some(isAddedConstraint)) return true;
    node.instance = { generic, args: instance.args.map((argument) => node.scope.getNode(argument)) };
    for (const argument of node.instance.args) this.visit(argument, owner);
    return true;
  }
}

/** A path needs its id even if that has a read-only type, so only the properties of the body can be omitted. */
function markRestParameters({ rest, node }: Declaration): void {
  if (rest === undefined) return;
  const bodyNames = new Set(rest.parameters.filter(({ location }) => location === "body").map(({ name }) => name));
  node.properties?.forEach((property, name) => {
    if (typeof property.source === "object" && !bodyNames.has(name)) property.isRestParameter = true;
  });
}

/** The schema that `#` stands for in each kind of reference, if not the root of the document. */
interface ResourceRoots {
  readonly $ref?: SchemaObject | undefined;
  readonly $recursiveRef?: SchemaObject;
}

const DOCUMENT_ROOTS: ResourceRoots = {};

/** Creates the nodes of one declaration. An `$id` or a `$recursiveAnchor` starts a nested scope. */
class DeclarationScope implements NodeScope {
  /** A type argument occurs both in `metadata.instance` and in the expansion, so nested instances recur many times. */
  private instances: Map<SchemaObject, GraphNode> | undefined;

  constructor(
    private readonly graph: DeclarationGraph,
    readonly owner: Declaration,
    readonly roots: ResourceRoots,
  ) {}

  getNode(schema: Schema): GraphNode {
    if (typeof schema === "boolean") return getBooleanNode(schema);
    const node = this.instances?.get(schema) ?? new GraphNode(schema, this.enterSchema(schema));
    if (node.metadata.instance !== undefined) {
      this.instances ??= new Map();
      this.instances.set(schema, node);
    }
    return node;
  }

  resolveTarget({ reference, keywords }: GraphNode): GraphNode | undefined {
    const { graph, roots } = this;
    if (reference !== undefined) return graph.resolve(reference, roots.$ref, this)?.node;
    return graph.resolve(keywords.$recursiveRef as string, roots.$recursiveRef, this)?.node;
  }

  private enterSchema(schema: SchemaObject): DeclarationScope {
    const isResource = typeof schema.$id === "string" && !schema.$id.startsWith("#");
    if ((!isResource && schema.$recursiveAnchor !== true) || schema === this.graph.model.root) return this;
    const roots = { $ref: isResource ? schema : this.roots.$ref, $recursiveRef: schema };
    return new DeclarationScope(this.graph, this.owner, roots);
  }
}
