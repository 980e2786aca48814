// What no scope frees goes once it is forgotten and the program yields, and not before it is forgotten.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setTimeout as turn } from 'node:timers/promises';
import * as wg from 'wengert';
import { collectGarbage, held } from './support.mjs';

async function collect() {
  await turn();
  collectGarbage();
  await turn();
}

const leaf = () => wg.tensor(3, { requiresGrad: true });

class Net extends wg.nn.Module {
  layer = new wg.nn.Linear(2, 2);
  forward(x) {
    return wg.dropout(this.layer.forward(x), 0.5, { training: this.training }).sum();
  }
}

/** Each runs in a scope, which frees its plain tensors, and gives the thing to forget. */
const THINGS = {
  'a model': () => new Net(),
  'an optimizer': () => new wg.optim.Adam(new Net().parameters()),
  'a gradient checkpointer': () => {
    const book = new wg.GradientCheckpointer();
    book.accumulate({ w: wg.ones([2]) });
    return book;
  },
  'a tape': () => {
    const tape = new wg.Tape();
    tape.run(() => leaf().exp());
    return tape;
  },
  'steps that were left half-way': () => {
    const tape = new wg.Tape();
    const steps = tape.steps(tape.run(() => leaf().exp().sin()));
    steps.next();
    return steps;
  },
  'a pullback': () => wg.vjp(wg.exp, 1)[1],
  'a pushforward': () => wg.linearize(wg.exp, 1)[1],
  'a compiled function with a constant': () => {
    const constant = wg.ones([5]);
    const compiled = wg.jit((x) => x.add(constant));
    compiled(wg.ones([5]));
    return compiled;
  },
  'a tape whose rules close over it': () => {
    const tape = new wg.Tape();
    const backward = (g) => [g.mul(tape.operations().length)];
    const y = tape.run(() => wg.customOp({ forward: (x) => x.exp(), backward })(leaf()));
    tape.record({ op: 'mine', inputs: [y], output: wg.tensor(1), backward });
    return tape;
  },
  'a pullback whose rule closes over it': () => {
    const [, pullback] = wg.vjp(wg.customOp({ forward: (x) => x.exp(), backward: (g) => pullback(g) }), 1);
    return pullback;
  },
  'a model that holds its own pullback and its own compiled step': () => {
    const model = new Net();
    const optimizer = new wg.optim.SGD(model.parameters(), { lr: 0.1 });
    [, model.pullback] = wg.vjp((net) => net.forward(wg.ones([2])), model);
    model.step = wg.jit((x) => optimizer.minimize(() => model.forward(x)));
    model.step(wg.ones([2]));
    return model;
  },
};

for (const [name, make] of Object.entries(THINGS)) {
  test(`${name} goes once it is forgotten`, async () => {
    const before = held();
    const holder = [wg.scope(make)];
    const alive = held();
    assert.ok(alive.tensors > before.tensors);
    await collect();
    assert.deepEqual(held(), alive, 'it went too soon');
    holder.pop();
    for (let round = 0; round < 100 && held().tensors > before.tensors; round++) await collect();
    assert.deepEqual(held(), before);
  });
}

/** Nothing but the tapes that record it refers to its rules. */
const tripled = (x) => wg.customOp({ forward: (t) => t.square(), backward: (g, [t]) => [g.mul(t).mul(3)] })(x);

/** Each gives a function that runs the rule, and what that must give. */
const KEEPERS = {
  'a tape': () => {
    const [tape, x] = [new wg.Tape(), leaf()];
    const y = tape.run(() => tripled(x));
    return [() => tape.gradient(y, x), 9];
  },
  'a tape that was told of it': () => {
    const [tape, x] = [new wg.Tape(), leaf()];
    const y = tape.record({ op: 'mine', inputs: [x], output: wg.tensor(1), backward: (g) => [g.mul(7)] });
    return [() => tape.gradient(y, x), 7];
  },
  'a tape that was cleared inside a checkpoint': () => {
    const [tape, x] = [new wg.Tape(), leaf()];
    const cleared = (y) => {
      tape.clear();
      return y;
    };
    const y = tape.run(() => wg.checkpoint((t) => cleared(tripled(t)))(x));
    return [() => tape.gradient(y, x), 9];
  },
  'a pullback through vmap': () => {
    const [, pullback] = wg.vjp(wg.vmap(tripled), wg.tensor([3]));
    return [() => pullback(1)[0], 9];
  },
  'the steps of a tape that has gone': () => {
    const tape = new wg.Tape();
    const steps = tape.steps(tape.run(() => tripled(leaf())));
    tape.clear();
    return [() => steps.next().value.contributions[0], 9];
  },
  "a tape that recorded another's backward pass through a checkpoint": () => {
    const [inner, outer, x] = [new wg.Tape(), new wg.Tape(), leaf()];
    const y = inner.run(() => wg.checkpoint((t) => tripled(t).square())(x));
    const slope = outer.run(() => inner.gradient(y, x)); // 2 tripled(x) * 3x
    inner.clear();
    return [() => outer.gradient(slope, x), 2 * 9 * 9 + 2 * 9 * 3];
  },
};

for (const [name, make] of Object.entries(KEEPERS)) {
  test(`a custom rule lives as long as ${name}`, async () => {
    const [run, expected] = make();
    await collect();
    assert.equal(run().item(), expected);
  });
}

test('training with no scope is flat in memory over 100,000 steps', () => {
  const model = new wg.nn.Linear(2, 1);
  const optimizer = new wg.optim.Adam(model.parameters(), { lr: 0.01 });
  const eager = (x, y) => optimizer.minimize(() => wg.mseLoss(model.forward(x), y));
  const compiled = wg.jit(eager);
  /** The least that JS holds, since that rises and falls with the sweeps; and the most that the engine does. */
  const train = (steps, stepsPerLook = 2500) => {
    const seen = { inJs: Infinity, tensors: 0 };
    for (let i = 0; i < steps; i++) {
      (i % 2 ? eager : compiled)(wg.tensor([1, i % 3]), wg.tensor([i % 3]));
      seen.tensors = Math.max(seen.tensors, wg.memory().tensors);
      if (i % stepsPerLook) continue;
      collectGarbage();
      seen.inJs = Math.min(seen.inJs, process.memoryUsage().heapUsed);
    }
    return { ...seen, heapBytes: wg.memory().heapBytes };
  };
  train(15_000, Infinity);
  const early = train(15_000);
  train(55_000, Infinity);
  const late = train(15_000);
  assert.ok(late.heapBytes <= 1.1 * early.heapBytes, `${early.heapBytes} bytes of heap, and then ${late.heapBytes}`);
  assert.ok(late.tensors <= 1.1 * early.tensors, `${early.tensors} tensors, and then ${late.tensors}`);
  assert.ok(late.inJs - early.inJs < 1e6, `${early.inJs} bytes in JS, and then ${late.inJs}`);
  assert.ok(eager(wg.tensor([1, 2]), wg.tensor([2])).item() < 1e-2);
});
