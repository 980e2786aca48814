// Tells whether two pieces of data are the same, without keeping either. It is no defence against a forger.

const known = new WeakMap<object, string>();

/** 64 bits, as text, from typed arrays, plain data and any nesting of them. An object must not change afterwards. */
export function digest(data: unknown): string {
  const isObject = typeof data === 'object' && data !== null;
  if (isObject && known.has(data)) return known.get(data) as string;
  let [a, b] = [1, 2];

  function add(value: unknown): void {
    if (ArrayBuffer.isView(value)) {
      const bytes = new Uint8Array(value.buffer, value.byteOffset, value.byteLength);
      let [x, y] = [a ^ bytes.length, b];
      for (let i = 0; i < bytes.length; i++) {
        x = Math.imul(x ^ bytes[i], 0x01000193);
        y = Math.imul(y ^ (y >>> 15) ^ bytes[i], 0x5bd1e995);
      }
      [a, b] = [x, y];
    } else if (typeof value === 'object' && value !== null) Object.values(value).forEach(add);
    else add(new TextEncoder().encode(String(value)));
  }

  add(data);
  const text = [a, b].map((half) => (half >>> 0).toString(16).padStart(8, '0')).join('');
  if (isObject) known.set(data, text);
  return text;
}
