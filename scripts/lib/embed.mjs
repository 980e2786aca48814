// Writes WebAssembly modules as JS, in the form that js/wasm/unpack.ts explains.

const FIRST_SYMBOL = 35;
const DIRECT = 90;
/** webpack warns of a file above 250,000 bytes, and an escaped symbol takes two. */
const MOST_PART_LENGTH = 240_000;

/** What the path of each file that `embed` writes starts with, within the package's build. */
export const EMBEDDED = 'wasm/builds';

/** @param {Uint8Array} bytes */
function toText(bytes) {
  const counts = new Array(256).fill(0);
  for (const byte of bytes) counts[byte]++;
  const ranking = [...counts.keys()].sort((a, b) => counts[b] - counts[a]);
  const symbol = (number) => String.fromCharCode(FIRST_SYMBOL + number);
  const spell = (number) =>
    (number < DIRECT ? '' : symbol(DIRECT - 1 + Math.floor(number / DIRECT))) + symbol(number % DIRECT);
  const codes = counts.map((_, byte) => spell(ranking.indexOf(byte)));
  return [...ranking.map(spell), ...Array.from(bytes, (byte) => codes[byte])].join('');
}

/**
 * The files that stand behind js/wasm/builds.d.ts: the parts of each module, and one that imports them.
 * @param {Record<string, Uint8Array>} modules by name
 * @returns {Map<string, string>} their text, by path within the package's build
 */
export function embed(modules) {
  const files = new Map();
  const loaders = Object.entries(modules).map(([name, bytes]) => {
    const text = toText(bytes);
    const count = Math.ceil(text.length / MOST_PART_LENGTH);
    const length = Math.ceil(text.length / count);
    const imports = Array.from({ length: count }, (_, i) => {
      const file = `${name}-${i + 1}.js`;
      files.set(`${EMBEDDED}/${file}`, `export default ${JSON.stringify(text.slice(i * length, (i + 1) * length))};\n`);
      return `import('./builds/${file}')`;
    });
    return `export const ${name} = () => [${imports.join(', ')}];\n`;
  });
  return files.set(`${EMBEDDED}.js`, loaders.join(''));
}
