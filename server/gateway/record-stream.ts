const EVENT_END = /(?:\r\n|\n|\r(?!\n)){2}/g;
const LINE_END = /\n/g;
/** An event's terminator has up to four characters, so up to three may be in earlier chunks. */
const MAX_TERMINATOR_OVERLAP = 3;

/**
 * Passes a streamed body on one complete record at a time, and reads it only as fast as the result is read.
 * @param isLines - Whether a record is a line. Otherwise it is a server-sent event.
 * @param assertSize - Throws if a record of this many bytes, complete or not, is too large.
 * @param assertRecord - Throws if a record must not be passed on.
 */
export function createRecordStream(
  body: ReadableStream<Uint8Array>,
  isLines: boolean,
  assertSize: (byteCount: number) => void,
  assertRecord: (text: string) => void,
): ReadableStream<Uint8Array> {
  const reader = body.getReader();
  const [decoder, encoder] = [new TextDecoder(), new TextEncoder()];
  function encodeRecord(text: string): Uint8Array {
    const bytes = encoder.encode(text);
    assertSize(bytes.length);
    assertRecord(text);
    return bytes;
  }
  async function* readRecords(): AsyncGenerator<Uint8Array> {
    // The incomplete record is `head + tail`. Only `tail` is searched again, which keeps the time linear.
    let [head, tail] = ["", ""];
    for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
      const text = tail + decoder.decode(chunk.value, { stream: true });
      let start = 0;
      for (const { index, 0: terminator } of text.matchAll(isLines ? LINE_END : EVENT_END)) {
        const end = index + terminator.length;
        yield encodeRecord(head + text.slice(start, end));
        [head, start] = ["", end];
      }
      const tailStart = Math.max(start, text.length - MAX_TERMINATOR_OVERLAP);
      head += text.slice(start, tailStart);
      tail = text.slice(tailStart);
      assertSize(head.length);
    }
    yield encodeRecord(head + tail);
  }
  const records = readRecords();
  const cancel = (): Promise<void> => reader.cancel().catch(() => {});
  async function pull(controller: ReadableStreamDefaultController<Uint8Array>): Promise<void> {
    try {
      const { done, value } = await records.next();
      if (done) controller.close();
      else controller.enqueue(value);
    } catch (error) {
      await cancel();
      throw error;
    }
  }
  return new ReadableStream({ pull, cancel }, { highWaterMark: 0 });
}
