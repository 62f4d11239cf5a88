import type { AbortScope } from "../client/abort-scope.js";
import type { EventStream, ItemStream } from "../client/item-stream.js";

/** Parses `body` as server-sent events. `decode` converts their data, or returns undefined to end the stream. */
export function createEventStream(
  body: ReadableStream<Uint8Array> | null,
  abortScope: AbortScope,
  decode: (data: string, eventType: string) => unknown,
): EventStream<unknown> {
  return createTextStream(body, abortScope, async function* (chunks) {
    // A static import would make bundlers load the parser with every client, since task streams share it.
    const { EventStreamParser } = await import("../client/event-parser.js");
    const parser = new EventStreamParser();
    for await (const chunk of chunks) {
      for (const event of parser.feed(chunk)) {
        const data = decode(event.data, event.event);
        if (data === undefined) return;
        yield { ...event, data, id: parser.lastEventId };
      }
    }
  });
}

/** Splits `body` at each `separator`, and converts each part that is not blank with `decode`. */
export function createLineStream(
  body: ReadableStream<Uint8Array> | null,
  abortScope: AbortScope,
  separator: string,
  decode: (line: string) => unknown,
): ItemStream<unknown> {
  return createTextStream(body, abortScope, async function* (chunks) {
    let partialLine = "";
    for await (const chunk of chunks) {
      const lines = chunk.split(separator);
      lines[0] = partialLine + lines[0];
      partialLine = lines.pop() as string;
      // A record of a JSON text sequence starts with the separator, so waiting for the next one would delay it.
      if (separator !== "\n" && partialLine.endsWith("\n") && isJsonText(partialLine)) {
        lines.push(partialLine);
        partialLine = "";
      }
      for (const line of lines) if (line.trim()) yield decode(line);
    }
    if (partialLine.trim()) yield decode(partialLine);
  });
}

export function isJsonText(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

/** Reads `body` as UTF-8, and yields the items that `parse` makes of its chunks. */
function createTextStream<Item>(
  body: ReadableStream<Uint8Array> | null,
  abortScope: AbortScope,
  parse: (chunks: AsyncIterable<string>) => AsyncIterable<Item>,
): ItemStream<Item> {
  const reader = body?.getReader();
  async function close(): Promise<void> {
    abortScope.dispose();
    await reader?.cancel().catch(() => {});
  }
  async function* readChunks(): AsyncGenerator<string> {
    const decoder = new TextDecoder();
    while (reader !== undefined) {
      const { done, value } = await abortScope.raceNetwork(() => reader.read());
      if (done) return;
      yield decoder.decode(value, { stream: true });
    }
  }
  async function* readItems(): AsyncGenerator<Item> {
    try {
      for await (const item of parse(readChunks())) {
        abortScope.signal.throwIfAborted();
        yield item;
      }
    } finally {
      await close();
    }
  }
  return { [Symbol.asyncIterator]: readItems, close };
}
