// A module is embedded as ASCII text in which a byte is always spelled the same way, so a server compresses it
// nearly as well as the module itself. Base64 would add two fifths to the download.

const FIRST_SYMBOL = 35;
const DIRECT = 90;

/**
 * The text is a list of numbers. One below DIRECT is one symbol; any other has a symbol for its multiple of DIRECT
 * first. The first 256 are the values of a byte, from the commonest, and the rest are the module, as ranks among those.
 */
export function unpack(text: string): Uint8Array<ArrayBuffer> {
  const bytes = new Uint8Array(text.length);
  let length = 0;
  for (let i = 0; i < text.length; i++, length++) {
    let number = text.charCodeAt(i) - FIRST_SYMBOL;
    if (number >= DIRECT) number = (number - DIRECT + 1) * DIRECT + text.charCodeAt(++i) - FIRST_SYMBOL;
    bytes[length] = length < 256 ? number : bytes[number];
  }
  return bytes.subarray(256, length);
}
