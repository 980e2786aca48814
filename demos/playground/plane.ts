// The plane that the picture shows, and what the network does on it.
import * as wg from 'wengert';
import type { Axis, PlaygroundView, Point } from './demo';
import { type Dataset, standardize, type Variable } from './examples';
import type { Network } from './model';

const ANSWERS_SIDE = 112;
const NEURONS_SIDE = 32;
const SHOWN = { train: 1800, heldOut: 600 };
const FITTED_ROWS = 2000;
const MARGIN = 0.06;

function axisOf({ name, values, range }: Variable): Axis {
  if (range) return { name, min: range[0], max: range[1] };
  let [min, max] = [Infinity, -Infinity];
  for (let i = 0; i < values.length; i++) [min, max] = [Math.min(min, values[i]), Math.max(max, values[i])];
  const margin = MARGIN * max - MARGIN * min || Math.abs(max) || 1;
  return { name, min: min - margin, max: max + margin };
}

/** Each input as a + b u + c v, by least squares, where u and v are two of the inputs. Gives [3, inputs]. */
function fitPlane(x: wg.Tensor, across: number, up: number): wg.Tensor {
  const mean = x.mean(0);
  const centred = x.sub(mean);
  const [u, v] = [across, up].map((input) => centred.select(1, input).matmul(centred).div(x.shape[0]).data());
  const [uu, uv, vv] = [u[across], u[up], v[up]];
  const determinant = uu * vv - uv * uv;
  const slopes = Array.from(u, (_, j) => {
    if (j === across || j === up) return j === across ? [1, 0] : [0, 1];
    if (determinant > 1e-6) return [(vv * u[j] - uv * v[j]) / determinant, (uu * v[j] - uv * u[j]) / determinant];
    return [u[j] / (uu || 1), 0];
  });
  const means = mean.data();
  return wg.tensor(slopes.map(([b, c], j) => [means[j] - b * means[across] - c * means[up], b, c])).transpose(0, 1);
}

/**
 * It spans two inputs. Any others take the values that the training rows make likeliest at each place, so that the plane
 * passes through the data. With one input, the second axis is the target.
 */
export class Plane {
  readonly #dataset: Dataset;
  readonly #inputs: number[];
  readonly #axes: [Axis, Axis];
  readonly #points: Point[];

  constructor(dataset: Dataset, axes: [number, number]) {
    const { inputs, target, targetScale } = dataset;
    this.#dataset = dataset;
    const fit = axes[0] !== axes[1] && axes.every((axis) => axis < inputs.length);
    this.#inputs = inputs.length === 1 ? [0, 0] : fit ? axes : [0, 1];
    const across = inputs[this.#inputs[0]];
    const up = inputs.length === 1 ? target : inputs[this.#inputs[1]];
    this.#axes = [axisOf(across), axisOf(up)];
    this.#points = (['train', 'heldOut'] as const).flatMap((part) =>
      dataset[part].rows.slice(0, SHOWN[part]).map((row) => ({
        x: across.values[row],
        y: up.values[row],
        value: standardize(target.values[row], targetScale),
        isHeldOut: part === 'heldOut',
      })),
    );
  }

  view(network: Network): Pick<PlaygroundView, 'axes' | 'points' | 'answers' | 'margins' | 'curve' | 'neurons'> {
    const { train, inputs, classes, targetScale } = this.#dataset;
    const plane = fitPlane(train.x.slice(0, 0, FITTED_ROWS), this.#inputs[0], this.#inputs[1]);
    const hidden: wg.Tensor[] = [];
    network.forward(this.#grid(NEURONS_SIDE).matmul(plane), hidden);
    const floats = (tensor: wg.Tensor) => tensor.to('float32').data() as Float32Array;
    const neurons = hidden.map((layer) => layer.split(1, 1).map(floats));
    const shown = { axes: this.#axes, points: this.#points, neurons };

    const output = network.forward(this.#grid(ANSWERS_SIDE).matmul(plane));
    if (classes) {
      const best = output.softmax(1).topk(2, 1).values;
      return { ...shown, answers: floats(output.argmax(1)), margins: floats(best.select(1, 0).sub(best.select(1, 1))) };
    }
    const answers = floats(output);
    const inUnits = (value: number) => value * targetScale.deviation + targetScale.mean;
    return {
      ...shown,
      answers,
      curve: inputs.length === 1 ? Array.from(answers.slice(0, ANSWERS_SIDE), inUnits) : undefined,
    };
  }

  /** The centres of a square's cells, row by row from the top, as [1, u, v] in standardised units. */
  #grid(side: number): wg.Tensor {
    const shares = wg.linspace(0.5 / side, 1 - 0.5 / side, side);
    const [u, v] = this.#axes.map(({ min, max }, i) => {
      const [from, to] = [min, max].map((end) => standardize(end, this.#dataset.inputScales[this.#inputs[i]]));
      return shares.mul(to - from).add(from);
    });
    const planes = [wg.ones([side]), u, v.flip([0]).unsqueeze(1)].map((values) => values.expand([side, side]));
    return wg.stack(planes, 2).reshape([-1, 3]);
  }
}
