// What a compiled function must see of its arguments: their identity, their fields, and what it does to them.
import assert from 'node:assert/strict';
import * as wg from 'wengert';
import { assertClose, assertFails, tidyTest } from './support.mjs';

const leaf = (value) => wg.tensor(value, { requiresGrad: true });

function backwardOf(fn) {
  const tape = new wg.Tape();
  return tape.backward(tape.run(fn));
}

class Batch {
  constructor(x, extra) {
    Object.assign(this, { x, extra });
  }
}
wg.tree.register(Batch, { flatten: ({ x }) => [x], unflatten: ([x], { extra }) => new Batch(x, extra) });

tidyTest('the fields that a registered class does not flatten are part of the signature, at any depth', () => {
  const cyclic = (n) => ((record) => Object.assign(record, { self: record }))({ n });
  const kinds = [
    [(n) => [n], (extra) => extra[0]],
    [(n) => ({ a: [{ n }] }), (extra) => extra.a[0].n],
    [(n) => new Map([['n', n]]), (extra) => extra.get('n')],
    [(n) => new Set([[n]]), (extra) => [...extra][0][0]],
    [(n) => Int32Array.of(n), (extra) => extra[0]],
    [(n) => new Date(n), (extra) => extra.getTime()],
    [cyclic, (extra) => extra.self.n],
  ];
  for (const [make, read] of kinds) {
    let traces = 0;
    const f = wg.jit(({ x, extra }) => [traces++, x.mul(read(extra))][1]);
    assert.deepEqual(
      [2, 3, 2].map((n) => f(new Batch(wg.tensor(n), make(n))).item()),
      [4, 9, 4],
    );
    assert.equal(traces, 2);
  }
  const masked = wg.jit(({ x, extra }) => x.mul(extra));
  assert.deepEqual(
    [2, 3].map((n) => masked(new Batch(wg.tensor(1), wg.tensor(n))).item()),
    [2, 3],
  );
});

tidyTest('so are private fields that it rebuilds from, and the nested fields of any instance', () => {
  class Scaled {
    #by;
    constructor(x, by) {
      [this.x, this.#by] = [x, by];
    }
    copy(x) {
      return new Scaled(x, this.#by);
    }
    value() {
      return this.x.mul(this.#by);
    }
  }
  wg.tree.register(Scaled, { flatten: ({ x }) => x, unflatten: (x, original) => original.copy(x) });
  const f = wg.jit((scaled) => scaled.value());
  assert.deepEqual(
    [2, 3].map((by) => f(new Scaled(wg.tensor(1), by)).item()),
    [2, 3],
  );

  const settings = new (class {
    dims = { by: [2] };
  })();
  const g = wg.jit((x, { dims }) => x.mul(dims.by[0]));
  assertClose(g(wg.tensor(1), settings), 2);
  settings.dims.by[0] = 5;
  assertClose(g(wg.tensor(1), settings), 5);
});

tidyTest('a GradientMap goes out of a transform and into one, with its keys and its refusals', () => {
  const w = wg.parameter(2);
  for (const wrap of [wg.jit, wg.checkpoint, (f) => f]) {
    const f = wrap((x, rounded) => {
      let h;
      const map = backwardOf(() => {
        h = x.square();
        return h.mul(w).add(rounded.floor());
      });
      return { map, h };
    });
    const read = wrap((map, x) => wg.tree.fromGradMap({ x }, map).x);
    for (const value of [3, 4]) {
      const [x, rounded] = [leaf(value), leaf(1.5)];
      const { map, h } = f(x, rounded);
      assert.ok(map instanceof wg.GradientMap);
      assertClose(wg.stack(wg.tree.fromGradMap([x, w, h], map)), [4 * value, value ** 2, 2]);
      assertClose(read(map, x), 4 * value);
      for (const given of [map, wg.tree.map(wg.neg, map)])
        assertFails(() => wg.tree.fromGradMap(rounded, given), 'NoGradient');
      assertFails(() => read(map, rounded), 'NoGradient');
    }
  }
  const xs = leaf([1, 2]);
  assertClose(
    wg
      .vmap((x) => backwardOf(() => x.square()))(xs)
      .get(xs),
    [2, 4],
  );
  w.dispose();
});

tidyTest('a Map may have the arguments as its keys', () => {
  const [out, into] = [wg.jit((x) => new Map([[x, x.mul(2)]])), wg.jit((x, map) => map.get(x).add(x))];
  for (const value of [3, 4]) {
    const x = wg.tensor(value);
    assertClose(out(x).get(x), 2 * value);
    assertClose(into(x, out(x)), 3 * value);
  }
});

tidyTest('a tensor that is given twice, or is also closed over, is one tensor inside', () => {
  const [x, y, z] = [leaf(3), leaf(5), leaf(7)];
  const twice = (a, b) => backwardOf(() => a.mul(b)).get(a);
  const closing = (a) => backwardOf(() => a.mul(x)).get(x);
  const same = (a, b) => wg.tensor(a === b);
  const calls = [
    [x, y],
    [x, x],
    [y, y],
    [y, z],
    [z, x],
    [x, y],
  ];
  for (const order of [calls, calls.slice(1), calls.slice(2)]) {
    for (const f of [twice, closing, same, (a, b) => twice(...wg.tree.leaves({ a, list: [b] }))]) {
      const compiled = wg.jit(f);
      for (const args of order) assert.equal(compiled(...args).item(), f(...args).item());
    }
  }
  const xs = leaf([1, 2]);
  assertClose(wg.vmap(twice)(xs, xs), [2, 4]);
});

tidyTest("what a function does to its arguments' arrays, records and Maps is done at every call", () => {
  const edit = ({ cache, log, table }, x) => {
    cache.k = cache.k ? wg.cat([cache.k, x]) : x;
    cache.sum = cache.sum.add(x);
    delete cache.stale;
    log.push(x.sum());
    if (log.length > 2) log.shift();
    table.set('last', [x.neg()]).delete('gone');
    return cache.k.sum();
  };
  const run = (f) => {
    const given = { cache: { k: null, sum: wg.zeros([1]), kept: [] }, log: [], table: new Map([['gone', 1]]) };
    const { kept } = given.cache;
    return [1, 2, 3, 4].map((value) => {
      given.cache.stale = true;
      const result = f(given, wg.tensor([value]));
      assert.equal(given.cache.kept, kept);
      return wg.tree.map((t) => t.toArray(), [result, given]);
    });
  };
  const compiled = wg.jit(edit);
  for (const f of [compiled, compiled, (...args) => new wg.Tape().run(() => compiled(...args))])
    assert.deepEqual(run(f), run(edit));

  const gradients = { w: wg.tensor([3, 4]) };
  wg.jit((record) => wg.optim.clipGradNorm(record, 1))(gradients);
  assertClose(gradients.w, [0.6, 0.8]);
});

tidyTest('a change to the arguments that cannot be replayed is refused, or not left to a plan', () => {
  const grow = wg.jit((batch) => {
    batch.x = batch.x.add(1);
  });
  assertFails(() => grow(new Batch(wg.tensor(1))), 'Trace', /registered class/);
  const shared = { n: wg.tensor(1) };
  const both = wg.jit((a, b) => Object.assign(a, { n: a.n.add(1) }).n.mul(b.n));
  assertFails(() => both(shared, shared), 'Trace', /twice/);

  const flags = new Uint8Array(1);
  const flip = wg.jit((given) => wg.tensor(given.fill(1 - given[0])[0]));
  assert.deepEqual(
    [1, 2, 3, 4].map(() => flip(flags).item()),
    [1, 0, 1, 0],
  );
});

tidyTest('a module among the arguments cannot carry a plain tensor from call to call', () => {
  class Cache extends wg.nn.Module {
    keys = wg.zeros([1]);
  }
  const model = Object.assign(new wg.nn.Identity(), { layers: [new Cache()] });
  const grow = wg.jit(({ layers: [cache] }, x) => {
    cache.keys = wg.cat([cache.keys, x]);
  });
  assertFails(() => grow(model, wg.ones([1])), 'Trace', /replaces a tensor in arguments\[0\].*buffer/);
  // A field that is only written changes no result.
  const log = wg.jit((cache, x) => Object.assign(cache, { keys: x.mul(2) }).keys.add(1));
  const cache = new Cache();
  assertClose(wg.stack([1, 2].map((n) => log(cache, wg.tensor(n)))), [3, 5]);
});

tidyTest('a function may leave its scopes before its first call', () => {
  const before = wg.memory().tensors;
  const f = wg.scope(() => {
    const outer = wg.tensor(2);
    return wg.scope(() => {
      const compiled = wg.jit((x, isLate) => x.mul(isLate ? late : outer));
      const late = wg.tensor(3);
      return compiled;
    });
  });
  wg.scope(() => {
    assertClose(f(wg.tensor(1), false), 2);
    assertClose(f(wg.tensor(1), true), 3);
    assertClose(wg.grad(f)(1, true), 3);
  });
  f.dispose();
  assert.equal(wg.memory().tensors, before);
});

tidyTest('a function whose plans thrash warns once, and maxPlans mends that', (t) => {
  const { mock } = t.mock.method(console, 'warn', () => {});
  const tracesWith = (options, lengths) => {
    let traces = 0;
    const f = wg.jit((x) => [traces++, x.sum()][1], options);
    for (let i = 0; i < 5 * lengths; i++) assertClose(f(wg.ones([i % lengths])), i % lengths);
    return [traces, mock.callCount()];
  };
  assert.deepEqual(tracesWith(undefined, 16), [16, 0]);
  assert.deepEqual(tracesWith({ maxPlans: 20 }, 20), [20, 0]);
  assert.deepEqual(tracesWith(undefined, 20), [100, 1]);
  assert.match(mock.calls[0].arguments[0], /maxPlans/);
  for (const maxPlans of [0, 1.5, '2']) assertFails(() => wg.jit(wg.sin, { maxPlans }), 'Argument', /maxPlans/);
});

tidyTest('plain arguments share a plan only if they are alike in every way', () => {
  const [layer, otherLayer] = [new wg.nn.Linear(1, 1), new wg.nn.Linear(1, 1)];
  const [state, otherState] = [wg.buffer([1]), wg.buffer([1])];
  const [f, g] = [() => 1, () => 2];
  const x = () => wg.ones([2]);
  const twice = (value) => [value, value];
  const nest = (depth, value) => (depth ? [nest(depth - 1, value)] : value);
  const many = (last) => [...Array.from({ length: 300 }, x), last];
  const makers = [
    ...[[], [1], [2], [2, 1], [1, 2]].map((shape) => () => [wg.ones(shape)]),
    ...[0, -0, NaN, 1, 1n, '1', true, null, undefined, Symbol('a'), Symbol('a')].map((value) => () => [x(), value]),
    ...[layer, otherLayer, state, otherState, f, g].map((value) => () => [x(), value]),
    () => [],
    () => [wg.ones([2], { dtype: 'int32' })],
    () => [leaf([1, 1])],
    () => [x(), x()],
    () => twice(x()),
    () => [[x()], x()],
    () => [[x(), x()]],
    () => [{ 0: x(), 1: x() }],
    () => [{ a: x(), b: x() }],
    () => [{ b: x(), a: x() }],
    () => [{ a: { b: 1 } }],
    () => [{ a: {}, b: 1 }],
    () => [nest(12, 1)],
    () => [nest(12, 2)],
    () => [many(1)],
    () => [many(2)],
  ];
  let traces = 0;
  const compiled = wg.jit(() => traces++, { maxPlans: makers.length });
  const expected = [...makers.keys()];
  const callAll = () => makers.map((make) => compiled(...make()));
  assert.deepEqual([callAll(), callAll()], [expected, expected]);
  for (const owner of [layer, otherLayer, state, otherState]) owner.dispose();
});
