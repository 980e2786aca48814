// Finds the patterns of patterns.ts among a graph's steps, and puts one step in the place of each.
import type { Tensor } from '../tensor/tensor.js';
import { FLOAT } from './model.js';
import { type Pattern, patterns, SETTINGS, type Term } from './patterns.js';
import { runnerOf, type Step } from './steps.js';

/** What is known of the whole model. */
export interface Facts {
  opset: number;
  types: ReadonlyMap<string, number>;
  /** The constants of one element. */
  scalars: ReadonlyMap<string, { value: number; ndim: number }>;
}

interface Match {
  words: Readonly<Record<string, string | number>>;
  steps: readonly Step[];
  /** The most dims that one of its constants has. */
  ndim: number;
}

/** Lets each node read past an Identity, or a Cast that changes nothing. Those that are then of no use are dropped. */
function withoutCopies(steps: Step[], outputs: string[], { types }: Facts): Step[] {
  const originals = new Map<string, string>();
  const original = (name: string) => originals.get(name) ?? name;
  const needed = new Set(outputs);
  const bypassing = steps.map((step) => {
    const { opType, input, output } = step.node;
    if (/^(Identity|Cast|CastLike)$/.test(opType ?? '') && types.get(input[0]) === types.get(output[0]))
      originals.set(output[0], original(input[0]));
    // A subgraph goes on reading the names that it has.
    const reads = [...input.filter(Boolean).map(original), ...step.reads.slice(input.filter(Boolean).length)];
    return { ...step, node: { ...step.node, input: input.map(original) }, reads };
  });
  const isNeeded = ({ node, reads }: Step) =>
    node.output.some((name) => needed.has(name)) && reads.every((name) => needed.add(name));
  return bypassing.reverse().filter(isNeeded).reverse();
}

function operandsOf({ node: { opType = '', input, attribute } }: Step, opset: number): (string | number)[] {
  const settings = Object.entries(SETTINGS[opType] ?? {}).map(([name, fallback], at) => {
    const given = attribute.find((each) => each.name === name);
    if (!given) return input[at + 1] || (opType === 'Softmax' ? (opset < 13 ? 1 : -1) : fallback);
    return given.ints.length > 1 ? NaN : (given.ints[0] ?? (given.f || given.i || 0));
  });
  return settings.length ? [input[0], ...settings] : input;
}

function fused(root: Step, { words, steps, ndim }: Match, fuse: Pattern[1]): Step {
  const entries = Object.entries(words);
  const named = entries.filter((entry): entry is [string, string] => entry[0][0] !== '#');
  const numbers = Object.fromEntries(entries.map(([word, value]) => [word.slice(1), value as number]));
  const input = named.map(([, name]) => name);
  const spelledOut = runnerOf([...new Set(steps)], input, root.node.output);
  return {
    node: { ...root.node, opType: `fused ${root.node.opType}`, input },
    reads: input,
    run(given, context) {
      const inputs = given as Tensor[];
      const tensors = Object.fromEntries(named.map(([word], at) => [word, inputs[at]]));
      const first = tensors.x ?? tensors.q;
      const y = ndim <= first.ndim && inputs.every(({ dtype }) => dtype === first.dtype) && fuse(tensors, numbers);
      return y ? [y] : spelledOut(inputs, context);
    },
  };
}

export function fuseSteps(all: Step[], outputs: string[], facts: Facts): Step[] {
  const steps = withoutCopies(all, outputs, facts);
  const places = new Map(steps.map(({ node }, at) => [node.output[0], at]));
  const readers = new Map<string, number>();
  const count = (names: readonly string[], by: number, counts = readers) => {
    for (const name of names) counts.set(name, (counts.get(name) ?? 0) + by);
  };
  count([...outputs, ...steps.flatMap(({ reads }) => reads)], 1);

  /** Every way in which the operand is the term. The steps come in an order in which they can run. */
  function* matches(term: Term, operand: string | number, match: Match): Generator<Match> {
    if (typeof term !== 'object') {
      const isNumber = typeof term === 'number' || term[0] === '#';
      const scalar = typeof operand === 'number' ? { value: operand, ndim: 0 } : facts.scalars.get(operand);
      const found = isNumber ? (scalar?.value ?? NaN) : operand;
      const wanted = typeof term === 'number' ? Math.fround(term) : (match.words[term] ?? found);
      const words = typeof term === 'number' ? match.words : { ...match.words, [term]: found };
      if (found === wanted) yield { ...match, words, ndim: Math.max(match.ndim, (isNumber && scalar?.ndim) || 0) };
      return;
    }
    const [op, ...terms] = term;
    if (op === '|') for (const each of terms) yield* matches(each, operand, match);
    const step = steps[places.get(operand as string) ?? -1];
    if (step?.node.opType !== op || step.node.attribute.some(({ name }) => name === 'broadcast')) return;
    const operands = operandsOf(step, facts.opset);
    function* from(at: number, order: typeof operands, before: Match): Generator<Match> {
      if (at === terms.length) yield { ...before, steps: [...before.steps, step] };
      else for (const next of matches(terms[at], order[at], before)) yield* from(at + 1, order, next);
    }
    yield* from(0, operands, match);
    if (op === 'Add' || op === 'Mul') yield* from(0, [operands[1], operands[0]], match);
  }

  const gone = new Set<Step>();
  for (const [term, fuse] of patterns()) {
    // From the end, so that a pattern takes all of its optional steps.
    for (let at = steps.length - 1; at >= 0; at--) {
      const root = steps[at];
      const [output] = root.node.output;
      if (gone.has(root) || facts.types.get(output) !== FLOAT) continue;
      for (const match of matches(term, output, { words: {}, steps: [], ndim: 0 })) {
        const inner = [...new Set(match.steps)];
        const reads = inner.flatMap((step) => step.reads);
        const isPrivate = ({
          node: {
            output: [name],
          },
        }: Step) =>
          name === output ||
          (readers.get(name) === reads.filter((read) => read === name).length &&
            !Object.values(match.words).includes(name));
        if (!inner.every(isPrivate)) continue;
        for (const step of inner) gone.add(step);
        steps[at] = fused(root, match, fuse);
        count(reads, -1);
        count(steps[at].reads, 1);
        break;
      }
    }
  }
  return steps.filter((step) => !gone.has(step));
}
