// What an optimizer is given to train, and the learning rate of each part of it.
import { isPlainObject, reject } from '../base/checks.js';
import { fail } from '../base/errors.js';
import type { Module } from '../nn/module.js';
import { isParameter, type Parameter, type State } from '../ops/state.js';
import { isDisposed } from '../tensor/tensor.js';
import { isBranch, namedLeaves } from '../tree/named.js';

/** A module, or modules and parameters in records and arrays, nested to any depth. */
export type Parameters =
  Module | { readonly [name: string]: Parameter | Parameters } | readonly (Parameter | Parameters)[];

/** Parameters in groups. A group may have any of the optimizer's options, and takes the rest from the optimizer. */
export type Groups<Options> = readonly (Options & {
  /** The group's parameters. None may be in another group. */
  params: Parameter | Parameters;
})[];

/** One of `optimizer.groups`. */
export interface ParameterGroup {
  /** The group's learning rate. It may be set between steps, and a compiled step follows it. */
  lr: number;
}

/** A learning rate as state, so that a compiled step sees it change. */
export interface Rate {
  /** Its name in a state dict. */
  name: string;
  state: State;
  first: number;
  now: number;
}

export interface Group {
  /** What stands before the names of its parameters. */
  prefix: string;
  /** By every name that they have. */
  parameters: Map<string, Parameter>;
  /** Its own options, or `undefined` if the optimizer was given no groups. */
  options?: object;
}

const isGroup = (value: unknown): value is Record<string, unknown> => isPlainObject(value) && 'params' in value;

function parametersIn(op: string, tree: unknown, prefix: string): Map<string, Parameter> {
  if (!isBranch(tree)) reject(op, 'parameters', 'a module, or a record or array of parameters', tree);
  const parameters = namedLeaves(op, tree, prefix);
  for (const [name, parameter] of parameters) {
    if (!isParameter(parameter)) reject(op, name, 'made with wg.parameter()', parameter);
    if (isDisposed(parameter)) fail('Disposed', op, `the parameter "${name}" was disposed of`);
  }
  return parameters as Map<string, Parameter>;
}

/** Parameters keep their names, unless two groups share one. Then every name starts with its group's index. */
export function readGroups(op: string, given: unknown): Group[] {
  if (!Array.isArray(given) || !given.some(isGroup)) return [{ prefix: '', parameters: parametersIn(op, given, '') }];
  const read = (isNumbered: boolean) =>
    Array.from(given, (group, i) => {
      const { params, ...options } = isGroup(group) ? group : reject(op, `group ${i}`, '{ params }', group);
      const prefix = isNumbered ? `${i}.` : '';
      return { prefix, parameters: parametersIn(op, isParameter(params) ? [params] : params, prefix), options };
    });
  const names = read(false).flatMap(({ parameters }) => [...parameters.keys()]);
  return read(new Set(names).size < names.length);
}
