// What the neuron is to learn, on the learner's tape and on the engine.

type Example = [x1: number, x2: number, target: number];

/** w1, w2 and b. */
export const FIRST_WEIGHTS = [-0.5, 0.2, 0.1];

/** It runs after the learner's functions. */
export const TRAINING = `function train(examples, rate, steps) {
  tape.length = 0;
  const [w1, w2, b] = [${FIRST_WEIGHTS.map((w) => `value(${w})`).join(', ')}];
  const neuron = (x1, x2) =>
    tanh(add(add(mul(w1, value(x1)), mul(w2, value(x2))), b));

  const losses = [];
  while (losses.length < steps) {
    tape.length = 3; // keep the weights, and forget the rest
    let loss = value(0);
    for (const [x1, x2, target] of examples) {
      const error = add(neuron(x1, x2), value(-target));
      loss = add(loss, mul(error, error));
    }
    losses.push(loss.data);
    backward(loss);
    descend([w1, w2, b], rate);
  }
  const answers = examples.map(([x1, x2]) => neuron(x1, x2).data);
  return { losses, answers };
}`;

export const TRAINING_STEPS = 60;
export const RATES = [0.003, 0.01, 0.03, 0.1];

const truthTable = (...targets: number[]) => targets.map((t, i): Example => [i < 2 ? -1 : 1, i % 2 ? 1 : -1, t]);

/** 1 is true, and -1 is false. */
export const TASKS = { AND: truthTable(-1, -1, -1, 1), OR: truthTable(-1, 1, 1, 1), XOR: truthTable(-1, 1, 1, -1) };
export type Task = keyof typeof TASKS;

export interface Settings {
  task: Task;
  rate: number;
}
