// The playground's tables: what missing values do to the target, and runs that were stored under earlier rules.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import * as wg from 'wengert';
import { readText } from '../../scripts/lib/files.mjs';
import { importTypeScript } from '../typescript.mjs';

await wg.init();
const { begin, readSheets } = await importTypeScript('demos/playground/run.ts');
const { readTable, RULES } = await importTypeScript('web/files/csv/table.ts');
const { Session } = await importTypeScript('web/training/session.ts');

const PENGUINS = Buffer.from(readText('demos/playground/data/penguins.csv'));
const decode = (_, value) => (value?.base64 ? Buffer.from(value.base64, 'base64') : value);
const RECORDS = JSON.parse(readText('tests/fixtures/demos/stored-tables-rules-v1.json'), decode);

for (const [name, { stored, shown }] of Object.entries(RECORDS)) {
  test(`a run on ${name}, stored under version 1 of the rules, has the inputs, rows and loss that it had`, () => {
    const { playground: record, 'playground/own/1-2': own } = stored;
    const sheets = readSheets(PENGUINS, own);
    const session = new Session(record.settings, () => begin(sheets, record.settings));
    session.restore(record);
    const { inputNames, trainCount, heldOutCount, heldOutLoss } = session.view();
    session.dispose();
    assert.deepEqual({ inputNames, trainCount, heldOutCount, heldOutLoss: shown.heldOutLoss }, shown);
    assert.ok(Math.abs(heldOutLoss / shown.heldOutLoss - 1) < 1e-5);

    const { review, warnings } = sheets.own.report(record.settings.selection);
    assert.equal(review.isOutdated, name !== 'churn');
    assert.equal(warnings.length, name === 'churn' ? 1 : 0);
  });
}

test('the penguins, which links name, are the same under every version of the rules', () => {
  assert.deepEqual(readTable(PENGUINS).columns, readTable(PENGUINS, { rules: 1 }).columns);
});

/** `months` is missing wherever `isGap` says. */
function sheetOf(labelAt, isGap, options) {
  const rows = Array.from({ length: 80 }, (_, i) => [(i * 17) % 41, isGap(i) ? '' : (i * 5) % 13, labelAt(i)]);
  const bytes = Buffer.from(['age,months,label', ...rows].join('\n'));
  return readSheets(PENGUINS, { name: 'own.csv', bytes, options: { rules: RULES, ...options } }).own;
}
const both = (task = 'classification') => ({ features: ['age', 'months'], target: 'label', task });
const churn = (i) => (i % 5 ? 'No' : 'Yes');

test('a feature whose gaps leave one class is not chosen, and is refused until they are filled', () => {
  const sheet = sheetOf(churn, (i) => i % 5 === 0);
  const { selection, warnings } = sheet.report(null);
  assert.deepEqual(selection.features, ['age']);
  assert.match(warnings[0], /“months” is not a feature.*remove the whole class “Yes” \(16 rows\)/);
  assert.throws(() => sheet.examples(both()), /missing values in “months” remove the whole class “Yes”/);

  const filled = sheetOf(churn, (i) => i % 5 === 0, { cells: [{ column: 'months', text: '', value: 0 }] });
  assert.equal(filled.examples(both()).target.values.length, 80);
});

test('so is one that leaves too few of a class to hold any out, or a constant target', () => {
  assert.throws(() => sheetOf(churn, (i) => i > 0 && i % 5 === 0).examples(both()), /all but 1 of the 16 rows/);
  const constant = sheetOf(
    (i) => (i % 5 ? 0 : i + 0.5),
    (i) => i % 5 === 0,
  );
  assert.throws(() => constant.examples(both('regression')), /leave “label” with one value throughout/);
});

test('losing one class of several gets a warning, and losing some rows of each gets none', () => {
  const letter = (i) => 'abcde'[i % 5];
  assert.match(sheetOf(letter, (i) => i % 5 === 1).report(both()).warnings[0], /remove the whole class “b”/);
  assert.deepEqual(sheetOf(letter, (i) => i % 7 === 1).report(both()).warnings, []);
});
