import type { PublishedGroup } from "../../runtime/protocol/discovery.js";

/**
 * The `findBreakingChanges` option of a server that has the compiler. It lists the capabilities that `bsig diff` reports as
 * broken, and those with a changed default, which would alter a call that the client has not changed.
 */
export async function findBreakingChanges(before: PublishedGroup, after: PublishedGroup): Promise<string[]> {
  const [{ diff }, { InvalidDiscoveryError, importPublishedGroups }] = await Promise.all([
    import("../../diff/index.js"),
    import("./index.js"),
  ]);
  try {
    return diff(importPublishedGroups([before]), importPublishedGroups([after]))
      .filter(({ breaking, kind }) => breaking || kind === "default-changed")
      .flatMap(({ names }) => names);
  } catch (error) {
    if (!(error instanceof InvalidDiscoveryError)) throw error;
    // A later release of bsig may have written syntax that this one cannot compare.
    return before.document.capabilities.map(({ id }) => id);
  }
}
