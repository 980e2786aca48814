// What a function does to the arrays, records and Maps among its arguments. It is traced on copies of them, so each
// call must do the same to the caller's own.
import { fail } from '../base/errors.js';
import { wasm } from '../engine/engine.js';
import { ownedIn } from '../memory/scopes.js';
import { isState } from '../ops/state.js';
import { isTensor, peek, type Tensor } from '../tensor/tensor.js';
import { tracing } from '../tensor/tracing.js';
import { isRegistered, type Node, Structure } from '../tree/structure.js';
import { signatureOf } from './signature.js';

type Branch = Node & { kind: 'branch' };

/** The changes to one branch, which goes by its position among them all. */
export interface Edit {
  branch: number;
  set: [key: unknown, value: unknown][];
  deleted: unknown[];
}

/** Parents first. A registered class is not looked into, since what it flattens to may be made afresh each time. */
function branchesOf(node: Node, found: Branch[] = []): Branch[] {
  if (node.kind !== 'branch') return found;
  found.push(node);
  if (!isRegistered(node.container)) for (const [, child] of node.children) branchesOf(child, found);
  return found;
}

function slotsOf(value: object): Map<unknown, unknown> {
  if (value instanceof Map) return new Map(value);
  return new Map([...Object.entries(value), ...(Array.isArray(value) ? [['length', value.length] as const] : [])]);
}

/** Gives a function that tells the edits to a branch since now. */
function watchBranch({ value, container, path }: Branch, branch: number): () => Edit[] {
  if (isRegistered(container)) {
    const open = () => new Structure('jit', 'data', value);
    const before = open();
    const signature = signatureOf(before);
    return () => {
      const after = open();
      if (signatureOf(after) === signature && after.tensors.every((tensor, i) => tensor === before.tensors[i]))
        return [];
      const advice = 'Return the new values, or keep them in a plain object or in wg.buffer()';
      return fail(
        'Trace',
        'jit',
        `a change to ${path}, an instance of a registered class, cannot be replayed. ${advice}`,
      );
    };
  }
  const before = slotsOf(value as object);
  return () => {
    const after = slotsOf(value as object);
    const set = [...after].filter(([key, item]) => !before.has(key) || !Object.is(before.get(key), item));
    const deleted = [...before.keys()].filter((key) => !after.has(key));
    return set.length || deleted.length ? [{ branch, set, deleted }] : [];
  };
}

const plainTensorsIn = (value: unknown): Tensor[] => [...ownedIn(value)].filter(isTensor).filter((t) => !isState(t));

/** A module is not copied, and its plain tensors are constants of the plan. So it cannot carry one to the next call. */
function watchModule({ value, path }: Node & { kind: 'other' }): () => Edit[] {
  const before = plainTensorsIn(value);
  return () => {
    const after = before.length ? plainTensorsIn(value) : [];
    const isReplaced = (tensor: Tensor) => tracing?.used.has(tensor) && !after.includes(tensor);
    if (!before.some(isReplaced) || after.every((tensor) => !peek(tensor) || wasm.has_values(peek(tensor)))) return [];
    const advice = 'Keep it in a wg.buffer(), or in a plain object among the arguments';
    return fail(
      'Trace',
      'jit',
      `the function uses and replaces a tensor in ${path}, which cannot be replayed. ${advice}`,
    );
  };
}

/** Gives a function that tells the edits to these arguments since now. */
export function watchEdits(args: unknown[]): () => Edit[] {
  const branches = branchesOf(new Structure('jit', 'data', args, 'arguments').root);
  const others = branches.flatMap(({ children }) =>
    children.flatMap(([, node]) => (node.kind === 'other' ? [node] : [])),
  );
  const watchers = [...branches.map(watchBranch), ...others.map(watchModule)];
  return () => watchers.flatMap((watcher) => watcher());
}

/** Throws if a branch to edit is given twice, since the function would not have seen one copy change with the other. */
export function checkEditable(inputs: Structure, edited: readonly number[]): void {
  const branches = branchesOf(inputs.root);
  for (const { value, path } of edited.map((at) => branches[at])) {
    if (branches.filter((other) => other.value === value).length > 1)
      fail('Trace', 'jit', `the function changes ${path}, which stands twice among its arguments. Pass it once`);
  }
}

export function applyEdits(inputs: Structure, edits: readonly Edit[]): void {
  const branches = branchesOf(inputs.root);
  for (const { branch, set, deleted } of edits) {
    const target = branches[branch].value as Map<unknown, unknown> | Record<string, unknown>;
    for (const key of deleted) target instanceof Map ? target.delete(key) : delete target[key as string];
    for (const [key, value] of set) {
      if (target instanceof Map) target.set(key, value);
      else target[key as string] = value;
    }
  }
}
