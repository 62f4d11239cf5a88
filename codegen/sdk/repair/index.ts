import { createTagSchema, getDiscriminator, getDiscriminatorTags } from "../../../compiler/graph/discriminator.js";
import type { GraphNode } from "../../../compiler/graph/node.js";
import { TypeGraph } from "../../../compiler/graph/type-graph.js";
import type { Model } from "../../../compiler/model.js";
import { isJsonObject, setOwnProperty } from "../../../compiler/schema/json.js";
import { isWellFormed } from "../../../compiler/schema/keywords.js";
import { ANY_KIND, KINDS } from "../../../compiler/schema/kinds.js";
import type { Schema, SchemaObject } from "../../../compiler/schema/schema.js";
import { repairComposition, repairContainer, repairScalarObject, repairValues } from "./contradictions.js";
import { mergeExtension } from "./extension.js";
import { repairEnumList, repairPattern, repairRequiredFlag, repairTypeName, toSchema } from "./malformed.js";
import { mapModelSchemas } from "./map-schemas.js";
import { RepairNotes, type RepairReporter } from "./notes.js";

/** Merging copies the properties of a base type, which may extend that type in turn. */
const MAX_MERGE_DEPTH = 2;

/**
 * Rewrites the schemas of `model` that are invalid or contradict themselves, where their intent is clear.
 * @param notes - Receives one sentence for each kind of repair, with its locations.
 * @param addsTags - Whether to write the tags of each `discriminator` into the branches of its union.
 */
export function repairSchemas(model: Model, notes: string[], addsTags: boolean): Model {
  const repairer = new SchemaRepairer(new TypeGraph(model), addsTags);
  const repaired = mapModelSchemas(model, (schema, location) => repairer.visitChild(schema, location));
  notes.push(...repairer.notes.format());
  return repaired;
}

/** Applies every repair in one traversal. A schema that needs no change is not copied. */
class SchemaRepairer {
  readonly notes = new RepairNotes();
  private readonly path: string[] = [];
  private mergeDepth = 0;
  private readonly report: RepairReporter = (kind) => this.notes.add(kind, this.path.join("."));

  constructor(
    private readonly graph: TypeGraph,
    private readonly addsTags: boolean,
  ) {}

  visitChild(value: unknown, name: string): Schema {
    this.path.push(name);
    const schema = this.visit(value);
    this.path.pop();
    return schema;
  }

  private visit(value: unknown, isNullAllowed = false): Schema {
    if (!isJsonObject(value)) return toSchema(value, this.report);
    let schema = value as SchemaObject;
    let keywordCount = 0;
    let isObject = false;
    let isComposed = false;
    let hasValues = false;
    let hasChildren = false;
    // One loop is faster than a lookup for each keyword, because schemas have thousands of hidden classes.
    for (const keyword in value) {
      switch (keyword) {
        case "type":
          if (!isWellFormed(keyword, value[keyword])) schema = repairTypeName(schema, this.report);
          isObject =
            value[keyword] === "object" || (Array.isArray(value[keyword]) && value[keyword].includes("object"));
          break;
        case "pattern":
          schema = repairPattern(schema, this.report);
          break;
        case "enum":
          if (!Array.isArray(value.enum) || value.enum.length === 0) schema = repairEnumList(schema, this.report);
          hasValues ||= schema.enum !== undefined;
          break;
        case "const":
          hasValues ||= value.const !== undefined;
          break;
        case "$ref":
          if (!/^#(\/|$)/.test(String(value.$ref))) this.report("unresolvedReference");
          isComposed = true;
          break;
        case "allOf":
        case "anyOf":
        case "oneOf":
          isComposed = true;
          hasChildren = true;
          break;
        case "properties":
        case "items":
        case "prefixItems":
        case "additionalProperties":
        case "patternProperties":
          hasChildren = true;
          break;
        default:
          continue;
      }
      keywordCount++;
    }
    if (hasValues) schema = repairValues(schema, isNullAllowed, this.report);
    if (isComposed && (hasChildren || keywordCount > 1)) return this.visitComposed(schema);
    if (isObject && !hasChildren && !hasValues) schema = repairScalarObject(schema, this.report);
    return hasChildren || schema !== value ? this.visitChildren(repairContainer(schema, this.report)) : schema;
  }

  private visitComposed(source: SchemaObject): SchemaObject {
    const node = this.graph.getNode(repairComposition(this.graph.getNode(source), this.report));
    const isExtension = (node.allOf.length > 0 || node.target !== undefined) && this.mergeDepth < MAX_MERGE_DEPTH;
    const merged = isExtension ? mergeExtension(node, this.report) : undefined;
    if (merged === undefined) return this.visitChildren(this.rewriteUnions(node));
    this.mergeDepth++;
    const schema = this.visitChildren(merged);
    this.mergeDepth--;
    return schema;
  }

  /**
   * Adds the discriminator's tags to the branches of `node`. A `oneOf` becomes `anyOf` if it lists a parent beside its
   * subtypes, or if the discriminator leaves a branch without tags.
   */
  private rewriteUnions(node: GraphNode): SchemaObject {
    let schema = node.source as SchemaObject;
    const discriminator = getDiscriminator(node);
    const isUntagged = discriminator !== undefined && (!this.addsTags || "defaultMapping" in discriminator);
    for (const { isExclusive, branches } of node.unions) {
      const isOverlapping = isExclusive && (isUntagged || hasNestedBranch(branches));
      if (discriminator === undefined && !isOverlapping) continue;
      const schemas = branches.map((branch) => (this.addsTags ? addBranchTags(branch, node) : branch.source));
      const { oneOf: _, ...others } = schema;
      schema =
        isOverlapping && schema.anyOf === undefined
          ? { ...others, anyOf: schemas }
          : { ...schema, [isExclusive ? "oneOf" : "anyOf"]: schemas };
    }
    return schema;
  }

  private visitChildren(schema: SchemaObject): SchemaObject {
    let result = schema;
    for (const keyword in schema) {
      const value = schema[keyword];
      let changed: unknown;
      switch (keyword) {
        case "properties":
        case "patternProperties":
          if (!isJsonObject(value)) continue;
          changed = value;
          for (const name in value) {
            const property = this.visitChild(value[name], name);
            if ((property as { required?: unknown }).required === true && keyword === "properties")
              result = repairRequiredFlag(result, name, this.report);
            if (property === value[name]) continue;
            if (changed === value) changed = { ...value };
            setOwnProperty(changed as Record<string, Schema>, name, property);
          }
          break;
        case "items":
        case "additionalProperties":
          if (value === undefined || value === null) continue;
          changed = this.visit(value);
          break;
        case "prefixItems":
        case "allOf":
        case "anyOf":
        case "oneOf": {
          if (!Array.isArray(value)) continue;
          const isNullAllowed = keyword.endsWith("Of") && value.some((item) => Object(item).type === "null");
          const items = value.map((item) => this.visit(item, isNullAllowed));
          changed = items.some((item, index) => item !== value[index]) ? items : value;
          break;
        }
        default:
          continue;
      }
      if (changed !== value) result = { ...result, [keyword]: changed };
    }
    return result;
  }
}

function addBranchTags(branch: GraphNode, parent: GraphNode): Schema {
  const isObject = [ANY_KIND, KINDS.object].includes(branch.getPossibleKinds());
  const tags = isObject ? getDiscriminatorTags(parent, branch) : undefined;
  if (tags === undefined) return branch.source;
  const { allOf = [], ...keywords } = branch.keywords;
  return { ...keywords, allOf: [...allOf, createTagSchema(branch, tags.propertyName, tags.values)] };
}

/** Whether one of `branches` refers to a union that has another of them as a branch. */
function hasNestedBranch(branches: readonly GraphNode[]): boolean {
  const targets = new Set(branches.map(({ target }) => target));
  return branches.some(({ target }) =>
    target?.unions.some((union) => union.branches.some((inner) => inner.target && targets.has(inner.target))),
  );
}
