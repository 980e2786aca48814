import assert from 'node:assert/strict';
import { test } from 'node:test';
import { constants, deflateRawSync, gzipSync } from 'node:zlib';
import * as wg from 'wengert';
import { fixture, makeTraining, refuses, safetensorsOf } from './helpers.mjs';

const { loadSafetensors, loadNpy, loadIdx, saveSafetensors, saveNpy } = wg.io;
const training = makeTraining(0);
const LOADERS = [
  [loadSafetensors, 'dtypes.safetensors'],
  [loadNpy, 'version-2.npy'],
  [loadIdx, 'int16.idx'],
  [(bytes) => wg.io.loadTraining(bytes, training), 'training-v1.safetensors'],
  [wg.GradientCheckpointer.load, 'gradient-checkpointer-v1.safetensors'],
];

const IMPOSTORS = [
  [Buffer.from('<!DOCTYPE html>\n<title>404</title>'), /HTML page/],
  [Buffer.from('\ufeff\r\n <html><body>Bad gateway – später</body></html>'), /HTML page/],
  [Buffer.from('version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12345\n'), /Git LFS pointer/],
  [Buffer.from('{"error":"Entry not found"}'), /text.*Entry not found/],
  [fixture('torch-save.pt'), /zip archive.*torch\.save/],
  [new ArrayBuffer(0), /empty/],
];

for (const [load, name] of LOADERS) {
  test(`what stands in place of ${name} is named`, async () => {
    for (const [bytes, cause] of IMPOSTORS) await refuses(() => load(bytes), 'Format', cause);
    for (const notBytes of ['model.safetensors', null, [0, 0], new Response(''), Promise.resolve()])
      await refuses(() => load(notBytes), 'Argument', /ArrayBuffer/);
  });

  test(`${name} is refused if it is cut anywhere, or goes on`, async () => {
    const file = fixture(name);
    for (let length = 0; length < file.length; length++)
      await refuses(() => load(file.subarray(0, length)), 'Format', length < 8 ? /./ : /cut short/);
    await refuses(() => load(Buffer.concat([file, Buffer.of(0)])), 'Format', /oversized/);
  });
}

test('a file of another format is sent to its own loader', async () => {
  await refuses(() => loadSafetensors(fixture('bool.npy')), 'Format', /loadNpy/);
  await refuses(() => loadNpy(fixture('dtypes.safetensors')), 'Format', /loadSafetensors/);
  await refuses(() => loadNpy(gzipSync(fixture('bool.npy'))), 'Format', /gzipped/);
  await refuses(() => loadIdx(gzipSync('<html></html>')), 'Format', /HTML page/);
});

test('a bad safetensors header is refused with its cause', async () => {
  const entry = (begin, end, more) => ({ dtype: 'U8', shape: [end - begin], data_offsets: [begin, end], ...more });
  const twice = `{"a":${JSON.stringify(entry(0, 2))},"a":${JSON.stringify(entry(2, 4))}}`;
  const cases = [
    [{ a: entry(0, 3), b: entry(2, 4) }, /"b" overlaps the tensor "a"/],
    [{ a: entry(0, 4), b: entry(0, 4) }, /overlaps/],
    [{ a: entry(0, 1), b: entry(2, 4) }, /gap of 1 bytes/],
    [twice, /gap/],
    [{ a: entry(0, 4, { shape: [2 ** 20, 2 ** 20] }) }, /needs 1099511627776 bytes/],
    [{ a: entry(0, 2 ** 30) }, /cut short/],
    [{ a: entry(4, 0, { shape: [4] }) }, /needs 4 bytes/],
    [{ a: entry(0, 4, { shape: [-2, -2] }) }, /shape/],
    [{ a: entry(0, 4, { shape: [0.5, 8] }) }, /shape/],
    [{ a: entry(0, 4, { data_offsets: [0] }) }, /data_offsets/],
    [{ a: entry(0, 4, { dtype: 'constructor' }) }, /dtype "constructor"/],
    [{ a: null }, /object/],
    [{ __metadata__: { epoch: 3 }, a: entry(0, 4) }, /strings/],
    ['{"a":', /not JSON/],
    ['[]', /JSON object/],
  ];
  const { heapBytes } = wg.memory();
  for (const [header, cause] of cases)
    await refuses(() => loadSafetensors(safetensorsOf(header, Buffer.alloc(4))), 'Format', cause);
  await refuses(() => loadSafetensors(Buffer.alloc(64, 0xff)), 'Format', /oversized header/);
  assert.equal(wg.memory().heapBytes, heapBytes);
});

test('a sound file that no tensor can hold is refused', async () => {
  await refuses(() => loadSafetensors(fixture('too-wide.safetensors')), 'Format', /"ids" holds 2147483648/);
  await refuses(() => loadSafetensors(fixture('float8.safetensors')), 'Format', /F8_E4M3/);
  await refuses(() => loadNpy(fixture('records.npy')), 'Format', /records/);
  await refuses(() => loadNpy(fixture('objects.npy')), 'Format', /\|O/);
  for (const shape of [Array(9).fill(0), [0, 2 ** 40]])
    await refuses(() => loadSafetensors(safetensorsOf({ a: { dtype: 'U8', shape, data_offsets: [0, 0] } })), 'Limit');
});

test('a bad .npy header is refused with its cause', async () => {
  const changed = (from, to) => Buffer.from(fixture('uint8.npy').toString('latin1').replace(from, to), 'latin1');
  await refuses(() => loadNpy(changed('NUMPY\x01', 'NUMPY\x04')), 'Format', /version 4/);
  await refuses(() => loadNpy(changed('NUMPY\x01', 'NUMPY\x02')), 'Format', /oversized header/);
  await refuses(() => loadNpy(changed('(3,)', '(-3)')), 'Format', /shape/);
  await refuses(() => loadNpy(changed('False', 'Maybe')), 'Format', /fortran_order/);
  await refuses(() => loadNpy(changed('(3,), }        ', '(999999999,), }')), 'Format', /cut short/);
});

test('damaged gzip is refused', async () => {
  const file = fixture('uint8.idx.gz');
  for (let length = 2; length < file.length; length++) await refuses(() => loadIdx(file.subarray(0, length)), 'Format');
  const flipped = Buffer.from(file);
  flipped[file.length - 6] ^= 1;
  await refuses(() => loadIdx(flipped), 'Format', /gzip/);
});

test('a gzip bomb or a lying IDX header allocates nothing large', async () => {
  const header = (...shape) => {
    const bytes = Buffer.concat([Buffer.of(0, 0, 8, shape.length), Buffer.alloc(4 * shape.length)]);
    for (const [dim, extent] of shape.entries()) bytes.writeUInt32BE(extent, 4 + 4 * dim);
    return bytes;
  };
  // Flushed blocks can follow one another, so this unpacks to a gigabyte. It is one member: browsers read no second.
  const block = (bytes) => deflateRawSync(bytes, { finishFlush: constants.Z_FULL_FLUSH });
  const zeros = Array(1024).fill(block(Buffer.alloc(2 ** 20)));
  const bomb = (start) => Buffer.concat([gzipSync('').subarray(0, 10), block(start), ...zeros]);
  const { maxRSS } = process.resourceUsage();
  await refuses(() => loadIdx(bomb(header(10))), 'Format', /oversized/);
  await refuses(() => loadIdx(bomb(header(2 ** 31, 2 ** 31))), 'Format', /oversized/);
  await refuses(() => loadIdx(bomb('')), 'Format', /not an IDX file/);
  await refuses(() => loadIdx(header(2 ** 30)), 'Format', /cut short/);
  await refuses(() => loadIdx(gzipSync(Buffer.concat([header(2 ** 30), Buffer.alloc(5000)]))), 'Format', /cut short/);
  assert.ok(process.resourceUsage().maxRSS - maxRSS < 64 * 1024, 'the process grew by 64 MiB');
});

test('what cannot be saved is refused', async () => {
  const [one, gone] = [wg.tensor(1), wg.tensor(1)];
  gone.dispose();
  await refuses(() => saveSafetensors(training.model), 'Argument', /stateDict/);
  await refuses(() => saveSafetensors({ a: [1] }), 'Argument', /"a" must be a tensor/);
  await refuses(() => saveSafetensors({ __metadata__: one }), 'Argument', /__metadata__/);
  await refuses(() => saveSafetensors({ '\ud800': one }), 'Argument', /Unicode/);
  await refuses(() => saveSafetensors({ one }, { epoch: 3 }), 'Argument', /"epoch" must be a string/);
  await refuses(() => saveSafetensors({ one }, {}, {}, 1), 'Argument', /surplus/);
  await refuses(() => saveSafetensors({ one }, {}, { dtype: 'half' }), 'Argument', /'float16', 'bfloat16'/);
  await refuses(() => saveSafetensors({ gone }), 'Disposed');
  await refuses(() => saveNpy([1]), 'Argument', /tensor/);
});
