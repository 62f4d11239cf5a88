import type { ServerResponse } from "node:http";
import { extname } from "node:path";
import { createDocsEmitter } from "../../codegen/emitters/docs/index.js";
import type { DocsOptions } from "../../codegen/emitters/docs/options.js";
import { runEmitters } from "../../codegen/emitters/run.js";
import type { Model } from "../../compiler/model.js";
import { printError } from "../terminal.js";

export const DOCS_PATH = "/_docs/";

const MEDIA_TYPES: Readonly<Record<string, string>> = {
  ".html": "text/html",
  ".css": "text/css",
  ".js": "text/javascript",
  ".svg": "image/svg+xml",
};

export function isDocsPath(path: string): boolean {
  return `${path}/`.startsWith(DOCS_PATH);
}

/** Serves the reference site of one model from memory. It is generated on the first request. */
export class DocsSite {
  private files: Promise<Map<string, string>> | undefined;

  constructor(
    private readonly model: Model,
    private readonly options: DocsOptions,
  ) {}

  /** @param path - A request path for which `isDocsPath` is true. */
  async serve(path: string, response: ServerResponse): Promise<void> {
    if (!path.startsWith(DOCS_PATH)) return void response.writeHead(302, { location: DOCS_PATH }).end();
    const send = (status: number, type: string, text: string): void =>
      void response
        .writeHead(status, { "content-type": `${type}; charset=utf-8`, "cache-control": "no-store" })
        .end(text);
    this.files ??= this.generateFiles();
    try {
      const name = path.slice(DOCS_PATH.length) || "index.html";
      const text = (await this.files).get(name);
      if (text === undefined) send(404, "text/plain", `There is no such page. The docs are at ${DOCS_PATH}`);
      else send(200, MEDIA_TYPES[extname(name)] as string, text);
    } catch (error) {
      printError(error);
      send(500, "text/plain", "The docs could not be generated. The terminal has the error.");
    }
  }

  /** Returns the text of each file by its percent-encoded path. */
  private async generateFiles(): Promise<Map<string, string>> {
    const { outputs } = await runEmitters(this.model, [createDocsEmitter(this.options)]);
    return new Map(outputs.flatMap(({ files }) => files.map(({ path, text }) => [encodeURI(path), text])));
  }
}
