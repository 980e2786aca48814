// A stack overflow inside the engine would unwind through C, and one in a `finally` would skip its clean-up. So room on
// the stack is checked first, by calling a function whose frame is large but never filled, which takes a few nanoseconds.
import { fail } from './errors.js';

/** For whoever runs a callback. V8 wants 40 KB to compile a function, as it may have to on the way out. */
export const FRAMES_FOR_CLEAN_UP = 7;

let probe: (frames: number) => void = () => {};

const overflow = (op: string) => fail('Limit', op, 'the call stack is full. Look for a recursion without end');

/** Throws unless the stack has room for this many frames, of 8 to 16 KB each. */
export function checkStack(op: string, frames: number): void {
  try {
    probe(frames);
  } catch {
    overflow(op);
  }
}

/**
 * Compilers keep room in a frame for the results of every call in it, even of one that is never made:
 *
 *     (import "" "" (func $never (result v128 v128 ...)))  ;; a thousand, which is the most
 *     (func $probe (export "") (param $frames i32)
 *       (br_if 0 (i32.eq (local.get $frames) (i32.const 1)))
 *       (if (local.get $frames) (then (return (call $probe (i32.sub (local.get $frames) (i32.const 1))))))
 *       (call $never) (unreachable))
 */
export function startWatchingStack(): void {
  const header = [0, 0x61, 0x73, 0x6d, 1, 0, 0, 0];
  const types = [1, 0xf1, 7, 2, 0x60, 1, 0x7f, 0, 0x60, 0, 0xe8, 7, ...Array(1000).fill(0x7b)];
  const linkage = [2, 5, 1, 0, 0, 0, 1, 3, 2, 1, 0, 7, 4, 1, 0, 0, 1];
  const body = [
    0, 0x20, 0, 0x41, 1, 0x46, 13, 0, 0x20, 0, 4, 0x40, 0x20, 0, 0x41, 1, 0x6b, 16, 1, 15, 11, 16, 0, 0, 11,
  ];
  const bytes = new Uint8Array([...header, ...types, ...linkage, 10, body.length + 2, 1, body.length, ...body]);
  if (!WebAssembly.validate(bytes)) return; // such a platform does without
  probe = new WebAssembly.Instance(new WebAssembly.Module(bytes), { '': { '': probe } }).exports[''] as typeof probe;
}
