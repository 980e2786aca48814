// What runs in the sandbox, after the learner's code. Each function is sent there as its own text, so it can use
// nothing from outside itself.
import type * as Engine from 'wengert';
import type { Trial } from './trials';

interface Value {
  data: number;
  grad: number;
  back(): void;
}

/** The learner's tape, and their functions by name. */
type Own = { tape: Value[] } & Record<string, (...operands: unknown[]) => Value>;

type Numbers = Record<string, number>;

/** Where a trial leaves each value. */
export interface Ending {
  data: Numbers;
  grad: Numbers;
}

export interface Observed extends Ending {
  /** The values whose rules ran in the last pass, in order, each with every gradient as its rule found it. */
  ran: { name: string; grad: Numbers }[];
  isTapeChanged: boolean;
}

/** Runs a trial on the learner's functions. It throws, in words for the learner, if they give what is not a value. */
export function observe(own: Own, { inputs, lines, grads, back, passes = [], descent }: Trial): Observed {
  const values: Record<string, Value> = {};
  const ran: Observed['ran'] = [];

  function need(holds: unknown, why: string): void {
    if (!holds) throw new Error(why);
  }

  function numberIn(name: string, field: 'data' | 'grad'): number {
    const held: unknown = values[name][field];
    const kind = typeof held === 'string' ? `the text "${held.slice(0, 40)}"` : held ? `of type ${typeof held}` : held;
    need(
      typeof held === 'number',
      `${name}.${field} should be a number, and it is ${kind}. A value is an object, so do arithmetic on its .data and its .grad.`,
    );
    return held as number;
  }
  const read = (field: 'data' | 'grad') =>
    Object.fromEntries(Object.keys(values).map((name) => [name, numberIn(name, field)]));

  function keep(name: string, call: string, made: Value): void {
    need(made !== undefined, `${call} gave undefined. It must return the value that it makes.`);
    need(
      made && typeof made === 'object',
      `${call} gave ${made}, where a value is needed: an object with data, grad and back.`,
    );
    need(
      ['data', 'grad'].every((field) => field in made),
      `What ${call} gave needs the fields data and grad.`,
    );
    need(
      typeof made.back === 'function',
      `What ${call} gave needs a function called back, even one that does nothing.`,
    );
    need(!Object.values(values).includes(made), `${call} gave a value that was there before. It must make a new one.`);
    need(
      own.tape.at(-1) === made,
      `What ${call} gave is not at the end of the tape. Every value must be put there as it is made.`,
    );
    need(
      own.tape.indexOf(made) === own.tape.length - 1,
      `What ${call} gave is on the tape twice, so its rule would run twice.`,
    );
    values[name] = made;
    const rule = made.back;
    made.back = (...given) => {
      // Left to the time limit, an endless loop would fill the memory with these records.
      need(ran.length < 10_000, `${name}.back() is called again and again. Look for a loop that never ends.`);
      ran.push({ name, grad: read('grad') });
      return rule.apply(made, given);
    };
  }

  need(Array.isArray(own.tape), 'The tape must be an array.');
  own.tape.length = 0;
  for (const [name, data] of Object.entries(inputs)) keep(name, `value(${data})`, own.value(data));
  for (const line of lines) {
    const [name, op, ...operands] = line.match(/\w+/g) as string[];
    keep(name, line.split(' = ')[1], own[op](...operands.map((operand) => values[operand])));
    need(
      operands.every((operand) => values[operand].grad === 0),
      `${op} changed a gradient at once, before out.grad was known. Do that inside out.back, which is called later.`,
    );
  }
  for (const [name, grad] of Object.entries(grads)) values[name].grad = grad;

  const written = [...own.tape];
  let isTapeChanged = false;
  if (back) values.out.back();
  need(
    ran.length <= 1,
    'Your rule calls back() on an operand, which may have more shares to come. Only add to its grad: the backward pass will run each rule in its turn.',
  );
  for (const name of passes) {
    isTapeChanged ||= written.some((value, i) => own.tape[i] !== value);
    ran.length = 0;
    own.backward(values[name]);
  }
  if (descent)
    own.descend(
      descent.weights.map((name) => values[name]),
      descent.rate,
    );
  return { data: read('data'), grad: read('grad'), ran, isTapeChanged };
}

/** Runs a trial on the engine. It gives no gradients after a step of descent. */
export function expect(wg: typeof Engine, { inputs, lines, grads, back, passes, descent }: Trial): Ending {
  const float64 = (data: number) => wg.tensor(data, { dtype: 'float64' });
  const map = <From, To>(record: Record<string, From>, f: (item: From, name: string) => To) =>
    Object.fromEntries(Object.entries(record).map(([name, item]) => [name, f(item, name)]));

  const calls = lines.map((line) => line.match(/\w+/g) as [string, 'add' | 'mul' | 'tanh', string, string]);

  // A nudge of 0 is added to every value. The gradient of the nudge is that of the value.
  const names = [...Object.keys(inputs), ...calls.map(([name]) => name)];
  const zeros = Object.fromEntries(names.map((name) => [name, float64(0)]));
  function run(nudges: typeof zeros) {
    const values = map(inputs, (data, name) => nudges[name].add(data));
    for (const [name, op, a, b] of calls)
      values[name] = (op === 'tanh' ? values[a].tanh() : values[a][op](values[b])).add(nudges[name]);
    return values;
  }

  const start = run(zeros);
  const data = map(start, (tensor) => tensor.item());
  if (descent) {
    for (const name of descent.weights) {
      const weight = wg.parameter(start[name]);
      new wg.optim.SGD({ weight }, { lr: descent.rate }).step({ weight: float64(grads[name]) });
      data[name] = weight.item();
    }
    return { data, grad: {} };
  }
  const from = back ? 'out' : passes?.at(-1);
  if (!from) return { data, grad: map(inputs, () => 0) };
  const seeded = (nudges: typeof zeros) => run(nudges)[from].mul(grads[from] ?? 1);
  const shares = wg.grad(seeded, { allowZero: true })(zeros);
  const held = { ...grads, [from]: 0 };
  return { data, grad: map(shares, (share, name) => (held[name] ?? 0) + share.item()) };
}
