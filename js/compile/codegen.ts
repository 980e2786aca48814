// The code generator is a family of its own. Where the platform refuses it, or what it writes, plans are interpreted.
import { WengertError } from '../base/errors.js';
import { laterNotes } from '../base/notes.js';
import { type Address, readText } from '../engine/engine.js';
import { codegen } from '../wasm/families.js';
import { linker } from '../wasm/family.js';

function explain(why: string): void {
  laterNotes.set(
    'codegen',
    `jit interprets some of its plans, because this platform refused to compile their code (${why}).`,
  );
}

const link = /* @__PURE__ */ linker(codegen, { refused: (why: Address) => explain(readText(why >>> 0)) });
let isOn = true;

/** Gives nothing if the platform refuses it. */
export function linkGenerator(op: string): ReturnType<typeof link> | undefined {
  try {
    return link(op);
  } catch (error) {
    if (!(error instanceof WengertError) || error.kind !== 'NotInitialized') throw error;
    explain(error.message);
    return undefined;
  }
}

/** Has code generated for the plans that `fn` makes. */
export function generating<T>(fn: () => T): T {
  const generator = linkGenerator('jit');
  generator?.generate_code(isOn);
  try {
    return fn();
  } finally {
    generator?.generate_code(false);
  }
}

/** Runs `fn` with no code generated for the plans that it makes. Those are the oracle of the generator's tests. */
export function interpreted<T>(fn: () => T): T {
  isOn = false;
  try {
    return fn();
  } finally {
    isOn = true;
  }
}
