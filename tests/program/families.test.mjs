// A program links the families of ops only if it needs them. This file's engine starts with none.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import * as wg from 'wengert';
import { describeOps } from '../../dist/ops/signature.js';

await wg.init();

const isKnown = (name) => describeOps().some((op) => op.name === name);

test('text links a family at its first call of an op that the core lacks', () => {
  wg.parseProgram('input x: [3]\ny = sum(x, dim=0)').backward();
  assert.equal(isKnown('trapezoid'), false);
  const program = wg.parseProgram('input x: [3]\ny = trapezoid(x, dx=2)\nz = pixel_shuffle(ones([4, 1, 1]), 2)');
  const x = [1, 2, 4];
  assert.deepEqual(program.run({ x }).z.shape, [1, 2, 2]);
  assert.deepEqual(program.backward({ output: 'y' }).run({ x }).d_x.toArray(), [1, 2, 1]);
  assert.throws(() => wg.parseProgram('y = trapezoids(1)'), /nearest name is "trapezoid"/);
});
