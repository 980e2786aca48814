// Runs every check on every sample of every record.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { describe, it } from 'node:test';
import * as wg from 'wengert';
import { linkEveryOp } from '../../dist/ops/families.js';
import { CHECK_NAMES, trialsOf } from './checks/index.mjs';
import { COUNTS_FILE, countByName } from './harness/counts.mjs';
import { withoutLeaks } from './harness/memory.mjs';
import { families, records } from './harness/records.mjs';
import { show } from './harness/samples.mjs';

await wg.init();
linkEveryOp('test');

const counts = JSON.parse(fs.readFileSync(COUNTS_FILE, 'utf8'));

function runChecks(record) {
  const [passed, faults] = [[], new Set()];
  for (const trial of trialsOf(record)) {
    const { name, check, sample } = trial;
    try {
      withoutLeaks(() => check(sample));
      passed.push(trial);
    } catch (error) {
      faults.add(`${record.name}(${sample.args.map(show).join(', ')}), ${name}: ${error.message}`);
    }
  }
  if (faults.size) assert.fail([...faults].join('\n'));
  const ran = countByName(passed);
  const advice = `These checks ran: ${JSON.stringify(ran)}. If that is meant, run npm run update:ops`;
  assert.deepEqual(ran, counts[record.name], advice);
}

it('every record has counts, and every check runs on some op', () => {
  assert.deepEqual(Object.keys(counts).sort(), records.map(({ name }) => name).sort());
  assert.deepEqual(new Set(Object.values(counts).flatMap(Object.keys)), new Set(CHECK_NAMES));
});

for (const family of families) {
  describe(family, () => {
    for (const record of records.filter((record) => record.family === family)) {
      it(record.name, () => {
        runChecks(record);
        wg.manualSeed(0);
        if (record.distribution) withoutLeaks(record.distribution);
      });
    }
  });
}
