// What a worker runs. It is text, so that no bundler has to find it and none can rewrite it.

/** The one message that a worker gets. It answers `null` once it is ready, or else with what went wrong. */
export interface Assignment {
  module: WebAssembly.Module;
  memory: WebAssembly.Memory;
  thread: number;
  stackTop: number;
}

/**
 * A script that expects `port` to be defined. Tasks call no import but the clock, so that stands for them all. `serve`
 * returns when it needs a new instance.
 */
export const WORKER_SOURCE = `
port.onmessage = ({ data: { module, memory, thread, stackTop } }) => {
  let wasm;
  const instantiate = () => {
    const imports = {};
    for (const entry of WebAssembly.Module.imports(module)) {
      (imports[entry.module] ??= {})[entry.name] = entry.kind === 'memory' ? memory : () => performance.now();
    }
    wasm = new WebAssembly.Instance(module, imports).exports;
    wasm._emscripten_stack_restore(stackTop);
  };
  try {
    instantiate();
  } catch (error) {
    return port.postMessage(String(error));
  }
  port.postMessage(null);
  try {
    for (;; instantiate()) wasm.serve(thread, stackTop);
  } finally {
    wasm.abandon_chunk();
  }
};
port.onmessageerror = () => port.postMessage('it could not receive the module');`;
