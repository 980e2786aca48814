// Resizing and sampling of images.
import { isFloat } from '../../engine/dtype.js';
import { stack, where, zeros } from '../../ops/all.js';
import { op } from '../../ops/call.js';
import { affineGrid, gridSample } from '../../ops/images/index.js';
import type { Tensor } from '../../tensor/tensor.js';
import type { Node, Operators } from '../operator.js';
import { along, constant, dimsFor, expect, type Numbers, times } from './dims.js';

/** The kernel behind `interpolate`, for one dim. Element j of its result lies at `j * step + shift`. */
const resample = op('resample');

const { abs, ceil, floor, fround, max, min } = Math;

/** A position in a dim, and its weight. */
type Tap = [at: number, weight: number];

/** Each slice of the result is one tap's slice of `x`, times its weight. A position outside `x` takes the edge. */
function tapped(x: Tensor, dim: number, taps: Tap[]): Tensor {
  const ids = taps.map(([at]) => min(max(at, 0), x.shape[dim] - 1));
  return x.indexSelect(dim, constant(ids)).mul(
    along(
      constant(
        taps.map(([, weight]) => weight),
        x.dtype,
      ),
      x,
      dim,
    ),
  );
}

/** One dim of a resize. `exact` is the new extent before it is rounded down. */
interface Stretch {
  from: number;
  to: number;
  exact: number;
  scale: number;
  /** The region that is cropped, from 0 to 1. */
  low: number;
  high: number;
}

const halfPixel = (j: number, { scale }: Stretch) => (j + 0.5) / scale - 0.5;

/** Where element j of the result lies in the input. */
const COORDINATES: Record<string, (j: number, stretch: Stretch) => number> = {
  half_pixel: halfPixel,
  half_pixel_symmetric: (j, s) => halfPixel(j, s) + (s.from / 2) * (1 - s.to / s.exact),
  pytorch_half_pixel: (j, s) => (s.to > 1 ? halfPixel(j, s) : 0),
  align_corners: (j, { from, to, exact }) => (to > 1 ? (j * (from - 1)) / (exact - 1) : 0),
  asymmetric: (j, { scale }) => j / scale,
  tf_half_pixel_for_nn: (j, { scale }) => (j + 0.5) / scale,
  tf_crop_and_resize: (j, { from, to, exact, low, high }) =>
    (from - 1) * (low + (high - low) * (to > 1 ? j / (exact - 1) : 0.5)),
};

/** A coordinate that rounding has put just off a whole number or a half is taken to be on it. */
const snapped = (at: number) => (abs(at - Math.round(2 * at) / 2) < 2e-7 * (1 + abs(at)) ? Math.round(2 * at) / 2 : at);

function resize(node: Node, isOld: boolean) {
  const radius = node.choice('mode', { nearest: 0, linear: 1, bilinear: 1, cubic: 2 });
  const locate = node.choice('coordinate_transformation_mode', COORDINATES, isOld ? 'asymmetric' : 'half_pixel');
  const round = node.choice('nearest_mode', {
    round_prefer_floor: (at: number) => ceil(at - 0.5),
    round_prefer_ceil: Math.round,
    floor,
    ceil,
  });
  const keepAspect = node.choice('keep_aspect_ratio_policy', { stretch: undefined, not_larger: min, not_smaller: max });
  const [a, outside] = [node.float('cubic_coeff_a', -0.75), node.float('extrapolation_value', 0)];
  const [antialias, excludes] = [node.flag('antialias'), node.flag('exclude_outside')];
  const axes = node.has('axes') ? node.ints('axes') : undefined;
  const crops = locate === COORDINATES.tf_crop_and_resize;
  const filter = (d: number) =>
    d >= radius
      ? 0
      : radius === 1
        ? 1 - d
        : d < 1
          ? ((a + 2) * d - (a + 3)) * d * d + 1
          : (((d - 5) * d + 8) * d - 4) * a;

  function resized(x: Tensor, dim: number, stretch: Stretch): Tensor {
    const { from, to, scale } = stretch;
    const places = () => times(to, (j) => snapped(locate(j, stretch)));
    if (!radius || !to) {
      const nearest = isOld ? (scale < 1 ? ceil : floor) : round;
      return x.indexSelect(dim, constant(places().map((at) => min(max(nearest(at), 0), from - 1))));
    }
    const shrink = antialias ? min(scale, 1) : 1;
    if (shrink === 1 && (radius === 1 || (a === -0.75 && !excludes))) {
      const shift = locate(0, stretch);
      return resample(x, dim, to, {
        filter: radius === 1 ? 'linear' : 'cubic',
        step: locate(1, stretch) - shift,
        shift,
      });
    }
    const width = 2 * ceil(radius / shrink);
    const centres = places();
    const taps = times(to * width, (k): Tap => {
      const at = centres[floor(k / width)];
      const i = floor(at) + 1 - width / 2 + (k % width);
      return [i, excludes && (i < 0 || i >= from) ? 0 : filter(abs(i - at) * shrink)];
    });
    for (let k = 0; k < taps.length; k += width) {
      const own = taps.slice(k, k + width);
      const total = own.reduce((sum, [, weight]) => sum + weight, 0) || 1;
      for (const tap of own) tap[1] /= total;
    }
    return tapped(x, dim, taps)
      .unflatten(dim, [to, width])
      .sum(dim + 1);
  }

  return (x: Tensor, roi: Numbers = [], scales: Numbers = [], sizes: Numbers = []) => {
    expect(!scales.length !== !sizes.length, 'Resize takes either scales or sizes');
    const dims = dimsFor(x, axes, sizes.length ? sizes : scales);
    const ratios = dims.map((dim, i) => scales[i] ?? (sizes[i] === x.shape[dim] ? 1 : sizes[i] / x.shape[dim]));
    const common = sizes.length ? keepAspect?.(...ratios) : undefined;
    const stretches = dims.map((dim, i) => {
      const [from, scale] = [x.shape[dim], common ?? ratios[i]];
      const exact = common ? from * scale : (sizes[i] ?? fround(from * scale));
      expect(exact >= 0, 'Resize takes no negative scale or size');
      const [low, high] = crops ? [roi[i] ?? 0, roi[dims.length + i] ?? 1] : [0, 1];
      return { dim, from, scale, exact, low, high, to: common ? Math.round(exact) : floor(exact) };
    });
    const changed = stretches.filter(({ scale, low, high }) => scale !== 1 || low || high !== 1);
    // The last dim is the slowest, so it goes where x is small.
    if (changed.every(({ scale }) => scale > 1)) changed.reverse();
    const isWhole = radius && !isFloat(x.dtype);
    let y = changed.reduce((each, stretch) => resized(each, stretch.dim, stretch), isWhole ? x.to('float64') : x);
    for (const stretch of crops ? changed : []) {
      const at = along(
        constant(
          times(stretch.to, (j) => snapped(locate(j, stretch))),
          'float64',
        ),
        y,
        stretch.dim,
      );
      y = where(at.lt(0).logicalOr(at.gt(stretch.from - 1)), outside, y).to(y.dtype);
    }
    return isWhole ? (x.dtype === 'uint8' ? y.clamp(0, 255) : y).round().to(x.dtype) : y;
  };
}

function upsample(node: Node) {
  const f = resize(node, true);
  const first =
    node.opset < 7 && node.has('width_scale') ? [1, 1, node.float('height_scale'), node.float('width_scale')] : [];
  return (x: Tensor, scales: Numbers = first) => f(x, [], scales);
}

function roiAlign(node: Node) {
  const shifts = { half_pixel: 0.5, output_half_pixel: 0 };
  const shift = node.choice(
    'coordinate_transformation_mode',
    shifts,
    node.opset < 16 ? 'output_half_pixel' : undefined,
  );
  const isMean = node.choice('mode', { avg: true, max: false });
  const bins = [node.int('output_height', 1), node.int('output_width', 1)];
  const [ratio, scale] = [node.int('sampling_ratio', 0), node.float('spatial_scale', 1)];

  /** Cuts dim `1 + 2 * d` into bins, each with two taps for every sample in it. */
  function binned(image: Tensor, d: number, [start, end]: Numbers): Tensor {
    const [dim, extent] = [1 + 2 * d, image.shape[1 + 2 * d]];
    const span = shift ? fround(end - start) : max(fround(end - start), 1);
    const samples = max(ratio || ceil(fround(span / bins[d])), 0);
    const taps = times(bins[d] * (samples || 1), (k): Tap[] => {
      const at = start + ((k + 0.5) * span) / (bins[d] * (samples || 1));
      const weight = !samples || at < -1 || at > extent ? 0 : isMean ? 1 / samples : 1;
      const inside = min(max(at, 0), extent - 1);
      return [
        [floor(inside), weight * (1 - (inside % 1))],
        [floor(inside) + 1, weight * (inside % 1)],
      ];
    });
    return tapped(image, dim, taps.flat()).unflatten(dim, [bins[d], -1]);
  }

  return (x: Tensor, rois: Numbers, images: Numbers) => {
    expect(x.ndim === 4 && rois.length === 4 * images.length, 'RoiAlign takes images, and four numbers for each box');
    const crops = images.map((image, i) => {
      const [left, top, right, bottom] = rois.slice(4 * i, 4 * i + 4).map((at) => fround(fround(at * scale) - shift));
      const taps = binned(binned(x.select(0, image), 0, [top, bottom]), 1, [left, right]);
      return isMean ? taps.sum([2, 4]) : taps.max([2, 4]);
    });
    return crops.length ? stack(crops) : zeros([0, x.shape[1], ...bins], { dtype: x.dtype });
  };
}

export const resampling: Operators = {
  Resize: ['data roi? scales? sizes?', (node) => (node.opset < 11 ? upsample(node) : resize(node, false))],
  Upsample: ['data scales?', upsample],
  RoiAlign: ['data rois batch_indices', roiAlign],
  GridSample: [
    'data data',
    (node) => {
      const modes = {
        linear: 'bilinear',
        bilinear: 'bilinear',
        nearest: 'nearest',
        cubic: 'bicubic',
        bicubic: 'bicubic',
      } as const;
      const options = {
        mode: node.choice('mode', modes),
        paddingMode: node.choice('padding_mode', {
          zeros: 'zeros',
          border: 'border',
          reflection: 'reflection',
        } as const),
        alignCorners: node.flag('align_corners'),
      };
      return (x: Tensor, grid: Tensor) => gridSample(x, grid, options);
    },
  ],
  AffineGrid: [
    'data size',
    (node) => {
      const alignCorners = node.flag('align_corners');
      return (theta: Tensor, size: Numbers) => affineGrid(theta, size, { alignCorners });
    },
  ],
};
