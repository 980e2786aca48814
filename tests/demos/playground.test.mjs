// The playground's worker, without a browser.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import * as wg from 'wengert';
import { fromRoot } from '../../scripts/lib/files.mjs';
import { importTypeScript } from '../typescript.mjs';

await wg.init();
const { begin, readSheets } = await importTypeScript('demos/playground/run.ts');
const { RULES } = await importTypeScript('web/files/csv/options.ts');
const { toDataset } = await importTypeScript('demos/playground/examples.ts');
const { DEFAULTS, ACTIVATIONS, OPTIMIZERS, SHAPES } = await importTypeScript('demos/playground/settings.ts');
const { Session } = await importTypeScript('web/training/session.ts');

const PENGUINS = fs.readFileSync(fromRoot('demos/playground/data/penguins.csv'));
const sheetsWith = (csv) =>
  readSheets(PENGUINS, csv && { name: 'own.csv', bytes: Buffer.from(csv), options: { rules: RULES } });
const csvOf = (header, count, rowAt) =>
  [header, ...Array.from({ length: count }, (_, i) => rowAt(i).join())].join('\n');

/** The view at the end of a run, which must leave no tensor behind. */
function train(changes, csv = null) {
  const settings = { ...DEFAULTS, ...(csv && { source: 'own' }), ...changes };
  const before = wg.memory().tensors;
  const session = new Session(settings, () => begin(sheetsWith(csv), settings));
  while (!session.isOver) session.advance();
  const view = session.view();
  session.dispose();
  assert.equal(wg.memory().tensors, before);
  return view;
}

test('the defaults reach their targets on every seed tried', () => {
  for (let seed = 0; seed < 10; seed++) {
    assert.ok(train({ seed }).heldOutScore >= 0.98, `spirals, seed ${seed}`);
    assert.ok(train({ seed, source: 'penguins' }).heldOutScore >= 0.95, `penguins, seed ${seed}`);
  }
});

test('every shape, activation and optimizer learns, and a linear model cannot learn the rings', () => {
  for (const source of SHAPES) assert.ok(train({ source }).trainScore > 0.97, source);
  for (const optimizer of OPTIMIZERS) assert.ok(train({ source: 'rings', optimizer }).heldOutScore > 0.95, optimizer);
  for (const activation of ACTIVATIONS) {
    assert.equal(train({ source: 'rings', activation }).heldOutScore > 0.95, activation !== 'none', activation);
  }
  assert.ok(train({ source: 'rings', layers: [] }).heldOutScore < 0.8);
});

test('a blank plane’s first point of each class gives way to the visitor’s', () => {
  const { points } = train({ source: 'blank', points: [[0.25, 0.75, 0]], steps: 1 });
  assert.deepEqual(
    points.map(({ x, y, value }) => [x, y, value]),
    [
      [0.5, 0, 1],
      [0.25, 0.75, 0],
    ],
  );
});

test('the held-out rows have no say in the scale, and are a quarter of each class', () => {
  const values = Array.from({ length: 40 }, (_, i) => i * i);
  const target = { name: 'y', values: values.map((_, i) => Number(i < 8)) };
  const split = () => {
    wg.manualSeed(1);
    return toDataset({ inputs: [{ name: 'x', values }], target, classes: ['a', 'b'], alwaysTrained: 0 });
  };
  wg.scope(() => {
    const { train, heldOut } = split();
    assert.equal(new Set([...train.rows, ...heldOut.rows]).size, 40);
    assert.deepEqual([heldOut.y.size, heldOut.y.sum().item()], [10, 2]);
    assert.ok(Math.abs(train.x.mean().item()) < 1e-6 && Math.abs(train.x.square().mean().item() - 1) < 1e-6);
    for (const row of heldOut.rows) values[row] = 1e300;
    assert.deepEqual(split().train.x.data(), train.x.data());
  });
});

test('labels that are noise are learned by heart, and not held out', () => {
  wg.manualSeed(3);
  const noise = wg.scope(() => wg.rand([200, 6]).toArray());
  const view = train(
    {},
    csvOf('a,b,c,d,e,label', 200, (i) => [...noise[i].slice(1), Math.round(noise[i][0])]),
  );
  assert.ok(view.trainScore > 0.95 && view.heldOutScore < 0.7);
});

test('a regression works at any scale, and one feature gets a curve in the target’s units', () => {
  for (const scale of [1e-200, 1, 1e200]) {
    const csv = csvOf('x,y', 200, (i) => [((i * 37) % 200) * scale, (1000 + Math.sin(((i * 37) % 200) / 30)) * scale]);
    const { heldOutScore, typicalError, curve, classes } = train({}, csv);
    assert.equal(classes, null);
    assert.ok(heldOutScore > 0.97 && typicalError < 0.15 * scale);
    assert.ok(Math.abs(curve[curve.length / 2] / scale - 1000 - Math.sin(100.5 / 30)) < 0.15);
  }
});

test('by default, IDs, free text, constants and gappy columns are no features', () => {
  const header = ',PassengerId,Survived,Name,Sex,Age,Cabin,Ship,Fare';
  const rowAt = (i) => [
    i,
    (i * 13) % 101,
    i % 2,
    `Name ${i}`,
    'mf'[i % 2],
    i % 30,
    i % 5 ? '' : 'AB'[i % 2],
    'T',
    (i % 7) / 2,
  ];
  const { selection, columns } = sheetsWith(csvOf(header, 100, rowAt)).own.report(null);
  assert.deepEqual(selection, { features: ['Sex', 'Age', 'Fare'], target: 'Survived', task: 'classification' });
  assert.equal(columns[3].summary, 'text, with 100 different values');
});

test('a column that counts up is a feature when there is no other', () => {
  const { selection } = sheetsWith(csvOf('day,sales', 20, (i) => [i + 1, i * i])).own.report(null);
  assert.deepEqual(selection, { features: ['day'], target: 'sales', task: 'regression' });
});

test('dates are a feature, in years, and never the default target', () => {
  const { own } = sheetsWith('sales,when\n5,2020-01-01\n9,2020/7/2 12:00\n4,2021-01\n7,2022-01-01T00:00:00Z\n');
  const { inputs, target } = own.examples(null);
  assert.equal(target.name, 'sales');
  assert.deepEqual(
    inputs[0].values.map((year) => year.toFixed(1)),
    ['2020.0', '2020.5', '2021.0', '2022.0'],
  );
});

test('the default features leave most rows complete, and fit the limit on inputs', () => {
  const names = Array.from({ length: 40 }, (_, j) => `f${j}`);
  const gappy = csvOf(`${names},y`, 200, (i) => [
    ...names.map((_, j) => (i % 40 === j ? '' : ((i * j) % 17) + (i % 2))),
    i % 3,
  ]);
  assert.equal(sheetsWith(gappy).own.examples(null).target.values.length, 140);
  const wide = csvOf(`${names},y`, 200, (i) => [...names.map((_, j) => `kind${(i + j) % 50}`), i % 3]);
  assert.equal(sheetsWith(wide).own.examples(null).inputs.length, 1000);
});

test('a selection that cannot be learned from gets its cause', () => {
  for (const [features, target, task, message] of [
    [[], 'species', 'classification', /at least one feature/],
    [['species'], 'species', 'classification', /at least one feature/],
    [['year'], 'species', 'regression', /“species” holds categories/],
    [['year'], 'body_mass_g', 'classification', /94 different values, and the limit is 50 classes/],
  ]) {
    assert.throws(() => train({ source: 'penguins', selection: { features, target, task } }), message);
  }
  assert.throws(() => train({}, 'a,b\n1,\n2,\n4,\n,5\n,7\n'), /needs 4 rows with a value in every chosen column/);
});

test('a row far out does not pass for divergence, and too high a learning rate still does', () => {
  const csv = csvOf('x,z,price', 4000, (i) => [i % 101, (7 * i) % 53, i % 1000 === 500 ? 1e7 : i % 101]);
  assert.notEqual(train({ batchSize: 8 }, csv), undefined);
  assert.equal(train({ batchSize: 8, activation: 'ReLU', optimizer: 'SGD', lr: 10 }, csv), undefined);
});
