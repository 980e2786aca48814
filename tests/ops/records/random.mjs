import assert from 'node:assert/strict';
import * as wg from 'wengert';
import { chance, given, N, positive, real } from '../harness/inputs.mjs';
import { FLOATS } from '../harness/samples.mjs';
import { assertDistributed, evenly } from '../harness/statistics.mjs';

const DRAWS = 20000;

const floats = {
  cases: [[[2, 3]], [[]], [[0, 2]], [[N]], [[N], { dtype: 'float64' }]],
  invalid: { DType: [[[2], { dtype: 'int32' }]], Shape: [[[-1]]] },
};

/** The two numbers of each row as one outcome, so that a test sees how they depend on each other too. */
const pairs = (rows, base) => rows.toArray().map(([a, b]) => Math.floor(a) * base + Math.floor(b));

/** It draws what `plain` draws. */
const like = (draw, plain) => ({
  cutsThePath: true,
  cases: [[real(2, 3)], [real()], [real(0, 2)], [real(N), { dtype: 'float64' }]],
  invalid: { DType: [[given([1], 'int32')]] },
  distribution() {
    const [actual, expected] = [
      () => draw(wg.zeros([5, 2], { dtype: 'float64' })),
      () => plain([5, 2], { dtype: 'float64' }),
    ].map((run) => {
      wg.manualSeed(1);
      return run().toArray();
    });
    assert.deepEqual(actual, expected);
  },
});

export default {
  rand: {
    ...floats,
    distribution() {
      for (const dtype of FLOATS) assertDistributed(pairs(wg.rand([DRAWS, 2], { dtype }).mul(4), 4), evenly(16));
    },
  },
  randn: {
    ...floats,
    distribution() {
      const quantile = (z) => z.to('float64').mul(Math.SQRT1_2).erf().add(1).div(2);
      for (const dtype of FLOATS)
        assertDistributed(pairs(quantile(wg.randn([DRAWS, 2], { dtype })).mul(6), 6), evenly(36));
    },
  },
  randLike: like(wg.randLike, wg.rand),
  randnLike: like(wg.randnLike, wg.randn),
  bernoulli: {
    cases: [[chance(2, 3)], [chance()], [chance(0, 2)], [chance(N)]],
    invalid: { Argument: [[given([0.5, 1.5])], [given([-0.1])], [given([NaN])]] },
    distribution() {
      for (const dtype of FLOATS) {
        const draw = (chances) => wg.tensor(chances, { dtype }).expand([DRAWS, 2]).bernoulli();
        assertDistributed(pairs(draw([0.25, 0.5]), 2), [3 / 8, 3 / 8, 1 / 8, 1 / 8]);
        assertDistributed(pairs(draw([0, 1]), 2), [0, 1, 0, 0]);
      }
    },
  },
  dropout2d: {
    cases: [
      [real(2, 3, 2, 2)],
      [real(2, 3, 2), 0.3],
      [real(0, 2)],
      [real(2, 2), 1],
      [real(2, 2), { training: false }],
      [real(2, N, 1, 2), 0.4],
    ],
    invalid: { Argument: [[real(2, 2), 1.5]], Shape: [[real(2)]] },
    distribution() {
      const y = wg.dropout2d(wg.full([DRAWS, 2, 2, 3], 3), 0.25);
      assert.deepEqual(y.max([2, 3]).data(), y.min([2, 3]).data());
      assertDistributed(pairs(y.max([2, 3]).div(4), 2), [1 / 16, 3 / 16, 3 / 16, 9 / 16]);
    },
  },
  randint: {
    cases: [
      [0, 5, [2, 3]],
      [-3, -2, []],
      [0, 5, [0]],
      [0, 5, [2], { dtype: 'float32' }],
      [1 - 2 ** 31, 2 ** 31 - 1, [N]],
    ],
    invalid: { Argument: [[3, 3, [2]]] },
    distribution: () => assertDistributed(pairs(wg.randint(-2, 3, [DRAWS, 2]).add(2), 5), evenly(25)),
  },
  randperm: {
    cases: [[4], [0], [1], [N], [3, { dtype: 'uint8' }]],
    invalid: { Shape: [[-1]] },
    distribution() {
      const orders = wg.vmap(() => wg.randperm(3))(wg.zeros([DRAWS]));
      assertDistributed(
        pairs(orders, 3),
        [0, 1, 1, 1, 0, 1, 1, 1, 0].map((ways) => ways / 6),
      );
      assert.deepEqual(wg.randperm(100).sort().values.data(), wg.arange(100).data());
    },
  },
  multinomial: {
    cases: [
      [positive(4), 2],
      [positive(2, 3), 5, { replacement: true }],
      [positive(N), N],
      [positive(3), N, { replacement: true }],
    ],
    invalid: {
      Argument: [
        [given([1, -1]), 1],
        [given([1, NaN]), 1],
        [given([0, 0]), 1, { replacement: true }],
        [positive(2), 3],
        [positive(2), 0],
      ],
      Shape: [[positive(2, 2, 2), 1]],
    },
    distribution() {
      const chances = [0.1, 0, 0.6, 0.3];
      const weights = wg.tensor(chances).mul(7).expand([DRAWS, 4]);
      const jointly = (chanceOf) => chances.flatMap((_, a) => chances.map((_, b) => chanceOf(a, b)));
      assertDistributed(
        pairs(wg.multinomial(weights, 2, { replacement: true }), 4),
        jointly((a, b) => chances[a] * chances[b]),
      );
      assertDistributed(
        pairs(wg.multinomial(weights, 2), 4),
        jointly((a, b) => (a === b ? 0 : (chances[a] * chances[b]) / (1 - chances[a]))),
      );
    },
  },
  dropout: {
    cases: [
      [real(2, 3)],
      [real(), 0.3],
      [real(0, 2)],
      [real(4), 0],
      [real(4), 1],
      [real(4), 0.5, { training: false }],
      [real(N), 0.4],
    ],
    invalid: {
      Argument: [
        [real(2), 1.5],
        [real(2), -0.1],
        [real(2), NaN],
      ],
    },
    distribution() {
      const x = wg.full([DRAWS], 3);
      assertDistributed(wg.dropout(x, 0.25).data(), [0.25, 0, 0, 0, 0.75]);
      assertDistributed(wg.dropout(x, 1).data(), [1]);
      for (const unchanged of [wg.dropout(x, 0), wg.dropout(x, 0.5, { training: false })])
        assert.deepEqual(unchanged.data(), x.data());
    },
  },
};
