// Writes the TypeScript side of the interface with the C: what src/wasm/interface.h lists, and the signature of each
// module's exports and imports.
import { Failure, run } from './commands.mjs';
import { listFiles, readText } from './files.mjs';
import { toolchainEnvironment } from './toolchain.mjs';

export const INTERFACE_FILES = ['js/engine/layout.ts', 'js/engine/interface.ts', 'js/wasm/families.d.ts'];
const HEADING = '// The build writes this file from the C, with scripts/lib/interface.mjs. Do not edit it.';

const camelCase = (name) => name.replace(/_(.)/g, (_, letter) => letter.toUpperCase());
const pascalCase = (name) => camelCase(`_${name}`);
const block = (head, lines) => `export ${head} {\n${lines.map((line) => `  ${line}\n`).join('')}}`;
const list = (name, words) => `export const ${name} = [\n${words.map((word) => `  '${word}',\n`).join('')}] as const;`;

/**
 * The variables of LLVM's text, each with its type. Debug information has a line for each node, such as
 * `!7 = !DIDerivedType(tag: DW_TAG_member, name: "key", baseType: !8, offset: 64)`, or `!6 = !{!7, !9}` for a list.
 */
function variablesOf(ir) {
  const nodes = new Map(Array.from(ir.matchAll(/^(!\d+) = (.*)$/gm), ([, id, text]) => [id, text]));
  const field = (node, name) => node.match(new RegExp(`\\b${name}: "?([^",)]*)`))?.[1];
  const resolve = (node) => (field(node, 'elements') ? node : resolve(nodes.get(field(node, 'baseType'))));
  const variables = [...nodes.values()].filter((node) => /DIGlobalVariable\(name: "(offsets|fields|words)_/.test(node));
  return variables.map((variable) => {
    const [, kind, name] = field(variable, 'name').match(/(.*?)_(.*)/);
    const type = resolve(nodes.get(field(variable, 'type')));
    const members = nodes
      .get(field(type, 'elements'))
      .match(/!\d+/g)
      .map((id) => nodes.get(id))
      .map((member) => {
        if (!field(member, 'name') || member.includes('DIFlagBitField'))
          throw new Failure(`JS cannot know ${name}, which has a bit-field or a field with no name.`);
        const offset = (field(member, 'offset') ?? 0) / 8;
        return { name: field(member, 'name'), offset, value: Number(field(member, 'value')) };
      });
    return { kind, name, members, size: field(type, 'size') / 8 };
  });
}

/** A const enum is inlined, so an offset costs no look-up, and one that is not used costs no byte. */
const offsetsOf = ({ name, members, size }) =>
  block(`const enum ${name}`, [...members.map((m) => `${camelCase(m.name)} = ${m.offset},`), `sizeof = ${size},`]);

function wordsOf({ name, members }, c) {
  if (members.some(({ value }, i) => value !== i)) throw new Failure(`The values of ${name} must count up from 0.`);
  const wordFor = (id) =>
    c.match(new RegExp(`^ +${id},? +// "([^"]+)"`, 'm'))?.[1] ?? id.slice(3).toLowerCase().replaceAll('_', ' ');
  const named = members.at(-1).name.endsWith('_COUNT') ? members.slice(0, -1) : members;
  return named.map((member) => wordFor(member.name));
}

/** JS may give a boolean for a `bool`, but is always given a number. */
function typeOf(declaration, isFromJs) {
  if (declaration.includes('*')) return 'Address';
  if (/\bvoid\b/.test(declaration)) return 'void';
  if (/int64_t|long long/.test(declaration)) return 'bigint';
  return isFromJs && /\bbool\b/.test(declaration) ? 'boolean | number' : 'number';
}

/** The functions among a module's `entries` that the C declares with `macro`. */
function signaturesOf(entries, macro, c) {
  const isExport = macro === 'WG_EXPORT';
  return entries.flatMap(({ name }) => {
    const pattern = new RegExp(`^(\\w[\\w *]*)\\s*${macro}\\(${name}\\)\\(([^;{]*)\\)\\s*[;{]`, 'gm');
    const found = [...c.matchAll(pattern)];
    if (found.length > 1) throw new Failure(`There is more than one ${macro}(${name}).`);
    return found.map(([, result, params]) => {
      // A pointer to a function loses its own parameters.
      const flat = params.replace(/\(\*(\w+)\)\([^)]*\)/g, '*$1').replace(/(\w+)\[\w*\]/g, '*$1');
      const typed = (flat === 'void' ? [] : flat.split(',')).map(
        (param) => `${camelCase(param.match(/\w*$/)[0]).replace(/^arguments$/, 'args')}: ${typeOf(param, isExport)}`,
      );
      return `${name}(${typed.join(', ')}): ${typeOf(result, !isExport)};`;
    });
  });
}

function typesOf(name, bytes, c) {
  const module = new WebAssembly.Module(bytes);
  const imports = WebAssembly.Module.imports(module).filter((entry) => entry.module === 'host');
  return [
    block(`type ${pascalCase(name)}Exports =`, signaturesOf(WebAssembly.Module.exports(module), 'WG_EXPORT', c).sort()),
    block(`type ${pascalCase(name)}Imports =`, signaturesOf(imports, 'WG_IMPORT', c).sort()),
  ];
}

/**
 * @param {string} folder a build folder
 * @param {Uint8Array} core
 * @param {Record<string, Uint8Array>} families by name
 * @returns {Map<string, string>} the text of each of INTERFACE_FILES
 */
export function describeInterface(folder, core, families) {
  const flags = ['-std=c11', '-Isrc', '-g', '-S', '-emit-llvm', '-o', `${folder}/interface.ll`];
  const options = { env: toolchainEnvironment(), shell: process.platform === 'win32' };
  run('emcc', [...flags, '-xc', 'src/wasm/interface.h'], options);
  const ir = readText(`${folder}/interface.ll`);
  const c = listFiles('src').map(readText).join('\n');
  const variables = variablesOf(ir);
  const ofKind = (kind) => variables.filter((variable) => variable.kind === kind);

  const constants = [...ir.matchAll(/^@constant_(\w+) = .*?\bi32 (-?\d+)/gm)];
  const fieldsOf = ({ members }) => members.map(({ name }) => camelCase(name));
  const declare = (name) =>
    `export declare const ${name}: Family<wasm.${pascalCase(name)}Exports, wasm.${pascalCase(name)}Imports>;`;
  const texts = [
    ofKind('offsets').map(offsetsOf),
    [
      "import type { Address } from './engine.js';",
      constants.map(([, name, value]) => `export const ${name} = ${value};`).join('\n'),
      ...ofKind('words').map((variable) => list(variable.name, wordsOf(variable, c))),
      ...ofKind('fields').map((variable) => list(variable.name, fieldsOf(variable))),
      ...Object.entries({ core, ...families }).flatMap(([name, bytes]) => typesOf(name, bytes, c)),
    ],
    [
      "import type * as wasm from '../engine/interface.js';\nimport type { Family } from './family.js';",
      Object.keys(families).map(declare).join('\n'),
    ],
  ];
  return new Map(INTERFACE_FILES.map((file, i) => [file, `${[HEADING, ...texts[i]].join('\n\n')}\n`]));
}
