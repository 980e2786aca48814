// Which name in a formula is the variable, and which are parameters.
import { WengertError } from 'wengert';
import { freeNames, readModel } from '../../web/formula/reading';
import { NAME } from '../../web/formula/tokens';

export interface Names {
  /** What runs along the horizontal axis. There is none if the visitor has yet to say. */
  variable?: string;
  parameters: string[];
}

/** The name with which a column's heading starts, such as t for “t (s)”. */
export const nameIn = (heading: string): string => new RegExp(`^${NAME}`, 'u').exec(heading)?.[0] ?? '';

function unlessRefused<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof WengertError)) throw error;
  }
}

/**
 * The variable is x if there is one, or else the `chosen` name, or else whichever the formula has of X, t and the name in
 * the horizontal axis's `label`. A formula that is refused has no names, and the job says why.
 */
export function namesIn(formula: string, label: string, chosen = ''): Names {
  const has = (name: string) =>
    unlessRefused(() => readModel(formula, [name]).text.match(new RegExp(NAME, 'gu'))?.includes(name));
  const guesses = [...new Set(['X', 't', nameIn(label), nameIn(label).toLowerCase()])].filter(has);
  const variable = ['x', chosen].find(has) ?? (guesses.length === 1 ? guesses[0] : undefined);
  return { variable, parameters: unlessRefused(() => freeNames(formula, [variable ?? 'x'])) ?? [] };
}
