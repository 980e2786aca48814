// In the worker: finds changes to the program's text that mend its trouble, by trying them.
import * as wg from 'wengert';
import { bare, linesOf, replacedAt, textAt } from '../editor/text';
import { type Snapshot, takeSnapshot } from '../tape/snapshot';
import { findTroubles } from '../tape/trouble';
import { type DeriveRequest, derive } from './derive';
import { type Rewrite, rewritesOfFault, rewritesOfOrder, rewritesOfRefusal } from './rewrites';
import type { State } from './state';
import { type Question, Subject } from './subject';
import { storedFor, valueFor } from './values';

export interface Mending {
  /** The program that it was made for, and the one that it gives. */
  from: string;
  to: string;
  edits: { line: number; old: string; code: string; effect: string }[];
}

type Precision = State['precision'];

const MOST_EDITS = 6;
const MOST_TRIED = 12;

/** What `fn` gives, or `null` if the engine will not have it. */
function attempt<T>(fn: () => T): T | null {
  try {
    return wg.scope(fn);
  } catch (error) {
    if (error instanceof wg.WengertError) return null;
    throw error;
  }
}

function run(question: Question, precision: Precision) {
  const subject = new Subject(question);
  const tape = new wg.Tape();
  const names = tape.run(() => subject.run(subject.inputs(precision)));
  return { tape, names, output: names[subject.output], wrt: subject.wrt };
}

const snapshotOf = (question: Question): Snapshot | null =>
  attempt(() => {
    const { tape, names, output } = run(question, 'float32');
    return takeSnapshot(tape, output, { names });
  });

const resultsOf = (question: Question, precision: Precision) =>
  attempt(() => {
    const { tape, names, output, wrt } = run(question, precision);
    const found = attempt(() => {
      const gradients = tape.backward(output, { seed: 1 });
      return wrt.flatMap((name) => [...(gradients.get(names[name])?.data() ?? [])]);
    });
    return { values: [...output.data()], gradients: found ?? [] };
  });

const isNear = (found: number, truth: number, tolerance = 2e-3) =>
  Number.isFinite(truth) && Math.abs(found - truth) <= tolerance * Math.max(1, Math.abs(truth));

/** The results in float64, with each number that is differentiated by moved elsewhere. */
function resultsElsewhere(question: Question, move: (x: number, count: number) => number) {
  const { program, wrt } = new Subject(question);
  let count = 0;
  const moved = program.inputs
    .filter(({ name }) => wrt.includes(name))
    .map((input) => {
      const { shape, data } = valueFor(input, storedFor(question.values, input.name));
      return [input.name, { shape, data: data.map((x) => move(x, ++count)) }];
    });
  const values = { ...question.values, ...Object.fromEntries(moved) };
  return resultsOf({ ...question, values }, 'float64') ?? { values: [], gradients: [] };
}

/** The results a short way off. Each number moves by its own amount, so that two sides are not on one line. */
const resultsBeside = (question: Question, step: number) =>
  resultsElsewhere(question, (x, count) => x + step * (2 + Math.cos(count + Math.sign(step) / 4)));

/** Whether two programs agree at small numbers, where neither overflows. */
function isSameFunction(old: Question, mended: Question): boolean {
  const [before, after] = [old, mended].map((question) =>
    resultsElsewhere(question, (_, count) => 0.2 + 0.1 * Math.cos(count)),
  );
  return before.values.every((truth, i) => !Number.isFinite(truth) || isNear(after.values[i], truth));
}

/** For each element of the gradient, its limit from the sides where the function is defined; NaN if it has none. */
function limitsOfSlopes(question: Question): number[] {
  const near = [1e-5, -1e-5, 1e-6, -1e-6].map((step) => resultsBeside(question, step).gradients);
  return near[0].map((_, i) => {
    const slopes = near.map((gradients) => gradients[i]).filter(Number.isFinite);
    return slopes.length && slopes.every((slope) => isNear(slope, slopes[0], 0.02)) ? slopes[0] : Number.NaN;
  });
}

/** Whether a rewrite keeps what it must. It is judged in float64, which has the true results where float32 overflows. */
function isFaithful({ keeps, isGuard, keepsLimits }: Rewrite, old: Question, mended: Question): boolean {
  if (keeps === 'the function') return isSameFunction(old, mended);
  const [before, after] = [old, mended].map((question) => resultsOf(question, 'float64'));
  const [shownBefore, shownAfter] = [old, mended].map((question) => resultsOf(question, 'float32')?.values);
  if (!before || !after || !shownBefore || !shownAfter) return false;
  const [left, right] = [-1e-5, 1e-5].map((step) => resultsBeside(old, step).values);
  const keepsValue = (value: number, i: number) => {
    // A 0 / 0 that has a limit must not be given some other value.
    const truth = Number.isNaN(value) && isNear(left[i], right[i]) ? right[i] : value;
    const [found, shown] = [after.values[i], shownAfter[i]];
    if (!Number.isFinite(truth)) return Number.isNaN(truth) || isGuard || !Number.isFinite(found);
    const isShownTruly = !Number.isFinite(shown) || isNear(shown, truth) || isNear(shown, shownBefore[i]);
    return (Object.is(found, value) || isNear(found, truth)) && isShownTruly;
  };
  const limits = keepsLimits ? limitsOfSlopes(old) : [];
  const keepsSlope = (truth: number, i: number) => {
    const found = after.gradients[i];
    if (Number.isFinite(truth)) return keeps === 'values' || isNear(found, truth);
    // Nor must a slope that has one. One that is still not finite is for the next edit.
    return !Number.isFinite(limits[i]) || !Number.isFinite(found) || isNear(found, limits[i], 0.05);
  };
  return before.values.every(keepsValue) && before.gradients.every(keepsSlope);
}

function faultsIn({ nodes, steps }: Snapshot): number {
  const shares = steps.flatMap(({ shares }) => shares.flatMap((share) => share?.added ?? []));
  // A NaN that has become an infinity is a step forward.
  return [...nodes.map(({ value }) => value), ...shares].reduce((count, of) => count + 2 * of.nans + of.infinities, 0);
}

/** The op that blocks the derivative of the order that is asked for. */
function blockerOf(request: DeriveRequest): string | undefined {
  try {
    wg.scope(() => void derive(request));
  } catch (error) {
    if (error instanceof wg.VjpRefusal) return error.op;
    throw error;
  }
}

/** What to try next; `null` if nothing is wrong. */
function rewritesFor(request: DeriveRequest, snapshot: Snapshot): { rewrites: Rewrite[]; isFault: boolean } | null {
  const { program, again } = request;
  if (again.length) {
    const blocker = blockerOf(request);
    return blocker ? { rewrites: rewritesOfOrder(program, snapshot, blocker), isFault: false } : null;
  }
  const [trouble] = findTroubles(snapshot);
  if (!trouble) return null;
  const isFault = trouble.kind === 'NaN' || trouble.kind === 'Infinity';
  const rewrites = trouble.culprits.flatMap((node) =>
    isFault ? rewritesOfFault(program, snapshot, node) : rewritesOfRefusal(program, snapshot, node),
  );
  return { rewrites, isFault };
}

/** Brackets are needless round all of a statement's right side, or all of an argument. */
function tidied(text: string, { span, code }: Rewrite): string {
  const line = linesOf(text)[span.line - 1];
  const isAlone =
    /([^<>=!]=|[(,])\s*$/.test(line.slice(0, span.column - 1)) && /^\s*([),;#]|$)/.test(line.slice(span.endColumn - 1));
  return isAlone ? bare(code) : code;
}

/** Mends the tape's troubles, or with `again` the refusal of a higher derivative. `null` unless all of that is mended. */
export function mend(request: DeriveRequest): Mending | null {
  const edits: Mending['edits'] = [];
  let [current, snapshot] = [request, snapshotOf(request)];
  while (snapshot && edits.length <= MOST_EDITS) {
    const next = rewritesFor(current, snapshot);
    if (!next) return edits.length ? { from: request.program, to: current.program, edits } : null;
    const faults = faultsIn(snapshot);
    snapshot = null;
    for (const rewrite of next.rewrites.slice(0, MOST_TRIED)) {
      const { span, effect } = rewrite;
      const code = tidied(current.program, rewrite);
      const mended = { ...current, program: replacedAt(current.program, span, code) };
      const found = snapshotOf(mended);
      const helps = found && (!next.isFault || faultsIn(found) < faults || !findTroubles(found).length);
      if (!helps || !isFaithful(rewrite, current, mended)) continue;
      edits.push({ line: span.line, old: textAt(current.program, span), code, effect });
      [current, snapshot] = [mended, found];
      break;
    }
  }
  return null;
}
