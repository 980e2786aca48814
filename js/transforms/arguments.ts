// What the transforms share: checking their options, and choosing the tensors to differentiate by.
import { checkFunction, checkNoMore, checkOptions, checkWhole, showShape } from '../base/checks.js';
import { fail, VjpRefusal } from '../base/errors.js';
import { isComplex, isDifferentiable } from '../engine/dtype.js';
import { check, wasm } from '../engine/engine.js';
import { onesLike } from '../ops/making.js';
import { isParameter } from '../ops/state.js';
import { lockInScope } from '../spill/sweep.js';
import { fromData, isTypedArray } from '../tensor/from-data.js';
import { addressOf, adopt, share, type Tensor } from '../tensor/tensor.js';
import { fitDirection } from '../tree/direction.js';
import { Aux, type Node, Structure } from '../tree/structure.js';
import type { Trace } from './trace.js';
import { checkZeros, ZERO_OPTIONS, type ZeroOptions } from './zeros.js';

/** Options of `grad` and of the Jacobians. */
export interface GradOptions<Which = number | readonly number[]> extends ZeroOptions {
  /** Which argument to differentiate by; by default the first. An array of them gives an array of gradients. */
  argnums?: Which;
}

/** Checks a call of `grad` or its like, and gives the options with their defaults. */
export function checkGradCall(
  op: string,
  f: unknown,
  options: GradOptions | undefined,
  surplus: unknown[],
): Required<GradOptions> {
  checkNoMore(op, surplus);
  checkFunction(op, 'f', f);
  const given = checkOptions(op, options, ['argnums', ...ZERO_OPTIONS]);
  const { argnums = 0 } = given;
  const listed = Array.from(Array.isArray(argnums) ? argnums : [argnums], (argnum) =>
    checkWhole(op, 'argnums', argnum),
  );
  return { argnums: Array.isArray(argnums) ? listed : listed[0], ...checkZeros(op, given) };
}

/** A tensor that a derivative is by. */
export interface Source {
  tensor: Tensor;
  /** For refusals. */
  name: string;
}

/** Which arguments a derivative is by. */
export type Argnums = number | readonly number[] | 'all';

/** Where the first plain number stands, if there is one. What a module or an `Aux` holds is not meant. */
function pathOfNumber(node: Node): string | undefined {
  if (node.kind === 'tensor') return undefined;
  if (node.kind === 'branch')
    return node.children.map(([, child]) => pathOfNumber(child)).find((path) => path !== undefined);
  const { value, path } = node;
  const isInstance = typeof value === 'object' && value !== null && !(value instanceof Aux);
  const holdsNumbers =
    isTypedArray(value) || (isInstance && Object.values(value).some((field) => typeof field === 'number'));
  return typeof value === 'number' || holdsNumbers ? path : undefined;
}

/** A tree of plain numbers would have a gradient of nothing but `null`. */
function checkNotAllNumbers({ op, root, tensors }: Structure, position: number): void {
  const path = tensors.some((tensor) => isDifferentiable(tensor.dtype)) ? undefined : pathOfNumber(root);
  if (path === undefined) return;
  const why = 'it holds plain numbers and no float tensor, and only tensors are differentiated';
  const advice = 'Make each number a tensor, as in { a: wg.tensor(2) }, or an array one with wg.tensor([2, 3])';
  const name = `argument ${position}`;
  throw new VjpRefusal('NotDifferentiated', op, path || name, why, `${name} has no gradient: ${why}. ${advice}`);
}

/** The arguments of a call that is being differentiated. */
export class Differentiated {
  /** Flattened, with `null` for each tensor that has no gradient. */
  readonly leaves: (Source | null)[] = [];
  readonly sources: Source[];
  readonly #args: unknown[];
  readonly #structures: Structure[];
  readonly #watched: Tensor[] = [];

  constructor(
    op: string,
    args: readonly unknown[],
    readonly argnums: Argnums,
  ) {
    const chosen = argnums === 'all' ? [...args.keys()] : [argnums].flat();
    const positions = chosen.map((argnum) => (argnum < 0 ? argnum + args.length : argnum));
    if (new Set(positions).size < positions.length)
      fail('Argument', op, `argnums names an argument twice: [${argnums}]`);
    this.#args = [...args];
    this.#structures = positions.map((position) => {
      const given = args[position];
      if (given === undefined)
        fail('Argument', op, `there is no argument ${position} to differentiate by; the call has ${args.length}`);
      const value = typeof given === 'number' ? fromData(op, given) : given;
      const structure = new Structure(op, 'gradient', value);
      const sources = structure.tensors.map((leaf, i) =>
        this.#source(op, leaf, leaf === value, structure.paths[i] || `argument ${position}`),
      );
      for (const source of sources) this.leaves.push(source);
      this.#args[position] = structure.rebuild(sources.map((source, i) => source?.tensor ?? structure.tensors[i]));
      return structure;
    });
    this.sources = this.leaves.filter((leaf) => leaf !== null);
    // Where every argument is taken, one that is all settings may ride along with the others.
    if (argnums !== 'all' || !this.sources.length)
      for (const [i, structure] of this.#structures.entries()) checkNotAllNumbers(structure, positions[i]);
  }

  /**
   * A parameter is followed by its key, so a closure over it counts too. Any other tensor gets a fresh identity, so a
   * closure over it does not. Whole numbers are followed only when asked for directly, to say why they have no gradient.
   */
  #source(op: string, leaf: Tensor, isDirect: boolean, path: string): Source | null {
    const name = leaf.name ?? path;
    if (isParameter(leaf) && leaf.requiresGrad) return { tensor: leaf, name };
    if (!isDirect && (isParameter(leaf) || !isDifferentiable(leaf.dtype))) return null;
    const tensor = adopt(check(op, wasm.watch(addressOf(op, leaf))));
    this.#watched.push(tensor);
    return { tensor, name };
  }

  /** Calls `f` on the tape. */
  record<T>(tape: Trace, f: (...args: never[]) => T): T {
    // Held, because `f` may dispose of its arguments.
    const given = this.#watched.map((tensor) => lockInScope(tape.op, tensor));
    for (const source of this.sources) source.tensor = share(addressOf(tape.op, source.tensor));
    try {
      return tape.run(() => f(...(this.#args as never[])));
    } finally {
      for (const address of given) wasm.set_requires_grad(address, false);
    }
  }

  /** Trees like the differentiated arguments, with `derivativeOf` each source. */
  mirror(derivativeOf: (source: Source) => unknown): unknown {
    let next = 0;
    const trees = this.#structures.map((structure) =>
      structure.mirror(
        structure.tensors.map(() => {
          const source = this.leaves[next++];
          return source && derivativeOf(source);
        }),
      ),
    );
    return typeof this.argnums === 'number' ? trees[0] : trees;
  }

  /** One tangent for each source, from a tree for each argument. */
  align(op: string, tangents: readonly unknown[]): (Tensor | null)[] {
    if (tangents.length !== this.#structures.length) {
      fail(
        'Argument',
        op,
        `it needs a tangent for each of the ${this.#structures.length} primals, but has ${tangents.length}`,
      );
    }
    const given = this.#structures.flatMap((structure, i) => structure.align(tangents[i], `tangent ${i}`));
    return this.leaves.flatMap((source, i) =>
      source ? [fitDirection(op, `the tangent of ${source.name}`, given[i], source.tensor)] : [],
    );
  }
}

/** The cotangent 1, for an output of one element. */
export function unitSeed(op: string, output: Tensor, advice: string): Tensor {
  if (output.size !== 1)
    fail('Shape', op, `the output must be a scalar, but has the shape ${showShape(output.shape)}. ${advice}`);
  if (isComplex(output.dtype))
    fail('DType', op, `the output must be real, but is ${output.dtype}. Take its abs() or real(), or use vjp()`);
  return onesLike(output);
}
