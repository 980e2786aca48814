// Values, dtypes, shapes and gradients against PyTorch's stored answers.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import * as wg from 'wengert';
import { restrict } from '../harness/calls.mjs';
import { assertClose, assertSameType, toleranceOf } from '../harness/compare.mjs';
import { COTANGENT, condense, fixtureFile, fromText, hashOf, questionOf } from '../harness/fixtures.mjs';
import { inputsOf, isFloat, realOf } from '../harness/inputs.mjs';

const isOperand = (input) => !input.isIndex && input.label !== 'mask';
const answers = new Map();

function answersFor(record) {
  if (!answers.has(record)) {
    const file = fixtureFile(record.family);
    const fixture = fs.existsSync(file) && JSON.parse(fs.readFileSync(file, 'utf8'))[record.name];
    answers.set(record, fixture?.hash === hashOf(questionOf(record)) && fixture.answers);
  }
  return answers.get(record) || assert.fail('The fixture is missing or stale. Run npm run update:ops');
}

function cotangentLike(output) {
  const values = Array.from(output.data(), (_, i) => COTANGENT[i % COTANGENT.length]);
  return wg.tensor(values, { shape: output.shape, dtype: output.dtype });
}

function gradientsOf(call, inputs) {
  const [g, primals] = restrict(call, inputs);
  const [outputs, pullback] = wg.vjp(g, ...primals);
  return pullback(outputs.map(cotangentLike), { allowZero: true });
}

function assertStored(tensors, texts, { kind, args }, what) {
  assert.equal(tensors.length, texts.length, `there are ${tensors.length} ${what}s, not ${texts.length}`);
  const isRounded = inputsOf(args).some((input) => realOf(input.dtype) === 'float32');
  for (const [i, expected] of texts.map(fromText).entries()) {
    const tolerance = toleranceOf(isRounded && isFloat(expected.dtype) ? 'float32' : expected.dtype);
    assertSameType(tensors[i], expected, `${what} ${i}`);
    assertClose(condense([...tensors[i].data()], kind), expected.values, tolerance, `${what} ${i}`);
  }
}

/** PyTorch lacks a kernel for some dtypes. Wengert may refuse those too, with `DType`, or give what it gives in float64. */
function refusesOrAgreesWithFloat64({ record, call: { f }, args }, inputs) {
  const kind = record.errorKind?.(...inputs.map((input) => input.dtype)) ?? 'DType';
  let outputs;
  try {
    outputs = f(...inputs);
  } catch (error) {
    if (error instanceof wg.WengertError && error.kind === kind && error.op === record.name) return;
    throw error;
  }
  const widened = f(...inputsOf(args).map((input, i) => (isOperand(input) ? inputs[i].to('float64') : inputs[i])));
  for (const [i, output] of outputs.entries())
    assertClose(output.data(), widened[i].to(output.dtype).data(), toleranceOf('float32'), `output ${i}`);
}

export function againstPyTorch(sample) {
  const { record, call, index, args } = sample;
  const answer = answersFor(record)[index];
  const inputs = call.draw();
  const operands = inputsOf(args).filter(isOperand);
  if (!answer) return refusesOrAgreesWithFloat64(sample, inputs);
  if (sample.kind === 'dtype' && record.refuses?.(...operands.map((input) => input.dtype)))
    return assert.throws(() => call.f(...inputs), { kind: 'DType', op: record.name });
  assertStored(call.f(...inputs), answer.outputs, sample, 'output');
  if (answer.gradients) assertStored(gradientsOf(call, inputs), answer.gradients, sample, 'gradient');
}
