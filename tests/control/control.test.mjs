// scan, cond and whileLoop, against the same code unrolled.
import assert from 'node:assert/strict';
import * as wg from 'wengert';
import { assertClose, assertFails, tidyTest } from '../engine/support.mjs';
import { assertSame, checkProgram, f64, noise, unrolled } from './support.mjs';

const int = (value) => wg.tensor(value, { dtype: 'int32' });

const cube = wg.customOp({
  name: 'cube',
  forward: (x) => x.pow(3),
  backward: (g, [x]) => [g.mul(x.square()).mul(3)],
  jvp: ([t], [x]) => t.mul(x.square()).mul(3),
});

// ---- Values and derivatives ----

const recurrent =
  (options) =>
  ({ scan }, [xs, h, w]) =>
    scan(
      ({ h, sum }, { x }) => {
        const next = w.transpose(0, 1).matmul(h).add(x).tanh();
        return [{ h: next, sum: sum.add(next.square().sum()) }, [next.mul(x), h]];
      },
      { h, sum: f64(0) },
      { x: xs },
      options,
    );

const halving =
  (maxSteps) =>
  ({ whileLoop }, [x, rate]) =>
    whileLoop(
      ([x]) => x.sum().gt(1),
      // Once the loop has ended, this root is NaN.
      ([x, sum]) => [x.mul(rate.sigmoid().mul(0.7)), sum.add(x.sum().sub(1).sqrt().mul(rate))],
      [x.square().mul(4), f64(0)],
      { maxSteps },
    );

const PROGRAMS = {
  'a recurrent scan': [recurrent(), [4, 2], [2], [2, 2]],
  'a scan in reverse': [recurrent({ reverse: true }), [3, 2], [2], [2, 2]],
  'a scan of one step': [recurrent(), [1, 2], [2], [2, 2]],
  'a scan with checkpoints': [recurrent({ checkpoint: true }), [7, 2], [2], [2, 2]],
  'a scan with checkpoints, in reverse': [recurrent({ checkpoint: true, reverse: true }), [5, 2], [2], [2, 2]],
  'carries that change places': [
    ({ scan }, [a, b]) => scan(([a, b, c]) => [[b, c, a], a], [a, b, f64([1, 2])], null, { length: 4 }),
    [2],
    [2],
  ],
  'a scan with no carry': [
    ({ scan }, [w, xs]) => scan((_, x) => [null, [x.mul(w).exp(), x, w]], null, xs),
    [2],
    [3, 2],
  ],
  'one tensor as carry, rows and closure': [
    ({ scan }, [x]) => scan((c, row) => [c.mul(row).add(x).sin(), c], x, x),
    [2, 2],
  ],
  'a scan that counts': [
    ({ scan }, [table]) =>
      scan(([i, c]) => [[i.add(1), c.mul(table.indexSelect(0, i).sum())], null], [int(0), f64(1)], null, {
        length: 3,
      })[0][1],
    [3],
  ],
  'a scan in a scan': [
    ({ scan }, [xs, w]) => scan((c, row) => scan((d, x) => [d.mul(w).add(x).sin(), d.mul(c)], c, row), w, xs),
    [2, 3],
    [],
  ],
  'a checkpoint and a custom op in a scan': [
    ({ scan }, [xs, w]) =>
      scan(
        wg.checkpoint((c, x) => [cube(c.mul(w).sin()).add(x), c]),
        w,
        xs,
      ),
    [3, 2],
    [2],
  ],
  'a gradient and a vmap in a scan': [
    ({ scan }, [xs, w]) => scan((c, x) => [wg.vmap(wg.grad((y) => y.mul(w).sin()))(c.add(x)), null], f64([0, 1]), xs),
    [3, 2],
    [],
  ],
  'a cond whose other branch is NaN': [
    ({ cond }, [x, w]) =>
      cond(
        x.gt(0),
        (y) => [y.mul(w.exp()).sqrt(), w],
        (y) => [x.neg().log().mul(y), f64(2)],
        x,
      ),
    [],
    [],
  ],
  'a cond on a shared predicate': [
    ({ cond }, [x, w]) =>
      cond(
        w.gt(0),
        () => [x.exp(), w],
        () => [w.sin(), x],
      ),
    [],
    [],
  ],
  'a cond in a scan, and a scan in that': [
    ({ scan, cond }, [xs, w]) =>
      scan(
        (c, x) => [
          cond(
            x.gt(0),
            () => x.sqrt().mul(c),
            () => scan((d) => [d.mul(w).cos(), null], c, null, { length: 2 })[0],
          ),
          c,
        ],
        w,
        xs,
      ),
    [3],
    [],
  ],
  'a while loop': [halving(40), [2], []],
  'a while loop with a generous bound': [halving(100_000), [2], []],
  'a while loop whose test is shared': [
    ({ whileLoop }, [x, w]) =>
      whileLoop(
        ([i]) => i.lt(3),
        ([i, c]) => [i.add(1), c.mul(x).sin()],
        [int(0), w],
        { maxSteps: 3 },
      )[1],
    [],
    [],
  ],
  'a while loop in a scan': [
    (control, [xs, w]) => control.scan((c, x) => [halving(40)(control, [x, c])[1].sin(), c], w, xs),
    [2, 2],
    [],
  ],
};

for (const [name, [program, ...shapes]] of Object.entries(PROGRAMS))
  tidyTest(name, () => checkProgram(program, () => shapes.map((shape) => noise(...shape))));

tidyTest('a third derivative, and a Hessian', () => {
  const iterate = (control) => (x) =>
    control.scan((c) => [c.mul(x).sin().add(1), null], x, null, { length: 3 })[0].sum();
  const third = (control) => wg.grad(wg.grad(wg.grad(iterate(control))))(f64(0.3));
  assertSame(third(wg), third(unrolled));
  const x = noise(3);
  assertSame(wg.hessian(iterate(wg))(x), wg.hessian(iterate(unrolled))(x));
});

tidyTest('nested vmaps, whose examples end at different times and take different branches', () => {
  const f = (control) => (x, w) =>
    control.cond(
      x.gt(w),
      () => halving(60)(control, [x.sub(w).sqrt(), w])[1],
      () => w.sub(x).log(),
    );
  const [xs, ws] = [noise(3), noise(2)];
  const table = (xs, ws) => wg.vmap((w) => wg.vmap((x) => f(wg)(x, w))(xs))(ws);
  const expected = (xs, ws) =>
    wg.stack([0, 1].map((j) => wg.stack([0, 1, 2].map((i) => f(unrolled)(xs.select(0, i), ws.select(0, j))))));
  const derived = (g) => wg.valueAndGrad((xs, ws) => g(xs, ws).sin().sum(), { argnums: [0, 1] })(xs, ws);
  assertSame(derived(table), derived(expected));
});

tidyTest('a record may come back with its keys in another order', () => {
  const [{ a, b }] = wg.scan(({ a, b }) => [{ b: b.add(1), a: a.mul(2) }, null], { a: f64(1), b: f64(0) }, null, {
    length: 3,
  });
  assertSame([a, b], [f64(8), f64(3)]);
});

tidyTest('a scan of no steps gives its first carry, and empty stacks', () => {
  const x = f64([1, 2]);
  const run = (x) => wg.scan((c, row) => [c.mul(row), c], x, wg.zeros([0, 2], { dtype: 'float64' }));
  assertSame(run(x)[0], x);
  assert.deepEqual(run(x)[1].shape, [0, 2]);
  assertClose(wg.grad((x) => run(x)[0].sum())(x), [1, 1]);
  assert.deepEqual(
    wg.scan(() => [null, null], null, null, { length: 3 }),
    [null, null],
  );
});

tidyTest('a module in a loop trains as it does unrolled, and a compiled step sees its new weights', () => {
  const train = (control, compile) => {
    wg.manualSeed(2);
    const [layer, xs] = [new wg.nn.Linear(3, 3), wg.randn([5, 2, 3])];
    const optimizer = new wg.optim.Adam(layer.parameters(), { lr: 0.1 });
    const cell = (h, x) => [layer.forward(h).add(x).tanh(), h];
    const step = compile(() =>
      optimizer.minimize(() =>
        control
          .scan(cell, wg.zeros([2, 3]), xs)[1]
          .square()
          .mean(),
      ),
    );
    const results = [step(), step(), step(), layer.weight.mul(1)];
    for (const holder of [layer, optimizer]) holder.dispose();
    return results;
  };
  const expected = train(unrolled, (f) => f);
  assertSame(
    train(wg, (f) => f),
    expected,
    1e-5,
  );
  assertSame(train(wg, wg.jit), expected, 1e-5);
});

tidyTest('gradcheck widens the float32 constants among carries and results', () => {
  const f = (xs) =>
    wg.scan(
      (c, x) => [
        wg.cond(
          x.gt(0),
          () => c.add(x).sin(),
          () => wg.tensor(1),
        ),
        c,
      ],
      wg.tensor(0),
      xs,
    );
  assert.ok(wg.gradcheck(f, [wg.tensor([1, -1, 2])]).ok);
});

// ---- Code that does not run ----

tidyTest('a branch that is not taken is not computed, even from closures', () => {
  const table = f64([1, 2, 3]);
  const lookUp = (table, i) =>
    wg.cond(
      i.lt(3),
      () => table.indexSelect(0, i).sum(),
      () => f64(-1),
    );
  assertClose(lookUp(table, int(7)), -1);
  assertClose(wg.jit((i) => lookUp(table, i))(int(7)), -1);
  const all = (table) => wg.vmap((i) => lookUp(table, i))(int([7, 1, 9]));
  assertClose(all(table), [-1, 2, -1]);
  assertClose(wg.grad((table) => all(table).sum())(table), [0, 1, 0]);
  assertClose(wg.vmap((i) => lookUp(table, i))(int([7, 9])), [-1, -1]);
});

tidyTest('a NaN from a closure stays in the branch or the loop that does not run', () => {
  const no = wg.tensor(false);
  assertClose(
    wg.grad((w) =>
      wg.cond(
        no,
        () => w.sqrt(),
        () => w.mul(2),
      ),
    )(f64(-1)),
    2,
  );
  assertClose(
    wg.grad((w) =>
      wg.whileLoop(
        (x) => x.gt(0),
        (x) => x.sub(w.sqrt()),
        w,
        { maxSteps: 5 },
      ),
    )(f64(-1)),
    1,
  );
});

tidyTest('a loop that would never end, in a branch that an example does not take', () => {
  const grow = (x) =>
    wg.cond(
      x.gt(0),
      () =>
        wg.whileLoop(
          (y) => y.lt(10),
          (y) => y.mul(2),
          x,
          { maxSteps: 50 },
        ),
      () => x,
    );
  assertClose(wg.vmap(grow)(f64([-1, 3, 1])), [-1, 12, 16]);
});

tidyTest('passing maxSteps throws Limit', () => {
  const double = (maxSteps) => (x) =>
    wg.whileLoop(
      (y) => y.lt(8),
      (y) => y.mul(2),
      x,
      { maxSteps },
    );
  const runs = [(f) => f, wg.jit, wg.grad, (f) => wg.jit(wg.grad(f)), (f) => wg.jit(wg.checkpoint(f))];
  runs.push((f) => (x) => wg.vmap(wg.checkpoint(f))(wg.stack([x, x.mul(9)])));
  for (const run of runs) {
    run(double(3))(f64(1));
    for (const most of [0, 2]) assertFails(() => run(double(most))(f64(1)), 'Limit', { op: 'whileLoop' });
  }
  assertClose(wg.grad(double(0))(f64(9)), 1);
});

// ---- Random draws ----

const NOISY = {
  scan: (x) => wg.scan((c) => [c.mul(wg.rand([])), null], x, null, { length: 7 })[0],
  'scan with checkpoints': (x) =>
    wg.scan((c) => [c.mul(wg.rand([])), null], x, null, { length: 7, checkpoint: true })[0],
  whileLoop: (x) =>
    wg.whileLoop(
      () => wg.rand([]).lt(0.9),
      (c) => c.mul(wg.rand([]).add(0.5)),
      x,
      { maxSteps: 500 },
    ),
  cond: (x) =>
    wg.cond(
      x.gt(0),
      () => x.mul(wg.rand([])),
      () => x,
    ),
};

for (const [name, f] of Object.entries(NOISY)) {
  tidyTest(`the draws of ${name} replay in the backward pass and under jit`, () => {
    const thrice = (run) => {
      wg.manualSeed(3);
      return [1, 2, 3].map(() => run(f64(1)));
    };
    const eager = thrice(wg.valueAndGrad(f));
    for (const [value, gradient] of eager) assertSame(gradient, value); // f is linear
    assert.equal(new Set(eager.map(([value]) => value.item())).size, 3);
    assertSame(thrice(wg.jit(wg.valueAndGrad(f))), eager);
  });
}

tidyTest('each iteration, of each loop and each example, has its own draws', () => {
  const draws = (inner) => wg.scan(() => [null, inner()], null, null, { length: 3 })[1];
  const all = wg.vmap(() => draws(() => draws(() => wg.vmap(() => noise(2))(wg.zeros([2])))))(wg.zeros([2]));
  assert.equal(new Set(all.data()).size, 72);
  const [, , gap] = wg.whileLoop(
    ([i]) => i.lt(2),
    ([i, last]) => {
      const draw = noise();
      return [i.add(1), draw, draw.sub(last)];
    },
    [int(0), f64(0), f64(0)],
  );
  assert.notEqual(gap.item(), 0);
});

// ---- Refusals ----

const opaque = wg.customOp({ name: 'opaque', forward: (x) => x.mul(2) });

tidyTest('each input is refused, or not, as it is unrolled', () => {
  const outcome = (run) => {
    try {
      return wg.tree.leaves(run()).map((leaf) => leaf.item());
    } catch (error) {
      return `${error.kind} at ${error.op}`;
    }
  };
  const kinds = new Set();
  const edges = [(x) => x.floor(), opaque, (x) => x.detach(), (x) => x.to('int32').to('float64'), (x) => x.mul(2)];
  for (const edge of edges)
    for (const length of [1, 2, 3, 4, 1001])
      for (const checkpoint of length < 5 ? [false, true] : [false])
        for (const at of [0, 1, 2]) {
          const f = (control) => (x) => {
            const init = [0, 1, 2].map((i) => (i === at ? x : f64(1)));
            return control.scan(([a, b, c]) => [[b, edge(c), a], null], init, null, { length, checkpoint })[0][0];
          };
          for (const derive of [wg.grad, wg.jacfwd]) {
            const [found, expected] = [wg, unrolled].map((control) => outcome(() => derive(f(control))(f64(1.5))));
            assert.deepEqual(found, expected, `${edge}, ${length} steps, from carry ${at}`);
            kinds.add(typeof found === 'string' ? found.split(' ')[0] : 'answer');
          }
        }
  assert.deepEqual([...kinds].sort(), ['NoGradient', 'NotDerived', 'answer']);
});

tidyTest('an obstacle in some iterations does not refuse a path through the others', () => {
  // The middle carry is past the obstacle after one step, and flows after two.
  const step = ([a, b, c, d, e]) => [[e, opaque(a).add(c), d, f64(1), b], null];
  for (const derive of [wg.grad, wg.jacfwd]) {
    const f = (x) => wg.scan(step, [x, f64(1), f64(1), x, f64(1)], null, { length: 2 })[0][1].mul(3);
    assertClose(derive(f)(f64(2)), 3);
  }
});

tidyTest('a predicate is piecewise constant', () => {
  const step = (x) =>
    wg.cond(
      x.gt(0),
      () => f64(1),
      () => f64(0),
    );
  const count = (x) =>
    wg.whileLoop(
      ([y]) => y.lt(9),
      ([y, n]) => [y.mul(2), n.add(1)],
      [x, f64(0)],
      { maxSteps: 9 },
    )[1];
  for (const derive of [wg.grad, wg.jacfwd]) {
    assertFails(() => derive(step)(f64(1)), 'NoGradient', { op: 'gt' });
    assertFails(() => derive(count)(f64(1)), 'NoGradient', { op: 'lt' });
  }
});

tidyTest('without maxSteps, a while loop has forward mode only', () => {
  const double = (x) =>
    wg.whileLoop(
      (y) => y.lt(8),
      (y) => y.mul(2),
      x,
    );
  assertClose(wg.jacfwd(double)(f64(1.5)), 8);
  assertFails(() => wg.grad(double)(f64(1.5)), 'NotDerived', { op: 'whileLoop' }, /maxSteps/);
  assertClose(wg.grad((x) => double(x).detach().mul(x))(f64(1.5)), 12);
});

tidyTest("a custom op's own rule holds in a loop", () => {
  const odd = wg.customOp({ forward: (x) => x.mul(1), backward: (g) => [g.mul(3)], jvp: ([t]) => t.mul(5) });
  const f = (x) => wg.scan((c) => [wg.cond(c.gt(0), odd, odd, c), null], x, null, { length: 2 })[0];
  assertClose(wg.grad(f)(f64(1)), 9);
  assertClose(wg.jit(wg.vmap(wg.grad(f)))(f64([1, -1])), [9, 9]);
  assertClose(wg.jacfwd(f)(f64(1)), 25);
  const outer = wg.customOp({ forward: f, backward: (g) => [f(g).mul(7)] });
  assertClose(wg.jit(wg.vmap(wg.grad(outer)))(f64([1, 2])), [7, 7]);
});

tidyTest('detectAnomaly names the op inside, and only in code that runs', () => {
  for (const checkpoint of [false, true]) {
    const roots = (x) => wg.scan((c) => [c.sub(1).sqrt(), null], x, null, { length: 2, checkpoint })[0];
    assertFails(() => wg.detectAnomaly(() => roots(f64(1.5))), 'NonFinite', { op: 'sqrt' }, /made a NaN/);
    assertClose(
      wg.detectAnomaly(() => roots(f64(2))),
      0,
    );
    assertFails(() => wg.detectAnomaly(() => wg.grad(roots)(f64(2))), 'NonFinite', { op: 'sqrt' }, /derivative/);
  }
  const root = (x) =>
    wg.cond(
      x.gt(0),
      () => x.sqrt(),
      () => x,
    );
  assertClose(
    wg.detectAnomaly(() => wg.grad((x) => wg.vmap(root)(x).sum())(f64([4, -1]))),
    [0.25, 1],
  );
});

// ---- Bad input ----

tidyTest('a carry that changes is refused, by its leaf', () => {
  const init = { a: [f64([1, 2])], n: 1 };
  const changes = [
    ['Shape', /a\[0\] is of shape \[2\] at first, but of shape \[\]/, ({ a, n }) => ({ a: [a[0].sum()], n })],
    ['DType', /a\[0\] is float64 at first, but float32/, ({ a, n }) => ({ a: [a[0].to('float32')], n })],
    ['Argument', /\.a is there at first, but missing/, ({ n }) => ({ n })],
    ['Argument', /a\[1\] is missing at first/, ({ a, n }) => ({ a: [...a, ...a], n })],
    ['Argument', /\.a is .* at first, but /, ({ a, n }) => ({ a: a[0], n })],
    ['Argument', /\.n is 1 at first, but 2.*wg\.tensor/, ({ a, n }) => ({ a, n: n + 1 })],
  ];
  for (const [kind, message, change] of changes) {
    assertFails(() => wg.scan((c) => [change(c), null], init, null, { length: 2 }), kind, message, { op: 'scan' });
    assertFails(() => wg.whileLoop(({ a }) => a[0].sum().lt(0), change, init), kind, message, { op: 'whileLoop' });
    assertFails(() => wg.cond(true, (c) => c, change, init), kind, /from ifTrue/, { op: 'cond' });
  }
});

tidyTest('bad rows, predicates and results', () => {
  const [x, keep] = [f64([1, 2]), (c) => [c, null]];
  assertFails(() => wg.scan(keep, x, null), 'Argument', /length/);
  assertFails(() => wg.scan(keep, x, [x, f64([1])]), 'Shape', /xs\[1\] has 1 rows, but xs\[0\] has 2/);
  assertFails(() => wg.scan(keep, x, x, { length: 3 }), 'Shape', /length is 3/);
  assertFails(() => wg.scan(keep, x, f64(1)), 'Shape', /scalar/);
  assertFails(() => wg.scan((c) => c, x, x), 'Argument', /\[carry, y\]/);
  assertFails(() => wg.scan((c) => [c, c], x, null, { length: 2 ** 30 }), 'Limit');
  assertFails(() => wg.cond(x.gt(0), keep, keep, x), 'Shape', /one element/);
  assertFails(() => wg.cond(f64(1), keep, keep, x), 'DType');
  assertFails(
    () =>
      wg.whileLoop(
        () => true,
        (c) => c,
        x,
      ),
    'Argument',
    /bool tensor/,
  );
});

tidyTest('a body cannot write state, read its values, or let them out', () => {
  const [state, x] = [wg.buffer(f64(0)), f64(1)];
  const callers = [
    (f) => wg.scan((c) => [f(c), null], x, null, { length: 2 }),
    (f) =>
      wg.cond(
        true,
        () => f(x.neg()),
        () => x,
      ),
    (f) => wg.whileLoop((c) => c.lt(0), f, x),
  ];
  for (const call of callers) {
    const write = () => call((c) => state.assign(5) && c);
    assertFails(write, 'Trace', /state cannot be written/);
    assertFails(wg.jit(write), 'Trace', /state cannot be written/);
    assertFails(() => call((c) => f64(c.item())), 'Trace');
    let leaked;
    call((c) => (leaked = wg.keep(c)));
    assertFails(() => leaked.add(1), 'Trace');
    leaked.dispose();
  }
  assert.equal(state.item(), 0);
  state.dispose();
});

// ---- Tapes, plans and memory ----

tidyTest('each is one node, which shows its bodies', () => {
  const [x, tape] = [wg.parameter(f64([1, 2])), new wg.Tape()];
  tape.run(() => {
    const [y] = wg.scan((c, row) => [c.mul(row).sin(), null], x, noise(5, 2), { reverse: true });
    wg.checkpoint(wg.tanh)(wg.whileLoop((c) => c.sum().lt(0), wg.abs, wg.cond(true, wg.exp, wg.neg, y)));
  });
  const operations = tape.operations();
  assert.deepEqual(
    operations.map(({ op, bodies }) => [op, ...bodies.map((body) => body.operations.map(({ op }) => op).join())]),
    [
      ['scan', 'mul,sin'],
      ['cond', 'exp', 'neg'],
      ['whileLoop', 'abs,sum,lt'],
      ['checkpoint', 'tanh'],
    ],
  );
  const [
    {
      attributes,
      bodies: [
        {
          inputs,
          operations: [mul, sin],
          outputs,
        },
      ],
    },
  ] = operations;
  assert.deepEqual(attributes, { length: 5, reverse: true, checkpoint: false });
  const keys = (tensors) => tensors.map(({ key }) => key);
  assert.deepEqual(keys([...mul.inputs, sin.output]), keys([...inputs, ...outputs]));
  assert.deepEqual([inputs[1].shape, inputs[1].dtype, sin.bodies], [[2], 'float64', []]);
  assertFails(() => sin.output.data(), 'Trace');
  x.dispose();
});

const decay = (length, checkpoint) => (rate) =>
  wg.scan((c) => [c.sub(c.sin().mul(rate)), null], f64(1), null, { length, checkpoint })[0];

tidyTest('a plan has a loop for each direction, whatever the length', () => {
  const plans = [1000, 100_000].map((length) => wg.jit(wg.valueAndGrad(decay(length))).plan(f64(0.1)));
  assert.equal(plans[0].split('\n').length, plans[1].split('\n').length);
  assert.equal(plans[1].match(/= scan\(/g).length, 2);
  assert.match(plans[1], /= scan\(.*\n(\| .*\n)*\| .*sin\(/);
});

function peakOf(fn) {
  const { bytes } = wg.memory();
  wg.resetPeakMemory();
  return [fn(), wg.memory().peakBytes - bytes];
}

tidyTest('the gradient of a million steps with checkpoints takes under a megabyte', () => {
  const [steps, rate] = [1_000_003, 1e-6];
  let [c, slope] = [1, 0];
  for (let i = 0; i < steps; i++) [c, slope] = [c - rate * Math.sin(c), slope * (1 - rate * Math.cos(c)) - Math.sin(c)];
  for (const compile of [(f) => f, wg.jit]) {
    const [gradient, peak] = peakOf(() => compile(wg.grad(decay(steps, true)))(f64(rate)));
    assertClose(gradient, slope, 1e-9);
    assert.ok(peak < 1e6, `${peak} bytes`);
  }
});

tidyTest('neither constants, nor the insides of a checkpoint, are stacked', () => {
  const [w, length] = [noise(64, 64), 200];
  const deep = (w) => (c) => [c.matmul(w.transpose(0, 1)).tanh().sin().sin().sin().sin().sin(), null];
  const peak = (wrap) =>
    peakOf(() => wg.grad((w) => wg.scan(wrap(deep(w)), noise(16, 64), null, { length })[0].sum())(w))[1];
  const stack = length * 16 * 64 * 8;
  assert.ok(peak((f) => f) < 7.5 * stack);
  assert.ok(peak(wg.checkpoint) < 1.5 * stack);
});
