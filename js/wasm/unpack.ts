// A module is embedded as text. Code repeats itself, but with other operands, so it compresses an eighth better with each
// kind of them in a stream of its own. scripts/lib/embed.mjs parses code in the same rough way, so nothing is lost by that.
import { decompress } from './decompress.js';

const STRETCH = 512;

/** `pending` has the operands that are still to come. It gives those that are left at the end. */
function takeStretch(
  code: Uint8Array,
  packed: Uint8Array,
  next: Int32Array,
  operands: Uint16Array,
  pending: number,
): number {
  for (let at = 0; at < code.length; at++) {
    const byte = packed[next[pending & 7]++];
    const isSimdAccess = +(byte === 253) & +(packed[next[0]] < 12);
    if (!pending) pending = operands[byte] | (isSimdAccess * 0xb80);
    else if (byte < 128) pending >>= 4;
    code[at] = byte;
  }
  return pending;
}

/** `next` has where each stream starts. */
function interleave(code: Uint8Array, packed: Uint8Array, next: Int32Array): void {
  // By opcode, its operands from the last: a hex digit for each, which is 8 plus the number of its stream.
  const operands = new Uint16Array(256)
    .fill(0x8, 12, 14) // branches
    .fill(0xc, 16, 17) // call
    .fill(0x9, 32, 35) // locals
    .fill(0xb8, 40, 63) // loads and stores: an alignment and an offset
    .fill(0xa, 65, 67) // constants
    .fill(0x8, 253, 254); // SIMD, whose own opcodes below 12 are loads and stores
  // An engine optimises a function that is called often sooner than one long loop.
  for (let at = 0, pending = 0; at < code.length; at += STRETCH)
    pending = takeStretch(code.subarray(at, at + STRETCH), packed, next, operands, pending);
}

/** Spaces part the streams: the opcodes, locals, constants, offsets and calls, and then all that follows the code. */
export function unpack(text: string): Uint8Array<ArrayBuffer> {
  const streams = text.split(' ').map(decompress);
  const starts = new Int32Array(streams.length + 1);
  for (const [i, { length }] of streams.entries()) starts[i + 1] = starts[i] + length;
  const module = new Uint8Array(starts[streams.length]);
  for (const [i, stream] of streams.entries()) module.set(stream, starts[i]);
  interleave(module.subarray(0, starts[5]), module.slice(), starts);
  return module;
}
