import assert from 'node:assert/strict';
import * as wg from 'wengert';
import { assertClose, assertFails, tidyTest } from './support.mjs';

const plain = (tree) => wg.tree.map((t) => t.toArray(), tree);
const sumOfSquares = (tree) => wg.tree.leaves(tree).reduce((sum, t) => sum.add(t.square().sum()), wg.tensor(0));

class Point {
  constructor(x, label) {
    Object.assign(this, { x, label });
  }
}
wg.tree.register(Point, { flatten: (p) => [p.x], unflatten: ([x], original) => new Point(x, original.label) });

tidyTest('a gradient mirrors its value', () => {
  const value = {
    list: [wg.tensor(1), 2, 'three', null, true],
    map: new Map([[0, wg.tensor([2])]]),
    point: new Point(wg.tensor(3), 'p'),
    ids: wg.arange(2),
    extra: wg.aux(wg.tensor(9)),
    ['__proto__']: wg.tensor(4),
  };
  assert.deepEqual(plain(wg.grad(sumOfSquares)(value)), {
    list: [2, null, null, null, null],
    map: new Map([[0, [4]]]),
    point: new Point(6, 'p'),
    ids: null,
    extra: null,
    ['__proto__']: 8,
  });
});

tidyTest("a module's gradient is a record of its trainable parameters, however f reaches them", () => {
  const model = new wg.nn.Sequential(new wg.nn.Linear(1, 1), new wg.nn.ReLU(), new wg.nn.Linear(1, 1, { bias: false }));
  model[2].freeze();
  const gradient = wg.grad((given) => {
    assert.equal(given, model);
    return given[0].weight.sum().add(model[0].bias.sum().mul(5)).add(model[2].weight.sum());
  })(model);
  assert.deepEqual(plain(gradient), { '0.weight': [[1]], '0.bias': [5] });
  assert.equal(wg.grad(() => wg.tensor(1))(model.freeze()), null);
  model.dispose();
});

tidyTest('a gradient goes to a map and back', () => {
  const value = {
    w: wg.tensor([1, 2], { requiresGrad: true }),
    unused: wg.tensor(1, { requiresGrad: true }),
    name: 'n',
  };
  const tape = new wg.Tape();
  const gradient = wg.tree.fromGradMap(value, tape.backward(tape.run(() => value.w.square().sum())));
  assert.deepEqual(plain(gradient), { w: [2, 4], unused: 0, name: null });
  const map = wg.tree.toGradMap(value, gradient);
  assert.deepEqual([...map.keys()], [value.w.key, value.unused.key]);
  assertClose(map.get(value.w), [2, 4]);
  assert.deepEqual(plain(wg.tree.fromGradMap(value, new Map(map))), plain(gradient));
});

tidyTest('map walks several trees together', () => {
  const value = { w: wg.tensor([1, 2]), name: 'n' };
  assert.deepEqual(plain(wg.tree.map((w, g) => w.sub(g), value, { w: wg.tensor([1, 1]), name: null })), {
    w: [0, 1],
    name: 'n',
  });
  assertFails(() => wg.tree.map(wg.add, value, { name: null }), 'Argument', /lacks w/);
  assertFails(() => wg.tree.map(wg.add, value, { w: value.w, v: 1 }), 'Argument', /surplus v/);
  assertFails(() => wg.tree.map(wg.add, value, [value.w]), 'Argument', /form/);
});

tidyTest('what cannot be a tree is an error, not a silent null', () => {
  class Unknown {
    w = wg.tensor(1);
  }
  const cyclic = { w: wg.tensor(1) };
  cyclic.self = cyclic;
  assertFails(() => wg.grad((u) => u.w)(new Unknown()), 'Argument', /Unknown.*register/);
  assertFails(() => wg.grad((c) => c.w)(cyclic), 'Limit', /256/);
});

tidyTest('a registered class may keep its tensors in private fields', () => {
  class Box {
    #content;
    constructor(content) {
      this.#content = content;
    }
    get content() {
      return this.#content;
    }
  }
  wg.tree.register(Box, { flatten: (box) => [box.content], unflatten: ([content]) => new Box(content) });
  const box = wg.scope(() => new Box(wg.tensor([3])));
  assertClose(wg.grad((b) => b.content.square())(box).content, [6]);
  assertClose(wg.vmap((b) => new Box(b.content.neg()))(box).content, [-3]);
});

tidyTest('an argument of nothing but plain numbers is refused, where its gradient would be nulls', () => {
  const f = () => wg.tensor(1);
  const settings = new (class {
    a = 2;
  })();
  for (const given of [{ a: 2, b: 3 }, [2, 3], new Map([[0, [2]]]), Float32Array.of(2), settings, [wg.arange(2), 1]]) {
    const uses = [
      wg.grad(f),
      wg.valueAndGrad(f),
      wg.jacfwd(f),
      wg.hessian(f),
      (p) => wg.vjp(f, p),
      (p) => wg.jvp(f, [p], [p]),
    ];
    for (const use of uses) assertFails(() => use(given), 'NotDifferentiated', /wg\.tensor\(/);
    assertFails(() => wg.grad(f, { argnums: [0, 1] })(1, given), 'NotDifferentiated', /argument 1/);
    assertClose(wg.vjp((x) => x.square(), 3, given)[1](1)[0], 6);
  }
  assert.equal(wg.grad(f)(wg.aux({ a: 2 })), null);
});
