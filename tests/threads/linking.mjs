// Modules that are written at run time, as tasks on every thread. It runs in Node and in a page.
import { readAddress, readText, u8, u32, wasm } from '../../dist/engine/engine.js';
import { MODULE, TENSOR } from '../../dist/engine/layout.js';
import * as wg from '../../dist/index.js';
import { addressOf } from '../../dist/tensor/tensor.js';
import { withHelp } from './workload.mjs';

export const CHUNKS = 2 ** 14;

const vector = (items) => [items.length, ...items.flat()];
const name = (text) => vector([...new TextEncoder().encode(text)]);
const section = (id, ...items) => [id, ...vector(vector(items))];

/**
 * A module with one task, which adds `amount` to the int32 of its chunk. With `inner`, it first calls the task that it
 * imports second. It also fills no bytes at that address, which traps on a thread that cannot see the grown heap.
 */
export function adder(amount, { inner = false } = {}) {
  const memory = [...name('env'), ...name('memory'), 2, 1, 0, 0x80, 0x80, 4];
  const task = [...name('env'), ...name('inner'), 0, 0];
  const address = [0x20, 0, 0x20, 1, 0x41, 2, 0x74, 0x6a];
  const constant = [0x41, 128 | (amount & 127), 128 | ((amount >> 7) & 127), amount >> 14];
  const body = [
    ...(inner ? [0x20, 0, 0x20, 1, 0x10, 0] : []),
    ...[...address, 0x41, 0, 0x41, 0, 0xfc, 11, 0],
    ...[...address, ...address, 0x28, 2, 0, ...constant, 0x6a, 0x36, 2, 0],
  ];
  return new Uint8Array([
    ...[0, 0x61, 0x73, 0x6d, 1, 0, 0, 0],
    ...section(1, [0x60, 2, 0x7f, 0x7f, 0]),
    ...section(2, memory, ...(inner ? [task] : [])),
    ...section(3, [0]),
    ...section(7, [...name('0'), 0, Number(inner)]),
    ...section(10, vector([0, ...body, 0x0b])),
  ]);
}

export const dataOf = (tensor) => readAddress(addressOf('test', tensor) + TENSOR.data);
export const slotOf = (module) => readAddress(module + MODULE.firstSlot);

/** Calls wg_link, and gives the module's address, or else the reason. */
export const link = (bytes, { imports = [], forWorkers = true } = {}) =>
  wg.scope(() => {
    const code = dataOf(wg.zeros([256 + bytes.length]));
    const [addresses, why, start] = [code + 32, code + 64, code + 256];
    u32.set([start, bytes.length, addresses, imports.length, 1, forWorkers], code / 4);
    u32.set(imports, addresses / 4);
    u8.set(bytes, start);
    return wasm.link_module(code, why) >>> 0 || readText(why);
  });

/** Runs a task on zeros, and gives the counts that it leaves. */
export function countWith(run) {
  const counts = wg.tensor(new Int32Array(CHUNKS));
  run(dataOf(counts));
  return counts;
}

export const distinct = (counts) => [...new Set(counts.data())];
export const runOnce = (module) => countWith((counts) => wasm.run_task(slotOf(module), counts, CHUNKS));
export const runWithHelp = (module) => distinct(withHelp(() => runOnce(module)));

/**
 * Each round puts new modules in the slots of the last, and works in a part of the heap that is new. One module and
 * one family stay throughout.
 */
export async function runLinking(options) {
  await wg.init(options);
  const lasting = link(adder(1000));
  const program = wg.parseProgram('input x\ny = x * x');
  const [rounds, slots] = [[], new Set()];
  for (let round = 1; round <= 6; round++) {
    const inner = link(adder(round));
    const outer = link(adder(10, { inner: true }), { imports: [0, slotOf(inner)] });
    slots.add(slotOf(inner)).add(slotOf(outer));
    rounds.push([inner, outer].flatMap(runWithHelp));
    wg.parameter(wg.zeros([wg.memory().heapBytes / 16]));
    rounds.at(-1).push(...runWithHelp(outer), ...runWithHelp(lasting), program.run({ x: round }).y.item());
    for (const module of [outer, inner]) wasm.unlink_module(module);
  }
  const refusal = link(adder(1).subarray(0, -1));
  return { threads: wg.info().threads, rounds, slots: slots.size, isRefused: /^CompileError/.test(refusal) };
}

/** What `runLinking` must give. */
export const linkedOn = (threads) => ({
  threads,
  rounds: [1, 2, 3, 4, 5, 6].map((round) => [round, round + 10, round + 10, 1000, round * round]),
  slots: 2,
  isRefused: true,
});
