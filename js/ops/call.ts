// One way to call every op: match the arguments to the op's signature, and hand them to the engine.
import { checkOptions, describe, isPlainObject, reject } from '../base/checks.js';
import { fail } from '../base/errors.js';
import { check, wasm } from '../engine/engine.js';
import { UNSET } from '../engine/interface.js';
import { fromData, isList } from '../tensor/from-data.js';
import { adopt, isTensor, type Tensor } from '../tensor/tensor.js';
import { receiveTensors, type Slot, send } from '../tensor/transfer.js';
import { type Attribute, checkAttribute, writeAttribute } from './attributes.js';
import { type Param, type Signature, signatureOf } from './signature.js';

const isAbsent = (value: unknown): value is null | undefined => value === undefined || value === null;

/** How the op is called, for messages and for the manual: `sum(x, dim?, { keepdim })`. */
export function usage({ name, params }: Signature): string {
  const parts = params
    .filter((p) => p.presence !== 'named')
    .map((p) => (p.presence === 'required' ? p.name : `${p.name}?`));
  const named = params.filter((p) => p.presence === 'named').map((p) => p.name);
  return `${name}(${[...parts, ...(named.length ? [`{ ${named.join(', ')} }`] : [])].join(', ')})`;
}

const KIND_IN_WORDS: Partial<Record<Param['kind'], string>> = {
  list: 'an array of tensors',
  positions: 'a tensor or an array of positions',
  mask: 'a bool tensor',
  int: 'a whole number',
  ints: 'a whole number or an array of them',
  real: 'a number',
  text: 'a string',
};

const explain = ({ name, kind, choices, meaning }: Param): string =>
  `${name} is ${meaning || (choices.length ? `one of ${choices.join(', ')}` : (KIND_IN_WORDS[kind] ?? 'a tensor'))}`;

/** Says what the missing argument is, and the required ones after it. */
function failMissing(signature: Signature, missing: Param): never {
  const { name, params } = signature;
  const legend = params
    .slice(params.indexOf(missing))
    .filter((p) => p.presence === 'required')
    .map(explain);
  return fail(
    'Argument',
    name,
    `${missing.name} is missing. The call is ${usage(signature)}, where ${legend.join(', and ')}`,
  );
}

const failTwice = (op: string, name: string): never =>
  fail('Argument', op, `${name} is given twice. Give it by position or by name`);

/** One value for each param, `undefined` where none was given. The options may follow any argument. */
export function bind(signature: Signature, args: readonly unknown[]): unknown[] {
  const { name, params, keys } = signature;
  const values: unknown[] = new Array(params.length);
  let count = args.length;
  while (count && args[count - 1] === undefined) count--;
  const options = count ? args[count - 1] : null;
  if (typeof options === 'object' && !isTensor(options) && isPlainObject(options)) {
    count--;
    for (const key of Object.keys(options)) {
      const at = keys.get(key);
      if (at === undefined) checkOptions(name, options, [...keys.keys()]);
      else if (values[at] === undefined) values[at] = options[key] ?? undefined;
      else if (!isAbsent(options[key])) failTwice(name, key);
    }
  }
  let next = 0;
  for (let i = 0; i < params.length; i++) {
    const { presence } = params[i];
    const isNamed = values[i] !== undefined;
    // A dim that is named leaves its place to the required arguments after it, as in x.gather(ids, { dim: 1 }).
    if (next < count && presence !== 'named' && !(isNamed && params[count]?.presence === 'required')) {
      const value = args[next++];
      if (!isAbsent(value)) values[i] = isNamed ? failTwice(name, params[i].keys[0]) : value;
    }
    if (values[i] === undefined && presence === 'required') failMissing(signature, params[i]);
  }
  if (next < count)
    fail('Argument', name, `there is a surplus argument, ${describe(args[next])}. The call is ${usage(signature)}`);
  return values;
}

function toSlot(op: string, param: Param, value: unknown, temporaries: Tensor[]): Slot {
  if (isTensor(value)) return value;
  const { name, kind, fallback } = param;
  if (isAbsent(value) && kind !== 'list') return fallback === UNSET ? null : fallback;
  const isWhole = kind === 'positions' || kind === 'labels';
  if (typeof value === 'number' && !isWhole && kind !== 'mask') return value;
  if (typeof value === 'boolean' || ((isWhole || kind === 'mask') && (typeof value === 'number' || isList(value)))) {
    temporaries.push(fromData(op, value, {}, 'int32'));
    return temporaries[temporaries.length - 1];
  }
  const expected = isWhole ? 'a tensor or an array of whole numbers' : 'a tensor or a number';
  return reject(
    op,
    kind === 'list' ? `each of ${name}` : name,
    isList(value) ? `${expected} (make one with wg.tensor())` : expected,
    value,
  );
}

/** A flag that has its default is as good as not given. */
const isIdle = ({ kind, fallback }: Param, value: unknown): boolean => kind === 'flag' && value === Boolean(fallback);

/** The op that a call goes to: the extension if `values` give any of its own arguments, and else the plain one. */
export function choose(plain: Signature, values: readonly unknown[]): Signature {
  const full = plain.extension ?? plain;
  for (let i = plain.params.length; i < values.length; i++)
    if (values[i] !== undefined && !isIdle(full.params[i], values[i])) return full;
  return plain;
}

function call(plain: Signature, args: readonly unknown[]): unknown {
  const values = bind(plain.extension ?? plain, args);
  const signature = choose(plain, values);
  const { name, params, address, form } = signature;
  const slots: Slot[] = [];
  const temporaries: Tensor[] = [];
  try {
    // Checking may call the engine, and so overwrite the inbox. All of it comes before any writing.
    for (let i = 0; i < params.length; i++) {
      const param = params[i];
      const value = values[i];
      if (!param.isTensor) values[i] = checkAttribute(name, param, value);
      else if (param.kind !== 'list') slots.push(toSlot(name, param, value, temporaries));
      else if (Array.isArray(value)) for (const item of value) slots.push(toSlot(name, param, item, temporaries));
      else reject(name, param.name, 'an array of tensors', value);
    }
    const box = send(name, slots);
    for (let i = 0; i < params.length; i++)
      if (!params[i].isTensor) writeAttribute(box, params[i], values[i] as Attribute);
    if (!signature.givesList) return adopt(check(name, wasm.apply(address, slots.length)));
    check(name, wasm.apply_all(address, slots.length));
    const results = receiveTensors();
    return form === 'pieces' ? results : form === 'tensor' ? results[0] : { values: results[0], indices: results[1] };
  } finally {
    for (const temporary of temporaries) temporary.dispose();
  }
}

/** How many operands the op takes, if that is all that it takes and it gives one tensor; else -1. */
const plainArity = ({ params, givesList }: Signature): number =>
  !givesList && params.every((p) => p.kind === 'operand' && p.presence === 'required') ? params.length : -1;

const isOperand = (value: unknown): value is Tensor | number => typeof value === 'number' || isTensor(value);

/**
 * The function for an op of the engine. It gives a tensor, an array or `{ values, indices }`, as the op's form says.
 * `link` is its family's linker.
 */
export function op<F = (...args: unknown[]) => Tensor>(name: string, link?: (op: string) => unknown): F {
  let signature: Signature | undefined;
  let arity = -1;
  // Not an arrow, which a minifier leaves nameless: a module's clone() would take it for what a transform gives.
  function apply(...args: unknown[]) {
    if (!signature) {
      link?.(name);
      signature = signatureOf(name);
      arity = plainArity(signature);
    }
    // Most calls are as plain as add(a, b), and their arguments are the slots as they stand.
    if (args.length !== arity || !args.every(isOperand)) return call(signature, args);
    send(name, args);
    return adopt(check(name, wasm.apply(signature.address, arity)));
  }
  return apply as F;
}
