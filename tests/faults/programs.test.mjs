// Valid tensor programs with a few tokens changed, put through all that a program can do.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import * as wg from 'wengert';
import { linkEveryOp } from '../../dist/ops/families.js';
import { describeOps } from '../../dist/ops/signature.js';
import { assertProper, assertSound, watched } from './engine.mjs';
import { sampling } from './sampling.mjs';

linkEveryOp('test');

const INPUTS = 'input x: [2, 3]\ninput image: [1, 2, 4, 4]\ninput ids: [2] int\n';
const BODIES = [
  'h = gelu(x @ transpose(x, 0, 1), approximate="tanh")\ny = crossEntropy(h, ids) + 0.1 * sum(x ^ 2)',
  'parts = split(x, 1, 1)\ns = sort(cat([parts[0], -parts[2]], 0), 0)\ny = where(s.indices > 1, s.values, 0)',
  'w = reshape(image, [2, 1, 4, 4])\nc = conv2d(image, w, padding=[1, 2], groups=2)\ny = mean(maxPool2d(c, 2), [0, 1], keepdim=true)',
  'e = einsum("ij,kj->ik", x, embedding(ids, x))\ny = layerNorm(pad(e, [1, 0], value=inf), [3]) / to(topk(x, 1, 1).indices, "float32")',
];

const tokensOf = (text) => text.match(/"[^"]*"|\d+\.\d+|\w+|[^ ]/g);
const anyOf = (items) => fc.noBias(fc.constantFrom(...items));

const NUMBERS = '0 1 2 3 -1 -9 0.5 1e9 2147483647 1e999 inf true [] [0] [1073741824,1073741824] "" "same" x ids image';
const STRAYS = ['', '\n', '#', '"', '\0', '\ud800', 'é', ...'()[],=.:@^-<'];
const LIKE = {
  call: anyOf(describeOps().map(({ name }) => name)),
  value: anyOf(NUMBERS.split(' ')),
  other: anyOf([...STRAYS, ...tokensOf(INPUTS + BODIES.join(' '))]),
};

/** A token is mostly replaced by its like, which gets furthest. */
function editOf(tokens) {
  return fc.noBias(fc.nat(tokens.length - 1)).chain((at) => {
    const isValue = /^([\d"]|(x|ids|image)$)/.test(tokens[at]);
    return fc.tuple(fc.constant(at), tokens[at + 1] === '(' ? LIKE.call : isValue ? LIKE.value : LIKE.other);
  });
}

const texts = anyOf(BODIES.map((body) => tokensOf(INPUTS + body))).chain((tokens) =>
  fc
    .array(editOf(tokens), { minLength: 1, maxLength: 2 })
    .map((edits) => edits.reduce((all, [at, token]) => all.with(at, token), tokens).join(' ')),
);

function run(program) {
  const input = ({ name, shape, type }) => [
    name,
    wg.ones(shape ?? [2], { dtype: type === 'int' ? 'int32' : 'float32' }),
  ];
  program.run(Object.fromEntries(program.inputs.map(input)));
}

/** Gives how many of the stages the text has passed. */
function exercise(text) {
  let program;
  const stages = [
    () => (program = wg.parseProgram(text)),
    () => run(program),
    () => (program = program.backward({ allowZero: true })),
    () => run(program),
  ];
  const failed = stages.findIndex((stage) => {
    try {
      watched(() => wg.scope(stage));
    } catch (error) {
      assertProper(error);
      return true;
    }
    assert.equal(String(wg.parseProgram(String(program))), String(program));
    return false;
  });
  assertSound();
  return failed < 0 ? stages.length : failed;
}

test('a changed program gives a result or a WengertError', () => {
  for (const body of BODIES) assert.equal(exercise(INPUTS + body), 4, body);
  fc.assert(
    fc.property(texts, (text) => void exercise(text)),
    sampling(2000),
  );
});
