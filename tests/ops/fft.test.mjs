// Fourier transforms at the lengths that records are too small for, against the sums that define them.
import assert from 'node:assert/strict';
import * as wg from 'wengert';
import { tidyTest } from '../engine/support.mjs';

/** The most that docs/numerics.md allows: the error's norm over the result's. */
const LIMITS = { float32: 4e-7, float64: 1e-15 };
const COMPLEX = { float32: 'complex64', float64: 'complex128' };

/** cos and sin of 2 pi j / n. The angle that is rounded is at most an eighth of a turn. */
function rootsOf(n) {
  const roots = new Float64Array(2 * n);
  for (let j = 0; j < n; j++) {
    const quarters = Math.round((4 * j) / n);
    const angle = ((Math.PI / 2) * (4 * j - quarters * n)) / n;
    const turns = [Math.cos(angle), -Math.sin(angle), -Math.cos(angle), Math.sin(angle)];
    roots[2 * j] = turns[quarters % 4];
    roots[2 * j + 1] = turns[(quarters + 3) % 4];
  }
  return roots;
}

/** Bin k of interleaved pairs, by compensated sums. */
function binOf(pairs, roots, k) {
  const n = pairs.length / 2;
  return [0, 1].map((part) => {
    let [sum, lost] = [0, 0];
    for (let j = 0, at = 0; j < n; j++, at = (at + k) % n) {
      const term =
        pairs[2 * j + part] * roots[2 * at] + (1 - 2 * part) * pairs[2 * j + 1 - part] * roots[2 * at + 1] - lost;
      const next = sum + term;
      lost = next - sum - term;
      sum = next;
    }
    return sum;
  });
}

/** The error of up to 24 bins that are spread over `spectrum`, relative to the size of a typical one. */
function errorOf(spectrum, signal) {
  const [bins, pairs] = [spectrum.data(), signal.to('complex128').data()];
  const roots = rootsOf(signal.size);
  const count = Math.min(spectrum.size, 24);
  let squares = 0;
  for (let i = 0; i < count; i++) {
    const k = Math.round((i * (spectrum.size - 1)) / Math.max(count - 1, 1));
    const [re, im] = binOf(pairs, roots, k);
    squares += (bins[2 * k] - re) ** 2 + (bins[2 * k + 1] - im) ** 2;
  }
  return Math.sqrt(squares / count / pairs.reduce((sum, part) => sum + part * part, 0));
}

const distance = (a, b) => Math.sqrt(a.sub(b).abs().square().sum().item() / b.abs().square().sum().item());

// Short and long, with each radix, with a factor too large for one, and prime.
const LENGTHS = [
  ...Array.from({ length: 130 }, (_, i) => i + 1),
  202,
  1000,
  1001,
  4096,
  4099,
  8192,
  8194,
  9409,
  44100,
  2 ** 16,
  65537,
];

for (const [dtype, limit] of Object.entries(LIMITS)) {
  tidyTest(`each length is accurate in ${dtype}, there and back`, () => {
    wg.manualSeed(1);
    for (const n of LENGTHS) {
      const [x, z] = [wg.randn([n], { dtype }), wg.randn([n], { dtype: COMPLEX[dtype] })];
      const [half, whole] = [wg.fft.rfft(x), wg.fft.fft(z)];
      const there = Math.max(errorOf(half, x), errorOf(whole, z));
      const back = Math.max(distance(wg.fft.irfft(half, { n }), x), distance(wg.fft.ifft(whole), z));
      assert.ok(there < limit && back < 2 * limit, `at ${n}, the errors are ${there} and ${back}`);
    }
  });

  tidyTest(`a line has the same bits in any batch and along any dim, in ${dtype}`, () => {
    for (const [name, n] of [6, 35, 101, 5000, 8200, 4099].flatMap((n) =>
      ['fft', 'ifft', 'rfft', 'irfft'].map((name) => [name, n]),
    )) {
      const x = wg.randn([3, n, 5], { dtype: name === 'rfft' ? dtype : COMPLEX[dtype] });
      const lines = x.transpose(1, 2).reshape([15, n]);
      const alone = wg.stack(lines.unbind().map((line) => wg.fft[name](line))).data();
      assert.deepEqual(wg.fft[name](lines).data(), alone, `${name} of ${n}`);
      assert.deepEqual(wg.fft[name](x, 1).transpose(1, 2).data(), alone, `${name} of ${n}`);
    }
  });
}

tidyTest('a NaN stays in its own line', () => {
  for (const n of [8, 101, 10000]) {
    const x = wg.ones([3, n]).mul(wg.tensor([[1], [NaN], [1]]));
    assert.deepEqual(wg.fft.rfft(x).isnan().any(1).toArray(), [false, true, false]);
  }
});

tidyTest('an empty batch gives an empty result', () => {
  assert.deepEqual(wg.fft.rfft(wg.zeros([0, 6])).shape, [0, 4]);
  assert.deepEqual(wg.fft.irfft(wg.fft.rfft(wg.zeros([0, 7])), { n: 7 }).shape, [0, 7]);
  assert.deepEqual(wg.fft.fft(wg.zeros([6, 0]), 0).shape, [6, 0]);
});

tidyTest('istft undoes stft', () => {
  const x = wg.randn([2, 1000], { dtype: 'float64' });
  const options = { hopLength: 25, winLength: 100, window: wg.hannWindow(100, { dtype: 'float64' }) };
  assert.ok(distance(wg.istft(wg.stft(x, 128, options), 128, { ...options, length: 1000 }), x) < 1e-14);
});

tidyTest('strong zeros pass through complex products', () => {
  const x = wg.tensor([
    [1, 2, 4, 8],
    [NaN, 0, 0, 0],
  ]);
  const loss = (v) => wg.fft.rfft(v).square().abs().log().select(0, 0).sum();
  const expected = [
    wg
      .grad(loss)(x.narrow(0, 0, 1))
      .toArray()[0],
    [0, 0, 0, 0],
  ];
  assert.ok(wg.allclose(wg.grad(loss, { strongZeros: true })(x), wg.tensor(expected)));
});

tidyTest('onesided is refused where it is asked for and cannot hold', () => {
  const [x, z] = [wg.randn([16]), wg.randn([16], { dtype: 'complex64' })];
  const [half, full] = [wg.stft(x, 4), wg.stft(z, 4)];
  const onesided = true;
  for (const call of [
    () => wg.stft(z, 4, { onesided }),
    () => wg.stft(x, 4, { onesided, window: z.narrow(0, 0, 4) }),
    () => wg.istft(full, 4, { onesided }),
    () => wg.istft(wg.stft(z, 2, { hopLength: 1 }), 2, { onesided, hopLength: 1, returnComplex: true }),
  ])
    for (const run of [call, wg.jit(call)])
      assert.throws(run, { kind: 'Argument', message: /onesided cannot be true/ });
  assert.deepEqual(wg.stft(x, 4, { onesided }).data(), half.data());
  assert.deepEqual(wg.istft(half, 4, { onesided }).data(), wg.istft(half, 4).data());
});
