// The lessons' engine side, without a browser: each exercise takes every right answer, and explains each wrong one.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import * as wg from 'wengert';
import { importTypeScript } from '../typescript.mjs';

await wg.init({ threads: 1 });
const { jobs } = await importTypeScript('web/lessons/jobs.ts');
const { differentiate } = await importTypeScript('web/front/derivative.ts');
const { problemsOf } = await importTypeScript('web/editor/problems.ts');

/** What the learner is told. */
function judge(check, answer) {
  try {
    return wg.scope(() => {
      const { isRight, why } = jobs[check](answer);
      return `${isRight ? 'Right' : 'Wrong'}: ${why}`;
    });
  } catch (error) {
    return `Fault: ${problemsOf(error)[0].message}`;
  }
}

const layer = (lines) => `input x: [4, 3]\ninput w: [3, 2]\ninput b: [4, 1]\ninput g: [4, 2]\n${lines}`;
const rule = (lines) => `input x: [4]\ninput y: [4]\ninput g: [4]\n${lines}`;
const DW = 'dw = transpose(x, 0, 1) @ g';

const EXERCISES = {
  checkStep: {
    right: ['3e-4', '0.0005', '2 ^ -12', '1 / 4096', '-0.0003', '10⁻⁴', '3 × 10⁻⁴', '3e−4', 'h = 3·10^-4', 'e^-8'],
    wrong: [
      ['0.1', /too large/],
      ['100', /too large/],
      ['1e-6', /too small.*rounding/],
      ['1e-9', /1 \+ h is just 1/],
      ['0', /nothing to divide/],
      ['0 / 0', /NaN/],
      ['1e-50', /estimate is NaN and the derivative is [\d.]+\. This step is too small/],
    ],
  },
  checkFanOut: {
    right: [
      'b + a * cos(a)',
      'sin(3*x) + 3*x*cos(3*x)',
      'sin 3x + 3x cos(3x)',
      '∂loss/∂a = b + a cos a',
      'loss / a + cos(a) · a',
      'b + a * sin(a + pi / 2)',
      'b + a² · sin(a + π ÷ 2) ÷ a',
    ],
    wrong: [
      ['b', /also used by the sine/],
      ['a * cos(a)', /uses a directly/],
      ['a * b * cos(a)', /multiplied/],
      ['b + cos(a)', /not 1/],
      ['3 * (b + a * cos(a))', /gradient of x/],
      ['1', /At x = 0.4 yours is 1, and the tape's is 1.367/],
      ['1.367', /yours is 1.367, and the tape's is 1.3669/],
      ['log(-1)', /NaN/],
    ],
  },
  checkLayer: {
    right: [
      layer(`${DW}\ndb = sum(g, 1, keepdim=true)`),
      layer('dw = x^T g\ndb = g @ ones([2, 1])'),
      layer('dW = XᵀG\ndb = sum(g, 1, keepdim=true)'),
      layer('dw = (gᵀ @ x).T\ndb = sum(g, 1, keepdim=true)'),
      'input x\ninput g\ndw = xᵀ·g\ndb = sum(g, 1, keepdim=true)',
      layer('dw = einsum("ni,nj->ij", x, g)\ndb = g @ ones([2, 1])'),
      layer('d_w = transpose(x, 0, 1) @ g\nd_b = sum(g, 1, keepdim=true)'),
      `input g\ninput x\nt = sum(g, -1)\ndb = reshape(t, [4, 1])\n${DW}`,
    ],
    wrong: [
      [layer('dw = g\ndb = g'), /dw has the shape \[4, 2\], and w has \[3, 2\]/],
      [layer('dw = w'), /your dw\[0, 0\]/],
      [layer(DW), /needs a line "db =/],
      [layer('dw = sort(w, 0)'), /gives a tensor/],
      [layer(`${DW}\ndb = sum(g, 1)`), /db has the shape \[4\]/],
      [layer(`${DW}\ndb = mean(g, 1, keepdim=true)`), /dw is right/],
      [layer('dw = x @ g'), /matmul/],
      ['input q\ndw = q', /no input q/],
    ],
  },
  checkGradientPass: {
    right: [
      '[1, 0, -1, 0]',
      '1 0 −1 0',
      'u = (1, 0, −1, 0)ᵀ',
      '[1, 0, -1, 0,]',
      '[ 1; 0; -1; 0 ]',
      '1, 0, -1, cos(pi / 2)',
      '(1.0, 0, -2/2, 0)',
    ].map((seed) => ({
      mode: 'reverse',
      seed,
    })),
    wrong: [
      [{ mode: 'forward', seed: '[1, 0, -1]' }, /ends at the outputs/],
      [{ mode: 'reverse', seed: '[1, 0, -1]' }, /needs 4, and you gave 3/],
      [{ mode: 'reverse', seed: '[1, -1, 0, 0]' }, /mode is right/],
      [{ mode: 'forward', seed: '[1, 0, -1, 0]' }, /needs 3.*ends at the outputs/],
      [{ mode: 'reverse', seed: '1,,-1,0' }, /missing/],
      [{ mode: 'reverse', seed: '' }, /nothing here/],
      [{ mode: 'reverse', seed: '1,'.repeat(1e5) }, /far more/],
    ],
  },
  checkDirectionPass: {
    right: [{ mode: 'forward', seed: '[0, 2, -1]' }],
    wrong: [[{ mode: 'reverse', seed: '[0, 2, -1, 0]' }, /ends at the inputs/]],
  },
  checkSoftplus: {
    right: [
      'g * sigmoid(x)',
      'g / (1 + exp(-x))',
      'g - g * exp(-y)',
      'g e^x / (1 + e^x)',
      'g/(1+e⁻ˣ)',
      'g(1 − e^-y)',
      'gσ(x)',
    ].map((dx) => rule(`dx = ${dx}`)),
    wrong: [
      [rule('dx = sigmoid(x)'), /ignores g/],
      [rule('dx = -g * sigmoid(x)'), /sign/],
      [rule('dx = -g * sigmoid(clamp(x, -2, 2))'), /should be/],
      [rule('dx = 1e-9 g'), /should be/],
      [rule('dx = sign(g)'), /should be/],
      [rule('dx = 0 g'), /nothing but zeros/],
      [rule('dx = abs(g) * sigmoid(x)'), /should be/],
      [rule('dx = g * sigmoid(clamp(x, -2, 2))'), /not for all/],
      [rule('dx = g * log(x)'), /NaN/],
      [rule('dx = sum(g)'), /shape \[\]/],
      [rule('dx = g * sigmod(x)'), /sigmod/],
    ],
  },
  checkShares: {
    right: [
      rule('dx = (g - sum(g * y)) / sum(x)'),
      rule('s = sum(x)\ndx = g / s - (g @ x) / s ^ 2'),
      rule('s = Σ_j x_j\ndx_i = g_i / s − Σ_j g_j x_j / s²'),
      rule('dx = (g - gᵀy) / Σx'),
      rule('dx_i = g_i / Σ_j x_j − Σ_j g_j x_j / (Σ_j x_j)²'),
    ],
    wrong: [
      [rule('dx = g * (1 - y) / sum(x)'), /other outputs/],
      [rule('dx = g / sum(x)'), /two terms/],
    ],
  },
  checkSurrogate: {
    right: [
      'tanh(x) + detach(sign(x) - tanh(x))',
      'sign(x) + tanh(x) - detach(tanh(x))',
      'x / detach(abs(x)) * 0 + sign(x) + (x - detach(x)) * detach(1 - tanh(x) ^ 2)',
    ],
    wrong: [
      ['sign(x)', /refused.*sign/],
      ['tanh(x)', /your value/],
      ['x + detach(sign(x) - x)', /your gradient is 1,/],
    ],
  },
  checkSafeBranch: {
    right: [
      'x * log(where(x > 0, x, 1))',
      'x ln(where(x > 0, x, 1))',
      'max(x, 0) * ln(max(x, e ^ -50))',
      'where(x > 0, x * log(clamp(x, 1e-30, inf)), 0)',
      'relu(x) * log(abs(x) + 1e-12)',
    ],
    wrong: [
      ['where(x > 0, x * log(x), 0)', /gradient is NaN/],
      ['where(x > 0, x * log(abs(x)), 0)', /exactly x = 0/],
      ['0', /your value/],
      ['detach(where(x > 0, x * log(x), 0))', /gradient is 0/],
    ],
  },
  checkRate: {
    right: ['0.08', '1 / 11', '0.07', 'η = 0.08', '8x10^-2', '8 x 10⁻²', '8e–2'],
    wrong: [
      ['0.01', /too low/],
      ['0.099', /too high/],
      ['5', /flew off/],
      ['-1', /positive/],
      ['inf', /∞/],
    ],
  },
  checkSegment: {
    right: ['10', '14', 'sqrt(100)'],
    wrong: [
      ['2', /too short/],
      ['50', /too long/],
      ['200', /too long/],
      ['2.5', /whole number/],
      ['1e9', /whole number/],
    ],
  },
  checkHorizon: {
    right: ['33', 'n = log₂(10¹⁰)'],
    wrong: [
      ['5', /too soon/],
      ['100', /too late/],
    ],
  },
};

for (const [check, { right, wrong }] of Object.entries(EXERCISES)) {
  test(`${check} takes right answers in any spelling, and explains wrong ones`, () => {
    for (const answer of right) assert.match(judge(check, answer), /^Right: /, JSON.stringify(answer));
    for (const [answer, explanation] of wrong) {
      assert.doesNotMatch(judge(check, answer), /^Right: /, JSON.stringify(answer));
      assert.match(judge(check, answer), explanation);
    }
  });
}

test('a step that is right only by the luck of rounding is told so', () => {
  assert.match(judge('checkStep', '1e-5'), /^Right.*luck/);
  assert.match(judge('checkStep', '2e-5'), /^Wrong.*rounding/);
  assert.doesNotMatch(judge('checkStep', '3e-4'), /luck/);
});

/** `count` numbers from 10^from to 10^to, evenly spaced in their logarithm. */
const sweep = (from, to, count) =>
  Array.from({ length: count }, (_, i) => 10 ** (from + ((to - from) * i) / (count - 1)));

test('the advice on a learning rate points towards the rates that work', () => {
  const lossAt = (rate) => 4 * (1 - 2 * rate) ** 60 + 10 * (1 - 20 * rate) ** 60;
  const rates = [1e-300, 0.0008, 0.05, 0.1, 0.5, ...sweep(-12, 5, 70), ...sweep(-1.4, -0.9, 60)];
  for (const rate of rates) {
    const expected = lossAt(rate) < 0.001 ? /^Right/ : rate < 0.08 ? /too low/ : /too high/;
    assert.match(judge('checkRate', String(rate)), expected, `${rate}`);
  }
  assert.match(judge('checkRate', '1e-4'), /not even reached the floor/);
  assert.match(judge('checkRate', '0.03'), /creeping along x/);
});

test('the advice on a step points towards the steps that work', () => {
  for (const size of [...sweep(-60, 45, 60), ...sweep(-8, -2, 200)])
    for (const step of [size, -size])
      assert.match(judge('checkStep', String(step)), size < 3e-4 ? /^Right|too small/ : /^Right|too large/, `${step}`);
});

test('the advice on a segment points towards the segments that work', () => {
  for (const segment of [1, 5, 6]) assert.match(judge('checkSegment', String(segment)), /too short/);
  for (const segment of [15, 16, 101, 134, 199]) assert.match(judge('checkSegment', String(segment)), /too long/);
  assert.match(judge('checkSegment', '10.00001'), /this is 10.00001/);
});

test('no figure has a derivative where its function has no value', () => {
  for (const formula of [
    'log x',
    'ln(x) + x',
    'log1p(x)',
    'log10(x)',
    'atanh(x)',
    'log(x + 2)',
    'x + detach(sqrt(x))',
  ]) {
    wg.scope(() => {
      const [nudged, probed] = [jobs.nudge({ formula, x: -2, h: 3 }), jobs.probeGradient({ formula, x: -2 })];
      assert.deepEqual([nudged.slope, nudged.estimate, probed.slope], [NaN, NaN, NaN], formula);
      const { claimed, measured } = jobs.tryRule({ forward: formula, backward: 'g' });
      const { curve } = differentiate(formula);
      for (const slopes of [curve.slopes, nudged.curve.slopes, probed.curve.slopes])
        assert.deepEqual(slopes.map(Number.isFinite), curve.values.map(Number.isFinite), formula);
      for (const slopes of [claimed, measured])
        assert.ok(
          slopes.every((slope, i) => Number.isFinite(curve.values[i]) || Number.isNaN(slope)),
          formula,
        );
      const text = `input x\nloss = ${formula}`;
      assert.throws(() => jobs.recordTape({ text, x: -2, y: 0 }), /has no gradient/);
    });
  }
});

test('a tape and its errors point at what was typed, and not at how it was read', () => {
  const record = (line) => wg.scope(() => jobs.recordTape({ text: `input x\n${line}`, x: 1, y: 0 }));
  const typedAt = (line, { column, endColumn }) => line.slice(column - 1, endColumn - 1);
  const line = 'loss=3x cos(x²)+e^x';
  assert.deepEqual(
    record(line).nodes.flatMap(({ source }) => (source ? typedAt(line, source) : [])),
    ['3x', 'x²', 'cos(x²)', '3x cos(x²)', 'e^x', '3x cos(x²)+e^x'],
  );
  for (const [faulty, part] of [
    ['loss = 2x²+qq', 'qq'],
    ['loss = 2x²+ln(-x)', 'ln(-x)'],
    ['loss = 2x²+x@x', 'x@x'],
  ])
    assert.throws(
      () => record(faulty),
      (error) => typedAt(faulty, problemsOf(error)[0].span) === part,
    );
});

test('every exercise is tested', () => {
  assert.deepEqual(
    Object.keys(jobs)
      .filter((name) => name.startsWith('check'))
      .sort(),
    Object.keys(EXERCISES).sort(),
  );
});

test('a slip in a formula gets advice, and no line number', () => {
  const slips = [
    ['', /nothing here/],
    ['sine(a)', /nearest name is .sin/],
    ['sin(a).detach()', /by its name alone/],
    ['sort(a)', /several tensors/],
    ['0,5', /with a point/],
    ['b = a', /right-hand side/],
    ['a cos', /needs an argument/],
    ['z + 1', /You can use x, a, b, loss/],
    ['cos(a', /\)/],
    ['a + ones([3])', /shape \[3\]/],
    ['ones([2]) @ ones([3])', /matmul/],
    ['a+'.repeat(300), /400 characters/],
  ];
  for (const [formula, advice] of slips) {
    assert.match(judge('checkFanOut', formula), advice);
    assert.doesNotMatch(judge('checkFanOut', formula), /line \d|column \d/i);
  }
});

const RATES = { SGD: 0.05, Momentum: 0.05, Adam: 0.05, Newton: 1 };
const race = (formula, start) => wg.scope(() => jobs.race({ formula, start, rates: RATES }));

test('the racers follow their textbook rules', () => {
  const [sgd, momentum, adam, newton] = race('(x - 1) ^ 2 + x * y + 2 * y ^ 2', [2, 1]);
  const assertNear = (point, expected) =>
    assert.ok(Math.hypot(point[0] - expected[0], point[1] - expected[1]) < 1e-7, `${point}`);
  assertNear(sgd.path[1], [1.85, 0.7]); // the gradient at the start is (3, 6), and here it is (2.4, 4.65)
  assertNear(momentum.path[2], [1.85 - 0.05 * (0.9 * 3 + 2.4), 0.7 - 0.05 * (0.9 * 6 + 4.65)]);
  assertNear(adam.path[1], [1.95, 0.95]);
  assertNear(newton.path[1], [8 / 7, -2 / 7]);
});

test('the things to try in the race happen as the lesson says', () => {
  const run = (formula, start, rates) =>
    wg.scope(() => jobs.race({ formula, start, rates: { SGD: 0.16, Momentum: 0.04, Adam: 0.2, Newton: 1, ...rates } }));
  for (const SGD of [0.15, 0.199, 0.201, 0.5]) {
    const [{ path }] = run('x^2 / 20 + 5 * y^2', [-2.6, 1.5], { SGD });
    assert.equal(Math.abs(path[2][1]) > Math.abs(path[1][1]), SGD > 0.2);
  }
  const flown = (rates) =>
    run('(1 - x)^2 + 5 * (y - x^2)^2', [-2.6, 1.5], rates).flatMap(({ stopped }, i) => (stopped ? i : []));
  assert.deepEqual([flown({}), flown({ SGD: 0.001, Momentum: 0.001 })], [[0, 1], []]);
  for (const y of [-0.3, 0.1, 0.5])
    assert.ok(Math.hypot(...run('x^2 + (y^2 - 4)^2 / 8', [-2.6, y])[3].path.at(-1)) < 1e-9);
});

test('a racer that cannot go on says why', () => {
  assert.equal(race('x + y', [0, 0])[3].stopped, 'no curvature');
  assert.equal(race('x ^ 4 * 100', [3, 0])[0].stopped, 'diverged');
  assert.throws(() => race('log(x)', [-1, 0]), /NaN at the start/);
  assert.throws(() => race('floor(x) + floor(y)', [0, 0]), { kind: 'NoGradient' });
});

test('the advice on a staircase can be typed into the field that gave it', () => {
  for (const formula of ['round(x) * 2', 'floor x', 'x > 0', 'x == y']) {
    const advice = (() => {
      try {
        race(formula, [1, 1]);
      } catch (error) {
        return problemsOf(error)[0].message;
      }
    })();
    const [, mended] = /write (.+?) (for|in place of) /.exec(advice);
    assert.equal(race(mended, [0.1, 1])[0].stopped, undefined, mended);
  }
  const { advice } = wg.scope(() => jobs.probeGradient({ formula: 'round(x) * 2', x: 1 })).refusal;
  const [, mend, , staircase] = advice.split('`');
  const [{ losses }] = race('round(x) * 2'.replace(staircase, mend), [1.3, 0]);
  assert.equal(losses[0], 2, 'put in place of the staircase, it keeps the value');
  assert.deepEqual(race('detach(round(x)) * 2', [1, 1])[0].path.at(-1), [1, 1]);
  for (const formula of ['round(x) * 2', 'x > 0']) {
    const probe = (formula) => wg.scope(() => jobs.probeGradient({ formula, x: 0.2 }));
    assert.ok(probe(probe(formula).refusal.advice.split('`')[1]).slope > 0);
  }
  assert.deepEqual(
    race('x * (x > 0)', [1, 1]).map(({ stopped }) => stopped),
    [undefined, undefined, undefined, 'no curvature'],
  );
});
