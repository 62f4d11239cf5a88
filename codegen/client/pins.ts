import { getGroupDocuments } from "../../compiler/emit/discovery/group.js";
import type { Model } from "../../compiler/model.js";

/** The digests and identity that a generated client expects of a Bowline server. */
export interface Pins {
  /** By group name. */
  readonly groups: ReadonlyMap<string, PinnedGroup>;
  /** The server's URL and expected identity. Present if the client creates its own remote transport. */
  readonly server?: { readonly url: string; readonly identity: object } | undefined;
}

export interface PinnedGroup {
  readonly digest: string;
  /** `document` and `docs` are the exact texts of discovery tiers 2 and 3. */
  readonly document: string;
  readonly docs: string;
}

/** Computes the digests that a server of `model` publishes. */
export function computePins(model: Model): Pins {
  const groups = getGroupDocuments(model).map(({ group, descriptors, docs }): [string, PinnedGroup] => [
    group.name,
    {
      digest: descriptors.path.split("@").at(-1) as string,
      get document(): string {
        return descriptors.text;
      },
      get docs(): string {
        return docs.text;
      },
    },
  ]);
  return { groups: new Map(groups) };
}
