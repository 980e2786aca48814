import { encodeUtf8 } from '../base/utf8.js';
import { readEncoded } from '../io/elements.js';
import type { StateDict } from '../tree/state-dict.js';

/** The CRC-32 of gzip and PNG, a byte at a time. */
const CRC_TABLE = /* @__PURE__ */ Int32Array.from({ length: 256 }, (_, crc) => {
  for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0);
  return crc;
});

function extend(crc: number, bytes: Uint8Array): number {
  for (let i = 0; i < bytes.length; i++) crc = (crc >>> 8) ^ CRC_TABLE[(crc ^ bytes[i]) & 255];
  return crc;
}

/**
 * Eight hex digits over `text` and then, in the order of their names, each tensor's name, dtype, shape and values.
 * Files hold these, so the recipe can never change.
 */
export function checksumOf(op: string, tensors: Readonly<StateDict>, text = ''): string {
  let crc = extend(~0, encodeUtf8(text));
  for (const name of Object.keys(tensors).sort()) {
    const tensor = tensors[name];
    crc = extend(crc, encodeUtf8(JSON.stringify([name, tensor.dtype, tensor.shape])));
    crc = readEncoded(op, tensor, (bytes) => extend(crc, bytes));
  }
  return (~crc >>> 0).toString(16).padStart(8, '0');
}
