// Part of `npm run update:ops`: brings the tables in docs/ops.md, and the stored counts of the ops' checks, up to date.
import { fileURLToPath } from 'node:url';
import * as wg from 'wengert';
import { trialsOf } from '../tests/ops/checks/index.mjs';
import { COUNTS_FILE, countByName } from '../tests/ops/harness/counts.mjs';
import { records } from '../tests/ops/harness/records.mjs';
import { readText, updateFile } from './lib/files.mjs';
import { OPS_PAGE, withCurrentTables } from './lib/op-tables.mjs';

await wg.init();
updateFile(OPS_PAGE, withCurrentTables(readText(OPS_PAGE)));

const lines = records.map((record) => `"${record.name}": ${JSON.stringify(countByName(trialsOf(record)))}`);
updateFile(fileURLToPath(COUNTS_FILE), `{\n${lines.join(',\n')}\n}\n`);
