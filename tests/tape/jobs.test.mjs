// What the explorer's workers compute, for the programs that its gallery does not show.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import * as wg from 'wengert';
import { readText } from '../../scripts/lib/files.mjs';
import { importTypeScript } from '../typescript.mjs';

const { compare } = await importTypeScript('web/explorer/compare.ts');
const { record } = await importTypeScript('web/explorer/record.ts');
const { positionOfStep, stepAt } = await importTypeScript('web/explorer/steps.ts');
const { momentsOf } = await importTypeScript('web/tape/timeline.ts');
await wg.init({ threads: 1 });

const ask = (text, rest) => ({ program: `input x: [2, 2]\n${text}`, values: {}, output: null, held: [], ...rest });

test('the three methods see one function, whatever it draws or converts', () => {
  const bodies = [
    'x * randn([2, 2])',
    'x * rand([2, 2])',
    'dropout(repeat(x, [4, 4]), 0.5)',
    'x * randint(0, 9, [2, 2])',
    'indexSelect(x, 0, randperm(2)) * eye(2)',
    'indexSelect(x, 0, multinomial(ones([2]), 9, replacement=true))',
    'x @ eye(2) @ linspace(0, 1, 2)',
    'to(x, "float32") @ ones([2], dtype="float32")',
    'x @ ones([2], dtype="float32")',
    'x',
    '3',
  ];
  for (const body of bodies) {
    const { reverse, forward, differences } = compare(ask(`y = ${body}`, { h: 0.5, precision: 'float32' }));
    for (const { error } of [reverse, forward, differences])
      assert.ok(error !== null && error < 1e-4, `${body}: ${error}`);
  }
});

test("a name for sort's or split's results names each of them, and cannot be the output", () => {
  const text = 's = sort(x)\np = split(s.values, 1)';
  const { nodes } = record(ask(`${text}\ny = p[0] * p[1]`)).snapshot;
  assert.deepEqual(
    nodes.map(({ name }) => name),
    ['x', 's.values', 's.indices', 'p[0]', 'p[1]', 'y'],
  );
  assert.match(record(ask(text)).problems[0].message, /^p is not one tensor/);
});

test("a link's step opens in the pass and on the line that it did when split, sort and topk were several operations", () => {
  for (const { program, steps } of JSON.parse(readText('tests/fixtures/links/explorer-v1-steps.json'))) {
    const { snapshot } = record(ask('', { program }));
    const moments = momentsOf(snapshot);
    const opened = steps.map((_, step) => moments[positionOfStep(snapshot, step)]);
    assert.deepEqual(
      opened.map(({ phase, node }) => (node === null ? phase : `${phase} ${snapshot.nodes[node].source.line}`)),
      steps,
    );
    assert.equal(positionOfStep(snapshot, steps.length), null);
    for (const position of moments.keys()) assert.equal(positionOfStep(snapshot, stepAt(snapshot, position)), position);
  }
});

test('an input that is itself the output has the gradient one', () => {
  assert.deepEqual(record(ask('y = x')).snapshot.seed.values, [1, 1, 1, 1]);
});

test("the completions are the ops that a program can call, and none of the package's other names", () => {
  const { functions } = record(ask(''));
  const names = ['softmax', 'where', 'zeros', 'detach', 'to', 'grad', 'Tape', 'init'];
  assert.deepEqual(
    names.filter((name) => functions.includes(name)),
    names.slice(0, 5),
  );
});

test("leaves point at their definitions, and no made-up name is one of the program's", () => {
  const { nodes } = record(ask('input θ: []; v₁ = 2  # ; θ\ny = x * θ * v₁')).snapshot;
  assert.deepEqual(
    nodes.map(({ name, source }) => `${name} ${source.line}:${source.column}`),
    ['x 1:7', 'θ 2:7', 'v₂ 3:5', 'v₁ 2:14', 'y 3:5'],
  );
});
