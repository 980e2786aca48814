// Seeded random programs: printing is a round trip, and printed derivatives are the engine's own, to second order.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import * as wg from 'wengert';
import { assertClose } from '../engine/support.mjs';
import { withoutLeaks } from '../ops/harness/memory.mjs';

const INPUTS = { a: [], b: [3], c: [3, 1], d_a: [3, 3], t1: [1, 3] };
const square = (x) => `expand(${x}, [3, 3])`;

// Whatever these give broadcasts to [3, 3], and stays moderate. They have many ones, zeros and signs to tidy away.
const FORMS = [
  ...['+', '-', '*'].map((operator) => (x, y) => `(${x}) ${operator} (${y})`),
  ...['+', '-', '*'].map((operator) => (x, y) => `${x} ${operator} ${y}`),
  ...['sin', 'cos', 'tanh', 'sigmoid', 'relu', 'abs', 'gelu', 'silu', 'atan', 'sum', 'mean', 'max', 'detach', '-'].map(
    (name) => (x) => `${name}(${x})`,
  ),
  ...[0, 1, 2, 3].map((power) => (x) => `tanh(${x}) ^ ${power}`),
  (x, y) => `-(${x}) / (1 + (${y}) ^ 2)`,
  (x, y) => `(1 + sigmoid(${x})) ^ -sin(${y})`,
  (x) => `2 ^ cos(${x})`,
  (x) => `0.123456 * (${x}) * 0.7 / 3 * 1.1`,
  (x, y) => `expand(sum(${x}), [3]) @ mean(${square(y)}, 0) + (${square(x)} @ b)[n]`,
  (x, y) => `where(${x} > 0.123, ${y}, -(${x}))`,
  (x, y) => `maximum(${x}, ${y} + 0.123)`,
  (x, y) => `tanh(${square(x)} @ transpose(${square(y)}, 0, 1))`,
  (x, y) => `${square(x)}[1] @ ${square(y)}`,
  (x) => `sum(${square(x)}, 0)`,
  (x) => `mean(${square(x)}, 1, keepdim=true)`,
  (x) => `softmax(${square(x)}, 0)`,
  (x) => `layerNorm(${square(x)}, [3], eps=0.5)`,
  (x) => `indexSelect(${square(x)}, 1, [2, 0, 2])`,
  (x) => `cat([split(${square(x)}, 2)[1], ones([2, 3])])`,
  (x) => `split(${square(x)}, 1, 1)[2]`,
  (x) => `split(${square(x)} ^ 2, 1)[1]`,
  (x) => `sort(${square(x)} + [[0.11], [0.23], [0.47]] * b, 0).values`,
  (x) => `reshape(flip(reshape(${square(x)}, [9]), 0), [3, 3])`,
  (x) => `crossEntropy(${square(x)}, [1, 1, 0])`,
  (x) => `(${x}) * to(b > 0, "float")`,
];
const LITERALS = ['0', '1', '-1', '2', '0.3', '0.1', '1e-7', '-0.37', '[1, 1, 1]', '[0.5, 0, -1]', 'zeros([3, 1])'];

const { tree } = fc.letrec((recur) => ({
  tree: fc.oneof({ maxDepth: 3, depthSize: 'large' }, fc.nat(), recur('branch'), recur('branch')),
  branch: fc.tuple(fc.constantFrom(...FORMS), recur('tree'), recur('tree')),
}));

function textOf(trees) {
  const names = Object.keys(INPUTS);
  const lines = [...names.map((name) => `input ${name}: [${INPUTS[name]}]`), 'n = 3 - 1'];
  const write = (node) => {
    if (Array.isArray(node)) return node[0](write(node[1]), write(node[2]));
    return (node % 4 ? names : LITERALS).at((node >> 2) % (node % 4 ? names : LITERALS).length);
  };
  for (const [i, node] of trees.entries()) {
    lines.push(`v${i} = ${write(node)}`);
    names.push(`v${i}`, `v${i}`);
  }
  return [...lines, `y = ${names.at(-1)} * ${names.at(-3)}`].join('\n');
}

/** Prints the program and parses it again, which must change nothing. */
function reparsed(program) {
  const again = wg.parseProgram(String(program));
  assert.equal(String(again), String(program));
  return again;
}

function check(text) {
  const noise = (shape) => wg.randn(shape, { dtype: 'float64' });
  const inputs = Object.fromEntries(Object.entries(INPUTS).map(([name, shape]) => [name, noise(shape)]));
  const wrt = Object.keys(inputs);
  let program = wg.parseProgram(text);
  assertClose(reparsed(program).run(inputs).y, program.run(inputs).y, 0);
  let [output, f, given] = ['y', (xs) => wg.parseProgram(text).run(xs).y, inputs];
  for (const next of ['b', 'a']) {
    program = program.backward({ output, wrt, allowZero: true });
    const { shape } = f(inputs);
    const cotangent = program.cotangent ? noise(shape) : wg.ones(shape);
    if (program.cotangent) given = { ...given, [program.cotangent]: cotangent };
    const before = f;
    const gradient = wg.grad((xs) => before(xs).mul(cotangent).sum(), { allowZero: true });
    const [expected, results] = [gradient(inputs), reparsed(program).run(given)];
    for (const name of wrt) {
      assert.equal(results[program.gradients[name]].dtype, 'float64');
      assertClose(results[program.gradients[name]], expected[name], 1e-9);
    }
    assertTidy(program);
    [output, f] = [program.gradients[next], (xs) => gradient(xs)[next]];
  }
}

function assertTidy(program) {
  const lines = String(program)
    .trimEnd()
    .split('\n')
    .filter((line) => !line.startsWith('input '));
  for (const [i, line] of lines.entries()) {
    assert.match(line, / {2}# from line \d+$/);
    assert.doesNotMatch(line, /[*/^] 1(?![.\de]| \^)|(?<![\w.]|\^ -?)1 \*|[+-] 0(?![.\d]| [*/^])|(?:= |\(|, )0 \+/);
    const [name] = line.split(' ');
    const isUsed = lines.slice(i + 1).some((later) => later.split(/\W/).includes(name));
    assert.ok(isUsed || Object.values(program.gradients).includes(name), `${name} is dead in\n${program}`);
  }
}

test('random programs', () => {
  const property = fc.property(fc.array(tree, { minLength: 1, maxLength: 5 }).map(textOf), (text) => {
    wg.manualSeed(3);
    withoutLeaks(() => check(text));
  });
  fc.assert(property, { seed: 6, numRuns: Number(process.env.WG_RUNS ?? 400) });
});
