// Chromium refuses to store a value of over 133 MB, but does not count what its Blobs hold.

const MOST_INLINE_BYTES = 130e6;

/** A copy of some arrays and plain objects, with `change` applied to all else that they hold. */
function mapLeaves(value: unknown, change: (leaf: unknown) => unknown): unknown {
  if (Array.isArray(value)) return value.map((item) => mapLeaves(item, change));
  if (!value || Object.getPrototypeOf(value) !== Object.prototype) return change(value);
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, mapLeaves(item, change)]));
}

/** The value itself, or if it is too large to store, a copy with Blobs for its bytes. */
export function toStorable(value: unknown): unknown {
  let size = 0;
  mapLeaves(value, (leaf) => {
    if (leaf instanceof Uint8Array) size += leaf.length;
  });
  if (size <= MOST_INLINE_BYTES) return value;
  return mapLeaves(value, (leaf) => (leaf instanceof Uint8Array ? new Blob([leaf as Uint8Array<ArrayBuffer>]) : leaf));
}

export async function fromStorable<T>(stored: T): Promise<T> {
  const blobs: Blob[] = [];
  mapLeaves(stored, (leaf) => leaf instanceof Blob && blobs.push(leaf));
  const bytes = new Map<unknown, Uint8Array>();
  for (const blob of blobs) bytes.set(blob, new Uint8Array(await blob.arrayBuffer()));
  return bytes.size ? (mapLeaves(stored, (leaf) => bytes.get(leaf) ?? leaf) as T) : stored;
}
