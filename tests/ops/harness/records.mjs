// Every record, from the files of ../records/. docs/contributing/adding-ops.md describes their fields.
import fs from 'node:fs';
import { withComplexCases } from './complex.mjs';

const folder = new URL('../records/', import.meta.url);

async function load(file) {
  const family = file.replace('.mjs', '');
  const { default: records } = await import(new URL(file, folder));
  return Object.entries(records).map(([name, record]) => withComplexCases({ name, family, ...record }));
}

export const records = (await Promise.all(fs.readdirSync(folder).sort().map(load))).flat();
export const families = [...new Set(records.map((record) => record.family))];
