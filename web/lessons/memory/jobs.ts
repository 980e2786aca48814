import * as wg from 'wengert';
import { numberOf, parseFormula } from '../../formula/formula';
import { formatBytes, formatNumber } from '../../ui/format';
import { HIDDEN_LAYER } from '../kit/inputs';
import { digitsToTell, right, wrong } from '../kit/judging';

const [BATCH, WIDTH] = HIDDEN_LAYER.h;

/** For each operation of a layer, what it made and what its backward rule will read. */
export function listSaved(formula: string) {
  const program = parseFormula(formula, ['h', 'w'], HIDDEN_LAYER);
  const [h, w] = Object.values(HIDDEN_LAYER).map((shape) =>
    wg.tensor(wg.randn(shape).data(), { shape, requiresGrad: true }),
  );
  const before = wg.memory().bytes;
  const tape = new wg.Tape();
  wg.scope(() => void tape.run(() => program.run({ h, w })));
  const held = wg.memory().bytes - before;

  const operations = tape.operations();
  const names = new Map(operations.map(({ output }, i) => [output.key, `v${i + 1}`])).set(h.key, 'h').set(w.key, 'w');
  const nameOf = (tensor: wg.Tensor) =>
    names.get(tensor.key) ?? (tensor.size === 1 ? formatNumber(tensor.item()) : 'a constant');
  const rows = operations.map(({ op, inputs, output, saved }) => ({
    statement: `${nameOf(output)} = ${op}(${inputs.map(nameOf).join(', ')})`,
    reads: [...new Set(saved.map(nameOf))],
  }));
  return { rows, held };
}

/** Takes the gradient of `depth` layers, checkpointed `segment` at a time, or not at all if that is 0. */
function measure(depth: number, segment: number) {
  return wg.scope(() => {
    wg.manualSeed(1);
    const [input, weights] = [wg.randn([BATCH, WIDTH]), wg.randn([WIDTH, WIDTH]).div(Math.sqrt(WIDTH))];
    const before = wg.memory().bytes;
    const held = [0];
    const note = () => held.push(wg.memory().bytes - before);
    // It changes nothing. Its rule is a place to stand while the backward pass goes by.
    const probe = wg.customOp({
      name: 'probe',
      forward: (w) => w,
      backward: (g) => {
        note();
        return [g];
      },
    });

    /** Applies `count` functions in turn. Each value is let go once it is used, so that only the tape can hold it. */
    function chain(first: wg.Tensor, count: number, apply: (h: wg.Tensor, i: number) => wg.Tensor): wg.Tensor {
      let h = first;
      for (let i = 0; i < count; i++) {
        const used = h;
        h = wg.scope(() => apply(used, i));
        if (used !== first) used.dispose();
      }
      return h;
    }
    const layers = (first: wg.Tensor, w: wg.Tensor, count: number) =>
      chain(first, count, (h) => {
        const next = h.matmul(probe(w)).tanh();
        note();
        return next;
      });
    const segments = (w: wg.Tensor) =>
      chain(input, Math.ceil(depth / segment), (h, i) =>
        wg.checkpoint(layers)(h, w, Math.min(segment, depth - i * segment)),
      );
    const loss = (w: wg.Tensor) => (segment ? segments(w) : layers(input, w, depth)).sum();

    wg.resetPeakMemory();
    const { result, ops } = wg.profile(() => wg.grad(loss)(weights));
    const peak = wg.memory().peakBytes - before;
    return { held, peak, products: ops.find(({ op }) => op === 'matmul')?.calls ?? 0, gradient: result };
  });
}

export function weigh({ depth, segment }: { depth: number; segment: number }) {
  const [{ gradient: a, ...plain }, { gradient: b, ...checkpointed }] = [measure(depth, 0), measure(depth, segment)];
  return { depth, plain, checkpointed, difference: a.sub(b).norm().div(a.norm()).item() };
}

export function checkSegment(answer: string) {
  const [depth, budget] = [200, 1.2e6];
  const segment = numberOf(answer);
  if (!Number.isInteger(segment) || segment < 1 || segment > depth)
    return wrong(
      `A segment is a whole number of layers from 1 to ${depth}, and this is ${formatNumber(segment, digitsToTell(segment, Math.round(segment)))}.`,
    );
  const { peak } = measure(depth, segment);
  const found = `The peak was ${formatBytes(peak)}.`;
  if (peak <= budget) return right(`${found} With no checkpoints it is ${formatBytes(measure(depth, 0).peak)}.`);
  // Each segment keeps its input, and the one that is run again holds two tensors for each of its layers.
  const isTooShort = depth / segment > 2 * segment;
  return wrong(
    `${found} ${isTooShort ? `The segments are too short: the inputs of all ${Math.ceil(depth / segment)} are kept.` : 'The segments are too long: all of one is held while it is run again.'}`,
  );
}
