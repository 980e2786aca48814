// What a table's columns are good for, and which of them to learn from when the visitor has not said.
import type { Column } from '../../web/files/csv/table';
import { counted, FileProblem, quote } from '../../web/files/problem';
import type { Selection } from './settings';

export const MAX_CATEGORIES = 50;
/** A column of whole numbers with no more values than this is taken for classes. */
const MOST_NUMBERED_CLASSES = 10;
/** A default feature has a value in at least this share of the rows. */
const LEAST_FILLED = 0.75;
const TARGET_NAME =
  /^(target|labels?|class|species|variety|y|outcome|survived|diagnosis|churn|quality|(sale ?)?price)$/i;
const ID_NAME = /(^|[\s_.-])(id|Id|ID|index|no|nr|#)\.?$|[a-z](Id|ID)$|^Unnamed: 0$/;

export interface Profile {
  column: Column;
  /** Its different values, in order. */
  distinct: (string | number)[];
  missing: number;
  /** Why it can be neither a feature nor a target. */
  flaw?: string;
  /** It tells rows apart, and says nothing about them. */
  isId: boolean;
}

export function profileOf(column: Column): Profile {
  const present = column.values.filter((value) => value !== null);
  const distinct = [...new Set(present)];
  const isText = column.kind === 'text';
  const isFreeText = isText && distinct.length > Math.min(MAX_CATEGORIES, Math.max(present.length - 1, 2));
  if (!isFreeText) distinct.sort((a, b) => (a < b ? -1 : 1));
  const countsUp = present.length > 2 && present.every((value, i) => value === Number(present[0]) + i);
  const flaws = [
    distinct.length === 0 && 'no values',
    distinct.length === 1 && 'one value throughout',
    isFreeText && `text, with ${counted(distinct.length, 'different value')}`,
  ];
  return {
    column,
    distinct,
    missing: column.values.length - present.length,
    flaw: flaws.find((flaw) => flaw !== false),
    isId: !isText && (countsUp || (ID_NAME.test(column.name) && distinct.length > present.length / 2)),
  };
}

export function summaryOf({ column, distinct, missing, flaw, isId }: Profile): string {
  const kind = column.kind === 'text' ? `${distinct.length} categories` : isId ? 'an ID' : 'numbers';
  return flaw ?? (missing ? `${kind}, ${missing} missing` : kind);
}

export function taskFor({ column, distinct }: Profile): Selection['task'] {
  const few = Math.min(MOST_NUMBERED_CLASSES, column.values.length / 3);
  const isClasses = column.kind === 'text' || (distinct.length <= few && distinct.every(Number.isInteger));
  return isClasses ? 'classification' : 'regression';
}

/** The target is the last column, unless a name says otherwise. The features are the other columns that are of use. */
export function defaultSelection(profiles: Profile[]): Selection {
  const usable = profiles.filter(({ flaw }) => !flaw);
  if (usable.length < 2) {
    const flaws = profiles.filter(({ flaw }) => flaw).map(({ column, flaw }) => `${quote(column.name)} has ${flaw}`);
    throw new FileProblem(
      `Training needs two columns of numbers or of categories, and this table has ${usable.length}. ${flaws.slice(0, 3).join('; ')}`.trim(),
    );
  }
  const isTelling = ({ column, isId, missing }: Profile) =>
    !isId && missing <= (1 - LEAST_FILLED) * column.values.length;
  const telling = usable.filter(isTelling);
  const candidates = (telling.length >= 2 ? telling : usable).reverse();
  const target = candidates.find(({ column }) => TARGET_NAME.test(column.name)) ?? candidates[0];
  const features = candidates.filter((profile) => profile !== target).reverse();
  return { features: features.map(({ column }) => column.name), target: target.column.name, task: taskFor(target) };
}
