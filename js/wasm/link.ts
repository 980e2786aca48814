// Instantiating the modules of src/core/link.h on the calling thread. js/threads/worker-source.ts does it on the others.
import { type Address, encodeText, readAddress, u8, wasm } from '../engine/engine.js';
import { MAX_REFUSAL } from '../engine/interface.js';
import { CODE, MODULE } from '../engine/layout.js';
import { declareSharing } from './sharing.js';

let memory: WebAssembly.Memory;
let table: WebAssembly.Table;
let stackPointer: WebAssembly.Global;
let isShared: boolean;

/** Modules are linked to the running core from now on. */
export function startLinking(heap: WebAssembly.Memory, shared: boolean): void {
  [memory, isShared] = [heap, shared];
  const byLinker = wasm as unknown as WebAssembly.Exports;
  table = byLinker.__indirect_function_table as WebAssembly.Table;
  stackPointer = byLinker.__stack_pointer as WebAssembly.Global;
  wasm.set_core_slots(table.length);
}

/** Compiles a listed module, and fills its slots. It throws what the platform throws. */
export function link(at: Address, host?: WebAssembly.ModuleImports): WebAssembly.Exports {
  const code = (field: CODE) => readAddress(at + MODULE.code + field);
  const bytes = u8.subarray(code(CODE.bytes), code(CODE.bytes) + code(CODE.length));
  declareSharing(bytes, isShared);
  const module = new WebAssembly.Module(bytes.slice());
  const [first, count] = [readAddress(at + MODULE.firstSlot), code(CODE.functions)];
  if (first + count > table.length) table.grow(first + count - table.length);
  const byName: WebAssembly.ModuleImports = {
    memory,
    __indirect_function_table: table,
    __stack_pointer: stackPointer,
    __memory_base: readAddress(at + MODULE.data),
    __table_base: first,
    now: () => performance.now(),
    ...host,
  };
  const imports: WebAssembly.Imports = {};
  for (const [i, { module: group, name, kind }] of WebAssembly.Module.imports(module).entries()) {
    const address = i < code(CODE.importCount) && readAddress(code(CODE.imports) + 4 * i);
    imports[group] ??= {};
    if (!address) imports[group][name] = byName[name];
    else if (kind === 'function') imports[group][name] = table.get(address);
    else imports[group][name] = new WebAssembly.Global({ value: 'i32', mutable: true }, address);
  }
  const { exports } = new WebAssembly.Instance(module, imports);
  for (let i = 0; i < count; i++) if (exports[i]) table.set(first + i, exports[i]);
  return exports;
}

export const linkImports = {
  link(at: Address, why: Address): boolean {
    try {
      link(at >>> 0);
      return true;
    } catch (error) {
      const text = encodeText(String(error)).subarray(0, MAX_REFUSAL);
      text[text.length - 1] = 0;
      u8.set(text, why >>> 0);
      return false;
    }
  },
  unlink(at: Address): void {
    const first = readAddress(at + MODULE.firstSlot);
    const end = Math.min(first + readAddress(at + MODULE.code + CODE.functions), table.length);
    for (let slot = first; slot < end; slot++) table.set(slot, null);
  },
};
