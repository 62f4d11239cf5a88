import type { CapabilityContract, Discovery, GroupDiscovery, HttpContract } from "../../runtime/contract.js";
import { createNotFoundError } from "../dispatch/capabilities.js";
import { createProblemError, type ProblemError } from "../dispatch/problem-error.js";
import { type FindBreakingChanges, findCompatibleCapabilities, hasSameConsentTerms } from "./compatibility.js";
import { GroupRelease } from "./group-release.js";
import type { ReleaseRepository } from "./release-repository.js";

const DIGEST = /^sha256-[\da-f]{64}$/;

type GroupReleases = readonly [current: GroupRelease, ...previous: GroupRelease[]];

export interface CatalogCapability {
  readonly id: string;
  readonly group: string;
  readonly name: string;
  readonly contract: CapabilityContract;
  /** The releases of the capability's group. */
  readonly releases: GroupReleases;
}

export interface CatalogOptions {
  /** Tells a caller who names an unknown capability where to find the valid ids. */
  readonly discoveryHint: string;
  /** The path under which the groups are served. Default: the path that they were built for. */
  readonly basePath?: string | undefined;
  /** Earlier releases whose digests are still accepted. */
  readonly previous?: readonly Discovery[] | undefined;
  /** Shares releases with the other instances, and with later ones. */
  readonly repository?: ReleaseRepository | undefined;
  /** Decides whether a changed signature is compatible with a stored release. Without it, none is. */
  readonly findBreakingChanges?: FindBreakingChanges | undefined;
}

/** The groups and capabilities that a server publishes, with their current and previous releases. */
export class ServiceCatalog {
  readonly groups = new Map<string, GroupReleases>();
  readonly capabilities = new Map<string, CatalogCapability>();
  /** The releases that were read from the repository, by the digest that they were found with. */
  private readonly storedReleases = new Map<string, GroupRelease>();
  /** The compatible capabilities of each stored release. */
  private readonly compatibleIds = new Map<GroupRelease, Promise<ReadonlySet<string>>>();
  private savingReleases: Promise<void> | undefined;

  constructor(
    contract: HttpContract,
    private readonly options: CatalogOptions,
  ) {
    const { basePath, previous } = options;
    const createRelease = (group: GroupDiscovery): GroupRelease => new GroupRelease(group, basePath);
    for (const group of contract.discovery.groups) this.groups.set(group.entry.name, [createRelease(group)]);
    for (const group of previous?.flatMap(({ groups }) => groups) ?? []) {
      const releases = this.groups.get(group.entry.name);
      if (releases !== undefined) this.groups.set(group.entry.name, [...releases, createRelease(group)]);
    }
    for (const [group, capabilities] of Object.entries(contract.groups)) {
      const releases = this.groups.get(group.toWellFormed()) as GroupReleases;
      for (const [name, capability] of Object.entries(capabilities)) {
        const id = `${group}.${name}`.toWellFormed();
        this.capabilities.set(id, { id, group, name, contract: capability, releases });
      }
    }
  }

  /** Throws the `not-found` problem for an unknown `id`. */
  getCapability(id: string): CatalogCapability {
    const capability = this.capabilities.get(id) ?? this.capabilities.get(id.toWellFormed());
    if (capability !== undefined) return capability;
    throw createNotFoundError("capability", id, [...this.capabilities.keys()], this.options.discoveryHint);
  }

  /** Returns the digest of the current release of a capability's group. */
  getDescriptorDigest(capabilityId: string): string {
    return this.getCapability(capabilityId).releases[0].digest;
  }

  /** Stores the current releases once, so that other instances and later deploys can serve their digests. */
  saveReleases(): Promise<void> | undefined {
    this.savingReleases ??= this.options.repository
      ?.save(Array.from(this.groups.values(), ([current]) => current))
      .catch((error) => {
        this.savingReleases = undefined;
        throw error;
      });
    return this.savingReleases;
  }

  /** Finds a current, previous or stored release of `group` by the digest of its descriptors or of its docs. */
  async findRelease(group: string, kind: "document" | "docs", digest: string): Promise<GroupRelease | undefined> {
    const hasDigest = (release: GroupRelease): boolean =>
      (kind === "docs" ? release.docsDigest : release.digest) === digest;
    let release = this.groups.get(group)?.find(hasDigest) ?? this.storedReleases.get(digest);
    if (release === undefined && DIGEST.test(digest)) {
      const source = await this.options.repository?.find(kind, digest);
      release = this.storedReleases.get(digest) ?? (source && new GroupRelease(source));
      if (release !== undefined) this.storedReleases.set(digest, release);
    }
    return release?.entry.name === group && hasDigest(release) ? release : undefined;
  }

  /**
   * Whether a call or an approval for the release `digest` is valid for the current one. A release in `previous` needs
   * the same effect, scopes and step-up; a stored one also needs a compatible signature. Rejects with `unavailable`.
   */
  async isDescriptorCompatible(capabilityId: string, digest: string): Promise<boolean> {
    const { id, releases } = this.getCapability(capabilityId);
    const [current] = releases;
    if (digest === current.digest) return true;
    const release = await this.findRelease(current.entry.name, "document", digest);
    if (release === undefined) return false;
    if (releases.includes(release)) return hasSameConsentTerms(id, release, current);
    const compatibleIds =
      this.compatibleIds.get(release) ?? findCompatibleCapabilities(release, current, this.options.findBreakingChanges);
    this.compatibleIds.set(release, compatibleIds);
    return (await compatibleIds).has(id);
  }
}

/** Creates the `descriptor-outdated` problem, which carries the digest of the `current` release. */
export function createOutdatedDescriptorError(
  current: GroupRelease,
  hint = "The group has changed. Fetch the manifest again, and check the change before you retry.",
): ProblemError {
  return createProblemError("descriptor-outdated", { descriptor: current.digest, hint });
}
