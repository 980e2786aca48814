// Every descriptor's rule keeps to the notation of src/core/op.h, and an operation gives it in parts.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import * as wg from 'wengert';
import { linkEveryOp } from '../../dist/ops/families.js';
import { clausesOf } from '../../dist/ops/rule.js';
import { describeOps } from '../../dist/ops/signature.js';

await wg.init();
linkEveryOp('test');

const textOf = (terms) => terms.map(({ text }) => text).join('');

/** The parts of a rule that are not what they are marked as. */
function faultsOf({ rule, params }) {
  const names = params.map(({ name }) => name);
  const operands = params.filter(({ isTensor }) => isTensor).map(({ name }) => name);
  const known = new Set(['pi', ...names, ...operands.map((name) => `d${name}`)]);
  const isRight = {
    symbol: (text) => known.has(text) || /^[b-z]$/.test(text),
    math: (text) => !/[a-z](?!\w*\()/i.test(text),
    words: (text) => !/\b[gxy]\b|=/.test(text),
  };
  return clausesOf(rule).flatMap(({ operand, formula, remark }) => [
    ...(operand === null || operands.includes(operand) ? [] : [`d${operand}`]),
    ...[...formula, ...remark].flatMap(({ kind, text }) => (isRight[kind](text) ? [] : text)),
  ]);
}

test("in each op's rule, every symbol stands for something, and none hides among the words", () => {
  const ruled = describeOps().filter((op) =>
    ['element-wise', 'reduction', 'linear', 'bilinear', 'composite'].includes(op.class),
  );
  assert.ok(ruled.length > 100);
  assert.deepEqual(
    ruled.flatMap((op) => faultsOf(op).map((fault) => `${op.name}: ${fault}`)),
    [],
  );
  const params = [{ name: 'x', isTensor: true }];
  assert.deepEqual(faultsOf({ rule: 'dx = g by rows; dw = g; g stays', params }), ['by', 'rows', 'dw', 'g stays']);
});

function operationOf(f) {
  const tape = new wg.Tape();
  tape.run(() => f(wg.tensor([1, 2, 3, 4], { shape: [2, 2], requiresGrad: true })));
  return tape.operations().at(-1);
}

test('an operation names the operands that were given, and its class', () => {
  const calls = [
    [(m) => m.mul(2), 'element-wise', ['a', 'b']],
    [(m) => m.clamp(null, 1), 'composite', ['x', 'max']],
    [(m) => m.layerNorm([2], null, wg.ones([2])), 'composite', ['x', 'b']],
    [(m) => m.dropout(0.5), 'composite', ['x', null]],
    [(m) => wg.cat([m, m, m]), 'linear', ['tensors', 'tensors', 'tensors']],
    [(m) => m.floor(), 'piecewise constant', ['x']],
    [wg.checkpoint((m) => m.sin()), 'composite', [null]],
  ];
  for (const [f, ...expected] of calls) {
    const operation = operationOf(f);
    assert.deepEqual([operation.class, operation.operands], expected, operation.op);
  }
});

test("an operation's clauses are its rule, cut into formulas, remarks and symbols", () => {
  const marked = (terms) => terms.map(({ kind, text }) => ({ symbol: `<${text}>`, words: `"${text}"` })[kind] ?? text);
  const calls = [
    [(m) => m.sub(1), 'a: <g>', 'b: -<g>'],
    [(m) => m.relu(), 'x: where(<x> > 0, <g>, 0)'],
    [(m) => m.mean(), 'x: <g> / <n> | "for a mean of" <n> "elements"'],
    [(m) => m.maximum(1), 'null: <g> "goes to the larger of" <a> "and" <b>', 'null: "at a tie, half to each"'],
  ];
  for (const [f, ...expected] of calls) {
    const { rule, clauses } = operationOf(f);
    const written = (write, start, comma) =>
      clauses.map(
        ({ operand, formula, remark }) => start(operand) + [formula, remark].map(write).filter(Boolean).join(comma),
      );
    assert.deepEqual(
      written(
        (terms) => marked(terms).join(''),
        (operand) => `${operand}: `,
        ' | ',
      ),
      expected,
    );
    assert.equal(written(textOf, (operand) => (operand ? `d${operand} = ` : ''), ', ').join('; '), rule);
  }
});
