// Takes a value tree apart into its tensors, and builds others of the same form.
import { describe, isPlainObject } from './checks.js';
import { fail } from './errors.js';
import { openers, ownedIn } from './owners.js';
import { isState } from './state.js';
import { isTensor, type Tensor } from './tensor.js';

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

type Entries = (readonly [key: unknown, child: unknown])[];

/** A kind of branch. */
interface Container {
  holds(value: unknown): boolean;
  entries(value: never): Entries;
  build(entries: Entries, original: never): unknown;
}

const ARRAY: Container = {
  holds: Array.isArray,
  entries: (array: unknown[]) => Array.from(array.entries()),
  build: (entries) => entries.map(([, child]) => child),
};
const RECORD: Container = {
  holds: isPlainObject,
  entries: Object.entries,
  build: (entries) => Object.fromEntries(entries),
};
const MAP: Container = {
  holds: (value) => value instanceof Map,
  entries: (map: Map<unknown, unknown>) => [...map],
  build: (entries) => new Map(entries),
};
const AUX: Container = {
  holds: (value) => value instanceof Aux,
  entries: ({ value }: Aux) => [['value', value]],
  build: ([[, value]]) => new Aux(value),
};

/** What mirrors a module is a record. */
const MODULE: Container = {
  holds: (value) => typeof value === 'object' && value !== null && TRAINABLE in value,
  entries: (module: { [TRAINABLE](): Record<string, Tensor> }) => Object.entries(module[TRAINABLE]()),
  build: (entries) => (entries.length ? Object.fromEntries(entries) : null),
};

const registered: Container[] = [];

export function addContainer<T>(
  Class: abstract new (...args: never[]) => T,
  flatten: (value: T) => unknown,
  unflatten: (parts: never, original: T) => T,
): void {
  openers.push((value) => value instanceof Class && flatten(value as T));
  registered.unshift({
    holds: (value) => value instanceof Class,
    entries: (value: T) => [[undefined, flatten(value)]],
    build: ([[, parts]], original: T) => unflatten(parts as never, original),
  });
}

type Node = { path: string } & (
  | { kind: 'tensor'; index: number }
  | { kind: 'other'; value: unknown }
  | { kind: 'branch'; value: unknown; container: Container; children: (readonly [key: unknown, child: Node])[] }
);

/**
 * What counts as a tree's tensors. For 'gradient' they are those that could have one: a module opens and an Aux does not.
 * For 'data' they are those that a call takes or gives as values: an Aux opens and a module does not.
 */
export type View = 'gradient' | 'data';

const MAX_DEPTH = 256;

function pathTo(path: string, key: unknown): string {
  if (key === undefined) return path;
  return typeof key !== 'string' ? `${path}[${describe(key)}]` : path ? `${path}.${key}` : key;
}

/** The numbers, strings and the like that an instance shows. A module's are no part of a signature. */
function plainFields(value: unknown): unknown[] {
  if (typeof value !== 'object' || value === null || ArrayBuffer.isView(value) || MODULE.holds(value)) return [];
  return (value instanceof Set ? [...value] : Object.values(value)).filter((field) => typeof field !== 'object');
}

export class Structure {
  readonly tensors: Tensor[] = [];
  /** Where each tensor stands, for messages. */
  readonly paths: string[] = [];
  readonly #root: Node;

  constructor(
    readonly op: string,
    readonly view: View,
    value: unknown,
    path = '',
  ) {
    this.#root = this.#open(value, path, 0);
  }

  #open(value: unknown, path: string, depth: number): Node {
    if (isTensor(value)) {
      this.paths.push(path);
      return { kind: 'tensor', path, index: this.tensors.push(value) - 1 };
    }
    if (typeof value !== 'object' || value === null) return { kind: 'other', path, value };
    const container = [...registered, MODULE, AUX, ARRAY, MAP, RECORD].find((kind) => kind.holds(value));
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
    const children = container
      .entries(value as never)
      .map(([key, child]) => [key, this.#open(child, pathTo(path, key), depth + 1)] as const);
    return { kind: 'branch', path, value, container, children };
  }

  #build(node: Node, leaves: readonly unknown[], form: 'value' | 'mapped' | 'gradient'): unknown {
    if (node.kind === 'tensor') return leaves[node.index];
    if (node.kind === 'other') return form === 'gradient' ? null : node.value;
    if (node.container === MODULE && form === 'value') return node.value;
    return node.container.build(
      node.children.map(([key, child]) => [key, this.#build(child, leaves, form)]),
      node.value as never,
    );
  }

  /** The value with other tensors in it. A module stays itself. */
  rebuild(leaves: readonly unknown[]): unknown {
    return this.#build(this.#root, leaves, 'value');
  }

  /** The same, but a module becomes a record. */
  map(leaves: readonly unknown[]): unknown {
    return this.#build(this.#root, leaves, 'mapped');
  }

  /** The same again, with `null` for all that is not a tensor. */
  mirror(leaves: readonly unknown[]): unknown {
    return this.#build(this.#root, leaves, 'gradient');
  }

  /** A text that two trees share if they have one form, and `fingerprint` gives the same for their leaves and keys. */
  signature(fingerprint: (part: unknown) => string, node = this.#root): string {
    if (node.kind === 'tensor') return fingerprint(this.tensors[node.index]);
    if (node.kind === 'other') return `${fingerprint(node.value)}(${plainFields(node.value).map(fingerprint)})`;
    if (node.container === ARRAY) return `[${node.children.map(([, child]) => this.signature(fingerprint, child))}]`;
    const parts = node.children.map(([key, child]) => `${fingerprint(key)}:${this.signature(fingerprint, child)}`);
    // A registered class may rebuild itself from plain fields that it does not flatten.
    const fields = registered.includes(node.container) ? plainFields(node.value) : [];
    return `${fingerprint(node.container)}{${[...parts, ...fields.map(fingerprint)]}}`;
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
    visit(this.#root, other);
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
