// The type graph is the compiler's one reading of the model's JSON Schemas. The checker's rules, the diff, mocks and
// code generators all work on its nodes, and it knows no target language.
//
//   node.ts          `GraphNode`: one schema, with its subschemas and its reference as nodes
//   type-graph.ts    `TypeGraph`: creates the nodes of a model on demand, one per schema
//   intersection.ts  `Intersection`: the merged properties, items and bounds of `$ref` and `allOf`
//   discriminator.ts The tags that a `discriminator` gives to union branches and subtypes
//   hierarchies.ts   `TypeHierarchies`: which named types extend which, and the tags of the subtypes
//   inheritance.ts   `resolveInheritance`: rewrites each parent to the union of its subtypes
//   declarations.ts  `DeclarationGraph`: for code generators, every type that needs a name, with its traits
//   views.ts         `View`: a type as one end of a call sees it, such as without its read-only properties
import { type Definitions, resolveReference } from "../schema/references.js";
import type { Schema, SchemaObject } from "../schema/schema.js";
import { GraphNode, getBooleanNode, type NodeScope } from "./node.js";

export interface TypeGraphOptions {
  /** Rewrites each schema before it is read, for example to leave out the keywords that were set with `@`. */
  readonly transform?: (schema: SchemaObject) => SchemaObject;
  /** Replaces the default resolver, which follows only JSON Pointers into the definitions. */
  readonly resolve?: (reference: string) => Schema | undefined;
}

/**
 * The nodes of one model. Creating a graph costs nothing: a schema is read when its node is first requested, and must
 * not change afterwards.
 *
 * @example
 * const node = new TypeGraph(model).getNode(capability.input);
 * for (const name of mergeConjuncts(node).required) console.log(name);
 */
export class TypeGraph implements NodeScope {
  private readonly nodes = new Map<SchemaObject, GraphNode>();
  private readonly targets = new Map<string, GraphNode | undefined>();

  constructor(
    private readonly definitions: Definitions,
    private readonly options: TypeGraphOptions = {},
  ) {}

  /** Returns the node of `schema`. The same schema object always gives the same node. */
  getNode(schema: Schema): GraphNode {
    if (typeof schema === "boolean") return getBooleanNode(schema);
    let node = this.nodes.get(schema);
    if (node === undefined) {
      node = new GraphNode(schema, this, this.options.transform?.(schema));
      this.nodes.set(schema, node);
    }
    return node;
  }

  resolveTarget({ reference }: GraphNode): GraphNode | undefined {
    if (reference === undefined) return undefined;
    if (!this.targets.has(reference)) {
      const { resolve } = this.options;
      const schema = resolve === undefined ? resolveReference(reference, this.definitions) : resolve(reference);
      this.targets.set(reference, schema === undefined ? undefined : this.getNode(schema));
    }
    return this.targets.get(reference);
  }
}
