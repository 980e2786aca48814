// Each needs a process of its own, since an engine starts once. `node scenarios.mjs NAME OPTIONS` prints one's result.
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import v8 from 'node:v8';
import vm from 'node:vm';
import threads from 'node:worker_threads';
import { wasm } from '../../dist/engine/engine.js';
import * as wg from '../../dist/index.js';
import { runGenerated } from './generated.mjs';
import { adder, distinct, link, runLinking, runOnce, runWithHelp, slotOf } from './linking.mjs';
import { runWorkload, withHelp } from './workload.mjs';

function kindThrownBy(fn) {
  try {
    fn();
  } catch (error) {
    return error.kind;
  }
}

/** Makes the engine's workers run `source` before their own. */
function prefixWorkers(source) {
  threads.Worker = class extends threads.Worker {
    constructor(own, options) {
      super(`${source};${own}`, options);
    }
  };
}

const scenarios = {
  workload: runWorkload,

  async workloadInWorker(options) {
    const worker = new threads.Worker(new URL(import.meta.url), { argv: ['workload', JSON.stringify(options)] });
    return (await once(worker, 'message'))[0];
  },

  async info(options) {
    await wg.init(options);
    return { ...wg.info(), sum: wg.ones([1000, 1000]).sum().item() };
  },

  failingWorkers(options) {
    prefixWorkers('throw new Error("no luck")');
    return scenarios.info(options);
  },

  silentWorkers(options) {
    prefixWorkers('for (;;) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0)');
    return scenarios.info(options);
  },

  // They say that they are ready, and then never run.
  absentWorkers(options) {
    prefixWorkers(`require('worker_threads').parentPort.postMessage(null);
      for (;;) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0)`);
    return scenarios.info(options);
  },

  oldNode(options) {
    process.getBuiltinModule = undefined;
    return scenarios.info(options);
  },

  // As on iOS, a large shared memory is refused. Tensors that are held must then be spilled to fit the smaller one.
  async scarceAddresses({ most, ...options }) {
    WebAssembly.Memory = class extends WebAssembly.Memory {
      constructor(limits) {
        if (limits.shared && limits.maximum * 65536 > most) throw new RangeError('no addresses');
        super(limits);
      }
    };
    const info = await scenarios.info(options);
    const held = Array.from({ length: 5 }, (_, i) => wg.full([2 ** 24], i));
    return { ...info, heapBytes: wg.memory().heapBytes, maxima: held.map((x) => x.max().item()) };
  },

  // A tape holds each small result, so the heap fills a little at a time.
  async creep(options) {
    await wg.init(options);
    const sizes = new Set();
    wg.grad((x) => {
      for (let i = 0; i < 1000; i++) {
        x = x.tanh();
        sizes.add(wg.memory().heapBytes);
      }
      return x.sum();
    })(wg.ones([2 ** 15]));
    return [...sizes];
  },

  // Each round's tensors lie in memory that did not exist in the round before.
  async growth(options) {
    await wg.init(options);
    const held = [];
    const sums = [];
    const kind = kindThrownBy(() => {
      for (;;) {
        const x = wg.full([512, 1024], held.length);
        held.push(withHelp(() => wg.cat([x, x], 1)));
        sums.push(held.at(-1).sum().item());
        wg.parameter(held.at(-1));
      }
    });
    return { kind, sums, heapBytes: wg.memory().heapBytes, after: wg.ones([3]).sum().item() };
  },

  async failingLoop(options) {
    await wg.init(options);
    const [ones, zeros] = [1, 0].map((value) => wg.tensor(new Int32Array(1 << 20).fill(value)));
    const messages = new Set();
    for (let i = 0; i < 20; i++) {
      withHelp(() => {
        try {
          return ones.remainder(zeros);
        } catch (error) {
          messages.add(error.message);
          return wg.tensor(0);
        }
      });
    }
    return { messages: [...messages], after: ones.sum().item() };
  },

  linking: runLinking,

  // The workers refuse their first module, and count that where the test can see it.
  async refusingWorkers(options) {
    const refusals = new Int32Array(new SharedArrayBuffer(4));
    threads.setEnvironmentData('refusals', refusals);
    prefixWorkers(`let isFirst = true;
      WebAssembly.Module = new Proxy(WebAssembly.Module, {
        construct(Module, [bytes]) {
          if (!isFirst) return new Module(bytes);
          isFirst = false;
          Atomics.add(require('worker_threads').getEnvironmentData('refusals'), 0, 1);
          throw new RangeError('out of memory');
        },
      })`);
    await wg.init(options);
    const first = link(adder(1));
    const alone = new Set();
    while (Atomics.load(refusals, 0) < options.threads - 1)
      for (const count of wg.scope(() => distinct(runOnce(first)))) alone.add(count);
    const served = wasm.chunks_served();
    return { alone: [...alone], served, helped: [link(adder(2)), first].flatMap(runWithHelp) };
  },

  async manyModules(options) {
    await wg.init(options);
    const functions = [];
    const room = () => [wg.memory().heapBytes, wasm.__indirect_function_table.length];
    let [wrong, first] = [0];
    for (let i = 0; i < 10_000; i++) {
      const module = link(adder(i));
      if (i % 100 === 0 && wg.scope(() => String(runWithHelp(module))) !== String(i)) wrong++;
      functions.push(new WeakRef(wasm.__indirect_function_table.get(slotOf(module))));
      wasm.unlink_module(module);
      first ??= room();
    }
    await sleep(0);
    v8.setFlagsFromString('--expose-gc');
    vm.runInNewContext('gc')();
    return { wrong, first, last: room(), alive: functions.filter((ref) => ref.deref()).length };
  },

  generated: runGenerated,

  // Half of the plans are disposed of, and half are pushed out of a cache. Some have loops that the workers link.
  async manyPlans(options) {
    await wg.init(options);
    console.warn = () => {}; // of too many signatures
    const [small, large] = [3, 2 ** 17].map((size) => wg.ones([size]));
    const f = (x, i) => x.mul(i).add(x).sum();
    const cached = wg.jit(f);
    const room = () => [wg.memory().heapBytes, wg.memory().tensors, wasm.__indirect_function_table.length];
    let [wrong, first] = [0];
    for (let i = 0; i < 10_000; i++) {
      wg.scope(() => {
        const [compiled, x] = [i % 2 ? cached : wg.jit(f), i % 100 < 2 ? large : small];
        const sum = x === large ? withHelp(() => compiled(x, i)) : compiled(x, i);
        if (sum.item() !== (i + 1) * x.size || !compiled.plan().includes('generated')) wrong++;
      });
      if (i === 199) first = room();
    }
    return { wrong, first, last: room() };
  },

  // The generator is linked at the first compilation, so a platform can refuse that too.
  async refusedGenerator(options) {
    await wg.init(options);
    const compile = () => {
      const compiled = wg.jit((x) => x.mul(2).sum());
      return [compiled(wg.ones([3])).item(), compiled.plan().includes('generated')];
    };
    const { Module } = WebAssembly;
    WebAssembly.Module = function refuse() {
      throw new WebAssembly.CompileError('disallowed');
    };
    const refused = compile();
    WebAssembly.Module = Module;
    return { refused, note: wg.info().notes.at(-1), later: compile() };
  },

  async refusedFamily(options) {
    const square = () => wg.parseProgram('input x\ny = x * x').run({ x: 3 }).y.item();
    const kinds = [kindThrownBy(square)];
    await wg.init(options);
    const { Module } = WebAssembly;
    for (const error of [new WebAssembly.CompileError('disallowed'), new RangeError('Out of memory')]) {
      WebAssembly.Module = function refuse() {
        throw error;
      };
      kinds.push(kindThrownBy(square));
    }
    WebAssembly.Module = Module;
    const listed = wasm.first_module();
    const held = [];
    kindThrownBy(() => {
      for (;;) held.push(wg.scope(() => wg.parameter(wg.ones([1024]))));
    });
    kinds.push(kindThrownBy(square));
    for (const parameter of held) parameter.dispose();
    return { kinds, listed, square: square() };
  },

  async idle(options) {
    await runWorkload(options);
    while (wasm.sleeping_workers() < options.threads - 1) await sleep(5);
    const served = wasm.chunks_served();
    await sleep(50);
    return { sleeping: wasm.sleeping_workers(), served: wasm.chunks_served() - served };
  },
};

const [name, options] = process.argv.slice(2);
const result = await scenarios[name](JSON.parse(options));
if (threads.isMainThread) console.log(JSON.stringify(result));
else threads.parentPort.postMessage(result);
