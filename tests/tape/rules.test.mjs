import assert from 'node:assert/strict';
import { test } from 'node:test';
import * as wg from 'wengert';
import { describeOps } from '../../dist/ops/signature.js';
import { importTypeScript } from '../typescript.mjs';

const { clauseFor, operandNames } = await importTypeScript('web/tape/rules.ts');
const { ELEMENTWISE, workOut } = await importTypeScript('web/tape/worked.ts');
const { fillIn, symbolsOf } = await importTypeScript('web/tape/symbols.ts');
const { takeSnapshot } = await importTypeScript('web/tape/snapshot.ts');
await wg.init({ threads: 1 });

test("the operands' names and the element-wise ops are the engine's", () => {
  const ops = describeOps();
  assert.deepEqual([...ELEMENTWISE].sort(), ops.flatMap((op) => (op.class === 'element-wise' ? op.name : [])).sort());
  const ruled = ops.filter((op) => !['macro', 'untracked', 'effect', 'piecewise constant'].includes(op.class));
  const wrong = ruled.flatMap(({ name, params }) => {
    const operands = params.filter(({ isTensor }) => isTensor);
    const names = operands.flatMap(({ name, kind }) => (kind === 'list' ? [] : name));
    return `${operandNames(name, operands.length)}` === `${names}` ? [] : `${name}(${names})`;
  });
  assert.deepEqual(wrong, []);
});

test("a rule is cut into each operand's formula and its remark", () => {
  const cut = (rule, operand) => Object.values(clauseFor(rule, operand) ?? {});
  assert.deepEqual(cut('da = g; db = -g', 'b'), ['-g', true, '']);
  assert.deepEqual(cut('dx = g / n, for a mean of n elements', 'x'), ['g / n', true, 'for a mean of n elements']);
  assert.deepEqual(cut('dx = where(x > 0, g, 0)', 'x'), ['where(x > 0, g, 0)', true, '']);
  assert.deepEqual(cut('g goes to the larger of a and b; at a tie, half to each', 'b'), [
    'g goes to the larger of a and b',
    false,
    '',
  ]);
  assert.deepEqual(cut('dinput = g * 2 * (input - target), over n for a mean', 'target'), []);
});

const matrix = [
  [0.3, 0.6, 0.2],
  [0.9, 0.4, 0.7],
];
const CASES = [
  ...'relu abs neg square reciprocal sqrt rsqrt exp expm1 log log1p sin cos tan asin acos atan sinh cosh tanh sigmoid'
    .split(' ')
    .map((op) => [op, matrix]),
  ...'add sub mul div pow remainder atan2 logaddexp'.split(' ').map((op) => [op, [[0.8], [1.3]], [0.5, 0.7, 2]]),
  ['mul', -2, matrix],
  [
    'matmul',
    matrix,
    [
      [1, -2],
      [3, 0.5],
      [-1, 2],
    ],
  ],
  [
    'linear',
    matrix,
    [
      [1, -2, 3],
      [0.5, -1, 2],
      [2, 1, 1],
      [0, 1, -1],
    ],
  ],
];

test('each element that is written out comes to what the engine added', () => {
  for (const [op, ...operands] of CASES) {
    const tape = new wg.Tape();
    const [first, ...rest] = operands.map((data) => wg.tensor(data, { requiresGrad: true }));
    const y = tape.run(() => first[op](...rest));
    const snapshot = takeSnapshot(tape, y, { seed: wg.linspace(-1, 2, y.size).reshape(y.shape) });
    const [step] = snapshot.steps;
    const symbols = symbolsOf(snapshot, step);
    for (const [i, { added }] of step.shares.entries()) {
      const clause = clauseFor(snapshot.nodes[step.node].rule, symbols.operands[i]);
      for (const [place, expected] of added.values.entries()) {
        const { terms } = workOut(op, clause, symbols, added, place);
        const text = terms.join(' + ').replaceAll('−', '-');
        const written = wg.parseProgram(`y = ${text}`).run({}).y.item();
        // The numbers are written to four digits.
        assert.ok(
          Math.abs(written - expected) < 3e-3 * Math.max(1, Math.abs(expected)),
          `${op}: ${text} is not ${expected}`,
        );
      }
    }
  }
});

test('a filled rule draws what it reads, once, under the names that the program gave', () => {
  function filled(text) {
    const program = wg.parseProgram(`input m\nr = ${text}`);
    const tape = new wg.Tape();
    const names = tape.run(() => program.run({ m: wg.tensor(matrix, { requiresGrad: true }) }));
    const snapshot = takeSnapshot(tape, names.r, { names });
    const [step] = snapshot.steps;
    const symbols = symbolsOf(snapshot, step);
    const operand = symbols.operands[step.shares.findIndex(Boolean)];
    const { pieces, unnamed } = fillIn(clauseFor(snapshot.nodes[step.node].rule, operand), symbols);
    return [...pieces, ...unnamed].map((piece) => (piece.label ? `<${piece.label}>` : piece)).join('');
  }
  assert.equal(filled('softmax(m, 1)'), '<r> * (<g> - sum(g * r, 1))');
  assert.equal(filled('mean(m, 1)'), '<g> / 3');
  assert.equal(filled('embedding([1], m)'), 'each row of <g> is added to the row of the m that it was read from<c₁>');
});
