// What an edit of the program does to the rest of the page's state, and what undoing it brings back.
import type { EditKind } from '../editor/history';
import { linesOf, statementsIn } from '../editor/text';
import type { State } from './state';

const formulasIn = (program: string): string[] =>
  statementsIn(program).flatMap(({ name, isInput, rest }) => (isInput ? [] : `${name} = ${rest}`));

/** Whether one edit has done away with all that a program computed. A change to its only formula has not. */
function isAnother(old: string, program: string): boolean {
  const [before, after] = [old, program].map(formulasIn);
  return before.length > (after.length ? 1 : 0) && !before.some((formula) => after.includes(formula));
}

/** Whether a program is still, in the main, the example that it began as. */
export function resembles(example: string, program: string): boolean {
  const wordsIn = (text: string) =>
    new Set(
      formulasIn(text)
        .join(' ')
        .match(/[\p{L}_][\p{L}\p{N}_]*/gu),
    );
  const [words, kept] = [example, program].map(wordsIn);
  return 3 * [...words].filter((word) => kept.has(word)).length > 2 * words.size;
}

interface Left {
  state: State;
  /** It was left by a keystroke. The editor undoes several of those at once, and so may never come back to it. */
  mayBeSkipped?: boolean;
}

/** The editor's history has only the text. This has the rest of each state that was left for another program. */
export class Edits {
  #past: Left[] = [];
  #future: Left[] = [];

  /** Notes that a link or a new text took the place of a state. */
  leave(state: State, arrived: string, mayBeSkipped = false): void {
    if (state.program === arrived) return;
    this.#past.push({ state, mayBeSkipped });
    this.#future = [];
  }

  /** The state after an edit. `isSwap` says that it is of another program. */
  apply(state: State, program: string, kind: EditKind): { state: State; isSwap: boolean } {
    if (kind === 'undo' || kind === 'redo') {
      const [from, to] = kind === 'undo' ? [this.#past, this.#future] : [this.#future, this.#past];
      const isReached = ({ state }: Left) => linesOf(state.program).join('\n') === program;
      const at = from.map((left) => isReached(left) || !left.mayBeSkipped).lastIndexOf(true);
      if (at >= 0 && isReached(from[at])) {
        to.push({ state });
        return { state: from.splice(at)[0].state, isSwap: true };
      }
    } else if (kind === 'replace' || isAnother(state.program, program)) {
      this.leave(state, program, kind === 'type');
      return { state: { ...state, program, output: null, held: [], again: [], step: null }, isSwap: true };
    }
    // A choice goes with its name, and is not inherited by whatever takes that name later.
    const [before, after] = [state.program, program].map((text) => new Set(statementsIn(text).map(({ name }) => name)));
    const stays = (name: string) => after.has(name) || !before.has(name);
    const output = state.output !== null && stays(state.output) ? state.output : null;
    const [held, again] = [state.held, state.again].map((names) => (names.every(stays) ? names : names.filter(stays)));
    return { state: { ...state, program, output, held, again, step: null }, isSwap: false };
  }
}
