// Random towers of transforms, in which one callback does something that it should not.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import * as wg from 'wengert';
import { spillImports } from '../../dist/spill/sweep.js';
import { assertProper, assertSound, Mine, watched } from './engine.mjs';
import { sampling } from './sampling.mjs';

function taped(f, x, made, differentiate) {
  const [tape, leaf] = [new wg.Tape(), wg.tensor(wg.ones(x.shape), { requiresGrad: true })];
  made.push(tape);
  return differentiate(
    tape,
    tape.run(() => f(leaf.mul(x)).sum()),
    leaf,
  );
}

function noted(made, thing) {
  made.push(thing);
  return thing;
}

/** Each calls `f` on `x` in its own way, and gives a tensor of that shape. What can be disposed of is put in `made`. */
const LAYERS = {
  scope: (f, x) => wg.scope(() => f(x)),
  grad: (f, x) => wg.grad((t) => f(t).sum())(x),
  jvp: (f, x) => wg.jvp(f, [x], [x])[1],
  vjp: (f, x, made) => noted(made, wg.vjp(f, x)[1])(x)[0],
  linearize: (f, x, made) => noted(made, wg.linearize(f, x)[1])(x),
  vmap: (f, x) =>
    wg
      .vmap(f)(wg.stack([x, x]))
      .sum(0),
  jit: (f, x, made) => noted(made, wg.jit(f))(x),
  checkpoint: (f, x) => wg.checkpoint(f)(x),
  detectAnomaly: (f, x) => wg.detectAnomaly(() => f(x)),
  profile: (f, x) => wg.profile(() => f(x)).result,
  tape: (f, x, made) => taped(f, x, made, (tape, y, leaf) => tape.gradient(y, leaf)),
  steps: (f, x, made) => taped(f, x, made, (tape, y) => [...noted(made, tape.steps(y))].at(-1).cotangent),
  forward: (f, x) => wg.customOp({ forward: f, backward: (g) => [g], jvp: ([t]) => t })(x),
  rule: (f, x) => wg.customOp({ forward: wg.sin, backward: (g) => [f(g)], jvp: ([t]) => f(t) })(x),
  minimize(f, x, made) {
    const weight = noted(made, wg.parameter(wg.ones(x.shape)));
    const optimizer = noted(made, new wg.optim.Adam([weight]));
    return optimizer.minimize(() => f(weight.mul(x)).sum()).add(weight);
  },
};

const each = (made, Kind, act) => made.filter((thing) => thing instanceof Kind).forEach(act);

/** What a callback does with its argument, and with all that has been made so far. */
const MISCHIEF = {
  throw() {
    throw new Mine();
  },
  'misuse an op': (x) => x.reshape([7]),
  'index out of range': (x) => x.indexSelect(0, [9]),
  'fill the heap': (x) => x.repeat([2 ** 24]),
  'read a value': (x) => x.data(),
  'dispose of the argument': (x) => x.dispose(),
  'dispose of the tensors': (_, made) => each(made, wg.Tensor, (tensor) => tensor.dispose()),
  'dispose of the state': (_, made) => each(made, wg.State, (state) => state.dispose()),
  'dispose of the tapes': (_, made) => each(made, wg.Tape, (tape) => tape.dispose()),
  'dispose of the functions': (_, made) => each(made, Function, (f) => f.dispose()),
  'dispose of the optimizers': (_, made) => each(made, wg.optim.Optimizer, (optimizer) => optimizer.dispose()),
  'clear the tapes': (_, made) => each(made, wg.Tape, (tape) => tape.clear()),
  'disable the tapes': (_, made) => each(made, wg.Tape, (tape) => tape.disable()),
  'list the tapes': (_, made) => each(made, wg.Tape, (tape) => tape.toDot()),
  'run the tapes again': (x, made) => each(made, wg.Tape, (tape) => tape.run(() => x.exp())),
  'sweep the tapes': (x, made) => each(made, wg.Tape, (tape) => tape.backward(x, { seed: 1 })),
  'record on the tapes': (x, made) =>
    each(made, wg.Tape, (tape) => tape.record({ op: 'mine', inputs: [made[0]], output: x })),
  'call the functions': (x, made) => each(made, Function, (f) => f(x)),
  'write the state': (x, made) => each(made, wg.State, (state) => state.assign(x)),
  'make state': (x) => wg.parameter(x),
  'step the optimizers': (x, made) => each(made, wg.optim.Optimizer, (optimizer) => optimizer.step([x])),
  'keep the tensors': (_, made) => wg.keep(made),
  'use the tensors': (x, made) => each(made, wg.Tensor, (tensor) => tensor.add(x).trace),
};

/** Gives the tower's result. `act` runs at the `when`th time that a callback starts or ends. */
function climb(layers, when, act) {
  const made = [];
  let moments = 0;
  const pass = (x) => {
    made.push(x);
    if (moments++ === when) act(x, made);
    return x;
  };
  const tower = layers.reduce(
    (inner, name) => (x) => pass(LAYERS[name](inner, pass(x), made).add(x.sin())),
    (x) => pass(x).sin().mul(x),
  );
  try {
    return watched(() => tower(wg.tensor([0.5, -1])).toArray());
  } catch (error) {
    assertProper(error);
    return error.kind ?? 'mine';
  } finally {
    // What was smuggled out must be safe to touch.
    for (const thing of made) {
      try {
        if (thing instanceof wg.Tensor) wg.scope(() => void [String(thing), thing.trace, thing.neg()]);
        else if (thing instanceof wg.Tape) thing.toJSON();
      } catch (error) {
        assertProper(error);
      }
    }
    assertSound();
  }
}

const anyKey = (record) => fc.noBias(fc.constantFrom(...Object.keys(record)));
const towers = fc
  .array(anyKey(LAYERS), { minLength: 1, maxLength: 4 })
  .chain((layers) => fc.tuple(fc.constant(layers), fc.noBias(fc.nat(2 * layers.length))));

test('mischief in a callback gives a result or a proper error', () => {
  const outcomes = new Set();
  const property = fc.property(towers, anyKey(MISCHIEF), ([layers, when], mischief) => {
    const outcome = climb(layers, when, MISCHIEF[mischief]);
    outcomes.add(Array.isArray(outcome) ? 'result' : outcome);
  });
  fc.assert(property, sampling(4000));
  for (const outcome of ['result', 'mine', 'Disposed', 'Trace', 'OutOfMemory'])
    assert.ok(outcomes.has(outcome), outcome);
});

test('spilling every tensor, at any moment, changes nothing', () => {
  const spillAll = () => {
    wg.tensor(0); // so that nothing counts as in use
    spillImports.evict(0);
  };
  const property = fc.property(towers, ([layers, when]) => {
    assert.deepEqual(climb(layers, when, spillAll), climb(layers));
  });
  fc.assert(property, sampling(1000));
});
