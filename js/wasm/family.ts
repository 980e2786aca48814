// Families: parts of the engine that come with the JS that imports them, and join the core at their first use.

import { fail } from '../base/errors.js';
import { checkStack, FRAMES_FOR_CLEAN_UP } from '../base/stack.js';
import { check, readAddress, u8, wasm } from '../engine/engine.js';
import { CODE, MODULE } from '../engine/layout.js';
import { link } from './link.js';
import { unpack } from './unpack.js';

export interface Family<Exports = unknown, Imports = unknown> {
  name: string;
  /** The room that it needs in the table, and for its static variables. */
  slots: number;
  dataBytes: number;
  /** Its module, for `unpack`. */
  text: string;
  /** Never set. It carries the types of the module's functions. */
  types?: { exports: Exports; imports: Imports };
}

/** The functions that the linker and scripts/list-imports.mjs add to a module. */
type Added = Record<string, () => number>;

function refuse(op: string, { name }: Family, error: unknown): never {
  const what = `the "${name}" part of the engine`;
  if (/out of memory|alloc/i.test(String(error)))
    fail('OutOfMemory', op, `the platform has no room to compile ${what} (${error})`);
  const advice =
    "A Content Security Policy must have 'wasm-unsafe-eval' in script-src, and Chrome must be 115 or later";
  fail('NotInitialized', op, `this platform refused to compile ${what}. ${advice} (${error})`);
}

function linkFamily(op: string, family: Family, host?: WebAssembly.ModuleImports): Added {
  checkStack(op, FRAMES_FOR_CLEAN_UP);
  const imports = (wasm as unknown as Added)[`imports_of_${family.name}`]();
  let bytes: Uint8Array;
  try {
    bytes = unpack(family.text);
  } catch (error) {
    refuse(op, family, error);
  }
  const at = check(op, wasm.new_family(imports, bytes.length, family.slots, family.dataBytes));
  u8.set(bytes, readAddress(at + MODULE.code + CODE.bytes));
  let exports: Added;
  try {
    exports = link(at, host) as Added;
  } catch (error) {
    wasm.unlink_module(at);
    refuse(op, family, error);
  }
  exports.__wasm_apply_data_relocs?.();
  exports.__wasm_call_ctors?.(); // which register its ops
  return exports;
}

/**
 * Gives the function that links a family, unless it is linked, and gives its exports. If that fails, `op` is blamed and
 * the next call tries again. `host` has the functions that the family declares with WG_IMPORT.
 */
export function linker<Exports, Imports extends WebAssembly.ModuleImports>(
  family: Family<Exports, Imports>,
  ...[host]: keyof Imports extends never ? [] : [host: NoInfer<Imports>]
): (op: string) => Exports {
  let exports: Exports | undefined;
  return (op) => (exports ??= linkFamily(op, family, host) as Exports);
}
