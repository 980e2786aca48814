// Random programs of loops and branches inside one another, against the same programs unrolled.
import assert from 'node:assert/strict';
import fc from 'fast-check';
import * as wg from 'wengert';
import { tidyTest } from '../engine/support.mjs';
import { assertSame, checkProgram, DERIVATIVES, digest, f64, noise, unrolled } from './support.mjs';

const RUNS = Number(process.env.CONTROL_PROGRAMS ?? 60);
const SEED = Number(process.env.CONTROL_SEED ?? 1);

const pick = (list, n) => list[n % list.length];
const sine = wg.customOp({
  forward: wg.sin,
  backward: (g, [x]) => [g.mul(x.cos())],
  jvp: ([t], [x]) => t.mul(x.cos()),
});

// Every value has the shape [2]. A move takes two earlier ones, a number to choose with, and a block of further moves,
// which it runs on some more values. It gives new values.
const SMOOTH = {
  product: (a, b) => [a.mul(b).tanh()],
  sum: (a, b) => [a.add(b).mul(0.5)],
  view: (a, _, n) => [n % 2 ? a.flip([0]) : a.select(0, 1).expand([2])],
  composite: (a, b) => [
    a.softmax(0),
    b
      .unsqueeze(0)
      .linear(wg.stack([a, b]))
      .squeeze(0)
      .sin(),
  ],
  pieces: (a, b) => wg.cat([a, b]).sort(0).values.split(2),
  constant: (_a, _b, n) => [f64([n % 3, 0.25])],
  custom: (a) => [sine(a)],
};

const SCANS = {
  scan(a, b, n, block, { scan }) {
    const xs = wg.stack([b, a.sin(), b.cos(), a, b.neg()]).slice(0, 0, 1 + (n % 5));
    const step = ([c, d], x) => {
      const [e, f, y] = block(x, c, d);
      return [[e, f], y];
    };
    const [carry, ys] = scan(step, [a, b], xs, { reverse: n % 3 === 0, checkpoint: n % 4 === 1 });
    return [...carry, ys.mean(0)];
  },
  checkpoint: (a, _b, _n, block) => wg.checkpoint(block)(a),
};

const BRANCHES = {
  cond: (a, b, n, block, { cond }) => {
    const side = a.sum().sub(0.123);
    const scaled = () => block(b.mul(side.add(1).log().sqrt()).sin()); // which is NaN on the other side
    return cond(side.gt(0), scaled, () => [b, a.cos(), pick([a, b], n)]);
  },
  whileLoop(a, b, n, block, { whileLoop }) {
    const step = ([fuel, c]) => [fuel.sub(1), block(c, b.mul(fuel.add(1).log().sqrt()).sin())[0]];
    const fuel = a.sum().sin().mul(2).add(0.777);
    return [whileLoop(([left]) => left.gt(0), step, [fuel, a], { maxSteps: pick([3, 400], n) })[1]];
  },
};

const opaque = wg.customOp({ name: 'opaque', forward: wg.sin });
const OBSTACLES = {
  floor: (a) => [a.floor()],
  detach: (a) => [a.detach()],
  opaque: (a) => [opaque(a)],
  positions: (a, b) => [a.gather(0, b.argsort(0))],
};

function programs(leaves, branches) {
  const moves = (table, block) =>
    fc.tuple(fc.constantFrom(...Object.keys(table)), fc.nat(99), fc.nat(99), fc.nat(999), block);
  const blockOf = (depth) =>
    fc.array(
      depth
        ? fc.oneof(moves(leaves, fc.constant([])), moves(branches, blockOf(depth - 1)))
        : moves(leaves, fc.constant([])),
      { minLength: 1, maxLength: 3 },
    );
  return blockOf(3);
}

const MOVES = { ...SMOOTH, ...SCANS, ...BRANCHES, ...OBSTACLES };

/** Gives the last three values. */
function run(block, control, given) {
  const values = [...given];
  for (const [move, i, j, n, inner] of block) {
    const rest = (...more) => run(inner, control, [...values, ...more]);
    values.push(...MOVES[move](values.at(-1 - (i % 3)), pick(values, j), n, rest, control));
  }
  return values.slice(-3);
}

const inputs = () => [noise(2), noise(2), noise(2)];

tidyTest('values and derivatives agree, eager and compiled, alone and in batches', () => {
  const derivatives = fc.constantFrom(...Object.keys(DERIVATIVES));
  const property = (block, derivative, batched) =>
    wg.scope(() =>
      checkProgram((control, x) => run(block, control, x), inputs, { derivatives: [derivative], batched }),
    );
  const blocks = programs(SMOOTH, { ...SCANS, ...BRANCHES });
  fc.assert(fc.property(blocks, derivatives, fc.integer({ min: 1, max: 3 }), property), { numRuns: RUNS, seed: SEED });
});

tidyTest('refusals agree', () => {
  const seen = new Set();
  const property = (block, by, of, isForward) =>
    wg.scope(() => {
      const x = inputs();
      const [found, expected] = [wg, unrolled].map((control) => {
        const f = (y) =>
          digest(
            run(
              block,
              control,
              x.map((z, i) => (i === by ? y : z)),
            )[of],
          );
        try {
          return (isForward ? wg.jacfwd : wg.grad)(f)(x[by]);
        } catch (error) {
          return error instanceof wg.VjpRefusal ? error.kind : assert.fail(error);
        }
      });
      seen.add(typeof expected === 'string' ? expected : 'answer');
      if (typeof expected === 'string' || typeof found === 'string') assert.equal(found, expected);
      else assertSame(found, expected);
    });
  const blocks = programs({ ...SMOOTH, ...OBSTACLES }, SCANS);
  fc.assert(fc.property(blocks, fc.nat(2), fc.nat(2), fc.boolean(), property), { numRuns: 10 * RUNS, seed: SEED });
  assert.deepEqual([...seen].sort(), ['NoGradient', 'NotDerived', 'answer']);
});
