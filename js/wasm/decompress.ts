// The method of gzip: literals and matches, in Huffman codes. But a match may reach back any distance, and the encoder,
// scripts/lib/compress.mjs, finds the cheapest ones. So this leaves a twelfth less than a server's gzip would.

/** The first code has the 256 literals, and then the classes of lengths. The second has the classes of distances. */
const SYMBOLS = [256 + 32, 96];
const LONGEST_CODE = 12;

/** Reads text that has six bits in each character: `0` to `[` and then `a` to `t`, none of which a string must escape. */
class Reader {
  at = 0;
  /** Its lowest `count` bits are still to be read. */
  buffer = 0;
  count = 0;

  constructor(readonly text: string) {}

  bits(count: number): number {
    for (; this.count < count; this.count += 6) {
      const symbol = this.text.charCodeAt(this.at++);
      this.buffer = ((this.buffer & 0xffffff) << 6) | (symbol - 48 - (((96 - symbol) >> 31) & 5));
    }
    this.count -= count;
    return (this.buffer >> this.count) & ((1 << count) - 1);
  }

  /** Reads the length of each symbol's code. The table gives, for the next bits, 16 times the symbol plus that length. */
  code(symbols: number): Uint16Array {
    const lengths = Array.from({ length: symbols }, () => this.bits(1) && this.bits(4));
    const table = new Uint16Array(1 << LONGEST_CODE);
    for (let length = 1, at = 0; length <= LONGEST_CODE; length++)
      for (let symbol = lengths.indexOf(length); symbol >= 0; symbol = lengths.indexOf(length, symbol + 1)) {
        table.fill(16 * symbol + length, at, at + (table.length >> length));
        at += table.length >> length;
      }
    return table;
  }

  symbol(code: Uint16Array): number {
    const entry = code[this.bits(LONGEST_CODE)];
    this.count += LONGEST_CODE - (entry & 15);
    return entry >> 4;
  }

  /** A number's class has its first three bits, and says how many follow. */
  number(itsClass: number): number {
    const count = Math.max(0, (itsClass >> 2) - 1);
    return ((itsClass - 4 * count) << count) | this.bits(count);
  }

  /** Reads a literal or a match into `bytes`, and gives where it ends. */
  token(bytes: Uint8Array, at: number, tokens: Uint16Array, distances: Uint16Array): number {
    const symbol = this.symbol(tokens);
    if (symbol < 256) {
      bytes[at] = symbol;
      return at + 1;
    }
    const end = at + this.number(symbol - 256);
    const distance = this.number(this.symbol(distances));
    for (let i = at; i < end; i++) bytes[i] = bytes[i - distance];
    return end;
  }
}

/** The text has the number of bytes, the two codes, and then the tokens. */
export function decompress(text: string): Uint8Array<ArrayBuffer> {
  const reader = new Reader(text);
  const bytes = new Uint8Array(reader.bits(24));
  const [tokens, distances] = SYMBOLS.map((symbols) => reader.code(symbols));
  for (let at = 0; at < bytes.length; ) at = reader.token(bytes, at, tokens, distances);
  return bytes;
}
