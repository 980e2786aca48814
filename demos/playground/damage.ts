// What leaving out the rows with missing values does to the target.
import { counted, quote } from '../../web/files/problem';
import type { Profile } from './columns';
import type { Selection } from './settings';

/** A class with fewer rows has none held out. */
const LEAST_SCORED = 3;
const LISTED_CLASSES = 5;

export interface Damage {
  /** As in "the missing values …". */
  effect: string;
  /** Whether any score would be perfect or undefined. */
  leavesNothing: boolean;
}

/** What is lost of a target if only `rows` are left. Undefined if it is merely some rows. */
export function damageTo({ column, distinct }: Profile, task: Selection['task'], rows: number[]): Damage | undefined {
  const left = rows.map((row) => column.values[row]);
  if (task === 'regression') {
    if (left.length === 0 || left.some((value) => value !== left[0])) return undefined;
    return { effect: `leave ${quote(column.name)} with one value throughout`, leavesNothing: true };
  }
  const [before, after] = [column.values, left].map((values) => {
    const counts = new Map<unknown, number>();
    for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
    return (value: unknown) => counts.get(value) ?? 0;
  });
  const lost = distinct.filter((value) => after(value) < LEAST_SCORED && after(value) <= before(value) / 4);
  if (lost.length === 0) return undefined;
  const listed = lost.slice(0, LISTED_CLASSES).map((value) => {
    const [name, all] = [quote(`${value}`), counted(before(value), 'row')];
    return after(value)
      ? `all but ${after(value)} of the ${all} of the class ${name}`
      : `the whole class ${name} (${all})`;
  });
  const more = lost.length > listed.length ? ', and other classes' : '';
  const leavesNothing = distinct.length - lost.length < 2;
  return {
    effect: `remove ${listed.join(' and ')}${more}${leavesNothing ? ', and leave no two classes to tell apart' : ''}`,
    leavesNothing,
  };
}
