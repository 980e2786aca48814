// What text means: the grammar, the ways that people type it, and what `run` takes and gives.
import assert from 'node:assert/strict';
import * as wg from 'wengert';
import { assertClose, assertFails, tidyTest } from '../engine/support.mjs';

const evaluate = (expression, before = '') => wg.parseProgram(`${before}\ny = ${expression}`).run().y.toArray();
const spelled = (text) => String(wg.parseProgram(text));
const float64 = (data) => wg.tensor(data, { dtype: 'float64' });

tidyTest('operators bind as in mathematics', () => {
  for (const [expression, value] of [
    ['2 ^ 3 ^ 2', 512],
    ['2 ** 3 ** 2', 512],
    ['-2 ^ 2', -4],
    ['(-2) ^ 2', 4],
    ['2 ^ -1', 0.5],
    ['2 ^ -1 * 4', 2],
    ['2 ^ -2 ^ 2', 1 / 16],
    ['8 - 3 - 2', 3],
    ['8 / 4 / 2', 1],
    ['1 + 2 * 3', 7],
    ['2 * -3', -6],
    ['1 - -+-1', 0],
    ['1 / 2', 0.5],
    ['1 + 1 == 2', true],
    ['(1 < 2) != (2 <= 1)', true],
    ['2 * [1, 2] @ [3, 4] + 1', 23],
    ['-[1, 2][1] ^ 2', -4],
  ])
    assert.equal(evaluate(expression), value, expression);
});

tidyTest('printing keeps the brackets that matter, and no others', () => {
  const inputs = 'input a\ninput b\ninput c\n';
  for (const expression of [
    ...['a - (b - c)', 'a + (b + c)', 'a - b - c', 'a / (b * c)', '(a ^ b) ^ c', 'a ^ b ^ c', '(-a) ^ 2', '-a ^ 2'],
    ...[
      '(-2) ^ a',
      'a ^ -b',
      'a ^ (b * c)',
      '-(a + b)',
      '--a',
      '--pi',
      '-(a * b)',
      '-a * b',
      '(a < b) == c',
      '(a + b)[0]',
    ],
    ...[
      '(-a)[0][-1]',
      'a @ (b @ c)',
      'add(a, b)',
      'sort(a).values[0]',
      'clamp(a, null, inf)',
      '[[a, -0], [nan, 1e-7]]',
    ],
    ...['sum(a, dim=[0, 1], keepdim=true)', 'gelu(a, approximate="tanh")', '0.1 + 1e+21 + 0.30000000000000004'],
  ])
    assert.equal(spelled(`${inputs}y = ((${expression}))`), `${inputs}y = ${expression}\n`);
});

tidyTest('text as people type and paste it is the same program', () => {
  const clean = 'input θ: [2]\ninput ids: [1] int\nh = logSoftmax(θ * 0.5 - 0.001, dim=-1)\ny = log(-h) * θ ^ 2\n';
  assert.equal(spelled(clean), clean);
  for (const [what, text] of Object.entries({
    CRLF: clean.replaceAll('\n', '\r\n'),
    CR: clean.replaceAll('\n', '\r'),
    'a byte-order mark': `\ufeff${clean}`,
    tabs: `\t${clean.replaceAll(' ', '\t')}`,
    'no spaces': clean.replace(/(?<!input) /g, ''),
    'blank lines': `\n \n${clean.replaceAll('\n', '\n\n\t\n')}`,
    'no last line end': clean.trimEnd(),
    comments: `# a "model\n${clean.replaceAll('\n', ' # 2x; (é\n')}`,
    semicolons: clean.replaceAll('\n', '; # done\n'),
    'one line': clean.replaceAll('\n', '; '),
    'non-breaking spaces': clean.replaceAll(' ', '\u00a0'),
    'thin and zero-width spaces': clean.replaceAll(' ', '\u202f\u200b\u2009'),
    'a minus sign': clean.replaceAll('-', '−'),
    'a dash': clean.replaceAll('-', '–'),
    '×': clean.replaceAll('*', '×'),
    '·': clean.replaceAll('*', '·'),
    '**': clean.replace('^', '**'),
    numbers: clean.replace('0.5', '.5').replace('0.001', '1e-3').replace('^ 2', '^ 2.'),
    'a minus sign in an exponent': clean.replace('0.001', '1E−3').replace('0.5', '+0.05e+1'),
    ln: clean.replace('log(', 'ln ('),
    snake_case: clean.replace('logSoftmax', 'log_softmax'),
    'a last comma': clean.replace('-1)', '-1,)').replace('[2]', '[2,] float'),
  }))
    assert.equal(spelled(text), clean, what);
  assert.equal(
    spelled('y = max_pool2d(cross_entropy(1, 2, label_smoothing=0, reduction=“sum”, weight=None) ≥ 1 ÷ 2, True)'),
    'y = maxPool2d(crossEntropy(1, 2, labelSmoothing=0, reduction="sum", weight=null) >= 1 / 2, true)\n',
  );
});

tidyTest('any letters make a name, even those that JS or an op has', () => {
  const names = [
    'α',
    'σ2',
    'ŷ',
    'x̄',
    'x₁',
    'ℓ',
    '𝑥',
    '重み',
    '_',
    '__proto__',
    'constructor',
    'input',
    'sum',
    'int',
    'π',
  ];
  const results = wg.parseProgram(names.map((name, i) => `${name} = sum(${names[i - 1] ?? 0}) + 1`).join('\n')).run();
  assert.deepEqual(Object.keys(results), names);
  assert.equal(results.π.item(), names.length);
  assert.equal(evaluate('cos(pi)'), -1);
  assertFails(() => wg.parseProgram('input toString').run({}), 'Argument', /toString is missing/);
});

tidyTest('lists, pieces and pairs', () => {
  const x = 'x = [[3, 1, 2], [6, 5, 4]]';
  assert.deepEqual(evaluate('sort(x).values', x), [
    [1, 2, 3],
    [4, 5, 6],
  ]);
  assert.deepEqual(evaluate('top.indices', `${x}; top = topk(x[0], 2)`), [0, 2]);
  assert.deepEqual(evaluate('split(x, [1, 2], 1)[-1][1]', x), [5, 4]);
  assert.deepEqual(evaluate('cat(split(x[0], 2))', x), [3, 1, 2]);
  assert.deepEqual(evaluate('cat([x[0] * 2, [], -x[1]])', x), [6, 2, 4, -6, -5, -4]);
  assert.deepEqual(evaluate('[x[1, 0] + 1, 2, sum(x)]', x), [7, 2, 21]);
  assert.equal(evaluate('einsum("ij,ij->", x, x)', x), 91);
  assert.deepEqual(evaluate('where([true, false], 1, 2)'), [1, 2]);
  const { pair, pieces } = wg.parseProgram('pair = sort([2, 1])\npieces = split([1, 2, 3], 2)').run();
  assert.deepEqual(
    [pair.values.toArray(), pair.indices.toArray()],
    [
      [1, 2],
      [1, 0],
    ],
  );
  assert.deepEqual(
    pieces.map((piece) => piece.toArray()),
    [[1, 2], [3]],
  );
  assertFails(() => evaluate('sort([1]) + 1'), 'Argument', /line 2.*\.values/);
  assertFails(() => evaluate('split([1], 1)[1]'), 'Index', /line 2.*1 pieces/);
  assertFails(() => evaluate('max([1], 0).values'), 'Argument', /only the result of sort/);
  assertFails(() => evaluate('[[1], [2, 3]]'), 'Shape', /line 2/);
  assertFails(() => evaluate('cat([1], [2])'), 'Argument', /dim must be a number/);
});

tidyTest('settings and positions may be named or computed, but not differentiated', () => {
  assert.deepEqual(evaluate('reshape(arange(n * 2), shape)', 'n = 2; shape = [2, -1]'), [
    [0, 1],
    [2, 3],
  ]);
  assert.deepEqual(evaluate('gather([5, 6, 7], 0, ids)', 'ids = [2, 0]'), [7, 5]);
  const program = wg.parseProgram('input p: []\ny = norm([3, 4], p=p)');
  assert.equal(program.run({ p: 1 }).y.item(), 7);
  assertFails(() => wg.grad((p) => program.run({ p }).y)(1), 'Argument', /line 2: p is a setting/);
  assertFails(() => wg.parseProgram('p = 1; y = norm([3, 4], p=p)').backward({ wrt: ['p'] }), 'Argument', /setting/);
  assertFails(() => evaluate('sum([1], 0.5)'), 'Argument', /dim must be whole, but is 0.5/);
  assertFails(() => evaluate('sum([1], keepdim=1)'), 'Argument', /true or false/);
  assertFails(() => evaluate('gelu(1, approximate="fast")'), 'Argument', /none tanh/);
  assertFails(() => evaluate('zeros([1e10])'), 'Limit');
  assertFails(() => evaluate('gather([5], 0, [0.5])'), 'DType');
});

tidyTest('everything is computed in the dtype of the inputs', () => {
  const program = wg.parseProgram(`
    input x: [2]
    input k: []
    input n: [] int
    c = 0.1
    list = [0.1, 0.2]
    third = 1 / 3
    ratio = n / 3
    made = x @ eye(2) + zeros([2]) + full([2], 0.1) + arange(0, 0.2, 0.1) + to(x > 0, "float")`);
  const wide = program.run({ x: float64([1, 2]), k: wg.tensor(1), n: 1 });
  assert.deepEqual(
    [wide.c.item(), wide.list.toArray(), wide.third.item(), wide.ratio.item()],
    [0.1, [0.1, 0.2], 1 / 3, 1 / 3],
  );
  assertClose(wide.made, [2.1, 3.2], 1e-15);
  const narrow = program.run({ x: [1, 2], k: 1, n: wg.tensor(1, { dtype: 'uint8' }) });
  for (const name of program.names)
    assert.deepEqual(
      [narrow[name].dtype, wide[name].dtype],
      name === 'n' ? ['int32', 'int32'] : ['float32', 'float64'],
    );
  assert.equal(wg.add(1, 0.1).dtype, 'float32');
});

tidyTest('run checks its inputs, and names the line', () => {
  const program = wg.parseProgram('input x: [2]\ninput ids: [1] int\ninput b\ny = gather(x, 0, ids) + b');
  assert.deepEqual(program.inputs, [
    { name: 'x', shape: [2], type: 'float', line: 1 },
    { name: 'ids', shape: [1], type: 'int', line: 2 },
    { name: 'b', shape: null, type: 'float', line: 3 },
  ]);
  const good = { x: [1, 2], ids: [1], b: [[10], [20]] };
  assert.deepEqual(program.run(good).y.toArray(), [[12], [22]]);
  assert.deepEqual(program.run({ ...good, x: new Float32Array([3, 4]), b: 0 }).y.toArray(), [4]);
  assertFails(() => program.run({ ...good, x: [1, 2, 3] }), 'Shape', /line 1.*\[2\].*\[3\]/);
  assertFails(() => program.run({ ...good, ids: wg.tensor([1]) }), 'DType', /line 2/);
  assertFails(() => program.run({ ...good, ids: [0.5] }), 'DType', /line 2/);
  assertFails(() => program.run({ ...good, ids: [2] }), 'Index', /line 4/);
  assertFails(() => program.run({ ...good, b: undefined }), 'Argument', /line 3: the input b is missing/);
  assertFails(() => program.run({ ...good, z: 1 }), 'Argument', /no input "z"/);
  assertFails(() => program.run([1]), 'Argument');
  assertFails(() => wg.parseProgram(5), 'Argument');
  assertFails(() => new wg.Program(), 'Argument');
  assert.deepEqual(wg.parseProgram('# nothing').run(), {});
});

tidyTest('nodes and errors know their line and columns', () => {
  const text = 'input 𝑥: [2]\n\ny = sum(  sin(𝑥) * (𝑥 + 1))\nz = y + 𝑥 @ [1, 2, 3]';
  const written = ({ line, column, endColumn }) => text.split('\n')[line - 1].slice(column - 1, endColumn - 1);
  const x = wg.tensor([1, 2], { requiresGrad: true });
  const [tape, outer] = [new wg.Tape(), new wg.Tape()];
  const { y } = tape.run(() => wg.parseProgram(text.replace(/\nz.*/, '')).run({ 𝑥: x }));
  const sources = tape.operations().map(({ source }) => written(source));
  assert.deepEqual(sources, ['sin(𝑥)', '𝑥 + 1', 'sin(𝑥) * (𝑥 + 1)', 'sum(  sin(𝑥) * (𝑥 + 1))']);
  assert.equal(y.name, 'y');
  outer.run(() => tape.backward(y));
  assert.equal(written(outer.operations().find(({ op }) => op === 'cos').source), 'sin(𝑥)');
  assert.equal(tape.run(() => x.exp()).trace.source, null);
  assert.throws(
    () => wg.parseProgram(text).run({ 𝑥: x }),
    (error) =>
      error.kind === 'Shape' && /^matmul: line 4: /.test(error.message) && written(error.source) === '𝑥 @ [1, 2, 3]',
  );
  assertFails(() => x.matmul(wg.ones([3])), 'Shape', { source: null });
  assertFails(() => wg.detectAnomaly(() => evaluate('1 + log(-1)')), 'NonFinite', /^log: line 2/);
});

tidyTest('a program runs under every transform, and outlives its scope', () => {
  const program = wg.scope(() => wg.parseProgram('input x: []\nc = [1, 2]\ny = sum(c * x ^ 3)'));
  const f = (x) => program.run({ x }).y;
  assert.equal(wg.grad(wg.grad(f))(2).item(), 36);
  assert.equal(wg.jvp(f, [wg.tensor(2)], [wg.tensor(1)])[1].item(), 36);
  assert.deepEqual(
    wg
      .vmap(wg.grad(f))(wg.tensor([1, 2]))
      .toArray(),
    [9, 36],
  );
  const compiled = wg.jit(wg.grad(wg.checkpoint(f)));
  assert.deepEqual(
    [1, 2].map((x) => compiled(wg.tensor(x)).item()),
    [9, 36],
  );
  const inside = wg.jit((x) => program.backward().run({ x }).d_x);
  assert.equal(inside(wg.tensor(2)).item(), 36);
});

tidyTest('the limits are exact, and long is not deep', () => {
  const MiB = 2 ** 20;
  assert.deepEqual(wg.parseProgram('y = 1 #'.padEnd(MiB, '.')).names, ['y']);
  assertFails(() => wg.parseProgram('y = 1 #'.padEnd(MiB + 1, '.')), 'Limit', /1 MiB/);
  assertFails(() => wg.parseProgram('('.padEnd(MiB / 2 + 1, 'é')), 'Limit', /1 MiB/);
  for (const [open, close] of [
    ['(', ')'],
    ['abs(', ')'],
    ['-', ''],
    ['-(', ')'],
    ['1 ^ ', ''],
    ['x * (1 * ', ')'],
  ]) {
    const nested = (depth) => `input x: []\ny = ${open.repeat(depth)}x${close.repeat(depth)}`;
    const program = wg.parseProgram(nested(256));
    assert.equal(wg.parseProgram(String(program)).run({ x: 1 }).y.item(), 1);
    const expected = wg
      .grad((x) => program.run({ x }).y)(1)
      .item();
    assert.equal(wg.parseProgram(String(program.backward())).run({ x: 1 }).d_x.item(), expected);
    for (const depth of [257, 100_000]) assertFails(() => wg.parseProgram(nested(depth)), 'Limit', /line 2.*256/);
  }
  assertFails(() => wg.parseProgram(`y = ${'['.repeat(100_000)}`), 'Limit');
  assertFails(() => wg.parseProgram('input x: [1, 1, 1, 1, 1, 1, 1, 1, 1]'), 'Limit');
  const long = wg.parseProgram(`input x: []\ny = x${' + x * x'.repeat(20_000)}`);
  assert.equal(wg.parseProgram(String(long)).run({ x: 1 }).y.item(), 20_001);
  assert.equal(long.backward().run({ x: 1 }).d_x.item(), 40_001);
});
