// The code generator and the tuned kernels are families. Where the platform refuses them, or the generated code, plans
// are interpreted.
import { WengertError } from '../base/errors.js';
import { laterNotes } from '../base/notes.js';
import { type Address, readText } from '../engine/engine.js';
import { codegen, tuned } from '../wasm/families.js';
import { linker } from '../wasm/family.js';

function explain(why: string): void {
  laterNotes.set(
    'codegen',
    `jit interprets some of its plans, because this platform refused to compile their code (${why}).`,
  );
}

const link = /* @__PURE__ */ linker(codegen, { refused: (why: Address) => explain(readText(why >>> 0)) });
const linkTuner = /* @__PURE__ */ linker(tuned);
let isOn = true;
let ignoresCosts = false;

function unlessRefused<Exports>(linkFamily: (op: string) => Exports, op: string): Exports | undefined {
  try {
    return linkFamily(op);
  } catch (error) {
    if (!(error instanceof WengertError) || error.kind !== 'NotInitialized') throw error;
    explain(error.message);
    return undefined;
  }
}

/** Gives nothing if the platform refuses it. */
export const linkGenerator = (op: string): ReturnType<typeof link> | undefined => unlessRefused(link, op);

/** Has faster kernels picked, and code generated, for the plans that `fn` makes. */
export function generating<T>(fn: () => T): T {
  const generator = linkGenerator('jit');
  const tuner = unlessRefused(linkTuner, 'jit');
  generator?.generate_code(isOn);
  tuner?.tune(isOn, ignoresCosts);
  try {
    return fn();
  } finally {
    generator?.generate_code(false);
    tuner?.tune(false, false);
  }
}

/** Runs `fn` with no tuning and no generated code in the plans that it makes. Those are the oracle of the generator's tests. */
export function interpreted<T>(fn: () => T): T {
  isOn = false;
  try {
    return fn();
  } finally {
    isOn = true;
  }
}

/** While this is on, plans get the tuned convolutions even where those do not pay, as on the small shapes of tests. */
export function alwaysTune(on: boolean): void {
  ignoresCosts = on;
}
