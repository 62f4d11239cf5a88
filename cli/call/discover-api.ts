import type { Pins } from "../../codegen/client/pins.js";
import type { Model } from "../../compiler/model.js";
import { InvalidDiscoveryError, importPublishedGroups } from "../../importers/bowline/index.js";
import { toCanonicalJson } from "../../runtime/protocol/canonical.js";
import type { PublishedGroup } from "../../runtime/protocol/discovery.js";
import { getPathDigest, MANIFEST_PATH } from "../../runtime/protocol/http.js";
import { parseUrl } from "../../runtime/protocol/url.js";
import { InputError } from "../errors.js";
import { downloadText } from "../input/download.js";
import { toPrintable } from "../printable.js";
import type { ConnectFlags } from "./flags.js";

/**
 * Fetches and verifies the API at a Bowline server's origin, base URL or manifest URL. Returns undefined for any other
 * address.
 */
export async function discoverApi(
  address: string,
  flags: ConnectFlags,
): Promise<{ model: Model; pins: Pins } | undefined> {
  const url = parseUrl(address);
  if (url === undefined || !(await isBowlineServerUrl(url))) return undefined;
  const { withRemoteServer } = await import("./connect.js");
  return withRemoteServer(address, flags, async (server) => {
    const { manifest, identity } = await server.discover();
    const published: PublishedGroup[] = [];
    const groups = new Map();
    for (const { name, descriptors } of manifest.groups) {
      const group = (await server.describe(name)) as PublishedGroup;
      published.push(group);
      const [document, docs] = [group.document, group.docs].map(toCanonicalJson);
      groups.set(name, { digest: getPathDigest(descriptors), document, docs });
    }
    try {
      return {
        model: importPublishedGroups(published, manifest),
        pins: { groups, server: { url: identity.base, identity } },
      };
    } catch (error) {
      if (!(error instanceof InvalidDiscoveryError)) throw error;
      throw new InputError(`the server's descriptors are not valid BSig: ${toPrintable(error.message)}`);
    }
  });
}

/** Probes for a manifest to decide how to read `url`. The response is not verified, and is used for nothing else. */
async function isBowlineServerUrl(url: URL): Promise<boolean> {
  const path = url.pathname.replace(/\/+$/, "");
  if (path === MANIFEST_PATH) return true;
  if (/\.(json|ya?ml)$/i.test(path) || url.search !== "") return false;
  return (await hasManifest(url, MANIFEST_PATH, path)) || (path !== "" && hasManifest(url, MANIFEST_PATH + path, path));
}

/** Whether `manifestPath` on the origin of `url` is a manifest, with a base at `path` unless that is empty. */
async function hasManifest(url: URL, manifestPath: string, path: string): Promise<boolean> {
  try {
    const { bowline, server } = JSON.parse(
      (await downloadText(new URL(manifestPath, url), { timeoutSeconds: 10 })).text,
    );
    return bowline !== undefined && (path === "" || path === new URL(server.base).pathname);
  } catch {
    return false;
  }
}
