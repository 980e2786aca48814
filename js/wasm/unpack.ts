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

const LOCAL_GET = 32;
const LOCAL_TEE = 34;

/**
 * Code repeats itself, but with other local variables, so it compresses a tenth better without them. The byte after each
 * local.get, local.set and local.tee is therefore moved to the end, last first. A uint32 says where the code ends.
 */
export function unpack(text: string): Uint8Array<ArrayBuffer> {
  const packed = decode(text);
  const endOfCode = new DataView(packed.buffer, packed.byteOffset).getUint32(0);
  const module = new Uint8Array(packed.length - 4);
  let from = 4;
  let at = 0;
  for (let moved = packed.length; at < endOfCode; ) {
    const byte = packed[from++];
    module[at++] = byte;
    if (byte >= LOCAL_GET && byte <= LOCAL_TEE) module[at++] = packed[--moved];
  }
  module.set(packed.subarray(from, from + module.length - at), at);
  return module;
}
