// A module is embedded as compressed text, which src/unpacker/unpack.c explains and reads.
import { encodeUtf8 } from '../base/utf8.js';
import { unpacker } from './unpacker.js';

const PAGE = 65536;

/** It throws what the platform throws. */
export function unpack(text: string): Uint8Array<ArrayBuffer> {
  const length = Number.parseInt(text, 10);
  // The first page is the unpacker's own. Then come the text, its scratch and the module.
  const [scratch, module, end] = [0, 1, 2].map((copies) => PAGE + text.length + copies * length);
  const memory = new WebAssembly.Memory({ initial: Math.ceil(end / PAGE), maximum: Math.ceil(end / PAGE) });
  const { exports } = new WebAssembly.Instance(new WebAssembly.Module(new Uint8Array(unpacker)), { env: { memory } });
  const bytes = new Uint8Array(memory.buffer);
  bytes.set(encodeUtf8(text), PAGE);
  (exports.unpack as (...addresses: number[]) => void)(PAGE, scratch, module);
  return bytes.slice(module, end);
}
