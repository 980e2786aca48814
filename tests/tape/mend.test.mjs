// The blame for a trouble, and its advice, which is followed and must give the derivative that was worked out on paper.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import * as wg from 'wengert';
import { importTypeScript } from '../typescript.mjs';

const { derive } = await importTypeScript('web/explorer/derive.ts');
const { mend } = await importTypeScript('web/explorer/mend.ts');
const { record } = await importTypeScript('web/explorer/record.ts');
const { problemsOf } = await importTypeScript('web/editor/problems.ts');
const { findTroubles } = await importTypeScript('web/tape/trouble.ts');
await wg.init({ threads: 1 });

/** The last line of `text` is the output. */
function ask(text, x, again = []) {
  const shape = Array.isArray(x) ? (Array.isArray(x[0]) ? [x.length, x[0].length] : [x.length]) : [];
  const program = `input x: [${shape}]\n${text.replace(/.*$/, 'y = $&')}`;
  return { program, values: { x: { shape, data: [x].flat(2) } }, output: null, held: [], again };
}

function assertMended(question, expected) {
  const program = mend(question)?.to;
  assert.ok(program, 'a mend is offered');
  assert.deepEqual(findTroubles(record({ ...question, program }).snapshot), [], program);
  const { values } = derive({ ...question, program }).gradients[0].value;
  for (const [i, slope] of [expected].flat().entries())
    assert.ok(Math.abs(values[i] - slope) <= 1e-4 * Math.max(1, Math.abs(slope)), `${program} gives ${values}`);
}

const sigmoid = (x) => 1 / (1 + Math.exp(-x));
const slope = (x) => sigmoid(x) * sigmoid(-x);
const { log, sin, cos, exp } = Math;

/** The text, x, the op to blame, and the gradient once it is mended. */
const TROUBLES = [
  ['sqrt(sum(x^2))', [0, 0], 'sqrt', [0, 0]],
  ['sum(x * x) ** 0.5', [0, 0], 'pow', [0, 0]],
  [
    'sqrt(sum(x^2, 1))',
    [
      [0, 0],
      [3, 4],
    ],
    'sqrt',
    [0, 0, 0.6, 0.8],
  ],
  ['sqrt(mean(x^2))', [0, 0], 'sqrt', [0, 0]],
  ['sqrt(var(x))', [1, 1], 'sqrt', [0, 0]],
  ['sqrt(x)', [0, 4], 'sqrt', [5e5, 0.25]],
  ['x ^ 0.5', [0, 4], 'pow', [5e5, 0.25]],
  ['acos(x * x)', [1, 0.5], 'acos', [0, -1 / Math.sqrt(1 - 0.5 ** 4)]],
  ['x * sqrt(x)', [0, 4], 'sqrt', [0, 3]],
  ['1 / (1 + exp(-x – 1))', [-100, 1], 'exp', [0, slope(2)]],
  ['1 / add(1, exp(-x), alpha=2)', [-100, 0], 'exp', [0, 2 / 9]],
  ['log(x) + log(2 * x)', [0, 2], 'log', [3e12, 1]],
  ['where(x > 0, log(x), 0)', 0, 'log', 0],
  ['where(x ≤ 0, 0, x × ln(x))', [0, -1, 2], 'log', [0, 0, log(2) + 1]],
  ['r = sqrt(x)\nm = x > 0\nwhere(m, r, 0)', [4, -1, 0], 'sqrt', [0.25, 0, 0]],
  ['maskedFill(log(x), x <= 0, 0)', [0, 2], 'log', [0, 0.5]],
  ['where(x != 0, (1 - cos(x)) / x, 0)', [0, 2], 'div', [0, sin(2) / 2 - (1 - cos(2)) / 4]],
  ['where(x < 0, exp(x) - 1, x)', [100, -2], 'exp', [1, exp(-2)]],
  ['(x > 0) * log(x)', [0, 2], 'log', [0, 0.5]],
  ['-sum(x * log(x))', [0, 0.5], 'log', [0, -log(0.5) - 1]],
  ['sum(x * log(x / [0.5, 0.25]))', [0, 1], 'log', [0, log(4) + 1]],
  ['sum([0, 1] * log(x))', [0, 0.5], 'log', [0, 2]],
  ['sin(x) / x', [0, 2], 'div', [0, cos(2) / 2 - sin(2) / 4]],
  ['1/(1+exp(-x))', [-100, 1], 'exp', [0, slope(1)]],
  ['3 / (exp(-2 * x) + 1)', [-1000, 1], 'exp', [0, 6 * slope(2)]],
  ['1 / (1 + exp(-x + 1))', [-1000, 3], 'exp', [0, slope(2)]],
  ['1 / (2 + exp(-x))', [-100, 0], 'exp', [0, 1 / 9]],
  ['exp(x) / (1 + exp(x))', [100, 1], 'exp', [0, slope(1)]],
  ['(exp(x) - exp(-x)) / (exp(x) + exp(-x))', [100, 1], 'exp', [0, 1 - Math.tanh(1) ** 2]],
  ['log(1 + exp(x))', [100, 1], 'exp', [1, sigmoid(1)]],
  ['log(1 - sigmoid(x))', [30, 1], 'log', [-1, -sigmoid(1)]],
  ['e = exp(x)\np = e / sum(e)\np[0]', [1000, 1001], 'exp', [slope(1), -slope(1)]],
  ['(exp(x) / sum(exp(x)))[0]', [-1000, -1001], 'div', [slope(1), -slope(1)]],
  [
    '(exp(x) / sum(exp(x), 1, keepdim=true))[0, 0]',
    [
      [100, 101],
      [0, 0],
    ],
    'exp',
    [slope(1), -slope(1), 0, 0],
  ],
  ['log(sum(exp(x)))', [100, 101], 'exp', [sigmoid(-1), sigmoid(1)]],
  ['log(sum(exp(x)))', [-200, -201], 'log', [sigmoid(1), sigmoid(-1)]],
  ['-log(softmax(x))[0]', [0, 200], 'log', [-1, 1]],
  ['(exp(2 * x) - 1) / (exp(2 * x) + 1)', [100, 1], 'exp', [0, 1 - Math.tanh(1) ** 2]],
  ['sinh(x) / cosh(x)', [100, 1], 'sinh', [0, 1 - Math.tanh(1) ** 2]],
  ['log(cosh(x))', [-100, 1], 'cosh', [-1, Math.tanh(1)]],
  ['1 / cosh(x)', [-100, 1], 'cosh', [0, -Math.tanh(1) / Math.cosh(1)]],
  ['log(exp(x) - 1)', [100, 1], 'exp', [1, 1 / (1 - exp(-1))]],
  ['log(mean(exp(x)))', [100, 101], 'exp', [sigmoid(-1), sigmoid(1)]],
  ['log(prod(x))', [1e-30, 2e-30], 'log', [1e30, 5e29]],
  ['1 / (1 + 2 ^ (-x))', [-200, 0], 'pow', [0, log(2) / 4]],
  ['maximum(log(x), -100)', [0, 2], 'log', [0, 0.5]],
  ['klDiv([-1, -1], x, reduction="sum")', [0, 1], 'klDiv', [log(1e-12) + 2, 2]],
  ['(x - mean(x)) / std(x)', [1, 1], 'div', [0, 0]],
  ['x / norm(x)', [0, 0], 'div', [1e12, 1e12]],
  ['round(x) * 2', 1.2, 'round', 2],
  ['floor(round(3 * x) / 2)', 1.2, 'round', 1.5],
  ['to(x, "int32") * 2', 1.5, 'to', 2],
  ['div(x, 2, roundingMode="floor")', 3, 'div', 0.5],
  ['x < 1', 3, 'lt', -slope(2)],
  ['x == 1', 2, 'eq', -2 * exp(-1)],
  ['where(x > 1, 5, 3)', 2, 'gt', 2 * slope(1)],
  ['argmax(x) * 2', [1, 2], 'argmax', [-2 * slope(1), 2 * slope(1)]],
  ['leakyRelu(x, negativeSlope=x)', -3, 'leakyRelu', -3],
  ['rope(x, cos(x), sin(x))', [1, 1], 'rope', [cos(1) + sin(1), cos(1) - sin(1)]],
];

for (const [text, x, op, gradient] of TROUBLES) {
  test(`${text.replaceAll('\n', '; ')} at ${x} is laid at ${op}, and mended`, () => {
    const question = ask(text, x);
    const { snapshot } = record(question);
    const [{ culprits, advice }] = findTroubles(snapshot);
    assert.equal(snapshot.nodes[culprits[0]].op, op);
    // What the general advice writes out in full is a program too.
    for (const [, code] of advice.matchAll(/`([^`]*[(>=][^`]*)`/g))
      wg.parseProgram(`input x; input u; input y; input a; input b; input needed: bool; z = ${code}`);
    assertMended(question, gradient);
  });
}

test('a result that truly is too large gets advice, and no change that would hide it', () => {
  for (const [text, x] of [
    ['exp(x)', 100],
    ['exp(x)', 1000],
    ['x * 1e30 * 1e30', 1],
    ['x', 1e39],
  ]) {
    assert.match(findTroubles(record(ask(text, x)).snapshot)[0].advice, /3\.4e38/);
    assert.equal(mend(ask(text, x)), null);
  }
});

test('no mend gives a wrong number, where 0 / 0 has a limit or only float64 would be right', () => {
  for (const text of ['(exp(x) - 1) / x', 'x / (exp(x) - 1)', 'tan(x) / x', '2 * (1 - cos(x)) / x ^ 2']) {
    assert.equal(mend(ask(text, [0, 1])), null, text);
    // The advice is followed to the letter.
    const [, code] = /`(where.*?)`/.exec(findTroubles(record(ask(text, [0, 1])).snapshot)[0].advice);
    const [a, b] = text.split(' / ');
    const { snapshot } = record(ask(`a = ${a}\nb = ${b}\n${code}`, [0, 1]));
    assert.deepEqual([findTroubles(snapshot), snapshot.nodes[snapshot.output].value.values[0]], [[], 1], text);
  }
  assert.equal(mend(ask('(exp(x) - 2) / (exp(x) + 1)', 200)), null);
});

test('no mend gives a slope other than its limit', () => {
  // The limits are 1, 1/2 and -2.
  for (const [text, x] of [
    ['sqrt(x) * sqrt(x)', 0],
    ['(1 - cos(x)) / x', 0],
    ['acos(x) ^ 2', 1],
  ])
    assert.equal(mend(ask(text, x)), null, text);
  assert.match(mend(ask('x * log(x)', 0)).edits[0].effect, /that of the new function/);
});

test('the advice is about the cause that holds at these numbers', () => {
  for (const [text, x, advice] of [
    ['x ^ 40', -100, /too large/],
    ['x ^ 40', [0, 100], /too large/],
    ['1 / x', [-1, 1e-40], /too small/],
    ['1 / x', [-1, 0], /divisor is 0. Keep its second operand/],
    ['x ^ -1', [-1, 0], /power below 1/],
    ['(-2) ^ x', 2, /no slope by its exponent/],
    ['std(x)', [1], /std\(u, correction=0\)/],
  ])
    assert.match(findTroubles(record(ask(text, x)).snapshot)[0].advice, advice, text);
});

test('a higher derivative that is refused is mended, and keeps its true value', () => {
  assertMended(ask('x * (x > 0)', 2, ['x']), 0);
  assertMended(ask('x ^ 2 * (x > 0)', 2, ['x', 'x']), 0);
  assertMended(ask('x * round(x) + x * floor(x)', 2.2, ['x']), 0);
});

test('no message about a program gives its advice in JavaScript', () => {
  const texts = [
    ['round(x) * 2', /detach\(round\(x\) - x\)/],
    ['x * (x > 0)', /sigmoid/],
    ['rope(x, x, x)', /detach/],
    ['logGammaDraw(x)', /lower order/],
    ['maskedSelect(x, x > 0)', /where\(x > 0, x, 0\)/],
    ['max(x, 1)', /maximum\(a, b\)/],
    ['indexSelect(x, 0, x)', /to\(x, "int32"\)/],
    ['batchNorm(reshape(x, [2, 1]))', /training=true/],
    ['x * log(-1)', /log\(where/],
  ];
  for (const [text, advice] of texts) {
    const question = ask(text, [1, 2], ['x']);
    let [problem] = record(question).problems;
    try {
      if (!problem) derive(question);
    } catch (error) {
      [problem] = problemsOf(error);
    }
    assert.match(problem.message, advice);
    assert.doesNotMatch(problem.message, /[{}]|\w\.\w+\(|\(\)|vmap/);
  }
});
