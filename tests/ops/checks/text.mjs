// A call that is written as a tensor program gives what it gives in JS, and so do its printed derivatives.
import assert from 'node:assert/strict';
import * as wg from 'wengert';
import { asList, noiseLike, signatureFor } from '../harness/calls.mjs';
import { assertSameTensors } from '../harness/compare.mjs';
import { inputsOf, isComplex, isFloat, mapInputs } from '../harness/inputs.mjs';

class Name {
  constructor(text) {
    this.text = text;
  }
}

function spell(value) {
  if (value instanceof Name) return value.text;
  if (Array.isArray(value)) return `[${value.map(spell).join(', ')}]`;
  if (typeof value === 'string') return `"${value}"`;
  if (value?.constructor === Object)
    return Object.entries(value)
      .map(([name, item]) => `${name}=${spell(item)}`)
      .join(', ');
  return Object.is(value, -0)
    ? '-0'
    : String(value ?? null)
        .replace('Infinity', 'inf')
        .replace('NaN', 'nan');
}

const typeOf = ({ dtype }) => (isFloat(dtype) ? '' : dtype === 'bool' ? 'bool' : 'int');

/** `y` is the call, and `out` its first tensor. */
function programOf({ record, args, call }) {
  const declarations = inputsOf(args).map((input, i) => `input x${i}: ${spell(input.shape)} ${typeOf(input)}`);
  const written = mapInputs(args, (_, i) => new Name(`x${i}`))
    .map(spell)
    .filter(Boolean);
  const first = { tensor: 'y', 'values and indices': 'y.values', pieces: 'y[0]' }[signatureFor(record, args).form];
  const program = wg.parseProgram(
    [...declarations, `y = ${record.name}(${written.join(', ')})`, `out = ${first}`].join('\n'),
  );
  return [program, Object.fromEntries(call.draw().map((tensor, i) => [`x${i}`, tensor]))];
}

/** A program has one float dtype and one whole one, where JS may mix them, and no complex one. */
export function hasProgramDtypes({ args, record }) {
  const dtypes = new Set(inputsOf(args).map((input) => input.dtype));
  if (record.givesComplex || [...dtypes, args.at(-1)?.dtype ?? args.at(-1)].some(isComplex)) return false;
  return !dtypes.has('uint8') && !(dtypes.has('float32') && dtypes.has('float64'));
}

function seeded(fn) {
  wg.manualSeed(7);
  return fn();
}

export function asText(sample) {
  const [program, inputs] = programOf(sample);
  assert.equal(String(wg.parseProgram(String(program))), String(program));
  const expected = seeded(() => sample.call.f(...Object.values(inputs)));
  assertSameTensors(asList(seeded(() => program.run(inputs)).y), expected, 'the result', 0);
}

/** Checks the backward program of `output`, and gives it with its inputs. */
function checkBackward(program, inputs, output, wrt) {
  const backward = program.backward({ output, wrt, allowZero: true });
  const text = String(backward);
  assert.equal(String(wg.parseProgram(text)), text);
  const { [output]: y } = seeded(() => program.run(inputs));
  const cotangent = backward.cotangent ? noiseLike(y, 99) : wg.onesLike(y);
  const f = (...xs) => program.run({ ...inputs, ...Object.fromEntries(wrt.map((name, i) => [name, xs[i]])) })[output];
  const weighted = wg.grad(
    (...xs) =>
      f(...xs)
        .mul(cotangent)
        .sum(),
    { argnums: wrt.map((_, i) => i), allowZero: true },
  );
  const expected = seeded(() => weighted(...wrt.map((name) => inputs[name])));
  const given = backward.cotangent ? { ...inputs, [backward.cotangent]: cotangent.to(inputs[wrt[0]].dtype) } : inputs;
  const results = seeded(() => wg.parseProgram(text).run(given));
  const actual = wrt.map((name) => results[backward.gradients[name]]);
  assertSameTensors(actual, expected, `the gradients of\n${text}`);
  return [backward, given];
}

export function printedDerivatives(sample) {
  const [program, inputs] = programOf(sample);
  const wrt = sample.call.free.map((i) => `x${i}`);
  const [first, given] = checkBackward(program, inputs, 'out', wrt);
  if (sample.kind === 'smooth' && given[wrt[0]].dtype === 'float64')
    checkBackward(first, given, first.gradients[wrt[0]], wrt);
}
