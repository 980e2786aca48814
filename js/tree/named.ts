// The leaves of a tree by dotted name, which is how optimizers know parameters and their gradients.
import { fail } from '../base/errors.js';
import type { Module } from '../nn/module.js';
import { containerOf, MAX_DEPTH, MODULE } from './structure.js';

/** A module's leaves are all its parameters, frozen ones too. They are added to `leaves`, under `prefix`. */
export function namedLeaves(
  op: string,
  tree: object,
  prefix = '',
  leaves = new Map<string, unknown>(),
  depth = 0,
): Map<string, unknown> {
  if (depth === MAX_DEPTH) fail('Limit', op, `a tree may nest ${MAX_DEPTH} levels deep at most`);
  const branch = MODULE.holds(tree) ? (tree as Module).parameters() : tree;
  for (const [key, value] of containerOf(branch)?.entries(branch as never) ?? []) {
    const name = prefix + String(key ?? 0);
    if (isBranch(value)) namedLeaves(op, value, `${name}.`, leaves, depth + 1);
    else if (leaves.has(name)) fail('Argument', op, `two entries have the name "${name}"`);
    else leaves.set(name, value);
  }
  return leaves;
}

export const isBranch = (value: unknown): value is object =>
  typeof value === 'object' && value !== null && containerOf(value) !== undefined;
