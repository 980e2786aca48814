// Instantiating the modules of src/core/link.h on the calling thread. js/threads/worker-source.ts does it on the others.
import { type Address, type Exports, encodeText, readAddress, u8, wasm } from '../engine/engine.js';
import { declareSharing } from './sharing.js';

/** Where the fields of a wg_module lie. */
export const MODULE = {
  firstSlot: 8,
  data: 12,
  bytes: 16,
  length: 20,
  imports: 24,
  importCount: 28,
  functions: 32,
} as const;
const MOST_REFUSAL_BYTES = 160; // WG_MAX_REFUSAL

let memory: WebAssembly.Memory;
let table: WebAssembly.Table;
let isShared: boolean;

/** Modules are linked to the running core from now on. */
export function startLinking(heap: WebAssembly.Memory, shared: boolean): void {
  [memory, isShared] = [heap, shared];
  table = wasm.__indirect_function_table as unknown as WebAssembly.Table;
  wasm.set_core_slots(table.length);
}

/** Compiles a listed module, and fills its slots. It throws what the platform throws. */
export function link(at: Address, host?: WebAssembly.ModuleImports): Exports {
  const field = (name: keyof typeof MODULE) => readAddress(at + MODULE[name]);
  const bytes = u8.subarray(field('bytes'), field('bytes') + field('length'));
  declareSharing(bytes, isShared);
  const module = new WebAssembly.Module(bytes.slice());
  const [first, count] = [field('firstSlot'), field('functions')];
  if (first + count > table.length) table.grow(first + count - table.length);
  const byName: WebAssembly.ModuleImports = {
    memory,
    __indirect_function_table: table,
    __stack_pointer: wasm.__stack_pointer,
    __memory_base: field('data'),
    __table_base: first,
    now: () => performance.now(),
    ...host,
  };
  const imports: WebAssembly.Imports = {};
  for (const [i, { module: group, name, kind }] of WebAssembly.Module.imports(module).entries()) {
    const address = i < field('importCount') && readAddress(field('imports') + 4 * i);
    imports[group] ??= {};
    if (!address) imports[group][name] = byName[name];
    else if (kind === 'function') imports[group][name] = table.get(address);
    else imports[group][name] = new WebAssembly.Global({ value: 'i32', mutable: true }, address);
  }
  const { exports } = new WebAssembly.Instance(module, imports);
  for (let i = 0; i < count; i++) if (exports[i]) table.set(first + i, exports[i]);
  return exports as Exports;
}

export const linkImports = {
  link(at: Address, why: Address): boolean {
    try {
      link(at >>> 0);
      return true;
    } catch (error) {
      const text = encodeText(String(error)).subarray(0, MOST_REFUSAL_BYTES);
      text[text.length - 1] = 0;
      u8.set(text, why >>> 0);
      return false;
    }
  },
  unlink(at: Address): void {
    const first = readAddress(at + MODULE.firstSlot);
    const end = Math.min(first + readAddress(at + MODULE.functions), table.length);
    for (let slot = first; slot < end; slot++) table.set(slot, null);
  },
};
