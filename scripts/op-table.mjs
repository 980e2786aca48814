// Part of `npm run update:ops`: brings the tables in docs/, and the stored counts of the ops' checks, up to date.
import { fileURLToPath } from 'node:url';
import * as wg from 'wengert';
import { trialsOf } from '../tests/ops/checks/index.mjs';
import { COUNTS_FILE, countByName } from '../tests/ops/harness/counts.mjs';
import { records } from '../tests/ops/harness/records.mjs';
import { readText, updateFile } from './lib/files.mjs';
import { ONNX_PAGE, OPS_PAGE, withCurrentTables } from './lib/op-tables.mjs';

await wg.init();
for (const page of [OPS_PAGE, ONNX_PAGE]) updateFile(page, withCurrentTables(readText(page)));

const lines = records.map((record) => `"${record.name}": ${JSON.stringify(countByName(trialsOf(record)))}`);
updateFile(fileURLToPath(COUNTS_FILE), `{\n${lines.join(',\n')}\n}\n`);
