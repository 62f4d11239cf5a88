import type { StreamFormat } from "../protocol/streams.js";

/** One server-sent event. */
export interface ServerSentEvent<Data> {
  /** The event type; `message` if the server sent none. */
  readonly event: string;
  readonly data: Data;
  /** The most recent event id that the server sent. */
  readonly id: string | undefined;
}

/** The items of a streamed result. Leaving a `for await` loop cancels the call, and so does `close`. */
export interface ItemStream<Item> extends AsyncIterable<Item> {
  close(): Promise<void>;
}

/** A stream of server-sent events. Leaving a `for await` loop closes the connection, and so does `close`. */
export type EventStream<Data> = ItemStream<ServerSentEvent<Data>>;

/** A stream of server-sent events whose `data` is narrowed by their `event`. */
export type NamedEventStream<Event> = ItemStream<Event & Pick<ServerSentEvent<unknown>, "id">>;

/**
 * Gives the items that a transport other than REST delivered, as a stream or all at once, the form that they have over
 * REST. A client therefore has the same type on every transport.
 */
export function toItemStream(
  source: ItemStream<unknown> | readonly unknown[],
  format: StreamFormat,
  decode: (item: unknown) => unknown,
): ItemStream<unknown> {
  async function* readItems(): AsyncGenerator<unknown> {
    for await (const item of source) {
      const data = decode(item);
      yield format === "lines" ? data : { event: "message", data, id: undefined };
    }
  }
  const items = readItems();
  return {
    [Symbol.asyncIterator]: () => items,
    async close(): Promise<void> {
      if ("close" in source) await source.close();
      await items.return(undefined);
    },
  };
}
