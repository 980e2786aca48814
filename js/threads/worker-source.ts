// What a worker runs. It is text, so that no bundler has to find it and none can rewrite it.
import { CODE, MODULE } from '../engine/layout.js';

/** The one message that a worker gets. It answers `null` once it is ready, or else with what went wrong. */
export interface Assignment {
  module: WebAssembly.Module;
  memory: WebAssembly.Memory;
  thread: number;
  stackTop: number;
}

/**
 * A script that expects `port` to be defined. Tasks call no import but the clock, so that stands for them all. `serve`
 * returns when the worker must catch up with the list of modules in src/core/link.h, and says whether it needs a new
 * instance first. `link` mirrors that of js/wasm/link.ts, and takes the oldest first, since one may import from another.
 */
export const WORKER_SOURCE = `
port.onmessage = ({ data: { module: core, memory, thread, stackTop } }) => {
  let wasm, table, linked = new Map();
  const instantiate = (module, find) => {
    const imports = {};
    WebAssembly.Module.imports(module).forEach((entry, i) => {
      (imports[entry.module] ??= {})[entry.name] = entry.kind === 'memory' ? memory : find(entry, i) ?? (() => performance.now());
    });
    return new WebAssembly.Instance(module, imports).exports;
  };
  const start = () => {
    wasm = instantiate(core, () => {});
    table = wasm.__indirect_function_table;
    wasm._emscripten_stack_restore(stackTop);
    for (const known of linked.values()) known.end = 0;
  };
  const read = (at, ...offsets) => offsets.map((offset) => new Uint32Array(memory.buffer, at + offset, 1)[0]);
  const link = (known, at) => {
    const [first, data] = read(at, ${MODULE.firstSlot}, ${MODULE.data});
    const [bytes, length, imports, importCount, count] = read(at + ${MODULE.code}, ${CODE.bytes}, ${CODE.length}, ${CODE.imports}, ${CODE.importCount}, ${CODE.functions});
    known.module ??= new WebAssembly.Module(new Uint8Array(memory.buffer, bytes, length).slice());
    if (first + count > table.length) table.grow(first + count - table.length);
    const byName = { ...wasm, __memory_base: data, __table_base: first };
    const addresses = new Uint32Array(memory.buffer, imports, importCount);
    const exports = instantiate(known.module, ({ name, kind }, i) => {
      const address = addresses[i];
      if (!address) return byName[name];
      return kind === 'function' ? table.get(address) : new WebAssembly.Global({ value: 'i32', mutable: true }, address);
    });
    Object.assign(known, { first, end: first + count });
    for (let i = 0; i < count; i++) if (exports[i]) table.set(first + i, exports[i]);
  };
  const catchUp = () => {
    const listed = new Map();
    for (let at = wasm.first_module() >>> 0; at; [at] = read(at, ${MODULE.next})) {
      const [serial, forWorkers] = read(at, ${MODULE.serial}, ${MODULE.code + CODE.forWorkers});
      if (forWorkers & 1) listed.set(serial, at);
    }
    for (const [serial, { first, end }] of linked) {
      if (listed.has(serial)) continue;
      for (let slot = first; slot < end; slot++) table.set(slot, null);
      linked.delete(serial);
    }
    for (const [serial, at] of [...listed].sort(([a], [b]) => a - b)) {
      if (!linked.has(serial)) linked.set(serial, {});
      if (!linked.get(serial).end) link(linked.get(serial), at);
    }
  };
  try {
    start();
  } catch (error) {
    return port.postMessage(String(error));
  }
  port.postMessage(null);
  try {
    for (;;) {
      if (wasm.serve(thread, stackTop)) start();
      try {
        catchUp();
      } catch {
        wasm.return_chunk(thread);
      }
    }
  } finally {
    wasm.abandon_chunk();
  }
};
port.onmessageerror = () => port.postMessage('it could not receive the module');`;
