// Writes WebAssembly modules as JS, in the form that src/unpacker/unpack.c explains.
import { createHash } from 'node:crypto';
import { Failure } from './commands.mjs';
import { compress } from './compress.mjs';
import { hashFiles, readText } from './files.mjs';

const CODE_SECTION = 10;
const DATA_ALIGNMENT = 128; // of src/core/link.c

/** @param {string} file a path within the checkout */
export const isEmbedding = (file) => /^dist\/wasm\/(builds|families|unpacker)[./]/.test(file);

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
  const streams = [[], [], [], [], []];
  const [opcodes, locals, constants, offsets, calls] = streams;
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
  return [...streams.map((stream) => Uint8Array.from(stream)), module.subarray(at)];
}

/**
 * The JS file that `write` makes of a module's text. Compressing is slow, so the package's present file is kept if its
 * first line shows that it was made from the same module, in the same way.
 * @param {string} file
 * @param {Uint8Array} module
 * @param {(text: string) => string} write
 * @returns {[string, string]}
 */
function embedding(file, module, write) {
  const method = hashFiles(['scripts/lib/compress.mjs', 'scripts/lib/embed.mjs']);
  const stamp = `// ${createHash('sha256').update(method).update(module).digest('hex')}\n`;
  const present = readText(`dist/${file}`);
  return [
    file,
    present?.startsWith(stamp) ? present : stamp + write([module.length, ...inStreams(module).map(compress)].join(' ')),
  ];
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
 * The files that stand behind js/wasm/builds.d.ts, families.d.ts and unpacker.d.ts. A core comes by `import()`. A family is
 * imported statically, so that it is there at its first use, and a bundler drops it if it has none.
 * @param {Record<string, Uint8Array>} cores by name
 * @param {Record<string, Uint8Array>} families by name
 * @param {Uint8Array} unpacker
 * @returns {Map<string, string>} their text, by path within the package's build
 */
export function embed(cores, families, unpacker) {
  const list = (modules, line) => Object.keys(modules).map(line).join('');
  return new Map([
    ...Object.entries(cores).map(([name, bytes]) =>
      embedding(`wasm/builds/${name}.js`, bytes, (text) => `export default '${text}';\n`),
    ),
    ...Object.entries(families).map(([name, bytes]) =>
      embedding(
        `wasm/families/${name}.js`,
        bytes,
        (text) => `export const ${name} = ${JSON.stringify({ name, ...roomOf(name, bytes), text })};\n`,
      ),
    ),
    ['wasm/unpacker.js', `export const unpacker = [${unpacker.join()}];\n`],
    ['wasm/builds.js', list(cores, (name) => `export const ${name} = () => import('./builds/${name}.js');\n`)],
    ['wasm/families.js', list(families, (name) => `export { ${name} } from './families/${name}.js';\n`)],
  ]);
}
