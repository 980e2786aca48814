// Gradients where a function writes or freezes the parameters that it is differentiated by.
import assert from 'node:assert/strict';
import * as wg from 'wengert';
import { assertClose, assertFails, tidyTest } from './support.mjs';

const plain = (f) => f;

/** Each gives the derivative of a scalar `f()` by the parameter `w`. */
const MODES = {
  grad: (f, w) => wg.grad(f)(w),
  jvp: (f, w) => wg.jvp(f, [w], [1])[1],
  jacrev: (f, w) => wg.jacrev(f)(w),
  tape(f, w) {
    const tape = new wg.Tape();
    return tape.gradient(tape.run(f), w);
  },
  backward(f, w) {
    const tape = new wg.Tape();
    return tape.backward(tape.run(f)).get(w);
  },
};

/** Calls `check` with each way to take that derivative. `make` gives the function, from a parameter that starts at `first`. */
function inEveryWay(first, make, check) {
  for (const mode of Object.values(MODES)) {
    for (const outer of [plain, wg.jit]) {
      for (const inner of [plain, wg.checkpoint, (f) => wg.checkpoint(wg.checkpoint(f))]) {
        const w = wg.parameter(first);
        const owned = [w];
        const f = make(w, inner, (part) => owned[owned.push(part) - 1]);
        check(
          outer(() => mode(f, w)),
          w,
        );
        for (const part of owned) part.dispose();
      }
    }
  }
}

const moduleOf = (w) => Object.assign(new wg.nn.Identity(), { w });

tidyTest('a gradient passes through an assignment to its parameter', () => {
  const halved = (w, wrap) => wrap(() => w.assign(w.mul(0.5)).square());
  const usedAfter = (w, wrap) => () => {
    wrap(() => w.assign(w.mul(0.5)).detach())();
    return w.square();
  };
  for (const make of [halved, usedAfter]) {
    inEveryWay(1, make, (derive, w) => {
      assertClose(derive(), 0.5);
      assertClose(derive(), 0.25);
      assertClose(w, 0.25);
    });
  }
  // w * (w^2)^2
  const twice = (w, wrap) => wrap(() => w.mul(1).mul(w.assign(w.square()).assign(w.square())));
  inEveryWay(2, twice, (derive) => assertClose(derive(), 80));
  const clamped = (w, wrap) => () => wrap((x) => x.mul(w.assign(w.clamp(-1, 1))))(wg.tensor(3));
  inEveryWay(0.5, clamped, (derive) => assertClose(derive(), 3));
  inEveryWay(2, clamped, (derive) => assertClose(derive(), 0));
});

tidyTest('so do a second derivative, and one by what the new value was computed from', () => {
  const w = wg.parameter(2);
  assertClose(wg.hessian(() => w.assign(w.square()).square())(w), 48);
  assertClose(wg.grad((x) => w.assign(x.mul(2)).square())(3), 24);
  w.dispose();
});

tidyTest('a parameter that is overwritten before its use has no gradient', () => {
  for (const value of [() => 3, (w) => w.detach().mul(2)]) {
    const make = (w, wrap) => wrap(() => w.assign(value(w)).square());
    inEveryWay(1, make, (derive) => assertFails(derive, 'NoGradient', { op: 'assign' }, /overwritten/));
  }
  const usedBefore = (w, wrap) => wrap(() => w.square().add(w.assign(7)));
  inEveryWay(3, usedBefore, (derive) => assertClose(derive(), 6));
});

tidyTest('no gradient passes through a write to a buffer, or one that no tape records', () => {
  const [mean, w, tape] = [wg.buffer(0), wg.parameter(1), new wg.Tape()];
  assertClose(wg.grad((x) => x.mul(mean.assign(x)))(3), 3);
  tape.run(() => w.assign(w.mul(2)).square());
  w.assign(w.mul(2));
  assertClose(
    tape.gradient(
      tape.run(() => w.square()),
      w,
    ),
    8,
  );
  for (const state of [mean, w]) state.dispose();
});

tidyTest("an optimizer's step counts as subtracting a constant", () => {
  const make = (w, wrap, own) => {
    const sgd = own(new wg.optim.SGD({ w }, { lr: 0.25 }));
    return wrap(() => {
      w.assign(w.mul(2));
      sgd.step({ w: wg.tensor(2) });
      return w.square();
    });
  };
  inEveryWay(1, make, (derive, w) => {
    assertClose(derive(), 6);
    assertClose(w, 1.5);
  });
});

tidyTest('a use of a parameter while it is frozen gets no gradient', () => {
  const make = (w, wrap) =>
    wrap(() => {
      const before = w.mul(2);
      moduleOf(w).freeze();
      const frozen = before.mul(w).add(w);
      moduleOf(w).unfreeze();
      return frozen.add(w.mul(100));
    });
  inEveryWay(3, make, (derive, w) => {
    for (let call = 0; call < 2; call++) assertClose(derive(), 106);
    assert.deepEqual([w.item(), w.requiresGrad], [3, true]);
  });
});

tidyTest('a critic that is frozen for the loss of its actor is left alone', () => {
  for (const wrap of [plain, wg.jit]) {
    const [actor, critic] = [new wg.nn.Linear(2, 2), new wg.nn.Linear(2, 1)];
    const sgd = new wg.optim.SGD([actor.weight, critic.weight], { lr: 0.1, weightDecay: 0.1 });
    const [actorBefore, criticBefore] = [actor.weight.data(), critic.weight.data()];
    const step = wrap((x) =>
      sgd.minimize(() => {
        critic.freeze();
        const values = wg.vmap((h) => critic.forward(h))(actor.forward(x));
        critic.unfreeze();
        return values.sum();
      }),
    );
    for (let i = 0; i < 2; i++) step(wg.ones([3, 2]));
    assert.notDeepEqual(actor.weight.data(), actorBefore);
    assert.deepEqual(critic.weight.data(), criticBefore);
    const failing = wrap(() => sgd.minimize(() => critic.freeze().forward(wg.ones([5]))));
    assertFails(failing, 'Shape');
    assert.ok(critic.weight.requiresGrad);
    for (const part of [actor, critic, sgd]) part.dispose();
  }
});

tidyTest('jit refuses a freeze that outlasts the call, and undoes it', () => {
  const layer = new wg.nn.Linear(1, 1);
  assertFails(
    wg.jit(() => void layer.freeze()),
    'Trace',
    /freezing/,
  );
  assert.ok(layer.weight.requiresGrad);
  layer.dispose();
});

tidyTest('minimize goes downhill from the value that it updates, however that was assigned', () => {
  const writes = [
    [(w) => w.neg(), -3],
    [(w) => w.clamp(-1, 1), 1],
    [(w) => w.detach().mul(0.5), 1.5],
    [(_, v) => v.mul(2), 4],
    [() => 2, 2],
  ];
  for (const [write, written] of writes) {
    for (const outer of [plain, wg.jit]) {
      for (const inner of [plain, wg.checkpoint]) {
        const [w, v] = [wg.parameter(3), wg.parameter(2)];
        const sgd = new wg.optim.SGD({ w, v }, { lr: 0.1 });
        outer(() => sgd.minimize(inner(() => w.assign(write(w, v)).square().add(v))))();
        assertClose(wg.stack([w, v]), [0.8 * written, 1.9]);
        for (const part of [w, v, sgd]) part.dispose();
      }
    }
  }
});

tidyTest('minimize follows an assignment to a parameter that it does not train', () => {
  const [w, made] = [wg.parameter(3), wg.parameter(0)];
  const sgd = new wg.optim.SGD({ w }, { lr: 0.1 });
  sgd.minimize(() => made.assign(w.mul(2)).square());
  assertClose(w, 0.6);
  for (const part of [w, made, sgd]) part.dispose();
});
