// Work for every kernel that is split between threads. It runs in Node, in a page and in a worker.
import { alwaysTune } from '../../dist/compile/codegen.js';
import { wasm } from '../../dist/engine/engine.js';
import * as wg from '../../dist/index.js';
import { recur } from '../../dist/ops/recur.js';

export function digest(tensor) {
  const { buffer } = tensor.data();
  if (!(buffer instanceof ArrayBuffer)) throw new Error('data() gave shared memory');
  return new Uint8Array(buffer).reduce((hash, byte) => Math.imul(hash ^ byte, 16777619), tensor.size);
}

function updated(Optimizer, options, weights, gradient) {
  const w = wg.parameter(weights);
  const optimizer = new Optimizer({ w }, { lr: 0.1, ...options });
  optimizer.step({ w: gradient });
  optimizer.step({ w: gradient });
  const result = w.detach();
  optimizer.dispose();
  w.dispose();
  return result;
}

function makeCases(dtype) {
  const random = (...shape) => wg.randn(shape).to(dtype);
  const [x, y, row, column] = [random(701, 523), random(523, 701), random(523), random(701)];
  const [tall, small, stack] = [random(9001, 37), random(37, 37), random(5, 7, 67, 61)];
  const [ids, labels] = [wg.randint(0, 523, [701, 523]), wg.randint(0, 523, [701])];
  const special = x.div(x.round()).log();
  const [images, filters, heads] = [random(19, 6, 31, 29), random(10, 6, 3, 3), random(3, 5, 67, 16)];
  const [squares, definite] = [
    random(67, 19, 19),
    wg
      .eye(261, { dtype })
      .mul(99)
      .add(x.slice(0, 0, 261).slice(1, 0, 261)),
  ];
  const fused = wg.jit((a, b) => a.mul(b).tanh().add(a).relu());
  const withGradients = (f, ...inputs) => {
    const [out, pullback] = wg.vjp(f, ...inputs);
    return wg.cat([out, ...pullback(out)].map((part) => part.flatten()));
  };
  const wide = [random(5, 24, 31, 29), random(24, 24, 3, 3), random(24, 1, 5, 5), random(24, 24, 2, 2)];
  const block = (a, winograd, depthwise, strided) => {
    const normalised = wg.batchNorm(a.conv2d(winograd), null, null, null, null, { training: true });
    return normalised.relu().conv2d(depthwise, null, { groups: 24 }).conv2d(strided, null, { stride: 2 });
  };
  const tuned = wg.jit((...inputs) => withGradients(block, ...inputs));
  alwaysTune(true);
  tuned.plan(...wide);
  alwaysTune(false);
  const lstm = (batch, hidden) => {
    const inputs = [random(9, batch, 4 * hidden), random(4 * hidden, hidden).div(hidden), random(batch, hidden)];
    const layer = (terms, weight, h0) => recur(terms, weight, h0, { cell: 'lstm', c0: h0 })[0];
    return () => withGradients(layer, ...inputs);
  };
  return {
    product: () => x.matmul(y),
    'transposed product': () => y.transpose(0, 1).matmul(x.transpose(0, 1)),
    'tall product': () => wg.linear(tall, small, small.select(0, 3)),
    'deep product': () => tall.transpose(0, 1).matmul(tall),
    'matrix by vector': () => x.matmul(row),
    'vector by matrix': () => column.matmul(x),
    'stack of products': () => stack.matmul(stack.transpose(2, 3)),
    'Fourier transforms of a batch': () => wg.fft.irfft2(wg.fft.rfft2(x)),
    'Fourier transform of a long signal': () => wg.fft.rfft(x.flatten(), { n: 300000 }),
    'factors of a batch': () => {
      const { svd, qr, eigh, inv, matrixExp } = wg.linalg;
      return wg.stack([svd(squares).U, qr(squares).Q, eigh(squares).eigenvectors, inv(squares), matrixExp(squares)]);
    },
    'factors of a large matrix': () => {
      const { cholesky, solve, qr } = wg.linalg;
      return wg.stack([cholesky(definite), solve(definite, definite.sin()), qr(definite).Q]);
    },
    map: () => x.tanh(),
    'broadcast map': () => x.mul(row),
    'transposed map': () => special.add(y.transpose(0, 1)),
    conversion: () => x.to('int32'),
    copy: () => stack.permute([3, 1, 0, 2]).reshape([-1]),
    'whole sum': () => x.sum(),
    'sum of columns': () => tall.sum(0),
    'sum of rows': () => tall.sum(1),
    'sum of a middle dim': () => stack.sum(2),
    maximum: () => special.max(0),
    softmax: () => x.softmax(1),
    'softmax of columns': () => x.logSoftmax(0),
    'cross-entropy': () => wg.crossEntropy(x, labels, { reduction: 'none' }),
    'gradient of cross-entropy': () => wg.grad((logits) => wg.crossEntropy(logits, labels))(x),
    gather: () => x.gather(1, ids),
    embedding: () => wg.embedding(labels, y),
    'fused chain': () => fused(x, row),
    convolution: () => withGradients((a, w) => wg.conv2d(a, w, null, { padding: 1 }), images, filters),
    'tuned convolutions': () => tuned(...wide),
    pooling: () => withGradients((a) => wg.maxPool2d(a, 2), images),
    'depthwise convolution': () =>
      withGradients(
        (a, w) => wg.conv2d(a, w, null, { groups: 6, stride: 2 }),
        images,
        filters.select(0, 0).unsqueeze(1),
      ),
    'overlapping pool': () => withGradients((a) => wg.maxPool2d(a, 3, { stride: 2 }), images),
    'batch norm': () =>
      withGradients((a, w) => wg.batchNorm(a, null, null, w, w, { training: true }), images, row.slice(0, 0, 6)),
    'layer norm': () => withGradients((a, w) => wg.layerNorm(a, [523], w, w), x, row),
    attention: () => withGradients((q) => wg.scaledDotProductAttention(q, q, q, { isCausal: true }), heads),
    'normal numbers': () => {
      wg.manualSeed(2); // it is repeated until a worker helps
      return wg.randn([200_003], { dtype });
    },
    'gamma and Poisson variates': () => {
      wg.manualSeed(2);
      const rates = new wg.distributions.Gamma(wg.full([3001], 0.7, { dtype }), 0.1).sample();
      return wg.cat([rates, new wg.distributions.Poisson(rates).sample()]);
    },
    'LSTM over many examples': lstm(37, 24),
    'LSTM of a wide state': lstm(1, 250),
    SGD: () => updated(wg.optim.SGD, { momentum: 0.9 }, x, x),
    Adam: () => updated(wg.optim.Adam, {}, x, x),
    RMSprop: () => updated(wg.optim.RMSprop, {}, x, x),
  };
}

/** The caller may do a whole job alone, so this repeats `compute` until a worker has taken part. */
export function withHelp(compute) {
  for (;;) {
    const before = wasm.chunks_served();
    const result = wg.scope(compute);
    if (wg.info().threads === 1 || wasm.chunks_served() !== before) return result;
    result.dispose();
  }
}

/** Starts the engine, and gives its info and a digest of the bits of each result. */
export async function runWorkload(options) {
  await wg.init(options);
  wg.manualSeed(1);
  const digests = {};
  for (const dtype of ['float32', 'float64']) {
    wg.scope(() => {
      for (const [name, compute] of Object.entries(makeCases(dtype))) {
        digests[`${name}, ${dtype}`] = digest(withHelp(compute));
      }
    });
  }
  return { info: wg.info(), digests };
}
