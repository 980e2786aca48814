// What backward programs say, and that it is right.
import assert from 'node:assert/strict';
import * as wg from 'wengert';
import { assertClose, tidyTest } from '../engine/support.mjs';

const statements = (program) =>
  String(program)
    .split('\n')
    .filter((line) => line && !line.startsWith('input '));
const backwardOf = (text, options) => statements(wg.parseProgram(text).backward(options));
const bare = (lines) => lines.map((line) => line.replace(/ +#.*/, '')).join('; ');

tidyTest('a derivative reads as a teacher would write it', () => {
  for (const [formula, derivative] of [
    ['sin(x) * x', 'd_x = sin(x) + x * cos(x)'],
    ['x', 'd_x = 1'],
    ['1 * x + 0', 'd_x = 1'],
    ['3', 'd_x = 0'],
    ['x ^ 2', 'd_x = 2 * x'],
    ['4 * x ^ 3', 'd_x = 12 * x ^ 2'],
    ['x / 3', 'd_x = 1 / 3'],
    ['x - cos(x)', 'd_x = 1 + sin(x)'],
    ['cos(2 * x)', 'd_x = -2 * sin(2 * x)'],
    ['x * 0.1 * 0.2 * 0.3', 'd_x = 0.006'],
    ['x ^ 0.3', 'd_x = 0.3 * x ^ -0.7'],
    ['log(1 + exp(x))', 't1 = exp(x); d_x = t1 / (1 + t1)'],
    ['exp(-x)', 'y = exp(-x); d_x = -y'],
    ['2 ^ x', 'y = 2 ^ x; d_x = y * log(2)'],
    ['sigmoid(x)', 'y = sigmoid(x); d_x = y * (1 - y)'],
    ['abs(x)', 'd_x = detach(sign(x))'],
    ['x - floor(x)', 'd_x = 1'],
    ['x + detach(round(x) - x)', 'd_x = 1'],
  ])
    assert.equal(bare(backwardOf(`input x: []\ny = ${formula}`)), derivative);
});

tidyTest("it keeps the user's names, names each forward line, and leaves out what is dead", () => {
  const text = `input x: [4, 3]
    input w: [3, 2]
    input b: [2]
    z = x @ w + b
    h = relu(z)
    unused = exp(h)
    loss = mean(h ^ 2)`;
  assert.deepEqual(backwardOf(text, { wrt: ['w', 'b'] }), [
    'z = x @ w + b  # from line 4',
    'h = relu(z)  # from line 5',
    'd_h = 0.25 * h  # from line 7',
    'd_z = where(detach(h <= 0), 0, d_h)  # from line 5',
    'd_b = sum(d_z, 0)  # from line 4',
    'd_w = transpose(x, 0, 1) @ d_z  # from line 4',
  ]);
  assert.equal(bare(backwardOf(text, { wrt: ['h'] })), 'z = x @ w + b; h = relu(z); d_h = 0.25 * h');
  assert.equal(
    bare(backwardOf('input x: [5]\ninput ids: [3] int\ny = gather(x, 0, ids)')),
    'd_x = scatterAdd(zeros([5]), 0, ids, d_y)',
  );
});

tidyTest('names are made unique, and the cotangent is an input unless the output has one element', () => {
  const program = wg.parseProgram(
    'input x: [2]\ninput d_x: [2]\nt1 = 2\nd_y = 3\ny = exp(x) * exp(x) * d_x * t1 * d_y',
  );
  const backward = program.backward();
  assert.deepEqual([backward.gradients, backward.cotangent], [{ x: 'd_x_2', d_x: 'd_d_x' }, 'd_y_2']);
  const { d_x_2, d_d_x } = backward.run({ x: [0, 0], d_x: [1, 2], d_y_2: [1, 10] });
  assert.deepEqual(
    [d_x_2.toArray(), d_d_x.toArray()],
    [
      [12, 240],
      [6, 60],
    ],
  );
  assert.deepEqual([program.gradients, program.cotangent], [{}, null]);
  const single = wg.parseProgram('input x: [1, 1]\ny = x').backward({ wrt: ['y', 'x', 'y'] });
  assert.deepEqual([single.cotangent, single.gradients], [null, { y: 'd_y', x: 'd_x' }]);
  assert.deepEqual(single.run({ x: [[5]] }).d_x.toArray(), [[1]]);
  const itself = wg.parseProgram('input x: [2]').backward();
  assert.deepEqual([itself.cotangent, itself.gradients], ['d_x', { x: 'd_x' }]);
});

tidyTest('the masks of a rule are no path, so a second derivative is zero and not refused', () => {
  for (const formula of [
    'relu(x)',
    'abs(x)',
    'where(x > 0, x, 0)',
    'max(x)',
    'clamp(x, -1, 1)',
    'sort(x).values * [1, 2]',
  ]) {
    const first = wg.parseProgram(`input x: [2]\ny = sum(${formula})`).backward();
    const second = first.backward({ output: 'd_x' });
    assert.deepEqual(second.run({ x: [0.5, -2], d_d_x: [1, 1] })[second.gradients.x].toArray(), [0, 0], formula);
  }
});

tidyTest('writing a backward program computes nothing and draws nothing', () => {
  const program = wg.parseProgram('input x: [16000, 16000]\ny = mean(2 * dropout(x, 0.25) @ x)');
  const drawn = wg.rand([]).item();
  wg.manualSeed(1);
  wg.resetPeakMemory();
  const before = wg.memory().bytes;
  assert.match(String(program.backward()), /rand\(\[16000, 16000\]/);
  assert.ok(wg.memory().peakBytes - before < 1e6);
  assert.equal(wg.rand([]).item(), drawn);
});

tidyTest('long products of numbers, which can be reordered without end', () => {
  for (const factors of [3, 300, 5000]) {
    const program = wg.parseProgram(`input x: []\ny = sin(x${' * 1.0000001'.repeat(factors)})`).backward();
    const scale = 1.0000001 ** factors;
    const x = wg.tensor(1, { dtype: 'float64' });
    assertClose(program.run({ x }).d_x, scale * Math.cos(scale), 1e-11);
    assertClose(program.backward().run({ x }).d_x_2, -(scale ** 2) * Math.sin(scale), 1e-11);
  }
});

tidyTest('products of vectors, and positions that are inputs or have names', () => {
  const vectors = 'input m: [2, 3]\ninput v: [3]\ninput w: [3]\n';
  assert.equal(bare(backwardOf(`${vectors}y = v @ w`, { wrt: ['v'] })), 'd_v = w');
  assert.equal(bare(backwardOf(`${vectors}y = m @ v`, { wrt: ['v'] })), 'd_v = d_y @ m');
  const picks = wg.parseProgram(
    'input x: [3]; input k: [] int; n = 1; ids = [n, 0]; y = x[k + n] + 2 * sum(gather(x, 0, ids))',
  );
  assert.deepEqual(
    picks
      .backward()
      .run({ x: [1, 2, 3], k: 1 })
      .d_x.toArray(),
    [2, 2, 1],
  );
});

tidyTest('from one seed, the backward program draws what the forward one does', () => {
  const program = wg.parseProgram(
    'input x: [20]\nunused = rand([])\nn = randn([20])\ny = sum(n + dropout(x) * randn([20]))',
  );
  const x = wg.ones([20]);
  const expected = wg.grad((x) => program.run({ x }).y)(x);
  wg.manualSeed(1);
  assertClose(program.backward().run({ x }).d_x, expected);
});

tidyTest("rmsNorm's default eps is that of the dtype that a printed program runs in", () => {
  const program = wg.parseProgram('input x: [2]\ny = rmsNorm(x, [2])[0]');
  const second = program.backward().backward({ output: 'd_x' });
  for (const dtype of ['float32', 'float64']) {
    const x = wg.tensor([1e-4, 2e-4], { dtype });
    const expected = wg.grad((x) =>
      wg
        .grad((x) => x.rmsNorm([2]).select(0, 0))(x)
        .select(0, 0),
    )(x);
    assertClose(second.run({ x, d_d_x: [1, 0] }).d_x_2, expected, 1e-4);
  }
});

const MODELS = {
  'an MLP with cross-entropy': `
    input x: [4, 3]; input w1: [3, 5]; input b1: [5]; input w2: [5, 3]; input b2: [3]
    labels = [2, 0, 1, 2]
    h = gelu(x @ w1 + b1, approximate="tanh")
    loss = crossEntropy(h @ w2 + b2, labels) + 0.1 * sum(w1 ^ 2)`,
  'layer norm': `
    input x: [3, 4]; input γ: [4]; input β: [4]
    μ = mean(x, -1, keepdim=true)
    σ2 = mean((x - μ) ^ 2, -1, keepdim=true)
    y = (x - μ) / sqrt(σ2 + 1e-5) * γ + β
    loss = sum(sin(y) + y * layerNorm(x, [4], γ, β))`,
  'causal attention': `
    input x: [2, 4, 3]; input wq: [3, 3]; input wk: [3, 3]; input wv: [3, 3]
    q = x @ wq; k = x @ wk; v = x @ wv
    scores = q @ transpose(k, -1, -2) / sqrt(3)
    weights = softmax(maskedFill(scores, triu(ones([4, 4]), 1) == 1, -inf), -1)
    y = weights @ v
    loss = sum(sin(y) + y * scaledDotProductAttention(q, k, v, isCausal=true))`,
};

for (const [name, text] of Object.entries(MODELS)) {
  tidyTest(`${name}, written as text, matches finite differences in float64`, () => {
    const program = wg.parseProgram(text);
    const inputs = Object.fromEntries(
      program.inputs.map(({ name, shape }) => [name, wg.randn(shape, { dtype: 'float64' })]),
    );
    const backward = program.backward({ output: 'loss' });
    const results = wg.parseProgram(String(backward)).run(inputs);
    const STEP = 1e-5;
    for (const [by, x] of Object.entries(inputs)) {
      const nudges = wg
        .eye(x.size, { dtype: 'float64' })
        .mul(STEP)
        .reshape([x.size, ...x.shape]);
      const lossAt = wg.vmap((nudge) => program.run({ ...inputs, [by]: x.add(nudge) }).loss);
      const slopes = lossAt(nudges)
        .sub(lossAt(nudges.neg()))
        .div(2 * STEP);
      assertClose(results[backward.gradients[by]], slopes.reshape(x.shape), 1e-6);
    }
  });
}

tidyTest('each piece of a split keeps its place in a printed derivative', () => {
  const x = wg.tensor([2, 3, 5, 7], { dtype: 'float64' });
  for (const [formula, gradient] of [
    ['p[1] ^ 3 * p[3]', [0, 189, 0, 27]],
    ['p[-1] * p[2]', [0, 0, 7, 5]],
    ['p[0] * split([1, 2, 3, 4], 1)[2]', [3, 0, 0, 0]],
  ]) {
    const backward = wg.parseProgram(`input x: [4]\np = split(x, 1)\ny = sum(${formula})`).backward();
    assertClose(wg.parseProgram(String(backward)).run({ x }).d_x, gradient);
  }
});
