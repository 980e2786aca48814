// The encoder for src/unpacker/unpack.c, which has the format.

const SYMBOLS = [256 + 32, 96];
const LONGEST_CODE = 12;
const [SHORTEST_MATCH, LONGEST_MATCH] = [3, 255];
/** How many earlier places are tried for a match. */
const TRIES = 256;

/** A literal has the length 1. @typedef {{ length: number, distance: number }} Token */

/** How many bits of a number follow its class. */
const extraBits = (number) => Math.max(0, 29 - Math.clz32(number));
const classOf = (number) => 4 * extraBits(number) + (number >> extraBits(number));

/**
 * For each place, the matches that are longer than any nearer one.
 * @param {Uint8Array} bytes
 * @returns {Token[][]}
 */
function findMatches(bytes) {
  const latest = new Map();
  const earlier = new Int32Array(bytes.length);
  return Array.from(bytes, (byte, at) => {
    const key = byte | (bytes[at + 1] << 8) | (bytes[at + 2] << 16);
    earlier[at] = latest.get(key) ?? -1;
    latest.set(key, at);
    const matches = [];
    const most = Math.min(LONGEST_MATCH, bytes.length - at);
    let best = SHORTEST_MATCH - 1;
    for (let from = earlier[at], tries = TRIES; from >= 0 && tries && best < most; from = earlier[from], tries--) {
      if (bytes[from + best] !== bytes[at + best]) continue;
      let length = 0;
      while (length < most && bytes[from + length] === bytes[at + length]) length++;
      if (length > best) matches.push({ length, distance: at - from });
      best = Math.max(best, length);
    }
    return matches;
  });
}

/** What each symbol would cost, in bits, if it kept its share of these counts. */
function pricesOf(counts) {
  const total = counts.reduce((sum, count) => sum + count + 0.5, 0);
  return counts.map((count) => Math.log2(total / (count + 0.5)));
}

/**
 * The tokens that cost least: a shortest path through the places.
 * @returns {Token[]}
 */
function chooseTokens(bytes, matches, [tokenPrices, distancePrices]) {
  // The cheapest way to each place, and the token that ends it.
  const costs = new Float64Array(bytes.length + 1).fill(Infinity, 1);
  const [lengths, distances] = [new Int32Array(costs.length), new Int32Array(costs.length)];
  const offer = (at, length, distance, cost) => {
    if (cost >= costs[at + length]) return;
    costs[at + length] = cost;
    lengths[at + length] = length;
    distances[at + length] = distance;
  };
  for (let at = 0; at < bytes.length; at++) {
    offer(at, 1, 0, costs[at] + tokenPrices[bytes[at]]);
    let length = SHORTEST_MATCH;
    for (const { length: longest, distance } of matches[at]) {
      const cost = costs[at] + distancePrices[classOf(distance)] + extraBits(distance);
      for (; length <= longest; length++)
        offer(at, length, distance, cost + tokenPrices[256 + classOf(length)] + extraBits(length));
    }
  }
  const tokens = [];
  for (let at = bytes.length; at; at -= lengths[at]) tokens.push({ length: lengths[at], distance: distances[at] });
  return tokens.reverse();
}

/** Calls `put` for each symbol, with the index of its code, and with the number whose class it is, or 0. */
function eachSymbol(bytes, tokens, put) {
  let at = 0;
  for (const { length, distance } of tokens) {
    if (length === 1) put(0, bytes[at], 0);
    else {
      put(0, 256 + classOf(length), length);
      put(1, classOf(distance), distance);
    }
    at += length;
  }
}

/** Huffman's lengths. Where one would be too long, the rarest symbols are taken to be commoner than they are. */
function codeLengths(counts, floor = 1) {
  const lengths = counts.map(() => 0);
  const trees = counts.flatMap((count, symbol) => (count ? { count: Math.max(count, floor), symbols: [symbol] } : []));
  if (trees.length === 1) lengths[trees[0].symbols[0]] = 1;
  while (trees.length > 1) {
    const [a, b] = trees.sort((x, y) => x.count - y.count).splice(0, 2);
    trees.push({ count: a.count + b.count, symbols: [...a.symbols, ...b.symbols] });
    for (const symbol of trees.at(-1).symbols) lengths[symbol]++;
  }
  return Math.max(...lengths) > LONGEST_CODE ? codeLengths(counts, Math.ceil(1.25 * floor)) : lengths;
}

/** Codes are numbered by their lengths, and then by their symbols. */
function codeWords(lengths) {
  const words = [];
  for (let length = 1, next = 0; length <= LONGEST_CODE; length++, next *= 2)
    for (const symbol of lengths.keys()) if (lengths[symbol] === length) words[symbol] = next++;
  return words;
}

function write(bytes, tokens, counts) {
  const characters = [];
  let [buffer, held] = [0, 0];
  const putBits = (value, count) => {
    buffer = (buffer << count) | (value & ((1 << count) - 1));
    for (held += count; held >= 6; held -= 6) {
      const digit = (buffer >> (held - 6)) & 63;
      characters.push(digit + (digit < 44 ? 48 : 53));
    }
  };
  putBits(bytes.length, 24);
  const lengths = counts.map((its) => codeLengths(its));
  for (const length of lengths.flat()) putBits(length && 16 + length, length ? 5 : 1);
  const words = lengths.map(codeWords);
  eachSymbol(bytes, tokens, (code, symbol, number) => {
    putBits(words[code][symbol], lengths[code][symbol]);
    putBits(number, extraBits(number));
  });
  putBits(0, LONGEST_CODE + 5); // the reader looks ahead
  return Buffer.from(characters).toString();
}

/**
 * Each round chooses its tokens at the prices of the round before.
 * @param {Uint8Array} bytes fewer than 2²⁴
 * @returns {string}
 */
export function compress(bytes) {
  const matches = findMatches(bytes);
  let [tokens, counts] = [[], SYMBOLS.map((symbols) => new Array(symbols).fill(0))];
  for (const byte of bytes) counts[0][byte]++;
  for (let round = 0; round < 4; round++) {
    tokens = chooseTokens(bytes, matches, counts.map(pricesOf));
    counts = counts.map((its) => its.fill(0));
    eachSymbol(bytes, tokens, (code, symbol) => counts[code][symbol]++);
  }
  return write(bytes, tokens, counts);
}
