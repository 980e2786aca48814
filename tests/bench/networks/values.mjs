// A network's input and weights, which are the same for every engine, and the arithmetic that it needs.
import { generator, size } from '../workloads.mjs';
import { CLASSES, NETWORKS, WORDS } from './index.mjs';

function filled(Type, shape, next) {
  const data = new Type(size(shape));
  for (let i = 0; i < data.length; i++) data[i] = next();
  return { shape, data };
}

/** The input of a workload, and a class for each of its examples. */
export function batchOf({ name, use }) {
  const [shape, next] = [NETWORKS[name][use], generator(7)];
  const x =
    shape.length > 2
      ? filled(Float32Array, shape, () => 2 * next() - 1)
      : filled(Int32Array, shape, () => WORDS * next());
  return { x, y: filled(Int32Array, [shape[0]], () => CLASSES * next()) };
}

/**
 * Gives a function that draws a layer's weights, under PyTorch's names. Call it for the layers in order, and for a
 * residual's body before its skip. The scales keep the signal alive to the last layer, so a fault in any layer shows.
 */
export function weightDrawer() {
  const next = generator(11);
  const around = (centre, reach, ...shape) => filled(Float32Array, shape, () => centre + reach * (2 * next() - 1));
  const matrix = (...shape) => around(0, Math.sqrt(3 / size(shape.slice(1))), ...shape);
  const bias = (width) => around(0, 0.1, width);
  const linear = (prefix, from, to) => ({ [`${prefix}weight`]: matrix(to, from), [`${prefix}bias`]: bias(to) });
  const norm = (prefix, width) => ({ [`${prefix}weight`]: around(1, 0.1, width), [`${prefix}bias`]: bias(width) });
  const table = ({ count, width }) => ({ weight: around(0, 1, count, width) });
  const drawers = {
    conv: ({ from, to, size, groups }) => ({ weight: matrix(to, from / groups, size, size) }),
    batchNorm: ({ width }) => ({ ...norm('', width), running_mean: bias(width), running_var: around(0.6, 0.1, width) }),
    layerNorm: ({ width }) => norm('', width),
    linear: ({ from, to }) => linear('', from, to),
    embedding: table,
    positions: table,
    encoder: ({ width, hidden }) => ({
      ...linear('self_attn.in_proj_', width, 3 * width),
      ...linear('self_attn.out_proj.', width, width),
      ...linear('linear1.', width, hidden),
      ...linear('linear2.', hidden, width),
      ...norm('norm1.', width),
      ...norm('norm2.', width),
    }),
    lstm: ({ from, to }) => ({
      weight_ih_l0: matrix(4 * to, from),
      weight_hh_l0: matrix(4 * to, to),
      bias_ih_l0: bias(4 * to),
      bias_hh_l0: bias(4 * to),
    }),
  };
  return (layer) => drawers[layer.kind]?.(layer) ?? {};
}

/** The multiplications and additions in the products and convolutions of a workload's step. */
export function networkFlops({ name, use }) {
  const [batch, ...rest] = NETWORKS[name][use];
  const terms = []; // of each product's forward pass, for one example
  const places = (side) => side ** (rest.length > 1 ? 2 : 1);
  /** Follows the side of a picture, or the length of a sequence. */
  const through = (layers, first) =>
    layers.reduce((side, { kind, from, to, size, stride = 1, groups, width, hidden, body, skip }) => {
      const next = kind === 'mean' ? 1 : Math.ceil(side / stride);
      if (kind === 'conv') terms.push((places(next) * from * to * size ** 2) / groups);
      if (kind === 'linear') terms.push(places(side) * from * to);
      if (kind === 'lstm') terms.push(side * 4 * to * (from + to));
      if (kind === 'encoder') terms.push(side * width * (4 * width + 2 * hidden + 2 * side));
      return kind === 'residual' ? Math.min(through(body, side), through(skip, side)) : next;
    }, first);
  through(NETWORKS[name].layers, rest.at(-1));
  const forward = terms.reduce((a, b) => a + b);
  // Training adds a product for each operand's gradient, but a picture needs none.
  return 2 * batch * (use === 'infer' ? forward : 3 * forward - (rest.length > 1 ? terms[0] : 0));
}
