import * as wg from 'wengert';
import { numbersOf } from '../../formula/curve';
import { LINEAR_LAYER } from '../kit/inputs';
import { answerProgram, contrast, firstDifference, gradientIn, randomTensors, right, wrong } from '../kit/judging';

export interface Values {
  data: number[];
  shape: readonly number[];
  /** For indices: each is a whole number below this. */
  below?: number;
}

const valuesOf = (tensor: wg.Tensor): Values => ({ data: numbersOf(tensor), shape: tensor.shape });

/** Runs `y = expression`, and takes the gradient `g` of y back to the input `wrt`. */
export function pullBack({
  expression,
  tensors,
  wrt,
}: {
  expression: string;
  tensors: Record<string, Values>;
  wrt: string;
}) {
  const { g, ...inputs } = Object.fromEntries(
    Object.entries(tensors).map(([name, { data, shape, below }]) => [
      name,
      wg.tensor(data, { shape, dtype: below ? 'int32' : 'float32' }),
    ]),
  );
  const declarations = Object.entries(inputs).map(
    ([name, { shape, dtype }]) => `input ${name}: [${shape}]${dtype === 'int32' ? ' int' : ''}`,
  );
  const program = wg.parseProgram([...declarations, `y = ${expression}`].join('\n'));
  const f = (input: wg.Tensor) => program.run({ ...inputs, [wrt]: input }).y;
  const [y, pullback] = wg.vjp(f, inputs[wrt]);
  // weights[i][j] is how much of g's element j goes into the gradient's element i.
  const weights = wg.jacrev(f)(inputs[wrt]).reshape([y.size, -1]).transpose(0, 1).toArray() as number[][];
  return { y: valuesOf(y), gradient: valuesOf(pullback(g)[0]), weights };
}

export function checkLayer(answer: string) {
  const { x, w, b, g } = randomTensors(LINEAR_LAYER);
  const results = answerProgram(answer, LINEAR_LAYER).run({ x, w, b, g });
  const [dw, db] = wg.vjp((w: wg.Tensor, b: wg.Tensor) => x.matmul(w).add(b), w, b)[1](g);
  const asked = [
    { name: 'w', input: w, truth: dw, advice: 'Each w[i, j] multiplies column i of x, and lands in column j of y.' },
    {
      name: 'b',
      input: b,
      truth: db,
      advice: 'Each b[i, 0] is copied along row i of y, so it gets the sum of that row of g.',
    },
  ];
  for (const { name, input, truth, advice } of asked) {
    const [given, wanted] = [gradientIn(results, name, input).data(), truth.data()];
    const miss = firstDifference(given, wanted);
    if (miss < 0) continue;
    const place = `d${name}[${Math.floor(miss / input.shape[1])}, ${miss % input.shape[1]}]`;
    const [yours, engines] = contrast(given[miss], wanted[miss]);
    const found = `on random inputs your ${place} is ${yours}, and the engine's is ${engines}`;
    return wrong(`${name === 'b' ? 'dw is right. ' : ''}The shape of d${name} fits, but ${found}. ${advice}`);
  }
  return right(
    `On random inputs, all ${dw.size + db.size} numbers match the engine's. You have written the backward pass of a linear layer.`,
  );
}
