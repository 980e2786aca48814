import assert from 'node:assert/strict';
import * as wg from 'wengert';
import { assertClose, assertFails, tidyTest } from './support.mjs';

/** Each way to ask for the derivative of a scalar function of one tensor. */
const ASKS = [
  (f, x) => wg.grad(f)(x),
  (f, x) => wg.vjp(f, x)[1](1)[0],
  (f, x) => wg.jacrev(f)(x),
  (f, x) => wg.jacfwd(f)(x),
  (f, x) => wg.grad(wg.checkpoint(f))(x),
  (f, x) => wg.vmap(wg.grad(f))(x.unsqueeze(0)).squeeze(0),
  (f, x) => wg.grad((t) => wg.vmap(f)(t.unsqueeze(0)).sum())(x),
  (f, x) => {
    const [leaf, tape] = [wg.tensor(x, { requiresGrad: true }), new wg.Tape()];
    return tape.backward(tape.run(() => f(leaf))).get(leaf);
  },
];

const point = () => wg.tensor([1.5, -2.5]);

function assertRefused(f, kind, op) {
  for (const ask of ASKS) assertFails(() => ask((x) => f(x).sum(), point()), kind, { op, name: 'VjpRefusal' });
}

function assertAnswered(f, expected) {
  for (const ask of ASKS)
    assertClose(
      ask((x) => f(x).sum(), point()),
      expected,
    );
}

tidyTest('NoGradient follows paths through the ops on either side', () => {
  assertRefused((x) => x.exp().floor().mul(3).sin(), 'NoGradient', 'floor');
  assertRefused((x) => x.mul(2).gt(0).to('float32'), 'NoGradient', 'gt');
  assertRefused((x) => wg.where(x.gt(0), 1, 0), 'NoGradient', 'gt');
  assertRefused((x) => x.to('int32').to('float32'), 'NoGradient', 'to');
  assertRefused((x) => wg.embedding(x.argmax(), wg.ones([2, 3])), 'NoGradient', 'argmax');
  assertRefused((x) => x.argmin().oneHot(2).mul(0.5), 'NoGradient', 'argmin');
  assertRefused((x) => x.sign().add(x.detach()), 'NoGradient', 'sign');
  assertFails(() => wg.grad((x) => x.gt(0).sum())(point()), 'NoGradient', { op: 'gt' });
});

tidyTest('a refusal names the tensor, says why, and offers a way out', () => {
  const f = ({ a, b }) => a.add(b.c.round());
  const value = { a: wg.tensor(1), b: { c: wg.tensor(2) } };
  assertFails(
    () => wg.grad(f)(value),
    'NoGradient',
    { tensor: 'b.c', why: 'it is a staircase, flat between one step and the next' },
    /allowZero/,
  );
  assertFails(() => wg.grad(wg.ceil)(wg.tensor(1, { name: 'height' })), 'NoGradient', { tensor: 'height' }, /height/);
  assertClose(wg.stack(wg.tree.leaves(wg.grad(f, { allowZero: true })(value))), [1, 0]);
  assertClose(wg.jvp(wg.floor, [1], [1], { allowZero: true })[1], 0);
});

tidyTest('one live path is enough', () => {
  assertAnswered((x) => x.sub(x.floor()), [1, 1]);
  assertAnswered((x) => wg.where(x.gt(0), x, 0), [1, 0]);
  assertAnswered((x) => x.add(x.round().sub(x).detach()), [1, 1]);
  assertAnswered((x) => x.gather(0, x.argmax().reshape([1])), [1, 0]);
  assertAnswered((x) => x.topk(1).values, [1, 0]);
});

tidyTest('what is unused, or used only through detach, gets zeros', () => {
  const both = wg.grad((a, b) => a.mul(b.detach().floor()), { argnums: [0, 1, 2] })(1, 2, 3);
  assertClose(wg.stack(both), [2, 0, 0]);
  assertClose(wg.grad(() => wg.tensor(1))(point()), [0, 0]);
});

tidyTest('the steps inside rules never count', () => {
  for (const f of [
    wg.relu,
    wg.abs,
    wg.max,
    (x) => x.clamp(0, 2),
    (x) => wg.where(x.gt(0), x, 0),
    (x) => x.sort().values,
    wg.leakyRelu,
  ]) {
    const total = (x) => f(x).sum();
    for (const second of [
      wg.hessian(total),
      wg.jacrev(wg.grad(total)),
      wg.jacfwd(wg.jacfwd(total)),
      wg.jacrev(wg.grad(wg.checkpoint(total))),
    ]) {
      assertClose(second(point()), [
        [0, 0],
        [0, 0],
      ]);
    }
  }
  assertFails(() => wg.grad((x) => wg.grad((y) => y.pow(3))(x.floor()))(1.5), 'NoGradient', { op: 'floor' });
  assertFails(() => wg.hessian(wg.floor)(1.5), 'NoGradient');
});

tidyTest('NotDerived: some path crosses an op without a rule', () => {
  const opaque = wg.customOp({ name: 'opaque', forward: (x) => x.square() });
  assertRefused((x) => x.add(opaque(x.exp()).sin()), 'NotDerived', 'opaque');
  assertAnswered((x) => x.add(opaque(x.detach())).add(opaque(x.floor())), [1, 1]);
  const reverseOnly = wg.customOp({ name: 'reverseOnly', forward: (x) => x, backward: (g) => [g] });
  assertFails(() => wg.jvp(reverseOnly, [1], [1]), 'NotDerived', { op: 'reverseOnly' }, /jvp/);
  assertFails(() => wg.grad(opaque, { allowZero: true })(1), 'NotDerived');
});

tidyTest('NotDerived: a forward that closes over a differentiated tensor', () => {
  const closing = (closure) =>
    wg.customOp({ name: 'closing', forward: (t) => t.mul(closure()), backward: (g) => [g], jvp: ([t]) => t });
  assertRefused((x) => closing(() => x)(x), 'NotDerived', 'closing');
  assertAnswered((x) => closing(() => x.detach())(x), [1, 1]);
  const other = wg.tensor(2, { requiresGrad: true });
  assertAnswered(
    closing(() => other),
    [1, 1],
  );
});

tidyTest('NotDifferentiated: some path enters an operand that the rule leaves out', () => {
  const table = wg.ones([2]);
  const throughTable = (x) => wg.rope(x, x.cos(), table).sum();
  for (const ask of ASKS.slice(0, 6))
    assertFails(() => ask(throughTable, point()), 'NotDifferentiated', { op: 'rope' });
  assertFails(() => ASKS[6](throughTable, point()), 'NotDifferentiated', { op: 'rope' });
  const half = wg.customOp({ name: 'half', forward: wg.mul, backward: (g, [, b]) => [g.mul(b), null] });
  assertClose(wg.grad(half)(2, 3), 3);
  assertFails(() => wg.grad(half, { argnums: 1 })(2, 3), 'NotDifferentiated', { op: 'half', tensor: 'argument 1' });
  const ids = wg.tensor([0], { dtype: 'int32', name: 'ids' });
  const lookUp = (given) => wg.embedding(given, wg.ones([2, 2])).sum();
  assertFails(() => wg.grad(lookUp)(ids), 'NotDifferentiated', { op: 'embedding', tensor: 'ids' });
  assertFails(() => wg.jvp(lookUp, [ids], [null]), 'NotDifferentiated');
  assert.deepEqual(wg.grad(([given]) => lookUp(given))([ids]), [null]);
});

tidyTest('a gradient map refuses only for the tensors that are affected', () => {
  const [x, w, tape] = [wg.tensor(1.5, { requiresGrad: true }), wg.tensor(2, { requiresGrad: true }), new wg.Tape()];
  const y = tape.run(() => x.floor().mul(w));
  assertClose(tape.backward(y).get(w), 1);
  assertFails(() => tape.backward(y).get(x.key), 'NoGradient');
  assertClose(tape.backward(y, { allowZero: true }).get(x), 0);
});

tidyTest('UnknownOutput: the output is not on the tape', () => {
  const [x, tape, other] = [wg.tensor(1, { requiresGrad: true }), new wg.Tape(), new wg.Tape()];
  tape.run(() => x.exp());
  const foreign = other.run(() => x.sin());
  for (const ask of [(y) => tape.backward(y), (y) => tape.gradient(y, x), (y) => tape.steps(y)]) {
    assertFails(() => ask(foreign), 'UnknownOutput', /inside run\(\)/);
    assertFails(() => ask(wg.tensor(1, { name: 'loss' })), 'UnknownOutput', { tensor: 'loss' });
  }
});

tidyTest('a tape refuses an index that is asked for directly', () => {
  const [tape, ids] = [new wg.Tape(), wg.tensor([0], { dtype: 'int32', name: 'ids' })];
  const y = tape.run(() => wg.embedding(ids, wg.tensor([[1]], { requiresGrad: true })));
  assertFails(() => tape.gradient(y, ids), 'NotDifferentiated', { op: 'embedding', tensor: 'ids' });
  assert.deepEqual(tape.gradient(y, { ids }), { ids: null });
});

tidyTest('the second derivative of relu is zero through nested tapes too', () => {
  const [x, outer, inner] = [wg.tensor(2, { requiresGrad: true }), new wg.Tape(), new wg.Tape()];
  const slope = outer.run(() =>
    inner.gradient(
      inner.run(() => x.relu()),
      x,
    ),
  );
  assertClose(outer.gradient(slope, x), 0);
});
