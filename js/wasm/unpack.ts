// A module is embedded as ASCII text in which a byte is always spelled the same way, so a server compresses it
// nearly as well as bytes. Base64 would add two fifths to the download.

const FIRST_SYMBOL = 35;
const DIRECT = 90;

/**
 * The text is a list of numbers. One below DIRECT is one symbol; any other has a symbol for its multiple of DIRECT
 * first. The first 256 are the values of a byte, from the commonest, and the rest are bytes, as ranks among those.
 */
function decode(text: string): Uint8Array<ArrayBuffer> {
  const bytes = new Uint8Array(text.length);
  let length = 0;
  for (let i = 0; i < text.length; i++, length++) {
    let number = text.charCodeAt(i) - FIRST_SYMBOL;
    if (number >= DIRECT) number = (number - DIRECT + 1) * DIRECT + text.charCodeAt(++i) - FIRST_SYMBOL;
    bytes[length] = length < 256 ? number : bytes[number];
  }
  return bytes.subarray(256, length);
}

// Each of these loops is a small function with no rare branch, since an engine then optimises it within a few milliseconds.

/** `next` has where each stream starts. */
function interleave(module: Uint8Array, end: number, packed: Uint8Array, next: Int32Array): number {
  // By opcode, its operands from the last: a hex digit for each, which is 8 plus the number of its stream.
  const operands = new Uint16Array(256)
    .fill(0x8, 12, 14) // branches
    .fill(0xc, 16, 17) // call
    .fill(0x9, 32, 35) // locals
    .fill(0xb8, 40, 63) // loads and stores: an alignment and an offset
    .fill(0xa, 65, 67) // constants
    .fill(0x8, 253, 254); // SIMD, whose own opcodes below 12 are loads and stores
  let at = 0;
  for (let pending = 0; at < end || pending; at++) {
    const byte = packed[next[pending & 7]++];
    const isSimdAccess = +(byte === 253) & +(packed[next[0]] < 12);
    const after = operands[byte] | (isSimdAccess * 0xb80);
    pending = pending ? pending >> (byte < 128 ? 4 : 0) : after;
    module[at] = byte;
  }
  return at;
}

/** A zero comes with the number of zeros after it. */
function expandZeros(data: Uint8Array, packed: Uint8Array): void {
  for (let at = 0, from = 0; at < data.length; at++) {
    data[at] = packed[from++];
    if (!data[at]) at += packed[from++];
  }
}

/**
 * Code repeats itself, but with other operands, so it compresses an eighth better with each kind of them in a stream of
 * its own. The bytes start with eight int32: where the opcodes, locals, constants, offsets, calls and data start, where the
 * code ends, and the module's length. scripts/lib/embed.mjs parses code in the same rough way, so nothing is lost by that.
 */
export function unpack(text: string): Uint8Array<ArrayBuffer> {
  const packed = decode(text);
  const header = new Int32Array(packed.slice(0, 32).buffer);
  const [data, endOfCode, length] = header.subarray(5);
  const module = new Uint8Array(length);
  expandZeros(module.subarray(interleave(module, endOfCode, packed, header)), packed.subarray(data));
  return module;
}
