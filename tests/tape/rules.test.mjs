import assert from 'node:assert/strict';
import { test } from 'node:test';
import * as wg from 'wengert';
import { importTypeScript } from '../typescript.mjs';

const { clauseFor, omissionsOf, writeOut } = await importTypeScript('web/tape/rules.ts');
const { workOut } = await importTypeScript('web/tape/worked.ts');
const { fillIn, localRule, symbolsOf } = await importTypeScript('web/tape/symbols.ts');
const { takeSnapshot } = await importTypeScript('web/tape/snapshot.ts');
await wg.init({ threads: 1 });

wg.manualSeed(1);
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
  ...[
    ['matmul', [3], [3]],
    ['matmul', [2, 3], [3]],
    ['matmul', [2], [2, 3]],
    ['matmul', [2, 2, 3], [3, 4]],
    ['matmul', [2, 1, 2, 3], [3, 3, 2]],
    ['matmul', [3], [2, 3, 2]],
    ['matmul', [2, 2, 3], [3]],
    ['linear', [3], [2, 3]],
    ['linear', [2, 2, 3], [4, 3]],
  ].map(([op, ...shapes]) => [op, ...shapes.map((shape) => wg.rand(shape).sub(0.5).toArray())]),
];

test('each element that is written out comes to what the engine added', () => {
  for (const [op, ...operands] of CASES) {
    const tape = new wg.Tape();
    const [first, ...rest] = operands.map((data) => wg.tensor(data, { requiresGrad: true }));
    const y = tape.run(() => first[op](...rest));
    const snapshot = takeSnapshot(tape, y, { seed: wg.linspace(-1, 2, y.size).reshape(y.shape) });
    const [step] = snapshot.steps;
    const symbols = symbolsOf(snapshot.nodes, step.node, step.cotangents);
    for (const [i, { added }] of step.shares.entries()) {
      const clause = clauseFor(snapshot.nodes[step.node], i);
      for (const [place, expected] of added.values.entries()) {
        const { terms } = workOut(snapshot.nodes[step.node], clause, symbols, added, place);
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

/** The step of the last line of a program, whose one input is `matrix`. */
function lastStep(text, input = 'm') {
  const program = wg.parseProgram(`input ${input}\n${text}`);
  const tape = new wg.Tape();
  const names = tape.run(() => program.run({ [input]: wg.tensor(matrix, { requiresGrad: true }) }));
  const { nodes, steps } = takeSnapshot(tape, names[program.names.at(-1)], { names });
  const [step] = steps;
  return { nodes, node: nodes[step.node], step, symbols: symbolsOf(nodes, step.node, step.cotangents) };
}

test("a local rule is in the learner's names, and none of its own letters is taken for one of them", () => {
  const rules = [
    ['b', 'a = exp(b)\nx = b / a', 'db = g / a; da = -g * x / a'],
    ['g', 'y = tanh(g)', 'dg = g′ * (1 - y^2)'],
    ['m', 'r = m ^ -2', 'dm = g * (−2) * m^((−2) - 1)'],
    ['m', 'r = linear(m, m)', 'dm = g @ m; dm = transpose(g) @ m'],
    ['m', 'r = maximum(m, 1)', 'g goes to the larger of m and 1; at a tie, half to each'],
    ['s', 'r = silu(s)', 'ds = g * s′ * (1 + s * (1 - s′)), with s′ = sigmoid(s)'],
    ['m', 'n = mean(m)', 'dm = g / n′, for a mean of n′ elements', 'n′ is 6'],
    ['m', 'r = mseLoss(m, 1)', 'dm = g * 2 * (m - 1) / n', 'n is 6'],
    ['m', 'r = mseLoss(m, 1, reduction="sum")', 'dm = g * 2 * (m - 1)'],
    ['m', 'r = klDiv(m, m, reduction="batchmean")', 'dm = -g * m / n', 'n is 2'],
    ['m', 'k = to([0, 2], "int32")\nr = crossEntropy(m, k)', 'dm = g * (softmax(m) - oneHot(k)) / n', 'n is 2'],
  ];
  for (const [input, program, text, ...meanings] of rules) {
    const { node, symbols } = lastStep(program, input);
    assert.deepEqual(localRule(node, symbols), { text, meanings });
  }
});

test('a call that its rule does not cover is told apart from a plain one', () => {
  const calls = [
    ['gelu(m)', /^$/],
    ['gelu(m, approximate="tanh")', /tanh/],
    ['crossEntropy(m, [0, 2])', /^$/],
    ['crossEntropy(m, [0, 2], labelSmoothing=0.1)', /smoothing/],
    ['crossEntropy(m, [0, -100])', /ignored/],
    ['crossEntropy(m, [0, 2], weight=[1, 2, 3])', /weights/],
    ['crossEntropy(m, softmax(m))', /probabilities/],
    ['klDiv(m, m, logTarget=true)', /logarithm/],
    ['batchNorm(m, zeros([3]), ones([3]))', /running/],
    ['batchNorm(m, training=true)', /^$/],
  ];
  for (const [call, omission] of calls) {
    const { nodes, node } = lastStep(`r = ${call}`);
    assert.match(omissionsOf(nodes, node).join(), omission, call);
  }
});

test('a filled rule draws what it reads, once, and fills in no word of English', () => {
  function filled(text) {
    const { node, step, symbols } = lastStep(`r = ${text}`);
    const { pieces, unnamed } = fillIn(clauseFor(node, step.shares.findIndex(Boolean)), symbols);
    return [...pieces, ...unnamed].map((piece) => (piece.label ? `<${piece.label}>` : piece)).join('');
  }
  assert.equal(filled('softmax(m, 1)'), '<r> * (<g> - sum(g * r, 1))');
  assert.equal(filled('mean(m, 1)'), '<g> / 3');
  assert.equal(filled('m ^ 3'), '<g> * 3 * <m>^(3 - 1)');
  assert.equal(filled('l1Loss(m, 1)'), '<g> * sign(<m> - 1) / 6');
  assert.equal(
    filled('embedding([1], m)'),
    'each row of <g> is added to the row of the table that it was read from<c₁>',
  );
  assert.equal(filled('reshape(m, [6])'), '<g> in the shape of m');
  assert.equal(filled('to(m, "float64")'), '<g> in the dtype of m');
  assert.equal(filled('permute(m, [1, 0])'), '<g> with the dims put back');
  assert.equal(filled('m[1]'), '<g> at that index');
  assert.equal(filled('split(m, 1)[1]'), 'the cotangents of the pieces<g[0]><g[1]>');
  assert.match(filled('sort(m).values'), /^each element of <g> goes back/);
});

test('an input gets its own equation, or else the sentence on g, or else no clause', () => {
  const formulaFor = (text, at) => {
    const clause = clauseFor(lastStep(`r = ${text}`).node, at);
    return clause && writeOut(clause.formula, String);
  };
  assert.equal(formulaFor('m - m', 1), '-g');
  assert.equal(formulaFor('maximum(m, m)', 1), 'g goes to the larger of a and b');
  assert.equal(formulaFor('mseLoss(m, m)', 1), undefined);
});
