// The oracle: the same loops and branches, unrolled.
import assert from 'node:assert/strict';
import * as wg from 'wengert';
import { assertClose } from '../engine/support.mjs';

export const f64 = (values) => wg.tensor(values, { dtype: 'float64' });
export const noise = (...shape) => wg.randn(shape, { dtype: 'float64' });

export const unrolled = {
  scan(f, init, xs = null, { length = wg.tree.leaves(xs)[0].shape[0], reverse = false } = {}) {
    const ys = [];
    let carry = init;
    for (let step = 0; step < length; step++) {
      const i = reverse ? length - 1 - step : step;
      [carry, ys[i]] = f(
        carry,
        wg.tree.map((x) => x.select(0, i), xs),
      );
    }
    return [carry, wg.tree.map((...rows) => wg.stack(rows), ...ys)];
  },
  cond: (predicate, ifTrue, ifFalse, ...operands) => (predicate.item() ? ifTrue : ifFalse)(...operands),
  whileLoop(test, body, init) {
    let state = init;
    while (test(state).item()) state = body(state);
    return state;
  },
};

export function assertSame(found, expected, tolerance = 1e-10) {
  const [a, b] = [wg.tree.leaves(found), wg.tree.leaves(expected)];
  assert.equal(a.length, b.length);
  assert.ok(a.length);
  a.forEach((leaf, i) => {
    assert.equal(leaf.dtype, b[i].dtype);
    assertClose(leaf, b[i], tolerance);
  });
}

/** A scalar that depends on every float of a tree, each in its own way. */
export const digest = (tree) =>
  wg.tree
    .leaves(tree)
    .filter(({ dtype }) => dtype === 'float64')
    .map((leaf, i) => leaf.flatten().add(wg.arange(leaf.size)).add(i).sin().sum())
    .reduce((sum, term) => sum.add(term));

const ZEROS = { allowZero: true };
const like = (tree) => wg.tree.map((leaf) => leaf.detach().cos(), tree);
const gradient = (f) => wg.grad((x) => digest(f(x)), ZEROS);
const tangent = (f) => (x) => wg.jvp(f, [x], [like(x)], ZEROS)[1];

export const DERIVATIVES = {
  value: (f) => f,
  'value and gradient': (f) => wg.valueAndGrad((x) => digest(f(x)), ZEROS),
  tangent,
  'gradient of gradient': (f) => gradient(gradient(f)),
  'tangent of gradient': (f) => tangent(gradient(f)),
  'gradient of tangent': (f) => gradient(tangent(f)),
  'gradient of checkpoint': (f) => gradient(wg.checkpoint(f)),
};

const byExample = (f, size) => (batch) =>
  wg.tree.map(
    (...examples) => wg.stack(examples),
    ...Array.from({ length: size }, (_, i) => f(wg.tree.map((leaf) => leaf.select(0, i), batch))),
  );

/**
 * `program(control, tree)` must give the same with `wg` as unrolled, under each of `derivatives`: eager and compiled, for
 * one example, and for a batch in the first `batched` leaves, with vmap inside the derivative and outside.
 */
export function checkProgram(program, make, { derivatives = Object.keys(DERIVATIVES), batched = 1 } = {}) {
  const [own, oracle] = [wg, unrolled].map((control) => (x) => program(control, x));
  const x = make();
  const batch = wg.tree.map((...examples) => wg.stack(examples), x, make(), make()).slice(0, batched);
  const shared = x.slice(batched);
  const over = (map, f) => (all) => map((some) => f([...some, ...all.slice(batched)]))(all.slice(0, batched));
  const [vmapped, looped] = [wg.vmap, (f) => byExample(f, 3)].map((map) => (f) => over(map, f));
  for (const name of derivatives) {
    const derive = DERIVATIVES[name];
    const cases = {
      alone: [derive(own), derive(oracle), x],
      'under vmap': [vmapped(derive(own)), looped(derive(oracle)), [...batch, ...shared]],
      'of vmap': [derive(vmapped(own)), derive(looped(oracle)), [...batch, ...shared]],
    };
    for (const [where, [found, expected, input]] of Object.entries(cases)) {
      wg.scope(() => {
        try {
          const wanted = expected(input);
          assertSame(found(input), wanted);
          assertSame(wg.jit(found)(input), wanted);
        } catch (error) {
          throw new Error(`${name}, ${where}: ${error.message}`, { cause: error });
        }
      });
    }
  }
}
