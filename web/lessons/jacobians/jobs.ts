import * as wg from 'wengert';
import { numbersOf } from '../../formula/curve';
import { float64, numberOf } from '../../formula/formula';
import { formatNumber } from '../../ui/format';
import { agree, digitsToTell, firstDifference, randomTensors, right, wrong } from '../kit/judging';
import { readSeed } from './seed';

export type Mode = 'forward' | 'reverse';

/** A small layer, and one pass through it in each mode. */
function layer(inputs: number, outputs: number) {
  const { w, x } = randomTensors({ w: [outputs, inputs], x: [inputs] });
  const f = (x: wg.Tensor) => w.matmul(x.mul(0.5)).tanh();
  return {
    forward: (seed: wg.Tensor) => wg.jvp(f, [x], [seed])[1],
    reverse: (seed: wg.Tensor) => wg.vjp(f, x)[1](seed)[0],
  };
}

/** The Jacobian twice over: from a forward pass for each column, and from a reverse pass for each row. */
export function jacobians({ inputs, outputs }: { inputs: number; outputs: number }) {
  const { forward, reverse } = layer(inputs, outputs);
  const units = (size: number) =>
    Array.from({ length: size }, (_, i) => wg.eye(size, { dtype: 'float64' }).select(0, i));
  return {
    inputs,
    outputs,
    forward: numbersOf(wg.stack(units(inputs).map(forward), 1)),
    reverse: numbersOf(wg.stack(units(outputs).map(reverse), 0)),
  };
}

export interface Pass {
  mode: Mode;
  seed: string;
}

const SIZES = { forward: 3, reverse: 4 };
const listed = (tensor: wg.Tensor, digits = 3) =>
  `[${numbersOf(tensor)
    .map((value) => formatNumber(value, digits))
    .join(', ')}]`;

function checkPass({ mode, seed }: Pass, wanted: { mode: Mode; seed: number[] }, whyThatMode: string) {
  const given = float64(readSeed(seed).entries.map(numberOf));
  if (given.size !== SIZES[mode]) {
    return wrong(
      `A ${mode} pass starts from one number for each ${mode === 'forward' ? 'input' : 'output'}, so it needs ${SIZES[mode]}, and you gave ${given.size}.${mode === wanted.mode ? '' : ` ${whyThatMode}`}`,
    );
  }
  const passes = layer(SIZES.forward, SIZES.reverse);
  const [got, truth] = [passes[mode](given), passes[wanted.mode](float64(wanted.seed))];
  if (agree(got, truth)) return right(`One pass gives ${listed(got)}, and the Jacobian was never built.`);
  const miss = firstDifference(got.data(), truth.data());
  const digits = mode === wanted.mode ? digitsToTell(got.data()[miss], truth.data()[miss], 3) : 3;
  return wrong(
    `Your pass gives ${listed(got, digits)}, and the answer is ${listed(truth, digits)}. ${mode === wanted.mode ? 'The mode is right, so look at the seed. Places count from 0.' : whyThatMode}`,
  );
}

export const checkGradientPass = (answer: Pass) =>
  checkPass(
    answer,
    { mode: 'reverse', seed: [1, 0, -1, 0] },
    'A gradient has a number for each input, and a forward pass ends at the outputs.',
  );

export const checkDirectionPass = (answer: Pass) =>
  checkPass(
    answer,
    { mode: 'forward', seed: [0, 2, -1] },
    'You want a number for each output, and a reverse pass ends at the inputs.',
  );
