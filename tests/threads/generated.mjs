// The code that jit generates, on any platform and any number of threads. It runs in Node and in a page.
import { interpreted } from '../../dist/compile/codegen.js';
import * as wg from '../../dist/index.js';
import { compareWithInterpreter } from '../engine/codegen.mjs';
import { digest, withHelp } from './workload.mjs';

const table = (a, b) => a.unsqueeze(1).sub(b).square().add(1).rsqrt();
const gravity = (p) => p.unsqueeze(1).sub(p).square().sum(2).add(0.01).rsqrt().sum();

/** Each is large enough to be split, at sizes that are no multiple of a vector. None has a fused multiply-add. */
const LOOPS = {
  map: [(x) => x.mul(3).add(1).sqrt().div(x.add(2)), [400_003]],
  'map of two dims': [table, [701], [523]],
  'mask of two dims': [(a, b) => table(a, b).gt(0.9), [701], [523]],
  stencil: [
    (x) =>
      x
        .slice(1, 2)
        .add(x.slice(1, 0, -2))
        .sub(x.slice(1, 1, -1).mul(2)),
    [701, 523],
  ],
  'sum of the inner dim': [(a, b) => table(a, b).sum(1), [701], [523]],
  'sum of the outer dim': [(a, b) => table(a, b).sum(0), [701], [523]],
  'sum of all dims': [(a, b) => table(a, b).sum(), [701], [523]],
  'sum of one long dim': [(x) => x.mul(3).add(1).sqrt().sum(), [400_003]],
  'sums of three long columns': [(a, b) => table(a, b).sum(0), [100_003], [3]],
  'sum of the outer and inner dims': [(a, b) => table(a, b).sum([0, 2]), [101, 67], [53, 67]],
  'maximum of all dims': [(a, b) => table(a, b).mul(b).max(), [701], [523]],
  'minimum of the outer dim': [(a, b) => table(a, b).min(0), [701], [523]],
  'gradient of a sum over pairs': [wg.grad(gravity), [301, 3]],
  'sibling sums': [
    (a, b) => {
      const terms = table(a, b);
      return wg.cat([terms.sum(0), terms.sum(1), terms.sum().div(500).unsqueeze(0)]);
    },
    [701],
    [523],
  ],
};

function runLoops(dtype, digests, faults) {
  for (const [name, [f, ...shapes]] of Object.entries(LOOPS)) {
    const args = shapes.map((shape) => wg.rand(shape, { dtype }));
    const compiled = wg.jit(f);
    const result = withHelp(() => compiled(...args));
    const expected = interpreted(() => wg.jit(f)(...args)).to(dtype);
    const error = expected.sub(result).abs().max().div(expected.abs().max()).item();
    if (!(error < (dtype === 'float32' ? 1e-5 : 1e-13))) faults.push(`${name}, ${dtype}: an error of ${error}`);
    if (!compiled.plan().includes('generated, loops')) faults.push(`${name}, ${dtype}: ${compiled.plan()}`);
    digests[`${name}, ${dtype}`] = digest(result);
  }
}

/** Starts the engine, and gives what was wrong, and a digest of the bits of each large loop. */
export async function runGenerated({ programs = 0, ...options }) {
  await wg.init(options);
  wg.manualSeed(1);
  const [digests, { faults }] = [{}, compareWithInterpreter(0, programs)];
  for (const dtype of ['float32', 'float64']) wg.scope(() => runLoops(dtype, digests, faults));
  const { threads, notes } = wg.info();
  return { threads, faults: [...faults, ...notes.filter((note) => note.includes('jit'))], digests };
}
