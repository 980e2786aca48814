// The gallery.
import type { Nested } from 'wengert';
import { type State, stateOf, type Value } from './state';
import { fromNested } from './values';

export interface Example {
  title: string;
  /** What to look for, or to try. Code stands between backticks. */
  hint: string;
  state: State;
}

function example(
  title: string,
  hint: string,
  text: string,
  given: Record<string, Nested>,
  rest?: Partial<State>,
): Example {
  const values = Object.fromEntries(Object.entries(given).map(([name, nested]) => [name, fromNested(nested) as Value]));
  return { title, hint, state: stateOf({ program: `${text.trim().replace(/^ +/gm, '')}\n`, values, ...rest }) };
}

const GRADIENTS = [
  example(
    'A neuron',
    'Press play to watch the tape being written, and then read backward. Drag w sideways until the loss is zero: its gradient says which way to go.',
    `input x: []
     input w: []
     input b: []
     y = tanh(w * x + b)
     loss = (y - 0.5) ^ 2`,
    { x: 2, w: -0.5, b: 0.7 },
  ),
  example(
    'Fan-out',
    'x is used three times, so three shares of gradient come back to it and add up. Click x in the graph to see the sum.',
    `input x: []
     a = x * x
     b = sin(x)
     y = a * b`,
    { x: 1.5 },
  ),
  example(
    'Broadcasting',
    'Going forward, a row and a column are copied to fill the matrix. Going back, the gradients of the copies are summed.',
    `input x: [2, 3]
     input row: [3]
     input column: [2, 1]
     y = (x + row) * column
     total = sum(y)`,
    {
      x: [
        [1, 2, 3],
        [4, 5, 6],
      ],
      row: [-1, 0, 1],
      column: [[2], [-3]],
    },
  ),
  example(
    'Matmul',
    'The gradient of a product is two more products. Point at an element of da or db to see the row and the column that made it.',
    `input a: [2, 3]
     input b: [3, 2]
     c = a @ b
     loss = sum(c ^ 2) / 2`,
    {
      a: [
        [1, 2, -1],
        [0, -2, 3],
      ],
      b: [
        [1, -1],
        [2, 0],
        [1, 1],
      ],
    },
  ),
  example(
    'Softmax and cross-entropy',
    'The long way back ends in something short: the gradient of the logits is `p − target`. Raise a logit, or move the 1 in the target.',
    `input logits: [4]
     input target: [4]
     p = softmax(logits)
     loss = -sum(target * log(p))`,
    { logits: [2, 1, 0.1, -1], target: [0, 1, 0, 0] },
    { held: ['target'] },
  ),
  example(
    'An embedding',
    'Reading rows turns into adding to them. Row 2 is read twice and gets two shares, and rows that are not read get none. Change the ids.',
    `input table: [4, 2]
     input ids: [3] int
     rows = embedding(ids, table)
     loss = sum(rows ^ 2)`,
    {
      table: [
        [0.5, -1],
        [1.5, 2],
        [-2, 1],
        [1, 0.5],
      ],
      ids: [2, 0, 2],
    },
  ),
  example(
    'Attention',
    'One head over three tokens. The gradient reaches v directly, and q and k only through the softmax: make q large, and theirs fades.',
    `input q: [3, 2]
     input k: [3, 2]
     input v: [3, 2]
     scores = q @ transpose(k, 0, 1)
     p = softmax(scores / sqrt(2))
     out = p @ v
     loss = sum(out ^ 2)`,
    {
      q: [
        [1, 0],
        [0, 2],
        [-1, 1],
      ],
      k: [
        [1, -1],
        [0.5, 1],
        [-1, 0.5],
      ],
      v: [
        [1, 2],
        [-1, 0],
        [0.5, -2],
      ],
    },
  ),
];

const FAULTS = [
  example(
    'NaN',
    '`where` hides the NaN from y, but not from the gradient, since 0 times NaN is NaN. Mend it with `sqrt(where(x > 0, x, 1))`.',
    `input x: [3]
     root = sqrt(x)
     y = where(x > 0, root, 0)
     total = sum(y)`,
    { x: [4, -1, 1] },
  ),
  example(
    'NoGradient',
    '`round` is flat, so the gradient of w would be a useless zero. Pass it straight through: `steps = s + detach(round(s) - s)`.',
    `input w: []
     input x: []
     s = 4 * w
     steps = round(s)
     loss = (steps * x - 1) ^ 2`,
    { w: 0.7, x: 0.5 },
  ),
  example(
    'NotDifferentiated',
    'The rule of `rope` takes its tables as constants, so a gradient by the angle would be wrong. Untick angle, and x is answered.',
    `input x: [2]
     input angle: [2]
     y = rope(x, cos(angle), sin(angle))
     total = sum(y)`,
    { x: [1, 2], angle: [0.5, 0.5] },
  ),
  example(
    'UnknownOutput',
    'The output that is asked for, `loss`, is not a name in the program. Pick another, or add the line `loss = sum(y)`.',
    `input x: [3]
     y = x ^ 2`,
    { x: [1, -2, 3] },
    { output: 'loss' },
  ),
  example(
    'Shapeless',
    'The tape sees real tensors, but a backward program is written before there are any, and must know whether b is broadcast. Write `input b: []`.',
    `input x: [3]
     input b
     y = x + b
     loss = sum(y ^ 2)`,
    { x: [1, -2, 3], b: 0.5 },
  ),
  example(
    'Unrecognized',
    'Every unknown name is reported at once. Each comes with the nearest name that is known.',
    `input x: [3]
     hidden = sigmod(x)
     loss = sum(hiden)`,
    { x: [1, -2, 3] },
  ),
  example(
    'Parse',
    'The text is not a program, and the place is underlined. Take out the stray `*`.',
    `input x: []
     y = sin(x + * 2)`,
    { x: 1 },
  ),
];

export const GALLERY = { Gradients: GRADIENTS, 'When it fails': FAULTS };

export const EXAMPLES = Object.values(GALLERY).flat();

export const exampleOf = (program: string) => EXAMPLES.find(({ state }) => state.program === program);
