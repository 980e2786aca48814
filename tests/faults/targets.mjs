// Everything that can be called, found by walking the exports.
import * as wg from 'wengert';
import { EXAMPLES } from './examples.mjs';
import { PARTS, World } from './world.mjs';

const isClass = (value) => /^class\b/.test(Function.prototype.toString.call(value));

/** Its effect cannot be undone, so a bad registration would spoil every later case. */
const LEFT_OUT = ['tree.register'];

const exampleFor = (name) => EXAMPLES[name] ?? (() => ({ args: [] }));

/** The methods and setters of a class and of its unexported bases, if the world has one of its kind to call them on. */
function* membersOf(name, Class, exported) {
  const probe = new World();
  const part = PARTS.find((part) => probe[part] instanceof Class);
  if (!part) return;
  for (let Base = Class; Base === Class || (isClass(Base) && !exported.has(Base)); Base = Object.getPrototypeOf(Base)) {
    for (const [key, { value, set }] of Object.entries(Object.getOwnPropertyDescriptors(Base.prototype))) {
      const method = set ?? value;
      if (typeof method !== 'function' || key === 'constructor') continue;
      // An op's method only passes its arguments on.
      if (Class === wg.Tensor && key in wg && !['cat', 'stack', 'einsum'].includes(key)) continue;
      const example = exampleFor(`${name}#${key}`);
      const prepare = (w) => ({ ...example(w), call: method.bind(w[part]) });
      yield { name: `${name}#${key}`, prepare };
    }
  }
}

function* walk(namespace, prefix = '') {
  for (const [key, value] of Object.entries(namespace)) {
    if (typeof value === 'function') yield [prefix + key, value];
    if (typeof value === 'object') yield* walk(value, `${prefix}${key}.`);
  }
}

const exported = new Map(Array.from(walk(wg), ([name, value]) => [value, name]));

function* targetsOf(name, value) {
  // Errors, maps and the base of the optimizers are exported to be recognised, and are not for callers to make.
  const isMade = !(value.prototype instanceof Error || value.prototype instanceof Map || value === wg.optim.Optimizer);
  const call = isClass(value) ? (...args) => new value(...args) : value;
  if (isMade && !LEFT_OUT.includes(name)) yield { name, prepare: (w) => ({ ...exampleFor(name)(w), call }) };
  if (!isClass(value)) return;
  yield* membersOf(name, value, exported);
  for (const key of Object.getOwnPropertyNames(value))
    if (typeof value[key] === 'function') yield* targetsOf(`${name}.${key}`, value[key]);
}

/** Each has a `name`, and `prepare(world)`, which gives `{ call, args, next }`. */
export const TARGETS = [...exported].flatMap(([value, name]) => [...targetsOf(name, value)]);
