// What a table's columns are good for, and which of them to learn from when the visitor has not said.
import type { Column } from '../../web/files/csv/table';
import { counted, FileProblem, quote } from '../../web/files/problem';
import { damageTo } from './damage';
import type { Selection } from './settings';

export const MAX_CATEGORIES = 50;
const MAX_INPUTS = 1000;
const MAX_VALUES = 2e7;
/** A column of whole numbers with no more values than this is taken for classes. */
const MOST_NUMBERED_CLASSES = 10;
/** The default features leave at least this share of the rows complete. */
const LEAST_COMPLETE = 0.7;
const TARGET_NAME =
  /^(target|labels?|class|species|variety|y|outcome|survived|diagnosis|churn|quality|(sale ?)?price)$/i;
const ID_NAME = /(^|[\s_.-])(id|Id|ID|index)$|(^| )([Nn][or]\.?|#)$|[a-z](Id|ID)$|^Unnamed: 0$/;
/** The reader puts the year first. */
const DATE = /^(\d{4})[-/](0?[1-9]|1[0-2])(?:[-/](\d\d?)(?:[T ](\d\d?):(\d\d)(?::(\d\d))?.*)?)?$/;
const YEAR_MS = 365.2425 * 24 * 3600 * 1000;

export interface Profile {
  column: Column;
  /** Its different values, in order if they are few enough to be categories. */
  distinct: (string | number)[];
  missing: number;
  /** Why it can be neither a feature nor a target. */
  flaw?: string;
  /** Why it tells rows apart more than it describes them. */
  labelling?: string;
}

/** A column of dates as one of years, such as 2024.5. */
function asYears({ name, kind, values }: Column): Column | undefined {
  if (kind !== 'text' || !values.every((value) => value === null || DATE.test(value))) return undefined;
  const yearsOf = (date: string) => {
    const [year, month, day = 1, ...time] = (DATE.exec(date) ?? []).slice(1).filter(Boolean).map(Number);
    return 1970 + Date.UTC(year, month - 1, day, ...time) / YEAR_MS;
  };
  return { name, kind: 'number', values: values.map((date) => (date === null ? null : yearsOf(date))) };
}

export function profileOf(given: Column): Profile {
  const column = asYears(given) ?? given;
  const present = column.values.filter((value) => value !== null);
  const distinct = [...new Set(present)];
  const isText = column.kind === 'text';
  const isFreeText = isText && distinct.length > Math.min(MAX_CATEGORIES, Math.max(present.length - 1, 2));
  if (distinct.length <= MAX_CATEGORIES) distinct.sort((a, b) => (a < b ? -1 : 1));
  const countsUp = present.length > 2 && present.every((value, i) => value === Number(present[0]) + i);
  const flaws = [
    distinct.length === 0 && 'no values',
    distinct.length === 1 && 'one value throughout',
    isFreeText && `text, with ${counted(distinct.length, 'different value')}`,
  ];
  const labellings = [
    column !== given && 'dates, taken as years',
    ID_NAME.test(column.name) && distinct.length > present.length / 2 && 'an ID',
    !isText && countsUp && 'numbers that count up',
  ];
  return {
    column,
    distinct,
    missing: column.values.length - present.length,
    flaw: flaws.find((flaw) => flaw !== false),
    labelling: labellings.find((labelling) => labelling !== false),
  };
}

export function summaryOf({ column, distinct, missing, flaw, labelling }: Profile): string {
  const kind = labelling ?? (column.kind === 'text' ? `${distinct.length} categories` : 'numbers');
  return flaw ?? (missing ? `${kind}, ${missing} missing` : kind);
}

export function taskFor({ column, distinct }: Profile): Selection['task'] {
  const few = Math.min(MOST_NUMBERED_CLASSES, column.values.length / 3);
  const isClasses = column.kind === 'text' || (distinct.length <= few && distinct.every(Number.isInteger));
  return isClasses ? 'classification' : 'regression';
}

/** At most how many inputs a feature makes. */
export const widthOf = ({ column, distinct }: Profile) => (column.kind === 'text' ? distinct.length : 1);

export const mostInputsFor = (rows: number) => Math.min(MAX_INPUTS, Math.floor(MAX_VALUES / rows));

/** As many of the candidates as fit, and leave most rows complete. Those with the fewest gaps have first claim. */
function chooseFeatures(candidates: Profile[], target: Profile, rules: number): Profile[] {
  let complete = target.column.values.flatMap((value, row) => (value === null ? [] : [row]));
  const leastRows = LEAST_COMPLETE * complete.length;
  let room = mostInputsFor(complete.length);
  const chosen = new Set<Profile>();
  for (const profile of [...candidates].sort((a, b) => a.missing - b.missing)) {
    const rows = complete.filter((row) => profile.column.values[row] !== null);
    if (chosen.size > 0 && (rows.length < leastRows || widthOf(profile) > room)) continue;
    const mayLose = rules > 1 && chosen.size > 0 && profile.missing > 0;
    if (mayLose && damageTo(target, taskFor(target), rows)?.leavesNothing) continue;
    chosen.add(profile);
    [complete, room] = [rows, room - widthOf(profile)];
  }
  return candidates.filter((profile) => chosen.has(profile));
}

/**
 * The target is the last column, unless a name says otherwise. The features are the other columns that are of use.
 * A stored run may have left the choice to this, so it keeps to the version of the `rules` that the table was read by.
 */
export function defaultSelection(profiles: Profile[], rules: number): Selection {
  const usable = profiles.filter(({ flaw }) => !flaw);
  if (usable.length < 2) {
    const flaws = profiles.filter(({ flaw }) => flaw).map(({ column, flaw }) => `${quote(column.name)} has ${flaw}`);
    throw new FileProblem(
      `Training needs two columns of numbers or of categories, and this table has ${usable.length}. ${flaws.slice(0, 3).join('; ')}`.trim(),
    );
  }
  // Labels are the last resort.
  const preferred = (among: Profile[]) =>
    among.some(({ labelling }) => !labelling) ? among.filter(({ labelling }) => !labelling) : among;
  const targets = preferred(usable).reverse();
  const isFilled = ({ column, missing }: Profile) => missing <= (1 - LEAST_COMPLETE) * column.values.length;
  const target = targets.find(({ column }) => TARGET_NAME.test(column.name)) ?? targets.find(isFilled) ?? targets[0];
  const features = chooseFeatures(preferred(usable.filter((profile) => profile !== target)), target, rules);
  return { features: features.map(({ column }) => column.name), target: target.column.name, task: taskFor(target) };
}
