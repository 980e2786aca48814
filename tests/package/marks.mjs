// How to tell which of the embedded modules a bundle holds.
import { readText } from '../../scripts/lib/files.mjs';
import { CORES, FAMILIES } from '../../scripts/lib/wasm.mjs';

const texts = [
  ...CORES.map((name) => [name, readText(`dist/wasm/builds/${name}.js`)]),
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
