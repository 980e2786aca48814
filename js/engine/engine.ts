// The running module: its exports, its memory, its errors, and the inbox. src/wasm/boundary.h is the other side.
import { fail, type Source } from '../base/errors.js';
import { encodeUtf8, utf8Decoder } from '../base/utf8.js';
import { type CoreExports, ERROR_KINDS } from './interface.js';
import { ERROR, INBOX, SLOT, SOURCE } from './layout.js';

/** A place in the module's memory. Exports give it signed, so it is read with `>>> 0`. */
export type Address = number;

export const notReady = (): never =>
  fail('NotInitialized', 'init', 'the engine is not loaded yet. Call `await wg.init()` before anything else');

export let wasm = new Proxy({} as CoreExports, { get: notReady });

// These views are replaced when the heap grows, so none may be kept across a call that can allocate. With threads
// their buffer is shared, which many web APIs refuse; `slice` gives a copy that is not.
export let u8: Uint8Array<ArrayBuffer>;
export let i32: Int32Array<ArrayBuffer>;
export let u32 = /* @__PURE__ */ new Uint32Array();
export let f64: Float64Array<ArrayBuffer>;

/** @internal */
export function lookAt(memory: WebAssembly.Memory): void {
  u8 = new Uint8Array(memory.buffer);
  i32 = new Int32Array(memory.buffer);
  u32 = new Uint32Array(memory.buffer);
  f64 = new Float64Array(memory.buffer);
}

/** @internal */
export function connect(exports: CoreExports, memory: WebAssembly.Memory): void {
  wasm = exports;
  lookAt(memory);
}

export const readAddress = (at: Address): Address => u32[at >>> 2];
export const readInt = (at: Address): number => i32[at >>> 2];
export const readKey = (at: Address): number => u32[at >>> 2] + u32[(at >>> 2) + 1] * 2 ** 32;

/** A count, and then that many int32. */
export function readInts(at: Address): number[] {
  const values: number[] = [];
  for (let i = 1, count = readInt(at); i <= count; i++) values.push(i32[(at >>> 2) + i]);
  return values;
}

/** A wg_source. */
export function readSource(at: Address): Source | null {
  const line = readInt(at + SOURCE.line);
  return line ? { line, column: readInt(at + SOURCE.column), endColumn: readInt(at + SOURCE.endColumn) } : null;
}

export function writeInts(at: Address, values: readonly number[]): void {
  i32[at >>> 2] = values.length;
  for (let i = 0; i < values.length; i++) i32[(at >>> 2) + 1 + i] = values[i];
}

let decoder: TextDecoder | undefined;
export function readText(at: Address): string {
  decoder ??= utf8Decoder({ ignoreBOM: true });
  return decoder.decode(u8.slice(at, u8.indexOf(0, at)));
}
export const encodeText = (text: string): Uint8Array => encodeUtf8(`${text}\0`);

// ---- Errors ----

let thrownByCallback: unknown;

/** Runs JS on the engine's behalf. An exception must not unwind through C, so it waits here for `check`. */
export function guard(callback: () => number): number {
  try {
    return callback();
  } catch (error) {
    thrownByCallback = error;
    return 0;
  }
}

/** Throws the engine's error, if it has one. `op` is blamed unless the engine names an op itself. */
export function checkNoError(op: string): void {
  const at = wasm.error() >>> 0;
  const kind = ERROR_KINDS[readInt(at + ERROR.kind)];
  if (kind === 'ok') return;
  wasm.clear_error();
  if (kind !== 'host')
    fail(kind, readText(at + ERROR.op) || op, readText(at + ERROR.message), readSource(at + ERROR.source));
  const error = thrownByCallback;
  thrownByCallback = undefined;
  throw error;
}

/** Passes on what an export gave, where 0 may mean a failure. */
export function check(op: string, result: number): Address {
  if (result === 0) checkNoError(op);
  return result >>> 0;
}

// ---- The inbox ----

let inbox: Address = 0;
let inboxBytes = -1;

/** The inbox, with room for `count` slots and `extra` bytes after them. */
export function openInbox(count: number, extra = 0): Address {
  const bytes = count * SLOT.sizeof + extra;
  if (bytes > inboxBytes) {
    const room = Math.min(2 * bytes + 1024, 2 ** 31);
    inbox = check('call', wasm.inbox(room));
    inboxBytes = room;
  }
  return inbox;
}

export const slotAt = (box: Address, i: number): Address => box + INBOX.slots + i * SLOT.sizeof;
