// The refusals that text can reach, and the messages for what people mistype.
import assert from 'node:assert/strict';
import * as wg from 'wengert';
import { assertFails, tidyTest } from '../engine/support.mjs';

function refusalOf(text, options) {
  try {
    wg.parseProgram(text).backward(options);
  } catch (error) {
    assert.ok(error instanceof wg.VjpRefusal, error);
    return error;
  }
  assert.fail(`${text} was not refused`);
}

tidyTest('Parse names the cause, and shows the place with a caret', () => {
  // The caret stands under what follows the bar.
  for (const [marked, cause] of [
    ['y = 2|x', /operator is missing between "2" and "x"/],
    ['y = 2|(x + 1)', /write \*/],
    ['y = (x + 1)|(x - 1)', /write \*/],
    ['y = sin |x', /operator is missing/],
    ['y = 1|e', /operator is missing/],
    ['y = 0|,5 * x', /decimal comma/],
    ['y = x * (1|,5 + x)', /decimal comma/],
    ['y = exp(-0|,5 * x)', /decimal comma/],
    ['y = 1 |000', /thousands/],
    ['y = 1.2|.3', /one point/],
    ['y = reshape(x, (2|, 3))', /square brackets/],
    ['y = 0 < x |< 1', /do not chain/],
    ['y = x |= 1', /write ==/],
    ['y = x|.sum()', /sum\(x\)/],
    ['y = x[0|:2]', /slice/],
    ['y = x[|:, 0]', /select/],
    ['y = x|²', /x \^ 2/],
    ['y = x |% 2', /remainder/],
    ['y = x |// half', /comment starts with #/],
    ['y = gelu(x, |{ approximate: "tanh" })', /name=value/],
    ['y = to(x, |"int32)', /does not close/],
    ['y = sin(x|', /ends where a comma or \) should be/],
    ['y = x +|', /ends where a number/],
    ['y = x + |* 2', /"\*" stands where a number/],
    ['y = x|)', /"\)" stands where/],
    ['\ty =\tθ |$ 2', /"\$" has no meaning/],
    ['y = |\0', /encoding/],
    ['y = |\ufffd', /encoding/],
    ['sin|(x)', /"y = x \* x"/],
    ['y |+= 1', /stands where =/],
    ['|x = x + 1', /defined on line 1/],
    ['|inf = 1', /has a meaning already/],
    ['input w |[3]', /input x: \[4, 3\]/],
    ['input w: [3] |double', /int or bool/],
    ['input w:|', /input x: \[4, 3\]/],
    ['input w: [|n]', /whole number/],
    ['input w: [|-1]', /whole number/],
    ['input w: [|2.5]', /whole number/],
  ]) {
    const [line, column] = [marked.replace('|', ''), marked.indexOf('|') + 1];
    const error = refusalOf(`\ufeffinput x: [2]\r\n\r\n${line}\r\nz = 1`);
    assert.deepEqual([error.kind, error.line, error.column], ['Parse', 3, column], error.message);
    assert.match(error.why, cause);
    const indent = line.slice(0, column - 1).replace(/[^\t]/g, ' ');
    assert.equal(error.message, `parseProgram: line 3: ${error.why}\n${line}\n${indent}^`);
  }
  assert.ok(refusalOf(`y = ${'1 + '.repeat(100_000)}$`).message.length < 300);
});

tidyTest('Unrecognized lists every such statement, and the nearest names', () => {
  const error = refusalOf(`input weights: [2]
    a = sofmax(weights)  # a slip
    b = a + 1
    c = b * wieghts + sine(b)
    d = e + 1; e = b(2)
    f = f + ReLU(b)
    g = sine(b)`);
  assert.equal(error.kind, 'Unrecognized');
  assert.deepEqual(error.statements, [
    { line: 2, text: 'a = sofmax(weights)' },
    { line: 4, text: 'c = b * wieghts + sine(b)' },
    { line: 5, text: 'd = e + 1' },
    { line: 5, text: 'e = b(2)' },
    { line: 6, text: 'f = f + ReLU(b)' },
    { line: 7, text: 'g = sine(b)' },
  ]);
  const causes = [/"softmax"/, /"weights"/, /before line 5/, /not a function/, /before line 6/, /is "sin"/];
  for (const [i, cause] of causes.entries()) {
    assert.match(error.unknown[i].why, cause);
    assert.match(error.message, cause);
  }
  assert.deepEqual([error.unknown[1].column, error.unknown[1].endColumn], [13, 20]);
  assert.match(refusalOf('y = ReLU(1)').message, /"relu"/);
  assert.match(refusalOf('y = e ^ 2').message, /exp\(x\)/);
  assert.match(refusalOf('y = gelu(1, approximate=tanh)').message, /quote it/);
  for (const name of ['eval', 'constructor', 'grad', 'manualSeed', 'forbid', 'write'])
    assert.equal(refusalOf(`y = ${name}(1)`).kind, 'Unrecognized');
  const many = refusalOf(Array.from({ length: 20_000 }, (_, i) => `a${i} = b${i}`).join('\n'));
  assert.equal(many.statements.length, 20_000);
});

tidyTest('arguments that do not fit the call are errors that name the line', () => {
  for (const [call, cause] of [
    ['gelu(1, approx="tanh")', /no option "approx". The call is gelu\(x, approximate=\)/],
    ['sin(1, 2)', /surplus/],
    ['zeros(2,3)', /shape as a list/],
    ['max(0, sin(1))', /maximum\(a, b\)/],
    ['gather(1, 0)', /ids is missing. The call is gather\(x, dim, ids\)/],
    ['sin(null)', /x is missing/],
    ['sum(1, 0, dim=0)', /dim is given twice/],
  ])
    assertFails(() => wg.parseProgram(`\ny = ${call}`), 'Argument', /line 2/, cause);
});

tidyTest('backward refuses as grad does, and says where', () => {
  const fields = ({ kind, op, tensor, source }) => [kind, op, tensor, source?.line];
  const stepped = 'input x: [2]\ninput w: [2]\nh = floor(x)\ny = sum(h * w)';
  assert.deepEqual(fields(refusalOf(stepped, { wrt: ['w', 'x'] })), ['NoGradient', 'floor', 'x', 3]);
  assertFails(
    () => wg.grad((x) => wg.parseProgram(stepped).run({ x, w: x.detach() }).y)(wg.ones([2])),
    'NoGradient',
    /line 3/,
  );
  assert.deepEqual(
    wg
      .parseProgram(stepped)
      .backward({ allowZero: true })
      .run({ x: [1.5, 2], w: [3, 4] })
      .d_x.toArray(),
    [0, 0],
  );
  assert.deepEqual(fields(refusalOf('input x: [2]\ny = argmax(x)')), ['NoGradient', 'argmax', 'x', 2]);
  const picked = 'input x: [2]\ninput ids: [1] int\ny = gather(x, 0, ids)';
  assert.deepEqual(fields(refusalOf(picked, { wrt: ['ids'] })), ['NotDifferentiated', 'gather', 'ids', 3]);
  const turned = 'input x: [1, 2]\ninput c: [1, 2]\ny = rope(x, c, c)';
  assert.deepEqual(fields(refusalOf(turned, { wrt: ['c'], allowZero: true })), ['NotDifferentiated', 'rope', 'c', 3]);
  assert.deepEqual(fields(refusalOf(stepped, { output: 'loss' })), ['UnknownOutput', 'backward', 'loss', undefined]);
  assert.equal(refusalOf('').kind, 'UnknownOutput');
  const open = 'input x: [2]\ninput b\nh = sum(x * x)\ny = sum(h + b)';
  assert.deepEqual(fields(refusalOf(open, { wrt: ['x'] })), ['Shapeless', 'backward', 'b', 2]);
  assert.deepEqual(
    wg
      .parseProgram(open)
      .backward({ output: 'h', wrt: ['x'] })
      .run({ x: [1, 2], b: 0 })
      .d_x.toArray(),
    [2, 4],
  );
  assertFails(() => wg.parseProgram(stepped).backward({ wrt: ['v'] }), 'Argument', /"v" is no name/);
  assertFails(() => wg.parseProgram(stepped).backward({ wrt: 'x' }), 'Argument', /array of names/);
  assertFails(() => wg.parseProgram('input x: [2]\ny = sort(x)').backward(), 'Argument', /not one tensor/);
  assertFails(() => wg.parseProgram('input x: [2]\ny = x @ [1, 2, 3]').backward(), 'Shape', /line 2/);
});
