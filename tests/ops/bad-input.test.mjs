// Bad input gives a result or a WengertError that names the op. It never traps, and leaves nothing behind.
import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import * as wg from 'wengert';
import { linkEveryOp } from '../../dist/ops/families.js';
import { asList, floatsOf, functionOf, paramsOf, tensorOf } from './harness/calls.mjs';
import { inputsOf, mapInputs } from './harness/inputs.mjs';
import { held, withoutLeaks } from './harness/memory.mjs';
import { records } from './harness/records.mjs';
import { hasTails, show, withDtype } from './harness/samples.mjs';
import { spoilt } from './harness/spoil.mjs';

// A huge size that is within the limits then fails at once, where it would take seconds to fill.
await wg.init({ maxMemory: 2 ** 26 });
linkEveryOp('test');

const tensorsFor = (args) => inputsOf(args).map(tensorOf);
const apply = (record, args, tensors) => asList(functionOf(record)(...mapInputs(args, (_, i) => tensors[i])));

/** The error that the call throws, if any, once it is seen to be a proper one. */
function errorOf(record, args, tensors) {
  const before = held();
  try {
    apply(record, args, tensors);
    return null;
  } catch (error) {
    const call = `${record.name}(${args.map(show).join(', ')})`;
    assert.ok(error instanceof wg.WengertError, `${call} throws ${error.stack}`);
    assert.ok(error.op === record.name && error.message.startsWith(record.name), `${call} blames ${error.message}`);
    assert.deepEqual(held(), before, `${call} leaks`);
    return error;
  }
}

/** What an op accepts, its rule must accept too. */
function assertDifferentiable(record, args, tensors) {
  try {
    const [outputs, pullback] = wg.vjp((inputs) => floatsOf(apply(record, args, inputs)), tensors);
    pullback(outputs, { allowZero: true });
  } catch (error) {
    if (error instanceof wg.VjpRefusal || ['Limit', 'OutOfMemory'].includes(error.kind)) return;
    assert.fail(`the gradient of ${record.name}(${args.map(show).join(', ')}) throws ${error.stack}`);
  }
}

function survivesSpoiltCalls(record) {
  const cases = record.cases.filter((args) => !hasTails(args)).slice(0, 4);
  for (const valid of cases) {
    for (const args of spoilt(withDtype(valid, 'float32'), paramsOf(record))) {
      withoutLeaks(() => {
        const tensors = tensorsFor(args);
        if (!errorOf(record, args, tensors)) assertDifferentiable(record, args, tensors);
      });
    }
  }
}

function assertRefused(kind, record, args, prepare = () => {}) {
  withoutLeaks(() => {
    const typed = withDtype(args, 'float32');
    const tensors = tensorsFor(typed);
    prepare(tensors);
    const error = errorOf(record, typed, tensors);
    assert.equal(error?.kind, kind, `${record.name}(${typed.map(show).join(', ')}) gives ${error ?? 'a result'}`);
  });
}

function refusesWhatIsWrong(record) {
  const [valid] = record.cases;
  for (const [kind, calls] of Object.entries(record.invalid ?? {}))
    for (const args of calls) assertRefused(kind, record, args);
  assertRefused('Argument', record, [...valid, { noSuchOption: 1 }]);
  assertRefused('Argument', record, [...valid, ...Array(9).fill(null), 1]);
  for (const i of inputsOf(valid).keys()) assertRefused('Disposed', record, valid, (tensors) => tensors[i].dispose());
}

describe('bad input', () => {
  for (const record of records) {
    it(record.name, () => {
      refusesWhatIsWrong(record);
      survivesSpoiltCalls(record);
    });
  }
});

describe('messages', () => {
  it('never advise turning a mask into the positions 0 and 1', () => {
    const [x, mask] = [wg.ones([2]), wg.tensor([false, true])];
    for (const call of [
      () => x.indexSelect(0, mask),
      () => x.indexSelect(0, [false, true]),
      () => x.gather(0, mask),
      () => x.scatterAdd(0, mask, x),
      () => wg.embedding(mask, wg.ones([2, 2])),
      () => wg.oneHot(mask, 2),
    ])
      assert.throws(
        call,
        ({ kind, message }) => kind === 'DType' && /not a mask/.test(message) && !/to\('int32/.test(message),
      );
  });

  it('say what the missing arguments are', () => {
    const x = wg.ones([2, 2]);
    assert.throws(() => x.transpose(), /where a is one of the two dims to swap, and b is the other dim to swap/);
    assert.throws(() => x.gather(), /where dim is a whole number, and ids is a tensor or an array of positions/);
    assert.throws(() => wg.parseProgram('y = transpose(1)'), /a is missing. It is one of the two dims to swap/);
  });
});
