import assert from 'node:assert/strict';
import { test } from 'node:test';
import { importTypeScript } from '../typescript.mjs';

const { formatBytes, formatNumber, parseNumber } = await importTypeScript('web/ui/format.ts');
const { decodeState, encodeState } = await importTypeScript('web/ui/url-state.ts');

test('numbers are written short, and read back', () => {
  const cases = [
    [0, '0'],
    [-0, '0'],
    [0.123456, '0.1235'],
    [-12, '−12'],
    [100, '100'],
    [12345.6, '12346'],
    [1e6, '1e6'],
    [1e10, '1e10'],
    [-1.5e-7, '−1.5e−7'],
    [1.0001e-20, '1e−20'],
  ];
  for (const [value, text] of cases) {
    assert.equal(formatNumber(value), text);
    assert.ok(Math.abs(parseNumber(text) - value) <= 1e-3 * Math.abs(value), text);
  }
  assert.deepEqual(
    [NaN, Infinity, -Infinity].map((value) => formatNumber(value)),
    ['NaN', '∞', '−∞'],
  );
  assert.equal(formatNumber(2e10, 1), '2e10');
  assert.deepEqual([0, 999, 1500, 999_900, 23.14e6].map(formatBytes), ['0 B', '999 B', '1.5 kB', '1 MB', '23.1 MB']);
});

test('text that is not a decimal number is not read as one', () => {
  for (const text of ['', ' ', '-', '1e', '0x10', '1,5', 'Infinity', '1e999', '1 2'])
    assert.equal(parseNumber(text), null, text);
});

const format = { version: 2, read: (stored, version) => ({ stored, version }) };

test('a state survives its link, and a link of version 1 still opens', () => {
  const state = { text: 'é → 😀 ???>>>', list: [1, null] };
  assert.deepEqual(decodeState(format, encodeState(format, state)), { stored: state, version: 2 });
  assert.deepEqual(decodeState(format, '#v=1&s=eyJhIjoxfQ'), { stored: { a: 1 }, version: 1 });
  assert.equal(decodeState(format, '#main'), null);
});

test('a newer, damaged or huge link is refused with its cause', () => {
  assert.throws(() => decodeState(format, '#v=3&s=e30'), /version 3, from a newer/);
  for (const link of ['#v=1&s=eyJhIj', '#v=1', '#v=x&s=e30', '#v=0&s=e30', '#v=1&s=%%%'])
    assert.throws(() => decodeState(format, link), /damaged/);
  assert.throws(() => decodeState(format, `#v=1&s=${'A'.repeat(3e6)}`), /too long/);
});
