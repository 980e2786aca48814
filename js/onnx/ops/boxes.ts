// Non-maximum suppression, which runs on the host, since the size of its result depends on the data.
import type { Tensor } from '../../tensor/tensor.js';
import { INT64 } from '../model.js';
import type { Node, Operators } from '../operator.js';
import { constant, expect, type Numbers, times } from './dims.js';

/** The least and the largest coordinate, in each of two dims. */
type Box = Numbers[];

const { fround, max, min } = Math;

const area = ([[top, bottom], [left, right]]: Box) =>
  fround(max(fround(bottom - top), 0) * max(fround(right - left), 0));

function overlap(a: Box, b: Box): number {
  const shared = area(a.map(([low, high], d) => [max(low, b[d][0]), min(high, b[d][1])]));
  return fround(shared / fround(fround(area(a) + area(b)) - shared));
}

function nonMaxSuppression(node: Node) {
  node.gives(INT64);
  const isCentred = node.flag('center_point_box');
  return (boxes: Tensor, scores: Tensor, [most] = [0], [mostOverlap] = [0], [leastScore] = [-Infinity]) => {
    const [batch, classes, length] = scores.shape;
    expect(`${boxes.shape}` === `${[batch, length, 4]}`, 'NonMaxSuppression takes a box for each score');
    const [corners, values] = [boxes.data(), scores.data()];
    const all = times(
      batch * length,
      (i): Box =>
        [0, 1].map((d) => {
          const [p, q] = [corners[4 * i + d], corners[4 * i + d + 2]];
          return isCentred ? [fround(p - q / 2), fround(p + q / 2)] : [min(p, q), max(p, q)];
        }),
    );
    const rows = times(batch * classes, (row) => {
      const image = Math.floor(row / classes);
      const [score, box] = [(i: number) => values[row * length + i], (i: number) => all[image * length + i]];
      const kept: number[] = [];
      for (const i of times(length, (at) => at)
        .filter((at) => score(at) > leastScore)
        .sort((p, q) => score(q) - score(p)))
        if (kept.length < most && !kept.some((j) => overlap(box(i), box(j)) > mostOverlap)) kept.push(i);
      return kept.flatMap((i) => [image, row % classes, i]);
    });
    return constant(rows.flat()).reshape([-1, 3]);
  };
}

export const boxes: Operators = {
  NonMaxSuppression: ['fixed fixed max_output_boxes_per_class? iou_threshold? score_threshold?', nonMaxSuppression],
};
