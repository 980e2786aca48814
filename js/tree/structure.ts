// Takes a value tree apart into its tensors, and builds others of the same form.
import { describe, isPlainObject } from '../base/checks.js';
import { fail } from '../base/errors.js';
import { flatteners, ownedIn } from '../memory/scopes.js';
import { isState } from '../ops/state.js';
import { isTensor, type Tensor } from '../tensor/tensor.js';
import { GradientMap, keyOf, obstaclesOf } from './gradient-map.js';

/** A value that rides along in a tree without being differentiated. */
export class Aux<T = unknown> {
  // Tells the type from any other object that has a `value`.
  declare private readonly isAux: true;

  constructor(
    /** What it holds. */
    readonly value: T,
  ) {}
}

/** A module gives its trainable parameters, by dotted name, through this method. */
export const TRAINABLE = Symbol('trainable');

/** What a module's `clone` calls on another object that may hold its state. It is given a function that copies a part. */
export const COPY = Symbol('copy');

type Entries = (readonly [key: unknown, child: unknown])[];

/** Says that `by` has taken the place of a tensor, which may have been disposed of since. */
export interface Substitution {
  tensor: Tensor;
  key: number;
  by: Tensor;
}

/** A kind of branch. */
interface Container {
  holds(value: unknown): boolean;
  entries(value: never): Entries;
  build(entries: Entries, original: never, substitutions: readonly Substitution[]): unknown;
  /** For a registered class: whether `build` may read fields of the original that cannot be seen. */
  hasSecrets?: boolean;
}

const isKeyedByTensors = (value: unknown): boolean =>
  value instanceof GradientMap || (value instanceof Map && [...value.keys()].some(isTensor));

/** A map that is keyed by tensors follows them to their substitutes. */
function buildMap(entries: Entries, original: Map<unknown, unknown>, substitutions: readonly Substitution[]): unknown {
  const substitutes = new Map<unknown, Set<Tensor>>();
  for (const { tensor, key, by } of substitutions) {
    const old = original instanceof GradientMap ? key : tensor;
    substitutes.set(old, (substitutes.get(old) ?? new Set()).add(by));
  }
  const keysFor = (old: unknown) => [...(substitutes.get(old) ?? [old])] as Tensor[];
  const map = original instanceof GradientMap ? new GradientMap() : new Map();
  for (const [old, value] of entries) for (const key of keysFor(old)) map.set(key, value as Tensor);
  if (original instanceof GradientMap) {
    for (const [old, flow] of obstaclesOf(original))
      for (const key of keysFor(old)) obstaclesOf(map as GradientMap).set(keyOf(key), flow);
  }
  return map;
}

export const ARRAY: Container = {
  holds: Array.isArray,
  entries: (array: unknown[]) => [...array].map((child, i) => [i, child]),
  build: (entries) => entries.map(([, child]) => child),
};
export const RECORD: Container = {
  holds: isPlainObject,
  entries: Object.entries,
  build: (entries) => Object.fromEntries(entries),
};
const MAP: Container = {
  holds: (value) => value instanceof Map,
  entries: (map: Map<unknown, unknown>) => [...map],
  build: buildMap,
};
const AUX: Container = {
  holds: (value) => value instanceof Aux,
  entries: ({ value }: Aux) => [['value', value]],
  build: ([[, value]]) => new Aux(value),
};

/** What mirrors a module is a record. */
export const MODULE: Container = {
  holds: (value) => typeof value === 'object' && value !== null && TRAINABLE in value,
  entries: (module: { [TRAINABLE](): Record<string, Tensor> }) => Object.entries(module[TRAINABLE]()),
  build: (entries) => (entries.length ? Object.fromEntries(entries) : null),
};

const BUILT_IN = [MODULE, AUX, ARRAY, MAP, RECORD];
const registered: Container[] = [];

export function containerOf(value: object): Container | undefined {
  for (const container of registered) if (container.holds(value)) return container;
  return BUILT_IN.find((container) => container.holds(value));
}

export function addContainer<T>(
  Class: abstract new (...args: never[]) => T,
  flatten: (value: T) => unknown,
  unflatten: (parts: never, original: T) => T,
): void {
  flatteners.push((value) => value instanceof Class && flatten(value as T));
  registered.unshift({
    holds: (value) => value instanceof Class,
    entries: (value: T) => [[undefined, flatten(value)]],
    build: ([[, parts]], original: T) => unflatten(parts as never, original),
    hasSecrets: unflatten.length > 1 && /\.#/.test(Function.prototype.toString.call(Class)),
  });
}

export type Node = { path: string } & (
  | { kind: 'tensor'; index: number }
  | { kind: 'other'; value: unknown }
  | { kind: 'branch'; value: unknown; container: Container; children: (readonly [key: unknown, child: Node])[] }
);

/**
 * What counts as a tree's tensors. For 'gradient' they are those that could have one: a module opens and an Aux does not.
 * For 'data' they are those that a call takes or gives as values: an Aux opens and a module does not.
 */
export type View = 'gradient' | 'data';

type Form = 'value' | 'mapped' | 'gradient';

export const MAX_DEPTH = 256;
const NO_SUBSTITUTIONS: readonly Substitution[] = [];

function pathTo(path: string, key: unknown): string {
  if (key === undefined) return path;
  return typeof key !== 'string' ? `${path}[${describe(key)}]` : path ? `${path}.${key}` : key;
}

export const isRegistered = (container: Container): boolean => registered.includes(container);

export class Structure {
  readonly tensors: Tensor[] = [];
  /** Where each tensor stands, for messages. */
  readonly paths: string[] = [];
  readonly root: Node;
  /** The key of each tensor, if a map in the tree may name it. */
  readonly #keys: number[] | undefined;
  #hasTensorKeys = false;

  constructor(
    readonly op: string,
    readonly view: View,
    value: unknown,
    path = '',
  ) {
    this.root = this.#open(value, path, 0);
    if (this.#hasTensorKeys) this.#keys = this.tensors.map((tensor) => tensor.key);
  }

  #open(value: unknown, path: string, depth: number): Node {
    if (isTensor(value)) {
      this.paths.push(path);
      return { kind: 'tensor', path, index: this.tensors.push(value) - 1 };
    }
    if (typeof value !== 'object' || value === null) return { kind: 'other', path, value };
    const container = containerOf(value);
    // State is no data, so an optimizer may be an argument.
    const isHidden = (owned: unknown) => isTensor(owned) && !(this.view === 'data' && isState(owned));
    if (!container && [...ownedIn(value)].some(isHidden)) {
      fail(
        'Argument',
        this.op,
        `${path || 'the value'} is ${describe(value)} that holds tensors. Make its class known with wg.tree.register()`,
      );
    }
    if (!container || container === (this.view === 'data' ? MODULE : AUX)) return { kind: 'other', path, value };
    if (depth === MAX_DEPTH)
      fail('Limit', this.op, `a tree may nest ${MAX_DEPTH} levels deep at most. Does this one hold itself?`);
    if (container === MAP && isKeyedByTensors(value)) this.#hasTensorKeys = true;
    const children = container
      .entries(value as never)
      .map(([key, child]) => [key, this.#open(child, pathTo(path, key), depth + 1)] as const);
    return { kind: 'branch', path, value, container, children };
  }

  #build(leaves: readonly unknown[], form: Form, others?: () => Substitution[]): unknown {
    // Only in a value do the leaves stand for the tensors. Elsewhere they say something about them.
    const substitutions =
      this.#keys && form === 'value'
        ? this.#keys
            .map((key, i) => ({ tensor: this.tensors[i], key, by: leaves[i] as Tensor }))
            .filter(({ tensor }) => !isState(tensor))
            .concat(others?.() ?? [])
        : NO_SUBSTITUTIONS;
    const build = (node: Node): unknown => {
      if (node.kind === 'tensor') return leaves[node.index];
      if (node.kind === 'other') return form === 'gradient' ? null : node.value;
      if (node.container === MODULE && form === 'value') return node.value;
      const entries = node.children.map(([key, child]) => [key, build(child)] as const);
      return node.container.build(entries, node.value as never, substitutions);
    };
    return build(this.root);
  }

  /** The value with other tensors in it. A module stays itself. Its maps' keys also follow the `others`. */
  rebuild(leaves: readonly unknown[], others?: () => Substitution[]): unknown {
    return this.#build(leaves, 'value', others);
  }

  /** The same, but a module becomes a record. */
  map(leaves: readonly unknown[]): unknown {
    return this.#build(leaves, 'mapped');
  }

  /** The same again, with `null` for all that is not a tensor. */
  mirror(leaves: readonly unknown[]): unknown {
    return this.#build(leaves, 'gradient');
  }

  /** What another tree has in the place of each tensor. A value that `spreads` may stand for a whole branch. */
  align(other: unknown, name: string, spreads: (value: unknown) => boolean = (value) => value === null): unknown[] {
    const found: unknown[] = [];
    const visit = (node: Node, value: unknown): void => {
      if (node.kind === 'tensor') found.push(value);
      if (node.kind !== 'branch') return;
      const counterparts = spreads(value) ? undefined : this.#counterparts(node, value, name);
      for (const [key, child] of node.children) visit(child, counterparts ? counterparts.get(key) : value);
    };
    visit(this.root, other);
    return found;
  }

  #counterparts(node: Node & { kind: 'branch' }, value: unknown, name: string): Map<unknown, unknown> {
    const container = node.container === MODULE && !MODULE.holds(value) ? RECORD : node.container;
    const mismatch = (how: string) => fail('Argument', this.op, `${name} must have the form of the value, but ${how}`);
    if (!container.holds(value)) mismatch(`has ${describe(value)} for ${node.path || 'the whole'}`);
    const counterparts = new Map(container.entries(value as never));
    const own = new Map(node.children);
    for (const [key, child] of own)
      if (child.kind !== 'other' && !counterparts.has(key)) mismatch(`lacks ${child.path}`);
    for (const key of counterparts.keys()) if (!own.has(key)) mismatch(`has a surplus ${pathTo(node.path, key)}`);
    return counterparts;
  }
}
