// What a caller gives to `run`, as the tensors that the program declared.
import { describe, isPlainObject, reject, showShape } from '../base/checks.js';
import { fail } from '../base/errors.js';
import { getDefaultDtype } from '../engine/default-dtype.js';
import { ARRAY_OF, type DType, isComplex, isFloat } from '../engine/dtype.js';
import { fromData } from '../tensor/from-data.js';
import { isTensor, type Tensor } from '../tensor/tensor.js';
import type { ProgramInput, Statement } from './statements.js';

function conform({ name, shape, type }: ProgramInput, value: unknown, float: DType, { source }: Statement): Tensor {
  if (value === undefined) fail('Argument', 'run', `the input ${name} is missing`, source);
  const dtype = type === 'float' ? float : type === 'int' ? 'int32' : 'bool';
  const given = isTensor(value) ? value : fromData('run', value, type === 'float' ? { dtype } : {}, dtype);
  if (isComplex(given.dtype)) fail('DType', 'run', `the input ${name} is complex, which a program cannot take`, source);
  const found = isFloat(given.dtype) ? 'float' : given.dtype === 'bool' ? 'bool' : 'int';
  if (found !== type) {
    if (!shape && type === 'float') return given; // nothing was declared
    const advice = `Convert it with to('${dtype}'), or declare it as ${found}`;
    fail('DType', 'run', `the input ${name} is declared as ${type}, but is ${given.dtype}. ${advice}`, source);
  }
  if (shape && showShape(shape) !== showShape(given.shape)) {
    const message = `the input ${name} is declared as ${showShape(shape)}, but has the shape ${showShape(given.shape)}`;
    fail('Shape', 'run', message, source);
  }
  return given.dtype === dtype ? given : given.to(dtype);
}

/** A tensor for each input, and whether the floats are float64. They all are, if one is; if none says, the default dtype does. */
export function bindInputs(declarations: readonly Statement[], record: unknown): [Tensor[], boolean] {
  if (!isPlainObject(record)) reject('run', 'the inputs', 'an object, such as { x, w }', record);
  const values = new Map(Object.entries(record));
  const names = new Set(declarations.map(({ name }) => name));
  for (const name of values.keys())
    if (!names.has(name))
      fail('Argument', 'run', `there is no input ${describe(name)}. The inputs are ${describe([...names].join(', '))}`);
  const isGiven = (dtype: DType) =>
    [...values.values()].some((v) => (isTensor(v) ? v.dtype === dtype : v instanceof ARRAY_OF[dtype]));
  const isWide = isGiven('float64') || (getDefaultDtype() === 'float64' && !isGiven('float32'));
  const float = isWide ? 'float64' : 'float32';
  return [declarations.map((s) => conform(s.input as ProgramInput, values.get(s.name), float, s)), isWide];
}
