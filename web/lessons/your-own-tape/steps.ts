// The functions that the learner writes, in order. Each sees those before it.

export const STEPS = ['value', 'add', 'mul', 'tanh', 'backward', 'descend'] as const;
export type Step = (typeof STEPS)[number];

/** The text of each function. */
export type Code = Record<Step, string>;

export const STARTS: Code = {
  value: `const tape = [];

function value(data) {
  const v = { data, grad: 0, back() {} };
  // Put v on the tape, and return it.
}`,
  add: `function add(a, b) {
  const out = value(a.data + b.data);
  out.back = () => {
    // Give a and b their shares of out.grad.
  };
  return out;
}`,
  mul: `function mul(a, b) {
  // Make the result, give it a rule, and return it.
}`,
  tanh: `function tanh(a) {
  // Math.tanh gives the number.
}`,
  backward: `function backward(out) {
  // Clear, seed, and run the rules.
}`,
  descend: `function descend(weights, rate) {
  // Move each weight a little way downhill.
}`,
};

export const SOLUTIONS: Code = {
  value: `const tape = [];

function value(data) {
  const v = { data, grad: 0, back() {} };
  tape.push(v);
  return v;
}`,
  add: `function add(a, b) {
  const out = value(a.data + b.data);
  out.back = () => {
    a.grad += out.grad;
    b.grad += out.grad;
  };
  return out;
}`,
  mul: `function mul(a, b) {
  const out = value(a.data * b.data);
  out.back = () => {
    a.grad += b.data * out.grad;
    b.grad += a.data * out.grad;
  };
  return out;
}`,
  tanh: `function tanh(a) {
  const out = value(Math.tanh(a.data));
  out.back = () => {
    a.grad += (1 - out.data ** 2) * out.grad;
  };
  return out;
}`,
  backward: `function backward(out) {
  for (const v of tape) v.grad = 0;
  out.grad = 1;
  for (let i = tape.length - 1; i >= 0; i--) tape[i].back();
}`,
  descend: `function descend(weights, rate) {
  for (const w of weights) w.data -= rate * w.grad;
}`,
};

/** `text` in place of a step's code. What the learner wrote stays under it, as comments. */
export function replaced(step: Step, written: string, text: string): string {
  const given = [SOLUTIONS[step], STARTS[step]].find((one) => written.startsWith(one)) ?? '';
  const own = written.slice(given.length).trim();
  return own ? `${text}\n\n${own.replace(/^(?!\/\/)/gm, '// ')}` : text;
}
