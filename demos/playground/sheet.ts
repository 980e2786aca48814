// A table, as the playground learns from it.
import type { Table } from '../../web/files/csv/table';
import { counted, FileProblem, quote } from '../../web/files/problem';
import {
  defaultSelection,
  MAX_CATEGORIES,
  mostInputsFor,
  type Profile,
  profileOf,
  summaryOf,
  taskFor,
  widthOf,
} from './columns';
import { damageTo } from './damage';
import type { Omission, TableReport } from './demo';
import { type Examples, UNSCALED, type Variable } from './examples';
import type { Selection } from './settings';

const LEAST_ROWS = 4;
const PREVIEWED_ROWS = 5;
const LISTED_LINES = 6;
const MOST_WARNINGS = 3;

/** Lines, grouped by why they are left out. */
function tally(omitted: { line: number; why: string }[]): Omission[] {
  const groups = new Map<string, Omission>();
  for (const { line, why } of omitted) {
    const group = groups.get(why) ?? { why, count: 0, lines: [] };
    if (group.count++ < LISTED_LINES) group.lines.push(line);
    groups.set(why, group);
  }
  return [...groups.values()];
}

/** A number is one input, and a category is one for each of its values, or just one if it has two. */
function toInputs({ column, distinct }: Profile, rows: number[]): Variable[] {
  const { name, values } = column;
  if (column.kind === 'number') return [{ name, values: rows.map((row) => values[row] as number) }];
  return distinct.slice(distinct.length === 2 ? 1 : 0).map((category) => ({
    name: `${name} = ${category}`,
    values: Uint8Array.from(rows, (row) => Number(values[row] === category)),
    scale: UNSCALED,
  }));
}

export class Sheet {
  readonly #table: Table;
  readonly #profiles: Profile[];
  readonly #suggested: Selection;

  constructor(table: Table, suggested?: Selection) {
    if (table.lines.length < LEAST_ROWS) {
      throw new FileProblem(`The table has ${counted(table.lines.length, 'row')}, and training needs ${LEAST_ROWS}.`);
    }
    this.#table = table;
    this.#profiles = table.columns.map(profileOf);
    this.#suggested = suggested ?? defaultSelection(this.#profiles, table.rules);
  }

  /** Throws if the selection cannot be learned from. */
  examples(selection: Selection | null): Examples {
    const { features, target, task, rows } = this.#select(selection);
    if (features.length === 0) throw new FileProblem('Choose at least one feature besides the target.');
    if (rows.length < LEAST_ROWS) {
      const emptiest = [target, ...features].reduce((a, b) => (b.missing > a.missing ? b : a));
      throw new FileProblem(
        `Training needs ${LEAST_ROWS} rows with a value in every chosen column, and the table has ${rows.length}. ` +
          `${quote(emptiest.column.name)} lacks the most.`,
      );
    }
    const damage = this.#damage(target, features, task, rows);
    // Version 1 of the rules let such a run train, and a stored one must still open.
    if (damage?.leavesNothing && this.#table.rules > 1) throw new FileProblem(damage.message);
    const width = features.reduce((sum, feature) => sum + widthOf(feature), 0);
    const mostInputs = mostInputsFor(rows.length);
    if (width > mostInputs) {
      throw new FileProblem(
        `With one for each category, the features make ${width} inputs. The limit is ${mostInputs}.`,
      );
    }
    // Numbers come first, since the picture spans the first two inputs.
    const inputs = features.flatMap((feature) => toInputs(feature, rows));
    inputs.sort((a, b) => Number(a.scale === UNSCALED) - Number(b.scale === UNSCALED));

    const { name, kind, values } = target.column;
    if (task === 'regression') {
      if (kind === 'text') throw new FileProblem(`${quote(name)} holds categories, so it can only be classified.`);
      return { inputs, target: toInputs(target, rows)[0], classes: null, alwaysTrained: 0 };
    }
    if (target.distinct.length > MAX_CATEGORIES) {
      throw new FileProblem(
        `${quote(name)} has ${counted(target.distinct.length, 'different value')}, and the limit is ${MAX_CATEGORIES} classes. Use regression.`,
      );
    }
    const labels = rows.map((row) => target.distinct.indexOf(values[row] as string | number));
    return { inputs, target: { name, values: labels }, classes: target.distinct.map(String), alwaysTrained: 0 };
  }

  report(selection: Selection | null): TableReport {
    const { lines, notes, review, encoding, delimiter, hasHeader } = this.#table;
    const columns = this.#profiles.map((profile, i) => ({
      name: profile.column.name,
      summary: summaryOf(profile),
      isUsable: !profile.flaw,
      task: taskFor(profile),
      preview: this.#table.columns[i].values.slice(0, PREVIEWED_ROWS),
    }));
    return {
      ...{ notes, review, encoding, delimiter, hasHeader, columns },
      rowCount: lines.length,
      selection: selection ?? this.#suggested,
      incompleteRows: tally(this.#select(selection).incomplete),
      warnings: this.#warnings(selection),
    };
  }

  /** What the missing values in some features take from the target, if it is more than some rows. */
  #damage(target: Profile, features: Profile[], task: Selection['task'], rows: number[]) {
    const damage = damageTo(target, task, rows);
    if (!damage) return undefined;
    const gappy = features.filter(({ missing }) => missing > 0).sort((a, b) => b.missing - a.missing);
    const alone = gappy.find(
      (feature) => damageTo(target, task, this.#complete([target, feature]))?.effect === damage.effect,
    );
    const names = (alone ? [alone] : gappy).slice(0, MOST_WARNINGS).map(({ column }) => quote(column.name));
    const outcome = damage.leavesNothing
      ? 'There is nothing to learn, and a score would mean nothing.'
      : 'The scores leave that out.';
    const message = `The missing values in ${names.join(', ')}${!alone && gappy.length > names.length ? ' and others' : ''} ${damage.effect}. ${outcome} Use other features, or say what the missing cells stand for.`;
    return { ...damage, message };
  }

  #warnings(selection: Selection | null): string[] {
    const { features, target, task, rows } = this.#select(selection);
    const damage = this.#damage(target, features, task, rows);
    if (damage) return [damage.message];
    const unused = this.#profiles.filter(
      (other) => other.missing > 0 && !other.flaw && ![target, ...features].includes(other),
    );
    const warnings = unused.flatMap(({ column }) => {
      const damage = damageTo(
        target,
        task,
        rows.filter((row) => column.values[row] !== null),
      );
      return damage ? [`${quote(column.name)} is not a feature: its missing values would ${damage.effect}.`] : [];
    });
    return warnings.slice(0, MOST_WARNINGS);
  }

  #complete(profiles: Profile[]): number[] {
    return [...this.#table.lines.keys()].filter((row) => profiles.every(({ column }) => column.values[row] !== null));
  }

  /** The chosen columns, and the rows that have a value in each of them. */
  #select(selection: Selection | null) {
    const { features: names, target: targetName, task } = selection ?? this.#suggested;
    const target = this.#find(targetName);
    const features = [...new Set(names)].filter((name) => name !== targetName).map((name) => this.#find(name));
    const gappy = [target, ...features].filter(({ missing }) => missing > 0);
    const rows: number[] = [];
    const incomplete: { line: number; why: string }[] = [];
    this.#table.lines.forEach((line, row) => {
      const lacking = gappy.find(({ column }) => column.values[row] === null);
      if (lacking) incomplete.push({ line, why: `no ${quote(lacking.column.name)}` });
      else rows.push(row);
    });
    return { features, target, task, rows, incomplete };
  }

  #find(name: string): Profile {
    const profile = this.#profiles.find(({ column }) => column.name === name);
    if (!profile) throw new FileProblem(`The table has no column ${quote(name)}.`);
    if (profile.flaw) throw new FileProblem(`${quote(name)} cannot be used: it has ${profile.flaw}.`);
    return profile;
  }
}
