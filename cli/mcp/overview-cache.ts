import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { getCachePath, readCacheFile, writeCacheFile } from "../cache.js";
import { runFileOperation } from "../errors.js";
import { findSources } from "../input/find-sources.js";
import { VERSION } from "../installation.js";

/** A smaller API compiles in less time than Node takes to start. */
const MIN_SOURCE_BYTES = 200_000;

/** The cached list of an API's groups, which is all that the MCP handshake needs of the compiled API. */
export interface OverviewCache {
  /** Undefined until a server has started from exactly these sources. */
  readonly overview: string | undefined;
  save(overview: string): void;
}

/**
 * Opens the cache of the .bsig files at `source`. Imported libraries are no part of its key, since they add no groups.
 * @returns Undefined if the sources are too small to need it.
 */
export function openOverviewCache(source: string): OverviewCache | undefined {
  const path = getOverviewPath(source);
  if (path === undefined) return undefined;
  return {
    overview: readCacheFile(path)?.toString(),
    save(overview: string): void {
      // The compiler reads the sources again, and they may have changed in between.
      if (getOverviewPath(source) === path) writeCacheFile(path, Buffer.from(overview));
    },
  };
}

function getOverviewPath(source: string): string | undefined {
  const contents = findSources([source]).map((path) => runFileOperation("read", path, () => readFileSync(path)));
  if (contents.reduce((sum, { length }) => sum + length, 0) < MIN_SOURCE_BYTES) return undefined;
  const hash = createHash("sha256").update(VERSION);
  for (const content of contents) hash.update(`\0${content.length}\0`).update(content);
  return getCachePath(`${hash.digest("hex").slice(0, 32)}.overview`);
}
