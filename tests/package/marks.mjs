// How to tell which of the embedded modules a bundle holds.
import { readdirSync } from 'node:fs';
import { fromRoot, readText } from '../../scripts/lib/files.mjs';
import { CORES, FAMILIES } from '../../scripts/lib/wasm.mjs';

/** A core comes in several files. */
const textOf = (core) =>
  readdirSync(fromRoot('dist/wasm/builds'))
    .filter((file) => file.startsWith(`${core}-`) && file.endsWith('.js'))
    .map((file) => readText(`dist/wasm/builds/${file}`))
    .join('\n');

const texts = [
  ...CORES.map((name) => [name, textOf(name)]),
  ...FAMILIES.map((name) => [name, readText(`dist/wasm/families/${name}.js`)]),
];

/** For each, a run of symbols from its text, which the others lack and no minifier respells. */
const marks = texts.map(([name, text]) => [
  name,
  text
    .match(/[\w#%&()*+,.:;=?@-]{24}/g)
    .findLast((run) => texts.every(([other, its]) => other === name || !its.includes(run))),
]);

/** The names of the cores and the families that these scripts hold. */
export const modulesIn = (scripts) =>
  marks.filter(([, mark]) => scripts.some((script) => script.includes(mark))).map(([name]) => name);
