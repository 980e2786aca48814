import { encodeUtf8 } from '../base/utf8.js';
import { crc32 } from '../io/crc.js';
import { readEncoded } from '../io/elements.js';
import type { StateDict } from '../tree/state-dict.js';

/**
 * Eight hex digits over `text` and then, in the order of their names, each tensor's name, dtype, shape and values.
 * Files hold these, so the recipe can never change.
 */
export function checksumOf(op: string, tensors: Readonly<StateDict>, text = ''): string {
  let crc = crc32(encodeUtf8(text));
  for (const name of Object.keys(tensors).sort()) {
    const tensor = tensors[name];
    crc = crc32(encodeUtf8(JSON.stringify([name, tensor.dtype, tensor.shape])), crc);
    crc = readEncoded(op, tensor, (bytes) => crc32(bytes, crc));
  }
  return crc.toString(16).padStart(8, '0');
}
