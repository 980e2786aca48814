import { fail } from '../base/errors.js';
import { concatenate } from './bytes.js';

/** A browser unpacks all of a slice at once, and it can grow a thousandfold. */
const SLICE = 8192;

/** Unpacks gzip piece by piece, and no further than the caller reads. */
async function* piecesOf(op: string, bytes: Uint8Array, format: string): AsyncGenerator<Uint8Array> {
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
    fail('Format', op, `the ${format} data is cut short or damaged (${error}). Download the file again`);
  } finally {
    await reader.cancel().catch(() => {}); // a stream that has failed only fails again
  }
}

/**
 * Takes room only for bytes that have really come, and stops once there are more than their header accounts for.
 * `lengthOf` tells that from the first `headerLength` bytes or more, and is not asked if there are fewer.
 */
export async function gunzip(
  op: string,
  gzipped: Uint8Array,
  headerLength: number,
  lengthOf: (start: Uint8Array) => number,
  format = 'gzip',
): Promise<Uint8Array> {
  const pieces: Uint8Array[] = [];
  let length = 0;
  let promised: number | undefined;
  for await (const piece of piecesOf(op, gzipped, format)) {
    pieces.push(piece);
    length += piece.length;
    if (length < headerLength) continue;
    promised ??= lengthOf(concatenate(op, pieces));
    if (length > promised) break;
  }
  return concatenate(op, pieces);
}
