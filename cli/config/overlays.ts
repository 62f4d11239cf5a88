import type { Json } from "../../compiler/schema/json.js";
import { describeDocumentError } from "../../importers/document/error-location.js";
import { applyOverlay } from "../../importers/document/overlay.js";
import { parseDocument } from "../../importers/document/parse-document.js";
import { DocumentError } from "../../importers/imported.js";
import { InputError } from "../errors.js";
import { redactUrl } from "../input/download.js";
import { hasHttpScheme, readDocument } from "../input/read-document.js";
import { toPrintable } from "../printable.js";
import { printWarning } from "../terminal.js";
import { formatLocation, type ResolvedApi } from "./load-config.js";

/**
 * Reads the overlays of `api`, and returns the function that applies them to its document.
 * @param onRead - Called with the path of each file, before it is read.
 */
export async function loadOverlays(
  { overlays = [], location }: ResolvedApi,
  onRead: ((path: string) => void) | undefined,
): Promise<(document: Json) => void> {
  const loaded: { readonly name: string; readonly overlay: Json }[] = [];
  for (const [index, source] of overlays.entries()) {
    if (typeof source === "string") {
      const { overlay } = await readDocument(source, { onRead }, async (text) => ({
        overlay: await parseDocument(text),
        notes: [],
      }));
      loaded.push({ name: hasHttpScheme(source) ? redactUrl(new URL(source)) : source, overlay });
    } else {
      loaded.push({ name: `overlays[${index}]`, overlay: source as unknown as Json });
    }
  }
  return (document) => {
    for (const { name, overlay } of loaded) {
      const formatError = (error: DocumentError): string => toPrintable(describeDocumentError(error, name));
      try {
        for (const { pointer, target } of applyOverlay(document, overlay))
          printWarning(
            `${formatLocation(location)}: ${formatError(new DocumentError(`The target \`${target}\` matches nothing.`, pointer))}`,
          );
      } catch (error) {
        throw error instanceof DocumentError ? new InputError(formatError(error)) : error;
      }
    }
  };
}
