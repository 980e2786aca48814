// Branches and loops, that of a recurrent layer among them.
import { constant, emit, type Graph, graphOf, op, range, scalar, sub, type Value, variable } from '../graph.js';
import type { Forms } from './form.js';

const dtypesOf = ({ outputs }: Graph) => outputs.map(({ dtype }) => dtype);
const like = ({ dtype, shape }: Value) => variable(dtype, shape);
const shaped = (x: Value, shape: readonly number[]) => Object.assign(x, { shape });

/** `step` takes the carries and a row of each stack, and gives the next carries and more rows. */
function scan(carries: Value[], stacks: Value[], reverse: boolean, step: (inputs: Value[]) => Value[]): Value[] {
  const inputs = [...carries.map(like), ...stacks.map(({ dtype, shape }) => variable(dtype, shape.slice(1)))];
  const body = graphOf(inputs, () => step(inputs));
  const directions = (values: Value[]) => values.map(() => +reverse);
  const rows = body.outputs.slice(carries.length);
  const attributes = {
    body,
    num_scan_inputs: stacks.length,
    scan_input_directions: directions(stacks),
    ...(rows.length && { scan_output_directions: directions(rows) }),
  };
  return emit('Scan', [...carries, ...stacks], attributes, dtypesOf(body));
}

export const CONTROL: Forms = {
  cond([predicate, ...inputs], _, { bodies }) {
    const [then_branch, else_branch] = bodies.map((body) => graphOf([], () => body.write(inputs)));
    return emit('If', [predicate], { then_branch, else_branch }, dtypesOf(then_branch));
  },

  // The inputs are the carries, the stacks, and what the body closes over.
  scan(inputs, { length, reverse }, { bodies: [body], shapes }) {
    const carries = inputs.filter((_, i) => i < shapes.length && shapes[i].length === body.outputs[i].length);
    const stacks = inputs.filter(({ shape }, i) => shape.length > body.inputs[i].length);
    const varying = carries.length + stacks.length;
    // Scan counts its iterations by a stack.
    if (!stacks.length) stacks.push(shaped(range(length), [length]));
    return scan(carries, stacks, reverse, (own) => body.write([...own.slice(0, varying), ...inputs.slice(varying)]));
  },

  // The first carry says whether to go on. Where the engine would throw at maxSteps, Loop must not just stop.
  whileLoop(inputs, { maxSteps }, { bodies: [body], isChecked }) {
    const carries = inputs.slice(0, body.outputs.length);
    const own = carries.map(like);
    const graph = graphOf([variable('int32', []), variable('bool', []), ...own], () => {
      const next = body.write([...own, ...inputs.slice(own.length)]);
      return [next[0], ...next];
    });
    const bound = maxSteps === undefined || isChecked ? undefined : scalar(maxSteps);
    return emit('Loop', [bound, carries[0], ...carries], { body: graph }, dtypesOf(graph).slice(1));
  },

  // The body is the decomposition for a sequence of one step.
  recur([terms, weight, h0, c0, bias, projection, lengths], { reverse }, { decompose, shapes, dtype }) {
    const carries = c0 ? [h0, c0] : [h0];
    const [count, batch] = terms.shape;
    const left = lengths && shaped(sub(lengths, op('Unsqueeze', range(count), [1])), [count, batch]);
    const sweep = (pick: (results: Value[]) => Value[]) =>
      scan(carries, left ? [terms, left] : [terms], reverse, (inputs) => {
        const [h, c] = inputs.slice(0, carries.length);
        const [row, steps] = inputs.slice(carries.length);
        const sequence = shaped(op('Unsqueeze', row, [0]), [1, ...row.shape]);
        const results = decompose([sequence, weight, h, c, bias, projection, steps]).map((y) =>
          shaped(op('Squeeze', y, [0]), y.shape.slice(1)),
        );
        return [...results.slice(0, carries.length), ...pick(results)];
      }).slice(carries.length);
    // Only a backward pass reads the gates, so they have a loop of their own, which is dropped otherwise.
    const [h, c = constant([0], dtype, shapes[1])] = sweep((results) => results.slice(0, carries.length));
    return [h, c, ...sweep((results) => [results[2]])];
  },
};
