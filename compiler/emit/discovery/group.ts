import type { TypeDeclaration, TypeNode } from "../../../grammar/syntax.js";
import { computeDigest } from "../../../runtime/protocol/digest.js";
import type { GroupDocs, GroupDocument } from "../../../runtime/protocol/discovery.js";
import { BOWLINE_VERSION } from "../../../runtime/protocol/terms.js";
import { createLazy, memoize } from "../../collections.js";
import type { Capability, Group, Model } from "../../model.js";
import { setOwnProperty } from "../../schema/json.js";
import { encodePathSegment, getBasePath } from "../routes.js";
import { DeclarationPrinter } from "./declaration-printer.js";
import { buildCapabilityDocs, buildDescriptor, createInputNode } from "./descriptor.js";
import { type DocumentParts, DocumentSerializer, encodeDocumentParts, joinDocumentParts } from "./document-text.js";
import { restoreSourceNames } from "./source-names.js";

/** A document whose path contains its digest. `text` is the RFC 8785 form, which is what is served and hashed. */
export interface ContentAddressed<Value> {
  readonly value: Value;
  /** Is assembled from `parts` on each read, since the texts of a large API would fill the heap. */
  readonly text: string;
  readonly parts: DocumentParts;
  readonly path: string;
}

export interface GroupDocuments {
  readonly group: Group;
  readonly descriptors: ContentAddressed<GroupDocument>;
  readonly docs: ContentAddressed<GroupDocs>;
}

/** For each type, the only capability that uses it directly or transitively, or null if several do. */
type TypeUsers = Map<TypeDeclaration, Capability | null>;

/** Returns the documents of each group, in the model's order. A group's are built and hashed when they are first read. */
export const getGroupDocuments: (model: Model) => readonly GroupDocuments[] = memoize((model) => {
  const { types, generics } = model;
  const printer = DeclarationPrinter.fromModel(model);
  const serializer = new DocumentSerializer();
  const hasQualifiedNames = [...types.values(), ...generics.values()].some(({ syntax }) => syntax?.sourceName);
  return model.groups.map((group) => {
    const getDocuments = createLazy(() =>
      buildGroupDocuments(
        group,
        hasQualifiedNames ? unqualifyGroup(group, printer) : { ...group, printer },
        getBasePath(model.server),
        serializer,
      ),
    );
    return {
      group,
      get descriptors(): ContentAddressed<GroupDocument> {
        return getDocuments().descriptors;
      },
      get docs(): ContentAddressed<GroupDocs> {
        return getDocuments().docs;
      },
    };
  });
});

interface PrintableGroup {
  readonly capabilities: readonly Capability[];
  readonly printer: DeclarationPrinter;
}

/** Returns the capabilities of `group` with the type names of the source, and a printer of those types. */
function unqualifyGroup(group: Group, printer: DeclarationPrinter): PrintableGroup {
  const users: TypeUsers = new Map();
  for (const capability of group.capabilities) {
    const dryRun = capability.dryRun ? [capability.dryRun.syntax] : [];
    recordTypeUsers(users, capability, [...getDescriptorTypeNodes(capability), ...dryRun], printer);
  }
  const { capabilities, declarations } = restoreSourceNames({ ...group, declarations: [...users.keys()] });
  const declarationsByName = new Map(declarations.map((declaration) => [declaration.name.text, declaration]));
  return { capabilities, printer: new DeclarationPrinter((name) => declarationsByName.get(name)) };
}

/**
 * Builds the discovery documents of `group` as canonical JSON, each with a path under `basePath` that contains its
 * digest.
 */
function buildGroupDocuments(
  group: Group,
  { capabilities, printer }: PrintableGroup,
  basePath: string,
  serializer: DocumentSerializer,
): GroupDocuments {
  const name = group.name.toWellFormed();
  const createContentAddressed = <Value extends GroupDocs | GroupDocument>(
    pathPrefix: string,
    value: Value,
  ): ContentAddressed<Value> => {
    const parts = serializer.serialize(value);
    return {
      value,
      parts,
      get text(): string {
        return joinDocumentParts(parts);
      },
      path: `${basePath}/${pathPrefix}/${encodePathSegment(name)}@${computeDigest(encodeDocumentParts(parts))}`,
    };
  };

  const users: TypeUsers = new Map();
  for (const capability of capabilities)
    recordTypeUsers(users, capability, getDescriptorTypeNodes(capability), printer);
  const tables = new Map<Capability | null, Record<string, string>>([null, ...capabilities].map((user) => [user, {}]));
  for (const [declaration, user] of users) {
    const { key, compact } = printer.getPrinted(declaration);
    setOwnProperty(tables.get(user) as Record<string, string>, key, compact);
  }

  const inTier2 = new Set(users.keys());
  for (const capability of capabilities)
    if (capability.dryRun) recordTypeUsers(users, capability, [capability.dryRun.syntax], printer);
  const documented: Record<string, string> = {};
  for (const declaration of users.keys()) {
    const {
      key,
      compact,
      documented: text = inTier2.has(declaration) ? undefined : `type ${key} = ${compact}`,
    } = printer.getPrinted(declaration);
    if (text !== undefined) setOwnProperty(documented, key, text.toWellFormed());
  }

  const docs = createContentAddressed<GroupDocs>("docs", {
    bowline: BOWLINE_VERSION,
    group: name,
    ...(group.docs !== undefined && { docs: group.docs.toWellFormed() }),
    capabilities: capabilities.map(buildCapabilityDocs),
    types: documented,
  });
  const descriptors = createContentAddressed<GroupDocument>("d", {
    bowline: BOWLINE_VERSION,
    group: name,
    summary: group.summary.toWellFormed(),
    types: tables.get(null) ?? {},
    capabilities: capabilities.map((capability) => buildDescriptor(capability, tables.get(capability) ?? {}, basePath)),
    docs: docs.path,
  });
  return { group, descriptors, docs };
}

function getDescriptorTypeNodes(capability: Capability): TypeNode[] {
  const errors = [...capability.errors.values()].map(({ syntax }) => syntax);
  return [createInputNode(capability), ...(capability.syntax.output ? [capability.syntax.output] : []), ...errors];
}

/** Records `capability` as a user of every type that `nodes` reach. Each type is visited at most twice in a group. */
function recordTypeUsers(
  users: TypeUsers,
  capability: Capability,
  nodes: readonly TypeNode[],
  printer: DeclarationPrinter,
): void {
  const queue = printer.findReferencedDeclarations(nodes);
  for (const declaration of queue) {
    const user = users.get(declaration);
    if (user === capability || user === null) continue;
    users.set(declaration, user === undefined ? capability : null);
    for (const used of printer.getPrinted(declaration).uses) queue.push(used);
  }
}
