// .npz files and half precision, against what tests/fixtures/io/make-npz.py wrote.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { deflateRawSync, gzipSync } from 'node:zlib';
import * as wg from 'wengert';
import { contentOf, contentsOf, fixture, refuses } from './helpers.mjs';

const { loadNpy, loadNpz, loadSafetensors, saveNpy, saveNpz, saveSafetensors } = wg.io;

const SOURCES = { a: 'float32', 'layer/größe': 'int32-big-fortran', none: 'empty', mask: 'bool', one: 'scalar' };
const arrays = Object.fromEntries(
  Object.entries(SOURCES).map(([name, file]) => [name, loadNpy(fixture(`${file}.npy`))]),
);

test("NumPy's archives load, stored, deflated and in zip64, and with a comment", async () => {
  const commented = Buffer.concat([fixture('stored.npz').subarray(0, -2), Buffer.from('\x02\0hi')]);
  for (const file of [...['stored', 'deflated', 'zip64'].map((name) => fixture(`${name}.npz`)), commented])
    assert.deepEqual(contentsOf(await loadNpz(file)), contentsOf(arrays));
  const { arr_0: long } = await loadNpz(fixture('long.npz'));
  assert.deepEqual(
    long.data(),
    Int32Array.from({ length: 300_000 }, (_, i) => i / 1000),
  );
});

test('saveNpz gives the bytes that NumPy was shown, and any name comes back', async () => {
  assert.deepEqual(Buffer.from(saveNpz(arrays)), fixture('saved.npz'));
  const odd = Object.fromEntries(['', '__proto__', 'x.npy', '\ufeffx', '😀'].map((name) => [name, arrays.a]));
  assert.deepEqual(Object.keys(await loadNpz(saveNpz(odd))), Object.keys(odd));
  assert.deepEqual(await loadNpz(saveNpz({})), {});
  await refuses(() => saveNpz({ 'a\0': arrays.a }), 'Argument', /NUL/);
  await refuses(() => saveNpz({ a: [1] }), 'Argument', /"a" must be a tensor/);
  const wide = arrays.one.expand([2 ** 27]);
  await refuses(() => saveNpz({ a: wide, b: wide, c: wide }), 'Limit', /2 GiB/);
});

/** An archive of one deflated entry, which may lie about its length. `copies` lists it several times. */
function archiveOf(content, { length = content.length, packed = deflateRawSync(content), copies = 1 } = {}) {
  const model = Buffer.from(saveNpz({ a: arrays.one }));
  const [local, central, end] = [model.subarray(0, 35), model.subarray(-73, -22), model.subarray(-22)];
  central.writeUInt16LE(8, 10);
  gzipSync(content).subarray(-8, -4).copy(central, 16);
  central.writeUInt32LE(packed.length, 20);
  central.writeUInt32LE(length, 24);
  end.writeUInt16LE(copies, 10);
  end.writeUInt32LE(local.length + packed.length, 16);
  return Buffer.concat([local, packed, ...Array(copies).fill(central), end]);
}

const headerOf = (descr, count) =>
  Buffer.from(
    `\x93NUMPY\x01\0\x76\0${`{'descr': '${descr}', 'fortran_order': False, 'shape': (${count},), }`.padEnd(118)}`,
    'latin1',
  );

test('an archive that unpacks to more than it says, or past the limits, is refused before the work', async () => {
  const small = saveNpy(arrays.a);
  assert.deepEqual(contentOf((await loadNpz(archiveOf(small))).a), contentOf(arrays.a));
  // The deflated data of these ends in garbage, which would be the error if it were unpacked that far.
  const lying = (start, length, padding = 0) => {
    const packed = deflateRawSync(Buffer.concat([start, Buffer.alloc(2 ** 26)]), { finishFlush: 2 });
    return loadNpz(archiveOf(start, { length, packed: Buffer.concat([packed, Buffer.alloc(100 + padding, 255)]) }));
  };
  await refuses(() => lying(small, small.length), 'Format', /in "a.npy": it is oversized/);
  await refuses(() => lying(small, 2 ** 26), 'Format', /oversized.*its header accounts for/);
  await refuses(() => lying(small, 2 ** 30), 'Format', /claims 1073741824 bytes/);
  await refuses(() => lying(headerOf('<f4', 2 ** 29), 2 ** 31 + 128, 2 ** 21), 'Limit', /2 GiB a file/);
  await refuses(() => lying(headerOf('|i1', 2 ** 30), 2 ** 30 + 128, 2 ** 20), 'Limit', /2 GiB a tensor/);
  await refuses(() => loadNpz(archiveOf(small, { copies: 2 })), 'Format', /overlap/);
});

test('a wrong or damaged archive is named', async () => {
  const changed = (name, change) => {
    const file = fixture(name);
    change(file, file.indexOf('PK\x01\x02'));
    return file;
  };
  const renamed = (from, to) => Buffer.from(fixture('stored.npz').toString('latin1').replaceAll(from, to), 'latin1');
  for (const [file, cause] of [
    [fixture('torch-save.pt'), /torch\.save/],
    [fixture('bool.npy'), /Use loadNpy/],
    [fixture('dtypes.safetensors'), /Use loadSafetensors/],
    [Buffer.from('<!doctype html>'), /HTML page/],
    [new Uint8Array(), /empty/],
    [fixture('objects.npz'), /in "bad.npy": the array has the dtype "\|O"/],
    [fixture('deflated.npz').subarray(0, -1), /cut short/],
    [renamed('a.npy', 'a.txt'), /"a.txt", which is no .npy/],
    [renamed('mask.npy', 'none.npy'), /"none.npy" twice/],
    [changed('stored.npz', (file) => file[190]++), /in "a.npy": its checksum/],
    [changed('deflated.npz', (file, at) => file[at + 16]++), /in "a.npy": the deflated data/],
    [changed('deflated.npz', (file, at) => file[at + 8]++), /encrypted/],
    [changed('deflated.npz', (file, at) => file.writeUInt16LE(12, at + 10)), /method 12/],
    [changed('deflated.npz', (file, at) => file[at + 46]++), /not where the directory says/],
    [changed('deflated.npz', (file) => file[file.length - 12]--), /5 entries, but claims 4/],
  ])
    await refuses(() => loadNpz(file), 'Format', cause);
  await refuses(() => loadNpy(fixture('stored.npz')), 'Format', /loadNpz/);
});

for (const dtype of ['float16', 'bfloat16']) {
  test(`${dtype} is rounded as PyTorch rounds it, and other dtypes stay`, async () => {
    const { floats, doubles, ...rounded } = await loadNpz(fixture('halves.npz'));
    const others = { mask: arrays.mask, turned: arrays['layer/größe'] };
    const file = saveSafetensors({ floats, ...others, doubles }, { note: 'small' }, { dtype });
    const expected = { floats: rounded[`floats ${dtype}`], doubles: rounded[`doubles ${dtype}`], ...others };
    assert.deepEqual(contentsOf(loadSafetensors(file).tensors), contentsOf(expected));
    assert.ok(file.length < 2 * floats.size + 600);
  });

  test(`every ${dtype} is saved as itself`, () => {
    const file = saveSafetensors({ all: wg.zeros([2 ** 16]) }, {}, { dtype });
    file.set(new Uint8Array(Uint16Array.from({ length: 2 ** 16 }, (_, i) => i).buffer), file.length - 2 ** 17);
    const { tensors } = loadSafetensors(file);
    assert.deepEqual(contentsOf(loadSafetensors(saveSafetensors(tensors, {}, { dtype })).tensors), contentsOf(tensors));
  });
}
