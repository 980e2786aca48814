// Atomics work on any memory, so one module serves with threads and without. Only its import must say which it gets.
import { encodeUtf8 } from '../base/utf8.js';

const HAS_MAXIMUM = 1;
const IS_SHARED = 2;

/** Sets the flags that follow the name and the kind of a module's import of the memory, if it has one. */
export function declareSharing(bytes: Uint8Array, shared: boolean): void {
  const start = encodeUtf8('\x03env\x06memory\x02');
  const found = bytes.findIndex((_, at) => start.every((byte, i) => bytes[at + i] === byte));
  if (found >= 0) bytes[found + start.length] = HAS_MAXIMUM | (shared ? IS_SHARED : 0);
}
