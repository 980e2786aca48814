// A function, compiled for one signature.
import { callNow } from '../checks.js';
import { type Address, check, readText, wasm } from '../engine.js';
import { receiveTensors, send } from '../mail.js';
import { pin, Resource, unpin, within } from '../owners.js';
import { isState } from '../state.js';
import { Structure } from '../structure.js';
import { isDisposed, type Tensor } from '../tensor.js';
import { Tracing, whileTracing } from './tracing.js';

let printed: string[] = [];

export const planImports = { print: (text: Address): void => void printed.push(readText(text >>> 0)) };

/** The tensors that a call hands over. State is not among them: like a module, it is part of the signature, and live. */
const operandsOf = (inputs: Structure): Tensor[] => inputs.tensors.filter((tensor) => !isState(tensor));

/** The constants are what the function closes over. They must stay, for another trace or for a call under a transform. */
const freeing = (plan: Address, constants: Tensor[]) => () => {
  wasm.plan_free(plan);
  constants.forEach(unpin);
};

export class Plan {
  readonly #address: Address;
  readonly #outputs: Structure;
  readonly #conditions: (() => boolean)[];
  readonly #resource: Resource;

  /** Traces `f`, which changes no state. */
  constructor(f: (...args: never[]) => unknown, inputs: Structure) {
    const notes = new Tracing();
    [this.#address, this.#outputs] = compile(f, inputs, notes);
    this.#conditions = notes.conditions;
    const constants = [...notes.used].filter((tensor) => !isDisposed(tensor) && !isState(tensor));
    constants.forEach(pin);
    this.#resource = new Resource(freeing(this.#address, constants)).goWith(this);
  }

  /** Whether the modes and the frozen parameters are as they were when it was traced. */
  fits(): boolean {
    return this.#conditions.every((holds) => holds()) && wasm.plan_fits(this.#address) !== 0;
  }

  run(inputs: Structure): unknown {
    send('jit', operandsOf(inputs));
    check('jit', wasm.plan_run(this.#address));
    return this.#outputs.rebuild(receiveTensors());
  }

  toString(): string {
    printed = [];
    wasm.plan_print(this.#address);
    return printed.splice(0).join('');
  }

  free(): void {
    this.#resource.dispose();
  }
}

function compile(f: (...args: never[]) => unknown, inputs: Structure, notes: Tracing): [Address, Structure] {
  const operands = operandsOf(inputs);
  let compiled: [Address, Structure] | undefined;
  within('jit', () => {
    send('jit', operands);
    check('jit', wasm.begin_compiling(operands.length));
    let outputs: Structure;
    try {
      const placeholders = receiveTensors().reverse();
      const args = inputs.rebuild(inputs.tensors.map((tensor) => (isState(tensor) ? tensor : placeholders.pop())));
      outputs = whileTracing(notes, () => {
        const result = new Structure('jit', 'data', callNow('jit', f, ...(args as never[])));
        send('jit', result.tensors);
        return result;
      });
    } catch (error) {
      wasm.end_compiling(0, -1);
      throw error;
    }
    compiled = [check('jit', wasm.end_compiling(operands.length, outputs.tensors.length)), outputs];
  });
  return compiled as [Address, Structure];
}
