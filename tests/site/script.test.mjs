// The parts of the sandbox for JavaScript that need no browser.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import vm from 'node:vm';
import * as wg from 'wengert';
import { importTypeScript } from '../typescript.mjs';

const [{ link }, { show, showAll }, { limitedConsole }] = await Promise.all(
  ['link', 'show', 'console'].map((name) => importTypeScript(`web/sandbox/script/${name}.ts`)),
);
await wg.init({ threads: 1 });

async function resultOf(...parts) {
  const module = { a: 1, b: 2, default: 3 };
  const host = { begin() {}, track() {}, require: () => module, import: async () => module, meta: { url: 4 } };
  await vm.runInThisContext(link(parts).code)(host);
  return host.result;
}

test('every form of import and export works', async () => {
  for (const [expected, ...parts] of [
    [3, "import { a, b as c } from 'm'; export default a + c"],
    [4, "import d, * as m from 'm'\nexport default d + m.a"],
    [1, "import 'm'; import {} from 'm'; import { 'a' as x } from 'm'; export default x"],
    [1, "const early = a;\nimport { a } from 'm';\nexport default early"],
    [6, "export default (await import('m')).b + import.meta.url"],
    [5, 'const o = { import: (x) => x }; export default o.import(5)'],
    ["import x from 'y'", 'export default "import x from \'y\'" // import("z")'],
    [3, 'export const x = 1; export function f() { return 2 }\nexport { x as y }', 'export default x + f()'],
    [7, 'export default function f() { return 7 }', 'export default f()'],
    [2, 'let x = 1; var y', 'const x = 2; let y; export default (x)'],
    [2, '#!/usr/bin/env node\nlet x = 1 // no line break', '[x] = [2]\nexport default x'],
    [undefined, 'export default this'],
    [3, "let n = 0, f = () => n++\nf()\n;(f());(() => f())();import('m').then(() => {})\nexport default n"],
    [1, 'let n = 0; function f() { n++ }f();export default n'],
  ])
    assert.equal(await resultOf(...parts), expected, parts.join());
});

test('a part cannot end in the middle of a statement, and lines keep their numbers', () => {
  assert.throws(() => link(['1', '\nif (x) {', '}']), { part: 1, line: 2 });
  assert.throws(() => link(['return']), { part: 0, line: 1 });
  const { code, locate } = link(["import {\r\n  a,\r\n} from 'm';\r\nfirst", '', '\n\nsecond']);
  const placeOf = (word) => locate(code.split('\n').findIndex((line) => line.includes(word)) + 1);
  assert.deepEqual(placeOf('first'), { part: 0, line: 4 });
  assert.deepEqual(placeOf('second'), { part: 2, line: 3 });
});

test('values are shown as they would be written', () => {
  const circle = { n: 1 };
  circle.self = circle;
  for (const [value, text] of [
    [[1, -0, Number.NaN, 2n, null, undefined, "it's"], "[1, -0, NaN, 2n, null, undefined, 'it\\'s']"],
    [{ a: [], 'b c': {} }, "{ a: [], 'b c': {} }"],
    [new Float32Array([0.5, 1]), 'Float32Array(2) [0.5, 1]'],
    [new Map([['a', new Set([1])]]), "Map(1) { 'a' => Set(1) { 1 } }"],
    [circle, '{ n: 1, self: [Circular] }'],
    [Object.create(null), '{}'],
    [[Math.max, Symbol('s'), new RangeError('no')], '[[Function max], Symbol(s), RangeError: no]'],
    [{ w: wg.tensor([1, 2]) }, '{ w: Tensor([1, 2], shape: [2], dtype: float32) }'],
  ])
    assert.equal(show(value), text);
  assert.equal(showAll(['%s is %i%%', 'x', 2.5, ['y']]), "x is 2% ['y']");
  assert.equal(showAll(['m', wg.eye(2)]), `m\n${wg.eye(2)}`);
  const [, first, second] = show({ weight: wg.eye(2) }).split('\n');
  assert.equal(second.indexOf('[0, 1]'), first.indexOf('[1, 0]'));
  const gone = wg.tensor(1);
  gone.dispose();
  assert.match(show(gone), /disposed/);
});

test('a huge value is shown in part', () => {
  assert.match(show(new Float32Array(1e7)), /… 9999900 more\n]$/);
  let wide = 0;
  for (let i = 0; i < 9; i++) wide = Array(100).fill(wide);
  assert.ok(show(wide).length < 200_000);
});

test('the console stops at its limit of characters, and says so once', () => {
  const written = [];
  const { log } = limitedConsole((level, text) => written.push([level, text.length]));
  for (let i = 0; i < 4; i++) log('x'.repeat(30_000));
  assert.deepEqual(written.slice(0, 2), [
    ['log', 30_000],
    ['log', 20_000],
  ]);
  assert.deepEqual([written.length, written[2][0]], [3, 'limit']);
});
