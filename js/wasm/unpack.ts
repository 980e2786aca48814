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

const [OPCODES, LOCALS, CONSTANTS, OFFSETS, CALLS, DATA, END_OF_CODE, LENGTH] = [0, 1, 2, 3, 4, 5, 6, 7];

/**
 * Code repeats itself, but with other operands, so it compresses an eighth better with each kind of them in a stream of
 * its own. In the data that follows it, a zero comes with the number of zeros after it. The bytes start with eight
 * uint32: where each stream starts, where the code ends, and the module's length. scripts/lib/embed.mjs parses the code
 * in just the same way, so it does not matter that this is rough.
 */
export function unpack(text: string): Uint8Array<ArrayBuffer> {
  const packed = decode(text);
  const next = new Uint32Array(packed.slice(0, 32).buffer);
  const module = new Uint8Array(next[LENGTH]);
  let at = 0;
  const copyNumber = (stream: number) => {
    do module[at] = packed[next[stream]++];
    while (module[at++] > 127);
  };
  while (at < next[END_OF_CODE]) {
    const opcode = packed[next[OPCODES]++];
    const hasAddress = opcode === 253 ? packed[next[OPCODES]] < 12 : opcode >= 40 && opcode <= 62;
    module[at++] = opcode;
    if (opcode >= 32 && opcode <= 34) copyNumber(LOCALS);
    else if (opcode === 65 || opcode === 66) copyNumber(CONSTANTS);
    else if (opcode === 16) copyNumber(CALLS);
    else if (opcode === 12 || opcode === 13 || opcode === 253) copyNumber(OPCODES); // a branch's depth, or a SIMD opcode
    if (!hasAddress) continue;
    copyNumber(OPCODES); // its alignment
    copyNumber(OFFSETS);
  }
  for (let from = next[DATA]; at < module.length; at++) {
    module[at] = packed[from++];
    if (!module[at]) at += packed[from++];
  }
  return module;
}
