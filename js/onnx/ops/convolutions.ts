// Convolutions.
import { cat, conv1d, conv2d, convTranspose2d, stack, zeros } from '../../ops/all.js';
import { conv3d, convTranspose1d, convTranspose3d, gridSample } from '../../ops/images/index.js';
import { sizeOf } from '../../tensor/from-data.js';
import type { Tensor } from '../../tensor/tensor.js';
import type { Node, Operators } from '../operator.js';
import { along, count, dimsOf, expect, type Numbers, padded } from './dims.js';
import { forRank, slider, unfolded } from './windows.js';

export function conv(node: Node): (x: Tensor, w: Tensor, b?: Tensor) => Tensor {
  const [slide, groups] = [slider(node), node.int('group', 1)];
  return (x, w, b) => {
    const { stride, dilation, before, after } = slide(x.shape.slice(2), w.shape.slice(2));
    // The kernel pads both sides alike, so only what one side has over the other takes a copy.
    const padding = before.map((pad, d) => Math.max(Math.min(pad, after[d]), 0));
    const uneven = [before, after].flatMap((side) => side.map((pad, d) => pad - padding[d]));
    return forRank(x, conv1d, conv2d, conv3d)(padded(x, uneven), w, b, { stride, dilation, padding, groups });
  };
}

function convTranspose(node: Node) {
  const [slide, groups] = [slider(node), node.int('group', 1)];
  const [extra, shape] = [node.ints('output_padding', []), node.ints('output_shape', [])];
  return (x: Tensor, w: Tensor, b?: Tensor) => {
    const extents = x.shape.slice(2);
    const { stride, dilation, before, after } = slide(extents, w.shape.slice(2), (d, reach, step, isSame) => {
      const whole = step * (extents[d] - 1) + reach + (extra[d] ?? 0);
      const wanted = shape.at(d - extents.length) ?? (isSame ? Math.min(extents[d] * step, whole) : undefined);
      return wanted === undefined ? wanted : whole - wanted;
    });
    const f = forRank(x, convTranspose1d, convTranspose2d, convTranspose3d);
    const outputPadding = before.map((pad, d) => pad - after[d] + (extra[d] ?? 0));
    if (outputPadding.every((pad, d) => pad >= 0 && pad < stride[d]))
      return f(x, w, b, { stride, dilation, groups, padding: before, outputPadding });
    const crops = [...before.map((pad) => -pad), ...after.map((pad, d) => (extra[d] ?? 0) - pad)];
    const y = padded(f(x, w, null, { stride, dilation, groups }), crops);
    return b ? y.add(along(b, y, 1)) : y;
  };
}

/** Samples the image where each tap has moved to, and is then a convolution of one tap. */
function deformConv(node: Node) {
  const [slide, groups, sets] = [slider(node), node.int('group', 1), node.int('offset_group', 1)];
  return (x: Tensor, w: Tensor, offset: Tensor, b?: Tensor, mask?: Tensor) => {
    expect(x.ndim === 4, 'DeformConv takes images of two dims');
    const [batch, , ...extents] = x.shape;
    const { kernel, stride, dilation, before } = slide(extents, w.shape.slice(2));
    const places = offset.shape.slice(2);
    const moves = offset.reshape([batch * sets, ...kernel, 2, ...places]).unbind(3);
    const points = moves.map((move, d) => {
      const taps = along(count(kernel[d]).mul(dilation[d]), move, 1 + d);
      const at = move.add(
        along(count(places[d]).mul(stride[d]), move, 3 + d)
          .add(taps)
          .sub(before[d]),
      );
      return at
        .add(0.5)
        .mul(2 / extents[d])
        .sub(1);
    });
    const samples = gridSample(x.reshape([batch * sets, -1, ...extents]), stack(points.reverse(), -1).flatten(1, 3));
    const columns = mask ? samples.mul(mask.reshape([batch * sets, 1, ...samples.shape.slice(2)])) : samples;
    return conv2d(columns.reshape([batch, -1, ...places]), w.reshape([w.shape[0], -1, 1, 1]), b, { groups });
  };
}

function col2Im(node: Node) {
  const slide = slider(node);
  return (x: Tensor, extents: Numbers, block: Numbers) => {
    const sliding = slide(extents, block);
    const { before, after } = sliding;
    const whole = extents.map((extent, d) => extent + before[d] + after[d]);
    const windows = block.reduce((ids, _, d) => unfolded(ids, d, sliding, d), count(sizeOf(whole)).reshape(whole));
    const ids = windows.permute(dimsOf(windows).map((dim) => (dim + block.length) % windows.ndim)).flatten();
    const columns = x.unflatten(1, [-1, sizeOf(block)]).flatten(2);
    const image = zeros([...columns.shape.slice(0, 2), sizeOf(whole)], { dtype: x.dtype }).indexAdd(2, ids, columns);
    return padded(
      image.unflatten(2, whole),
      [...before, ...after].map((pad) => -pad),
    );
  };
}

export const convolutions: Operators = {
  Conv: ['data data data?', conv],
  ConvTranspose: ['data data data?', convTranspose],
  DeformConv: ['data data data data? data?', deformConv],
  Col2Im: ['data image_shape block_shape', col2Im],
  CausalConvWithState: [
    'data data data? fixed?',
    (node) => {
      const isGated = node.choice('activation', { none: false, silu: true, swish: true });
      return (x: Tensor, w: Tensor, b?: Tensor, past?: Tensor) => {
        const whole = past ? cat([past, x], 2) : x.pad([w.shape[2] - 1, 0]);
        const y = conv1d(whole, w, b, { groups: x.shape[1] });
        return [isGated ? y.silu() : y, whole.slice(2, x.shape[2])];
      };
    },
  ],
};
