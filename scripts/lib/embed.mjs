// Writes WebAssembly modules as JS, in the form that js/wasm/unpack.ts explains.
import { Failure } from './commands.mjs';

const FIRST_SYMBOL = 35;
const DIRECT = 90;
/** webpack warns of a file above 250,000 bytes, and an escaped symbol takes two. */
const MOST_PART_LENGTH = 240_000;
const CODE_SECTION = 10;
const DATA_ALIGNMENT = 128; // of src/core/link.c

/** @param {string} file a path within the checkout */
export const isEmbedding = (file) => /^dist\/wasm\/(builds|families)[./]/.test(file);

/** Takes a LEB128 number from the front of an array of bytes. */
const takeNumber = (bytes) => (bytes[0] < 128 ? bytes.shift() : bytes.shift() - 128 + 128 * takeNumber(bytes));

/** @param {Uint8Array} module */
function endOfCode(module) {
  for (let at = 8; ; ) {
    const [id, ...header] = module.subarray(at, at + 6);
    const length = takeNumber(header);
    at += 6 - header.length + length;
    if (id === CODE_SECTION) return at;
  }
}

/** @param {Uint8Array} module */
function inStreams(module) {
  const streams = [[], [], [], [], [], []];
  const [opcodes, locals, constants, offsets, calls, data] = streams;
  const end = endOfCode(module);
  let at = 0;
  const moveNumber = (stream) => {
    do stream.push(module[at]);
    while (module[at++] > 127);
  };
  while (at < end) {
    const opcode = module[at++];
    const hasAddress = opcode === 253 ? module[at] < 12 : opcode >= 40 && opcode <= 62;
    opcodes.push(opcode);
    if ([32, 33, 34].includes(opcode)) moveNumber(locals);
    else if ([65, 66].includes(opcode)) moveNumber(constants);
    else if (opcode === 16) moveNumber(calls);
    else if ([12, 13, 253].includes(opcode)) moveNumber(opcodes);
    if (hasAddress) [opcodes, offsets].forEach(moveNumber);
  }
  while (at < module.length) {
    const first = at++;
    while (module[first] === 0 && module[at] === 0 && at - first < 256) at++;
    data.push(...(module[first] ? [module[first]] : [0, at - first - 1]));
  }
  const starts = streams.map((_, i) => 32 + streams.slice(0, i).flat().length);
  return Buffer.concat(
    [Uint32Array.of(...starts, end, module.length).buffer, ...streams].map((part) => Buffer.from(part)),
  );
}

/** @param {Uint8Array} module */
function toText(module) {
  const bytes = inStreams(module);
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
 * The room that a family needs, which the linker notes first in the section `dylink.0`.
 * @param {string} name
 * @param {Uint8Array} bytes
 */
function roomOf(name, bytes) {
  const [section] = WebAssembly.Module.customSections(new WebAssembly.Module(bytes), 'dylink.0');
  const rest = [...new Uint8Array(section)];
  const [, , dataBytes, alignment, slots] = Array.from({ length: 5 }, () => takeNumber(rest));
  if (2 ** alignment > DATA_ALIGNMENT)
    throw new Failure(`A variable of ${name} is aligned past ${DATA_ALIGNMENT} bytes.`);
  return { slots, dataBytes };
}

/**
 * The files that stand behind js/wasm/builds.d.ts and families.d.ts. A core comes in parts, by `import()`. A family is
 * imported statically, so that it is there at its first use, and a bundler drops it if it has none.
 * @param {Record<string, Uint8Array>} cores by name
 * @param {Record<string, Uint8Array>} families by name
 * @returns {Map<string, string>} their text, by path within the package's build
 */
export function embed(cores, families) {
  const files = new Map();
  const loaders = Object.entries(cores).map(([name, bytes]) => {
    const text = toText(bytes);
    const count = Math.ceil(text.length / MOST_PART_LENGTH);
    const length = Math.ceil(text.length / count);
    const imports = Array.from({ length: count }, (_, i) => {
      const file = `builds/${name}-${i + 1}.js`;
      files.set(`wasm/${file}`, `export default ${JSON.stringify(text.slice(i * length, (i + 1) * length))};\n`);
      return `import('./${file}')`;
    });
    return `export const ${name} = () => [${imports.join(', ')}];\n`;
  });
  const exports = Object.entries(families).map(([name, bytes]) => {
    const family = { name, ...roomOf(name, bytes), text: toText(bytes) };
    files.set(`wasm/families/${name}.js`, `export const ${name} = ${JSON.stringify(family)};\n`);
    return `export { ${name} } from './families/${name}.js';\n`;
  });
  return files.set('wasm/builds.js', loaders.join('')).set('wasm/families.js', exports.join(''));
}
