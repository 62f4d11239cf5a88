import { isJsonObject, type Json, type JsonObject, setOwnProperty } from "../../compiler/schema/json.js";
import { MAX_NESTING } from "../../grammar/limits.js";
import { toJsonPointer } from "../../runtime/validation/json.js";
import { LocatedDocumentError, TOO_DEEP_MESSAGE } from "./error-location.js";
import { isFileMapping } from "./parse-document.js";
import type { DocumentFile } from "./referenced-files.js";
import { type NodeKind, SCHEMA_KIND } from "./structure.js";

/** A node of the bundled document, with its origin. */
export interface DocumentNode {
  readonly kind: NodeKind;
  readonly file: DocumentFile;
  /** The path to the node in `file`. */
  readonly sourcePath: readonly string[];
  /** The path to the node in the bundled document. */
  readonly bundledPath: readonly string[];
  /** The ids of the inlined targets that enclose the node, for cycle detection. */
  readonly ancestorIds: readonly string[];
}

/** A reference that must be rewritten to make the document self-contained. */
export interface ExternalReference extends DocumentNode {
  /** The object with `$ref`, or a discriminator's mapping. */
  readonly owner: JsonObject;
  readonly key: string;
  readonly uri: string;
}

export interface ReferenceScan {
  readonly root: DocumentFile;
  readonly references: ExternalReference[];
  /** The `$id`s in the root file. A reference to one of them is not a reference to a file. */
  readonly identifiers: Set<string>;
}

/** Adds the references in `value` to `scan`. Deletes each `$id` if `value` was copied from another file. */
export function findReferences(value: Json, node: DocumentNode, scan: ReferenceScan): void {
  const isRoot = node.file === scan.root;
  const path: string[] = [];

  function addReference(owner: JsonObject, key: string, kind: NodeKind, ...segments: string[]): void {
    const uri = owner[key] as string;
    if (isRoot && uri.startsWith("#")) return;
    const [sourcePath, bundledPath] = [node.sourcePath.concat(path, segments), node.bundledPath.concat(path, segments)];
    scan.references.push({ ...node, kind, sourcePath, bundledPath, owner, key, uri });
  }

  function visitSchema(schema: JsonObject): void {
    if (!isRoot) delete schema.$id;
    else if (typeof schema.$id === "string") scan.identifiers.add(schema.$id.replace(/#$/, ""));
    const { discriminator } = schema;
    if (!isJsonObject(discriminator)) return;
    const isReference = (target: Json = null): boolean =>
      isFileMapping(target) || (typeof target === "string" && target.startsWith("#"));
    if (isReference(discriminator.defaultMapping))
      addReference(discriminator, "defaultMapping", SCHEMA_KIND, "discriminator", "defaultMapping");
    const { mapping } = discriminator;
    if (!isJsonObject(mapping)) return;
    for (const [tag, target] of Object.entries(mapping))
      if (isReference(target)) addReference(mapping, tag, SCHEMA_KIND, "discriminator", "mapping", tag);
  }

  function visit(current: Json, kind: NodeKind): void {
    if (!isJsonObject(current) && !Array.isArray(current)) return;
    if (node.bundledPath.length + path.length >= MAX_NESTING) throw createNodeError(node, TOO_DEEP_MESSAGE, scan);
    if (isJsonObject(current)) {
      const isApiRoot = node.bundledPath.length + path.length === 0 && kind !== SCHEMA_KIND;
      if (typeof current.$ref === "string" && !isApiRoot) addReference(current, "$ref", kind);
      if (kind === SCHEMA_KIND) visitSchema(current);
    }
    for (const [key, child] of Object.entries(current)) {
      const childKind = typeof child === "object" ? kind.getChildKind(key, Array.isArray(child)) : undefined;
      if (childKind === undefined) continue;
      path.push(key);
      visit(child, childKind);
      path.pop();
    }
  }

  visit(value, node.kind);
}

export function createNodeError(
  { file, sourcePath }: DocumentNode,
  message: string,
  { root }: ReferenceScan,
): LocatedDocumentError {
  return new LocatedDocumentError(message, toJsonPointer(sourcePath), {
    address: file === root ? undefined : file.url.href,
  });
}

export function setReferenceTarget({ owner, key }: ExternalReference, target: string): void {
  setOwnProperty<Json>(owner, key, target);
}
