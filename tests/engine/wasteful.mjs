// Programs that make far more than they could hold. Each keeps a few of its tensors, and checks them at the end.
import assert from 'node:assert/strict';
import { setImmediate as turn } from 'node:timers/promises';
import * as wg from 'wengert';

const GB = 1e9;

/** Yields after each temporary. `vary` turns one into the tensor that may be kept. */
function* temporaries(size, count, vary = (tensor) => tensor) {
  const zeros = wg.zeros([size]);
  const kept = new Map();
  for (let i = 0; i < count; i++) {
    const tensor = vary(zeros.add(i));
    if (i % (count / 4) === 1) kept.set(i, tensor);
    yield;
  }
  assert.equal(kept.size, 4);
  for (const [i, tensor] of kept) assert.deepEqual([tensor.min().item(), tensor.max().item()], [i, i]);
}

const eightGB = (bytes, vary) => temporaries(bytes / 4, (8 * GB) / bytes, vary);

function rush(work) {
  for (const _ of work);
}

/** Yields to the event loop after every hundredth temporary. */
async function dawdle(work) {
  let made = 0;
  for (const _ of work) if (++made % 100 === 0) await turn();
}

export const PROGRAMS = {
  '8 GB in tensors of 10 MB': () => rush(eightGB(1e7)),
  '8 GB in tensors of 80 KB, and views of them': () =>
    rush(eightGB(8e4, (tensor) => tensor.reshape([200, 100]).transpose(0, 1).slice(0, 1))),
  '8 GB across awaits': () => dawdle(eightGB(4e5)),
  '8 GB in one scope': () => wg.scope(() => rush(eightGB(1e6))),
  'a million tensors of 1 KB': () => rush(temporaries(250, 1e6)),
  'three million scalars': () => rush(temporaries(1, 3e6)),
  'two million scalars in one scope': () => wg.scope(() => rush(temporaries(1, 2e6))),
  async '4 GB of forgotten models'() {
    for (let i = 0; i < 2000; i++) {
      const model = { weights: wg.scope(() => wg.parameter(wg.zeros([5e5]))) };
      assert.equal(model.weights.size, 5e5);
      await turn();
    }
  },
};
