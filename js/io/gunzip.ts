import { fail } from '../base/errors.js';

/** A browser unpacks all of a slice at once, and it can grow a thousandfold. */
const SLICE = 8192;

/** Unpacks gzip piece by piece, and no further than the caller reads. */
export async function* gunzip(op: string, bytes: Uint8Array): AsyncGenerator<Uint8Array> {
  let fed = 0;
  const slices = new ReadableStream<BufferSource>({
    pull(controller) {
      controller.enqueue(bytes.slice(fed, fed + SLICE));
      fed += SLICE;
      if (fed >= bytes.length) controller.close();
    },
  });
  const reader = slices.pipeThrough(new DecompressionStream('gzip')).getReader();
  try {
    for (let piece = await reader.read(); !piece.done; piece = await reader.read()) yield piece.value;
  } catch (error) {
    fail('Format', op, `the gzip data is cut short or damaged (${error}). Download the file again`);
  } finally {
    await reader.cancel().catch(() => {}); // a stream that has failed only fails again
  }
}
