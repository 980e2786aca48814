// What the explorer makes of typed text: edits of the program, slips in it, and numbers in its inputs.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { importTypeScript } from '../typescript.mjs';

const { Edits, resembles } = await importTypeScript('web/explorer/editing.ts');
const { slipsIn } = await importTypeScript('web/editor/slips.ts');
const { readTyped } = await importTypeScript('web/ui/typed.ts');
const { formatCount, formatTyped } = await importTypeScript('web/ui/format.ts');

const program = 'input x: []\ninput w: []\nh = w * x\ny = sin(h)';
const state = { program, values: {}, output: 'h', held: ['w'], again: ['x'], step: 2 };
const choicesAfter = (text, kind = 'type') => {
  const { output, held, again } = new Edits().apply(state, text, kind).state;
  return [output, `${held}`, `${again}`];
};

test('an edit keeps the choices whose names it keeps, and another program keeps none', () => {
  assert.deepEqual(choicesAfter(program.replace('sin', 'cos')), ['h', 'w', 'x']);
  assert.deepEqual(choicesAfter(program.replace('h =', 'z =')), [null, 'w', 'x']);
  assert.deepEqual(choicesAfter(program.replace('input w: []\n', '')), ['h', '', 'x']);
  assert.deepEqual(choicesAfter(program.replace('sin', 'cos'), 'replace'), [null, '', '']);
  assert.deepEqual(choicesAfter('input x: []\ninput w: []\n'), [null, '', '']);
  assert.deepEqual(choicesAfter('input x: []\ninput w: []\nh = x + w'), [null, '', '']);
  assert.ok(resembles(program, program.replace('sin', 'cos')) && !resembles(program, 'input x: []\ny = x ^ 2'));
});

test('undo and redo bring back the whole state that a program was left in', () => {
  const edits = new Edits();
  const example = { ...state, program: 'input x: []\ny = x', values: { x: 1 } };
  edits.leave({ ...state, program: program.replaceAll('\n', '\r\n') }, example.program);
  const back = edits.apply(example, program, 'undo').state;
  assert.deepEqual({ ...back, program }, state);
  assert.equal(edits.apply(back, example.program, 'redo').state, example);
});

test('max and min with a 0 get a pointer, unless the dim is plainly meant', () => {
  const pointers = (text) => slipsIn(text).map((slip) => slip.split('`')[3]);
  assert.deepEqual(pointers('y = max(x, 0)'), ['maximum(x, 0)']);
  assert.deepEqual(pointers('y = min (max(f(a, b) - 1, 0.0), 0)'), [
    'minimum(max(f(a, b) - 1, 0.0), 0)',
    'maximum(f(a, b) - 1, 0.0)',
  ]);
  for (const code of [
    'max(x)',
    'max(x, dim=0)',
    'max(x, 0, keepdim=true)',
    'argmax(x, 0)',
    'x # max(x, 0)',
    'max(x, ',
    'max(x, )',
  ])
    assert.deepEqual(pointers(`y = ${code}`), [], code);
  const nodes = [
    { op: '', value: { shape: [] } },
    { op: 'max', inputs: [0], source: { line: 1, column: 5 } },
  ];
  assert.deepEqual([slipsIn('y = max(x, -1)').length, slipsIn('y = max(x, -1)', { nodes }).length], [0, 1]);
});

test('typed text is its number, which is shown in full, or else gets a reason', () => {
  for (const text of ['1.0004', '−1.23456e−4', '123456.789', '3.14159265358979', '1e−30'])
    assert.equal(formatTyped(readTyped(text, false)), text);
  assert.deepEqual(
    ['1/3', ' -1 / 4 ', '.5', '+2.'].map((text) => readTyped(text, false)),
    [1 / 3, -0.25, 0.5, 2],
  );
  for (const text of ['0,5', '1,000', '1 000', '1/0', '1/', '1/2/3', '2x', '50%', '', '1e999', '1e300/1e-300', '1.2.3'])
    assert.equal(typeof readTyped(text, false), 'string', text);
  assert.deepEqual([readTyped('6/3', true), readTyped('1.5', true)], [2, 'Write a whole number.']);
  assert.deepEqual([0, 999, -1234.4, 1e9].map(formatCount), ['0', '999', '-1,234', '1,000,000,000']);
});

test('undoing a program that was typed key by key brings back each state before it', () => {
  const stateOf = (program, x) => ({ program, values: { x }, output: 'y', held: ['x'], again: [], step: null });
  const [first, second] = [stateOf('input x\ny = x', 7), stateOf('input x\ny = -x', 2)];
  const edits = new Edits();
  edits.leave(first, second.program);
  let state = second;
  for (const [i] of [...'input x'].entries())
    ({ state } = edits.apply(state, 'input x'.slice(0, i + 1), i ? 'type' : 'replace'));
  for (const expected of [second, first]) {
    ({ state } = edits.apply(state, expected.program, 'undo'));
    assert.deepEqual(state, expected);
  }
  assert.deepEqual(edits.apply(state, second.program, 'redo').state, second);
});
