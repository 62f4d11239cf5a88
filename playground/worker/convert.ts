import { describeDocumentError } from "../../importers/document/error-location.js";
import { printImported } from "../../importers/document/print-imported.js";
import { importDocument } from "../../importers/import-document.js";
import { DocumentError } from "../../importers/imported.js";
import { createSingleFileProject, type ProjectFile } from "../project.js";

export type DocumentConversion =
  | {
      readonly files: readonly ProjectFile[];
      readonly notes: readonly string[];
      readonly effectsHint: string | undefined;
    }
  | { readonly error: string };

/** Converts an OpenAPI, JSON Schema or MCP document to the files that `bsig import` writes. */
export async function convertToBSig(text: string, name: string): Promise<DocumentConversion> {
  try {
    const imported = await importDocument(text);
    const files = printImported(imported);
    const { notes, effectsHint } = imported;
    return { files: files.length > 0 ? files : createSingleFileProject(""), notes, effectsHint };
  } catch (error) {
    if (!(error instanceof DocumentError)) throw error;
    return { error: describeDocumentError(error, name) };
  }
}
