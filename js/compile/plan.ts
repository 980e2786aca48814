// A function, compiled for one signature.
import { callNow } from '../base/checks.js';
import { fail } from '../base/errors.js';
import { type Address, check, readText, wasm } from '../engine/engine.js';
import { pin, Resource, unpin, within } from '../memory/scopes.js';
import { isInTransaction, isState, willWrite } from '../ops/state.js';
import { ResidentPlan } from '../spill/resident-plan.js';
import { isDisposed, type Tensor } from '../tensor/tensor.js';
import { Tracing, whileTracing } from '../tensor/tracing.js';
import { receiveTensors, send } from '../tensor/transfer.js';
import { Structure } from '../tree/structure.js';
import type { Call } from './call.js';
import { generating } from './codegen.js';
import { applyEdits, checkEditable, type Edit, watchEdits } from './edits.js';

let printed: string[] = [];

export const planImports = { print: (text: Address): void => void printed.push(readText(text >>> 0)) };

/** The constants are what the function closes over. They must stay, for another trace or for a call under a transform. */
const freeing = (plan: ResidentPlan, constants: Tensor[]) => () => {
  plan.free();
  constants.forEach(unpin);
};

interface Traced {
  address: Address;
  /** Of the result, or of `[result, edits]` if there are any. */
  outputs: Structure;
  /** The positions of the branches that the function edits. */
  edited: number[];
  /** What stood for each operand. */
  placeholders: Tensor[];
}

export class Plan {
  readonly #traced: Traced;
  readonly #resident: ResidentPlan;
  readonly #conditions: (() => boolean)[];
  readonly #resource: Resource;
  /** The key of each operand when it was traced, and the keys of all that the function closes over. */
  readonly #keys: number[];
  readonly #closedOver: Set<number>;
  readonly #written: WeakRef<Tensor>[];

  /** Traces `f`, which changes no state. */
  constructor(f: (...args: never[]) => unknown, call: Call) {
    const notes = new Tracing();
    this.#keys = call.operands.map((operand) => operand.key);
    this.#traced = generating(() => compile(f, call, notes));
    this.#resident = new ResidentPlan(this.#traced.address);
    this.#conditions = notes.conditions;
    const constants = [...notes.used].filter((tensor) => !isDisposed(tensor) && !isState(tensor));
    constants.forEach(pin);
    this.#resource = new Resource(freeing(this.#resident, constants)).disposeWhenCollected(this);
    this.#closedOver = notes.usedKeys;
    this.#written = Array.from(notes.written, (state) => new WeakRef(state));
  }

  /**
   * Whether the modes and the frozen parameters are as they were when it was traced, and the same arguments are also
   * closed over.
   */
  fits({ operands }: Call): boolean {
    const isAlike = ({ key }: Tensor, i: number) =>
      key === this.#keys[i] || !(this.#closedOver.has(key) || this.#closedOver.has(this.#keys[i]));
    return (
      operands.every(isAlike) &&
      this.#conditions.every((holds) => holds()) &&
      this.#resident.address !== 0 &&
      wasm.plan_fits(this.#resident.address) !== 0
    );
  }

  run(call: Call): unknown {
    const { outputs, edited, placeholders } = this.#traced;
    const { operands } = call;
    if (edited.length) checkEditable(call.inputs, edited);
    if (isInTransaction())
      willWrite(
        'jit',
        this.#written
          .map((state) => state.deref())
          .filter(isState)
          .filter((state) => !isDisposed(state)),
      );
    this.#resident.use((address) => {
      send('jit', operands);
      check('jit', wasm.plan_run(address));
    });
    const substitutions = () => operands.map((by, i) => ({ tensor: placeholders[i], key: this.#keys[i], by }));
    const rebuilt = outputs.rebuild(receiveTensors(), substitutions);
    if (!edited.length) return rebuilt;
    const [result, edits] = rebuilt as [unknown, Edit[]];
    applyEdits(call.inputs, edits);
    return result;
  }

  toString(): string {
    if (!this.#resident.address)
      fail('Argument', 'jit', 'the last plan was freed to make room. Pass the arguments to plan()');
    printed = [];
    wasm.plan_print(this.#resident.address);
    return printed.splice(0).join('');
  }

  free(): void {
    this.#resource.dispose();
  }
}

function compile(f: (...args: never[]) => unknown, { inputs, operands }: Call, notes: Tracing): Traced {
  let traced: Traced | undefined;
  within('jit', () => {
    send('jit', operands);
    check('jit', wasm.begin_compiling(operands.length));
    let found: Omit<Traced, 'address'>;
    try {
      found = whileTracing(notes, () => {
        // A tensor that is given twice is one tensor inside too.
        const standIns = new Map(receiveTensors().map((placeholder, i) => [operands[i], placeholder]));
        const args = inputs.rebuild(inputs.tensors.map((tensor) => standIns.get(tensor) ?? tensor)) as never[];
        const findEdits = watchEdits(args);
        const result = callNow('jit', f, ...args);
        const edits = findEdits();
        const outputs = new Structure('jit', 'data', edits.length ? [result, edits] : result);
        send('jit', outputs.tensors);
        const placeholders = operands.map((operand) => standIns.get(operand) as Tensor);
        return { outputs, edited: edits.map(({ branch }) => branch), placeholders };
      });
    } catch (error) {
      wasm.end_compiling(0, -1);
      throw error;
    }
    traced = { ...found, address: check('jit', wasm.end_compiling(operands.length, found.outputs.tensors.length)) };
  });
  return traced as Traced;
}
