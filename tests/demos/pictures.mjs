// Small image models and pictures, for the tests of fine-tuning.
import { deflateSync, gzipSync } from 'node:zlib';
import { external, longs, model, node, noise, raw, scalar, tensor, value, weight } from '../onnx/make.mjs';

/**
 * A convolution, a batch norm, a pool and a classifier, whose features are `flat`. If its batch is fixed, a Reshape
 * has that number too. With `location`, the kernels are in that file, whose bytes are KERNELS.
 */
export function classifier({ dims = ['n', 3, 'h', 'w'], type = 'float', isChannelsLast, location, head } = {}) {
  const shape = [8, dims[isChannelsLast ? 3 : 1], 3, 3];
  return model({
    inputs: [value('x', dims, type)],
    nodes: [
      node('float = Cast x', { to: 1 }),
      node('first = Transpose float', { perm: isChannelsLast ? [0, 3, 1, 2] : [0, 1, 2, 3] }),
      'conv = Conv first kernels',
      'norm = BatchNormalization conv scale shift mean variance',
      '<b>relu</b> = Relu norm',
      'pooled = GlobalAveragePool <b>relu</b>',
      'flat = Reshape pooled rows',
      ...(head ?? ['turned = Transpose w', 'product = MatMul flat turned', 'sum = Add product b', 'y = Softmax sum']),
    ],
    tensors: [
      location
        ? external('kernels', shape, { location, length: KERNELS.length })
        : tensor('kernels', shape, noise(shape)),
      ...['scale', 'shift', 'mean'].map((name) => weight(name, [8])),
      tensor('variance', [8], Array(8).fill(30)),
      longs('rows', [typeof dims[0] === 'number' ? dims[0] : -1, 8]),
      weight('w', [5, 8]),
      weight('b', [5]),
      weight('votes', [5, 8, 1, 1]),
      tensor(
        'whole',
        [8, 5],
        noise([8, 5]).map((x) => 100 * x),
        'int8',
      ),
      scalar('unit', 0.01),
    ],
  });
}

export const KERNELS = raw(noise([8, 3, 3, 3]));

const COLOURS = [
  [220, 40, 40],
  [40, 200, 60],
  [10, 10, 120],
];

/** RGB pixels of a class's colour, with some noise. */
export const pixelsOf = (label, seed, { height, width }) =>
  Uint8Array.from(noise([height, width, 3], seed), (x, i) => COLOURS[label][i % 3] + 15 * (x + 1));

function chunk(type, data) {
  const body = Buffer.concat([Buffer.from(type), data]);
  const length = Buffer.alloc(4);
  length.writeUInt32BE(data.length);
  const crc = gzipSync(body).subarray(-8, -4).reverse(); // gzip ends in the same checksum
  return Buffer.concat([length, body, crc]);
}

/** A PNG of RGB pixels, or without them a black one of a bit a pixel. */
export function png({ height, width }, pixels) {
  const header = Buffer.from([...Array(8).fill(0), ...(pixels ? [8, 2] : [1, 0]), 0, 0, 0]);
  header.writeUInt32BE(width, 0);
  header.writeUInt32BE(height, 4);
  const stride = pixels ? 3 * width : Math.ceil(width / 8);
  const rows = Buffer.alloc(height * (stride + 1));
  for (let y = 0; pixels && y < height; y++)
    rows.set(pixels.subarray(y * stride, (y + 1) * stride), y * (stride + 1) + 1);
  const chunks = [chunk('IHDR', header), chunk('IDAT', deflateSync(rows)), chunk('IEND', Buffer.alloc(0))];
  return Buffer.concat([Buffer.from('\x89PNG\r\n\x1a\n', 'latin1'), ...chunks]);
}
