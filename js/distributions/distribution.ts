// What all distributions share. One holds what it was given and nothing derived from that, so it follows live
// parameters, is differentiated wherever it is used, and has nothing to free.
import { checkNoMore, checkWhole, reject, showShape } from '../base/checks.js';
import { fail } from '../base/errors.js';
import { flag, type Option, readEither } from '../base/options.js';
import { getDefaultDtype } from '../engine/default-dtype.js';
import { type DType, isComplex, isFloat } from '../engine/dtype.js';
import { within } from '../memory/scopes.js';
import { validate } from '../ops/special/internal.js';
import { isState } from '../ops/state.js';
import type { Shape } from '../ops/types.js';
import { fromData, isList, type TensorLike } from '../tensor/from-data.js';
import { isTensor, type Tensor } from '../tensor/tensor.js';
import { COPY } from '../tree/structure.js';
import type { Constraint, Formula, Law, Values } from './law.js';

/** What a distribution takes as a parameter or a value: a tensor, a number, or numbers in (nested) arrays. */
export type Given = Tensor | TensorLike;

/**
 * The option of every distribution.
 * @inline
 */
export interface Validation {
  /** Whether invalid parameters, and values outside the support, throw `Argument`. By default true. */
  validateArgs?: boolean;
}

/**
 * The parameters by name, each with the doc comment of its getter.
 * @inline
 */
export type Keywords<Class, Names extends keyof Class> = { [Name in keyof Pick<Class, Names>]?: Given } & Validation;

/**
 * Parameters by position and then the options, which may name any of them.
 * @inline
 */
export type Arguments<Class, Names extends keyof Class, Leading extends unknown[]> = Leading extends [
  ...infer Earlier,
  unknown,
]
  ? [...Leading, options?: Keywords<Class, Names>] | Arguments<Class, Names, Earlier>
  : [options: Keywords<Class, Names>];

/** A distribution's law, and what it was given. Numbers and arrays stay as they are, and take the dtype of each call. */
export interface Content {
  law: Law;
  given: Record<string, Given>;
  /** Of the dims that are not the batch's, if there are any. */
  extent?: number;
}

const checkGiven = (op: string, name: string, value: unknown): Given =>
  isTensor(value) || typeof value === 'number' || typeof value === 'boolean' || isList(value)
    ? (value as Given)
    : reject(op, name, 'a tensor, a number or an array of numbers', value);

function toTensor(op: string, value: Given, dtype: DType): Tensor {
  if (!isTensor(value)) return fromData(op, value, { dtype });
  if (isComplex(value.dtype)) fail('DType', op, `it does not take ${value.dtype} tensors`);
  return value.dtype === dtype ? value : value.to(dtype);
}

/** As in an op, a float tensor with dims outranks a scalar one, and numbers follow. */
export function dtypeOf(operands: readonly unknown[]): DType {
  const floats = operands.filter(isTensor).filter((x) => isFloat(x.dtype));
  const deciding = floats.some((x) => x.ndim) ? floats.filter((x) => x.ndim) : floats;
  return deciding.some((x) => x.dtype === 'float64') ? 'float64' : (deciding[0]?.dtype ?? getDefaultDtype());
}

export function broadcast(op: string, a: Shape, b: Shape): Shape {
  if (a.length < b.length) return broadcast(op, b, a);
  return a.map((extent, dim) => {
    const other = b[dim - a.length + b.length] ?? 1;
    if (extent === other || extent === 1 || other === 1) return extent === 1 ? other : extent;
    return fail('Shape', op, `the shapes ${showShape(a)} and ${showShape(b)} do not broadcast`);
  });
}

function check(op: string, subject: string, constraint: Constraint, x: Tensor, values: Values): void {
  constraint(x.detach(), (shown, holds, words) => validate(shown, holds, op, `${subject} must be ${words}`), values);
}

function convert({ law, given }: Content, dtype: DType): Values {
  return Object.fromEntries(Object.entries(given).map(([name, value]) => [name, toTensor(law.name, value, dtype)]));
}

function checkParameters({ name, parameters }: Law, values: Values): void {
  for (const key in values) check(name, key, parameters[key], values[key], values);
}

/** The parameters for one call. State may have changed since the last, so it is checked again. */
export function valuesOf(distribution: Distribution, dtype: DType): Values {
  const { content, validateArgs } = distribution;
  const values = convert(content, dtype);
  if (validateArgs && Object.values(content.given).some(isState)) checkParameters(content.law, values);
  return values;
}

function readArguments(law: Law, args: readonly unknown[]): [given: Content['given'], validateArgs: boolean] {
  const { name: op, parameters, defaults, alternatives } = law;
  const read: Option<Given | undefined> = (_, name, value) => {
    value ??= defaults?.[name];
    if (value !== undefined) return checkGiven(op, name, value);
    return alternatives?.includes(name) ? undefined : fail('Argument', op, `${name} is missing`);
  };
  const table = Object.fromEntries(Object.keys(parameters).map((name) => [name, read]));
  const { validateArgs, ...named } = readEither(op, args, { ...table, validateArgs: flag(true) });
  const entries = Object.entries<Given | undefined>(named).filter(([, value]) => value !== undefined);
  if (alternatives && entries.filter(([name]) => alternatives.includes(name)).length !== 1)
    fail('Argument', op, `it takes exactly one of ${alternatives.join(', ')}`);
  return [Object.fromEntries(entries) as Content['given'], validateArgs];
}

/** The shape of the batch, and the extent of the dims that are not the batch's, if there are any. */
function shapesOf({ name: op, ranks }: Law, values: Values): [batch: Shape, extent: number | undefined] {
  let batch: Shape = [];
  let extent: number | undefined;
  for (const [name, { shape }] of Object.entries(values)) {
    const rank = ranks?.[name] ?? 0;
    const own = shape.slice(shape.length - rank);
    extent ??= own[0];
    if (shape.length < rank || own.some((length) => !length || length !== extent)) {
      const expected = ['...', ...Array(rank).fill(extent || 'n')].join(', ');
      fail('Shape', op, `${name} must have the shape [${expected}], but has ${showShape(shape)}`);
    }
    batch = broadcast(op, batch, shape.slice(0, shape.length - rank));
  }
  return [batch, extent];
}

export const PARAMETER = Symbol('parameter');

/** The base of every distribution. It stands for a batch of them, whose parameters broadcast. */
export abstract class Distribution {
  /** The shape of the batch. */
  readonly batchShape: Shape;
  /** The shape of one draw from one distribution. */
  readonly eventShape: Shape;
  /** Whether parameters and values are checked. */
  readonly validateArgs: boolean;
  /** @internal It is a plain field, so that a scope and `keep` find its tensors. */
  readonly content: Content;

  /** @internal */
  constructor(law: Law, args: readonly unknown[]) {
    if (typeof law?.draw !== 'function') fail('Argument', 'Distribution', 'it is only a base. Use one such as Normal');
    const [given, validateArgs] = readArguments(law, args);
    const [batch, extent] = within(law.name, () => {
      const values = convert({ law, given }, dtypeOf(Object.values(given)));
      const shapes = shapesOf(law, values);
      if (validateArgs) checkParameters(law, values);
      return shapes;
    });
    for (const name in given) if (isList(given[name])) given[name] = structuredClone(given[name]);
    this.batchShape = Object.freeze(batch);
    this.eventShape = Object.freeze(law.event === 'vector' ? [extent as number] : []);
    this.validateArgs = validateArgs;
    this.content = { law, given, extent };
  }

  /** Whether it has `rsample`, as the continuous ones do. */
  get hasRsample(): boolean {
    return !this.content.law.isDiscrete;
  }

  /** The mean. */
  get mean(): Tensor {
    return this.#summary('mean', this.content.law.mean, this.eventShape);
  }

  /** The variance of each element. */
  get variance(): Tensor {
    return this.#summary('variance', this.content.law.variance, this.eventShape);
  }

  /** The square root of the variance. */
  get stddev(): Tensor {
    const { variance, derived } = this.content.law;
    return this.#summary('stddev', derived?.stddev ?? ((...args) => variance(...args).sqrt()), this.eventShape);
  }

  /** The entropy, in nats. */
  entropy(...surplus: never[]): Tensor {
    checkNoMore(this.#name('entropy'), surplus);
    return this.#summary('entropy', this.content.law.entropy, []);
  }

  /** Draws in the shape `[...shape, ...batchShape, ...eventShape]`. No gradient passes through them. */
  sample(shape: Shape = [], ...surplus: never[]): Tensor {
    return this.#draw('sample', shape, surplus);
  }

  /** The same draws as `sample`, with their gradients by the parameters. */
  rsample(shape: Shape = [], ...surplus: never[]): Tensor {
    if (!this.hasRsample) fail('Argument', this.#name('rsample'), 'a discrete draw has no gradient. Use sample()');
    return this.#draw('rsample', shape, surplus);
  }

  /** The logarithm of the density at `value`, or of its probability. */
  logProb(value: Given, ...surplus: never[]): Tensor {
    return this.#at('logProb', value, surplus);
  }

  /** The probability of at most `value`. Normal, LogNormal, Uniform and Exponential have it. */
  cdf(value: Given, ...surplus: never[]): Tensor {
    return this.#at('cdf', value, surplus);
  }

  /** The inverse of `cdf`. */
  icdf(value: Given, ...surplus: never[]): Tensor {
    return this.#at('icdf', value, surplus);
  }

  /** @internal */
  [COPY](copy: (part: unknown) => object): Distribution {
    const { law, given } = this.content;
    return Reflect.construct(
      Distribution,
      [law, [{ ...copy(given), validateArgs: this.validateArgs }]],
      this.constructor,
    );
  }

  /** @internal A parameter, given or derived, for the whole batch. `rank` of its dims are not the batch's. */
  [PARAMETER](name: string, rank = 0): Tensor {
    const formula: Formula = this.content.law.derived?.[name] ?? ((values) => values[name]);
    return this.#run(name, undefined, (values, dtype) => {
      const x = formula(values, dtype);
      return x.expand([...this.batchShape, ...x.shape.slice(x.ndim - rank)]);
    });
  }

  #name(method: string): string {
    return `${this.content.law.name}.${method}`;
  }

  #run(method: string, value: unknown, formula: (values: Values, dtype: DType, working: DType) => Tensor): Tensor {
    const { law, given } = this.content;
    return within(this.#name(method), () => {
      const dtype = dtypeOf([...Object.values(given), value]);
      const working = law.isDelicate ? 'float64' : dtype;
      const result = formula(valuesOf(this, working), dtype, working);
      return working === dtype ? result : result.to(dtype);
    });
  }

  #summary(method: string, formula: Formula, event: Shape): Tensor {
    return this.#run(method, undefined, (values, dtype) =>
      formula(values, dtype).expand([...this.batchShape, ...event]),
    );
  }

  #draw(method: string, shape: Shape, surplus: unknown[]): Tensor {
    const op = this.#name(method);
    checkNoMore(op, surplus);
    const extents = typeof shape === 'number' ? [shape] : shape;
    if (!Array.isArray(extents)) reject(op, 'shape', 'an array of whole numbers', shape);
    for (const extent of extents) checkWhole(op, 'each entry of shape', extent, 0);
    return this.#run(method, undefined, (values, dtype) => {
      if (method === 'sample') for (const name in values) values[name] = values[name].detach();
      const drawn = this.content.law.draw(values, [...extents, ...this.batchShape], dtype);
      return method === 'sample' ? drawn.detach() : drawn;
    });
  }

  #at(method: 'logProb' | 'cdf' | 'icdf', value: Given, surplus: unknown[]): Tensor {
    const { law } = this.content;
    const op = this.#name(method);
    const formula = law[method] ?? fail('Argument', op, `${law.name} has no ${method}`);
    checkNoMore(op, surplus);
    checkGiven(op, 'value', value);
    const isPosition = law.event === 'position';
    return this.#run(method, isPosition ? undefined : value, (values, dtype, working) => {
      const x = toTensor(op, value, isPosition ? 'float64' : working);
      const [extent] = this.eventShape;
      if (extent && x.shape[x.ndim - 1] !== extent)
        fail('Shape', op, `value must have the shape [..., ${extent}], but has ${showShape(x.shape)}`);
      broadcast(op, x.shape, [...this.batchShape, ...this.eventShape]);
      if (this.validateArgs && method !== 'icdf') check(op, 'value', law.support, x, values);
      return formula(values, x, dtype);
    });
  }
}
