// The lesson in which a tape is written, without a browser: any right style passes, and each slip gets its own advice.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import vm from 'node:vm';
import * as wg from 'wengert';
import { importTypeScript } from '../typescript.mjs';

await wg.init({ threads: 1 });
const lesson = (file) => importTypeScript(`web/lessons/your-own-tape/${file}.ts`);
const { check, train } = await lesson('checking');
const { trainNeuron } = await lesson('jobs');
const { RATES, TASKS } = await lesson('task');
const { sourceOf, trialsOf } = await lesson('trials');
const { replaced, SOLUTIONS, STARTS, STEPS } = await lesson('steps');
const { KEY, load, save } = await lesson('storage');
const { link } = await importTypeScript('web/sandbox/script/link.ts');

/** Runs a script as the sandbox does, less its limits and the lines of errors. */
async function run(parts) {
  const host = { begin() {}, track() {}, require: () => ({ ...wg, init() {} }) };
  try {
    await vm.runInThisContext(link(parts).code)(host);
    return { logs: [], result: host.result };
  } catch ({ name, message }) {
    return { logs: [], problem: { kind: name, message, span: null, part: parts.length - 1 } };
  }
}

const checkAll = (changes) => check('descend', { ...SOLUTIONS, ...changes }, run);

const STYLES = {
  'the solutions': {},
  'a class, arrow functions and this': {
    value: `export let tape = [];
      class Value { grad = 0; constructor(data) { this.data = data; tape.push(this); } back() {} }
      const value = (n) => new Value(n);`,
    add: `const add = (...operands) => Object.assign(value(operands[0].data + operands[1].data), {
      back() { for (const v of operands) v.grad = v.grad + this.grad; } });`,
    backward: `const backward = (y) => { tape.forEach((v) => { v.grad = +(v === y); }); [...tape].reverse().forEach((v) => v.back()); };`,
  },
  'one helper for every rule, and a topological sort': {
    add: `function op(data, ...edges) {
        const out = value(data);
        out.parents = edges.map(([v]) => v);
        out.back = () => edges.forEach(([v, slope]) => { v.grad += slope * out.grad; });
        return out;
      }
      function add(a, b) { return op(a.data + b.data, [a, 1], [b, 1]); }`,
    mul: 'function mul(a, b) { return op(a.data * b.data, [a, b.data], [b, a.data]); }',
    tanh: 'function tanh(a) { const e = Math.exp(2 * a.data); return op((e - 1) / (e + 1), [a, Math.cosh(a.data) ** -2]); }',
    backward: `function backward(out) {
      const order = new Set();
      (function visit(v) { if (!order.has(v)) { v.parents?.forEach(visit); order.add(v); } })(out);
      for (const v of tape) v.grad = 0;
      out.grad = 1;
      for (const v of [...order].reverse()) v.back();
    }`,
  },
  'a tape that is turned round and back, and gradients that descent clears': {
    backward: `function backward(out) {
      for (const v of tape) v.grad = 0;
      out.grad += 1;
      for (const v of tape.reverse()) v.back();
      tape.reverse();
    }`,
    descend: 'function descend(ws, lr) { for (const w of ws) { w.data += -lr * w.grad; w.grad = 0; } }',
  },
  'experiments that are left in, under the names that the check uses': {
    mul: `${SOLUTIONS.mul}\nconst x = value(2), own = mul(x, x), wg = 1, trial = 2, train = 3; export default own;`,
  },
};

for (const [style, changes] of Object.entries(STYLES))
  test(`right, and trains as the engine does: ${style}`, async () => {
    assert.equal((await checkAll(changes)).failure, undefined);
    for (const task of Object.keys(TASKS))
      for (const rate of RATES) {
        const engineLosses = wg.scope(() => trainNeuron({ task, rate }));
        const { losses, answers } = await train({ task, rate }, { ...SOLUTIONS, ...changes }, run);
        assert.equal(losses.length, 60);
        for (const [i, loss] of losses.entries()) assert.ok(Math.abs(loss - engineLosses[i]) < 1e-9, `${task} ${rate}`);
        assert.ok(losses[59] < losses[0]);
        const isLearnt = answers.every((answer, i) => answer * TASKS[task][i][2] > 0.5);
        if (rate >= 0.03) assert.equal(isLearnt, task !== 'XOR');
      }
  });

const SWEEP = 'for (let i = tape.length - 1; i >= 0; i--) tape[i].back();';
const CLEAR = 'for (const v of tape) v.grad = 0;';

/** A piece of a solution, what is put in its place, and what the learner must be told. */
const SLIPS = {
  value: [
    ['tape.push(v);', '', /not at the end of the tape/],
    ['push', 'unshift', /not at the end of the tape/],
    ['push(v)', 'push(data)', /not at the end of the tape/],
    ['push(v)', 'push(v, v)', /twice/],
    ['return v', 'return', /gave undefined/],
    ['return v', 'return data', /gave 0.5, where a value is needed/],
    ['return v', 'return null', /gave null/],
    ['grad: 0', 'grad: 1', /x.grad is 1, and the engine's is 0/],
    ['grad: 0', 'grad: null', /should be a number, and it is null/],
    ['grad: 0', 'gradient: 0', /needs the fields/],
    [', back() {}', '', /function called back/],
    ['{ data,', '{ data: data || 1,', /x.data is 1, and the engine's is 0/],
    ['function value', 'function Value', /value is not defined. Keep the names/],
    ['[]', 'new Set()', /must be an array/],
  ],
  add: [
    [/\+=/g, '=', /x.grad is 2, and the engine's is 4.*\+= and not =/],
    ['a.grad +=', 'a.grad =', /\+= and not =/],
    ['b.grad +=', 'b.grad =', /\+= and not =/],
    [/\+= out.grad/g, '+= 1', /multiplies it by out.grad/],
    [/out.grad/g, 'out.grad / 2', /not split/],
    [/out.grad/g, 'out.data', /That is out.data/],
    ['b.grad += out.grad;', '', /Nothing reached y/],
    ['out.back =', 'out.backward =', /Nothing reached x/],
    ['b.grad +=', 'b.grad -=', /sign is wrong/],
    ['a.data + b.data', 'a + b', /out.data should be a number.*\[object Object\]/],
    ['a.data + b.data', 'a.data - b.data', /out.data is 3.5, and the engine's is −2.5. The result itself/],
    ['a.data + b.data', 'a.data += b.data', /leave the data of its operands alone/],
    ['return out', 'return a', /must make a new one/],
    ['b.grad += out.grad;', '$& a.back(); b.back();', /calls back\(\) on an operand/],
    ['b.grad += out.grad;', '$& out.grad = 0;', /must leave it as it is/],
    [/(.*)\s*const out/, 'let out; $1 out', /variables of its own/],
  ],
  mul: [
    [/\+=/g, '=', /\+= and not =/],
    [/(\w).grad \+= \w/g, '$1.grad += $1', /x.grad is 1, and the engine's is −6.*swapped/],
    [/ \* out.grad/g, '', /multiplies it by out.grad/],
    [/\w.data \* out/g, 'out', /rule for a sum/],
    ['return out', 'a.grad += b.data; $&', /mul changed a gradient at once/],
    ['b.data * out', 'b * out', /is NaN.*on a value itself/],
    ['b.data * out', '(out.data / a.data) * out', /is NaN.*0 \/ 0/],
    ['b.data * out', '2 * b.data * out', /x.grad is −12, and the engine's is −6. An operand's share/],
    [/a.grad \+= (.*);\s*b.grad \+= (.*);/, '[a.grad, b.grad] = [a.grad + $1, b.grad + $2];', /at that moment/],
  ],
  tanh: [
    ['+=', '=', /\+= and not =/],
    ['out.data **', 'a.data **', /squares the input/],
    [' ** 2', '', /square is missing/],
    ['**', '^', /\^ is not a power/],
    ['out.data ** 2', '(out.data ^ 2)', /\^ is not a power/],
    ['(1 - out.data ** 2)', '1 - out.data ** 2', /Brackets/],
    [' * out.grad', '', /multiplies it by out.grad/],
    ['Math.tanh(a.data)', 'Math.tanh(a)', /out.data is NaN/],
    ['Math.tanh', 'Math.tan', /out.data is 0.5463, and the engine's is 0.4621. The result itself/],
  ],
  backward: [
    [SWEEP, 'for (const v of tape) v.back();', /a.back\(\) ran before out.back/],
    [SWEEP, 'for (const v of tape.reverse()) v.back();', /changed the tape itself/],
    [SWEEP, 'while (tape.length) tape.pop().back();', /changed the tape itself/],
    [SWEEP, 'out.back();', /a.back\(\) never ran/],
    [SWEEP, `out.back(); ${SWEEP}`, /out.back\(\) ran more than once/],
    ['back()', 'back', /No rule ran/],
    ['i--', '', /out.back\(\) is called again and again/],
    [
      /of tape(.*)(\s.*\s.*)tape.length - 1/,
      'of tape.slice(0, tape.indexOf(out) + 1)$1$2tape.indexOf(out)',
      /your c.grad.*pass before/,
    ],
    ['length - 1', 'length - 2', /out.back\(\) never ran/],
    ['out.grad = 1;', '', /needs a seed.*it was 0/],
    ['out.grad = 1;', 'out.grad = out.data;', /needs a seed.*it was −1.5/],
    ['out.grad = 1;', 'tape.at(-1).grad = 1;', /needs a seed/],
    ['out.grad = 1;', `out.grad = 1; ${CLEAR}`, /needs a seed.*after any clearing/],
    [CLEAR, '', /because of the pass before. First set every gradient/],
    [CLEAR, 'for (const v of tape.slice(1)) v.grad = 0;', /x.grad was.*pass before/],
    [CLEAR, 'for (const v of tape.slice(0, tape.indexOf(out))) v.grad = 0;', /c.grad was.*pass before/],
    ['v.grad = 0', 'v.grad = 1', /began, x.grad was 1. Every gradient/],
    ['v.grad = 0', 'v.data = 0', /leave the data alone/],
    [SWEEP, `${SWEEP} ${CLEAR}`, /rules found the right gradient/],
  ],
  descend: [
    ['-=', '+=', /x.data is 2.3, and the engine's is 1.7.*uphill/],
    ['rate * ', '', /Scale it by the rate/],
    ['-= rate', '= -rate', /step alone/],
    ['w.data -=', 'w.grad -=', /did not move/],
    ['of weights', 'of weights.slice(0, 1)', /y.data did not move/],
    ['of weights', 'of tape', /only the weights that are given/],
    ['rate * ', '0.1 * ', /x.data is −0.6, and the engine's is 0. Take rate times/],
    ['w.grad', 'w', /is NaN/],
  ],
};

for (const step of STEPS)
  test(`slips in ${step} are caught there, and named`, async () => {
    assert.equal((await checkAll({ [step]: STARTS[step] })).step, step);
    assert.ok((await checkAll({ [step]: STARTS[step] })).failure);
    for (const [piece, slip, advice] of SLIPS[step]) {
      const report = await checkAll({ [step]: SOLUTIONS[step].replace(piece, slip) });
      assert.equal(report.step, step, `${piece} → ${slip}`);
      assert.match(report.failure?.why ?? `${piece} → ${slip} passed`, advice);
    }
  });

test('code that is right only for the numbers it has seen does not pass', async (t) => {
  let draws = 0;
  t.mock.method(Math, 'random', () => (++draws * Math.SQRT2) % 1);
  const seen = (step) => JSON.stringify(trialsOf(step).flatMap(({ inputs }) => Object.values(inputs)));
  const cheats = {
    value: ['{ data,', `{ data: ${seen('value')}.includes(data) ? data : 0,`],
    mul: ['a.data * b.data', `${seen('mul')}.includes(a.data) && ${seen('mul')}.includes(b.data) ? $& : 0`],
    descend: ['w.data -=', `if (${seen('descend')}.includes(w.data)) $&`],
  };
  for (const [step, [piece, cheat]] of Object.entries(cheats)) {
    const { failure } = await check(step, { ...SOLUTIONS, [step]: SOLUTIONS[step].replace(piece, cheat) }, run);
    assert.ok(failure.trial, step);
  }
});

test('the trial that is shown gives the number that is reported', async () => {
  const code = { ...SOLUTIONS, backward: SOLUTIONS.backward.replace(CLEAR, '') };
  const { why, trial } = (await checkAll(code)).failure;
  const { result } = await run([...Object.values(code), `${sourceOf(trial)}\nexport default x.grad;`]);
  assert.equal(why.match(/your x.grad is (\S+),/)[1].replace('−', '-'), String(Number(result.toPrecision(4))));
});

test('training waits for every function', async () => {
  assert.match(
    (await train({ task: 'AND', rate: 0.1 }, { ...SOLUTIONS, mul: STARTS.mul }, run)).why,
    /mul is not right yet/,
  );
});

test('filling in an answer keeps what was written, once', async () => {
  const written = 'function mul(a, b) { /* mine\r\n */ `\u2028oops';
  const filled = replaced('mul', written, SOLUTIONS.mul);
  for (const line of written.split(/\s*[\n\u2028]/)) assert.ok(filled.includes(line));
  assert.equal((await checkAll({ mul: filled })).failure, undefined);
  assert.equal(replaced('mul', replaced('mul', filled, STARTS.mul), SOLUTIONS.mul), filled);
  assert.equal(replaced('mul', STARTS.mul, SOLUTIONS.mul), SOLUTIONS.mul);
});

test('stored code opens, a newer record is left alone, and storage may be refused', (t) => {
  const stored = new Map();
  globalThis.localStorage = {
    getItem: (key) => stored.get(key) ?? null,
    setItem: (key, text) => stored.set(key, text),
  };
  t.after(() => delete globalThis.localStorage);

  stored.set('wengert.lessons.your-own-tape', '{"version":1,"code":{"add":"a","mul":""}}');
  assert.equal(save('tanh', 't'), undefined);
  assert.deepEqual(load(), { code: { add: 'a', mul: '', tanh: 't' } });

  for (const broken of ['{', 'null', '7', '{"version":1}', '{"version":1,"code":{"add":5}}']) {
    stored.set(KEY, broken);
    assert.deepEqual(load(), { code: {} });
  }

  const newer = '{"version":2,"code":{"add":"a"}}';
  stored.set(KEY, newer);
  assert.deepEqual([load().code, save('add', 'b'), stored.get(KEY)], [{}, 'newer', newer]);

  stored.clear();
  localStorage.setItem = () => assert.fail('full');
  assert.equal(save('add', 'b'), 'refused');
  delete globalThis.localStorage;
  assert.deepEqual([load().code, save('add', 'b')], [{}, 'refused']);
});
