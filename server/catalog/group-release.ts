import type { GroupDiscovery } from "../../runtime/contract.js";
import type { Descriptor, GroupDocs, GroupDocument, GroupEntry } from "../../runtime/protocol/discovery.js";
import { getPathDigest } from "../../runtime/protocol/http.js";
import { relocateGroup } from "./relocate.js";

/** One release of a group. Its documents are read, relocated and parsed on first use. */
export class GroupRelease {
  private relocated: GroupDiscovery | undefined;
  private descriptorsDigest: string | undefined;
  private groupDocument: GroupDocument | undefined;
  private groupDocs: GroupDocs | undefined;
  private descriptors: Map<string, Descriptor> | undefined;

  /** @param basePath - The path under which the group is served. Default: the path that it was built for. */
  constructor(
    private readonly built: GroupDiscovery,
    private readonly basePath?: string,
  ) {}

  get source(): GroupDiscovery {
    this.relocated ??= this.basePath === undefined ? this.built : relocateGroup(this.built, this.basePath);
    return this.relocated;
  }

  get entry(): GroupEntry {
    return this.source.entry;
  }

  /** The digest of the descriptors document, which identifies the release. */
  get digest(): string {
    this.descriptorsDigest ??= getPathDigest(this.entry.descriptors);
    return this.descriptorsDigest;
  }

  get descriptorsById(): ReadonlyMap<string, Descriptor> {
    this.descriptors ??= new Map(this.parsedDocument.capabilities.map((descriptor) => [descriptor.id, descriptor]));
    return this.descriptors;
  }

  get docsDigest(): string {
    return getPathDigest(this.parsedDocument.docs);
  }

  get parsedDocument(): GroupDocument {
    this.groupDocument ??= JSON.parse(this.source.document) as GroupDocument;
    return this.groupDocument;
  }

  get parsedDocs(): GroupDocs {
    this.groupDocs ??= JSON.parse(this.source.docs) as GroupDocs;
    return this.groupDocs;
  }
}
