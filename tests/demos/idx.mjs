// Small IDX files, for the tests of the Images demo.

/** An IDX file of bytes, or of floats if `values` is a Float32Array. */
export function idxFile(name, shape, values) {
  const isFloat = values instanceof Float32Array;
  const header = Buffer.from([0, 0, isFloat ? 0x0d : 0x08, shape.length]);
  const sizes = Buffer.from(Uint32Array.from(shape).buffer).swap32();
  const body = isFloat ? Buffer.from(values.slice().buffer).swap32() : Buffer.from(values);
  return { name, buffer: Buffer.concat([header, sizes, body]) };
}

/** Images and their labels, sorted by class. An image has one bright row, whose number is its label. */
export function stripes(name, count, { height = 6, width = 9, classes = 3 } = {}) {
  const labels = Array.from({ length: count }, (_, i) => Math.floor((i * classes) / count));
  const pixels = labels.flatMap((label, n) =>
    Array.from({ length: height * width }, (_, i) => (Math.floor(i / width) === label ? 200 : (7 * i + 13 * n) % 50)),
  );
  return [idxFile(`${name}-images`, [count, height, width], pixels), idxFile(`${name}-labels`, [count], labels)];
}
