// The text in which the package holds its WebAssembly.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import * as builds from '../../dist/wasm/builds.js';
import * as families from '../../dist/wasm/families.js';
import { unpack } from '../../dist/wasm/unpack.js';
import { compress } from '../../scripts/lib/compress.mjs';
import { CORES, FAMILIES, readModules } from '../../scripts/lib/wasm.mjs';

/** As a module with no code, whose first five streams are empty. */
const textOf = (bytes) => [bytes.length, ...Array(5).fill(compress(new Uint8Array())), compress(bytes)].join(' ');
const checkRoundTrip = (bytes) => assert.deepEqual(unpack(textOf(bytes)), bytes);

test('each module unpacks to the bytes in wasm/', async () => {
  const modules = { ...readModules('wasm', CORES), ...readModules('wasm/families', FAMILIES) };
  for (const [name, load] of Object.entries(builds))
    assert.ok(modules[name].equals(unpack((await load()).default)), name);
  for (const { name, text } of Object.values(families)) assert.ok(modules[name].equals(unpack(text)), name);
});

test('any bytes come back, with many repeats or none', () => {
  const anyBytes = fc.constantFrom(0, 1, 7, 255).chain((max) => fc.uint8Array({ max, maxLength: 600, size: 'max' }));
  fc.assert(fc.property(anyBytes, checkRoundTrip), { examples: [[new Uint8Array()], [Uint8Array.of(9)]] });
});

test('a match may reach far back, and a byte may be far rarer than the longest code', () => {
  const rare = Uint8Array.from({ length: 256 }, (_, i) => i);
  const bytes = new Uint8Array(2 ** 18);
  for (let i = 0, seed = 1; i < 2 ** 15; i++) {
    seed = (seed * 48271) % 2147483647;
    bytes[i] = Math.clz32(seed);
  }
  bytes.set(rare, 2 ** 15);
  bytes.set(rare, bytes.length - 256);
  checkRoundTrip(bytes);
});

test("the unpacker is small enough for an older Chrome to compile on a page's thread", () =>
  assert.ok(readModules('wasm', ['unpacker']).unpacker.length < 4096));
